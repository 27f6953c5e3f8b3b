import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.metrics import make_scorer
from sklearn.model_selection import TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

from explorer import BlendClassifier, BlendRegressor
from explorer.base.tables import unchecked_rows
from explorer.blends import evidence
from tests.blends.tables import noisy_numbers, noisy_probabilities

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def loss(function, **arguments):
    return make_scorer(function, greater_is_better=False, **arguments)


def numbers(scoring):
    return BlendRegressor("precomputed", scoring=scoring, cv=3)


@pytest.mark.parametrize(
    "scoring", ["neg_root_mean_squared_log_error", "neg_mean_poisson_deviance"]
)
def test_a_perfect_model_of_a_target_with_zeros_stays_perfect(scoring):
    y = np.tile([0, 0, 1e4, 2e4], 5)
    blend = numbers(scoring).fit(y[:, None], y)
    assert_allclose(blend.predict([[0.0]]), 0, atol=1e-4)
    assert_allclose(blend.leaderboard().score[["Blend", "model 1"]], 0, atol=1e-4)


@pytest.mark.parametrize(
    "error",
    [
        lambda y, predicted: metrics.mean_squared_log_error(y, predicted) ** 0.5,
        lambda y, predicted: np.mean((np.log1p(y) - np.log1p(predicted)) ** 2) ** 0.5,
    ],
)
@unchecked_rows()
def test_your_own_error_of_logarithms_works_as_the_named_one(error):
    P, logs = noisy_numbers(100)
    P, y = 10 * np.exp(P) - 8, np.round(3 * np.exp(logs))
    own, named = (numbers(s).fit(P, y) for s in (loss(error), "neg_root_mean_squared_log_error"))
    assert_allclose(own.predict(P - 20), named.predict(P - 20))
    assert own.predict(P - 50).min() == 0


@unchecked_rows()
def test_a_scorer_that_takes_negative_numbers_gets_them_whatever_its_name():
    P, y = noisy_numbers(100)
    blend = numbers(loss(metrics.mean_tweedie_deviance, power=0)).fit(P, y)
    assert_allclose(blend.predict(P - 5), numbers(None).fit(P, y).predict(P - 5))


@pytest.mark.parametrize(
    ("scoring", "error", "best"),
    [
        (None, metrics.root_mean_squared_error, np.mean),
        ("neg_mean_absolute_error", metrics.mean_absolute_error, np.median),
        (
            "neg_mean_squared_log_error",
            metrics.mean_squared_log_error,
            lambda y: np.expm1(np.log1p(y).mean()),
        ),
    ],
)
def test_the_constant_is_the_best_one_for_the_metric(scoring, error, best):
    P, y = map(np.exp, noisy_numbers(100))
    score = numbers(scoring).fit(P, y).leaderboard().score["Constant"]
    assert -score == pytest.approx(error(y, np.full(len(y), best(y))), 1e-4)


@pytest.mark.parametrize("name", ["accuracy", "f1_macro", "matthews_corrcoef"])
def test_the_quick_formulas_are_scikit_learns(name):
    P, y = noisy_probabilities(100)
    weights = 1 + np.arange(100) % 3
    quick, slow = (
        BlendClassifier("precomputed", scoring=s, threshold=None, cv=3).fit(P, y, weights)
        for s in (name, metrics.get_scorer(name))
    )
    assert_allclose(quick.cv_scores_, slow.cv_scores_)


def test_one_against_one_works_on_a_sample_that_favours_a_rare_class(monkeypatch):
    P, y = noisy_probabilities(6000)
    kept = (y != 2) | (np.arange(len(y)) % 40 == 0)
    monkeypatch.setattr(evidence, "_MOST_ROWS", 2000)
    blend = BlendClassifier("precomputed", scoring="roc_auc_ovo", cv=3).fit(P[kept], y[kept])
    whole = metrics.roc_auc_score(y[kept], blend.predict_proba(P[kept]), multi_class="ovo")
    assert blend.cv_scores_.max() == pytest.approx(whole, abs=0.03)


def test_the_auc_is_of_the_classes_that_folds_in_time_hold_out():
    P, y = noisy_probabilities()
    order = np.argsort(y != 2, kind="stable")[np.sum(y == 2) - 10 :]
    P, y = P[order], y[order]
    blend = BlendClassifier("precomputed", scoring="roc_auc", cv=TimeSeriesSplit(3))
    rows = blend.fit(P, y).scored_rows_
    expected = metrics.roc_auc_score(y[rows], P[rows, 0, 1] / P[rows, 0, :2].sum(axis=1))
    assert blend.leaderboard().score["model 1"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="hold out no row of True"):
        blend.fit(P[..., 2], y == 2)


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "balanced_accuracy", "f1"])
@pytest.mark.slow
def test_a_stray_label_does_not_count_as_a_class_of_the_mean(scoring):
    P, codes = noisy_probabilities(n_classes=2)
    X, y = P[..., 1], np.array(["a", "c"])[codes]
    blend = BlendClassifier([GaussianNB()], scoring=scoring, cv=3)
    blend.fit(X, y)
    clean = np.mean([blend.reweigh(pos_label=one).leaderboard().score["Blend"] for one in "ac"])
    y[0] = "b"
    with pytest.warns(UserWarning, match="only one row"):
        blend.fit(X, y)
    assert blend.leaderboard().score["Blend"] == pytest.approx(clean, abs=0.04)


def test_a_scorer_that_declines_weights_gets_none():
    P, y = noisy_numbers(100)
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = loss(metrics.mean_absolute_error).set_score_request(sample_weight=False)
    board = numbers(scorer).fit(P, y, np.exp(y)).leaderboard()
    assert board.score["model 2"] == pytest.approx(-np.abs(P[:, 1] - y).mean())
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        numbers("neg_max_error").fit(P, y, np.exp(y))
