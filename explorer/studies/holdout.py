"""One model on one split of a user's table, beside baselines, with a bound from the test rows."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer.base.indexing import take_rows
from explorer.datasets import Dataset, make_preprocessor, split_rows
from explorer.datasets.splits import cv_under, dependence_under
from explorer.datasets.twins import fresh_rows
from explorer.graphs import baselines
from explorer.inspection.importances import importance, quick_limits
from explorer.utils.progress import Progress, silent, stage
from explorer.votes import TunedKNeighborsClassifier, holdout_bound
from explorer.votes.families import FAMILIES

COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Holdout:
    """Errors are shares of wrong labels, or root mean squared errors."""

    pipeline: Pipeline
    n_train: int
    n_test: int
    error: float
    baseline_errors: dict[str, float]
    bound: float
    """On the error rate; for regression, on the absolute error of `COVERAGE` of new rows."""
    radius: float = np.inf
    """For regression on a random split, the `conformal_radius` of the test rows."""
    importance: pd.DataFrame | None = None
    """For a non-linear graph, which has no weights: its `importance` on the test rows."""


def hold_out(
    data: Dataset,
    model: Any,
    test_fraction: float,
    split: dict[str, Any],
    standardise: bool = True,
    delta: float = 0.05,
    progress: Progress = silent,
) -> Holdout:
    """Fit ``model`` and the baselines. ``split`` holds the keywords of `split_rows`."""
    train, test = split_rows(data, test_fraction, **split)
    folds = cv_under(data, train, **split)
    family = FAMILIES.get(str(getattr(model, "voters", None)))
    are_votes = family is FAMILIES["precomputed"]
    preprocessor = make_preprocessor(standardise=standardise and not are_votes)
    names = preprocessor.fit(data.X.iloc[train]).get_feature_names_out()
    if family and family.named_after_features and len(set(names)) == len(names):
        preprocessor.set_output(transform="pandas")
    X, y = preprocessor.transform(data.X), data.y.to_numpy()
    X_train, X_test = take_rows(X, train), take_rows(X, test)
    if folds is not None:
        model.set_params(cv=folds)
    share = 0.9 if family and family.strong else 0.6
    model.fit(X_train, y[train], progress=stage(progress, 0, share))

    def losses(fitted: Any) -> np.ndarray:
        predicted = fitted.predict(X_test)
        return np.abs(predicted - y[test]) if data.task == "regression" else predicted != y[test]

    def error(loss: np.ndarray) -> float:
        return float(np.sqrt(np.mean(loss**2)) if data.task == "regression" else loss.mean())

    rivals, errors = _baselines(data.task, folds, split["seed"]), {}
    if are_votes:
        says_second = model.voter_outputs(X_test).mean(axis=1) > 0
        errors["The columns' plain mean"] = error(model.classes_[1 * says_second] != y[test])
    for index, (name, rival) in enumerate(rivals.items()):
        progress(share + (1 - share) * index / len(rivals), name)
        errors[name] = error(losses(rival.fit(X_train, y[train])))
    own = losses(model)
    dependence = dependence_under(data)
    bound = _test_set_bound(data.task, own, delta)
    if dependence.twins:
        fresh = own[fresh_rows(dependence.twins.codes, test, train)]
        bound = max(bound, _test_set_bound(data.task, fresh, delta))
    pipeline = Pipeline([("preprocessor", preprocessor), ("model", model)])
    result = Holdout(pipeline, len(train), len(test), error(own), errors, bound)
    if data.task == "regression" and is_exchangeable(data, split):
        result = replace(result, radius=conformal_radius(own))
    if data.task == "regression" and not hasattr(model, "coef_"):
        max_rows, n_repeats = quick_limits(data.X.shape[1])
        columns = importance(
            pipeline,
            data.X.iloc[test],
            y[test],
            n_repeats=n_repeats,
            max_rows=max_rows,
            random_state=split["seed"],
            progress=stage(progress, 1, 1),
        )
        result = replace(result, importance=columns)
    return result


def is_exchangeable(data: Dataset, split: dict[str, Any]) -> bool:
    """Whether the test rows are as good as independent draws, copies apart."""
    return split["by"] in ("auto", "random") and not dependence_under(data).is_beyond_twins


def _test_set_bound(task: str, losses: np.ndarray, delta: float) -> float:
    if not len(losses):
        return np.inf
    if task == "regression":
        return tolerance_bound(losses, COVERAGE, delta)
    return float(holdout_bound(losses.sum(), len(losses), delta))


def refit(pipeline: Pipeline, data: Dataset, split: dict[str, Any], progress: Progress) -> Pipeline:
    """A pipeline like that of `hold_out`, fitted on every row."""
    pipeline = clone(pipeline)
    if folds := cv_under(data, np.arange(len(data.y)), **split):
        pipeline.set_params(model__cv=folds)
    return pipeline.fit(data.X, data.y.to_numpy(), model__progress=progress)


def conformal_radius(losses: np.ndarray) -> float:
    """What a new absolute error stays within with chance `COVERAGE`; infinite with too few rows.

    The rows must be exchangeable with the new one, and unseen by the model.
    """
    rank = math.ceil(COVERAGE * (len(losses) + 1) - 1e-9)
    return float(np.sort(losses)[rank - 1]) if rank <= len(losses) else np.inf


def tolerance_bound(losses: np.ndarray, coverage: float, delta: float) -> float:
    """A value that, with probability 1 − δ, at least ``coverage`` of new losses stay within.

    It is an order statistic, so it needs no bound on the loss. Infinite if there are too few rows.
    """
    below = int(stats.binom.ppf(1 - delta, len(losses), coverage))
    return float(np.sort(losses)[below]) if below < len(losses) else np.inf


def weights_of(pipeline: Pipeline) -> pd.DataFrame:
    """A vote's or a linear graph's weights, the largest first."""
    model, features = pipeline[-1], list(pipeline[0].get_feature_names_out())
    if hasattr(model, "weights_"):
        several = model.weights_.ndim == 2
        columns = [f"{label} or not" for label in model.classes_] if several else ["Weight"]
        table = pd.DataFrame(np.atleast_2d(model.weights_).T, model.voter_names_, columns)
        table.index.name = "Voter"
    else:
        table = pd.DataFrame({"Weight": model.coef_}, pd.Index(features, name="Feature"))
    return table.iloc[np.argsort(-table.abs().sum(axis=1).to_numpy(), kind="stable")]


def _baselines(task: str, folds: Any, seed: int) -> dict[str, Any]:
    if task == "regression":
        forest = RandomForestRegressor(random_state=seed)
        return {**baselines(folds, seed), "Random forest": forest, "The mean": DummyRegressor()}
    return {
        "Tuned k-NN": TunedKNeighborsClassifier(cv=folds or 10, random_state=seed),
        "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "Random forest": RandomForestClassifier(random_state=seed),
        "The commonest class": DummyClassifier(),
    }
