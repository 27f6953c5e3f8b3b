"""Find the header among the first rows, by how it differs from the rows below."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from explorer.reading.body import disagrees, is_value, is_word, outer_cells
from explorer.reading.dataset import quoted
from explorer.reading.raw import AmbiguousTable

Row = tuple[int, list[str]]  # line number, cells

_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£-]|°.?|[kcmµn]?[gmsl]|mmhg|years?|days?|eur|usd|\w+/\w+")
_SPELLED_UNIT = re.compile(
    r"(?i)(\w*(metre|meter|gram)|inche|second|minute|hour|day|week|month|year|pound|dollar|euro"
    r"|percent|thousand|million)s?"
)
ROLE = re.compile(r"\s*(class|target|label)\s*", re.IGNORECASE)
_PROSE = re.compile(r":(?: |$)|\w \w+ \w")
_NAME = re.compile(r"[^\W\d][\w.]*")
_TYPE = re.compile(
    r"u?(?:int|float)\d*|integer|double|real|decimal|num|numeric|number|continuous|discrete|str"
    r"|string|text|chr|char|character|varchar|object|factor|nominal|ordinal|categorical|binary"
    r"|bool|boolean|logical|units?|none"
)
_TITLE = re.compile(
    r"\b(?:(export|exported|report|confidential|internal|draft|generated|printed|copyright)"
    r"|(page|version) \d+|\w+ (?:19|20)\d\d)\b"
)
_SEARCHED_ROWS = 50


@dataclass(frozen=True)
class Layout:
    header: int | None  # position among the first rows
    first_data: int


class _Merit(NamedTuple):
    """How much a row looks like the header. Earlier fields count for more."""

    has_no_level: bool
    fits_the_width: bool
    has_few_units: bool
    names_values: bool
    n_names: int  # names of groups repeat, or leave blanks
    blank_lines_above: int
    earliness: int

    @property
    def is_plausible(self) -> bool:
        return (
            self.has_no_level and self.fits_the_width and self.has_few_units and self.names_values
        )


class _Top:
    """The first rows, cut to the outer columns of a wide table."""

    def __init__(self, rows: list[Row]) -> None:
        self.lines = [line for line, _ in rows]
        self.lengths = [len(cells) for _, cells in rows]
        self.length = Counter(self.lengths[len(rows) // 2 :]).most_common(1)[0][0]
        self.rows = [outer_cells(cells, self.length) for _, cells in rows]
        self.body = self.rows[len(rows) // 2 :]
        columns = list(zip(*self.body, strict=True))
        self.used = [i for i, column in enumerate(columns) if any(column)]
        self.numeric = [
            i for i in self.used if sum(map(is_value, columns[i])) > sum(map(is_word, columns[i]))
        ]

    def filled(self, row: int) -> float:
        return sum(map(bool, self.rows[row])) / max(len(self.used), 1)

    def names_values(self, row: int) -> bool:
        """Whether a row has a cell above each column of values, whatever it has above the labels
        on their left."""
        first = next((i for i, cell in enumerate(self.rows[row]) if cell), 0)
        return any(self.rows[row]) and all(self.rows[row][i] for i in self.used if i >= first)

    def count(self, row: int) -> tuple[int, int]:
        """Words and values that a row has in the numeric columns."""
        cells = [self.rows[row][i] for i in self.numeric]
        return sum(map(is_word, cells)), sum(map(is_value, cells))

    def is_data(self, row: int) -> bool:
        words, values = self.count(row)
        return values > words and self.filled(row) >= 0.7

    def shares_a_level(self, row: int) -> bool:
        """Whether a word of this row recurs in its column, as a category does."""
        below = [other for other in self.rows[row + 1 :] if other != self.rows[row]]
        return any(
            is_word(cell) and any(other[i] == cell for other in below)
            for i, cell in enumerate(self.rows[row])
        )

    def merit(self, row: int) -> _Merit:
        names = {cell for cell in self.rows[row] if cell}
        units = sum(bool(_UNIT.fullmatch(name.lower())) for name in names)
        return _Merit(
            has_no_level=not self.shares_a_level(row),
            fits_the_width=self.lengths[row] <= self.length,
            has_few_units=units <= len(names) / 2,
            names_values=self.names_values(row),
            n_names=len(names),
            blank_lines_above=self.lines[row] - row,
            earliness=-row,
        )

    def best(self, rows: list[int]) -> int:
        """The header among these rows. A title can have as many cells, but reads as prose."""
        best = max(rows, key=self.merit)
        last = rows[-1]
        names = [cell for cell in self.rows[last] if cell]
        is_plain = len(set(names)) == len(names) > 1 and not any(map(_PROSE.search, names))
        is_roles = not self.rows[last][0] and any(map(ROLE.fullmatch, names))
        if not is_plain or is_roles or not self.merit(last).is_plausible:
            return best
        is_prose = any(_PROSE.search(cell) or is_value(cell) for cell in self.rows[best])
        if is_prose or self.title_signs(best) > 1:
            return last
        # Less will do above plain words that leave only the labels' columns unnamed.
        are_words = all(name.isalpha() and not _SPELLED_UNIT.fullmatch(name) for name in names)
        heads_values = are_words and max(map(len, names)) > 4 and not self.rows[last][0]
        if heads_values and (len(rows) > 2 or " " in "".join(self.rows[best])):
            return last
        if best != last and (self.could_be_names(last) or self.title_signs(best)):
            lines = [self.lines[best], self.lines[last]]
            shown = [quoted(self.rows[row], 3) for row in (best, last)]
            raise AmbiguousTable(
                f"The column names could be on line {lines[0]} ({shown[0]}) or on line {lines[1]} "
                f"({shown[1]}).",
                "header",
                {f"names on line {line}": line for line in lines},
            )
        return best

    def title_signs(self, row: int) -> int:
        """How many kinds a row shows. "Sales 2023" and "Sales 2024" are one, and may be names."""
        return len(set(_TITLE.findall(" | ".join(self.rows[row]).lower())))

    def could_be_names(self, row: int) -> bool:
        """Whether every column has a word of its own, and few of them are units or types."""
        cells = [self.rows[row][i].lower() for i in self.used]
        kinds = (_UNIT, _SPELLED_UNIT, _TYPE)
        describing = sum(any(kind.fullmatch(cell) for kind in kinds) for cell in cells)
        are_words = len(set(cells)) == len(cells) and all(map(_NAME.fullmatch, cells))
        return are_words and describing < len(cells) / 2

    def after(self, header: int) -> Layout:
        """The data starts below the header and below any rows of units, types or roles."""
        first = header + 1
        for row in range(first, min(len(self.rows) - 1, header + 5)):
            words, values = self.count(row)
            if disagrees(self.rows[row], self.rows[row + 1 :]):
                first = row + 1
            # A type such as "d" may happen to be a label too, which leaves it to the next row.
            elif values or not words:
                break
        return Layout(header, first)


def find_layout(rows: list[Row], header: bool | int | None, known: frozenset[str]) -> Layout:
    top = _Top(rows)
    if header is not None and not isinstance(header, bool):
        if header not in top.lines:
            raise ValueError(f"Line {header} is empty or too far down to be the header.")
        return top.after(top.lines.index(header))

    searched = range(min(len(rows), _SEARCHED_ROWS))
    wide = [row for row in searched if top.filled(row) > 0.5] or [0]
    if header is not False and known:
        for row in searched:
            names = {cell.strip().casefold() for cell in rows[row][1]}
            if len(known & names) > len(known) / 2:
                return top.after(row)
    first_data = next((row for row in wide if top.is_data(row)), wide[-1])
    wordy = []
    for row in range(first_data):
        words, values = top.count(row)
        if words and (row in wide or (top.names_values(row) and not values)):
            wordy.append(row)
    # Sparse data has no well-filled row, but it does have values.
    first_values = next((row for row in range(wide[0]) if _is_sparse_data(top, row)), wide[0])
    if header is False:
        return Layout(None, first_values)
    # In a table of words, only the repeats in a row of group names give it away.
    if not top.numeric and len(wide) > 2:
        groups = [cell for cell in top.rows[wide[0]] if cell]
        if len(set(groups)) < len(groups) and not any(map(top.shares_a_level, wide[:2])):
            return top.after(max(wide[:2], key=top.merit))
        is_named = top.could_be_names(wide[1]) and not top.shares_a_level(wide[1])
        if is_named and top.title_signs(wide[0]) > 1:
            return top.after(wide[1])
    if wordy:
        end = next((row for row in searched[wordy[0] + 1 :] if top.is_data(row)), len(rows))
        return top.after(top.best([row for row in wordy if row < end]))
    if header or (len(rows) == 1 and not any(map(is_value, rows[0][1]))):
        return top.after(wide[0])
    return top.after(wide[0]) if _is_header(top, wide[0], rows) else Layout(None, first_values)


def _is_sparse_data(top: _Top, row: int) -> bool:
    words, values = top.count(row)
    return values > words and top.lengths[row] == top.length


def _is_header(top: _Top, row: int, rows: list[Row]) -> bool:
    """Judge a row that has no more words than values above the numeric columns."""
    cells = top.rows[row]
    below = top.rows[row + 1 :]
    stray_word = any(
        is_word(cells[i]) and not any(is_word(other[i]) for other in below) for i in top.numeric
    )
    if below and stray_word and not top.shares_a_level(row):
        return True
    numbers = [float(cells[i]) for i in top.numeric if re.fullmatch(r"\d+(\.\d+)?", cells[i])]
    steps = [after - before for before, after in pairwise(numbers)]
    texts = [i for i in top.used if i not in top.numeric and cells[i]]
    repeated = [i for i in texts if any(other[i] == cells[i] for other in below)]
    # Columns named 0, 1, 2 or by year, unless the rows below hold such numbers too.
    counts_up = len(steps) >= 2 and set(steps[:50]) == {1}
    if counts_up and not repeated:
        whole = all(re.fullmatch(r"\d*", other[i]) for other in below for i in top.numeric)
        if not whole or len(steps) >= 5:
            return True
    if not top.numeric:
        if not repeated:
            return True
        if len(repeated) > len(texts) / 2:
            return False
    else:
        # A word found nowhere else in a column where every other word recurs.
        lone = [
            i
            for i in texts
            if i not in repeated and len(below) >= 8 and min(_tally(below, i), default=0) >= 3
        ]
        if repeated or not (lone or (counts_up and numbers[0] == 0 and len(below) >= 8)):
            return False
        if lone and len(steps) >= 2 and (min(steps) > 0 or max(steps) < 0):
            return True
    raise AmbiguousTable(
        f"Line {rows[row][0]} ({quoted(rows[row][1], 5)}) could be column names or data.",
        "header",
        {"column names": True, "data": False},
    )


def _tally(rows: list[list[str]], column: int) -> list[int]:
    return list(Counter(row[column] for row in rows if row[column]).values())
