"""The Graph page's tree, on which nodes are inspected and features swapped."""

import numpy as np
from bokeh.events import DoubleTap, PanEnd, PanStart, Tap
from bokeh.models import (
    CustomJS,
    RangeSlider,
    Scatter,
    Select,
)

from explorer.inspection.graphs import TreeStates
from explorer.pages.graph.compute.replay import Replay
from explorer.plotting.cards.tree import TREE_KEY, TreeCard, node_sizes
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import Mark
from explorer.plotting.parts.palette import BLUE, GREEN, PURPLE, RED
from explorer.plotting.parts.signal import Signal
from explorer.plotting.parts.style import (
    draw,
    new_dots,
    new_source,
)
from explorer.utils.assets import asset

_ZOOM_FROM = 48
_KEY = (
    *TREE_KEY,
    Mark("◯", GREEN, "this step: kept"),
    Mark("✕", RED, "rejected"),
    Mark("□", PURPLE, "inspected"),
)

_POINTER = asset(__file__, "assets/tree_pointer.js")
_ZOOM = asset(__file__, "assets/tree_zoom.js")


class ReplayTreeCard(TreeCard):
    """``swaps`` carries two places in the order. A click on a node sets ``chooser``."""

    def __init__(self, chooser: Select) -> None:
        self.zoom = RangeSlider(
            start=1,
            end=2,
            value=(1, 2),
            step=1,
            title="Zoom to features",
            bar_color=BLUE,
            styles={"font-size": "13px"},
        )
        self.zoom.update(sizing_mode="stretch_width", margin=(0, 12), name="zoom")
        super().__init__(
            "Wider edges carry more weight; a node's label is its change to the training error. "
            "Click a node to inspect it. Drag a feature's square onto another, or click both, to "
            "swap them.",
            [self.zoom],
        )
        self.update(key=_KEY)
        self.zoom.js_on_change("value", CustomJS(args={"axis": self.plot.x_range}, code=_ZOOM))
        self.step = new_source("x", "kept", "rejected", "size", name="step")
        self.inspected = new_source("x", "y", "size", name="inspected")
        picked = new_source("x", name="picked")
        draw(self.plot, picked, new_dots("x", 0, PURPLE, 18, marker="square"))
        outline = Scatter(x="x", size="size", fill_color=None, line_width=3)
        square = outline.clone(y="y", marker="square", line_color=PURPLE, line_width=2)
        draw(self.plot, self.inspected, square)
        draw(self.plot, self.step, outline.clone(y="kept", line_color=GREEN))
        draw(self.plot, self.step, outline.clone(y="rejected", marker="x", line_color=RED))

        self.swaps = Signal()
        pointer = self.swaps.callback(
            _POINTER,
            plot=self.plot,
            nodes=self.nodes,
            features=self.features,
            picked=picked,
            chooser=chooser,
        )
        # Bokeh calls a second quick click a double one, wherever it lands.
        for event in (Tap, DoubleTap, PanStart, PanEnd):
            self.plot.js_on_event(event, pointer)

    def show_replay(self, result: Replay, frames: Frames) -> None:
        history = result.history
        shares = result.gains / (history.training[0] or 1.0)
        tree = TreeStates(result.feature_names, result.order, result.nodes, result.weights, shares)
        self.show(tree, frames)
        n_features = len(result.order)
        self.zoom.update(
            tags=[self.plot.x_range.start, self.plot.x_range.end],
            end=max(n_features, 2),
            value=(1, n_features),
            visible=n_features >= _ZOOM_FROM,
        )

        x, y = tree.positions()
        sizes = node_sizes(y)
        visited = history.node[result.steps]
        kept = history.accepted[result.steps]
        under_way = (result.steps > 0) & (result.steps < result.steps[-1])
        frames.move(
            self.step,
            x=x[visited],
            kept=np.where(kept, y[visited], np.nan),
            rejected=np.where(~kept & under_way, y[visited], np.nan),
            size=sizes[visited] + 8,
        )
        at = [result.selected]
        self.inspected.data = {"x": x[at], "y": y[at], "size": sizes[at] + 11}
