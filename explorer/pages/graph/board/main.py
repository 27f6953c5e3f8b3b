"""The Graph page's main figures: the tree, replayed step by step."""

from functools import partial

import numpy as np
from bokeh.models import InlineStyleSheet, Range1d, Slope

from explorer.pages.graph.board.node import NodeCard
from explorer.pages.graph.board.tree import ReplayTreeCard
from explorer.pages.graph.compute.fit import GRAPH_NAME, GraphScores
from explorer.pages.graph.compute.importance import GraphImportance
from explorer.pages.graph.compute.replay import Replay
from explorer.plotting.cards.importance import ShufflingBoard
from explorer.plotting.cards.training import TrainingCard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import DOT, Mark, Number, significant, slug
from explorer.plotting.parts.palette import BLUE, GREY
from explorer.plotting.parts.style import (
    draw,
    new_dots,
    new_figure,
    new_source,
    set_range,
)
from explorer.utils.assets import asset

RIVALS = {
    "Least squares": "No linear model, so no linear graph, has a lower training error.",
    "Ridge": "Least squares with a penalty chosen by leave-one-out.",
    "Linear SVR": "The paper's baseline, with C chosen by cross-validation.",
    "RBF SVR": "A non-linear SVR, with C and γ chosen by cross-validation.",
}
_THREE_COLUMNS = asset(__file__, "assets/three_columns.css")


def figure(value: float, missing: str = "sealed") -> str:
    return missing if np.isnan(value) else significant(value, 4)


def score_numbers(scores: GraphScores, graph: tuple[float, float] | None = None) -> list[Number]:
    """The graph's training and test errors, or ``graph`` in their place, then its rivals'."""
    training, test = graph or (scores.training[GRAPH_NAME], scores.test[GRAPH_NAME])
    return [
        Number(
            "training_mse",
            "Graph training MSE",
            figure(training),
            "Mean squared error on the rows it learned from.",
        ),
        Number(
            "test_mse",
            "Graph test MSE",
            figure(test, scores.no_test_reason),
            "The same on unseen rows; compare the four beside it.",
        ),
        *(
            Number(
                slug(name),
                name,
                figure(scores.test[name], scores.no_test_reason),
                f"Test MSE; training MSE {figure(scores.training[name])}. {about}",
                "test MSE",
            )
            if name in scores.test
            else Number(slug(name), name, "…", f"Still being tuned. {about}", "test MSE")
            for name, about in RIVALS.items()
        ),
    ]


class GraphBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Training step", playable=True)
        self.node = NodeCard()
        self.tree = ReplayTreeCard(self.node.chooser)
        self.node.follow(self.tree.nodes, self.tree.inspected)
        self.predictions = new_source("actual", "start", "predicted", name="predictions")
        self.errors_card = TrainingCard()
        self.predictions_card = self._predictions_card()
        self.arrange(self.tree, self.node.card, self.errors_card, self.predictions_card)
        grid = self.root.children[-1]
        grid.stylesheets = [*grid.stylesheets, InlineStyleSheet(css=_THREE_COLUMNS, syncable=False)]

    def show(self, result: Replay) -> None:
        self.tree.show_replay(result, self.frames)
        least_squares = result.scores.training["Least squares"] if result.linear else None
        self.errors_card.show(result.history, least_squares)
        self.errors_card.mark_steps(result.steps, self.frames)
        start = {"actual": result.actual, "start": result.predicted[0]}
        self.frames.move(self.predictions, start, predicted=result.predicted)
        plot = self._predictions_plot
        set_range(plot.x_range, result.actual.min(), result.actual.max(), 0.05)
        set_range(plot.y_range, result.predicted.min(), result.predicted.max(), 0.05)
        untested = result.scores.no_test_reason
        rows = "Training rows, with no test rows to look at" if untested else "Test rows"
        self.predictions_card.update(caption=f"{rows}. A perfect model lies on the dashed line.")

        labels = [_label(result, step) for step in result.steps]
        steps = [*result.steps[:-1].tolist(), -1]
        self.show_frames(labels, result.index, partial(_numbers, result), step=steps)
        self.node.show(result)
        self.show_note(_why_untouched(result), tells="retrained")

    def _predictions_card(self) -> Card:
        plot = new_figure("actual", "predicted", height=203, x_range=Range1d(), y_range=Range1d())
        self._predictions_plot = plot
        plot.xaxis.ticker.desired_num_ticks = 4
        plot.add_layout(Slope(gradient=1, y_intercept=0, line_color=GREY, line_dash="dashed"))
        dots = new_dots("actual", "start", GREY, 4, fill_alpha=0.6)
        draw(plot, self.predictions, dots, "start")
        self.trace(plot, self.predictions, dots.clone(y="predicted", fill_color=BLUE), "now")
        key = (Mark(DOT, GREY, "at the start", "start"), Mark(DOT, BLUE, "now", "now"))
        return Card("predictions", "Predicted against actual", plot, "", key)


class GraphImportanceBoard(ShufflingBoard):
    def show(self, result: GraphImportance) -> None:
        self.show_numbers(score_numbers(result.scores))
        self.show_columns(result.columns, "rise in MSE", result.tested)


def _why_untouched(result: Replay) -> str:
    if result.history.accepted.any():
        return ""
    note = "No node kept a candidate, so the graph is still the shallow model that it started as."
    if result.training == "loss_optimised":
        note += (
            " That is a finding: a converged model is already near its best, and Algorithm 2's "
            "candidates, scaled by a fixed share, fit no better. Rescaled picks the best scale."
        )
    return note


def _label(result: Replay, step: int) -> str:
    history = result.history
    if step == 0:
        return "Start: no node has been retrained yet"
    sweep = history.sweep[step]
    node = history.node[step]
    where = f"sweep {sweep}, node {node}" if sweep else "the root reads all features"
    verdict = "kept" if history.accepted[step] else "rejected"
    judged = "training" if np.isnan(history.held_out[step]) else "out-of-fold"
    outcome = f"candidate {verdict} ({judged} MSE {figure(history.candidate[step])})"
    if np.isnan(history.candidate[step]):
        outcome = "skipped, as it has no effect on the root"
    last = len(history.node) - 1
    label = f"Step {step} of {last}, {where}: {outcome}"
    return f"Finished. {label}" if step == last else label


def _numbers(result: Replay, frame: int) -> list[Number]:
    step = result.steps[frame]
    errors = result.history.training[step], result.history.test[step]
    retrained = Number(
        "retrained",
        "Nodes retrained",
        f"{np.isfinite(result.gains[frame]).sum()} of {len(result.nodes)}",
        "Nodes that have kept a candidate so far. The paper reports about one in three.",
    )
    return [*score_numbers(result.scores, errors), retrained]
