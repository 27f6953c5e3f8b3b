"""Cross-validation folds, and their restriction to a sample of a large table."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

Fold = tuple[np.ndarray, np.ndarray]


def make_folds(
    cv: Any, X: np.ndarray, y: np.ndarray, rng: np.random.RandomState, max_rows: int
) -> list[Fold]:
    """(fit, held-out) positions that use at most `max_rows` rows, drawn at random.

    `cv` is a number of shuffled folds, a scikit-learn splitter, or a list of folds.
    """
    shuffled = rng.permutation(len(y))
    sample = shuffled[:max_rows]
    if isinstance(cv, Integral):
        if cv < 2:
            raise ValueError(f"cv must be 2 or more, or a list of folds; got {cv!r}.")
        parts = np.array_split(sample, min(int(cv), len(sample)))
        return [(np.setdiff1d(sample, held_out), np.sort(held_out)) for held_out in parts]

    folds = [_check_fold(fold, len(y)) for fold in _listed(cv, X, y)]
    if not folds:
        raise ValueError("cv holds no folds. Give a list, as a generator can be read only once.")
    if len(y) <= max_rows:
        return folds
    kept = np.argsort(shuffled) < max_rows
    # A side that the sample misses is small, so it can stay whole.
    return [
        (
            fit[kept[fit]] if kept[fit].any() else fit,
            held_out[kept[held_out]] if kept[held_out].any() else held_out,
        )
        for fit, held_out in folds
    ]


def _listed(cv: Any, X: np.ndarray, y: np.ndarray) -> Iterable:
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(f"cv must be a number of folds, a splitter or a list; got {cv!r}.")
    return cv.split(X, y) if hasattr(cv, "split") else cv


def _check_fold(fold: Any, n_rows: int) -> Fold:
    try:
        fit, held_out = (np.arange(n_rows)[np.asarray(side)] for side in fold)
    except (IndexError, TypeError, ValueError):
        fit = held_out = np.empty(0)
    if not (fit.size and held_out.size):
        raise ValueError(
            f"Each fold in cv must be two non-empty lists of row positions below {n_rows}."
        )
    return fit, held_out
