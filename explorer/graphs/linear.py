"""Trains linear SVR nodes by a rule, compiled. `explorer.graphs.general` trains any other node."""

from collections.abc import Iterator

import numpy as np

from explorer.graphs.graph import (
    MIN_GAIN,
    Affine,
    NodeVisit,
    Refit,
    TrainedGraph,
    affine_nodes,
    mean_square,
    spread,
    untrained,
)
from explorer.graphs.newton import combine, compiled, dot
from explorer.graphs.svr import fit_svr
from explorer.graphs.task import Rule, TrainingTask
from explorer.graphs.tree import Tree
from explorer.utils.progress import Progress, silent

UNSCALED, BY_SHARE, BY_LEAST_SQUARES = range(3)

# A node's output that varies by less than this share of the target's deviation is rounding noise.
FLAT = 1e-9
_ROW_VISITS_PER_REPORT = 200_000


@compiled
def scale_fit(
    scaling: int,
    fit: np.ndarray,
    output: np.ndarray,
    residual: np.ndarray,
    slopes: np.ndarray,
    share: float,
    y_mean: float,
    floor: float,
) -> tuple[bool, float, float]:
    """Whether a node's fit to y gives a candidate, and the slope and offset that make it one.

    `slopes` holds the root's slope in the node's output, row by row.
    """
    if scaling == UNSCALED:
        return True, 1.0, 0.0
    if scaling == BY_SHARE:
        return True, share, output.mean() - share * y_mean
    if scaling != BY_LEAST_SQUARES:
        raise ValueError("scale_fit has no case for this scaling.")
    mass = dot(slopes, slopes)
    if mass < len(fit) * FLAT**2:
        return False, 0.0, 0.0
    fit_mean = wanted_mean = variance = covariance = 0.0
    for i in range(len(fit)):
        fit_mean += slopes[i] ** 2 * fit[i] / mass
        wanted_mean += slopes[i] * (slopes[i] * output[i] + residual[i]) / mass
    for i in range(len(fit)):
        offered = slopes[i] * (fit[i] - fit_mean)
        variance += offered**2
        covariance += offered * (slopes[i] * (output[i] - wanted_mean) + residual[i])
    flat = variance <= mass * max(floor, 1e-14 * abs(fit_mean)) ** 2
    slope = 0.0 if flat else covariance / variance
    return True, slope, wanted_mean - slope * fit_mean


@compiled
def _visit(
    first: int,
    last: int,
    shape: tuple,
    state: tuple,
    fits: tuple,
    problem: tuple,
    log: np.ndarray,
) -> None:
    """Offer a candidate to nodes `first` to `last` − 1; log (accepted, candidate's error) each."""
    sources, offsets, parents, shares = shape
    weights, intercepts, signals, residual = state
    fit_weights, fit_intercepts, stale = fits
    y, y_mean, floor, C, epsilon, scaling, selective = problem
    n_features, n = len(parents) - len(shares), len(y)
    fit, change, slopes = np.empty(n), np.empty(n), np.empty(n)

    for node in range(first, last):
        path_weight, signal = 1.0, n_features + node
        while parents[signal] >= 0:
            path_weight *= weights[signal]
            signal = n_features + parents[signal]
        slopes[:] = path_weight

        group = sources[offsets[node] : offsets[node + 1]]
        inputs, own = np.empty((len(group), n)), np.empty(len(group))
        for k, source in enumerate(group):
            own[k] = fit_weights[source]
            for i in range(n):
                inputs[k, i] = signals[source, i]
        if stale[node]:
            input_floor = floor if group[0] >= n_features else 0.0
            own, fit_intercepts[node] = fit_svr(inputs, y, C, epsilon, input_floor)
            for k, source in enumerate(group):
                fit_weights[source] = own[k]
            stale[node] = False
        combine(inputs, own, fit)
        for i in range(n):
            fit[i] += fit_intercepts[node]

        output = signals[n_features + node]
        offered, slope, offset = scale_fit(
            scaling, fit, output, residual, slopes, shares[node], y_mean, floor
        )
        if not offered:
            continue
        error = 0.0
        for i in range(n):
            change[i] = slope * fit[i] + offset - output[i]
            error += (residual[i] - path_weight * change[i]) ** 2
        log[1, node] = error / n
        worthwhile = max(MIN_GAIN * dot(residual, residual), n * floor**2)
        if selective and dot(residual, residual) - error <= worthwhile:
            continue

        log[0, node] = 1.0
        intercepts[node] = slope * fit_intercepts[node] + offset
        for k, source in enumerate(group):
            weights[source] = slope * own[k]
        for i in range(n):
            residual[i] -= path_weight * change[i]
        factor, signal = 1.0, n_features + node
        while True:
            for i in range(n):
                signals[signal, i] += factor * change[i]
            if parents[signal] < 0:
                break
            factor *= weights[signal]
            stale[parents[signal]] = True
            signal = n_features + parents[signal]


@compiled
def _forward(
    shape: tuple, weights: np.ndarray, intercepts: np.ndarray, signals: np.ndarray
) -> None:
    sources, offsets, parents, shares = shape
    for node in range(len(shares)):
        output = signals[len(parents) - len(shares) + node]
        output[:] = intercepts[node]
        for source in sources[offsets[node] : offsets[node + 1]]:
            for i in range(len(output)):
                output[i] += weights[source] * signals[source, i]


class LinearTrainer:
    """Trains graphs of one shape on one table, refitting only the groups that differ."""

    def __init__(self, task: TrainingTask, rule: Rule) -> None:
        y = task.y
        self.X, self.y = task.X, y
        self.start = task.start
        self.means = task.X.mean(axis=0)
        self.selective = rule.selective
        self.max_sweeps = rule.sweeps(task)
        floor = FLAT * float(y.std()) or FLAT * abs(float(y[0]))
        self.problem = (y, float(y.mean()), floor, task.C, task.epsilon, *rule)
        self._previous: Tree | None = None

    def score(self, tree: Tree, progress: Progress = silent) -> float:
        """The training error that `train` would reach."""
        for _ in self._sweeps(tree, *self._start(tree), progress):
            pass
        return mean_square(self._residual)

    def train(self, tree: Tree, progress: Progress = silent) -> TrainedGraph:
        weights, intercepts = self._start(tree)
        start = affine_nodes(tree, weights, intercepts)
        error = start_error = mean_square(self._residual)
        steps = []
        for sweep, log in enumerate(self._sweeps(tree, weights, intercepts, progress), start=1):
            for node, (accepted, candidate_error) in enumerate(log.T.tolist()):
                update = None
                if accepted:
                    error = candidate_error
                    update = Refit(Affine(weights[tree.inputs(node)], float(intercepts[node])))
                steps.append(NodeVisit(node, sweep, error, candidate_error, update=update))
        return TrainedGraph(tree, start, steps, start_error)

    def _start(self, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
        if self._previous is None:
            self._signals = np.empty((len(tree.parents), len(self.y)))
            self._signals[: tree.n_features] = self.X.T
            stale = np.ones(tree.n_nodes, dtype=bool)
            self._fits = (np.zeros(len(tree.parents)), np.zeros(tree.n_nodes), stale)
        else:
            _, _, stale = self._fits
            stale[tree.layers > 1] = True
            stale[tree.parents[tree.parents != self._previous.parents]] = True
        self._previous = tree
        if not self.selective:
            weights, intercepts = untrained(tree, float(self.y.mean()))
        else:
            weights, intercepts = spread(tree, self.start, self.means)
        _forward(_shape(tree), weights, intercepts, self._signals)
        self._residual = self.y - self._signals[-1]
        return weights, intercepts

    def _sweeps(
        self, tree: Tree, weights: np.ndarray, intercepts: np.ndarray, progress: Progress
    ) -> Iterator[np.ndarray]:
        """Change `weights` and `intercepts` in place, and yield each sweep's log."""
        state = (weights, intercepts, self._signals, self._residual)
        batch = max(_ROW_VISITS_PER_REPORT // len(self.y), 1)
        for sweep in range(self.max_sweeps):
            log = np.zeros((2, tree.n_nodes))
            log[1] = np.nan
            for first in range(0, tree.n_nodes, batch):
                progress(fraction_done(sweep, first, tree), "Training nodes")
                last = min(first + batch, tree.n_nodes)
                _visit(first, last, _shape(tree), state, self._fits, self.problem, log)
            yield log
            if not log[0].any():
                return


def fraction_done(sweep: int, node: int, tree: Tree) -> float:
    """Most graphs settle in a few sweeps, so each counts for half of what is left."""
    return 1 - 0.5**sweep * (1 - 0.5 * node / tree.n_nodes)


def _shape(tree: Tree) -> tuple:
    return tree.sources, tree.offsets, tree.parents, tree.shares
