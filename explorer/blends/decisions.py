"""From probabilities to classes, in the way that a metric rewards most."""

from functools import cached_property

import numpy as np

from explorer.blends.decision_rule import Decision
from explorer.blends.evidence import BlendEvidence
from explorer.blends.scoring import Metric
from explorer.blends.thresholds import Cuts, Ratio, search

#: A class's probability is divided by its share of the rows, to one of these powers.
_POWERS = (0, 0.25, 0.5, 0.75, 1)
_MOST_CLASSES_IN_PAIRS = 10


class Tuner:
    """Finds the decision for any probabilities of the evidence's rows `inside`.

    It first learns the metric's formula from a few calls of the scorer, where it has a simple one.
    """

    def __init__(
        self, metric: Metric, evidence: BlendEvidence, inside: np.ndarray | slice = slice(None)
    ) -> None:
        self._metric = metric
        self._rows = rows = metric.rows_of(evidence, inside)
        self._weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights

    def decision(self, probabilities: np.ndarray) -> Decision:
        metric = self._metric
        if metric.threshold is None:
            return Decision()
        if not isinstance(metric.threshold, str):
            return Decision(metric.positive, metric.threshold)
        if np.count_nonzero(self._totals) < 2:
            return Decision()
        probabilities = probabilities[self._rows.kept]
        if metric.positive is not None and (len(self._totals) == 2 or metric.is_of_one_class):
            return self._by_threshold(probabilities, metric.positive)
        return self._by_gains(probabilities)

    def best_score(self, answers: np.ndarray) -> float:
        """The score of numbers, or of probabilities under their own decision."""
        if self._metric.threshold is None:
            return self._metric.score(self._rows, self._metric.floored(answers[self._rows.kept]))
        return self._score(answers[self._rows.kept], self.decision(answers))

    def false_alarms_note(self) -> str | None:
        """A warning, if flagging every row scores as well as making no mistake, as under recall."""
        metric = self._metric
        y = self._rows.y
        if metric.threshold != "auto" or metric.positive is None or np.ptp(y) == 0:
            return None
        if not self._of_classes(np.full(len(y), metric.positive)) >= self._of_classes(y):
            return None
        return (
            f"The score {metric.name}{metric.of_class} does not count false alarms, so its tuned "
            "threshold may flag most rows. Use a score that does, such as f1, or set the threshold."
        )

    def _by_threshold(self, probabilities: np.ndarray, positive: int) -> Decision:
        if not self._totals[positive]:
            return Decision()

        def score(threshold: float) -> float:
            return self._score(probabilities, Decision(positive, threshold))

        cuts = Cuts.of(probabilities[:, positive], self._rows.y == positive, self._weights)
        if self._ratio is not None:
            threshold, expected = self._ratio.best_threshold(cuts)
            # A scorer may follow the formula only in part, as one with a least precision does.
            if abs(score(threshold) - expected) <= 1e-6 * self._ratio.unit:
                return Decision(positive, threshold)
        return Decision(positive, search(cuts, score))

    def _by_gains(self, probabilities: np.ndarray) -> Decision:
        if self._gains is not None:
            return Decision(gains=self._gains)
        shares = np.where(self._totals > 0, self._totals, self._totals.max()) / self._totals.sum()
        factors = np.array([shares**-power for power in _POWERS])
        scores = self._metric.with_factors(self._rows, probabilities, factors)
        return Decision(
            gains=np.diag(factors[np.where(np.isnan(scores), -np.inf, scores).argmax()])
        )

    @cached_property
    def _totals(self) -> np.ndarray:
        """The weight of each class."""
        return np.bincount(self._rows.y, self._weights, len(np.asarray(self._metric.classes)))

    @cached_property
    def _ratio(self) -> Ratio | None:
        positive = self._metric.positive or 0
        other = 1 if positive == 0 else 0
        return Ratio.learn(
            lambda is_flagged: self._of_classes(np.where(is_flagged, positive, other)),
            self._rows.y == positive,
            self._weights,
        )

    @cached_property
    def _gains(self) -> np.ndarray | None:
        """What each outcome is worth, if the score is their sum over the rows, as a cost is."""
        y = self._rows.y
        n_classes = len(self._totals)
        perfect = self._of_classes(y)
        guesses = np.random.default_rng(0).integers(n_classes, size=len(y))
        loss = self._of_classes(guesses) - perfect

        def gain(true: int, predicted: int) -> float:
            if true == predicted or not self._totals[true]:
                return 0.0
            return (self._of_classes(np.where(y == true, predicted, y)) - perfect) / self._totals[
                true
            ]

        def fits(gains: np.ndarray) -> bool:
            return bool(np.isclose(self._weights @ gains[y, guesses], loss, rtol=1e-7, atol=0))

        # Most often a mistake's cost depends on the true class alone, which takes fewer calls.
        classes = range(n_classes)
        by_truth = np.array([gain(true, (true + 1) % n_classes) for true in classes])
        gains = np.diag(-by_truth) + by_truth[:, None]
        if fits(gains):
            return gains
        if n_classes > _MOST_CLASSES_IN_PAIRS:
            return None
        gains = np.array([[gain(true, predicted) for predicted in classes] for true in classes])
        return gains if fits(gains) else None

    def _score(self, probabilities: np.ndarray, decision: Decision) -> float:
        return self._metric.score(self._rows, probabilities, decision(probabilities))

    def _of_classes(self, predicted: np.ndarray) -> float:
        even = np.full((len(predicted), len(self._totals)), 1 / len(self._totals))
        return self._metric.score(self._rows, even, predicted)
