"""A blend's probabilities for one class: how well they are calibrated, and where to cut them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.blends.path import answer
from explorer.pages.blend.compute.fit import TestRows, class_to_find, fit_blend
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress, stage

EDGES = np.linspace(0, 1, 21)
_THRESHOLDS = np.array([0.001, 0.002, 0.005, *np.arange(1, 100) / 100])
_ROWS_IN_A_GROUP = 25
_MOST_GROUPS = 10
_NO_THRESHOLD = (
    "With over two classes, the model and its downloads use no threshold until you set one."
)


@dataclass(frozen=True)
class Verdicts:
    """On one set of rows. ``confusion`` is thresholds x (other, wanted) x (passed, flagged)."""

    confusion: np.ndarray
    predicted: np.ndarray  # the mean probability in each group of rows,
    observed: np.ndarray  # and the share of the group that has the class
    histograms: np.ndarray  # (other, wanted) x bins: shares of that side's rows

    @property
    def precision(self) -> np.ndarray:
        return _share(self.confusion[:, 1, 1], self.confusion[:, :, 1].sum(axis=1))

    @property
    def recall(self) -> np.ndarray:
        return _share(self.confusion[:, 1, 1], self.confusion[:, 1].sum(axis=1))


@dataclass(frozen=True)
class ThresholdResult:
    classes: tuple[str, ...]
    wanted: int
    thresholds: np.ndarray
    index: int
    out_of_fold: Verdicts
    test: Verdicts  # of no rows, if ``missing`` gives a reason
    missing: str
    arguments: dict[str, Any] = field(default_factory=dict)
    decision: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def run_threshold(settings: BlendSettings, progress: Progress) -> ThresholdResult:
    fitted = fit_blend(settings, stage(progress, 0, 0.9))
    blend = fitted.model
    unseen = fitted.at_mu.out_of_fold(progress=stage(progress, 0.9, 1))
    result = threshold_result(blend, unseen, fitted.test, class_to_find(settings, blend))
    notes = (*fitted.notes, _NO_THRESHOLD) if blend.threshold_ is None else fitted.notes
    return replace(result, arguments=fitted.arguments, decision=fitted.decision, notes=notes)


def threshold_result(
    blend: Any, unseen: np.ndarray, test: TestRows, wanted: int
) -> ThresholdResult:
    """``unseen`` are the blend's out-of-fold probabilities, and ``wanted`` a class's position."""
    threshold = 0.5 if blend.threshold_ is None else blend.threshold_
    thresholds = np.union1d(_THRESHOLDS, [threshold])
    tested = np.empty(0) if test.missing else answer(blend, test.outputs, test.X)[:, wanted]
    # A sample of a large table has extra rows of rare classes, which would raise the precision.
    typical = blend._evidence.is_typical
    is_wanted = blend._evidence.y[typical] == wanted
    return ThresholdResult(
        classes=tuple(map(str, blend.classes_)),
        wanted=wanted,
        thresholds=thresholds,
        index=int(np.searchsorted(thresholds, threshold)),
        out_of_fold=count_verdicts(unseen[typical, wanted], is_wanted, thresholds),
        test=count_verdicts(tested, test.y == wanted, thresholds),
        missing=test.missing,
    )


def count_verdicts(chances: np.ndarray, is_wanted: np.ndarray, thresholds: np.ndarray) -> Verdicts:
    sides = [np.sort(chances[~is_wanted]), np.sort(chances[is_wanted])]
    passed = np.column_stack([np.searchsorted(side, thresholds) for side in sides])
    sizes = np.array([len(side) for side in sides])
    n_groups = int(np.clip(len(chances) // _ROWS_IN_A_GROUP, 2, _MOST_GROUPS))
    # Rows of one probability stay together, or their order would decide the groups' shares.
    ranks = np.searchsorted(np.sort(chances), chances)
    group = np.unique(ranks * n_groups // max(len(chances), 1), return_inverse=True)[1]
    counts = np.bincount(group)
    return Verdicts(
        confusion=np.stack([passed, sizes - passed], axis=2),
        predicted=np.bincount(group, chances) / counts,
        observed=np.bincount(group, is_wanted) / counts,
        histograms=_share(np.array([np.histogram(s, EDGES)[0] for s in sides]), sizes[:, None]),
    )


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
