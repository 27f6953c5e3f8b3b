"""A model's answers for a table with one column shuffled, for every column, in few calls.

Only the rows that a shuffle changes are predicted, and each of them once: five shuffles of a yes/no
column make at most as many new rows as the table has.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

Table: TypeAlias = pd.DataFrame | np.ndarray
Answer = Callable[[Table], np.ndarray]
"""A model's output for each row, which must not depend on the other rows."""

_BATCH_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class _NewRows:
    """The table's `rows`, whose cells at `positions` come from the rows `donors`."""

    positions: list[int]
    rows: np.ndarray
    donors: np.ndarray
    #: Shuffles x rows: where each row is found, among the table's own and then these.
    places: np.ndarray

    @classmethod
    def of(cls, table: Table, positions: list[int], orders: np.ndarray) -> Self:
        n_rows = len(table)
        codes = _value_codes(table, positions)
        places = np.tile(np.arange(n_rows), (len(orders), 1))
        is_new = codes[orders] != codes
        rows = places[is_new]
        donors = orders[is_new]
        _, first, which = np.unique(
            rows * n_rows + codes[donors], return_index=True, return_inverse=True
        )
        places[is_new] = n_rows + which
        return cls(positions, rows[first], donors[first], places)


def shuffled(table: Table, positions: list[int], order: np.ndarray) -> Table:
    """A copy in which the columns at these positions have their rows in this order."""
    copy = table.copy()
    for position in positions:
        if isinstance(copy, pd.DataFrame):
            copy.isetitem(position, copy.iloc[order, position].set_axis(copy.index))
        else:
            copy[:, position] = copy[order, position]
    return copy


def shuffled_answers(
    answer: Answer, table: Table, groups: list[list[int]], orders: np.ndarray
) -> Iterator[np.ndarray]:
    """`answer` of the table itself, and then of it `shuffled` by each group and each order."""
    plain = answer(table.copy())  # A model may write into its input.
    yield plain
    if isinstance(table, pd.DataFrame) and (table.dtypes == np.float64).all():
        answer = partial(_as_frame, answer, table.columns)  # An array is much quicker to mix.
        table = table.to_numpy()
    most_rows = max(1, _BATCH_CELLS // (table.size // len(table)))
    step = max(1, most_rows // len(table))
    pieces = (
        _NewRows.of(table, group, orders[start : start + step])
        for group in groups
        for start in range(0, len(orders), step)
    )
    for batch in _batches(pieces, most_rows):
        ends = np.cumsum([len(piece.rows) for piece in batch])
        answers = answer(_built(table, batch)) if ends[-1] else plain[:0]
        for piece, own in zip(batch, np.split(answers, ends[:-1]), strict=True):
            yield from np.concatenate([plain, own])[piece.places]


def _as_frame(answer: Answer, columns: pd.Index, cells: Table) -> np.ndarray:
    return answer(pd.DataFrame(cells, columns=columns, copy=False))


def _value_codes(table: Table, positions: list[int]) -> np.ndarray:
    """For each row, a number below the count of rows. Rows that share one have the same cells."""
    if len(positions) == 1 and table.ndim == 2:
        at = positions[0]
        column = table.iloc[:, at] if isinstance(table, pd.DataFrame) else table[:, at]
        if isinstance(column, np.ndarray) and not column.dtype.isnative:  # which pandas refuses
            column = column.astype(column.dtype.newbyteorder("="))
        # Among mixed objects, 1 would pass for True, and one kind of gap for another.
        if column.dtype != object or pd.api.types.infer_dtype(column, skipna=False) == "string":
            return pd.factorize(column, use_na_sentinel=False)[0]
    return np.arange(len(table))


def _batches(pieces: Iterable[_NewRows], most_rows: int) -> Iterator[list[_NewRows]]:
    batch: list[_NewRows] = []
    n_rows = 0
    for piece in pieces:
        if batch and n_rows + len(piece.rows) > most_rows:
            yield batch
            batch = []
            n_rows = 0
        batch.append(piece)
        n_rows += len(piece.rows)
    yield batch


def _built(table: Table, batch: list[_NewRows]) -> Table:
    """The new rows of all the pieces, one below the other."""
    rows = np.concatenate([piece.rows for piece in batch])
    sources: dict[int, np.ndarray] = {}
    start = 0
    for piece in batch:
        for position in piece.positions:
            own = sources.setdefault(position, rows.copy())
            own[start : start + len(piece.rows)] = piece.donors
        start += len(piece.rows)
    if isinstance(table, np.ndarray):
        cells = table[rows]
        for position, own in sources.items():
            cells[:, position] = table[own, position]
        return cells
    frame = table.take(rows)
    frame.index = pd.RangeIndex(len(rows))
    for position, own in sources.items():
        frame.isetitem(position, table.iloc[own, position].set_axis(frame.index))
    return frame
