"""Round numbers for a model to keep, where the exact ones would be somebody's own values."""

import numpy as np

_STEPS_IN_A_RANGE = 32


def round_step(size: np.ndarray | float) -> np.ndarray:
    """The largest power of two up to `size`, whose multiples are exact. For 0, it is ½."""
    return np.ldexp(0.5, np.frexp(size)[1])


def widened(low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """The two ends of ranges, each moved outwards by up to 1/32 of its range to a round number."""
    width = np.subtract(high, low)
    step = round_step(width / _STEPS_IN_A_RANGE)
    ends = np.array([np.floor(low / step) * step, np.ceil(high / step) * step])
    return np.where(width > 0, ends, [low, high])
