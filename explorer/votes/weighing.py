"""From voters and a prior to the solved, cross-validated program of each binary problem."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.base.folds import folds_within, stratified_folds
from explorer.datasets.folding import Fold
from explorer.solver.path import solve
from explorer.solver.priors import family_prior, learn_prior, make_prior
from explorer.solver.program import Program
from explorer.utils.progress import Progress, stage
from explorer.votes.bounds.formulas import best_of_four, divergence
from explorer.votes.calibration import VoteCalibration, calibrate
from explorer.votes.evidence import VoteEvidence, gather_evidence
from explorer.votes.tuning import FRACTIONS, Validation, cross_validate, label_scale, vote_scores
from explorer.votes.voters.base import BuiltVoters, VoterRows

PRIOR_SHARE = 0.25
TUNING_DELTA = 0.05


@dataclass(frozen=True, eq=False)
class BinaryProblem:
    """One class against the rest.

    Attributes
    ----------
    positive_class : label
    path : Program
        The weights and the C-bound at every μ.
    outputs : ndarray of shape (n_weighing_rows, n_voters)
        The votes on which the voters were weighed: left-out, out-of-fold or out-of-bag.
    signs : ndarray of shape (n_weighing_rows,)
        +1 for the positive class, −1 for the rest.
    """

    positive_class: Any
    path: Program
    _outputs: np.ndarray
    signs: np.ndarray

    @property
    def outputs(self) -> np.ndarray:
        return self._outputs.astype(float) if self._outputs.dtype == np.int8 else self._outputs


@dataclass(frozen=True, eq=False)
class VoteWeighing:
    """Everything about a fitted vote that depends on the prior but not on μ."""

    evidence: VoteEvidence
    problems: list[BinaryProblem]
    validation: Validation | None

    @property
    def mu_max(self) -> float:
        return min(problem.path.mu_max for problem in self.problems)

    def weights(self, mus: np.ndarray, scaled: bool = False) -> np.ndarray:
        """Shape (n_problems, len(mus), n_voters); on the labels' scale if `scaled`."""
        stack = []
        for problem in self.problems:
            weights = problem.path.weights(mus)
            stack.append(weights * label_scale(problem.path, weights) if scaled else weights)
        return np.array(stack)

    def mean_bound(self, mus: np.ndarray) -> np.ndarray:
        """The best PAC-Bayes bound at each μ, averaged over the problems."""
        values, m = [], len(self.evidence.rows)
        for problem, weights in zip(self.problems, self.weights(mus), strict=True):
            m1, m2 = problem.path.moments(weights)
            K = divergence(weights, problem.path.prior)
            values.append(best_of_four(m1, m2, K, m, TUNING_DELTA)["value"])
        return np.mean(values, axis=0)

    def nearest_stop(self, mu: float) -> int:
        return int(np.abs(np.log(FRACTIONS * self.mu_max / mu)).argmin())

    def calibration(self, mu: float) -> VoteCalibration:
        """From held-out rows if there are folds."""
        evidence = self.evidence
        if self.validation is None:
            parts: Any = [(None, self.weights(np.array([mu]), scaled=True))]
        else:
            weights = self.validation.fold_weights[:, :, [self.nearest_stop(mu)]]
            parts = zip(evidence.folds, weights, strict=True)
        n_rows = sum(len(fold.held) for fold in evidence.folds) or len(evidence.rows)
        scores, row_weights = np.empty((len(self.problems), n_rows)), np.empty(n_rows)
        codes, stop = np.empty(n_rows, np.min_scalar_type(len(self.problems))), 0
        for fold, own in parts:
            for held, outputs in evidence.held_out(fold):
                part = slice(stop, stop + len(held))
                scores[:, part] = vote_scores(outputs, own)[:, 0]
                codes[part], row_weights[part] = evidence.codes[held], evidence.row_weights[held]
                stop = part.stop
        return calibrate(scores, codes, row_weights)


def weigh(
    voters: BuiltVoters,
    training: VoterRows,
    rows: np.ndarray,
    prior: Any,
    n_folds: int | None,
    progress: Progress,
    known: VoteEvidence | None = None,
) -> VoteWeighing:
    """Weigh `voters` on `rows`. The `known` evidence is reused if it is about the same rows."""
    if voters.covered is not None:
        rows = rows[voters.covered[rows]]
    if isinstance(prior, str) and prior == "learned":
        priors, rows = _learn_priors(voters, training, rows)
    else:
        priors = np.tile(_stated_prior(prior, voters), (training.n_problems, 1))

    evidence = known
    if evidence is None or not np.array_equal(evidence.rows, rows):
        folds: Iterable[Fold] = []
        if training.folds is not None:
            folds = folds_within(rows, training.folds)
        elif n_folds:
            folds = stratified_folds(rows, training.codes, n_folds, training.seed)
        evidence = gather_evidence(voters, training, rows, folds, stage(progress, 0, 0.6))

    problems = []
    for p, label in enumerate(training.classes[-training.n_problems :].tolist()):
        progress(0.6, "Solving for every μ")
        path = solve(evidence.gram[p], evidence.margins[p], priors[p])
        problems.append(BinaryProblem(label, path, evidence.outputs[p], evidence.signs[p]))
    if not evidence.folds:
        return VoteWeighing(evidence, problems, None)
    return VoteWeighing(
        evidence, problems, cross_validate(evidence, priors, stage(progress, 0.65, 1))
    )


def _stated_prior(prior: Any, voters: BuiltVoters) -> np.ndarray:
    if isinstance(prior, str) and prior == "auto":
        prior = {}
    if isinstance(prior, Mapping):
        return family_prior(prior, voters.families, voters.prior_shape())
    return make_prior(prior, len(voters.names))


def _learn_priors(
    voters: BuiltVoters, training: VoterRows, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Learn each problem's prior on some of `rows`, and return the others for weighing."""
    if len(rows) < 8:
        raise ValueError(f"A learned prior needs at least 8 rows to share; got {len(rows)}.")
    shuffled = np.random.default_rng([training.seed, 2]).permutation(rows)
    held, rest = map(np.sort, np.split(shuffled, [round(PRIOR_SHARE * len(rows))]))
    seen = gather_evidence(voters, training, held, [], stage(None, 0, 1))
    priors = _stated_prior("auto", voters) * [
        learn_prior(outputs, signs, seen.row_weights)
        for outputs, signs in zip(seen.outputs, seen.signs, strict=True)
    ]
    return priors / priors.sum(axis=1, keepdims=True), rest
