"""What leaving out one training row does to a model, in the Stability page's own plots."""

from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from explorer.graphs.stability import Stability, leave_one_out
from explorer.pages.stability.board.graph import GraphStabilityBoard
from explorer.pages.stability.board.vote import VoteStabilityBoard
from explorer.pages.stability.compute.graph import GraphStability
from explorer.pages.stability.compute.vote import VoteStability
from explorer.plotting.screen import board_plot
from explorer.plotting.subject import along_mu, subject_of, target_of
from explorer.votes.stability import VoteChanges, vote_changes

# The id of the plot for each measure: on the graph's board, and on the vote's.
_MEASURES = {
    "predictions": ("prediction_changes", "flips_against_mu"),
    "weights": ("weight_changes", "weights_against_mu"),
    "error": ("error_changes", "error_changes"),
}


def plot_stability(
    model: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    X_test: Any = None,
    y_test: ArrayLike | None = None,
    *,
    measure: str = "predictions",
    mu: ArrayLike | None = None,
    max_refits: int = 30,
) -> Any:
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
    of_graph, of_vote = _MEASURES[measure]
    found, probe, rival = model, "test", "SVR"
    if not isinstance(model, Stability | VoteChanges):
        subject = subject_of(model, "vote", "feature graph")
        if X_test is None and y_test is None:
            X_test, y_test, probe = X, y, "training"
        y, y_test = target_of(X, y), target_of(X_test, y_test)
        rows = subject.features(X), y, subject.features(X_test), y_test
        if subject.kind == "vote":
            subject.mus(mu)
            found = vote_changes(subject.model, *rows, max_refits)
        else:
            found = leave_one_out(subject.model, *rows, max_refits=max_refits)
            rival = "ridge" if subject.model.C_ is None else rival

    if isinstance(found, Stability):
        if mu is not None:
            raise ValueError("A feature graph has no μ; leave mu out.")
        board = GraphStabilityBoard()
        board.show(GraphStability(found, rival, probe, {}, n_available=0, notes=()))
        return board_plot(board, of_graph)
    wanted = np.reshape(found.tuned if mu is None else mu, (-1, 1))
    stops = np.unique(np.abs(np.log(found.mus / wanted)).argmin(axis=1))
    sliding = VoteStabilityBoard()
    sliding.show(VoteStability(found, 0, probe, {}, n_available=0, notes=()))

    def draw(at: int) -> hv.Overlay:
        sliding.frames.release(int(stops[at]))
        return board_plot(sliding, of_vote)

    return along_mu(mu, found.mus[stops], draw)
