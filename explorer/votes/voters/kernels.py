"""RBF kernel voters, as in the original MinCq."""

from typing import Any

import numpy as np

from explorer.utils.progress import Progress
from explorer.votes.neighbours.distances import Reference
from explorer.votes.voters.base import BuiltVoters, Recipe, VoterRows, numbers, voter_budget

MAX_CENTRES = 256


class KernelVoters(BuiltVoters):
    """Voter i outputs y_i·exp(−γ‖x − x_i‖²), for each building row or a random subset of them.

    By default 1/γ is half the mean squared distance between rows, as in scikit-learn's `SVC`.
    """

    _kept = ("_centres", "_signs", "_gamma")

    @staticmethod
    def count(n_voters: int | str | None, n_rows: int, n_features: int = 0) -> int:
        return voter_budget(n_voters, MAX_CENTRES, n_rows)

    def __init__(self, training: VoterRows, recipe: Recipe, progress: Progress) -> None:
        count = self.count(recipe.n_voters, len(training.building))
        gamma = recipe.gamma
        rng = np.random.default_rng(training.seed)
        rows = np.sort(rng.choice(training.building, count, replace=False))
        self._centres = Reference(numbers(training.X), rows, "euclidean")
        self._signs = training.signs[:, None, rows]
        if gamma is None:
            gamma = 1 / (training.building_matrix().var(axis=0).sum() or 1.0)
        else:
            self.compression_size = 1
        self._gamma = gamma
        self.names = [f"RBF at row {row}" for row in rows]
        self.families = ["RBF"] * count

    def outputs(self, X: Any) -> np.ndarray:
        return self._signs * np.exp(-self._gamma * self._centres.distances(numbers(X)))

    def active(self, keep: np.ndarray) -> np.ndarray:
        return keep[self._centres.rows]
