"""Decision stumps, as in the original MinCq."""

from typing import Any

import numpy as np

from explorer.utils.progress import Progress
from explorer.votes.voters.base import BuiltVoters, Recipe, VoterRows, numbers, voter_budget

THRESHOLDS = 10
MAX_STUMPS = 400


class Stumps(BuiltVoters):
    """Each outputs +1 where one feature is above a threshold, and −1 elsewhere.

    Thresholds are evenly spaced inside each feature's range. The budget of voters is shared equally
    among the features; if there are more features than that, a random subset gets one stump each.
    """

    _kept = ("_features", "_thresholds", "_n_problems")

    @staticmethod
    def count(n_voters: int | str | None, n_rows: int, n_features: int = 0) -> int:
        if n_voters is None or n_voters == "all":
            budget = voter_budget(n_voters, MAX_STUMPS, THRESHOLDS * n_features)
        else:
            budget = int(n_voters)
        return budget - budget % n_features if 0 < n_features < budget else budget

    def __init__(self, training: VoterRows, recipe: Recipe, progress: Progress) -> None:
        X = training.building_matrix()
        low, high = X.min(axis=0), X.max(axis=0)
        features = np.flatnonzero(high > low)
        if not len(features):
            raise ValueError("Every feature is constant, so no stump can split the rows.")
        budget = self.count(recipe.n_voters, len(X), len(features))
        if budget < len(features):
            rng = np.random.default_rng(training.seed)
            features = np.sort(rng.choice(features, budget, replace=False))
        count = budget // len(features)
        self._features = np.repeat(features, count)
        self._thresholds = np.linspace(low, high, count + 2)[1:-1, features].T.ravel()
        self._n_problems = training.n_problems
        self.names = [
            f"{training.feature_names[feature]} > {threshold:.4g}"
            for feature, threshold in zip(self._features, self._thresholds, strict=True)
        ]
        self.families = ["stumps"] * len(self.names)

    def outputs(self, X: Any) -> np.ndarray:
        votes = np.where(numbers(X)[:, self._features] > self._thresholds, 1.0, -1.0)
        return np.broadcast_to(votes, (self._n_problems, *votes.shape))
