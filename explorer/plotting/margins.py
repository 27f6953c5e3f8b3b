"""How far on the right side of a vote its rows lie."""

from functools import partial

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.inspection.class_scores import predicted_codes
from explorer.inspection.margins import (
    PROBABILITY_BINS,
    VOTE_BINS,
    blend_margins,
    classifier_margins,
    vote_margins,
)
from explorer.inspection.subject import Subject, Table, subject_of
from explorer.plotting.cards.margins import MarginsCard
from explorer.plotting.conversion import Naming, to_overlay
from explorer.plotting.parts.frames import Frames
from explorer.plotting.sliders import OverlayOrSlider, along_mu


def plot_margins(
    model: BaseEstimator,
    X: Table = None,
    y: ArrayLike | None = None,
    mu: ArrayLike | None = None,
    *,
    positive_class: object = None,
) -> OverlayOrSlider:
    """A histogram of label × vote. Rows at or left of 0 are errors.

    A blend's margin is the probability of the true class less the largest of the others. If it
    has a threshold, margins are shifted so that 0 lies there. The same goes for any other fitted
    classifier, which needs X and y; one without probabilities is shown by its decision function.

    Parameters
    ----------
    model, mu, positive_class
        As in `plot_weights`.
    X, y : optional
        Rows and their labels, best unseen ones. The training rows, with the left-out predictions
        that the model was weighed on, are then an outline; without X and y they are the bars.

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier().fit(data.X[::2], data.y[::2])
    >>> plot = plot_margins(vote, data.X[1::2], data.y[1::2])
    >>> round(float(plot.Margins.I["share"].sum()), 6)
    1.0
    """
    subject = subject_of(model, "vote", "blend", "classifier")
    mus = subject.mus_if_any(mu)
    if mus is None:
        return _of_any_classifier(subject, X, y, positive_class)
    if not hasattr(subject.model, "classes_"):
        raise TypeError("Margins are for classes, and this blend predicts numbers.")
    rows = subject.rows(X, y)
    if subject.kind == "blend":
        bins = PROBABILITY_BINS
        scope = ""
        margins_of = partial(blend_margins, subject.model, mus)
    else:
        problem, scope = subject.problem(positive_class)
        bins = VOTE_BINS
        margins_of = partial(vote_margins, subject.model, problem, mus)
    margins = margins_of(rows)
    outline = None if rows is None else bins.shares(margins_of(None))

    card = MarginsCard()
    frames = Frames("μ")
    card.show(bins, bins.shares(margins), outline, frames, bars_label="")
    names = {
        card.bars: Naming(group="Margins", columns={"share": "share"}),
        card.outline: Naming(label="training rows"),
    }

    def draw(at: int) -> hv.Overlay:
        wrong = np.mean(margins[at] <= 0)
        title = f"Margins{subject.at_mu(mus[at])}{scope}: {wrong:.1%} wrong"
        return to_overlay(card, frames.select(at), names, title=title)

    return along_mu(mu, mus, draw)


def _of_any_classifier(
    subject: Subject, X: Table, y: ArrayLike | None, positive_class: object
) -> hv.Overlay:
    if positive_class is not None:
        raise ValueError("This classifier's margins cover all classes; leave positive_class out.")
    rows = subject.rows(X, y)
    if rows is None:
        raise ValueError("This classifier keeps no rows. Give both X and y.")
    margins, bins = classifier_margins(subject.model, rows)
    card = MarginsCard()
    frames = Frames("")
    card.show(bins, bins.shares(margins), None, frames, bars_label="")
    wrong = np.mean(predicted_codes(subject.model, rows.X) != rows.targets)
    tied = np.mean(margins == 0)
    title = f"Margins: {wrong:.1%} wrong" + (f", {tied:.1%} tied" if tied else "")
    names = {card.bars: Naming(group="Margins", columns={"share": "share"})}
    return to_overlay(card, frames.select(0), names, title=title)
