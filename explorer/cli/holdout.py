"""What `fit` measures: a model on one split, beside baselines, with a bound from the test rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer.base.folds import Folds
from explorer.base.indexing import take_rows
from explorer.datasets import Dataset, IndependentRows, make_preprocessor
from explorer.datasets.splits import cv_under, dependence_under
from explorer.datasets.twins import fresh_rows
from explorer.graphs import FeatureGraphRegressor, baselines
from explorer.inspection.error_limits import COVERAGE, conformal_radius, tolerance_bound
from explorer.inspection.importances import importance, quick_limits
from explorer.utils.progress import Progress, stage
from explorer.votes import PMinCqClassifier, TunedKNeighborsClassifier, holdout_bound
from explorer.votes.families import FAMILIES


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
    radius: float
    """For regression on a random split, the `conformal_radius` of the test rows; else infinite."""
    importance: pd.DataFrame | None
    """For a non-linear graph, which has no weights: its `importance` on the test rows."""


def hold_out(
    data: Dataset,
    model: PMinCqClassifier | FeatureGraphRegressor,
    train: np.ndarray,
    test: np.ndarray,
    *,
    split: dict[str, Any],
    standardise: bool,
    delta: float,
    progress: Progress,
) -> Holdout:
    """Fit ``model`` and the baselines. ``split`` holds the keywords of `split_rows`."""
    is_regression = data.task == "regression"
    folds = cv_under(data, train, **split)
    family = FAMILIES.get(str(getattr(model, "voters", None)))
    columns_are_votes = family is FAMILIES["precomputed"]
    preprocessor = make_preprocessor(standardise=standardise and not columns_are_votes)
    names = preprocessor.fit(data.X.iloc[train]).get_feature_names_out()
    if family and family.named_after_features and len(set(names)) == len(names):
        preprocessor.set_output(transform="pandas")
    X = preprocessor.transform(data.X)
    y = data.y.to_numpy()
    X_train, X_test = take_rows(X, train), take_rows(X, test)
    if folds is not None:
        model.set_params(cv=folds)
    share_of_time = 0.9 if family and family.strong else 0.6
    model.fit(X_train, y[train], progress=stage(progress, 0, share_of_time))
    pipeline = Pipeline([("preprocessor", preprocessor), ("model", model)])

    def losses_of(predicted: np.ndarray) -> np.ndarray:
        return np.abs(predicted - y[test]) if is_regression else predicted != y[test]

    def error_of(predicted: np.ndarray) -> float:
        losses = losses_of(predicted)
        return float(np.sqrt(np.mean(losses**2)) if is_regression else losses.mean())

    baseline_errors = {}
    if columns_are_votes:
        says_second = model.voter_outputs(X_test).mean(axis=1) > 0
        plain_mean = model.classes_[says_second.astype(int)]
        baseline_errors["The columns' plain mean"] = error_of(plain_mean)
    rivals = _baselines(data.task, folds, split["seed"])
    rivals_progress = stage(progress, share_of_time, 1)
    for index, (name, rival) in enumerate(rivals.items()):
        rivals_progress(index / len(rivals), name)
        baseline_errors[name] = error_of(rival.fit(X_train, y[train]).predict(X_test))

    predicted = model.predict(X_test)
    losses = losses_of(predicted)
    bound = _test_set_bound(data.task, losses, delta)
    if twins := dependence_under(data).twins:
        fresh_losses = losses[fresh_rows(twins.codes, test, train)]
        bound = max(bound, _test_set_bound(data.task, fresh_losses, delta))
    radius = np.inf
    if is_regression and is_exchangeable(data, split):
        radius = conformal_radius(losses)
    columns = None
    if is_regression and not hasattr(model, "coef_"):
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
    error = error_of(predicted)
    return Holdout(pipeline, len(train), len(test), error, baseline_errors, bound, radius, columns)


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


def weights_of(pipeline: Pipeline) -> pd.DataFrame:
    """A vote's or a linear graph's weights, the largest first."""
    model = pipeline[-1]
    if hasattr(model, "weights_"):
        columns = ["Weight"]
        if model.weights_.ndim == 2:
            columns = [f"{label} or not" for label in model.classes_]
        table = pd.DataFrame(np.atleast_2d(model.weights_).T, model.voter_names_, columns)
        table.index.name = "Voter"
    else:
        features = list(pipeline[0].get_feature_names_out())
        table = pd.DataFrame({"Weight": model.coef_}, pd.Index(features, name="Feature"))
    return table.iloc[np.argsort(-table.abs().sum(axis=1).to_numpy(), kind="stable")]


def _baselines(
    task: str, folds: Folds | IndependentRows | None, seed: int
) -> dict[str, BaseEstimator]:
    if task == "regression":
        forest = RandomForestRegressor(random_state=seed)
        return {**baselines(folds, seed), "Random forest": forest, "The mean": DummyRegressor()}
    return {
        "Tuned k-NN": TunedKNeighborsClassifier(cv=folds or 10, random_state=seed),
        "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "Random forest": RandomForestClassifier(random_state=seed),
        "The commonest class": DummyClassifier(),
    }
