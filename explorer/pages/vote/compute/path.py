"""The Vote page's main experiment: everything about one vote, at every stop of the μ slider."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from explorer.base.indexing import take_rows
from explorer.inspection.margins import VOTE_BINS, vote_margins
from explorer.inspection.paths import VoteCurves, WeightPath, nearest_tried, vote_curves
from explorer.inspection.planes import Bounds
from explorer.inspection.surfaces import Points, Surface, drawn_rows
from explorer.pages.computing.batches import in_batches
from explorer.pages.computing.drawing import EXTENT, Point, read_points
from explorer.pages.computing.preparation import Prepared
from explorer.pages.vote.compute.fit import FittedVote, VoteCall, fit_vote
from explorer.pages.vote.compute.surface import voters_on_plane
from explorer.pages.vote.settings import VoteSettings
from explorer.utils.progress import Progress, silent, stage
from explorer.votes import PMinCqClassifier, TunedKNeighborsClassifier

PLOTTED_ROWS = 500
_DRAWING_SURFACE = "Drawing the decision surface"


@dataclass(frozen=True)
class Stops:
    """A vote at each of ``mus``, for the chosen class. Arrays have the stop as first axis.

    ``test_scores`` is that class's `decision_path` on the test rows, and ``test_predictions`` the
    codes of the winning classes. Both have no rows where the test rows are sealed or absent.
    """

    mus: np.ndarray
    index: int
    mu_max: float
    has_mu: bool
    #: With its sign. Without μ there is one stop, at its size.
    mean_margin: float
    classes: tuple[str, ...]
    sides: tuple[str, str]
    problem: int
    voter_names: tuple[str, ...]
    voter_families: tuple[str, ...]
    prior: np.ndarray
    weights: np.ndarray
    test_scores: np.ndarray
    test_predictions: np.ndarray
    test_codes: np.ndarray
    no_test_reason: str
    call: VoteCall

    @property
    def weight_path(self) -> WeightPath:
        return WeightPath(
            self.voter_names,
            self.voter_families,
            self.weights,
            self.prior,
            is_signed=True,
            is_confined=self.has_mu,
        )

    @property
    def positive_code(self) -> int:
        return 1 if len(self.classes) == 2 else self.problem


@dataclass(frozen=True)
class VoteResult(VoteCurves):
    """Arrays run over ``stops.mus``, and are NaN where they cannot be known.

    The `VoteCurves` are of the chosen class, and ``cv_error`` counts all classes.
    ``judged_unseen`` says that each training row was judged by voters built without it.
    """

    stops: Stops
    cv_error: np.ndarray
    test_error: np.ndarray
    training_margins: np.ndarray
    test_margins: np.ndarray
    mincq_error: float
    knn_error: float
    knn_k: int
    surface: Surface
    points: Points
    n_not_drawn: int
    judged_unseen: bool
    rows_are_independent: bool
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Sketch:
    """A drawing, and its vote once there are enough points for one.

    It has ``hints`` and no ``notes``, which a page would show above the drawing, moving it.
    """

    points: list[Point]
    vote: VoteResult | None
    hints: tuple[str, ...]


def vote_stops(fitted: FittedVote, progress: Progress = silent) -> Stops:
    model = fitted.model
    problem = fitted.model.problems_[fitted.problem]
    others = model.mu_grid_[~np.isclose(model.mu_grid_, model.mu_, rtol=1e-9, atol=0)]
    mus = np.sort([*others, model.mu_])
    classes = tuple(map(str, model.classes_))
    y_test = fitted.prepared.y_test
    reason = fitted.prepared.no_test_reason
    scores, winners = np.empty((2, len(mus), 0)) if reason else _test_path(fitted, mus, progress)
    positions = {label: code for code, label in enumerate(model.classes_.tolist())}
    return Stops(
        mus=mus,
        index=int(np.searchsorted(mus, model.mu_)),
        mu_max=model.mu_max_,
        has_mu=model._has_mu,
        mean_margin=float(problem.path.moments(problem.path.weights(model.mu_))[0]),
        classes=classes,
        sides=(classes[0] if len(classes) == 2 else "the rest", str(problem.positive_class)),
        problem=fitted.problem,
        voter_names=tuple(model.voter_names_),
        voter_families=tuple(model.voter_families_),
        prior=problem.path.prior,
        weights=problem.path.weights(mus),
        test_scores=scores.copy(),
        test_predictions=winners.astype(np.int16),
        # A class that training never saw has no code, and is always missed.
        test_codes=np.array([positions.get(y, -1) for y in y_test.tolist()], int),
        no_test_reason=reason,
        call=fitted.call,
    )


def run_vote(
    settings: VoteSettings, progress: Progress = silent, bounds: Bounds | None = None
) -> VoteResult:
    fitted = fit_vote(settings, stage(progress, 0, 0.6))
    progress(0.6, "Evaluating every μ")
    stops = vote_stops(fitted, stage(progress, 0.6, 0.65))
    model = fitted.model
    unknown = np.full(len(stops.mus), np.nan)
    margins = vote_margins(model, fitted.problem, stops.mus)

    cv_error = unknown.copy()
    if model.cv_curves_ is not None:
        cv_error = model.cv_curves_.error[nearest_tried(model, stops.mus)]
    cv_error[stops.index] = model.cv_error_
    test_error = unknown
    test_margins = np.empty((len(stops.mus), 0))
    mincq_error = knn_error = np.nan
    knn = tuned_knn(settings, fitted, stage(progress, 0.65, 0.7))
    if not stops.no_test_reason:
        test_error = np.mean(stops.test_predictions != stops.test_codes, axis=1)
        test_margins = _test_margins(fitted, stops, stage(progress, 0.7, 0.75))
        knn_error = error_rate(
            knn, fitted.prepared.X_test, fitted.prepared, stage(progress, 0.75, 0.75)
        )
        mincq_error = settings.cached(
            _mincq_error, mincq_settings(settings), progress=stage(progress, 0.75, 0.9)
        )
    progress(0.9, _DRAWING_SURFACE)
    drawing = stage(progress, 0.9, 1, _DRAWING_SURFACE)
    voters = settings.cached(
        voters_on_plane, fitted.prepared, fitted.voters, fitted.problem, bounds, progress=drawing
    )
    points = _points(fitted, stops, voters.plane.places, margins, test_margins)
    return VoteResult(
        **vars(vote_curves(model, fitted.problem, stops.mus)),
        stops=stops,
        cv_error=cv_error,
        test_error=test_error,
        training_margins=VOTE_BINS.shares(margins),
        test_margins=VOTE_BINS.shares(test_margins / stops.mus[:, None]),
        mincq_error=mincq_error,
        knn_error=knn_error,
        knn_k=knn.k_,
        surface=voters.surface(stops.weights, stops.sides),
        points=points,
        n_not_drawn=len(fitted.prepared.train) + test_margins.shape[1] - len(points.places),
        judged_unseen=bool(stops.no_test_reason) and _is_judged_unseen(fitted),
        rows_are_independent=fitted.prepared.dependence.is_independent,
        notes=fitted.notes,
    )


def run_drawing(settings: VoteSettings, progress: Progress = silent) -> Sketch:
    """An unfinished drawing is no error: its points must show, so that it can be finished."""
    points = read_points(settings.points)
    try:
        vote = run_vote(settings, progress, (-EXTENT, EXTENT, -EXTENT, EXTENT))
    except ValueError as error:
        return Sketch(points, None, (str(error),))
    return Sketch(points, vote, vote.notes)


def error_rate(model: Any, X_test: Any, prepared: Prepared, progress: Progress) -> float:
    return float(np.mean(in_batches(model.predict, X_test, prepared, progress) != prepared.y_test))


def knn_arguments(settings: VoteSettings) -> dict[str, Any]:
    metric = settings.metric if settings.relevant("metric") else "euclidean"
    return {"metric": metric, "random_state": settings.seed}


def tuned_knn(settings: VoteSettings, fitted: FittedVote, progress: Progress) -> Any:
    arguments = knn_arguments(settings)
    return settings.cached(_fit_knn, fitted.prepared.blind, arguments, progress=progress)


def _fit_knn(prepared: Prepared, arguments: dict[str, Any], progress: Progress) -> Any:
    knn = TunedKNeighborsClassifier(**arguments, cv=prepared.cv)
    return knn.fit(prepared.X_train, prepared.y_train, progress=progress)


def mincq_settings(settings: VoteSettings) -> VoteSettings:
    """The same voters under a uniform prior, with μ tuned afresh."""
    if not settings.has_mu:
        return settings.snapshot(mu="auto")  # `fit_mincq` then changes the solver and the prior
    return settings.snapshot(prior="uniform", mu="paper" if settings.mu == "paper" else "auto")


def fit_mincq(settings: VoteSettings, progress: Progress) -> FittedVote:
    """From `mincq_settings`. The program weighs the voters, whatever the vote's own solver."""
    vote = fit_vote(settings, progress)
    if settings.has_mu:
        return vote
    return replace(
        vote, model=settings.cached(_by_mincq, vote.voters, progress=stage(progress, 1, 1))
    )


def _by_mincq(vote: PMinCqClassifier, progress: Progress) -> PMinCqClassifier:
    return copy.copy(vote).set_params(solver="path").with_prior("uniform", progress=progress)


def _mincq_error(settings: VoteSettings, progress: Progress) -> float:
    vote = fit_mincq(settings, stage(progress, 0, 0.7))
    return error_rate(vote.model, vote.X_test, vote.prepared, stage(progress, 0.7, 1))


def _test_path(fitted: FittedVote, mus: np.ndarray, progress: Progress) -> np.ndarray:
    """The chosen class's scores, and the winners' codes. All the classes' would fill a cache."""

    def decide(X: Any) -> np.ndarray:
        scores = fitted.model.decision_path(X, mus)
        if scores.ndim == 2:
            return np.stack([scores, scores > 0])
        return np.stack([scores[..., fitted.problem], scores.argmax(axis=2)])

    return in_batches(decide, fitted.X_test, fitted.prepared, progress, axis=2)


def _test_margins(fitted: FittedVote, stops: Stops, progress: Progress) -> np.ndarray:
    scores = stops.test_scores
    if len(stops.classes) > 2:  # their scores are on the labels' scale, not on μ's
        votes = partial(fitted.model.voter_outputs, problem=fitted.problem)
        scores = stops.weights @ in_batches(votes, fitted.X_test, fitted.prepared, progress).T
    return scores * np.where(stops.test_codes == stops.positive_code, 1, -1)


def _points(
    fitted: FittedVote,
    stops: Stops,
    places: np.ndarray,
    margins: np.ndarray,
    test_margins: np.ndarray,
) -> Points:
    prepared, model = fitted.prepared, fitted.model
    n_train = len(prepared.train)
    n_shown = len(prepared.train) + test_margins.shape[1]
    labels = np.concatenate([prepared.y_train, prepared.y_test])[:n_shown]
    missed = np.zeros((len(stops.mus), n_shown), bool)
    if stops.no_test_reason:
        missed[:, model.training_rows_] = margins <= 0
    else:
        missed[:, n_train:] = test_margins <= 0
    kept = drawn_rows(n_shown, PLOTTED_ROWS)
    is_positive = labels[kept] == model.problems_[fitted.problem].positive_class
    places = places[kept].astype(np.float32)
    return Points(places, is_positive.astype(int), kept >= n_train, missed[:, kept])


def _is_judged_unseen(fitted: FittedVote) -> bool:
    """Whether the voters said something else of the training rows than they say of them now."""
    model = fitted.model
    as_new = model.voter_outputs(
        take_rows(fitted.X_train, model.training_rows_[:30]), fitted.problem
    )
    return not np.allclose(as_new, model.problems_[fitted.problem].outputs[:30], atol=1e-5)
