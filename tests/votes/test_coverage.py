"""The short form of tests/benchmarks/coverage.py. A large δ lets few samples expose a fault."""

import pytest
from sklearn.neighbors import KNeighborsClassifier

from explorer import BlendClassifier
from explorer.datasets import dependence
from explorer.votes import PMinCqClassifier, majority
from explorer.votes.bounds import record, slider
from explorer.votes.bounds.catalogue import BOUNDS
from tests.votes.coverage import OTHER_WEIGHTS, VOTES, simulate, simulate_weights

DELTA = 0.2
SAMPLES = 24
CASES = [
    ("holdout, k-NN", "random labels"),
    ("holdout, k-NN", "four classes"),
    ("holdout, stumps", "tiny"),
    ("holdout, stumps", "unbalanced"),
    ("True, k-NN", "random labels"),
    ("True, trees", "clean"),
    ("out of bag", "four classes"),
    ("out of bag", "clean"),
    ("prototypes", "clean"),
    ("blend", "random labels"),
    ("holdout, k-NN", "all copied"),
    ("True, trees", "a quarter copied"),
]


@pytest.mark.slow
def test_no_bound_that_holds_fails_more_often_than_delta_allows():
    useful = set()
    for vote, scenario in CASES:
        tally = simulate(VOTES[vote], scenario, SAMPLES, DELTA)
        assert tally.held["tightest"] >= 0.8 * SAMPLES
        assert not tally.beyond_chance(DELTA), (vote, scenario)
        useful |= set(+tally.useful)
    assert useful >= {key for key, declared in BOUNDS.items() if declared.competes}


@pytest.mark.slow
def test_nor_does_one_under_random_opposite_or_overfitted_weights():
    useful = 0
    for vote, scenario in [("True, own solver", "a quarter copied"), ("out of bag", "clean")]:
        for kind, tally in simulate_weights(
            VOTES[vote], scenario, 12, DELTA, OTHER_WEIGHTS
        ).items():
            assert tally.held["tightest"] >= 10
            assert not tally.beyond_chance(DELTA), (vote, kind)
            useful += tally.useful["tightest"]
    assert useful


def test_it_catches_a_hold_out_bound_on_weights_that_saw_its_rows(monkeypatch):
    arguments = VOTES["holdout, stumps"], "tiny", SAMPLES, DELTA
    assert not simulate(*arguments, weights="overfitted").held
    monkeypatch.setattr(majority, "GIVEN_WEIGHTS", record.PROVEN)
    assert "holdout" in simulate(*arguments, weights="overfitted").beyond_chance(DELTA)


def test_it_catches_a_bound_that_counts_copies(monkeypatch):
    monkeypatch.setattr(dependence, "find_twins", lambda *arguments: None)
    blend = BlendClassifier([KNeighborsClassifier(1)], certified="holdout")
    tally = simulate(blend, "all copied", SAMPLES, DELTA)
    assert tally.beyond_chance(DELTA) == {"holdout", "tightest"}


def test_it_catches_the_training_c_bound():
    tally = simulate(PMinCqClassifier("rbf", mu=1e-9, cv=None), "tiny", SAMPLES, DELTA)
    assert tally.beyond_chance(DELTA, ["theorem_1"])


def test_it_catches_a_hold_out_bound_with_no_allowance_for_chance(monkeypatch):
    monkeypatch.setattr(slider, "binomial_upper", lambda errors, rows, delta: errors / rows)
    tally = simulate(VOTES["holdout, k-NN"], "random labels", SAMPLES, DELTA)
    assert tally.beyond_chance(DELTA) == {"holdout", "tightest"}
