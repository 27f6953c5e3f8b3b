"""A graph's signals on some rows, and the record of its training.

A trained graph is its starting nodes and the updates that were accepted. Applying them in turn
to any rows replays the training there, and ends on the graph's predictions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from explorer.graphs.tree import Tree

# Maps a node's inputs (rows x inputs) to its output (rows).
NodeFunction = Callable[[np.ndarray], np.ndarray]

# A candidate, or a whole sweep, must lower the squared error by this share of itself.
MIN_GAIN = 1e-4


@dataclass(frozen=True, eq=False)
class Affine:
    weights: np.ndarray
    intercept: float

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights + self.intercept


class Graph:
    """The output of every node on the rows of X, kept current as nodes change."""

    def __init__(self, tree: Tree, functions: Sequence[NodeFunction], X: np.ndarray) -> None:
        self.tree = tree
        self.functions = list(functions)
        self.signals = np.empty((len(tree.parents), len(X)))
        self.signals[: tree.n_features] = X.T
        self.outputs = self.signals[tree.n_features :]
        for node, function in enumerate(self.functions):
            self.outputs[node] = function(self.inputs(node))
        self.start = self.prediction.copy()

    @property
    def features(self) -> np.ndarray:
        return self.signals[: self.tree.n_features].T

    @property
    def prediction(self) -> np.ndarray:
        return self.outputs[-1]

    def inputs(self, node: int) -> np.ndarray:
        return self.signals[self.tree.inputs(node)].T

    def outputs_if(self, node: int, output: np.ndarray) -> dict[int, np.ndarray]:
        """The outputs from `node` up to the root, were `node` to give `output`."""
        outputs = {node: output}
        for parent in self.tree.ancestors(node):
            inputs = self.inputs(parent)
            inputs[:, self.tree.inputs(parent) == self.tree.n_features + node] = output[:, None]
            node = parent
            output = self.functions[parent](inputs)
            outputs[node] = output
        return outputs

    def prediction_if(self, node: int, output: np.ndarray) -> np.ndarray:
        return self.outputs_if(node, output)[self.tree.n_nodes - 1]

    def replace(self, node: int, function: NodeFunction) -> None:
        self.functions[node] = function
        for changed, output in self.outputs_if(node, function(self.inputs(node))).items():
            self.outputs[changed] = output

    def add(self, node: int, correction: np.ndarray) -> None:
        """Correct a node of a graph whose upper nodes add their inputs."""
        self.outputs[[node, *self.tree.ancestors(node)]] += correction


class Update(Protocol):
    def apply(self, graph: Graph, node: int) -> None: ...


@dataclass(frozen=True, eq=False)
class Refit:
    """The update that gives a node a new function."""

    function: NodeFunction

    def apply(self, graph: Graph, node: int) -> None:
        graph.replace(node, self.function)


@dataclass(frozen=True, eq=False)
class NodeVisit:
    """One visit to one node. Errors are the whole graph's mean squared error."""

    node: int
    sweep: int  # from 1; 0 for the last step of the residual training, which sees all features
    error: float  # on the training rows, after the step
    candidate_error: float  # what the candidate was judged on; NaN if there was none
    held_out_error: float | None = None  # out of fold, after the step; residual training only
    update: Update | None = None  # None if the candidate was rejected

    @property
    def accepted(self) -> bool:
        return self.update is not None


@dataclass(frozen=True, eq=False)
class TrainedGraph:
    """All that a training leaves behind."""

    tree: Tree
    start: Sequence[NodeFunction]
    steps: list[NodeVisit]
    start_error: float
    start_held_out_error: float | None = None

    @property
    def error(self) -> float:
        return self.steps[-1].error if self.steps else self.start_error

    def final_functions(self) -> list[NodeFunction]:
        """Each node's last function, without the corrections that were added to it."""
        functions = list(self.start)
        for step in self.steps:
            if isinstance(step.update, Refit):
                functions[step.node] = step.update.function
        return functions

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.run(X).prediction.copy()

    def run(self, X: np.ndarray) -> Graph:
        """The trained graph on the rows of X."""
        if all(isinstance(step.update, Refit | None) for step in self.steps):
            return Graph(self.tree, self.final_functions(), X)
        graph = Graph(self.tree, self.start, X)
        for step in self.steps:
            if step.update:
                step.update.apply(graph, step.node)
        return graph


def spread(tree: Tree, model: Affine, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights (one per signal) and intercepts (one per node) with which a graph equals `model`.

    Each first-layer node takes its features' weights and an equal part of the mean prediction.
    Upper nodes add their inputs.
    """
    weights = np.ones(len(tree.parents))
    weights[: tree.n_features] = model.weights
    centres = np.bincount(tree.parents[: tree.n_features], model.weights * means, tree.n_nodes)
    return weights, np.where(tree.layers == 1, tree.shares * model(means) - centres, 0.0)


def untrained(tree: Tree, mean: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts with which every node gives `mean`; upper nodes average."""
    weights = 1.0 / np.diff(tree.offsets)[tree.parents]
    weights[: tree.n_features] = 0.0
    return weights, np.where(tree.layers == 1, mean, 0.0)


def affine_nodes(tree: Tree, weights: np.ndarray, intercepts: np.ndarray) -> list[Affine]:
    return [Affine(weights[tree.inputs(v)], float(intercepts[v])) for v in range(tree.n_nodes)]


def path_weights(tree: Tree, functions: Sequence[Affine]) -> np.ndarray:
    """For each signal of a linear graph, the product of the weights from it to the root."""
    products = np.ones(len(tree.parents))
    for node in reversed(range(tree.n_nodes)):
        products[tree.inputs(node)] = functions[node].weights * products[tree.n_features + node]
    return products


def collapse(tree: Tree, functions: Sequence[Affine]) -> Affine:
    """The one linear model that a graph of linear nodes amounts to."""
    products = path_weights(tree, functions)
    intercept = products[tree.n_features :] @ [function.intercept for function in functions]
    return Affine(products[: tree.n_features], float(intercept))


def mean_square(errors: np.ndarray) -> float:
    return float(errors @ errors) / len(errors)
