"""How far a cross-validated score may lie from the score on new rows.

The scored rows are cut into blocks, and each block is left out in turn: a jackknife. That takes a
few dozen calls of a scorer, where a bootstrap would take hundreds, and needs no sample weights.
"""

import warnings
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.stats import t as student

from explorer.blends.evidence import BlendEvidence
from explorer.blends.scoring import Metric, ScoredRows

_LEVEL = 0.95
_MOST_BLOCKS = 40
_BLOCKS_OF_A_LONG_TABLE = 20
_LONG_TABLE = 10_000  # rows
# The folds' models learn from each other's rows, so a cross-validated score varies more than its
# rows alone suggest. tests/benchmarks/blend_ranges.py measures the coverage that results.
_WIDENING = 1.2
# The rule of three: a mistake that n rows do not show may still befall 3 in n new rows.
_UNSEEN_MISTAKES = 3


@dataclass(frozen=True, eq=False)
class Answers:
    """For each scored row: a number or probabilities, and any class that a threshold decided."""

    values: np.ndarray
    predicted: np.ndarray | None = None


class Jackknife:
    """All entries are scored on the same blocks, so that their differences are paired."""

    def __init__(self, evidence: BlendEvidence, metric: Metric) -> None:
        self._evidence = evidence
        self._metric = metric
        # An older model file has no units. Its folds are blocks that keep them whole.
        self._units = evidence.parts if evidence.units is None else evidence.units

    def replicates(self, answers: Answers) -> np.ndarray:
        """The score without each block. It is NaN where the other rows leave it undefined."""
        n_blocks = self._blocks.max() + 1
        if n_blocks == 1:
            return np.empty(0)
        rows = self._all_rows
        predicted = None if answers.predicted is None else answers.predicted[rows.kept]
        scores = self._metric.without_each(
            rows, answers.values[rows.kept], predicted, self._blocks[rows.kept], n_blocks
        )
        for block in np.flatnonzero(np.isnan(scores)):
            scores[block] = self._score(answers, *self._samples[block])
        return scores

    def range(self, score: float, answers: Answers, replicates: np.ndarray) -> tuple[float, float]:
        below, above = _reach(replicates)
        if np.isnan(score + below):
            return np.nan, np.nan
        if self._evidence.classes is not None:
            # If nothing varies, the first mistake may as well befall a whole group.
            rows = 1 if below else len(self._units) / len(np.unique(self._units))
            below = max(below, _UNSEEN_MISTAKES * rows * self._cost_of_a_mistake(score, answers))
            above = max(above, _UNSEEN_MISTAKES * self._gain_of_a_hit(score, answers))
        worst, best = self._limits
        low = max(score - below, worst) if worst <= score else score - below
        high = min(score + above, best) if best >= score else score + above
        return low, high

    @cached_property
    def _blocks(self) -> np.ndarray:
        """Each row's block."""
        units = pd.factorize(self._units)[0]
        most = _MOST_BLOCKS if len(units) <= _LONG_TABLE else _BLOCKS_OF_A_LONG_TABLE
        return np.random.default_rng(0).permutation(units.max() + 1)[units] % most

    @cached_property
    def _samples(self) -> list[tuple[np.ndarray, ScoredRows]]:
        """The rows that are left without each block."""
        insides = [self._blocks != block for block in range(self._blocks.max() + 1)]
        return [(inside, self._metric.rows_of(self._evidence, inside)) for inside in insides]

    @cached_property
    def _all_rows(self) -> ScoredRows:
        return self._metric.rows_of(self._evidence)

    @cached_property
    def _limits(self) -> tuple[float, float]:
        """The scores of answers that are all wrong, and all right. NaN where there is none."""
        y, classes = self._evidence.y, self._evidence.classes
        if classes is None:
            return np.nan, self._whole_score(Answers(y))
        wrong = (y + 1) % len(classes)
        certain = np.eye(len(classes))
        worst = self._whole_score(Answers(certain[wrong], wrong))
        return worst, self._whole_score(Answers(certain[y], y))

    def _cost_of_a_mistake(self, score: float, answers: Answers) -> float:
        """What one more bad mistake costs, on average in the rarest and the commonest class."""
        y = self._evidence.y
        counts = np.bincount(y)
        present = np.flatnonzero(counts)
        rarest, commonest = present[np.argsort(counts[present], kind="stable")[[0, -1]]]
        costs = []
        for true, mistaken in ((rarest, commonest), (commonest, rarest)):
            own = np.flatnonzero(y == true)
            row = own[answers.values[own, true].argmax()]
            values = answers.values.copy("K")
            values[row] = 0
            values[row, true] += 1 / len(y)
            values[row, mistaken] += 1 - 1 / len(y)
            predicted = answers.predicted
            if predicted is not None:
                predicted = np.where(np.arange(len(y)) == row, mistaken, predicted)
            costs.append(score - self._whole_score(Answers(values, predicted)))
        return float(np.nan_to_num(costs).mean())

    def _gain_of_a_hit(self, score: float, answers: Answers) -> float:
        """What being sure of one more row of the rarest class gains.

        If luck hid all of a few such rows, the score is low and hardly varies from block to block.
        """
        y = self._evidence.y
        counts = np.bincount(y)
        rarest = np.where(counts > 0, counts, len(y) + 1).argmin()
        own = np.flatnonzero(y == rarest)
        row = own[np.argsort(answers.values[own, rarest], kind="stable")[len(own) // 2]]
        values = answers.values.copy("K")
        values[row] = np.arange(values.shape[1]) == rarest
        predicted = answers.predicted
        if predicted is not None:
            predicted = np.where(np.arange(len(y)) == row, rarest, predicted)
        return float(np.nan_to_num(self._whole_score(Answers(values, predicted)) - score))

    def _whole_score(self, answers: Answers) -> float:
        return self._score(answers, slice(None), self._all_rows)

    def _score(self, answers: Answers, inside: np.ndarray | slice, rows: ScoredRows) -> float:
        predicted = None if answers.predicted is None else answers.predicted[inside][rows.kept]
        # These rows and answers are trials, and whatever a scorer says of them is not news.
        with warnings.catch_warnings(action="ignore"):
            try:
                return self._metric.score(rows, answers.values[inside][rows.kept], predicted)
            except ValueError:
                return np.nan


def are_tied(difference: float, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether chance could explain the `difference` of two scores, which have these replicates."""
    below, above = _reach(first - second)
    return not (difference - below > 0 or difference + above < 0)


@cache
def _quantile(n_blocks: int) -> float:
    return student.ppf((1 + _LEVEL) / 2, n_blocks - 1)


def _reach(replicates: np.ndarray) -> tuple[float, float]:
    """How far the range goes below the score, and above it."""
    known = replicates[np.isfinite(replicates)]
    count = len(known)
    if count < 2:
        return np.nan, np.nan
    influences = known.mean() - known
    squares = influences @ influences
    if np.ptp(known) <= 1e-12 * np.abs(known).max():
        return 0.0, 0.0
    reach = _WIDENING * _quantile(count) * np.sqrt(squares * (count - 1) / count)
    # Where a few blocks hold most of the loss, new rows may hold worse. That side is stretched,
    # as in Efron's accelerated bootstrap.
    acceleration = np.sum((influences / np.sqrt(squares)) ** 3) / 6
    stretched = reach / (1 - abs(acceleration) * 1.96) ** 2
    return (stretched, reach) if acceleration < 0 else (reach, stretched)
