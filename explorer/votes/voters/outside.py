"""Families of voters that are written outside the package."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone

from explorer.base.foreign import fit_estimator
from explorer.base.indexing import take_rows
from explorer.solver.path import check_votes
from explorer.utils.progress import Progress
from explorer.votes.voters.base import VoterRows, numbers
from explorer.votes.voters.refitted import RefittedVoters, voter_folds

_LEAST_AGREEMENT = 0.3
_COMPARED_ROWS = 1000


class Voters(BaseEstimator, ABC):
    """Subclass this for a family of your own, and pass an instance as `voters`.

    Write `vote`, and `fit` if the voters learn anything. As in any scikit-learn estimator,
    `__init__` only stores its arguments. A `random_state` of None gets the vote's seed. Each binary
    problem has its own copy of the family.

    Attributes
    ----------
    out_of_fold : bool, default=True
        Weigh the voters on rows that they did not learn from, by fitting them again without each
        fold. Voter k must then be the same kind of voter in every fit. Set it to False in the class
        to weigh them on their own training rows, as the paper does with stumps.
    names_ : list of str, optional
        Set it in `fit` to name the voters.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer.votes import PMinCqClassifier, Voters
    >>> class AboveMedian(Voters):
    ...     def fit(self, X, y):
    ...         self.medians_ = np.median(X, axis=0)
    ...         return self
    ...     def vote(self, X):
    ...         return np.sign(X - self.medians_)
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> vote = PMinCqClassifier(AboveMedian()).fit(X, X[:, 1] > 0)
    >>> vote.voter_names_[vote.weights_.argmax()]
    'AboveMedian 2'
    """

    out_of_fold = True

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Learn from a matrix of floats and labels ±1. Add `sample_weight` to get row weights."""
        return self

    @abstractmethod
    def vote(self, X: np.ndarray) -> ArrayLike:
        """Outputs in [-1, 1] of shape (n_rows, n_voters): positive for +1, and 0 to abstain."""


class OutsideVoters(RefittedVoters):
    """A user's `Voters`: one copy for each problem, with every output checked."""

    _kept = ("model", "_name")

    def __init__(self, name: str, family: Voters, training: VoterRows, progress: Progress) -> None:
        self._name = name
        self._family = clone(family)
        if family.get_params().get("random_state", 0) is None:
            self._family.set_params(random_state=training.seed)
        progress(0, f"Fitting {name}")
        self.model = self._fit(training, training.building)
        sample = training.building[:: len(training.building) // _COMPARED_ROWS + 1]
        votes = self._cast(self.model[0], take_rows(training.X, sample))
        count = votes.shape[1]
        if votes.min() >= 0:
            training.notes.append(
                f"{name}.vote is never negative, so no voter is ever for the label −1. If it gives "
                "probabilities or 0/1 predictions, return 2p − 1 instead."
            )
        numbered = (f"{name} {k + 1}" for k in range(count))
        self.names = list(map(str, getattr(self.model[0], "names_", numbered)))
        if len(self.names) != count:
            raise ValueError(f"{name!r} has {count} voters, but {len(self.names)} names_.")
        self.families = [name] * count
        if family.out_of_fold and training.leave_out:
            self._held_out = self._cross_fit(name, training, progress)
            self._check_same_voters(training)

    def may_know_rows(self) -> np.ndarray:
        return np.full(len(self.names), not self._family.out_of_fold)

    def _fit(self, training: VoterRows, rows: np.ndarray) -> list[Voters]:
        X = numbers(take_rows(training.X, rows))
        weights = None if training.row_weights is None else training.row_weights[rows]
        return [fit_estimator(self._family, X, signs[rows], weights) for signs in training.signs]

    def _votes(self, model: list[Voters], X: Any) -> np.ndarray:
        votes = [self._cast(copy, X) for copy in model]
        if counts := {part.shape[1] for part in votes} - {len(self.names)}:
            raise ValueError(
                f"{self._name!r} has {len(self.names)} voters in one fit and {counts.pop()} in "
                "another. Keep their number fixed; or, if it follows the rows, set out_of_fold = "
                "False in the class."
            )
        return np.array(votes)

    def _cast(self, family: Voters, X: Any) -> np.ndarray:
        votes = family.vote(numbers(X))
        try:
            votes = check_votes(votes)
        except ValueError as error:
            raise ValueError(f"{self._name}.vote: {error}") from None
        if len(votes) != X.shape[0]:
            raise ValueError(
                f"{self._name}.vote must give one row for each of X's {X.shape[0]}; got shape "
                f"{votes.shape}."
            )
        return votes

    def _check_same_voters(self, training: VoterRows) -> None:
        rows = voter_folds(training)[-1][0]
        seen_by_both = take_rows(training.X, rows[:: len(rows) // _COMPARED_ROWS + 1])
        own, refitted = (
            self._votes(m, seen_by_both) for m in (self.model, self._fit(training, rows))
        )
        if np.sum(own * refitted) < _LEAST_AGREEMENT * np.sum(own**2 + refitted**2) / 2:
            training.notes.append(
                f"The voters of {self._name!r} change so much from one fit to the next that their "
                "out-of-fold weights mean little. Give the family a random_state, or use "
                "certified=True, which fits it once."
            )
