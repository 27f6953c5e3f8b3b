"""How an estimator's `fit` makes its `Gate`, and gets numbers through it.

`admit` types a frame as the reader types its file. Arrays pass as they are.
"""

import copy
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from explorer.base.tables import Gate, gate_of, in_training_order, named
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.reading.extent import Extent
from explorer.reading.frames import is_frame
from explorer.reading.raw import clean_names
from explorer.reading.typed import TypedColumns, typed_columns

E = TypeVar("E", bound=BaseEstimator)

# These compare histograms, which must stay positive.
_UNSCALED_METRICS = ("chi2", "intersection")


def admit(
    estimator: BaseEstimator,
    X: Any,
    use: Collection[Any] = (),
    is_read: bool = True,
    reads_text: bool = False,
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
    if reads_text:
        typed = typed.with_texts()
    if typed.features.shape[1] == 0:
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
    passes_given: bool = False,
) -> Gate | None:
    """Whatever is counted or measured comes from `rows` alone."""
    if typed.features.shape[1] == 0:
        return None
    encodes = not typed.is_plain
    encoder = TablePreprocessor(standardise and encodes).fit_typed(typed, rows)
    extent = _extent(typed.features, y, rows).without(typed.texts)
    return Gate(
        encoder.columns_, extent, encoder, passes_given, encodes, typed.notes, typed.warnings
    )


def watching_gate(X: Any, typed: TypedColumns | None, y: Any, rows: np.ndarray) -> Gate | None:
    """A gate that only checks new rows, for predictions, arrays and the user's own models."""
    if is_frame(X):
        names = clean_names(X.columns)
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "iuf":
        names = [f"x{i + 1}" for i in range(X.shape[1])]  # as the reader calls them
    else:
        return None
    frame = named(X, names)
    if typed is not None:
        # What such a model makes of identifiers, and of numbers written as text, is not known.
        was_text = dict(zip(names, (dtype.kind == "O" for dtype in frame.dtypes), strict=True))
        dtypes = typed.features.dtypes.items()
        frame = frame[[name for name, dtype in dtypes if (dtype.kind == "O") == was_text[name]]]
    return Gate(names, _extent(frame, y, rows), None, passes_given=True)


def with_harmless_columns(typed: TypedColumns) -> TypedColumns:
    """A table of plain numbers keeps its constant columns, and so the positions of the others."""
    whole = typed.keeping(typed.uninformative)
    return whole if whole.is_plain else typed


def can_standardise(estimator: Any) -> bool:
    return getattr(estimator, "metric", None) not in _UNSCALED_METRICS


def encoded(gate: Gate, typed: TypedColumns) -> np.ndarray:
    """The training rows as numbers. Plain numbers stay exactly as they are."""
    assert gate.encoder is not None
    if gate.encodes:
        return gate.encoder.matrix(typed.features)
    return check_array(typed.features, dtype=np.float64)


def training_numbers(
    estimator: BaseEstimator, X: Any, y: Any, use: Collection[Any] = ()
) -> tuple[np.ndarray, TypedColumns | None]:
    """X for the `fit` of an estimator that reads only numbers, and a frame's typed columns."""
    estimator._gate = None
    vars(estimator).pop("feature_names_", None)
    are_distances = getattr(estimator, "metric", None) == "precomputed"
    typed = None if are_distances else admit(estimator, X, use)
    if typed is None:
        return validate_data(estimator, X, dtype=np.float64), None
    typed = with_harmless_columns(typed)
    estimator._gate = gate = fit_gate(typed, y, standardise=can_standardise(estimator))
    assert gate is not None and gate.encoder is not None
    estimator.feature_names_ = gate.encoder.get_feature_names_out().tolist()
    return encoded(gate, typed), typed


def new_numbers(estimator: BaseEstimator, X: Any) -> np.ndarray:
    """New rows as `training_numbers` gave the training rows."""
    gate = gate_of(estimator)
    if gate is None or gate.encoder is None:
        X = in_training_order(estimator, X)
        return validate_data(estimator, X, dtype=np.float64, reset=False)
    if not (is_frame(X) or gate.encodes):
        matrix = validate_data(estimator, X, dtype=np.float64, reset=False)
        return matrix[:, gate.encoder.positions_] if gate.changes_columns else matrix
    if len(X) == 0:
        raise ValueError(f"X needs at least one row; got shape {np.shape(X)}.")
    return gate.encoder.matrix(gate.read(X))


def behind_gate(estimator: E) -> E:
    """A fitted copy that takes arrays of the numbers which its gate would have made."""
    bare = copy.copy(estimator)
    gate = gate_of(estimator)
    if gate is not None and gate.encoder and not gate.passes_given:
        bare.n_features_in_ = len(gate.encoder.get_feature_names_out())
    bare._gate = None
    vars(bare).pop("feature_names_in_", None)
    return bare


def _extent(frame: pd.DataFrame, y: Any, rows: np.ndarray | None) -> Extent:
    if rows is None or len(rows) == len(frame):
        return Extent.of(frame, y)
    return Extent.of(frame.iloc[rows], None if y is None else np.asarray(y)[rows])
