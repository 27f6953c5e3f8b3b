"""How much a graph moves when a row is left out: beside its SVR, and against depth."""

from bokeh.models import FactorRange, Slope, Span

from explorer.pages.stability.compute.graph import (
    DEPTH_GROUP_SIZES,
    PAPER_DEPTH,
    DepthStability,
    GraphStability,
)
from explorer.plotting.cards.stability import GraphChangeCards
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import (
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
    new_dots,
    new_figure,
    new_line,
    new_source,
)


class GraphStabilityBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        changes = self._changes = GraphChangeCards()
        self.rows = new_source("row", "graph", "rival", name="rows")
        plot = self._rows_plot = new_figure("", "graph's change")
        plot.add_layout(Slope(gradient=1, y_intercept=0, line_color=GREY, line_dash="dashed"))
        dots = self.trace(plot, self.rows, new_dots("rival", "graph", BLUE, 7))
        add_hover(plot, [dots], [("training row", "@row")])
        row_by_row = Card(
            "row_by_row",
            "Row by row",
            plot,
            "Above the dashed line, losing that row moves the graph's predictions more.",
            (Mark(DOT, BLUE, "one row left out"),),
        )
        self.arrange(changes.weights, changes.errors, changes.predictions, row_by_row)

    def show(self, result: GraphStability) -> None:
        stability = result.stability
        rival = result.rival
        graph = stability.graph
        svr = stability.svr
        estimate = stability.estimate
        self._changes.show(stability, rival, result.probe)
        self._rows_plot.xaxis.axis_label = f"{rival}'s change"
        self.rows.data = {
            "row": stability.rows,
            "graph": graph.predictions,
            "rival": svr.predictions,
        }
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
