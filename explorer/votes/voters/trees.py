"""The trees of a random forest, each a voter of its own."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from explorer.base.arrays.conversion import voting_trees
from explorer.base.arrays.trees import single_precision
from explorer.base.indexing import take_rows
from explorer.base.labels import problem_signs
from explorer.utils.progress import Progress, stage
from explorer.votes.voters.base import BuiltVoters, Recipe, VoterRows, numbers
from explorer.votes.voters.refitted import voter_folds

N_TREES = 100
_TREES_IN_A_FOLD = 30


class Trees(BuiltVoters):
    """Fully grown trees on bootstrap samples, with random features at each split.

    On a row in its own sample a tree is always right, which says nothing. There its training output
    is replaced by the mean vote of the trees that did not see the row. In time, those
    still saw the rows just before and after it, so every tree gets the vote of a forest of earlier
    rows instead.
    """

    _kept = ("_trees", "_n_classes")

    _from_earlier_rows: np.ndarray | None = None

    @staticmethod
    def count(n_voters: int | str | None, n_rows: int, n_features: int = 0) -> int:
        return N_TREES if n_voters is None or n_voters == "all" else int(n_voters)

    @staticmethod
    def voter_bytes(n_rows: int, n_classes: int) -> int:
        """The size, while they grow, of a tree on random labels, which is the largest."""
        n_nodes = 1.2 * n_rows * (1 - 1 / n_classes)
        return int(n_nodes * (64 + 8 * n_classes))

    def __init__(self, training: VoterRows, recipe: Recipe, progress: Progress) -> None:
        rows = training.building
        count = self.count(recipe.n_voters, len(rows))
        X = single_precision(training.building_matrix())
        codes = training.codes[rows]
        weights = 1.0 if training.row_weights is None else training.row_weights[rows]
        rng = np.random.RandomState(training.seed)
        is_single = training.groups is None or training.in_time
        draws = _bootstrap(rows if is_single else np.asarray(training.groups)[rows], count, rng)
        self._n_classes = len(training.classes)
        trees = []
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for t in range(count):
                progress(t / count, f"Growing tree {t + 1} of {count}")
                tree = DecisionTreeClassifier(max_features="sqrt", random_state=rng)
                tree.fit(X, codes, sample_weight=draws[t] * weights, check_input=False)
                trees.append(tree)
        self._trees = voting_trees(trees, X.shape[1])
        self.unseen = None
        if training.leave_out:
            self.unseen = np.ones((len(training.codes), count), dtype=bool)
            self.unseen[rows] = draws.T == 0
        self.names = [f"tree {t + 1}" for t in range(count)]
        self.families = ["trees"] * count
        if training.in_time and training.leave_out:
            self._vote_from_earlier_rows(training, recipe, stage(progress, 1, 1))

    def _vote_from_earlier_rows(
        self, training: VoterRows, recipe: Recipe, progress: Progress
    ) -> None:
        recipe = replace(recipe, n_voters=min(len(self.names), _TREES_IN_A_FOLD))
        self._from_earlier_rows = np.zeros((training.n_problems, len(training.codes)))
        self.covered = np.zeros(len(training.codes), bool)
        for fit, held in voter_folds(training):
            forest = Trees(replace(training, building=fit, leave_out=False), recipe, progress)
            votes = forest.outputs(take_rows(training.X, held))
            self._from_earlier_rows[:, held], self.covered[held] = votes.mean(axis=-1), True

    def outputs(self, X: Any) -> np.ndarray:
        codes = self._trees(numbers(X)).astype(np.intp)
        return problem_signs(codes.ravel(), self._n_classes).reshape(-1, *codes.shape)

    def training_outputs(self, X: Any, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
        if self._from_earlier_rows is not None:
            return self._from_earlier_rows[None, :, rows, None].repeat(len(self.names), axis=-1)
        votes = super().training_outputs(X, rows, keep)
        if self.unseen is None:
            return votes
        unseen = self.unseen[rows]
        out_of_bag = (votes * unseen).sum(axis=-1) / np.maximum(unseen.sum(axis=-1), 1)
        return np.where(unseen, votes, out_of_bag[..., None])


def _bootstrap(groups: np.ndarray, count: int, rng: np.random.RandomState) -> np.ndarray:
    """How often each tree draws each row. A group is drawn, or left out, as a whole."""
    distinct, group = np.unique(groups, return_inverse=True)
    n = len(distinct)
    return rng.multinomial(n, np.full(n, 1 / n), size=count)[:, group]
