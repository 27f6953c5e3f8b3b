"""Training and test rows, tuning folds and samples: at random, by group or in time order."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from explorer.datasets.dependence import Dependence, find_dependence
from explorer.datasets.doubts import table_doubts
from explorer.datasets.folding import (
    IndependentRows,
    TableFolds,
    dependent_folds,
    keep_groups_apart,
    learnable,
    time_folds,
)
from explorer.reading.dataset import Dataset, quoted
from explorer.reading.extra_columns import LostRows, recall_aside

SPLITS = ("auto", "random", "group", "time")
Split = tuple[np.ndarray, np.ndarray]

_dependences: WeakKeyDictionary[Dataset, Dependence] = WeakKeyDictionary()


def split_rows(
    data: Dataset,
    test_fraction: float = 0.5,
    *,
    by: str = "auto",
    column: str | None = None,
    seed: int = 0,
) -> Split:
    """Positions of the training rows and of the test rows.

    "auto" does what suits the table. Copies of a row and the rows of a repeating identifier stay
    on one side, the latest rows are the test if the target moves with a date, and otherwise it is
    "random". That keeps the classes' shares, and every class has a training row. "group" keeps rows
    with the same value of `column` on one side. Both return the rows shuffled. "time" tests on the
    latest rows, returns them in time order and never cuts between equal times; rows without a
    time are on neither side.

    >>> from explorer import load_dataset
    >>> train, test = split_rows(load_dataset("iris"), 0.2)
    >>> len(train), len(test)
    (120, 30)
    """
    _check_kind(by, column)
    if not 0 < test_fraction < 1:
        raise ValueError(f"test_fraction must be between 0 and 1; got {test_fraction!r}.")
    n_rows = len(data.y)
    if n_rows < 2:
        raise ValueError(f"A split needs at least 2 rows; got {n_rows}.")
    rng = np.random.default_rng(seed)
    dependence = dependence_under(data, by, column)
    if dependence.is_independent:
        n_test = int(np.clip(np.ceil(round(n_rows * test_fraction, 9)), 1, n_rows - 1))
        train, test = _draw(data, n_rows - n_test, rng)
        if not len(test):
            raise ValueError("Every class has a single row, so none is left to test on.")
        return train, test

    groups, times, classes = dependence.groups, dependence.times, _strata(data)
    ranks = groups if times is None else times
    assert ranks is not None
    if ranks.max() < 1:
        raise ValueError(f"A split by {by} needs at least two different values in {column!r}.")
    # An unlucky order of the groups can leave a class out of training.
    for _ in range(50 if times is None else 1):
        if times is None:
            train, test = _cut(rng.permutation(ranks.max() + 1)[ranks], 1 - test_fraction)
        else:
            train, test = _cut(times, 1 - test_fraction)
            if by == "auto":  # Nobody chose to lose the rows without a date.
                train = np.concatenate([np.flatnonzero(times < 0), train])
            train, test = keep_groups_apart(train, test, groups, seed)
        if len(np.unique(classes[train])) >= min(2, classes.max() + 1):
            if times is None:
                return rng.permutation(train), rng.permutation(test)
            return train, test
    how = f"Split by {by} on {column!r}"
    if by == "auto":
        how = f"In a split that must {dependence.rule}"
    raise ValueError(
        f"{how}, the training rows hold only the class {quoted([data.y.iloc[train[0]]])}. Use a "
        "smaller test share, another column or a random split."
    )


def tuning_folds(
    data: Dataset,
    train: np.ndarray,
    *,
    by: str = "auto",
    column: str | None = None,
    seed: int = 0,
    n_folds: int = 10,
) -> TableFolds | None:
    """(fit, held-out) positions within `train` that follow the split.

    None where an estimator's own folds will do: for a random split, and under "auto" for a table
    with no repeating identifier and no date that matters.

    By group, a fold holds out whole groups. By time, the later half of the rows is held out block
    by block, each predicted from all the rows before it. There are fewer folds when groups or
    times are few, or when a fold would be fitted on one class.

    >>> from explorer import load_dataset
    >>> data, how = load_dataset("haberman"), {"by": "group", "column": "operation_year"}
    >>> train, _ = split_rows(data, 0.3, **how)
    >>> len(tuning_folds(data, train, n_folds=3, **how))
    3
    """
    dependence = dependence_under(data, by, column).take(np.asarray(train))
    if not dependence.is_beyond_twins:
        return None
    if n_folds < 2:
        raise ValueError(f"n_folds must be at least 2; got {n_folds!r}.")
    classes = _strata(data)[train]
    if by == "auto":
        folds = dependent_folds(dependence, classes, n_folds, seed)
    elif dependence.times is not None:
        folds = time_folds(dependence.times, n_folds)
    else:
        folds = _unstratified_group_folds(np.asarray(dependence.groups), n_folds, seed)
    if not (folds := learnable(folds, classes)):
        need = f"have too few different values of {column!r} to tune by {by}"
        if by == "auto":
            need = f"are too few for folds that {dependence.rule}"
        raise ValueError(
            f"The training rows {need}. Use a smaller test share, another column or a random split."
        )
    return TableFolds(folds, dependence)


def cv_under(data: Dataset, train: np.ndarray, **split: Any) -> Any:
    """An estimator's `cv` for the keywords of `tuning_folds`. None if its own will do."""
    if split.get("by") == "random":
        return IndependentRows(split.get("n_folds"))
    return tuning_folds(data, train, **split)


def dependence_under(data: Dataset, by: str = "auto", column: str | None = None) -> Dependence:
    """What a split of this kind keeps together or in order."""
    _check_kind(by, column)
    if by == "auto":
        if data not in _dependences:
            aside = data.aside
            if aside.empty:  # X may be from another Dataset, which did set columns aside.
                with suppress(LostRows):
                    aside = recall_aside(data.X)
            _dependences[data] = find_dependence(data.X, *_target(data), aside)
        return _dependences[data]
    if by == "random":
        return Dependence()
    assert column is not None
    if by == "group":
        return Dependence(_group_codes(data, column), has_subjects=True)
    return Dependence(times=_time_ranks(data, column), time_column=column)


def rule_under(data: Dataset, by: str = "auto", column: str | None = None) -> str:
    """The end of "The folds …" for a split of this kind. Empty if the rows are shuffled."""
    if by == "group":
        return f"keep together the rows of each {quoted([column])}"
    if by == "time":
        return f"follow time, by {quoted([column])}"
    return dependence_under(data, by, column).rule


def split_note(rule: str, has_test_rows: bool, remedy: str) -> str:
    """Tells of a `rule` that the table itself settled, and how to have another."""
    parts = "folds and test rows" if has_test_rows else "folds"
    return f"The {parts} {rule}. To overrule this, {remedy}."


def doubts_about(data: Dataset, of_columns: bool = True) -> list[str]:
    """The warnings that an estimator would give, with the table's own columns and rows."""
    X = data.X if of_columns else None
    return list(table_doubts(X, *_target(data), dependence_under(data)))


def sample_rows(data: Dataset, max_rows: int, seed: int = 0) -> Dataset:
    """At most `max_rows` rows in their original order, keeping the classes' shares.

    >>> from explorer import load_dataset
    >>> sample_rows(load_dataset("iris"), 30).y.value_counts().tolist()
    [10, 10, 10]
    """
    if max_rows < 1:
        raise ValueError(f"max_rows must be at least 1; got {max_rows!r}.")
    if len(data.y) <= max_rows:
        return data
    # Four rows of a rare class leave two on each side of an even split.
    rows = _draw(data, max_rows, np.random.default_rng(seed), at_least=4)[0][:max_rows]
    kind = "stratified" if data.task == "classification" else "random"
    note = f"Using a {kind} sample of {len(rows):,} of the {len(data.y):,} rows (seed {seed})."
    return replace(data.take(np.sort(rows)), notes=[*data.notes, note], is_sample=True)


def _check_kind(by: str, column: str | None) -> None:
    if by not in SPLITS:
        raise ValueError(f"A split is by one of {quoted(list(SPLITS))}; got {by!r}.")
    if by in ("group", "time") and column is None:
        raise ValueError(f"A split by {by} needs the column that holds each row's {by}.")


def _target(data: Dataset) -> tuple[np.ndarray, bool]:
    """As numbers, and whether those stand for classes."""
    if data.task == "regression":
        return data.y.to_numpy(float), False
    return _strata(data), True


def _strata(data: Dataset) -> np.ndarray:
    """Classes numbered by first appearance, so that renaming them changes no split."""
    if data.task == "regression":
        return np.zeros(len(data.y), dtype=int)
    return pd.factorize(data.y)[0]


def _draw(data: Dataset, size: int, rng: np.random.Generator, at_least: int = 1) -> Split:
    """A stratified draw and the rest. Unlike scikit-learn's, it accepts a class of one row."""
    strata = _strata(data)
    counts = np.bincount(strata)
    exact = counts * size / len(strata)
    floor = np.minimum(counts, max(1, min(at_least, size // len(counts))))
    quota = np.maximum(exact.astype(int), floor)
    while quota.sum() < size:
        quota[np.argmax(exact - quota)] += 1
    while quota.sum() > size and (quota > floor).any():
        quota[np.argmax(np.where(quota > floor, quota - exact, -np.inf))] -= 1
    shuffled = rng.permutation(len(strata))
    place_in_class = pd.Series(shuffled).groupby(strata[shuffled]).cumcount().to_numpy()
    drawn = place_in_class < quota[strata[shuffled]]
    return rng.permutation(shuffled[drawn]), rng.permutation(shuffled[~drawn])


def _group_codes(data: Dataset, column: str) -> np.ndarray:
    """Each row's group, from 0. A row without one is a group of its own."""
    codes, groups = pd.factorize(data.column(column))
    return np.where(codes < 0, len(groups) + np.cumsum(codes < 0) - 1, codes)


def _time_ranks(data: Dataset, column: str) -> np.ndarray:
    """Each row's place among the distinct times, from 0; -1 without a time."""
    times = data.column(column)
    if times.dtype.kind not in "iufMm":
        try:
            times = pd.to_datetime(times.astype(object), format="ISO8601", utc=True)
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"A split by time needs dates or numbers, but {column!r} holds text."
            ) from error
    return pd.factorize(times, sort=True)[0]


def _cut(ranks: np.ndarray, fraction: float) -> Split:
    """Rows in order of rank, cut between two ranks as near to `fraction` as they allow."""
    rows = np.argsort(ranks, kind="stable")[np.count_nonzero(ranks < 0) :]
    edges = np.flatnonzero(np.diff(ranks[rows])) + 1
    edge = edges[np.argmin(np.abs(edges - fraction * len(rows)))]
    return rows[:edge], rows[edge:]


def _unstratified_group_folds(groups: np.ndarray, n_folds: int, seed: int) -> list[Split]:
    """Stored links with a split by group must keep their folds."""
    from sklearn.model_selection import GroupKFold

    n_folds = min(n_folds, len(np.unique(groups)))
    if n_folds < 2:
        return []
    return list(GroupKFold(n_folds, shuffle=True, random_state=seed).split(groups, groups=groups))
