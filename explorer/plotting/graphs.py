"""A feature graph's tree, and the course of its training."""

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.inspection.graphs import finished_tree, history_of
from explorer.inspection.subject import Table, subject_of, target_of
from explorer.plotting.cards.training import TrainingCard
from explorer.plotting.cards.tree import TreeCard
from explorer.plotting.conversion import Naming, to_overlay
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import LINE, Mark
from explorer.plotting.parts.palette import GREY

_CANDIDATES = {"circle": "candidate kept", "x": "rejected", "triangle": "off the scale"}


def plot_graph(model: BaseEstimator, X: Table = None) -> hv.Overlay:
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
    rows = None if X is None else subject.features(X)
    tree = finished_tree(subject.model, subject.feature_names(), rows)
    card = TreeCard()
    frames = Frames("step")
    card.show(tree, frames, signs_only=X is None)
    if X is None and not tree.weights.all():
        card.update(key=[*card.key, Mark(LINE, GREY, "no one sign")])
    names = {
        card.lines: Naming(columns={"weight": "weight"}),
        card.squares: Naming(columns={"feature": "feature"}),
        card.circles: Naming(columns={"node": "node", "gain": "gain"}),
    }
    n_nodes = len(tree.nodes)
    title = f"A feature graph of {n_nodes} {'nodes' if n_nodes > 1 else 'node'}"
    width = int(np.clip(15 * len(tree.order), 620, 1000))
    return to_overlay(card, frames.select(0), names, title=title, size=(width, 440))


def plot_training(model: BaseEstimator, X: Table = None, y: ArrayLike | None = None) -> hv.Overlay:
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
    test_errors = None
    if X is not None or y is not None:
        truth = target_of(X, y).astype(float)
        stages = subject.model.staged_predict(subject.features(X))
        test_errors = np.array([np.mean((predicted - truth) ** 2) for predicted in stages])
    card = TrainingCard()
    card.show(history_of(subject.model, test_errors), every_candidate=True)
    card.plot.yaxis.axis_label = "MSE ÷ its start"
    names = {
        card.lines["training"]: Naming(label="training"),
        card.lines["held_out"]: Naming(label="out of fold"),
        card.lines["test"]: Naming(label="these rows"),
        card.dots: Naming(label=[_CANDIDATES[marker] for marker in card.candidates.data["marker"]]),
    }
    return to_overlay(card, names=names, title="Error during training")
