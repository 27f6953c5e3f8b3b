"""The risk bounds of a vote, and the median of the harmonic prior."""

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.inspection.bounds import informative_bounds
from explorer.inspection.margins import vote_margins
from explorer.inspection.subject import Table, subject_of
from explorer.plotting.cards.bounds import GUARANTEE_COLOUR, BoundsCard, colours_for
from explorer.plotting.cards.prior import MedianCard
from explorer.plotting.conversion import Naming, to_overlay
from explorer.plotting.overlays import OverlayBuilder
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import AREA, DOT, LINE, RULE, Mark
from explorer.plotting.parts.palette import GREY, ORANGE, PURPLE, RED
from explorer.plotting.parts.style import set_range
from explorer.plotting.sliders import OverlayOrSlider, along_mu
from explorer.votes import harmonic_median, risk_bounds
from explorer.votes.bounds.catalogue import BOUNDS
from explorer.votes.bounds.own import OwnBounds
from explorer.votes.bounds.results import Bound

# By whether a bound holds.
_DASHES = {True: "solid", None: "dotted", False: "dashed"}
_VERDICTS = {True: "", None: " (depends)", False: " (no guarantee)"}
_BARS = {
    True: (GUARANTEE_COLOUR, "guarantee"),
    None: (ORANGE, "depends"),
    False: (GREY, "no guarantee"),
}


def plot_bounds(
    model: BaseEstimator,
    X: Table = None,
    y: ArrayLike | None = None,
    mu: ArrayLike | None = None,
    *,
    delta: float = 0.05,
    positive_class: object = None,
    own: OwnBounds = None,
) -> OverlayOrSlider:
    """`risk_bounds` against μ. Only solid curves are guarantees: the others' conditions fail.

    A vote that has no μ gets a bar for each bound instead.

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
    own : function, or list or dict of functions, optional
        Bounds of your own, as in `risk_bounds`.

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier(certified=True).fit(data.X, data.y)
    >>> bool(plot_bounds(vote).Curve.Tandem["risk"].min() < 1)
    True
    """
    subject = subject_of(model, "vote")
    mus = subject.mus(mu)
    problem, scope = subject.problem(positive_class)
    rows = subject.rows(X, y)
    grid = subject.model.mu_grid_
    bounds = risk_bounds(model, delta, mu=grid, problem=problem, own=own)
    # A user's name for a bound need not be fit for a curve's id.
    drawn = {
        name if name in BOUNDS else f"own_{at}": bound
        for at, (name, bound) in enumerate(informative_bounds(bounds).items())
    }
    title = f"Risk bounds at {100 * (1 - delta):g}% confidence{scope}"
    errors = None
    if rows is not None:
        errors = np.mean(vote_margins(subject.model, problem, grid, rows) <= 0, axis=1)
    if not subject.has_mu:
        quoted = [] if bounds["tightest"].holds is False else [bounds["tightest"]]
        return _bars([*quoted, *drawn.values()], errors, title, has_many_classes=bool(scope))
    colours = colours_for(drawn)
    card = BoundsCard("against_mu", "", "margin μ", colours, dot_size=4)
    if bounds["tightest"].holds is not False:
        drawn = {"guarantee": bounds["tightest"], **drawn}
        colours["guarantee"] = GUARANTEE_COLOUR

    curves = {name: np.full(len(grid), np.nan) for name in card.columns}
    key = []
    names = {}
    for name, bound in drawn.items():
        label = _label(bound, has_many_classes=bool(scope)) + _VERDICTS[bound.holds]
        curves[name] = bound.value
        key.append(Mark(LINE, colours[name], label, name))
        names[card.lines[name]] = Naming(label=label)
    if errors is not None:
        curves["test_error"] = errors
        key.append(Mark(DOT, RED, "error on these rows", "test_error"))
        names[card.dots["test_error"]] = Naming(label="error on these rows")
    card.source.data = {"x": grid, **curves}
    card.set_dashes({name: _DASHES[bound.holds] for name, bound in drawn.items()})
    card.update(title, [*key, Mark(RULE, GREY, "μ", "here")])
    card.dots["guarantee"].visible = False  # On so fine a grid they would hide its dashes.
    card.lines["test_error"].visible = False  # A solid curve would pass for a guarantee.
    card.plot.yaxis.axis_label = "risk"
    set_range(card.plot.x_range, 0, grid[-1], pad=0.02)
    frames = Frames("μ")
    frames.move(card.rule, x=mus)

    def draw(at: int) -> hv.Overlay:
        return to_overlay(card, frames.select(at), names, size=(560, 440), ylim=(-0.03, 1.03))

    return along_mu(mu, mus, draw)


def _bars(
    bounds: list[Bound], errors: np.ndarray | None, title: str, has_many_classes: bool
) -> hv.Overlay:
    overlay = OverlayBuilder("risk", "")
    places = -np.arange(len(bounds))
    labels = [_label(bound, has_many_classes) for bound in bounds]
    values = np.array([bound.value[0] for bound in bounds])
    overlay.boxes(
        [0.0, places - 0.35, values, places + 0.35],
        np.array([_BARS[bound.holds][0] for bound in bounds]),
        group="Bounds",
        columns={"bound": labels, "value": values},
    )
    for holds in dict.fromkeys(bound.holds for bound in bounds):
        overlay.key(AREA, *_BARS[holds])
    if errors is not None:
        overlay.line(hv.VLine(errors[0]), RED, 2)
        overlay.key(RULE, RED, "error on these rows")
    ticks = dict(zip(places.tolist(), labels, strict=True))
    return overlay.finish(title, percent="x", size=(560, 440), yticks=ticks, xlim=(0, 1.03))


def _label(bound: Bound, has_many_classes: bool) -> str:
    scope = ", all classes" if has_many_classes and bound.whole else ""
    return bound.label + scope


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
    if isinstance(model, int | np.integer):
        m = int(model)
        model = None
    marked: dict[str, list] = {"m": [], "median": [], "colour": []}
    labels = []

    def mark(size: int, median: int, colour: str, label: str) -> None:
        marked["m"].append(size)
        marked["median"].append(median)
        marked["colour"].append(colour)
        labels.append(label)

    if m is not None:
        mark(m, harmonic_median(m), RED, f"m = {m:,}")
    if model is not None:
        subject = subject_of(model, "vote")
        problem, _ = subject.problem(positive_class)
        prior = subject.model.problems_[problem].path.prior
        # The slack keeps rounding from missing an exact half, as a uniform prior has.
        median = int(np.searchsorted(np.cumsum(prior), 0.5 * (1 - 1e-9))) + 1
        label = f"this vote's {len(prior):,} voters"
        mark(len(subject.model.training_rows_), median, PURPLE, label)
    largest = 2 * max([5_000, *marked["m"]])
    sizes = np.unique(np.rint(np.geomspace(2, largest, 200)))

    card = MedianCard("median_against_m", "Voters 1 to k hold half of the prior", "voter k")
    card.show(sizes, harmonic_median(sizes))
    card.marked.data = marked
    card.update(key=[entry for entry in card.key if entry.curves])  # The dots name themselves.
    names = {
        card.lines["median"]: Naming(label="median of 1/k"),
        card.lines["rule"]: Naming(label="√(m/2)"),
        card.lines["estimate"]: Naming(label="Eq. 12"),
        card.dots: Naming(label=labels),
    }
    return to_overlay(card, names=names)
