"""Any scikit-learn scorer, applied to predictions that are already made."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from explorer.base.indexing import take_rows
from explorer.blends.evidence import Evidence
from explorer.blends.rows import Training

LOG_LOSS, RMSE = "neg_log_loss", "neg_root_mean_squared_error"
_ON_LOGS = ("squared_log_error", "_deviance")
_TINY = np.finfo(float).eps


class Metric:
    """A score, the higher the better, of probabilities (rows x classes) or of numbers."""

    def __init__(self, scoring: Any, classes: np.ndarray | None) -> None:
        if scoring is None:
            scoring = RMSE if classes is None else LOG_LOSS
        if not (callable(scoring) or (isinstance(scoring, str) and scoring in get_scorer_names())):
            usual = "r2, neg_mean_absolute_error" if classes is None else "roc_auc, accuracy, f1"
            raise ValueError(
                f"scoring must be a scikit-learn scorer or the name of one, such as {usual}; got "
                f"{scoring!r}. sklearn.metrics.get_scorer_names() lists them."
            )
        if scoring == "roc_auc" and classes is not None and len(classes) > 2:
            scoring = "roc_auc_ovr"
        self.scoring, self.classes = scoring, classes
        self.name = scoring if isinstance(scoring, str) else _name_of(scoring)
        self.reads_rows = not type(get_scorer(scoring)).__module__.startswith("sklearn.metrics")
        self._takes_weights = True
        # "f1" and its like score the class 1, which is then the second class, whatever its label.
        if isinstance(scoring, str) and classes is not None and 1 not in classes.tolist():
            self.classes = np.arange(len(classes))

    def least(self, y: np.ndarray) -> float:
        """The lowest prediction allowed. A logarithmic error or a deviance needs positive ones."""
        return max(y.min(), 1e-3 * y.mean()) if self.name.endswith(_ON_LOGS) else -np.inf

    def __call__(self, answers: np.ndarray, evidence: Evidence, inside: Any = slice(None)) -> float:
        """The score of `answers` for the evidence's rows `inside`."""
        weights = None if evidence.weights is None else evidence.weights[inside]
        X = None
        if self.reads_rows and evidence.X is not None:
            X = take_rows(evidence.X, np.arange(len(evidence.y))[inside])
        return self._score(answers, X, evidence.y[inside], weights)

    def try_out(self, training: Training) -> None:
        """Fail now, and not once the models are fitted, if the scorer does not suit the target."""
        rows = training.rows[:200]
        if self.classes is not None:
            rows = np.union1d(rows, np.unique(training.y, return_index=True)[1])
        y = training.y[rows]
        answers = y if self.classes is None else np.eye(len(self.classes))[y]
        X = take_rows(training.X, rows) if self.reads_rows else None
        try:
            self._score(answers, X, y, None)
        except (AttributeError, ValueError) as error:
            raise ValueError(f"scoring={self.name!r} does not suit this target: {error}") from error

    def _score(self, answers: np.ndarray, X: Any, y: np.ndarray, weights: Any) -> float:
        # The two defaults are ten times as quick this way, and allow rows that lack a class.
        if self.scoring == LOG_LOSS and self.classes is not None:
            right = answers[np.arange(len(y)), y]
            return float(np.average(np.log(np.maximum(right, _TINY)), weights=weights))
        if self.scoring == RMSE and self.classes is None:
            return -float(np.sqrt(np.average((answers - y) ** 2, weights=weights)))
        X = np.empty((len(y), 0)) if X is None else X
        model: _Answers = _Numbers(X, np.maximum(answers, self.least(y)))
        if self.classes is not None:
            model, y = _Probabilities(X, answers, self.classes), self.classes[y]
        scorer = get_scorer(self.scoring)
        if weights is not None and self._takes_weights:
            try:
                return float(scorer(model, X, y, sample_weight=weights))
            except TypeError:
                self._takes_weights = False
                warnings.warn(
                    f"The scorer {self.name} takes no sample_weight, so it counts rows equally.",
                    stacklevel=2,
                )
        return float(scorer(model, X, y))


def _name_of(scorer: Any) -> str:
    function = getattr(scorer, "_score_func", scorer)
    sign = "neg_" if getattr(scorer, "_sign", 1) < 0 else ""
    return sign + getattr(function, "__name__", type(function).__name__)


class _Answers(BaseEstimator):
    """Stands in for a fitted model, on the one table whose predictions it has."""

    def __init__(self, X: Any, answers: np.ndarray, classes_: Any = None) -> None:
        self.X, self.answers, self.classes_ = X, answers, classes_

    def _given(self, X: Any) -> np.ndarray:
        if X is not self.X:
            raise ValueError("a blend's scorer must predict the very X that it is given.")
        return self.answers


class _Numbers(RegressorMixin, _Answers):
    def predict(self, X: Any) -> np.ndarray:
        return self._given(X)


class _Probabilities(ClassifierMixin, _Answers):
    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self._given(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._given(X)
