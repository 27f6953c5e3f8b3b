"""The Blend page while its models are being fitted. It is plain HTML, which appears at once."""

from typing import NamedTuple

import numpy as np
from bokeh.palettes import Cividis256

from explorer.inspection.verdicts import supported_decimals, to_decimals
from explorer.pages.blend.compute.standings import Standings
from explorer.plotting.parts.markup import template
from explorer.utils.assets import asset
from explorer.utils.shortening import shorten

_STYLE = f"<style>{asset(__file__, 'assets/standings.css')}</style>"
_HTML = template(asset(__file__, "assets/standings.html"))
_MOST_COMPARED = 16  # models


class _Row(NamedTuple):
    name: str
    kind: str
    text: str
    bar: float = 0.0  # from 0 to 100


def standings_html(standings: Standings) -> str:
    n_finished = len(standings.scores) + len(standings.failed)
    rows = [
        *_scored_rows(standings),
        *(_Row(name, "waiting", "to come") for name in standings.waiting),
        *(_Row(name, "failed", "failed") for name in standings.failed),
    ]
    return _STYLE + _HTML(
        table=shorten(standings.table, 60),
        notes=standings.notes,
        n_finished=n_finished,
        n_models=n_finished + len(standings.waiting),
        measure=standings.measure,
        rows=rows,
        **_shaded(standings),
    )


def _scored_rows(standings: Standings) -> list[_Row]:
    if standings.measure is None:
        return []
    sign = standings.measure.sign
    constant = standings.constant
    best = next(iter(standings.scores.values()))
    decimals = supported_decimals({"score": best, "low": np.nan, "high": np.nan})
    rows = []
    for name, score in standings.scores.items():
        bar = 100 * (score - constant) / (best - constant) if score > constant else 0.0
        rows.append(_Row(name, "model", to_decimals(sign * score, decimals), bar))
    place = sum(score > constant for score in standings.scores.values())
    rows.insert(place, _Row("Constant", "constant", to_decimals(sign * constant, decimals)))
    return rows


def _shaded(standings: Standings) -> dict[str, object]:
    """Each model's correlations with their colours, and the key, as on the finished page."""
    correlations = standings.agreement
    if correlations is None or not 2 <= len(correlations) <= _MOST_COMPARED:
        return {"agreement": []}
    lowest = float(np.nanmin([*correlations.ravel(), 0.99]))

    def shaded(value: float) -> tuple[str, str]:
        if np.isnan(value):
            return "undefined", "transparent"
        return f"{value:z.2f}", Cividis256[round(255 * (min(value, 1) - lowest) / (1 - lowest))]

    cells = [[shaded(value) for value in row] for row in correlations]
    return {
        "agreement": list(zip(standings.scores, cells, strict=True)),
        "key": [shaded(value) for value in (lowest, (1 + lowest) / 2, 1)],
    }
