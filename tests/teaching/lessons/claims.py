"""What each step of the built-in lessons says, as checks on the results before and after it.

A claim quotes the step's own words, so that neither can change without the other.
"""

import numpy as np
from pytest import approx

from explorer.inspection.margins import VOTE_BINS
from explorer.studies.majority import majority_error

CLAIMS = {}


def claim(lesson, step, *quotes):
    def register(check):
        CLAIMS[lesson, step] = quotes, check

    return register


def at_mu(vote, name):
    return getattr(vote, name)[vote.stops.index]


def weights(vote):
    return vote.stops.weights[vote.stops.index]


def used(vote):
    """The share of its limit that each weight takes."""
    return np.abs(weights(vote)) / vote.stops.prior


def spread(shares):
    centres = VOTE_BINS.edges[:-1] + 0.125
    return np.sqrt(shares @ (centres - shares @ centres) ** 2)


def roughness(vote):
    """How often the predicted class changes between neighbouring pixels."""
    sides = vote.surface.levels[vote.stops.index] > 0
    return np.diff(sides, axis=0).sum() + np.diff(sides, axis=1).sum()


@claim("majority", 1, "Under 3% of the time", "wrong on 2.6%")
def _(before, after):
    assert before.errors[before.index] == approx(0.3)
    assert after.errors[after.index] == approx(0.026, abs=5e-4)


@claim("majority", 2, "Above 60%", "wrong on 82.6%")
def _(before, after):
    assert after.errors[after.index] == approx(0.826, abs=5e-4)
    assert np.all(np.diff(after.errors) > 0)


@claim("majority", 3, "almost never lose", "About 3", "The error is 22.9%", "levels off")
def _(before, after):
    assert before.errors[before.index] < 1e-4
    error = after.errors[after.index]
    assert error == approx(0.229, abs=5e-4) and error - after.floor < 0.005
    assert np.abs(majority_error(after.juries, 0.7, 0) - error).argmin() == 1


@claim("margins", 1, "They spread out, and some cross 0", "near 0 for a narrow heap")
def _(before, after):
    assert at_mu(before, "c_bound") < 0.1 and at_mu(after, "c_bound") > 0.2
    assert spread(at_mu(after, "training_margins")) > spread(at_mu(before, "training_margins"))
    red = at_mu(after, "training_margins")[VOTE_BINS.edges[1:] <= 0].sum()
    assert red == approx(at_mu(after, "training_error"))
    assert red > at_mu(before, "training_error") + 0.03


@claim("margins", 2, "No, at none", "stays under the training C-bound at every μ")
def _(before, after):
    assert np.all(after.training_error < after.c_bound)


@claim("margins", 3, "It stays the same", "Every weight is halved")
def _(before, after):
    np.testing.assert_allclose(weights(after), weights(before) / 2, atol=1e-8)
    for name in ("c_bound", "training_error", "test_error"):
        assert at_mu(after, name) == approx(at_mu(before, name), abs=1e-6)


@claim("regularisation", 1, "These 100 voters", "none comes near", "most weights sit on an edge")
def _(before, after):
    assert len(weights(before)) == 100 and used(before).max() < 0.5
    assert np.mean(used(after) > 0.999) > 0.5
    assert np.mean(np.isclose(np.abs(after.stops.weights[-1]), after.stops.prior)) > 0.9


@claim("regularisation", 2, "The training error falls, the test error rises", "thin stripes")
def _(before, after):
    assert at_mu(after, "training_error") < at_mu(before, "training_error")
    assert at_mu(after, "c_bound") < at_mu(before, "c_bound")
    assert at_mu(after, "test_error") > at_mu(before, "test_error")
    assert roughness(after) > roughness(before)


@claim("regularisation", 3, "never falls as μ grows", "far to the right", "test error is lower")
def _(before, after):
    assert np.isnan(before.test_error).all()
    assert np.all(np.diff(after.c_bound) > -1e-7)
    assert after.stops.index == after.cv_c_bound.argmin() > 75
    assert at_mu(after, "test_error") < after.test_error[0]


@claim("priors", 1, "It lowers it", "falls by more than a third", "μ_max is larger")
def _(before, after):
    assert at_mu(after, "test_error") < 2 / 3 * at_mu(before, "test_error")
    assert after.stops.mu_max > before.stops.mu_max
    assert after.mincq_error < (at_mu(after, "test_error") + at_mu(before, "test_error")) / 2
    near = [
        np.abs(weights(vote)[:10]).sum() / np.abs(weights(vote)).sum() for vote in (before, after)
    ]
    assert near[0] < 0.2 and near[1] > 0.5


@claim("priors", 2, "Nothing", "no weight reaches its limit")
def _(before, after):
    assert at_mu(after, "c_bound") == approx(at_mu(before, "c_bound"), abs=1e-6)
    assert at_mu(after, "training_error") == approx(at_mu(before, "training_error"))
    assert max(used(before).max(), used(after).max()) < 1


@claim("priors", 3, "over 80%", "No, the test error rises", "breaks into islands")
def _(before, after):
    assert after.stops.prior[0] > 0.8
    assert at_mu(after, "test_error") > at_mu(before, "test_error")
    assert roughness(after) > 1.5 * roughness(before)


@claim("median", 1, "it is only 24", "Near k = 250", "It is 262")
def _(before, after):
    assert (before.medians[before.index], after.medians[after.index]) == (24, 262)


@claim("median", 2, "median of 1/k is 8", "It is 75", "here 70.7")
def _(before, after):
    assert (before.medians[before.index], after.medians[after.index]) == (8, 75)
    assert after.rule_of_thumb[after.index] == approx(70.7, abs=0.05)


@claim("median", 3, "24 and 22.4", "settles at 1.06", "√(m/1.78)", "often lies just above")
def _(before, after):
    assert before.rule_of_thumb[before.index] == approx(22.4, abs=0.05)
    large = after.sizes >= 200_000
    np.testing.assert_allclose(after.medians[large] / after.rule_of_thumb[large], 1.06, atol=0.005)
    assert after.estimates[after.index] == approx(np.sqrt(1e6 / 1.78), rel=1e-3)
    assert np.mean(after.medians > after.estimates) > 1 / 3


@claim("guarantees", 1, "300 stumps", "no training error", "under 4%", "more than four times")
def _(before, after):
    assert len(weights(before)) == 300 and np.isnan(before.test_error).all()
    assert at_mu(before, "training_error") == 0 and at_mu(before, "c_bound") < 0.04
    assert at_mu(after, "test_error") > 4 * at_mu(after, "c_bound")
    assert spread(at_mu(after, "test_margins")) > 3 * spread(at_mu(after, "training_margins"))


@claim("guarantees", 2, "C-bound drops to 0", "learns to contradict it", "above 50%")
def _(before, after):
    assert at_mu(before, "test_error") < 0.3 < 0.5 < at_mu(after, "test_error")
    assert at_mu(after, "c_bound") < 5e-4
    assert weights(after)[98] < 0


def risk_and_error(result):
    return result.current.risk[result.index], result.current.test_error[result.index]


@claim("guarantees", 3, "nothing is guaranteed", "under 2%", "between 2% and 10%", "several times")
def _(before, after):
    risk, error = risk_and_error(after)
    assert before.guarantee is None and after.current.bounds["tightest"].holds is True
    assert after.delta == 0.05 and error < 0.02 < risk < 0.1 and risk > 2.5 * error


@claim("guarantees", 4, "777 training rows", "right on most test rows", "above 25%")
def _(before, after):
    assert (before.current.n_rows, after.current.n_rows) == (777, 60)
    risk, error = risk_and_error(after)
    assert risk > 0.25 and error < 0.2


@claim("guarantees", 5, "falls by over a quarter", "hardly moves", "few rows held out")
def _(before, after):
    (loose, old_error), (tight, error) = risk_and_error(before), risk_and_error(after)
    assert tight < 0.75 * loose and abs(error - old_error) < 0.015
    first, *middle, last = (split.risk[after.index] for split in after.splits)
    assert min(first, last) > min(middle)


@claim("guarantees", 6, "more than half of the samples", "stays within its 20%")
def _(before, after):
    assert (before.n_fitted, after.n_fitted) == (1, 40)
    assert after.records["guarantee"].failures <= 8 and after.records["theorem_1"].failures > 20


def beside_svr(errors):
    return errors["Graph"] / errors["Linear SVR"]


@claim("graphs", 1, "exact copy", "Nothing", "No node is retrained", "the error does not move")
def _(before, after):
    assert before.index == 0
    assert before.history.training[0] == approx(before.scores.training["Linear SVR"])
    assert not after.history.accepted.any()
    assert beside_svr(after.scores.training) == approx(1) == beside_svr(after.scores.test)


@claim("graphs", 2, "No, never", "falls by a few percent")
def _(before, after):
    assert after.history.accepted.any() and 0.9 < beside_svr(after.scores.training) < 0.995
    assert after.history.training.min() > after.scores.training["Least squares"]


@claim("graphs", 3, "It falls by a fifth or more", "the SVR's grey ones")
def _(before, after):
    assert after.history.test[0] == approx(after.scores.test["Linear SVR"])
    assert beside_svr(after.scores.test) < 0.8 < beside_svr(before.scores.test)


@claim("graphs", 4, "about equally well", "Together the error is about 1%, and apart about 11%")
def _(before, after):
    assert np.ptp(before.errors[before.index]) < 0.01
    assert after.errors[after.index] == approx([0.01, 0.11], abs=0.01)
    together, apart = after.overlap[after.index]
    assert abs(together) < 0.01 and apart > 0.5


@claim("stability", 1, "It falls to less than half", "for the SVR alike")
def _(before, after):
    few, many = before.stability, after.stability
    assert many.graph.beta < few.graph.beta / 2 and many.svr.beta < few.svr.beta / 2


@claim("stability", 2, "one row moves it much more", "more than twice as far")
def _(before, after):
    assert after.stability.ratio > 2 and after.stability.graph.beta > before.stability.graph.beta
    assert np.mean(after.stability.graph.predictions > after.stability.svr.predictions) > 0.5


@claim("stability", 3, "Less stable, and less accurate", "both curves jump there")
def _(before, after):
    flipped, errors = after.changes.flipped.mean(axis=1), after.changes.errors
    assert flipped[after.index] > flipped[before.index]
    assert errors[after.index] > errors[before.index]
    assert flipped[-1] > flipped[before.index] and errors[-1] > errors[before.index]


def blend_weights(blend):
    return dict(zip(blend.names, blend.weights[blend.scores.index], strict=True))


@claim("blends", 1, "The tree is the best", "It falls below the tree's", "beats every one")
def _(before, after):
    models = after.leaderboard.query("kind == 'model'")
    assert after.scores.best_name == "tree"
    assert after.scores.test[after.scores.index] < models["test"].min()
    assert after.leaderboard.loc["Blend", "score"] < models["score"].min()


@claim(
    "blends", 2, "There, nearest 1 is the least accurate", "Nearest 1", "correlation is about 0.8"
)
def _(before, after):
    assert after.leaderboard.query("kind == 'model'").index[-1] == "nearest 1"
    assert blend_weights(after)["nearest 1"] > blend_weights(after)["nearest 10"]
    linear, *_, nearest = after.agreement[after.names.index("nearest 10")]
    assert linear == approx(0.8, abs=0.05) and linear > nearest


@claim("blends", 3, "All the same", "equal weights do worse", "the linear model is far ahead")
def _(before, after):
    assert np.ptp(after.weights[after.scores.index]) < 1e-6 < np.ptp(after.weights[0])
    for losses in (after.scores.cross_validated, after.scores.test):
        assert losses[after.scores.index] > losses[before.scores.index]
    first, second, *_ = after.leaderboard.query("kind == 'model'")["score"].items()
    assert first[0] == "linear" and 2 * first[1] < second[1]


@claim("blends", 4, "Recall rises, precision falls", "some that were missed, and more that are")
def _(before, after):
    rows, at = after.out_of_fold, [before.index, after.index]
    assert after.classes[after.wanted] == "malignant"
    assert np.diff(rows.recall[at]) > 0 > np.diff(rows.precision[at])
    benign, malignant = np.diff(rows.confusion[at, :, 1], axis=0)[0]
    assert benign > malignant > 0


@claim("blends", 5, "Nine in ten, or a few more", "at 99% the intervals are over a third wider")
def _(before, after):
    assert 0.88 < after.held[after.index] < 0.97 and after.coverages[-1] == 0.99
    assert after.widths[-1] > 4 / 3 * after.widths[after.index]
