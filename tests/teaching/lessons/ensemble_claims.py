"""The claims of the course on ensembles, in the form of `claims`."""

import numpy as np
from pytest import approx
from sklearn.neighbors import NearestNeighbors

from tests.teaching.lessons.claims import claim


def now(result, column):
    """A curve's value where the slider stands."""
    table = result.parts if hasattr(result, "parts") else result.curves
    return table[column][result.stops[result.index]]


def newest_is_wrong(result):
    """For each training row, whether it lies on the other class's shade of the newest voter."""
    left, right, bottom, top = result.voter.bounds
    levels, trained = result.voter.levels[result.index], ~result.points.is_test
    x, y = result.points.places[trained].T
    row = ((y - bottom) / (top - bottom) * levels.shape[0]).astype(int)
    column = ((x - left) / (right - left) * levels.shape[1]).astype(int)
    return (levels[row, column] > 0) != result.points.targets[trained]


def distance_from_truth(curves, truth, frame):
    return np.nanmean((curves.y[frame] - truth) ** 2)


def jaggedness(curves, frame):
    return np.abs(np.diff(curves.y[frame])).sum()


@claim("bagging", 1, "150 draws", "Alike in outline, but with other stripes", "about 37%")
def _(before, after):
    assert set(after.seen.sum(axis=1)) == {150} and after.seen.max() > 2
    first, second = after.voter.levels[:2] > 0
    assert 0.02 < np.mean(first != second) < 0.35
    assert after.curves.left_out.mean() == approx(0.37, abs=0.02)


@claim("bagging", 2, "Better than a typical tree", "as jagged as the first", "never worse")
def _(before, after):
    assert now(after, "test_error") < 0.9 * now(after, "voter_error")
    assert np.all(after.curves.test_error <= after.curves.voter_error + 1e-12)
    assert jaggedness(after.voter, after.index) == approx(jaggedness(after.voter, 0), rel=0.3)
    truth = after.ensemble.truth
    alone = np.mean([distance_from_truth(after.voter, truth, at) for at in range(30)])
    assert distance_from_truth(after.ensemble, truth, after.index) < alone


@claim("bagging", 3, "It levels off", "nearly all of the gain", "well above 0")
def _(before, after):
    gain = now(after, "voter_error") - now(after, "test_error")
    assert abs(now(after, "test_error") - now(before, "test_error")) < 0.25 * gain
    assert now(after, "test_error") > 0.3**2


@claim("bagging", 4, "training error is near 0", "Near the test error", "With few voters it is too")
def _(before, after):
    training, unseen, test = (now(after, f"{n}_error") for n in ("training", "out_of_bag", "test"))
    assert training < 0.01 and abs(unseen - test) < min(0.06, unseen - training)
    assert after.curves.out_of_bag_error[:5].mean() > unseen


@claim("forests", 1, "It gets worse, and disagrees more")
def _(before, after):
    assert now(after, "voter_error") > 1.1 * now(before, "voter_error")
    assert now(after, "disagreement") > 1.3 * now(before, "disagreement")


@claim("forests", 2, "It gets better", "the blue line ends lower")
def _(before, after):
    assert now(after, "test_error") < now(before, "test_error")


@claim("forests", 3, "finds all four", "little better than a coin", "disagree a lot")
def _(before, after):
    assert now(before, "test_error") < 0.15 and now(after, "test_error") > 0.3
    assert now(after, "disagreement") > 0.25


@claim("adaboost", 1, "Those that the first got wrong", "exactly half of all the weight")
def _(before, after):
    weights = after.seen[after.index]
    is_heavy = weights > 1
    assert weights[is_heavy].sum() == approx(weights.sum() / 2)
    assert is_heavy.mean() == approx(now(before, "training_error"))
    assert np.mean(is_heavy == newest_is_wrong(before)) > 0.95  # but for rows in a cut cell


@claim("adaboost", 2, "It falls to less than half")
def _(before, after):
    assert now(after, "test_error") < now(before, "test_error") / 2


@claim("adaboost", 3, "already get every training row", "The smallest ones grow", "never exceed")
def _(before, after):
    def smallest(result):
        return result.bins.edges[np.flatnonzero(result.training_shares[result.index])[0]]

    assert now(before, "training_error") == now(after, "training_error") == 0
    assert smallest(after) > smallest(before) and 0.1 < smallest(after) < 0.9
    assert np.all(after.curves.training_error <= after.curves.c_bound + 1e-12)


@claim("adaboost", 4, "far more than their share", "several times as much as the others")
def _(before, after):
    weights, is_wrong = after.seen[after.index], after.mislabelled
    assert now(before, "test_error") < 0.1 and is_wrong.mean() == approx(0.1)
    assert weights[is_wrong].mean() > 3 * weights[~is_wrong].mean()


@claim(
    "gradient-boosting", 1, "first stump's step taken out", "mostly noise is left", "each lowers"
)
def _(before, after):
    x = after.points.places[~after.points.is_test, 0]
    step = np.interp(x, after.voter.x, after.voter.y[0])
    assert np.median(np.abs(after.seen[0] - step - after.seen[1])) < 1e-6
    assert after.seen[after.index].var() < 1.2 * 0.4**2 < after.seen[0].var()
    assert np.all(np.diff(after.curves.training_error) < 0)


@claim("gradient-boosting", 2, "The training error falls, and the test error rises", "spikes")
def _(before, after):
    assert now(after, "training_error") < now(before, "training_error") / 2
    assert now(after, "test_error") > 1.1 * now(before, "test_error")
    assert jaggedness(after.ensemble, after.index) > 3 * jaggedness(before.ensemble, before.index)


@claim("gradient-boosting", 3, "It comes later, and is wider", "smoother", "costs far less")
def _(before, after):
    large, small = before.curves.test_error, after.curves.test_error
    assert small.idxmin() > 3 * large.idxmin()
    assert np.sum(small < 1.1 * small.min()) > 2 * np.sum(large < 1.1 * large.min())
    assert small[100] - small.min() < (large[100] - large.min()) / 2
    assert jaggedness(after.ensemble, -1) < jaggedness(before.ensemble, -1) / 2


@claim("gradient-boosting", 4, "At first all are alike", "among rows of the other class")
def _(before, after):
    assert np.ptp(before.seen[0]) < 0.02
    trained = ~after.points.is_test
    labels = after.points.targets[trained]
    neighbours = NearestNeighbors().fit(after.points.places[trained]).kneighbors()[1]
    among_others = np.mean(labels[neighbours] != labels[:, None], axis=1) > 0.3
    residuals = after.seen[after.index]
    assert residuals[among_others].mean() > 3 * residuals[~among_others].mean()


@claim("bias-variance", 1, "Bias falls, and variance rises", "a depth in between", "stops near")
def _(before, after):
    assert now(after, "bias") < 0.7 * now(before, "bias")
    assert now(after, "variance") > 2 * now(before, "variance")
    errors = {depth: parts.error[1] for depth, parts in after.by_depth.items()}
    assert min(errors, key=errors.get) not in (1, "full")
    assert now(after, "bias") == approx(after.noise, rel=0.25)


@claim("bias-variance", 2, "The diversity rises", "stay level", "draw together")
def _(before, after):
    for part in ("bias", "variance"):
        assert now(after, part) == approx(now(before, part), rel=0.15)
    fall = now(before, "error") - now(after, "error")
    assert now(before, "diversity") == 0 and fall == approx(now(after, "diversity"), rel=0.3)
    spreads = after.fits.each.var(axis=1).mean(axis=1)
    assert spreads[-1] < 0.7 * spreads[0]


@claim("bias-variance", 3, "They lower the bias", "by more than half", "stays small, but creeps up")
def _(before, after):
    assert now(after, "bias") < now(before, "bias") / 2
    assert now(before, "variance") < now(after, "variance") < now(after, "bias") / 4


@claim("bias-variance", 4, "the same weight", "the C-bound falls", "It does not fall")
def _(before, after):
    assert np.allclose(before.weights[before.index], 1 / 75)
    own, weighed = (result.curves.iloc[result.index] for result in (before, after))
    assert weighed.c_bound < own.c_bound - 0.1
    assert weighed.test_error >= own.test_error
