"""The test rows and the worst mistakes. A click on either explains that row."""

import numpy as np
import pandas as pd
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, Plot, Quad, Range1d, Scatter

from explorer.pages.blend.compute.reasons import ReasonsResult
from explorer.plotting.cards.explanation import ExplanationCard
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import DOT, Mark, Number, significant
from explorer.plotting.parts.palette import BLUE, GREY, ORANGE, RED
from explorer.plotting.parts.signal import Signal
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    name_rows,
    new_dots,
    new_figure,
    new_source,
    rows_figure,
    set_range,
)
from explorer.utils.assets import asset
from explorer.utils.shortening import shorten

_WORST = 8
_HEIGHT = 190
_PICK_NEAREST = asset(__file__, "assets/pick_row.js")
_TIPS = [("row", "@row"), ("actual", "@actual"), ("predicted", "@predicted")]


class ReasonsBoard(Board):
    """`clicks` carries the number of the row that the visitor picked."""

    def __init__(self) -> None:
        super().__init__()
        self.clicks = Signal()
        self.dots = new_source("x", "y", "colour", "row", "actual", "predicted", name="rows")
        self.chosen = new_source("x", "y")
        self.worst = new_source(
            "y", "top", "bottom", "miss", "colour", "row", "actual", "predicted", name="worst rows"
        )
        self._rows_card = self._build_rows()
        self._worst_card = self._build_worst()
        self._explanation = ExplanationCard(wide=True)
        self.arrange(self._rows_card, self._worst_card, self._explanation)

    def show(self, result: ReasonsResult) -> None:
        texts = pd.DataFrame({"row": result.rows.index}, result.rows.index)
        for name in ("actual", "predicted"):
            texts[name] = [_written(value, result) for value in result.rows[name]]
        self._show_rows(result, texts)
        self._show_worst(result, texts.head(_WORST))
        self._explanation.show(result.explained, result.cells)
        self._explanation.update(title=f"Why row {result.chosen} got its prediction")
        self.show_numbers(_numbers(result))

    def _show_rows(self, result: ReasonsResult, texts: pd.DataFrame) -> None:
        rows = result.rows
        plot = self._rows_card.plot
        if result.has_classes:
            x, y = np.arange(len(rows)) + 1, 1 - rows["miss"].to_numpy()
            labels = "rows, the worst first", "probability of its class"
            colours = np.where(rows["actual"] == rows["predicted"], BLUE, RED)
            key = [Mark(DOT, BLUE, "right"), Mark(DOT, RED, "wrong")]
        else:
            x, y = rows["predicted"].to_numpy(), rows["actual"].to_numpy()
            labels = "predicted", "actual"
            colours = np.full(len(rows), BLUE)
            key = []
        plot.xaxis.axis_label, plot.yaxis.axis_label = labels
        self.dots.data = {"x": x, "y": y, "colour": colours.tolist(), **texts.to_dict("list")}
        is_chosen = rows.index == result.chosen
        self.chosen.data = {"x": x[is_chosen], "y": y[is_chosen]}
        title = "Test rows" if result.tested else "Training rows"
        self._rows_card.update(title, [*key, Mark("○", ORANGE, "explained below")])

    def _show_worst(self, result: ReasonsResult, texts: pd.DataFrame) -> None:
        plot = self._worst_card.plot
        places = np.arange(len(texts))
        misses = result.rows["miss"].to_numpy()[:_WORST]
        self.worst.data = {
            "y": places,
            "top": places - 0.35,
            "bottom": places + 0.35,
            "miss": misses,
            "colour": [ORANGE if row == result.chosen else GREY for row in texts.index],
            **texts.to_dict("list"),
        }
        names = [f"row {row}: {shorten(actual, 20)}" for row, actual in texts["actual"].items()]
        name_rows(plot, names, _HEIGHT, longest=32)
        set_range(plot.x_range, 0, 1.03 * misses.max())
        is_number = not result.has_classes
        plot.xaxis.axis_label = "size of the error" if is_number else "probability of other classes"

    def _build_rows(self) -> Card:
        plot = new_figure(height=_HEIGHT)
        dots = draw(plot, self.dots, new_dots("x", "y", "colour", 6, fill_alpha=0.7))
        ring = Scatter(x="x", y="y", size=14, fill_color=None, line_color=ORANGE, line_width=3)
        draw(plot, self.chosen, ring)
        add_hover(plot, [dots], _TIPS)
        self._pick_on_tap(plot, self.dots)
        return Card("rows", "Test rows", plot, "Click a row to see why it got its prediction.")

    def _build_worst(self) -> Card:
        plot = rows_figure("", x_range=Range1d())
        sides = {"top": "top", "bottom": "bottom", "left": 0, "right": "miss"}
        bars = draw(plot, self.worst, Quad(**sides, fill_color="colour", line_color=None))
        add_hover(plot, [bars], _TIPS)
        self._pick_on_tap(plot, self.worst)
        caption = "Each with its true target. Click one: it may be a rare case, or a wrong label."
        return Card("worst", "Worst mistakes", plot, caption)

    def _pick_on_tap(self, plot: Plot, source: ColumnDataSource) -> None:
        plot.js_on_event(Tap, self.clicks.callback(_PICK_NEAREST, plot=plot, source=source))


def _written(target: object, result: ReasonsResult) -> str:
    return shorten(target, 40) if result.has_classes else significant(float(str(target)), 4)


def _numbers(result: ReasonsResult) -> list[Number]:
    row = result.rows.loc[[result.chosen]]
    values = result.explained.iloc[0]
    actual, predicted = (_written(row[name].iloc[0], result) for name in ("actual", "predicted"))
    usual = "The mean prediction for made-up rows that summarise the training rows."
    among = "in the page's table" if result.tested else "among the training rows"
    place = f"Its place {among}, counting from 0."
    numbers = [
        Number("row", "Row", str(result.chosen), place),
        Number("actual", "Actual", actual, "This row's true target."),
        Number("predicted", "Predicted", predicted, "The blend's answer for this row."),
    ]
    if not result.has_classes:
        return [*numbers, Number("baseline", "Baseline", significant(values.iloc[0], 4), usual)]
    of_class = f"of “{shorten(result.explained.attrs['labels'][0], 20)}”"
    total = "The baseline and the columns' steps add up to it."
    return [
        *numbers,
        Number("baseline", "Baseline", f"{values.iloc[0]:.1%}", usual, of_class),
        Number("probability", "Probability", f"{values.sum():.1%}", total, of_class),
    ]
