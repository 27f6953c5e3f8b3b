"""Where to cut one class's probabilities, with few calls of a scorer that may be slow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

#: The shares of the positive and of the other rows that are flagged, to learn a metric's formula.
_TRIALS = (
    (1, 0), (1, 1), (1, 0.3), (0.9, 0.02), (0.8, 0.5), (0.7, 0.1),
    (0.6, 0.9), (0.5, 0), (0.3, 0.01), (0.2, 0.6), (0, 0.2),
)  # fmt: skip
_STANDARD_ERRORS = 2.5
_LEAST_FOUND = 0.1
_FIRST_STEPS = 8
_HALVINGS = 4


@dataclass(frozen=True, eq=False)
class Cuts:
    """Every way to flag the most probable rows, from none to all. Arrays run over `thresholds`."""

    thresholds: np.ndarray  # falling, each midway between two rows' probabilities
    found: np.ndarray  # the share of the positive rows that is flagged,
    alarms: np.ndarray  # and that of the others
    squares: np.ndarray  # the sum of the flagged rows' squared weights
    chances: np.ndarray  # the rows' distinct probabilities, falling
    totals: tuple[float, float]  # the weight of the positive rows, and of the others

    @classmethod
    def of(cls, chances: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> Self:
        negated, place = np.unique(-chances, return_inverse=True)
        found, alarms, squares = (
            np.append(0, np.bincount(place, amounts).cumsum())
            for amounts in (weights * is_positive, weights * ~is_positive, weights**2)
        )
        edges = np.concatenate([[1], -negated, [0]])
        thresholds = (edges[:-1] + edges[1:]) / 2
        totals = found[-1], alarms[-1]
        return cls(thresholds, found / totals[0], alarms / totals[1], squares, -negated, totals)

    def at(self, threshold: float) -> int:
        """The cut that flags the same rows as this threshold."""
        return int(np.count_nonzero(self.chances >= threshold))


@dataclass(frozen=True, eq=False)
class Ratio:
    """A score that is `unit` · (top·z) / (bottom·z), where z = (1, found, alarms).

    Accuracy, costs, balanced accuracy, precision, recall, every F-score, Jaccard's index and
    Cohen's kappa all have this form.
    """

    top: np.ndarray
    bottom: np.ndarray
    unit: float

    @classmethod
    def learn(
        cls, score: Callable[[np.ndarray], float], is_positive: np.ndarray, weights: np.ndarray
    ) -> Self | None:
        """From the `score` of flagging some rows at random. None if it has another form."""
        ranks = np.empty(len(weights))
        for side in (is_positive, ~is_positive):
            ranks[side] = np.random.default_rng(0).permutation(side.sum()) / side.sum()
        trials = [ranks < np.where(is_positive, *shares) for shares in _TRIALS]
        scores = np.array([score(is_flagged) for is_flagged in trials])
        if not np.isfinite(scores).all() or not (unit := np.ptp(scores)):
            return None
        found, alarms = (
            np.average(trials, axis=1, weights=weights * side)
            for side in (is_positive, ~is_positive)
        )
        z = np.column_stack([np.ones(len(trials)), found, alarms])
        # The form holds if exactly one (top, bottom) has top·z − score · bottom·z = 0 throughout.
        _, sizes, vectors = np.linalg.svd(np.hstack([z, -scores[:, None] / unit * z]))
        if not sizes[-1] < 1e-10 * sizes[0] < sizes[-2]:
            return None
        return cls(vectors[-1, :3], vectors[-1, 3:], float(unit))

    def best_threshold(self, cuts: Cuts) -> tuple[float, float]:
        """The threshold, and the score there.

        If probabilities are true, a row is worth flagging where its chance of being a find
        outweighs that of a false alarm: from 0.5 under accuracy, and from 1/21 if a miss costs 20.
        The best cut of these very rows is noisy, so it is taken only where it is clearly better.
        """
        z = np.column_stack([np.ones(len(cuts.found)), cuts.found, cuts.alarms])
        bottoms = z @ self.bottom
        is_defined = np.abs(bottoms) > 1e-9 * np.abs(bottoms).max()
        if not is_defined[0]:  # Precision would pick a few lucky rows, and then flag no new one.
            is_defined &= cuts.found >= _LEAST_FOUND
        scores = np.divide(z @ self.top, bottoms, np.full(len(z), -np.inf), where=is_defined)
        best = _best(cuts.thresholds, scores)
        slopes = (self.top - scores[best] * self.bottom)[1:] / bottoms[best]
        if slopes[0] > 1e-9 and slopes[1] < -1e-9:
            find, alarm = np.abs(slopes) / cuts.totals
            even = float(f"{alarm / (find + alarm):.8g}")
            at = cuts.at(even)
            noise = np.sqrt(find * alarm * abs(cuts.squares[best] - cuts.squares[at]))
            if scores[best] - scores[at] <= _STANDARD_ERRORS * noise + 1e-9:
                return even, self.unit * scores[at]
        return float(cuts.thresholds[best]), self.unit * scores[best]


def search(cuts: Cuts, score: Callable[[float], float]) -> float:
    """The best of some evenly spread cuts, and then of ever closer ones around it."""
    progress = (cuts.found + cuts.alarms) / 2
    scores = {0.5: score(0.5)}
    places = {0.5: progress[cuts.at(0.5)]}
    wanted = np.linspace(0, 1, _FIRST_STEPS + 1)
    step = 1 / _FIRST_STEPS
    for _ in range(_HALVINGS + 1):
        for at in np.searchsorted(progress, wanted).clip(max=len(progress) - 1):
            if (threshold := float(cuts.thresholds[at])) not in scores:
                scores[threshold], places[threshold] = score(threshold), progress[at]
        best = list(scores)[_best(np.array(list(scores)), np.array(list(scores.values())))]
        step /= 2
        wanted = places[best] + np.array([-step, step])
    return best


def _best(thresholds: np.ndarray, scores: np.ndarray) -> int:
    """Of equally good thresholds, the one nearest to 0.5."""
    known = np.where(np.isnan(scores), -np.inf, scores)
    is_best = np.isclose(known, known.max(), rtol=1e-9, atol=0)
    return int(np.where(is_best, np.abs(thresholds - 0.5), np.inf).argmin())
