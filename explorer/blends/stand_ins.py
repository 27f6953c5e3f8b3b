"""A scorer asks a model for its predictions. These stand in for one, with predictions in hand."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


class GivenNumbers(RegressorMixin, BaseEstimator):
    def __init__(self, X: Any, numbers: np.ndarray) -> None:
        self.X = X
        self.numbers = numbers

    def predict(self, X: Any) -> np.ndarray:
        _require_same(X, self.X)
        return self.numbers


class GivenClasses(ClassifierMixin, BaseEstimator):
    """`predicted` holds positions in `classes_`."""

    was_asked_for_classes = False

    def __init__(
        self, X: Any, probabilities: np.ndarray, predicted: np.ndarray, classes_: np.ndarray
    ) -> None:
        self.X = X
        self.probabilities = probabilities
        self.predicted = predicted
        self.classes_ = classes_

    def predict(self, X: Any) -> np.ndarray:
        _require_same(X, self.X)
        self.was_asked_for_classes = True
        return self.classes_[self.predicted]

    def predict_proba(self, X: Any) -> np.ndarray:
        _require_same(X, self.X)
        return self.probabilities


def _require_same(asked: Any, given: Any) -> None:
    if asked is not given:
        raise ValueError("a blend's scorer must predict the very X that it is given.")
