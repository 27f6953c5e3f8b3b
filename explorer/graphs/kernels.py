"""Kernel ridge regression for the residual training, in time linear in the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize

from explorer.graphs.progress import Progress, silent

Kernel = Callable[[np.ndarray], np.ndarray]

_BLOCK_ENTRIES = 500_000


def rbf(squared_distances: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(squared_distances, 100.0))


def matern(squared_distances: np.ndarray) -> np.ndarray:
    """Matérn 3/2: rougher than the RBF, so it follows kinks and steps better."""
    distances = np.sqrt(np.clip(squared_distances, 0.0, 1e4))
    return (1 + distances) * np.exp(-distances)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = a @ (-2 * b).T
    squares += np.square(a).sum(axis=1)[:, None]
    squares += np.square(b).sum(axis=1)
    return squares


@dataclass(frozen=True, eq=False)
class Basis:
    """Kernel bumps around some training rows, in coordinates (x − mean) / scale."""

    kernel: Kernel
    mean: np.ndarray
    scale: np.ndarray
    centres: np.ndarray  # in those coordinates

    def blocks(self, inputs: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows x centres kernel matrix, some rows at a time."""
        size = _BLOCK_ENTRIES // len(self.centres)
        for start in range(0, len(inputs), size):
            rows = slice(start, start + size)
            points = (inputs[rows] - self.mean) / self.scale
            yield rows, self.kernel(squared_distances(points, self.centres))

    def evaluate(self, inputs: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        return np.concatenate([block @ coefficients for _, block in self.blocks(inputs)])

    def fit(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        penalties: Sequence[float],
        progress: Progress = silent,
    ) -> np.ndarray:
        """Coefficients (centres x penalties x targets) of the ridge fits to each target column.

        With as many centres as rows, the centres must be those rows, in order.
        """
        inner = self.kernel(squared_distances(self.centres, self.centres))
        identity = np.eye(len(inner))
        if len(inputs) == len(inner):
            gram, moments, ridge = inner, targets, identity
        else:
            gram, moments = np.zeros_like(inner), np.zeros((len(inner), targets.shape[1]))
            for rows, block in self.blocks(inputs):
                progress(rows.start / len(inputs), "Fitting a kernel node")
                gram += block.T @ block
                moments += block.T @ targets[rows]
            # Centres that nearly coincide would make the system singular.
            gram += 1e-11 * np.trace(gram) * identity
            ridge = inner
        return np.stack([np.linalg.solve(gram + p * ridge, moments) for p in penalties], axis=1)


@dataclass(frozen=True, eq=False)
class KernelModel:
    basis: Basis
    coefficients: np.ndarray
    intercept: float

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.basis.evaluate(inputs, self.coefficients) + self.intercept


K = dict(spread=1.0, its=20)


def learn_relevance(scores: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    """An inverse length for each standardised feature, and a penalty, for the Matérn kernel.

    They maximise a Gaussian process's marginal likelihood. A prior ties the lengths together, so
    that a table with few rows for its features gets nearly one length for all.
    """
    n, d = scores.shape
    target = target - target.mean()
    centre = -0.5 * np.log(d)
    if not target.any():
        return np.full(d, np.exp(centre)), 1.0
    target = target / np.abs(target).max()

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        points, penalty = scores * np.exp(logs[:-1]), np.exp(logs[-1])
        distances = np.sqrt(np.clip(squared_distances(points, points), 0.0, 1e4))
        decay = np.exp(-distances)
        factor = cho_factor((1 + distances) * decay + penalty * np.eye(n), lower=True)
        dual = cho_solve(factor, target)
        inverse = np.tril(dpotri(factor[0], lower=True)[0])
        inverse += np.tril(inverse, -1).T
        fit = float(target @ dual)
        surprise = n / fit * np.outer(dual, dual) - inverse
        pull = surprise * decay
        by_length = pull.sum(axis=1) @ points**2 - (points * (pull @ points)).sum(axis=0)

        common = logs[:-1].mean()
        apart = (logs[:-1] - common) / K["spread"]
        prior = 0.5 * apart @ apart + 0.5 * (common - centre) ** 2
        by_length += apart / K["spread"] + (common - centre) / d
        value = 0.5 * n * np.log(fit) + np.log(np.diag(factor[0])).sum() + prior
        return value, np.append(by_length, -0.5 * penalty * np.trace(surprise))

    logs = minimize(
        cost,
        np.append(np.full(d, centre), np.log(0.1)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(centre - 5, centre + 4)] * d + [(np.log(1e-4), np.log(100.0))],
        options={"maxiter": K["its"], "ftol": 1e-4},
    ).x
    return np.exp(logs[:-1]), float(np.exp(logs[-1]))
