"""One prediction, as steps from the baseline: one for each column."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from bokeh.models import Quad, Range1d, VSpan

from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, RULE, Mark, canvas_text, significant
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    name_rows,
    new_source,
    rows_figure,
    set_range,
)
from explorer.utils.shortening import shorten, shorten_all

_SHOWN = 10
_HEIGHT = 230
# In characters. Longer labels would leave a phone no room for the bars.
_USUAL_LABEL = 30
_LONGEST_NAME = 22
_UNCUT_VALUE = 10  # a date, or a rounded number
_LONGEST_LABEL = _LONGEST_NAME + len(" = ") + _UNCUT_VALUE


class ExplanationCard(Card):
    def __init__(self, wide: bool = False) -> None:
        self.steps = new_source(
            "top", "bottom", "left", "right", "colour", "column", "effect", name="reasons"
        )
        self.ends = new_source("x", "colour")
        plot = rows_figure("prediction", x_range=Range1d())
        plot.xaxis.ticker.desired_num_ticks = 4
        draw(plot, self.ends, VSpan(x="x", line_color="colour", line_width=2))
        sides = {side: side for side in ("top", "bottom", "left", "right")}
        self.bars = draw(plot, self.steps, Quad(**sides, fill_color="colour", line_color=None))
        add_hover(plot, [self.bars], [("column", "@column"), ("effect", "@effect")], mode="hline")
        key = (
            Mark(RULE, GREY, "baseline"),
            Mark(AREA, ORANGE, "raises it"),
            Mark(AREA, BLUE, "lowers it"),
            Mark(RULE, GREEN, "prediction"),
        )
        super().__init__("reasons", "Why this prediction", plot, "", key, wide)

    def show(self, explained: pd.DataFrame, cells: Mapping[object, object]) -> None:
        """`explained` is one row from `explain`, and `cells` has that row's own values."""
        baseline = explained.iat[0, 0]
        effects = explained.iloc[0, 1:]
        effects = effects[effects != 0].sort_values(key=np.abs, ascending=False, kind="stable")
        columns, sizes, rest = effects.index, effects.to_numpy(), []
        if len(columns) > _SHOWN + 1:
            columns, rest = columns[:_SHOWN], [f"{len(columns) - _SHOWN:,} other columns"]
            sizes = np.append(sizes[:_SHOWN], sizes[_SHOWN:].sum())
        names = [str(column) + _equals(column, cells, 80) for column in columns] + rest
        # Names and values are cut apart, so that no cut joins one's start to the other's end.
        ticks = [
            name + _equals(column, cells, max(_UNCUT_VALUE, _USUAL_LABEL - len(f"{name} = ")))
            for column, name in zip(columns, shorten_all(columns, _LONGEST_NAME), strict=True)
        ]
        path = baseline + np.cumsum([0, *sizes])
        places = np.arange(len(sizes))
        self.steps.data = {
            "top": places - 0.35,
            "bottom": places + 0.35,
            "left": np.minimum(path[:-1], path[1:]),
            "right": np.maximum(path[:-1], path[1:]),
            "colour": [ORANGE if size > 0 else BLUE for size in sizes],
            "column": names,
            "effect": sizes,
        }
        self.ends.data = {"x": path[[0, -1]], "colour": [GREY, GREEN]}
        name_rows(self.plot, ticks + rest or ["no column moves it"], _HEIGHT, _LONGEST_LABEL)
        set_range(self.plot.x_range, path.min(), path.max(), 0.05)
        if labels := explained.attrs["labels"]:
            self.plot.xaxis.axis_label = f"probability of “{canvas_text(labels[0], 24)}”"
        else:
            self.plot.xaxis.axis_label = "prediction"
        caption = "From the top, each column moves the prediction on from that for usual rows."
        if error := explained.attrs["error"]:
            caption += f" Each step is good to about ±{significant(error, 1)}."
        self.update(caption=f"{caption} It shows what the model uses, and not causes.")


def _equals(column: object, cells: Mapping[object, object], longest: int) -> str:
    """What follows a column's name: its value in this row, if that is known."""
    if column not in cells:
        return ""
    cell = cells[column]
    if pd.isna(cell) is True:
        cell = "(missing)"
    elif isinstance(cell, float | np.floating):
        cell = significant(float(cell), 4)
    return f" = {shorten(cell, longest)}"
