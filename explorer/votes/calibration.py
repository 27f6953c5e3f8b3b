"""Probabilities from votes, by a rising curve through zero, so that they agree with `predict`.

A class's logit is that curve at its vote s, on the labels' scale. A straight line gives a sigmoid.
But a vote of good probabilities is already near 2p − 1, whose logit is log(1 + s) − log(1 − s), and
a rare class has most of its rows at one end. So each side of zero may also bend like a logarithm.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize_scalar, nnls
from scipy.special import softmax

_LOG_SLOPES = (-5.0, 5.0)
_SOFTENINGS = (0.002, 0.05)  # How near to ±1 each logarithm levels off.
# The held-out log likelihood by which a bent curve must beat the line.
_GAIN_IF_UNBALANCED = 2.0
_GAIN_IF_BALANCED = 10.0
_BLOCK_CELLS = 2**16
_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class VoteCalibration:
    slope: float
    #: The size of each of `_bends`, which add to the line; None for the line alone.
    bends: np.ndarray | None = None

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """From scores of shape (n_problems, n_rows) to shape (n_rows, n_classes)."""
        logits = self.slope * scores
        if self.bends is not None:
            logits += sum(map(np.multiply, self.bends, _bends(scores)))
        return softmax(_by_class(logits), axis=0).T


def calibrate(scores: np.ndarray, codes: np.ndarray, row_weights: np.ndarray) -> VoteCalibration:
    """The line of least log loss, or the bent curve if that is clearly better."""
    slope = _fit_slope(scores, codes, row_weights)
    if scores.size > _BLOCK_CELLS:
        rows = np.random.default_rng(0).choice(len(codes), _BLOCK_CELLS // len(scores), False)
        scores = scores[:, rows]
        codes = codes[rows]
        row_weights = row_weights[rows]
    shares = row_weights / row_weights.sum()
    least_slope = slope / 1000  # Keeps the curve strictly rising, so that no order is lost.
    bends, gain = _fit_bends(scores, codes, shares, slope, least_slope)
    masses = np.bincount(codes, weights=shares)
    needed = _GAIN_IF_UNBALANCED if masses.max() > 2 * masses.min() else _GAIN_IF_BALANCED
    is_better = gain / (shares @ shares) > needed
    return VoteCalibration(least_slope, bends) if is_better else VoteCalibration(slope)


def _bends(scores: np.ndarray) -> list[np.ndarray]:
    """Rising curves that are zero on one side of zero: two half lines, then soft logarithms."""
    below = np.minimum(scores, 0)
    above = np.maximum(scores, 0)
    curves = [below, above]
    for softening in _SOFTENINGS:
        at_zero = np.arcsinh(1 / softening)
        curves.append(np.arcsinh((1 + below) / softening) - at_zero)
        curves.append(at_zero - np.arcsinh((1 - above) / softening))
    return curves


def _fit_slope(scores: np.ndarray, codes: np.ndarray, row_weights: np.ndarray) -> float:
    blocks = []
    target = 0.0
    step = max(1, _BLOCK_CELLS // len(scores))
    for part in (slice(start, start + step) for start in range(0, len(codes), step)):
        logits = _by_class(scores[:, part])
        logits = logits - logits.max(axis=0)
        blocks.append((logits, row_weights[part]))
        target += row_weights[part] @ _at_labels(logits, codes[part], len(codes))

    def loss(log_slope: float) -> float:
        slope = np.exp(log_slope)
        totals = (weights @ np.log(np.exp(slope * z).sum(axis=0)) for z, weights in blocks)
        return sum(totals) - slope * target

    return float(np.exp(minimize_scalar(loss, bounds=_LOG_SLOPES, method="bounded").x))


def _fit_bends(
    scores: np.ndarray, codes: np.ndarray, shares: np.ndarray, slope: float, least_slope: float
) -> tuple[np.ndarray, float]:
    """Sizes ≥ 0 of least log loss, by Newton's method from the line, and the fall in that loss."""
    curves = _by_class(np.stack(_bends(scores), axis=-1))
    line = least_slope * _by_class(scores)
    target = shares @ _at_labels(curves, codes, len(codes))

    def evaluate(sizes: np.ndarray) -> tuple[float, np.ndarray]:
        logits = line + curves @ sizes
        top = logits.max(axis=0)
        odds = np.exp(logits - top)
        totals = odds.sum(axis=0)
        return shares @ (top + np.log(totals)) - target @ sizes, odds / totals

    sizes = np.zeros(curves.shape[-1])
    sizes[:2] = slope - least_slope
    first, chances = evaluate(sizes)
    loss = first
    for _ in range(_NEWTON_STEPS):
        means = np.einsum("kr,krj->rj", chances, curves)
        hessian = _covariance(curves - means, chances * shares)
        root = np.linalg.cholesky(hessian + 1e-8 * (1 + hessian.trace()) * np.eye(len(sizes)))
        pull = solve_triangular(root, shares @ means - target, lower=True, check_finite=False)
        step = nnls(root.T, root.T @ sizes - pull, maxiter=100)[0] - sizes
        new_loss, chances = evaluate(sizes + step)
        while new_loss > loss and np.abs(step).max() > 1e-9:
            step /= 2
            new_loss, chances = evaluate(sizes + step)
        fall = loss - new_loss
        sizes = sizes + step
        loss = new_loss
        if fall < 0.03 * (shares @ shares):
            break
    return sizes, first - loss


def _covariance(deviations: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Overwrites `deviations`, to spare a copy."""
    deviations *= np.sqrt(masses)[..., None]
    flat = deviations.reshape(-1, deviations.shape[-1])
    return flat.T @ flat


def _at_labels(values: np.ndarray, codes: np.ndarray, n_rows: int) -> np.ndarray:
    """Each row's value for its class. As in Platt's method, softened labels keep a fit finite."""
    doubt = len(values) / (n_rows + len(values))
    return (1 - doubt) * values[codes, np.arange(len(codes))] + doubt * values.mean(axis=0)


def _by_class(values: np.ndarray) -> np.ndarray:
    return values if len(values) > 1 else np.concatenate([np.zeros_like(values), values])
