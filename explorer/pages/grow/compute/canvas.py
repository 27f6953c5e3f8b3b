"""Where an ensemble's predictions are drawn: on a plane through the rows, or along a line."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.datasets.synthetic import true_curve
from explorer.inspection.planes import Bounds, Plane, column_plane, principal_plane
from explorer.inspection.subject import Table
from explorer.inspection.surfaces import LinePredictions, drawn_rows
from explorer.pages.computing.preparation import Prepared
from explorer.pages.grow.compute.fit import features
from explorer.pages.grow.settings import MOST_VOTERS

_PLANE_SHAPE = (48, 72)
_SLICE_SHAPE = (24, 48)
_LINE_SHAPE = (1, 240)
_DRAWN_ROWS = 500
_EVERY_VOTER_UP_TO = 30


@dataclass(frozen=True)
class Canvas:
    """``cells`` are rows for the ensemble to predict, one for each cell of the ``plane``.

    A line is a plane one cell high, whose second axis shows the target. The plane places the
    training rows, then the test rows; ``drawn`` are the positions of those that are drawn.
    """

    plane: Plane
    cells: Table
    drawn: np.ndarray
    n_train: int

    @property
    def is_line(self) -> bool:
        return self.plane.shape[0] == 1

    @property
    def is_test(self) -> np.ndarray:
        return self.drawn >= self.n_train


def canvas_of(prepared: Prepared, *, numbers_on_a_line: bool = False) -> Canvas:
    """Two features give their own plane, and more a slice. A number of one feature gives a line."""
    train = features(prepared, "train")
    n_train = len(prepared.train)
    values = np.vstack([np.asarray(train, float), np.asarray(features(prepared, "test"), float)])
    typical = pd.DataFrame(values[:n_train]).median().fillna(0).to_numpy()
    values = np.where(np.isnan(values), typical, values)  # an opened forest may take gaps
    names = prepared.feed.feature_names() if prepared.feed else prepared.feature_names
    is_number = prepared.data.task == "regression"
    if is_number and len(names) == 1:
        places = np.column_stack([values[:, 0], np.zeros(len(values))])
        plane, cells = column_plane(places, (names[0], ""), _LINE_SHAPE, n_train)
        cells = cells[:, :1]
    elif is_number and numbers_on_a_line:
        plane, cells = principal_plane(values, _LINE_SHAPE, n_train, standardise=True)
    elif len(names) == 2:
        plane, cells = column_plane(values, names, _PLANE_SHAPE, n_train)
    else:
        plane, cells = principal_plane(values, _SLICE_SHAPE, n_train, standardise=True)
    if isinstance(train, pd.DataFrame):
        cells = pd.DataFrame(cells, columns=train.columns)
    return Canvas(plane, cells, drawn_rows(len(values), _DRAWN_ROWS), n_train)


def curves_on(
    canvas: Canvas, predicted: np.ndarray, prepared: Prepared, is_curve: bool
) -> LinePredictions:
    """``is_curve`` says that the table is the generated curve, whose truth is known."""
    plane = canvas.plane
    edges = np.linspace(*plane.bounds[:2], plane.shape[1] + 1)
    x = (edges[:-1] + edges[1:]) / 2
    truth = np.where((x >= 0) & (x <= 1), true_curve(x), np.nan) if is_curve else None
    names = plane.axis_names[0], str(prepared.data.y.name)
    return LinePredictions(x, predicted.astype(np.float32), truth, names, plane.variance)


def slider_stops(n_voters: int, wanted: int) -> np.ndarray:
    """Numbers of voters: each of the first, then fewer, since one more then changes little."""
    beyond = np.linspace(MOST_VOTERS, max(n_voters, MOST_VOTERS), 11).astype(int)
    later = [*range(35, 100, 5), *range(100, MOST_VOTERS, 10), *beyond]
    stops = np.unique([*range(1, _EVERY_VOTER_UP_TO + 1), *later, wanted, n_voters])
    return stops[stops <= n_voters]


def boundary(classes: np.ndarray, bounds: Bounds) -> np.ndarray:
    """The straight pieces between cells of different classes, as rows of x0, y0, x1 and y1."""
    left, right, bottom, top = bounds
    across = np.linspace(left, right, classes.shape[1] + 1)
    up = np.linspace(bottom, top, classes.shape[0] + 1)
    row, start, end = _runs(classes[1:] != classes[:-1])
    level = np.column_stack([across[start], up[row + 1], across[end], up[row + 1]])
    column, start, end = _runs((classes[:, 1:] != classes[:, :-1]).T)
    upright = np.column_stack([across[column + 1], up[start], across[column + 1], up[end]])
    return np.vstack([level, upright])


def _runs(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each unbroken run of True in a row of ``marks``: the row, its start and its end."""
    changes = np.diff(np.pad(marks.astype(np.int8), ((0, 0), (1, 1))), axis=1)
    rows, starts = np.nonzero(changes == 1)
    return rows, starts, np.nonzero(changes == -1)[1]
