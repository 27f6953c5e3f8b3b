"""What a regressor's absolute errors on test rows say of its errors on new rows.

The test rows must be exchangeable with the new ones, and unseen by the model.
"""

import math

import numpy as np

COVERAGE = 0.9


def conformal_radius(losses: np.ndarray) -> float:
    """What a new absolute error stays within with chance `COVERAGE`; infinite with too few rows."""
    rank = math.ceil(COVERAGE * (len(losses) + 1) - 1e-9)
    return float(np.sort(losses)[rank - 1]) if rank <= len(losses) else np.inf


def tolerance_bound(losses: np.ndarray, coverage: float, delta: float) -> float:
    """A value that, with probability 1 − δ, at least ``coverage`` of new losses stay within.

    It is an order statistic, so it needs no bound on the loss. Infinite if there are too few rows.
    """
    from scipy import stats  # which the `predict` command does without

    below = int(stats.binom.ppf(1 - delta, len(losses), coverage))
    return float(np.sort(losses)[below]) if below < len(losses) else np.inf
