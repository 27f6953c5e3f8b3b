"""The residual training's last step: a gated kernel model that sees all the features.

The kernel has one Matérn length for each feature: how far that must move to matter.
"""

from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from explorer.base.arrays.kernels import matern, squared_distances
from explorer.graphs.copies import Copy, judge
from explorer.graphs.kernels import Basis, KernelModel
from explorer.graphs.scaling import location_and_scale
from explorer.graphs.updates import LastStep, root_parts
from explorer.utils.progress import Progress, stage

CENTRES = 1_200
_RELEVANCE_ROWS = 300
_STANDARD_ERRORS = 1.0
# The share of the SVR in the base, the share of the nodes' corrections, and the gate.
_OPTIONS = list(product((0.0, 1.0), (0.0, 0.5, 1.0), (0.25, 0.5, 0.75, 1.0)))


def _fit(copy: Copy, progress: Progress) -> tuple[Basis, np.ndarray, np.ndarray]:
    """Kernel fits to y and to the graph's two parts. Being linear, they mix to fit any base."""
    progress(0.0, "")
    X = copy.graph.features[: copy.n_fit]
    targets = np.column_stack([copy.y, root_parts(copy.graph)])[: copy.n_fit]
    mean, scale = location_and_scale(X)
    # Each copy learns its own lengths: shared ones would have seen its held-out rows.
    sample = copy.sample(_RELEVANCE_ROWS)
    missed = targets[sample, 0] - targets[sample, 1]
    relevance, penalty = learn_relevance((X[sample] - mean) / scale, missed)
    scale /= relevance
    # The centres are most of a model file. Rounded to single precision, they take half the room.
    centres = ((X[copy.sample(CENTRES)] - mean) / scale).astype(np.float32)
    basis = Basis(matern, mean, scale, centres.astype(float))
    levels = targets.mean(axis=0)
    return basis, basis.fit(X, targets - levels, [penalty], progress)[:, 0], levels


def take_last_step(
    copies: list[Copy], whole: Copy, progress: Progress
) -> tuple[float, LastStep | None]:
    """The best option's out-of-fold error, and its update if the graph took it."""
    changes = []
    share = 1 / (len(copies) + 1)
    for index, copy in enumerate(copies):
        report = stage(progress, index * share, (index + 1) * share)
        basis, coefficients, levels = _fit(copy, report)
        unseen = slice(copy.n_fit, None)
        fits = basis.evaluate(copy.graph.features[unseen], coefficients) + levels
        parts = root_parts(copy.graph)[unseen]
        now = copy.graph.prediction[unseen]
        options = [
            gate * (parts @ [start, nodes] + fits @ [1, -start, -nodes] - now)
            for start, nodes, gate in _OPTIONS
        ]
        changes.append(np.column_stack(options))
    best, error, clear = judge(copies, changes, _STANDARD_ERRORS)
    if not clear:
        return error, None

    for copy, change in zip(copies, changes, strict=True):
        copy.graph.prediction[copy.n_fit :] += change[:, best]
    start_share, nodes_share, gate = _OPTIONS[best]
    basis, coefficients, levels = _fit(whole, stage(progress, 1 - share, 1.0))
    mix = np.array([1, -start_share, -nodes_share])
    model = KernelModel(basis, coefficients @ mix, float(levels @ mix))
    update = LastStep(model, start_share, nodes_share, gate)
    update.apply(whole.graph, whole.graph.tree.n_nodes - 1)
    return error, update


# The prior's deviation of a log length from the common one. It gives a table with few rows for
# its features nearly one length for all.
_SPREAD = 0.6
_MAX_ITERATIONS = 20


def negative_log_posterior(
    logs: np.ndarray, scores: np.ndarray, target: np.ndarray
) -> tuple[float, np.ndarray]:
    """Value and gradient for a Gaussian process at its best amplitude.

    `logs` holds the log of each inverse length, then the log of the noise-to-signal ratio.
    """
    n, d = scores.shape
    points = scores * np.exp(logs[:-1])
    penalty = np.exp(logs[-1])
    distances = np.sqrt(np.clip(squared_distances(points, points), 0.0, 1e4))
    decay = np.exp(-distances)
    factor = cho_factor((1 + distances) * decay + penalty * np.eye(n), lower=True)
    dual = cho_solve(factor, target)
    inverse = np.tril(dpotri(factor[0], lower=True)[0])  # LAPACK fills only the lower half
    inverse += np.tril(inverse, -1).T
    misfit = float(target @ dual)
    # The gradient in any parameter θ of the kernel matrix K is −½ trace(surprise · ∂K/∂θ).
    surprise = n / misfit * np.outer(dual, dual) - inverse
    pull = surprise * decay
    by_length = pull.sum(axis=1) @ points**2 - (points * (pull @ points)).sum(axis=0)

    # The prior keeps the lengths near each other, and their common value near √d.
    apart = (logs[:-1] - logs[:-1].mean()) / _SPREAD
    drift = logs[:-1].mean() + 0.5 * np.log(d)
    prior = 0.5 * (apart @ apart + drift**2)
    by_length += apart / _SPREAD + drift / d
    value = 0.5 * n * np.log(misfit) + np.log(np.diag(factor[0])).sum() + prior
    return value, np.append(by_length, -0.5 * penalty * np.trace(surprise))


def learn_relevance(scores: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """The most probable inverse length of each standardised feature, and the ridge penalty."""
    d = scores.shape[1]
    target = target - target.mean()
    usual = -0.5 * np.log(d)
    logs = np.append(np.full(d, usual), np.log(0.1))
    if target.any():
        logs = minimize(
            negative_log_posterior,
            logs,
            args=(scores, target / np.abs(target).max()),
            jac=True,
            method="L-BFGS-B",
            bounds=[(usual - 5, usual + 4)] * d + [(np.log(1e-4), np.log(100.0))],
            options={"maxiter": _MAX_ITERATIONS, "ftol": 1e-4},
        ).x
    return np.exp(logs[:-1]), float(np.exp(logs[-1]))
