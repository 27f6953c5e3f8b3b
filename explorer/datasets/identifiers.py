"""Find the columns that say whose row it is, where one subject has several rows.

A column that is named like an identifier needs 10 values, or 5 if its name is "id" or that of a
subject. Any other needs 15, and must act as one: other columns are fixed for each of its codes, as
a patient's sex is, or each code has every visit once.
"""

import re

import numpy as np
import pandas as pd

from explorer.datasets.twins import MOST_IN_A_GROUP
from explorer.reading.extra_columns import is_repeating_code
from explorer.reading.roles import is_named_as_id, is_named_as_subject

_OCCASIONS = "t|.*(?:year|age|time|day|week|month|period|wave|visit|occasion|session|trial|dose).*"
_OCCASION = re.compile(_OCCASIONS, re.IGNORECASE)
# Stacked tables repeat their row numbers.
_NO_SUBJECT = re.compile(rf"(?i)index|idx|row.*|unnamed.*|x\d+|.*fold.*|.*weight.*|{_OCCASIONS}")
_MOST_ROWS_EACH = 20
# With fewer values it is more likely a site or a kind, which new rows will share.
_FEWEST_SURE = 5
_FEWEST_NAMED = 10
_FEWEST_UNNAMED = 15
_MOST_COLUMNS = 100
_MOST_ROWS = 5_000


def named_identifiers(columns: pd.DataFrame, n_aside: int) -> dict[str, np.ndarray]:
    """By name, the codes of each column that repeats, and is named like an identifier.

    So is one of the first `n_aside`, which are no features, if it has a code for every few rows.
    """
    found = {}
    for position, name in enumerate(map(str, columns.columns)):
        has_id = is_named_as_id(name)
        is_subject = is_named_as_subject(name)
        column = columns.iloc[:, position]
        is_aside = position < n_aside and (
            column.dtype.kind == "O" or not _NO_SUBJECT.fullmatch(name)
        )
        if not (has_id or is_subject or is_aside) or not is_repeating_code(column, has_id):
            continue
        codes = pd.factorize(column)[0]
        n_values = codes.max() + 1
        if not (has_id or is_subject or 2 <= len(codes) / n_values <= _MOST_ROWS_EACH):
            continue
        is_sure = is_subject or name.casefold() == "id"
        fewest = _FEWEST_SURE if is_sure else _FEWEST_NAMED
        # A "household" that is mostly 1 or 2 is its size.
        if n_values >= fewest and (has_id or _is_spread(codes)):
            found[name] = codes
    return found


def unnamed_identifiers(
    columns: pd.DataFrame, y: np.ndarray, copies: np.ndarray | None
) -> dict[str, np.ndarray]:
    """The same for columns that only act as one, as the "Pig" of a feeding trial does."""
    # Among copies, every column is fixed for each value of every other.
    distinct = slice(None) if copies is None else ~pd.Series(copies).duplicated().to_numpy()
    records = [column for _, column in columns.iloc[distinct, :_MOST_COLUMNS].items()]
    target = pd.Series(y[distinct])
    found = {}
    cells = [column.array for column in [target, *records]]
    for position, column in enumerate(records):
        if _OCCASION.fullmatch(str(column.name)) or not is_repeating_code(column):
            continue
        codes = pd.factorize(column)[0]
        if codes.max() + 1 < _FEWEST_UNNAMED or not _is_spread(codes):
            continue
        first, second = _pairs(codes)
        if len(first) < min(len(codes), _MOST_ROWS) / 4:
            continue
        # Most columns differ within the first few pairs, and need no second look.
        traits = [
            other
            for other, values in zip([target, *records], cells, strict=True)
            if other is not column
            and all(str(values[first[i]]) == str(values[second[i]]) for i in (0, -1))
            and _are_equal(other, first, second)
            and _is_telling(other, column, len(first))
        ]
        is_found = len(traits) >= 2 or any(trait is target for trait in traits)
        if not is_found and np.mean(second - first == 1) > 0.95:  # Each value's rows lie together.
            is_found = bool(traits) or any(_counts_occasions(one, codes) for one in records)
        if is_found:
            found[str(column.name)] = pd.factorize(columns.iloc[:, position])[0]
    return found


def _is_spread(codes: np.ndarray) -> bool:
    sizes = np.bincount(codes[codes >= 0])
    return bool(sizes.max() <= max(MOST_IN_A_GROUP * len(codes), 1.5 * sizes.mean()))


def _pairs(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of some rows, and of the next row with the same code."""
    rows = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :][:_MOST_ROWS]
    is_same = codes[rows[1:]] == codes[rows[:-1]]
    return rows[:-1][is_same], rows[1:][is_same]


def _counts_occasions(column: pd.Series, codes: np.ndarray) -> bool:
    """Whether it is a visit or a year, which many subjects share and none has twice."""
    if column.dtype.kind not in "iuf" or not _OCCASION.fullmatch(str(column.name)):
        return False
    occasions = pd.factorize(column)[0]
    is_shared = occasions.max() < 3 * np.bincount(codes + 1).max()
    repeats = pd.DataFrame({"subject": codes, "occasion": occasions}).duplicated()
    return bool(is_shared and repeats.mean() <= 0.01)


def _are_equal(column: pd.Series, first: np.ndarray, second: np.ndarray) -> bool:
    """In all but one pair of a hundred, since a real table has slips."""
    codes = pd.factorize(column.array.take(np.concatenate([first, second])))[0]
    return bool(np.mean(codes[: len(first)] != codes[len(first) :]) <= 0.01)


def _is_telling(trait: pd.Series, column: pd.Series, n_pairs: int) -> bool:
    """Whether it is a subject's trait, as sex is. Not if chance would fix it for each value too,
    or if it is made from the column, as a band is from an income.
    """
    codes = pd.factorize(trait, use_na_sentinel=False)[0]
    differing = 1 - np.sum((np.bincount(codes) / len(codes)) ** 2)
    if differing < 0.2 or differing * n_pairs < 20 or codes.max() + 1 == column.nunique():
        return False
    ordered = codes[np.argsort(pd.factorize(column, sort=True)[0], kind="stable")]
    is_made_from_it = np.count_nonzero(np.diff(ordered)) <= 2 * codes.max()
    return not is_made_from_it
