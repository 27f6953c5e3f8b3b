"""Rows and columns of any table: an array, a frame or a sparse matrix."""

from numbers import Real
from typing import Any

import numpy as np

from explorer.reading.typed_rows import TypedRows


def as_table(X: Any) -> Any:
    """X unchanged if rows can be taken from it: a frame, a series, an array or a sparse matrix."""
    if hasattr(type(X), "tocsr"):
        return X.tocsr()
    if hasattr(X, "shape") and hasattr(X, "__getitem__"):
        return X
    if not isinstance(X, list | tuple):
        return np.asarray(X)
    cells = np.asarray(X, dtype=object)  # Numbers beside text must not turn into text.
    return np.asarray(X) if all(isinstance(cell, Real | np.bool_) for cell in cells.flat) else cells


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    if isinstance(X, TypedRows):
        return TypedRows(X.frame.iloc[rows])
    return X[rows] if isinstance(X, np.ndarray) else _taken(X, rows, axis=0)


def take_columns(X: Any, columns: np.ndarray) -> Any:
    return X[:, columns] if isinstance(X, np.ndarray) else _taken(X, columns, axis=1)


def _taken(X: Any, positions: np.ndarray | slice, axis: int) -> Any:
    from sklearn.utils import _safe_indexing  # which the `predict` command does without

    return _safe_indexing(X, positions, axis=axis)
