"""The Vote page's other experiments: the voters one by one, the rivals, and a second solver."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from explorer.pages.computing.preparation import Prepared
from explorer.pages.vote.compute.fit import VoteCall, fit_vote
from explorer.pages.vote.compute.path import (
    Stops,
    error_rate,
    fit_mincq,
    knn_arguments,
    mincq_settings,
    tuned_knn,
    vote_stops,
)
from explorer.pages.vote.settings import VoteSettings
from explorer.solver.path import solve
from explorer.studies.vote_limits import papers_voters
from explorer.utils.progress import Progress, silent, stage
from explorer.votes import (
    LMNNClassifier,
    LMNNPMinCqClassifier,
    PMinCqClassifier,
    SymmetricNeighborsClassifier,
    align_posterior,
)

FALSE_ALARMS = np.linspace(0, 1, 101)
PLAIN_VOTERS = 5
LMNN_ROWS = 1000
OWN_VOTE = "Your vote"
#: The `solver` of each other way to weigh the vote's voters.
WEIGHTINGS = {"Plain prior": "prior", "First order": "first_order", "Tandem": "tandem"}


@dataclass(frozen=True)
class VotersResult:
    """The test figures have the stop as first axis, and are NaN or None without test rows.

    ``agreement`` is the share of rows on which two voters take one side; abstaining counts half.
    ``confusion[stop, true, predicted]`` counts rows; ``hit_rates`` is the ROC at `FALSE_ALARMS`.
    """

    stops: Stops
    agreement: np.ndarray
    voter_margins: np.ndarray
    confusion: np.ndarray | None
    hit_rates: np.ndarray
    balanced_accuracy: np.ndarray
    auc: np.ndarray
    notes: tuple[str, ...]


@dataclass(frozen=True)
class RivalsResult:
    """``lmnn_voters`` is the ``n_voters`` of the vote in LMNN + P-MinCq."""

    methods: tuple[str, ...]
    tuned: tuple[str, ...]
    cv_errors: np.ndarray
    test_errors: np.ndarray
    n_test: int
    no_test_reason: str
    call: VoteCall
    lmnn_voters: int | str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Score:
    tuned: str
    cv_error: float
    test_error: float


@dataclass(frozen=True)
class Answer:
    weights: np.ndarray
    margins: np.ndarray
    c_bound: float
    seconds: float = np.nan


@dataclass(frozen=True)
class CheckResult:
    """Two solvers' answers at one μ, and a plain vote before and after Proposition 1."""

    stops: Stops
    path: Answer
    cvxpy: Answer
    plain: Answer
    aligned: Answer
    notes: tuple[str, ...]


def run_voters(settings: VoteSettings, progress: Progress = silent) -> VotersResult:
    fitted = fit_vote(settings, stage(progress, 0, 0.9))
    stops = vote_stops(fitted, stage(progress, 0.9, 1))
    problem = fitted.model.problems_[fitted.problem]
    unknown = np.full(len(stops.mus), np.nan)
    confusion = None
    balanced = unknown
    auc = unknown
    hit_rates = np.outer(unknown, FALSE_ALARMS)
    if not stops.no_test_reason:
        confusion = _confusion(stops)
        counts = confusion[0].sum(axis=1)
        hits = np.einsum("sii->si", confusion)[:, counts > 0]
        balanced = np.mean(hits / counts[counts > 0], axis=1)
        positive = stops.test_codes == stops.positive_code
        if 0 < positive.sum() < len(positive):
            hit_rates, auc = _roc(stops.test_scores, positive)
    sides = np.sign(problem.outputs)
    agreement = (1 + sides.T @ sides / len(sides)) / 2
    return VotersResult(
        stops,
        agreement,
        problem.path.voter_margins,
        confusion,
        hit_rates,
        balanced,
        auc,
        fitted.notes,
    )


def run_rivals(settings: VoteSettings, progress: Progress = silent) -> RivalsResult:
    """The methods of the paper's section 6.1, and other weightings of the voters, on this split."""
    vote = fit_vote(settings, stage(progress, 0, 0.2))
    mincq = fit_mincq(mincq_settings(settings), stage(progress, 0.2, 0.25))
    prepared = vote.prepared
    notes = list(vote.notes)
    X, y = prepared.X_train, prepared.y_train
    snn = SymmetricNeighborsClassifier(**knn_arguments(settings), cv=prepared.cv)
    solvers = other_solvers(settings)
    votes = {"P-MinCq" if settings.has_mu else OWN_VOTE: vote.model}
    for at, (method, solver) in enumerate(solvers.items()):
        report = stage(stage(progress, 0.25, 0.3), at / len(solvers), (at + 1) / len(solvers))
        votes[method] = vote.model.with_solver(solver, progress=report)
    entries: dict[str, tuple[Any, Any]] = {
        **{method: (model, vote.X_test) for method, model in votes.items()},
        "MinCq": (mincq.model, mincq.X_test),
        "k-NN": (tuned_knn(settings, vote, stage(progress, 0.3, 0.35)), prepared.X_test),
        "SNN": (snn.fit(X, y, progress=stage(progress, 0.35, 0.4)), prepared.X_test),
    }
    scores = {
        method: _score(*entry, prepared, stage(progress, 0.4 + 0.01 * at, 0.41 + 0.01 * at))
        for at, (method, entry) in enumerate(entries.items())
    }
    n_voters = papers_voters(len(y), len(vote.model.classes_))
    if len(y) <= LMNN_ROWS:
        learning = stage(progress, 0.5, 1)
        scores |= settings.cached(
            _lmnn_scores, prepared, n_voters, settings.seed, progress=learning
        )
        if n_voters != "all":
            notes.append(f"To bound memory, LMNN + P-MinCq stops at k = {n_voters}, not m − 1.")
    else:
        notes.append(f"LMNN is left out above {LMNN_ROWS:,} training rows: use the Compare page.")
    return RivalsResult(
        methods=tuple(scores),
        tuned=tuple(score.tuned for score in scores.values()),
        cv_errors=np.array([score.cv_error for score in scores.values()]),
        test_errors=np.array([score.test_error for score in scores.values()]),
        n_test=len(prepared.test),
        no_test_reason=prepared.no_test_reason,
        call=vote.call,
        lmnn_voters=n_voters,
        notes=tuple(notes),
    )


def other_solvers(settings: VoteSettings) -> dict[str, str]:
    return WEIGHTINGS if settings.has_mu else {"P-MinCq": "path", **WEIGHTINGS}


def run_check(settings: VoteSettings, progress: Progress = silent) -> CheckResult:
    if not settings.has_mu:
        raise ValueError("This view checks the P-MinCq program, which did not weigh your vote.")
    fitted = fit_vote(settings, stage(progress, 0, 0.5))
    problem = fitted.model.problems_[fitted.problem]
    mu = fitted.model.mu_
    program = problem.path

    def answer(weights: np.ndarray, seconds: float = np.nan) -> Answer:
        first, second = program.moments(weights)
        margins = problem.signs * (problem.outputs @ weights)
        return Answer(weights, margins, float(1 - first**2 / second), seconds)

    def timed(solver: str) -> Answer:
        start = time.thread_time()
        weights = solve(program.gram, program.voter_margins, program.prior, solver).weights(mu)
        return answer(weights, time.thread_time() - start)

    progress(0.5, "Solving with CVXPY")
    import cvxpy  # noqa: F401  (loaded before the clock starts)

    plain = plain_vote(program.voter_margins, program.prior)
    posterior = np.concatenate([np.maximum(plain, 0), np.maximum(-plain, 0)])
    voters, opposites = align_posterior(posterior, program.prior).reshape(2, -1)
    return CheckResult(
        stops=vote_stops(replace(fitted, prepared=fitted.prepared.blind)),
        path=timed("path"),
        cvxpy=timed("cvxpy"),
        plain=answer(plain),
        aligned=answer(voters - opposites),
        notes=fitted.notes,
    )


def lmnn_rivals(n_voters: int | str, seed: int, cv: Any) -> dict[str, Any]:
    vote = PMinCqClassifier(prior="harmonic", mu="paper", n_voters=n_voters)
    return {
        "LMNN": LMNNClassifier(cv=cv, random_state=seed),
        "LMNN + P-MinCq": LMNNPMinCqClassifier(vote, cv=cv, random_state=seed),
    }


def plain_vote(voter_margins: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Equal weights on the strongest voters that the prior allows: a vote outside ±P."""
    strength = np.abs(voter_margins) * (prior > 0)
    best = np.argsort(-strength, kind="stable")[: min(PLAIN_VOTERS, np.count_nonzero(strength))]
    weights = np.zeros(len(prior))
    weights[best] = np.sign(voter_margins[best]) / len(best)
    return weights


def _score(model: Any, X_test: Any, prepared: Prepared, progress: Progress) -> _Score:
    error = error_rate(model, X_test, prepared, progress) if len(X_test) else np.nan
    return _Score(_what_was_tuned(model), getattr(model, "cv_error_", np.nan), error)


def _lmnn_scores(
    prepared: Prepared, n_voters: int | str, seed: int, progress: Progress
) -> dict[str, _Score]:
    both = lmnn_rivals(n_voters, seed, prepared.cv)["LMNN + P-MinCq"]  # it fits the other too
    both.fit(prepared.X_train, prepared.y_train, progress=stage(progress, 0, 0.9))
    return {
        "LMNN": _score(both.lmnn_, prepared.X_test, prepared, stage(progress, 0.9, 0.95)),
        "LMNN + P-MinCq": _score(both, prepared.X_test, prepared, stage(progress, 0.95, 1)),
    }


def _what_was_tuned(model: Any) -> str:
    if hasattr(model, "uses_lmnn_"):
        distance = "LMNN" if model.uses_lmnn_ else "Euclidean"
        return f"{distance} distance, μ = {model.vote_.mu_:.3g}"
    if hasattr(model, "k_"):
        return f"k = {model.k_}"
    return f"μ = {model.mu_:.3g}" if model._has_mu else "–"


def _confusion(stops: Stops) -> np.ndarray:
    n = len(stops.classes)
    known = stops.test_codes >= 0
    cells = stops.test_codes[known] * n + stops.test_predictions[:, known]
    return np.array([np.bincount(row, minlength=n * n) for row in cells]).reshape(-1, n, n)


def _roc(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row of ``scores`` gives a curve at `FALSE_ALARMS`, and its exact area."""
    n_positive = positive.sum()
    n_negative = (~positive).sum()
    ranks = rankdata(scores, axis=1)[:, positive].sum(axis=1)
    auc = (ranks - n_positive * (n_positive + 1) / 2) / (n_positive * n_negative)
    curves = []
    for row in scores:
        order = np.argsort(-row)
        ends = np.flatnonzero(np.append(np.diff(row[order]) != 0, True))
        hits = np.append(0, np.cumsum(positive[order])[ends] / n_positive)
        alarms = np.append(0, np.cumsum(~positive[order])[ends] / n_negative)
        curves.append(np.interp(FALSE_ALARMS, alarms, hits))
    return np.array(curves), auc
