"""Folds that keep groups whole or follow time, and the two kinds of `cv` that say so."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.datasets.dependence import Dependence

Fold = tuple[np.ndarray, np.ndarray]
"""The positions of the rows to learn from, and of those that are held out."""

_TURNS = 4
_LEAST_NEW = 0.3  # of a period's rows


@dataclass(frozen=True)
class IndependentRows:
    """A `cv` for rows that you know to be independent: shuffled folds, whatever the table holds.

    Nothing looks for copies, identifiers or time, and bounds count every row. `n_folds` is by
    default the estimator's usual number; with 0 a vote makes none.

    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("blood")
    >>> PMinCqClassifier(cv=IndependentRows()).fit(data.X, data.y).notes_
    []
    """

    n_folds: int | None = None

    def __repr__(self) -> str:
        argument = "" if self.n_folds is None else self.n_folds
        return f"IndependentRows({argument})"


class TableFolds(list[Fold]):
    """Folds that also tell an estimator the groups and times behind them.

    Neighbours and trees need those, since they judge each row without making folds.
    """

    def __init__(self, folds: Iterable[Fold], dependence: Dependence) -> None:
        super().__init__(folds)
        self.dependence = dependence

    def within(self, rows: np.ndarray) -> "TableFolds":
        """The same folds for a table of only these rows."""
        sides = ([np.flatnonzero(np.isin(rows, side)) for side in fold] for fold in self)
        folds = [(fit, held) for fit, held in sides if len(fit) and len(held)]
        return TableFolds(folds, self.dependence.take(rows))


def strata_of(y: np.ndarray, has_classes: bool) -> np.ndarray:
    """What folds share out evenly: the classes' positions `y`, or one stratum for all numbers."""
    return y if has_classes else np.zeros(len(y), np.intp)


def dependent_folds(
    dependence: Dependence, strata: np.ndarray, n_folds: int, seed: int
) -> list[Fold]:
    """None of them learns from a single class. `strata` are the classes' positions, or all 0."""
    if dependence.times is None:
        assert dependence.groups is not None
        return group_folds(dependence.groups, strata, n_folds, seed)
    times = dependence.times
    folds = []
    for turn, (earlier, held) in enumerate(time_folds(times, n_folds)):
        fit = np.union1d(earlier, np.flatnonzero(times < 0))
        folds.append(keep_groups_apart(fit, held, dependence.groups, seed, turn))
    return learnable(folds, strata)


def learnable(folds: list[Fold], strata: np.ndarray) -> list[Fold]:
    needed = min(2, len(np.unique(strata)))
    return [
        (fit, held)
        for fit, held in folds
        if len(fit) > 1 and len(held) and len(np.unique(strata[fit])) >= needed
    ]


def group_folds(groups: np.ndarray, strata: np.ndarray, n_folds: int, seed: int) -> list[Fold]:
    """Folds of about equal size that share out every class, as far as whole groups allow."""
    codes = pd.factorize(groups, use_na_sentinel=False)[0]
    sizes = np.bincount(codes)
    n_folds = min(n_folds, len(sizes))
    if n_folds < 2:
        return []
    # A group counts for its rarest class, which is the hardest to share out.
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, codes, rarity)
    own_rows = np.bincount(codes, rarity == rarest[codes])
    luck = np.random.default_rng(seed).random(len(sizes))
    order = np.lexsort([luck, -own_rows, rarest])

    fold_of = np.empty(len(sizes), np.intp)
    for level in np.unique(rarest):
        dealt = rarest[codes] < level
        of_class = np.bincount(fold_of[codes[dealt]], rarity[dealt] == level, n_folds)
        in_all = np.bincount(fold_of[codes[dealt]], minlength=n_folds)
        loads = sorted(zip(of_class.tolist(), in_all.tolist(), range(n_folds), strict=True))
        for group in order[rarest[order] == level].tolist():
            count, total, fold = loads[0]
            heapq.heapreplace(loads, (count + own_rows[group], total + sizes[group], fold))
            fold_of[group] = fold
    folds = fold_of[codes]
    return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]


def time_folds(ranks: np.ndarray, n_folds: int) -> list[Fold]:
    """The later half of the rows, block by block, each predicted from all the rows before it."""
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


def keep_groups_apart(
    earlier: np.ndarray, later: np.ndarray, groups: np.ndarray | None, seed: int, turn: int = 0
) -> Fold:
    """Those of the earlier and the later rows that leave no group on both sides.

    Where groups come and go, the new ones are held out. Where the same ones stay throughout, a
    quarter of them are, and each `turn` takes another quarter.
    """
    if groups is None:
        return earlier, later
    is_held = ~np.isin(groups[later], groups[earlier])
    if is_held.mean() < _LEAST_NEW:
        staying = np.random.default_rng(seed).permutation(np.unique(groups[later][~is_held]))
        is_held |= np.isin(groups[later], staying[turn % min(_TURNS, len(staying)) :: _TURNS])
    held = later[is_held]
    return earlier[~np.isin(groups[earlier], groups[held])], held
