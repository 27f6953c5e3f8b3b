"""Certified votes in a study: their guarantee and their divergence, beside their error."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from explorer.datasets import make_preprocessor
from explorer.studies.catalogue import DELTA
from explorer.votes import risk_bounds
from explorer.votes.bounds.case import VoteCase
from explorer.votes.majority import MajorityVote


def is_certified_vote(model: Any) -> bool:
    return isinstance(model, MajorityVote) and bool(model.certified)


def for_raw_rows(vote: MajorityVote, standardise: bool) -> MajorityVote:
    """A copy that does the study's preprocessing itself, on its building rows alone.

    The matrix that other methods get was scaled on every training row, which would void a bound.
    """
    if vote.certified == "out_of_bag" and vote.preprocessor is None:
        return clone(vote)  # Trees need no scaling, and it would see the rows that they leave out.
    preprocessor = make_preprocessor(standardise=standardise)
    if vote.preprocessor is not None:
        preprocessor = make_pipeline(preprocessor, vote.preprocessor)
    return clone(vote).set_params(preprocessor=preprocessor)


def certificate(vote: MajorityVote) -> tuple[float, float]:
    """The tightest bound, or NaN unless it holds; and KL(Q‖P), averaged over the classes."""
    tightest = risk_bounds(vote, DELTA)["tightest"]
    mus = np.array([vote.mu_])
    kl = float(np.mean([case.divergence for case in VoteCase(vote, mus, 0).all_problems]))
    return float(tightest.value) if tightest.holds else np.nan, kl if np.isfinite(kl) else np.nan
