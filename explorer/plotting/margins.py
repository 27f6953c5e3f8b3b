"""How far on the right side of a vote its rows lie."""

from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from explorer.blends.path import merits_path
from explorer.pages.vote.compute.path import MARGIN_EDGES, margin_shares
from explorer.plotting.parts.markup import AREA
from explorer.plotting.parts.palette import BLUE, GREY, RED
from explorer.plotting.sheet import Sheet
from explorer.plotting.subject import along_mu, subject_of


def plot_margins(
    model: Any,
    X: Any = None,
    y: ArrayLike | None = None,
    mu: ArrayLike | None = None,
    *,
    positive_class: Any = None,
) -> Any:
    """A histogram of label × vote. Rows at or left of 0 are errors.

    A blend's margin is the probability of the true class less the largest of the others. If it
    has a threshold, margins are shifted so that 0 lies there.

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
    subject = subject_of(model, "vote", "blend")
    mus, given = subject.mus(mu), X is not None or y is not None
    if not hasattr(subject.model, "classes_"):
        raise TypeError("Margins are for classes, and this blend predicts numbers.")
    rows = (subject.features(X), subject.codes(X, y)) if X is not None else None
    if given and rows is None:
        raise ValueError("Give both X and y.")
    if subject.kind == "blend":
        training, margins = _of_blend(subject.model, mus, rows)
        edges, label, scope = np.arange(-16, 17) / 16, "margin of a row, in probability", ""
    else:
        at, scope = subject.problem(positive_class)
        training, margins = _of_vote(subject.model, at, mus, rows)
        edges, label = MARGIN_EDGES, "margin of a row, in units of μ"
    shares, outline = (margin_shares(values, edges) for values in (margins, training))

    def draw(frame: int) -> hv.Overlay:
        sheet = Sheet(label, "share of rows")
        colours = np.where(edges[1:] <= 0, RED, BLUE)
        bars = [edges[:-1], 0.0, edges[1:], shares[frame]]
        sheet.boxes(bars, colours, alpha=0.75, group="Margins", share=shares[frame])
        sheet.key(AREA, BLUE, "right")
        sheet.key(AREA, RED, "wrong")
        if given:
            sheet.curve(edges, [*outline[frame], 0], GREY, "training rows", width=2, steps=True)
        sheet.line(hv.VLine(0), GREY)
        wrong = np.mean(margins[frame] <= 0)
        title = f"Margins at μ = {mus[frame]:.3g}{scope}: {wrong:.1%} wrong"
        top = 1.05 * max(shares.max(), outline.max())
        return sheet.finish(title, percent="y", xlim=(edges[0], edges[-1]), ylim=(0, top))

    return along_mu(mu, mus, draw)


def _of_vote(vote: Any, at: int, mus: np.ndarray, rows: Any) -> list[np.ndarray]:
    """The training rows' margins and the given rows', both mus x rows."""
    problem = vote.problems_[at]
    weights, signed = problem.path.weights(mus) / mus[:, None], [problem.outputs.T * problem.signs]
    if rows is not None:
        signs = np.where(vote.classes_[rows[1]] == problem.positive_class, 1, -1)
        signed.append(vote.voter_outputs(rows[0], at).T * signs)
    # Rounding keeps a tie a tie, and so an error.
    return [np.round(weights @ votes, 12) for votes in (signed[0], signed[-1])]


def _of_blend(blend: Any, mus: np.ndarray, rows: Any) -> list[np.ndarray]:
    def margins(merits: np.ndarray, codes: np.ndarray) -> np.ndarray:
        is_true = np.eye(len(blend.classes_), dtype=bool)[codes]
        return merits[:, is_true] - np.where(is_true, -np.inf, merits).max(axis=2)

    training = margins(merits_path(blend, None, mus), blend._evidence.y)
    return [
        training,
        training if rows is None else margins(merits_path(blend, rows[0], mus), rows[1]),
    ]
