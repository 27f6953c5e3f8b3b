"""The sums over rows that the program needs, kept apart for each part of the rows.

Predictions have shape (rows, models, outputs). There is one output for a number or for two
classes, and otherwise one for each class.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

_BLOCK_CELLS = 2**20

Reader = Callable[[np.ndarray], np.ndarray]
"""From the positions of some rows to their predictions."""


@dataclass(frozen=True, eq=False)
class Moments:
    """The target counts as one more model, the last. Values are measured from `origin`."""

    origin: np.ndarray  # (models + 1, outputs)
    masses: np.ndarray  # (parts,)
    sums: np.ndarray  # (parts, models + 1, outputs)
    products: np.ndarray  # (parts, models + 1, models + 1)

    def over(self, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The means in these parts, and the covariances added up over the outputs."""
        mass = self.masses[parts].sum() or 1.0
        means = self.sums[parts].sum(axis=0) / mass
        return self.origin + means, self.products[parts].sum(axis=0) / mass - means @ means.T


def add_up(
    read: Reader, truth: Reader, rows: np.ndarray, parts: np.ndarray, weights: np.ndarray
) -> Moments:
    """One pass over `rows`, in blocks. `parts` and `weights` have a value for every row."""

    def values(some: np.ndarray) -> np.ndarray:
        return np.concatenate([read(some), truth(some)[:, None]], axis=1)

    origin = np.median(values(rows[:: len(rows) // 100 + 1]), axis=0)
    masses = np.bincount(parts[rows], weights[rows])
    sums = np.zeros((len(masses), *origin.shape))
    products = np.zeros((len(masses), len(origin), len(origin)))
    for block in blocks(rows, origin.size):
        shifted = values(block) - origin
        for part in range(len(masses)):
            inside = parts[block] == part
            own = shifted[inside]
            mass = weights[block[inside]]
            sums[part] += np.tensordot(mass, own, axes=1)
            flat = (own * np.sqrt(mass)[:, None, None]).transpose(0, 2, 1).reshape(-1, len(origin))
            products[part] += flat.T @ flat
    return Moments(origin, masses, sums, products)


def blocks(rows: np.ndarray, cells_a_row: int) -> Iterator[np.ndarray]:
    size = max(1, _BLOCK_CELLS // cells_a_row)
    return (rows[start : start + size] for start in range(0, len(rows), size))
