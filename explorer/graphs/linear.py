"""The layered, loss-optimised and rescaled trainings of linear SVR nodes, compiled.

`explorer.graphs.general` states the same trainings for any node, in plain Python.
"""

from collections.abc import Iterator

import numpy as np

from explorer.graphs.graph import (
    MIN_GAIN,
    Affine,
    Refit,
    Step,
    Training,
    affine_nodes,
    mean_square,
    spread,
    untrained,
)
from explorer.graphs.newton import combine, compiled, dot
from explorer.graphs.svr import fit_svr, standardise
from explorer.graphs.tree import Tree
from explorer.progress import Progress, silent

RULES = ("layered", "loss_optimised", "rescaled")
_LAYERED, _LOSS_OPTIMISED, _RESCALED = range(3)

# A node's output that varies by less than this share of the target's deviation is rounding noise.
FLAT = 1e-9
_ROW_VISITS_PER_REPORT = 200_000


@compiled
def scale_fit(
    rule: int,
    fit: np.ndarray,
    output: np.ndarray,
    residual: np.ndarray,
    path_weight: float,
    share: float,
    y_mean: float,
    floor: float,
) -> tuple[float, float]:
    """Slope and offset that turn a node's fit to y into its candidate."""
    if rule == _LAYERED:
        return 1.0, 0.0
    scores = np.empty(len(fit))
    if rule == _LOSS_OPTIMISED:
        return share, standardise(output, 0.0, scores)[0] - share * y_mean
    wanted = np.empty(len(fit))
    for i in range(len(fit)):
        wanted[i] = output[i] + residual[i] / path_weight
    wanted_mean, wanted_deviation = standardise(wanted, 0.0, wanted)
    fit_mean, fit_deviation = standardise(fit, floor, scores)
    if fit_deviation == 0.0:
        return 0.0, wanted_mean
    slope = dot(scores, wanted) / (len(fit) - 1) * wanted_deviation / fit_deviation
    return slope, wanted_mean - slope * fit_mean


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
    y, y_mean, floor, C, epsilon, rule = problem
    n_features, n = len(parents) - len(shares), len(y)
    fit, change = np.empty(n), np.empty(n)

    for node in range(first, last):
        path_weight, signal = 1.0, n_features + node
        while parents[signal] >= 0:
            path_weight *= weights[signal]
            signal = n_features + parents[signal]
        if rule == _RESCALED and abs(path_weight) < FLAT:
            continue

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
        slope, offset = scale_fit(
            rule, fit, output, residual, path_weight, shares[node], y_mean, floor
        )
        error = 0.0
        for i in range(n):
            change[i] = slope * fit[i] + offset - output[i]
            error += (residual[i] - path_weight * change[i]) ** 2
        log[1, node] = error / n
        worthwhile = max(MIN_GAIN * dot(residual, residual), n * floor**2)
        if rule != _LAYERED and dot(residual, residual) - error <= worthwhile:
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

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        training: str,
        start: Affine,
        C: float,
        epsilon: float,
        max_sweeps: int,
    ) -> None:
        self.X, self.y, self.start, self.means = X, y, start, X.mean(axis=0)
        self.layered = training == "layered"
        self.max_sweeps = min(max_sweeps, 1) if self.layered else max_sweeps
        floor = FLAT * float(y.std()) or FLAT * abs(float(y[0]))
        self.problem = (y, float(y.mean()), floor, float(C), float(epsilon), RULES.index(training))
        self._previous: Tree | None = None

    def score(self, tree: Tree, progress: Progress = silent) -> float:
        """The training error that `train` would reach."""
        for _ in self._sweeps(tree, *self._start(tree), progress):
            pass
        return mean_square(self._residual)

    def train(self, tree: Tree, progress: Progress = silent) -> Training:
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
                steps.append(Step(node, sweep, error, candidate_error, update=update))
        return Training(tree, start, steps, start_error)

    def _start(self, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
        if self._previous is None:
            self._signals = np.empty((len(tree.parents), len(self.y)))
            self._signals[: tree.n_features] = self.X.T
            stale = np.ones(tree.n_nodes, dtype=bool)
            self._fits = (np.zeros(len(tree.parents)), np.zeros(tree.n_nodes), stale)
        else:
            stale = self._fits[2]
            stale[tree.layers > 1] = True
            stale[tree.parents[tree.parents != self._previous.parents]] = True
        self._previous = tree
        if self.layered:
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
                # Most graphs settle in a few sweeps, so each counts for half of what is left.
                progress(1 - 0.5**sweep * (1 - 0.5 * first / tree.n_nodes), "Training nodes")
                last = min(first + batch, tree.n_nodes)
                _visit(first, last, _shape(tree), state, self._fits, self.problem, log)
            yield log
            if not log[0].any():
                return


def _shape(tree: Tree) -> tuple:
    return tree.sources, tree.offsets, tree.parents, tree.shares
