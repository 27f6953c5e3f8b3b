"""Cross-validation folds: the rows to learn from, and the rows held out."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from explorer.base.checks import (
    check_count,
    listed,
)

Folds = list[tuple[np.ndarray, np.ndarray]]


def given_folds(
    cv: Any, X: Any, codes: np.ndarray, groups: np.ndarray | None = None, seed: int = 0
) -> Folds | None:
    """The folds of a splitter, a list or `groups`; None if only their number is given, or none."""
    if cv is None:
        return None
    if isinstance(cv, Integral):
        count = check_count("cv", cv, 2)
        return None if groups is None else group_folds(codes, groups, count, seed)
    rows = np.arange(len(codes))
    splits = check_cv(cv).split(X, codes, *([] if groups is None else [groups]))
    try:
        return [(rows[fit], rows[held]) for fit, held in splits]
    except IndexError:
        raise ValueError(f"cv must hold positions among the {len(rows)} rows of X.") from None


def group_folds(codes: np.ndarray, groups: np.ndarray, n_folds: int, seed: int) -> Folds:
    """Folds that keep each group whole, and the classes' shares as far as that allows."""
    n_groups = len(np.unique(groups))
    if n_groups < 2:
        raise ValueError("Every row is in the same group, so no fold can hold a group out.")
    n_folds = max(2, min(n_folds, n_groups, np.bincount(codes).min()))
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    return [(fit, held) for fit, held in splitter.split(codes, codes, groups) if len(held)]


def lacking_class_note(folds: Folds | None, classes: np.ndarray, codes: np.ndarray) -> str | None:
    """A warning about folds that hold out a class of which they have no row to learn from."""
    lacking = [np.setdiff1d(codes[held], codes[fit]) for fit, held in folds or []]
    if not (count := sum(len(absent) > 0 for absent in lacking)):
        return None
    return (
        f"In {count} of the {len(lacking)} folds of cv, the rows to learn from lack a class that "
        f"is held out: {listed(classes[np.unique(np.concatenate(lacking))].tolist())}. Those rows "
        "are then all predicted wrongly, which misleads the tuning and can invert a vote. Use "
        "stratified or shuffled folds, such as cv=5 or StratifiedGroupKFold."
    )


def folds_within(rows: np.ndarray, cv: Folds | int | None, codes: np.ndarray, seed: int) -> Folds:
    """Folds that use only `rows`, as positions in the whole training set.

    A number gives shuffled, stratified folds: fewer for a small class, none if one has one row.
    """
    return list(each_fold_within(rows, cv, codes, seed))


def each_fold_within(
    rows: np.ndarray, cv: Folds | int | None, codes: np.ndarray, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`folds_within`, one at a time."""
    if isinstance(cv, list):
        for parts in cv:
            fit, held = (rows[np.isin(rows, part)] for part in parts)
            if len(fit) and len(held):
                yield fit, held
    elif cv is not None:
        counts = np.bincount(codes[rows])
        if (n_folds := min(cv, counts[counts > 0].min())) > 1:
            splitter = StratifiedKFold(n_folds, shuffle=True, random_state=seed)
            yield from ((rows[fit], rows[held]) for fit, held in splitter.split(rows, codes[rows]))
