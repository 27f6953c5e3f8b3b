"""Residuals and intervals of a regression blend, under a coverage slider."""

from functools import partial

import numpy as np
from bokeh.models import Range1d, Segment, Slope, Span, VArea

from explorer.pages.blend.board.main import figure
from explorer.pages.blend.compute.intervals import IntervalResult
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, DASHED, DOT, LINE, RULE, Mark, Number, percent
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, RED, SKY
from explorer.plotting.parts.style import (
    draw,
    new_bars,
    new_dots,
    new_figure,
    new_line,
    new_source,
    set_range,
)

_SAMPLE_ROWS = 40
_HEIGHT = 215
_HELD = (Mark(DOT, BLUE, "held", "rows"), Mark(DOT, RED, "missed", "rows"))


class IntervalBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Coverage")
        self.rows = new_source("predicted", "residual", "low", "high", "colour", name="residuals")
        self.sample = new_source("rank", "actual", "low", "high", "colour")
        self.bins = new_source("left", "right", "share")
        self.curve = new_source("asked", "held")
        self.here = new_source("asked", "held")
        self._rows_card, self._sample_card = self._build_rows(), self._build_sample()
        self._curve_card = self._build_curve()
        self.arrange(self._rows_card, self._curve_card, self._sample_card, self._build_bins())

    def show(self, result: IntervalResult) -> None:
        predicted, actual, reach = result.predicted, result.actual, result.reach
        residuals = actual - predicted
        colours = np.where(np.abs(residuals) <= reach, BLUE, RED)
        some = np.unique(np.linspace(0, len(actual) - 1, _SAMPLE_ROWS).round().astype(int))
        low, high = (predicted - reach)[:, some], (predicted + reach)[:, some]
        largest = max(np.abs(residuals).max(), reach[result.index].max())
        set_range(self._rows_card.plots[0].y_range, -largest, largest, 0.05)
        ends = [*low[result.index], *high[result.index], *actual[some]]
        set_range(self._sample_card.plots[0].y_range, min(ends), max(ends), 0.1)
        counts, edges = np.histogram(result.residuals, 25)
        self.bins.data = {"left": edges[:-1], "right": edges[1:], "share": counts / counts.sum()}
        self.curve.data = {"asked": result.coverages, "held": result.held}

        caption = "On the dashed line, the intervals hold as many test rows as they promise."
        if result.missing:
            caption = "These rows set the intervals, so this line proves nothing. Test rows would."
        self._curve_card.update(caption=caption)
        self.show_note("The plots show training rows, out of fold." if result.missing else "")
        rows = {"predicted": predicted, "residual": residuals}
        sample = {"rank": np.arange(len(some)) + 1, "actual": actual[some]}
        self.frames.move(self.rows, rows, low=-reach, high=reach, colour=colours)
        self.frames.move(self.sample, sample, low=low, high=high, colour=colours[:, some])
        self.frames.move(self.here, asked=result.coverages, held=result.held)
        stops = result.coverages.tolist()
        labels = [f"Drag the coverage: {100 * each:.3g}%" for each in stops]
        self.show_frames(labels, result.index, partial(_numbers, result), coverage=stops)

    def _build_rows(self) -> Card:
        plot = new_figure("predicted", "actual − predicted", y_range=Range1d(), height=_HEIGHT)
        band = VArea(x="predicted", y1="low", y2="high", fill_color=SKY, fill_alpha=0.3)
        self.trace(plot, self.rows, band, "band")
        plot.add_layout(Span(location=0, dimension="width", line_color=GREY))
        draw(plot, self.rows, new_dots("predicted", "residual", "colour", 4), "rows")
        caption = "The band is wider where the blend has erred more. A trend would show a bias."
        key = (Mark(AREA, f"{SKY}88", "interval", "band"), *_HELD)
        return Card("residuals", "Residuals", plot, caption, key)

    def _build_sample(self) -> Card:
        plot = new_figure("row, by prediction", "target", y_range=Range1d(), height=_HEIGHT)
        spans = Segment(x0="rank", x1="rank", y0="low", y1="high", line_color=SKY, line_width=4)
        draw(plot, self.sample, spans, "band")
        draw(plot, self.sample, new_dots("rank", "actual", "colour", 6), "rows")
        caption = "Dots are true targets. Coverage is an average: no one row is promised it."
        key = (Mark(RULE, SKY, "interval", "band"), *_HELD)
        return Card("intervals", "Some intervals", plot, caption, key)

    def _build_curve(self) -> Card:
        plot = new_figure(
            "coverage asked", "rows held", x_percent=True, y_percent=True, height=_HEIGHT
        )
        plot.add_layout(Slope(gradient=1, y_intercept=0, line_color=GREY, line_dash="dashed"))
        self.trace(plot, self.curve, new_line("asked", "held", GREEN, 2.5), "measured")
        draw(plot, self.here, new_dots("asked", "held", ORANGE, 12))
        key = (
            Mark(LINE, GREEN, "measured", "measured"),
            Mark(DASHED, GREY, "promised"),
            Mark(DOT, ORANGE, "this coverage"),
        )
        return Card("coverage", "Coverage", plot, "", key)

    def _build_bins(self) -> Card:
        plot = new_figure("actual − predicted", "share of rows", y_percent=True, height=_HEIGHT)
        plot.y_range.start = 0
        self.trace(plot, self.bins, new_bars("share", BLUE, fill_alpha=0.75))
        plot.add_layout(Span(location=0, dimension="height", line_color=GREY))
        caption = "The intervals assume no bell curve: they come from the errors themselves."
        return Card("spread", "Spread of the residuals", plot, caption)


def _numbers(result: IntervalResult, at: int) -> list[Number]:
    def tested(text: str) -> str:
        return result.missing or text

    rmse = np.sqrt(np.mean(result.residuals**2))
    return [
        Number(
            "asked",
            "Coverage asked",
            f"{100 * result.coverages[at]:.3g}%",
            "It holds roughly, on average, for rows that are drawn as the training rows were.",
        ),
        Number(
            "rows_held",
            "Test rows held",
            tested(percent(result.held[at])),
            "The share of test rows whose target lies inside its interval.",
        ),
        Number(
            "width",
            "Mean width",
            tested(figure(result.widths[at], "undefined")),
            "Of the test rows' intervals, in the target's units.",
        ),
        Number(
            "rmse",
            "Test RMSE",
            tested(figure(rmse, "undefined")),
            "The root of the mean squared residual.",
        ),
    ]
