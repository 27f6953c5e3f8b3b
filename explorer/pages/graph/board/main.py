"""The Graph page's main figures: the tree, replayed step by step."""

from functools import partial

import numpy as np
from bokeh.models import InlineStyleSheet, Range1d, Scatter, Segment, Slope, Span, Step

from explorer.pages.graph.board.node import NodeCard
from explorer.pages.graph.board.tree import TreePlot
from explorer.pages.graph.compute.fit import GRAPH_NAME, GraphScores
from explorer.pages.graph.compute.importance import ImportanceResult
from explorer.pages.graph.compute.replay import Replay
from explorer.plotting.cards.importance import ShufflingBoard
from explorer.plotting.parts.board import Card, SliderBoard
from explorer.plotting.parts.markup import DASHED, DOT, LINE, Mark, Number, significant, slug
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    new_dots,
    new_figure,
    new_source,
    set_range,
)

RIVALS = {
    "Least squares": "No linear model, so no linear graph, has a lower training error.",
    "Ridge": "Least squares with a penalty chosen by leave-one-out.",
    "Linear SVR": "The paper's baseline, with C chosen by cross-validation.",
    "RBF SVR": "A non-linear SVR, with C and γ chosen by cross-validation.",
}
_MOST_MARKS = 80  # beyond this many steps, the rejected candidates would bury the curves
_THREE_COLUMNS = """
:host { grid-template-columns:
  repeat(auto-fit, minmax(min(100%, max(300px, 26%)), 1fr)) !important; }
"""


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
        self.tree = TreePlot(self.node.chooser)
        self.node.follow(self.tree.nodes, self.tree.inspected)
        self.predictions = new_source("actual", "start", "predicted", name="predictions")
        self.errors = new_source("step", "training", "held_out", "test", name="errors")
        self.candidates = new_source(
            "step", "error", "shown", "colour", "marker", "node", name="candidates"
        )
        self.marker = new_source("step", "low", "high", name="marker")
        self.errors_card, self.predictions_card = self._errors_card(), self._predictions_card()
        self.arrange(self.tree.card, self.node.card, self.errors_card, self.predictions_card)
        grid = self.root.children[-1]
        grid.stylesheets = [*grid.stylesheets, InlineStyleSheet(css=_THREE_COLUMNS, syncable=False)]

    def show(self, result: Replay) -> None:
        self.tree.show(result, self.frames)
        self._show_errors(result)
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

    def _show_errors(self, result: Replay) -> None:
        history = result.history
        steps = np.arange(len(history.training))
        curves = {"training": history.training, "held_out": history.held_out, "test": history.test}
        # Each error is drawn relative to its own start, or a large test error would flatten all.
        curves = {name: values / (values[0] or 1.0) for name, values in curves.items()}
        self.errors.data = {"step": steps, **curves}
        judged_out_of_fold = bool(np.isfinite(history.held_out).any())
        start = (history.held_out if judged_out_of_fold else history.training)[0] or 1.0
        candidates, least = (
            history.candidate / start,
            result.scores.training["Least squares"] / start,
        )
        self._floor.location = least
        values = np.concatenate([*curves.values(), [least] * result.linear])
        low, high = np.nanmin(values), np.nanmax(values)
        room = (high - low) or abs(high) or 1.0
        set_range(self._errors_plot.x_range, 0, steps[-1], 0.04)
        crowded = len(steps) > _MOST_MARKS
        if crowded:
            candidates = np.where(history.accepted, candidates, np.nan)
        high = min(np.nanmax([high, *candidates]), high + 0.4 * room)
        set_range(axis := self._errors_plot.y_range, low, high, 0.08)
        self.frames.move(self.marker, {"low": [axis.start], "high": [axis.end]}, step=result.steps)
        beyond = candidates > high
        self.candidates.data = {
            "step": steps,
            "node": history.node,
            "error": history.candidate,
            "shown": np.minimum(candidates, high),
            "colour": np.where(history.accepted, GREEN, RED).tolist(),
            "marker": np.select([history.accepted, beyond], ["circle", "triangle"], "x").tolist(),
        }
        self._dots.glyph.size = 3 if crowded else 7

        key = [Mark(LINE, BLUE, "training", "training")]
        key += [Mark(LINE, PURPLE, "out of fold", "held_out")] * judged_out_of_fold
        key += [Mark(LINE, ORANGE, "test", "test")] * (not result.scores.no_test_reason)
        key += [Mark(DOT, GREEN, "kept", "candidates")]
        key += [Mark("✕", RED, "rejected", "candidates")] * (not crowded)
        key += [Mark("▲", RED, "off the scale", "candidates")] * bool(beyond.any())
        key += [Mark(DASHED, GREY, "least squares, training", "least_squares")] * result.linear
        caption = "Each mark is the training error that one node's candidate would give."
        if judged_out_of_fold:
            caption = "A candidate is kept only if it clearly lowers the out-of-fold error."
        elif result.linear:
            caption += " No linear graph's training error falls below least squares'."
        if crowded:
            caption += f" The {(~history.accepted[1:]).sum():,} rejected ones are not drawn."
        self.errors_card.update(key=key, caption=caption)

    def _errors_card(self) -> Card:
        plot = new_figure(
            "step", "MSE ÷ start", y_percent=True, height=185, x_range=Range1d(), y_range=Range1d()
        )
        self._errors_plot = plot
        self._floor = Span(dimension="width", line_color=GREY, line_dash="dashed", line_width=2)
        self._floor.tags = ["least_squares"]
        plot.add_layout(self._floor)
        now = Segment(
            x0="step",
            x1="step",
            y0="low",
            y1="high",
            line_color=GREY,
            line_width=6,
            line_alpha=0.35,
        )
        draw(plot, self.marker, now)
        for column, colour in (("test", ORANGE), ("held_out", PURPLE), ("training", BLUE)):
            line = Step(x="step", y=column, mode="after", line_color=colour, line_width=2)
            self.trace(plot, self.errors, line, column)
        marks = Scatter(
            x="step",
            y="shown",
            marker="marker",
            fill_color="colour",
            line_color="colour",
            line_width=1.5,
        )
        self._dots = draw(plot, self.candidates, marks, "candidates")
        add_hover(plot, [self._dots], [("node", "@node"), ("candidate's MSE", "@error")])
        return Card("errors", "Error", plot, "")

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


class ImportanceBoard(ShufflingBoard):
    def show(self, result: ImportanceResult) -> None:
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
    sweep, node = history.sweep[step], history.node[step]
    where = f"sweep {sweep}, node {node}" if sweep else "the root reads all features"
    verdict = "kept" if history.accepted[step] else "rejected"
    judged = "training" if np.isnan(history.held_out[step]) else "out-of-fold"
    outcome = f"candidate {verdict} ({judged} MSE {figure(history.candidate[step])})"
    if np.isnan(history.candidate[step]):
        outcome = "skipped, as it has no effect on the root"
    last = len(history.node) - 1
    return f"{'Finished. ' * bool(step == last)}Step {step} of {last}, {where}: {outcome}"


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
