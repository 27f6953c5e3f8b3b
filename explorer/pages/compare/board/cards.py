"""The plots of a study: method against method, average ranks, and stability against depth."""

from itertools import cycle, islice

import numpy as np
from bokeh.models import (
    BoxAnnotation,
    FactorRange,
    FixedTicker,
    MultiLine,
    Range1d,
    Scatter,
    Segment,
    Slope,
)

from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, DASHED, DOT, Mark, canvas_text, canvas_texts
from explorer.plotting.parts.palette import (
    BLUE,
    GREEN,
    GREY,
    MARKER_SYMBOLS,
    MARKERS,
    ORANGE,
    PALETTE,
)
from explorer.plotting.parts.style import (
    PLOT_HEIGHT,
    add_hover,
    draw,
    new_dots,
    new_figure,
    new_source,
    set_range,
    tick_units,
)
from explorer.studies.summary import Pair, Summary
from explorer.studies.tables import number


class PairCard(Card):
    """The P-MinCq paper's Figures 1 and 3: a point for each dataset, and the line of equality."""

    def __init__(self, name: str | None = None) -> None:
        self.source = new_source("x", "y", "label", "errors", "colour", "marker", name=name)
        self.plot = new_figure(x_range=Range1d(), y_range=Range1d())
        self.plot.add_layout(Slope(gradient=1, y_intercept=0, line_color=GREY, line_dash="dashed"))
        points = Scatter(x="x", y="y", size=10, marker="marker", fill_color="colour")
        points.update(fill_alpha=0.8, line_color=None)
        self.points = draw(self.plot, self.source, points)
        add_hover(self.plot, [self.points], [("on", "@label"), ("errors", "@errors")])
        super().__init__("pair", "Method against method", self.plot, "")

    def show(self, summary: Summary, pair: Pair) -> None:
        method, rival = pair
        units = summary.units
        write = number if summary.relative else "{:.1%}".format
        errors = [
            f"{write(a)} and {write(b)}" for a, b in zip(units[method], units[rival], strict=True)
        ]
        if summary.relative:
            units = units.div(units.median(axis=1).replace(0, 1), axis=0)
        x, y = units[method].to_numpy(), units[rival].to_numpy()
        side = np.sign(np.round(x - y, 9)).astype(int) + 1
        self.source.data = {
            "x": x,
            "y": y,
            "label": [
                str(unit) if summary.over_datasets else f"seed {unit}" for unit in units.index
            ],
            "errors": errors,
            "colour": np.array([BLUE, GREY, ORANGE])[side].tolist(),
            "marker": np.array(["circle", "square", "triangle"])[side].tolist(),
        }
        low, high = min(x.min(), y.min()), max(x.max(), y.max())
        # A least span keeps ticks distinct, and a hair's difference looking like one.
        room = max(0.0, (0.1 if summary.relative else 0.02) - (high - low)) / 2
        for axis_range in (self.plot.x_range, self.plot.y_range):
            set_range(axis_range, low - room, high + room, pad=0.08)
        measure = "relative error" if summary.relative else "error"
        self.plot.xaxis.axis_label, self.plot.yaxis.axis_label = (
            f"{name} {measure}" for name in canvas_texts(pair, 28)
        )
        for axis in self.plot.axis:
            axis.formatter.args = tick_units(percent=not summary.relative)
        unit = "dataset" if summary.over_datasets else "split"
        scale = ", its errors divided by the median method's" if summary.relative else ""
        if summary.has_variants:
            scale += ", averaged over the table's rows"
        self.update(
            f"{method} against {rival}",
            [Mark(DOT, BLUE, "wins"), Mark("▲", ORANGE, "loses"), Mark(AREA, GREY, "ties")],
            f"Each point is a {unit}{scale}. Above the dashed line, {method} is the better.",
        )


class RankCard(Card):
    def __init__(self) -> None:
        self.source = new_source("method", "rank", name="ranks")
        self.plot = new_figure("average rank (1 is best)", x_range=Range1d(), y_range=FactorRange())
        self.band = BoxAnnotation(fill_color=GREEN, fill_alpha=0.15, line_color=None)
        self.plot.add_layout(self.band)
        self.plot.ygrid.visible = False
        stems = Segment(x0=1, x1="rank", y0="method", y1="method", line_color=BLUE, line_width=2)
        draw(self.plot, self.source, stems)
        dots = new_dots("rank", "method", BLUE, 11)
        self.dots = draw(self.plot, self.source, dots)
        add_hover(self.plot, [self.dots], [("method", "@method"), ("average rank", "@rank{0.00}")])
        super().__init__("ranks", "Average rank", self.plot, "")

    def show(self, summary: Summary) -> None:
        ranks = summary.ranks.dropna().sort_values(ascending=False, kind="stable")
        names = canvas_texts(ranks.index)
        self.plot.y_range.factors = names
        self.plot.height = max(PLOT_HEIGHT, 60 + 19 * len(ranks))
        self.source.data = {"method": names, "rank": ranks.to_numpy()}
        set_range(self.plot.x_range, 1, len(ranks), pad=0.04)
        reach = summary.critical_difference
        if np.isnan(reach):
            self.band.visible = False
            self.update(key=[], caption=f"Methods are ranked by test error on {summary.ranked_on}.")
            return
        self.band.update(visible=True, left=ranks.min(), right=ranks.min() + reach)
        self.update(
            key=[Mark(AREA, GREEN, "not clearly behind the best")],
            caption=f"Methods are ranked on {summary.ranked_on}. Ranks under {reach:.2f} apart may "
            "differ by chance (Nemenyi's test at 5%).",
        )


class DepthCard(Card):
    """The feature graph paper's Tables 2 and 3, for one dataset."""

    def __init__(self) -> None:
        self.lines = new_source("sizes", "ratios", "colour")
        self.points = new_source("size", "ratio", "method", "colour", "marker", name="depths")
        self.plot = new_figure("group size", "", x_log=True, x_range=Range1d(1, 2))
        self._sizes = self.plot.xaxis.ticker = self.plot.xgrid.ticker = FixedTicker()
        self.plot.y_range.start = 0
        draw(self.plot, self.lines, MultiLine(xs="sizes", ys="ratios", line_color="colour"))
        marks = Scatter(x="size", y="ratio", marker="marker", fill_color="colour", line_color=None)
        marks.size = 10
        tooltips = [("method", "@method"), ("ratio", "@ratio{0.00}")]
        add_hover(self.plot, [draw(self.plot, self.points, marks)], tooltips)
        self.plot.add_layout(Slope(gradient=0, y_intercept=1, line_color=GREY, line_dash="dashed"))
        caption = (
            "Smaller groups make a deeper tree. Above the dashed line, a model is less stable."
        )
        super().__init__("depth", "Stability against depth", self.plot, caption)

    def show(self, summary: Summary, dataset: str) -> None:
        means = summary.by_case("mean").loc[dataset]
        reference = summary.reference
        ratios = means.div(means[reference].replace(0, np.nan), axis=0).drop(columns=reference)
        sizes = [int(size) for size in ratios.index]
        methods = list(ratios.columns)
        self._sizes.ticks = sizes
        set_range(self.plot.x_range, min(sizes) / 1.15, max(sizes) * 1.15)
        self.plot.yaxis.axis_label = f"change ÷ that of {canvas_text(reference)}"
        colours, markers, symbols = (
            list(islice(cycle(looks), len(methods))) for looks in (PALETTE, MARKERS, MARKER_SYMBOLS)
        )
        self.lines.data = {
            "sizes": [sizes] * len(methods),
            "ratios": [ratios[method].to_numpy() for method in methods],
            "colour": colours,
        }
        looks = {"method": methods, "colour": colours, "marker": markers}
        self.points.data = {
            "size": sizes * len(methods),
            "ratio": ratios.to_numpy().T.ravel(),
            **{name: np.repeat(v, len(sizes)).tolist() for name, v in looks.items()},
        }
        key = [Mark(*look) for look in zip(symbols, colours, methods, strict=True)]
        self.update(f"Stability on {dataset}", [*key, Mark(DASHED, GREY, reference)])
