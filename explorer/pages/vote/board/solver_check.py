"""The path's answer beside CVXPY's, and Proposition 1 at work."""

import numpy as np
from bokeh.models import Plot, Scatter

from explorer.pages.vote.board.main import mu_number
from explorer.pages.vote.compute.details import CheckResult
from explorer.plotting.cards.weights import BAND
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import AREA, DASHED, DOT, Mark, Number, table_html
from explorer.plotting.parts.palette import BLUE, GREY, ORANGE
from explorer.plotting.parts.style import draw, new_bars, new_dots, new_figure, new_line, new_source
from explorer.plotting.parts.voter_axis import VoterAxis, weights_figure


class CheckBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        columns = ("left", "right", "middle", "path", "cvxpy", "plain", "aligned")
        self.weights = new_source(*columns, name="solvers")
        self.envelope = new_source("x", "top", "bottom")
        self.margins = new_source("path", "cvxpy")
        self.table = text_block()
        self._plots = [self._pair("path", "cvxpy"), self._pair("aligned", "plain")]
        margins = new_figure("margin by the path", "margin by CVXPY")
        draw(margins, self.margins, new_line("path", "path", GREY, 1, "dashed"))
        draw(margins, self.margins, new_dots("path", "cvxpy", BLUE, 5))
        self.arrange(
            Card(
                "weights",
                "Weights",
                self._plots[0],
                "Voters that agree on every training row can trade weight, so weights may differ.",
                (Mark(AREA, BLUE, "path", "path"), Mark("✕", ORANGE, "CVXPY", "cvxpy"), BAND),
            ),
            Card(
                "margins",
                "Training margins",
                margins,
                "Margins are unique, so two right answers put every row on the diagonal.",
                (Mark(DOT, BLUE, "row"), Mark(DASHED, GREY, "equal")),
            ),
            Card(
                "proposition_1",
                "Proposition 1",
                self._plots[1],
                "A plain vote of the strongest voters, shrunk to fit ±P: no vote is out of reach.",
                (
                    Mark("✕", ORANGE, "plain vote", "plain"),
                    Mark(AREA, BLUE, "aligned", "aligned"),
                    BAND,
                ),
            ),
            Card(
                "side_by_side",
                "Side by side",
                self.table,
                "The path's time is for every μ at once; CVXPY's is for this μ alone.",
            ),
        )

    def show(self, result: CheckResult) -> None:
        stops = result.stops
        axis = VoterAxis.of(stops.voter_names, stops.voter_families)
        for plot in self._plots:
            axis.apply(plot.xaxis[0], plot.x_range)
        self.envelope.data = axis.envelope(stops.prior)
        self.weights.data = {
            **axis.slots(),
            "middle": (axis.edges[:-1] + axis.edges[1:]) / 2,
            "path": result.path.weights,
            "cvxpy": result.cvxpy.weights,
            "plain": np.where(result.plain.weights == 0, np.nan, result.plain.weights),
            "aligned": result.aligned.weights,
        }
        order = np.argsort(result.path.margins)
        self.margins.data = {
            "path": result.path.margins[order],
            "cvxpy": result.cvxpy.margins[order],
        }
        answers = {
            "Margin path": result.path,
            "CVXPY with Clarabel": result.cvxpy,
            "Plain vote": result.plain,
            "Plain vote, aligned": result.aligned,
        }
        self.table.text = table_html(
            ["", "C-bound", "Mean margin", "Time"],
            [
                (
                    name,
                    f"{answer.c_bound:.8f}",
                    f"{answer.margins.mean():.6g}",
                    "" if np.isnan(answer.seconds) else f"{1000 * answer.seconds:.1f} ms",
                )
                for name, answer in answers.items()
            ],
        )
        mu = stops.mus[stops.index]
        gap = np.abs(result.path.margins - result.cvxpy.margins).max()
        self.show_numbers(
            [
                mu_number(stops, stops.index),
                Number(
                    "path_c_bound",
                    "C-bound by the path",
                    f"{result.path.c_bound:.6f}",
                    "From the exact homotopy that every page uses.",
                ),
                Number(
                    "cvxpy_c_bound",
                    "C-bound by CVXPY",
                    f"{result.cvxpy.c_bound:.6f}",
                    "From the paper's quadratic program, given to a general solver.",
                ),
                Number(
                    "gap",
                    "Largest gap in margins",
                    f"{gap / mu:.0e} μ",
                    "The most that any training row's margin differs between the two answers.",
                ),
            ]
        )

    def _pair(self, bars: str, crosses: str) -> Plot:
        plot = weights_figure(self.envelope)
        self.trace(plot, self.weights, new_bars(bars, BLUE), bars)
        cross = Scatter(x="middle", y=crosses, marker="x", size=7, line_color=ORANGE, line_width=2)
        draw(plot, self.weights, cross, crosses)
        return plot
