"""What leaving out one training row does to a graph, and to a vote."""

from typing import Any

import numpy as np
from bokeh.models import Scatter, Span

from explorer.graphs.stability import Stability
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import AREA, DASHED, DOT, LINE, Mark
from explorer.plotting.parts.palette import BLUE, GREEN, ORANGE, PURPLE, RED
from explorer.plotting.parts.style import (
    draw,
    new_bars,
    new_dots,
    new_figure,
    new_line,
    new_source,
    set_range,
)
from explorer.votes.stability import VoteChanges

_BINS = 16
_HERE = Mark(DOT, RED, "this μ")
_VOTE_HEIGHT = 205


class ChangesCard(Card):
    """Histograms of a model's changes and of its rival's, side by side in the same bins."""

    def __init__(self, id: str, title: str, source_name: str, x_label: str, **options: Any) -> None:
        plot = new_figure(x_label, "rows left out", **options)
        plot.y_range.start = 0
        plot.yaxis.ticker.min_interval = 1
        super().__init__(id, title, plot, "")
        self._source = new_source("left", "middle", "right", "model", "rival", name=source_name)
        self.trace(self._source, new_bars("model", BLUE, right="middle"), "model")
        draw(plot, self._source, new_bars("rival", ORANGE, left="middle"), "rival")

    def show(self, model: np.ndarray, rival: np.ndarray) -> None:
        edges = _bin_edges(model, rival)
        counts = {"model": np.histogram(model, edges)[0], "rival": np.histogram(rival, edges)[0]}
        self._source.data = _bar_places(edges) | counts

    def show_frames(self, model: np.ndarray, rival: np.ndarray, frames: Frames) -> None:
        """``model`` has its changes in each frame. Without a ``rival``, its bars fill the bins."""
        edges = _bin_edges(model, rival)
        counts = np.array([np.histogram(changes, edges)[0] for changes in model])
        rival_counts = np.histogram(rival, edges)[0]
        places = _bar_places(edges)
        if not rival.size:
            places["middle"] = places["right"]
        frames.move(self._source, {**places, "rival": rival_counts}, model=counts)
        set_range(self.plot.y_range, 0, 1.05 * max(counts.max(), rival_counts.max()))


class GraphChangeCards:
    """A graph's changes, beside those of the shallow model that it starts from."""

    def __init__(self) -> None:
        self.weights = ChangesCard(
            "weight_changes",
            "Weights (the paper's Figure 4)",
            "weight changes",
            "change in standardised weights",
        )
        self.errors = ChangesCard("error_changes", "Error (Figure 5)", "error changes", "")
        self.errors.update(caption="Left of 0, the model is better without the row.")
        self.predictions = ChangesCard(
            "prediction_changes", "Predictions", "prediction changes", ""
        )
        self._estimate = Span(
            dimension="height",
            line_color=PURPLE,
            line_dash="dashed",
            line_width=2,
            tags=["estimate"],
        )
        self.predictions.plot.add_layout(self._estimate)
        self._reach = new_source("x")  # brings the estimate's line within the axis
        draw(self.predictions.plot, self._reach, Scatter(x="x", y=0, size=0, line_color=None))

    def show(self, stability: Stability, rival: str, probe: str) -> None:
        """``probe`` says on which rows the changes were measured: "test" or "training"."""
        graph = stability.graph
        shallow = stability.svr
        key = [Mark(AREA, BLUE, "graph", "model"), Mark(AREA, ORANGE, rival, "rival")]

        rival_weights = np.empty(0) if shallow.weights is None else shallow.weights
        if graph.weights is None:
            self.weights.show(np.empty(0), rival_weights)
            self.weights.update(
                key=key[1:],
                caption="A non-linear graph has no weights to compare, so these are the "
                f"{rival}'s alone.",
            )
        else:
            self.weights.show(graph.weights, rival_weights)
            caption = "How far the model's weights move when it is refitted without one row."
            self.weights.update(key=key, caption=caption)

        self.errors.show(graph.errors, shallow.errors)
        self.errors.plot.xaxis.axis_label = f"change in {probe} MSE"
        self.errors.update(key=key)

        self.predictions.show(graph.predictions, shallow.predictions)
        self.predictions.plot.xaxis.axis_label = f"RMS change in {probe} predictions"
        estimate = stability.estimate
        self._estimate.location = estimate or 0.0
        if estimate is None:
            self._reach.data = {"x": []}
            self.predictions.update(key=key, caption="Theorem 2 covers linear graphs only.")
        else:
            self._reach.data = {"x": [estimate]}
            verdict = "covers" if estimate >= graph.beta * (1 - 1e-9) else "falls short of"
            self.predictions.update(
                key=[*key, Mark(DASHED, PURPLE, "Theorem 2", "estimate")],
                caption=f"Here Theorem 2's estimate {verdict} the graph's mean change.",
            )


class VoteChangeCards:
    """A vote's changes against μ, and at each μ in turn, beside those of a tuned k-NN."""

    def __init__(self) -> None:
        columns = ("mu", "flipped", "knn", "error", "moved")
        self._curves = new_source(*columns, name="against mu")
        self._here = new_source(*columns)
        self.predictions = self._against_mu(
            "flips_against_mu", "Predictions changed against μ", {"flipped": BLUE}
        )
        knn = new_line("mu", "knn", ORANGE, 2.5, "dashed")
        draw(self.predictions.plot, self._curves, knn, "knn")
        self.predictions.update(
            key=[
                Mark(LINE, BLUE, "vote", "flipped"),
                Mark(DASHED, ORANGE, "tuned k-NN", "knn"),
                _HERE,
            ],
            caption="The mean share of predictions that change when one training row is left out.",
        )
        self.weights = self._against_mu(
            "weights_against_mu", "Weights and error against μ", {"moved": PURPLE, "error": GREEN}
        )
        look = {"x_percent": True, "height": _VOTE_HEIGHT, "y_range": (0, 1)}
        vote = Mark(AREA, BLUE, "vote", "model")
        self.flips = ChangesCard(
            "flips", "Predictions changed at this μ", "flips", "predictions that change", **look
        )
        self.flips.update(
            key=[vote, Mark(AREA, ORANGE, "tuned k-NN", "rival")],
            caption="Bars far to the right are rows on which the model leans heavily.",
        )
        self.errors = ChangesCard("error_changes", "Error at this μ", "error changes", "", **look)
        self.errors.update(key=[vote], caption="Left of 0, the vote is better without the row.")

    def show(self, changes: VoteChanges, probe: str, frames: Frames) -> None:
        """There is a frame for each of ``changes.mus``. ``probe`` is as for a graph."""
        curves = {
            "mu": changes.mus,
            "flipped": changes.flipped.mean(axis=1),
            "knn": np.full(len(changes.mus), changes.knn_flipped.mean()),
            "error": changes.errors,
            "moved": changes.weight_changes.mean(axis=1),
        }
        self._curves.data = curves
        frames.move(self._here, **curves)
        key = [Mark(LINE, GREEN, f"{probe} error", "error"), _HERE]
        if np.isfinite(curves["moved"]).all():
            key.insert(0, Mark(LINE, PURPLE, "weight moved", "moved"))
            caption = "A large μ holds the weights at ±P, where one row can barely move them."
        else:
            caption = (
                "These voters are rebuilt from the rows, so two fits' weights cannot be compared."
            )
        self.weights.update(key=key, caption=caption)
        self.flips.show_frames(changes.flipped, changes.knn_flipped, frames)
        self.errors.show_frames(changes.error_changes, np.empty(0), frames)
        self.errors.plot.xaxis.axis_label = f"change in {probe} error"

    def _against_mu(self, id: str, title: str, colours: dict[str, str]) -> Card:
        plot = new_figure("margin μ", "", x_log=True, y_percent=True, height=_VOTE_HEIGHT)
        plot.y_range.start = 0
        card = Card(id, title, plot, "")
        for column, colour in colours.items():
            card.trace(self._curves, new_line("mu", column, colour, 2.5), column)
            draw(plot, self._here, new_dots("mu", column, RED, 10), column)
        return card


def _bin_edges(*samples: np.ndarray) -> np.ndarray:
    values = np.concatenate([np.ravel(sample) for sample in samples])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    return np.linspace(low, high if high > low else low + 1, _BINS + 1)


def _bar_places(edges: np.ndarray) -> dict[str, np.ndarray]:
    gap = 0.06 * (edges[1] - edges[0])
    middle = (edges[:-1] + edges[1:]) / 2
    return {"left": edges[:-1] + gap, "middle": middle, "right": edges[1:] - gap}
