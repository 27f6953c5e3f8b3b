"""Weighing by a function of (H, y, prior): once for each binary problem, and again in each fold."""

import inspect
from collections.abc import Iterator

import numpy as np

from explorer.utils.progress import Progress
from explorer.votes.evidence import FoldProgram, VoteEvidence, fold_votes
from explorer.votes.fixed import FixedWeights, check_weights
from explorer.votes.solvers import Solver, solver_name
from explorer.votes.voters.base import BuiltVoters, VoterRows


def solve_problem(
    solver: Solver, evidence: VoteEvidence, problem: int, prior: np.ndarray
) -> FixedWeights:
    votes = evidence.outputs[problem]
    signs = evidence.signs[problem]
    weights = _call(solver, votes, signs, prior, evidence.row_weights, may_abstain=False)
    return FixedWeights(evidence.gram[problem], evidence.margins[problem], prior, weights)


def solve_folds(
    solver: Solver,
    voters: BuiltVoters,
    training: VoterRows,
    evidence: VoteEvidence,
    priors: np.ndarray,
    progress: Progress,
) -> Iterator[np.ndarray]:
    """Each fold's weights on the labels' scale, of shape (n_problems, 1, n_voters)."""
    for f, fold in enumerate(evidence.folds):
        progress(
            f / len(evidence.folds), f"Cross-validating: fold {f + 1} of {len(evidence.folds)}"
        )
        votes = fold_votes(voters, training, evidence, fold)
        yield np.array(
            [[_fold_weights(solver, evidence, fold, p, votes[p], P)] for p, P in enumerate(priors)]
        )


def _fold_weights(
    solver: Solver,
    evidence: VoteEvidence,
    fold: FoldProgram,
    problem: int,
    votes: np.ndarray,
    prior: np.ndarray,
) -> np.ndarray:
    """A voter that the fold lacks keeps its column, but abstains and has no prior."""
    prior = prior * fold.active
    if not prior.any():
        return prior
    prior /= prior.sum()
    signs = evidence.signs[problem, fold.kept]
    shares = evidence.row_weights[fold.kept]
    weights = _call(solver, votes * fold.active, signs, prior, shares, may_abstain=True)
    weights *= fold.active
    fixed = FixedWeights(evidence.fold_gram(fold, problem), fold.margins[problem], prior, weights)
    return weights * fixed.label_scale(weights)


def _call(
    solver: Solver,
    votes: np.ndarray,
    signs: np.ndarray,
    prior: np.ndarray,
    row_weights: np.ndarray,
    may_abstain: bool,
) -> np.ndarray:
    """The function gets copies, so that nothing it does to them can reach the bounds."""
    name = solver_name(solver)
    keywords = {}
    if np.ptp(row_weights) > 0:
        if "sample_weight" not in inspect.signature(solver).parameters:
            raise ValueError(
                f"The solver {name} would ignore the class or sample weights. Give it a parameter "
                "sample_weight=None, or fit without them."
            )
        keywords["sample_weight"] = row_weights / row_weights.mean()
    weights = solver(votes.astype(float), signs.astype(float), prior.copy(), **keywords)
    return check_weights(weights, prior.shape, f"The weights from {name}", may_abstain)
