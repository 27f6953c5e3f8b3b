"""The usual other ways to combine the same models."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

from explorer.blends.calibration import each_class
from explorer.blends.evidence import BlendEvidence
from explorer.blends.greedy import greedy_weights
from explorer.blends.head_start import near_optimum
from explorer.utils.progress import Progress

_RIVAL_ROWS = 10_000
_COLUMNS_FOR_A_HEAD_START = range(60, 2_000)  # Fewer need none, and for more it costs too much.

Combine = Callable[[np.ndarray], np.ndarray]
"""From some rows' predictions to numbers or probabilities."""
Rival = Callable[[BlendEvidence, np.ndarray], Combine]
"""Learns from these rows of the evidence."""


def model_answers(evidence: BlendEvidence, outputs: np.ndarray) -> np.ndarray:
    return outputs[..., 0] if evidence.classes is None else each_class(outputs)


def plain_mean(evidence: BlendEvidence, rows: np.ndarray) -> Combine:
    return lambda predictions: model_answers(evidence, predictions.mean(axis=1))


def greedy_selection(evidence: BlendEvidence, rows: np.ndarray) -> Combine:
    weights = greedy_weights(evidence, rows)
    return lambda predictions: model_answers(evidence, np.tensordot(predictions, weights, (1, 0)))


def stacking(evidence: BlendEvidence, rows: np.ndarray) -> Combine:
    """Non-negative least squares, or a logistic regression on the probabilities."""
    inputs = evidence.predictions[rows].reshape(len(rows), -1)
    y = evidence.y[rows]
    if evidence.classes is None:
        line = LinearRegression(positive=True).fit(inputs, y, evidence.counts(rows))
        return lambda predictions: line.predict(predictions[..., 0])
    if np.ptp(y) == 0:
        return plain_mean(evidence, rows)
    model = LogisticRegression(max_iter=1000, warm_start=True)
    present, codes = np.unique(y, return_inverse=True)
    if len(present) > 2 and inputs.shape[1] in _COLUMNS_FOR_A_HEAD_START:
        model.coef_, model.intercept_ = near_optimum(inputs, codes, evidence.counts(rows))
    model.fit(inputs, y, evidence.counts(rows))
    spread = np.eye(len(evidence.classes))[model.classes_]
    return lambda predictions: (
        model.predict_proba(predictions.reshape(len(predictions), -1)) @ spread
    )


RIVALS = {"Plain mean": plain_mean, "Greedy selection": greedy_selection, "Stacking": stacking}


def cross_validate(rival: Rival, evidence: BlendEvidence, progress: Progress) -> np.ndarray:
    """The rival is fitted without the part that it predicts, as the blend is."""
    answers = []
    parts = np.unique(evidence.parts)
    for place, part in enumerate(parts):
        progress(place / len(parts), "")
        others = np.flatnonzero(evidence.parts != part)
        if len(others) > _RIVAL_ROWS:
            others = np.random.default_rng(0).choice(others, _RIVAL_ROWS, replace=False)
        answers.append(rival(evidence, others)(evidence.predictions[evidence.parts == part]))
    return np.concatenate(answers)[np.argsort(np.argsort(evidence.parts, kind="stable"))]
