"""Round numbers for a model to keep, where the exact ones would be somebody's own values."""

from collections.abc import Callable

import numpy as np


def widened(low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """The ends of ranges, moved out by under a twentieth of the range and a tenth of themselves.

    >>> widened(np.array([29, 1234.5]), np.array([77, 98765.4])).tolist()
    [[29.0, 1200.0], [77.0, 99000.0]]
    """
    ends = np.array([low, high], dtype=float)
    with np.errstate(all="ignore"):
        steps = 10 ** np.floor(np.log10(np.minimum((ends[1] - ends[0]) / 20, np.abs(ends) / 10)))
        # Without the inner rounding, 0.3 / 0.1 would fall short of 3.
        lowest, highest = np.round(ends / steps, 9)
        rounded = np.array([np.floor(lowest), np.ceil(highest)]) * steps
    return np.where(np.isfinite(rounded), rounded, ends)


def to_three_digits(values: np.ndarray, way: Callable = np.round) -> np.ndarray:
    """`way` may be `np.ceil`, to round up."""
    steps = 10 ** (np.floor(np.log10(np.where(values == 0, 1, np.abs(values)))) - 2)
    return way(values / steps) * steps
