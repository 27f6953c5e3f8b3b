"""Ways to split features into groups, for feature graphs and multi-view votes."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

STRATEGIES = ("identity", "random", "correlated", "decorrelated")


def correlations(X: ArrayLike) -> np.ndarray:
    """Pearson correlations between columns; a constant column correlates with nothing."""
    table = _as_table(X)
    centred = np.where(np.ptp(table, axis=0) > 0, table - table.mean(axis=0), 0.0)
    norms = np.linalg.norm(centred, axis=0)
    unit = centred / np.where(norms > 0, norms, 1.0)
    return np.clip(unit.T @ unit, -1.0, 1.0)


def correlation_order(X: ArrayLike, group_size: int, *, decorrelate: bool = False) -> np.ndarray:
    """Order the columns so that each run of `group_size` is strongly, or weakly, correlated.

    A group opens with the free feature that is most correlated with the other free ones. It then
    takes, one at a time, the feature of highest mean absolute correlation with its members, or of
    lowest with `decorrelate`. Ties go to the earlier column.
    """
    _check_group_size(group_size)
    # Rounding keeps ties, and so the order, independent of the columns' units.
    strength = np.abs(correlations(X)).round(10)
    np.fill_diagonal(strength, 0.0)
    sign = -1.0 if decorrelate else 1.0
    free = np.ones(len(strength), dtype=bool)
    with_free = strength.sum(axis=0)
    with_group = np.zeros(len(strength))
    order = np.empty(len(strength), dtype=np.intp)
    for position in range(len(order)):
        opens_group = position % group_size == 0
        if opens_group:
            with_group[:] = 0.0
        score = with_free if opens_group else sign * with_group
        chosen = order[position] = np.argmax(np.where(free, score.round(8), -np.inf))
        free[chosen] = False
        with_free -= strength[chosen]
        with_group += strength[chosen]
    return order


def feature_groups(
    X: ArrayLike,
    group_size: int,
    strategy: str = "identity",
    random_state: int | np.random.RandomState | None = None,
) -> list[np.ndarray]:
    """Split the column positions into groups of `group_size`; the last may be smaller."""
    _check_group_size(group_size)
    if strategy not in STRATEGIES:
        raise ValueError(f"strategy must be one of {', '.join(STRATEGIES)}; got {strategy!r}.")
    n_features = _as_table(X).shape[1]
    if strategy == "identity":
        order = np.arange(n_features)
    elif strategy == "random":
        order = check_random_state(random_state).permutation(n_features)
    else:
        order = correlation_order(X, group_size, decorrelate=strategy == "decorrelated")
    return [order[start : start + group_size] for start in range(0, n_features, group_size)]


def _as_table(X: ArrayLike) -> np.ndarray:
    table = np.asarray(X, dtype=float)
    if table.ndim != 2 or table.size == 0:
        raise ValueError(f"X must be a table with rows and columns; got shape {table.shape}.")
    if not np.isfinite(table).all():
        raise ValueError("X holds gaps or infinite values. Fill them before grouping features.")
    return table


def _check_group_size(group_size: int) -> None:
    if not isinstance(group_size, Integral) or group_size < 1:
        raise ValueError(f"group_size must be a whole number of 1 or more; got {group_size!r}.")
