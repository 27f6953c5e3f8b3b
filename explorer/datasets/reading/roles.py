"""Guess what each column is for: the target, a feature, or neither."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.datasets.reading.columns import kind_of
from explorer.datasets.reading.raw import RawTable

# In order of confidence.
_TARGET_NAMES = ("target", "label", "labels", "survived", "class", "y", "outcome", "response")
_LIKELY_TARGETS = {
    *("diagnosis", "species", "churn", "churned", "exited", "attrition", "default", "fraud"),
    *("spam", "result", "quality", "price", "saleprice", "klasse", "classe", "clase"),
}
_IDENTIFIER = re.compile(r"(?i:(?:^|[\s_.-])(?:id|uuid|guid)(?:$|[\s_.-]))|[a-z](?:Id|ID)$")
_ROW_NUMBER = re.compile(
    r"(?i)index|idx|row\W?(?:no|num|number|names)?|n[or]\.?|#|unnamed: \d+|.*id"
)
_MEASURE = re.compile(r"(?i)x|t|.*(?:year|age|time|day|week|month|size|dose).*")
MAX_CLASSES = 100


@dataclass(frozen=True)
class Profile:
    """A column in brief. `unfit` says why it is no feature, and is empty if it is one."""

    kind: str
    distinct: int
    gaps: int
    unfit: str


def profile(name: str, column: pd.Series, raw: RawTable) -> Profile:
    is_first = len(raw.columns) > 2 and name == next(iter(raw.columns))
    kind = kind_of(column)
    if kind == "number":
        values = column.to_numpy()
        values = values[~np.isnan(values)]
        distinct, filled = len(np.unique(values)), len(values)
        is_code = bool((values == np.round(values)).all())
        counts_up = is_code and filled >= 10 and bool((np.diff(values) == 1).all())
    else:
        distinct, filled = column.nunique(), int(column.count())
        is_code, counts_up = kind == "category", False
    gaps = len(column) - filled

    unfit = ""
    if filled == 0:
        unfit = "empty"
    # One word or nothing, like a tick, does tell rows apart.
    elif distinct == 1 and not (gaps and kind == "category"):
        unfit = "constant"
    elif name in raw.indexes and (is_code or kind == "date"):
        unfit = "a saved index"
    elif name in raw.unnamed and gaps > filled:
        unfit = "notes beside the table"
    elif is_code and distinct > 2 and _IDENTIFIER.search(name):
        unfit = "an identifier"
    elif is_code and distinct == len(column) > 2 and _ROW_NUMBER.fullmatch(name):
        # "acid" ends in "id" too, but it does not count the rows.
        is_word = name.lower().endswith("id") and kind == "number" and not counts_up
        unfit = "" if is_word else "an identifier"
    elif counts_up and is_first and not _MEASURE.fullmatch(name):
        unfit = "a row number"
    elif kind == "category" and (distinct == filled >= 8 or distinct > max(20, filled / 2)):
        unfit = "an identifier or free text"
    return Profile(kind, distinct, gaps, unfit)


def guess_target(profiles: dict[str, Profile], has_header: bool) -> tuple[str, str]:
    """The likeliest target, and why."""
    names = list(profiles)
    folded = {name.casefold(): name for name in names}
    # Beside x, a y in the middle of the table is a coordinate.
    is_coordinate = "x" in folded and names[-1].casefold() != "y"
    for word in _TARGET_NAMES:
        if word in folded and not (word == "y" and is_coordinate):
            return folded[word], "of its name"
    if likely := [name for name in names if name.casefold() in _LIKELY_TARGETS]:
        last = profiles[names[-1]]
        if not (likely[-1].casefold() == "price" and last.distinct == 2):
            return likely[-1], "of its name"

    # A constant last column stays in the running. It may be a table with one class, and it is
    # better to say so than to predict one of the features.
    usable = [
        name
        for name, column in profiles.items()
        if column.unfit in ("", "constant") and column.kind != "date"
    ] or names
    labels = [name for name in usable if 1 < profiles[name].distinct <= 30]
    if not has_header and len(usable) > 2:
        words = [name for name in usable if profiles[name].kind == "category"]
        if usable[:1] in (labels, words) and profiles[usable[-1]].distinct > 10:
            return usable[0], "it is the only column that looks like labels"
    place = "last column" if usable[-1] == names[-1] else "last usable column"
    return usable[-1], f"it is the {place}"


def guess_task(y: pd.Series) -> str:
    """Words, two values or a few whole numbers that recur are classes."""
    if kind_of(y) != "number":
        return "classification"
    distinct = y.nunique()
    is_whole = bool((y == y.round()).all())
    named = str(y.name).casefold() in ("class", "label", "labels")
    few = distinct <= min(MAX_CLASSES if named else 10, max(2, len(y) / 2))
    return "classification" if (is_whole and few) or distinct == 2 < len(y) else "regression"
