"""A regression blend's residuals, and how often its intervals hold the target."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.blends.path import answer
from explorer.pages.blend.compute.fit import TestRows, fit_blend
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress, stage

_COVERAGES = np.arange(50, 100) / 100
_PLOTTED_ROWS = 400


@dataclass(frozen=True)
class IntervalResult:
    """On the test rows, or out of fold if ``missing`` gives a reason. 2-D arrays are by coverage.

    ``predicted``, ``actual`` and ``reach`` are of some of the rows, in rising order of prediction.
    """

    coverages: np.ndarray
    index: int
    held: np.ndarray
    widths: np.ndarray
    residuals: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray
    reach: np.ndarray  # half of an interval's width
    missing: str
    arguments: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def run_intervals(settings: BlendSettings, progress: Progress) -> IntervalResult:
    fitted = fit_blend(settings, stage(progress, 0, 0.9))
    result = interval_result(fitted.model, fitted.test, stage(progress, 0.9, 1))
    return replace(result, arguments=fitted.arguments, notes=fitted.notes)


def interval_result(
    model: Any, test: TestRows, progress: Progress, most_plotted: int | None = _PLOTTED_ROWS
) -> IntervalResult:
    if test.missing:
        predicted = model.out_of_fold(progress=progress)
        actual = model._evidence.y
    else:
        predicted = answer(model, test.outputs, test.X)
        actual = test.y.astype(float)
    n_rows = len(model.scored_rows_)
    coverages = np.union1d(_COVERAGES, [model.coverage])
    coverages = coverages[coverages <= n_rows / (n_rows + 1)]
    low, high = np.array([model._errors.around(predicted, each).T for each in coverages]).swapaxes(
        0, 1
    )
    n_plotted = min(len(actual), most_plotted or len(actual))
    spread = np.linspace(0, len(actual) - 1, n_plotted).round().astype(int)
    some = np.argsort(predicted, kind="stable")[spread]
    return IntervalResult(
        coverages=coverages,
        index=int(np.searchsorted(coverages, model.coverage)),
        held=np.mean((low <= actual) & (actual <= high), axis=1),
        widths=np.mean(high - low, axis=1),
        residuals=actual - predicted,
        predicted=predicted[some],
        actual=actual[some],
        reach=(high - low)[:, some] / 2,
        missing=test.missing,
    )
