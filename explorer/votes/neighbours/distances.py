"""Distances between rows, and each row's nearest neighbours with their ties."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import additive_chi2_kernel

from explorer.utils.checks import DamagedArrays
from explorer.utils.compiling import kernel

Metric = str | Callable[[np.ndarray, np.ndarray], float]

# Distances this close, relatively, are equal: scaling a feature must not break a tie.
TIE = 1e-9
EUCLIDEAN = ("euclidean", "sqeuclidean", "l2", "minkowski")
_BLOCK_CELLS = 2**21
_TILE = 512
_STRIDE = 16


class Reference:
    """The rows of `X` at positions `rows`, to which distances are measured.

    With the metric "precomputed", a query already holds its distance to every row of `X`.
    Euclidean distances are left squared, which keeps their order.
    """

    def __init__(self, X: np.ndarray, rows: np.ndarray, metric: Metric) -> None:
        self.rows = rows
        self.metric = metric
        if metric == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"Precomputed distances must be square; got shape {X.shape}.")
            return
        points = X[rows]
        self._options = _fit_metric(points, metric)
        self._columns = np.ascontiguousarray(points.T)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.metric != "precomputed" and self.points.shape[:-1] != self.rows.shape:
            raise DamagedArrays("its reference rows do not match their positions")

    @property
    def points(self) -> np.ndarray:
        return self._columns.T

    def blocks(self, X: np.ndarray, first: int = 0) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield slices of `X` with their distances, never many at once."""
        step = max(4, _BLOCK_CELLS // len(self.rows))
        if self.metric in EUCLIDEAN:  # A call costs little, so a block can stay in the cache.
            step = min(step, max(32, step // 16))
        for start in range(first, len(X), step):
            block = slice(start, start + step)
            yield block, self.distances(X[block])

    def distances(self, X: np.ndarray) -> np.ndarray:
        """A new array of shape (len(X), len(rows))."""
        if self.metric in ("precomputed", "chi2", "intersection") and X.min() < 0:
            raise ValueError(
                f"Negative values in data: the metric {self.metric!r} needs values of at least "
                f"0; got {X.min():g}. Do not standardise histograms or distances."
            )
        if self.metric == "precomputed":
            return X.take(self.rows, axis=1)
        if X.shape[1:] != self.points.shape[1:]:  # The kernel checks no index.
            raise DamagedArrays("its reference rows have another number of features")
        if self.metric in EUCLIDEAN:
            squares = np.empty((len(X), len(self.rows)))
            _squared_distances(np.array(X, dtype=float, order="C"), self._columns, squares)
            return squares
        points = self.points
        if self.metric == "chi2":
            return -additive_chi2_kernel(np.array(X), np.array(points))
        if self.metric == "intersection":
            # 1 − Σ min(p, q), for histograms that sum to 1.
            return pairwise_distances(_frequencies(X), _frequencies(points), "manhattan") / 2
        distances = pairwise_distances(X, points, self.metric, **self._options)
        if not np.isfinite(distances).all():
            raise ValueError(f"The metric {self.metric!r} is undefined for some of these rows.")
        return np.ascontiguousarray(distances, dtype=float)


def nearest(distances: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
    """At least each row's `depth` nearest columns, and all that tie with them, with distances.

    Both arrays are sorted by distance. Short rows are padded with infinite distances.
    """
    if 3 * depth >= distances.shape[1]:
        return np.argsort(distances, axis=1), np.sort(distances, axis=1)
    # A sample of the columns gives a cut that is almost always wide enough, for much less work.
    expected = depth / _STRIDE
    rank = int(expected + 5 * np.sqrt(expected)) + 3
    is_long = distances.shape[1] >= 8 * _STRIDE * rank
    if is_long:
        columns, near = _within(distances, _cut(distances[:, ::_STRIDE], rank))
    if not is_long or near.shape[1] < depth or np.isinf(near[:, depth - 1]).any():
        columns, near = _within(distances, _cut(distances, depth))
    order = np.argsort(near, axis=1) + near.shape[1] * np.arange(len(near))[:, None]
    return columns.take(order), near.take(order)


def _cut(distances: np.ndarray, rank: int) -> np.ndarray:
    cut = np.partition(distances, rank - 1, axis=1)[:, rank - 1]
    return cut + TIE * np.abs(cut)


def _fit_metric(points: np.ndarray, metric: Metric) -> dict[str, np.ndarray]:
    if metric in ("chi2", "intersection") and points.min() < 0:
        raise ValueError(
            f"Negative values in data: the metric {metric!r} compares histograms; got "
            f"{points.min():g}. Turn standardising off, or choose another metric."
        )
    if metric == "seuclidean":
        variances = points.var(axis=0, ddof=1)
        return {"V": np.where(variances > 0, variances, 1)}
    if metric == "mahalanobis":
        return {"VI": np.linalg.pinv(np.atleast_2d(np.cov(points.T)))}
    return {}


def _frequencies(counts: np.ndarray) -> np.ndarray:
    totals = counts.sum(axis=1, keepdims=True)
    return counts / np.where(totals > 0, totals, 1)


@kernel(fastmath={"reassoc", "contract"})
def _squared_distances(queries: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """Sums of squared differences. Unlike ‖a‖² + ‖b‖² − 2a·b, they keep equal distances equal."""
    n_features, n_points = columns.shape
    whole = n_features - n_features % 4
    for start in range(0, n_points, _TILE):
        stop = min(start + _TILE, n_points)
        for i in range(len(queries)):
            sums, x = out[i, start:stop], queries[i]
            sums[:] = 0.0
            for f in range(0, whole, 4):
                p, q = columns[f, start:stop], columns[f + 1, start:stop]
                r, s = columns[f + 2, start:stop], columns[f + 3, start:stop]
                xp, xq, xr, xs = x[f], x[f + 1], x[f + 2], x[f + 3]
                for j in range(len(sums)):
                    near = (p[j] - xp) ** 2 + (q[j] - xq) ** 2
                    sums[j] += near + ((r[j] - xr) ** 2 + (s[j] - xs) ** 2)
            for f in range(whole, n_features):
                p, xp = columns[f, start:stop], x[f]
                for j in range(len(sums)):
                    sums[j] += (p[j] - xp) ** 2


@kernel()
def _within(distances: np.ndarray, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    width = 0
    for i in range(len(distances)):
        row, limit, count = distances[i], limits[i], 0
        for j in range(len(row)):
            count += row[j] <= limit
        width = max(width, count)
    columns = np.zeros((len(distances), width), np.intp)
    near, found = np.full((len(distances), width), np.inf), np.empty(width + 1, np.intp)
    for i in range(len(distances)):
        row, limit, count = distances[i], limits[i], 0
        for j in range(len(row)):  # With no branch to guess wrongly.
            found[np.uintp(count)] = j
            count += row[j] <= limit
        for k in range(count):
            columns[i, k], near[i, k] = found[k], row[found[k]]
    return columns, near
