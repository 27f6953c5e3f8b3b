"""The methods of the P-MinCq paper's section 6, and the mixed vote with its rivals.

The paper's votes have the voters k = 1 … m − 1. To bound memory, k stops at a limit that first
applies at about 940 training rows with two classes. The results then record `largest_k`.
"""

from functools import cached_property
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from explorer.datasets import IndependentRows
from explorer.studies.catalogue import TREE_SOLVERS
from explorer.studies.cells import Key, Outcome, SplitData, tuned_text
from explorer.studies.certified import certificate, for_raw_rows
from explorer.studies.vote_limits import LIVE_ROWS, papers_voters
from explorer.votes import (
    LMNNClassifier,
    LMNNPMinCqClassifier,
    MinCqClassifier,
    PMinCqClassifier,
    SymmetricNeighborsClassifier,
    TunedKNeighborsClassifier,
    mixed_voters,
)
from explorer.votes.majority import MajorityVote

FOREST_TREES = 500


class Classifiers:
    """Fits methods to one split. A method's outcome does not depend on which others are asked."""

    def __init__(self, split: SplitData, keys: tuple[Key, ...]) -> None:
        self._split = split
        self._seed = keys[0].seed
        self._standardise = keys[0].standardise
        self._wanted = {key.method for key in keys}
        self._neighbours = {"metric": keys[0].variant or "euclidean", "random_state": self._seed}

    def measure(self, method: str) -> Outcome:
        if method in TREE_SOLVERS:
            return self._measure_trees(TREE_SOLVERS[method])
        model = self._fitted(method)
        split = self._split
        tuned = getattr(model, "best_params_", {})
        if hasattr(model, "k_"):
            tuned = {"k": model.k_}
        elif hasattr(model, "mu_"):
            tuned = {"mu": model.mu_}
        elif hasattr(model, "uses_lmnn_"):
            tuned = {"mu": model.vote_.mu_, "lmnn": model.uses_lmnn_}
        if method.endswith("mincq") and self._largest_k != "all":
            tuned["largest_k"] = self._largest_k
        error = float(np.mean(model.predict(split.X_test) != split.y_test))
        return Outcome(error=error, tuned=tuned_text(**tuned))

    def _measure_trees(self, solver: str) -> Outcome:
        vote = self._trees if solver == "path" else self._trees.with_solver(solver)
        error = float(np.mean(vote.predict(self._split.raw[1]) != self._split.y_test))
        tuned = tuned_text(mu=vote.mu_) if solver == "path" else ""
        guarantee, kl = certificate(vote)
        return Outcome(error=error, tuned=tuned, guarantee=guarantee, kl=kl)

    @cached_property
    def _trees(self) -> MajorityVote:
        """It keeps its own `cv`, so that its bounds allow for rows that repeat."""
        vote = PMinCqClassifier("trees", certified=True, random_state=self._seed)
        return for_raw_rows(vote, self._standardise).fit(self._split.raw[0], self._split.y_train)

    def _fitted(self, method: str) -> Any:
        if method == "p-mincq":
            return self._vote
        if method == "mincq" and "p-mincq" in self._wanted:
            return self._vote.with_prior("uniform")
        if method == "lmnn-p-mincq":
            return self._combined
        if method == "lmnn" and "lmnn-p-mincq" in self._wanted:
            return self._combined.lmnn_
        return self._fit(self._unfitted(method))

    @cached_property
    def _vote(self) -> PMinCqClassifier:
        return self._fit(self._paper_vote().set_params(**self._neighbours))

    def _paper_vote(self) -> PMinCqClassifier:
        return PMinCqClassifier(prior="harmonic", mu="paper", n_voters=self._largest_k)

    @cached_property
    def _largest_k(self) -> int | str:
        # Only the command line has more rows than a page, and it must not lose voters for them.
        y = self._split.y_train
        return papers_voters(min(len(y), LIVE_ROWS), len(np.unique(y)))

    @cached_property
    def _combined(self) -> LMNNPMinCqClassifier:
        return self._fit(LMNNPMinCqClassifier(self._paper_vote(), random_state=self._seed))

    def _fit(self, model: Any) -> Any:
        if isinstance(getattr(model, "cv", None), int):  # The protocol shuffles its folds.
            model.set_params(cv=IndependentRows())
        return model.fit(self._split.X_train, self._split.y_train)

    def _unfitted(self, method: str) -> Any:
        X = self._split.X_train
        seed = self._seed
        match method:
            case "nn":
                return TunedKNeighborsClassifier().set_params(**self._neighbours)
            case "snn":
                return SymmetricNeighborsClassifier().set_params(**self._neighbours)
            case "mincq":
                mincq = MinCqClassifier(mu="paper", n_voters=self._largest_k)
                return mincq.set_params(**self._neighbours)
            case "lmnn":
                return LMNNClassifier(random_state=seed)
            case "mixed":
                return PMinCqClassifier("mixed", random_state=seed)
            case "forest":
                return RandomForestClassifier(FOREST_TREES, random_state=seed)
            case "rbf-svm":
                scale = 1 / (X.var(axis=0).sum() or 1.0)
                grid = {"C": 4.0 ** np.arange(-1, 5), "gamma": scale * 4.0 ** np.arange(-3, 2)}
                return GridSearchCV(SVC(), grid, cv=self._folds(10), error_score="raise")
            case "stacking":
                return StackingClassifier(mixed_voters(X, seed), cv=self._folds(5))
            case "soft-vote":
                voters = [(name, self._soft(voter)) for name, voter in mixed_voters(X, seed)]
                return VotingClassifier(voters, voting="soft")
        raise ValueError(f"There is no classifier {method!r}.")

    def _soft(self, voter: Any) -> Any:
        if hasattr(voter, "predict_proba"):
            return voter
        return CalibratedClassifierCV(voter, cv=self._folds(5), ensemble=False)

    def _folds(self, n_folds: int) -> StratifiedKFold:
        rarest = np.unique(self._split.y_train, return_counts=True)[1].min()
        n_folds = int(np.clip(rarest, 2, n_folds))
        return StratifiedKFold(n_folds, shuffle=True, random_state=self._seed)
