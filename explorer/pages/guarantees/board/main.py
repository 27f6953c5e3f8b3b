"""The Guarantees page's figures."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from bokeh.models import (
    Column,
    CustomJS,
    DataRange1d,
    FixedTicker,
    GlyphRenderer,
    Plot,
    Range1d,
    Toggle,
    VSpan,
)

from explorer.pages.guarantees.board.headline import LEAD_CSS, lead_html, numbers
from explorer.pages.guarantees.board.looks import COLOURS, GUARANTEE_COLOUR
from explorer.pages.guarantees.board.table import CSS, bounds_table, shown_bounds, sole_rival
from explorer.pages.guarantees.compute.curves import Guarantees, Sample
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import DASHED, DOT, LINE, RULE, Mark
from explorer.plotting.parts.palette import GREY, RED, as_ink
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    new_dots,
    new_figure,
    new_line,
    new_source,
    set_range,
)

_ROUND_SIZES = [step * 10**power for power in range(4) for step in (1, 2, 3, 5)]
_HEIGHT = 205  # The sentence on top takes some of the usual room.
_MAIN = ("guarantee", "test_error")
_FOLD = 'table.css_classes = cb_obj.active ? ["unfolded"] : []'
_TOGGLE_CSS = f"""
.bk-btn {{ font-size: 12.5px; padding: 1px 8px; color: {as_ink(GUARANTEE_COLOUR)} !important;
  background: none !important; }}
"""
_NO_ROWS_HELD_OUT = {
    "out_of_bag": " At 0% the bound is out of bag; the others hold rows out.",
    False: " At 0% is this vote; the others build on some rows and weigh on the rest.",
}


class _BoundsPlot:
    """The guarantee, the test error and other ``bounds``, with a rule at the current value."""

    def __init__(self, name: str, x_label: str, bounds: Sequence[str], **options: Any) -> None:
        self.columns = (*bounds, *_MAIN)
        self.source, self.rule = new_source("x", *self.columns, name=name), new_source("x")
        self.plot: Plot = new_figure(
            x_label,
            "share of rows wrong",
            y_percent=True,
            x_range=Range1d(1, 2),
            y_range=DataRange1d(start=0, only_visible=True),
            height=_HEIGHT,
            **options,
        )
        draw(self.plot, self.rule, VSpan(x="x", line_color=GREY, line_width=1.5), "here")
        self.lines = {}
        for key, colour in zip(_MAIN, (GUARANTEE_COLOUR, RED), strict=True):
            self.lines[key] = self._line(key, colour, 3 if key == "guarantee" else 2)
            dots = draw(
                self.plot, self.source, new_dots("x", key, colour, 6 if options else 4), key
            )
            dots.level = "overlay"  # or the frame would halve those at 0%
        # On top, or the guarantee would hide the bound that it follows.
        self.lines |= {key: self._line(key, COLOURS[key], 1.5) for key in bounds}
        along = "@x{0%}" if options.get("x_percent") else "@x"
        tips = [("Guarantee", "@guarantee{0.0%}"), ("Test error", "@test_error{0.0%}")]
        add_hover(self.plot, [self.lines["test_error"]], [(x_label, along), *tips], mode="vline")

    def _line(self, column: str, colour: str, width: float) -> GlyphRenderer:
        return draw(self.plot, self.source, new_line("x", column, colour, width), column)

    def dash(self, dashed: Collection[str]) -> None:
        for key, line in self.lines.items():
            line.glyph.line_dash = "dashed" if key in dashed else "solid"

    def frames(self, samples: Sequence[Sample]) -> dict[str, np.ndarray]:
        return {key: np.column_stack([_curve(s, key) for s in samples]) for key in self.columns}


class GuaranteesBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        self.cost = _BoundsPlot("cost", "share of the training rows held out", (), x_percent=True)
        self.by_mu = _BoundsPlot("against mu", "margin μ", list(COLOURS))
        self.by_m = _BoundsPlot("against m", "rows m", list(COLOURS), x_log=True)
        self.by_m.plot.xaxis.ticker = self.by_m.plot.xgrid.ticker = FixedTicker(ticks=_ROUND_SIZES)
        set_range(self.cost.plot.x_range, 0, 1, pad=0.02)
        self.lead = text_block(name="lead", stylesheets=[LEAD_CSS], syncable=False)
        self.table = text_block(name="bounds", stylesheets=[CSS])
        self._formulas = Toggle(
            label="Formulas and sources", margin=(2, 0), stylesheets=[_TOGGLE_CSS]
        )
        self._formulas.js_on_change("active", CustomJS(args={"table": self.table}, code=_FOLD))
        for panel in (self.cost, self.by_mu, self.by_m):
            self.show_when_pinned(panel.plot, *(panel.lines[key] for key in _MAIN))
        self._cards = (
            Card("cost", "What holding out costs", self.cost.plot, ""),
            Card("against_mu", "Against μ", self.by_mu.plot, ""),
            Card(
                "against_m",
                "Against m",
                self.by_m.plot,
                "The vote is refitted on fewer rows. m counts those that pay for the bound.",
            ),
        )
        folded = Column(self._formulas, self.table, sizing_mode="stretch_width")
        caption = "A vacuous bound is one of 100% or more. Every bound assumes independent rows."
        self.arrange(*self._cards, Card("bounds", "The bounds at this μ", folded, caption))
        self.root.children = [self.lead, *self.root.children]

    def show(self, result: Guarantees) -> None:
        current = result.current
        self._describe(result)
        sizes = np.array([sample.m for sample in result.samples])
        self.by_mu.source.data = {"x": current.mus} | {
            key: _curve(current, key) for key in self.by_mu.columns
        }
        self.by_m.rule.data, self.cost.rule.data = {"x": [current.m]}, {"x": [current.held_out]}
        set_range(self.by_mu.plot.x_range, 0, current.mus[-1], pad=0.02)
        set_range(self.by_m.plot.x_range, sizes.min() / 1.1, sizes.max() * 1.1)
        shares = [split.held_out for split in result.splits]
        self.frames.move(self.by_mu.rule, x=current.mus)
        self.frames.move(self.by_m.source, {"x": sizes}, **self.by_m.frames(result.samples))
        self.frames.move(self.cost.source, {"x": shares}, **self.cost.frames(result.splits))
        mus, labels = current.mus.tolist(), [f"μ = {mu:.3g}" for mu in current.mus]
        mus[result.tuned_index] = "auto"
        labels[result.tuned_index] += " (tuned)"
        texts = {self.lead: partial(lead_html, result), self.table: partial(bounds_table, result)}
        self.show_frames(labels, result.index, partial(numbers, result), texts, mu=mus)

    def _style_numbers(self, rules: dict[str, list[str]]) -> None:
        """The sentence is withheld or hidden with the number that it repeats."""
        super()._style_numbers(rules)
        self.lead.stylesheets = [*self.headline.stylesheets, LEAD_CSS]

    def _describe(self, result: Guarantees) -> None:
        """Choose each plot's curves, with their keys and captions."""
        bounds, others = result.current.bounds, _other_curves(result)
        dashed = [key for key in others if not bounds[key].holds]
        captions = (
            "Rows held out prove more, but leave fewer to learn from. Fix the share beforehand: "
            "the lowest point is partly luck." + _NO_ROWS_HELD_OUT.get(result.way, ""),
            "You may pick any μ: a guarantee holds for all of them at once."
            + " It dips at the tuned μ, which has half of δ to itself." * (result.way == "holdout")
            + " Dashed curves are no guarantee." * bool(dashed),
            None,
        )
        plots: Any = (
            (self.cost, result.splits, [], "this split"),
            (self.by_mu, [result.current], others, "this μ"),
            (self.by_m, result.samples, others if result.is_classic else [], "this sample"),
        )
        for card, caption, (panel, samples, drawn, here) in zip(
            self._cards, captions, plots, strict=True
        ):
            panel.dash(dashed)
            key = [
                *_main_key(result, samples),
                *(
                    Mark(DASHED if k in dashed else LINE, COLOURS[k], bounds[k].label, k)
                    for k in drawn
                ),
                Mark(RULE, GREY, here, "here"),
            ]
            card.update(key=key, caption=caption)


def _curve(sample: Sample, key: str) -> np.ndarray:
    if key in _MAIN:
        return sample.risk if key == "guarantee" else sample.test_error
    return sample.bounds[key].value if key in sample.bounds else sample.mus * np.nan


def _other_curves(result: Guarantees) -> list[str]:
    """One plot never mixes the whole classifier with one class against the rest."""
    bounds = result.current.bounds
    keys = [*shown_bounds(result), *["test_set"] * result.is_classic, "theorem_1"]
    return [
        key
        for key in keys
        if key != sole_rival(result)
        and bounds[key].whole == bounds["test_set"].whole
        and not np.isnan(bounds[key].value).all()
    ]


def _main_key(result: Guarantees, samples: Sequence[Sample]) -> list[Mark]:
    scope = f", {result.one_class}" if result.is_classic and result.one_class else ""
    quoted = [sample.bounds[sample.guarantee] for sample in samples if sample.guarantee]
    name = "Guarantee" if all(bound.holds for bound in quoted) else "Conditional bound"
    marks = [Mark(LINE, GUARANTEE_COLOUR, name + scope, "guarantee")] * bool(quoted)
    return marks + [Mark(DOT, RED, "Test error" + scope, "test_error")] * (not result.missing)
