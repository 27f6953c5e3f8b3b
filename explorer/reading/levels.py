"""Match the labels of new rows to the levels of a training column."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from explorer.reading.cells import cell_text, factorised, level_key, yes_no_spellings

GAP = "(missing)"
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:\.0+)?")


def coded(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's labels, the last of which is `GAP`."""
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column.dtype.categories) < len(column):
        codes, values = column.array.codes.astype(np.intp), column.dtype.categories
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
        loose = {level_key(level): i for level, i in exact.items()}
        answers = yes_no_spellings(level for level in levels if level != GAP)
        loose = {key: exact[level] for key, level in answers.items()} | loose
        loose = dict.fromkeys(map(level_key, gaps), exact.get(GAP, -1)) | loose
        numbered = _by_number(levels)
        for i in others:
            by_number = numbered.get(_number(texts[i]), -1)
            found[i] = exact.get(texts[i].strip(), loose.get(level_key(texts[i]), by_number))
    return found


def _number(text: str) -> str | None:
    return match[1] if (match := _WHOLE_NUMBER.fullmatch(text.strip())) else None


def _by_number(levels: Sequence[str]) -> dict[str | None, int]:
    """If 07 and 007 are both levels, 7 stands for neither."""
    positions: dict[str | None, int] = {}
    for position, level in enumerate(levels):
        if (number := _number(level)) is not None:
            positions[number] = -1 if number in positions else position
    return positions
