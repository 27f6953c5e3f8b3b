import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import pearsonr
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import check_estimator

from explorer.base.grouping import correlation_order
from explorer.graphs import FeatureGraphRegressor, TunedLinearSVR, TunedRBFSVR
from explorer.graphs.permutations import adjacent_p_values
from explorer.graphs.trainings import TRAININGS

KINDS = [{"training": training} for training in TRAININGS] + [{"node": "neural"}]
every_kind = pytest.mark.parametrize("kind", KINDS, ids=[*TRAININGS, "neural"])


@pytest.fixture
def small():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    return X, X @ [1.0, -2.0, 0.5] + X[:, 0] ** 2 + 0.3 * rng.normal(size=60)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [*(FeatureGraphRegressor(**kind) for kind in KINDS), TunedLinearSVR(), TunedRBFSVR(cv=2)],
    ids=repr,
)
@pytest.mark.slow
def test_passes_scikit_learns_checks(estimator):
    assert "failed" not in {result["status"] for result in check_estimator(estimator)}


@every_kind
def test_a_columns_unit_changes_neither_predictions_nor_steps(small, kind):
    X, y = small
    units = np.array([1e7, 1, 1])
    plain = FeatureGraphRegressor(group_size=2, **kind).fit(X, y)
    scaled = FeatureGraphRegressor(group_size=2, **kind).fit(X * units, y)
    assert_allclose(scaled.predict(X * units), plain.predict(X), atol=1e-5)
    assert len(scaled.history_) == len(plain.history_)


@every_kind
def test_a_target_of_mean_zero_gives_the_shifted_predictions(small, kind):
    X, y = small
    graph = FeatureGraphRegressor(group_size=2, **kind)
    centred = graph.fit(X, y - y.mean()).predict(X)
    assert_allclose(centred + y.mean(), graph.fit(X, y).predict(X), atol=1e-4)


@every_kind
@pytest.mark.parametrize("constant", [0.0, 0.1, 3e9])
def test_a_constant_target_is_predicted(small, kind, constant):
    X, _ = small
    graph = FeatureGraphRegressor(group_size=2, **kind).fit(X, np.full(60, constant))
    assert_allclose(graph.predict(2 * X), constant, atol=1e-12)


@every_kind
def test_a_group_of_constant_columns_is_ignored(small, kind):
    X, y = small
    graph = FeatureGraphRegressor(group_size=2, **kind).fit(np.c_[np.full((60, 2), 0.1), X], y)
    assert_allclose(*(graph.predict(np.c_[np.full((60, 2), v), X]) for v in (0.1, 9.0)), atol=1e-9)


@every_kind
def test_outputs_history_and_contributions_agree(housing, kind):
    X, y, X_test, _ = housing
    graph = pickle.loads(pickle.dumps(FeatureGraphRegressor(**kind).fit(X, y)))
    start, *_, end = graph.staged_predict(X_test)
    assert_allclose(end, graph.predict(X_test))
    assert_allclose(graph.node_outputs(X_test)[:, -1], end)
    contributions = graph.contributions(X_test)
    assert_allclose(start + contributions.sum(axis=1), end)
    assert list(contributions.any(axis=0)) == [node.retrained for node in graph.nodes_]
    before, *_, after = (np.mean((stage - y) ** 2) for stage in graph.staged_predict(X))
    assert sum(node.gain for node in graph.nodes_) == pytest.approx(before - after, abs=1e-8)


def test_only_a_linear_graph_collapses_to_coefficients(housing):
    X, y, *_ = housing
    graph = FeatureGraphRegressor(group_size=2).fit(X, y)
    assert_allclose(X @ graph.coef_ + graph.intercept_, graph.node_outputs(X)[:, -1])
    assert not hasattr(graph.set_params(node="neural").fit(X, y), "coef_")


@pytest.mark.parametrize("permutation", ["random", "swaps"])
@pytest.mark.parametrize("node", ["svr", TunedLinearSVR(C=1)])
def test_a_search_scores_each_order_as_a_fresh_fit_would(housing, permutation, node):
    X, y, *_ = housing
    graph = FeatureGraphRegressor(permutation=permutation, n_permutations=8, C=1, node=node)
    trials = graph.fit(X, y).search_
    fresh = [FeatureGraphRegressor(permutation=t.order, C=1).fit(X, y) for t in trials]
    errors = [np.mean((model.predict(X) - y) ** 2) for model in fresh]
    assert_allclose([trial.error for trial in trials], errors, rtol=1e-6)
    assert np.mean((graph.predict(X) - y) ** 2) == pytest.approx(min(errors))


def test_swaps_start_correlated_and_trade_two_features_between_groups(housing):
    X, y, *_ = housing
    best, *others = FeatureGraphRegressor(permutation="swaps", C=1).fit(X, y).search_
    assert list(best.order) == list(correlation_order(X, 4))
    assert len(others) == 50
    for trial in others:
        first, second = np.flatnonzero(trial.order != best.order)
        assert first // 4 != second // 4
        best = trial if trial.kept else best


def test_an_order_can_name_columns(small):
    X = pd.DataFrame(small[0], columns=["a", "b", "c"])
    graph = FeatureGraphRegressor(group_size=2, permutation=["c", "a", "b"]).fit(X, small[1])
    assert [node.features for node in graph.nodes_] == [(2, 0), (1,), (2, 0, 1)]


def test_adjacent_p_values_stay_within_groups(housing):
    X = housing[0]
    expected = [pearsonr(X[:, a], X[:, b]).pvalue for a, b in [(4, 3), (3, 0), (1, 2)]]
    assert_allclose(adjacent_p_values(X, np.array([4, 3, 0, 1, 2]), 3), expected, rtol=1e-6)


def test_folds_may_be_a_splitter_a_list_or_a_generator(small):
    X, y = small
    given = KFold(3), list(KFold(3).split(X)), KFold(3).split(X)
    first, *others = (FeatureGraphRegressor("residual", cv=cv).fit(X, y).predict(X) for cv in given)
    assert_allclose(others, [first, first])


@every_kind
def test_progress_only_rises_and_cancels_by_raising(small, kind):
    graph = FeatureGraphRegressor(group_size=2, permutation="swaps", n_permutations=2, **kind)
    fractions = []
    graph.fit(*small, progress=lambda fraction, text: fractions.append(fraction))
    assert np.diff([0, *fractions, 1]).min() > -1e-12

    def cancel(fraction, text):
        if fraction > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        graph.fit(*small, progress=cancel)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"training": "deep"}, "training must be one of"),
        ({"group_size": 1}, "group_size"),
        ({"group_size": 2.5}, "group_size"),
        ({"permutation": "best"}, "permutation must be one of"),
        ({"permutation": [0, 0, 1]}, "each of the 3 features once"),
        ({"permutation": ["a", "b", "c"]}, "each of the 3 features once"),
        ({"permutation": None}, "each of the 3 features once"),
        ({"C": 0}, "C must be"),
        ({"C": "big"}, "C must be"),
        ({"epsilon": -1}, "epsilon"),
        ({"cv": 1}, "cv must be"),
        ({"cv": [([0, 1], [99])]}, "row positions below 60"),
        ({"node": "forest"}, "node must be"),
        ({"node": "neural", "training": "residual"}, "its own kernel nodes"),
    ],
)
def test_a_bad_parameter_is_named(small, parameters, message):
    with pytest.raises(ValueError, match=message):
        FeatureGraphRegressor(**parameters).fit(*small)
