"""How far each feature must move to matter: one Matérn length per feature."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from explorer.graphs.kernels import squared_distances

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
    points, penalty = scores * np.exp(logs[:-1]), np.exp(logs[-1])
    distances = np.sqrt(np.clip(squared_distances(points, points), 0.0, 1e4))
    decay = np.exp(-distances)
    factor = cho_factor((1 + distances) * decay + penalty * np.eye(n), lower=True)
    dual = cho_solve(factor, target)
    inverse = np.tril(dpotri(factor[0], lower=True)[0])
    inverse += np.tril(inverse, -1).T
    misfit = float(target @ dual)
    surprise = n / misfit * np.outer(dual, dual) - inverse
    pull = surprise * decay
    by_length = pull.sum(axis=1) @ points**2 - (points * (pull @ points)).sum(axis=0)

    apart = (logs[:-1] - logs[:-1].mean()) / _SPREAD
    drift = logs[:-1].mean() + 0.5 * np.log(d)
    prior = 0.5 * (apart @ apart + drift**2)
    by_length += apart / _SPREAD + drift / d
    value = 0.5 * n * np.log(misfit) + np.log(np.diag(factor[0])).sum() + prior
    return value, np.append(by_length, -0.5 * penalty * np.trace(surprise))


def learn_relevance(scores: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """The most probable inverse length of each standardised feature, and the ridge penalty."""
    d = scores.shape[1]
    target, usual = target - target.mean(), -0.5 * np.log(d)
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
