"""Warnings of what a table cannot settle: a column that gives the target away, and wild targets."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

from explorer.datasets.dependence import Dependence
from explorer.reading.dataset import quoted

_FEWEST_ROWS = 40
_FEWEST_OF_A_CLASS = 10
_FIRST_LOOK, _SECOND_LOOK = 120, 2_000  # rows
_SLIPS = 0.01
_WILD_FACTOR = 10
_MOST_WILD = 0.05
_FEWEST_VALUES = 6
_is_checked: ContextVar[bool] = ContextVar("is_checked", default=False)


@contextmanager
def table_already_checked() -> Iterator[None]:
    """Fits in here do not warn of the table. The caller does, and knows its columns by name."""
    token = _is_checked.set(True)
    try:
        yield
    finally:
        _is_checked.reset(token)


def is_table_checked() -> bool:
    return _is_checked.get()


def leak_note(X: Any, y: np.ndarray, has_classes: bool, dependence: Dependence) -> str | None:
    """Name the columns from which the target follows almost without error."""
    is_table = isinstance(X, pd.DataFrame) or (
        isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf"
    )
    if not is_table or X.shape[1] < 2:
        return None
    rows = _independent_rows(y, has_classes, dependence.groups)
    if len(rows) < _FEWEST_ROWS:
        return None
    suspects = np.arange(X.shape[1])
    # A first look at a few rows clears nearly every column, and forgives more.
    for n_rows, slips in ((_FIRST_LOOK, 5 * _SLIPS), (_SECOND_LOOK, _SLIPS)):
        some = rows[:n_rows]
        target = pd.factorize(y[some])[0] if has_classes else y[some]
        values = _as_numbers(X, some, suspects, target)
        if has_classes:
            suspects = suspects[_sort_classes(values, target, slips)]
        else:
            suspects = suspects[_follow_numbers(values, target, slips, dependence.times is None)]
        if not len(suspects):
            return None
    if len(suspects) > min(
        X.shape[1] - 1, max(2, X.shape[1] // 2)
    ):  # The target is easy from any side.
        return None
    if isinstance(X, pd.DataFrame):
        names = quoted(list(X.columns[suspects]))
    else:
        names = "at position " + ", ".join(map(str, suspects[:8]))
    subject = "the column" if len(suspects) == 1 else "each of the columns"
    return (
        f"The target follows almost exactly from {subject} {names}. If that is known only once "
        "the target is, it gives the target away and every score is far too good: leave it out."
    )


def wild_target_note(y: np.ndarray, index: pd.Index | None = None) -> str | None:
    """Name the few numbers that lie over ten times as far from the median as any other."""
    values = np.unique(y)
    if len(values) < _FEWEST_VALUES:
        return None
    # Distinct values are counted, since one code for a gap may stand in many rows.
    ordered = np.sort(np.abs(values - np.median(y)))[::-1][: int(_MOST_WILD * len(values)) + 2]
    gaps = np.flatnonzero(ordered[:-1] > _WILD_FACTOR * ordered[1:])
    if not len(gaps):
        return None
    wild = np.flatnonzero(np.abs(y - np.median(y)) >= ordered[gaps[-1]])
    rest = np.delete(y, wild)
    shown = ", ".join(f"{y[row]:.8g} in {_row_name(row, index)}" for row in wild[:3].tolist())
    more = f", and {len(wild) - 3:,} more as wild" if len(wild) > 3 else ""
    return (
        f"The target is {shown}{more}, while all the others lie from {rest.min():.4g} to "
        f"{rest.max():.4g}. If that is a slip or a code for a gap, mend it or leave it out: it "
        "pulls every prediction and every score."
    )


def _row_name(position: int, index: pd.Index | None) -> str:
    label = position if index is None else index[position]
    if isinstance(label, int | np.integer):
        return f"row {label} (counting from 0)"
    return f"the row {quoted([label])}"


def _independent_rows(y: np.ndarray, has_classes: bool, groups: np.ndarray | None) -> np.ndarray:
    """In random order, one from each group. The classes take turns, so a rare one counts too."""
    rows = np.random.default_rng(0).permutation(len(y))
    if groups is not None:
        rows = rows[~pd.Series(groups[rows]).duplicated().to_numpy()]
    if not has_classes:
        return rows
    codes = pd.factorize(y[rows])[0]
    is_common = np.bincount(codes) >= _FEWEST_OF_A_CLASS
    if is_common.sum() < 2:
        return rows[:0]
    rows = rows[is_common[codes]]
    codes = codes[is_common[codes]]
    turns = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    # Far more rows of the commonest class would hide a column's errors on the others.
    second_most = np.sort(np.bincount(codes))[-2]
    return rows[np.argsort(turns, kind="stable")][: np.count_nonzero(turns < 3 * second_most)]


def _as_numbers(X: Any, rows: np.ndarray, columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """A level stands as its mean target, unless its rows are too few to say. A gap is NaN."""
    if isinstance(X, np.ndarray):
        return X[np.ix_(rows, columns)].astype(float)
    frame = X.iloc[rows, columns]
    is_number = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    values = np.zeros(frame.shape)
    values[:, is_number] = frame.loc[:, is_number].to_numpy(float, na_value=np.nan)
    for position in np.flatnonzero(~is_number):
        column = frame.iloc[:, position]
        if column.dtype.kind in "Mm":
            values[:, position] = column.rank()
            continue
        codes = pd.factorize(column.astype(str), use_na_sentinel=False)[0]
        if codes.max() < len(rows) / 4:
            values[:, position] = (np.bincount(codes, target) / np.bincount(codes))[codes]
    return values


def _sort_classes(values: np.ndarray, codes: np.ndarray, slips: float) -> np.ndarray:
    """Whether sorting by each column, with its gaps last, sorts the classes too."""
    shuffled = np.random.default_rng(0).permutation(len(codes))
    ordered = codes[shuffled][np.argsort(values[shuffled], axis=0, kind="stable")]
    changes = np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    return changes <= codes.max() + 2 * slips * len(codes)


def _follow_numbers(values: np.ndarray, y: np.ndarray, slips: float, by_rank: bool) -> np.ndarray:
    """Whether y is a line in each column, or `by_rank` any rising or falling curve.

    Two columns that both grow with time have the same order, and so only a line counts there.
    """
    columns = pd.DataFrame(values)
    target = pd.Series(y)
    unexplained = _unexplained(values, y) * 100
    if by_rank and target.nunique() >= _FEWEST_ROWS / 2:
        ranks = columns.rank().to_numpy(), target.rank().to_numpy()
        unexplained = np.minimum(unexplained, _unexplained(*ranks) * 10)
    return unexplained <= slips


def _unexplained(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """1 − r² for each column, over the rows without a gap; 1 if those are under half."""
    known = np.isfinite(values)
    counts = np.maximum(known.sum(axis=0), 1)

    def centred(cells: np.ndarray) -> np.ndarray:
        cells = np.where(known, cells, 0.0)
        cells = cells / np.maximum(np.abs(cells).max(axis=0), 1e-300)
        return np.where(known, cells - cells.sum(axis=0) / counts, 0.0)

    x = centred(values)
    t = centred(y[:, None])
    spreads = np.sum(x * x, axis=0) * np.sum(t * t, axis=0)
    is_usable = (spreads > 1e-20) & (counts >= len(y) / 2)
    return 1 - np.where(is_usable, np.sum(x * t, axis=0) ** 2 / np.where(is_usable, spreads, 1), 0)


def table_doubts(
    X: Any, y: np.ndarray, has_classes: bool, dependence: Dependence, index: pd.Index | None = None
) -> Iterator[str]:
    """`index` names the rows."""
    if dependence.warning:
        yield dependence.warning
    if note := leak_note(X, y, has_classes, dependence):
        yield note
    if not has_classes:
        note = wild_target_note(y, index)
        if note:
            yield note
