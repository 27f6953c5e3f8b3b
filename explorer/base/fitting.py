"""What every estimator's `fit` does around its own work."""

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeVar

from explorer.base.rows import TrainingRows
from explorer.base.tables import gate_of


class FitReport(NamedTuple):
    """The rows, if folds were made of them, and what else the user must be warned of."""

    rows: TrainingRows | None = None
    warnings: Sequence[str | None] = ()


class Fittable(Protocol):
    notes_: list[str]

    @property
    def _fit(self) -> Callable[..., FitReport]:
        """Sets the fitted attributes, but for `notes_`."""


F = TypeVar("F", bound=Fittable)


def fit_whole(estimator: F, *arguments: Any) -> F:
    """Run its `_fit` on a copy, so that a fit that fails or is cancelled leaves it as it was."""
    fitted = copy.copy(estimator)
    rows, own = fitted._fit(*arguments)
    notes = list(dict.fromkeys(filter(None, own)))
    warned = list(notes)
    if rows is not None:
        notes, warned = [*rows.notes, *notes], [*rows.warnings, *warned]
    if (gate := gate_of(fitted)) is not None:
        notes, warned = [*gate.notes, *notes], [*gate.warnings, *warned]
        # The scores and intervals are already those of new subjects.
        subjects = () if rows is None else rows.dependence.subject_columns
        vars(fitted)["_gate"] = replace(gate, extent=gate.extent.without(subjects))
    fitted.notes_ = notes
    estimator.__dict__ = fitted.__dict__
    for note in warned:
        warnings.warn(note, stacklevel=3)
    return estimator
