"""What a widget makes of an estimator that is given with its data."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import make_pipeline

from explorer.base.admission import behind_gate, fit_gate, with_harmless_columns
from explorer.base.tables import gate_of
from explorer.datasets import Dataset, load_dataset, read_table
from explorer.graphs import FeatureGraphRegressor
from explorer.pages.computing.data_settings import UPLOAD, DataSettings
from explorer.pages.computing.opened import Opened
from explorer.pages.computing.settings import Upload
from explorer.pages.graph.settings import BY_HAND
from explorer.reading.typed import typed_columns
from explorer.votes import MinCqClassifier, PMinCqClassifier
from explorer.votes.bounds.fingerprint import refuse_edited
from explorer.votes.solvers import solver_name, weighing_function

_KINDS = {
    "classification": (PMinCqClassifier, MinCqClassifier),
    "regression": (FeatureGraphRegressor,),
}
_AFTER_FITTING = ("prior", "mu", "criterion")  # a vote's settings that declare no keyword


def model_params(
    settings: DataSettings,
    estimator: BaseEstimator,
    data: Any,
    y: Any,
    target: str | int | None,
    test: Any,
) -> dict[str, Any]:
    """The parameters that put ``estimator`` on the page whose default ``settings`` these are."""
    task = str(settings.task)
    estimator = getattr(estimator, "best_estimator_", estimator)
    opened = Opened(copy.deepcopy(estimator), takes_tables=True)
    first = opened.steps[0]
    model = opened.steps[-1]
    if not isinstance(model, _KINDS[task]):
        kinds = " or a ".join(kind.__name__ for kind in _KINDS[task])
        raise TypeError(
            f"This page opens a {kinds}, or a Pipeline that ends in one; got a "
            f"{type(model).__name__}. Classifiers of your own can be a vote's voters."
        )
    table = given_table(data, y, target, task)
    was_fitted = model.__sklearn_is_fitted__()
    if was_fitted and is_classifier(model):
        refuse_edited(model)
    is_array = y is not None and not hasattr(data, "columns")
    takes_tables = not is_array
    if was_fitted and hasattr(first, "n_features_in_"):
        takes_tables = hasattr(first, "feature_names_in_")
    opened = replace(opened, takes_tables=takes_tables, is_fitted=was_fitted)
    if takes_tables and first is model and not is_classifier(model):
        opened = _with_encoder(opened, table)
        model = opened.steps[-1]

    notes = []
    if was_fitted and not _learned_from(opened, table):
        opened = replace(opened, is_fitted=False)
        notes.append("Your model learned from other rows, so a copy of it is fitted here instead.")
    elif was_fitted:
        tests = " Pass test=(X, y) for test figures." if test is None else ""
        notes.append(f"These are the rows that your model learned from.{tests}")
    if opened.is_fitted or test is not None:
        opened = replace(opened, n_train=len(table.y))
    elif isinstance(model.cv, Iterable):
        model.set_params(cv=10)
        notes.append("Your folds list rows of the whole table, so 10 folds replace them here.")
    if test is not None:
        table = with_test_rows(table, test)

    own = _describe(settings, model)
    if labels := [settings.param[name].label for name in own if name != "prior"]:
        notes.append(f"Kept as in your estimator, with no control: {', '.join(labels)}.")
    if "voters" in own:
        own += [n for n in settings.names() if _follows_voters(settings, n)]
    if is_classifier(model):
        opened = _without_program(opened, settings, notes)
    opened = replace(opened, start=settings.values(), own=frozenset(own), notes=tuple(notes))
    return {**opened.start, "dataset": UPLOAD, "upload": Upload(table, opened=opened)}


def _without_program(opened: Opened, settings: DataSettings, notes: list[str]) -> Opened:
    """Take away the settings that a vote lacks if P-MinCq did not weigh it, and say why."""
    vote = opened.steps[-1]
    has_solver = weighing_function(vote.solver) is not None
    has_fixed_weights = opened.is_fitted and not vote._has_mu
    if has_fixed_weights and (vote._has_given_weights or not has_solver):
        notes.append(
            "Its weights were given for these very voters, so their controls are left out."
        )
        settings.seed = 0  # Only the rivals read it now, and they get the default.
        of_voters = filter(settings.keyword_of, settings.names())
        return replace(opened, without=frozenset([*_AFTER_FITTING, *of_voters]))
    if has_solver:
        notes.append(f"It is weighed by {solver_name(vote.solver)}, which has no μ.")
        return replace(opened, without=frozenset(["mu", "criterion"]))
    return opened


def given_table(data: Any, y: Any, target: str | int | None, task: str) -> Dataset:
    """Rows in memory stay exactly as they are, since the estimator was written for them."""
    if data is None or issparse(data) or (y is not None and np.ndim(data) != 2):
        raise ValueError(
            "Give the estimator's data after it: X and y, with X a DataFrame or a dense 2-D array; "
            "or a table and target=."
        )
    if isinstance(data, Dataset):
        return data
    if isinstance(data, str) and data in DataSettings.param.dataset.objects:
        return load_dataset(data)
    X = data.to_pandas() if hasattr(data, "to_pandas") else data
    if y is None and isinstance(X, pd.DataFrame) and target in X.columns:
        X, y = X.drop(columns=target), X[target]
    if y is None:
        return read_table(data, target, task=task)
    if not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X).add_prefix("x")
    labels = pd.Series(np.ravel(y), name=getattr(y, "name", None) or "y")
    return Dataset(X.reset_index(drop=True), labels, task, name="table")


def _with_encoder(opened: Opened, table: Dataset) -> Opened:
    """The Graph page and its rivals work on numbers, so a graph's own encoding becomes a step."""
    graph = opened.estimator
    gate = gate_of(opened.estimator)
    typed = None if opened.is_fitted else typed_columns(table.X)
    if typed is not None:
        gate = fit_gate(with_harmless_columns(typed), table.y)
    if gate is None or not gate.changes_columns:
        return opened
    steps = make_pipeline(gate.encoder, behind_gate(graph))
    return replace(opened, estimator=steps, encodes_itself=True)


def with_test_rows(table: Dataset, test: Any) -> Dataset:
    if not (isinstance(test, tuple | list) and len(test) == 2):
        raise ValueError("test must be a pair: (X_test, y_test).")
    rows = given_table(test[0], test[1], None, table.task)
    X = rows.X
    if not hasattr(test[0], "columns") and X.shape[1] == table.X.shape[1]:
        X = X.set_axis(table.X.columns, axis=1)
    if set(X.columns) != set(table.X.columns):
        raise ValueError("The test rows must have the same columns as the training rows.")
    X = pd.concat([table.X, X], ignore_index=True)
    y = pd.concat([table.y, rows.y], ignore_index=True).rename(table.y.name)
    return Dataset(X, y, table.task, name=table.name)


def _learned_from(opened: Opened, table: Dataset) -> bool:
    """Any other rows might hold its training rows, which must never pass for test rows."""
    model = opened.steps[-1]
    y = table.y.to_numpy()
    rows = np.arange(len(table.y))
    fed = opened.feed(table.X, y, rows, rows[:0]).train
    if not is_classifier(model):
        error = np.mean((model.predict(fed) - y) ** 2)
        return bool(model.history_ and np.isclose(error, model.history_[-1].error, rtol=1e-6))
    if not np.array_equal(model.classes_[model._training.codes], y):
        return False
    seen, given = (pd.DataFrame(X) for X in (model._training.X, model._features(fed)))
    seen, given = (X.select_dtypes("number").to_numpy(float) for X in (seen, given))
    return seen.shape == given.shape and np.allclose(seen, given, equal_nan=True)


def _describe(settings: DataSettings, model: BaseEstimator) -> list[str]:
    """Set ``settings`` to the model's parameters. Returns the names that cannot hold theirs."""
    given = {"prior": "uniform", **model.get_params(deep=False)}
    own = []
    order = given.get("permutation", "")
    if not isinstance(order, str):
        settings.order = ",".join(map(str, order))
        given["permutation"] = BY_HAND
    for name in settings.names():
        keyword = name if name in _AFTER_FITTING else settings.keyword_of(name)
        if (value := given.get(keyword)) is not None:
            try:
                setattr(settings, name, settings.value_meaning(name, value))
            except (TypeError, ValueError):
                if name != "seed":  # the page needs a seed for its split
                    own.append(name)
    return own


def _follows_voters(settings: DataSettings, name: str) -> bool:
    return settings.relevant(name) != settings.snapshot(voters="mixed").relevant(name)
