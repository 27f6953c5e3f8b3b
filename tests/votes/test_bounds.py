import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer.datasets import load_dataset, split_rows
from explorer.votes import PMinCqClassifier, holdout_bound, risk_bounds
from explorer.votes.bounds import formulas as bounds
from tests.votes.tables import moons

PAC_BAYES = {"first_order", "tandem", "c_bound_apart", "theorem_2", "best"}
ALL = PAC_BAYES | {"theorem_3", "tightest"}
COMPRESSION = {"theorem_3", "tightest"}


def test_reference_values():
    found = bounds.pac_bayes_bounds(m1=0.6, m2=0.4, K=2, m=1000, delta=0.05)
    values = [terms["value"] for terms in found.values()]
    assert_allclose(values, [0.512052, 0.357247, 0.560544, 0.570730], rtol=0, atol=1e-6)
    assert holdout_bound(0, 100) == pytest.approx(0.029513, abs=1e-6)


def test_theorem_3_follows_equations_9_and_10():
    m, j, log = 5000, 20, np.log(2 * np.sqrt(5000) / 0.025)
    first = 0.8 - 2 * np.sqrt(j + log) / np.sqrt(2 * (m - j))
    second = 0.7 + 2 * np.sqrt(2 * j + log) / np.sqrt(2 * (m - 2 * j))
    assert bounds.c_bound_aligned(0.8, 0.7, m, 0.05, j)["value"] == pytest.approx(
        1 - first**2 / second
    )
    with pytest.raises(ValueError, match="below m/2"):
        bounds.c_bound_aligned(0.8, 0.7, m, 0.05, 2500)


def test_divergence_runs_from_zero_to_ln_2():
    prior = np.array([0.7, 0.3, 0.0])
    assert_allclose(bounds.divergence(np.array([0 * prior, -prior]), prior), [0, np.log(2)])


def test_holdout_bound_fails_at_most_delta_of_the_time():
    errors = np.arange(51)
    limits = holdout_bound(errors, 50, 0.1)
    failures = [binom.pmf(errors, 50, risk)[limits < risk].sum() for risk in np.linspace(0, 1, 400)]
    assert 0.09 < max(failures) <= 0.1


def test_certified_mode_bounds_letter_ab_below_a_fifth():
    data = load_dataset("letterAB")
    train, test = split_rows(data)
    vote = PMinCqClassifier("trees", certified=True, preprocessor=StandardScaler(), cv=None)
    best = risk_bounds(vote.fit(data.X.iloc[train], data.y.iloc[train]))["best"]
    assert best.holds
    assert 1 - vote.score(data.X.iloc[test], data.y.iloc[test]) < best.value < 0.2


@pytest.mark.parametrize("voters", ["knn", "stumps", "rbf", "trees", "views", GaussianNB()])
def test_certified_voters_and_prior_know_nothing_of_the_weighing_rows(voters):
    X, y = moons(120)
    vote = PMinCqClassifier(
        voters, "learned", certified=True, preprocessor=StandardScaler(), n_voters=10, cv=None
    )
    first = clone(vote).fit(X, y)
    other_X, other_y, rows = X.copy(), y.copy(), first.training_rows_
    other_X[rows], other_y[rows] = 3 * X[rows], 1 - y[rows]
    second = clone(vote).fit(other_X, other_y)
    assert_array_equal(first.voter_outputs(X), second.voter_outputs(X))
    assert_array_equal(first.prior_, second.prior_)
    assert_allclose(first.problems_[0].outputs, first.voter_outputs(X[rows]))


@pytest.mark.parametrize(
    ("model", "valid", "reason"),
    [
        (PMinCqClassifier(), set(), "fewer than half"),
        (PMinCqClassifier("stumps"), set(), "fewer than half"),
        (PMinCqClassifier("rbf"), set(), "width"),
        (PMinCqClassifier("rbf", gamma=1.0), COMPRESSION, "j = 1 "),
        (PMinCqClassifier("rbf", gamma=1.0, preprocessor=StandardScaler()), set(), "preprocessing"),
        (PMinCqClassifier(n_prototypes=20, preprocessor=StandardScaler()), COMPRESSION, "j = 20"),
        (PMinCqClassifier(n_prototypes=50), set(), "fewer than half"),
        (PMinCqClassifier(certified=True), ALL | {"dirichlet"}, "equals Theorem 2"),
        (PMinCqClassifier(certified=True, class_weight="balanced"), set(), "weights"),
        (PMinCqClassifier(certified=True, build_fraction=0.95), set(), "at least 8"),
        (make_pipeline(StandardScaler(), PMinCqClassifier(certified=True)), set(), "earlier steps"),
    ],
)
def test_verdicts(model, valid, reason):
    found = risk_bounds(model.fit(*moons()))
    assert {name for name, bound in found.items() if bound.holds} == valid
    assert reason in found["theorem_3"].reason


def test_voters_built_elsewhere_get_a_conditional_verdict():
    frozen = FrozenEstimator(GaussianNB().fit(*moons(seed=1)))
    found = risk_bounds(PMinCqClassifier(frozen).fit(*moons()))
    assert {name for name, bound in found.items() if bound.holds is None} == ALL
