"""Make columns of the rows of a text file or a sheet, leaving out what is not data."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer.reading import limits
from explorer.reading.body import disagrees, is_value, outer_cells
from explorer.reading.bulk import Irregular, Middle
from explorer.reading.dataset import quoted
from explorer.reading.header import ROLE, Row, find_layout
from explorer.reading.numerals import Numerals
from explorer.reading.raw import RawTable, clean_names, counted

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|suma|gesamt|mean|average|итого|合计|合計):?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"(sources?|notes?|quelle|exported|generated)( on| by)?:", re.IGNORECASE)
_SUBTOTALS = {"Subtotal", "subtotal", "SUBTOTAL", "Sub-total", "Zwischensumme", "Sous-total"}
_TOP_ROWS = 120
_FIRST_ROWS = 1000
_TAIL_ROWS = 40
# Python strings are packed into Arrow in batches, which bounds memory and each hold on the GIL.
_BATCH_CELLS = 40_000


def build(
    rows: Iterator[Row],
    header: bool | int | None,
    known_names: frozenset[str],
    pad: bool = True,
    middle: Middle | None = None,
) -> RawTable:
    """Columns of text. With `pad`, a short row has gaps at its end; without, it is an error."""
    rows = _not_blank(rows)
    top = list(islice(rows, _TOP_ROWS))
    if not top:
        raise ValueError("The file is empty: it has no rows of data.")
    layout = find_layout(top, header, known_names)
    body = top[layout.first_data :]
    if not body:
        raise ValueError(f"The file has a header ({quoted(top[-1][1], 4)}) but no rows of data.")

    notes = []
    above = layout.first_data if layout.header is None else layout.header
    if above:
        first = quoted([next(cell for cell in top[0][1] if cell.strip())])
        notes.append(f"Skipped {counted(above, 'row')} above the table, starting with {first}.")
    length = Counter(len(cells) for _, cells in body).most_common(1)[0][0]
    if layout.header is None:
        names = [""] * length
        notes.append("Found no header, so the columns are named x1, x2 and so on.")
    else:
        names = top[layout.header][1]
        if any(map(is_value, names[:200])):
            line = top[layout.header][0]
            notes.append(f"Took line {line} as column names, although it holds numbers.")
        for line, cells in top[layout.header + 1 : layout.first_data]:
            shown = quoted([cell for cell in cells if cell.strip()], 5)
            notes.append(f"Skipped line {line}, which looks like units, types or roles: {shown}.")
        if length == len(names) + 1 > 2 and _has_row_names(body, length):
            names = ["", *names]
            notes.append("The header is one name short, so the first column is read as row names.")

    below = top[layout.header + 1 : layout.first_data] if layout.header is not None else []
    marked = {i for _, cells in below for i, cell in enumerate(cells) if ROLE.fullmatch(cell)}
    data = _without_footer(chain(iter(body), rows), len(names), notes)
    del top, body  # so that a wide file's first rows are freed once they are read
    data = _aligned(data, names, pad, notes)
    if middle is None:
        columns = to_columns((cells for _, cells in data), len(names))
    else:
        columns = _around(middle, list(data), names)
    return _named(names, columns, notes, layout.header is not None, marked)


def to_columns(rows: Iterable[Sequence[str | None]], width: int) -> list[pa.Array]:
    """Trimmed columns of rows that all have `width` cells."""
    rows = iter(rows)
    batches = [pa.array([], pa.large_string())]
    count = 0
    size = 0
    while batch := list(islice(rows, max(1, _BATCH_CELLS // width))):
        count += len(batch)
        limits.check_shape(count, width)
        texts = list(chain.from_iterable(batch))
        size += sum(map(len, filter(None, texts)))
        limits.check_text(size)
        batches.append(pc.utf8_trim_whitespace(pa.array(texts, pa.large_string())))
    cells = pa.concat_arrays(batches)
    del batches
    return [cells.take(np.arange(column, count * width, width)) for column in range(width)]


def _around(middle: Middle, edges: list[Row], names: list[str]) -> list[pa.Array]:
    before = sum(line <= middle.after for line, _ in edges)
    no_data = pa.array([names[0].strip(), *_SUBTOTALS], pa.large_string())
    if (
        len(middle.columns) != len(names)
        or before < _FIRST_ROWS
        or len(edges) - before < _TAIL_ROWS
        or pc.any(pc.is_in(middle.columns[0], no_data)).as_py()
    ):
        raise Irregular
    limits.check_shape(len(edges) + middle.lines, len(names))
    outer = to_columns((cells for _, cells in edges), len(names))
    return [middle.within(column, before) for column in outer]


def _not_blank(rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells in rows:
        if len(cells) > limits.MAX_COLUMNS:
            limits.check_shape(1, len(cells))
        if "".join(cells).strip():
            yield line, cells


def _has_row_names(body: list[Row], length: int) -> bool:
    """R writes no header cell above its row names."""
    full = [cells for _, cells in body if len(cells) == length]
    # An unquoted decimal comma also adds a cell to every row, and leaves only whole numbers.
    whole = [all(c[i].lstrip("-").isdecimal() for c in full) for i in range(1, min(length, 200))]
    if sum(whole) > 1 and not any("." in cell for cells in full for cell in cells[:200]):
        return False
    return any(cells[-1].strip() for cells in full) and len({c[0] for c in full}) == len(full) > 1


def _without_footer(rows: Iterator[Row], width: int, notes: list[str]) -> Iterator[Row]:
    tail: deque[Row] = deque()
    first_rows: list[list[str]] = []
    for row in rows:
        tail.append(row)
        if len(tail) > _TAIL_ROWS:
            if len(first_rows) < _FIRST_ROWS:
                first_rows.append(outer_cells(tail[0][1], width))
            yield tail.popleft()
    first_cells = {cells[0] for cells in first_rows}
    body = first_rows[:_TOP_ROWS] + [outer_cells(cells, width) for _, cells in tail]
    while len(tail) > 1:
        line, cells = tail[-1]
        filled = [cell.strip() for cell in cells if cell.strip()]
        # "mean" is a summary only if it is not one of its column's ordinary values.
        recurs_in_tail = any(cells[0] == other[0] for _, other in list(tail)[:-1])
        is_new = cells[0].strip() not in first_cells and not recurs_in_tail
        is_total = _TOTAL.fullmatch(filled[0]) and (is_new or not cells[0].strip())
        last = body.pop()
        is_remark = disagrees(last, body) or (is_new and _REMARK.match(filled[0]))
        if not (is_total or is_remark):
            break
        kind = "a summary" if is_total else "a remark"
        notes.append(f"Left out line {line:,} ({quoted(filled[:1])}), {kind} below the table.")
        tail.pop()
    yield from tail


def _aligned(rows: Iterator[Row], names: list[str], pad: bool, notes: list[str]) -> Iterator[Row]:
    width = len(names)
    needed = max((i + 1 for i, name in enumerate(names) if name.strip()), default=width)
    short = []
    headers = 0
    subtotals = 0
    for line, cells in rows:
        if len(cells) != width:
            if "".join(cells[width:]).strip() or (len(cells) < needed and not pad):
                raise ValueError(
                    f"Line {line:,} has {counted(len(cells), 'cell')}, but the table has "
                    f"{counted(needed, 'column')}: {quoted(cells, 6)}. Put quotes around values "
                    "that contain the separator, fill empty cells with NA, or choose another "
                    "separator."
                )
            if len(cells) < needed:
                short.append(line)
            cells = cells[:width] + [""] * (width - len(cells))
        if cells == names:
            headers += 1
        elif cells[0] in _SUBTOTALS:
            subtotals += 1
        else:
            yield line, cells
    if short:
        notes.append(
            f"{counted(len(short), 'row')} had too few cells, first on line {short[0]:,}. "
            "The last columns are read as gaps there."
        )
    if subtotals:
        notes.append(f"Left out {counted(subtotals, 'row')} of subtotals.")
    if headers:
        notes.append(f"Left out {counted(headers, 'repeat')} of the header.")


def _named(
    names: list[str], columns: list[pa.Array], notes: list[str], has_header: bool, marked: set[int]
) -> RawTable:
    """Drop the columns with neither name nor value, and give the rest distinct names.

    `marked` has the columns that a row of roles calls the target.
    """
    kept = [
        (name.strip(), column, i in marked)
        for i, (name, column) in enumerate(zip(names, columns, strict=True))
        if name.strip() or isinstance(column, Numerals) or pc.any(pc.not_equal(column, "")).as_py()
    ]
    given = [name for name, _, _ in kept]
    unique = clean_names(given)
    if repeats := [name for name, count in Counter(given).items() if name and count > 1]:
        notes.append(f"Numbered the repeated column names: {quoted(repeats)}.")
    targets = [name for name, (_, _, is_marked) in zip(unique, kept, strict=True) if is_marked]
    return RawTable(
        {name: column for name, (_, column, _) in zip(unique, kept, strict=True)},
        notes,
        has_header=has_header,
        target=targets[0] if len(targets) == 1 else None,
        indexes={unique[0]} if has_header and not given[0] else set(),
        unnamed={new for old, new in zip(given, unique, strict=True) if has_header and not old},
    )
