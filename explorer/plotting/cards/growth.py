"""An ensemble's errors against its number of voters."""

import numpy as np
import pandas as pd
from bokeh.models import FixedTicker, GlyphRenderer, Plot, Range1d, Scatter

from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import DASHED, DOTTED, LINE, Mark
from explorer.plotting.parts.palette import BLUE, GREEN, ORANGE, PURPLE
from explorer.plotting.parts.style import (
    draw,
    new_figure,
    new_line,
    new_source,
    set_range,
    tick_units,
)

CURVES = {
    "training_error": Mark(DASHED, GREEN, "training", "training_error"),
    "out_of_bag_error": Mark(DOTTED, PURPLE, "out-of-bag", "out_of_bag_error"),
    "test_error": Mark(LINE, BLUE, "test", "test_error"),
    "voter_error": Mark(LINE, ORANGE, "one voter alone", "voter_error"),
}
_DASHES = {LINE: "solid", DASHED: "dashed", DOTTED: "dotted"}


def voters_figure(y_label: str) -> Plot:
    """The first few voters change the most, so their axis is logarithmic."""
    plot = new_figure("voters", y_label, x_log=True, x_range=Range1d(1, 10), y_range=Range1d())
    ticks = [step * 10**power for power in range(5) for step in (1, 2, 5)]
    plot.xaxis.ticker = plot.xgrid.ticker = FixedTicker(ticks=ticks)
    return plot


def fit_voters_axis(plot: Plot, n_voters: int) -> None:
    set_range(plot.x_range, 0.95, 1.05 * max(n_voters, 2))


class GrowthCard(Card):
    """Draws those of the `CURVES` that a table from `inspection.growth` has."""

    def __init__(self, caption: str = "") -> None:
        plot = voters_figure("error")
        super().__init__("errors", "Errors", plot, caption)
        self._source = new_source("voters", *CURVES, name="errors")
        self.lines: dict[str, GlyphRenderer] = {}
        for column, mark in CURVES.items():
            # Pinned curves are all grey, so they must differ in their strokes too.
            width = {"test_error": 3, "voter_error": 1.25}.get(column, 2)
            line = new_line("voters", column, mark.colour, width, _DASHES[mark.symbol])
            self.lines[column] = self.trace(self._source, line, column)
        self._single = new_source("voters", "error", "colour")
        draw(plot, self._single, Scatter(x="voters", y="error", fill_color="colour", size=9))

    def show(self, curves: pd.DataFrame, has_classes: bool) -> None:
        errors = curves.reindex(columns=list(CURVES))
        columns = {name: errors[name].to_numpy() for name in CURVES}
        self._source.data = {"voters": curves.index.to_numpy(), **columns}
        known = [name for name in CURVES if name in curves]
        self.update(key=[CURVES[name] for name in known])
        dotted = known if len(curves) == 1 else []  # a line through one point does not show
        self._single.data = {
            "voters": [1] * len(dotted),
            "error": [columns[name][0] for name in dotted],
            "colour": [CURVES[name].colour for name in dotted],
        }
        self.plot.yaxis.axis_label = "error" if has_classes else "mean squared error"
        self.plot.yaxis[0].formatter.args = tick_units(percent=has_classes)
        fit_voters_axis(self.plot, len(curves))
        highest = float(np.nanmax(errors)) or 0.1
        set_range(self.plot.y_range, -0.02 * highest, 1.08 * highest)
