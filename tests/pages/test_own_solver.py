"""The Vote page of a vote that P-MinCq did not weigh."""

import numpy as np
import pytest

from explorer import PMinCqClassifier, VoteExplorer, load_dataset
from tests.pages.screen import assert_code_prints_the_screen, headline
from tests.votes.coverage import least_squares

MOONS = load_dataset("moons", n_samples=90)
X, y, X_test, y_test = MOONS.X[:50], MOONS.y[:50], MOONS.X[50:], MOONS.y[50:]


def stumps(**params):
    return PMinCqClassifier("stumps", n_voters=8, cv=2, **params).fit(X, y)


def opposite():
    vote = stumps(random_state=3)
    return vote.with_weights(-vote.weights_)


@pytest.mark.parametrize("make", [lambda: stumps(solver=least_squares), opposite])
@pytest.mark.slow
def test_it_shows_that_very_vote_beside_the_real_mincq(make):
    vote = make()
    page = VoteExplorer(vote, X, y, test=(X_test, y_test))
    numbers = headline(page)
    assert np.array_equal(page.tables()["weights"]["weight"], vote.weights_)
    assert numbers["Your vote test error"] == f"{1 - vote.score(X_test, y_test):.1%}"
    mincq = stumps(prior="uniform", random_state=vote.random_state)
    assert numbers["MinCq test error"] == f"{1 - mincq.score(X_test, y_test):.1%}"
    assert not page.offers("mu") and not page.boards[-1].frames.root.visible
    assert page.offers("prior") == page.offers("voters") == (make is not opposite)
    assert "check" not in page.choices("view").values()
    for view in ("vote", "voters", "rivals"):
        page.view = view
        assert_code_prints_the_screen(page, model=vote, X=X, y=y, X_test=X_test, y_test=y_test)
        assert page.error == ""
    assert {"Your vote", "P-MinCq", "Plain prior", "First order", "Tandem"} <= {*headline(page)}


def test_a_new_prior_goes_to_the_solver():
    page = VoteExplorer(stumps(solver="prior"), X, y)
    page.prior = "harmonic"
    assert page.model.weights_[0] == pytest.approx(2 * page.model.weights_[1])


def test_assigned_weights_are_not_shown_as_the_programs():
    vote = stumps()
    vote.weights_ = -vote.weights_
    with pytest.raises(ValueError, match="with_weights"):
        VoteExplorer(vote, X, y)
