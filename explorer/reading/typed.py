"""A frame of features, typed and sorted into columns to use and to set aside, as its file is."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from explorer.reading import roles
from explorer.reading.cells import holds_categories_of_dates, with_own_type
from explorer.reading.columns import ColumnReader
from explorer.reading.dataset import chosen_columns, mark_as_chosen, quoted
from explorer.reading.frames import index_levels, is_frame, to_pandas
from explorer.reading.free_text import FREE_TEXT, holds_sentences, mark_as_text, text_columns
from explorer.reading.numerals import LARGEST
from explorer.reading.raw import AmbiguousTable, Options, RawTable, clean_names
from explorer.reading.rules import remember_spelling, spelling_of
from explorer.reading.table import aside_notes, encoding_notes

# What pandas and polars call a column under a blank header cell.
_UNNAMED = re.compile(r"(?:Unnamed: \d+)?")


@dataclass(frozen=True, eq=False)
class TypedColumns:
    """Both frames have the rows of X, numbered from 0, and names as `clean_names` gives them."""

    features: pd.DataFrame
    aside: pd.DataFrame  # with the named levels of X's index, or its dates
    reasons: dict[str, str]  # why each column of `aside` is there
    given: list[str]  # the names of all the columns of X, in their order
    remarks: list[str]  # the reader's, about the cells
    is_told: bool  # whether X came from `read_table`, whose notes have said it all
    #: The features that are read as free text. There are none until `with_texts` is called.
    texts: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        """As `read_table` words them."""
        if self.is_told:
            return [*self.remarks, *self.warnings]
        return [*self.remarks, *aside_notes(self.reasons), *encoding_notes(self.features)]

    @property
    def warnings(self) -> list[str]:
        """The notes about columns that X offered and that a model could have learned from."""
        offered = set(self.given) - set(self.uninformative)
        lost = {name: why for name, why in self.reasons.items() if name in offered}
        unread = [name for name, why in lost.items() if why == FREE_TEXT]
        others = {name: why for name, why in lost.items() if why != FREE_TEXT}
        warnings = [
            f"{note} To keep a column, fit on read_table(X, y=y, use=[its name]).X."
            for note in aside_notes(others)
        ]
        return [*warnings, unread_text_note(unread)] if unread else warnings

    @property
    def uninformative(self) -> list[str]:
        return [name for name, why in self.reasons.items() if why in roles.UNINFORMATIVE]

    @property
    def is_plain(self) -> bool:
        """Whether the features are numbers with no gaps, and so need no encoding."""
        are_numbers = all(dtype.kind in "biuf" for dtype in set(self.features.dtypes))
        return are_numbers and not self.features.isna().to_numpy().any()

    def name_of(self, column: object) -> str:
        """Of a column that the user gave by its position or its name."""
        if isinstance(column, Integral) and 0 <= int(column) < len(self.given):
            return self.given[int(column)]
        return clean_names([column])[0]

    def with_texts(self) -> Self:
        """With the columns of sentences among the features, for a model that reads free text."""
        whole = self.keeping([name for name, why in self.reasons.items() if why == FREE_TEXT])
        features, known = whole.features, {*text_columns(self.features), *self.reasons}
        labels = features.columns[[dtype.kind == "O" for dtype in features.dtypes]]
        texts = [name for name in labels if name in known or holds_sentences(name, features[name])]
        if not texts:
            return self
        features = features.copy(deep=False)
        mark_as_text(features, texts)
        return replace(whole, features=features, texts=tuple(texts))

    def keeping(self, names: Collection[str]) -> Self:
        """With these columns of X among the features, whatever they look like."""
        back = set(names) & set(self.given) & self.reasons.keys()
        if not back:
            return self
        reasons = {name: why for name, why in self.reasons.items() if name not in back}
        whole = pd.concat([self.features, self.aside], axis=1)
        features = whole[[name for name in self.given if name not in reasons]]
        features.attrs = dict(self.features.attrs)
        mark_as_chosen(features)
        return replace(self, features=features, aside=self.aside[list(reasons)], reasons=reasons)


def unread_texts(X: pd.DataFrame) -> list[str]:
    """The columns that `read_table` kept only for a model that reads free text."""
    chosen = chosen_columns(X)
    return [name for name in text_columns(X) if name in X.columns and name not in chosen]


def unread_text_note(names: list[str]) -> str:
    return (
        f"Set aside as free text, and left unread: {quoted(names)}. Only a blend's default models "
        "read such a column."
    )


def typed_columns(X: Any, ask: bool = True) -> TypedColumns | None:
    """The columns of a pandas or polars frame; None for anything else.

    None is set aside that `read_table` chose as a feature. A column that can be read in two
    ways raises `AmbiguousTable` or, without `ask`, stays text.

    >>> cars = pd.DataFrame({"car_id": [4, 7, 9], "power": ["74 bhp", "?", "90 bhp"]})
    >>> typed = typed_columns(cars)
    >>> typed.features["power"].tolist(), typed.reasons
    ([74.0, nan, 90.0], {'car_id': 'an identifier'})
    """
    if not is_frame(X):
        return None
    given = to_pandas(X)
    levels = index_levels(given)
    names = clean_names([*given.columns, *(level.name for level in levels)])
    columns = names[: given.shape[1]]
    index = names[given.shape[1] :]
    frame = given.set_axis(columns, axis=1).reset_index(drop=True)
    frame.attrs = {}  # pandas would copy them for every column that it hands out
    for name, level in zip(index, levels, strict=True):
        frame[name] = level

    spelling = spelling_of(given)
    reader, read = _read(frame, spelling, ask)
    if read:
        untouched = frame.drop(columns=list(read))
        frame = pd.concat([untouched, pd.DataFrame(read)], axis=1)[names]
    chosen = set(chosen_columns(given))
    unread = unread_texts(given)
    judged = [name for name in columns if name not in chosen and name not in unread]
    reasons = _unfit(frame, given.columns, judged) | dict.fromkeys(unread, FREE_TEXT)
    reasons |= dict.fromkeys(index, roles.SAVED_INDEX)

    features = frame.drop(columns=list(reasons)) if reasons else frame
    aside = frame[list(reasons)]
    features.attrs = dict(given.attrs)
    mark_as_chosen(features)
    if read:
        remember_spelling(
            features, reader.spelling | {"worded": spelling["worded"] + reader.worded}
        )
    return TypedColumns(features, aside, reasons, columns, reader.notes, is_told=not judged)


def _read(
    frame: pd.DataFrame, spelling: dict[str, Any], ask: bool
) -> tuple[ColumnReader, dict[str, Any]]:
    """The columns that the reader may change. It would be slow to hand it thousands of numbers."""
    columns = {name: with_own_type(frame[name]) for name in frame.columns[~_are_typed(frame)]}
    options = Options(missing=spelling["missing"])
    kinds: dict[str, str] = {}
    while True:
        raw = RawTable(columns, format="frame", separator=spelling["separator"])
        reader = ColumnReader(raw, options, kinds, spelling["habits"], spelling["units"])
        try:
            return reader, reader.read()
        except AmbiguousTable as error:
            if ask:
                advice = "Read the frame with read_table(X, y=y, …), and fit on its X."
                raise AmbiguousTable(f"{error.question} {advice}", *error.args[1:]) from None
            kinds[reader.current] = "category"


def _are_typed(frame: pd.DataFrame) -> np.ndarray:
    dtypes = frame.dtypes.tolist()
    kinds = np.array([dtype.kind if isinstance(dtype, np.dtype) else "" for dtype in dtypes])
    is_category = np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes], bool)
    is_category &= ~np.array([*map(holds_categories_of_dates, dtypes)], bool)
    are_typed = np.isin(kinds, list("iubM")) | is_category
    is_float = kinds == "f"
    if is_float.any():
        floats = (frame if is_float.all() else frame.loc[:, is_float]).to_numpy(float)
        are_typed[is_float] = ~(np.abs(floats) >= LARGEST).any(axis=0)
    return are_typed


def _unfit(frame: pd.DataFrame, labels: pd.Index, judged: list[str]) -> dict[str, str]:
    """Why each of the `judged` columns that is no feature is none. `labels` are X's own."""
    if not judged:
        return {}
    names = frame.columns[: len(labels)].tolist()
    unnamed = {
        name for name, label in zip(names, labels, strict=True) if _UNNAMED.fullmatch(str(label))
    }
    raw = RawTable({}, format="frame", unnamed=unnamed)
    if names[0] in unnamed and roles.is_saved_index(frame[names[0]]):
        raw.indexes.add(names[0])
    # A column of numbers that vary is a feature, unless its name or its place says otherwise.
    numbers = frame.select_dtypes("number")
    values = numbers.to_numpy(float)
    varied = set(numbers.columns[(values > values[:1]).any(0) | (values < values[:1]).any(0)])
    reasons = {}
    for name in judged:
        is_first = name == names[0] and len(names) > 1
        if name not in varied or is_first or name in unnamed or roles.may_name_rows(name):
            reasons[name] = roles.profile(name, frame[name], raw, is_first).unfit
    return {name: why for name, why in reasons.items() if why}
