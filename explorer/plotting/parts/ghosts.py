"""The grey marks that a pinned result leaves in a plot."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.models import (
    Axis,
    ColumnDataSource,
    FactorRange,
    GlyphRenderer,
    LogAxis,
    Range,
    Range1d,
    Scatter,
    Slope,
)
from bokeh.plotting import figure

from explorer.plotting.parts.markup import AREA, DOT, LINE, Mark
from explorer.plotting.parts.palette import GREY
from explorer.plotting.parts.style import draw, own_limits

_DARK_GREY = "#6B6F76"
_SLIVER = 0.2
"""Marks that would take less than this share of an axis cannot be read."""
_OWN_HEIGHT = 150
_COORDINATES = {
    "x": ("x", "x0", "x1", "left", "right"),
    "y": ("y", "y0", "y1", "y2", "top", "bottom"),
}

DataOf = Callable[[ColumnDataSource], Mapping[str, Any]]
"""What a source shows at the slider's position."""


@dataclass(frozen=True)
class _Scale:
    """What an axis stands for at one moment, and the stretch of it that the marks need."""

    label: str
    names: dict[float, str]
    extent: tuple[float, float] | None
    is_log: bool

    def means_the_same(self, other: "_Scale") -> bool:
        return (self.label, self.names) == (other.label, other.names)

    def squeezes(self, other: "_Scale") -> bool:
        """Whether either would be a sliver on an axis that holds both."""
        if self.extent is None or other.extent is None:
            return False
        ends = np.array([self.extent, other.extent])
        ends = np.log(ends) if self.is_log else ends
        return bool(np.ptp(ends, axis=1).min() < _SLIVER * np.ptp(ends))


class Ghosts:
    """They lie behind the live marks, on axes that make room for both.

    Where the axes have come to mean something else, such as other voters, they move to a plot of
    their own, ``apart``, which has the axes that they were pinned with.
    """

    def __init__(self, plot: figure) -> None:
        self._plot = plot
        self._is_strong: dict[GlyphRenderer, bool] = {}
        self._behind: dict[GlyphRenderer, GlyphRenderer] = {}
        self._pinned: dict[str, _Scale] = {}
        self._own_plot: figure | None = None
        self.apart: figure | None = None

    def follow(self, renderer: GlyphRenderer, strong: bool) -> None:
        self._is_strong[renderer] = strong

    def pin(self, data_of: DataOf) -> None:
        for renderer, strong in self._is_strong.items():
            if renderer not in self._behind:
                self._behind[renderer] = _add_ghost(self._plot, renderer, strong)
            self._behind[renderer].data_source.data = dict(data_of(renderer.data_source))
        self._pinned = {name: self._scale(name, data_of) for name in _COORDINATES}
        self._own_plot = _with_same_axes(self._plot, self._pinned)
        for ghost in self._behind.values():
            source = ColumnDataSource(dict(ghost.data_source.data))
            draw(self._own_plot, source, ghost.glyph.clone())
        for model in self._own_plot.references():
            model.syncable = False
        self.apart = None

    def unpin(self) -> None:
        self._pinned = {}
        self._own_plot = None
        self.apart = None
        self._fit_ranges()
        self._clear_behind()

    def place(self, data_of: DataOf, other_table: bool) -> None:
        """Decide where the ghosts go, now that the plot shows another result.

        On one table, a great difference in size is the finding. Between two it is one of units.
        """
        pairs = [(pinned, self._scale(name, data_of)) for name, pinned in self._pinned.items()]
        fit_together = all(
            pinned.means_the_same(live) and not (other_table and pinned.squeezes(live))
            for pinned, live in pairs
        )
        if self.apart and fit_together:
            for ghost, kept in zip(self._behind.values(), self.apart.renderers, strict=True):
                ghost.data_source.data = dict(kept.data_source.data)
        elif not (self.apart or fit_together):
            self._clear_behind()
        self.apart = None if fit_together else self._own_plot
        self._fit_ranges()

    def show(self, hidden: Collection[str]) -> Mark | None:
        """Draw the ghosts of all but the ``hidden`` curves. Returns their entry in the key."""
        marks = []
        for at, (renderer, ghost) in enumerate(self._behind.items()):
            wanted = bool(self._pinned) and not any(tag in hidden for tag in renderer.tags)
            ghost.visible = wanted and self.apart is None
            if self._own_plot is not None:
                self._own_plot.renderers[at].visible = wanted
            if wanted:
                marks.append(self._mark(renderer))
        return marks[0] if marks else None

    def limits(self, name: str) -> tuple[float, float]:
        """The ends of the fixed axis "x" or "y" that hold the live marks and the pinned ones."""
        start, end = own_limits(getattr(self._plot, f"{name}_range"))
        if self._pinned:
            extent = self._pinned[name].extent
            if extent:
                return min(start, extent[0]), max(end, extent[1])
        return start, end

    def _clear_behind(self) -> None:
        """Axes that fit their data would go on making room for an invisible ghost."""
        for ghost in self._behind.values():
            ghost.data_source.data = {column: [] for column in ghost.data_source.data}

    def _fit_ranges(self) -> None:
        for name in _COORDINATES:
            axis_range = getattr(self._plot, f"{name}_range")
            if isinstance(axis_range, Range1d) and axis_range.reset_start is not None:
                start, end = own_limits(axis_range) if self.apart else self.limits(name)
                axis_range.update(start=start, end=end)

    def _mark(self, renderer: GlyphRenderer) -> Mark:
        if isinstance(renderer.glyph, Scatter):
            symbol = DOT
        else:
            symbol = AREA if "fill_color" in renderer.glyph.properties() else LINE
        colour = _DARK_GREY if self._is_strong[renderer] else f"{GREY}99"
        return Mark(symbol, colour, "pinned, below" if self.apart else "pinned")

    def _scale(self, name: str, data_of: DataOf) -> _Scale:
        (axis,) = getattr(self._plot, f"{name}axis")
        names = dict(axis.major_label_overrides)
        if all(text.isdecimal() for text in names.values()):
            counts = [int(text) for text in names.values()]
            if counts == sorted(counts):  # Rising numbers mean the same wherever the ticks fall.
                names = {}
        is_log = isinstance(axis, LogAxis)
        return _Scale(axis.axis_label or "", names, self._extent(name, data_of, is_log), is_log)

    def _extent(self, name: str, data_of: DataOf, is_log: bool) -> tuple[float, float] | None:
        axis_range = getattr(self._plot, f"{name}_range")
        if isinstance(axis_range, FactorRange):
            return None  # its marks find their places by name
        if isinstance(axis_range, Range1d):
            return own_limits(axis_range)
        parts = [np.array([axis_range.start], dtype=float)]
        for renderer in self._is_strong:
            data = data_of(renderer.data_source)
            for coordinate in _COORDINATES[name]:
                column = getattr(renderer.glyph, coordinate, None)
                if isinstance(column, str) and column in data:
                    parts.append(np.asarray(data[column], dtype=float))
        values = np.concatenate(parts)
        values = values[np.isfinite(values)]
        if is_log:
            values = values[values > 0]
        return (float(values.min()), float(values.max())) if len(values) else None


def _add_ghost(plot: figure, renderer: GlyphRenderer, strong: bool) -> GlyphRenderer:
    look = {
        "line_color": GREY,
        "line_alpha": 0.7,
        "fill_color": GREY,
        "fill_alpha": 0.25,
    }
    if strong:
        look |= {"line_color": _DARK_GREY, "line_alpha": 1, "fill_alpha": 0.55}
    known = renderer.glyph.properties()
    glyph = renderer.glyph.clone(**{name: look[name] for name in look if name in known})
    name = renderer.data_source.name
    source = ColumnDataSource(dict(renderer.data_source.data), name=name and f"pinned {name}")
    ghost = draw(plot, source, glyph)
    ghost.level = "glyph" if strong else "underlay"
    return ghost


def _with_same_axes(plot: figure, scales: Mapping[str, _Scale]) -> figure:
    """An empty plot that keeps these axes as they are now."""
    has_rows = bool(scales["y"].names) or isinstance(plot.y_range, FactorRange)
    copy = figure(
        name="pinned plot",
        height=plot.height if has_rows else _OWN_HEIGHT,
        sizing_mode="stretch_width",
        x_range=_same_range(plot.x_range),
        y_range=_same_range(plot.y_range),
        x_axis_type=None,
        y_axis_type=None,
        tools="",
        toolbar_location=None,
        title=None,
        min_border_right=plot.min_border_right,
    )
    copy.update(x_scale=plot.x_scale.clone(), y_scale=plot.y_scale.clone())
    label = f"pinned: {scales['x'].label}".removesuffix(": ")
    copy.add_layout(_same_axis(plot.xaxis[0], label), "below")
    copy.add_layout(_same_axis(plot.yaxis[0], scales["y"].label), "left")
    for guide in plot.center:
        if isinstance(guide, Slope):
            copy.add_layout(guide.clone())
    return copy


def _same_range(axis_range: Range) -> Range:
    if isinstance(axis_range, Range1d):
        return Range1d(*own_limits(axis_range))
    return axis_range.clone()


def _same_axis(axis: Axis, label: str) -> Axis:
    return axis.clone(
        axis_label=label,
        ticker=axis.ticker.clone(),
        formatter=axis.formatter.clone(),
        major_label_overrides=dict(axis.major_label_overrides),
    )
