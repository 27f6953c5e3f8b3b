"""A few rows that a model can read: to check it on after loading, and to learn its columns from."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from explorer.base.indexing import as_table, take_rows
from explorer.datasets import Dataset
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.reading.rules import remember_spelling, rules_of

_ROWS = 16
# Any other first step may expect text, which must not be read as gaps in a column of numbers.
_NUMERIC_STEPS = (
    "explorer.",
    "sklearn.decomposition",
    "sklearn.feature_selection",
    "sklearn.preprocessing._data",
)
_METHODS = ("predict", "predict_proba", "decision_function")


def reading_rules(model: Any, like: Any) -> dict[str, Any] | None:
    """How to read a file of new rows. None if the types of the model's columns are unknown."""
    first = _first_step(model)
    if isinstance(like, Dataset | pd.DataFrame):
        return rules_of(like)
    if (own := getattr(first, "_reading_rules", None)) is not None:
        return own
    if isinstance(first, TablePreprocessor):
        return rules_of(_typical_rows(first))
    if isinstance(seen := _training_rows(first), pd.DataFrame):
        return rules_of(seen)
    width = getattr(first, "n_features_in_", 0)
    if not (width and type(first).__module__.startswith(_NUMERIC_STEPS)):
        return None
    names = getattr(first, "feature_names_in_", [f"x{i + 1}" for i in range(width)])
    return rules_of(pd.DataFrame(np.zeros((1, width)), columns=names))


def as_fitted(model: Any, rows: pd.DataFrame) -> pd.DataFrame:
    """With numbered columns, for a model that was fitted without names and would warn of them."""
    if hasattr(_first_step(model), "feature_names_in_"):
        return rows
    return rows.set_axis(range(rows.shape[1]), axis=1)


def make_check(model: Any, like: Any) -> dict[str, Any] | None:
    """Rows and the model's answers to them; None if no rows that it takes can be found."""
    if like is not None:
        rows = _some(as_table(like.X if isinstance(like, Dataset) else like))
        rows = _unnamed_if_needed(model, rows)
        return {"rows": rows, "answers": _answers(model, rows)}
    names = getattr(_first_step(model), "feature_names_in_", None)
    for rows in _candidates(model):
        if names is not None and isinstance(rows, np.ndarray):
            rows = pd.DataFrame(rows, columns=names)
        rows = _unnamed_if_needed(model, rows)
        with suppress(ValueError, TypeError, AttributeError, KeyError, IndexError):
            return {"rows": rows, "answers": _answers(model, rows)}
    return None


def difference(model: Any, check: dict[str, Any]) -> str | None:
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


def _answers(model: Any, rows: Any) -> dict[str, np.ndarray]:
    methods = [name for name in _METHODS if hasattr(model, name)] or ["transform"]
    answers = {name: getattr(model, name)(rows) for name in methods}
    return {name: np.asarray(getattr(a, "toarray", lambda a=a: a)()) for name, a in answers.items()}


def _candidates(model: Any) -> Iterator[Any]:
    first = _first_step(model)
    if (own := getattr(first, "_example_rows", None)) is not None:
        yield own
    if isinstance(first, TablePreprocessor):
        yield _some(_typical_rows(first))
    if (seen := _training_rows(first)) is not None:
        yield _some(seen)
    if width := getattr(first, "n_features_in_", 0):
        yield np.random.default_rng(0).normal(size=(_ROWS, width))
        yield np.random.default_rng(0).random((_ROWS, width))


def _training_rows(vote: Any) -> Any:
    return getattr(getattr(vote, "_training", None), "X", None)


def _unnamed_if_needed(model: Any, rows: Any) -> Any:
    return as_fitted(model, rows) if isinstance(rows, pd.DataFrame) else rows


def _first_step(model: Any) -> Any:
    """What reads the rows first."""
    if isinstance(model, Pipeline):
        return _first_step(next(step for _, step in model.steps if hasattr(step, "fit")))
    for name in ("best_estimator_", "preprocessor_"):
        if getattr(model, name, None) is not None:
            return _first_step(getattr(model, name))
    return model


def _some(X: Any) -> Any:
    return take_rows(X, np.arange(0, X.shape[0], -(-X.shape[0] // _ROWS)))


def _typical_rows(preprocessor: TablePreprocessor) -> pd.DataFrame:
    """Made-up rows that span each column's training range, or show each of its levels."""
    rng, names = np.random.default_rng(0), preprocessor.columns_
    n_rows = max([_ROWS, *(len(levels) for levels, _ in preprocessor.levels_.values())])
    columns = {
        i: np.resize(np.array(levels, object), n_rows)
        for i, (levels, _) in preprocessor.levels_.items()
    }
    for place, i in enumerate(preprocessor.numeric_.tolist()):
        low, high = preprocessor.range_[:, place]
        columns[i] = values = rng.uniform(low, high, n_rows)
        if preprocessor.is_date_[place]:
            columns[i] = values.astype(np.int64).astype("datetime64[D]").astype("datetime64[s]")
        elif preprocessor.is_boolean_[place]:
            columns[i] = values > 0.5
    rows = pd.DataFrame({name: columns[i] for i, name in enumerate(names)})
    remember_spelling(rows, preprocessor.spelling_)
    return rows
