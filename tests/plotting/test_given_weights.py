"""The plots of weights and bounds that are the user's own."""

import holoviews as hv
import numpy as np
import pytest

from explorer import PMinCqClassifier, load_dataset, plotting
from explorer.votes import risk_bounds

MOONS = load_dataset("moons")
WEIGHTS = np.array([3, -1, 0, 2, 5, 1.0])


@pytest.fixture(scope="module")
def vote():
    return PMinCqClassifier("stumps", n_voters=6, certified=True, cv=2).fit(MOONS.X, MOONS.y)


def half(vote, delta):
    return 0.5


def test_they_are_those_of_the_given_weights(vote):
    given = vote.with_weights(WEIGHTS)
    assert np.array_equal(plotting.plot_weights(given).Weights.I["weight"], WEIGHTS)
    bars = plotting.plot_bounds(given, MOONS.X, MOONS.y, own=half)
    drawn = dict(zip(bars.Bounds.I["bound"], bars.Bounds.I["value"], strict=True))
    assert drawn["Tightest"] == risk_bounds(given)["tightest"].value
    assert drawn["half"] == 0.5
    others = [
        plot(given, MOONS.X, MOONS.y) for plot in (plotting.plot_margins, plotting.plot_surface)
    ]
    for plot in (bars, *others):
        assert "μ" not in hv.render(plot, backend="bokeh").title.text
    with pytest.raises(ValueError, match="no μ"):
        plotting.plot_margin_path(given)


def test_a_bound_of_ones_own_is_a_curve_that_is_not_called_a_guarantee(vote):
    curves = {curve.label: curve for curve in plotting.plot_bounds(vote, own=half).Curve}
    assert set(curves["half (depends)"]["risk"]) == {0.5}


def test_assigned_weights_are_not_drawn_as_the_programs(vote):
    edited = vote.with_mu(vote.mu_)
    edited.weights_ = WEIGHTS
    with pytest.raises(ValueError, match="with_weights"):
        plotting.plot_weights(edited)
