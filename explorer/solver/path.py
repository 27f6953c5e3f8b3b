"""The exact solution of the P-MinCq program for every margin μ at once."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from explorer.solver.homotopy import trace_path
from explorer.solver.knots import Knots
from explorer.solver.priors import make_prior
from explorer.solver.program import NO_MARGIN, CvxpyProgram, Program
from explorer.utils.checks import check_sample_weight
from explorer.utils.compiling import kernel

# Relative to M's mean diagonal. The first ridge picks the smallest of equally good weights and
# moves nothing else; the second is tried if rounding defeats the first.
_RIDGES = (1e-10, 1e-8)
_CHECKED_KNOTS = 16


def margin_path(
    H: ArrayLike,
    y: ArrayLike,
    prior: str | ArrayLike = "uniform",
    *,
    sample_weight: ArrayLike | None = None,
    solver: str = "path",
) -> Program:
    """Solve P-MinCq for every feasible margin μ.

    Where several weightings are equally good, the path gives the smallest. CVXPY may give another,
    with the same training margins and C-bound. If the path fails its check of the optimality
    conditions, CVXPY takes over, with a warning.

    Parameters
    ----------
    H : array-like of shape (n_rows, n_voters)
        The voters' outputs, in [-1, 1].
    y : array-like of shape (n_rows,)
        Labels, -1 or +1.
    prior : array-like of shape (n_voters,), "uniform", "harmonic" or "1/k^α"
        Normalised to sum to 1.
    sample_weight : array-like of shape (n_rows,), optional
    solver : {"path", "cvxpy"}
        "cvxpy" solves each μ separately, when it is asked for.

    Returns
    -------
    Program
        With `mu_max`, `weights(mu)` and `c_bound(mu)`. `with_cvxpy()` gives the same program,
        solved by CVXPY.

    Examples
    --------
    >>> path = margin_path([[1, 1], [1, -1], [-1, -1], [-1, -1]], [1, 1, -1, -1])
    >>> path.mu_max, path.weights(0.5).round(2) + 0
    (0.75, array([0.5, 0. ]))
    """
    H, signs = check_labelled_votes(H, y)
    if H.min() >= 0 and signs.min() < signs.max() and H.min() < H.max():
        warnings.warn(
            "No vote in H is negative, so no voter is ever for the label -1. If H holds "
            "probabilities or 0/1 predictions, pass 2 * H - 1.",
            stacklevel=2,
        )
    total = float(len(H))
    if sample_weight is not None:
        roots = np.sqrt(check_sample_weight(sample_weight, len(H)))
        H = H * roots[:, None]
        signs = signs * roots
        total = roots @ roots
    return solve(H.T @ H / total, signs @ H / total, make_prior(prior, H.shape[1]), solver)


def solve(
    gram: np.ndarray,
    voter_margins: np.ndarray,
    prior: np.ndarray,
    solver: str = "path",
    positive: bool = False,
) -> Program:
    """`margin_path` for a program given as M, b and a normalised P. `positive` keeps w ≥ 0."""
    if solver not in ("path", "cvxpy"):
        raise ValueError(f"solver must be 'path' or 'cvxpy'; got {solver!r}.")
    # The kernels check no index, and these arrays may come from a file.
    if voter_margins.shape != prior.shape or gram.shape != (*prior.shape, *prior.shape):
        raise ValueError("M, b and P are not about the same number of voters.")
    if solver == "path":
        for ridge in _RIDGES:
            path = MarginPath(gram, voter_margins, prior, ridge, positive)
            if path.is_optimal:
                return path
        warnings.warn(
            "The margin path failed its optimality check; CVXPY solves each μ instead.",
            RuntimeWarning,
            stacklevel=3,
        )
    return CvxpyProgram(gram, voter_margins, prior, positive)


class MarginPath(Program):
    """The weights at each knot of the homotopy, interpolated linearly in between.

    Equal and opposite voters are solved as one, and share its weight in proportion to their priors.
    """

    def __init__(
        self,
        gram: np.ndarray,
        voter_margins: np.ndarray,
        prior: np.ndarray,
        ridge: float,
        positive: bool = False,
    ) -> None:
        super().__init__(gram, voter_margins, prior, positive)
        # Opposite voters cannot share a weight that must stay positive.
        leaders, self._group, signs = _merge_voters(gram.clip(0) if positive else gram, prior)
        box = np.bincount(self._group, weights=prior * np.abs(signs))
        self._share = signs * prior / box[self._group]

        merged = gram.take(leaders, axis=0).take(leaders, axis=1)
        merged.flat[:: len(box) + 1] += ridge * merged.trace() / len(box)
        margins = np.where(np.abs(voter_margins) > NO_MARGIN, voter_margins, 0)[leaders]
        centre = box / 2 if positive else np.zeros_like(box)
        self._knots = Knots(trace_path(merged, margins, box - centre, centre), margins)
        self.is_optimal = _is_optimal(merged, margins, box - centre, centre, self._knots)
        self._mus = np.maximum.accumulate(np.append(0.0, self._knots.mus[-2::-1]))

    @property
    def knots(self) -> np.ndarray:
        return np.unique(np.minimum(self._mus[self._mus > 0], self.mu_max))

    def _solve(self, mus: np.ndarray) -> np.ndarray:
        mus = np.minimum(mus, self._mus[-1])
        above = np.searchsorted(self._mus, mus)
        low, high = self._mus[above - 1], self._mus[above]
        along = ((mus - low) / (high - low))[:, None]
        ends = self._knots.weights(len(self._mus) - np.concatenate([above + 1, above]))
        merged = ends[: len(mus)]
        below = ends[len(mus) :]
        below[above == 1] = 0  # the last knot is 0 but for rounding
        merged *= along
        merged += np.multiply(below, 1 - along, out=below)
        weights = merged.take(self._group, axis=1)
        weights *= self._share
        return np.maximum(np.minimum(weights, self.prior, out=weights), self.least_weights)


@kernel()
def _merge_voters(gram: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each group's first voter, each voter's group, and its sign within that group.

    The sign is 0 for a voter that takes no part: it has no prior, or it always abstains.
    """
    n = len(prior)
    leaders, group, signs = np.zeros(n, np.intp), np.zeros(n, np.intp), np.zeros(n)
    squares = np.zeros(n)
    n_groups = 0
    for k in range(n):
        if prior[k] == 0 or gram[k, k] == 0:
            continue
        for g in range(n_groups):
            product, size = gram[k, leaders[g]], gram[k, k] + squares[g]
            if size - 2 * abs(product) <= 1e-14 * size:
                group[k], signs[k] = g, 1.0 if product > 0 else -1.0
                break
        else:
            leaders[n_groups], squares[n_groups], group[k], signs[k] = k, gram[k, k], n_groups, 1.0
            n_groups += 1
    return leaders[:n_groups], group, signs


def _is_optimal(
    gram: np.ndarray,
    margins: np.ndarray,
    box: np.ndarray,
    centre: np.ndarray,
    knots: Knots,
) -> bool:
    """Check the optimality conditions at knots spread along the path, both ends included.

    Each knot is computed from the one before, so an error anywhere shows in those that follow.
    """
    lambdas = knots.lambdas
    if len(lambdas) < 2 or lambdas[-1] != 0:
        return False
    chosen = np.arange(_CHECKED_KNOTS + 1) * (len(lambdas) - 1) // _CHECKED_KNOTS
    weights = knots.weights(chosen)
    levels = lambdas[chosen, None]
    gradient = weights @ gram - levels * margins
    weights -= centre
    held_by_bound = (np.abs(weights) >= box * (1 - 1e-9)) & (gradient * weights < 0)
    tolerance = 1e-8 * levels * np.abs(margins).max() + 1e-12 * gram.diagonal().max()
    inside = np.abs(weights) <= box + 1e-9
    return bool(np.all(inside & (held_by_bound | (np.abs(gradient) <= tolerance))))


def check_labelled_votes(H: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """`check_votes`, with a label of -1 or +1 for each row."""
    H = check_votes(H)
    y = np.asarray(y)
    if y.shape != (len(H),):
        raise ValueError(f"y needs one label for each of H's {len(H)} rows; got shape {y.shape}.")
    if not np.isin(y, (-1, 1)).all():
        raise ValueError(f"Labels must be -1 or +1; got {np.unique(y)[:5].tolist()}.")
    return H, y.astype(float)


def check_votes(H: ArrayLike) -> np.ndarray:
    """`H` as a matrix of floats in [-1, 1]."""
    H = np.asarray(H, dtype=float)
    if H.ndim != 2 or H.size == 0:
        raise ValueError(f"Votes must be a matrix of rows x voters; got shape {H.shape}.")
    low, high = H.min(), H.max()
    if not (low >= -1 - 1e-9 and high <= 1 + 1e-9):
        raise ValueError(
            f"Votes must lie in [-1, 1], with no gaps; got {low:g} to {high:g}. "
            "Use 2p - 1 for probabilities, tanh for scores and 0 to abstain."
        )
    return H
