"""One voter at a time: the newest voter and the ensemble so far, at each stop of the slider."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from explorer.inspection.ensemble_rows import row_weights
from explorer.inspection.ensembles import ADABOOST, Ensemble, GradientBoosting, read_ensemble
from explorer.inspection.growth_curves import growth_table, share_margins
from explorer.inspection.margins import MarginBins
from explorer.inspection.subject import Table
from explorer.inspection.surfaces import LinePredictions, Points, Surface, in_bytes, surface_of
from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.grow.compute.canvas import (
    Canvas,
    canvas_of,
    curves_on,
    slider_stops,
)
from explorer.pages.grow.compute.fit import EnsembleRecipe, features, fit_voters, recipe_of
from explorer.pages.grow.settings import GrowSettings
from explorer.utils.progress import Progress, silent, stage

T = TypeVar("T")
SHARE_BINS = MarginBins(np.arange(-16, 17) / 16, "margin of a row")


@dataclass(frozen=True)
class GrowthResult:
    """``curves`` has a row for every number of voters, and the arrays a frame for each stop.

    ``points`` are the drawn rows, and ``seen`` has the `row_weights` of the training rows among
    them, of which those that are ``mislabelled`` were given a wrong label. The two histograms are
    of margins for classes, and of residuals for numbers.
    """

    stops: np.ndarray
    index: int
    curves: pd.DataFrame
    classes: tuple[str, ...]
    voter: Surface | LinePredictions
    ensemble: Surface | LinePredictions
    points: Points
    seen: np.ndarray
    mislabelled: np.ndarray
    bins: MarginBins
    training_shares: np.ndarray
    test_shares: np.ndarray | None
    no_test_reason: str
    recipe: EnsembleRecipe
    unfitted: BaseEstimator
    notes: tuple[str, ...] = ()


def run_growth(settings: GrowSettings, progress: Progress = silent) -> GrowthResult:
    prepared = prepare(settings, progress)
    recipe = recipe_of(settings, prepared)
    fitted = fit_voters(settings, prepared, recipe, stage(progress, 0, 0.6))
    n_voters = read_ensemble(fitted.value).n_voters
    stops = slider_stops(n_voters, settings.n_voters).tolist()
    is_curve = settings.dataset == "curve"
    result = settings.cached(
        _frames, prepared, recipe, fitted, stops, is_curve, progress=stage(progress, 0.6, 1)
    )
    notes = [*prepared.notes, *fewer_voters_note(fitted.value, settings)]
    if "out_of_bag_error" in result.curves and not prepared.dependence.is_independent:
        notes.append(
            "These rows depend on each other, and a bootstrap ignores that, so the out-of-bag "
            "error is too low. Trust the test error."
        )
    index = stops.index(min(settings.n_voters, n_voters))
    return replace(result, index=index, notes=tuple(notes))


def fewer_voters_note(model: BaseEstimator, settings: GrowSettings) -> list[str]:
    """Why there are fewer voters than were asked for, if there are."""
    n_voters = len(model.estimators_)
    if n_voters == model.n_estimators or not isinstance(model, ADABOOST):
        return [f"The ensemble has only {n_voters} voters."] if settings.n_voters > n_voters else []
    if model.estimator_errors_[n_voters - 1] == 0:
        why = "it makes no training error, so nothing is left to mend. Try a smaller depth"
    else:
        why = "the next one did no better than chance"
    return [f"AdaBoost stopped at voter {n_voters}: {why}."]


def _frames(
    prepared: Prepared,
    recipe: EnsembleRecipe,
    model: BaseEstimator,
    stops: list[int],
    is_curve: bool,
    progress: Progress,
) -> GrowthResult:
    ensemble = read_ensemble(model)
    canvas = canvas_of(prepared)
    train = features(prepared, "train"), recipe.labels(prepared.y_train, prepared)
    test = None if prepared.no_test_reason else (features(prepared, "test"), prepared.y_test)
    progress(0, "Adding the voters one at a time")
    curves = growth_table(ensemble, train, test)
    progress(0.4, "Adding the voters one at a time")
    truth = ensemble.truth(np.concatenate([train[1], prepared.y_test]))
    rows = _stacked(train[0], features(prepared, "test"), canvas.cells)
    rounds = _at_stops(ensemble.rounds(rows), stops)
    progress(0.8, "Drawing")
    on_cells = slice(len(truth), None)
    n_train = canvas.n_train

    voters = np.array([step.voter[on_cells] for step in rounds])
    if isinstance(ensemble, GradientBoosting):
        voters /= model.learning_rate  # the tree as it was fitted to the residuals
    wholes = np.array([step.scores[on_cells] for step in rounds])
    predicted = np.array([step.predicted[: len(truth)] for step in rounds])
    missed = None
    if ensemble.classes is None:
        values = truth - predicted
        bins = _residual_bins(values[:, :n_train], truth[:n_train])
    else:
        values = np.array([share_margins(step.scores[: len(truth)], truth) for step in rounds])
        bins = SHARE_BINS
        is_judged = canvas.is_test if test else ~canvas.is_test
        missed = (predicted != truth)[:, canvas.drawn] & is_judged

    training = canvas.drawn[~canvas.is_test]
    is_step = isinstance(ensemble, GradientBoosting)
    targets = truth[canvas.drawn]
    return GrowthResult(
        stops=np.array(stops),
        index=0,
        curves=curves,
        classes=() if ensemble.classes is None else tuple(map(str, ensemble.classes)),
        voter=_picture(ensemble, canvas, voters, None if is_step else targets, prepared, False),
        ensemble=_picture(ensemble, canvas, wholes, targets, prepared, is_curve),
        points=Points(canvas.plane.places[canvas.drawn], targets, canvas.is_test, missed),
        seen=np.array(_at_stops(row_weights(ensemble, *train), stops))[:, training],
        mislabelled=(train[1] != prepared.y_train)[training],
        bins=bins,
        training_shares=bins.shares(values[:, :n_train]),
        test_shares=bins.shares(values[:, n_train:]) if test else None,
        no_test_reason=prepared.no_test_reason,
        recipe=recipe,
        unfitted=recipe.unfitted(prepared),
    )


def _at_stops(per_voter: Iterable[T], stops: list[int]) -> list[T]:
    wanted = set(stops)
    return [item for n_voters, item in enumerate(per_voter, 1) if n_voters in wanted]


def _stacked(*tables: Table) -> Table:
    if isinstance(tables[0], pd.DataFrame):
        return pd.concat([table.astype(float) for table in tables], ignore_index=True)
    return np.vstack(tables)


def _residual_bins(residuals: np.ndarray, targets: np.ndarray) -> MarginBins:
    reach = max(float(np.quantile(np.abs(residuals), 0.99)), float(targets.std())) or 1.0
    return MarginBins(np.arange(-16, 17) / 16 * reach, "residual: target less prediction")


def _picture(
    ensemble: Ensemble,
    canvas: Canvas,
    scores: np.ndarray,
    targets: np.ndarray | None,
    prepared: Prepared,
    is_curve: bool,
) -> Surface | LinePredictions:
    """``scores`` are those of `Round`, by frame. With no ``targets`` they are steps around 0."""
    if canvas.is_line:
        return curves_on(canvas, scores[..., 0], prepared, is_curve)
    if ensemble.classes is None:
        reach = np.abs(scores).max()
        covered = np.array([-reach, reach]) if targets is None else targets
        return surface_of(canvas.plane, scores[..., 0].astype(np.float32), (), covered)
    return class_surface(canvas, scores, list(ensemble.classes))


def class_surface(canvas: Canvas, scores: np.ndarray, classes: list[object]) -> Surface:
    """Of two classes, a boosted step has one column, which is above 0 for the second."""
    if len(classes) > 2:
        return surface_of(canvas.plane, scores, classes)
    balance = scores[..., 0] if scores.shape[-1] == 1 else scores[..., 1] - scores[..., 0]
    return in_bytes(surface_of(canvas.plane, balance, classes))
