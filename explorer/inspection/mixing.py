"""Rows that take some cells from a row to explain, and the others from a background row."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from explorer.base.indexing import as_table, take_rows
from explorer.base.tables import in_training_order, sole_encoder
from explorer.datasets.background import Background, sampled_rows
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.inspection.importances import shuffled_together
from explorer.reading.cells import factorised
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.raw import clean_names

_MOST_GIVEN_ROWS = 100


@dataclass(frozen=True, eq=False)
class Mixer:
    """`cells` holds the background's rows and then those to explain, in the columns that are read.

    A player is a column, or the columns of one model's precomputed probabilities.
    """

    cells: pd.DataFrame
    n_background: int
    #: The name of each column of the result, and the positions in `cells` that it stands for.
    names: list[Hashable]
    players: list[list[int]]
    #: Rows in the form that the model takes.
    like: Any

    @cached_property
    def differs(self) -> np.ndarray:
        """Rows to explain x background rows x players: whether the two have other values."""
        values = self._numbers
        if values is None:
            values = np.column_stack([factorised(column)[0] for _, column in self.cells.items()])
        others = values[None, : self.n_background]
        own = values[self.n_background :, None]
        by_column = own != others
        return np.stack([by_column[..., player].any(axis=2) for player in self.players], axis=2)

    @cached_property
    def player_of_column(self) -> np.ndarray:
        owners = np.zeros(self.cells.shape[1], np.intp)
        for player, columns in enumerate(self.players):
            owners[columns] = player
        return owners

    def table(self, sources: np.ndarray) -> Any:
        """Rows for the model. `sources` says for each cell which row of `cells` it comes from."""
        if self._numbers is None:
            columns = enumerate(column.array for _, column in self.cells.items())
            rows = pd.DataFrame({i: column.take(sources[:, i]) for i, column in columns})
        else:
            rows = pd.DataFrame(np.take_along_axis(self._numbers, sources, axis=0))
        if not is_frame(self.like):
            return rows.to_numpy().reshape(len(rows), *self.like.shape[1:])
        rows = rows.set_axis(self.like.columns, axis=1)
        return rows if isinstance(self.like, pd.DataFrame) else type(self.like)(rows)

    @cached_property
    def _numbers(self) -> np.ndarray | None:
        is_float = all(dtype == np.float64 for dtype in self.cells.dtypes.tolist())
        return self.cells.to_numpy() if is_float else None


def first_step(model: BaseEstimator) -> BaseEstimator:
    """What reads the rows first, in a pipeline or a search."""
    if isinstance(model, Pipeline):
        return first_step(next(step for _, step in model.steps if hasattr(step, "fit")))
    return first_step(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def keeps_background(model: BaseEstimator) -> bool:
    return vars(first_step(model)).get("_background") is not None


def as_dense(X: ArrayLike) -> Any:
    if issparse(X):
        raise ValueError("A sparse matrix cannot be explained by column. Pass X.toarray().")
    table = as_table(X)
    if not table.shape or table.shape[0] == 0:
        raise ValueError(f"X needs at least one row; got shape {table.shape}.")
    return table if is_frame(table) else np.asarray(table)


def mixer_for(model: BaseEstimator, X: Any, background: ArrayLike | None) -> Mixer:
    first = first_step(model)
    encoder = first if isinstance(first, TablePreprocessor) else sole_encoder(first)

    def as_read(table: Any) -> Any:
        return in_training_order(first, table) if encoder is None else encoder.typed(table)

    like = as_read(X)
    rows = _flat_frame(like)
    if background is None:
        others = _stored_background(first).frame()
    else:
        given = as_read(as_dense(background))
        if len(given) <= _MOST_GIVEN_ROWS:
            others = _flat_frame(given)
        else:
            others = Background.of(take_rows(given, sampled_rows(given.shape))).frame()
    if others.shape[1] != rows.shape[1]:
        raise ValueError(f"X has {rows.shape[1]} columns, and the background {others.shape[1]}.")
    cells = pd.DataFrame({i: _stacked(others[i], rows[i]) for i in range(rows.shape[1])})
    names, players = _players(first, X, like, encoder)
    return Mixer(cells, len(others), names, players, like)


def _stored_background(first: BaseEstimator) -> Background:
    if (stored := vars(first).get("_background")) is None:
        raise ValueError(
            f"This {type(first).__name__} keeps no summary of its training rows to compare a row "
            "with. Pass some usual rows as background, such as background=X_train."
        )
    return stored


def _players(
    first: BaseEstimator, X: Any, like: Any, encoder: TablePreprocessor | None
) -> tuple[list[Hashable], list[list[int]]]:
    """A column of X that the model does not read is a player without cells."""
    names, players = shuffled_together(first, _with_columns(like))
    if like is not X and is_frame(X) and names == list(like.columns):
        given = list(X.columns) if encoder is None else clean_names(X.columns)
        places = dict(zip(names, players, strict=True))
        if places.keys() <= set(given):
            return list(X.columns), [places.get(name, []) for name in given]
    if len(like.shape) > 2:
        players = np.arange(np.prod(like.shape[1:])).reshape(len(players), -1).tolist()
    return names, players


def _with_columns(table: Any) -> pd.DataFrame | np.ndarray:
    """A list of texts is one column."""
    if is_frame(table):
        return to_pandas(table)
    return table[:, None] if table.ndim == 1 else table


def _flat_frame(table: Any) -> pd.DataFrame:
    """With numbered rows and columns."""
    frame = to_pandas(table) if is_frame(table) else pd.DataFrame(table.reshape(len(table), -1))
    frame = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(drop=True)
    frame.attrs = {}
    return frame


def _stacked(others: pd.Series, own: pd.Series) -> pd.Series:
    """The background's cells above the rows' own, in the latter's type as far as they fit it."""
    kind = own.dtype.kind
    if kind == "M" and others.dtype.kind == "M":
        if own.dt.tz is not None and others.dt.tz is None:
            others = others.dt.tz_localize("UTC").dt.tz_convert(own.dt.tz)
        return pd.concat([others, own], ignore_index=True)
    if kind in "biuf" and others.dtype.kind in "biuf":
        values = np.concatenate([part.to_numpy(float, na_value=np.nan) for part in (others, own)])
        is_same = kind != "f" and np.isfinite(values).all() and (values % 1 == 0).all()
        return pd.Series(values.astype(bool if kind == "b" else np.int64) if is_same else values)
    cells = pd.Series([*others.tolist(), *own.tolist()], dtype=object)
    if not isinstance(own.dtype, pd.CategoricalDtype):
        return cells
    levels = pd.unique(pd.Series([*own.cat.categories, *cells.dropna()], dtype=object))
    return cells.astype(pd.CategoricalDtype(pd.Index(levels.tolist()), own.cat.ordered))
