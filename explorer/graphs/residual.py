"""The residual training: non-linear corrections, judged out of fold.

Beside the graph, one copy per fold is trained in step on that fold's rows alone. Every candidate
is fitted in each copy, and the graph takes it only if the copies gain on their held-out rows.

A correction reads its inputs as they stood when it was kept, so prediction replays the history.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.utils import check_random_state

from explorer.base.arrays.kernels import rbf
from explorer.graphs.copies import Copy, held_out_residual, judge
from explorer.graphs.folds import sample_folds
from explorer.graphs.graph import (
    Affine,
    Graph,
    NodeVisit,
    TrainedGraph,
    Update,
    affine_nodes,
    mean_square,
    spread,
)
from explorer.graphs.kernels import Basis, KernelModel
from explorer.graphs.last_step import take_last_step
from explorer.graphs.scaling import location_and_scale
from explorer.graphs.svr import fit_svr
from explorer.graphs.task import TrainingTask
from explorer.graphs.tree import Tree
from explorer.graphs.updates import Correction, node_view
from explorer.utils.progress import Progress, silent, stage

N_FOLDS = 5
JUDGING_ROWS = 4_000

_CENTRES = 64
# A node's candidates: (whether it reads its own output instead of its inputs, γ times the number
# of values read), each with every penalty.
_VIEWS = ((False, 0.2), (False, 1.0), (True, 0.2))
_PENALTIES = (0.03, 0.3, 3.0)
# Nine candidates at each of many nodes give luck many chances, so the bar is high.
_STANDARD_ERRORS = 2.0


def _fit_node(
    copy: Copy, node: int, of_output: bool, gamma: float, penalties: Sequence[float]
) -> tuple[Basis, np.ndarray, float]:
    """RBF ridge fits to the residual: their basis, coefficients (centres x penalties), level."""
    inputs = node_view(copy.graph, node, of_output)[: copy.n_fit]
    residual = copy.residual[: copy.n_fit]
    mean, scale = location_and_scale(inputs)
    if of_output or copy.graph.tree.layers[node] > 1:
        scale[scale < copy.floor] = np.inf
    scale *= np.sqrt(inputs.shape[1] / gamma)
    basis = Basis(rbf, mean, scale, (inputs[copy.sample(_CENTRES)] - mean) / scale)
    level = float(residual.mean())
    return basis, basis.fit(inputs, (residual - level)[:, None], penalties)[..., 0], level


def _candidates(copy: Copy, node: int) -> np.ndarray:
    """What each candidate would add to the node (rows x candidates)."""
    columns = []
    for of_output, gamma in _VIEWS:
        basis, coefficients, level = _fit_node(copy, node, of_output, gamma, _PENALTIES)
        columns.append(basis.evaluate(node_view(copy.graph, node, of_output), coefficients) + level)
    return np.hstack(columns)


def _visit(node: int, copies: list[Copy], whole: Copy | None) -> tuple[float, Correction | None]:
    """The best candidate's out-of-fold error, and its update if `whole` took it."""
    pairs = [(copy, _candidates(copy, node)) for copy in copies]
    held_out = [changes[copy.n_fit :] for copy, changes in pairs]
    best, error, clear = judge(copies, held_out, _STANDARD_ERRORS)
    if clear:
        for copy, changes in pairs:
            copy.graph.add(node, changes[:, best])
    if not clear or whole is None:
        return error, None
    (of_output, gamma), penalty = list(product(_VIEWS, _PENALTIES))[best]
    basis, coefficients, level = _fit_node(whole, node, of_output, gamma, [penalty])
    update = Correction(KernelModel(basis, coefficients[:, 0], level), of_output)
    update.apply(whole.graph, node)
    return error, update


class ResidualTrainer:
    """Trains residual graphs on one table, with the same folds for every order of features."""

    def __init__(self, task: TrainingTask, progress: Progress) -> None:
        X = task.X
        y = task.y
        rng = check_random_state(task.seed)
        self.X = X
        self.y = y
        self.start = task.start
        self.max_sweeps = task.max_sweeps
        given = N_FOLDS if isinstance(task.folds, int) else task.folds
        self.folds = folds = sample_folds(given, len(y), rng, JUDGING_ROWS)
        self.rank = rng.permutation(len(y))
        self.fold_starts = []
        for index, (fit, _) in enumerate(folds):
            progress(index / len(folds), "Starting the fold copies")
            svr = fit_svr(X[fit].T.copy(), y[fit], task.C, task.epsilon, 0.0)
            self.fold_starts.append(Affine(*svr))

    def score(self, tree: Tree, progress: Progress = silent) -> float:
        """The out-of-fold error after one sweep: training error would reward overfitting."""
        copies = self._copies(tree)
        for node in range(tree.n_nodes):
            progress(node / tree.n_nodes, "Training nodes")
            _visit(node, copies, None)
        return mean_square(held_out_residual(copies))

    def train(self, tree: Tree, progress: Progress = silent) -> TrainedGraph:
        copies = self._copies(tree)
        whole = self._copy(tree, self.start, np.arange(len(self.y)), np.arange(0))
        start_errors = mean_square(whole.residual), mean_square(held_out_residual(copies))
        steps: list[NodeVisit] = []

        def record(node: int, sweep: int, judged: float, update: Update | None) -> None:
            held_out = mean_square(held_out_residual(copies))
            steps.append(
                NodeVisit(node, sweep, mean_square(whole.residual), judged, held_out, update)
            )

        for sweep in range(self.max_sweeps):
            for node in range(tree.n_nodes):
                progress(0.6 * (sweep + node / tree.n_nodes) / self.max_sweeps, "Training nodes")
                record(node, sweep + 1, *_visit(node, copies, whole))
            if not any(step.accepted for step in steps[-tree.n_nodes :]):
                break
        last = stage(progress, 0.6, 1.0, "Fitting the last step")
        record(tree.n_nodes - 1, 0, *take_last_step(copies, whole, last))
        return TrainedGraph(tree, whole.graph.functions, steps, *start_errors)

    def _copy(self, tree: Tree, start: Affine, fit: np.ndarray, held_out: np.ndarray) -> Copy:
        rows = np.concatenate([fit, held_out])
        X = self.X[rows]
        nodes = affine_nodes(tree, *spread(tree, start, X[: len(fit)].mean(axis=0)))
        return Copy(Graph(tree, nodes, X), self.y[rows], len(fit), np.argsort(self.rank[fit]))

    def _copies(self, tree: Tree) -> list[Copy]:
        pairs = zip(self.fold_starts, self.folds, strict=True)
        return [self._copy(tree, start, *fold) for start, fold in pairs]
