"""The weights of a vote or a blend, and what becomes of them along μ."""

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.blends.base import Blend
from explorer.inspection.measures import Measure
from explorer.inspection.paths import WeightPath, blend_weights, vote_curves, vote_weights
from explorer.inspection.subject import Subject, subject_of
from explorer.plotting.cards.against_mu import (
    AgainstMuCard,
    BlendScoresCard,
    VoteCurvesCard,
    WeightSharesCard,
)
from explorer.plotting.cards.weights import NamedWeightsCard, VoterWeightsCard
from explorer.plotting.conversion import Naming, to_overlay
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.style import own_limits
from explorer.plotting.sliders import OverlayOrSlider, along_mu
from explorer.votes.majority import MajorityVote

_MOST_NAMED = 20
_BARS = Naming(group="Weights", columns={name: name for name in ("weight", "voter", "limit")})
_TRAINING_LABELS = {"c_bound": "C-bound, training", "training_error": "error, training"}
_HELD_OUT_LABELS = {"cv_c_bound": "C-bound, held out", "cv_error": "error, held out"}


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
    mus = subject.mus(mu)
    path, scope = _weight_path(subject, mus, positive_class)
    frames = Frames("μ")
    card: NamedWeightsCard | VoterWeightsCard
    if len(path.names) <= _MOST_NAMED and set(path.families) != {"k-NN"}:
        card = NamedWeightsCard()
        card.show(path, frames)
        if path.is_signed:
            card.plot.xaxis.axis_label = "signed weight"
        card.show_band(path, frames, own_limits(card.plot.x_range))
    else:
        card = VoterWeightsCard()
        card.show(path, frames)

    def draw(at: int) -> hv.Overlay:
        title = f"Weights{subject.at_mu(mus[at])}{scope}"
        return to_overlay(card, frames.select(at), {card.bars: _BARS}, title=title)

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
    if not subject.has_mu:
        raise ValueError("P-MinCq did not weigh this vote, so it has no μ. Use plot_weights.")
    mus = subject.mus(mu)
    card: AgainstMuCard
    if weights:
        grid = subject.model.mu_grid_
        path, scope = _weight_path(subject, grid, positive_class)
        card = WeightSharesCard(grid, path)
        labels = {label: label for label in card.lines}
    elif subject.kind == "blend":
        card, labels = _blend_scores(subject.model)
        scope = ""
    else:
        problem, scope = subject.problem(positive_class)
        card, labels = _vote_curves(subject.model, problem)
    names = {card.lines[curve]: Naming(label=label) for curve, label in labels.items()}
    frames = Frames("μ")
    card.mark(mus, frames)
    # The μ that is asked for may lie below all that were cross-validated.
    card.plot.x_range.start = min(card.plot.x_range.start, mus[0] / 1.15)

    def draw(at: int) -> hv.Overlay:
        return to_overlay(card, frames.select(at), names, title=card.title + scope)

    return along_mu(mu, mus, draw)


def _weight_path(
    subject: Subject, mus: np.ndarray, positive_class: object
) -> tuple[WeightPath, str]:
    """With the words that a title needs for the class."""
    if subject.kind == "blend":
        return blend_weights([subject.model.with_mu(mu) for mu in mus]), ""
    problem, scope = subject.problem(positive_class)
    return vote_weights(subject.model, problem, mus), scope


def _blend_scores(blend: Blend) -> tuple[AgainstMuCard, dict[str, str]]:
    """The card, and its curves' labels by id."""
    card = BlendScoresCard()
    measure = Measure.of(blend)
    card.show(measure, blend.mu_grid_, measure.sign * blend.cv_scores_)
    return card, {"cross_validated": "cross-validated"}


def _vote_curves(vote: MajorityVote, problem: int) -> tuple[AgainstMuCard, dict[str, str]]:
    """The card, and its curves' labels by id."""
    card = VoteCurvesCard()
    card.show(vote_curves(vote, problem, vote.mu_grid_))
    card.plot.yaxis.axis_label = "C-bound or error"
    labels = _TRAINING_LABELS if vote.cv_curves_ is None else _TRAINING_LABELS | _HELD_OUT_LABELS
    card.focus([*labels, "mu"], marked=())
    return card, labels
