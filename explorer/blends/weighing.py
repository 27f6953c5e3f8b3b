"""Cross-validation of the weights: to choose μ, to calibrate, and to score the blend fairly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.blends.calibration import calibrate
from explorer.blends.decisions import Tuner
from explorer.blends.evidence import BlendEvidence
from explorer.blends.program import FRACTIONS, Box, solve_lines
from explorer.blends.scoring import Metric
from explorer.utils.progress import Progress, silent, stage

Finish = Callable[[np.ndarray], np.ndarray]
"""From a weighted sum (rows x outputs) to numbers, or to probabilities (rows x classes)."""


@dataclass(frozen=True, eq=False)
class BlendWeighing:
    """The evidence in some `parts`. Nothing here reads a row of the others."""

    evidence: BlendEvidence
    box: Box
    parts: np.ndarray

    @property
    def inside(self) -> np.ndarray:
        return np.isin(self.evidence.parts, self.parts)

    def cross_validated(self, fractions: np.ndarray) -> np.ndarray:
        """Each row's weighted sum under the other parts' weights (fractions x rows x outputs)."""
        evidence = self.evidence
        own = evidence.parts[self.inside]
        sums = np.empty((len(fractions), len(own), evidence.predictions.shape[2]))
        for part in self.parts:
            others = self.parts[self.parts != part]
            lines = solve_lines(evidence.moments, others, self.box, fractions)
            sums[:, own == part] = lines(evidence.predictions[evidence.parts == part])
        return sums

    def finish(self, sums: np.ndarray) -> Finish:
        """Learn the last step from cross-validated `sums`."""
        if self.evidence.classes is None:
            return _numbers
        inside = self.inside
        return calibrate(sums, self.evidence.y[inside], self.evidence.counts(inside))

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
            is_same = index > 0 and np.abs(sums - path[index - 1]).max() <= 1e-8 * np.ptp(sums)
            scores.append(scores[-1] if is_same else tuner.best_score(self.finish(sums)(sums)))
        return np.array(scores)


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
        inner = BlendWeighing(evidence, weighing.box, parts[parts != part])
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
