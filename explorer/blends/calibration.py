"""From a weighted sum of probabilities, which may leave [0, 1], back to probabilities.

They are softmax(a·asinh(p/f) + one offset a class). Above the floor f, asinh is a logarithm, so
a = 1 changes little; below it, it keeps the order of the rows, where clipping would tie them.
Where some labels are wrong, a sum near 0 is far from certain, and a higher floor says so.
"""

from dataclasses import dataclass, replace

import numpy as np

_FLOOR_ROWS = 6  # A probability below this many in all the rows is hard to tell from 0.
_FLOOR_STEP = 4
_HIGHEST_FLOOR = 2.0
_LEAST_GAIN = 2.0  # the log likelihood by which a higher floor must beat the lowest
_PENALTY = 1.0  # in rows, towards a = 1 and no offsets
_NEWTON_STEPS = 30


@dataclass(frozen=True, eq=False)
class BlendCalibration:
    floor: float
    slope: float
    offsets: np.ndarray

    def __call__(self, blended: np.ndarray) -> np.ndarray:
        """Probabilities (rows x classes)."""
        scores = self.slope * _logs(blended, self.floor) + self.offsets[:, None]
        odds = np.exp(scores - scores.max(axis=0))
        return (odds / odds.sum(axis=0)).T


def each_class(outputs: np.ndarray) -> np.ndarray:
    """With a last axis for every class: of two, only the second has an output."""
    return np.concatenate([1 - outputs, outputs], -1) if outputs.shape[-1] == 1 else outputs


def calibrate(blended: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> BlendCalibration:
    """Raise the floor for as long as the penalised log loss falls. `weights` count rows."""
    floor = _FLOOR_ROWS / max(weights.sum(), 20 * _FLOOR_ROWS)
    plain = BlendCalibration(floor, 1.0, np.zeros(max(blended.shape[1], 2)))
    lowest, first_loss = _refit(plain, blended, codes, weights)
    if lowest.slope <= 0:  # Cross-validated noise leans the wrong way, and new rows will not.
        return plain
    best = lowest
    loss = first_loss
    while (floor := floor * _FLOOR_STEP) <= _HIGHEST_FLOOR:
        higher, its_loss = _refit(replace(best, floor=floor), blended, codes, weights)
        if its_loss >= loss or higher.slope <= 0:
            break
        best = higher
        loss = its_loss
    return best if loss < first_loss - _LEAST_GAIN else lowest


def _refit(
    guess: BlendCalibration, blended: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> tuple[BlendCalibration, float]:
    """The best slope and offsets for the floor of `guess`, by Newton's method, and their loss."""
    logs = _logs(blended, guess.floor)
    rows = np.arange(len(codes))
    plain = np.append(1.0, np.zeros(len(logs)))
    observed = np.append(weights @ logs[codes, rows], np.bincount(codes, weights, len(logs)))

    def evaluate(theta: np.ndarray) -> tuple[float, np.ndarray]:
        scores = theta[0] * logs + theta[1:, None]
        top = scores.max(axis=0)
        odds = np.exp(scores - top)
        totals = odds.sum(axis=0)
        penalty = _PENALTY / 2 * np.sum((theta - plain) ** 2)
        return penalty + weights @ (top + np.log(totals)) - observed @ theta, odds / totals

    theta = np.append(guess.slope, guess.offsets)
    loss, shares = evaluate(theta)
    for _ in range(_NEWTON_STEPS):
        expected, curvature = _derivatives(logs, shares, weights)
        gradient = expected - observed + _PENALTY * (theta - plain)
        step = np.linalg.solve(curvature + _PENALTY * np.eye(len(theta)), gradient)
        if gradient @ step < 1e-7:
            break
        new_loss, shares = evaluate(theta - step)
        while new_loss > loss and np.abs(step).max() > 1e-9:
            step /= 2
            new_loss, shares = evaluate(theta - step)
        theta = theta - step
        loss = new_loss
    return BlendCalibration(guess.floor, float(theta[0]), theta[1:]), loss


def _logs(blended: np.ndarray, floor: float) -> np.ndarray:
    """Classes x rows, since sums over a short last axis are slow."""
    return np.arcsinh(np.ascontiguousarray(each_class(blended).T) / floor)


def _derivatives(
    logs: np.ndarray, shares: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of (log, class indicators) under `shares`, added over the rows."""
    mean_log = np.sum(shares * logs, axis=0)
    weighted = shares * weights
    apart = logs - mean_log
    totals = weighted.sum(axis=1)
    curvature = np.empty((len(logs) + 1, len(logs) + 1))
    curvature[0, 0] = np.sum(weighted * apart**2)
    curvature[0, 1:] = curvature[1:, 0] = np.sum(weighted * apart, axis=1)
    curvature[1:, 1:] = np.diag(totals) - weighted @ shares.T
    return np.append(weights @ mean_log, totals), curvature
