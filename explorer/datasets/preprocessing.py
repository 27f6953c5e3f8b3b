"""Turn raw rows into a float matrix, using only what the training rows show."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from explorer.reading.cells import (
    factorised,
    gap_codes,
    gap_words,
    level_key,
    level_text,
    with_own_type,
    yes_no_spellings,
)
from explorer.reading.columns import ColumnReader
from explorer.reading.dataset import quoted
from explorer.reading.limits import MAX_INDICATORS, MAX_LEVELS
from explorer.reading.raw import AmbiguousTable, Options, RawTable, clean_names
from explorer.reading.rules import spelling_of

_GAP = "(missing)"
_NUMBER_KINDS = "biufMm"


def make_preprocessor(*, standardise: bool = True) -> "TablePreprocessor":
    """An unfitted transformer from raw rows to floats. All that it learns comes from `fit`.

    >>> rows = pd.DataFrame({"mass": [1, None, 3], "side": ["left", "right", "left"]})
    >>> make_preprocessor(standardise=False).fit_transform(rows).tolist()
    [[1.0, 0.0], [2.0, 1.0], [3.0, 0.0]]
    """
    return TablePreprocessor(standardise=standardise)


class TablePreprocessor(TransformerMixin, BaseEstimator):
    """Fill gaps, encode categories and dates, and standardise.

    A `ColumnTransformer` does the same column by column, which is too slow for a live page on
    2,000 columns. Here all the numbers are one block, followed by the categories.

    Numbers, booleans and dates (as days) get the training median in place of a gap. Each of a
    category's commonest levels gets a 0/1 column, with a gap as a level of its own; rarer and
    unseen levels are 0 in all of them. Two levels share one column, where an unseen one is 0.5.

    New cells may be text. They are read as `read_table` read the training table, whose habits
    arrive in ``X.attrs`` and are kept in ``spelling_``, or are refused.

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
        self.spelling_ = spelling_of(frame)
        if _has_names(X):
            self.feature_names_in_ = np.array(self.columns_, dtype=object)
        kinds = _kinds(frame)
        is_number = np.isin(kinds, list(_NUMBER_KINDS))
        self.numeric_ = np.flatnonzero(is_number)
        self.is_date_ = kinds[is_number] == "M"
        self.is_boolean_ = kinds[is_number] == "b"
        self.range_ = np.full((2, len(self.numeric_)), np.nan)

        numbers = self._numbers(frame)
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

        categorical = np.flatnonzero(~is_number)
        most = _most_levels(len(categorical))
        self.levels_ = {int(i): _indicated_levels(frame.iloc[:, i], most) for i in categorical}
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = self._matched(X)
        numbers = self._numbers(frame)
        blocks = [(np.where(np.isnan(numbers), self.fill_, numbers) - self.mean_) / self.scale_]
        gaps = gap_words(self.spelling_["missing"])
        for i, (levels, is_binary) in self.levels_.items():
            blocks.append(_indicators(frame.iloc[:, i], levels, is_binary, gaps))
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
        if not (_has_names(X) and hasattr(self, "feature_names_in_")):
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
                [self._floats(frame.iloc[:, i], i) for i in range(frame.shape[1])]
            )
        known = np.isfinite(numbers)
        if codes := gap_codes(self.spelling_["missing"]):
            known &= ~np.isin(numbers, codes) | self.is_date_ | self.is_boolean_
        return np.where(known, numbers, np.nan)

    def _floats(self, column: pd.Series, i: int) -> np.ndarray:
        """The i-th numeric column."""
        column = with_own_type(column)
        if column.dtype.kind not in ("M" if self.is_date_[i] else "biuf"):
            column = self._read(column, i)
        if self.is_date_[i]:
            moments = pd.to_datetime(column, utc=True).dt.as_unit("us")
            column = (moments - pd.Timestamp("1970-01-01", tz="UTC")) / np.timedelta64(1, "D")
        return column.to_numpy(dtype=float, na_value=np.nan)

    def _read(self, column: pd.Series, i: int) -> pd.Series:
        name, spelling = self.columns_[self.numeric_[i]], self.spelling_
        kind = "date" if self.is_date_[i] else "true/false" if self.is_boolean_[i] else "number"
        raw = RawTable({name: column}, separator=spelling["separator"])
        options = Options(missing=spelling["missing"])
        habits, units = (
            {name: spelling[key][name]} if name in spelling[key] else {}
            for key in ("habits", "units")
        )
        reader = ColumnReader(raw, options, {name: kind}, habits, units, strict=True)
        advice = f"Give the column as {kind}s, or read the table with read_rows first."
        try:
            values = pd.Series(reader.read()[name])
        except AmbiguousTable as error:
            raise AmbiguousTable(f"{error.question} {advice}", *error.args[1:]) from None
        if reader.unread and values.isna().all():
            raise ValueError(f"Column {name!r} must hold a {kind} in each row, as in training.")
        if kind == "number" and not habits:
            # Nothing says how the training table wrote 1.000, but its values may.
            other = pd.Series(ColumnReader(raw, options, {name: kind}, {name: ","}).read()[name])
            if other.between(*self.range_[:, i]).sum() > values.between(*self.range_[:, i]).sum():
                raise ValueError(
                    f"Column {name!r} fits the training values better if a point marks thousands, "
                    f"as in 1.000. {advice}"
                )
        return values


def encoded_width(X: pd.DataFrame) -> int:
    """How many columns a preprocessor fitted on X gives, found without fitting one."""
    is_number = np.isin(_kinds(X), list(_NUMBER_KINDS))
    levels = X.loc[:, ~is_number].nunique(dropna=False).to_numpy()
    widths = np.where(levels <= 2, 1, np.minimum(levels, _most_levels(len(levels))))
    return int(is_number.sum() + widths.sum())


def _kinds(frame: pd.DataFrame) -> np.ndarray:
    return np.array(
        [
            (with_own_type(frame.iloc[:, i]).dtype if dtype == "object" else dtype).kind
            for i, dtype in enumerate(frame.dtypes)
        ]
    )


def _most_levels(n_categorical: int) -> int:
    return int(np.clip(MAX_INDICATORS // max(n_categorical, 1), 2, MAX_LEVELS))


def _has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or (hasattr(X, "to_pandas") and hasattr(X, "columns"))


def _as_frame(X: Any) -> pd.DataFrame:
    if _has_names(X):
        return X if isinstance(X, pd.DataFrame) else X.to_pandas()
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


def _indicators(
    column: pd.Series, levels: list[str], is_binary: bool, gaps: frozenset[str]
) -> np.ndarray:
    codes, texts = _coded(column)
    exact = {level: i for i, level in enumerate(levels)}
    loose = {level_key(level): i for level, i in exact.items()}
    answers = yes_no_spellings(level for level in levels if level != _GAP)
    loose = {key: exact[level] for key, level in answers.items()} | loose
    loose = dict.fromkeys(map(level_key, gaps), exact.get(_GAP, -1)) | loose
    found = np.array([exact.get(text, loose.get(level_key(text), -1)) for text in texts])
    level = found[codes][:, None]
    if is_binary:
        return np.where(level < 0, 0.5, level)
    return (level == np.arange(len(levels))).astype(float)
