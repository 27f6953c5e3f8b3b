"""The one gate by which a frame reaches an estimator, in `fit` and afterwards.

`admit` types a frame as the reader types its file. A `Gate` then reads new rows the same way, and
warns of those that lie beyond the training rows. Arrays pass as they are.
"""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from explorer.base.checks import listed
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.reading.extent import Extent, Unfamiliar
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.typed import TypedColumns, typed_columns

__all__ = ["TypedColumns", "typed_columns"]

# Unlike a filter of warnings, this holds for one thread.
_IS_CHECKING = ContextVar("is_checking", default=True)
# These compare histograms, which must stay positive.
_UNSCALED_METRICS = ("chi2", "intersection")


@dataclass(frozen=True, eq=False)
class Gate:
    """What a fitted estimator knows of its training table."""

    extent: Extent
    #: None if X was an array, or held predictions.
    encoder: TablePreprocessor | None
    #: What was decided in reading X, for `notes_`.
    notes: list[str]
    #: Whether X had text, dates or gaps, so that `encoder` does more than choose columns.
    encodes: bool = False
    #: Whether some model is the user's own, and gets X as it was given.
    passes_given: bool = False

    def unfamiliar(self, X: Any) -> Unfamiliar:
        """Which of the new rows lie beyond the training rows."""
        if _IS_CHECKING.get():
            try:
                rows = numbered(X) if self.encoder is None else self.encoder.typed(X)
                return self.extent.beyond(rows)
            except (ValueError, TypeError):
                # What is wrong with such rows is for the user's models to say, if anything is.
                if not self.passes_given:
                    raise
        return Unfamiliar(np.zeros(np.shape(X)[0], bool))

    def warn_of(self, X: Any) -> None:
        for warning in self.unfamiliar(X).warning:
            warnings.warn(warning, stacklevel=5)


def gate_of(estimator: Any) -> Gate | None:
    """None unless the estimator was fitted through a gate."""
    return getattr(estimator, "_gate", None)


def reading_notes(estimator: Any) -> list[str]:
    return [] if (gate := gate_of(estimator)) is None else list(gate.notes)


@contextmanager
def unchecked_rows() -> Iterator[None]:
    """Predict without a warning: for a plot's grid, or for rows that were checked already."""
    token = _IS_CHECKING.set(False)
    try:
        yield
    finally:
        _IS_CHECKING.reset(token)


def admit(
    estimator: BaseEstimator, X: Any, use: Collection[Any] = (), is_read: bool = True
) -> TypedColumns | None:
    """Start a fit: type a frame, and record its columns. None for what is no frame.

    `use` has the names or positions of columns that must stay. Without `is_read`, only the user's
    own models will read X, so nothing in it is refused.
    """
    estimator._gate = None
    if not is_frame(X):
        return None
    if 0 in X.shape:
        raise ValueError(f"X needs at least one row and one column; got shape {X.shape}.")
    validate_data(estimator, X, skip_check_array=True)
    typed = typed_columns(X, ask=is_read)
    assert typed is not None
    typed = typed.keeping([typed.name_of(column) for column in use])
    if is_read and typed.features.shape[1] == 0:
        typed = typed.keeping(typed.uninformative)
    if is_read and typed.features.shape[1] == 0:
        raise ValueError(f"No feature is left in X. {' '.join(typed.warnings)}")
    return typed


def fit_gate(
    typed: TypedColumns,
    y: Any,
    rows: np.ndarray | None = None,
    *,
    standardise: bool = True,
    is_read: bool = True,
    passes_given: bool = False,
) -> Gate | None:
    """Whatever is counted or measured comes from `rows` alone. Warns of columns that are lost."""
    if typed.features.shape[1] == 0:
        return None
    encodes = not typed.is_plain
    encoder = TablePreprocessor(standardise and encodes).fit_typed(typed, rows)
    if rows is None or len(rows) == len(typed.features):
        extent = Extent.of(typed.features, y)
    else:
        extent = Extent.of(typed.features.iloc[rows], np.asarray(y)[rows])
    for warning in typed.warnings if is_read else ():
        warnings.warn(warning, stacklevel=5)
    return Gate(extent, encoder, typed.notes if is_read else [], encodes, passes_given)


def with_harmless_columns(typed: TypedColumns) -> TypedColumns:
    """A table of plain numbers keeps its constant columns, and so the positions of the others."""
    whole = typed.keeping(typed.uninformative)
    return whole if whole.is_plain else typed


def can_standardise(estimator: Any) -> bool:
    return getattr(estimator, "metric", None) not in _UNSCALED_METRICS


def training_numbers(
    estimator: BaseEstimator, X: Any, y: Any, use: Collection[Any] = ()
) -> tuple[np.ndarray, TypedColumns | None]:
    """X for the `fit` of an estimator that reads only numbers, and a frame's typed columns."""
    estimator._gate, estimator.notes_ = None, []
    vars(estimator).pop("feature_names_", None)
    are_distances = getattr(estimator, "metric", None) == "precomputed"
    if are_distances or (typed := admit(estimator, X, use)) is None:
        return validate_data(estimator, X, dtype=np.float64), None
    typed = with_harmless_columns(typed)
    estimator._gate = gate = fit_gate(typed, y, standardise=can_standardise(estimator))
    assert gate is not None and gate.encoder is not None
    estimator.notes_ = list(gate.notes)
    estimator.feature_names_ = gate.encoder.get_feature_names_out().tolist()
    if gate.encodes:
        return gate.encoder.transform(typed.features), typed
    return check_array(typed.features, dtype=np.float64), typed


def new_numbers(estimator: BaseEstimator, X: Any) -> np.ndarray:
    """New rows as `training_numbers` gave the training rows."""
    gate = gate_of(estimator)
    if gate is None or gate.encoder is None:
        X = in_training_order(estimator, X)
        return validate_data(estimator, X, dtype=np.float64, reset=False)
    if not (is_frame(X) or gate.encodes):
        matrix = validate_data(estimator, X, dtype=np.float64, reset=False)
        return matrix[:, gate.encoder.positions_]
    rows = gate.encoder.typed(X)
    if rows.empty:
        raise ValueError(f"X needs at least one row; got shape {rows.shape}.")
    gate.warn_of(rows)
    return gate.encoder.transform(rows)


def in_training_order(estimator: BaseEstimator, X: Any) -> Any:
    """A frame with the training columns, matched by name, and otherwise as it was given."""
    if not (is_frame(X) and hasattr(estimator, "feature_names_in_")):
        return X
    given, names = list(X.columns), estimator.feature_names_in_.tolist()
    if given == names or not all(isinstance(name, str) for name in given):
        return X
    present = set(given)
    if absent := [name for name in names if name not in present]:
        raise ValueError(f"X lacks columns that the model was fitted on: {listed(absent)}.")
    return X[names]


def numbered(X: Any) -> pd.DataFrame:
    """A frame under names that are text; for an array x1, x2, …, as the reader calls them."""
    if is_frame(X):
        return to_pandas(X).rename(columns=str)
    return pd.DataFrame(X, columns=[f"x{i + 1}" for i in range(np.shape(X)[1])], copy=False)
