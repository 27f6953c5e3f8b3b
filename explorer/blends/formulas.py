"""The usual scores, computed directly: a leaderboard needs thousands, and a scorer takes 1 ms each.

Each formula also gives the score without each block of rows, for little more than the cost of one.
Where a score is an edge case, such as the AUC without a class, it is NaN, and the scorer decides.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.blends.calibration import highest_class
from explorer.utils.compiling import kernel

LOG_LOSS = "neg_log_loss"
RMSE = "neg_root_mean_squared_error"
TINY = np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Outcomes:
    """For each row: the truth, its weight, a number or probabilities, and any decided class."""

    y: np.ndarray
    weights: np.ndarray | None
    answers: np.ndarray
    predicted: np.ndarray | None
    #: The position of the class that is scored against the rest, if one is.
    positive: int | None


class Formula(ABC):
    @abstractmethod
    def whole(self, outcomes: Outcomes) -> float: ...

    @abstractmethod
    def without_each(self, outcomes: Outcomes, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
        """The score without each block, where `blocks` numbers each row's."""

    def with_factors(self, outcomes: Outcomes, factors: np.ndarray) -> np.ndarray | None:
        """The score under each row of `factors`; None if there is no quick way to it.

        The class that is predicted is the one with the highest probability times its factor.
        """
        return None


@dataclass(frozen=True)
class _OfMeans(Formula):
    """A function of the means of some terms, each of which has a value for every row."""

    terms: Callable[[Outcomes], list[np.ndarray]]
    score: Callable[..., np.ndarray]

    def whole(self, outcomes: Outcomes) -> float:
        weights = outcomes.weights
        terms = self.terms(outcomes)
        if weights is None:
            return float(self.score(*(term.mean() for term in terms)))
        return float(self.score(*(weights @ term / weights.sum() for term in terms)))

    def without_each(self, outcomes: Outcomes, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
        weights = outcomes.weights
        terms = [term if weights is None else term * weights for term in self.terms(outcomes)]
        mass, *sums = (_of_the_others(np.bincount(blocks, t, n_blocks)) for t in (weights, *terms))
        return self.score(*(own / mass for own in sums))


@dataclass(frozen=True)
class _OfCounts(Formula):
    """A function of the weight of each class's hits, of its rows, and of its predictions.

    The classes are on the last axis.
    """

    score: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

    def whole(self, outcomes: Outcomes) -> float:
        return float(self._of(self._counts(outcomes, 0, 1)[0], outcomes.positive))

    def without_each(self, outcomes: Outcomes, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
        counts = _of_the_others(self._counts(outcomes, blocks, n_blocks))
        return self._of(counts, outcomes.positive)

    def with_factors(self, outcomes: Outcomes, factors: np.ndarray) -> np.ndarray:
        y = outcomes.y
        n_options, size = factors.shape
        weights = np.ones(len(y)) if outcomes.weights is None else outcomes.weights
        fits = outcomes.answers.shape == (len(weights), size) and len(y) == len(weights)
        if not (fits and 0 <= y.min() <= y.max() < size):  # The kernel checks no index.
            raise ValueError("The probabilities are not of these rows and classes.")
        counts = np.zeros((n_options, size, size))
        _count_choices(np.ascontiguousarray(outcomes.answers.T), factors, y, weights, counts)
        return self._of(counts, outcomes.positive)

    def _counts(self, outcomes: Outcomes, blocks: np.ndarray | int, n_blocks: int) -> np.ndarray:
        """Blocks x true x predicted."""
        size = outcomes.answers.shape[1]
        predicted = outcomes.predicted
        if predicted is None:
            predicted = highest_class(outcomes.answers)
        cells = outcomes.y * size + predicted
        cells += blocks * size**2
        counts = np.bincount(cells, outcomes.weights, n_blocks * size**2)
        return counts.reshape(n_blocks, size, size).astype(float)

    def _of(self, counts: np.ndarray, positive: int | None) -> np.ndarray:
        scored = slice(None) if positive is None else [positive]
        hits = counts.diagonal(axis1=-2, axis2=-1)
        true = counts.sum(axis=-1)
        predicted = counts.sum(axis=-2)
        return self.score(hits[..., scored], true[..., scored], predicted[..., scored])


@kernel()
def _count_choices(
    chances: np.ndarray, factors: np.ndarray, y: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> None:
    """Add each row's weight to `counts` (options x true x predicted), from classes x rows."""
    best = np.empty(len(y))
    choices = np.empty(len(y), np.intp)
    for option in range(len(factors)):
        best[:] = -1.0
        choices[:] = 0
        for code in range(len(chances)):
            factor = factors[option, code]
            for row in range(len(y)):
                merit = chances[code, row] * factor
                is_better = merit > best[row]
                choices[row] += is_better * (code - choices[row])
                best[row] = max(merit, best[row])
        for row in range(len(y)):
            counts[option, y[row], choices[row]] += weights[row]


@dataclass(frozen=True)
class _OfRanks(Formula):
    """The area under each class's ROC or precision-recall curve, on average over the classes."""

    of_precision: bool

    def whole(self, outcomes: Outcomes) -> float:
        return float(self.without_each(outcomes, np.ones(len(outcomes.y), np.intp), 1)[0])

    def without_each(self, outcomes: Outcomes, blocks: np.ndarray, n_blocks: int) -> np.ndarray:
        n_classes = outcomes.answers.shape[1]
        scored = list(range(n_classes)) if n_classes > 2 else [1]
        if outcomes.positive is not None:
            scored = [outcomes.positive]
        are_alike = outcomes.weights is None and n_blocks == 1
        areas = np.empty((len(scored), n_blocks))
        for code, own in zip(scored, areas, strict=True):
            chances = np.ascontiguousarray(outcomes.answers[:, code], float)
            is_found = outcomes.y == code
            if are_alike and chances.min() >= 0 and chances.max() <= 1:
                _areas(*_sorted_with_signs(chances, is_found), blocks, self.of_precision, own)
                continue
            order = np.argsort(-chances)
            signed = (2.0 * is_found - 1) * (1 if outcomes.weights is None else outcomes.weights)
            _areas(chances[order], signed[order], blocks[order], self.of_precision, own)
        return areas.mean(axis=0)


def _sorted_with_signs(chances: np.ndarray, is_found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Falling probabilities, and ±1 for each one's class, in a third of the time of `argsort`.

    Floats from 0 to 1 order as their bits do, and leave room for one more bit.
    """
    keys = np.sort(np.abs(chances).view(np.int64) * 2 + is_found)[::-1]
    return (keys >> 1).view(float), 2.0 * (keys & 1) - 1


@kernel(error_model="numpy")
def _areas(
    chances: np.ndarray,
    weights: np.ndarray,
    blocks: np.ndarray,
    of_precision: bool,
    areas: np.ndarray,
) -> None:
    """Fill `areas` with the area without each block.

    The rows come by falling `chances`, and those of other classes have negative `weights`.
    """
    last = len(chances) - 1
    for block in range(len(areas)):
        area = found = alarms = found_before = alarms_before = 0.0
        for row in range(last + 1):
            weight = weights[row] * (blocks[row] != block)
            size = abs(weight)
            found += (size + weight) / 2
            alarms += (size - weight) / 2
            if row == last or chances[row + 1] != chances[row]:  # Tied rows are flagged together.
                if not of_precision:
                    area += (alarms - alarms_before) * (found + found_before) / 2
                elif found > 0:
                    area += (found - found_before) * found / (found + alarms)
                found_before = found
                alarms_before = alarms
        areas[block] = area / found if of_precision else area / (found * alarms)


def _of_the_others(sums: np.ndarray) -> np.ndarray:
    """For each block, the sum of all others. Subtracting its own would drown them if it is wild."""
    others = np.zeros(sums.shape)
    others[1:] += sums[:-1].cumsum(axis=0)
    others[:-1] += sums[:0:-1].cumsum(axis=0)[::-1]
    return others


def _squares(outcomes: Outcomes) -> list[np.ndarray]:
    return [(outcomes.answers - outcomes.y) ** 2]


def _distances(outcomes: Outcomes) -> list[np.ndarray]:
    return [np.abs(outcomes.answers - outcomes.y)]


def _relative_distances(outcomes: Outcomes) -> list[np.ndarray]:
    return [np.abs(outcomes.answers - outcomes.y) / np.maximum(np.abs(outcomes.y), TINY)]


def _squares_and_spread(outcomes: Outcomes) -> list[np.ndarray]:
    centred = outcomes.y - outcomes.y.mean()
    return [*_squares(outcomes), centred, centred**2]


def _r2(squares: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    variance = second - first**2
    return 1 - squares / np.where(variance > 1e-4 * second, variance, np.nan)


def _surprises(outcomes: Outcomes) -> list[np.ndarray]:
    y = outcomes.y
    right = outcomes.answers.T.take(y * len(y) + np.arange(len(y)))
    return [-np.log(np.maximum(right, TINY))]


def _brier_terms(outcomes: Outcomes) -> list[np.ndarray]:
    n_classes = outcomes.answers.shape[1]
    is_true = np.arange(n_classes)[:, None] == outcomes.y
    squares = ((outcomes.answers.T - is_true) ** 2).sum(axis=0)
    return [squares / 2 if n_classes == 2 else squares]


def _mean_share(parts: np.ndarray, wholes: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Over the classes with some `counted` weight, or 0 if there are none. A share of 0 is 0."""
    shares = parts / np.where(wholes > 0, wholes, 1)
    return shares.sum(axis=-1) / np.maximum((counted > 0).sum(axis=-1), 1)


def _accuracy(hits: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return hits.sum(axis=-1) / true.sum(axis=-1)


def _balanced_accuracy(hits: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _mean_share(hits, true, true)


def _f1(hits: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _mean_share(2 * hits, true + predicted, true + predicted)


def _precision(hits: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _mean_share(hits, predicted, true + predicted)


def _recall(hits: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return _mean_share(hits, true, true + predicted)


def _matthews(hits: np.ndarray, true: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    accuracy = _accuracy(hits, true, predicted)
    true, predicted = (own / own.sum(axis=-1, keepdims=True) for own in (true, predicted))
    spread = (1 - np.vecdot(true, true)) * (1 - np.vecdot(predicted, predicted))
    return (accuracy - np.vecdot(true, predicted)) / np.sqrt(
        np.where(spread > TINY, spread, np.inf)
    )


_loss = partial(_OfMeans, score=np.negative)

#: By the name of the scikit-learn scorer that each one equals.
OF_NUMBERS: dict[str, Formula] = {
    RMSE: _OfMeans(_squares, lambda mean: -np.sqrt(mean)),
    "neg_mean_squared_error": _loss(_squares),
    "neg_mean_absolute_error": _loss(_distances),
    "neg_mean_absolute_percentage_error": _loss(_relative_distances),
    "r2": _OfMeans(_squares_and_spread, _r2),
}
OF_CLASSES: dict[str, Formula] = {
    LOG_LOSS: _loss(_surprises),
    "neg_brier_score": _loss(_brier_terms),
    "roc_auc": _OfRanks(of_precision=False),
    "roc_auc_ovr": _OfRanks(of_precision=False),
    "average_precision": _OfRanks(of_precision=True),
    "accuracy": _OfCounts(_accuracy),
    "balanced_accuracy": _OfCounts(_balanced_accuracy),
    "matthews_corrcoef": _OfCounts(_matthews),
    "f1": _OfCounts(_f1),
    "f1_macro": _OfCounts(_f1),
    "precision": _OfCounts(_precision),
    "precision_macro": _OfCounts(_precision),
    "recall": _OfCounts(_recall),
    "recall_macro": _OfCounts(_recall),
}
