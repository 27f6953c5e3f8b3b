"""The tree of a feature graph: features along the bottom, the root on top."""

from collections.abc import Sequence

import numpy as np
from bokeh.models import (
    AllLabels,
    Column,
    FixedTicker,
    LayoutDOM,
    LinearColorMapper,
    NoOverlap,
    Range1d,
    Scatter,
    Segment,
    Text,
)
from bokeh.palettes import interp_palette

from explorer.inspection.graphs import TreeStates
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import DOT, LINE, Mark, canvas_texts
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, RED
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    new_dots,
    new_figure,
    new_source,
    set_range,
)

_PALE, _UNTOUCHED = "#BFE8DA", "#D9DBDE"
_GAIN_SHADES = [*interp_palette((RED, "#F5D7BF"), 32), *interp_palette((_PALE, GREEN), 32)]
_LABELLED_GROUPS = 16
_SLANTED_FEATURES = 20
_HALF_LABEL = 0.08  # as a share of the tree's width on a phone
_ENDS = ("x0", "y0", "x1", "y1")

TREE_KEY = (
    Mark(LINE, BLUE, "positive weight"),
    Mark(LINE, ORANGE, "negative"),
    Mark(DOT, _UNTOUCHED, "not retrained"),
    Mark(DOT, GREEN, "retrained: darker gained more"),
)


class TreeCard(Card):
    """``controls`` stand under the plot."""

    def __init__(self, caption: str = "", controls: Sequence[LayoutDOM] = ()) -> None:
        middles = [f"middle_{end}" for end in _ENDS]
        self.edges = new_source(*_ENDS, *middles, "link", "weight", "width", "colour", name="edges")
        self.nodes = new_source(
            "x", "y", "size", "number", "node", "shade", "gain", "label", "label_y", name="nodes"
        )
        self.features = new_source("x", "feature", "size", name="features")
        plot = new_figure(height=235, x_range=Range1d(0, 1), y_range=Range1d(0, 1), name="tree")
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
        content = Column(plot, *controls, sizing_mode="stretch_width")
        super().__init__("tree", "The tree", content, caption, TREE_KEY, wide=True)
        self._draw_edges()
        self.squares = draw(plot, self.features, new_dots("x", 0, GREY, "size", marker="square"))
        self._draw_nodes()
        add_hover(plot, [self.circles], [("node", "@node"), ("error removed", "@gain{0.0%}")])
        add_hover(plot, [self.squares], [("feature", "@feature")])
        tips = [("edge", "@link"), ("standardised weight", "@weight{0.000}")]
        add_hover(plot, [self._middles], tips, line_policy="interp")

    def show(self, tree: TreeStates, frames: Frames, signs_only: bool = False) -> None:
        """With ``signs_only``, edges are thin, and grey where their weight is 0."""
        _, layers = tree.positions()
        self._show_features([tree.feature_names[column] for column in tree.order], layers[-1])
        self._show_edges(tree, frames, signs_only)
        self._show_nodes(tree, frames)

    def _draw_edges(self) -> None:
        ends = {end: end for end in _ENDS}
        edge = Segment(**ends, line_width="width", line_color="colour", line_alpha=0.8)
        self.lines = draw(self.plot, self.edges, edge)
        # Edges meet at nodes, so only their middles answer to the pointer.
        middle = {end: f"middle_{end}" for end in _ENDS}
        self._middles = draw(self.plot, self.edges, Segment(**middle, line_width=8, line_alpha=0))

    def _draw_nodes(self) -> None:
        shades = LinearColorMapper(palette=_GAIN_SHADES, low=-1, high=1, nan_color=_UNTOUCHED)
        fill = {"field": "shade", "transform": shades}
        circle = Scatter(x="x", y="y", size="size", fill_color=fill, line_color=GREY)
        self.circles = draw(self.plot, self.nodes, circle)
        inside = Text(x="x", y="y", text="number", text_font_size="12px", text_color="#111111")
        inside.update(text_align="center", text_baseline="middle")
        above = inside.clone(
            y="label_y", text="label", y_offset=-26, padding=(1, 3), border_radius=4
        )
        above.update(background_fill_color=_PALE, background_fill_alpha=0.9)
        draw(self.plot, self.nodes, inside)
        draw(self.plot, self.nodes, above)

    def _show_edges(self, tree: TreeStates, frames: Frames, signs_only: bool) -> None:
        x, y = tree.positions()
        parents = tree.parents()
        n_features = len(tree.order)
        sources = [*tree.feature_names, *(f"node {node.index}" for node in tree.nodes[:-1])]
        fixed = {
            **_edge_ends("x", np.concatenate([np.argsort(tree.order), x[:-1]]), x[parents]),
            **_edge_ends("y", np.concatenate([np.zeros(n_features), y[:-1]]), y[parents]),
            "link": [f"{name} → node {to}" for name, to in zip(sources, parents, strict=True)],
        }
        side_by_side = np.concatenate([np.full(n_features, n_features), _layer_sizes(y)[:-1]])
        thickest = np.clip(700 / side_by_side, 4, 10)
        strength = np.abs(tree.weights) / (np.abs(tree.weights).max() or 1.0)
        colours = np.where(tree.weights < 0, ORANGE, BLUE)
        if signs_only:
            thickest /= 4
            colours[tree.weights == 0] = GREY
        widths = 0.7 + thickest * strength
        frames.move(self.edges, fixed, weight=tree.weights, width=widths, colour=colours)

    def _show_nodes(self, tree: TreeStates, frames: Frames) -> None:
        x, y = tree.positions()
        sizes = node_sizes(y)
        in_layer = _layer_sizes(y)
        has_room = in_layer <= (_LABELLED_GROUPS if y[-1] <= 4 else 1)
        changes = np.char.mod("%+.1f%%", -100 * tree.gains)
        labels = np.where(has_room & np.isfinite(tree.gains), changes, "")
        numbers = [str(node) if size >= 20 else "" for node, size in enumerate(sizes)]
        relative = tree.gains / (np.abs(np.nan_to_num(tree.gains)).max() or 1.0)
        frames.move(
            self.nodes,
            {"x": x, "y": y, "size": sizes, "node": np.arange(len(x)), "number": numbers},
            shade=np.sign(relative) * np.sqrt(np.abs(relative)),
            gain=np.nan_to_num(tree.gains),
            label=labels,
            label_y=np.where(labels == "", np.nan, y),
        )
        n_features = len(tree.order)
        half_label = _HALF_LABEL * n_features
        self.plot.x_range.update(
            start=min(-0.6, x[has_room].min() - half_label),
            end=max(n_features - 0.4, x[has_room].max() + half_label),
        )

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


def node_sizes(layers: np.ndarray) -> np.ndarray:
    """In pixels, from each node's layer."""
    return np.clip(700 / _layer_sizes(layers), 5, min(24, 130 / layers[-1]))


def _layer_sizes(layers: np.ndarray) -> np.ndarray:
    """For each node, how many are in its layer."""
    layers = layers.astype(int)
    return np.bincount(layers)[layers]


def _edge_ends(axis: str, start: np.ndarray, end: np.ndarray) -> dict[str, np.ndarray]:
    """Each edge's ends on one axis, and those of its middle third."""
    third = (end - start) / 3
    middle = {f"middle_{axis}0": start + third, f"middle_{axis}1": end - third}
    return {f"{axis}0": start, f"{axis}1": end, **middle}
