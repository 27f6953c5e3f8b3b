"""One model, fitted on some of the rows, with its predictions in the blend's shape."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from threadpoolctl import ThreadpoolController

from explorer.base.arrays.functions import TreeSum
from explorer.base.foreign import FittedClassifier, fit_classifier, fit_estimator
from explorer.base.indexing import take_rows
from explorer.base.members import frozen_classes
from explorer.blends.members import Member
from explorer.blends.pool import LARGE, in_arrays
from explorer.blends.rows import BlendRows


def fit_copy(member: Member, training: BlendRows) -> Any:
    """A regressor or a `FittedClassifier`, fitted on `training.rows`."""
    model = member.model
    rows = training.rows
    classes = training.classes
    if member.is_ready:
        if classes is None:
            return model
        return FittedClassifier(model, frozen_classes(member.name, model, classes)[0])
    if member.is_ours:
        if model.most_rows and len(rows) > model.most_rows:
            rng = np.random.default_rng(training.seed)
            rows = np.sort(rng.choice(rows, model.most_rows, replace=False))
        model = model.make(training.X[rows], training.y[rows], training.seed)
    with few_threads(len(rows)):
        if classes is None:
            metadata = [x if x is None else x[rows] for x in (training.weights, training.groups)]
            fitted = fit_estimator(model, take_rows(training.X, rows), training.y[rows], *metadata)
            return _rounded(in_arrays(fitted)) if member.is_ours else fitted
        if np.ptp(training.y[rows]) == 0:
            model = DummyClassifier()
        labels = training.y if member.is_ours else classes[training.y]
        fitted = fit_classifier(model, training.X, labels, rows, training.weights, training.groups)
    if not member.is_ours:
        return fitted
    return _rounded(in_arrays(replace(fitted, classes=classes[fitted.classes])))


def _rounded(copy: Any) -> Any:
    """A forest's probabilities stay exact: there are few distinct ones, and 0 must remain 0."""
    if isinstance(copy, FittedClassifier):
        return replace(copy, model=_rounded(copy.model)) if copy.model.gives_logits else copy
    is_trees = isinstance(getattr(copy, "function", None), TreeSum)
    return replace(copy, function=copy.function.rounded()) if is_trees else copy


def outputs_of(copy: Any, X: Any, classes: np.ndarray | None) -> np.ndarray:
    """Shape (rows, outputs). A classifier with no probabilities gets them from its votes."""
    with few_threads(X.shape[0]):
        if classes is None:
            outputs = np.asarray(copy.predict(X), dtype=float).reshape(X.shape[0], 1)
        else:
            shares = (1 + copy.votes(X)) / 2
            outputs = np.zeros((len(shares), len(classes)))
            outputs[:, np.searchsorted(classes, copy.classes)] = shares / shares.sum(1)[:, None]
            outputs = outputs[:, 1:] if len(classes) == 2 else outputs
    if not np.isfinite(outputs).all():
        raise ValueError("Some of its predictions are NaN or infinite.")
    return outputs


def few_threads(n_rows: int) -> AbstractContextManager:
    """On a small table, OpenMP's threads spend their time waiting for each other."""
    return _controller().limit(limits=1) if n_rows <= LARGE else nullcontext()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
