"""A study's tables as HTML."""

import re
from collections.abc import Callable

from explorer.plotting.parts.markup import template
from explorer.studies.tables import ReportTable, TableCell

CSS = """
table { font-size: 13px; }
th, td { text-align: right; white-space: nowrap; padding: 2px 6px; vertical-align: top; }
thead th { white-space: normal; vertical-align: bottom; }
tr > :first-child { text-align: left; white-space: normal; overflow-wrap: break-word;
  max-width: 260px; }
tbody th { font-weight: 400; }
.total { background: #8881; }
.total th { font-weight: 700; }
td small { opacity: 0.75; font-size: 11.5px; }
td { position: relative; }
td:has(b) { background: #009E7322; }
td button { all: unset; cursor: pointer; }
td button::after { content: ""; position: absolute; inset: 0; }
td button:hover::after { background: #1E88D226; }
td button:focus-visible::after { outline: 2px solid #1E88D2; outline-offset: -2px; }
.scroll { container-type: inline-size; }
"""

_CHARACTER_PIXELS, _PADDING_PIXELS = 7.6, 12

Action = Callable[[int, int], tuple[str, str] | None]
"""From a row and a method's position to what a click does: its words, and its JavaScript."""

_TABLE = template("""
{# Short of room, spreads go under their means; then rows wrap, and cells name their columns. #}
<style>
  @container (max-width: {{ wide }}px) { td small { display: block; } }
  @container (max-width: {{ narrow }}px) {
    table, tbody { display: block; }
    thead { display: none; }
    tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(82px, 1fr));
      border-bottom: 1px solid #8886; }
    tr > * { border: none !important; text-align: left !important; }
    tbody th { grid-column: 1 / -1; max-width: none !important; font-weight: 700 !important; }
    td { display: flex; flex-direction: column; justify-content: space-between; }
    td::before { content: attr(data-column); font-size: 11.5px; opacity: 0.75;
      white-space: normal; overflow-wrap: anywhere; }
  }
</style>
<div class="scroll" tabindex="0">
<table aria-label="{{ table.title }}">
  <thead><tr>{% for label in table.header %}<th scope="col">{{ label }}</th>{% endfor %}</tr>
  </thead>
  <tbody>{% for row in table.rows %}
    {% set at, is_total = loop.index0, loop.revindex <= table.n_totals %}
    <tr{% if is_total %} class="total"{% endif %}><th scope="row">{{ row[0].text }}</th>
    {% for entry in row[1:] %}{% set click = not is_total and action(at, loop.index0) %}
      <td data-column="{{ table.header[loop.index] }}">
      {% if click %}<button title="{{ click[0] }}" onclick="{{ click[1] }}">
      {% else %}<span>{% endif %}
        {% if entry.best %}<b>{{ entry.text }}</b>{% else %}{{ entry.text }}{% endif %}
        {% if entry.spread %} <small>±&nbsp;{{ entry.spread }}</small>{% endif %}
      {% if click %}</button>{% else %}</span>{% endif %}</td>
    {% endfor %}</tr>
  {% endfor %}</tbody>
</table></div>""")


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
