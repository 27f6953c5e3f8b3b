"""The risk bounds of a vote, and the median of the harmonic prior."""

from itertools import cycle
from numbers import Integral

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.inspection.subject import Table, subject_of
from explorer.plotting.overlays import OverlayBuilder
from explorer.plotting.parts.markup import RULE
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, OLIVE, ORANGE, PURPLE, RED, SKY
from explorer.plotting.sliders import OverlayOrSlider, along_mu
from explorer.votes import harmonic_median, median_estimate, risk_bounds

_VERDICTS = {
    True: ("solid", ""),
    None: ("dotted", " (depends)"),
    False: ("dashed", " (no guarantee)"),
}
_COLOURS = (GREY, BLUE, GREEN, SKY, PURPLE, ORANGE, OLIVE)


def plot_bounds(
    model: BaseEstimator,
    X: Table = None,
    y: ArrayLike | None = None,
    mu: ArrayLike | None = None,
    *,
    delta: float = 0.05,
    positive_class: object = None,
) -> OverlayOrSlider:
    """`risk_bounds` against μ. Only solid curves are guarantees: the others' conditions fail.

    Parameters
    ----------
    model, positive_class
        As in `plot_weights`. Pass the whole Pipeline, since its earlier steps can void a bound.
    X, y : optional
        Unseen rows, whose error is drawn beside the bounds.
    mu : float or list of floats, optional
        Where the upright line stands. A list gives a slider.
    delta : float, default=0.05
        The bounds hold with confidence 1 − δ.

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier(certified=True).fit(data.X, data.y)
    >>> bool(plot_bounds(vote).Curve.Tandem["risk"].min() < 1)
    True
    """
    subject = subject_of(model, "vote")
    vote, mus, (at, scope) = subject.model, subject.mus(mu), subject.problem(positive_class)
    grid = vote.mu_grid_
    bounds = risk_bounds(model, delta, mu=grid, problem=at)
    tightest, drawn = bounds.pop("tightest"), []
    for key, bound in bounds.items():
        repeats = key == "best" or (key == "theorem_3" and bound.terms["j"] == 0)
        pointless = bound.holds is False and tightest.holds is not False and key != "theorem_1"
        if not (repeats or pointless or np.isnan(bound.value).all()):
            drawn.append(bound)
    errors = None
    if X is not None or y is not None:
        problem = vote.problems_[at]
        signs = np.where(vote.classes_[subject.codes(X, y)] == problem.positive_class, 1, -1)
        scores = problem.path.weights(grid) @ vote.voter_outputs(subject.features(X), at).T
        errors = np.mean(scores * signs <= 0, axis=1)

    def draw(frame: int) -> hv.Overlay:
        overlay = OverlayBuilder("margin μ", "risk")
        if tightest.holds is not False:
            label = tightest.label + ", all classes" * bool(scope) + _VERDICTS[tightest.holds][1]
            overlay.curve(grid, tightest.value, GREY, label, width=8, alpha=0.35)
        for bound, colour in zip(drawn, cycle(_COLOURS)):
            dash, verdict = _VERDICTS[bound.holds]
            label = bound.label + ", all classes" * bool(scope and bound.whole) + verdict
            overlay.curve(grid, bound.value, colour, label, width=2, dash=dash)
        if errors is not None:
            overlay.dots(grid, errors, RED, "error on these rows", size=4)
        overlay.line(hv.VLine(mus[frame]), GREY, 1.5)
        overlay.key(RULE, GREY, "μ")
        title = f"Risk bounds at {100 * (1 - delta):g}% confidence{scope}"
        return overlay.finish(title, percent="y", size=(560, 440), ylim=(-0.03, 1.03), padding=0.02)

    return along_mu(mu, mus, draw)


def plot_prior(
    model: BaseEstimator | int | None = None, *, m: int | None = None, positive_class: object = None
) -> hv.Overlay:
    """The median of the 1/k prior over m voters, against √(m/2) and the paper's Eq. 12.

    Parameters
    ----------
    model : fitted vote, or a Pipeline that ends in one, optional
        Marks the median of its own prior, at its number of training rows.
    m : int, optional
        The curves reach at least this far, and the median there is marked. It may come first.
    positive_class : as in `plot_weights`

    Examples
    --------
    >>> int(plot_prior(m=1000).Points.values()[0]["voter k"][0])
    24
    """
    if isinstance(model, Integral):
        model, m = None, int(model)
    marks = [] if m is None else [(m, harmonic_median(m), RED, f"m = {m:,}")]
    if model is not None:
        subject = subject_of(model, "vote")
        prior = subject.model.problems_[subject.problem(positive_class)[0]].path.prior
        median = np.searchsorted(np.cumsum(prior), 0.5 * (1 - 1e-9)) + 1
        label = f"this vote's {len(prior):,} voters"
        marks.append((len(subject.model.training_rows_), median, PURPLE, label))
    largest = max([10_000, *(2 * size for size, *_ in marks)])
    sizes = np.unique(np.rint(np.geomspace(2, largest, 200)))

    overlay = OverlayBuilder("training rows m", "voter k")
    overlay.curve(sizes, harmonic_median(sizes), BLUE, "median of 1/k", width=3)
    overlay.curve(sizes, np.sqrt(sizes / 2), ORANGE, "√(m/2)", width=2, dash="dashed")
    overlay.curve(sizes, median_estimate(sizes), GREEN, "Eq. 12", width=2, dash="dotted")
    for size, median, colour, label in marks:
        overlay.dots([size], [median], colour, label, size=11)
    return overlay.finish("Voters 1 to k hold half of the prior", logx=True, logy=True)
