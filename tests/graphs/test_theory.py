import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import check_grad
from sklearn.model_selection import KFold

from explorer.graphs import FeatureGraphRegressor, generalisation_bounds, leave_one_out
from explorer.graphs.last_step import negative_log_posterior


@pytest.fixture(scope="module")
def squares():
    X = np.random.default_rng(0).uniform(size=(130, 16))
    y = X.sum(axis=1) ** 2
    return X[:30], y[:30], X[30:], y[30:]


def test_changes_are_those_of_a_refit_with_c_and_order_fixed(squares):
    X, y, X_test, y_test = squares
    graph = FeatureGraphRegressor(permutation="swaps").fit(X, y)
    stability = leave_one_out(graph, *squares)
    refit = FeatureGraphRegressor(permutation=graph.order_, C=graph.C_).fit(X[1:], y[1:])
    for changes, full, less in (
        (stability.graph, graph, refit),
        (stability.svr, graph.start_, refit.start_),
    ):
        before, after = full.predict(X_test) - y_test, less.predict(X_test) - y_test
        weights = (less.coef_ - full.coef_) * X.std(axis=0) / y.std()
        assert changes.predictions[0] == pytest.approx(np.sqrt(np.mean((after - before) ** 2)))
        assert changes.errors[0] == pytest.approx(np.mean(after**2 - before**2))
        assert changes.weights[0] == pytest.approx(np.linalg.norm(weights))


def test_theorem_2_is_the_svrs_beta_when_no_node_is_retrained(squares):
    graph = FeatureGraphRegressor(max_sweeps=0).fit(*squares[:2])
    stability = leave_one_out(graph, *squares)
    assert_allclose([stability.estimate, stability.graph.beta], stability.svr.beta)


def test_theorem_2_counts_a_single_retrained_node_once_more(squares):
    graph = FeatureGraphRegressor("layered", group_size=16).fit(*squares[:2])
    stability = leave_one_out(graph, *squares)
    assert stability.estimate == pytest.approx(2 * stability.svr.beta)


def test_a_non_linear_graph_has_no_weights_estimate_or_bounds(squares):
    folds = list(KFold(3).split(squares[0]))
    graph = FeatureGraphRegressor("residual", cv=folds).fit(*squares[:2])
    stability = leave_one_out(graph, *squares, max_refits=2)
    assert (stability.graph.weights, stability.estimate, len(stability.rows)) == (None, None, 2)
    with pytest.raises(ValueError, match="only for linear graphs"):
        generalisation_bounds(graph, *squares)


def test_bounds_follow_the_papers_equations_with_delta_shared_out(housing):
    X, y, X_test, y_test = housing
    graph = FeatureGraphRegressor().fit(X, y)
    bounds = generalisation_bounds(graph, *housing, delta=0.1)
    radius = np.linalg.norm((X - X.mean(axis=0)) / X.std(axis=0, ddof=1), axis=1).max()

    def term(count):
        return count * (0.1 + 2 * radius * 4 / 253**0.5 * (1 + (np.log(count / 0.1) / 2) ** 0.5))

    def risk(model, rows=X, values=y):
        return np.abs(model.predict(rows) - values).mean() / y.std(ddof=1)

    assert bounds.gap_bound == pytest.approx(risk(graph) - risk(graph.start_) + term(5))
    assert bounds.risk_bound == pytest.approx(risk(graph) + term(6))
    assert bounds.test_risk == pytest.approx(risk(graph, X_test, y_test))
    assert bounds.vacuous


def test_bounds_name_the_conditions_that_fail(housing):
    graph = FeatureGraphRegressor(permutation="random").fit(*housing[:2])
    bounds = generalisation_bounds(graph, *housing, norm="fitted")
    assert "the order was searched on the training rows" in bounds.unmet
    assert "the weights' norm exceeds Λ" not in bounds.unmet


def test_relevance_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    scores, target = rng.normal(size=(30, 3)), rng.normal(size=30)
    value, gradient = (lambda x, k=k: negative_log_posterior(x, scores, target)[k] for k in (0, 1))
    assert check_grad(value, gradient, np.array([0.3, -1.0, 0.1, -2.0]), epsilon=1e-6) < 1e-3
