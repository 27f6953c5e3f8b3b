"""Voters that are fitted again without each fold, and weighed on their out-of-fold outputs."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from explorer.base.folds import Folds, folds_within, stratified_folds
from explorer.base.indexing import take_rows
from explorer.datasets.folding import group_folds
from explorer.utils.progress import Progress
from explorer.votes.voters.base import BuiltVoters, VoterRows

N_FOLDS = 5


class RefittedVoters(BuiltVoters):
    """`model` is fitted on all the building rows, and votes on new ones."""

    model: Any
    _held_out: np.ndarray | None = None

    @abstractmethod
    def _fit(self, training: VoterRows, rows: np.ndarray) -> Any: ...

    @abstractmethod
    def _votes(self, model: Any, X: Any) -> np.ndarray:
        """Shape (n_problems, n_rows, n_voters)."""

    def outputs(self, X: Any) -> np.ndarray:
        return self._votes(self.model, X)

    def training_outputs(self, X: Any, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
        if self._held_out is None:
            return super().training_outputs(X, rows, keep)
        return self._held_out[None, :, rows]

    def _cross_fit(self, name: str, training: VoterRows, progress: Progress) -> np.ndarray:
        folds = voter_folds(training)
        counts = np.zeros(len(training.codes))
        totals = np.zeros((training.n_problems, len(counts), len(self.names)))
        for f, (fit, held) in enumerate(folds):
            progress((f + 1) / (len(folds) + 1), f"Cross-validating {name}")
            totals[:, held] += self._votes(self._fit(training, fit), take_rows(training.X, held))
            counts[held] += 1
        self.covered = counts > 0
        return totals / np.maximum(counts, 1)[:, None]


def voter_folds(training: VoterRows) -> Folds:
    """The folds that give out-of-fold outputs: the user's own, if there are any."""
    rows, codes, seed = training.building, training.codes, training.seed
    if not training.leave_out:
        return []
    given = training.folds
    if given is None and training.groups is not None:
        given = group_folds(training.groups, codes, N_FOLDS, seed)
    chosen = folds_within(rows, given) if given else stratified_folds(rows, codes, N_FOLDS, seed)
    if folds := list(chosen):
        return folds
    splitter = KFold(min(N_FOLDS, len(rows)), shuffle=True, random_state=seed)
    return [(rows[fit], rows[held]) for fit, held in splitter.split(rows)]
