"""Small pieces of HTML. Whatever is passed in stays text."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape, unescape

LINE, DASHED, DOTTED, AREA, DOT, RULE = "━━", "╍╍", "┈┈", "■", "●", "┃"

CSS = """
:host { font-size: 13px; line-height: 1.3; min-width: 0; }
.bk-clearfix { display: block !important; }
h3 { display: inline; font-size: 14px; font-weight: 700; margin: 0 10px 0 0; }
.mark { display: inline-block; margin-right: 10px; font-size: 12.5px; }
.mark b { font-weight: 400; margin-right: 3px; }
.caption { font-size: 12.5px; opacity: 0.8; overflow-wrap: anywhere; }
.numbers { display: grid; grid-template-columns: repeat(auto-fit, minmax(105px, 1fr)); gap: 6px; }
.number { position: relative; padding: 4px 9px; border-radius: 6px; background: #8881;
  cursor: help; }
.number .label { display: block; font-size: 12px; opacity: 0.85; }
.number .value { font-size: 20px; font-weight: 700; font-variant-numeric: tabular-nums; }
.number .scope { display: inline-block; margin-left: 4px; font-size: 11.5px; opacity: 0.85; }
.number .why { display: none; position: absolute; z-index: 20; left: 0; top: 100%; width: 100%;
  min-width: 150px; box-sizing: border-box; padding: 6px 9px; border-radius: 6px;
  background: #3c4043; color: #fff; font-size: 12.5px; }
.number:hover .why, .number:focus .why { display: block; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 8px; text-align: left; border-bottom: 1px solid #8884; vertical-align: top; }
"""


@dataclass(frozen=True)
class Mark:
    """One entry of the key above a plot: a symbol in its colour, and what it stands for."""

    symbol: str
    colour: str
    label: str


@dataclass(frozen=True)
class Number:
    """A headline number, with the sentence that explains it. ``scope`` shows beside the value."""

    label: str
    value: str
    explanation: str
    scope: str = ""


def key_html(title: str, marks: Iterable[Mark]) -> str:
    entries = "".join(
        f'<span class="mark"><b style="color:{mark.colour}">{mark.symbol}</b>'
        f"<span>{escape(mark.label)}</span></span>"
        for mark in marks
    )
    return f"<h3>{escape(title)}</h3>{entries}"


def numbers_html(numbers: Iterable[Number]) -> str:
    tiles = "".join(
        f'<div class="number" tabindex="0"><span class="label">{escape(number.label)}</span>'
        f'<span class="value">{escape(number.value)}</span>'
        + (f'<span class="scope">{escape(number.scope)}</span>' if number.scope else "")
        + f'<span class="why">{escape(number.explanation)}</span></div>'
        for number in numbers
    )
    return f'<div class="numbers">{tiles}</div>'


def number_labels(html: str) -> list[str]:
    """The labels in what `numbers_html` wrote."""
    return [unescape(label) for label in re.findall('class="label">(.*?)</span>', html)]


def caption_html(text: str) -> str:
    return f'<div class="caption">{escape(text)}</div>'


def table_html(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<div class="scroll" tabindex="0"><table>{line("th", header)}{body}</table></div>'


def canvas_text(text: object, limit: int = 40) -> str:
    """Users' text for an axis or a tick: shortened, and never taken for TeX."""
    short = str(text) if len(str(text)) <= limit else f"{str(text)[: limit - 1]}…"
    return short.replace("$$", "$\u200b$").replace("\\", "\\\u200b")


def significant(value: float, digits: int = 3, sign: str = "-") -> str:
    """Rounded, without an exponent where a reader would rather have none."""
    return f"{float(f'{value:.{digits}g}'):{sign},.9g}"


def percent(value: float | None, missing: str = "sealed") -> str:
    return missing if value is None or math.isnan(value) else f"{value:.1%}"
