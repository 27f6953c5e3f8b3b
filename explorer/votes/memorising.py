"""Spots ready-made voters that seem to have been fitted on the rows that weigh them."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from explorer.base.indexing import take_rows
from explorer.base.labels import winners
from explorer.utils.checks import listed
from explorer.votes.evidence import VoteEvidence
from explorer.votes.voters.base import BuiltVoters, VoterRows, numbers
from explorer.votes.voters.ready import ReadyVotes

_MAX_ROWS = 3000
_MAX_FEATURES = 2000
_FEWEST_CHANCE_ERRORS = 30


def memorising_note(voters: BuiltVoters, training: VoterRows, evidence: VoteEvidence) -> str | None:
    """A warning about voters that make far fewer errors than anything fitted here.

    The rivals are the other voters and a small forest. Where X holds no plain features for a
    forest, only a voter that is all but perfect is named.
    """
    unchecked = voters.may_know_rows()
    if not unchecked.any():
        return None
    sample = np.arange(len(evidence.rows))
    if len(sample) > _MAX_ROWS:
        sample = np.random.default_rng(0).choice(len(sample), _MAX_ROWS, replace=False)
    codes = evidence.codes[sample]
    errors = (winners(evidence.outputs[:, sample]) != codes[:, None]).sum(axis=0)
    by_chance = len(codes) - np.bincount(codes).max()

    def far_ahead_of(rival: int) -> np.ndarray:
        return (4 * errors <= rival) & (rival - errors > 2.5 * np.sqrt(rival + errors))

    suspects = unchecked & far_ahead_of(errors[~unchecked].min(initial=by_chance))
    if not suspects.any():
        return None
    has_features = not isinstance(voters, ReadyVotes)
    forest = _forest_errors(training, evidence.rows[sample]) if has_features else None
    if forest is None:
        suspects &= (50 * errors <= by_chance) & (by_chance >= _FEWEST_CHANCE_ERRORS)
    else:
        suspects &= far_ahead_of(forest)
    if not suspects.any():
        return None
    return (
        f"Suspiciously good: {listed(np.array(voters.names)[suspects].tolist())}, with "
        f"{errors[suspects].min():,} errors in {len(codes):,} rows. A voter that was fitted on the "
        "rows that weigh it gets too much weight, and cv_error_ is then far too low. Weigh it on "
        "other rows, or give its out-of-fold predictions, or pass it unfitted."
    )


def _forest_errors(training: VoterRows, rows: np.ndarray) -> int | None:
    if len(training.feature_names) > _MAX_FEATURES:
        return None
    forest = ExtraTreesClassifier(50, bootstrap=True, oob_score=True, random_state=0)
    try:
        forest.fit(numbers(take_rows(training.X, rows)), training.codes[rows])
    except (TypeError, ValueError):  # Text, or a sparse matrix.
        return None
    return round((1 - forest.oob_score_) * len(rows))
