"""The half of a blend that predicts. It imports neither scikit-learn nor SciPy.

The estimators inherit from it. The `predict` command opens a default blend's file as this half
alone (see `model_files.halves`), which has only the attributes in `_predicts_from`.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from explorer.base.indexing import take_rows
from explorer.base.tables import gate_of, in_training_order
from explorer.blends.decision_rule import Decision
from explorer.blends.intervals import Errors
from explorer.blends.moments import blocks
from explorer.blends.period import PeriodWeights


class BlendPredictor:
    _predicts_from: ClassVar[tuple[str, ...]] = (
        "feature_names_in_",
        "_gate",
        "_models",
        "weights_",
        "intercept_",
        "_period_weights",
        "_scoring_terms",
    )

    weights_: np.ndarray
    intercept_: np.ndarray
    _models: Any
    _scoring_terms: dict[str, Any]
    _period_weights: PeriodWeights | None = None

    def _answers(self, X: Any) -> np.ndarray:
        """The numbers, or the probabilities (rows x classes)."""
        table = self._read_rows(X)
        cells = max(self.weights_.size * self.intercept_.size, min(np.prod(table.shape[1:]), 100))
        answers = []
        for rows in blocks(np.arange(table.shape[0]), int(cells)):
            some = table if len(rows) == table.shape[0] else take_rows(table, rows)
            answers.append(self._combined(self._outputs_in_use(some), some))
        return np.concatenate(answers)

    def _outputs_in_use(self, table: Any) -> np.ndarray:
        return self._models.outputs(table, self._models_in_use())

    def _models_in_use(self) -> np.ndarray:
        within = self._period_weights
        return (self.weights_ != 0) | (within is not None and within.weights != 0)

    def _combined(self, outputs: np.ndarray, table: Any) -> np.ndarray:
        """The `_answers` for the models' `outputs` on the rows of `table`."""
        answers = self._finished(_weighted(outputs, self.weights_, self.intercept_))
        if (within := self._period_weights) is not None:
            is_within = within.period.holds(self._models.encoders[0].preprocessor.read(table))
            sums = _weighted(outputs[is_within], within.weights, within.intercept)
            answers[is_within] = (within.calibration or self._finished)(sums)
        return answers

    def _finished(self, sums: np.ndarray) -> np.ndarray:
        """From weighted sums (rows x outputs) to numbers or probabilities."""
        raise NotImplementedError

    def _decided(self, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """With the positions of the predicted classes, if there are classes."""
        return answers, None

    def _features(self, X: Any) -> Any:
        """Rows from the reader need no more. An estimator checks whatever it is given."""
        return in_training_order(self, X)

    def _read_rows(self, X: Any) -> Any:
        """The `_features`, typed once for all the encoders. Warns of unfamiliar rows."""
        table = self._features(X)
        gate = gate_of(self)
        return table if gate is None else gate.read(table)


class ClassPredictor(BlendPredictor):
    _predicts_from = (
        *BlendPredictor._predicts_from,
        "classes_",
        "_calibration",
        "_decision",
        "pos_label_",
        "threshold",
        "threshold_",
    )

    classes_: np.ndarray
    pos_label_: Any
    threshold: float | str | None
    threshold_: float | None
    _calibration: Callable[[np.ndarray], np.ndarray]
    _decision: Decision

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities of shape (n_rows, n_classes)."""
        return self._answers(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The positive class from `threshold_` on, and otherwise the most probable other class."""
        probabilities = self.predict_proba(X)
        if self.threshold_ != self._threshold_in_use():
            raise ValueError(
                "threshold_ was assigned, but the blend's scores and bounds are those of its own. "
                f"Use blend.reweigh(threshold={self.threshold_!r}), or fit with that threshold."
            )
        return self.classes_[self._decision(probabilities)]

    def _threshold_in_use(self) -> float | None:
        if self._decision.threshold is None and len(self.classes_) == 2:
            return 0.5
        return self._decision.threshold

    def _finished(self, sums: np.ndarray) -> np.ndarray:
        return self._calibration(sums)

    def _decided(self, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return answers, self._decision(answers)


class NumberPredictor(BlendPredictor):
    _predicts_from = (*BlendPredictor._predicts_from, "coverage", "_errors")

    coverage: float
    _errors: Errors

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The weighted sum of the models' predictions, plus `intercept_`.

        With folds in time, rows dated within the training period have weights of their own.
        """
        return self._answers(X)

    def predict_interval(
        self, X: ArrayLike, coverage: float | None = None, *, extrapolate: bool = False
    ) -> np.ndarray:
        """The two ends (rows x 2) of intervals that hold about `coverage` of new targets.

        They are cross-conformal, from the out-of-fold errors. New rows must be drawn as the
        training rows were, with no drift. The coverage is then approximate, and is an average over
        rows: it is not promised for any one row or group. Rows that `predict` warns of, as beyond
        the training rows, get an infinite interval. With `extrapolate` they get one of the usual
        width, for which nothing vouches.
        """
        predicted = self.predict(X)
        ends = self._errors.around(predicted, self.coverage if coverage is None else coverage)
        if not extrapolate:
            gate = gate_of(self)
            if gate is not None:
                ends[gate.unfamiliar(self._features(X)).rows] = -np.inf, np.inf
        return ends

    def _finished(self, sums: np.ndarray) -> np.ndarray:
        return np.maximum(sums[:, 0], self._scoring_terms["least"])


def _weighted(outputs: np.ndarray, weights: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    return np.einsum("rko,k->ro", outputs, weights) + intercept
