"""Kernel ridge regression for the residual training, in time linear in the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.utils.progress import Progress, silent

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
        size = max(1, _BLOCK_ENTRIES // len(self.centres))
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
        # With fewer centres than rows this is Nyström's method, whose penalty is `inner`.
        inner = self.kernel(squared_distances(self.centres, self.centres))
        identity = np.eye(len(inner))
        if len(inputs) == len(inner):
            gram = inner
            moments = targets
            ridge = identity
        else:
            gram = np.zeros_like(inner)
            moments = np.zeros((len(inner), targets.shape[1]))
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
