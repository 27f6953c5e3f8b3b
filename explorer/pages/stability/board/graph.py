"""How much a graph moves when a row is left out: beside its SVR, and against depth."""

from typing import Any

import numpy as np
from bokeh.models import FactorRange, Scatter, Slope, Span

from explorer.pages.stability.compute.graph import (
    DEPTH_GROUP_SIZES,
    PAPER_DEPTH,
    DepthStability,
    GraphStability,
)
from explorer.plotting.parts.board import Board, Card, text_block
from explorer.plotting.parts.markup import (
    AREA,
    DASHED,
    DOT,
    LINE,
    Mark,
    Number,
    significant,
    table_html,
)
from explorer.plotting.parts.palette import BLUE, GREY, ORANGE, PURPLE
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    new_bars,
    new_dots,
    new_figure,
    new_line,
    new_source,
)

_BINS = 16


def bin_edges(*samples: np.ndarray) -> np.ndarray:
    values = np.concatenate([np.ravel(sample) for sample in samples])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    return np.linspace(low, high if high > low else low + 1, _BINS + 1)


class Histograms:
    """Two models' counts in the same bins, side by side."""

    def __init__(self, board: Board, name: str, x_label: str, **options: Any) -> None:
        self.source = new_source("left", "middle", "right", "model", "rival", name=name)
        self.plot = new_figure(x_label, "rows left out", **options)
        self.plot.y_range.start = 0
        self.plot.yaxis.ticker.min_interval = 1
        board.trace(self.plot, self.source, new_bars("model", BLUE, right="middle"), "model")
        draw(self.plot, self.source, new_bars("rival", ORANGE, left="middle"), "rival")

    @staticmethod
    def bins(edges: np.ndarray) -> dict[str, np.ndarray]:
        gap = 0.06 * (edges[1] - edges[0])
        middle = (edges[:-1] + edges[1:]) / 2
        return {"left": edges[:-1] + gap, "middle": middle, "right": edges[1:] - gap}

    def show(self, model: np.ndarray, rival: np.ndarray) -> None:
        edges = bin_edges(model, rival)
        counts = {"model": np.histogram(model, edges)[0], "rival": np.histogram(rival, edges)[0]}
        self.source.data = {**self.bins(edges), **counts}


class GraphStabilityBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.weights = Histograms(self, "weight changes", "change in standardised weights")
        self.errors = Histograms(self, "error changes", "")
        self.predictions = Histograms(self, "prediction changes", "")
        self.rows = new_source("row", "graph", "rival", name="rows")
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
        plot = self._rows_plot = new_figure("", "graph's change")
        plot.add_layout(Slope(gradient=1, y_intercept=0, line_color=GREY, line_dash="dashed"))
        dots = self.trace(plot, self.rows, new_dots("rival", "graph", BLUE, 7))
        add_hover(plot, [dots], [("training row", "@row")])
        self.cards = [
            Card("weight_changes", "Weights (the paper's Figure 4)", self.weights.plot, ""),
            Card(
                "error_changes",
                "Error (Figure 5)",
                self.errors.plot,
                "Left of 0, the model is better without the row.",
            ),
            Card("prediction_changes", "Predictions", self.predictions.plot, ""),
            Card(
                "row_by_row",
                "Row by row",
                plot,
                "Above the dashed line, losing that row moves the graph's predictions more.",
                (Mark(DOT, BLUE, "one row left out"),),
            ),
        ]
        self.arrange(*self.cards)

    def show(self, result: GraphStability) -> None:
        stability, rival = result.stability, result.rival
        graph, svr, estimate = stability.graph, stability.svr, stability.estimate
        linear = graph.weights is not None
        self.weights.show(*(np.empty(0) if w is None else w for w in (graph.weights, svr.weights)))
        self.errors.show(graph.errors, svr.errors)
        self.predictions.show(graph.predictions, svr.predictions)
        self.errors.plot.xaxis.axis_label = f"change in {result.probe} MSE"
        self.predictions.plot.xaxis.axis_label = f"RMS change in {result.probe} predictions"
        self._rows_plot.xaxis.axis_label = f"{rival}'s change"
        self.rows.data = {
            "row": stability.rows,
            "graph": graph.predictions,
            "rival": svr.predictions,
        }
        self._estimate.location = estimate or 0.0
        self._reach.data = {"x": [estimate] * linear}

        key = [Mark(AREA, BLUE, "graph", "model"), Mark(AREA, ORANGE, rival, "rival")]
        self.cards[0].update(
            key=key if linear else key[1:],
            caption="How far the model's weights move when it is refitted without one row."
            if linear
            else f"A non-linear graph has no weights to compare, so these are the {rival}'s alone.",
        )
        self.cards[1].update(key=key)
        verdict = "Theorem 2 covers linear graphs only."
        if estimate is not None:
            covered = "covers" if estimate >= graph.beta * (1 - 1e-9) else "falls short of"
            verdict = f"Here Theorem 2's estimate {covered} the graph's mean change."
        self.cards[2].update(
            key=key + [Mark(DASHED, PURPLE, "Theorem 2", "estimate")] * linear, caption=verdict
        )
        self.show_numbers(
            [
                Number(
                    "model",
                    "Graph's change",
                    significant(graph.beta),
                    f"The root mean square change in {result.probe} predictions when one row is "
                    f"left out, averaged over {len(stability.rows)} rows.",
                ),
                Number(
                    "rival",
                    f"{rival}'s change",
                    significant(svr.beta),
                    "The same for the model that the graph starts from.",
                ),
                Number(
                    "ratio",
                    "Ratio",
                    f"{stability.ratio:.2f}" if svr.beta else "neither moves",
                    "Above 1 the graph is the less stable; the paper reports 1.5 to 5.",
                ),
                Number(
                    "estimate",
                    "Theorem 2's estimate",
                    "linear only" if estimate is None else significant(estimate),
                    "The SVR's change plus each retrained node's own, times the weights above it. "
                    "It is no bound.",
                ),
                Number("layers", "Layers", str(stability.depth), "The depth of the tree."),
            ]
        )


class DepthBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.curves = {
            width: new_source("size", "measured", "estimated", "paper", name=f"depth {width}")
            for width in PAPER_DEPTH
        }
        self.tables = {width: text_block() for width in PAPER_DEPTH}
        self._sizes = FactorRange(*map(str, DEPTH_GROUP_SIZES))
        captions = (
            "On (Σx)² with 50 training rows. The paper's trees are a little deeper at some sizes.",
            "Each figure is the graph's change in predictions over the SVR's.",
        )
        tables = [
            Card(f"table_{number}", f"The paper's Table {number}", self.tables[width], caption)
            for number, width, caption in zip((2, 3), PAPER_DEPTH, captions, strict=True)
        ]
        self.arrange(*map(self._card, PAPER_DEPTH), *tables)

    def show(self, result: DepthStability) -> None:
        numbers = []
        for at, width in enumerate(PAPER_DEPTH):
            ratios = {
                name: getattr(result, name)[at] for name in ("measured", "estimated", "paper")
            }
            self.curves[width].data = {"size": self._sizes.factors, **ratios}
            texts = ([f"{value:.2f}" for value in values] for values in ratios.values())
            self.tables[width].text = table_html(
                ["Group size", "Layers", "Measured", "Theorem 2", "Paper"],
                zip(DEPTH_GROUP_SIZES, result.depths[at], *texts, strict=True),
            )
            numbers += [
                Number(
                    f"depth_{width}_{DEPTH_GROUP_SIZES[end]}",
                    f"{width} features, groups of {DEPTH_GROUP_SIZES[end]}",
                    f"{result.measured[at, end]:.2f}",
                    f"The graph's change over the SVR's, with {result.depths[at, end]} layers.",
                    "× the SVR's change",
                )
                for end in (0, -1)
            ]
        self.show_numbers(numbers)

    def _card(self, width: int) -> Card:
        plot = new_figure(
            "group size (deepest on the left)",
            "change ÷ the SVR's",
            x_range=self._sizes,
            height=260,
        )
        plot.y_range.start = 0
        plot.add_layout(Span(location=1, dimension="width", line_color=ORANGE, line_width=2))
        source = self.curves[width]
        for column, colour, dash in (
            ("paper", GREY, "dashed"),
            ("estimated", PURPLE, "dashed"),
            ("measured", BLUE, "solid"),
        ):
            line = draw(plot, source, new_line("size", column, colour, 2, dash), column)
            draw(plot, source, new_dots("size", column, colour, 8), column)
        self.show_when_pinned(plot, line)
        key = (
            Mark(LINE, BLUE, "measured", "measured"),
            Mark(DASHED, PURPLE, "Theorem 2", "estimated"),
            Mark(DASHED, GREY, "paper", "paper"),
            Mark(LINE, ORANGE, "SVR"),
        )
        return Card(
            f"depth_{width}",
            f"{width} features",
            plot,
            "Above 1, the graph is less stable than its SVR.",
            key,
        )
