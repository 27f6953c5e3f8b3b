"""Cross-validation of μ: one path for each fold scores every candidate."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from joblib import cpu_count

from explorer.base.labels import winners
from explorer.solver.path import solve
from explorer.solver.program import c_bound, largest_margin
from explorer.utils.progress import Progress
from explorer.votes.evidence import FoldProgram, VoteEvidence

FRACTIONS = np.geomspace(1e-4, 1, 100)
PAPER_GRID = np.geomspace(1e-4, 0.5, 14)
USUAL_FRACTION = 0.6
_SINGLE_PRECISION_CELLS = 2**22
_THREADS_FROM_VOTERS = 800


@dataclass(frozen=True, eq=False)
class Curves:
    """Cross-validated figures at each candidate μ, pooled over the held-out rows.

    Attributes
    ----------
    error : ndarray of shape (n_candidates,)
        The classifier's error.
    problem_errors, problem_c_bounds : ndarray of shape (n_problems, n_candidates)
        Each binary problem's error and C-bound.
    fold_losses : ndarray of shape (n_folds, n_candidates)
        Each fold's squared error against the labels: the C-bound, before rescaling the vote.
    """

    error: np.ndarray
    problem_errors: np.ndarray
    problem_c_bounds: np.ndarray
    fold_losses: np.ndarray

    @property
    def n_folds(self) -> int:
        return len(self.fold_losses)

    @property
    def c_bound(self) -> np.ndarray:
        """The mean of the problems' C-bounds."""
        return self.problem_c_bounds.mean(axis=0)


@dataclass(frozen=True, eq=False)
class Validation:
    at_fractions: Curves
    at_paper_grid: Curves
    #: Shape (n_folds, n_problems, len(FRACTIONS), n_voters), on the labels' scale.
    fold_weights: np.ndarray


def cross_validate(evidence: VoteEvidence, priors: np.ndarray, progress: Progress) -> Validation:
    """Score fractions of each fold's μ_max, and the paper's grid clamped to it."""
    solved = _solve_folds(evidence, priors, progress)
    return score_folds(evidence, solved, len(FRACTIONS), len(PAPER_GRID))


def score_folds(
    evidence: VoteEvidence, solved: Iterator[np.ndarray], n_fractions: int, n_paper: int
) -> Validation:
    """`solved` gives each fold's weights: (n_problems, n_fractions + n_paper, n_voters)."""
    n_folds = len(evidence.folds)
    n_problems, n_voters = evidence.margins.shape
    error = np.zeros(n_fractions + n_paper)
    errors, first, second = np.zeros((3, n_problems, len(error)))
    fold_shares = np.array([evidence.row_weights[fold.held].sum() for fold in evidence.folds])
    losses = np.zeros((n_folds, len(error)))
    shape = (n_folds, n_problems, n_fractions, n_voters)
    is_large = np.prod(shape) > _SINGLE_PRECISION_CELLS
    fold_weights = np.empty(shape, np.float32 if is_large else float)
    for f, weights in enumerate(solved):
        fold = evidence.folds[f]
        fold_weights[f] = weights[:, :n_fractions]
        for held, outputs in evidence.held_out(fold, 3 * len(error)):
            scores = vote_scores(outputs, weights)
            signs = evidence.signs[:, None, held]
            shares = evidence.row_weights[held] / fold_shares.sum()
            error += (winners(scores) != evidence.codes[held]) @ shares
            errors += ((scores > 0) != (signs > 0)) @ shares
            first += (scores * signs) @ shares
            second += scores**2 @ shares
            losses[f] += np.mean((scores - signs) ** 2 @ shares, axis=0)
    losses *= (fold_shares.sum() / fold_shares)[:, None]
    c_bounds = c_bound(first, second)
    at_fractions, at_paper_grid = (
        Curves(error[part], errors[:, part], c_bounds[:, part], losses[:, part])
        for part in (slice(n_fractions), slice(n_fractions, None))
    )
    return Validation(at_fractions, at_paper_grid, fold_weights)


def vote_scores(outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Hw, of shape (n_problems, n_mus, n_rows), with ties exactly 0 despite rounding."""
    scores = weights @ outputs.transpose(0, 2, 1)
    sizes = np.abs(weights).sum(axis=-1, keepdims=True)
    magnitudes = np.maximum(outputs.max(axis=-1), -outputs.min(axis=-1))[:, None]
    scores[np.abs(scores) <= 1e-12 * sizes * magnitudes] = 0
    return scores


def best_candidate(losses: np.ndarray) -> int:
    """The position of the smallest loss. A tie goes to the larger, more cautious μ."""
    return int(np.flatnonzero(losses <= losses.min() + 1e-12)[-1])


def cautious_candidate(curves: Curves, fractions: np.ndarray) -> int:
    """The candidate nearest the usual share of μ_max that is not clearly worse than the best.

    Clearly means by two standard errors over the folds. On a few hundred rows the lowest point of a
    flat curve is mostly noise; with more rows this rule moves to it.
    """
    excess = curves.fold_losses - curves.fold_losses[:, [best_candidate(curves.c_bound)]]
    standard_error = excess.std(axis=0) / np.sqrt(max(curves.n_folds - 1, 1))
    plausible = np.flatnonzero(excess.mean(axis=0) <= 2 * standard_error + 1e-12)
    return int(plausible[np.abs(np.log(fractions[plausible] / USUAL_FRACTION)).argmin()])


def _solve_folds(
    evidence: VoteEvidence, priors: np.ndarray, progress: Progress
) -> Iterator[np.ndarray]:
    """Long paths are traced two at a time. More would take too much memory."""
    folds = evidence.folds
    solve_one = partial(_candidate_weights, evidence, priors=priors)
    width = min(2, cpu_count()) if priors.shape[1] >= _THREADS_FROM_VOTERS else 1
    with ThreadPoolExecutor(width) as pool:
        for f in range(0, len(folds), width):
            progress(f / len(folds), f"Cross-validating μ: fold {f + 1} of {len(folds)}")
            yield from (pool.map if width > 1 else map)(solve_one, folds[f : f + width])


def _candidate_weights(evidence: VoteEvidence, fold: FoldProgram, priors: np.ndarray) -> np.ndarray:
    weights = np.zeros((len(priors), len(FRACTIONS) + len(PAPER_GRID), priors.shape[1]))
    kept = priors * fold.active
    totals = kept.sum(axis=1, keepdims=True)
    kept /= np.where(totals > 0, totals, 1)
    if (mu_max := min(map(largest_margin, fold.margins, kept))) == 0:
        return weights  # The fold has no vote, so it abstains.
    mus = np.concatenate([FRACTIONS * mu_max, np.minimum(PAPER_GRID, mu_max)])
    for p, prior in enumerate(kept):
        path = solve(evidence.fold_gram(fold, p), fold.margins[p], prior)
        weights[p] = path.weights(mus)
        weights[p] *= path.label_scale(weights[p])
    return weights
