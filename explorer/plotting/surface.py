"""What a model predicts over a plane, with the rows on top."""

from collections.abc import Sequence
from dataclasses import replace

import holoviews as hv
import numpy as np
from bokeh.models import GlyphRenderer
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing

from explorer.inspection.class_scores import predicted_codes
from explorer.inspection.planes import Plane
from explorer.inspection.subject import Table, subject_of, target_of
from explorer.inspection.surfaces import (
    LinePredictions,
    Points,
    Surface,
    drawn_rows,
    predictions_on_line,
    score_path,
    scores_on_plane,
    surface_of,
    typed_table,
    winners,
)
from explorer.plotting.cards.fit import FitCard
from explorer.plotting.cards.surface import MOST_NAMED_CLASSES, SurfaceCard
from explorer.plotting.conversion import Naming, to_overlay
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import canvas_texts
from explorer.plotting.sliders import OverlayOrSlider, along_mu
from explorer.utils.shortening import shorten_all

_SHAPE = (90, 120)
_LINE_PLACES = 500
_MOST_ROWS = 1000


def plot_surface(
    model: BaseEstimator,
    X: Table,
    y: ArrayLike | None = None,
    mu: ArrayLike | None = None,
    *,
    features: Sequence[str | int] | None = None,
) -> OverlayOrSlider:
    """The model's predictions over a plane, with up to 1,000 of the rows, and rings on errors.

    With two numeric columns the plane is the data's own. With more it is a slice along two
    principal axes, and rows lie off it: trust the rings, not the shade under a row. Another
    library's regressor on one column is drawn as a curve.

    Parameters
    ----------
    model : any fitted classifier or regressor, or a Pipeline that ends in one
    X, y : rows as the model takes them, and optionally their targets
    mu : as in `plot_weights`; only for a vote or a blend
    features : two names or positions of numeric columns, optional
        Slice along these instead, with each other column at its median or commonest value.
        A model that takes text or gaps itself is sliced along its first two numeric columns.

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier().fit(data.X, data.y)
    >>> [axis.name for axis in plot_surface(vote, data.X, data.y).Image.I.kdims]
    ['x1', 'x2']
    """
    subject = subject_of(model, "vote", "blend", "feature graph", "classifier", "regressor")
    mus = subject.mus_if_any(mu)
    classes = list(getattr(subject.model, "classes_", ()))
    targets = None
    if y is not None:
        targets = subject.codes(X, y) if classes else target_of(X, y).astype(float)
    X = typed_table(subject, X)
    if subject.kind == "regressor" and (line := predictions_on_line(subject, X, _LINE_PLACES)):
        return _draw_line(*line, targets)
    plane, scores = scores_on_plane(subject, X, mus, _SHAPE, features)
    kept = drawn_rows(len(plane.places), _MOST_ROWS)
    targets = None if targets is None else targets[kept]
    rows = Points(plane.places[kept], targets, is_test=np.zeros(len(kept), bool), missed=None)
    if classes:
        seen = subject.features(_safe_indexing(X, kept))
        if mus is None:  # each model has its own way with a tie
            predicted = predicted_codes(subject.model, seen)[None]
        else:
            predicted = winners(score_path(subject.model, seen, mus))
    card = SurfaceCard()

    def draw(at: int) -> hv.Overlay:
        # Each μ is shown alone, since its scores have a scale of their own.
        surface = surface_of(plane, scores[[at]], classes, targets)
        title = _title(plane, np.shape(X)[1])
        if mus is not None and subject.has_mu:
            title += f", μ = {mus[at]:.3g}"
        if classes:
            return _draw_classes(card, surface, rows, predicted[at], title)
        return _draw_numbers(card, surface, rows, title)

    return draw(0) if mus is None else along_mu(mu, mus, draw)


def _title(plane: Plane, n_columns: int) -> str:
    if plane.variance is not None:
        return f"A slice with {plane.variance:.0%} of the variance"
    return "Predictions" if n_columns == 2 else "A slice through typical values"


def _draw_classes(
    card: SurfaceCard, surface: Surface, rows: Points, predicted: np.ndarray, title: str
) -> hv.Overlay:
    """Rows without labels look like the class that is predicted for them."""
    labels = shorten_all(surface.classes, 20)
    if rows.targets is None:
        labels = [f"predicted {label}" for label in labels]
        codes = predicted
        missed = None
    else:
        codes = rows.targets
        missed = (predicted != rows.targets)[None]
    frames = Frames("μ")
    card.show(surface, replace(rows, targets=codes, missed=missed), frames)
    if missed is None:
        card.update(key=[])
    names = {card.shading: Naming(value="vote" if len(labels) == 2 else "class")}
    if len(labels) <= MOST_NAMED_CLASSES:
        names[card.dots] = Naming(label=[labels[code] for code in codes])
    return _convert(card, frames, names, surface, title)


def _draw_line(places: np.ndarray, line: LinePredictions, targets: np.ndarray | None) -> hv.Overlay:
    """Without targets, no rows are drawn."""
    kept = drawn_rows(len(places), 0 if targets is None else _MOST_ROWS)
    heights = np.empty(0) if targets is None else targets[kept]
    rows = Points(places[kept, None], heights, is_test=np.zeros(len(kept), bool), missed=None)
    card, frames = FitCard("surface", "prediction"), Frames("")
    card.show_fit(line, rows, frames)
    card.update(key=[])
    names = {card.line: Naming(label="prediction")}
    return to_overlay(card, frames.select(0), names, title="Predictions")


def _draw_numbers(card: SurfaceCard, surface: Surface, rows: Points, title: str) -> hv.Overlay:
    frames = Frames("μ")
    card.show(surface, rows, frames)
    card.update(key=card.key[-1:])  # A colour bar stands in for the key's shades.
    names = {card.shading: Naming(value="prediction", colour_bar=True)}
    return _convert(card, frames, names, surface, title)


def _convert(
    card: SurfaceCard,
    frames: Frames,
    names: dict[GlyphRenderer, Naming],
    surface: Surface,
    title: str,
) -> hv.Overlay:
    # The axes' labels name the columns of `dframe()`, so they are shortened less than on a page.
    card.plot.xaxis.axis_label, card.plot.yaxis.axis_label = canvas_texts(surface.axis_names)
    return to_overlay(card, frames.select(0), names, title=title, size=(520, 440))
