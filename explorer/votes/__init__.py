"""Weighted majority votes under a prior: P-MinCq, its baselines and its risk bounds."""

# ruff: noqa: F401 (the imports are for type checkers)
from typing import TYPE_CHECKING

from explorer.utils.lazy import loader

if TYPE_CHECKING:
    from explorer.solver.path import margin_path
    from explorer.solver.priors import (
        align_posterior,
        harmonic_median,
        make_prior,
        median_estimate,
        prior_median,
    )
    from explorer.votes.bounds.failures import bound_failures, vote_error
    from explorer.votes.bounds.formulas import holdout_bound
    from explorer.votes.bounds.guarantees import risk_bounds
    from explorer.votes.bounds.matrix import vote_bounds
    from explorer.votes.bounds.own import WeighedVote
    from explorer.votes.classifier import MinCqClassifier, PMinCqClassifier
    from explorer.votes.neighbours.baselines import (
        SymmetricNeighborsClassifier,
        TunedKNeighborsClassifier,
    )
    from explorer.votes.neighbours.lmnn import LMNN
    from explorer.votes.neighbours.lmnn_classifiers import LMNNClassifier, LMNNPMinCqClassifier
    from explorer.votes.solvers import first_order_weights, prior_weights, tandem_weights
    from explorer.votes.stability import vote_changes
    from explorer.votes.voters.mixed import mixed_voters
    from explorer.votes.voters.outside import Voters

# Loaded on first use, so that the command's help can list the families of voters at once.
_HOMES = {
    "LMNN": "votes.neighbours.lmnn",
    "LMNNClassifier": "votes.neighbours.lmnn_classifiers",
    "LMNNPMinCqClassifier": "votes.neighbours.lmnn_classifiers",
    "MinCqClassifier": "votes.classifier",
    "PMinCqClassifier": "votes.classifier",
    "SymmetricNeighborsClassifier": "votes.neighbours.baselines",
    "TunedKNeighborsClassifier": "votes.neighbours.baselines",
    "Voters": "votes.voters.outside",
    "WeighedVote": "votes.bounds.own",
    "align_posterior": "solver.priors",
    "bound_failures": "votes.bounds.failures",
    "first_order_weights": "votes.solvers",
    "harmonic_median": "solver.priors",
    "holdout_bound": "votes.bounds.formulas",
    "make_prior": "solver.priors",
    "margin_path": "solver.path",
    "median_estimate": "solver.priors",
    "mixed_voters": "votes.voters.mixed",
    "prior_weights": "votes.solvers",
    "prior_median": "solver.priors",
    "risk_bounds": "votes.bounds.guarantees",
    "tandem_weights": "votes.solvers",
    "vote_bounds": "votes.bounds.matrix",
    "vote_changes": "votes.stability",
    "vote_error": "votes.bounds.failures",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)
    __dir__ = __all__.copy
