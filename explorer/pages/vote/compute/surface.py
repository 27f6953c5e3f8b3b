"""A vote's decision surface on a plane, at every stop of μ."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.extmath import randomized_svd

from explorer.base.tables import unchecked_rows
from explorer.pages.computing.batches import in_batches
from explorer.pages.computing.preparation import Prepared
from explorer.utils.progress import Progress

_PLANE_SHAPE = (48, 72)
_SLICE_SHAPE = (24, 48)
_PRINCIPAL = ("principal axis 1", "principal axis 2")
_FEW_LEVELS = 12
Bounds = tuple[float, float, float, float]


@dataclass(frozen=True)
class Surface:
    """``levels`` has shape (stops, height, width): the vote, scaled to ±127 in each frame.

    ``variance`` is None where the plane is the data's own, else the share that the plane keeps.
    """

    levels: np.ndarray
    bounds: Bounds
    axis_names: tuple[str, str]
    variance: float | None


@dataclass(frozen=True)
class Plane:
    """What a surface needs that neither the prior nor μ changes.

    ``outputs`` has shape (height, width, voters). ``places`` holds the coordinates of the
    training rows, then of the test rows.
    """

    outputs: np.ndarray
    places: np.ndarray
    bounds: Bounds
    axis_names: tuple[str, str]
    variance: float | None

    def surface(self, weights: np.ndarray) -> Surface:
        """The vote under each row of ``weights``."""
        height, width, n_voters = self.outputs.shape
        scores = weights.astype(np.float32) @ self.outputs.reshape(-1, n_voters).T
        scores *= 126 / np.maximum(np.abs(scores).max(axis=1, keepdims=True), 1e-30)
        # Rounding away from zero keeps a faint vote on its own side; a tie's rounding error is 0.
        levels = np.copysign(np.ceil(np.abs(scores) - 1e-3), scores).astype(np.int8)
        return Surface(
            levels.reshape(-1, height, width), self.bounds, self.axis_names, self.variance
        )


def voters_on_plane(
    prepared: Prepared, model: Any, problem: int, bounds: Bounds | None, progress: Progress
) -> Plane:
    """With two numeric columns, the data's own plane. Else a slice along two principal axes."""
    rows = prepared.data.X.iloc[np.concatenate([prepared.train, prepared.test])]
    if prepared.feed:
        return _plane_in_table(prepared, rows, prepared.feed.front, model, problem, progress)
    scaling = prepared.preprocessor if model.preprocessor_ is None else model.preprocessor_
    n_train = len(prepared.train)
    if rows.shape[1] == 2 and all(dtype.kind in "fiu" for dtype in rows.dtypes):
        places = rows.to_numpy(float, na_value=np.nan)
        bounds, shape = bounds or bounds_around(places[:n_train]), _PLANE_SHAPE
        grid = scaling.transform(pd.DataFrame(cell_centres(bounds, shape), columns=rows.columns))
        if model.voters == "precomputed":  # The plane's margin would hold impossible votes.
            seen = scaling.transform(rows[:n_train])
            grid = np.clip(grid, seen.min(axis=0), seen.max(axis=0))
        names, variance = (str(rows.columns[0]), str(rows.columns[1])), None
    else:
        features = scaling.transform(rows)
        centre, axes, variance = principal_plane(features[:n_train])
        places = (features - centre) @ axes.T
        bounds, shape = bounds_around(places[:n_train]), _SLICE_SHAPE
        # Staying inside each feature's range keeps histograms positive and votes within ±1.
        seen = features[:n_train]
        grid = np.clip(
            centre + cell_centres(bounds, shape) @ axes, seen.min(axis=0), seen.max(axis=0)
        )
        names = _PRINCIPAL
    bare = on_features(model)
    outputs = in_batches(
        lambda X: bare.voter_outputs(X, problem).astype(np.float32), grid, prepared, progress
    )
    return Plane(outputs.reshape(*shape, -1), places, bounds, names, variance)


def _plane_in_table(
    prepared: Prepared, rows: pd.DataFrame, front: Any, model: Any, problem: int, progress: Progress
) -> Plane:
    """For a user's own steps, which need real rows: columns other than numbers take their mode."""
    n_train = len(prepared.train)
    training = rows.iloc[:n_train]
    numeric = training.select_dtypes("number").dropna(axis=1, how="all").columns
    values = rows[numeric].astype(float).fillna(training[numeric].mean()).to_numpy()
    seen = values[:n_train]
    if len(numeric) == rows.shape[1] == 2:
        places, bounds, shape = values, bounds_around(seen), _PLANE_SHAPE
        grid, variance = cell_centres(bounds, shape), None
        if model.voters == "precomputed":
            grid = np.clip(grid, seen.min(axis=0), seen.max(axis=0))
        names = str(numeric[0]), str(numeric[1])
    else:
        centre, spread = seen.mean(axis=0), np.where(np.ptp(seen, axis=0), seen.std(axis=0), 1)
        axes, variance = np.zeros((2, 0)), 0.0
        if len(numeric):
            _, axes, variance = principal_plane(seen / spread)
        places, names = (values - centre) / spread @ axes.T, _PRINCIPAL
        bounds, shape = bounds_around(places[:n_train]), _SLICE_SHAPE
        grid = centre + cell_centres(bounds, shape) @ axes * spread

    table = training.iloc[[0] * len(grid)].reset_index(drop=True)
    for name, column in training.drop(columns=numeric).items():
        table.loc[:, name] = column.mode(dropna=False).iloc[0]
    for name, wanted, known in zip(numeric, grid.T, seen.T, strict=True):
        levels = np.unique(known)
        # A column of few values may hold codes, for which an encoder takes no others.
        is_smooth = variance is None and rows[name].dtype.kind == "f" and len(levels) > _FEW_LEVELS
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, wanted)]
        table[name] = wanted if is_smooth else nearest

    def vote(X: pd.DataFrame) -> np.ndarray:
        with unchecked_rows():
            return model.voter_outputs(front.transform(X), problem).astype(np.float32)

    outputs = in_batches(vote, table, prepared, progress)
    return Plane(outputs.reshape(*shape, -1), places, bounds, names, variance)


def on_features(model: Any) -> Any:
    """The same vote, taking rows that are already scaled."""
    if model.preprocessor_ is None:
        return model
    bare = copy.copy(model)
    bare.preprocessor_, bare._gate = FunctionTransformer(), None
    return bare


def principal_plane(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    centre = features.mean(axis=0)
    centred = features - centre
    _, lengths, axes = randomized_svd(centred, min(2, *features.shape), random_state=0)
    total = float(np.sum(centred**2))
    plane = np.vstack([axes, np.zeros((2 - len(axes), features.shape[1]))])
    return centre, plane, float(lengths @ lengths / total) if total else 1.0


def bounds_around(places: np.ndarray) -> Bounds:
    known = np.nan_to_num(places, nan=np.nanmean(places, axis=0))
    low, high = known.min(axis=0), known.max(axis=0)
    room = np.where(high > low, 0.08 * (high - low), 1.0)
    (left, bottom), (right, top) = low - room, high + room
    return float(left), float(right), float(bottom), float(top)


def cell_centres(bounds: Bounds, shape: tuple[int, int]) -> np.ndarray:
    """The centres of the image's cells, row by row from the bottom."""
    (left, right, bottom, top), (height, width) = bounds, shape
    across = left + (np.arange(width) + 0.5) / width * (right - left)
    up = bottom + (np.arange(height) + 0.5) / height * (top - bottom)
    return np.column_stack([axis.ravel() for axis in np.meshgrid(across, up)])
