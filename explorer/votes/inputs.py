"""What every classifier here does first: labels, row weights and folds."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite

Folds = list[tuple[np.ndarray, np.ndarray]]


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    require_two_classes(classes)
    return classes, codes


def require_two_classes(classes: np.ndarray) -> None:
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no rows"
        raise ValueError(f"The training set has {found}. Add rows of at least two classes.")


def problem_signs(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Labels ±1 of shape (n_problems, n_rows): one problem for two classes, else one per class."""
    positive = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(codes == positive[:, None], 1.0, -1.0)


def winners(scores: np.ndarray) -> np.ndarray:
    """The class chosen by scores of shape (n_problems, ...). A tie goes to the first class."""
    return (scores[0] > 0).astype(np.intp) if len(scores) == 1 else scores.argmax(axis=0)


def fixed_seed(random_state: Any) -> int:
    """One integer for the whole fit, so that its steps can be repeated independently."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
    return int(value)


def is_between(value: Any, low: float, high: float) -> bool:
    """Whether `value` is a number strictly between `low` and `high`."""
    return isinstance(value, Real) and low < float(value) < high


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}; got {value!r}.")


def given_folds(cv: Any, X: Any, codes: np.ndarray) -> Folds | None:
    """The folds of a splitter or a list; None if `cv` only gives their number, or is None."""
    if cv is None:
        return None
    if isinstance(cv, Integral):
        check_count("cv", cv, 2)
        return None
    rows = np.arange(len(codes))
    try:
        return [(rows[fit], rows[held]) for fit, held in check_cv(cv).split(X, codes)]
    except IndexError:
        raise ValueError(f"cv must hold positions among the {len(rows)} rows of X.") from None


def stratified_folds(codes: np.ndarray, n_folds: int, seed: int) -> Folds:
    """Shuffled folds: fewer if a class is smaller than `n_folds`, none if a class has one row."""
    n_folds = min(n_folds, np.unique(codes, return_counts=True)[1].min())
    if n_folds < 2:
        return []
    return list(StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(codes, codes))


def folds_within(rows: np.ndarray, cv: Folds | int | None, codes: np.ndarray, seed: int) -> Folds:
    """Folds that use only `rows`, as positions in the whole training set."""
    if cv is None:
        return []
    if not isinstance(cv, list):
        folds = stratified_folds(codes[rows], cv, seed)
        return [(rows[fit], rows[held]) for fit, held in folds]
    folds = [(np.intersect1d(fit, rows), np.intersect1d(held, rows)) for fit, held in cv]
    return [(fit, held) for fit, held in folds if len(fit) and len(held)]


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]
