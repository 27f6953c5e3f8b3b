"""The residual training: non-linear corrections, judged out of fold.

Beside the graph, one copy per fold is trained in step on that fold's rows alone. Every candidate
is fitted in each copy, and the graph takes it only if the copies gain on their held-out rows.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from explorer.graphs.folds import Fold
from explorer.graphs.graph import Affine, Graph, Step, Training, affine_nodes, mean_square, spread
from explorer.graphs.kernels import Basis, KernelModel, learn_relevance, matern, rbf
from explorer.graphs.linear import FLAT
from explorer.graphs.progress import Progress, part, silent
from explorer.graphs.scaling import location_and_scale, target_scale
from explorer.graphs.svr import fit_svr
from explorer.graphs.tree import Tree

N_FOLDS = 5
JUDGING_ROWS = 4_000
_MIN_GAIN = 1e-3

_NODE_CENTRES = 64
# A node's candidates: (reads its own output rather than its inputs, γ x inputs), and penalties.
_VIEWS = ((False, 0.2), (False, 1.0), (True, 0.2))
_PENALTIES = (0.03, 0.3, 3.0)

_LAST_CENTRES = 1_200
_RELEVANCE_ROWS = 300
K = dict(
    se=1.0,
    perfold=True,
    last=True,
    keep=(0, 0.5, 1),
    lin=(0, 1),
    step=(0.25, 0.5, 0.75, 1),
    pen=(0.3, 1, 3),
    lastse=1.0,
)


@dataclass(frozen=True, eq=False)
class Correction:
    """Adds to a node a function of its inputs, or of its own output, as they stand then."""

    model: KernelModel
    of_output: bool

    def apply(self, graph: Graph, node: int) -> None:
        graph.add(node, self.model(_view(graph, node, self.of_output)))


@dataclass(frozen=True, eq=False)
class LastStep:
    """Moves the root, by `gate`, towards a kernel model of all features on top of a base.

    The base keeps a share of the starting SVR, and a share of what the nodes added to it.
    """

    model: KernelModel
    start_share: float
    nodes_share: float
    gate: float

    def apply(self, graph: Graph, node: int) -> None:
        base = _parts(graph) @ [self.start_share, self.nodes_share]
        graph.add(node, self.gate * (base + self.model(graph.features) - graph.prediction))


def _view(graph: Graph, node: int, of_output: bool) -> np.ndarray:
    return graph.outputs[node][:, None] if of_output else graph.inputs(node)


def _parts(graph: Graph) -> np.ndarray:
    return np.column_stack([graph.start, graph.prediction - graph.start])


@dataclass(eq=False)
class _Copy:
    """A graph on some rows, of which it learns from the first `n_fit` only."""

    graph: Graph
    y: np.ndarray
    n_fit: int
    shuffled: np.ndarray  # the fit rows; the first few serve as centres

    @property
    def residual(self) -> np.ndarray:
        return self.y - self.graph.prediction

    def centres(self, limit: int) -> np.ndarray:
        return np.sort(self.shuffled[:limit])

    def fit_node(
        self, node: int, of_output: bool, gamma: float, penalties: tuple[float, ...]
    ) -> tuple[Basis, np.ndarray, float]:
        inputs = _view(self.graph, node, of_output)[: self.n_fit]
        residual = self.residual[: self.n_fit]
        mean, scale = location_and_scale(inputs)
        if of_output or self.graph.tree.layers[node] > 1:
            scale[scale < FLAT * target_scale(self.y[: self.n_fit])] = np.inf
        scale *= np.sqrt(inputs.shape[1] / gamma)
        basis = Basis(rbf, mean, scale, (inputs[self.centres(_NODE_CENTRES)] - mean) / scale)
        level = float(residual.mean())
        return basis, basis.fit(inputs, (residual - level)[:, None], penalties)[..., 0], level

    def fit_last(
        self, factors: tuple[float, ...], progress: Progress, relevance=None
    ) -> tuple[Basis, np.ndarray, np.ndarray]:
        """Kernel fits to y and to the two parts of the graph, whose mixes fit any base."""
        X = self.graph.features[: self.n_fit]
        targets = np.column_stack([self.y, _parts(self.graph)])[: self.n_fit]
        mean, scale = location_and_scale(X)
        sample = self.centres(_RELEVANCE_ROWS)
        relevance, penalty = self.rel = relevance or learn_relevance(
            (X[sample] - mean) / scale, targets[sample, 0] - K.get("on", 1) * targets[sample, 1]
        )
        scale /= relevance
        basis = Basis(matern, mean, scale, (X[self.centres(_LAST_CENTRES)] - mean) / scale)
        levels = targets.mean(axis=0)
        penalties = [factor * penalty for factor in factors]
        return basis, basis.fit(X, targets - levels, penalties, progress), levels


class ResidualTrainer:
    """Trains residual graphs on one table, with the same folds for every order of features."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        start: Affine,
        C: float,
        epsilon: float,
        max_sweeps: int,
        folds: list[Fold],
        rng: np.random.RandomState,
        progress: Progress,
    ) -> None:
        self.X, self.y, self.start, self.max_sweeps, self.folds = X, y, start, max_sweeps, folds
        self.rank = rng.permutation(len(y))
        self.fold_starts = []
        for index, (fit, _) in enumerate(folds):
            progress(index / len(folds), "Starting the fold copies")
            self.fold_starts.append(Affine(*fit_svr(X[fit].T.copy(), y[fit], C, epsilon, 0.0)))

    def score(self, tree: Tree, progress: Progress = silent) -> float:
        """The out-of-fold error after one sweep: training error would reward overfitting."""
        copies = self._copies(tree)
        for node in range(tree.n_nodes):
            progress(node / tree.n_nodes, "Training nodes")
            self._visit(node, copies, None)
        return mean_square(_held_out(copies))

    def train(self, tree: Tree, progress: Progress = silent) -> Training:
        copies = self._copies(tree)
        whole = self._copy(tree, self.start, np.arange(len(self.y)), np.arange(0))
        start_errors = mean_square(whole.residual), mean_square(_held_out(copies))
        steps: list[Step] = []

        def record(
            node: int, sweep: int, judged: float, update: Correction | LastStep | None
        ) -> None:
            errors = mean_square(whole.residual), judged, mean_square(_held_out(copies))
            steps.append(Step(node, sweep, *errors, update))

        for sweep in range(self.max_sweeps):
            for node in range(tree.n_nodes):
                progress(0.6 * (sweep + node / tree.n_nodes) / self.max_sweeps, "Training nodes")
                record(node, sweep + 1, *self._visit(node, copies, whole))
            if not any(step.accepted for step in steps[-tree.n_nodes :]):
                break
        if K["last"]:
            last = part(progress, 0.6, 1.0, "Fitting the last step")
            record(tree.n_nodes - 1, 0, *self._last_step(copies, whole, last))
        return Training(tree, whole.graph.functions, steps, *start_errors)

    def _copy(self, tree: Tree, start: Affine, fit: np.ndarray, held_out: np.ndarray) -> _Copy:
        rows = np.concatenate([fit, held_out])
        X = self.X[rows]
        nodes = affine_nodes(tree, *spread(tree, start, X[: len(fit)].mean(axis=0)))
        return _Copy(Graph(tree, nodes, X), self.y[rows], len(fit), np.argsort(self.rank[fit]))

    def _copies(self, tree: Tree) -> list[_Copy]:
        pairs = zip(self.fold_starts, self.folds, strict=True)
        return [self._copy(tree, start, *fold) for start, fold in pairs]

    def _visit(
        self, node: int, copies: list[_Copy], whole: _Copy | None
    ) -> tuple[float, Correction | None]:
        changes = []  # for each copy: rows x candidates
        for copy in copies:
            columns = []
            for of_output, gamma in _VIEWS:
                basis, coefficients, level = copy.fit_node(node, of_output, gamma, _PENALTIES)
                inputs = _view(copy.graph, node, of_output)
                columns.append(basis.evaluate(inputs, coefficients) + level)
            changes.append(np.hstack(columns))
        pairs = list(zip(copies, changes, strict=True))
        held_out = np.vstack([change[copy.n_fit :] for copy, change in pairs])
        best, error, convincing = self._judge(copies, held_out, K["se"])
        if not convincing:
            return error, None
        for copy, change in pairs:
            copy.graph.add(node, change[:, best])
        if whole is None:
            return error, None
        (of_output, gamma), penalty = list(product(_VIEWS, _PENALTIES))[best]
        basis, coefficients, level = whole.fit_node(node, of_output, gamma, (penalty,))
        update = Correction(KernelModel(basis, coefficients[:, 0], level), of_output)
        update.apply(whole.graph, node)
        return error, update

    def _last_step(
        self, copies: list[_Copy], whole: _Copy, progress: Progress
    ) -> tuple[float, LastStep | None]:
        root = whole.graph.tree.n_nodes - 1
        options = list(product(range(len(K["pen"])), K["lin"], K["keep"], K["step"]))
        changes = []
        rel = None
        if not K["perfold"]:
            whole.fit_last((1,), silent)
            rel = whole.rel
        for index, copy in enumerate(copies):
            progress(0.7 * index / len(copies), "")
            basis, coefficients, levels = copy.fit_last(K["pen"], silent, rel)
            unseen = slice(copy.n_fit, None)
            flat = basis.evaluate(
                copy.graph.features[unseen], coefficients.reshape(len(coefficients), -1)
            )
            fits = flat.reshape(-1, *coefficients.shape[1:]) + levels
            parts, now = _parts(copy.graph)[unseen], copy.graph.prediction[unseen]
            changes.append(
                np.column_stack(
                    [
                        gate * (parts @ [a, b] + fits[:, penalty] @ [1, -a, -b] - now)
                        for penalty, a, b, gate in options
                    ]
                )
            )
        best, error, convincing = self._judge(copies, np.vstack(changes), K["lastse"])
        if not convincing:
            return error, None
        for copy, change in zip(copies, changes, strict=True):
            copy.graph.prediction[copy.n_fit :] += change[:, best]
        penalty, a, b, gate = options[best]
        basis, coefficients, levels = whole.fit_last(
            (K["pen"][penalty],), part(progress, 0.7, 1), rel
        )
        mix = np.array([1, -a, -b])
        update = LastStep(KernelModel(basis, coefficients[:, 0] @ mix, levels @ mix), a, b, gate)
        update.apply(whole.graph, root)
        return error, update

    def _judge(self, copies: list[_Copy], changes: np.ndarray, se) -> tuple[int, float, bool]:
        """The best column of out-of-fold `changes`, its error, and whether its gain is clear."""
        residual = _held_out(copies)
        losses = np.square(residual[:, None] - changes)
        best = int(np.argmin(losses.mean(axis=0)))
        gains = residual**2 - losses[:, best]
        needed = max(
            se * gains.std() / np.sqrt(max(len(gains) - 1, 1)),
            _MIN_GAIN * mean_square(residual),
            (FLAT * target_scale(self.y)) ** 2,
        )
        return best, float(losses[:, best].mean()), bool(gains.mean() > needed)


def _held_out(copies: list[_Copy]) -> np.ndarray:
    return np.concatenate([copy.residual[copy.n_fit :] for copy in copies])
