"""The half of the preprocessor that turns new rows into numbers. It needs no scikit-learn."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.datasets.date_parts import part_indicators, part_names
from explorer.reading.cells import gap_codes, gap_words
from explorer.reading.dataset import quoted
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.levels import level_positions
from explorer.reading.new_cells import read_as_trained
from explorer.reading.raw import clean_names
from explorer.reading.typed_rows import TypedRows
from explorer.utils.keeping import ListsWhatToKeep

# A new value counts as at most this many times the largest in training. Trees read 32-bit floats.
_FURTHEST = 1e6


class FittedPreprocessor(ListsWhatToKeep):
    """`TablePreprocessor` learns the attributes."""

    _kept = (
        "columns_",
        "positions_",
        "spelling_",
        "numeric_",
        "is_date_",
        "is_boolean_",
        "date_parts_",
        "range_",
        "fill_",
        "mean_",
        "scale_",
        "levels_",
        "common_levels_",
    )

    n_features_in_: int
    feature_names_in_: np.ndarray
    columns_: list[str]
    positions_: np.ndarray  # of `columns_` among all those of X
    spelling_: dict[str, Any]
    numeric_: np.ndarray  # positions in `columns_`; the arrays that follow have an entry for each
    is_date_: np.ndarray
    is_boolean_: np.ndarray
    range_: np.ndarray
    fill_: np.ndarray
    mean_: np.ndarray
    scale_: np.ndarray
    date_parts_: dict[int, dict[str, list[int]]]
    levels_: dict[int, tuple[list[str], bool]]  # and whether the column has exactly two

    def matrix(self, X: Any) -> np.ndarray:
        """As `transform`, but an array even where scikit-learn is set to return frames."""
        rows = self.read(X)
        numbers = self._numbers(rows)
        parts = [part_indicators(numbers[:, i], own) for i, own in self.date_parts_.items()]
        widths = [1 if is_binary else len(levels) for levels, is_binary in self.levels_.values()]
        start = numbers.shape[1]
        matrix = np.zeros((len(numbers), start + sum(widths) + sum(own.shape[1] for own in parts)))
        matrix[:, :start] = self._standardised(numbers)
        gaps = gap_words(self.spelling_["missing"])
        for (i, (levels, is_binary)), width in zip(self.levels_.items(), widths, strict=True):
            codes, texts = rows.labels(self.columns_[i])
            level = level_positions(texts, levels, gaps)[codes]
            if is_binary:
                matrix[:, start] = np.where(level < 0, 0.5, level)
            else:
                known = np.flatnonzero(level >= 0)
                matrix[known, start + level[known]] = 1
            start += width
        if parts:
            matrix[:, start:] = np.hstack(parts)
        return matrix

    def read(self, X: Any) -> TypedRows:
        """Rows that a preprocessor of the same table has read need no second reading."""
        return X if isinstance(X, TypedRows) else TypedRows(self.typed(X))

    def typed(self, X: Any) -> pd.DataFrame:
        """The columns in use, with numbers and dates in their training types. Nothing is filled."""
        frame = without_attrs(self._matched(X))
        if frame.columns.tolist() != self.columns_:
            frame = frame.set_axis(self.columns_, axis=1)
        return self._with_types(frame)

    def outputs_by_name(self) -> dict[str, list[int]]:
        """Each output's position, and for each column of X the positions of all that it gives."""
        outputs = self._outputs(self.columns_)
        of_columns: dict[str, list[int]] = {}
        for position, (_, source) in enumerate(outputs):
            of_columns.setdefault(self.columns_[source], []).append(position)
        return {name: [position] for position, (name, _) in enumerate(outputs)} | of_columns

    def _outputs(self, columns: list[str]) -> list[tuple[str, int]]:
        """Each output's name, and the position in `columns_` that it comes from."""
        outputs = [(columns[i], i) for i in self.numeric_.tolist()]
        for i, (levels, is_binary) in self.levels_.items():
            outputs += [(f"{columns[i]}={level}", i) for level in levels[int(is_binary) :]]
        for place, parts in self.date_parts_.items():
            i = int(self.numeric_[place])
            outputs += [(name, i) for name in part_names(columns[i], parts)]
        return outputs

    def _matched(self, X: Any) -> pd.DataFrame:
        """X's columns that are in use, in the training order."""
        frame = as_frame(X)
        if not (is_frame(X) and hasattr(self, "feature_names_in_")):
            return self._by_position(frame)
        if frame.columns.tolist() == self.columns_:
            return frame
        names = column_names(frame)
        if names == self.columns_:
            return frame
        position = {name: i for i, name in enumerate(names)}
        absent = [name for name in self.columns_ if name not in position]
        numbers = [str(i) for i in range(len(names))] if absent else None
        if numbers in (names, self.feature_names_in_.tolist()):  # so one of the two has no names
            # The reader names the columns of a table without a header x1, x2, ...
            position = {f"x{i + 1}": i for i in range(len(names))}
            if not position.keys() >= set(self.columns_):
                return frame if len(names) == len(self.columns_) else self._by_position(frame)
            absent = []
        if absent:
            raise ValueError(f"X lacks columns that the model was fitted on: {quoted(absent)}.")
        return frame.iloc[:, [position[name] for name in self.columns_]]

    def _by_position(self, frame: pd.DataFrame) -> pd.DataFrame:
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but the model expects {self.n_features_in_}."
            )
        return frame if len(self.columns_) == frame.shape[1] else frame.iloc[:, self.positions_]

    def _with_types(self, frame: pd.DataFrame) -> pd.DataFrame:
        kinds = np.array([dtype.kind for dtype in frame.dtypes.tolist()])[self.numeric_]
        are_typed = np.where(self.is_date_, kinds == "M", np.isin(kinds, list("biuf")))
        if are_typed.all():
            return frame
        frame = frame.copy(deep=False)
        for place in np.flatnonzero(~are_typed):
            i = int(self.numeric_[place])
            kind = "true/false" if self.is_boolean_[place] else "number"
            kind = "date" if self.is_date_[place] else kind
            cells = frame.iloc[:, i].rename(self.columns_[i])
            frame.isetitem(i, read_as_trained(cells, kind, self.spelling_, self.range_[:, place]))
        return frame

    def _standardised(self, numbers: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            limit = _FURTHEST * np.maximum(np.abs(self.range_).max(axis=0), self.scale_)
        filled = np.where(np.isnan(numbers), self.fill_, numbers)
        filled.clip(-limit, limit, out=filled)
        filled -= self.mean_
        filled /= self.scale_
        return filled

    def _numbers(self, rows: TypedRows) -> np.ndarray:
        """The typed numbers and dates as floats, with NaN for whatever is not finite."""
        numbers = rows.numbers([self.columns_[i] for i in self.numeric_[~self.is_date_].tolist()])
        if self.is_date_.any():
            both = np.empty((len(numbers), len(self.numeric_)))
            both[:, ~self.is_date_] = numbers
            for place in np.flatnonzero(self.is_date_):
                both[:, place] = rows.days(self.columns_[self.numeric_[place]])
            numbers = both
        known = np.isfinite(numbers)
        if codes := gap_codes(self.spelling_["missing"]):
            known &= ~np.isin(numbers, codes) | self.is_date_ | self.is_boolean_
        return np.where(known, numbers, np.nan)


def preprocessor_state(stored: dict[str, Any]) -> dict[str, Any]:
    """Today's attributes for one from an older model file, which must keep its outputs."""
    older = {"positions_": np.arange(len(stored.get("columns_", ()))), "date_parts_": {}}
    older["common_levels_"] = {}
    if "spelling_" not in stored:  # not fitted
        return stored
    return older | stored | {"spelling_": {"worded": []} | stored["spelling_"]}


def without_attrs(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas would copy them for every column that it hands out."""
    if frame.attrs:
        frame = frame.copy(deep=False)
        frame.attrs = {}
    return frame


def as_frame(X: Any) -> pd.DataFrame:
    if is_frame(X):
        return to_pandas(X)
    array = X.toarray() if hasattr(X, "toarray") else X
    if np.ndim(array) != 2:
        raise ValueError(f"X must be a table of rows and columns; got {np.ndim(array)} dimensions.")
    return pd.DataFrame(array).rename(columns=lambda i: f"x{i + 1}")


def column_names(frame: pd.DataFrame) -> list[str]:
    return clean_names(frame.columns.tolist())
