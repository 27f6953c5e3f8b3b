"""What leaving out one training row does to a model."""

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.graphs.stability import Stability, leave_one_out
from explorer.inspection.subject import Table, subject_of, target_of
from explorer.plotting.cards.stability import GraphChangeCards, VoteChangeCards
from explorer.plotting.conversion import to_overlay
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.sliders import OverlayOrSlider, along_mu
from explorer.votes.stability import VoteChanges, vote_changes

_MEASURES = ("predictions", "weights", "error")


def plot_stability(
    model: BaseEstimator | Stability | VoteChanges,
    X: Table = None,
    y: ArrayLike | None = None,
    X_test: Table = None,
    y_test: ArrayLike | None = None,
    *,
    measure: str = "predictions",
    mu: ArrayLike | None = None,
    max_refits: int = 30,
) -> OverlayOrSlider:
    """Refit without one row at a time: a graph beside its SVR, or a vote beside k-NN along μ.

    Parameters
    ----------
    model : fitted vote or feature graph, or a Pipeline that ends in one
        A pipeline's earlier steps stay as they were fitted. The result of `leave_one_out` or
        `vote_changes` may stand here instead, alone, and nothing is refitted.
    X, y : the rows that the model was fitted on
    X_test, y_test : optional
        The rows on which changes are measured; by default the training rows.
    measure : {"predictions", "weights", "error"}
    mu : float or list of floats, optional
        For a vote. Each is taken to the nearest μ that was measured. A list gives a slider.
    max_refits : int, default=30
        How many rows to leave out: a seeded sample.

    Examples
    --------
    >>> from explorer import FeatureGraphRegressor
    >>> from explorer.studies import four_features
    >>> X, y = four_features(0.5)
    >>> graph = FeatureGraphRegressor(group_size=2).fit(X[:50], y[:50])
    >>> plot = plot_stability(graph, X[:50], y[:50], X[50:], y[50:], max_refits=8)
    >>> int(plot.Rectangles.I.dimension_values(3).sum())  # the heights of the graph's bars
    8
    """
    if measure not in _MEASURES:
        raise ValueError(f"measure must be one of {', '.join(_MEASURES)}; got {measure!r}.")
    found = model
    probe = "test"
    rival = "SVR"
    if not isinstance(model, Stability | VoteChanges):
        subject = subject_of(model, "vote", "feature graph")
        if X_test is None and y_test is None:
            X_test, y_test = X, y
            probe = "training"
        y = target_of(X, y)
        y_test = target_of(X_test, y_test)
        rows = subject.features(X), y, subject.features(X_test), y_test
        if subject.kind == "vote":
            subject.mus(mu)  # A wrong μ is refused before the refits.
            found = vote_changes(subject.model, *rows, max_refits)
        else:
            found = leave_one_out(subject.model, *rows, max_refits=max_refits)
            if subject.model.C_ is None:
                rival = "ridge"

    if isinstance(found, Stability):
        if mu is not None:
            raise ValueError("A feature graph has no μ; leave mu out.")
        of_graph = GraphChangeCards()
        of_graph.show(found, rival, probe)
        return to_overlay(_card(of_graph, measure))
    wanted = np.reshape(found.tuned if mu is None else mu, (-1, 1))
    nearest = np.unique(np.abs(np.log(found.mus / wanted)).argmin(axis=1))
    of_vote = VoteChangeCards()
    frames = Frames("μ")
    of_vote.show(found, probe, frames)

    def draw(at: int) -> hv.Overlay:
        return to_overlay(_card(of_vote, measure), frames.select(nearest[at]))

    return along_mu(mu, found.mus[nearest], draw)


def _card(cards: GraphChangeCards | VoteChangeCards, measure: str) -> Card:
    by_measure = {"predictions": cards.predictions, "weights": cards.weights, "error": cards.errors}
    return by_measure[measure]
