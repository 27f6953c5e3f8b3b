"""A few rows that a model can read: to check it on after loading, and to learn its columns from."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from explorer.base.indexing import as_table, take_rows
from explorer.base.tables import gate_of, unchecked_rows
from explorer.datasets import Dataset
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.model_files.made_up import N_ROWS, is_fitted_preprocessor, tables_like, typical_rows
from explorer.model_files.walking import parts_of
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.rules import rules_of
from explorer.utils.keeping import ListsWhatToKeep

# Any other first step may expect text, which must not be read as gaps in a column of numbers.
_NUMERIC_STEPS = (
    "explorer.",
    "sklearn.decomposition",
    "sklearn.feature_selection",
    "sklearn.preprocessing._data",
)
_METHODS = ("predict", "predict_proba", "decision_function")

Check = dict[str, Any]
"""Some "rows", and a model's "answers" to them by method."""


def reading_rules(model: BaseEstimator, like: Any) -> dict[str, Any] | None:
    """How to read a file of new rows. None if the types of the model's columns are unknown."""
    first = _first_step(model)
    if isinstance(like, Dataset) or is_frame(like):
        return rules_of(like if isinstance(like, Dataset) else to_pandas(like))
    own = getattr(first, "_reading_rules", _from_its_file(first, "rules"))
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


def as_fitted(model: BaseEstimator, rows: pd.DataFrame) -> pd.DataFrame:
    """With numbered columns, for a model that was fitted without names and would warn of them."""
    if hasattr(_first_step(model), "feature_names_in_"):
        return rows
    return rows.set_axis(range(rows.shape[1]), axis=1)


def remember_file(model: BaseEstimator, rules: dict[str, Any] | None, check: Check | None) -> None:
    """A model that lacks its training rows needs its file's rules and rows to be saved again."""
    first = _first_step(model)
    if _lacks_its_rows(first):
        first._from_file = {"rules": rules, "rows": check["rows"] if check else None}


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


def difference(model: BaseEstimator, check: Check) -> str | None:
    """How the model's answers differ from the stored ones, if they do."""
    now = _answers(model, check["rows"])
    for method, then in check["answers"].items():
        if method not in now or now[method].shape != then.shape:
            return f"{method} gives another shape"
        if then.dtype.kind != "f":
            if not np.array_equal(now[method], then):
                return f"{method} gives other classes"
        elif not np.allclose(now[method], then, 1e-9, 1e-5 * (np.ptp(then) or 1), equal_nan=True):
            return f"{method} is off by up to {np.abs(now[method] - then).max():.3g}"
    return None


def _first_check(model: BaseEstimator, candidates: Iterable[Any]) -> Check | None:
    for rows in candidates:
        with suppress(Exception):  # Other people's models refuse rows in ways of their own.
            return _check_on(model, rows)
    return None


def _check_on(model: BaseEstimator, rows: Any) -> Check:
    names = getattr(_first_step(model), "feature_names_in_", None)
    if names is not None and isinstance(rows, np.ndarray):
        rows = pd.DataFrame(rows, columns=names)
    if isinstance(rows, pd.DataFrame):
        rows = as_fitted(model, rows)
    return {"rows": rows, "answers": _answers(model, rows)}


def _answers(model: BaseEstimator, rows: Any) -> dict[str, np.ndarray]:
    methods = [name for name in _METHODS if hasattr(model, name)] or ["transform"]
    with unchecked_rows():
        answers = {name: getattr(model, name)(rows) for name in methods}
    return {name: _dense(answer) for name, answer in answers.items()}


def _dense(answer: Any) -> np.ndarray:
    return np.asarray(answer.toarray() if hasattr(answer, "toarray") else answer)


def _table_of(like: Any) -> Any:
    return as_table(like.X if isinstance(like, Dataset) else like)


def _own_tables(model: BaseEstimator) -> list[Any]:
    first = _first_step(model)
    found = getattr(first, "_example_rows", None), _training_rows(first)
    return [table for table in (*found, _from_its_file(first, "rows")) if table is not None]


def _guesses(model: BaseEstimator) -> Iterator[Any]:
    first = _first_step(model)
    if isinstance(first, TablePreprocessor):
        yield typical_rows(first)
    if width := getattr(first, "n_features_in_", 0):
        yield np.random.default_rng(0).normal(size=(N_ROWS, width))
        yield np.random.default_rng(0).random((N_ROWS, width))


def _training_rows(vote: Any) -> Any:
    return getattr(getattr(vote, "_training", None), "X", None)


def _lacks_its_rows(step: Any) -> bool:
    return isinstance(step, ListsWhatToKeep) and any(map(step._lacks, ("_training", "_evidence")))


def _from_its_file(step: Any, key: str) -> Any:
    return vars(step).get("_from_file", {}).get(key) if _lacks_its_rows(step) else None


def _first_step(model: BaseEstimator) -> Any:
    """What reads the rows first."""
    if isinstance(model, Pipeline):
        return _first_step(next(step for _, step in model.steps if hasattr(step, "fit")))
    for name in ("best_estimator_", "preprocessor_"):
        if getattr(model, name, None) is not None:
            return _first_step(getattr(model, name))
    gate = gate_of(model)
    if gate and gate.encoder and not (gate.passes_given or hasattr(model, "_reading_rules")):
        return gate.encoder
    return model


def _some(X: Any) -> Any:
    step = math.ceil(X.shape[0] / N_ROWS)
    return take_rows(X, np.arange(0, X.shape[0], step))
