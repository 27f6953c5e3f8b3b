"""The order of features: correlations, the search, and all strategies side by side."""

import numpy as np
from bokeh.models import (
    FactorRange,
    FixedTicker,
    Image,
    LinearColorMapper,
    NoOverlap,
    Quad,
    Range1d,
    Span,
    Step,
)
from bokeh.palettes import interp_palette

from explorer.pages.graph.board.main import RIVALS, figure, score_numbers
from explorer.pages.graph.compute.orders import SIGNIFICANCE, OrderResult, StrategiesResult
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import (
    AREA,
    DASHED,
    DOT,
    LINE,
    Mark,
    Number,
    canvas_texts,
    significant,
    slug,
    table_html,
)
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, RED
from explorer.plotting.parts.style import add_hover, draw, new_dots, new_figure, new_source

_CORRELATION_PALETTE = interp_palette((RED, "#F4F4F4", BLUE), 63)


class OrderBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.matrix = new_source("image", "side", name="correlations")
        self.groups = new_source("start", "end", name="groups")
        self.trials = new_source("trial", "error", "best", "colour", name="search")
        self.table = text_block(name="improvements")
        self.map_card = self._map_card()
        self.search_card = self._search_card()
        self.map_card.root.styles = {**self.map_card.root.styles, "grid-row": "span 2"}
        table_card = Card(
            "improvements",
            "Each improvement (the paper's Table 4)",
            self.table,
            f"Neighbouring inputs of a first-layer node that correlate with p < {SIGNIFICANCE}. "
            "The paper saw their count fall as the error did.",
        )
        self.arrange(self.map_card, self.search_card, table_card)

    def show(self, result: OrderResult) -> None:
        self.show_numbers(score_numbers(result.scores))
        self._show_map(result)
        kept = np.isin(np.arange(len(result.errors)), [row.trial for row in result.improvements])
        self.trials.data = {
            "trial": np.arange(len(result.errors)),
            "error": result.errors,
            "best": np.minimum.accumulate(result.errors),
            "colour": np.where(kept, GREEN, GREY).tolist(),
        }
        final = result.final_held_out
        judged = "training MSE" if final is None else "MSE after one sweep"
        self._search_plot.yaxis.axis_label = judged
        self._first.location = result.errors[0]
        used = result.errors[result.improvements[-1].trial if result.searched else 0]
        if len(result.errors) == 1:
            caption = "One node reads every feature, so all orders give the same graph."
        elif result.searched:
            caption = f"Each dot is a whole graph. The one of lowest {judged} is used."
        else:
            better = (result.errors[1:] < result.errors[0] * (1 - 1e-7)).sum()
            caption = (
                f"Your order is not searched. For comparison, {better} of "
                f"{len(result.errors) - 1} random orders have a lower {judged}."
            )
        if final is not None:
            caption += (
                " To save time, orders are judged out of fold after one sweep. The rest of the "
                f"training takes the order in use from {figure(used)} to {figure(final)}."
            )
        first = Mark(DASHED, ORANGE, "first order" if result.searched else "your order")
        self.search_card.update(
            "The search" if result.searched else "Against random orders",
            (
                first,
                Mark(DOT, GREY, "tried"),
                Mark(DOT, GREEN, "improved"),
                Mark(LINE, GREEN, "best"),
            ),
            caption,
        )
        self.table.text = table_html(
            ["Order", judged[0].upper() + judged[1:], "Significant pairs", "Sum of p", "Mean p"],
            [
                (
                    row.trial,
                    significant(row.error, 5),
                    row.count,
                    f"{row.total:.2g}",
                    f"{row.mean:.2g}" if row.count else "–",
                )
                for row in result.improvements
            ],
        )

    def _show_map(self, result: OrderResult) -> None:
        count = len(result.names)
        plot = self._map_plot
        self.matrix.data = {"image": [result.correlations], "side": [count]}
        starts = np.arange(0, count, result.group_size)
        ends = np.minimum(starts + result.group_size, count)
        self.groups.data = {"start": starts - 0.5, "end": ends - 0.5}
        self._outline.line_width = 2.5 if count <= 64 else 1
        plot.x_range.update(start=-0.5, end=count - 0.5)
        plot.y_range.update(start=count - 0.5, end=-0.5)
        names = dict(enumerate(canvas_texts(result.names, 16)))
        for axis in plot.axis:
            axis.ticker.ticks = list(range(count))
            axis.major_label_overrides = names
        self.map_card.update(
            caption="Training rows, in tree order. The mean absolute correlation is "
            f"{_two_digits(result.within)} inside groups and "
            f"{_two_digits(result.between)} between them."
        )

    def _map_card(self) -> Card:
        plot = self._map_plot = new_figure(height=480, x_range=Range1d(), y_range=Range1d(1, 0))
        plot.grid.visible = False
        for axis in plot.axis:
            axis.update(
                ticker=FixedTicker(),
                major_label_policy=NoOverlap(min_distance=1),
                major_tick_line_color=None,
                major_tick_out=0,
            )
        plot.xaxis.major_label_orientation = np.pi / 2
        colours = LinearColorMapper(palette=_CORRELATION_PALETTE, low=-1, high=1)
        image = Image(image="image", x=-0.5, y=-0.5, dw="side", dh="side", color_mapper=colours)
        add_hover(plot, [draw(plot, self.matrix, image)], [("correlation", "@image{0.00}")])
        self._outline = Quad(
            left="start", right="end", bottom="start", top="end", fill_color=None, line_color="#111"
        )
        draw(plot, self.groups, self._outline)
        key = (Mark(AREA, BLUE, "+1"), Mark(AREA, RED, "−1"), Mark("□", GREY, "one node's inputs"))
        return Card("correlations", "Correlations between features", plot, "", key)

    def _search_card(self) -> Card:
        plot = self._search_plot = new_figure("order tried", "training MSE", height=205)
        self._first = Span(dimension="width", line_color=ORANGE, line_dash="dashed", line_width=2)
        plot.add_layout(self._first)
        best = Step(x="trial", y="best", mode="after", line_color=GREEN, line_width=2)
        self.trace(plot, self.trials, best)
        dots = new_dots("trial", "error", "colour", 7)
        add_hover(plot, [draw(plot, self.trials, dots)], [("order", "@trial"), ("MSE", "@error")])
        return Card("search", "The search", plot, "")


def _two_digits(value: float) -> str:
    return "undefined" if np.isnan(value) else f"{value:.2f}"


class StrategiesBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.splits = new_source("method", "seed", "training", "test", "colour", name="splits")
        self.means = new_source("method", "training", "test", "colour", name="strategies")
        self._methods = FactorRange()
        self.arrange(
            self._card("training", "A search can look good here merely by fitting these rows."),
            self._card(
                "test", "A strategy helps only if its dots lie clearly left of the others'."
            ),
        )

    def show(self, result: StrategiesResult) -> None:
        methods = list(result.methods)
        n_splits = len(result.seeds)
        colours = [ORANGE if method in RIVALS else BLUE for method in methods]
        self._methods.factors = methods[::-1]
        self.splits.data = {
            "method": np.repeat(methods, n_splits).tolist(),
            "colour": np.repeat(colours, n_splits).tolist(),
            "seed": np.tile(result.seeds, len(methods)),
            "training": result.training.ravel(),
            "test": result.test.ravel(),
        }
        means = {"training": result.training.mean(axis=1), "test": result.test.mean(axis=1)}
        self.means.data = {"method": methods, "colour": colours, **means}
        self.show_numbers(
            Number(
                slug(method),
                method,
                f"{ratios.mean():.3f}",
                f"Test MSE over the linear SVR's: the mean of {n_splits} splits, which run from "
                f"{ratios.min():.3f} to {ratios.max():.3f}.",
                "× SVR's test MSE",
            )
            for method, ratios in zip(methods, result.test, strict=True)
        )

    def _card(self, column: str, caption: str) -> Card:
        plot = new_figure(f"{column} MSE ÷ the linear SVR's", y_range=self._methods, height=400)
        plot.add_layout(Span(location=1, dimension="height", line_color=GREY, line_dash="dashed"))
        dots = new_dots(column, "method", "colour", 8, fill_alpha=0.45)
        tips = [("seed", "@seed"), ("ratio", f"@{column}{{0.000}}")]
        add_hover(plot, [draw(plot, self.splits, dots)], tips)
        mean = dots.clone(
            marker="dash", angle=np.pi / 2, size=26, line_color="colour", line_width=4
        )
        self.trace(plot, self.means, mean)
        key = (
            Mark(DOT, BLUE, "graph, one split"),
            Mark(DOT, ORANGE, "shallow model"),
            Mark("┃", GREY, "mean"),
        )
        return Card(f"{column}_errors", f"{column.title()} error", plot, caption, key)
