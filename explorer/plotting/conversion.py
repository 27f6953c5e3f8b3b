"""Converts Bokeh cards to HoloViews overlays: for the public plots, and a page's `.plots()`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
from bokeh import models
from bokeh.core.property.vectorization import Field, Value
from numpy.typing import ArrayLike

from explorer.plotting.overlays import Colours, OverlayBuilder
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.palette import CLEAR, GREY, shades_of

_DASHES = {(): "solid", (2, 4): "dotted"}
_AXIS_OF_SIDE = {"left": "x", "right": "x", "bottom": "y", "top": "y"}
_MOST_TICKS = 50

Ranges = Mapping[str, models.Range]


@dataclass(frozen=True)
class Naming:
    """How users find a renderer's marks in the overlay, as in ``plot.Weights.I["weight"]``."""

    group: str = "Rectangles"
    """Of bars."""
    label: str | Sequence[str] = ""
    """Of a curve or of dots, which the legend then names. Dots may have one for each row."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The element's further columns, each with its name in the renderer's source."""
    value: str = "value"
    """What an image shows."""
    colour_bar: bool = False


def board_plots(board: Board) -> dict[str, hv.Overlay]:
    """The visible plots by id, at the slider's position, with their pinned ghosts."""
    return {
        card.id: to_overlay(card, board.frames)
        for card in board.arranged
        if card.root.visible and card.plots and card.plot.visible
    }


def to_overlay(
    card: Card,
    frames: Frames | None = None,
    names: Mapping[models.GlyphRenderer, Naming] | None = None,
    **options: Any,
) -> hv.Overlay:
    """The card at its frames' position. ``options`` are those of `OverlayBuilder.finish`."""
    figure = card.plot
    axes = {"x": figure.xaxis[0], "y": figure.yaxis[0]}
    ranges = {"x": figure.x_range, "y": figure.y_range}
    overlay = OverlayBuilder(*(_plain(axis.axis_label or "") for axis in axes.values()))
    bottom, top = _limits(ranges["y"])
    pixel_height = (top - bottom) / figure.height
    labelled_curves = set()
    for renderer in sorted(figure.renderers, key=lambda each: each.level != "underlay"):
        source = renderer.data_source
        data = frames.data_of(source) if frames else source.data
        if renderer.visible and all(len(column) for column in data.values()):
            naming = (names or {}).get(renderer, Naming())
            _add_marks(overlay, _Marks(renderer.glyph, data, ranges), naming, pixel_height)
            if len(naming.label):
                labelled_curves.update(renderer.tags)
    for annotation in figure.center:
        if annotation.visible:
            _annotate(overlay, annotation, ranges)
    for mark in card.shown_key:
        is_in_legend = mark.label in overlay.labels or labelled_curves & set(mark.curves.split())
        if not is_in_legend:
            overlay.key(mark.symbol, mark.colour, mark.label)

    defaults: dict[str, Any] = {
        "title": card.title,
        "grid": figure.xgrid[0].visible or figure.ygrid[0].visible,
        "percent": "".join(name for name, axis in axes.items() if _shows_percent(axis)),
        "size": (900 if card.wide else 520, max(380, figure.height + 110)),
        "padding": 0.03,
    }
    for name, axis in axes.items():
        defaults |= _axis_options(name, axis, ranges[name])
    return overlay.finish(**(defaults | options))


@dataclass(frozen=True)
class _Marks:
    """A glyph with its data."""

    glyph: models.Glyph
    data: Mapping[str, Any]
    ranges: Ranges

    def __getitem__(self, name: str) -> Any:
        """A property as one value, or one for each row. Categories become positions."""
        spec = getattr(self.glyph, name)
        descriptor = self.glyph.lookup(name)
        if hasattr(descriptor, "get_value"):
            spec = descriptor.get_value(self.glyph)
        if not isinstance(spec, Field):
            return spec.value if isinstance(spec, Value) else spec
        if name in ("xs", "ys", "image"):
            return self.data[spec.field]
        values = np.asarray(self.data[spec.field])
        if isinstance(spec.transform, models.LinearColorMapper):
            scale = spec.transform
            colours = shades_of(values, scale.palette, scale.low, scale.high)
            return np.where(np.isnan(values), scale.nan_color, colours)
        axis_range: models.Range = self.ranges.get(_AXIS_OF_SIDE.get(name, name.rstrip("012")))
        if isinstance(axis_range, models.FactorRange) and values.dtype.kind in "UO":
            return np.array([axis_range.factors.index(value) + 0.5 for value in values])
        return values

    def colour(self, part: str) -> Colours:
        """Of the "line" or the "fill", with its opacity."""
        return _tint(self[f"{part}_color"], self[f"{part}_alpha"])

    def stroke(self) -> dict[str, Any]:
        return {"width": self["line_width"], "dash": _dash(self["line_dash"])}

    def columns(self, naming: Naming) -> dict[str, np.ndarray]:
        return {name: np.asarray(self.data[own]) for name, own in naming.columns.items()}


def _add_marks(overlay: OverlayBuilder, marks: _Marks, naming: Naming, pixel_height: float) -> None:
    match marks.glyph:
        case models.Line() | models.Step():
            steps = isinstance(marks.glyph, models.Step)
            colour = str(marks.colour("line"))
            label = str(naming.label)
            overlay.curve(marks["x"], marks["y"], colour, label, steps=steps, **marks.stroke())
        case models.MultiLine():
            colours = np.broadcast_to(marks.colour("line"), len(marks["xs"]))
            for x, y, colour in zip(marks["xs"], marks["ys"], colours, strict=True):
                overlay.curve(x, y, str(colour), **marks.stroke())
        case models.Scatter():
            _add_dots(overlay, marks, naming)
        case models.Quad():
            _add_boxes(overlay, marks, naming)
        case models.HBar():
            bottom = marks["y"] - marks["height"] / 2
            top = marks["y"] + marks["height"] / 2
            overlay.boxes([marks["left"], bottom, marks["right"], top], marks.colour("fill"))
        case models.Segment():
            _add_segments(overlay, marks, naming)
        case models.VArea():
            overlay.band(marks["x"], marks["y1"], marks["y2"], str(marks.colour("fill")))
        case models.VSpan():
            _add_spans(overlay, marks, hv.VLine, marks["x"])
        case models.HSpan():
            _add_spans(overlay, marks, hv.HLine, marks["y"])
        case models.Image():
            _add_image(overlay, marks, naming)
        case models.Text():
            x, y, text = np.broadcast_arrays(marks["x"], marks["y"], marks["text"])
            shown = (text != "") & np.isfinite(y)
            if marks["y_offset"]:
                y = y - marks["y_offset"] * pixel_height
            overlay.texts(x[shown], y[shown], text[shown], marks["background_fill_color"])
        case _:
            kind = type(marks.glyph).__name__
            raise TypeError(f"{kind} glyphs cannot be drawn in HoloViews yet.")


def _add_spans(
    overlay: OverlayBuilder, marks: _Marks, line: type[hv.VLine | hv.HLine], positions: ArrayLike
) -> None:
    for position, colour in np.broadcast(positions, marks.colour("line")):
        overlay.line(line(float(position)), str(colour), **marks.stroke())


def _add_dots(overlay: OverlayBuilder, marks: _Marks, naming: Naming) -> None:
    columns = marks.columns(naming)
    table = {name: marks[name] for name in ("x", "y", "size", "marker")}
    table |= {"fill": marks.colour("fill"), "edge": marks.colour("line"), "label": naming.label}
    for part in _split(table | columns, by=("marker", "label"), colours=("fill", "edge")):
        shown = (part["size"] > 0) & np.isfinite(part["y"].astype(float))
        if not shown.any():
            continue
        dots = {name: values[shown] for name, values in part.items()}
        overlay.dots(
            dots["x"],
            dots["y"],
            dots["fill"],
            str(part["label"][0]),
            size=dots["size"],
            marker=str(part["marker"][0]),
            edge=dots["edge"],
            columns={name: dots[name] for name in columns},
        )


def _add_boxes(overlay: OverlayBuilder, marks: _Marks, naming: Naming) -> None:
    sides = ("left", "bottom", "right", "top")
    columns = marks.columns(naming)
    table = {name: marks[name] for name in sides}
    table |= {"fill": marks.colour("fill"), "edge": marks.colour("line")}
    alpha = 1.0
    if marks["line_color"] is None and np.ndim(marks["fill_alpha"]) == 0:
        # With the opacity apart from the colours, bars of several colours stay one element.
        table["fill"] = _tint(marks["fill_color"], 1)
        alpha = marks["fill_alpha"]
    for part in _split(table | columns, by=("edge",), colours=("fill",)):
        overlay.boxes(
            [part[name] for name in sides],
            part["fill"],
            edge=None if marks["line_color"] is None else str(part["edge"][0]),
            group=naming.group,
            alpha=alpha,
            columns={name: part[name] for name in columns},
        )


def _add_segments(overlay: OverlayBuilder, marks: _Marks, naming: Naming) -> None:
    ends = ("x0", "y0", "x1", "y1")
    columns = marks.columns(naming)
    table = {name: marks[name] for name in ends} | marks.stroke()
    table |= {"colour": _tint(marks["line_color"], 1), "alpha": marks["line_alpha"]}
    for part in _split(table | columns, by=("dash", "alpha"), colours=("colour",)):
        alpha = float(part["alpha"][0])
        if alpha > 0:  # or they are only there for the pointer
            overlay.segments(
                [part[name] for name in ends],
                part["colour"],
                width=part["width"],
                dash=str(part["dash"][0]),
                alpha=alpha,
                columns={name: part[name] for name in columns},
            )


def _add_image(overlay: OverlayBuilder, marks: _Marks, naming: Naming) -> None:
    x, y, width, height = (float(np.ravel(marks[name])[0]) for name in ("x", "y", "dw", "dh"))
    scale = marks.glyph.color_mapper
    bounds = (x, x + width, y, y + height)
    limits = (scale.low, scale.high)
    overlay.image(marks["image"][0], bounds, scale.palette, limits, naming.value, naming.colour_bar)


def _split(
    table: Mapping[str, Any], by: Sequence[str], colours: Sequence[str]
) -> Iterator[dict[str, np.ndarray]]:
    """Split rows by what cannot vary within an element: these columns, and translucent colours."""
    arrays = np.broadcast_arrays(*map(np.atleast_1d, table.values()))
    columns = dict(zip(table, arrays, strict=True))
    keys = [columns[name] for name in by]
    for name in colours:
        is_translucent = np.char.str_len(columns[name]) > len("#rrggbb")
        keys.append(np.where(is_translucent, columns[name], ""))
    groups: dict[tuple[object, ...], list[int]] = {}
    for row, key in enumerate(zip(*keys, strict=True)):
        groups.setdefault(key, []).append(row)
    for rows in groups.values():
        yield {name: values[rows] for name, values in columns.items()}


def _shows_percent(axis: models.Axis) -> bool:
    return bool(getattr(axis.formatter, "args", {}).get("unit"))


def _annotate(overlay: OverlayBuilder, annotation: models.Model, ranges: Ranges) -> None:
    if isinstance(annotation, models.Span):
        line = (hv.VLine if annotation.dimension == "height" else hv.HLine)(annotation.location)
    elif isinstance(annotation, models.Slope):
        line = hv.Slope(annotation.gradient, annotation.y_intercept)
    else:
        if isinstance(annotation, models.BoxAnnotation) and np.isscalar(annotation.left):
            bottom, top = _limits(ranges["y"])
            colour = _tint(annotation.fill_color, annotation.fill_alpha)
            overlay.boxes([annotation.left, bottom, annotation.right, top], colour)
        return
    overlay.line(
        line, annotation.line_color or GREY, annotation.line_width, _dash(annotation.line_dash)
    )


def _axis_options(name: str, axis: models.Axis, axis_range: models.Range) -> dict[str, Any]:
    start, end = _limits(axis_range)
    options: dict[str, Any] = {f"log{name}": isinstance(axis, models.LogAxis)}
    options[f"{name}lim"] = (end, start) if start > end else (start, end)
    options[f"invert_{name}axis"] = bool(start > end)
    if isinstance(axis_range, models.FactorRange):
        factors = enumerate(axis_range.factors)
        options[f"{name}ticks"] = {at + 0.5: _plain(factor) for at, factor in factors}
    elif isinstance(axis.ticker, models.FixedTicker):
        named = axis.major_label_overrides
        ticks = axis.ticker.ticks
        options[f"{name}ticks"] = {
            at: _plain(named.get(at, f"{at:g}"))
            for at in ticks[:: len(ticks) // _MOST_TICKS + 1]
            if not (at < min(start, end) or at > max(start, end))
        }
    if not axis.visible or options.get(f"{name}ticks") == {}:
        options[f"{name}axis"] = "bare" if axis.visible else None
    angle = axis.major_label_orientation
    if not isinstance(angle, str):
        options[f"{name}rotation"] = 90 if angle else 0
    return options


def _limits(axis_range: models.Range) -> tuple[float, float]:
    """NaN for an end that fits the data."""
    if isinstance(axis_range, models.FactorRange):
        return 0, len(axis_range.factors)
    return axis_range.start, axis_range.end


@partial(np.vectorize, otypes=[object])
def _with_alpha(colour: str | None, alpha: float) -> str:
    if colour is None:
        return CLEAR
    digits = {"black": "000", "gray": "888"}.get(colour, colour).lstrip("#")
    if len(digits) < 6:  # the short form, such as #888
        digits = "".join(2 * digit for digit in digits)
    opacity = round(int(digits[6:] or "ff", 16) * float(alpha))
    return f"#{digits[:6]}" + (f"{opacity:02x}" if opacity < 255 else "")


def _tint(colour: Colours | None, alpha: ArrayLike) -> Colours:
    """Colours with their opacity in them, as matplotlib has only one for fill and edge."""
    colours = _with_alpha(colour, alpha)
    return colours.astype(str) if colours.ndim else colours.item()


def _dash(pattern: str | Sequence[int]) -> str:
    return pattern if isinstance(pattern, str) else _DASHES.get(tuple(pattern), "dashed")


def _plain(text: str) -> str:
    """Undo `canvas_text`."""
    return text.replace("\u200b", "")
