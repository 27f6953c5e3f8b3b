"""All that the bounds' formulas and conditions read, from a fitted vote or a matrix of votes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from explorer.base.indexing import take_rows
from explorer.datasets.twins import fresh_rows
from explorer.solver.program import Program
from explorer.votes.bounds import formulas, posterior

T = TypeVar("T")

_ORIENTING_ROWS = 500


@dataclass(frozen=True, eq=False)
class Case(ABC):
    """One binary problem under some weightings. Each figure has a value for each weighting."""

    _found: dict[Any, Any] = field(default_factory=dict, init=False)

    def once(self, step: Callable[[Self], T]) -> T:
        """`step(self)`, kept. "tightest" asks for each bound again, at another δ."""
        if step not in self._found:
            self._found[step] = step(self)
        return self._found[step]

    @property
    @abstractmethod
    def mode(self) -> bool | str:
        """How the rows were spent, as `certified` says it."""

    @property
    @abstractmethod
    def outputs(self) -> np.ndarray:
        """H, on the rows that count."""

    @property
    @abstractmethod
    def signs(self) -> np.ndarray:
        """Their labels, ±1."""

    @property
    @abstractmethod
    def prior(self) -> np.ndarray: ...

    @property
    @abstractmethod
    def weights(self) -> np.ndarray:
        """Q⁺ − Q⁻, of shape (n_weightings, n_voters); see `posterior`."""

    @property
    @abstractmethod
    def separation(self) -> str | None:
        """Why the voters are independent of the rows that weigh them; None if they are not."""

    @property
    @abstractmethod
    def pieces(self) -> int | None:
        """How many ±1 voters each voter is the mean of; None for real outputs.

        One that may abstain is the mean of two, which break its ties in opposite ways.
        """

    @property
    def orientations(self) -> np.ndarray:
        """−1 for the voters whose opposites the Dirichlet bound's prior backs."""
        return np.ones(len(self.prior))

    @property
    def compression_size(self) -> int:
        """The most weighing rows that one voter depends on."""
        return 0

    @property
    def all_problems(self) -> list[Self]:
        return [self]

    @property
    def m(self) -> int:
        return len(self.signs)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """m₁ and m₂."""
        return self._moments()

    @cached_property
    def aligned_moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the same vote shrunk into the prior's box, which Theorems 2 and 3 need."""
        shrinking = 1 / np.maximum(posterior.box_use(self.weights, self.prior), 1)
        return self.moments[0] * shrinking, self.moments[1] * shrinking**2

    @cached_property
    def risks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Gibbs risk r, the disagreement d and the joint error e."""
        return formulas.risks(*self.moments)

    @cached_property
    def divergence(self) -> np.ndarray:
        return posterior.divergence(self.weights, self.prior)

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        margins = self.weights @ self.outputs.T * self.signs
        return margins.mean(axis=1), np.mean(margins**2, axis=1)


@dataclass(frozen=True, eq=False)
class MatrixCase(Case):
    """Votes from elsewhere. They are taken to be as those of a vote with `certified=True`."""

    votes: np.ndarray
    labels: np.ndarray
    stated_prior: np.ndarray
    given_weights: np.ndarray
    #: Which of the rows count.
    counted: np.ndarray | slice

    @property
    def mode(self) -> bool:
        return True

    @property
    def outputs(self) -> np.ndarray:
        return self.votes[self.counted]

    @property
    def signs(self) -> np.ndarray:
        return self.labels[self.counted]

    @property
    def prior(self) -> np.ndarray:
        return self.stated_prior

    @cached_property
    def weights(self) -> np.ndarray:
        return posterior.as_posterior(self.given_weights[None])

    @property
    def separation(self) -> str:
        return "The voters are taken to be independent of the rows."

    @cached_property
    def pieces(self) -> int | None:
        if not np.isin(self.votes, (-1, 0, 1)).all():
            return None
        return 1 if self.votes.all() else 2


@dataclass(frozen=True, eq=False)
class VoteCase(Case):
    """A fitted vote at each of `mus`. `problem` is the class against the rest."""

    vote: Any
    mus: np.ndarray
    problem: int
    #: Count only the rows that are no copies; see `twins`.
    only_fresh: bool = False

    @property
    def mode(self) -> bool | str:
        """`certified`, as it was when the vote was fitted."""
        return self.vote._record.mode

    @cached_property
    def counted(self) -> np.ndarray | slice:
        """Which of the weighing rows count."""
        if not self.only_fresh or self.mode == "holdout":
            return slice(None)
        return self.vote.training_fresh_

    @cached_property
    def counted_held_out(self) -> np.ndarray | slice:
        """Which of the held-out rows count."""
        vote = self.vote
        if not self.only_fresh:
            return slice(None)
        others = np.delete(np.arange(len(vote._record.twins)), vote.held_out_rows_)
        return fresh_rows(vote._record.twins, vote.held_out_rows_, others)

    @cached_property
    def paths(self) -> list[Program]:
        """The solvers may differ on equally good weights, and a bound is about those in use."""
        paths = [problem.path for problem in self.vote.problems_]
        return [path.with_cvxpy() for path in paths] if self.vote._uses_cvxpy else paths

    @property
    def path(self) -> Program:
        return self.paths[self.problem]

    @property
    def outputs(self) -> np.ndarray:
        return self.vote.problems_[self.problem].outputs[self.counted]

    @property
    def signs(self) -> np.ndarray:
        return self.vote.problems_[self.problem].signs[self.counted]

    @property
    def prior(self) -> np.ndarray:
        return self.path.prior

    @cached_property
    def weights(self) -> np.ndarray:
        return posterior.as_posterior(self.path.weights(self.mus))

    @cached_property
    def separation(self) -> str | None:
        vote = self.vote
        is_separate = not np.intersect1d(vote.building_rows_, vote.training_rows_).size
        learns_nothing = vote._voters.compression_size == 0 and vote.preprocessor_ is None
        if not (is_separate or learns_nothing):
            return None
        return (
            f"The voters were built on {len(vote.building_rows_):,} rows and weighed on "
            f"{self.m:,} others."
        )

    @property
    def pieces(self) -> int | None:
        """By the voters' construction, and not by what they happened to say."""
        recipe = self.vote._recipe
        known = {"trees": 1, "stumps": 1}
        if recipe.output == "sign":
            known["knn"] = 2
        if not all(isinstance(member, str) and member in known for member in recipe.members):
            return None
        return max(known[member] for member in recipe.members)

    @property
    def orientations(self) -> np.ndarray:
        """−1 for the voters that are mostly wrong on building rows."""
        training = self.vote._training
        rows = training.building[:: 1 + len(training.building) // _ORIENTING_ROWS]
        outputs = self.vote._voters.outputs(take_rows(training.X, rows))[self.problem]
        return np.where(training.signs[self.problem, rows] @ outputs < 0, -1.0, 1.0)

    @property
    def compression_size(self) -> int:
        vote = self.vote
        if self.separation:
            return 0
        if vote._voters.compression_size is not None and vote.preprocessor_ is None:
            return vote._voters.compression_size
        return len(np.intersect1d(vote.building_rows_, vote.training_rows_))

    @property
    def all_problems(self) -> list[Self]:
        problems = range(len(self.vote.problems_))
        return [self if p == self.problem else replace(self, problem=p) for p in problems]

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(self.counted, slice):
            return self.path.moments(self.weights)  # which needs no pass over the rows
        return super()._moments()
