"""Tell the rows of a table's body from the units, types and footnotes at its edges."""

import math
import re
from collections import Counter
from itertools import compress

from explorer.reading.cells import NO_NUMBER
from explorer.reading.numerals import FLAG

_VALUE = re.compile(
    r"(?i:[-+−(]?[$€£¥]?\s?[-−]?[.,]?\d[\d.,'’]*(?:\s\d{3}[\d.,]*)*(?:e[-+]?\d+)?\s?[-%$€£)]?"
    r"|\d{1,4}[-/.](?:\d{1,2}|[a-z]{3})[-/.]\d{1,4}(?:[ t]\d.*)?|\d{1,2} [a-z]{3,9} \d{4}.*"
    rf"|\d\d?[a-z]{{3}}\d{{4}}(?:[ :]\d.*)?|-?\d+ days?,? \+?\d+:.*)|-?[\d.,]+%?{FLAG}"
)
# The chances of meeting their like below which a cell and a row are odd.
_ODD_CELL = 1 / 3
_ODD_ROW = 0.01


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return len(cell) < 60 and _VALUE.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in NO_NUMBER and not is_value(cell)


def _sign(cell: str) -> int:
    """1 for a value, -1 for a word and 0 for a gap."""
    if cell.removeprefix("-").replace(".", "", 1).isdecimal() or is_value(cell):
        return 1
    return 0 if cell.lower() in NO_NUMBER else -1


def outer_cells(row: list[str], width: int) -> list[str]:
    """A row at this width, without the middle of a wide table."""
    cells = row[:width] + [""] * (width - len(row))
    return [*map(str.strip, cells[:100] + cells[max(100, width - 20) :])]


def disagrees(row: list[str], others: list[list[str]]) -> bool:
    """Whether a row is unlike the others, and has next to nothing in common with them."""
    if all(row) and sum(map(_sign, row)) > 0:
        return False
    is_numeric, body = _body(others)
    values = known = 0
    words: list[float] = []  # the chance of each odd word
    blanks: list[float] = []
    for i, cell in enumerate(row):
        key = cell.lower()
        seen = Counter(other[i].lower() for other in body)
        if is_numeric[i] and is_value(cell):
            values += 1
        elif cell and (key in seen or (cell != "-" and key in NO_NUMBER)):
            known += 1
        else:
            # Good and Turing: a word is new about as often as words were seen just once.
            if cell:
                once = (text for text, count in seen.items() if count == 1 and text)
                alike = sum(not is_numeric[i] or is_word(text) for text in once)
            else:
                alike = seen[""]
            chance = (alike + 0.5) / (len(body) + 1)
            if chance < _ODD_CELL:
                odd = words if cell else blanks
                odd.append(chance)
    if known and len(words) <= 2 * known:
        return False
    is_unlikely = len(words + blanks) > 1 and math.prod(words + blanks) < _ODD_ROW
    if values:
        return is_unlikely and min(len(words), len(blanks)) >= values
    is_lone = len(row) > 2 and sum(map(bool, row)) == 1 and not is_value(max(row))
    return is_lone or is_unlikely or (len(row) > 1 and _balance(row, is_numeric) < 0)


def _body(rows: list[list[str]]) -> tuple[list[bool], list[list[str]]]:
    """Which columns are numeric, and the rows that are not plainly remarks themselves."""
    rows = [row for row in rows if sum(map(bool, row)) > 1] or rows
    is_numeric = [sum(map(_sign, column)) > 0 for column in zip(*rows, strict=True)]
    return is_numeric, [row for row in rows if _balance(row, is_numeric) >= 0]


def _balance(row: list[str], is_numeric: list[bool]) -> int:
    """Values less words, in the numeric columns."""
    return sum(map(_sign, compress(row, is_numeric)))
