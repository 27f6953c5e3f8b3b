"""A study's tables as HTML."""

import re
from collections.abc import Callable

from explorer.plotting.parts.markup import template
from explorer.studies.tables import ReportTable, TableCell
from explorer.utils.assets import asset

CSS = asset(__file__, "assets/study_table.css")

_CHARACTER_PIXELS = 7.6
_PADDING_PIXELS = 12

Action = Callable[[int, int], tuple[str, str] | None]
"""From a row and a method's position to what a click does: its words, and its JavaScript."""

_TABLE = template(asset(__file__, "assets/study_table.html"))


def study_table_html(table: ReportTable, action: Action = lambda row, column: None) -> str:
    wide = _width(table, lambda entry: len(str(entry)))
    narrow = _width(table, lambda entry: max(len(entry.text), len(entry.spread) + 1))
    return _TABLE(table=table, action=action, wide=wide, narrow=narrow)


def _width(table: ReportTable, length: Callable[[TableCell], int]) -> int:
    """About how many pixels the table needs, if labels break between their words."""

    def longest_word(text: str) -> int:
        return max(map(len, re.split(r"(?<=-)| ", text)))

    lines = [[longest_word(row[0].text), *map(length, row[1:])] for row in table.rows]
    columns = zip(map(longest_word, table.header), *lines, strict=True)
    return round(sum(_CHARACTER_PIXELS * max(column) + _PADDING_PIXELS for column in columns))
