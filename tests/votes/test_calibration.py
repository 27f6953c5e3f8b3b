import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from explorer.base.labels import winners
from explorer.votes import PMinCqClassifier
from explorer.votes.calibration import calibrate
from tests.votes.tables import moons


def rare_class(n_rows, seed):
    """About 3% positives, their true chances, and three models' noisy estimates of these."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(-6, 2.6, n_rows)
    shares = expit(logits[:, None] + 0.4 * rng.normal(size=(n_rows, 3)))
    return shares, rng.random(n_rows) < expit(logits), expit(logits)


@pytest.mark.parametrize("flip", [False, True])
def test_a_rare_class_gets_probabilities_as_good_as_the_voters_mean(flip):
    (P, y, _), (new, truth, chances) = rare_class(5000, 0), rare_class(40_000, 1)
    if flip:
        P, y, new, truth, chances = 1 - P, ~y, 1 - new, ~truth, 1 - chances
    vote = PMinCqClassifier("precomputed").fit(2 * P - 1, y)
    shares = vote.predict_proba(2 * new - 1)
    assert log_loss(truth, shares) < 1.02 * log_loss(truth, new.mean(axis=1))
    doubtful = np.abs(np.abs(chances - 0.5) - 0.17) < 0.05
    rare = doubtful & ((chances > 0.5) == flip)
    assert shares[rare, 1].mean() == pytest.approx(chances[rare].mean(), abs=0.06)
    assert_array_equal(shares[:, 1] > 0.5, vote.decision_function(2 * new - 1) > 0)


def test_a_sigmoid_that_fits_is_kept():
    X, y = moons(200, noise=0.5)
    vote = PMinCqClassifier().fit(X, y)
    scores, logits = vote.decision_function(X), logit(vote.predict_proba(X)[:, 1])
    assert_allclose(logits, scores * logits[0] / scores[0], atol=1e-9)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([1, 3]), st.integers(2, 400), st.floats(-3, 1))
def test_probabilities_rise_with_the_vote_and_agree_with_it(seed, n_problems, n_rows, log_scale):
    rng = np.random.default_rng(seed)
    scores = np.tanh(rng.normal(-1.5, 1.5, (n_problems, n_rows))).round(seed % 4) * 10**log_scale
    codes = winners(scores + rng.normal(size=scores.shape) * 10**log_scale * (seed % 3) / 3)
    calibration = calibrate(scores, codes, rng.exponential(size=n_rows))
    new = rng.uniform(-1.5, 1.5, (n_problems, 200))
    shares = calibration.probabilities(new)
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(shares.argmax(axis=1), winners(new))
    if n_problems == 1:
        assert np.all(np.diff(shares[new[0].argsort(), 1]) >= 0)
        assert_array_equal(calibration.probabilities(np.zeros((1, 1))), [[0.5, 0.5]])
