"""Turn raw rows into a float matrix, using only what the training rows show."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from explorer.datasets.background import Background, sampled_rows
from explorer.datasets.date_parts import (
    MOST_PART_COLUMNS,
    varying_parts,
)
from explorer.datasets.doubts import is_table_checked
from explorer.datasets.encoded_rows import with_source
from explorer.datasets.fitted_preprocessor import (
    FittedPreprocessor,
    as_frame,
    column_names,
    without_attrs,
)
from explorer.datasets.identifiers import named_identifiers
from explorer.reading.cells import with_own_type
from explorer.reading.dataset import quoted
from explorer.reading.dates import in_days
from explorer.reading.extra_columns import remember_aside
from explorer.reading.free_text import text_columns
from explorer.reading.levels import common_levels, level_counts
from explorer.reading.limits import MAX_INDICATORS, MAX_LEVELS
from explorer.reading.rules import spelling_of
from explorer.reading.typed import TypedColumns, typed_columns
from explorer.reading.typed_rows import TypedRows

_NUMBER_KINDS = "biufMm"


def make_preprocessor(*, standardise: bool = True) -> "TablePreprocessor":
    """An unfitted transformer from raw rows to floats. All that it learns comes from `fit`.

    >>> rows = pd.DataFrame({"mass": [1, None, 3], "side": ["left", "right", "left"]})
    >>> make_preprocessor(standardise=False).fit_transform(rows).tolist()
    [[1.0, 0.0], [2.0, 1.0], [3.0, 0.0]]
    """
    return TablePreprocessor(standardise=standardise)


class TablePreprocessor(FittedPreprocessor, TransformerMixin, BaseEstimator):
    """Fill gaps, encode categories and dates, and standardise.

    A `ColumnTransformer` does the same column by column, which is too slow for a live page on
    2,000 columns. Here all the numbers are one block, followed by the categories.

    A frame is typed as `read_table` types a file, and its identifiers and free text are set aside.
    Numbers, booleans and dates (as days) get the training median in place of a gap. Each of a
    category's commonest levels gets a 0/1 column, with a gap as a level of its own; rarer and
    unseen levels are 0 in all of them. Two levels share one column, where an unseen one is 0.5.
    Last come 0/1 columns for each date's weekday, month and hour, where those vary.

    New cells may be text. They are read as the training table's were, whose habits are kept in
    ``spelling_``, or are refused.

    Parameters
    ----------
    standardise : bool, default=True
        Give numbers mean 0 and variance 1. The 0/1 columns are left alone, since scaling would
        let a rare level dominate every distance.
    """

    def __init__(self, standardise: bool = True) -> None:
        self.standardise = standardise

    def fit(self, X: Any, y: Any = None) -> "TablePreprocessor":
        return self._fit(X, typed_columns(X))

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """With a target, as in a pipeline, the next step can see the columns behind the numbers."""
        typed = typed_columns(X)
        numbers = self._fit(X, typed).transform(X)
        if y is None or typed is None:
            return numbers
        if isinstance(numbers, pd.DataFrame):
            dates = typed.features.select_dtypes(["datetime", "datetimetz"])
            remember_aside(numbers, pd.concat([typed.aside, dates], axis=1))
        return with_source(numbers, typed) if isinstance(numbers, np.ndarray) else numbers

    def _fit(self, X: Any, typed: TypedColumns | None) -> "TablePreprocessor":
        if typed is None:
            self.__dict__.pop("feature_names_in_", None)
            frame = as_frame(X)
            return self._learn(frame, column_names(frame))._summarise(frame)
        # A column may be constant in one fold alone, and the folds should be equally wide.
        typed = typed.keeping(typed.uninformative)
        if typed.features.shape[1] == 0:  # so these columns were picked to be encoded
            typed = typed.keeping(typed.given)
        for warning in typed.warnings:
            warnings.warn(warning, stacklevel=3)
        repeating = list(named_identifiers(typed.aside, typed.aside.shape[1]))
        if repeating and not is_table_checked():
            warnings.warn(
                f"Rows share values of {quoted(repeating)}. A vote, blend or graph keeps such rows "
                "together only as the very next step of a pipeline. Otherwise pass it groups, or "
                "give it the frame itself.",
                stacklevel=3,
            )
        return self.fit_typed(typed)._summarise(typed.features)

    def _summarise(self, frame: pd.DataFrame) -> "TablePreprocessor":
        """For the explanations of a pipeline that starts with this step."""
        self._background = Background.of(frame.iloc[sampled_rows(frame.shape)])
        return self

    def fit_typed(self, typed: TypedColumns, rows: np.ndarray | None = None) -> "TablePreprocessor":
        """Fit on some `rows` of a table that was typed as a whole. Its `texts` give no output."""
        self.feature_names_in_ = np.array(typed.given, dtype=object)
        frame = typed.features if rows is None else typed.features.iloc[rows]
        return self._learn(frame, typed.given, typed.texts)

    def _learn(
        self, frame: pd.DataFrame, given: list[str], texts: tuple[str, ...] = ()
    ) -> "TablePreprocessor":
        if 0 in frame.shape:
            raise ValueError(f"X needs at least one row and one column; got shape {frame.shape}.")
        self.columns_ = column_names(frame)
        self.positions_ = pd.Index(given).get_indexer(self.columns_)
        self.n_features_in_ = len(given)
        self.spelling_ = spelling_of(frame)
        frame = without_attrs(frame)
        kinds = _kinds(frame)
        is_number = np.isin(kinds, list(_NUMBER_KINDS))
        self.numeric_ = np.flatnonzero(is_number)
        self.is_date_ = kinds[is_number] == "M"
        self.is_boolean_ = kinds[is_number] == "b"
        self.range_ = np.full((2, len(self.numeric_)), np.nan)

        numbers = self._numbers(TypedRows(self._with_types(frame).set_axis(self.columns_, axis=1)))
        parts = {int(i): varying_parts(numbers[:, i]) for i in _dates_with_parts(self.is_date_)}
        self.date_parts_ = {i: found for i, found in parts.items() if found}
        gaps = np.isnan(numbers)
        self.fill_ = _medians(numbers, gaps)
        numbers = np.where(gaps, self.fill_, numbers)
        self.range_ = np.array([numbers.min(axis=0), numbers.max(axis=0)])
        self.mean_, self.scale_ = np.zeros_like(self.fill_), np.ones_like(self.fill_)
        if self.standardise:
            varies = self.range_[1] > self.range_[0]
            self.mean_ = np.where(varies, numbers.mean(axis=0), numbers[0])
            spread = numbers.std(axis=0)
            self.scale_ = np.where(varies & (spread > 0), spread, 1.0)

        categorical = [i for i in np.flatnonzero(~is_number) if self.columns_[i] not in texts]
        most = _most_levels(len(categorical))
        self.levels_ = {int(i): _indicated_levels(frame.iloc[:, i], most) for i in categorical}
        self.common_levels_ = {int(i): common_levels(frame.iloc[:, i]) for i in categorical}
        return self

    def transform(self, X: Any) -> np.ndarray:
        return self.matrix(X)

    def typed(self, X: Any) -> pd.DataFrame:
        if not hasattr(self, "columns_"):  # which is much quicker to ask
            check_is_fitted(self)
        return super().typed(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        columns = self.columns_
        if input_features is not None:
            columns = np.array(list(input_features), dtype=object)[self.positions_].tolist()
        return np.array([name for name, _ in self._outputs(columns)], dtype=object)


def encoded_width(X: pd.DataFrame) -> int:
    """How many columns a preprocessor fitted on typed X gives, found without fitting one."""
    if texts := text_columns(X):
        X = X.drop(columns=texts, errors="ignore")
    kinds = _kinds(X)
    is_number = np.isin(kinds, list(_NUMBER_KINDS))
    levels = X.loc[:, ~is_number].nunique(dropna=False).to_numpy()
    widths = np.where(levels <= 2, 1, np.minimum(levels, _most_levels(len(levels))))
    dates = (in_days(with_own_type(X.iloc[:, i])) for i in _dates_with_parts(kinds == "M"))
    parts = sum(len(seen) for days in dates for seen in varying_parts(days).values())
    return int(is_number.sum() + widths.sum()) + parts


def _dates_with_parts(is_date: np.ndarray) -> np.ndarray:
    return np.flatnonzero(is_date)[: MAX_INDICATORS // MOST_PART_COLUMNS]


def _kinds(frame: pd.DataFrame) -> np.ndarray:
    return np.array(
        [
            (with_own_type(frame.iloc[:, i]).dtype if dtype == "object" else dtype).kind
            for i, dtype in enumerate(frame.dtypes)
        ]
    )


def _most_levels(n_categorical: int) -> int:
    return int(np.clip(MAX_INDICATORS // max(n_categorical, 1), 2, MAX_LEVELS))


def _medians(numbers: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Column medians without the gaps, and 0 for a column that is all gaps."""
    ordered = np.sort(numbers, axis=0)  # NaN sorts last
    known = (~gaps).sum(axis=0)
    columns = np.arange(numbers.shape[1])
    return np.nan_to_num(ordered[(known - 1) // 2, columns] / 2 + ordered[known // 2, columns] / 2)


def _indicated_levels(column: pd.Series, most: int) -> tuple[list[str], bool]:
    """The commonest levels in alphabetical order, and whether there are exactly two in all."""
    counts = level_counts(column)
    return sorted(sorted(counts, key=lambda level: -counts[level])[:most]), len(counts) == 2
