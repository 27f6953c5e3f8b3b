"""What shuffling each of a table's columns costs a model."""

import numpy as np
import pandas as pd
from bokeh.models import HBar, Segment

from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, LINE, Mark
from explorer.plotting.parts.palette import BLUE, ORANGE
from explorer.plotting.parts.style import add_hover, draw, name_rows, new_source, rows_figure

_SHOWN = 20


class ShufflingBoard(Board):
    """Its `show` sets the model's own numbers, and calls `show_columns`."""

    def __init__(self) -> None:
        super().__init__()
        self.columns = new_source("rank", "column", "importance", "low", "high", name="importance")
        plot = self.plot = rows_figure("importance")
        bar = HBar(y="rank", right="importance", height=0.7, fill_color=BLUE, line_color=None)
        self.bars = draw(plot, self.columns, bar, "importance")
        spread = Segment(x0="low", x1="high", y0="rank", y1="rank", line_color=ORANGE, line_width=2)
        draw(plot, self.columns, spread, "deviation")
        add_hover(plot, [self.bars], [("column", "@column"), ("importance", "@importance")])
        key = (
            Mark(AREA, BLUE, "mean of the shuffles", "importance"),
            Mark(LINE, ORANGE, "± one deviation", "deviation"),
        )
        self.card = Card("importance", "Importance of each column", plot, "", key, wide=True)
        self.arrange(self.card)

    def show_columns(
        self, columns: pd.DataFrame, change: str, tested: bool, least_height: int = 440
    ) -> None:
        """``columns`` has an importance and a deviation for each, the largest first."""
        top = columns.head(_SHOWN)
        names = [str(name) for name in top.index]
        rise = top["importance"].to_numpy()
        self.columns.data = {
            "rank": np.arange(len(top)),
            "column": names,
            "importance": rise,
            "low": rise - top["deviation"].to_numpy(),
            "high": rise + top["deviation"].to_numpy(),
        }
        name_rows(self.plot, names, least_height)
        self.plot.xaxis.axis_label = change
        rows = "test rows" if tested else "training rows, as there are no test rows to look at,"
        caption = (
            f"The {change} on the {rows} when one column is shuffled. Columns that repeat each "
            "other can each look small."
        )
        if len(top) < len(columns):
            caption += f" These are the first {len(top)} of {len(columns):,}."
        self.card.update(caption=caption)
