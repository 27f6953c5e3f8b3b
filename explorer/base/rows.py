"""An estimator's training rows: how they depend on each other, and the folds that allow for it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut, StratifiedGroupKFold

from explorer.base.folds import Folds, fold_count, given_folds
from explorer.base.indexing import take_rows
from explorer.datasets.dependence import Dependence, find_dependence
from explorer.datasets.doubts import is_table_checked, table_doubts
from explorer.datasets.encoded_rows import EncodedRows
from explorer.datasets.folding import IndependentRows, TableFolds, dependent_folds, strata_of
from explorer.reading.extra_columns import LostRows, recall_aside
from explorer.reading.typed import TypedColumns
from explorer.utils.checks import check_groups, check_sample_weight

_OVERRULE = "To overrule this, pass groups, a splitter as cv, or cv=IndependentRows()."
_KEEPS_GROUPS = Integral | TableFolds | GroupKFold | StratifiedGroupKFold | LeaveOneGroupOut


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Arrays have a value for each row of X."""

    #: X as the reader types it, if it is a frame. None if it holds predictions, and no features.
    table: Any
    aside: pd.DataFrame | None
    #: Numbers, or each row's position among the classes.
    y: np.ndarray
    has_classes: bool
    dependence: Dependence = field(default_factory=Dependence)
    #: Whether the table, and not the user, settled how the rows are split.
    is_automatic: bool = False
    #: What the user should be told. These are also raised as warnings.
    warnings: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        """The warnings, after the one note that says how the folds were made."""
        notes = list(self.warnings)
        if self.dependence.rule:
            notes.insert(0, _rule_note(self.dependence.rule))
        return list(dict.fromkeys(notes))  # That note may be a warning too.

    def subject_columns(self, cv: Any) -> list[str]:
        """The columns in which every held-out row was new, as the rows of a new subject are.

        Beside those that were found, they are the categories whose levels each lie in one group.
        """
        names = list(self.dependence.subject_columns)
        groups = self.dependence.groups
        is_grouped = self.dependence.has_subjects and isinstance(cv, _KEEPS_GROUPS)
        if is_grouped and groups is not None and isinstance(self.table, pd.DataFrame):
            for name, column in self.table.items():
                if column.dtype.kind == "O":
                    groups_of_level = pd.Series(groups).groupby(column.to_numpy(), sort=False)
                    if groups_of_level.nunique().max() == 1:
                        names.append(str(name))
        return names

    def judged_on(self, rows: np.ndarray) -> Self:
        """With the dependence that these rows show, whatever the others hold."""
        if self.table is None:
            return self
        table, aside = self.table, self.aside
        if len(rows) < len(self.y):
            table = take_rows(table, rows)
            aside = None if aside is None else aside.iloc[rows]
        found = find_dependence(table, self.y[rows], self.has_classes, aside)
        return replace(self, dependence=found.among(rows, len(self.y)))

    def for_bounds(self, cv: Any, usable: np.ndarray) -> Dependence:
        """A splitter is obeyed, but it does not vouch for the rows as `IndependentRows` does."""
        is_settled = self.is_automatic or isinstance(cv, IndependentRows)
        if is_settled or not self.dependence.is_independent:
            return self.dependence
        return self.judged_on(usable).dependence

    def without_looking_beyond(self, rows: np.ndarray) -> Self:
        """For a certified model, whose folds must owe nothing to the rows that count its errors."""
        is_found = self.dependence.twins is not None and self.is_automatic
        return self.judged_on(rows) if is_found and not self.dependence.is_beyond_twins else self

    def folds(self, estimator: Any, X: Any, usable: np.ndarray, seed: int) -> Folds | None:
        """The folds of the `usable` rows. None if shuffled ones will do, or none are wanted."""
        n_folds = fold_count(estimator, needs_folds=False)
        dependence = self.dependence
        if n_folds is None and isinstance(estimator.cv, IndependentRows | None):
            return None
        if n_folds is None:
            return given_folds(estimator.cv, X, self.y, dependence.groups, usable)
        if dependence.is_independent:
            return None
        strata = strata_of(self.y[usable], self.has_classes)
        folds = dependent_folds(dependence.take(usable), strata, n_folds, seed)
        if folds:
            return [(usable[fit], usable[held]) for fit, held in folds]
        if dependence.times is None:
            raise ValueError("All rows are in one group, so none can be held out. Drop groups.")
        raise ValueError(
            f"The folds would {dependence.rule}, but the earlier rows hold only one class. If the "
            "date only records when each class was collected, leave it out; or pass "
            "cv=IndependentRows()."
        )


def examine_rows(
    cv: Any,
    X: Any,
    typed: TypedColumns | None,
    y: np.ndarray,
    has_classes: bool,
    groups: Any = None,
    *,
    usable: np.ndarray | None = None,
    index: pd.Index | None = None,
) -> TrainingRows:
    """With a plain number as `cv` and no `groups`, the table itself says how its rows depend.

    X is None if it holds predictions. `usable` are the rows that have any weight, and `index`
    names the rows in warnings.
    """
    usable = np.arange(len(y)) if usable is None else usable
    aside = None
    warnings = []
    if isinstance(X, EncodedRows):
        typed = X.source
    if typed is not None:
        X, aside = typed.features, typed.aside
        try:
            aside = pd.concat([aside, recall_aside(X)], axis=1)
        except LostRows as lost:
            if groups is None and isinstance(cv, Integral):
                warnings.append(
                    f"The table was read with {lost} set aside, but its rows have changed too much "
                    "to be traced. If several rows come from one subject, pass groups."
                )
    rows = TrainingRows(X, aside, y, has_classes)
    if groups is not None:
        dependence = Dependence(check_groups(groups, len(y)), has_subjects=True)
        rows = replace(rows, dependence=dependence)
    elif isinstance(cv, TableFolds):
        rows = replace(rows, dependence=replace(cv.dependence.fitting(len(y)), rule=""))
    elif isinstance(cv, Integral):
        rows = replace(rows.judged_on(usable), is_automatic=True)
    # Whether new rows will come from new subjects or later dates is more than the table can say.
    if rows.dependence.is_beyond_twins and rows.dependence.rule:
        warnings.append(_rule_note(rows.dependence.rule))
    if not is_table_checked():
        warnings += _doubts(rows, usable, index)
    return replace(rows, warnings=tuple(warnings))


def row_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Checked. Equal weights are none."""
    if sample_weight is None:
        return None
    weights = check_sample_weight(sample_weight, n_rows)
    return weights if np.ptp(weights) else None


def row_labels(y: Any, X: Any) -> pd.Index | None:
    """The index by which the user knows the rows."""
    return next((part.index for part in (y, X) if isinstance(part, pd.Series | pd.DataFrame)), None)


def _doubts(rows: TrainingRows, usable: np.ndarray, index: pd.Index | None) -> Iterator[str]:
    table = rows.table
    labels = pd.RangeIndex(len(rows.y)) if index is None else index
    if table is not None and len(usable) < len(rows.y):
        table = take_rows(table, usable)
    dependence = rows.dependence.take(usable)
    return table_doubts(table, rows.y[usable], rows.has_classes, dependence, labels[usable])


def _rule_note(rule: str) -> str:
    return f"The folds {rule}. {_OVERRULE}"
