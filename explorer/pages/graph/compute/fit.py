"""Fits the graph that the settings describe, and its shallow rivals, each cached apart."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import mean_squared_error
from sklearn.pipeline import Pipeline

from explorer.base.admission import behind_gate
from explorer.graphs import FeatureGraphRegressor, baselines
from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.computing.steps import Made, step_key
from explorer.pages.graph.settings import GraphSettings
from explorer.reading.dataset import mark_as_chosen
from explorer.utils.progress import Progress, silent, stage

GRAPH_NAME = "Graph"
SVR_NAME = "Linear SVR"
SLOW_RIVAL = "RBF SVR"


@dataclass(frozen=True)
class FittedGraph:
    prepared: Prepared
    graph: Made[FeatureGraphRegressor]

    @property
    def model(self) -> FeatureGraphRegressor:
        return self.graph.value

    def pipeline(self) -> Pipeline:
        """A private copy that takes raw rows."""
        steps = [("prepare", self.prepared.preprocessor), ("graph", self.model)]
        return copy.deepcopy(Pipeline(steps))


@dataclass(frozen=True)
class GraphScores:
    """Mean squared errors of the graph and its rivals, by name; NaN without test rows."""

    training: dict[str, float]
    test: dict[str, float]
    no_test_reason: str


def fit_graph(settings: GraphSettings, progress: Progress = silent) -> FittedGraph:
    prepared = prepare(settings, progress)
    arguments = fit_arguments(settings, prepared)
    return FittedGraph(prepared, settings.made(_fit, prepared.blind, arguments, progress=progress))


def fit_arguments(settings: GraphSettings, prepared: Prepared) -> dict[str, Any]:
    """The graph's keywords; for an opened one, those that the controls change."""
    arguments = settings.graph_arguments(prepared.feature_names)
    if opened := settings.opened:
        return opened.changes(
            arguments, settings.at_start().graph_arguments(prepared.feature_names)
        )
    return arguments


def _fit(prepared: Prepared, arguments: dict[str, Any], progress: Progress) -> Any:
    if feed := prepared.feed:
        graph = feed.opened.last_step(arguments, prepared.folds)
        if not feed.opened.stays_fitted(arguments):
            named = pd.DataFrame(prepared.X_train, columns=prepared.feature_names)
            mark_as_chosen(named)
            graph.fit(named, prepared.y_train, progress=progress)
        return behind_gate(graph)
    graph = FeatureGraphRegressor(**arguments, cv=prepared.cv)
    return graph.fit(prepared.X_train, prepared.y_train, progress=progress)


def rival_errors(
    settings: GraphSettings, progress: Progress = silent, draft: bool = False, start: Any = None
) -> dict[str, tuple[float, float]]:
    """Each shallow model's training and test error. A ``draft`` leaves out the slow one.

    ``start`` is the model that the settings' graph began as, which may be a rival already tuned.
    """
    prepared = prepare(settings, progress)
    errors = {}
    for name, rival in baselines().items():
        if name == SVR_NAME and not settings.opened and _is_tuned_alike(start, rival):
            errors[name] = errors_of(start, prepared)
        elif name != SLOW_RIVAL or not draft:
            report = stage(progress, 0.2, 1) if name == SLOW_RIVAL else stage(progress, 0, 0.2)
            inputs = prepared, settings.seed, name
            errors[name] = settings.cached(_score_rival, *inputs, progress=report)
    return errors


def _is_tuned_alike(start: Any, svr: Any) -> bool:
    """The rows, the folds and the seed of both come from the same settings."""
    return type(start) is type(svr) and (start.C, start.epsilon) == (svr.C, svr.epsilon)


def rivals_are_ready(settings: GraphSettings, progress: Progress) -> bool:
    key = step_key(_score_rival, prepare(settings, progress), settings.seed, SLOW_RIVAL)
    return settings.cache.peek(key) is not None


def _score_rival(prepared: Prepared, seed: int, name: str, progress: Progress) -> Any:
    model = baselines(prepared.cv_or(None), seed)[name]
    return errors_of(model.fit(prepared.X_train, prepared.y_train, progress=progress), prepared)


def errors_of(model: Any, prepared: Prepared) -> tuple[float, float]:
    def error(X: np.ndarray, y: np.ndarray) -> float:
        return mean_squared_error(y, model.predict(X)) if len(y) else np.nan

    return error(prepared.X_train, prepared.y_train), error(prepared.X_test, prepared.y_test)


def fit_and_score(
    settings: GraphSettings, progress: Progress, draft: bool = False
) -> tuple[FittedGraph, GraphScores]:
    fitted = fit_graph(settings, stage(progress, 0, 0.5))
    errors = {
        GRAPH_NAME: errors_of(fitted.model, fitted.prepared),
        **rival_errors(settings, stage(progress, 0.5, 1), draft, fitted.model.start_),
    }
    training = {name: pair[0] for name, pair in errors.items()}
    test = {name: pair[1] for name, pair in errors.items()}
    return fitted, GraphScores(training, test, fitted.prepared.no_test_reason)


def ratio(value: float, reference: float) -> float:
    """``value / reference``, or 1 where both are 0, as with a constant target."""
    if reference:
        return value / reference
    return 1.0 if value == 0 else np.nan
