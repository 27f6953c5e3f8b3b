"""An ensemble and its training rows: fitting with progress, and what each voter saw of them."""

import math
from collections.abc import Iterator
from itertools import count, islice, repeat

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from explorer.inspection.ensembles import (
    FORESTS,
    GRADIENT,
    AdaBoost,
    Average,
    Ensemble,
    GradientBoosting,
)
from explorer.utils.progress import Progress, silent

_TREES_AT_ONCE = 20
_CHECKED_VOTERS = 5


def fit_ensemble(
    unfitted: BaseEstimator, X: ArrayLike, y: ArrayLike, progress: Progress = silent
) -> BaseEstimator:
    """What ``clone(unfitted).fit(X, y)`` gives, with reports between voters so that it can stop."""
    model = clone(unfitted)

    def report(n_fitted: int) -> None:
        progress(n_fitted / model.n_estimators, "Fitting the voters")

    if progress is silent:
        return model.fit(X, y)
    if isinstance(model, GRADIENT):
        return model.fit(X, y, monitor=lambda at, *_: report(at))
    if isinstance(model, FORESTS):
        if not getattr(model, "class_weight", None):  # which scikit-learn refuses to warm-start
            for size in range(_TREES_AT_ONCE, unfitted.n_estimators, _TREES_AT_ONCE):
                progress(size / unfitted.n_estimators, "Fitting the voters")
                model.set_params(n_estimators=size, warm_start=True, oob_score=False).fit(X, y)
            model.set_params(n_estimators=unfitted.n_estimators, oob_score=unfitted.oob_score)
        return model.fit(X, y).set_params(warm_start=unfitted.warm_start)
    if getattr(model, "estimator", None) is None or getattr(model, "n_jobs", None):
        return model.fit(X, y)

    # Bagging and AdaBoost have no callback, but clone their estimator just before each voter.
    fitted = count()

    def next_voter() -> BaseEstimator:
        report(next(fitted))
        return clone(unfitted.estimator)

    model.estimator.__sklearn_clone__ = next_voter
    model.fit(X, y)
    del model.estimator.__sklearn_clone__
    return model


def row_weights(ensemble: Ensemble, X: ArrayLike, y: ArrayLike) -> Iterator[np.ndarray]:
    """For each voter, how much each training row counted when it was fitted; 1 is the usual.

    These are the counts of a bootstrap sample, or AdaBoost's weights. For gradient boosting they
    are the residuals that the voter set out to mend: for classes, 1 − P(the true class).
    """
    truth = ensemble.truth(y)
    if isinstance(ensemble, AdaBoost):
        return _adaboost_weights(ensemble, X, truth)
    if isinstance(ensemble, GradientBoosting):
        return _residuals(ensemble, X, truth)
    return ensemble.draws(len(truth)) or repeat(np.ones(len(truth)), ensemble.n_voters)


def _adaboost_weights(ensemble: AdaBoost, X: ArrayLike, truth: np.ndarray) -> Iterator[np.ndarray]:
    """Scikit-learn does not keep them, but they follow from each voter's losses and weight."""
    weights = np.ones(len(truth))
    for voter_weight, losses in zip(
        ensemble.voter_weights, _adaboost_losses(ensemble, X, truth), strict=True
    ):
        yield weights
        weights = weights * np.exp(voter_weight * (losses - 1))
        weights = np.maximum(weights / weights.mean(), len(truth) * np.finfo(float).eps)


def _adaboost_losses(ensemble: AdaBoost, X: ArrayLike, truth: np.ndarray) -> Iterator[np.ndarray]:
    rows = ensemble.plain_rows(X)
    for member in ensemble.model.estimators_:
        predicted = ensemble.truth(member.predict(rows))
        if ensemble.classes is not None:
            yield (predicted != truth).astype(float)
            continue
        misses = np.abs(predicted - truth)
        misses /= misses.max() or 1
        losses = {"linear": misses, "square": misses**2, "exponential": 1 - np.exp(-misses)}
        yield losses[ensemble.model.loss]


def _residuals(ensemble: GradientBoosting, X: ArrayLike, truth: np.ndarray) -> Iterator[np.ndarray]:
    rows = np.arange(len(truth))
    if ensemble.classes is None:
        scores = ensemble.first_guess(X)
    elif ensemble.model.init_ == "zero":
        scores = np.full((len(truth), len(ensemble.classes)), 1 / len(ensemble.classes))
    else:
        scores = ensemble.model.init_.predict_proba(ensemble.plain_rows(X))
    for step in ensemble.rounds(X):
        yield truth - scores[:, 0] if ensemble.classes is None else 1 - scores[rows, truth]
        scores = step.scores


def learned_from(ensemble: Ensemble, X: ArrayLike, y: ArrayLike) -> bool:
    """Whether the first voters show that these are the training rows, in their order."""
    truth = ensemble.truth(y)
    model = ensemble.model
    if ensemble.classes is not None and truth.min() < 0:
        return False
    if isinstance(ensemble, Average):
        return _fills_the_samples(ensemble, ensemble.plain_rows(X), truth)
    if isinstance(ensemble, AdaBoost):
        pairs = zip(row_weights(ensemble, X, y), _adaboost_losses(ensemble, X, truth), strict=True)
        errors = [np.average(losses, weights=w) for w, losses in islice(pairs, _CHECKED_VOTERS)]
        return np.allclose(errors, model.estimator_errors_[: len(errors)], rtol=1e-9, atol=0)
    rows = ensemble.plain_rows(X)
    n_aside = math.ceil(model.validation_fraction * len(truth)) if model.n_iter_no_change else 0
    n_drawn = max(1, int(model.subsample * (len(truth) - n_aside)))
    trees = model.estimators_[:_CHECKED_VOTERS, 0]
    return all(_fills_the_leaves(tree, rows, n_drawn) for tree in trees)


def _fills_the_samples(ensemble: Average, rows: np.ndarray, truth: np.ndarray) -> bool:
    samples = ensemble.model.estimators_samples_
    if len(samples) != ensemble.n_voters or max(map(np.max, samples)) >= len(truth):
        return False
    if ensemble.model.max_samples in (None, 1.0) and len(samples[0]) != len(truth):
        return False
    for at, member in enumerate(ensemble.model.estimators_[:_CHECKED_VOTERS]):
        own = ensemble.columns_of(at, rows)
        sample = samples[at]
        if hasattr(member, "tree_"):
            drawn = np.unique(sample)
            if not _fills_the_leaves(member, own[drawn], len(drawn)):
                return False
            continue
        again = clone(member)
        if has_fit_parameter(member, "sample_weight"):
            again.fit(own, truth, sample_weight=np.bincount(sample, minlength=len(truth)))
        else:
            again.fit(own[sample], truth[sample])
        if not np.allclose(again.predict(own), member.predict(own)):
            return False
    return True


def _fills_the_leaves(tree: BaseEstimator, rows: np.ndarray, n_drawn: int) -> bool:
    """Whether the tree learned from ``n_drawn`` rows, and each leaf's are among these."""
    held = tree.tree_.n_node_samples
    arriving = np.bincount(tree.apply(rows), minlength=len(held))
    is_leaf = tree.tree_.children_left < 0
    return bool(held[0] == n_drawn and np.all(arriving[is_leaf] >= held[is_leaf]))
