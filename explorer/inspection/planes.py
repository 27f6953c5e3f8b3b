"""A plane through a table's rows, cut into cells at whose centres a model can predict."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

Bounds = tuple[float, float, float, float]
"""Left, right, bottom and top."""
Shape = tuple[int, int]
"""How many cells there are up, and across."""


@dataclass(frozen=True)
class Plane:
    """``places`` holds each row's two coordinates.

    ``variance`` is the share that principal axes keep, and None where the axes are columns.
    """

    places: np.ndarray
    bounds: Bounds
    shape: Shape
    axis_names: tuple[str, str]
    variance: float | None


def column_plane(
    places: np.ndarray,
    names: Sequence[Hashable],
    shape: Shape,
    n_train: int | None = None,
    bounds: Bounds | None = None,
) -> tuple[Plane, np.ndarray]:
    """The plane of two columns, and its cells' centres. It is fitted to the first ``n_train``."""
    bounds = bounds or _bounds_around(places[:n_train])
    plane = Plane(places, bounds, shape, (str(names[0]), str(names[1])), None)
    return plane, _cell_centres(bounds, shape)


def principal_plane(
    values: np.ndarray, shape: Shape, n_train: int | None = None, *, standardise: bool = False
) -> tuple[Plane, np.ndarray]:
    """The plane of two principal axes, and its cells' centres as rows like those of ``values``."""
    training = values[:n_train]
    centre = training.mean(axis=0)
    spread = np.ones(values.shape[1])
    if standardise:
        spread = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    axes, variance = _principal_axes((training - centre) / spread)
    places = (values - centre) / spread @ axes.T
    bounds = _bounds_around(places[:n_train])
    cells = centre + _cell_centres(bounds, shape) @ axes * spread
    plane = Plane(places, bounds, shape, ("principal axis 1", "principal axis 2"), variance)
    return plane, within_range(cells, training)


def within_range(cells: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Staying inside each feature's range keeps histograms positive and votes within ±1."""
    return np.clip(cells, training.min(axis=0), training.max(axis=0))


def numeric_columns(table: pd.DataFrame) -> list[Hashable]:
    return [name for name, dtype in table.dtypes.items() if dtype.kind in "fiu"]


def typical_rows(table: pd.DataFrame, n_rows: int) -> pd.DataFrame:
    """Equal rows, with each column at its median or, if it is not numeric, its commonest value."""
    rows = table.iloc[np.zeros(n_rows, int)].reset_index(drop=True)
    numeric = set(numeric_columns(table))
    for name, column in table.items():
        if column.isna().all():
            continue
        if name in numeric:
            typical = column.quantile(0.5, "lower")
        else:
            typical = column.mode(dropna=False).iloc[0]
        rows[name] = pd.Series(typical, rows.index, column.dtype)
    return rows


def _principal_axes(centred: np.ndarray) -> tuple[np.ndarray, float]:
    """Two axes as rows, and the share of the variance along them. A missing axis is zero."""
    axes = np.zeros((2, centred.shape[1]))
    if not centred.size:
        return axes, 0.0
    _, lengths, found = randomized_svd(centred, min(2, *centred.shape), random_state=0)
    axes[: len(found)] = found
    total = float(np.sum(centred**2))
    return axes, float(lengths @ lengths / total) if total else 1.0


def _bounds_around(places: np.ndarray) -> Bounds:
    known = np.nan_to_num(places, nan=np.nanmean(places, axis=0))
    low, high = known.min(axis=0), known.max(axis=0)
    room = np.where(high > low, 0.08 * (high - low), 1.0)
    left, bottom = low - room
    right, top = high + room
    return float(left), float(right), float(bottom), float(top)


def _cell_centres(bounds: Bounds, shape: Shape) -> np.ndarray:
    """Row by row, from the bottom."""
    left, right, bottom, top = bounds
    height, width = shape
    across = left + (np.arange(width) + 0.5) / width * (right - left)
    up = bottom + (np.arange(height) + 0.5) / height * (top - bottom)
    return np.column_stack([axis.ravel() for axis in np.meshgrid(across, up)])
