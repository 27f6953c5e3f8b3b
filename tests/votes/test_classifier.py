import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer.datasets import load_dataset
from explorer.votes import MinCqClassifier, PMinCqClassifier
from explorer.votes.tuning import FRACTIONS, PAPER_GRID, Curves, cautious_candidate
from tests.votes.tables import halves, moons


def test_row_order_does_not_matter():
    X = np.random.default_rng(0).integers(3, size=(60, 2)).astype(float)
    y = np.sort(np.arange(60) % 2)
    X[y == 1, 0] += 1
    first, second = (PMinCqClassifier(mu=0.05).fit(X[::step], y[::step]) for step in (1, -1))
    assert_allclose(first.weights_, second.weights_, atol=1e-9)
    assert_allclose(first.voter_outputs(X), second.voter_outputs(X))


def test_renaming_the_classes_flips_the_vote():
    X, y = moons()
    first, second = (PMinCqClassifier(mu=0.05).fit(X, labels) for labels in (y, 1 - y))
    assert_allclose(first.decision_function(X), -second.decision_function(X), atol=1e-12)


def test_default_voters_do_not_leak_the_label():
    (X, y), test = moons(), moons(1000, seed=1)
    assert PMinCqClassifier(mu=0.001).fit(X, y).score(*test) > 0.75
    leaky = PMinCqClassifier(mu=0.001, n_voters="all").fit(X, y)
    assert_array_equal(leaky.problems_[0].outputs[:, -1], -leaky.problems_[0].signs)
    assert leaky.score(*test) < 0.5


def test_xor_corners_with_stumps_say_what_to_try():
    with pytest.raises(ValueError, match=r"beats chance.*Try other voters"):
        MinCqClassifier("stumps").fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def test_margin_out_of_reach_states_mu_max():
    data = load_dataset("wdbc")
    X, signs = data.X.to_numpy(), np.where(data.y == data.y[0], 1, -1)
    thresholds = np.linspace(X.min(axis=0), X.max(axis=0), 12)[1:-1, None]
    mu_max = np.abs(signs @ np.where(thresholds < X, 1, -1)).mean() / len(X)
    with pytest.raises(ValueError, match=f"μ_max = {mu_max:.6g}"):
        MinCqClassifier("stumps", mu=0.5, cv=None).fit(data.X, data.y)


@pytest.mark.parametrize("labels", [["benign", "malignant"], [False, True], [1, 2]])
def test_labels_come_back_as_they_were_given(labels):
    X, y = moons()
    predicted = PMinCqClassifier().fit(X, np.array(labels)[y]).predict(X)
    assert predicted.dtype == np.array(labels).dtype
    assert_array_equal(predicted, np.array(labels)[PMinCqClassifier().fit(X, y).predict(X)])


def test_small_classes_get_fewer_folds_then_a_stated_mu():
    X = np.arange(20.0)[:, None]
    assert PMinCqClassifier().fit(X, X[:, 0] < 3).cv_curves_.n_folds == 3
    with pytest.warns(UserWarning, match=r"'rare' has only one row.*0\.6 μ_max"):
        vote = PMinCqClassifier().fit(X, ["rare"] + ["common"] * 19)
    assert vote.mu_ == 0.6 * vote.mu_max_
    with pytest.raises(ValueError, match="one class, 'common'"):
        PMinCqClassifier().fit(X, ["common"] * 20)


def test_a_tied_vote_predicts_the_first_class():
    vote = PMinCqClassifier("precomputed", mu=0.1).fit([[1], [1], [-1], [-1]], list("bbaa"))
    assert vote.predict([[0]]) == ["a"]
    assert_allclose(vote.predict_proba([[0]]), [[0.5, 0.5]])


@pytest.mark.parametrize("name", ["sonar", "wine"])
@pytest.mark.parametrize("n_voters", [None, "all"])
def test_curves_equal_fresh_fits_on_each_fold(name, n_voters):
    X, y, _, _ = halves(name)
    vote = PMinCqClassifier(cv=3, n_voters=n_voters).fit(X, y)
    wrong = np.zeros(len(FRACTIONS))
    for fit, held in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        fold = PMinCqClassifier(mu=1e-3, cv=None, n_voters=n_voters).fit(X[fit], y[fit])
        wrong += (fold.classes_[fold.predict_path(X[held], fold.mu_grid_)] != y[held]).sum(axis=1)
    assert_allclose(vote.cv_curves_.error, wrong / len(y))


def test_each_criterion_picks_the_lowest_point_of_its_curve():
    X, y, _, _ = halves("sonar")
    for criterion in ("error", "c_bound"):
        vote = PMinCqClassifier(criterion=criterion).fit(X, y)
        curve = getattr(vote.cv_curves_, criterion)
        assert curve[vote.mu_grid_ == vote.mu_] == pytest.approx(curve.min())
    assert vote.with_mu("paper").mu_ in np.minimum(PAPER_GRID, vote.mu_max_)


@pytest.mark.parametrize(("noise", "chosen"), [(0.1, 2), (0.02, 1), (0.001, 0)])
def test_cautious_tuning_leaves_its_usual_margin_only_on_clear_evidence(noise, chosen):
    losses = np.array([0.30, 0.31, 0.35, 0.36]) + noise * np.outer([1, -1] * 5, [0, 1, 1, 1])
    mean = losses.mean(axis=0)
    curves = Curves(mean, mean[None], mean[None], losses)
    assert cautious_candidate(curves, np.array([0.01, 0.1, 0.6, 1])) == chosen


def test_cautious_tuning_finds_a_small_margin_that_matters():
    rng = np.random.default_rng(0)
    y, shared = rng.choice([-1, 1], 400), rng.normal(size=400)
    # Only a small, equal weight on each of these two cancels their noise.
    H = np.tanh(0.1 * y[:, None] + np.outer(shared, [1, -1]))
    vote = PMinCqClassifier("precomputed", prior=[9, 1], criterion="cautious").fit(H, y)
    assert vote.mu_ < 0.3 * vote.mu_max_


@pytest.mark.parametrize("name", ["sonar", "wine"])
def test_cheap_copies_equal_fresh_fits(name):
    X, y, new, _ = halves(name)
    vote = PMinCqClassifier(cv=3).fit(X, y)
    before = vote.predict_proba(new)
    copies = [vote.with_mu(0.02), vote.with_mu("paper"), vote.with_prior("1/k^2", mu=0.02)]
    for other in [*copies, vote.with_prior("learned"), vote.with_prior("uniform")]:
        fresh = clone(other).fit(X, y)
        assert_allclose(other.weights_, fresh.weights_)
        assert_allclose(other.predict_proba(new), fresh.predict_proba(new))
    assert_allclose(other.weights_, MinCqClassifier(cv=3).fit(X, y).weights_)
    assert_array_equal(vote.predict_proba(new), before)


def test_cvxpy_solver_gives_the_same_vote():
    X, y, _, _ = halves("sonar")
    path, cvxpy = (PMinCqClassifier(mu=0.05, solver=s).fit(X, y) for s in ("path", "cvxpy"))
    H = path.problems_[0].outputs
    assert cvxpy.c_bound_ == pytest.approx(path.c_bound_, abs=1e-7)
    assert_allclose(H @ cvxpy.weights_, H @ path.weights_, atol=1e-6)


def test_multi_class_is_one_problem_per_class_at_one_margin():
    X, y, new, truth = halves("wine")
    vote = PMinCqClassifier().fit(X, y)
    assert vote.weights_.shape == vote.prior_.shape == (3, len(vote.voter_names_))
    for problem, weights in zip(vote.problems_, vote.weights_, strict=True):
        assert_array_equal(problem.signs > 0, y == problem.positive_class)
        assert np.mean(problem.signs * (problem.outputs @ weights)) == pytest.approx(vote.mu_)
    assert_allclose(vote.decision_path(new, [vote.mu_])[0], vote.decision_function(new))
    assert vote.score(new, truth) > 0.9


@pytest.mark.parametrize(("voters", "mu"), [("knn", "auto"), ("knn", 0.001), ("trees", "auto")])
def test_probabilities_are_calibrated(voters, mu):
    vote = PMinCqClassifier(voters, mu=mu).fit(*moons(400, noise=0.4))
    new, truth = moons(3000, seed=1, noise=0.4)
    probabilities = vote.predict_proba(new)
    assert_array_equal(probabilities.argmax(axis=1), vote.predict(new))
    assert probabilities.max(axis=1).mean() == pytest.approx(vote.score(new, truth), abs=0.06)
    assert log_loss(truth, probabilities) < 0.6  # Knowing nothing gives 0.69.


def test_balanced_class_weights_find_the_rare_class():
    X, y = moons(600, noise=0.5)
    kept = (y == 0) | (np.arange(600) % 8 == 0)
    new, truth = moons(500, seed=1, noise=0.5)
    plain, balanced = (
        recall_score(truth, PMinCqClassifier(class_weight=w).fit(X[kept], y[kept]).predict(new))
        for w in (None, "balanced")
    )
    assert balanced > plain + 0.2


@pytest.mark.parametrize("voters", ["knn", "stumps", "rbf", "trees"])
def test_rows_of_zero_weight_are_as_if_absent(voters):
    X, y = moons()
    kept = np.arange(100) % 4 > 0
    weighted = PMinCqClassifier(voters, cv=3).fit(X, y, sample_weight=kept)
    dropped = PMinCqClassifier(voters, cv=3).fit(X[kept], y[kept])
    assert_allclose(weighted.decision_function(X), dropped.decision_function(X), atol=1e-9)


def test_a_learned_prior_favours_good_voters_and_keeps_its_rows_apart():
    rng = np.random.default_rng(0)
    y = rng.choice([-1, 1], 200)
    H = y[:, None] * np.where(rng.random((200, 3)) < [0.5, 0.9, 0.6], 1, -1)
    vote = PMinCqClassifier("precomputed", prior="learned").fit(H, y)
    assert vote.prior_[1] > 0.8
    assert len(vote.training_rows_) == 150
    H[vote.training_rows_, 0] = y[vote.training_rows_]
    assert_array_equal(clone(vote).fit(H, y).prior_, vote.prior_)


def test_folds_in_time_order_are_accepted():
    X, y = moons(120)
    vote = PMinCqClassifier(cv=list(TimeSeriesSplit(4).split(X))).fit(X, y)
    assert vote.cv_curves_.n_folds == 4
    assert vote.cv_error_ < 0.3


def test_works_in_a_pipeline_a_grid_search_and_a_pickle():
    X, y = moons()
    grid = {"pmincqclassifier__prior": ["harmonic", "1/k^0.5"], "pmincqclassifier__mu": [0.1, 0.3]}
    search = GridSearchCV(make_pipeline(StandardScaler(), PMinCqClassifier(cv=3)), grid, cv=2)
    restored = pickle.loads(pickle.dumps(search.fit(X, y)))
    assert search.best_score_ > 0.8
    assert_array_equal(restored.predict_proba(X), search.predict_proba(X))


def test_progress_rises_and_can_cancel():
    fractions = []
    PMinCqClassifier(["knn", "trees"], n_voters=5).fit(
        *moons(), progress=lambda fraction, _: fractions.append(fraction)
    )
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < 0.9 < fractions[-1] <= 1

    def cancel(fraction, text):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        PMinCqClassifier().fit(*moons(), progress=cancel)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"mu": -1}, "positive number"),
        ({"mu": "best"}, "'auto' or 'paper'"),
        ({"prior": [1, 2]}, "each of the 50 voters"),
        ({"voters": "forest"}, "A voter must be"),
        ({"voters": []}, "empty"),
        ({"n_voters": 0}, "n_voters"),
        ({"cv": 1}, "cv must be"),
        ({"cv": [([0, 1], [500])]}, "positions"),
        ({"solver": "osqp"}, "solver must be"),
        ({"certified": True, "build_fraction": 1}, "build_fraction"),
        ({"n_prototypes": 500}, "only 100 rows"),
        ({"metric": "precomputed"}, "square"),
        ({"views": [["height"]]}, "'height'"),
        ({"voters": "rbf", "gamma": 0}, "gamma"),
    ],
)
def test_bad_parameters_are_explained(parameters, message):
    with pytest.raises(ValueError, match=message):
        PMinCqClassifier(**parameters).fit(*moons())
