"""From the `cv` parameter to folds: the rows to learn from, and the rows held out."""

from collections.abc import Iterable, Iterator
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import model_selection

from explorer.datasets.folding import Fold, IndependentRows
from explorer.utils.checks import check_count, listed

Folds = list[Fold]

#: These know nothing of groups or time.
PLAIN_SPLITTERS = (
    model_selection.KFold,
    model_selection.StratifiedKFold,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedShuffleSplit,
    model_selection.LeaveOneOut,
    model_selection.LeavePOut,
)


def fold_count(estimator: Any, needs_folds: bool = True) -> int | None:
    """The number of folds that its `cv` asks for. None for a splitter, a list or no folds."""
    cv = estimator.cv
    if cv is None and needs_folds:
        raise ValueError("cv must be a number of folds, a splitter or a list; got None.")
    if isinstance(cv, IndependentRows):
        if cv.n_folds == 0 and not needs_folds:
            return None
        usual = signature(type(estimator)).parameters["cv"].default
        cv = usual if cv.n_folds is None else cv.n_folds
    return check_count("cv", cv, 2) if isinstance(cv, Integral) else None


def given_folds(
    cv: Any, X: Any, y: np.ndarray, groups: np.ndarray | None, usable: np.ndarray
) -> Folds:
    """The folds of a splitter or a list, checked, and without the rows that are not `usable`."""
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(f"cv must be a number of folds, a splitter or a list; got {cv!r}.")
    splits = cv
    if type(cv) in PLAIN_SPLITTERS and len(usable) < len(y):
        # A stratified splitter would read the labels of the rows that certify a model.
        splits = ((usable[fit], usable[held]) for fit, held in cv.split(usable, y[usable]))
    elif hasattr(cv, "split"):
        splits = cv.split(X, y) if groups is None else cv.split(X, y, groups)
    folds = [_checked(fold, len(y)) for fold in splits]
    if not folds:
        raise ValueError("cv holds no folds. Give a list, as a generator can be read only once.")
    return folds if len(usable) == len(y) else list(folds_within(usable, folds))


def folds_within(rows: np.ndarray, folds: Iterable[Fold]) -> Iterator[Fold]:
    """Each fold with only these `rows`, unless that leaves a side empty."""
    for sides in folds:
        fit, held = (rows[np.isin(rows, side)] for side in sides)
        if len(fit) and len(held):
            yield fit, held


def stratified_folds(
    rows: np.ndarray, codes: np.ndarray, n_folds: int, seed: int
) -> Iterator[Fold]:
    """Shuffled folds of `rows`: fewer for a small class, and none if a class has one row."""
    counts = np.bincount(codes[rows])
    if (n_folds := min(n_folds, counts[counts > 0].min())) > 1:
        splitter = model_selection.StratifiedKFold(n_folds, shuffle=True, random_state=seed)
        yield from ((rows[fit], rows[held]) for fit, held in splitter.split(rows, codes[rows]))


def lacking_class_note(folds: Folds | None, classes: np.ndarray, codes: np.ndarray) -> str | None:
    """A warning about folds that hold out a class of which they have no row to learn from."""
    lacking = [np.setdiff1d(codes[held], codes[fit]) for fit, held in folds or []]
    if not (count := sum(len(absent) > 0 for absent in lacking)):
        return None
    return (
        f"In {count} of the {len(lacking)} folds of cv, the rows to learn from lack a class that "
        f"is held out: {listed(classes[np.unique(np.concatenate(lacking))].tolist())}. Those rows "
        "are then all predicted wrongly, which misleads the tuning and can invert a vote. Add "
        "rows of that class, or use stratified folds if the rows are independent."
    )


def _checked(fold: Any, n_rows: int) -> Fold:
    try:
        fit, held = (np.arange(n_rows)[np.asarray(side)] for side in fold)
    except (IndexError, TypeError, ValueError):
        fit = held = np.empty(0, np.intp)
    if not (fit.size and held.size):
        raise ValueError(
            f"Each fold in cv must be two non-empty lists of row positions below {n_rows}."
        )
    if np.isin(held, fit).any():
        raise ValueError("A fold of cv holds out rows that it also learns from.")
    return fit, held
