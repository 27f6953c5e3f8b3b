"""How a table's rows depend on each other: as copies, as one subject's rows, or through time.

A score holds on new rows only if the rows that it is measured on are as new to the model.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from explorer.datasets.drift import find_time, has_one_early_class
from explorer.datasets.identifiers import named_identifiers, unnamed_identifiers
from explorer.datasets.twins import MOST_IN_A_GROUP, Twins, find_twins
from explorer.reading.dataset import quoted
from explorer.reading.trends import time_blocks

_FEWEST_JOINED_GROUPS = 20
_MOST_OF_A_SUBJECT = 0.5  # An identifier that fills more of the table stands for "unknown".


@dataclass(frozen=True, eq=False)
class Dependence:
    """Arrays have a value for each row. With none of them, the rows count as independent."""

    #: Rows with an equal value stay on one side.
    groups: np.ndarray | None = None
    #: Each row's rank in time, or −1 if it has no date.
    times: np.ndarray | None = None
    #: Rows that repeat beyond chance, however few. Bounds allow for them.
    twins: Twins | None = None
    #: Whether `groups` are more than twins: subjects, or the user's own groups.
    has_subjects: bool = False
    #: What follows from this, as the end of "The folds …". Empty if the user chose it.
    rule: str = ""
    #: The identifiers behind `groups`.
    subject_columns: tuple[str, ...] = ()
    #: Of a dependence that no folds can allow for.
    warning: str | None = None
    #: The name of the column behind `times`.
    time_column: str | None = None

    @property
    def is_independent(self) -> bool:
        return self.groups is None and self.times is None

    @property
    def is_beyond_twins(self) -> bool:
        """Whether the rows would be no plain sample even without their copies."""
        return self.has_subjects or self.times is not None

    @property
    def neighbourhoods(self) -> np.ndarray | None:
        """What a row must be predicted without, where no folds are made: its group or its time."""
        return self.groups if self.has_subjects or self.times is None else time_blocks(self.times)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            twins=self.twins and replace(self.twins, codes=self.twins.codes[rows]),
        )

    def fitting(self, n_rows: int) -> Self:
        """Itself, if it is about a table of that many rows."""
        known = self.times if self.groups is None else self.groups
        if known is not None and len(known) != n_rows:
            raise ValueError(
                f"These folds were made for {len(known):,} rows, and X has {n_rows:,}. Call "
                "tuning_folds with the rows that you fit on."
            )
        return self

    def among(self, rows: np.ndarray, n_rows: int) -> Self:
        """From that of `rows` alone to that of all the rows. The others depend on nothing."""

        def spread(values: np.ndarray, others: np.ndarray) -> np.ndarray:
            others[rows] = values
            return others

        def alone() -> np.ndarray:
            return n_rows + np.arange(n_rows)

        return replace(
            self,
            groups=None if self.groups is None else spread(self.groups, alone()),
            times=None if self.times is None else spread(self.times, np.full(n_rows, -1)),
            twins=self.twins and replace(self.twins, codes=spread(self.twins.codes, alone())),
        )


def find_dependence(
    X: Any, y: np.ndarray, has_classes: bool, aside: pd.DataFrame | None = None
) -> Dependence:
    """X is a typed frame or any other table. `aside` has the columns that are no features."""
    twins = find_twins(X, y, has_classes)
    copies = None
    if twins and twins.move_scores:
        copies = _as_groups(twins.codes, MOST_IN_A_GROUP)
    if not isinstance(X, pd.DataFrame):
        return Dependence(copies, twins=twins, rule=_rule(copies, [], None))

    parts = [X] if aside is None or aside.empty else [aside, X]
    columns = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
    columns.attrs = {}
    named = named_identifiers(columns, columns.shape[1] - X.shape[1])
    identifiers = named or unnamed_identifiers(columns, y, copies)
    groups, names = _joined(identifiers, y, has_classes, copies)
    date, times = find_time(columns, y, has_classes, groups) or (None, None)
    warning = None
    if times is not None and has_classes and has_one_early_class(times, y):
        warning = (
            f"The target moves with {quoted([date])}, but the earlier rows hold only one class, so "
            "the folds cannot follow time. Shuffled ones may make every score far too good."
        )
        date = times = None
    if times is not None and not named:
        # A feature such as a shop's name is there to forecast the same shops with.
        groups = copies
        names = []
    if copies is not None and _splits_up(groups, copies):
        copies = None
    subjects = [_subjects(name, identifiers[name]) for name in names]
    rule = _rule(copies, subjects, date)
    return Dependence(groups, times, twins, bool(names), rule, tuple(names), warning, date)


def _subjects(name: str, codes: np.ndarray) -> str:
    text = f"the rows of each {quoted([name])}"
    if np.bincount(codes[codes >= 0]).max() > _MOST_OF_A_SUBJECT * len(codes):
        text += " (but for the value that fills most of the table)"
    return text


def _splits_up(groups: Any, codes: np.ndarray) -> bool:
    return bool(pd.Series(groups).groupby(codes).nunique().max() > 1)


def _rule(copies: np.ndarray | None, subjects: list[str], date: str | None) -> str:
    together = list(subjects)
    if copies is not None:
        repeats = len(copies) - len(np.unique(copies))
        together.append(f"equal rows ({repeats:,} of the {len(copies):,} repeat another)")
    rules = [f"keep together {' and '.join(together)}"] if together else []
    if date is not None:
        rules.append(f"follow time, since the target moves with {quoted([date])}")
    return ", and ".join(rules)


def _as_groups(codes: np.ndarray, most: float) -> np.ndarray:
    """Rows with a gap (−1), or with a value that fills over `most` of the table, are each alone."""
    is_alone = (codes < 0) | (np.bincount(codes + 1)[codes + 1] > most * len(codes))
    return pd.factorize(np.where(is_alone, -1 - np.arange(len(codes)), codes))[0]


def _joined(
    identifiers: dict[str, np.ndarray], y: np.ndarray, has_classes: bool, copies: np.ndarray | None
) -> tuple[np.ndarray | None, list[str]]:
    """Groups that keep the copies and the identifiers whole, and the names of those that they do.

    Customers and products together may link every row with every other. So the identifier that
    says most of the target comes first, and the others follow while enough groups are left.
    """
    values = pd.factorize(y)[0] if has_classes else y
    coded = {name: _as_groups(codes, _MOST_OF_A_SUBJECT) for name, codes in identifiers.items()}
    groups = None
    names = []
    for name in sorted(coded, key=lambda name: _disagreement(coded[name], values, has_classes)):
        joined = coded[name] if groups is None else _linked(groups, coded[name])
        if groups is None or (_is_usable(joined) and joined.max() < groups.max()):
            groups = joined
            names.append(name)
    if groups is None:
        return copies, []
    if copies is not None:
        joined = _linked(groups, copies)
        if _is_usable(joined):
            groups = joined
    return groups, names


def _disagreement(codes: np.ndarray, y: np.ndarray, has_classes: bool) -> float:
    """How far apart the targets of two rows with one code are, on average."""
    rows = np.lexsort([np.random.default_rng(0).random(len(y)), codes])
    steps = np.diff(y[rows])[np.diff(codes[rows]) == 0]
    return float(np.mean(steps != 0 if has_classes else np.abs(steps))) if len(steps) else np.inf


def _is_usable(groups: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    return len(sizes) >= _FEWEST_JOINED_GROUPS and sizes.max() <= MOST_IN_A_GROUP * len(groups)


def _linked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups in which rows that share either code are together."""
    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return connected_components(links, directed=False)[1][first]
