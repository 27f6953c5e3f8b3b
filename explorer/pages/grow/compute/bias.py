"""Bias, variance and diversity: the ensemble refitted on many samples, at several depths."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from explorer.datasets import load_dataset
from explorer.datasets.synthetic import true_curve
from explorer.inspection.decomposition import decompose, every_round, refits, set_aside
from explorer.inspection.ensembles import Average, Ensemble, reader_for
from explorer.inspection.growth_curves import LabelledRows
from explorer.inspection.surfaces import LinePredictions, Points, Surface
from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.grow.compute.canvas import (
    Canvas,
    boundary,
    canvas_of,
    curves_on,
    slider_stops,
)
from explorer.pages.grow.compute.fit import EnsembleRecipe, depth_of, features, recipe_of
from explorer.pages.grow.compute.voters import class_surface
from explorer.pages.grow.settings import DEPTHS, GrowSettings
from explorer.utils.progress import Progress, silent, stage

DRAWN_FITS = 12
_FRESH_TEST_ROWS = 600
_MOST_FRESH_CELLS = 4_000_000


@dataclass(frozen=True)
class Sampling:
    """``fresh`` holds the `load_dataset` keywords of a generator's pool and of its test rows.

    Without them, a sample is half of the training rows.
    """

    dataset: str
    n_refits: int
    size: int | None
    fresh: tuple[dict[str, Any], ...]

    @property
    def key(self) -> tuple[object, ...]:
        return self.dataset, self.n_refits, self.size, self.fresh


@dataclass(frozen=True)
class Fits:
    """The first few refits at each stop: their ``mean``, and ``each`` of them.

    ``each`` has shape (frames, fits, len(x)) for curves. For classes it holds the pieces of all
    their boundaries, in the shape (frames, pieces, 4), and is filled up with NaN.
    """

    mean: Surface | LinePredictions
    each: np.ndarray
    points: Points


@dataclass(frozen=True)
class BiasResult:
    """``parts`` is by number of voters. ``by_depth`` has the same for each depth, in order."""

    stops: np.ndarray
    index: int
    parts: pd.DataFrame
    by_depth: dict[int | str, pd.DataFrame]
    depth: int | str | None
    fits: Fits
    is_averaged: bool
    noise: float | None
    sampling: Sampling
    recipe: EnsembleRecipe
    unfitted: BaseEstimator
    has_test_rows: bool
    notes: tuple[str, ...]


def run_bias(settings: GrowSettings, progress: Progress = silent) -> BiasResult:
    prepared = prepare(settings, progress)
    sampling = _sampling(settings, prepared)
    if not sampling.fresh:
        settings.need_test_rows("Bias and variance are measured on the test rows.")
    if settings.opened and prepared.no_test_reason and len(settings.opened.steps) > 1:
        raise ValueError(
            "Your pipeline's first steps have seen all these rows, so none can test it. Open it "
            "with test=(X, y)."
        )
    recipe = recipe_of(settings, prepared)
    depth = depth_of(settings, prepared)
    stops = slider_stops(settings.refit_voters, settings.n_voters).tolist()
    depths = [] if depth is None else sorted({*DEPTHS.values(), depth}, key=_deepest_last)
    n_runs = max(len(depths), 1)
    parts, fits = settings.cached(
        _drawn_refits, prepared, recipe, sampling, stops, progress=stage(progress, 0, 1 / n_runs)
    )
    found = {depth: parts}
    for at, other in enumerate((each for each in depths if each != depth), 1):
        text = f"Refitting at other depths ({at} of {n_runs - 1})"
        report = stage(progress, at / n_runs, (at + 1) / n_runs, text)
        deeper = recipe_of(settings.snapshot(max_depth=other), prepared)
        found[other] = settings.cached(_parts, prepared, deeper, sampling, progress=report)

    notes = list(prepared.notes)
    if settings.n_voters > settings.refit_voters:
        notes.append(f"This view fits {settings.refit_voters} voters; “More settings” allows more.")
    if not sampling.fresh:
        notes.append(
            "Each sample is a random half of the training rows. They overlap, so the variance is "
            "lower than between new samples."
        )
    unfitted = recipe.unfitted(prepared)
    return BiasResult(
        stops=np.array(stops),
        index=stops.index(min(settings.n_voters, settings.refit_voters)),
        parts=parts,
        by_depth={each: found[each] for each in depths},
        depth=depth,
        fits=fits,
        is_averaged=reader_for(unfitted) is Average,
        noise=_noise(sampling),
        sampling=sampling,
        recipe=recipe,
        unfitted=unfitted,
        has_test_rows=bool(sampling.fresh) or not prepared.no_test_reason,
        notes=tuple(notes),
    )


def _deepest_last(depth: int | str) -> float:
    return np.inf if isinstance(depth, str) else depth


def _sampling(settings: GrowSettings, prepared: Prepared) -> Sampling:
    options = settings.load_options()
    if not options:
        return Sampling(settings.dataset, settings.n_refits, None, ())
    size, width = prepared.X_train.shape
    n_rows = min(settings.n_refits * size, _MOST_FRESH_CELLS // width)
    pool = {**options, "n_samples": n_rows, "seed": settings.seed + 1}
    test = {**options, "n_samples": _FRESH_TEST_ROWS, "seed": settings.seed + 2}
    return Sampling(settings.dataset, settings.n_refits, size, (pool, test))


def _noise(sampling: Sampling) -> float | None:
    """The error of the true curve on the test rows, where the truth is known."""
    if sampling.dataset != "curve":
        return None
    test = load_dataset("curve", **sampling.fresh[1])
    return float(np.mean((test.y - true_curve(test.X["x"])) ** 2))


def _refits(
    prepared: Prepared, recipe: EnsembleRecipe, sampling: Sampling, progress: Progress
) -> tuple[Iterator[Ensemble], LabelledRows]:
    """The fitted ensembles, one at a time, and the rows to test them on."""
    model = recipe.unfitted(prepared)
    if sampling.fresh:
        tables = [load_dataset(sampling.dataset, **options) for options in sampling.fresh]
        (X, y), test = [(prepared.preprocessor.transform(t.X), t.y.to_numpy()) for t in tables]
    else:
        X, y = features(prepared, "train"), prepared.y_train
        test = features(prepared, "test"), prepared.y_test
    pool = X, recipe.labels(y, prepared)
    if not len(test[1]):
        pool, test = set_aside(model, *pool, recipe.seed)
    return refits(model, pool, sampling.n_refits, sampling.size, recipe.seed, progress), test


def _parts(
    prepared: Prepared, recipe: EnsembleRecipe, sampling: Sampling, progress: Progress
) -> pd.DataFrame:
    return decompose(*_refits(prepared, recipe, sampling, progress))


def _drawn_refits(
    prepared: Prepared,
    recipe: EnsembleRecipe,
    sampling: Sampling,
    stops: list[int],
    progress: Progress,
) -> tuple[pd.DataFrame, Fits]:
    canvas = canvas_of(prepared, numbers_on_a_line=True)
    ensembles, test = _refits(prepared, recipe, sampling, progress)
    scores: list[list[np.ndarray]] = []
    first: list[Ensemble] = []

    def drawn_on_the_way() -> Iterator[Ensemble]:
        for ensemble in ensembles:
            if len(scores) < DRAWN_FITS:
                rounds = enumerate(every_round(ensemble, canvas.cells), 1)
                scores.append([step.scores for n_voters, step in rounds if n_voters in stops])
            if not first:
                first.append(ensemble)
            yield ensemble

    parts = decompose(drawn_on_the_way(), test)
    by_frame = np.array(scores, np.float32).swapaxes(0, 1)
    return parts, _fits(prepared, canvas, first[0], by_frame, sampling.dataset == "curve")


def _fits(
    prepared: Prepared, canvas: Canvas, ensemble: Ensemble, scores: np.ndarray, is_curve: bool
) -> Fits:
    """``scores`` has shape (frames, fits, cells, columns)."""
    rows = canvas.drawn[~canvas.is_test]
    targets = ensemble.truth(prepared.y_train[rows])
    points = Points(canvas.plane.places[rows], targets, np.zeros(len(rows), bool), None)
    if ensemble.classes is None:
        mean = curves_on(canvas, scores.mean(axis=1)[..., 0], prepared, is_curve)
        return Fits(mean, scores[..., 0], points)
    plane = canvas.plane
    winners = scores.argmax(axis=3).reshape(*scores.shape[:2], *plane.shape)
    pieces = [np.vstack([boundary(fit, plane.bounds) for fit in frame]) for frame in winners]
    each = np.full((len(pieces), max(1, *map(len, pieces)), 4), np.nan, np.float32)
    for frame, found in zip(each, pieces, strict=True):
        frame[: len(found)] = found
    return Fits(class_surface(canvas, scores.mean(axis=1), list(ensemble.classes)), each, points)
