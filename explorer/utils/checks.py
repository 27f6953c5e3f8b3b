"""Checks of parameters, with errors that say what is allowed."""

from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

RandomSeed: TypeAlias = int | np.random.RandomState | None


class DamagedArrays(ValueError):
    """A fitted model's arrays contradict each other, which only a damaged file can cause."""


def fixed_seed(random_state: RandomSeed) -> int:
    """One integer for the whole fit, so that its steps can be repeated independently."""
    if isinstance(random_state, Integral):
        return int(random_state)
    from sklearn.utils import check_random_state  # which the `predict` command does without

    return int(check_random_state(random_state).randint(2**31))


def check_count(name: str, value: object, minimum: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
    return int(value)


def is_between(value: object, low: float, high: float) -> bool:
    """Whether `value` is a number strictly between `low` and `high`."""
    return isinstance(value, Real) and low < float(value) < high


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}; got {value!r}.")


def check_groups(groups: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise ValueError(
            f"groups needs shape ({n_rows},), one for each row; got {np.shape(groups)}."
        )
    groups = np.asarray(groups)
    is_gap = pd.isna(groups)
    if is_gap.any():  # A row without a group is a group of its own.
        codes = pd.factorize(groups)[0]
        return np.where(is_gap, len(codes) + np.arange(len(codes)), codes)
    return groups


def listed(names: list[Any], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def check_sample_weight(sample_weight: ArrayLike, n_rows: int) -> np.ndarray:
    """`sample_weight` as one non-negative float for each row."""
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight needs shape ({n_rows},); got {weights.shape}.")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError("Sample weights must be finite and not negative.")
    if not weights.any():
        raise ValueError("Sample weights must not all be zero.")
    return weights
