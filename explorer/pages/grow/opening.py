"""What the page makes of a user's own ensemble."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from explorer.datasets import Dataset
from explorer.inspection.ensemble_rows import learned_from
from explorer.inspection.ensembles import read_ensemble
from explorer.pages.computing.data_settings import UPLOAD, DataSettings
from explorer.pages.computing.opened import Opened
from explorer.pages.computing.settings import Upload
from explorer.pages.grow.compute.fit import KINDS, tree_of, with_named_tree
from explorer.pages.runtime.own_model import given_table, with_test_rows


def ensemble_params(
    settings: DataSettings,
    estimator: BaseEstimator,
    data: Any,
    y: Any,
    target: str | int | None,
    test: Any,
) -> dict[str, Any]:
    """The parameters that put ``estimator`` on the page whose default ``settings`` these are."""
    estimator = copy.deepcopy(getattr(estimator, "best_estimator_", estimator))
    opened = Opened(estimator, takes_tables=y is None or hasattr(data, "columns"))
    first = opened.steps[0]
    model = opened.steps[-1]
    settings.method = _method_of(model)
    table = given_table(data, y, target, "classification" if is_classifier(model) else "regression")

    notes = []
    if hasattr(model, "estimators_"):
        opened = replace(opened, is_fitted=True)
        if hasattr(first, "n_features_in_"):
            opened = replace(opened, takes_tables=hasattr(first, "feature_names_in_"))
        if _learned_from(opened, table):
            tests = " Pass test=(X, y) for test figures." if test is None else ""
            notes.append(f"These are the rows that your ensemble learned from.{tests}")
        else:
            opened = replace(opened, is_fitted=False)
            notes.append(
                "Your ensemble's voters do not match these rows, so a copy is fitted here instead. "
                "To see it as it is, give its training rows, and any others as test=(X, y)."
            )
    if opened.is_fitted or test is not None:
        opened = replace(opened, n_train=len(table.y))
    if test is not None:
        table = with_test_rows(table, test)

    settings.n_voters = len(model.estimators_) if opened.is_fitted else model.n_estimators
    if isinstance(model.random_state, int) and model.random_state <= settings.param.seed.bounds[1]:
        settings.seed = model.random_state
    has_trees = tree_of(with_named_tree(model)) is not None
    own = {"method"} if has_trees else {"method", "max_depth"}
    opened = replace(opened, start=settings.values(), own=frozenset(own), notes=tuple(notes))
    return {**opened.start, "dataset": UPLOAD, "upload": Upload(table, opened=opened)}


def _method_of(model: BaseEstimator) -> str:
    for method, kinds in KINDS.items():
        if isinstance(model, kinds):
            return method
    raise TypeError(
        "This page opens scikit-learn's Bagging, RandomForest, ExtraTrees, AdaBoost or "
        f"GradientBoosting, or a Pipeline that ends in one; got a {type(model).__name__}."
    )


def _learned_from(opened: Opened, table: Dataset) -> bool:
    """Any other rows might hold its training rows, which must never pass for test rows."""
    y = table.y.to_numpy()
    rows = np.arange(len(y))
    fed = opened.feed(table.X, y, rows, rows[:0]).train
    return learned_from(read_ensemble(opened.steps[-1]), fed, y)
