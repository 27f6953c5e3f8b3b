"""X as a blend's models get it: checked, and otherwise as the user gave it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from explorer.base.checks import listed
from explorer.base.indexing import as_table, take_rows
from explorer.base.members import entries, is_named
from explorer.blends.members import POOL, PRECOMPUTED
from explorer.reading.rules import rules_of

_EXAMPLES = 16
_MOST_DENSE_CELLS = 200_000_000


def reader_of(voters: Any) -> str | None:
    """Whether X holds predictions, is read by the pool, or (None) by the user's models alone."""
    if is_named(voters, PRECOMPUTED):
        return PRECOMPUTED
    return POOL if any(is_named(model, POOL) for _, model in entries(voters)) else None


def read_features(blend: Any, X: Any, reader: str | None, reset: bool) -> Any:
    """A frame's columns are matched by name, in any order."""
    if hasattr(X, "columns") and not reset and hasattr(blend, "feature_names_in_"):
        X = _in_training_order(X, blend.feature_names_in_.tolist())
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


def keepsakes(
    X: Any, rows: np.ndarray, target: Any, reader: str | None
) -> tuple[Any, dict[str, Any] | None]:
    """For a model file: a few rows to check the blend on, and the rules for reading more."""
    examples = take_rows(X, rows[:: -(-len(rows) // _EXAMPLES)])
    if not hasattr(X, "columns"):
        return examples, None
    frame = examples if reader == PRECOMPUTED else X
    frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
    try:
        rules = rules_of(frame)
    except TypeError:  # Cells such as lists, which no file of rows could hold.
        return examples, None
    return examples, rules | {"target": None if target is None else str(target)}


def _in_training_order(X: Any, names: list[str]) -> Any:
    given = list(X.columns)
    if given == names or not all(isinstance(name, str) for name in given):
        return X
    if absent := [name for name in names if name not in given]:
        raise ValueError(f"X lacks columns that the blend was fitted on: {listed(absent)}.")
    return X[names]
