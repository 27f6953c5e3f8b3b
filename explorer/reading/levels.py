"""Match the labels of new rows to the levels of a training column."""

import hashlib
import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from explorer.reading.cells import cell_text, factorised, level_key, yes_no_spellings
from explorer.reading.limits import MAX_LEVELS
from explorer.reading.roles import is_named_as_subject

GAP = "(missing)"
_COMMON_ROWS = 5
_PEOPLE = re.compile(
    r"(?i)name|doctor|physician|surgeon|nurse|teacher|manager|agent|owner|author|seller|driver"
)
# Two capitalised words. That takes in New York too, which loses nothing by becoming a digest.
_FULL_NAME = re.compile(r"[^\W\d_a-z][\w.'-]*,? (?:.* )?[^\W\d_a-z][\w.'-]*")
# Model files hold hashed levels in this form, so the word in front must stay.
_HASHED = re.compile(r"sealed:(\w{16}):(\w{16}):(\w{16}|)")
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:\.0+)?")


def coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's labels, the last of which is `GAP`."""
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column.dtype.categories) < len(column):
        codes = column.array.codes.astype(np.intp)
        values = column.dtype.categories
    else:
        codes, values = factorised(column)
    return np.where(codes < 0, len(values), codes), [*map(cell_text, values.tolist()), GAP]


def level_counts(column: pd.Series) -> dict[str, int]:
    """The rows of each level that occurs, `GAP` among them, in alphabetical order."""
    codes, texts = coded(column)
    counts: dict[str, int] = {}
    for text, count in sorted(zip(texts, np.bincount(codes).tolist(), strict=False)):
        if count:
            counts[text] = counts.get(text, 0) + count
    return counts


def level_positions(texts: list[str], levels: Sequence[str], gaps: frozenset[str]) -> np.ndarray:
    """Where each text is among `levels`, or -1. `gaps` are the words that stand for `GAP`.

    Case, spacing and the spelling of yes and no do not matter. Nor do leading zeros, since a
    spreadsheet turns the code 007 into 7.

    >>> level_positions(["7", "a12", "8"], ["007", "A12"], frozenset()).tolist()
    [0, 1, -1]
    """
    exact = {level: i for i, level in enumerate(levels)}
    found = np.array([exact.get(text, -1) for text in texts], np.intp)
    if others := [i for i in np.flatnonzero(found < 0) if texts[i] != GAP]:
        # A hashed level can be compared only with digests, so then all the texts become digests.
        hide = _digest if any(map(is_hashed, levels)) else str
        forms = [_forms(level, hide) for level in levels]
        same = {text: i for i, (text, _, _) in enumerate(forms)}
        loose = {hide(level_key(gap)): exact.get(GAP, -1) for gap in gaps}
        answers = yes_no_spellings(level for level in levels if level != GAP)
        loose |= {hide(key): exact[level] for key, level in answers.items()}
        loose |= {key: i for i, (_, key, _) in enumerate(forms)}
        numbered = _by_number([number for _, _, number in forms])
        for i in others:
            text, key, number = _forms(texts[i], hide)
            alike = same.get(hide(texts[i].strip()), loose.get(key, numbered.get(number, -1)))
            found[i] = same.get(text, alike)
    return found


def common_levels(column: pd.Series) -> list[str]:
    """The levels that are too few, and shared by too many rows, to be people's names."""
    counts = level_counts(column)
    name = str(column.name)
    if len(counts) > MAX_LEVELS or is_named_as_subject(name) or _PEOPLE.search(name):
        return []
    if any(_FULL_NAME.fullmatch(level) for level in counts):
        return []
    return [level for level, count in counts.items() if count >= _COMMON_ROWS]


def hashed_levels(levels: Sequence[str], shown: Collection[str]) -> list[str]:
    """With digests for those that are not to be `shown`. `level_positions` matches them as before.

    >>> levels = hashed_levels(["Lyon", "Ann Smith"], shown={"Lyon"})
    >>> levels[0], "Ann" in levels[1], level_positions(["ann smith"], levels, frozenset()).tolist()
    ('Lyon', False, [1])
    """
    if yes_no_spellings(level for level in levels if level != GAP):
        return list(levels)
    return [
        level if level in shown or level == GAP else ":".join(["sealed", *_forms(level, _digest)])
        for level in levels
    ]


def is_hashed(level: str) -> bool:
    return _HASHED.fullmatch(level) is not None


def _forms(level: str, hide: Callable[[str], str]) -> tuple[str, ...]:
    """The text, its key, and the whole number that it is or else ""."""
    if match := _HASHED.fullmatch(level):
        return match.groups()
    number = _WHOLE_NUMBER.fullmatch(level.strip())
    return hide(level), hide(level_key(level)), hide(number[1]) if number else ""


def _digest(text: str) -> str:
    """Model files hold these, so it must never change."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def _by_number(numbers: list[str]) -> dict[str, int]:
    """If 07 and 007 are both levels, 7 stands for neither."""
    positions: dict[str, int] = {}
    for position, number in enumerate(numbers):
        if number:
            positions[number] = -1 if number in positions else position
    return positions
