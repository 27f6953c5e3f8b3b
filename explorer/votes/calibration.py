"""Probabilities from votes: a sigmoid with no offset, so that they agree with the predictions."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

_LOG_SLOPES = (-5.0, 5.0)


def probabilities(scores: np.ndarray, slope: float) -> np.ndarray:
    """From scores of shape (n_problems, n_rows) to probabilities of shape (n_rows, n_classes)."""
    return softmax(slope * _logits(scores), axis=0).T


def fit_slope(scores: np.ndarray, codes: np.ndarray, row_weights: np.ndarray) -> float:
    """The slope of least log loss. As in Platt's method, softened targets keep it finite."""
    logits = _logits(scores)
    logits = logits - logits.max(axis=0)
    doubt = len(logits) / (len(codes) + len(logits))
    target = (1 - doubt) * logits[codes, np.arange(len(codes))] + doubt * logits.mean(axis=0)

    def loss(log_slope: float) -> float:
        slope = np.exp(log_slope)
        return row_weights @ (np.log(np.exp(slope * logits).sum(axis=0)) - slope * target)

    return float(np.exp(minimize_scalar(loss, bounds=_LOG_SLOPES, method="bounded").x))


def _logits(scores: np.ndarray) -> np.ndarray:
    return scores if len(scores) > 1 else np.vstack([np.zeros_like(scores), scores])
