"""A fitted vote at some values of μ: all that the bounds' formulas and conditions read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from explorer.datasets.twins import fresh_rows
from explorer.solver.program import Program
from explorer.votes.bounds import formulas as bounds

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Case:
    """`problem` is the class against the rest that a binary bound is about."""

    vote: Any
    mus: np.ndarray
    problem: int
    #: Count only the rows that are no copies; see `twins`.
    only_fresh: bool = False
    _found: dict[Any, Any] = field(default_factory=dict, init=False)

    def once(self, step: Callable[["Case"], T]) -> T:
        """`step(self)`, kept. "tightest" asks for each bound again, at another δ."""
        if step not in self._found:
            self._found[step] = step(self)
        return self._found[step]

    @property
    def mode(self) -> bool | str:
        """`certified`, as it was when the vote was fitted."""
        return self.vote._record.mode

    @property
    def m(self) -> int:
        return len(self.vote.training_rows_[self.counted])

    @cached_property
    def counted(self) -> np.ndarray | slice:
        """Which of the weighing rows count."""
        vote = self.vote
        if not self.only_fresh or self.mode == "holdout":
            return slice(None)
        only_building = np.setdiff1d(vote.building_rows_, vote.training_rows_)
        return fresh_rows(vote._record.twins, vote.training_rows_, only_building)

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
        return [path.with_cvxpy() for path in paths] if self.vote.solver == "cvxpy" else paths

    @property
    def path(self) -> Program:
        return self.paths[self.problem]

    @cached_property
    def weights(self) -> np.ndarray:
        """Shape (len(mus), n_voters)."""
        return self.path.weights(self.mus)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """m₁ and m₂."""
        if isinstance(self.counted, slice):
            return self.path.moments(self.weights)
        problem = self.vote.problems_[self.problem]
        margins = self.weights @ problem.outputs[self.counted].T * problem.signs[self.counted]
        return margins.mean(axis=1), np.mean(margins**2, axis=1)

    @cached_property
    def risks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The Gibbs risk r, the disagreement d and the joint error e."""
        return bounds.risks(*self.moments)

    @cached_property
    def divergence(self) -> np.ndarray:
        return bounds.divergence(self.weights, self.path.prior)
