"""A vote's or a blend's weights and errors along μ."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from explorer.blends.base import Blend
from explorer.inspection.margins import vote_margins
from explorer.votes.majority import MajorityVote


@dataclass(frozen=True)
class WeightPath:
    """``weights`` has shape (mus, voters), and each stays within its limit of 0.

    A vote's ``limits`` are its prior. A blend's have a row for each μ, since its scale moves.
    """

    names: Sequence[str]
    families: Sequence[str]
    weights: np.ndarray
    limits: np.ndarray
    is_signed: bool
    #: False for a vote that P-MinCq did not weigh, whose weights may pass their limits.
    is_confined: bool = field(default=True, kw_only=True)

    @property
    def has_fixed_limits(self) -> bool:
        return self.limits.ndim == 1

    def enlarged(self) -> np.ndarray:
        """The same votes, each scaled up until a weight meets its limit."""
        if not self.is_confined:
            return self.weights
        used = np.abs(self.weights) / np.where(self.limits > 0, self.limits, np.inf)
        return self.weights / used.max(axis=1, keepdims=True)

    def shares(self) -> np.ndarray:
        """Signed shares of each μ's whole weight."""
        return self.weights / np.abs(self.weights).sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class VoteCurves:
    """Of one binary problem, at each of ``mus``. The last two are NaN without cross-validation."""

    mus: np.ndarray
    c_bound: np.ndarray
    training_error: np.ndarray
    cv_c_bound: np.ndarray
    cv_class_error: np.ndarray


def vote_weights(vote: MajorityVote, problem: int, mus: np.ndarray) -> WeightPath:
    path = vote.problems_[problem].path
    names = tuple(vote.voter_names_)
    families = tuple(vote.voter_families_)
    return WeightPath(
        names, families, path.weights(mus), path.prior, is_signed=True, is_confined=vote._has_mu
    )


def blend_weights(blends: Sequence[Blend]) -> WeightPath:
    """``blends`` are copies of one blend at several μ."""
    names = tuple(blends[0].voter_names_)
    return WeightPath(
        names=names,
        families=("model",) * len(names),
        weights=np.array([blend.weights_ for blend in blends]),
        limits=np.array([blend.scale_ * blend.prior_ for blend in blends]),
        is_signed=not blends[0].positive,
    )


def vote_curves(vote: MajorityVote, problem: int, mus: np.ndarray) -> VoteCurves:
    c_bound = vote.problems_[problem].path.c_bound(mus)
    training_error = (vote_margins(vote, problem, mus) <= 0) @ vote.training_weights_
    if vote.cv_curves_ is None:
        unknown = np.full(len(mus), np.nan)
        return VoteCurves(mus, c_bound, training_error, unknown, unknown)
    nearest = nearest_tried(vote, mus)
    cv_c_bound = vote.cv_curves_.problem_c_bounds[problem][nearest]
    cv_error = vote.cv_curves_.problem_errors[problem][nearest]
    return VoteCurves(mus, c_bound, training_error, cv_c_bound, cv_error)


def nearest_tried(vote: MajorityVote, mus: np.ndarray) -> np.ndarray:
    """Positions in ``mu_grid_``: a typed μ lies between the cross-validated values."""
    return np.abs(np.log(mus[:, None] / vote.mu_grid_)).argmin(axis=1)
