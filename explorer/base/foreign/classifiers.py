"""Any classifier, fitted on the labels that it can take, with one column of output a class."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

from explorer.base.foreign.metadata import fit_estimator
from explorer.base.foreign.nesting import deciding_chain, nested_estimators, tags_of
from explorer.base.handing_over import safe_for
from explorer.base.indexing import take_columns, take_rows

# These score the class 1 of two. On other labels a search only warns, and picks blindly.
_SCORES_OF_CLASS_1 = ("f1", "precision", "recall", "jaccard", "average_precision")
_THRESHOLDED = (FixedThresholdClassifier, TunedThresholdClassifierCV)


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """A fitted `model`, and the user's label for each column of its output."""

    model: Any
    classes: np.ndarray
    #: For a model of kernels or distances between rows: the training rows that it was fitted on.
    columns: np.ndarray | None = None

    def probabilities(self, X: Any) -> np.ndarray | None:
        """Shape (n_rows, len(classes)); None if the model gives none."""
        if not hasattr(self.model, "predict_proba"):
            return None
        shares = np.asarray(self.model.predict_proba(self._seen(X)), dtype=float)
        shares = shares.reshape(len(shares), -1)
        return np.hstack([1 - shares, shares]) if shares.shape[1] < len(self.classes) else shares

    def votes(self, X: Any) -> np.ndarray:
        """In [-1, 1]: 2p − 1, else the tanh of each class's lead in score, else ±1.

        A model with a threshold of its own has half its vote in its prediction, which then sets
        the sign.
        """
        if any(isinstance(part, _THRESHOLDED) for part in deciding_chain(self.model)):
            return (self._graded_votes(X) + self._predicted_votes(X)) / 2
        return self._graded_votes(X)

    def _graded_votes(self, X: Any) -> np.ndarray:
        if (shares := self.probabilities(X)) is not None:
            return 2 * shares - 1
        if (scores := self._scores(X)) is not None:
            return np.tanh(leads(scores))
        return self._predicted_votes(X)

    def _predicted_votes(self, X: Any) -> np.ndarray:
        own = getattr(self.model, "classes_", self.classes)
        return np.where(np.reshape(self.model.predict(self._seen(X)), (-1, 1)) == own, 1.0, -1.0)

    def _scores(self, X: Any) -> np.ndarray | None:
        if not hasattr(self.model, "decision_function"):
            return None
        scores = np.asarray(self.model.decision_function(self._seen(X)), dtype=float)
        scores = scores.reshape(len(scores), -1)
        n_classes = len(self.classes)
        shape = getattr(deciding_chain(self.model)[-1], "decision_function_shape", None)
        if n_classes > 2 and shape == "ovo":
            return _from_duels(scores, n_classes)
        return scores if scores.shape[1] == n_classes or n_classes == 2 else None

    def _seen(self, X: Any) -> Any:
        return safe_for(self.model, X) if self.columns is None else take_columns(X, self.columns)


def fit_classifier(
    classifier: Any,
    X: Any,
    y: np.ndarray,
    rows: np.ndarray,
    sample_weight: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> FittedClassifier:
    """Fit a clone on the `rows` of all the other arguments.

    It gets the user's labels, which its own parameters may name. If it refuses them, as XGBoost
    does, it gets 0, 1, … as in `VotingClassifier`.
    """
    columns = rows if tags_of(classifier).input_tags.pairwise else None
    X, y = take_rows(X, rows), y[rows]
    if columns is not None:
        X = take_columns(X, columns)
    metadata = [None if given is None else given[rows] for given in (sample_weight, groups)]
    classes, codes = np.unique(y, return_inverse=True)

    def on_labels() -> FittedClassifier:
        model = fit_estimator(classifier, X, y, *metadata)
        return FittedClassifier(model, np.asarray(getattr(model, "classes_", classes)), columns)

    def on_codes() -> FittedClassifier:
        model = fit_estimator(classifier, X, codes, *metadata)
        if not hasattr(model, "classes_"):
            model.classes_ = np.arange(len(classes))
        return FittedClassifier(model, classes[np.asarray(model.classes_, np.intp)], columns)

    if classes.tolist() == list(range(len(classes))):
        return on_labels()
    first, second = on_labels, on_codes
    if 1 not in classes.tolist() and _scores_class_1(classifier):
        first, second = second, first
    try:
        return first()
    except (ValueError, TypeError) as refusal:
        try:
            return second()
        except (ValueError, TypeError) as error:
            if str(error) != str(refusal):
                refusal.add_note(f"With the classes numbered from 0, or not: {error}")
            raise refusal from None


def _scores_class_1(classifier: Any) -> bool:
    scorings = [getattr(part, "scoring", None) for part in nested_estimators(classifier)]
    for scoring in scorings:
        if isinstance(scoring, dict):
            scoring = list(scoring.values())
        names = scoring if isinstance(scoring, list | tuple | set) else [scoring]
        if any(name in _SCORES_OF_CLASS_1 for name in names):
            return True
    return False


def _from_duels(duels: np.ndarray, n_classes: int) -> np.ndarray:
    """From a score for each pair of classes to each class's wins, as `SVC` counts them.

    The summed scores, squashed to under a third of a win, settle ties.
    """
    pairs = np.array(list(combinations(range(n_classes), 2)))
    first, second = np.eye(n_classes)[pairs.T]
    confidence = duels @ (first - second)
    wins = (duels >= 0) @ first + (duels < 0) @ second
    return wins + confidence / (3 * (np.abs(confidence) + 1))


def leads(scores: np.ndarray) -> np.ndarray:
    """How far each class's score is ahead of its best rival's."""
    if scores.shape[1] == 1:
        return np.hstack([-scores, scores])
    second, best = np.sort(scores, axis=1)[:, -2:].T[..., None]
    return scores - np.where(scores == best, second, best)
