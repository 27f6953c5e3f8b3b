"""Each bound's value, whether it is a guarantee, and its formula with the live numbers in it."""

import math
from dataclasses import dataclass

import numpy as np

from explorer.pages.guarantees.board.looks import rivals
from explorer.pages.guarantees.compute.curves import Guarantees
from explorer.pages.guarantees.compute.fit import confidence
from explorer.plotting.cards.bounds import COLOURS, GUARANTEE_COLOUR
from explorer.plotting.parts.markup import percent, template
from explorer.plotting.parts.palette import GREEN, GREY, ORANGE, RED, as_ink
from explorer.utils.assets import asset
from explorer.votes.bounds.catalogue import BOUNDS
from explorer.votes.bounds.results import Bound

CSS = asset(__file__, "assets/bounds_table.css")
_SYMBOLS = (
    "m₁, m₂: mean and mean square of the m weighing rows' margins. r: one voter's mean error. "
    "d: how often two disagree. e: how often both err. K, KL: how far the weights are from the "
    "prior. kl⁺(a, t): the largest p with kl(a‖p) ≤ t; a raised + or − bounds a figure that way. "
    "ξ ≤ 2√m. ε = √(2 ln(4√m/δ)/m), and ε₁, ε₂ grow with the rows that a voter stores. "
)
_TABLE = template("""
<table>{% for row in rows %}<tbody data-id="{{ row.key }}">
  <tr>
    <td><b class="swatch" aria-hidden="true" style="color:{{ row.colour }}">■</b>
      {{ " " }}{{ row.label }}</td>
    <td class="live">{{ row.value }}</td>
    <td class="status" style="color:{{ as_ink(row.status[1]) }}">{{ row.status[0] }}</td>
  </tr>
  {% if row.formula %}<tr class="formula"><td colspan="3">{{ row.formula }}
    {% if row.live %}<br>= <span class="numbers-in">{{ row.live }}</span>{% endif %}
    {% if row.source %}<br><i>{{ row.source }}</i>{% endif %}</td></tr>{% endif %}
  {% if row.reason %}<tr><td class="reason" colspan="3">{{ row.reason }}</td></tr>{% endif %}
</tbody>{% endfor %}</table>
<p class="formula">{{ symbols }}</p>""")


@dataclass(frozen=True)
class _Row:
    key: str
    label: str
    colour: str
    value: str
    status: tuple[str, str]
    formula: str
    live: str
    source: str
    reason: str


def bound_text(value: float, missing: str = "undefined") -> str:
    return "vacuous" if value >= 1 else percent(value, missing)


def bounds_table(result: Guarantees, at: int) -> str:
    """The table at one stop of the slider. A reason that repeats the one above is left out."""
    bounds = result.current.bounds
    parts = shown_bounds(result)
    first = sole_rival(result) or result.guarantee
    rows = []
    previous = ""
    for key in dict.fromkeys(filter(None, [first, *parts, "test_set", "theorem_1"])):
        rows.append(_row(result, key, at, previous))
        previous = bounds[key].reason
    symbols = _SYMBOLS + " ".join(dict.fromkeys(BOUNDS[key].symbols for key in parts))
    return _TABLE(rows=rows, symbols=symbols, as_ink=as_ink)


def shown_bounds(result: Guarantees) -> list[str]:
    """Those that the quoted bound is chosen among, or would be if their conditions held."""
    bounds = result.current.bounds
    keys = rivals(bounds, result.way)
    classic = {*bounds["best"].terms, "theorem_3"}
    return [key for key in keys if key in classic] if result.is_classic else keys


def _parts(bound: Bound, key: str) -> list[str]:
    """The bounds of which this one is the least."""
    return [name for name in bound.terms if name in BOUNDS] or [key]


def _row(result: Guarantees, key: str, at: int, previous: str) -> _Row:
    bound = result.current.bounds[key]
    value = bound.value[at]
    terms = {name: v[at] if isinstance(v, np.ndarray) else v for name, v in bound.terms.items()}
    reason = "" if bound.reason == previous else bound.reason
    formula = live = source = ""
    if declared := BOUNDS.get("holdout" if key == "test_set" else key):
        formula = declared.formula
        source = declared.source
        live = "" if math.isnan(value) else declared.live.format(**terms)
    parts = _parts(bound, key)
    if key == "tightest":
        formula = f"min(the {len(parts)} below, each at δ/{len(parts)})"
        live = f"min({', '.join(f'{terms[name]:.4f}' for name in parts)})"
    if len(parts) > 1:
        reason += (
            f" Picking the lowest of {len(parts)} bounds gives {len(parts)} chances to be unlucky, "
            f"so each is taken at {100 * (1 - result.delta / len(parts)):.4g}% confidence in place "
            f"of {confidence(result.delta)}. That is why this can exceed the lowest below."
        )
    if key == "tightest" and not all(result.current.bounds[name].whole for name in parts):
        reason += " Each is also summed over the classes, to cover the whole classifier."
    return _Row(
        key=key,
        label=bound.label + ("" if bound.whole else f" ({result.one_class})"),
        colour=GUARANTEE_COLOUR if key in (result.guarantee, sole_rival(result)) else COLOURS[key],
        value=bound_text(value, result.missing if key == "test_set" else "undefined"),
        status=_status(bound, value),
        formula=formula,
        live=live,
        source=source,
        reason=reason,
    )


def sole_rival(result: Guarantees) -> str | None:
    """The bound that the guarantee merely repeats, if any."""
    bounds = result.current.bounds
    quoted = result.guarantee
    if quoted is None:
        return None
    (first, *others) = _parts(bounds[quoted], quoted)
    return first if not others and bounds[first].whole == bounds[quoted].whole else None


def _status(bound: Bound, value: float) -> tuple[str, str]:
    """A tick is only for a bound that both holds and says something."""
    if bound.holds is False:
        return "✗ no guarantee", RED
    if percent(value) == "100.0%":
        return "says nothing", GREY
    return ("✓ guarantee", GREEN) if bound.holds else ("? depends", ORANGE)
