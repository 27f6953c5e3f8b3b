from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta, dirichlet
from sklearn.datasets import load_iris, load_wine
from sklearn.naive_bayes import GaussianNB

from explorer import load_model, save_model
from explorer.votes import MinCqClassifier, PMinCqClassifier, holdout_bound, risk_bounds
from explorer.votes.bounds import dirichlet as dirichlet_bound
from explorer.votes.bounds import formulas as bounds
from explorer.votes.bounds import out_of_bag
from explorer.votes.bounds.case import VoteCase
from explorer.votes.bounds.catalogue import BOUNDS
from explorer.votes.bounds.fingerprint import fingerprint
from explorer.votes.bounds.holdout import certify
from tests.votes.formulas import work_out
from tests.votes.tables import moons

IRIS, WINE = load_iris(return_X_y=True), load_wine(return_X_y=True)


def forest(certified, data, n_voters=12):
    return PMinCqClassifier("trees", n_voters=n_voters, certified=certified, cv=2).fit(*data)


@pytest.mark.parametrize("data", [moons(200), WINE], ids=["two classes", "three"])
def test_hold_out_spends_half_of_delta_on_the_tuned_mu(data):
    X, y = data
    vote = MinCqClassifier("stumps", n_voters=26, certified="holdout", cv=3).fit(X, y)
    held = vote.held_out_rows_
    errors = np.sum(vote.predict(X[held]) != y[held])
    tightest = risk_bounds(vote, 0.1)["tightest"]
    assert tightest.holds
    assert tightest.value == pytest.approx(beta.ppf(0.95, errors + 1, len(held) - errors))

    stop = vote.with_mu(vote.mu_grid_[5])
    errors = np.sum(stop.predict(X[held]) != y[held])
    assert risk_bounds(stop, 0.1)["tightest"].value == holdout_bound(errors, len(held), 0.1 / 400)
    assert risk_bounds(stop, 0.1, mu=vote.mu_)["tightest"].value == tightest.value


@pytest.mark.parametrize("data", [moons(200), WINE], ids=["two classes", "three"])
def test_between_stops_one_count_covers_every_row_that_is_ever_wrong(data):
    X, y = data
    vote = PMinCqClassifier("stumps", n_voters=26, certified="holdout", cv=2).fit(X, y)
    held, edges = vote.held_out_rows_, [1e-9, *vote.mu_grid_]
    for gap in (0, 70, 85, 95, 99):
        mus = np.linspace(edges[gap], edges[gap + 1], 60)[1:-1]
        ever = np.any(vote.predict_path(X[held], mus) != y[held], axis=0).sum()
        (counted,) = set(risk_bounds(vote, mu=mus)["holdout"].terms["errors"])
        assert ever <= counted <= ever + 3


def test_with_cvxpy_bounds_are_about_the_weights_in_use():
    X, y = moons(60)
    vote = PMinCqClassifier("stumps", mu=0.01, solver="cvxpy", certified="holdout", cv=2).fit(X, y)
    found, held = risk_bounds(vote), vote.held_out_rows_
    assert found["best"].terms["K"] == pytest.approx(bounds.divergence(vote.weights_, vote.prior_))
    assert found["holdout"].terms["errors"] == np.sum(vote.predict(X[held]) != y[held])
    assert found["holdout"].terms["spent"] < 1e-20
    assert found["holdout"].value < 1


def test_the_dirichlet_divergence_agrees_with_sampling():
    alpha, prior = np.array([4.0, 1.5, 0.8]), np.array([1.0, 2.0, 0.5])
    draws = np.random.default_rng(0).dirichlet(alpha, 100_000).T
    sampled = np.mean(dirichlet.logpdf(draws, alpha) - dirichlet.logpdf(draws, prior))
    assert dirichlet_bound.divergence(alpha, prior[None])[0] == pytest.approx(sampled, abs=0.02)


@pytest.mark.parametrize("voters", ["knn", "stumps"])
def test_the_dirichlet_terms_are_those_of_a_posterior_with_the_same_vote(voters):
    """Draws weights, where the bound integrates. k-NN voters with even k abstain."""
    vote = PMinCqClassifier(voters, n_voters=6, certified=True, cv=None).fit(*moons(400))
    vote = vote.with_mu(0.9 * vote.mu_max_)
    terms, problem = risk_bounds(vote)["dirichlet"].terms, vote.problems_[0]
    signs = VoteCase(vote, np.array([vote.mu_]), 0).orientations
    weights = signs * vote.weights_ / np.max(np.abs(vote.weights_) / vote.prior_)
    copies = 2 if voters == "knn" else 1
    theta, _ = dirichlet_bound._spread(weights, vote.prior_, terms["kept"], copies)
    broken = [np.sign(signs * problem.outputs + tie) for tie in (0.5, -0.5)[:copies]]
    margins = problem.signs[:, None] * np.hstack([side for h in broken for side in (h, -h)])
    true_margins = problem.signs * (problem.outputs @ vote.weights_)
    assert_allclose(margins @ theta / np.ptp(margins @ theta), true_margins / np.ptp(true_margins))

    draws = np.random.default_rng(0).dirichlet(terms["kappa"] * theta, 4000)
    losses = np.mean((margins > 0) @ draws.T <= 0.5 + terms["gamma"], axis=1)
    assert losses.mean() == pytest.approx(terms["G"], abs=0.005)
    assert losses[true_margins <= 0].min() >= terms["divisor"] - 0.02


def test_voters_with_real_outputs_get_no_dirichlet_bound():
    found = risk_bounds(PMinCqClassifier("rbf", certified=True, cv=None).fit(*moons()))
    assert found["dirichlet"].holds is False
    assert found["tightest"].value == pytest.approx(found["best"].value)


def test_tightest_shares_delta_among_the_bounds_that_hold():
    vote = forest(True, moons(400))
    rivals = ("first_order", "tandem", "c_bound_apart", "theorem_2", "dirichlet")
    shared, tightest = risk_bounds(vote, 0.01), risk_bounds(vote, 0.05)["tightest"]
    assert tightest.terms["rivals"] == rivals
    assert tightest.value == pytest.approx(min(shared[key].value for key in rivals))


def test_tightest_adds_up_the_classes_where_each_has_its_own_bound():
    X, y = IRIS
    jitter = np.random.default_rng(0).normal(0, 0.01, (750, 4))
    vote = forest(True, (np.tile(X, (5, 1)) + jitter, np.tile(y, 5)))
    parts = [risk_bounds(vote, 0.01, problem=p) for p in range(3)]
    tightest = risk_bounds(vote, 0.15)["tightest"]
    sums = [sum(part[key].value for part in parts) for key in tightest.terms["rivals"]]
    assert tightest.value == pytest.approx(min(sums))
    assert tightest.value < 1
    assert tightest.whole
    assert not parts[0]["best"].whole


def test_out_of_bag_terms_of_a_plain_forest():
    X, y = moons(300)
    vote = forest("out_of_bag", (X, y))
    assert_allclose(vote.weights_, 1 / 12)
    assert len(vote.building_rows_) == 300
    unseen, wrong = vote._voters.unseen.T, (vote.voter_outputs(X).T > 0) != y
    found = risk_bounds(vote)
    single, pair = found["oob_first_order"].terms, found["oob_tandem"].terms
    assert single["r"] == pytest.approx(np.mean(wrong, axis=1, where=unseen).mean())
    both = unseen[:, None] & unseen
    assert pair["e"] == pytest.approx(np.mean(wrong[:, None] & wrong, axis=2, where=both).mean())
    assert single["rows"] == pytest.approx(1 / np.mean(1 / unseen.sum(axis=1)))
    assert pair["rows"] == pytest.approx(1 / np.mean(1 / both.sum(axis=2)))
    assert_allclose([single["t"], single["KL"], pair["KL"]], [0.5, 0, 0], atol=1e-9)


@pytest.mark.parametrize("data", [moons(200), WINE], ids=["two classes", "three"])
def test_wherever_a_forest_errs_its_wrong_trees_hold_the_share_t(data):
    vote = forest("out_of_bag", data)
    mus = vote.mu_grid_[[40, 90, 97, 99]]
    rng = np.random.default_rng(0)
    X = rng.permuted(np.tile(data[0], (5, 1)), axis=0)
    y = rng.integers(len(vote.classes_), size=len(X))
    outputs = vote.voter_outputs(X, None)
    said = outputs[0] > 0 if len(outputs) == 1 else outputs.argmax(axis=0)
    rho, t = out_of_bag._blame(VoteCase(vote, mus, 0))
    shares, errs = rho @ (said != y[:, None]).T, vote.predict_path(X, mus) != y
    assert np.all(shares.min(axis=1, where=errs, initial=1) >= t - 1e-12)
    assert t[-1] > 0.35


def test_every_printed_formula_works_out_to_its_value():
    votes = [forest(mode, moons(600)) for mode in (True, "holdout", "out_of_bag")]
    votes += [PMinCqClassifier("stumps", certified=True, cv=None).fit(*WINE)]
    seen = set()
    for vote in votes:
        for mu in vote.mu_grid_[[50, 90, 99]]:
            for key, bound in risk_bounds(vote, mu=mu).items():
                if key in BOUNDS and not np.isnan(bound.value):
                    printed = BOUNDS[key].live.format(**bound.terms)
                    assert work_out(printed) == pytest.approx(bound.value, abs=0.004), printed
                    seen.add(key)
    assert seen == set(BOUNDS)


def test_a_bound_is_one_declaration(monkeypatch):
    halved = replace(BOUNDS["tandem"], compute=lambda case, delta: {"value": case.mus * delta})
    monkeypatch.setitem(BOUNDS, "new", halved)
    vote = forest(True, moons())
    found = risk_bounds(vote, 0.06)
    assert found["new"].holds
    assert found["tightest"].value == pytest.approx(vote.mu_ * 0.01)


def test_the_manual_gives_every_formula():
    manual = (Path(__file__).parents[2] / "docs" / "theory.md").read_text(encoding="utf-8")
    for key, declared in BOUNDS.items():
        assert f"| `{key}` | {declared.formula}" in manual


@pytest.mark.parametrize("certified", [True, "holdout", "out_of_bag"])
def test_a_saved_vote_keeps_its_guarantee(certified, tmp_path):
    vote = forest(certified, moons(200), n_voters=3)
    save_model(vote, tmp_path / "vote.model")
    loaded = risk_bounds(load_model(tmp_path / "vote.model"))["tightest"]
    assert (loaded.value, loaded.holds) == (risk_bounds(vote)["tightest"].value, True)


def test_any_model_with_a_certificate_has_bounds():
    X, y = IRIS
    model = GaussianNB().fit(X[::2], y[::2])
    with pytest.raises(ValueError, match="GaussianNB has no certificate"):
        risk_bounds(model)
    model._certificate = certify(y[::2], y[1::2], model.predict(X[1::2]), (True, ""))
    model._fingerprint = fingerprint(vars(model))
    assert risk_bounds(model)["tightest"].value == holdout_bound(3, 75)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"certified": "hold-out"}, "certified must be one of"),
        ({"certified": "out_of_bag"}, "needs voters='trees'"),
        ({"certified": "holdout", "build_fraction": 0.001}, "Raise build_fraction"),
    ],
)
def test_bad_modes_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        PMinCqClassifier(**settings).fit(*moons())


def test_only_one_mu_has_half_of_delta():
    vote = PMinCqClassifier("stumps", mu="paper", certified="holdout", cv=3).fit(*moons(200))
    others = [vote.with_mu("auto"), vote.with_mu(0.0123).set_params(mu="auto")]
    spent = [risk_bounds(one, 0.1)["holdout"].terms["spent"] for one in (vote, *others)]
    assert spent == pytest.approx([0.1 / 400, 0.05, 0.1 / 400])
