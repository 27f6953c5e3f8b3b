"""The Guarantees page's figures."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from bokeh.models import (
    Column,
    CustomJS,
    FixedTicker,
    Toggle,
)

from explorer.pages.guarantees.board.headline import LEAD_CSS, lead_html, numbers
from explorer.pages.guarantees.board.table import CSS, bounds_table, shown_bounds, sole_rival
from explorer.pages.guarantees.compute.curves import Guarantees, Sample
from explorer.plotting.cards.bounds import COLOURS, GUARANTEE_COLOUR, MAIN_CURVES, BoundsCard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import DASHED, DOT, LINE, RULE, Mark
from explorer.plotting.parts.palette import GREY, RED
from explorer.plotting.parts.style import (
    set_range,
)
from explorer.utils.assets import asset

_ROUND_SIZES = [step * 10**power for power in range(4) for step in (1, 2, 3, 5)]
_FOLD = asset(__file__, "assets/fold_formulas.js")
_TOGGLE_CSS = asset(__file__, "assets/formulas_toggle.css")
_NO_ROWS_HELD_OUT = {
    "out_of_bag": " At 0% the bound is out of bag; the others hold rows out.",
    False: " At 0% is this vote; the others build on some rows and weigh on the rest.",
}


class GuaranteesBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        held_out = "share of the training rows held out"
        self.cost = BoundsCard("cost", "What holding out costs", held_out, {}, x_percent=True)
        self.by_mu = BoundsCard("against_mu", "Against μ", "margin μ", COLOURS, dot_size=4)
        self.by_m = BoundsCard("against_m", "Against m", "rows m", COLOURS, x_log=True)
        self.by_m.update(
            caption="The vote is refitted on fewer rows. m counts those that pay for the bound."
        )
        self.by_m.plot.xaxis.ticker = self.by_m.plot.xgrid.ticker = FixedTicker(ticks=_ROUND_SIZES)
        set_range(self.cost.plot.x_range, 0, 1, pad=0.02)
        self.lead = text_block(name="lead", stylesheets=[LEAD_CSS], syncable=False)
        self.header.style_like_numbers(self.lead)  # The sentence repeats the guarantee.
        self.table = text_block(name="bounds", stylesheets=[CSS])
        self._formulas = Toggle(
            label="Formulas and sources", margin=(2, 0), stylesheets=[_TOGGLE_CSS]
        )
        self._formulas.js_on_change("active", CustomJS(args={"table": self.table}, code=_FOLD))
        folded = Column(self._formulas, self.table, sizing_mode="stretch_width")
        caption = "A vacuous bound is one of 100% or more. Every bound assumes independent rows."
        self.arrange(
            self.cost,
            self.by_mu,
            self.by_m,
            Card("bounds", "The bounds at this μ", folded, caption),
        )
        self.root.children = [self.lead, *self.root.children]

    def show(self, result: Guarantees) -> None:
        current = result.current
        self._describe(result)
        sizes = np.array([sample.m for sample in result.samples])
        self.by_mu.source.data = {"x": current.mus} | {
            key: _curve(current, key) for key in self.by_mu.columns
        }
        self.by_m.rule.data = {"x": [current.m]}
        self.cost.rule.data = {"x": [current.held_out]}
        set_range(self.by_mu.plot.x_range, 0, current.mus[-1], pad=0.02)
        set_range(self.by_m.plot.x_range, sizes.min() / 1.1, sizes.max() * 1.1)
        shares = [split.held_out for split in result.splits]
        self.frames.move(self.by_mu.rule, x=current.mus)
        self.frames.move(self.by_m.source, {"x": sizes}, **_frames(self.by_m, result.samples))
        self.frames.move(self.cost.source, {"x": shares}, **_frames(self.cost, result.splits))
        mus = current.mus.tolist()
        labels = [f"μ = {mu:.3g}" for mu in current.mus]
        mus[result.tuned_index] = "auto"
        labels[result.tuned_index] += " (tuned)"
        texts = {self.lead: partial(lead_html, result), self.table: partial(bounds_table, result)}
        self.show_frames(labels, result.index, partial(numbers, result), texts, mu=mus)

    def _describe(self, result: Guarantees) -> None:
        """Choose each plot's curves, with their keys and captions."""
        bounds = result.current.bounds
        others = _other_curves(result)
        dashed = [key for key in others if not bounds[key].holds]
        by_m_curves = others if result.is_classic else []
        for card, samples, drawn, here in (
            (self.cost, result.splits, [], "this split"),
            (self.by_mu, (result.current,), others, "this μ"),
            (self.by_m, result.samples, by_m_curves, "this sample"),
        ):
            card.set_dashes(dict.fromkeys(dashed, "dashed"))
            key = _main_key(result, samples)
            for name in drawn:
                symbol = DASHED if name in dashed else LINE
                key.append(Mark(symbol, COLOURS[name], bounds[name].label, name))
            card.update(key=[*key, Mark(RULE, GREY, here, "here")])

        self.cost.update(
            caption="Rows held out prove more, but leave fewer to learn from. Fix the share "
            "beforehand: the lowest point is partly luck." + _NO_ROWS_HELD_OUT.get(result.way, "")
        )
        caption = "You may pick any μ: a guarantee holds for all of them at once."
        if result.way == "holdout":
            caption += " It dips at the tuned μ, which has half of δ to itself."
        if dashed:
            caption += " Dashed curves are no guarantee."
        self.by_mu.update(caption=caption)


def _frames(card: BoundsCard, samples: Sequence[Sample]) -> dict[str, np.ndarray]:
    """Each of the card's curves, of shape (stops, samples)."""
    return {
        key: np.column_stack([_curve(sample, key) for sample in samples]) for key in card.columns
    }


def _curve(sample: Sample, key: str) -> np.ndarray:
    if key in MAIN_CURVES:
        return sample.risk if key == "guarantee" else sample.test_error
    return sample.bounds[key].value if key in sample.bounds else sample.mus * np.nan


def _other_curves(result: Guarantees) -> list[str]:
    """One plot never mixes the whole classifier with one class against the rest."""
    bounds = result.current.bounds
    keys = [*shown_bounds(result)]
    if result.is_classic:
        keys.append("test_set")
    keys.append("theorem_1")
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
    marks = []
    if quoted:
        marks.append(Mark(LINE, GUARANTEE_COLOUR, name + scope, "guarantee"))
    if not result.missing:
        marks.append(Mark(DOT, RED, "Test error" + scope, "test_error"))
    return marks
