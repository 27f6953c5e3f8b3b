"""A few rows that a model can read: to check it on after loading, and to learn its columns from."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from explorer.base.indexing import as_table, take_rows
from explorer.datasets import Dataset
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.model_files.check import Check, answers_of
from explorer.model_files.first_step import as_fitted, first_step, from_its_file
from explorer.model_files.made_up import N_ROWS, is_fitted_preprocessor, tables_like, typical_rows
from explorer.model_files.walking import parts_of
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.rules import rules_of

# Any other first step may expect text, which must not be read as gaps in a column of numbers.
_NUMERIC_STEPS = (
    "explorer.",
    "sklearn.decomposition",
    "sklearn.feature_selection",
    "sklearn.preprocessing._data",
)


def reading_rules(model: BaseEstimator, like: Any) -> dict[str, Any] | None:
    """How to read a file of new rows. None if the types of the model's columns are unknown."""
    first = first_step(model)
    if isinstance(like, Dataset) or is_frame(like):
        return rules_of(like if isinstance(like, Dataset) else to_pandas(like))
    own = getattr(first, "_reading_rules", from_its_file(first, "rules"))
    if own is not None:
        return own
    if isinstance(first, TablePreprocessor):
        return rules_of(typical_rows(first))
    seen = _training_rows(first)
    if is_frame(seen):
        return rules_of(to_pandas(seen))
    width = getattr(first, "n_features_in_", 0)
    if not (width and type(first).__module__.startswith(_NUMERIC_STEPS)):
        return None
    names = getattr(first, "feature_names_in_", [f"x{i + 1}" for i in range(width)])
    return rules_of(pd.DataFrame(np.zeros((1, width)), columns=names))


def real_check(model: BaseEstimator, like: Any) -> Check | None:
    """On training rows, if there are any. None if no rows that the model takes can be found."""
    if like is not None:  # A table that the model refuses is a mistake, and its error is shown.
        return _check_on(model, _some(_table_of(like)))
    return _first_check(model, [*map(_some, _own_tables(model)), *_guesses(model)])


def made_up_check(
    kept: BaseEstimator, held: set[str], model: BaseEstimator, like: Any
) -> Check | None:
    """For what is `kept` of the `model`, on rows that show no cell but those `held` in it."""
    encoders = [part for part in parts_of(kept) if is_fitted_preprocessor(part)]
    typical = typical_rows(encoders[0]) if encoders else None

    def candidates() -> Iterator[Any]:
        for table in _own_tables(model) if like is None else [_table_of(like)]:
            yield from tables_like(table, held, typical)
        yield from _guesses(kept)

    return _first_check(kept, candidates())


def _first_check(model: BaseEstimator, candidates: Iterable[Any]) -> Check | None:
    for rows in candidates:
        with suppress(Exception):  # Other people's models refuse rows in ways of their own.
            return _check_on(model, rows)
    return None


def _check_on(model: BaseEstimator, rows: Any) -> Check:
    names = getattr(first_step(model), "feature_names_in_", None)
    if names is not None and isinstance(rows, np.ndarray):
        rows = pd.DataFrame(rows, columns=names)
    if isinstance(rows, pd.DataFrame):
        rows = as_fitted(model, rows)
    return {"rows": rows, "answers": answers_of(model, rows)}


def _table_of(like: Any) -> Any:
    return as_table(like.X if isinstance(like, Dataset) else like)


def _own_tables(model: BaseEstimator) -> list[Any]:
    first = first_step(model)
    found = getattr(first, "_example_rows", None), _training_rows(first)
    return [table for table in (*found, from_its_file(first, "rows")) if table is not None]


def _guesses(model: BaseEstimator) -> Iterator[Any]:
    first = first_step(model)
    if isinstance(first, TablePreprocessor):
        yield typical_rows(first)
    if width := getattr(first, "n_features_in_", 0):
        yield np.random.default_rng(0).normal(size=(N_ROWS, width))
        yield np.random.default_rng(0).random((N_ROWS, width))


def _training_rows(vote: Any) -> Any:
    return getattr(getattr(vote, "_training", None), "X", None)


def _some(X: Any) -> Any:
    step = math.ceil(X.shape[0] / N_ROWS)
    return take_rows(X, np.arange(0, X.shape[0], step))
