"""The layered, loss-optimised and rescaled trainings, for nodes of any kind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from explorer.graphs.graph import (
    MIN_GAIN,
    Affine,
    Graph,
    NodeFunction,
    Refit,
    Step,
    Training,
    affine_nodes,
    mean_square,
    spread,
    untrained,
)
from explorer.graphs.linear import FLAT
from explorer.graphs.tree import Tree
from explorer.progress import Progress, silent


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

    estimator: Any

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return np.ravel(self.estimator.predict(inputs))


def fit_regressor(template: Any, seed: int, inputs: np.ndarray, y: np.ndarray) -> Regressor:
    """Fit a copy of `template`, seeded wherever it has no seed of its own."""
    estimator = clone(template)
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return Regressor(estimator.set_params(**dict.fromkeys(unseeded, seed)).fit(inputs, y))


class GeneralTrainer:
    """Trains graphs whose nodes come from `fit_node(inputs, y)`.

    `imitate(function, inputs)`, if given, recasts each starting linear node as that kind of node.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        training: str,
        start: Affine,
        fit_node: Callable[[np.ndarray, np.ndarray], NodeFunction],
        max_sweeps: int,
        imitate: Callable[[Any, np.ndarray], NodeFunction] | None = None,
    ) -> None:
        self.X, self.y, self.training, self.start = X, y, training, start
        self.fit_node, self.imitate = fit_node, imitate
        self.max_sweeps = min(max_sweeps, 1) if training == "layered" else max_sweeps
        self.unit = float(y.std()) or abs(float(y[0])) or 1.0
        self._group_fits: dict[tuple[int, bytes], NodeFunction] = {}

    def score(self, tree: Tree, progress: Progress = silent) -> float:
        return self.train(tree, progress).error

    def train(self, tree: Tree, progress: Progress = silent) -> Training:
        start = self._start(tree)
        graph = Graph(tree, start, self.X)
        error = start_error = mean_square(self.y - graph.prediction)
        groups = {v: (v, tree.inputs(v).tobytes()) for v in range((tree.layers == 1).sum())}
        fits = {v: self._group_fits[key] for v, key in groups.items() if key in self._group_fits}
        steps: list[Step] = []
        for sweep in range(self.max_sweeps):
            for node in range(tree.n_nodes):
                progress(1 - 0.5**sweep * (1 - 0.5 * node / tree.n_nodes), "Training nodes")
                if node not in fits:
                    fits[node] = self.fit_node(graph.inputs(node), self.y)
                candidate = self._candidate(graph, node, fits[node])
                candidate_error, update = np.nan, None
                if candidate is not None:
                    prediction = graph.prediction_if(node, candidate(graph.inputs(node)))
                    candidate_error = mean_square(self.y - prediction)
                    worthwhile = max(MIN_GAIN * error, (FLAT * self.unit) ** 2)
                    if self.training == "layered" or error - candidate_error > worthwhile:
                        error, update = candidate_error, Refit(candidate)
                        update.apply(graph, node)
                        for ancestor in tree.ancestors(node):
                            fits.pop(ancestor, None)
                steps.append(Step(node, sweep + 1, error, candidate_error, update=update))
            if not any(step.accepted for step in steps[-tree.n_nodes :]):
                break
        self._group_fits = {key: fits[v] for v, key in groups.items() if v in fits}
        return Training(tree, start, steps, start_error)

    def _start(self, tree: Tree) -> list[NodeFunction]:
        if self.training == "layered":
            return affine_nodes(tree, *untrained(tree, float(self.y.mean())))
        nodes = affine_nodes(tree, *spread(tree, self.start, self.X.mean(axis=0)))
        if self.imitate is None:
            return nodes
        graph = Graph(tree, nodes, self.X)
        return [self.imitate(function, graph.inputs(v)) for v, function in enumerate(nodes)]

    def _candidate(self, graph: Graph, node: int, fit: NodeFunction) -> NodeFunction | None:
        if self.training == "layered":
            return fit
        output = graph.outputs[node]
        if self.training == "loss_optimised":
            share = graph.tree.shares[node]
            return Scaled(fit, share, output.mean() - share * self.y.mean())

        # The root's slope in this node, row by row: for linear nodes, the product of the weights.
        nudge = 1e-3 * self.unit
        slopes = (graph.prediction_if(node, output + nudge) - graph.prediction) / nudge
        if np.abs(slopes).max() < FLAT:
            return None
        values = fit(graph.inputs(node))
        design = np.column_stack([(values - values.mean()) / self.unit, np.ones(len(values))])
        wanted = slopes * output + self.y - graph.prediction
        slope, level = np.linalg.lstsq(slopes[:, None] * design, wanted, rcond=FLAT)[0]
        return Scaled(fit, slope / self.unit, level - slope / self.unit * values.mean())
