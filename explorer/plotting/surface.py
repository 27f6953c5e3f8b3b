"""What a model predicts over a plane, with the rows on top."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.palettes import interp_palette
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import _safe_indexing

from explorer.base.tables import gate_of, unchecked_rows
from explorer.blends.base import Blend
from explorer.blends.path import merits_path
from explorer.pages.vote.board.surface import VOTE_SHADES
from explorer.pages.vote.compute.surface import (
    Bounds,
    bounds_around,
    cell_centres,
    on_features,
    principal_plane,
)
from explorer.plotting.parts.palette import BLUE, GREY, MARKERS, ORANGE, PALETTE, RED
from explorer.plotting.sheet import CLEAR, Sheet
from explorer.plotting.subject import Subject, along_mu, subject_of, target_of
from explorer.reading.frames import is_frame
from explorer.utils.shortening import shorten_all

_SHAPE = (90, 120)
_MOST_ROWS = 1000
_TARGET_SHADES = interp_palette((ORANGE, "#F4F4F4", BLUE), 63)


@dataclass(frozen=True)
class _Plane:
    """``model`` takes ``grid``, the centres of the image's cells, as it is."""

    model: Any
    grid: Any
    places: np.ndarray
    bounds: Bounds
    names: Sequence[str]
    title: str


def plot_surface(
    model: Any,
    X: Any,
    y: ArrayLike | None = None,
    mu: ArrayLike | None = None,
    *,
    features: Sequence[str | int] | None = None,
) -> Any:
    """The model's predictions over a plane, with up to 1,000 of the rows, and rings on errors.

    With two numeric columns the plane is the data's own. With more it is a slice along two
    principal axes, and rows lie off it: trust the rings, not the shade under a row.

    Parameters
    ----------
    model : fitted vote, blend or feature graph, or a Pipeline that ends in one
    X, y : rows as the model takes them, and optionally their targets
    mu : as in `plot_weights`; not for a graph
    features : two names or positions of numeric columns, optional
        Slice along these instead, with each other column at its median or commonest value.

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier().fit(data.X, data.y)
    >>> [axis.name for axis in plot_surface(vote, data.X, data.y).Image.I.kdims]
    ['x1', 'x2']
    """
    subject = subject_of(model, "vote", "blend", "feature graph")
    if subject.kind == "feature graph" and mu is not None:
        raise ValueError("A feature graph has no μ; leave mu out.")
    mus = np.array([np.nan]) if subject.kind == "feature graph" else subject.mus(mu)
    classes = getattr(subject.model, "classes_", None)
    truth = y if y is None else target_of(X, y) if classes is None else subject.codes(X, y)
    if subject.kind == "blend" and np.ndim(X) != 2:
        raise ValueError("A surface needs a table of rows x columns.")
    X = X if hasattr(X, "columns") or sparse.issparse(X) else np.asarray(X)
    gate = gate_of(subject.model)
    if gate and gate.encoder and not (gate.passes_given or subject.steps) and is_frame(X):
        X = gate.encoder.typed(X)  # so that numbers written as text are axes, and ids are not
    plane = _plane(subject, X, features)
    kept = np.sort(np.random.default_rng(0).permutation(len(plane.places))[:_MOST_ROWS])
    places, truth = plane.places[kept].T, None if truth is None else np.asarray(truth)[kept]
    with unchecked_rows():
        shades = _scores(plane.model, plane.grid, mus)
    rows = _scores(subject.model, subject.features(_safe_indexing(X, kept)), mus)

    def draw(at: int) -> hv.Overlay:
        sheet = Sheet(*shorten_all(plane.names))
        values = shades[at].reshape(*_SHAPE, -1)
        if classes is None:
            _draw_numbers(sheet, plane.bounds, values[..., 0], places, truth)
        else:
            _draw_classes(sheet, plane.bounds, values, classes)
            _draw_rows(sheet, places, truth, _winners(rows[at]), classes)
        title = plane.title + ("" if np.isnan(mus[at]) else f", μ = {mus[at]:.3g}")
        limits: dict[str, Any] = {"xlim": plane.bounds[:2], "ylim": plane.bounds[2:]}
        return sheet.finish(title, size=(520, 440), grid=False, **limits)

    return along_mu(mu, mus, draw)


def _scores(model: Any, X: Any, mus: np.ndarray) -> np.ndarray:
    """Of shape (mus, rows, columns): one column for a number or for two classes."""
    if isinstance(model, Blend):
        scores = merits_path(model, X, mus)
        scores = np.diff(scores) if scores.shape[2:] == (2,) else scores
    else:
        scores = model.predict(X)[None] if np.isnan(mus[0]) else model.decision_path(X, mus)
    return np.atleast_3d(scores)


def _winners(scores: np.ndarray) -> np.ndarray:
    return (scores[..., 0] > 0).astype(int) if scores.shape[-1] == 1 else scores.argmax(axis=-1)


def _looks(n_classes: int) -> list[tuple[str, str]]:
    """Each class's colour and marker. Red is kept for errors."""
    colours = [colour for colour in PALETTE if colour != RED]
    looks = [(colours[k % len(colours)], MARKERS[k % len(MARKERS)]) for k in range(n_classes)]
    return looks[::-1] if n_classes == 2 else looks


def _draw_classes(sheet: Sheet, bounds: Bounds, scores: np.ndarray, classes: np.ndarray) -> None:
    if len(classes) == 2:
        reach = float(np.abs(scores).max()) or 1.0
        sheet.image(scores[..., 0], bounds, VOTE_SHADES, (-reach, reach), "vote")
    else:
        shades = [f"{colour}44" for colour, _ in _looks(len(classes))]
        sheet.image(_winners(scores), bounds, shades, (-0.5, len(classes) - 0.5), "class")


def _draw_rows(
    sheet: Sheet, places: np.ndarray, codes: Any, predicted: np.ndarray, classes: np.ndarray
) -> None:
    across, up = places
    size = 8 if len(predicted) < 120 else 6 if len(predicted) < 320 else 5
    names = shorten_all(classes, 20)
    for code, (colour, marker) in enumerate(_looks(len(classes))):
        label, own = names[code], (predicted if codes is None else codes) == code
        label = f"predicted {label}" if codes is None else label
        sheet.dots(
            across[own], up[own], colour, label * (len(classes) <= 12), size=size, marker=marker
        )
    if codes is not None:
        wrong = predicted != codes
        sheet.dots(across[wrong], up[wrong], CLEAR, size=size + 6, edge=RED)
        sheet.key("◯", RED, "error")


def _draw_numbers(
    sheet: Sheet, bounds: Bounds, predicted: np.ndarray, places: np.ndarray, truth: Any
) -> None:
    known = predicted if truth is None else np.append(predicted, truth.astype(float))
    low, high = float(np.nanmin(known)), float(np.nanmax(known))
    sheet.image(predicted, bounds, _TARGET_SHADES, (low, high), "prediction", scale=True)
    colours: Any = CLEAR
    if truth is not None:
        steps = np.linspace(low, high, len(_TARGET_SHADES) + 1)[1:-1]
        colours = np.array(_TARGET_SHADES)[np.searchsorted(steps, truth.astype(float))]
    sheet.dots(places[0], places[1], colours, size=7, edge=GREY)
    sheet.key("◯", GREY, "row" if truth is None else "row, shaded by its target")


def _plane(subject: Subject, X: Any, features: Sequence[str | int] | None) -> _Plane:
    model = subject.model
    if sparse.issparse(X):
        X = X.toarray()
    table = pd.DataFrame({name: X[name] for name in X.columns} if hasattr(X, "columns") else X)
    table = table.infer_objects()
    numeric = [name for name in table if table[name].dtype.kind in "fiu"]
    if features is None and not len(numeric) == table.shape[1] == 2:
        seen = subject.features(X)
        if getattr(model, "preprocessor_", None) is not None and subject.kind == "vote":
            seen, model = model.preprocessor_.transform(seen), on_features(model)
        if (plane := _principal_slice(model, seen)) is not None:
            return plane
    chosen = numeric[:2] if features is None else [_column(table, name) for name in features]
    if len(set(chosen)) != 2 or len(chosen) != 2 or not set(chosen) <= set(numeric):
        raise ValueError(f"A surface needs two numeric columns; X has {numeric[:10]}.")

    places = table[chosen].to_numpy(float, na_value=np.nan)
    bounds = bounds_around(places)
    grid = table.iloc[np.zeros(np.prod(_SHAPE), int)].reset_index(drop=True)
    for name, column in table.items():
        if column.notna().any():
            typical = column.quantile(0.5, "lower") if name in numeric else column.mode().iloc[0]
            grid[name] = pd.Series(typical, grid.index, column.dtype)
    grid[chosen[0]], grid[chosen[1]] = cell_centres(bounds, _SHAPE).T
    with unchecked_rows():
        rows = subject.features(grid if hasattr(X, "columns") else grid.to_numpy())
    names = [str(name) if hasattr(X, "columns") else f"x{name}" for name in chosen]
    title = "Predictions" if table.shape[1] == 2 else "A slice through typical values"
    return _Plane(subject.model, rows, places, bounds, names, title)


def _column(table: pd.DataFrame, name: str | int) -> Any:
    if name in table.columns:
        return name
    if isinstance(name, int | np.integer) and 0 <= name < table.shape[1]:
        return table.columns[name]
    raise ValueError(f"X has no column {name!r}; it has {list(table.columns[:10])}.")


def _principal_slice(model: Any, seen: Any) -> _Plane | None:
    """None where the model's own input is not all finite numbers."""
    table = pd.DataFrame(seen.toarray() if sparse.issparse(seen) else seen).infer_objects()
    if any(dtype.kind not in "fiub" for dtype in table.dtypes) or table.isna().any(axis=None):
        return None
    values = table.to_numpy(float)
    spread = np.where(values.std(axis=0) > 0, values.std(axis=0), 1)
    centre, axes, variance = principal_plane(values / spread)
    places = (values / spread - centre) @ axes.T
    bounds = bounds_around(places)
    # Staying inside each feature's range keeps histograms positive and votes within ±1.
    grid = (centre + cell_centres(bounds, _SHAPE) @ axes) * spread
    grid = np.clip(grid, values.min(axis=0), values.max(axis=0))
    rows = pd.DataFrame(grid, columns=seen.columns) if hasattr(seen, "columns") else grid
    title = f"A slice with {variance:.0%} of the variance"
    return _Plane(model, rows, places, bounds, ("principal axis 1", "principal axis 2"), title)
