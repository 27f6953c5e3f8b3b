"""The tree of a feature graph: features along the bottom, the root on top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.events import DoubleTap, PanEnd, PanStart, Tap
from bokeh.models import (
    AllLabels,
    Column,
    CustomJS,
    FixedTicker,
    LinearColorMapper,
    NoOverlap,
    Range1d,
    RangeSlider,
    Scatter,
    Segment,
    Select,
    Text,
)
from bokeh.palettes import interp_palette

from explorer.graphs.nodes import Node
from explorer.pages.graph.compute.replay import Replay
from explorer.plotting.parts.board import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import DOT, LINE, Mark, canvas_texts
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from explorer.plotting.parts.signal import Signal
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    new_dots,
    new_figure,
    new_source,
    set_range,
)

PALE, UNTOUCHED = "#BFE8DA", "#D9DBDE"
GAIN_PALETTE = [*interp_palette((RED, "#F5D7BF"), 32), *interp_palette((PALE, GREEN), 32)]
_ZOOM_FROM = 48
_LABELLED_GROUPS = 16
_SLANTED_FEATURES = 20
_HALF_LABEL = 0.08  # as a share of the tree's width on a phone

_KEY = (
    Mark(LINE, BLUE, "positive weight"),
    Mark(LINE, ORANGE, "negative"),
    Mark(DOT, UNTOUCHED, "not retrained"),
    Mark(DOT, GREEN, "retrained: darker gained more"),
    Mark("◯", GREEN, "this step: kept"),
    Mark("✕", RED, "rejected"),
    Mark("□", PURPLE, "inspected"),
)

# A node takes a click near it. Below the first layer, a click or a drag concerns the features.
_POINTER = """
const {x, y, event_name} = cb_obj
const frame = Bokeh.index.find_one(plot).frame
const feature = Math.max(0, Math.min(features.data.x.length - 1, Math.round(x)))
const low = y < 0.5, held = picked.data.x[0]
const hold = (at) => { picked.data = {x: at == null ? [] : [at]} }
const swap = () => { hold(null); if (held != null && held != feature) send([held, feature]) }
if (event_name == "panstart") hold(low ? feature : null)
else if (event_name == "panend") swap()
else if (low) held == null ? hold(feature) : swap()
else {
  const distances = Array.from(nodes.data.x, (nx, at) => Math.hypot(
    frame.x_scale.compute(nx) - frame.x_scale.compute(x),
    frame.y_scale.compute(nodes.data.y[at]) - frame.y_scale.compute(y)))
  const nearest = Math.min(...distances)
  hold(null)
  if (nearest < 30) chooser.value = `${distances.indexOf(nearest)}`
}
"""

# The slider's tags are the limits of the whole tree, with room for its labels.
_ZOOM = """
const {value: [first, last], tags: [start, end]} = cb_obj
const whole = first == 1 && last == cb_obj.end
axis.setv(whole ? {start, end} : {start: first - 1.6, end: last - 0.4})
"""


def positions(order: np.ndarray, nodes: Sequence[Node]) -> tuple[np.ndarray, np.ndarray]:
    """Each node's x, above the middle of its inputs, and its y, which is its layer."""
    place = np.argsort(order)
    x = np.zeros(len(nodes))
    for node in nodes:
        below = x[list(node.children)] if node.children else place[list(node.features)]
        x[node.index] = below.mean()
    return x, np.array([node.layer for node in nodes], dtype=float)


def _ends(axis: str, start: np.ndarray, end: np.ndarray) -> dict[str, np.ndarray]:
    """Each edge's ends on one axis, and those of its middle third."""
    third = (end - start) / 3
    middle = {f"middle_{axis}0": start + third, f"middle_{axis}1": end - third}
    return {f"{axis}0": start, f"{axis}1": end, **middle}


class TreePlot:
    """``swaps`` carries two places in the order. A click on a node sets ``chooser``."""

    def __init__(self, chooser: Select) -> None:
        self.edges = new_source(
            *(prefix + end for prefix in ("", "middle_") for end in ("x0", "y0", "x1", "y1")),
            *("link", "weight", "width", "colour"),
            name="edges",
        )
        self.nodes = new_source(
            "x", "y", "size", "number", "node", "shade", "gain", "label", "label_y", name="nodes"
        )
        self.features = new_source("x", "feature", "size", name="features")
        self.step = new_source("x", "kept", "rejected", "size", name="step")
        self.inspected = new_source("x", "y", "size", name="inspected")
        self.swaps = Signal()
        picked = new_source("x", name="picked")

        plot = self.plot = new_figure(
            height=235, x_range=Range1d(0, 1), y_range=Range1d(0, 1), name="tree"
        )
        plot.yaxis.visible = plot.grid.visible = False
        plot.update(outline_line_color=None, min_border_top=2)
        plot.xaxis.update(
            axis_line_color=None,
            major_tick_line_color=None,
            major_tick_out=0,
            major_label_standoff=2,
            ticker=FixedTicker(),
            major_label_policy=AllLabels(),
        )
        self._draw(picked)
        pointer = self.swaps.callback(
            _POINTER,
            plot=plot,
            nodes=self.nodes,
            features=self.features,
            picked=picked,
            chooser=chooser,
        )
        # Bokeh calls a second quick click a double one, wherever it lands.
        for event in (Tap, DoubleTap, PanStart, PanEnd):
            plot.js_on_event(event, pointer)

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
        self.zoom.js_on_change("value", CustomJS(args={"axis": plot.x_range}, code=_ZOOM))
        self.card = Card(
            "tree",
            "The tree",
            Column(plot, self.zoom, sizing_mode="stretch_width"),
            "Wider edges carry more weight; a node's label is its change to the training error. "
            "Click a node to inspect it. Drag a feature's square onto another, or click both, to "
            "swap them.",
            _KEY,
            wide=True,
        )

    def _draw(self, picked: Any) -> None:
        plot = self.plot
        ends = {name: name for name in ("x0", "y0", "x1", "y1")}
        edge = Segment(**ends, line_width="width", line_color="colour", line_alpha=0.8)
        draw(plot, self.edges, edge)
        # Edges meet at nodes, so only their middles answer to the pointer.
        middle = {name: f"middle_{name}" for name in ends}
        edges = draw(plot, self.edges, Segment(**middle, line_width=8, line_alpha=0))
        square = new_dots("x", 0, GREY, "size", marker="square")
        features = draw(plot, self.features, square)
        draw(plot, picked, square.clone(size=18, fill_color=PURPLE))
        shades = LinearColorMapper(palette=GAIN_PALETTE, low=-1, high=1, nan_color=UNTOUCHED)
        fill = {"field": "shade", "transform": shades}
        nodes = draw(
            plot, self.nodes, Scatter(x="x", y="y", size="size", fill_color=fill, line_color=GREY)
        )
        text = {"x": "x", "y": "y", "text_baseline": "middle", "text_font_size": "12px"}
        inside = Text(**text, text="number", text_align="center", text_color="#111111")
        above = inside.clone(
            y="label_y", text="label", y_offset=-26, padding=(1, 3), border_radius=4
        )
        above.update(background_fill_color=PALE, background_fill_alpha=0.9)
        draw(plot, self.nodes, inside)
        draw(plot, self.nodes, above)
        outline = {"x": "x", "size": "size", "fill_color": None}
        draw(
            plot,
            self.inspected,
            Scatter(**outline, y="y", marker="square", line_color=PURPLE, line_width=2),
        )
        draw(plot, self.step, Scatter(**outline, y="kept", line_color=GREEN, line_width=3))
        draw(
            plot,
            self.step,
            Scatter(**outline, y="rejected", marker="x", line_color=RED, line_width=3),
        )
        add_hover(plot, [nodes], [("node", "@node"), ("error removed", "@gain{0.0%}")])
        add_hover(plot, [features], [("feature", "@feature")])
        tips = [("edge", "@link"), ("standardised weight", "@weight{0.000}")]
        add_hover(plot, [edges], tips, line_policy="interp", limit=1)

    def show(self, result: Replay, frames: Frames) -> None:
        n_features, nodes = len(result.order), result.nodes
        x, y = positions(result.order, nodes)
        in_layer = np.bincount(y.astype(int))[y.astype(int)]
        size = np.clip(700 / in_layer, 5, min(24, 130 / y[-1]))
        self._show_features([result.feature_names[column] for column in result.order], y[-1])

        parents = np.empty(n_features + len(nodes) - 1, dtype=int)
        for node in nodes:
            parents[[n_features + c for c in node.children] or list(node.features)] = node.index
        strength = np.abs(result.weights) / (np.abs(result.weights).max() or 1.0)
        thickest = np.clip(700 / np.r_[np.full(n_features, n_features), in_layer[:-1]], 4, 10)
        shares = result.gains / (result.history.training[0] or 1.0)
        relative = shares / (np.abs(np.nan_to_num(shares)).max() or 1.0)
        roomy = (in_layer <= _LABELLED_GROUPS) & ((y[-1] <= 4) | (in_layer == 1))
        labels = np.where(roomy & np.isfinite(shares), np.char.mod("%+.1f%%", -100 * shares), "")
        self._zoom_out(n_features, x[roomy])

        visited, kept = result.history.node[result.steps], result.history.accepted[result.steps]
        under_way = (result.steps > 0) & (result.steps < result.steps[-1])
        frames.move(
            self.step,
            x=x[visited],
            kept=np.where(kept, y[visited], np.nan),
            rejected=np.where(~kept & under_way, y[visited], np.nan),
            size=size[visited] + 8,
        )
        inputs = [*result.feature_names, *(f"node {node.index}" for node in nodes[:-1])]
        edges = {
            **_ends("x", np.r_[np.argsort(result.order), x[:-1]], x[parents]),
            **_ends("y", np.r_[np.zeros(n_features), y[:-1]], y[parents]),
            "link": [f"{name} → node {to}" for name, to in zip(inputs, parents, strict=True)],
        }
        widths, colours = 0.7 + thickest * strength, np.where(result.weights < 0, ORANGE, BLUE)
        frames.move(self.edges, edges, weight=result.weights, width=widths, colour=colours)
        numbers = [str(v) if size[v] >= 20 else "" for v in range(len(nodes))]
        frames.move(
            self.nodes,
            {"x": x, "y": y, "size": size, "node": np.arange(len(nodes)), "number": numbers},
            shade=np.sign(relative) * np.sqrt(np.abs(relative)),
            gain=np.nan_to_num(shares),
            label=labels,
            label_y=np.where(labels == "", np.nan, y),
        )
        at = [result.selected]
        self.inspected.data = {"x": x[at], "y": y[at], "size": size[at] + 11}

    def _show_features(self, names: list[str], depth: float) -> None:
        count = len(names)
        sizes = np.full(count, np.clip(600 / count, 3, 11))
        self.features.data = {"x": np.arange(count), "feature": names, "size": sizes}
        # Slanted labels clear each other even on a phone, though their bounding boxes overlap.
        slanted = count <= _SLANTED_FEATURES
        (axis,) = self.plot.xaxis
        if slanted != isinstance(axis.major_label_policy, AllLabels):
            axis.major_label_policy = AllLabels() if slanted else NoOverlap(min_distance=1)
            axis.major_label_policy.syncable = False
        angle = max(0.5, 0.045 * count) if slanted else np.pi / 2
        labels = canvas_texts(names, 16)
        # Bokeh pushes a first label that sticks out onto the second. A letter is about 7 pixels.
        self.plot.min_border_left = max(24, int(7 * len(labels[0]) * np.cos(angle)) - 10)
        axis.ticker.ticks = list(range(count))
        axis.update(major_label_overrides=dict(enumerate(labels)), major_label_orientation=angle)
        self.plot.height = 250 if depth <= 4 else 320
        set_range(self.plot.y_range, -0.06 * depth, (1.26 if depth <= 4 else 1.18) * depth)

    def _zoom_out(self, count: int, labelled_x: np.ndarray) -> None:
        room = _HALF_LABEL * count
        start, end = min(-0.6, labelled_x.min() - room), max(count - 0.4, labelled_x.max() + room)
        self.zoom.update(
            tags=[start, end], end=max(count, 2), value=(1, count), visible=count >= _ZOOM_FROM
        )
        self.plot.x_range.update(start=start, end=end)
