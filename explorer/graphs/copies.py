"""Copies of a graph that learn from one fold each, and their verdict on a candidate."""

from dataclasses import dataclass

import numpy as np

from explorer.graphs.graph import Graph, mean_square
from explorer.graphs.linear import FLAT
from explorer.graphs.scaling import target_scale

_MIN_GAIN = 1e-3


@dataclass(frozen=True, eq=False)
class Copy:
    """A graph on some rows, of which it learns from the first `n_fit` only."""

    graph: Graph
    y: np.ndarray
    n_fit: int
    shuffled: np.ndarray  # the positions of those rows, in random order

    @property
    def residual(self) -> np.ndarray:
        return self.y - self.graph.prediction

    @property
    def floor(self) -> float:
        """The size of rounding noise in an output."""
        return FLAT * target_scale(self.y[: self.n_fit])

    def sample(self, limit: int) -> np.ndarray:
        return np.sort(self.shuffled[:limit])


def held_out_residual(copies: list[Copy]) -> np.ndarray:
    return np.concatenate([copy.residual[copy.n_fit :] for copy in copies])


def judge(
    copies: list[Copy], changes: list[np.ndarray], standard_errors: float
) -> tuple[int, float, bool]:
    """The best candidate, its out-of-fold error, and whether its gain is clear.

    `changes` holds, for each copy, what each candidate would add (held-out rows x candidates).
    """
    residual = held_out_residual(copies)
    losses = np.square(residual[:, None] - np.vstack(changes))
    best = int(np.argmin(losses.mean(axis=0)))
    gains = residual**2 - losses[:, best]
    needed = max(
        standard_errors * gains.std() / np.sqrt(max(len(gains) - 1, 1)),
        _MIN_GAIN * mean_square(residual),
        copies[0].floor ** 2,
    )
    return best, float(losses[:, best].mean()), bool(gains.mean() > needed)
