"""The Vote board with a surface to draw on."""

import numpy as np
from bokeh.events import DoubleTap, Pan, PanEnd, PanStart, Tap
from bokeh.models import BoxAnnotation, Range1d

from explorer.pages.computing.drawing import CLASSES, EXTENT
from explorer.pages.vote.board.main import VoteBoard, ring_note
from explorer.pages.vote.compute.path import Sketch
from explorer.plotting.cards.surface import SurfaceCard, class_looks
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import Number, template
from explorer.plotting.parts.palette import GREY
from explorer.plotting.parts.signal import Signal
from explorer.plotting.parts.style import set_range
from explorer.utils.assets import asset

_HINTS = template('<p role="status">{{ hints | join(" ") }}</p>')
_POINTER = asset(__file__, "assets/drawing_pointer.js")


class DrawingBoard(VoteBoard):
    """``edits`` carries ``{"click" or "move": [x, y], "on": the point under it, or None}``."""

    def new_surface(self) -> SurfaceCard:
        surface = SurfaceCard(
            name="drawing", height=490, styles={"cursor": "crosshair", "touch-action": "none"}
        )
        surface.plot.xaxis.axis_label = "x1"
        surface.plot.yaxis.axis_label = "x2"
        paper = BoxAnnotation(fill_color=GREY, fill_alpha=0.08, line_color=GREY, line_alpha=1)
        paper.update(level="underlay", line_width=2)
        surface.plot.add_layout(paper)
        surface.root.styles["grid-row"] = "span 2"
        self.edits = Signal()
        pointer = self.edits.callback(
            _POINTER, points=surface.points, plot=surface.plot, extent=Range1d(-EXTENT, EXTENT)
        )
        # Bokeh calls a second quick click a double one, wherever it lands.
        for event in (Tap, DoubleTap, PanStart, Pan, PanEnd):
            surface.plot.js_on_event(event, pointer)
        return surface

    def order_cards(self) -> list[Card]:
        # This holds the second column open, so that the drawing keeps its width.
        self._reason = text_block()
        self._waiting = Card("waiting", "No vote yet", self._reason, "")
        return [self.surface, *self.cards, self._waiting]

    def show(self, result: Sketch) -> None:  # type: ignore[override]
        for part in (self.surface.shading, self.surface.rings, *(card.root for card in self.cards)):
            part.visible = result.vote is not None
        self._waiting.root.visible = result.vote is None
        caption = "Click to add or erase a point, and drag one to move it."
        if result.vote is not None:
            super().show(result.vote)
            caption = " ".join([caption + ring_note(result.vote), *result.hints])
        else:
            self.stops = []
            self.frames.load(["Margin μ: no vote yet"], 0, {})
            self._reason.text = _HINTS(hints=result.hints)
            counts = [sum(label == side for *_, label in result.points) for side in CLASSES]
            self.show_numbers(
                Number(
                    f"class_{side.lower()}",
                    f"Points of class {side}",
                    str(count),
                    "A vote needs two of each class.",
                )
                for side, count in zip(CLASSES, counts, strict=True)
            )
        for axis_range in (self.surface.plot.x_range, self.surface.plot.y_range):
            set_range(axis_range, -EXTENT, EXTENT)
        self.surface.points.data = {
            "x": np.array([point[0] for point in result.points]),
            "y": np.array([point[1] for point in result.points]),
            "size": [9] * len(result.points),
            "filled": [1] * len(result.points),
            **class_looks(np.array([CLASSES.index(point[2]) for point in result.points], int), 2),
        }
        self.surface.update("Draw here", caption=caption)
