"""One model, fitted on some of the rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from explorer.base.arrays.functions import TreeSum
from explorer.base.foreign import FittedClassifier, fit_classifier, fit_estimator
from explorer.base.indexing import take_rows
from explorer.base.members import frozen_classes
from explorer.blends.fitted_models import few_threads
from explorer.blends.members import Member
from explorer.blends.pool import PoolModel, in_arrays
from explorer.blends.pool_models import LARGE, PoolClassifier
from explorer.blends.rows import BlendRows


def fit_copy(member: Member, training: BlendRows, is_last: bool) -> Any:
    """A regressor, a `FittedClassifier` or a `PoolClassifier`, fitted on `training.rows`."""
    model = member.model
    rows = training.rows
    classes = training.classes
    if member.is_ready:
        if classes is None:
            return model
        return FittedClassifier(model, frozen_classes(member.name, model, classes)[0])
    if member.is_ours:
        return _fit_pool_model(model, training, is_last)
    with few_threads(len(rows)):
        if classes is None:
            X = take_rows(training.X, rows)
            return fit_estimator(model, X, training.y[rows], *_weights_and_groups(training, rows))
        return _fit_classifier(model, training, classes[training.y], rows)


def _fit_pool_model(model: PoolModel, training: BlendRows, is_last: bool) -> Any:
    rows = training.rows
    if model.most_rows and len(rows) > model.most_rows:
        rng = np.random.default_rng(training.seed)
        rows = np.sort(rng.choice(rows, model.most_rows, replace=False))
    X, y = training.X[rows], training.y[rows]
    if model.wrapper:
        X, y = model.wrapper.rescaled(X, y)
    estimator = model.make(X, y, training.seed)
    if model.refine and is_last and len(rows) > LARGE:
        estimator = model.refine(estimator)
    with few_threads(len(rows)):
        if training.classes is not None:
            fitted = _fit_classifier(estimator, training, training.y, rows)
            return _rounded(in_arrays(replace(fitted, classes=training.classes[fitted.classes])))
        regressor = in_arrays(fit_estimator(estimator, X, y, *_weights_and_groups(training, rows)))
    regressor = _rounded(regressor)
    return model.wrapper.around(regressor, y) if model.wrapper else regressor


def _fit_classifier(
    model: Any, training: BlendRows, labels: np.ndarray, rows: np.ndarray
) -> FittedClassifier:
    if np.ptp(training.y[rows]) == 0:
        model = DummyClassifier()
    return fit_classifier(model, training.X, labels, rows, training.weights, training.groups)


def _weights_and_groups(training: BlendRows, rows: np.ndarray) -> list[np.ndarray | None]:
    return [None if given is None else given[rows] for given in (training.weights, training.groups)]


def _rounded(copy: Any) -> Any:
    """A forest's probabilities stay exact: there are few distinct ones, and 0 must remain 0."""
    if isinstance(copy, PoolClassifier):
        return replace(copy, model=_rounded(copy.model)) if copy.model.gives_logits else copy
    is_trees = isinstance(getattr(copy, "function", None), TreeSum)
    return replace(copy, function=copy.function.rounded()) if is_trees else copy
