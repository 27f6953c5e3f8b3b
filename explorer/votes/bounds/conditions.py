"""When each kind of bound applies to a vote. Each adds to the verdict of `provenance.audit`."""

import numpy as np

from explorer.votes.bounds import dirichlet, out_of_bag
from explorer.votes.bounds.case import Case
from explorer.votes.bounds.holdout import separation
from explorer.votes.bounds.provenance import PROVEN, Verdict, weakest

MIN_ROWS = 8  # Maurer's lemma, on which the theorems rest, needs this many.


def never(case: Case) -> Verdict:
    return (
        False,
        "It needs the true moments of the margin. With training moments it is an estimate.",
    )


def independent_voters(case: Case) -> Verdict:
    vote = case.vote
    if case.m < MIN_ROWS:
        return False, f"It needs at least {MIN_ROWS} weighing rows."
    if _is_independent(case):
        return True, (
            f"The voters were built on {len(vote.building_rows_):,} rows and weighed on "
            f"{case.m:,} others."
        )
    return False, (
        "The voters were built on the rows that weigh them, and leaving rows out does not make "
        "them independent. Weigh them on separate rows, or hold some out."
    )


def whole_votes(case: Case) -> Verdict:
    if dirichlet.pieces(case) is None:
        return False, "It needs voters that say yes or no: trees, stumps, or k-NN with signs."
    return independent_voters(case)


def compression_size(case: Case) -> int:
    """The most weighing rows that one voter depends on."""
    vote = case.vote
    if _is_independent(case):
        return 0
    if vote._voters.compression_size is not None and vote.preprocessor_ is None:
        return vote._voters.compression_size
    return len(np.intersect1d(vote.building_rows_, vote.training_rows_))


def compressed_voters(case: Case) -> Verdict:
    vote, j, m = case.vote, compression_size(case), case.m
    if m < MIN_ROWS:
        return independent_voters(case)
    if _is_independent(case):
        return True, "With j = 0 it equals Theorem 2, on the same conditions."
    size = vote._voters.compression_size
    is_stored = size is not None and vote.preprocessor_ is None
    if not is_stored and (size is not None or "rbf" in vote._recipe.members):
        return False, (
            "Each kernel voter stores one row, but its width or the preprocessing was fitted on "
            "all of them. Give γ, and use the features as they are."
        )
    if 2 * j >= m:
        return False, (
            f"Each voter depends on j = {j:,} of the {m:,} weighing rows, and the theorem needs "
            "fewer than half. Use k-NN voters on a few prototypes, or separate rows."
        )
    return weakest(
        _stated_prior(case),
        (True, f"Each voter depends on only j = {j:,} of the {m:,} weighing rows."),
    )


def held_out_rows(case: Case) -> Verdict:
    vote = case.vote
    labels = vote.classes_[vote._training.codes]
    return separation(np.delete(labels, vote.held_out_rows_), labels[vote.held_out_rows_])


def bagged_trees(case: Case) -> Verdict:
    if case.vote.preprocessor_ is not None:
        return False, (
            "The preprocessing was fitted on every row, so each tree depends on the rows that it "
            "left out. Trees need no scaling; to encode text or fill gaps, hold rows out instead."
        )
    unseen = out_of_bag.left_out(case)
    counts = unseen.T @ unseen
    if counts.diagonal().min() < MIN_ROWS:
        return False, f"Each tree must leave out at least {MIN_ROWS} rows. Use more rows."
    reason = (
        f"Each tree left out at least {counts.diagonal().min():,.0f} of the {case.m:,} rows, and "
        f"each pair at least {counts.min():,.0f}."
    )
    return weakest(_stated_prior(case), (True, reason))


def _is_independent(case: Case) -> bool:
    vote = case.vote
    is_separate = not np.intersect1d(vote.building_rows_, vote.training_rows_).size
    return is_separate or (vote._voters.compression_size == 0 and vote.preprocessor_ is None)


def _stated_prior(case: Case) -> Verdict:
    """For voters built on weighing rows. A prior learned from their votes depends on those rows."""
    if case.vote._record.prior_is_learned:
        return False, (
            "The prior was learned from voters that depend on the weighing rows, so it moves with "
            "them. State a prior, or weigh on separate rows."
        )
    return PROVEN
