"""Where to cut one class's probabilities, with few calls of a scorer that may be slow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from explorer.utils.compiling import kernel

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
        order = np.argsort(-chances)
        falling = chances.take(order)
        sums = np.zeros((4, len(chances) + 1))
        n_cuts = _add_up(falling, is_positive.take(order), weights.take(order), sums)
        found, alarms, squares = sums[:3, :n_cuts]
        distinct = sums[3, 1:n_cuts]
        edges = np.concatenate([[1], distinct, [0]])
        thresholds = (edges[:-1] + edges[1:]) / 2
        totals = found[-1], alarms[-1]
        return cls(thresholds, found / totals[0], alarms / totals[1], squares, distinct, totals)

    def at(self, threshold: float) -> int:
        """The cut that flags the same rows as this threshold."""
        return int(np.count_nonzero(self.chances >= threshold))


@kernel()
def _add_up(
    falling: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> int:
    """For each cut, the rows of `sums` get its finds, alarms, squares and lowest probability.

    Returns the number of cuts.
    """
    cut = 0
    found = alarms = squares = 0.0
    for row in range(len(falling)):
        if row == 0 or falling[row] != falling[row - 1]:
            cut += 1
        weight = weights[row]
        found += weight * is_positive[row]
        alarms += weight * (1 - is_positive[row])
        squares += weight * weight
        sums[0, cut] = found
        sums[1, cut] = alarms
        sums[2, cut] = squares
        sums[3, cut] = falling[row]
    return cut + 1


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
        z = np.array([np.ones(len(cuts.found)), cuts.found, cuts.alarms])
        bottoms = self.bottom @ z
        is_defined = np.abs(bottoms) > 1e-9 * np.abs(bottoms).max()
        if not is_defined[0]:  # Precision would pick a few lucky rows, and then flag no new one.
            is_defined &= cuts.found >= _LEAST_FOUND
        scores = np.divide(self.top @ z, bottoms, np.full(len(bottoms), -np.inf), where=is_defined)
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
    highest = np.fmax.reduce(scores, initial=-np.inf)
    if highest == -np.inf:
        return int(np.abs(thresholds - 0.5).argmin())
    best = np.flatnonzero(scores >= highest * (1 - 1e-9 * np.sign(highest)))
    return int(best[np.abs(thresholds[best] - 0.5).argmin()])
