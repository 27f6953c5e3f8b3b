"""One node of the tree in detail: its inputs, its fit and its effect."""

import numpy as np
from bokeh.models import Column, ColumnDataSource, CustomJS, Select

from explorer.graphs.nodes import Node
from explorer.pages.graph.compute.replay import Replay
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import DOT, Mark, caption_html, significant
from explorer.plotting.parts.palette import BLUE, GREY
from explorer.plotting.parts.signal import Signal
from explorer.plotting.parts.style import draw, new_dots, new_figure, new_source
from explorer.utils.assets import asset
from explorer.utils.shortening import shorten_all

_LISTED_INPUTS = 8
_CHOOSER_CSS = asset(__file__, "assets/node_chooser.css")
_CHOOSE = asset(__file__, "assets/choose_node.js")
_JUMP = asset(__file__, "assets/jump_to_node.js")


class NodeCard:
    """``chosen`` carries the number of the node that the visitor picked."""

    def __init__(self) -> None:
        self.chooser = Select(sizing_mode="stretch_width", margin=(2, 0), name="chooser")
        self.chooser.stylesheets = [_CHOOSER_CSS]
        self.chooser.html_attributes = {"aria-label": "Node to inspect"}
        self.chosen = Signal()
        self.points = new_source("target", "start", "end", name="node fit")
        self.story = text_block(name="node story")
        self._store = ColumnDataSource()
        self._serial = 0
        plot = new_figure("target", "node's output", height=155)
        for column, colour in (("start", GREY), ("end", BLUE)):
            draw(plot, self.points, new_dots("target", column, colour, 4, fill_alpha=0.6))
        plot.xaxis.ticker.desired_num_ticks = plot.yaxis.ticker.desired_num_ticks = 4
        self.card = Card(
            "node",
            "Inspected node",
            Column(self.chooser, plot, self.story, sizing_mode="stretch_width"),
            "",
            (Mark(DOT, GREY, "at the start"), Mark(DOT, BLUE, "trained")),
        )

    def follow(self, nodes: ColumnDataSource, inspected: ColumnDataSource) -> None:
        """Have a choice move the tree's mark too."""
        models = {"chooser": self.chooser, "store": self._store, "points": self.points}
        choose = self.chosen.callback(
            _CHOOSE, **models, story=self.story, nodes=nodes, inspected=inspected
        )
        self.chooser.js_on_change("value", choose)
        self.chooser.js_on_change("tags", CustomJS(code=_JUMP))

    def show(self, result: Replay) -> None:
        labels = shorten_all(result.feature_names, 24)
        texts = [_description(result, node, labels) for node in result.nodes]
        self._store.data = {
            "outputs": [result.outputs.astype(np.float32).ravel()],
            "texts": [texts],
        }
        start, end = result.outputs[:, result.selected]
        self.points.data = {"target": result.targets, "start": start, "end": end}
        self.story.text = texts[result.selected]
        self._serial += 1
        self.chooser.update(
            options=[(str(node.index), _name(node, labels)) for node in result.nodes],
            # The browser may have moved since Python last set the value; a new tag always lands.
            tags=[str(result.selected), self._serial],
            value=str(result.selected),
        )


def _inputs(node: Node, labels: list[str]) -> list[str]:
    if node.children:
        return [f"node {child}" for child in node.children]
    return [labels[column] for column in node.features]


def _name(node: Node, labels: list[str]) -> str:
    inputs = _inputs(node, labels)
    more = ", …" if len(inputs) > 4 else ""
    return f"Node {node.index}: {', '.join(inputs[:4])}{more}"


def _description(result: Replay, node: Node, labels: list[str]) -> str:
    inputs = _inputs(node, labels)
    history = result.history
    more = " …" if len(inputs) > _LISTED_INPUTS else ""
    if node.weights is None or node.intercept is None:
        fit = f"A non-linear function of {', '.join(inputs[:_LISTED_INPUTS])}{more}"
    else:
        pairs = list(zip(node.weights, inputs, strict=True))[:_LISTED_INPUTS]
        terms = ""
        for weight, name in pairs:
            sign = "−" if weight < 0 else "+"
            terms += f" {sign} {significant(abs(weight))}·{name}"
        fit = f"Output = {significant(node.intercept)}{terms}{more}"
    visits = history.node[1:] == node.index
    effect = f"It kept {history.accepted[1:][visits].sum()} of {visits.sum()} candidates"
    if node.retrained:
        effect += f", changing the training MSE by {significant(-node.gain, sign='+')}"
        if not result.scores.no_test_reason:
            change = np.diff(history.test)[visits].sum()
            effect += f" and the test MSE by {significant(change, sign='+')}"
    return caption_html(f"{fit}. {effect}.")
