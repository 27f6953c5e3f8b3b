"""A histogram of the rows' margins, under the outline of other rows'."""

from typing import Any

import numpy as np
from bokeh.models import Range1d, Span, Step

from explorer.inspection.margins import MarginBins
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import AREA, LINE, Mark
from explorer.plotting.parts.palette import BLUE, GREY, RED
from explorer.plotting.parts.style import draw, new_bars, new_figure, new_source, set_range

# The curves' ids, which lessons use. On a page the bars are of the training rows.
_BARS = "training_margins"
_OUTLINE = "test_margins"


class MarginsCard(Card):
    """For any classifier. ``options`` are those of `new_figure`."""

    def __init__(self, caption: str = "", **options: Any) -> None:
        plot = new_figure(
            "margin of a row",
            "share of rows",
            y_percent=True,
            x_range=Range1d(-1, 1),
            y_range=Range1d(0, 1),
            **options,
        )
        super().__init__("margins", "Margins", plot, caption)
        self._bars = new_source("left", "right", "colour", "share", name="margins")
        self._outline = new_source("edge", "share", name="margins outline")
        self.bars = self.trace(self._bars, new_bars("share", "colour", fill_alpha=0.75), _BARS)
        steps = Step(x="edge", y="share", mode="after", line_color=GREY, line_width=2)
        self.outline = draw(plot, self._outline, steps, _OUTLINE)
        plot.add_layout(Span(location=0, dimension="height", line_color=GREY))

    def show(
        self,
        bins: MarginBins,
        bars: np.ndarray,
        outline: np.ndarray | None,
        frames: Frames,
        bars_label: str = "training",
        outline_label: str = "test",
    ) -> None:
        """``bars`` and ``outline`` are `MarginBins.shares`. The labels say of which rows."""
        edges = bins.edges
        prefix = f"{bars_label}, " if bars_label else ""
        key = [Mark(AREA, BLUE, f"{prefix}right", _BARS), Mark(AREA, RED, f"{prefix}wrong", _BARS)]
        if outline is None:
            outline = np.full_like(bars, np.nan)
        else:
            key.append(Mark(LINE, GREY, outline_label, _OUTLINE))
        self.update(key=key)
        self.plot.xaxis.axis_label = bins.label
        set_range(self.plot.x_range, edges[0], edges[-1])
        set_range(self.plot.y_range, 0, 1.05 * np.nanmax([bars, outline]))
        colours = np.where(edges[1:] <= 0, RED, BLUE).tolist()
        places = {"left": edges[:-1], "right": edges[1:], "colour": colours}
        frames.move(self._bars, places, share=bars)
        closed = np.pad(outline, ((0, 0), (0, 1)))  # down to 0 at the last edge
        frames.move(self._outline, {"edge": edges}, share=closed)
