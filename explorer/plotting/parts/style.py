"""One look for every Bokeh figure."""

from collections.abc import Sequence
from typing import Any

from bokeh.models import (
    ColumnDataSource,
    CustomJSTickFormatter,
    FixedTicker,
    Glyph,
    GlyphRenderer,
    HoverTool,
    Line,
    LinearAxis,
    Quad,
    Range1d,
    Scatter,
)
from bokeh.plotting import figure

from explorer.plotting.parts.markup import canvas_texts, template
from explorer.utils.assets import asset

PLOT_HEIGHT = 225
"""Two rows of plots of this height fit a 1366 x 768 screen."""

_BARE_FIGURE = {"tools": "", "toolbar_location": None, "title": None, "min_border_right": 16}
_LOG_TICKS = asset(__file__, "assets/log_ticks.js")
_LINEAR_TICKS = asset(__file__, "assets/linear_ticks.js")
# Bokeh's own table has labels in a light blue that cannot be read on its white.
_TOOLTIP = template("""
{% for label, field in rows %}<div class="tip">{{ label }}: <b>{{ field }}</b></div>{% endfor %}""")


def tick_units(percent: bool) -> dict[str, int | str]:
    """The ``args`` of `linear_ticks`."""
    return {"scale": 100, "unit": "%"} if percent else {"scale": 1, "unit": ""}


def linear_ticks(percent: bool = False) -> CustomJSTickFormatter:
    """Ticks with just the digits that tell them apart: 0.003, 740k, 0.25%."""
    return CustomJSTickFormatter(args=tick_units(percent), code=_LINEAR_TICKS)


def log_ticks() -> CustomJSTickFormatter:
    return CustomJSTickFormatter(code=_LOG_TICKS)


def new_figure(
    x_label: str = "",
    y_label: str = "",
    *,
    x_log: bool = False,
    y_log: bool = False,
    x_percent: bool = False,
    y_percent: bool = False,
    height: int = PLOT_HEIGHT,
    **options: object,
) -> figure:
    """An empty figure that fills its card's width. Ranges fit the data unless given."""
    plot = figure(
        height=height,
        sizing_mode="stretch_width",
        x_axis_type="log" if x_log else "auto",
        y_axis_type="log" if y_log else "auto",
        x_axis_label=x_label,
        y_axis_label=y_label,
        **(_BARE_FIGURE | options),
    )
    plot.axis.axis_label_text_font_style = "normal"
    plot.axis.minor_tick_line_color = None
    for (axis,), is_log, percent in (
        (plot.xaxis, x_log, x_percent),
        (plot.yaxis, y_log, y_percent),
    ):
        if is_log:
            axis.formatter = log_ticks()
        elif isinstance(axis, LinearAxis):
            axis.formatter = linear_ticks(percent)
    return plot


def rows_figure(x_label: str, **options: Any) -> figure:
    """A figure with a named row at each of y = 0, 1, …, from the top down."""
    plot = new_figure(x_label, y_range=Range1d(1, 0), **options)
    plot.yaxis.ticker = FixedTicker()
    plot.ygrid.visible = False
    return plot


def name_rows(plot: figure, names: Sequence[str], least_height: int, longest: int = 24) -> None:
    plot.y_range.update(start=len(names) - 0.5, end=-0.5)
    (axis,) = plot.yaxis
    if len(names) != len(axis.ticker.ticks):  # or a lesson's larger plot would shrink again
        plot.height = max(least_height, 50 + 16 * len(names))
    axis.ticker.ticks = list(range(len(names)))
    axis.major_label_overrides = dict(enumerate(canvas_texts(names, longest)))


def new_source(*columns: str, name: str | None = None) -> ColumnDataSource:
    """An empty source. Give it a name for browser tests to find it by."""
    return ColumnDataSource({column: [] for column in columns}, name=name)


def new_line(x: str, y: str, colour: str, width: float, dash: str = "solid") -> Line:
    return Line(x=x, y=y, line_color=colour, line_width=width, line_dash=dash)


def new_dots(
    x: str | float, y: str | float, colour: str, size: str | float, **look: object
) -> Scatter:
    return Scatter(x=x, y=y, fill_color=colour, size=size, line_color=None, **look)


def new_bars(top: str, colour: str, **look: object) -> Quad:
    """From 0 to ``top``, between the columns "left" and "right"."""
    look = {"left": "left", "right": "right", "line_color": None, **look}
    return Quad(bottom=0, top=top, fill_color=colour, **look)


def draw(plot: figure, source: ColumnDataSource, glyph: Glyph, curve: str = "") -> GlyphRenderer:
    """Add one glyph. Cheaper than ``plot.line`` and the like, which make three each.

    With an id as ``curve``, it shows while a `Mark` in its card's key names that id.
    """
    return plot.add_glyph(source, glyph, nonselection_glyph=None, tags=[curve] if curve else [])


def add_hover(
    plot: figure,
    renderers: Sequence[GlyphRenderer],
    tooltips: list[tuple[str, str]],
    **options: Any,
) -> None:
    """Bokeh escapes the values of ``@column`` fields, so they may hold users' text."""
    options.setdefault("limit", 1)  # or overlapping marks would stack their tooltips
    plot.add_tools(
        HoverTool(renderers=list(renderers), tooltips=_TOOLTIP(rows=tooltips), **options)
    )


def set_range(axis_range: Range1d, start: float, end: float, pad: float = 0.0) -> None:
    """Fix a range, so that an axis holds still while a slider moves the data."""
    room = pad * (end - start) if end > start else max(abs(start), 1.0) * 0.5
    start, end = float(start - room), float(end + room)
    axis_range.update(start=start, end=end, reset_start=start, reset_end=end)


def own_limits(axis_range: Range1d) -> tuple[float, float]:
    """What `set_range` was given, before any room was made for a pinned result."""
    if axis_range.reset_start is None:
        return axis_range.start, axis_range.end
    return axis_range.reset_start, axis_range.reset_end
