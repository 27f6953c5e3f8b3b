"""When each kind of bound applies to a vote. Each adds to the verdict of `provenance.audit`."""

import numpy as np

from explorer.votes.bounds import out_of_bag
from explorer.votes.bounds.case import Case, VoteCase
from explorer.votes.bounds.holdout import separation
from explorer.votes.bounds.provenance import PROVEN, Verdict, weakest

MIN_ROWS = 8  # Maurer's lemma, on which the theorems rest, needs this many.


def never(case: Case) -> Verdict:
    return (
        False,
        "It needs the true moments of the margin. With training moments it is an estimate.",
    )


def independent_voters(case: Case) -> Verdict:
    if case.m < MIN_ROWS:
        return False, f"It needs at least {MIN_ROWS} weighing rows."
    if case.separation:
        return True, case.separation
    return False, (
        "The voters were built on the rows that weigh them, and leaving rows out does not make "
        "them independent. Weigh them on separate rows, or hold some out."
    )


def whole_votes(case: Case) -> Verdict:
    if case.pieces is None:
        return False, "It needs voters that say yes or no: trees, stumps, or k-NN with signs."
    return independent_voters(case)


def own_formula(case: Case, name: str) -> Verdict:
    """A user's bound is taken to need what the PAC-Bayes bounds need."""
    doubt = f"It holds if your formula {name} does, for weights that were chosen on these rows."
    return weakest(independent_voters(case), (None, doubt))


def compressed_voters(case: Case) -> Verdict:
    if case.m < MIN_ROWS:
        return independent_voters(case)
    if isinstance(case, VoteCase) and not case.separation:
        return _stored_rows(case)
    return True, "With j = 0 it equals Theorem 2, on the same conditions."


def _stored_rows(case: VoteCase) -> Verdict:
    vote, j, m = case.vote, case.compression_size, case.m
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


def held_out_rows(case: VoteCase) -> Verdict:
    """Unlike the PAC-Bayes bounds, this one covers only weights that owe nothing to its rows."""
    vote = case.vote
    labels = vote.classes_[vote._training.codes]
    apart = separation(np.delete(labels, vote.held_out_rows_), labels[vote.held_out_rows_])
    return weakest(vote._record.weights_origin, apart)


def bagged_trees(case: VoteCase) -> Verdict:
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


def _stated_prior(case: VoteCase) -> Verdict:
    """For voters built on weighing rows. A prior learned from their votes depends on those rows."""
    if case.vote._record.prior_is_learned:
        return False, (
            "The prior was learned from voters that depend on the weighing rows, so it moves with "
            "them. State a prior, or weigh on separate rows."
        )
    return PROVEN
