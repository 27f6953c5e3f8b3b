"""From any signed weights to a posterior Q over the n voters and their n opposites.

The PAC-Bayes bounds hold for every Q at once, so it does not matter how the weights were chosen.
Any Q whose difference Q⁺ − Q⁻ is a positive multiple of the weights has their vote.
"""

import numpy as np
from scipy.special import rel_entr

from explorer.votes.bounds import formulas

_ROUNDING = 1e-12


def box_use(weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The largest |w_k|/P_k in each row: at most 1 inside the prior's box, and possibly endless."""
    with np.errstate(divide="ignore", over="ignore"):
        ratios = np.divide(np.abs(weights), prior, out=np.zeros(weights.shape), where=weights != 0)
    return ratios.max(axis=-1)


def is_outside(weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return box_use(weights, prior) > 1 + _ROUNDING


def as_posterior(weights: np.ndarray) -> np.ndarray:
    """Q⁺ − Q⁻ for each row: the weights as they are, or scaled down until Σ|w| = 1."""
    sizes = np.abs(weights).sum(axis=-1, keepdims=True)
    return weights / np.where(sizes > 1 + _ROUNDING, sizes, 1)


def divergence(weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """K for each row of weights with Σ|w| ≤ 1. It is endless if a voter with no prior has weight.

    Inside the box, Q is the paper's aligned posterior. Outside, it is the one nearest the prior.
    """
    values = formulas.divergence(weights, prior)
    for row in np.flatnonzero(is_outside(weights, prior)):
        values[row] = _least_divergence(weights[row], prior)
    return values


def _least_divergence(weights: np.ndarray, prior: np.ndarray) -> float:
    """A voter and its opposite hold √(w² + c²P²) together, with the c that makes the total 1."""
    low, high = 0.0, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        if np.hypot(weights, middle * prior).sum() <= 1:
            low = middle
        else:
            high = middle
    masses = np.hypot(weights, low * prior)
    halves = np.maximum([masses + weights, masses - weights], 0) / 2
    return float(rel_entr(halves, prior / 2).sum())
