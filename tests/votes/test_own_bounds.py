"""Bounds of the user's own, and counting how often they fail."""

import numpy as np
import pytest

from explorer import PMinCqClassifier, load_dataset
from explorer.votes import bound_failures, risk_bounds
from explorer.votes.bounds import formulas

MOONS = load_dataset("moons")


def stumps(**params):
    return PMinCqClassifier("stumps", **{"n_voters": 10, "certified": True, "cv": 2} | params)


def tandem_again(vote, delta):
    assert np.isclose(np.mean(1 - vote.y * (vote.H @ vote.weights)) / 2, vote.gibbs_risk)
    return formulas.tandem(vote.joint_error, vote.kl, vote.m, delta)["value"]


def zero(vote, delta):
    return 0


@pytest.mark.parametrize("dataset", ["moons", "breast"])
def test_it_is_computed_as_ours_are_and_never_joins_the_tightest(dataset):
    data = load_dataset(dataset)
    vote = stumps().fit(data.X, data.y)
    mus = vote.mu_grid_[-3:]
    bounds = risk_bounds(vote, 0.1, mu=mus, own=[tandem_again, zero])
    assert np.allclose(bounds["tandem_again"].value, bounds["tandem"].value)
    assert bounds["zero"].holds is None
    alone = risk_bounds(vote, 0.1, mu=mus)["tightest"]
    assert np.array_equal(bounds["tightest"].value, alone.value)


def test_it_does_not_hold_on_rows_that_built_the_voters():
    vote = stumps(certified=False).fit(MOONS.X, MOONS.y)
    assert risk_bounds(vote, own=zero)["zero"].holds is False


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"tightest": zero}, "already a bound"),
        ([zero, zero], "already a bound"),
        (0.3, "takes functions"),
        (lambda vote, delta: vote.weights, "one number"),
    ],
)
def test_bad_ones_are_refused(own, message):
    with pytest.raises(ValueError, match=message):
        risk_bounds(stumps().fit(MOONS.X, MOONS.y), own=own)


def test_failures_are_counted_against_the_error_on_the_whole_table():
    def training_error(vote, delta):
        return np.mean(vote.y * (vote.H @ vote.weights) <= 0)

    vote = stumps(solver="tandem", cv=None, n_voters=40)
    table = bound_failures(vote, MOONS.X, MOONS.y, own=training_error, n_samples=12, n_rows=60)
    assert table.loc["training_error", "failures"] >= 7
    assert table.loc["tightest", ["holds", "samples", "failures"]].tolist() == [True, 12, 0]
    with pytest.raises(ValueError, match="as solver"):
        bound_failures(vote.fit(MOONS.X, MOONS.y).with_weights(np.ones(40)), MOONS.X, MOONS.y)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_population_is_not_called_unlike_its_own_samples():
    X = MOONS.X.copy()
    X.iloc[0, 0] = 1e6
    table = bound_failures(stumps(cv=None, n_voters=10), X, MOONS.y, n_samples=3, n_rows=40)
    assert table.loc["tightest", "samples"] == 3
