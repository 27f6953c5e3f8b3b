"""What a board shows, as HoloViews objects. Any page's plots can be taken away like this."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
from bokeh import models
from bokeh.core.property.vectorization import Field, Value

from explorer.plotting.parts.board import Board
from explorer.plotting.parts.palette import GREY
from explorer.plotting.sheet import CLEAR, Sheet

_DASHES = {(): "solid", (2, 4): "dotted"}


def board_plots(board: Board) -> dict[str, hv.Overlay]:
    """The visible plots by id, at the slider's position, with their pinned ghosts."""
    shown = (c for c in board.arranged if c.root.visible and c.plots and c.plots[0].visible)
    return {card.id: board_plot(board, card.id) for card in shown}


def board_plot(board: Board, name: str) -> hv.Overlay:
    card = next(card for card in board.arranged if card.id == name)
    figure = card.plots[0]
    axes = {"x": figure.xaxis[0], "y": figure.yaxis[0]}
    ranges = {"x": figure.x_range, "y": figure.y_range}
    sheet = Sheet(*(_plain(axis.axis_label or "") for axis in axes.values()))
    pixel = float(np.diff(_limits(ranges["y"]))[0]) / figure.height
    for renderer in sorted(figure.renderers, key=lambda each: each.level != "underlay"):
        source = renderer.data_source
        data = board.frames.data_of(source) if board.frames else source.data
        if renderer.visible and all(len(column) for column in data.values()):
            _draw(sheet, renderer.glyph, partial(_read, renderer.glyph, data, ranges), pixel)
    for annotation in figure.center:
        if annotation.visible:
            _annotate(sheet, annotation, ranges)
    for mark in card.shown_key:
        sheet.key(mark.symbol, mark.colour, mark.label)
    options = {"grid": figure.xgrid[0].visible or figure.ygrid[0].visible}
    for name, axis in axes.items():
        options |= _axis_options(name, axis, ranges[name])
    percent = "".join(n for n, a in axes.items() if getattr(a.formatter, "args", {}).get("unit"))
    size = (900 if card.wide else 520, max(380, figure.height + 110))
    return sheet.finish(card.title, percent=percent, size=size, padding=0.03, **options)


def _draw(sheet: Sheet, glyph: Any, read: Callable[[str], Any], pixel: float) -> None:
    """``pixel`` is the height of one in the units of the data."""

    def colour(part: str) -> Any:
        return _tint(read(f"{part}_color"), read(f"{part}_alpha"))

    def stroke() -> dict[str, Any]:
        return {"width": read("line_width"), "dash": _dash(read("line_dash"))}

    match glyph:
        case models.Line() | models.Step():
            steps = isinstance(glyph, models.Step)
            sheet.curve(read("x"), read("y"), colour("line"), steps=steps, **stroke())
        case models.MultiLine():
            colours = np.broadcast_to(colour("line"), len(read("xs")))
            for x, y, each in zip(read("xs"), read("ys"), colours, strict=True):
                sheet.curve(x, y, str(each), **stroke())
        case models.Scatter():
            looks = colour("fill"), colour("line"), read("size")
            for marker, fill, edge, size, x, y in _alike(
                read("marker"), *looks, read("x"), read("y")
            ):
                at = size > 0
                sheet.dots(x[at], y[at], fill[at], size=size[at], marker=marker, edge=edge[at])
        case models.Quad():
            corners = map(read, ("left", "bottom", "right", "top"))
            for edge, fill, *box in _alike(colour("line"), colour("fill"), *corners):
                sheet.boxes(box, fill, edge=edge)
        case models.HBar():
            low, high = (read("y") + side * read("height") for side in (-0.5, 0.5))
            sheet.boxes([read("left"), low, read("right"), high], colour("fill"))
        case models.Segment():
            ends = map(read, ("x0", "y0", "x1", "y1"))
            for dash, line, width, *part in _alike(
                stroke()["dash"], colour("line"), read("line_width"), *ends
            ):
                sheet.segments(part, line, width=width, dash=dash)
        case models.VArea():
            sheet.band(read("x"), read("y1"), read("y2"), colour("fill"))
        case models.VSpan():
            for x in np.ravel(read("x")):
                sheet.line(hv.VLine(float(x)), colour("line"), **stroke())
        case models.HSpan():
            for y in np.ravel(read("y")):
                sheet.line(hv.HLine(float(y)), colour("line"), **stroke())
        case models.Image():
            x, y, width, height = (float(np.ravel(read(n))[0]) for n in ("x", "y", "dw", "dh"))
            shades, bounds = glyph.color_mapper, (x, x + width, y, y + height)
            sheet.image(read("image")[0], bounds, shades.palette, (shades.low, shades.high))
        case models.Text():
            x, y, text = np.broadcast_arrays(read("x"), read("y"), read("text"))
            at = (text != "") & np.isfinite(y)
            lift = -read("y_offset") * pixel if read("y_offset") else 0
            sheet.texts(x[at], y[at] + lift, text[at], read("background_fill_color"))
        case _:
            raise TypeError(f"{type(glyph).__name__} glyphs cannot be drawn in HoloViews yet.")


def _alike(kind: Any, *columns: Any) -> Iterator[list[Any]]:
    """Split rows by ``kind`` and by translucent colour, which cannot vary within an element."""
    kinds, *arrays = np.broadcast_arrays(*map(np.atleast_1d, (kind, *columns)))
    groups = kinds.astype(object)
    for colours in (array for array in arrays if array.dtype.kind == "U"):
        groups = groups + np.where(np.char.str_len(colours) > 7, colours, "-").astype(object)
    for group in dict.fromkeys(groups):
        at = groups == group
        yield [str(kinds[at][0]), *(array[at] for array in arrays)]


def _annotate(sheet: Sheet, annotation: Any, ranges: dict[str, Any]) -> None:
    if isinstance(annotation, models.Span):
        line = (hv.VLine if annotation.dimension == "height" else hv.HLine)(annotation.location)
    elif isinstance(annotation, models.Slope):
        line = hv.Slope(annotation.gradient, annotation.y_intercept)
    else:
        if isinstance(annotation, models.BoxAnnotation) and np.isscalar(annotation.left):
            bottom, top = _limits(ranges["y"])
            colour = _tint(annotation.fill_color, annotation.fill_alpha)
            sheet.boxes([annotation.left, bottom, annotation.right, top], colour)
        return
    sheet.line(
        line, annotation.line_color or GREY, annotation.line_width, _dash(annotation.line_dash)
    )


def _read(glyph: Any, data: Any, ranges: dict[str, Any], name: str) -> Any:
    """A glyph's property as one value, or one for each row. Categories become positions."""
    spec = getattr(glyph, name)
    if hasattr(descriptor := glyph.lookup(name), "get_value"):
        spec = descriptor.get_value(glyph)
    if not isinstance(spec, Field):
        return spec.value if isinstance(spec, Value) else spec
    if name in ("xs", "ys", "image"):
        return data[spec.field]
    values = np.asarray(data[spec.field])
    if isinstance(shades := spec.transform, models.LinearColorMapper):
        steps = np.linspace(shades.low, shades.high, len(shades.palette) + 1)[1:-1]
        colours = np.array(shades.palette)[np.searchsorted(steps, values)]
        return np.where(np.isnan(values), shades.nan_color, colours)
    axis = {"left": "x", "right": "x", "bottom": "y", "top": "y"}.get(name, name.rstrip("012"))
    if isinstance(ranges.get(axis), models.FactorRange) and values.dtype.kind in "UO":
        return np.array([ranges[axis].factors.index(value) + 0.5 for value in values])
    return values


def _axis_options(name: str, axis: Any, axis_range: Any) -> dict[str, Any]:
    start, end = _limits(axis_range)
    options: dict[str, Any] = {f"log{name}": isinstance(axis, models.LogAxis)}
    options[f"{name}lim"] = (end, start) if start > end else (start, end)
    options[f"invert_{name}axis"] = bool(start > end)
    if isinstance(axis_range, models.FactorRange):
        factors = enumerate(axis_range.factors)
        options[f"{name}ticks"] = {at + 0.5: _plain(factor) for at, factor in factors}
    elif isinstance(axis.ticker, models.FixedTicker):
        named, ticks = axis.major_label_overrides, axis.ticker.ticks
        options[f"{name}ticks"] = {
            at: _plain(named.get(at, f"{at:g}"))
            for at in ticks[:: len(ticks) // 40 + 1]
            if not (at < min(start, end) or at > max(start, end))
        }
    if not axis.visible or options.get(f"{name}ticks") == {}:
        options[f"{name}axis"] = "bare" if axis.visible else None
    if not isinstance(angle := axis.major_label_orientation, str):
        options[f"{name}rotation"] = 90 if angle else 0
    return options


def _limits(axis_range: Any) -> tuple[float, float]:
    """NaN for an end that fits the data."""
    if isinstance(axis_range, models.FactorRange):
        return 0, len(axis_range.factors)
    return axis_range.start, axis_range.end


@partial(np.vectorize, otypes=[object])
def _with_alpha(colour: str | None, alpha: float) -> str:
    if colour is None:
        return CLEAR
    digits = {"black": "000", "gray": "888"}.get(colour, colour).lstrip("#")
    digits = "".join(2 * digit for digit in digits) if len(digits) < 6 else digits
    opacity = round(int(digits[6:] or "ff", 16) * float(alpha))
    return f"#{digits[:6]}" + (f"{opacity:02x}" if opacity < 255 else "")


def _tint(colour: Any, alpha: Any) -> Any:
    """Colours with their opacity in them, as matplotlib has only one for fill and edge."""
    colours = _with_alpha(colour, alpha)
    return colours.astype(str) if colours.ndim else colours.item()


def _dash(pattern: Any) -> str:
    return pattern if isinstance(pattern, str) else _DASHES.get(tuple(pattern), "dashed")


def _plain(text: str) -> str:
    """Undo `canvas_text`."""
    return text.replace("\u200b", "")
