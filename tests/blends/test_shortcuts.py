"""Each shortcut that makes a leaderboard quick, against the plain way to the same figure."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, log_loss

from explorer import BlendClassifier, BlendRegressor
from explorer.blends.calibration import BlendCalibration, each_class, highest_class
from explorer.blends.calibrator import Calibrator
from explorer.blends.formulas import OF_CLASSES, OF_NUMBERS
from explorer.blends.greedy import greedy_weights
from explorer.blends.head_start import near_optimum
from explorer.blends.program import FRACTIONS
from explorer.blends.ranges import Answers, Jackknife
from explorer.blends.scoring import Metric, ScoredRows
from explorer.blends.weighing import BlendWeighing

pytestmark = pytest.mark.filterwarnings("ignore")


def predictions(n_classes, n_rows=300, n_models=6):
    """Models of differing skill. With no classes, they predict numbers."""
    rng = np.random.default_rng(n_classes)
    signal = rng.normal(size=(n_rows, 1, n_classes or 1))
    noise = rng.normal(size=(n_rows, n_models, n_classes or 1))
    scores = signal + noise * np.linspace(0.3, 2, n_models)[:, None]
    if not n_classes:
        return scores[..., 0], signal[:, 0, 0] + rng.normal(size=n_rows)
    return softmax(scores, axis=2), (signal[:, 0] + rng.gumbel(size=(n_rows, n_classes))).argmax(1)


def fitted(n_classes, weights=None, **params):
    kind = BlendClassifier if n_classes else BlendRegressor
    return kind("precomputed", **params).fit(*predictions(n_classes), sample_weight=weights)


CASES = [(name, 0, None) for name in OF_NUMBERS] + [
    (name, *target) for name in OF_CLASSES for target in ((2, 0), (3, None), (3, 1))
]


@pytest.mark.parametrize(("name", "n_classes", "positive"), CASES)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_formula_equals_its_scorer_with_and_without_a_block(
    name, n_classes, positive, is_weighted
):
    rng = np.random.default_rng(0)
    X, y = predictions(n_classes, n_rows=60)
    answers = X[rng.integers(12, size=60), 0]  # with many ties
    blocks = np.arange(60) % 3
    classes = np.arange(n_classes) if n_classes else None
    if n_classes:
        blocks[y == n_classes - 1] = 0  # Without this block, a class is absent.
    else:
        y[0] = 1e9
    weights = rng.exponential(size=60) if is_weighted else None
    quick = Metric(name, classes, positive)
    plain = Metric(name, classes, positive)
    plain._formula = None

    def score(metric, inside):
        own = None if weights is None else weights[inside]
        return metric.score(ScoredRows(y[inside], weights=own), answers[inside])

    found = quick.without_each(ScoredRows(y, weights=weights), answers, None, blocks, 3)
    assert np.isfinite(found[1:]).all()
    for block in range(4):
        if name in ("neg_log_loss", "neg_brier_score") and block == 0:
            continue  # These scorers refuse rows that lack a class.
        expected = score(plain, blocks != block)
        assert score(quick, blocks != block) == pytest.approx(expected, rel=1e-9, nan_ok=True)
        if block < 3 and not np.isnan(found[block]):
            assert found[block] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("name", ["f1_macro", "matthews_corrcoef"])
def test_several_decisions_are_scored_at_once_as_they_are_one_by_one(name):
    X, y = predictions(4)
    rng = np.random.default_rng(0)
    rows = ScoredRows(y, weights=rng.exponential(size=len(y)))
    factors = np.vstack([np.ones(4), rng.exponential(size=(3, 4))])
    by_name, by_scorer = (
        Metric(scoring, np.arange(4)).with_factors(rows, X[:, 0].round(1), factors)
        for scoring in (name, get_scorer(name))
    )
    np.testing.assert_allclose(by_name, by_scorer, rtol=1e-12)


def test_a_scorer_of_ones_own_gets_the_same_ranges_as_its_name():
    evidence = fitted(2)._evidence
    answers = Answers(each_class(evidence.predictions[:, 0]))
    by_name, by_scorer = (
        Jackknife(evidence, Metric(scoring, evidence.classes, 1)).replicates(answers)
        for scoring in ("roc_auc", get_scorer("roc_auc"))
    )
    assert len(by_name) == 40
    np.testing.assert_allclose(by_name, by_scorer, rtol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("n_weights", [1, 3, 10**6])
def test_greedy_selection_picks_as_if_it_tried_every_mean(n_classes, n_weights):
    weights = 1.0 + np.random.default_rng(0).integers(n_weights, size=300)
    evidence = fitted(n_classes, weights)._evidence
    y = evidence.y
    if n_classes:
        columns = each_class(evidence.predictions)[np.arange(len(y)), :, y]
    else:
        columns = evidence.predictions[..., 0] - y[:, None]
    picks, losses = [], []
    for size in range(1, 101):
        means = (columns[:, picks].sum(axis=1, keepdims=True) + columns) / size
        tried = evidence.counts() @ (-np.log(means) if n_classes else means**2)
        picks.append(tried.argmin())
        losses.append(tried.min())
    kept = picks[: np.argmin(losses) + 1]
    expected = np.bincount(kept, minlength=6) / len(kept)
    np.testing.assert_allclose(greedy_weights(evidence, np.arange(len(y))), expected)


def test_the_head_start_is_scikit_learns_own_optimum():
    X, y = predictions(3, n_rows=500, n_models=20)
    X = X.reshape(len(X), -1)
    weights = np.random.default_rng(0).exponential(size=len(y))
    exact = LogisticRegression(tol=1e-9, max_iter=5000).fit(X, y, weights)
    coefficients, intercepts = near_optimum(X, y, weights)
    found = softmax(X @ coefficients.T + intercepts, axis=1)
    np.testing.assert_allclose(found, exact.predict_proba(X), atol=2e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_calibration_is_the_optimum_from_any_start(n_classes):
    X, y = predictions(n_classes, n_rows=1000)
    sums = X[:, -1]
    weights = np.random.default_rng(0).exponential(size=len(y))
    calibrator = Calibrator(y, weights, n_classes)
    found = calibrator.fit(sums).calibration

    def loss(theta):
        chances = BlendCalibration(found.floor, theta[0], theta[1:])(sums)
        penalty = ((theta[0] - 1) ** 2 + theta[1:] @ theta[1:]) / 2
        return log_loss(y, chances, sample_weight=weights, normalize=False) + penalty

    best = minimize(loss, np.ones(n_classes + 1)).fun
    assert loss(np.append(found.slope, found.offsets)) == pytest.approx(best, abs=1e-4)
    for other in (X[:, 0], X.mean(axis=1), np.eye(n_classes)[y]):
        again = calibrator.fit(sums, calibrator.fit(other)).calibration
        np.testing.assert_allclose(again(sums), found(sums), atol=1e-4)


@pytest.mark.parametrize(("n_classes", "scoring"), [(0, None), (2, "f1"), (3, None)])
def test_the_loss_without_a_model_is_that_of_a_blend_weighed_afresh(n_classes, scoring):
    blend = fitted(n_classes, scoring=scoring)
    blend = blend.with_mu(FRACTIONS[4] * blend.mu_max_)
    weighing = blend._weighing
    tuner = weighing.tuner(blend._metric)

    def best(box):
        own = BlendWeighing(weighing.evidence, box, weighing.parts)
        return own.scores(tuner, FRACTIONS[[3, 4]]).max()

    expected = [best(weighing.box) - best(replace(weighing.box, dropped=k)) for k in range(6)]
    found = blend.leaderboard().loc[blend.voter_names_, "loss_if_dropped"]
    assert np.ptp(expected) > 1e-3
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 5, 300])
def test_of_equal_classes_the_first_is_the_highest(n_classes):
    merits = np.random.default_rng(0).integers(n_classes, size=(200, n_classes))
    np.testing.assert_array_equal(highest_class(merits), merits.argmax(axis=1))
