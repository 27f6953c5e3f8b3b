"""Training and test rows, tuning folds and samples: at random, by group or in time order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.reading.dataset import Dataset, quoted

SPLITS = ("random", "group", "time")
Split = tuple[np.ndarray, np.ndarray]


def split_rows(
    data: Dataset,
    test_fraction: float = 0.5,
    *,
    by: str = "random",
    column: str | None = None,
    seed: int = 0,
) -> Split:
    """Positions of the training rows and of the test rows.

    "random" keeps the classes' shares, and every class has a training row. "group" keeps rows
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
    if by == "random":
        n_test = int(np.clip(np.ceil(round(n_rows * test_fraction, 9)), 1, n_rows - 1))
        train, test = _draw(data, n_rows - n_test, rng)
        if not len(test):
            raise ValueError("Every class has a single row, so none is left to test on.")
        return train, test

    assert column is not None
    ranks = _time_ranks(data, column) if by == "time" else _group_codes(data, column)
    if ranks.max() < 1:
        raise ValueError(f"A split by {by} needs at least two different values in {column!r}.")
    classes = _strata(data)
    # An unlucky order of the groups can leave a class out of training.
    for _ in range(1 if by == "time" else 50):
        order = ranks if by == "time" else rng.permutation(ranks.max() + 1)[ranks]
        train, test = _cut(order, 1 - test_fraction)
        if len(np.unique(classes[train])) >= min(2, classes.max() + 1):
            return (
                (train, test) if by == "time" else (rng.permutation(train), rng.permutation(test))
            )
    raise ValueError(
        f"Split by {by} on {column!r}, the training rows hold only the class "
        f"{quoted([data.y.iloc[train[0]]])}. Use a smaller test share or another column."
    )


def tuning_folds(
    data: Dataset,
    train: np.ndarray,
    *,
    by: str = "random",
    column: str | None = None,
    seed: int = 0,
    n_folds: int = 10,
) -> list[Split] | None:
    """(fit, held-out) positions within `train` that follow the split; None for a random one.

    By group, a fold holds out whole groups. By time, the later half of the rows is held out block
    by block, each predicted from all the rows before it. There are fewer folds when groups or
    times are few, or when a fold would be fitted on one class.

    >>> from explorer import load_dataset
    >>> data, how = load_dataset("haberman"), {"by": "group", "column": "operation_year"}
    >>> train, _ = split_rows(data, 0.3, **how)
    >>> len(tuning_folds(data, train, n_folds=3, **how))
    3
    """
    _check_kind(by, column)
    if by == "random":
        return None
    if n_folds < 2:
        raise ValueError(f"n_folds must be at least 2; got {n_folds!r}.")
    assert column is not None
    if by == "group":
        folds = _group_folds(_group_codes(data, column)[train], n_folds, seed)
    else:
        folds = _time_folds(_time_ranks(data, column)[train], n_folds)
    classes = _strata(data)[train]
    needed = min(2, len(np.unique(classes)))
    folds = [(fit, out) for fit, out in folds if len(fit) > 1 and len(set(classes[fit])) >= needed]
    if not folds:
        raise ValueError(
            f"The training rows have too few different values of {column!r} to tune by {by}. "
            "Use a smaller test share, another column or a random split."
        )
    return folds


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
    return replace(data.take(np.sort(rows)), notes=[*data.notes, note])


def _check_kind(by: str, column: str | None) -> None:
    if by not in SPLITS:
        raise ValueError(f"A split is by one of {quoted(list(SPLITS))}; got {by!r}.")
    if by != "random" and column is None:
        raise ValueError(f"A split by {by} needs the column that holds each row's {by}.")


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


def _group_folds(groups: np.ndarray, n_folds: int, seed: int) -> list[Split]:
    from sklearn.model_selection import GroupKFold

    n_folds = min(n_folds, len(np.unique(groups)))
    if n_folds < 2:
        return []
    return list(GroupKFold(n_folds, shuffle=True, random_state=seed).split(groups, groups=groups))


def _time_folds(ranks: np.ndarray, n_folds: int) -> list[Split]:
    times = np.sort(ranks[ranks >= 0])
    if not len(times):
        return []
    starts = np.unique(times[(np.linspace(0.5, 1, n_folds + 1)[:-1] * len(times)).astype(int)])
    return [
        (
            np.flatnonzero((ranks >= 0) & (ranks < start)),
            np.flatnonzero((ranks >= start) & (ranks < end)),
        )
        for start, end in zip(starts, [*starts[1:], times[-1] + 1], strict=True)
    ]
