"""What a vote notes while it is fitted, so that its bounds rest on what was done."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from explorer.base.indexing import take_rows
from explorer.datasets.dependence import Dependence
from explorer.utils.progress import Progress
from explorer.votes.bounds.provenance import PROVEN, Verdict, audit, origin, weakest
from explorer.votes.bounds.twins import COPIES, is_mostly_copies
from explorer.votes.solvers import RIVALS, Solver, solver_name

MODES = (False, True, "holdout", "out_of_bag")
_BLOCK_ROWS = 1024
GIVEN_WEIGHTS: Verdict = (
    False,
    "Weights from with_weights may have been chosen on the held-out rows. Pass the function that "
    "makes them as solver, or use certified=True, whose bounds cover any weights.",
)


@dataclass(frozen=True, eq=False)
class FitRecord:
    mode: bool | str
    audited: Verdict
    #: With "holdout": the votes on the certifying rows, of shape (n_problems, n_rows, n_voters).
    held_outputs: np.ndarray | None = None
    prior_is_learned: bool = False
    #: Where rows repeat beyond chance, a code for each row that is equal for twins.
    twins: np.ndarray | None = None
    #: Whether the weights owe nothing to the held-out rows.
    weights_origin: Verdict = PROVEN

    def under(self, prior: Any, solver: str | Solver) -> Self:
        """The record once `solver` has weighed the voters under `prior`."""
        is_learned = isinstance(prior, str) and prior == "learned"
        audited = weakest(self.audited, origin({"prior": prior}))
        made = PROVEN
        if callable(solver) and solver not in RIVALS.values():
            made = None, f"It holds if {solver_name(solver)} knows nothing of the held-out rows."
        return replace(self, audited=audited, prior_is_learned=is_learned, weights_origin=made)


def note_leak(vote: Any, reason: str) -> None:
    """Void the bounds of a fitted vote whose features were learned from all of its rows."""
    vote._record = replace(vote._record, audited=(False, reason))


def read_mode(vote: Any) -> bool | str:
    """`certified`, checked."""
    mode = vote.certified if isinstance(vote.certified, str) else bool(vote.certified)
    if mode not in MODES:
        raise ValueError(f"certified must be one of {list(MODES)}; got {vote.certified!r}.")
    is_forest = vote.voters in ("trees", ["trees"], ("trees",)) and vote.views is None
    if mode == "out_of_bag" and not is_forest:
        raise ValueError(
            "certified='out_of_bag' needs voters='trees' and no views, since only trees leave "
            "rows out of their samples. certified='holdout' works with any voters."
        )
    return mode


def record_fit(
    vote: Any, sample_weight: Any, dependence: Dependence, progress: Progress
) -> FitRecord:
    """Call it once the voters are built."""
    # Most bounds cover any weights, so the solver is judged apart, as `weights_origin`.
    without_solver = copy.copy(vote)
    without_solver.solver = "path"
    mode = read_mode(vote)
    audited = audit(without_solver, sample_weight, dependence)
    twins = dependence.twins.codes if dependence.twins else None
    if mode != "holdout":
        if is_mostly_copies(dependence):
            audited = weakest(audited, (False, COPIES))
        return FitRecord(mode, audited, twins=twins)
    rows = vote.held_out_rows_
    blocks = []
    for start in range(0, len(rows), _BLOCK_ROWS):
        progress(start / len(rows), "Voting on the held-out rows")
        block = take_rows(vote._training.X, rows[start : start + _BLOCK_ROWS])
        blocks.append(vote._voters.outputs(block))
    return FitRecord(mode, audited, np.concatenate(blocks, axis=1), twins=twins)
