"""Trains neural nodes, or scikit-learn regressors as nodes, by a rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from explorer.graphs.graph import (
    MIN_GAIN,
    Graph,
    NodeFunction,
    NodeVisit,
    Refit,
    TrainedGraph,
    affine_nodes,
    mean_square,
    spread,
    untrained,
)
from explorer.graphs.linear import FLAT, fraction_done, scale_fit
from explorer.graphs.neural import fit_network, imitate
from explorer.graphs.task import Rule, TrainingTask
from explorer.graphs.tree import Tree
from explorer.utils.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Scaled:
    function: NodeFunction
    slope: float
    offset: float

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.slope * self.function(inputs) + self.offset


@dataclass(frozen=True, eq=False)
class Regressor:
    """A fitted scikit-learn regressor as a node."""

    estimator: BaseEstimator

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.ravel(self.estimator.predict(inputs))


def fit_regressor(
    template: BaseEstimator, seed: int, inputs: np.ndarray, y: np.ndarray
) -> Regressor:
    """Fit a copy of `template`, seeded wherever it has no seed of its own."""
    estimator = clone(template)
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return Regressor(estimator.set_params(**dict.fromkeys(unseeded, seed)).fit(inputs, y))


class GeneralTrainer:
    def __init__(self, task: TrainingTask, rule: Rule) -> None:
        self.X, self.y = task.X, task.y
        self.start = task.start
        self.rule = rule
        self.neural = task.node == "neural"
        self.max_sweeps = rule.sweeps(task)
        fit_node: Any = fit_network if self.neural else partial(fit_regressor, task.node)
        self.fit_node = partial(fit_node, task.seed)
        # The target's deviation; for a constant target, its size.
        self.unit = float(task.y.std()) or abs(float(task.y[0])) or 1.0
        self._group_fits: dict[tuple[int, bytes], NodeFunction] = {}

    def score(self, tree: Tree, progress: Progress = silent) -> float:
        return self.train(tree, progress).error

    def train(self, tree: Tree, progress: Progress = silent) -> TrainedGraph:
        start = self._start(tree)
        graph = Graph(tree, start, self.X)
        error = start_error = mean_square(self.y - graph.prediction)
        # A search changes few groups from one order to the next. The others keep their fits.
        first_layer = range((tree.layers == 1).sum())
        groups = {node: (node, tree.inputs(node).tobytes()) for node in first_layer}
        known = self._group_fits
        fits = {node: known[key] for node, key in groups.items() if key in known}
        steps: list[NodeVisit] = []
        for sweep in range(self.max_sweeps):
            for node in range(tree.n_nodes):
                progress(fraction_done(sweep, node, tree), "Training nodes")
                if node not in fits:
                    fits[node] = self.fit_node(graph.inputs(node), self.y)
                candidate = self._candidate(graph, node, fits[node])
                candidate_error = np.nan
                update = None
                if candidate is not None:
                    prediction = graph.prediction_if(node, candidate(graph.inputs(node)))
                    candidate_error = mean_square(self.y - prediction)
                    worthwhile = max(MIN_GAIN * error, (FLAT * self.unit) ** 2)
                    if not self.rule.selective or error - candidate_error > worthwhile:
                        error = candidate_error
                        update = Refit(candidate)
                        update.apply(graph, node)
                        for ancestor in tree.ancestors(node):
                            fits.pop(ancestor, None)
                steps.append(NodeVisit(node, sweep + 1, error, candidate_error, update=update))
            if not any(step.accepted for step in steps[-tree.n_nodes :]):
                break
        self._group_fits = {key: fits[node] for node, key in groups.items() if node in fits}
        return TrainedGraph(tree, start, steps, start_error)

    def _start(self, tree: Tree) -> Sequence[NodeFunction]:
        if not self.rule.selective:
            return affine_nodes(tree, *untrained(tree, float(self.y.mean())))
        nodes = affine_nodes(tree, *spread(tree, self.start, self.X.mean(axis=0)))
        if not self.neural:
            return nodes
        graph = Graph(tree, nodes, self.X)
        return [imitate(function, graph.inputs(v)) for v, function in enumerate(nodes)]

    def _candidate(self, graph: Graph, node: int, fit: NodeFunction) -> NodeFunction | None:
        output = graph.outputs[node]
        nudge = 1e-3 * self.unit
        slopes = (graph.prediction_if(node, output + nudge) - graph.prediction) / nudge
        fitted = np.array(fit(graph.inputs(node)), float)
        residual = self.y - graph.prediction
        share = graph.tree.shares[node]
        floor = FLAT * self.unit
        offered, slope, offset = scale_fit(
            self.rule.scaling, fitted, output, residual, slopes, share, self.y.mean(), floor
        )
        return Scaled(fit, slope, offset) if offered else None
