"""Weigh them again: an ensemble's voters, from its own weights towards the least C-bound."""

from functools import partial

import numpy as np
from bokeh.models import Range1d, VSpan

from explorer.inspection.margins import VOTE_BINS
from explorer.pages.grow.compute.weigh import WeighResult
from explorer.pages.grow.headline import weigh_figures
from explorer.pages.grow.settings import GrowSettings
from explorer.plotting.cards.fit import slice_note
from explorer.plotting.cards.margins import MarginsCard
from explorer.plotting.cards.surface import SurfaceCard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, LINE, Mark, Number
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, PURPLE
from explorer.plotting.parts.style import (
    draw,
    new_bars,
    new_figure,
    new_line,
    new_source,
    set_range,
)
from explorer.plotting.parts.voter_axis import VoterAxis, weights_figure
from explorer.utils.shortening import shorten

_CURVES = {"c_bound": PURPLE, "weighing_error": GREEN, "test_error": BLUE}


class WeighBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__(GrowSettings.param.mu_share.label)
        self._envelope = new_source("x", "top", "bottom")
        self._weights = new_source("left", "right", "colour", "voter", "weight", name="weights")
        self.weights = Card(
            "weights",
            "Voter weights",
            weights_figure(self._envelope),
            "The ensemble's own weights are the limits. A negative weight reverses a voter.",
            [Mark(AREA, BLUE, "weight"), Mark(AREA, f"{GREY}66", "allowed: ±P", "prior")],
        )
        self.weights.trace(self._weights, new_bars("weight", "colour"), strong=True)

        ranges = {"x_range": (0, 1.02), "y_range": Range1d(0, 1)}
        plot = new_figure(
            "μ, as a share of the ensemble's", x_percent=True, y_percent=True, **ranges
        )
        caption = "The ensemble is at the right end. A lower C-bound need not lower the test error."
        self.against_mu = Card("against_mu", "Against μ", plot, caption)
        self._curves = new_source("mu_share", *_CURVES, name="curves")
        for column, colour in _CURVES.items():
            self.against_mu.trace(self._curves, new_line("mu_share", column, colour, 2.5), column)
        self._here = new_source("share", name="marker")
        draw(plot, self._here, VSpan(x="share", line_color=GREY, line_width=1.5))

        self.margins = MarginsCard("The narrower the heap at 1, the lower the C-bound.")
        self.surface = SurfaceCard()
        self.arrange(self.weights, self.against_mu, self.margins, self.surface)

    def show(self, result: WeighResult) -> None:
        names = [str(number) for number in range(1, len(result.prior) + 1)]
        axis = VoterAxis.of(names, ["in the order of joining"] * len(names))
        axis.apply(self.weights.plot.xaxis[0], self.weights.plot.x_range)
        self._envelope.data = axis.envelope(result.prior)
        self.frames.move(self._weights, axis.slots(), weight=result.weights)

        rows = "out-of-bag" if result.is_out_of_bag else "training"
        curves = result.curves.reindex(columns=["mu_share", *_CURVES])
        self._curves.data = {name: curves[name].to_numpy() for name in curves}
        self.frames.move(self._here, share=curves["mu_share"].to_numpy())
        highest = np.nanmax(curves[list(_CURVES)]) or 0.1
        set_range(self.against_mu.plot.y_range, -0.02 * highest, 1.08 * highest)
        labels = {
            "c_bound": "C-bound",
            "weighing_error": f"{rows} error",
            "test_error": "test error",
        }
        known = [name for name in _CURVES if name in result.curves]
        self.against_mu.update(
            key=[Mark(LINE, _CURVES[name], labels[name], name) for name in known]
        )

        self.margins.show(VOTE_BINS, result.weighing_shares, result.test_shares, self.frames, rows)
        rings = f"{rows} error" if result.no_test_reason else "test error"
        self.surface.show(result.surface, result.points, self.frames, rings)
        self.surface.update(caption="The shade is the weighted vote." + slice_note(result.surface))
        one_class = f"All of this is for {shorten(result.surface.classes[1], 20)} against the rest."
        self.show_note(one_class if len(result.classes) > 2 else "")
        shares = result.curves["mu_share"].tolist()
        titles = [f"P-MinCq at {100 * share:.3g}% of the ensemble's μ" for share in shares[:-1]]
        titles.append("The ensemble's own weights: drag left to lower μ")
        self.show_frames(titles, result.index, partial(_numbers, result), mu_share=shares)


def _numbers(result: WeighResult, at: int) -> list[Number]:
    row = result.curves.iloc[at].to_dict()
    return [
        Number(figure.column, figure.label, figure.text(row, "sealed"), figure.explanation)
        for figure in weigh_figures(result)
    ]
