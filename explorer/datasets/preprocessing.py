"""Turn raw rows into a float matrix, using only what the training rows show."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from explorer.datasets.dataset import quoted
from explorer.datasets.limits import MAX_INDICATORS, MAX_LEVELS
from explorer.datasets.reading.cells import (
    MISSING,
    factorised,
    level_key,
    level_text,
    yes_no_spellings,
)
from explorer.datasets.reading.columns import ColumnReader
from explorer.datasets.reading.raw import RawTable, clean_names

_GAP = "(missing)"
_NUMBER_KINDS = "biufMm"


def make_preprocessor(*, standardise: bool = True) -> "TablePreprocessor":
    """An unfitted transformer from raw rows to floats. All that it learns comes from `fit`."""
    return TablePreprocessor(standardise=standardise)


class TablePreprocessor(TransformerMixin, BaseEstimator):
    """Fill gaps, encode categories and dates, and standardise.

    A `ColumnTransformer` does the same column by column, which is too slow for a live page on
    2,000 columns. Here all the numbers are one block, followed by the categories.

    Numbers, booleans and dates (as days) get the training median in place of a gap. Each of a
    category's commonest levels gets a 0/1 column, with a gap as a level of its own; rarer and
    unseen levels are 0 in all of them. Two levels share one column, where an unseen one is 0.5.

    Parameters
    ----------
    standardise : bool, default=True
        Give numbers mean 0 and variance 1. The 0/1 columns are left alone, since scaling would
        let a rare level dominate every distance.
    """

    def __init__(self, standardise: bool = True) -> None:
        self.standardise = standardise

    def fit(self, X: Any, y: Any = None) -> "TablePreprocessor":
        frame = _as_frame(X)
        if 0 in frame.shape:
            raise ValueError(f"X needs at least one row and one column; got shape {frame.shape}.")
        self.columns_ = _names(frame)
        self.n_features_in_ = frame.shape[1]
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(self.columns_, dtype=object)
        kinds = np.array([dtype.kind for dtype in frame.infer_objects().dtypes])
        is_number = np.isin(kinds, list(_NUMBER_KINDS))
        self.numeric_ = np.flatnonzero(is_number)
        self.is_date_ = kinds[is_number] == "M"

        numbers = self._numbers(frame)
        gaps = np.isnan(numbers)
        self.fill_ = _medians(numbers, gaps)
        numbers = np.where(gaps, self.fill_, numbers)
        self.mean_, self.scale_ = np.zeros_like(self.fill_), np.ones_like(self.fill_)
        if self.standardise:
            varies = np.ptp(numbers, axis=0) > 0
            self.mean_ = np.where(varies, numbers.mean(axis=0), numbers[0])
            spread = numbers.std(axis=0)
            self.scale_ = np.where(varies & (spread > 0), spread, 1.0)

        categorical = np.flatnonzero(~is_number)
        most = _most_levels(len(categorical))
        self.levels_ = {int(i): _indicated_levels(frame.iloc[:, i], most) for i in categorical}
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = self._matched(X)
        numbers = self._numbers(frame)
        blocks = [(np.where(np.isnan(numbers), self.fill_, numbers) - self.mean_) / self.scale_]
        blocks += [_indicators(frame.iloc[:, i], *levels) for i, levels in self.levels_.items()]
        return np.ascontiguousarray(np.hstack(blocks))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        columns = self.columns_ if input_features is None else list(input_features)
        names = [columns[i] for i in self.numeric_]
        for i, (levels, is_binary) in self.levels_.items():
            names += [f"{columns[i]}={level}" for level in levels[int(is_binary) :]]
        return np.array(names, dtype=object)

    def _matched(self, X: Any) -> pd.DataFrame:
        """X with the training columns in the training order."""
        frame = _as_frame(X)
        if not (isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")):
            if frame.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"X has {frame.shape[1]} features, but the model expects {self.n_features_in_}."
                )
            return frame
        names = _names(frame)
        if names == self.columns_:
            return frame
        # The reader names the columns of a table without a header x1, x2, ...
        if list(frame.columns) == list(range(len(names))) and self.columns_[0] not in names:
            names = [f"x{i + 1}" for i in range(len(names))]
        position = {name: i for i, name in enumerate(names)}
        if absent := [name for name in self.columns_ if name not in position]:
            raise ValueError(f"X lacks columns that the model was fitted on: {quoted(absent)}.")
        return frame.iloc[:, [position[name] for name in self.columns_]]

    def _numbers(self, frame: pd.DataFrame) -> np.ndarray:
        """The numeric and date columns as floats, with NaN for whatever is not finite."""
        if len(self.numeric_) < frame.shape[1]:
            frame = frame.iloc[:, self.numeric_]
        if not self.is_date_.any() and all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
            numbers = frame.to_numpy(dtype=float, na_value=np.nan)
        else:
            numbers = np.column_stack(
                [_floats(frame.iloc[:, i], is_date) for i, is_date in enumerate(self.is_date_)]
            )
        return np.where(np.isfinite(numbers), numbers, np.nan)


def encoded_width(X: pd.DataFrame) -> int:
    """How many columns a preprocessor fitted on X gives, found without fitting one."""
    is_number = np.array([dtype.kind in _NUMBER_KINDS for dtype in X.infer_objects().dtypes])
    levels = X.loc[:, ~is_number].nunique(dropna=False).to_numpy()
    widths = np.where(levels <= 2, 1, np.minimum(levels, _most_levels(len(levels))))
    return int(is_number.sum() + widths.sum())


def _most_levels(n_categorical: int) -> int:
    return int(np.clip(MAX_INDICATORS // max(n_categorical, 1), 2, MAX_LEVELS))


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    array = X.toarray() if hasattr(X, "toarray") else X
    if np.ndim(array) != 2:
        raise ValueError(f"X must be a table of rows and columns; got {np.ndim(array)} dimensions.")
    return pd.DataFrame(array).rename(columns=lambda i: f"x{i + 1}")


def _names(frame: pd.DataFrame) -> list[str]:
    return clean_names(frame.columns.tolist())


def _medians(numbers: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Column medians without the gaps, and 0 for a column that is all gaps."""
    ordered = np.sort(numbers, axis=0)  # NaN sorts last
    known = (~gaps).sum(axis=0)
    columns = np.arange(numbers.shape[1])
    return np.nan_to_num(ordered[(known - 1) // 2, columns] / 2 + ordered[known // 2, columns] / 2)


def _floats(column: pd.Series, is_date: bool) -> np.ndarray:
    """Text is read as the reader would, so that a model takes the rows that it was given."""
    name, kind = str(column.name), "date" if is_date else "number"
    if column.dtype.kind not in ("M" if is_date else "biuf"):
        reader = ColumnReader(RawTable({name: column}), kinds={name: kind})
        column = pd.Series(reader.read()[name])
        if reader.unread and column.isna().all():
            raise ValueError(f"Column {name!r} must hold a {kind} in each row, as in training.")
    if is_date:
        moments = pd.to_datetime(column, utc=True)
        column = (moments - pd.Timestamp("1970-01-01", tz="UTC")) / pd.Timedelta(days=1)
    return column.to_numpy(dtype=float, na_value=np.nan)


def _coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = factorised(column)
    texts = [*map(level_text, values.tolist()), _GAP]
    return np.where(codes < 0, len(values), codes), texts


def _indicated_levels(column: pd.Series, most: int) -> tuple[list[str], bool]:
    """The commonest levels in alphabetical order, and whether there are exactly two in all."""
    codes, texts = _coded(column)
    counts = pd.Series(np.bincount(codes, minlength=len(texts))).groupby(np.array(texts, "O")).sum()
    counts = counts[counts > 0]
    return sorted(counts.nlargest(most).index), len(counts) == 2


def _indicators(column: pd.Series, levels: list[str], is_binary: bool) -> np.ndarray:
    codes, texts = _coded(column)
    exact = {level: i for i, level in enumerate(levels)}
    loose = {level_key(level): i for level, i in exact.items()}
    answers = yes_no_spellings(level for level in levels if level != _GAP)
    loose = {key: exact[level] for key, level in answers.items()} | loose
    loose = dict.fromkeys(map(level_key, MISSING | {"-"}), exact.get(_GAP, -1)) | loose
    found = np.array([exact.get(text, loose.get(level_key(text), -1)) for text in texts])
    level = found[codes][:, None]
    if is_binary:
        return np.where(level < 0, 0.5, level)
    return (level == np.arange(len(levels))).astype(float)
