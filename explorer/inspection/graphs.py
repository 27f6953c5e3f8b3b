"""A feature graph as arrays: its tree, and the course of its training."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.graphs import FeatureGraphRegressor
from explorer.graphs.graph import Graph
from explorer.graphs.nodes import Node
from explorer.graphs.scaling import z_scores
from explorer.graphs.shallow import new_data
from explorer.inspection.subject import Table


@dataclass(frozen=True)
class History:
    """One value for the start, then one for each step. Errors are mean squared."""

    node: np.ndarray  # -1 at the start
    sweep: np.ndarray  # 0 at the start, and for the residual training's last step
    accepted: np.ndarray
    candidate: np.ndarray
    training: np.ndarray
    held_out: np.ndarray  # NaN but for the residual training
    test: np.ndarray  # NaN without test rows


@dataclass(frozen=True)
class TreeStates:
    """A tree at one or more moments of its training, which are the frames.

    Edges are numbered by their source: the features by column, then the nodes but the root.
    """

    feature_names: tuple[str, ...]
    order: np.ndarray
    nodes: tuple[Node, ...]
    weights: np.ndarray  # frames x edges
    gains: np.ndarray  # frames x nodes: the share of the starting error removed; NaN if untouched

    def parents(self) -> np.ndarray:
        """The node that each edge leads to."""
        parents = np.empty(self.weights.shape[1], dtype=int)
        for node in self.nodes:
            parents[_edges_into(node, len(self.order))] = node.index
        return parents

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each node's x, above the middle of its inputs, and its y, which is its layer."""
        feature_x = np.argsort(self.order)
        x = np.zeros(len(self.nodes))
        for node in self.nodes:
            below = x[list(node.children)] if node.children else feature_x[list(node.features)]
            x[node.index] = below.mean()
        return x, np.array([node.layer for node in self.nodes], dtype=float)


def history_of(model: FeatureGraphRegressor, test_errors: np.ndarray | None = None) -> History:
    def column(name: str, first: object, dtype: type) -> np.ndarray:
        return np.array([first, *(getattr(step, name) for step in model.history_)], dtype=dtype)

    training = column("error", model._training.start_error, float)
    return History(
        node=column("node", -1, int),
        sweep=column("sweep", 0, int),
        accepted=column("accepted", False, bool),
        candidate=column("candidate_error", None, float),
        training=training,
        held_out=column("held_out_error", model._training.start_held_out_error, float),
        test=np.full(len(training), np.nan) if test_errors is None else test_errors,
    )


def finished_tree(
    model: FeatureGraphRegressor, feature_names: list[str], X: Table = None
) -> TreeStates:
    """One frame. Its weights are the `input_effects` on the rows X, or without rows just signs."""
    nodes = tuple(model.nodes_)
    weights = np.zeros(len(feature_names) + len(nodes) - 1)
    graph = None if X is None else model._training.run(new_data(model, X))
    for node in nodes:
        edges = _edges_into(node, len(feature_names))
        if graph is not None:
            is_linear = hasattr(model, "coef_")
            weights[edges] = input_effects(graph, node.index, len(graph.prediction), is_linear)
        elif node.weights is not None:
            weights[edges] = np.sign(node.weights)
    gains = np.array([node.gain if node.retrained else np.nan for node in nodes])
    shares = gains / (model._training.start_error or 1.0)
    return TreeStates(tuple(feature_names), model.order_, nodes, weights[None], shares[None])


def input_effects(graph: Graph, node: int, n_train: int, linear: bool) -> np.ndarray:
    """A node's weights on its standardised inputs; if non-linear, those of the nearest plane."""
    inputs = graph.inputs(node)[:n_train]
    output = graph.outputs[node, :n_train]
    if linear:
        function: Any = graph.functions[node]
        return function.weights * inputs.std(axis=0, ddof=1)
    return np.linalg.lstsq(z_scores(inputs), output - output.mean(), rcond=1e-6)[0]


def _edges_into(node: Node, n_features: int) -> list[int]:
    if node.children:
        return [n_features + child for child in node.children]
    return list(node.features)
