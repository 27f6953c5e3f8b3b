"""What every estimator's `fit` does around its own work."""

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from scipy.sparse import issparse

from explorer.base.indexing import as_table, take_rows
from explorer.base.rows import TrainingRows
from explorer.base.tables import gate_of, in_training_order, sole_encoder
from explorer.datasets.background import Background, sampled_rows
from explorer.reading.frames import is_frame

_MOST_SPARSE_COLUMNS = 10_000


class FitReport(NamedTuple):
    """The rows, if folds were made of them, and what else the user must be warned of."""

    rows: TrainingRows | None = None
    warnings: Sequence[str | None] = ()
    #: In place of the usual summary of X, against which predictions are explained.
    background: Background | None = None


class Fittable(Protocol):
    notes_: list[str]

    @property
    def _fit(self) -> Callable[..., FitReport]:
        """Sets the fitted attributes, but for `notes_`."""


F = TypeVar("F", bound=Fittable)


def fit_whole(estimator: F, X: Any, *arguments: Any) -> F:
    """Run its `_fit` on a copy, so that a fit that fails or is cancelled leaves it as it was."""
    fitted = copy.copy(estimator)
    rows, own, background = fitted._fit(X, *arguments)
    vars(fitted)["_background"] = background or _summary(fitted, X)
    notes = list(dict.fromkeys(filter(None, own)))
    warned = list(notes)
    if rows is not None:
        notes = [*rows.notes, *notes]
        warned = [*rows.warnings, *warned]
    if (gate := gate_of(fitted)) is not None:
        notes = [*gate.notes, *notes]
        warned = [*gate.warnings, *warned]
        # The scores and intervals are already those of new subjects.
        subjects = () if rows is None else rows.subject_columns(getattr(fitted, "cv", None))
        vars(fitted)["_gate"] = replace(gate, extent=gate.extent.without(subjects))
    fitted.notes_ = notes
    estimator.__dict__ = fitted.__dict__
    for note in warned:
        warnings.warn(note, stacklevel=3)
    return estimator


def _summary(estimator: Any, X: Any) -> Background | None:
    """Of the columns that the fitted estimator reads, in the form that it reads them."""
    table = as_table(X)
    if issparse(table) and table.shape[1] > _MOST_SPARSE_COLUMNS:
        return None
    sample = take_rows(table, sampled_rows(table.shape))
    if (encoder := sole_encoder(estimator)) is not None:
        return Background.of(encoder.typed(sample))
    if is_frame(sample):
        return Background.of(in_training_order(estimator, sample))
    return Background.of(sample.toarray() if issparse(sample) else np.asarray(sample))
