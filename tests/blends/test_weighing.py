import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn import metrics
from sklearn.model_selection import KFold

from explorer import BlendClassifier, BlendRegressor
from explorer.base.tables import unchecked_rows
from explorer.blends import evidence, moments
from explorer.blends.rivals import greedy_selection
from explorer.votes import risk_bounds
from tests.benchmarks.blend_reference import greedy_weights
from tests.blends.tables import noisy_numbers, noisy_probabilities

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def numbers(**params):
    return BlendRegressor("precomputed", **params)


def classes(**params):
    return BlendClassifier("precomputed", **params)


@pytest.mark.parametrize("positive", [False, True])
def test_the_weights_solve_the_program_on_flattened_probabilities(positive):
    P, y = noisy_probabilities()
    blend = classes(mu=0.1, prior=[1, 2, 3], positive=positive).fit(P, y)
    H, target = (P - P.mean(axis=0)).transpose(0, 2, 1).reshape(-1, 3), np.eye(3)[y]
    target = (target - target.mean(axis=0)).ravel()
    w, prior = cp.Variable(3), np.array([1, 2, 3]) / 6
    box = [w <= prior, w >= (0 if positive else -prior), target @ H @ w == 0.1 * target @ target]
    cp.Problem(cp.Minimize(cp.sum_squares(H @ w)), box).solve(cp.CLARABEL)
    assert_allclose(blend.weights_ / blend.scale_, w.value, atol=1e-5)
    assert_allclose(
        blend.weights_, w.value * np.linalg.lstsq((H @ w.value)[:, None], target)[0], atol=1e-4
    )


def test_mu_runs_from_least_squares_to_the_priors_mean():
    P, y = noisy_numbers()
    blend = numbers(prior="uniform").fit(P + [5, 0, 0], y)  # noqa: RUF005
    free = blend.with_mu(1e-4)
    line = np.linalg.lstsq(np.column_stack([P + [5, 0, 0], np.ones(len(y))]), y)[0]  # noqa: RUF005
    assert_allclose([*free.weights_, *free.intercept_], line, atol=1e-7)
    assert np.ptp(blend.with_mu(blend.mu_max_).weights_) < 1e-9
    with pytest.raises(ValueError, match="μ_max"):
        blend.with_mu(2 * blend.mu_max_)


def test_reweighing_equals_a_fresh_fit():
    P, y = noisy_probabilities()
    params = {"prior": {"model 3": 5}, "scoring": "accuracy", "positive": False}
    blend = classes().fit(P, y)
    before = blend.predict_proba(P)
    assert_allclose(
        blend.reweigh(**params).predict_proba(P), classes(**params).fit(P, y).predict_proba(P)
    )
    assert_array_equal(blend.predict_proba(P), before)


@pytest.mark.parametrize(
    ("scoring", "measure"),
    [
        (None, lambda y, p: -metrics.log_loss(y, p)),
        ("roc_auc", lambda y, p: metrics.roc_auc_score(y, p[:, 1])),
        ("f1", lambda y, p: metrics.f1_score(y == "no", p[:, 0] >= 0.5)),  # the rarer class
        (
            metrics.make_scorer(metrics.precision_score, pos_label="no"),
            lambda y, p: metrics.precision_score(y == "no", p[:, 0] >= 0.5),
        ),
    ],
)
@pytest.mark.slow
def test_the_scorer_chooses_mu_and_ranks_the_leaderboard(scoring, measure):
    P, codes = noisy_probabilities(150, n_classes=2)
    y = np.array(["no", "yes"])[codes]
    blend = classes(scoring=scoring, threshold=None, cv=3).fit(P[..., 1], y)
    scores = [measure(y, p) for p in blend.out_of_fold_path(blend.mu_grid_)]
    assert_allclose(blend.cv_scores_, scores, atol=1e-7)
    assert measure(y, blend.out_of_fold_path(blend.mu_)[0]) == pytest.approx(max(scores))
    board = blend.leaderboard().score
    assert board["model 2"] == pytest.approx(measure(y, P[:, 1]))
    assert board["Plain mean"] == pytest.approx(measure(y, P.mean(axis=1)))
    assert board.is_monotonic_decreasing


def test_a_scoring_function_gets_the_rows_that_it_scores():
    P, y = noisy_numbers()

    def on_high_rows(model, X, y):
        return -np.mean(np.abs(model.predict(X) - y)[X[:, 0] > 0])

    board = numbers(scoring=on_high_rows).fit(P, y).leaderboard()
    assert board.score["model 2"] == pytest.approx(-np.abs(P[:, 1] - y)[P[:, 0] > 0].mean())


@pytest.mark.parametrize("name", ["root_mean_squared_log_error", "mean_poisson_deviance"])
@unchecked_rows()
def test_a_metric_of_logarithms_gets_positive_predictions(name):
    P, logs = noisy_numbers(100)
    P, y = 10 * np.exp(P) - 8, np.round(10 * np.exp(logs))
    blend = numbers(scoring=f"neg_{name}", cv=3).fit(P, y)
    assert blend.leaderboard().score.notna().all() and blend.predict(P - 50).min() > 0


def test_a_rows_label_never_reaches_the_prediction_that_scores_it():
    P, y = noisy_probabilities()
    folds = list(KFold(4).split(y))
    held, changed = folds[0][1], y.copy()
    changed[held] = (y[held] + 1) % 3
    first, second = (
        classes(cv=folds, prior="learned").fit(P, v).out_of_fold() for v in (y, changed)
    )
    assert_allclose(first[held], second[held], atol=1e-9)
    assert np.abs(first - second).max() > 0.05


@pytest.mark.slow
def test_the_leaderboard_is_not_fooled_by_many_models_of_noise():
    rng = np.random.default_rng(0)
    P, y = rng.normal(size=(80, 60)), rng.normal(size=80)
    blend = numbers(scoring="r2", mu=0.01).fit(P, y)
    assert blend.score(P, y) > 0.6 and blend.leaderboard().score["Blend"] < 0


def test_dropping_costs_most_for_the_one_model_that_cannot_be_replaced():
    P, y = noisy_numbers(noises=(0.4, 0.5, 3.0))
    blend = numbers().fit(np.column_stack([P, P[:, 0]]), y)
    loss = blend.leaderboard().loss_if_dropped
    assert loss["model 2"] > 0.05 and np.abs(loss[["model 1", "model 3", "model 4"]]).max() < 0.005
    rows = np.arange(len(y))
    greedy = greedy_selection(blend._evidence, rows)(blend._evidence.predictions)
    assert_allclose(greedy, blend.voter_predictions_ @ greedy_weights(blend.voter_predictions_, y))


def test_units_offsets_and_a_wild_model_change_nothing():
    P, y = noisy_numbers()
    plain = numbers().fit(P, y).predict(P)
    for scale, offset in [(1e-9, 0), (1e3, 1e9)]:
        moved = numbers().fit(P * scale + offset, y * scale + offset).predict(P * scale + offset)
        assert_allclose((moved - offset) / scale, plain, atol=1e-6)
    wild = np.column_stack([P, 1e9 * np.random.default_rng(1).normal(size=len(y)), 0 * y])
    assert_allclose(numbers().fit(wild, y).predict(wild), plain, atol=0.1)


def test_without_a_signal_it_warns_and_predicts_the_mean():
    with pytest.warns(UserWarning, match="No model beats chance"):
        blend = numbers().fit(noisy_numbers(20)[0], np.full(20, 7.0))
    assert_allclose(blend.predict([[1, 2, 3]]), 7)
    assert blend.leaderboard().score["Blend"] == 0


def test_rare_classes_keep_their_order_and_their_rate_in_a_sampled_table(monkeypatch):
    rng = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(6 - 1.5 * rng.normal(size=30_000)))
    y, P = rng.random(len(chance)) < chance, np.column_stack([chance**0.3, chance**0.5])
    whole = classes(mu=0.01).fit(P, y)
    monkeypatch.setattr(evidence, "_MOST_ROWS", 2000)
    monkeypatch.setattr(moments, "_BLOCK_CELLS", 5000)
    sampled = classes(mu=0.01).fit(P, y)
    assert len(sampled.scored_rows_) < 2200
    assert_allclose(sampled.weights_, whole.weights_)
    predicted = sampled.predict_proba(P)[:, 1]
    assert predicted.mean() == pytest.approx(y.mean(), rel=0.1)
    assert (np.diff(predicted[np.argsort(chance)]) > 0).all()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_wrong_labels_do_not_make_the_blend_overconfident(n_classes):
    """Timid models get weights that add up to over 1, so sums reach 0 on rows that still err."""
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(12_000, n_classes))
    truth = 0.9 * softmax(8 * scores, axis=1) + 0.1 / n_classes
    y = (np.log(truth) + rng.gumbel(size=truth.shape)).argmax(axis=1)
    P = softmax(1.5 * scores[:, None] + 0.1 * rng.normal(size=(12_000, 3, n_classes)), axis=2)
    blend = classes().fit(P[:4000], y[:4000])
    loss, least = (
        metrics.log_loss(y[4000:], p) for p in (blend.predict_proba(P[4000:]), truth[4000:])
    )
    assert loss < 1.15 * least


def test_intervals_cover_and_follow_the_noise():
    rng = np.random.default_rng(0)
    level = rng.uniform(1, 10, 6000)
    P, y = (
        level[:, None] + 0.1 * rng.normal(size=(6000, 2)),
        level * (1 + 0.2 * rng.normal(size=6000)),
    )
    blend = numbers().fit(P[:2000], y[:2000])
    for coverage in (0.5, 0.9):
        low, high = blend.predict_interval(P[2000:], coverage).T
        inside = (low <= y[2000:]) & (y[2000:] <= high)
        assert inside.mean() == pytest.approx(coverage, abs=0.025)
        assert inside[level[2000:] > 7].mean() == pytest.approx(coverage, abs=0.05)
    with pytest.warns(UserWarning, match="too few"):
        assert np.isinf(blend.predict_interval(P[:1], 0.9999)).all()
    with pytest.raises(ValueError, match="between 0 and 1"):
        blend.predict_interval(P, 90)


def test_certifying_rows_only_count_errors():
    from sklearn.naive_bayes import GaussianNB

    P, y = noisy_probabilities(n_classes=2)
    X, blend = P[..., 1], BlendClassifier([GaussianNB()], certified="holdout")
    held, changed = blend.fit(X, y).held_out_rows_, y.copy()
    bounds, before = risk_bounds(blend), blend.predict_proba(X)
    assert bounds["tightest"].holds is True
    assert bounds["holdout"].terms["errors"] == np.sum(blend.predict(X[held]) != y[held])
    assert risk_bounds(blend.with_mu(blend.mu_max_))["tightest"].holds is None
    changed[held] = 1 - y[held]
    assert_array_equal(blend.fit(X, changed).predict_proba(X), before)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"scoring": "auc"}, "such as r2"),
        ({"scoring": "roc_auc"}, "does not suit"),
        ({"mu": 0}, "mu must be"),
        ({"cv": 1}, "cv must be"),
        ({"cv": [(np.arange(30), np.arange(20, 40))]}, "also learns from"),
        ({"prior": {"lgbm": 2}}, "names 'lgbm'"),
    ],
)
def test_bad_settings_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        numbers(**params).fit(*noisy_numbers(40))
