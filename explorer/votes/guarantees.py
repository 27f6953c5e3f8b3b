"""Each risk bound of a fitted vote, with a verdict on whether its conditions hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from explorer.votes import bounds
from explorer.votes.majority import MajorityVote

MIN_ROWS = 8  # Maurer's lemma, on which the theorems rest, needs this many.

Verdict = tuple[bool | None, str]


@dataclass(frozen=True, eq=False)
class Bound:
    """An upper bound on the risk of a binary vote, in which a tie counts as an error.

    Attributes
    ----------
    value : float, or ndarray with one value for each μ
        At most 1; nan if the formula is undefined.
    holds : bool or None
        Whether the bound's conditions are met, given independent rows from one distribution. None
        if that depends on something that cannot be checked.
    reason : str
    terms : dict
        The numbers in the formula, by name.
    """

    value: Any
    holds: bool | None
    reason: str
    terms: dict[str, Any]


def risk_bounds(
    vote: MajorityVote | Pipeline,
    delta: float = 0.05,
    *,
    mu: ArrayLike | None = None,
    problem: int = 0,
) -> dict[str, Bound]:
    """Bound the risk of one binary problem of a fitted vote, with confidence 1 − `delta`.

    The keys are "theorem_1" (the training C-bound), "first_order", "tandem", "c_bound_apart",
    "theorem_2", "best" (the least of those four, at δ/4 each) and "theorem_3". Each bound holds for
    every μ at once, so μ may be chosen by looking at it. `mu` defaults to the vote's own.

    Pass the whole `Pipeline` if the vote is in one: its earlier steps have seen the weighing rows.
    """
    bounds.check_delta(delta)
    has_earlier_steps = False
    while isinstance(vote, Pipeline):
        has_earlier_steps |= any(step not in (None, "passthrough") for _, step in vote.steps[:-1])
        vote = vote[-1]
    check_is_fitted(vote)
    if not 0 <= problem < len(vote.problems_):
        raise ValueError(f"problem must be 0 to {len(vote.problems_) - 1}; got {problem}.")
    path, m = vote.problems_[problem].path, len(vote.training_rows_)
    weights = path.weights(vote.mu_ if mu is None else mu)
    m1, m2 = path.moments(weights)
    K = bounds.divergence(weights, path.prior)
    common = {"m": m, "delta": delta, "m1": m1, "m2": m2, "K": K}

    def bound(terms: bounds.Terms, verdict: Verdict) -> Bound:
        return Bound(terms.pop("value"), *verdict, common | terms)

    obstacle = _obstacle(vote, has_earlier_steps)
    independence = obstacle or _independence(vote)
    formulas = bounds.pac_bayes_bounds(m1, m2, K, m, delta)
    formulas["best"] = bounds.best_of_four(m1, m2, K, m, delta)
    j, compression = _compression(vote)
    compressed = {"j": j, "value": m1 * np.nan}
    if 2 * j < m:
        compressed = bounds.c_bound_aligned(m1, m2, m, delta, j)
    estimate = "It needs the true moments of the margin. With training moments it is an estimate."
    return {
        "theorem_1": bound({"value": np.clip(1 - m1**2 / m2, 0, 1)}, (False, estimate)),
        **{name: bound(terms, independence) for name, terms in formulas.items()},
        "theorem_3": bound(compressed, obstacle or compression),
    }


def _obstacle(vote: MajorityVote, has_earlier_steps: bool) -> Verdict | None:
    """What voids every bound, whatever the voters."""
    if len(vote.training_rows_) < MIN_ROWS:
        return False, f"It needs at least {MIN_ROWS} weighing rows."
    weights = vote._training.row_weights
    if vote.class_weight is not None or (weights is not None and np.ptp(weights) > 0):
        return False, "With class or sample weights the rows are not a plain sample."
    if has_earlier_steps:
        return False, (
            "The pipeline's earlier steps were fitted on the weighing rows. Pass them as the "
            "vote's preprocessor instead."
        )
    return None


def _independence(vote: MajorityVote) -> Verdict:
    voters = vote._voters
    is_separate = not np.intersect1d(vote.building_rows_, vote.training_rows_).size
    is_untrained = voters.compression_size == 0 and vote.preprocessor_ is None
    if not (is_separate or is_untrained):
        return False, (
            "The voters were built on the rows that weigh them, and leaving rows out does not "
            "make them independent. Certified mode uses separate rows."
        )
    if voters.is_external:
        return None, "It holds if the ready-made voters never saw the weighing rows."
    if vote.metric == "precomputed" and "knn" in vote._recipe.members:
        return None, "It holds if the distances were not learned or scaled on the weighing rows."
    return True, (
        f"The voters were built on {len(vote.building_rows_):,} rows and weighed on "
        f"{len(vote.training_rows_):,} others."
    )


def _compression(vote: MajorityVote) -> tuple[int, Verdict]:
    """The most weighing rows that one voter depends on, and whether Theorem 3 applies."""
    m = len(vote.training_rows_)
    holds, _ = _independence(vote)
    if holds is not False:
        return 0, (holds, "With j = 0 it equals Theorem 2, on the same conditions.")
    size = vote._voters.compression_size
    j = len(np.intersect1d(vote.building_rows_, vote.training_rows_))
    if size is not None and vote.preprocessor_ is None:
        j = size
    elif size is not None or "rbf" in vote._recipe.members:
        return j, (
            False,
            "Each kernel voter stores one row, but its width or the preprocessing was fitted on "
            "all of them. Give γ, and use the features as they are.",
        )
    if 2 * j >= m:
        return j, (
            False,
            f"Each voter depends on j = {j:,} of the {m:,} weighing rows, and the theorem needs "
            "fewer than half. Use k-NN voters on a few prototypes, or certified mode.",
        )
    if vote._voters.is_external or vote.metric == "precomputed":
        return j, (None, "It holds if what was computed elsewhere never saw the weighing rows.")
    return j, (True, f"Each voter depends on only j = {j:,} of the {m:,} weighing rows.")
