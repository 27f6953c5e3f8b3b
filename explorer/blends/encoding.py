"""A raw table as numbers, for the default models."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.base.indexing import take_columns, take_rows
from explorer.blends.rows import Training
from explorer.datasets import make_preprocessor
from explorer.reading.cells import factorised, level_key, level_text
from explorer.reading.limits import MAX_LEVELS

_MOST_REPEATS = 5  # on average
_SHRINKAGE = 5.0  # in rows, towards the mean of all levels
_INNER_FOLDS = 10
_LEAST_NUMBERS = 0.8  # of a text column's cells
_FRACTION = r"-?\d*\.(\d{1,2}|\d{4,})"  # 1.000 may be a thousand


@dataclass(frozen=True, eq=False)
class LevelMeans:
    """The target's mean at each level of one column, centred and scaled. A new level gets 0."""

    column: int
    levels: list[str]
    means: np.ndarray  # (levels + 1, outputs)

    def __call__(self, X: Any) -> np.ndarray:
        return self.means[pd.Index(self.levels).get_indexer(_keys(X, self.column))]


@dataclass(frozen=True, eq=False)
class Encoder:
    """The preprocessor tells only the commonest levels apart, so `long_columns` add the rest."""

    preprocessor: Any
    long_columns: list[LevelMeans]

    def transform(self, X: Any) -> np.ndarray:
        return np.hstack([self.preprocessor.transform(X), *(one(X) for one in self.long_columns)])


def encode(training: Training, rows: np.ndarray) -> tuple[Encoder, Training]:
    """An encoder fitted on `rows`, and those rows as numbers.

    Weights that are small counts become repeated rows, which every model can take. The rows are
    sorted, so that models which draw them at random do not depend on the order of the table.
    """
    weights = None if training.weights is None else training.weights[rows]
    if weights is not None and not np.any(weights % 1) and weights.mean() <= _MOST_REPEATS:
        rows, weights = rows.repeat(weights.astype(int)), None
    table = _with_types(take_rows(training.X, rows))
    preprocessor = make_preprocessor().fit(table)
    X, y = preprocessor.transform(table), training.y[rows]
    order = np.lexsort([y, (X * np.random.default_rng(0).normal(size=X.shape[1])).sum(axis=1)])
    full = [i for i, (levels, _) in preprocessor.levels_.items() if len(levels) == MAX_LEVELS]
    found = [pair for i in full if (pair := _level_means(table, i, training, rows))]
    return Encoder(preprocessor, [means for means, _ in found]), replace(
        training,
        X=np.hstack([X, *(unseen for _, unseen in found)])[order],
        y=y[order],
        # The models' penalties are set for rows that weigh 1.
        weights=None if weights is None else weights[order] / weights.mean(),
        groups=None if training.groups is None else training.groups[rows[order]],
        rows=np.arange(len(rows)),
    )


def _level_means(
    table: Any, column: int, training: Training, rows: np.ndarray
) -> tuple[LevelMeans, np.ndarray] | None:
    """With each training row's value from other rows, lest the models learn to trust its own."""
    codes, levels = pd.factorize(_keys(table, column))
    if not MAX_LEVELS < len(levels) <= len(rows) / 2:
        return None
    truth = training.truth(rows)

    def means(kept: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(levels) + 1, truth.shape[1]))
        np.add.at(sums, codes[kept], truth[kept] - truth[kept].mean(axis=0))
        return sums / (np.bincount(codes[kept], minlength=len(sums))[:, None] + _SHRINKAGE)

    fold = np.random.default_rng(training.seed).permutation(len(training.y))[rows] % _INNER_FOLDS
    unseen = np.empty(truth.shape)
    for index in np.unique(fold):
        unseen[fold == index] = means(fold != index)[codes[fold == index]]
    scale = np.sqrt(np.square(unseen).sum(axis=1).mean()) or 1.0
    return LevelMeans(column, list(levels), means(fold >= 0) / scale), unseen / scale


def _keys(X: Any, column: int) -> np.ndarray:
    cells = np.asarray(take_columns(X, np.array([column])), dtype=object).ravel()
    codes, values = factorised(pd.Series(cells, dtype=object))
    return np.array([*(level_key(level_text(value)) for value in values), ""], object)[codes]


def _with_types(X: Any) -> Any:
    """`pandas.read_csv` leaves dates as text, and numbers too if one cell is a blank or a "?".

    Dates that start with the year are not ambiguous. Whole numbers may be codes, and stay text.
    """
    if not isinstance(X, pd.DataFrame):
        return X
    X = X.copy(deep=False)
    for i in np.flatnonzero([dtype.kind == "O" for dtype in X.dtypes]):
        cells = X.iloc[:, i].astype(object)
        if len(known := cells.dropna()) and re.match(r"\d{4}-\d\d-\d\d", str(known.iloc[0])):
            dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
            if dates.count() == len(known):
                X.isetitem(i, dates)
        elif known.head(100).astype(str).str.fullmatch(_FRACTION).any():
            numbers = pd.to_numeric(cells, errors="coerce")
            is_plain = numbers.count() >= _LEAST_NUMBERS * len(known)
            if is_plain and X.dtypes.iloc[i] != "category" and numbers.nunique() > MAX_LEVELS:
                X.isetitem(i, numbers)
    return X
