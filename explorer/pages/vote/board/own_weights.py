"""The Vote page's main figures for weights that are not the program's, and so have no μ."""

import numpy as np
from bokeh.models import FactorRange, Range1d

from explorer.pages.vote.board.main import VoteBoard
from explorer.pages.vote.compute.path import VoteResult
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, Mark
from explorer.plotting.parts.palette import GREEN, PURPLE
from explorer.plotting.parts.style import add_hover, new_dots, new_figure, new_source, set_range


class OwnWeightsBoard(VoteBoard):
    def order_cards(self) -> list[Card]:
        self.figures = new_source("figure", "value", "colour", name="figures")
        plot = new_figure("", x_percent=True, x_range=Range1d(0, 1), y_range=FactorRange())
        dots = self.trace(plot, self.figures, new_dots("value", "figure", "colour", 11))
        add_hover(plot, [dots], [("", "@figure: @value{0.0%}")])
        key = (Mark(AREA, PURPLE, "C-bound"), Mark(AREA, GREEN, "error"))
        self.figures_card = Card("figures", "Training and held out", plot, "", key)
        return [self.weights, self.figures_card, self.margins, self.surface]

    def show(self, result: VoteResult) -> None:
        super().show(result)
        self.weights.update(
            caption="These weights need not stay within ±P. A bound pays for how far they stray."
        )
        self.margins.plot.xaxis.axis_label = "margin of a row, in units of |mean margin|"
        self._show_figures(result)

    def _show_figures(self, result: VoteResult) -> None:
        figures = [
            ("C-bound, training", result.c_bound[0], PURPLE),
            ("C-bound, cross-validated", result.cv_c_bound[0], PURPLE),
            ("error, training", result.training_error[0], GREEN),
            ("error, cross-validated", result.cv_class_error[0], GREEN),
        ]
        names, values, colours = zip(*(row for row in figures if np.isfinite(row[1])), strict=True)
        self.figures.data = {"figure": names, "value": values, "colour": colours}
        plot = self.figures_card.plot
        plot.y_range.factors = list(names[::-1])
        set_range(plot.x_range, -0.01, 1.1 * max(*values, 0.1))
        caption = (
            "Training figures flatter a vote. Cross-validation weighs it anew without each fold."
        )
        if np.isnan(result.cv_c_bound[0]):
            caption = "Training figures flatter a vote, and these weights were not cross-validated."
        self.figures_card.update(caption=caption)
