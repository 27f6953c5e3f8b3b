"""What each voter says on a plane through the page's table. No prior or μ changes that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.base.tables import unchecked_rows
from explorer.inspection.planes import (
    Bounds,
    Plane,
    column_plane,
    numeric_columns,
    principal_plane,
    typical_rows,
    within_range,
)
from explorer.inspection.surfaces import Surface, in_bytes, surface_of, without_preprocessor
from explorer.pages.computing.batches import in_batches
from explorer.pages.computing.preparation import Prepared
from explorer.utils.progress import Progress
from explorer.votes.majority import MajorityVote

_PLANE_SHAPE = (48, 72)
_SLICE_SHAPE = (24, 48)
_FEW_LEVELS = 12


@dataclass(frozen=True)
class VotersOnPlane:
    """``outputs`` has shape (cells, voters). The plane places the training rows, then the rest."""

    plane: Plane
    outputs: np.ndarray

    def surface(self, weights: np.ndarray, sides: tuple[str, str]) -> Surface:
        """The vote under each row of ``weights``."""
        scores = weights.astype(np.float32) @ self.outputs.T
        return in_bytes(surface_of(self.plane, scores, sides))


def voters_on_plane(
    prepared: Prepared, vote: MajorityVote, problem: int, bounds: Bounds | None, progress: Progress
) -> VotersOnPlane:
    """With two numeric columns, the data's own plane. Else a slice along two principal axes."""
    rows = prepared.data.X.iloc[np.concatenate([prepared.train, prepared.test])]
    feed = prepared.feed
    if feed:
        plane, cells = _cells_as_table(prepared, rows, vote)
    else:
        plane, cells = _cells_as_features(prepared, rows, vote, bounds)
        vote = without_preprocessor(vote)

    def outputs(batch: pd.DataFrame | np.ndarray) -> np.ndarray:
        with unchecked_rows():
            seen = feed.front.transform(batch) if feed else batch
            return vote.voter_outputs(seen, problem).astype(np.float32)

    return VotersOnPlane(plane, in_batches(outputs, cells, prepared, progress))


def _cells_as_features(
    prepared: Prepared, rows: pd.DataFrame, vote: MajorityVote, bounds: Bounds | None
) -> tuple[Plane, np.ndarray]:
    scaling = prepared.preprocessor if vote.preprocessor_ is None else vote.preprocessor_
    n_train = len(prepared.train)
    if not len(numeric_columns(rows)) == rows.shape[1] == 2:
        return principal_plane(scaling.transform(rows), _SLICE_SHAPE, n_train)
    places = rows.to_numpy(float, na_value=np.nan)
    plane, cells = column_plane(places, rows.columns, _PLANE_SHAPE, n_train, bounds)
    cells = scaling.transform(pd.DataFrame(cells, columns=rows.columns))
    if vote.voters == "precomputed":  # The plane's rim would hold impossible votes.
        cells = within_range(cells, scaling.transform(rows[:n_train]))
    return plane, cells


def _cells_as_table(
    prepared: Prepared, rows: pd.DataFrame, vote: MajorityVote
) -> tuple[Plane, pd.DataFrame]:
    """For a user's own steps, which need real rows. Only the numeric columns vary."""
    n_train = len(prepared.train)
    training = rows.iloc[:n_train]
    numeric = training.select_dtypes("number").dropna(axis=1, how="all").columns
    values = rows[numeric].astype(float).fillna(training[numeric].mean()).to_numpy()
    is_flat = len(numeric) == rows.shape[1] == 2
    if is_flat:
        plane, cells = column_plane(values, numeric, _PLANE_SHAPE, n_train)
    else:
        plane, cells = principal_plane(values, _SLICE_SHAPE, n_train, standardise=True)
    if vote.voters == "precomputed":
        cells = within_range(cells, values[:n_train])

    table = typical_rows(training, len(cells))
    for name, wanted, known in zip(numeric, cells.T, values[:n_train].T, strict=True):
        levels = np.unique(known)
        # A column of few values may hold codes, for which an encoder takes no others.
        is_smooth = is_flat and rows[name].dtype.kind == "f" and len(levels) > _FEW_LEVELS
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, wanted)]
        table[name] = wanted if is_smooth else nearest
    return plane, table
