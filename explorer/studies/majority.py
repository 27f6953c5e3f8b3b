"""A plain majority of equally good voters whose mistakes are correlated.

Each question has its own difficulty: every voter gets it right with a chance drawn from a beta
distribution. That gives any accuracy and any correlation between two voters' mistakes, and the
number of right voters is beta-binomial, so the majority's error is exact.
"""

from typing import Any

import numpy as np
from scipy import stats

MAX_JURY = 101
# Below this the beta's parameters are too large to evaluate well, and it is a point to the eye.
_INDEPENDENT = 1e-7


def tally_chances(juries: Any, accuracy: float, correlation: float) -> np.ndarray:
    """For each jury, the chance that exactly 0, 1, … voters are right, to `MAX_JURY` at least."""
    n = np.asarray(juries)[..., None]
    tally = np.arange(max(MAX_JURY, np.max(juries)) + 1)
    if correlation < _INDEPENDENT:
        return stats.binom.pmf(tally, n, accuracy)
    if correlation == 1:
        return accuracy * (tally == n) + (1 - accuracy) * (tally == 0)
    return stats.betabinom.pmf(tally, n, *_beta_shape(accuracy, correlation))


def majority_error(juries: Any, accuracy: float, correlation: float) -> np.ndarray:
    """The chance that no more than half of the voters are right.

    Examples
    --------
    >>> from explorer.studies import majority_error
    >>> majority_error([1, 3, 25], accuracy=0.7, correlation=0).round(3).tolist()
    [0.3, 0.216, 0.017]
    """
    chances = tally_chances(juries, accuracy, correlation)
    lost = 2 * np.arange(chances.shape[-1]) <= np.asarray(juries)[..., None]
    return np.sum(chances * lost, axis=-1)


def error_floor(accuracy: float, correlation: float) -> float:
    """The error of an endless jury: the share of questions that mislead most voters.

    Examples
    --------
    >>> from explorer.studies import error_floor
    >>> error_floor(0.7, correlation=0), round(error_floor(0.7, correlation=1), 3)
    (0.0, 0.3)
    """
    if correlation < _INDEPENDENT:
        return float(1 - np.sign(accuracy - 0.5)) / 2
    if correlation == 1:
        return 1 - accuracy
    return float(stats.beta.cdf(0.5, *_beta_shape(accuracy, correlation)))


def simulate(accuracy: float, correlation: float, seed: int, n_questions: int) -> np.ndarray:
    """Whether each voter (row) is right on each question (column), hardest question first."""
    rng = np.random.default_rng(seed)
    luck = rng.random((MAX_JURY, n_questions))
    ease = np.sort(rng.random(n_questions))
    if correlation < _INDEPENDENT:
        return luck < accuracy
    if correlation == 1:
        return luck < (ease > 1 - accuracy)
    return luck < stats.beta.ppf(ease, *_beta_shape(accuracy, correlation))


def _beta_shape(accuracy: float, correlation: float) -> tuple[float, float]:
    concentration = (1 - correlation) / correlation
    return accuracy * concentration, (1 - accuracy) * concentration
