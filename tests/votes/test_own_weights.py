"""Weights of the user's own, by `with_weights`, by `solver`, and by assignment."""

import copy
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import rel_entr, softmax
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from explorer import BlendClassifier, PMinCqClassifier, load_dataset, load_model, save_model
from explorer.datasets import IndependentRows
from explorer.model_files import version1
from explorer.model_files.anonymising import held_texts
from explorer.model_files.reducing import reduced
from explorer.votes import first_order_weights, risk_bounds, solvers, tandem_weights, vote_bounds
from explorer.votes.bounds import formulas
from explorer.votes.bounds.fingerprint import fingerprint
from tests.votes.coverage import least_squares, population

X, y = population(sharpness=20, n_points=5000).draw(400, np.random.default_rng(0))
X_MANY, Y_MANY = population(3, sharpness=20, n_points=5000).draw(400, np.random.default_rng(0))


@cache
def _fitted(certified):
    return PMinCqClassifier("trees", n_voters=12, certified=certified, cv=IndependentRows(3)).fit(
        X, y
    )


def fitted(certified=True):
    return copy.deepcopy(_fitted(certified))


def values(bounds):
    return {key: pytest.approx(bound.value, nan_ok=True) for key, bound in bounds.items()}


def test_the_weighed_matrix_is_public_and_is_not_what_the_voters_remember():
    vote = fitted(False)
    H, signs = vote.training_outputs_, vote.training_signs_
    margins = signs * (H @ vote.weights_)
    assert 1 - margins.mean() ** 2 / np.mean(margins**2) == pytest.approx(vote.c_bound_)
    assert np.mean(signs @ vote.voter_outputs(X)) > np.mean(signs @ H)
    H[:] = 0
    assert vote.training_outputs_.any()


@pytest.mark.parametrize("certified", [True, "holdout", "out_of_bag"])
def test_opposite_weights_vote_the_other_way_and_are_promised_nothing(certified):
    vote = fitted(certified)
    before = risk_bounds(vote)["tightest"].value
    opposite = vote.with_weights(-vote.weights_)
    assert np.array_equal(opposite.weights_, -vote.weights_)
    assert np.array_equal(opposite.decision_function(X), -vote.decision_function(X))
    assert opposite.score(X, y) < 0.15
    assert np.isnan(opposite.cv_error_)
    assert np.nanmin([bound.value for bound in risk_bounds(opposite).values()]) > 0.8
    assert risk_bounds(vote)["tightest"].value == before < 0.8


def test_the_same_weights_keep_every_bound_but_the_hold_out_one():
    for certified in (True, "out_of_bag"):
        vote = fitted(certified)
        same = risk_bounds(vote.with_weights(vote.weights_))
        assert {key: bound.value for key, bound in same.items()} == values(risk_bounds(vote))
        assert same["tightest"].holds
    vote = fitted("holdout")
    given = vote.with_weights(vote.weights_)
    assert {bound.holds for bound in risk_bounds(given).values()} == {False}
    assert risk_bounds(given.set_params(solver="prior"))["holdout"].holds is False
    assert risk_bounds(given.with_solver("path"))["holdout"].holds


def test_many_classes_take_a_row_of_weights_each():
    vote = PMinCqClassifier("stumps", n_voters=9, certified=True, cv=2).fit(X_MANY, Y_MANY)
    same = vote.with_weights(vote.weights_)
    assert np.allclose(same.decision_function(X_MANY), vote.decision_function(X_MANY))
    assert vote.with_weights(-vote.weights_).score(X_MANY, Y_MANY) < 0.1
    assert vote.training_outputs_.shape == (3, 200, 9)
    with pytest.raises(ValueError, match="each of the 3 classes"):
        vote.with_weights(vote.weights_[0])


@pytest.mark.parametrize("certified", [True, "out_of_bag"])
def test_weight_on_a_voter_with_no_prior_is_promised_nothing(certified):
    vote = fitted(certified).with_prior([0, *[1] * 11])
    bounds = risk_bounds(vote.with_weights([1, *[0.01] * 11]))
    assert {bound.value for bound in bounds.values() if bound.holds} == {1}


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones(3), "each of the 12 voters"),
        (np.zeros(12), "all zero"),
        (np.full(12, np.nan), "finite"),
        (np.full(12, 1e200), "too large"),
        (np.full(12, 1j), "real number"),
        ("many", "must be numbers"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ValueError, match=message):
        fitted().with_weights(weights)
    with pytest.raises(ValueError, match=message):
        fitted().with_solver(lambda H, y, prior: weights)


def assign(model):
    model.weights_ = -model.weights_


def edit_in_place(model):
    model.weights_[0] -= 1


def move_mu(model):
    model.mu_ /= 2


@pytest.mark.parametrize("change", [assign, edit_in_place, move_mu])
def test_no_change_of_a_fitted_model_leaves_a_guarantee(change):
    blend = BlendClassifier([GaussianNB(), KNeighborsClassifier()], certified="holdout", cv=2)
    for model in (fitted(True), fitted("holdout"), fitted().with_solver("prior"), blend.fit(X, y)):
        kept = pickle.loads(pickle.dumps(model))
        change(model)
        for changed in (model, copy.deepcopy(model)):
            bounds = risk_bounds(changed).values()
            assert {(bound.holds, bound.value) for bound in bounds} == {(False, 1)}
        assert risk_bounds(kept)["tightest"].holds


@pytest.mark.parametrize("full", [False, True])
def test_nor_does_one_before_saving_or_after_loading(tmp_path, full):
    vote, path = fitted("holdout"), tmp_path / "vote.model"
    save_model(vote, path, full=full)
    loaded = load_model(path)
    assert risk_bounds(loaded)["tightest"].holds
    edit_in_place(loaded)
    assert risk_bounds(loaded)["tightest"].holds is False
    save_model(loaded, path, full=full)
    assert risk_bounds(load_model(path))["tightest"].holds is False


def test_nor_does_one_in_a_file_that_had_no_fingerprint():
    blend = BlendClassifier([GaussianNB(), KNeighborsClassifier()], certified="holdout", cv=2)
    for model in (fitted("holdout"), blend.fit(X, y)):
        version1.notice_edited_weights(model)
        assert risk_bounds(model)["tightest"].holds
        assign(model)
        model._fingerprint = fingerprint(vars(model))  # as loading such a file does
        version1.notice_edited_weights(model)
        assert risk_bounds(model)["tightest"].holds is False


def test_setting_the_solver_changes_no_bound_until_it_is_used():
    vote = fitted("holdout").with_solver(least_squares)
    assert risk_bounds(vote.set_params(solver="tandem"))["tightest"].holds is None
    vote = fitted()
    before = values(risk_bounds(vote))
    for solver in ("cvxpy", least_squares):
        assert {
            k: b.value for k, b in risk_bounds(vote.set_params(solver=solver)).items()
        } == before
    with pytest.raises(ValueError, match="has a μ"):
        vote.with_mu(0.1)


def test_a_users_solver_is_certified_only_by_bounds_that_cover_any_weights():
    def vandal(H, y, prior):
        weights = least_squares(H, y)
        H[:], prior[:] = y[:, None], np.abs(weights)
        return weights

    for certified, holds in ((True, True), ("out_of_bag", True), ("holdout", None)):
        vote = clone(fitted(certified)).set_params(solver=vandal).fit(X, y)
        same = fitted(certified).with_solver(least_squares)
        assert risk_bounds(vote)["tightest"].holds is holds
        assert risk_bounds(vote)["tightest"].value == risk_bounds(same)["tightest"].value
        assert vote.cv_error_ == same.cv_error_ < 0.2
        assert np.array_equal(vote.predict_proba(X).argmax(axis=1), vote.predict(X))
    bound = risk_bounds(fitted("holdout").with_solver("tandem"))["holdout"]
    rows = fitted("holdout").held_out_rows_
    errors = np.sum(fitted("holdout").with_solver("tandem").predict(X[rows]) != y[rows])
    assert (bound.holds, bound.value) == (True, formulas.holdout_bound(errors, len(rows)))


def test_each_fold_solves_without_its_held_out_rows():
    seen = []

    def spy(H, y, prior):
        seen.append(H)
        return prior

    fit, held = np.arange(300), np.arange(300, 400)
    PMinCqClassifier(solver=spy, n_voters=5, cv=[(fit, held)]).fit(X, y)
    alone = PMinCqClassifier(solver="prior", n_voters=5, cv=IndependentRows(0)).fit(X[fit], y[fit])
    assert np.array_equal(seen[1], alone.training_outputs_)

    noise = np.random.default_rng(0).integers(2, size=60)
    vote = PMinCqClassifier("rbf", solver=least_squares, gamma=2.0, cv=5).fit(X[:60], noise)
    assert vote.score(X[:60], noise) > 0.9
    assert vote.cv_error_ > 0.3


def test_row_weights_reach_a_solver_or_are_refused():
    vote = PMinCqClassifier("stumps", n_voters=9, solver="tandem", cv=None)
    tilted = clone(vote).set_params(class_weight={0: 1, 1: 30})
    assert tilted.fit(X, y).predict(X).mean() > vote.fit(X, y).predict(X).mean()
    with pytest.raises(ValueError, match="sample_weight=None"):
        tilted.set_params(solver=least_squares).fit(X, y)


class Remembers:
    def __init__(self):
        self.secret = "Zebulon Quartermaine"

    def __call__(self, H, y, prior):
        return prior


@pytest.mark.parametrize("solver", ["tandem", tandem_weights, lambda H, y, P: P, Remembers()])
@pytest.mark.parametrize("full", [False, True])
def test_a_vote_with_a_solver_is_saved_without_the_users_code(tmp_path, solver, full):
    vote = fitted().with_solver(solver)
    save_model(vote, tmp_path / "vote.model", full=full)
    loaded = load_model(tmp_path / "vote.model")
    assert np.array_equal(loaded.predict_proba(X), vote.predict_proba(X))
    assert risk_bounds(loaded)["tightest"].value == risk_bounds(vote)["tightest"].value
    assert risk_bounds(loaded)["tightest"].holds
    assert b"Zebulon" not in pickle.dumps(loaded)
    assert "Zebulon Quartermaine" not in held_texts(reduced(vote))
    assert hasattr(loaded, "training_outputs_") == full


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("key", "solver"), [("first_order", first_order_weights), ("tandem", tandem_weights)]
)
@pytest.mark.slow
def test_each_minimiser_agrees_with_a_general_optimiser(key, solver, seed):
    rng = np.random.default_rng(seed)
    m, n = [80, 400, 3000][seed], 5
    signs = rng.choice([-1, 1], m)
    H = np.tanh(signs[:, None] * [3, 2.5, -2.8, 1, 0] + rng.normal(size=(m, n)) * 2)
    prior = rng.dirichlet(np.full(n, 3))

    def bound(logits):
        Q = softmax(logits)
        losses, K = (
            (1 - signs * (H @ (Q[:n] - Q[n:]))) / 2,
            rel_entr(Q, np.tile(prior, 2) / 2).sum(),
        )
        if key == "tandem":
            return 4 * formulas.tandem(np.mean(losses**2), K, m, 0.05)["e_upper"]
        return 2 * formulas.first_order(losses.mean(), K, m, 0.05)["r_upper"]

    general = minimize(bound, np.zeros(2 * n), method="SLSQP", tol=1e-10).fun
    ours = vote_bounds(H, signs, solver(H, signs, prior), prior)[key].value
    assert ours == pytest.approx(general, abs=1e-5)
    assert ours < 0.9


@pytest.mark.parametrize(
    ("dataset", "voters"), [("wdbc", "trees"), ("breast", "knn"), ("wdbc", "rbf")]
)
def test_vote_bounds_agrees_with_risk_bounds(dataset, voters):
    data = load_dataset(dataset)
    vote = PMinCqClassifier(voters, certified=True, n_voters=10, cv=2).fit(data.X, data.y)
    assert (vote.training_fresh_ is not None) == (dataset == "breast")
    for one in (vote, vote.with_mu(vote.mu_max_ / 2), vote.with_weights(np.arange(10) - 2)):
        H, signs = one.training_outputs_, one.training_signs_
        found = vote_bounds(H, signs, one.weights_, one.prior_, fresh=one.training_fresh_)
        expected = risk_bounds(one)
        assert {key: bound.value for key, bound in found.items()} == values(expected)
        for key, bound in found.items():
            assert bound.terms.keys() == expected[key].terms.keys()
            assert bound.holds is (None if expected[key].holds else False)
    assert "copies" in vote_bounds(H, signs, one.weights_)["tightest"].reason


def test_weights_outside_the_box_pay_their_divergence_whatever_their_size():
    vote = fitted()
    H, signs, one_voter = vote.training_outputs_, vote.training_signs_, np.eye(12)[0]
    bounds = vote_bounds(H, signs, one_voter)
    assert bounds["tandem"].terms["K"] == pytest.approx(np.log(24))
    in_box = vote_bounds(H, signs, one_voter / 12)
    assert bounds["theorem_2"].value == pytest.approx(in_box["theorem_2"].value)
    assert {k: b.value for k, b in vote_bounds(H, signs, 1e9 * one_voter).items()} == values(bounds)


def test_weights_that_are_labelled_by_voter_may_come_in_any_order():
    vote = fitted()
    weights = np.linspace(0.01, 0.1, len(vote.voter_names_))
    largest_first = pd.Series(weights, vote.voter_names_).sort_values(ascending=False)
    assert np.array_equal(vote.with_weights(largest_first).weights_, weights)


def test_the_tandem_solver_for_many_voters_agrees_with_the_one_for_few(monkeypatch):
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 400)
    votes = np.sign(signs[:, None] + rng.normal(size=(400, 1)) + rng.normal(size=(400, 30)))
    direct = solvers.tandem_weights(votes, signs, "harmonic")
    monkeypatch.setattr(solvers, "_MANY_VOTERS", 30)
    np.testing.assert_allclose(solvers.tandem_weights(votes, signs, "harmonic"), direct, atol=1e-5)
