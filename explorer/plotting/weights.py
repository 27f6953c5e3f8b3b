"""The weights of a vote or a blend, and what becomes of them along μ."""

from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.inspection.measures import Measure
from explorer.inspection.subject import Subject, subject_of
from explorer.plotting.overlays import OverlayBuilder
from explorer.plotting.parts.markup import AREA, RULE
from explorer.plotting.parts.palette import BLUE, CLEAR, GREEN, GREY, ORANGE, PALETTE, PURPLE
from explorer.plotting.parts.voter_axis import VoterAxis
from explorer.plotting.sliders import OverlayOrSlider, along_mu
from explorer.utils.shortening import shorten_all

_BAND = f"{GREY}38"
_MOST_NAMED = 20


def plot_weights(
    model: BaseEstimator, mu: ArrayLike | None = None, *, positive_class: object = None
) -> OverlayOrSlider:
    """Each voter's signed weight, inside the band ±P that the prior allows.

    A blend's bars are its `weights_`, and its band is `scale_` · P, which narrows as μ grows.

    Parameters
    ----------
    model : fitted vote or blend, or a Pipeline that ends in one
    mu : float or list of floats, optional
        By default the model's own. A list gives a slider.
    positive_class : label, optional
        For a vote on over two classes, the one to draw against the rest; by default the first.

    Returns
    -------
    holoviews.Overlay, or a HoloMap of them

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier().fit(data.X, data.y)
    >>> plot_weights(vote, mu=[0.1, 0.5]).keys()
    [0.1, 0.5]
    """
    subject = subject_of(model, "vote", "blend")
    mus, names = subject.mus(mu), list(subject.model.voter_names_)
    limits, weights, scope = _weights(subject, mus, positive_class)
    is_blend = subject.kind == "blend"
    used = (np.abs(weights) / np.where(limits > 0, limits, np.inf)).max(axis=1)
    families = ["model"] * len(names) if is_blend else list(subject.model.voter_families_)
    by_name = len(names) <= _MOST_NAMED and set(families) != {"k-NN"}
    axis, is_signed = VoterAxis.of(names, families), not (is_blend and subject.model.positive)
    # At a small μ a blend's band is hundreds of times as wide as its bars.
    reach = np.minimum(limits, 1.15 * np.abs(weights).max()) if is_blend else limits
    label = "signed weight" if is_signed else "weight in the blend"

    def draw(at: int) -> hv.Overlay:
        title, tips = f"Weights at μ = {mus[at]:.3g}{scope}", {"voter": names, "limit": limits[at]}
        colour: Any
        options: dict[str, Any]
        if by_name:
            overlay, places = OverlayBuilder(label, ""), -np.arange(len(names))
            overlay.boxes([-reach[at] * is_signed, places - 0.45, reach[at], places + 0.45], _BAND)
            ticks = dict(zip(places, shorten_all(names, 24), strict=True))
            colour, options = BLUE, {"yticks": ticks, "ylim": (0.4 - len(names), 0.6)}
        else:
            overlay, slots = OverlayBuilder(axis.label, label), axis.slots()
            band = axis.envelope(reach[at])
            overlay.band(band["x"], band["bottom"] * is_signed, band["top"], _BAND)
            colour, options = slots["colour"], {"xticks": axis.ticks, "padding": (0, 0.05)}

        def bars(values: np.ndarray) -> list[Any]:
            if by_name:
                return [0.0, places - 0.3, values, places + 0.3]
            return [slots["left"], 0.0, slots["right"], values]

        overlay.boxes(
            bars(weights[at]), colour, group="Weights", columns={"weight": weights[at], **tips}
        )
        overlay.key(AREA, BLUE, "weight")
        overlay.key(
            AREA, _BAND, f"allowed: {'±P' if is_signed else '0 to P'}{', to scale' * is_blend}"
        )
        if used.min() < 0.5 and not is_blend:  # the bars alone would be too short to compare
            overlay.boxes(bars(weights[at] / used[at]), CLEAR, edge=GREY)
            overlay.key("□", GREY, "enlarged")
        return overlay.finish(title, **options)

    return along_mu(mu, mus, draw)


def plot_margin_path(
    model: BaseEstimator,
    mu: ArrayLike | None = None,
    *,
    weights: bool = False,
    positive_class: object = None,
) -> OverlayOrSlider:
    """A vote's C-bound and error against μ, in training and cross-validated; or a blend's score.

    Parameters
    ----------
    model, positive_class
        As in `plot_weights`.
    mu : float or list of floats, optional
        Where the upright line stands. A list gives a slider.
    weights : bool, default=False
        Draw each voter's share of the weight against μ instead, and name the largest.

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier().fit(data.X, data.y)
    >>> len(plot_weights(vote) + plot_margin_path(vote))
    2
    """
    subject = subject_of(model, "vote", "blend")
    mus, grid = subject.mus(mu), subject.model.mu_grid_
    y_label, scope, curves = (_shares if weights else _errors)(subject, grid, positive_class)

    def draw(at: int) -> hv.Overlay:
        overlay = OverlayBuilder("margin μ", y_label)
        for values, colour, label, look in curves:
            # Several curves under one label are one line with gaps.
            rows = np.pad(np.atleast_2d(values), ((0, 0), (0, 1)), constant_values=np.nan)
            x = np.tile([*grid, np.nan], len(rows))
            overlay.curve(x[:-1], rows.ravel()[:-1], colour, label, **look)
        overlay.line(hv.VLine(mus[at]), ORANGE, 2)
        overlay.key(RULE, ORANGE, "μ")
        title = f"{'Weights a' if weights else 'A'}gainst μ{scope}"
        if subject.kind == "blend":  # its weights move mostly at large μ
            return overlay.finish(title, percent="y" * weights, xlim=(0, 1.02 * grid[-1]))
        reach = (min(grid[0], mus[0] / 1.15), 1.15 * grid[-1])
        return overlay.finish(title, percent="y", logx=True, xlim=reach)

    return along_mu(mu, mus, draw)


Curves = tuple[str, str, list[tuple[np.ndarray, str, str, dict[str, Any]]]]
"""The axis' label, the title's scope, and each curve's values, colour, label and look."""


def _weights(
    subject: Subject, mus: np.ndarray, positive_class: object
) -> tuple[np.ndarray, np.ndarray, str]:
    """The limits and the weights, both mus x voters, and the title's scope."""
    if subject.kind == "blend":
        blends = [subject.model.with_mu(mu) for mu in mus]
        limits = np.array([blend.scale_ * blend.prior_ for blend in blends])
        return limits, np.array([blend.weights_ for blend in blends]), ""
    at, scope = subject.problem(positive_class)
    path = subject.model.problems_[at].path
    return np.tile(path.prior, (len(mus), 1)), path.weights(mus), scope


def _errors(subject: Subject, mus: np.ndarray, positive_class: object) -> Curves:
    if subject.kind == "blend":
        measure = Measure.of(subject.model)
        scores = measure.sign * subject.model.cv_scores_
        return measure.label, "", [(scores, PURPLE, "cross-validated", {})]
    vote, (at, scope) = subject.model, subject.problem(positive_class)
    problem = vote.problems_[at]
    wrong = [
        (problem.outputs @ weights * problem.signs <= 1e-12 * mu) @ vote.training_weights_
        for mu, weights in zip(mus, problem.path.weights(mus), strict=True)
    ]
    curves: list[Any] = [
        (problem.path.c_bound(mus), PURPLE, "C-bound, training", {}),
        (np.array(wrong), GREEN, "error, training", {}),
    ]
    if (held_out := vote.cv_curves_) is not None:
        dashed = {"dash": "dashed"}
        curves.insert(1, (held_out.problem_c_bounds[at], PURPLE, "C-bound, held out", dashed))
        curves.append((held_out.problem_errors[at], GREEN, "error, held out", dashed))
    return "C-bound or error", scope, curves


def _shares(subject: Subject, mus: np.ndarray, positive_class: object) -> Curves:
    _, weights, scope = _weights(subject, mus, positive_class)
    shares, names = weights / np.abs(weights).sum(axis=1, keepdims=True), subject.model.voter_names_
    largest = np.argsort(-np.abs(shares).max(axis=0), kind="stable")
    colours = [colour for colour in PALETTE if colour not in (ORANGE, GREY)]
    named = zip(largest, colours, strict=False)
    labels = shorten_all(names, 24)
    curves: list[Any] = [(shares[:, k], colour, labels[k], {}) for k, colour in named]
    if len(rest := largest[len(colours) :]):
        curves.insert(0, (shares[:, rest].T, GREY, "the others", {"width": 1, "alpha": 0.5}))
    return "signed share of the weight", scope, curves
