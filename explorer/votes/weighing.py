"""From voters and a prior to the solved, cross-validated program of each binary problem."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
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
from explorer.votes.fixed import FixedWeights
from explorer.votes.own_weighing import solve_folds, solve_problem
from explorer.votes.solvers import Solver
from explorer.votes.tuning import FRACTIONS, Validation, cross_validate, score_folds, vote_scores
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

    @property
    def has_mu(self) -> bool:
        """Whether the weights are the program's, and so move with μ."""
        return not isinstance(self.problems[0].path, FixedWeights)

    @property
    def mu_grid(self) -> np.ndarray:
        return FRACTIONS * self.mu_max if self.has_mu else np.array([self.mu_max])

    def with_weights(self, weights: np.ndarray) -> "VoteWeighing":
        """A row of weights for each problem. No fold applies: they may have seen any row."""
        problems = []
        for problem, own in zip(self.problems, weights, strict=True):
            path = problem.path
            fixed = FixedWeights(path.gram, path.voter_margins, path.prior, own)
            problems.append(replace(problem, path=fixed))
        return VoteWeighing(self.evidence, problems, None)

    def weights(self, mus: np.ndarray, scaled: bool = False) -> np.ndarray:
        """Shape (n_problems, len(mus), n_voters); on the labels' scale if `scaled`."""
        stack = []
        for problem in self.problems:
            weights = problem.path.weights(mus)
            stack.append(weights * problem.path.label_scale(weights) if scaled else weights)
        return np.array(stack)

    def mean_bound(self, mus: np.ndarray) -> np.ndarray:
        """The best PAC-Bayes bound at each μ, averaged over the problems."""
        values = []
        m = len(self.evidence.rows)
        for problem, weights in zip(self.problems, self.weights(mus), strict=True):
            m1, m2 = problem.path.moments(weights)
            K = divergence(weights, problem.path.prior)
            values.append(best_of_four(m1, m2, K, m, TUNING_DELTA)["value"])
        return np.mean(values, axis=0)

    def nearest_stop(self, mu: float) -> int:
        return int(np.abs(np.log(self.mu_grid / mu)).argmin())

    def calibration(self, mu: float) -> VoteCalibration:
        """From held-out rows if there are folds."""
        evidence = self.evidence
        if self.validation is None:
            parts: Any = [(None, self.weights(np.array([mu]), scaled=True))]
            n_rows = len(evidence.rows)
        else:
            weights = self.validation.fold_weights[:, :, [self.nearest_stop(mu)]]
            parts = zip(evidence.folds, weights, strict=True)
            n_rows = sum(len(fold.held) for fold in evidence.folds)
        scores = np.empty((len(self.problems), n_rows))
        row_weights = np.empty(n_rows)
        codes = np.empty(n_rows, np.min_scalar_type(len(self.problems)))
        stop = 0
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
    solver: Solver | None,
    n_folds: int | None,
    progress: Progress,
    known: VoteEvidence | None = None,
) -> VoteWeighing:
    """Weigh `voters` on `rows`. With no `solver`, the P-MinCq program does it.

    The `known` evidence is reused if it is about the same rows.
    """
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
        if solver is None:
            progress(0.6, "Solving for every μ")
            path = solve(evidence.gram[p], evidence.margins[p], priors[p])
        else:
            progress(0.6, "Weighing the voters")
            path = solve_problem(solver, evidence, p, priors[p])
        problems.append(BinaryProblem(label, path, evidence.outputs[p], evidence.signs[p]))
    if not evidence.folds:
        return VoteWeighing(evidence, problems, None)
    report = stage(progress, 0.65, 1)
    if solver is None:
        return VoteWeighing(evidence, problems, cross_validate(evidence, priors, report))
    solved = solve_folds(solver, voters, training, evidence, priors, report)
    return VoteWeighing(evidence, problems, score_folds(evidence, solved, n_fractions=1, n_paper=0))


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
