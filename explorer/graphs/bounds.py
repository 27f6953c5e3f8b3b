"""The paper's generalisation bounds (Eq. 3 and 4) for linear graphs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from explorer.graphs.estimator import FeatureGraphRegressor
from explorer.graphs.scaling import location_and_scale, target_scale
from explorer.graphs.shallow import new_data


@dataclass(frozen=True)
class Bounds:
    """Losses are mean absolute errors, in standard deviations of the training target.

    Both figures are estimates, not guarantees: r and the scaling are read from the training rows.
    """

    gap_bound: float  # Eq. 3, on the graph's risk minus the SVR's
    risk_bound: float  # Eq. 4, on the graph's risk
    test_gap: float
    test_risk: float
    training_gap: float
    training_risk: float
    trivial_risk: float  # the test risk of predicting the training mean
    n_nodes: int  # |V|
    n_rows: int  # m
    radius: float  # r
    norm_limit: float  # Λ
    unmet: tuple[str, ...]  # the theorem's conditions that this graph visibly breaks

    @property
    def vacuous(self) -> bool:
        """Whether Eq. 4 promises less than predicting the mean achieves."""
        return self.risk_bound >= self.trivial_risk


def deviation_term(radius: float, norm_limit: float, n_rows: int, delta: float) -> float:
    """(2rΛ / √m)(1 + √(log(1/δ) / 2)): what each model in the chain adds, besides ε."""
    return float(2 * radius * norm_limit / np.sqrt(n_rows) * (1 + np.sqrt(-np.log(delta) / 2)))


def generalisation_bounds(
    graph: FeatureGraphRegressor,
    X: ArrayLike,
    y: ArrayLike,
    X_test: ArrayLike,
    y_test: ArrayLike,
    *,
    delta: float = 0.05,
    norm: str = "paper",
) -> Bounds:
    """Eq. 3 and 4 for `graph`, fitted to X and y, each at confidence 1 − `delta`.

    Λ is the widest node's number of inputs (`norm="paper"`), or the larger of the graph's and
    the SVR's standardised weight norms (`norm="fitted"`).

    The result has `gap_bound` (Eq. 3, on the graph's risk minus the SVR's) and `risk_bound`
    (Eq. 4), beside the measured `test_gap` and `test_risk`. All are mean absolute errors, in
    standard deviations of the target. The bounds are estimates, because the radius r and the
    scaling are read from the training rows. `unmet` lists any other condition that visibly fails,
    and `vacuous` says that Eq. 4 promises less than predicting the mean achieves.

    >>> from explorer.studies import four_features
    >>> X, y = four_features(0.5)
    >>> graph = FeatureGraphRegressor(group_size=2).fit(X[:100], y[:100])
    >>> generalisation_bounds(graph, X[:100], y[:100], X[100:], y[100:]).vacuous
    True
    """
    train, test = new_data(graph, X), new_data(graph, X_test)
    if not hasattr(graph, "coef_"):
        raise ValueError(
            "Eq. 3 and 4 hold only for linear graphs: SVR nodes, with any training but 'residual'."
        )
    if not 0 < delta < 1:
        raise ValueError(f"delta must lie strictly between 0 and 1; got {delta!r}.")
    if norm not in ("paper", "fitted"):
        raise ValueError(f"norm must be 'paper' or 'fitted'; got {norm!r}.")
    target = np.asarray(y, dtype=float)
    truth = np.asarray(y_test, dtype=float)
    mean, scale = location_and_scale(train)
    unit = target_scale(target)
    models = (graph, graph.start_)

    def risks(rows: np.ndarray, values: np.ndarray) -> list[float]:
        return [float(np.abs(rows @ m.coef_ + m.intercept_ - values).mean() / unit) for m in models]

    deviations = np.where(np.isfinite(scale), scale, 0.0)
    fitted = max(float(np.linalg.norm(model.coef_ * deviations)) / unit for model in models)
    widest = max(len(node.children or node.features) for node in graph.nodes_)
    limit = float(widest) if norm == "paper" else fitted
    radius = float(np.linalg.norm((train - mean) / scale, axis=1).max())
    conditions = {
        "the weights' norm exceeds Λ": fitted > limit,
        "the target exceeds Λr": np.abs(target - target.mean()).max() / unit > limit * radius,
        "a test row lies beyond r": np.linalg.norm((test - mean) / scale, axis=1).max() > radius,
        "the order was searched on the training rows": len(graph.search_) > 1,
    }

    def penalty(n_models: int) -> float:
        term = deviation_term(radius, limit, len(target), delta / n_models)
        return n_models * (graph.epsilon + term)

    training_risk, svr_training = risks(train, target)
    test_risk, svr_test = risks(test, truth)
    return Bounds(
        gap_bound=training_risk - svr_training + penalty(len(graph.nodes_)),
        risk_bound=training_risk + penalty(len(graph.nodes_) + 1),
        test_gap=test_risk - svr_test,
        test_risk=test_risk,
        training_gap=training_risk - svr_training,
        training_risk=training_risk,
        trivial_risk=float(np.abs(truth - target.mean()).mean() / unit),
        n_nodes=len(graph.nodes_),
        n_rows=len(target),
        radius=radius,
        norm_limit=limit,
        unmet=tuple(text for text, broken in conditions.items() if broken),
    )
