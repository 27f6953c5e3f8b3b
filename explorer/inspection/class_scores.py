"""Any scikit-learn classifier's score for each class, such that the highest is what it predicts."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import AdaBoostClassifier

from explorer.inspection.ensembles import read_ensemble
from explorer.inspection.subject import Table


@dataclass(frozen=True)
class ClassScores:
    """``values`` has shape (rows, classes). Those that are ``shares`` lie between 0 and 1."""

    values: np.ndarray
    unit: str
    are_shares: bool


def class_scores(model: BaseEstimator, X: Table) -> ClassScores | None:
    """None if no score explains its predictions.

    Probabilities come first, but an SVC's can contradict it, and a threshold can overrule them.
    """
    predicted = predicted_codes(model, X)
    offered = list(_offered(model, X))
    for scores in offered:
        if np.all(scores.values[np.arange(len(predicted)), predicted] >= scores.values.max(axis=1)):
            return scores
    if len(model.classes_) == 2:
        return next(filter(None, (_from_threshold(each, predicted) for each in offered)), None)
    return None


def predicted_codes(model: BaseEstimator, X: Table) -> np.ndarray:
    """The position of each predicted class."""
    labels = np.asarray(model.predict(X))
    if labels.ndim != 1:
        raise ValueError("This model predicts several targets. Fit one for each.")
    return (labels[:, None] == np.asarray(model.classes_)).argmax(axis=1)


def _offered(model: BaseEstimator, X: Table) -> Iterator[ClassScores]:
    if isinstance(model, AdaBoostClassifier):  # its probabilities are all squeezed towards ½
        (last,) = deque(read_ensemble(model).rounds(X), maxlen=1)
        yield ClassScores(last.scores, "share of the vote", True)
    if hasattr(model, "predict_proba"):
        yield ClassScores(np.asarray(model.predict_proba(X)), "probability", True)
    if hasattr(model, "decision_function"):
        values = np.asarray(model.decision_function(X))
        if values.ndim == 1:
            values = np.column_stack([np.zeros(len(values)), values])
        if values.shape[1] == len(model.classes_):
            yield ClassScores(values, "the decision function", False)


def _from_threshold(scores: ClassScores, predicted: np.ndarray) -> ClassScores | None:
    """Moves a tie to where the predictions change, between the nearest scores on its two sides."""
    lead = scores.values[:, 1] - scores.values[:, 0]
    below = lead[predicted == 0].max(initial=lead.min() - 1e-9)
    above = lead[predicted == 1].min(initial=lead.max() + 1e-9)
    if below >= above:
        return None
    return replace(scores, values=scores.values - [0, (below + above) / 2])
