"""Kernel ridge regression for the residual training, in time linear in the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.base.arrays.kernels import (
    Kernel,
    distance_blocks,
    extended_centres,
    squared_distances,
)
from explorer.utils.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Basis:
    """Kernel bumps around some training rows, in coordinates (x − mean) / scale."""

    kernel: Kernel
    mean: np.ndarray
    scale: np.ndarray
    centres: np.ndarray  # in those coordinates

    @cached_property
    def _extended(self) -> np.ndarray:
        return extended_centres(self.centres)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_extended"}

    def blocks(self, inputs: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The rows x centres kernel matrix, some rows at a time."""
        for rows, squares in distance_blocks((inputs - self.mean) / self.scale, self._extended):
            yield rows, self.kernel(squares)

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
