"""Many samples: each bound beside the true error, and how often it fails."""

import numpy as np
from bokeh.models import FixedTicker, Quad, Range1d, Text, VSpan

from explorer.pages.guarantees.board.looks import rivals
from explorer.pages.guarantees.compute.fit import confidence
from explorer.pages.guarantees.compute.samples import GUARANTEE, BoundOnSamples, ManySamples
from explorer.plotting.cards.bounds import GUARANTEE_COLOUR
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, DASHED, DOT, LINE, Mark, Number
from explorer.plotting.parts.palette import GREY, ORANGE, RED
from explorer.plotting.parts.style import (
    draw,
    new_dots,
    new_figure,
    new_line,
    new_source,
    set_range,
)

_HEIGHT = 340
_PLOTTED = {GUARANTEE: ("Guarantee", GUARANTEE_COLOUR), "theorem_1": ("Training C-bound", RED)}


class SamplesBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.points = {key: new_source("risk", "bound", name=f"{key} points") for key in _PLOTTED}
        self.diagonal = new_source("x")
        percents = {
            "x_percent": True,
            "height": _HEIGHT,
            "x_range": Range1d(),
            "y_range": Range1d(),
        }
        self.scatter = new_figure("true error", "bound", y_percent=True, **percents)
        draw(self.scatter, self.diagonal, new_line("x", "x", GREY, 1.5), "truth")
        for key, (_, colour) in _PLOTTED.items():
            dots = new_dots("risk", "bound", colour, 7, fill_alpha=0.7)
            self.trace(self.scatter, self.points[key], dots, key)

        self.bars = new_source("y", "top", "bottom", "rate", "count", "colour", name="failures")
        self.allowed = new_source("x")
        percents |= {"x_range": Range1d(-0.01, 1.25), "y_range": Range1d()}
        self.rates = new_figure("share of samples on which it is too low", **percents)
        self.rates.xaxis.ticker = FixedTicker(ticks=[0, 0.25, 0.5, 0.75, 1])
        self.rates.yaxis.ticker = FixedTicker()
        self.rates.grid.visible = False
        bars = Quad(left=0, right="rate", top="top", bottom="bottom", fill_color="colour")
        bars.line_color = "colour"
        draw(self.rates, self.bars, bars)
        rule = VSpan(x="x", line_color=ORANGE, line_width=2, line_dash="dashed")
        draw(self.rates, self.allowed, rule, "delta")
        counts = Text(x=1.24, y="y", text="count", text_color="#111111", text_font_size="12px")
        counts.update(text_align="right", text_baseline="middle")
        # No theme reaches a glyph, and no one grey can be read on both, so it has a background.
        counts.update(background_fill_color="#ECEDEF", padding=(4, 1), border_radius=4)
        draw(self.rates, self.bars, counts)

        self._cards = (
            Card("against_truth", "Each sample", self.scatter, ""),
            Card(
                "failures",
                "How often each bound fails",
                self.rates,
                "No bar means no failure. A guarantee may fail on a share δ of the samples in the "
                "long run. A bound whose conditions are not met promises nothing.",
                [
                    Mark(AREA, GUARANTEE_COLOUR, "conditions met"),
                    Mark(AREA, RED, "not met"),
                    Mark(DASHED, ORANGE, "δ", "delta"),
                ],
            ),
        )
        self.arrange(*self._cards)

    def show(self, result: ManySamples) -> None:
        self._show_points(result)
        self._show_rates(result)
        self.show_numbers(
            [
                *(_failures(result, key) for key in _PLOTTED),
                Number(
                    "delta",
                    "Risk of failure δ",
                    confidence(1 - result.delta),
                    "The share of samples on which a guarantee may fail, in the long run.",
                ),
            ]
        )

    def _show_points(self, result: ManySamples) -> None:
        shown = {key: result.records[key] for key in _PLOTTED if key in result.records}
        for key, source in self.points.items():
            risks, values = (shown[key].risks, shown[key].values) if key in shown else ([], [])
            source.data = {"risk": risks, "bound": values}
        right = max(0.01, *(record.risks.max() for record in shown.values()))
        top = max(right, *(record.values.max() for record in shown.values()))
        self.diagonal.data = {"x": [0, 1]}
        set_range(self.scatter.x_range, 0, right, pad=0.05)
        set_range(self.scatter.y_range, 0, top, pad=0.04)
        marks = [Mark(DOT, _PLOTTED[key][1], _name(key, r), key) for key, r in shown.items()]
        self._cards[0].update(
            key=[*marks, Mark(LINE, GREY, "bound = true error", "truth")],
            caption="A dot under the line is a bound that failed. Samples are drawn from the "
            f"{result.n_population:,} training rows, so the error on all of those is the true one.",
        )

    def _show_rates(self, result: ManySamples) -> None:
        keys = [GUARANTEE, *rivals(result.records, result.way), "theorem_1"]
        shown = {key: result.records[key] for key in keys if key in result.records}
        if result.way == "holdout":
            shown.pop("holdout" if GUARANTEE in shown else GUARANTEE, None)  # They are the same.
        records = list(shown.values())
        y = np.arange(len(shown))[::-1]
        self.bars.data = {
            "y": y,
            "top": y + 0.3,
            "bottom": y - 0.3,
            "rate": [record.failures / len(record.values) for record in records],
            "count": [_count(record) for record in records],
            "colour": [RED if record.holds is False else GUARANTEE_COLOUR for record in records],
        }
        self.allowed.data = {"x": [result.delta]}
        (axis,) = self.rates.yaxis
        axis.ticker.ticks = y.tolist()
        axis.major_label_overrides = dict(zip(y.tolist(), map(_name, shown, records), strict=True))
        set_range(self.rates.y_range, -0.6, len(shown) - 0.4)


def _name(key: str, record: BoundOnSamples) -> str:
    name = "Guarantee" if key == GUARANTEE else record.label
    return name if record.whole else f"{name} (one class)"


def _count(record: BoundOnSamples) -> str:
    return f"{record.failures} of {len(record.values)}"


def _failures(result: ManySamples, key: str) -> Number:
    explanation = "The samples on which the vote's true error is above this bound."
    label = f"{_PLOTTED[key][0]} fails"
    record = result.records.get(key)
    # "None" would read as a bound that never fails.
    if record is None and key == GUARANTEE:
        return Number(key, label, "No guarantee", "No bound's conditions are met on any sample.")
    if record is None:
        return Number(key, label, "undefined", "This bound has a value on none of the samples.")
    scope = "" if record.whole else "first class against the rest"
    if vacuous := np.sum(record.values >= 1):
        scope = f"{scope} vacuous on {vacuous}".strip()
    return Number(key, label, _count(record), explanation, scope)
