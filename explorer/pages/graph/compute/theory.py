"""The paper's theory on live numbers: Eq. 3 and 4, and Theorem 3's four features."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.graphs import FeatureGraphRegressor, generalisation_bounds
from explorer.graphs.bounds import Bounds
from explorer.graphs.scaling import z_scores
from explorer.graphs.trainings import TRAININGS
from explorer.pages.graph.compute.fit import GraphScores, fit_and_score
from explorer.studies.correlated_pairs import N_ROWS, four_features
from explorer.utils.progress import Progress

ORDERS = {"12 | 34": [0, 1, 2, 3], "13 | 24": [0, 2, 1, 3]}


@dataclass(frozen=True)
class BoundsResult:
    scores: GraphScores
    bounds: Bounds  # its test figures are NaN if sealed
    epsilon: float
    delta: float
    sizes: np.ndarray
    risk_bounds: np.ndarray  # Eq. 4 at those numbers of rows, were all else to stay
    rows_needed: float  # for Eq. 4 to beat predicting the mean; infinite if no number would
    notes: tuple[str, ...]


def run_bounds(settings: Any, progress: Progress) -> BoundsResult:
    if TRAININGS[settings.training].own_nodes or settings.node == "neural":
        raise ValueError(
            "Eq. 3 and 4 cover linear graphs only. Choose SVR nodes, and a training other than "
            "Residual."
        )
    fitted, scores = fit_and_score(settings, progress)
    data, model = fitted.prepared, fitted.model
    training = data.X_train, data.y_train
    test = training if data.no_test_reason else (data.X_test, data.y_test)
    bounds = generalisation_bounds(
        model, *training, *test, delta=settings.delta, norm=settings.norm
    )
    if data.no_test_reason:
        bounds = replace(bounds, test_gap=np.nan, test_risk=np.nan)
    floor = bounds.training_risk + (bounds.n_nodes + 1) * model.epsilon
    shrinking = bounds.risk_bound - floor
    room = bounds.trivial_risk - floor
    sizes = np.geomspace(bounds.n_rows, 1e10, 60)
    return BoundsResult(
        scores=scores,
        bounds=bounds,
        epsilon=model.epsilon,
        delta=settings.delta,
        sizes=sizes,
        risk_bounds=floor + shrinking * np.sqrt(bounds.n_rows / sizes),
        rows_needed=bounds.n_rows * (shrinking / room) ** 2 if room > 0 else np.inf,
        notes=data.notes,
    )


@dataclass(frozen=True)
class FourFeatures:
    """Arrays are correlations ρ x the two `ORDERS`, then as noted."""

    correlations: np.ndarray
    index: int
    outputs: np.ndarray  # x the two first-layer nodes x rows, standardised
    overlap: np.ndarray  # the correlation between those two outputs
    with_target: np.ndarray  # x the two nodes: each output's correlation with y, the paper's K
    errors: np.ndarray  # the layered graph's training error, as a share of the variance of y

    @property
    def equal_weight_errors(self) -> np.ndarray:
        """The theorem's ‖Y − X − X'‖², for unit vectors."""
        return 3 - 2 * self.with_target.sum(axis=2) + 2 * self.overlap


def run_four_features(settings: Any, progress: Progress) -> FourFeatures:
    stops = np.union1d(np.arange(20) / 20, [settings.correlation])
    outputs = np.empty((len(stops), 2, 2, N_ROWS))
    with_target = np.empty((len(stops), 2, 2))
    errors = np.empty((len(stops), 2))
    for at, correlation in enumerate(stops):
        progress(at / len(stops), "Fitting four-feature graphs")
        X, y = four_features(correlation, settings.seed)
        for k, order in enumerate(ORDERS.values()):
            graph = FeatureGraphRegressor("layered", 2, order, C=1.0).fit(X, y)
            outputs[at, k] = z_scores(graph.node_outputs(X)[:, :2]).T
            with_target[at, k] = outputs[at, k] @ z_scores(y) / (N_ROWS - 1)
            errors[at, k] = graph.history_[-1].error / y.var()
    overlap = outputs.prod(axis=2).sum(axis=2) / (N_ROWS - 1)
    index = int(np.searchsorted(stops, settings.correlation))
    return FourFeatures(stops, index, outputs, overlap, with_target, errors)
