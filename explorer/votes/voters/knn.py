"""k-NN voters, for k = 1, 2, …"""

from typing import Any

import numpy as np
import pandas as pd

from explorer.base.indexing import take_rows
from explorer.utils.progress import Progress
from explorer.votes.neighbours.counting import neighbour_votes
from explorer.votes.neighbours.distances import Reference
from explorer.votes.voters.base import BuiltVoters, Recipe, VoterRows, numbers, voter_budget

MAX_K = 256  # Above the harmonic prior's median for 100,000 rows.


class NeighbourVoters(BuiltVoters):
    """Voter k outputs the sign, or the mean, of the k nearest building rows' labels.

    By default k stops at half the rows. Left-out voters with k near m leak the label: with balanced
    classes, voter m − 1 is exactly −y.
    """

    _kept = ("_reference", "_signs", "_mean")

    _groups: np.ndarray | None = None
    _group_size = 1.0

    @staticmethod
    def count(n_voters: int | str | None, n_rows: int, n_features: int = 0) -> int:
        return max(1, voter_budget(n_voters, min(n_rows // 2, MAX_K), n_rows - 1))

    def __init__(self, training: VoterRows, recipe: Recipe, progress: Progress) -> None:
        rows = training.building
        self._reference = Reference(numbers(training.X), rows, recipe.metric)
        weights = 1.0 if training.row_weights is None else training.row_weights[rows]
        self._signs = training.signs[:, rows] * weights
        self._mean = recipe.output == "mean"
        self._leave_out = training.leave_out
        if training.groups is not None:
            self._groups = pd.factorize(training.groups)[0]
        if self._groups is not None and not training.in_time:
            self._group_size = len(rows) / len(np.unique(self._groups[rows]))
        self._n_voters = recipe.n_voters
        self.names = [f"{k + 1}-NN" for k in range(self.count(self._n_voters, len(rows)))]
        self.families = ["k-NN"] * len(self.names)

    def outputs(self, X: Any) -> np.ndarray:
        n = len(self.names)
        return neighbour_votes(self._reference, self._signs, numbers(X), n, mean=self._mean)[0]

    def training_outputs(self, X: Any, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
        keep = keep[:, self._reference.rows]
        return neighbour_votes(
            self._reference,
            self._signs,
            numbers(take_rows(X, rows)),
            len(self.names),
            mean=self._mean,
            keep=None if keep.all() else keep,
            own_rows=rows if self._leave_out else None,
            groups=self._groups,
            dtype=float if self._mean else np.int8,
        )

    def active(self, keep: np.ndarray) -> np.ndarray:
        n_rows = int(keep[self._reference.rows].sum())
        return np.arange(len(self.names)) < self.count(self._n_voters, n_rows)

    def prior_shape(self) -> np.ndarray:
        """1/k. With groups, the first few neighbours are one subject, and share its mass."""
        return 1 / (self._group_size + np.arange(len(self.names)))

    def prior_shift(self) -> float:
        return self._group_size - 1
