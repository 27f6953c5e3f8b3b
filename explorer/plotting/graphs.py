"""A feature graph's tree, and the course of its training."""

from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from explorer.graphs.shallow import new_data
from explorer.pages.graph.board.tree import GAIN_PALETTE, PALE, UNTOUCHED, positions
from explorer.pages.graph.compute.replay import input_effects
from explorer.plotting.parts.markup import DOT, LINE
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from explorer.plotting.sheet import Sheet
from explorer.plotting.subject import subject_of, target_of
from explorer.utils.shortening import shorten_all

_MOST_NAMED_FEATURES = 50
_MOST_LABELLED_NODES = 10


def plot_graph(model: Any, X: Any = None) -> hv.Overlay:
    """The tree, with the features along the bottom. A node's label is its change to the error.

    Parameters
    ----------
    model : fitted feature graph, or a Pipeline that ends in one
    X : rows, optional
        With rows, an edge is as wide as the effect of one standard deviation of its input.
        Without, edges show only their sign, since raw weights depend on the columns' units.

    Examples
    --------
    >>> from explorer import FeatureGraphRegressor, load_dataset
    >>> data = load_dataset("diabetes")
    >>> graph = FeatureGraphRegressor().fit(data.X, data.y)
    >>> len(plot_graph(graph, data.X).Segments.I)  # ten features and three nodes feed a node
    13
    """
    subject = subject_of(model, "feature graph")
    graph, names = subject.model, subject.feature_names()
    nodes, count = graph.nodes_, len(names)
    x, y = positions(graph.order_, nodes)
    parents, weights = np.empty(count + len(nodes) - 1, int), np.zeros(count + len(nodes) - 1)
    signals = None if X is None else graph._training.run(new_data(graph, subject.features(X)))
    for node in nodes:
        inputs = [count + child for child in node.children] or list(node.features)
        parents[inputs] = node.index
        if signals is not None:
            n_rows = len(signals.prediction)
            weights[inputs] = input_effects(signals, node.index, n_rows, hasattr(graph, "coef_"))
        elif node.weights is not None:
            weights[inputs] = np.sign(node.weights)

    sheet, depth = Sheet("", ""), y[-1]
    ends = [np.r_[np.argsort(graph.order_), x[:-1]], np.r_[np.zeros(count), y[:-1]]]
    colours = np.select([weights > 0, weights < 0], [BLUE, ORANGE], GREY)
    thickest = np.clip(500 / count, 2, 9)
    widths = 0.7 + np.abs(weights) / (np.abs(weights).max() or 1) * thickest / (
        4 if X is None else 1
    )
    sheet.segments(
        [*ends, x[parents], y[parents]], colours, width=widths, alpha=0.8, weight=weights
    )
    for colour, label in ((BLUE, "positive weight"), (ORANGE, "negative"), (GREY, "no one sign")):
        if colour in colours:
            sheet.key(LINE, colour, label)
    ordered = [names[column] for column in graph.order_]
    size = np.clip(500 / count, 2, 10)
    sheet.dots(np.arange(count), 0.0, GREY, size=size, marker="square", feature=ordered)
    _draw_nodes(sheet, graph, x, y)

    ticks = dict(enumerate(shorten_all(ordered, 16)))
    return sheet.finish(
        f"A feature graph of {len(nodes)} node{'s' * (len(nodes) > 1)}",
        xticks=dict(list(ticks.items())[:: -(-count // _MOST_NAMED_FEATURES)]),
        size=(int(np.clip(15 * count, 620, 1000)), 440),
        xrotation=90,
        yaxis=None,
        grid=False,
        xlim=(-0.5 - 0.04 * count, 1.04 * count - 0.5),
        ylim=(-0.05 * depth, 1.18 * depth),
    )


def _draw_nodes(sheet: Sheet, graph: Any, x: np.ndarray, y: np.ndarray) -> None:
    start = graph._training.start_error or 1.0
    gains = np.array([node.gain for node in graph.nodes_]) / start
    retrained = np.array([node.retrained for node in graph.nodes_])
    depth = np.sign(gains) * np.sqrt(np.abs(gains) / (np.abs(gains).max() or 1))
    shades = np.array(GAIN_PALETTE)[np.ceil((depth + 1) / 2 * (len(GAIN_PALETTE) - 1)).astype(int)]
    in_layer = np.bincount(y.astype(int))[y.astype(int)]
    size, numbers = np.clip(500 / in_layer, 4, min(22, 130 / y[-1])), np.arange(len(x))
    tips = {"node": numbers, "gain": gains}
    sheet.dots(x, y, np.where(retrained, shades, UNTOUCHED), size=size, edge=GREY, **tips)
    sheet.texts(x[size >= 20], y[size >= 20], numbers[size >= 20].astype(str))
    told = retrained & (in_layer <= _MOST_LABELLED_NODES)
    labels = [f"{-gain:+.1%}".replace("-", "−") for gain in gains[told]]
    sheet.texts(x[told], y[told] + 0.1 * y[-1], labels, behind=PALE)
    sheet.key(DOT, UNTOUCHED, "not retrained")
    sheet.key(DOT, GREEN, "retrained")


def plot_training(model: Any, X: Any = None, y: ArrayLike | None = None) -> hv.Overlay:
    """The squared error after each visit to a node, relative to its start, and each candidate's.

    Parameters
    ----------
    model : fitted feature graph, or a Pipeline that ends in one
    X, y : optional
        Unseen rows, whose error is drawn as well.

    Examples
    --------
    >>> from explorer import FeatureGraphRegressor, load_dataset
    >>> data = load_dataset("diabetes")
    >>> graph = FeatureGraphRegressor().fit(data.X, data.y)
    >>> len(plot_training(graph).Curve.Training) == len(graph.history_) + 1
    True
    """
    subject = subject_of(model, "feature graph")
    graph = subject.model
    history, record = graph.history_, graph._training
    training = np.array([record.start_error, *(step.error for step in history)], float)
    held_out = np.array([record.start_held_out_error, *(s.held_out_error for s in history)], float)
    curves = [(training, BLUE, "training"), (held_out, PURPLE, "out of fold")]
    if X is not None or y is not None:
        truth, stages = target_of(X, y).astype(float), graph.staged_predict(subject.features(X))
        curves.append((np.array([np.mean((p - truth) ** 2) for p in stages]), ORANGE, "these rows"))
    # Each error is drawn relative to its own start, or a large test error would flatten all.
    curves = [(v / (v[0] or 1), colour, label) for v, colour, label in curves if np.isfinite(v[0])]

    sheet, steps = Sheet("step", "MSE ÷ its start"), np.arange(len(training))
    for values, colour, label in curves:
        sheet.curve(steps, values, colour, label, width=2, steps=True)
    start = (held_out if np.isfinite(held_out[0]) else training)[0] or 1
    candidates = np.array([np.nan, *(step.candidate_error for step in history)], float) / start
    kept = np.array([False, *(step.accepted for step in history)])
    drawn = np.array([values for values, *_ in curves])
    low, high = np.nanmin(drawn), np.nanmax(drawn)
    room = (high - low) or 0.1
    high = min(np.nanmax([high, *candidates]), high + 0.4 * room)
    low = np.nanmin([low, *candidates])
    beyond, size = candidates > high, 7 if len(steps) < 80 else 4
    for chosen, colour, label, marker in (
        (kept, GREEN, "candidate kept", "circle"),
        (~kept & (candidates <= high), RED, "rejected", "x"),
        (~kept & beyond, RED, "off the scale", "triangle"),
    ):
        if chosen.any():
            shown = np.minimum(candidates[chosen], high)
            sheet.dots(steps[chosen], shown, colour, label, size=size, marker=marker)
    limits = (low - 0.08 * room, high + 0.08 * room)
    return sheet.finish("Error during training", percent="y", ylim=limits, padding=0.04)
