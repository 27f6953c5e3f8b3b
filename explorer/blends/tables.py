"""X as a blend's models get it: typed for the pool, and for others as the user gave it."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from explorer.base.admission import admit, fit_gate, watching_gate
from explorer.base.indexing import as_table, take_rows
from explorer.base.members import entries, is_named
from explorer.base.tables import Gate, gate_of, in_training_order
from explorer.blends.members import POOL, PRECOMPUTED
from explorer.blends.rows import BlendRows
from explorer.reading import roles
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.rules import rules_of
from explorer.reading.table import aside_notes
from explorer.reading.typed import TypedColumns, typed_columns

_EXAMPLES = 16
_MOST_DENSE_CELLS = 200_000_000


def reader_of(voters: Any) -> str | None:
    """Whether X holds predictions, is read by the pool, or (None) by the user's models alone."""
    if is_named(voters, PRECOMPUTED):
        return PRECOMPUTED
    return POOL if any(is_named(model, POOL) for _, model in entries(voters)) else None


def admit_features(blend: Any, X: Any, reader: str | None) -> tuple[Any, TypedColumns | None]:
    """X, checked, and its typed columns if it is a frame of features."""
    if reader == PRECOMPUTED:
        return _checked(blend, _without(X, _no_predictions(X)), reader, reset=True), None
    has_pool = reader == POOL
    if (
        typed := admit(blend, X, is_read=has_pool, reads_text=has_pool and blend.read_text)
    ) is not None:
        return X, typed
    return _checked(blend, X, reader, reset=True), None


def gate_for(given: Any, training: BlendRows, is_encoded: list[bool] | None) -> Gate | None:
    """`is_encoded` says which models read the encoded table. It is None for predictions."""
    typed, y, rows = training.typed, training.y, training.rows
    if typed is not None and is_encoded and any(is_encoded):
        return fit_gate(typed, y, rows, passes_given=not all(is_encoded))
    gate = watching_gate(training.X, typed, y, rows)
    if gate is not None and is_encoded is None:
        aside = _no_predictions(given)
        if aside:
            return replace(gate, notes=aside_notes(aside), warnings=aside_notes(aside))
    return gate


def new_features(blend: Any, X: Any, reader: str | None) -> Any:
    """A frame's columns are matched by name, in any order."""
    gate = gate_of(blend)
    if gate is None or gate.passes_given or not is_frame(X):
        return _checked(blend, in_training_order(blend, X), reader, reset=False)
    if 0 in X.shape:
        raise ValueError(f"X needs at least one row and one column; got shape {X.shape}.")
    return X  # the encoders find their own columns, and need none that was set aside


def _no_predictions(X: Any) -> dict[str, str]:
    """Why each id, fold number or date among predictions is set aside, as in a file of them."""
    if not is_frame(X):
        return {}
    names = [name for name in X.columns if isinstance(name, str) and roles.may_name_rows(name)]
    typed = typed_columns(X[names], ask=False) if names else None
    found = {} if typed is None else typed.reasons
    is_label = ("an identifier", roles.SAVED_INDEX)
    reasons = {name: found[name] for name in names if found.get(name) in is_label}
    folds = [name for name in names if name in found and roles.FOLD.fullmatch(name)]
    dates = [name for name, dtype in to_pandas(X.head(1)).dtypes.items() if dtype.kind == "M"]
    return reasons | dict.fromkeys(folds, roles.FOLD_NUMBER) | dict.fromkeys(dates, "a date")


def _without(X: Any, names: Collection[str]) -> Any:
    return X[[name for name in X.columns if name not in names]] if names else X


def _checked(blend: Any, X: Any, reader: str | None, reset: bool) -> Any:
    table = as_table(X)
    if reader == PRECOMPUTED and issparse(table):
        raise TypeError("Precomputed predictions must be dense, and X is sparse.")
    if isinstance(table, np.ndarray) and (table.dtype.kind in "biufc" or reader == POOL):
        options = {"dtype": None, "ensure_all_finite": False, "allow_nd": reader != POOL}
        return validate_data(blend, table, reset=reset, **options)
    if 0 in table.shape:
        raise ValueError(f"X needs at least one row and one column; got shape {table.shape}.")
    if reset and issparse(table) and reader == POOL and np.prod(table.shape) > _MOST_DENSE_CELLS:
        raise ValueError(
            f"The default models need dense rows, and X, of shape {table.shape}, is too large for "
            "that. List models that take sparse rows as voters, or reduce X with TruncatedSVD."
        )
    return validate_data(blend, table, reset=reset, skip_check_array=True)


def example_rows_and_rules(
    X: Any, rows: np.ndarray, target: Any, reader: str | None
) -> tuple[Any, dict[str, Any] | None]:
    """For a model file: a few rows to check the blend on, and the rules for reading more."""
    step = math.ceil(len(rows) / _EXAMPLES)
    examples = take_rows(X, rows[::step])
    if not hasattr(X, "columns"):
        return examples, None
    frame = examples if reader == PRECOMPUTED else X
    frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
    rules = rules_of(frame)
    return examples, rules | {"target": None if target is None else str(target)}
