"""Small pieces of HTML. Whatever is passed in stays text."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import unescape

from jinja2 import Environment, StrictUndefined

from explorer.utils.assets import asset
from explorer.utils.shortening import shorten, shorten_all

LINE = "━━"
DASHED = "╍╍"
DOTTED = "┈┈"
AREA = "■"
DOT = "●"
RULE = "┃"

CSS = asset(__file__, "assets/text.css")


_JINJA = Environment(autoescape=True, undefined=StrictUndefined)


@dataclass(frozen=True)
class Mark:
    """One entry of the key above a plot: a symbol in its colour, and what it stands for.

    ``curves`` holds the ids, apart by spaces, that `draw` gave to what this entry explains.
    """

    symbol: str
    colour: str
    label: str
    curves: str = ""


@dataclass(frozen=True)
class Number:
    """A headline number, with the sentence that explains it. ``scope`` shows beside the value."""

    id: str
    label: str
    value: str
    explanation: str
    scope: str = ""


def slug(name: str) -> str:
    """An id for what only has a name, such as a method."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def template(source: str) -> Callable[..., str]:
    """Jinja2 with autoescape. Line breaks and indents in ``source`` are dropped."""
    return _JINJA.from_string(re.sub(r"\n *", "", source)).render


_NUMBER = template("""
  <div class="number" data-id="{{ number.id }}" tabindex="0" role="group"{{ " " }}
    aria-label="{{ number.label }}">
    <span class="label">{{ number.label }}</span><span class="value">{{ number.value }}</span>
    {% if number.scope %}<span class="scope">{{ number.scope }}</span>{% endif %}
    <span class="why">{{ number.explanation }}</span>
  </div>""")
_TABLE = template("""
<div class="scroll" tabindex="0"><table>
  <tr>{% for cell in header %}<th>{{ cell }}</th>{% endfor %}</tr>
  {% for row in rows %}<tr>{% for cell in row %}<td>{{ cell }}</td>{% endfor %}</tr>{% endfor %}
</table></div>""")
_CAPTION = template('<div class="caption">{{ text }}</div>')


def numbers_html(numbers: Iterable[Number]) -> str:
    return f'<div class="numbers">{"".join(map(_number_html, numbers))}</div>'


@lru_cache(maxsize=128)  # Most numbers repeat from one of a slider's frames to the next.
def _number_html(number: Number) -> str:
    return _NUMBER(number=number)


def number_labels(html: str) -> dict[str, str]:
    """The labels in what `numbers_html` wrote, by id, each up to its first comma."""
    found = re.findall(r'data-id="(\w+)".*?class="label">([^,<]*)', html)
    return {name: unescape(label) for name, label in found}


def caption_html(text: str) -> str:
    return _CAPTION(text=text)


def table_html(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return _TABLE(header=header, rows=rows)


def canvas_text(text: object, limit: int = 40) -> str:
    """Users' text for an axis or a tick: shortened, and never taken for TeX."""
    return _without_tex(shorten(text, limit))


def canvas_texts(names: Iterable[object], limit: int = 40) -> list[str]:
    """`canvas_text` for names that are shown together, and must stay different."""
    return [_without_tex(label) for label in shorten_all(names, limit)]


def _without_tex(text: str) -> str:
    return text.replace("$$", "$\u200b$").replace("\\", "\\\u200b")


def significant(value: float, digits: int = 3, sign: str = "-") -> str:
    """Rounded, without an exponent where a reader would rather have none."""
    return f"{float(f'{value:.{digits}g}'):{sign},.9g}"


def percent(value: float | None, missing: str = "sealed") -> str:
    return missing if value is None or math.isnan(value) else f"{value:.1%}"
