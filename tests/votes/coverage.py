"""How often each bound fails, on populations whose true risk is an exact sum.

A population is a few hundred points, each with its own chances of every class. A bound fails on a
sample if it lies below the true risk at any μ tried, so choosing μ by the bound is covered.
Each vote can also be given other weights, which have seen every row of its sample.
"""

import warnings
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax
from scipy.stats import binom
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from explorer import BlendClassifier
from explorer.datasets import IndependentRows
from explorer.votes import PMinCqClassifier, risk_bounds


@dataclass(frozen=True)
class Population:
    points: np.ndarray
    chances: np.ndarray  # (n_points, n_classes)
    copied: float = 0.0  # the share of the draws that is entered three times

    def draw(self, n_rows, rng):
        rows = rng.integers(len(self.points), size=n_rows)
        labels = (rng.random((n_rows, 1)) > self.chances[rows].cumsum(axis=1)).sum(axis=1)
        entries = np.where(np.arange(n_rows) < self.copied * n_rows, 3, 1)
        return self.points[rows].repeat(entries, axis=0), labels.repeat(entries)

    def risks(self, vote, mus):
        """Of the whole classifier, and of the first binary problem. A tie is an error."""
        scores = vote.decision_path(self.points, mus)
        positive = self.chances[:, vote.problems_[0].positive_class]
        own = scores if scores.ndim == 2 else scores[..., 0]
        binary = np.mean(positive * (own <= 0) + (1 - positive) * (own >= 0), axis=1)
        if scores.ndim == 2:
            scores = np.stack([0 * scores, scores], axis=-1)
        wins = scores == scores.max(axis=-1, keepdims=True)
        wins &= wins.sum(axis=-1, keepdims=True) == 1
        return 1 - (wins * self.chances[:, vote.classes_]).sum(axis=-1).mean(axis=1), binary


def population(n_classes=2, sharpness=3.0, tilt=0.0, n_points=300):
    """Sharpness 0 gives random labels; a tilt makes the first class commoner."""
    rng = np.random.default_rng(0)
    points, directions = rng.normal(size=(n_points, 3)), rng.normal(size=(3, n_classes))
    directions -= directions.mean(axis=1, keepdims=True)
    logits = sharpness * points @ (directions / np.linalg.norm(directions, axis=0))
    logits[:, 0] += tilt
    return Population(points, softmax(logits, axis=1))


#: Each with its number of rows.
SCENARIOS = {
    "clean": (population(sharpness=20), 300),
    "random labels": (population(sharpness=0), 100),
    "tiny": (population(), 24),
    "unbalanced": (population(sharpness=1, tilt=3), 150),
    "four classes": (population(4, sharpness=8), 200),
    "all copied": (replace(population(sharpness=0, n_points=3000), copied=1), 100),
    "a quarter copied": (replace(population(sharpness=0, n_points=3000), copied=0.25), 200),
}


def least_squares(H, y, prior=None):
    """With more voters than rows, it makes no error on those rows."""
    return np.linalg.lstsq(H, y)[0]


def random_weights(vote, X, y, rng):
    """Of any sign and size, and with some voters left out."""
    shape = vote.weights_.shape
    weights = rng.normal(size=shape) * 10 ** rng.uniform(-3, 3)
    weights[..., 1:] *= rng.random(shape[-1] - 1) < 0.5
    return weights


def opposite_weights(vote, X, y, rng):
    return -vote.weights_


def overfitted_weights(vote, X, y, rng):
    """Fitted to the very rows that certify the vote."""
    rows = vote.held_out_rows_ if len(vote.held_out_rows_) else vote.training_rows_
    weights = [
        least_squares(H, np.where(y[rows] == problem.positive_class, 1, -1))
        for H, problem in zip(vote.voter_outputs(X[rows], None), vote.problems_, strict=True)
    ]
    return np.reshape(weights, vote.weights_.shape)


def luckiest_voter(vote, X, y, rng):
    """All the weight on the voter that did best on the weighing rows, far outside the box."""
    margins = np.einsum("...r,...rk->...k", vote.training_signs_, vote.training_outputs_)
    is_best = np.arange(margins.shape[-1]) == np.abs(margins).argmax(axis=-1, keepdims=True)
    return is_best * np.where(margins < 0, -1.0, 1.0)


OTHER_WEIGHTS = {
    "random": random_weights,
    "opposite": opposite_weights,
    "overfitted": overfitted_weights,
    "luckiest": luckiest_voter,
}
#: Draws from a few hundred points repeat, and only their maker knows that they are no copies.
DRAWS = IndependentRows(2)
VOTES = {
    "holdout, k-NN": PMinCqClassifier(certified="holdout", n_voters=7, cv=DRAWS),
    "holdout, stumps": PMinCqClassifier("stumps", certified="holdout", n_voters=12, cv=DRAWS),
    "True, k-NN": PMinCqClassifier(certified=True, n_voters=7, mu=1e-9, cv=DRAWS),
    "True, trees": PMinCqClassifier("trees", certified=True, n_voters=8, mu=1e-9, cv=DRAWS),
    "out of bag": PMinCqClassifier("trees", certified="out_of_bag", n_voters=8, mu=1e-9, cv=DRAWS),
    "blend": BlendClassifier(
        [GaussianNB(), DecisionTreeClassifier(max_depth=3)], cv=DRAWS, certified="holdout"
    ),
    "prototypes": PMinCqClassifier(n_prototypes=6, mu=1e-9, cv=DRAWS),
    "holdout, tandem": PMinCqClassifier(
        "stumps", solver="tandem", certified="holdout", n_voters=12, cv=IndependentRows(0)
    ),
    "True, own solver": PMinCqClassifier(
        "stumps", solver=least_squares, certified=True, n_voters=150, cv=IndependentRows(0)
    ),
}


@dataclass
class Tally:
    """Counts of samples by bound. `useful` are those on which it is below 1 at some μ."""

    fitted: int
    failed: Counter
    held: Counter
    useful: Counter

    def beyond_chance(self, delta, keys=None):
        """The bounds whose failures would have a chance under 1 in 1,000 at a rate of δ."""
        allowed = binom.isf(0.001, self.fitted, delta)
        return {key for key in keys or self.held if self.failed[key] > allowed}


def simulate(vote, scenario, samples, delta, seed=0, weights=None):
    """With the vote's own weights, or with one kind of `OTHER_WEIGHTS`."""
    kinds = [] if weights is None else [weights]
    return simulate_weights(vote, scenario, samples, delta, kinds, seed)[weights or "own"]


def simulate_weights(vote, scenario, samples, delta, kinds, seed=0):
    """A tally for the vote's "own" weights, and one for each of these kinds on the same fits."""
    source, n_rows = SCENARIOS[scenario]
    if source.copied:  # It must find the copies by itself.
        vote = clone(vote).set_params(cv=2)
    tallies = {kind: Tally(0, Counter(), Counter(), Counter()) for kind in ("own", *kinds)}
    rng = np.random.default_rng(seed)
    for _ in range(samples):
        X, y = source.draw(n_rows, rng)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # Rare classes leave no folds.
            try:
                fitted = clone(vote).set_params(random_state=rng.integers(2**31)).fit(X, y)
            except ValueError:  # One class, or no voter that beats chance: nothing is claimed.
                continue
        _count(tallies["own"], fitted, source, delta, rng)
        for kind in kinds:
            weights = OTHER_WEIGHTS[kind](fitted, X, y, rng)
            if np.any(weights, axis=-1).all():
                _count(tallies[kind], fitted.with_weights(weights), source, delta, rng)
    return tallies


def _count(tally, fitted, source, delta, rng):
    """The training C-bound is tallied too, though it never claims to hold."""
    if isinstance(fitted, BlendClassifier):
        right = source.chances[np.arange(len(source.points)), fitted.predict(source.points)]
        mus, whole, binary = None, 1 - right.mean(), None
    else:
        mus = np.array([fitted.mu_])
        if len(fitted.mu_grid_) > 1:
            between = fitted.mu_max_ * rng.uniform(0.05, 1, 3)
            mus = np.array([fitted.mu_, *fitted.mu_grid_[[60, 90, 98, 99]], *between])
        whole, binary = source.risks(fitted, mus)
    tally.fitted += 1
    for key, bound in risk_bounds(fitted, delta, mu=mus).items():
        if bound.holds or key == "theorem_1":
            risks = whole if bound.whole else binary
            # A risk of 1 is a sum of chances, which rounding can take just above a bound of 1.
            tally.failed[key] += bool(np.any(bound.value < np.minimum(risks, 1)))
        if bound.holds:
            tally.held[key] += 1
            tally.useful[key] += bool(np.min(bound.value) < 1)
