"""Large margin nearest neighbour metric learning (Weinberger and Saul, 2009)."""

from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from explorer.base.admission import new_numbers, training_numbers
from explorer.base.fitting import FitReport, fit_whole
from explorer.base.labels import encode_labels
from explorer.utils.checks import check_count
from explorer.utils.compiling import kernel
from explorer.utils.keeping import ListsWhatToKeep
from explorer.utils.progress import Progress, stage
from explorer.votes.neighbours.counting import leave_out
from explorer.votes.neighbours.distances import Reference, nearest

_BLOCK_CELLS = 2**20


class LMNN(ListsWhatToKeep, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn a linear map that draws each row's target neighbours in and pushes other classes out.

    With d the squared distance after the map, j a target neighbour of i and l of another class, it
    minimises (1 − trade_off) Σ d_ij + trade_off Σ max(0, 1 + d_ij − d_il) by L-BFGS, starting from
    the Euclidean metric. The map acts on the span of the training rows, so the number of features
    hardly matters.

    Parameters
    ----------
    n_neighbors : int, default=3
        Target neighbours of each row: the nearest of its own class before the map.
    trade_off : float, default=0.5
        The weight of the push term.
    max_iter : int, default=100
    tol : float, default=1e-5
        Stop when the loss falls by less than this share.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer.votes import LMNN
    >>> X, y = load_iris(return_X_y=True)
    >>> LMNN(max_iter=10).fit_transform(X, y).shape
    (150, 4)
    """

    _kept = ("components_", "n_iter_", "_n_features_out")

    def __init__(
        self, n_neighbors: int = 3, trade_off: float = 0.5, max_iter: int = 100, tol: float = 1e-5
    ) -> None:
        self.n_neighbors = n_neighbors
        self.trade_off = trade_off
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any, *, progress: Progress | None = None) -> Self:
        """Learn the map."""
        return fit_whole(self, X, y, progress)

    def _fit(self, X: Any, y: Any, progress: Progress | None) -> FitReport:
        trade_off: Any = self.trade_off
        if not (isinstance(trade_off, Real) and 0 < self.trade_off <= 1):
            raise ValueError(f"trade_off must lie in (0, 1]; got {trade_off!r}.")
        max_iter = check_count("max_iter", self.max_iter)
        X, _ = training_numbers(self, X, y)
        _, codes = encode_labels(y)
        check_consistent_length(X, codes)
        targets = target_neighbours(X, codes, check_count("n_neighbors", self.n_neighbors))

        centred = X - X.mean(axis=0)
        _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
        rank = max(1, int(np.sum(spreads > 1e-10 * spreads[0])))
        # Unit mean distance to the targets makes the margin of 1, and so the result, free of units.
        unit = np.sqrt(np.mean(np.sum((X[:, None] - X[targets]) ** 2, axis=-1))) or 1.0
        basis = axes[:rank] / unit
        points = centred @ basis.T
        report = stage(progress, 0, 1)
        calls = [0]

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            calls[0] += 1
            report(min(calls[0] / max_iter, 1), "Learning the metric")
            L = flat.reshape(rank, rank)
            loss, gradient = lmnn_loss(L, points, codes, targets, self.trade_off)
            return loss, gradient.ravel()

        options = {"maxiter": max_iter, "ftol": self.tol}
        result = minimize(
            objective, np.eye(rank).ravel(), jac=True, method="L-BFGS-B", options=options
        )
        self.components_ = result.x.reshape(rank, rank) @ basis
        self.n_iter_ = max(1, int(result.nit))
        self._n_features_out = rank
        return FitReport()

    def transform(self, X: Any) -> np.ndarray:
        """Map the rows, so that Euclidean distances between them are the learned ones."""
        check_is_fitted(self, "components_")
        return new_numbers(self, X) @ self.components_.T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def target_neighbours(X: np.ndarray, codes: np.ndarray, k: int) -> np.ndarray:
    """Each row's k nearest of its own class. In a small class, the row fills spare places."""
    targets = np.repeat(np.arange(len(X))[:, None], k, axis=1)
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        count = min(k, len(rows) - 1)
        for block, distances in Reference(X, rows, "euclidean").blocks(X[rows]):
            leave_out(distances, rows[block], rows)
            targets[rows[block], :count] = rows[nearest(distances, k)[0][:, :count]]
    return targets


def lmnn_loss(
    L: np.ndarray, X: np.ndarray, codes: np.ndarray, targets: np.ndarray, trade_off: float
) -> tuple[float, np.ndarray]:
    """The loss of the map x ↦ Lx, per row, and its gradient in L."""
    mapped = X @ L.T
    norms = np.sum(mapped**2, axis=1)
    loss = 0.0
    forces = np.zeros_like(mapped)
    step = max(1, _BLOCK_CELLS // len(X))
    for start in range(0, len(X), step):
        block = slice(start, start + step)
        pairs = mapped[block] @ mapped.T
        loss += _weigh_pairs(pairs, norms, codes, targets, start, trade_off)
        forces[block] += pairs.sum(axis=1)[:, None] * mapped[block] - pairs @ mapped
        forces += pairs.sum(axis=0)[:, None] * mapped - pairs.T @ mapped[block]
    return loss / len(X), 2 * forces.T @ X / len(X)


@kernel(fastmath={"reassoc", "contract"})
def _weigh_pairs(
    pairs: np.ndarray,
    norms: np.ndarray,
    codes: np.ndarray,
    targets: np.ndarray,
    first_row: int,
    trade_off: float,
) -> float:
    """Return the block's loss, and overwrite each inner product with ∂loss/∂d for that pair."""
    loss = 0.0
    distances = np.empty(len(norms))
    for row in range(len(pairs)):
        i, slopes = first_row + row, pairs[row]
        own_norm, own_code = norms[i], codes[i]
        for other in range(len(norms)):
            distances[other] = own_norm + norms[other] - 2 * slopes[other]
            slopes[other] = 0.0
        for j in targets[i]:
            if j == i:
                continue
            reach, intrusion, impostors = 1 + distances[j], 0.0, 0.0
            for other in range(len(norms)):
                inside = 1.0 * ((distances[other] < reach) & (codes[other] != own_code))
                intrusion += inside * (reach - distances[other])
                impostors += inside
                slopes[other] -= trade_off * inside
            loss += (1 - trade_off) * distances[j] + trade_off * intrusion
            slopes[j] += 1 - trade_off + trade_off * impostors
    return loss
