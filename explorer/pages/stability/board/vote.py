"""How much a vote moves when a row is left out, driven by the μ slider."""

from functools import partial

import numpy as np

from explorer.pages.stability.board.graph import Histograms, bin_edges
from explorer.pages.stability.compute.vote import VoteStability
from explorer.pages.vote.board.main import mu_labels
from explorer.plotting.parts.board import Card, SliderBoard
from explorer.plotting.parts.markup import AREA, DASHED, DOT, LINE, Mark, Number, percent
from explorer.plotting.parts.palette import BLUE, GREEN, ORANGE, PURPLE, RED
from explorer.plotting.parts.style import (
    draw,
    new_dots,
    new_figure,
    new_line,
    new_source,
    set_range,
)

_HERE = Mark(DOT, RED, "this μ")


class VoteStabilityBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        columns = ("mu", "flipped", "knn", "error", "moved")
        self.curves, self.here = new_source(*columns, name="against mu"), new_source(*columns)
        look = {"x_percent": True, "height": 205}
        self.flips = Histograms(self, "flips", "predictions that change", y_range=(0, 1), **look)
        self.errors = Histograms(self, "error changes", "", y_range=(0, 1), **look)
        self.weights_card = Card(
            "weights_against_mu",
            "Weights and error against μ",
            self._against_mu({"moved": PURPLE, "error": GREEN}),
            "",
        )
        self.arrange(
            Card(
                "flips_against_mu",
                "Predictions changed against μ",
                self._against_mu({"flipped": BLUE, "knn": ORANGE}),
                "The mean share of predictions that change when one training row is left out.",
                (
                    Mark(LINE, BLUE, "vote", "flipped"),
                    Mark(DASHED, ORANGE, "tuned k-NN", "knn"),
                    _HERE,
                ),
            ),
            self.weights_card,
            Card(
                "flips",
                "Predictions changed at this μ",
                self.flips.plot,
                "Bars far to the right are rows on which the model leans heavily.",
                (Mark(AREA, BLUE, "vote", "model"), Mark(AREA, ORANGE, "tuned k-NN", "rival")),
            ),
            Card(
                "error_changes",
                "Error at this μ",
                self.errors.plot,
                "Left of 0, the vote is better without the row.",
                (Mark(AREA, BLUE, "vote", "model"),),
            ),
        )

    def show(self, result: VoteStability) -> None:
        changes = result.changes
        curves = {
            "mu": changes.mus,
            "flipped": changes.flipped.mean(axis=1),
            "knn": np.full(len(changes.mus), changes.knn_flipped.mean()),
            "error": changes.errors,
            "moved": changes.weight_changes.mean(axis=1),
        }
        self.curves.data = curves
        comparable = bool(np.isfinite(curves["moved"]).all())
        key = [Mark(LINE, PURPLE, "weight moved", "moved")] * comparable
        self.weights_card.update(
            key=[*key, Mark(LINE, GREEN, f"{result.probe} error", "error"), _HERE],
            caption="A large μ holds the weights at ±P, where one row can barely move them."
            if comparable
            else "These voters are rebuilt from the rows, so two fits' weights cannot be compared.",
        )
        self.errors.plot.xaxis.axis_label = f"change in {result.probe} error"

        self.frames.move(self.here, **curves)
        for histograms, vote, rival in (
            (self.flips, changes.flipped, changes.knn_flipped),
            (self.errors, changes.error_changes, np.empty(0)),
        ):
            edges = bin_edges(vote, rival)
            counts = np.array([np.histogram(values, edges)[0] for values in vote])
            bins, rivals = histograms.bins(edges), np.histogram(rival, edges)[0]
            if not rival.size:
                bins["middle"] = bins["right"]
            self.frames.move(histograms.source, {**bins, "rival": rivals}, model=counts)
            set_range(histograms.plot.y_range, 0, 1.05 * max(counts.max(), rivals.max()))
        labels, numbers = mu_labels(changes.mus, changes.mu_max), partial(_numbers, result, curves)
        self.show_frames(labels, result.index, numbers, mu=changes.mus.tolist())

    def _against_mu(self, colours: dict[str, str]) -> object:
        plot = new_figure("margin μ", "", x_log=True, y_percent=True, height=205)
        plot.y_range.start = 0
        for column, colour in colours.items():
            if column == "knn":
                draw(plot, self.curves, new_line("mu", column, colour, 2.5, "dashed"), column)
            else:
                self.trace(plot, self.curves, new_line("mu", column, colour, 2.5), column)
                draw(plot, self.here, new_dots("mu", column, RED, 10), column)
        return plot


def _numbers(result: VoteStability, curves: dict[str, np.ndarray], at: int) -> list[Number]:
    changes = result.changes
    return [
        Number("mu", "Margin μ", f"{changes.mus[at]:.3g}", f"Tuning chooses {changes.tuned:.3g}."),
        Number(
            "flipped",
            "Vote's predictions changed",
            percent(curves["flipped"][at]),
            f"The mean over {changes.flipped.shape[1]} refits, each without one training row.",
        ),
        Number(
            "knn",
            "k-NN's predictions changed",
            percent(curves["knn"][at]),
            f"The same for k-NN with k = {changes.k}, chosen by cross-validation.",
        ),
        Number(
            "moved",
            "Weight moved",
            percent(curves["moved"][at], "not comparable"),
            "The mean share of the vote's weight that goes to other voters, or changes sign.",
        ),
        Number(
            "error",
            f"{result.probe.title()} error",
            percent(curves["error"][at]),
            "With every training row: a stable vote need not be a good one.",
        ),
    ]
