"""Cross-validation of the weights: to choose μ, to calibrate, and to score the blend fairly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from explorer.blends.calibrator import CalibrationFit, Calibrator
from explorer.blends.decisions import Tuner
from explorer.blends.evidence import BlendEvidence
from explorer.blends.program import FRACTIONS, Box, Lines, solve_lines
from explorer.blends.scoring import Metric
from explorer.utils.progress import Progress, silent, stage

Finish = Callable[[np.ndarray], np.ndarray]
"""From a weighted sum (rows x outputs) to numbers, or to probabilities (rows x classes)."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One blend's cross-validated sums, their calibration if they are of classes, and its score."""

    sums: np.ndarray
    fit: CalibrationFit | None
    score: float


@dataclass(frozen=True, eq=False)
class BlendWeighing:
    """The evidence in some `parts`. Nothing here reads a row of the others."""

    evidence: BlendEvidence
    box: Box
    parts: np.ndarray
    #: By part, the predictions as models x outputs x rows, once they have been needed.
    _outputs: dict[int, np.ndarray] = field(default_factory=dict)

    def without(self, part: int) -> "BlendWeighing":
        return replace(self, parts=self.parts[self.parts != part])

    @cached_property
    def inside(self) -> np.ndarray:
        return np.isin(self.evidence.parts, self.parts)

    def lines(self, fractions: np.ndarray) -> list[Lines]:
        """For each part, the blends that the other parts give."""
        moments, parts = self.evidence.moments, self.parts
        return [solve_lines(moments, parts[parts != part], self.box, fractions) for part in parts]

    def sums(self, blends: Sequence[list[Lines]]) -> np.ndarray:
        """The rows' weighted sums under each of several `lines` in turn (μ x rows x outputs)."""
        by_part = []
        for place, part in enumerate(self.parts):
            weights = np.concatenate([lines[place].weights for lines in blends])
            intercepts = np.concatenate([lines[place].intercepts for lines in blends])
            own = np.tensordot(weights, self._outputs_of(part), axes=1)
            own += intercepts[..., None]
            by_part.append(own)
        return np.concatenate(by_part, axis=2).take(self._places, axis=2).swapaxes(1, 2)

    def cross_validated(self, fractions: np.ndarray) -> np.ndarray:
        """Each row's weighted sum under the other parts' weights (fractions x rows x outputs)."""
        return self.sums([self.lines(fractions)])

    def finish(self, sums: np.ndarray) -> Finish:
        """Learn the last step from cross-validated `sums`."""
        return _numbers if self.evidence.classes is None else self._calibrator.fit(sums).calibration

    def trial(self, tuner: Tuner, sums: np.ndarray, near: Trial | None = None) -> Trial:
        """Score cross-validated `sums`. A `near` trial, of a like blend, saves time."""
        if self.evidence.classes is None:
            return Trial(sums, None, tuner.best_score(_numbers(sums)))
        fit = self._calibrator.fit(sums, None if near is None else near.fit)
        return Trial(sums, fit, tuner.best_score(fit.calibration(sums)))

    def tuner(self, metric: Metric) -> Tuner:
        return Tuner(metric, self.evidence, self.inside)

    def scores(
        self, tuner: Tuner, fractions: np.ndarray = FRACTIONS, progress: Progress = silent
    ) -> np.ndarray:
        """The score at each μ, under the decision that is best there."""
        scores: list[float] = []
        path = self.cross_validated(fractions)
        for index, sums in enumerate(path):
            progress(index / len(path), "Choosing μ")
            # At small μ the box holds no weight, and the blend stays the same.
            is_same = index > 0 and is_same_blend(sums, path[index - 1])
            scores.append(scores[-1] if is_same else self.trial(tuner, sums).score)
        return np.array(scores)

    def _outputs_of(self, part: int) -> np.ndarray:
        if part not in self._outputs:
            own = self.evidence.predictions[self.evidence.parts == part]
            self._outputs[part] = own.transpose(1, 2, 0).copy()
        return self._outputs[part]

    @cached_property
    def _places(self) -> np.ndarray:
        """Where each row lies once the rows are sorted by part."""
        return np.argsort(np.argsort(self.evidence.parts[self.inside], kind="stable"))

    @cached_property
    def _calibrator(self) -> Calibrator:
        evidence = self.evidence
        n_classes = max(evidence.predictions.shape[2], 2)
        return Calibrator(evidence.y[self.inside], evidence.counts(self.inside), n_classes)


def is_same_blend(sums: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.abs(sums - other).max() <= 1e-8 * np.ptp(sums))


def best_fraction(scores: np.ndarray) -> float:
    """Of equally good values of μ the largest, which stays nearest to the prior."""
    known = np.where(np.isnan(scores), -np.inf, scores)
    return float(FRACTIONS[np.isclose(known, known.max(), rtol=1e-9, atol=0)].max())


def nested_answers(
    weighing: BlendWeighing, metric: Metric, fraction: float | None, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each row's number or probabilities, and the position of its predicted class.

    They come from a blend whose prior, μ, weights, calibration and threshold never saw the row.
    """
    evidence, parts = weighing.evidence, weighing.parts
    shape = () if evidence.classes is None else (len(evidence.classes),)
    answers = np.empty((len(evidence.y), *shape))
    predicted = None if evidence.classes is None else np.empty(len(evidence.y), int)
    for part in parts:
        step = stage(progress, part / len(parts), (part + 1) / len(parts), "Scoring the blend")
        step(0, "")
        inner = weighing.without(part)
        held = evidence.parts == part
        tuner = inner.tuner(metric)
        chosen = np.array([fraction or _inner_choice(inner, tuner, step)])
        lines = solve_lines(evidence.moments, inner.parts, inner.box, chosen)
        sums = inner.cross_validated(chosen)[0]
        finish = inner.finish(sums)
        answers[held] = finish(lines(evidence.predictions[held])[0])
        if predicted is not None:
            predicted[held] = tuner.decision(finish(sums))(answers[held])
    return metric.floored(answers), predicted


def _inner_choice(inner: BlendWeighing, tuner: Tuner, progress: Progress) -> float:
    classes = inner.evidence.classes
    if classes is not None and len(np.unique(inner.evidence.y[inner.inside])) < len(classes):
        tuner = inner.tuner(Metric(None, classes))  # Many scorers mean little without every class.
    return best_fraction(inner.scores(tuner, progress=progress))


def _numbers(sums: np.ndarray) -> np.ndarray:
    return sums[:, 0]
