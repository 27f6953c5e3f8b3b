"""Builds a HoloViews overlay whose marks look the same in Bokeh and in matplotlib."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
from bokeh.models import BasicTickFormatter, Legend, LogTickFormatter
from holoviews.plotting.plot import DimensionedPlot
from numpy.typing import ArrayLike

from explorer.plotting.backends import set_up_notebook, styled
from explorer.plotting.parts.markup import AREA, DASHED, DOTTED, LINE, RULE, canvas_text
from explorer.plotting.parts.palette import CLEAR, MARKER_SYMBOLS, MARKERS
from explorer.plotting.parts.style import linear_ticks, log_ticks

_POINTS_PER_PIXEL = 0.7
_MARKERS = dict(zip(MARKERS, "o^sDv*hP", strict=True)) | {"x": "X", "dash": "d"}
_LINE_SYMBOLS = {LINE: "solid", DASHED: "dashed", DOTTED: "dotted", RULE: "solid"}
_FILLED_SYMBOLS = dict(zip(MARKER_SYMBOLS, MARKERS, strict=True))
_FILLED_SYMBOLS |= {AREA: "square", "✕": "x"}
_OUTLINE_SYMBOLS = {"◯": "circle", "△": "triangle", "□": "square"}

Colours = str | np.ndarray
Columns = Mapping[str, ArrayLike]
Ticks = Mapping[float, str] | Mapping[int, str] | None


class OverlayBuilder:
    """Sizes are in pixels. A colour, size or width is one value, or one for each row.

    A mark's ``columns`` are further columns of its element, which Bokeh shows under the pointer.
    """

    def __init__(self, x_label: str, y_label: str) -> None:
        self.x_label = x_label
        self.y_label = y_label
        names = ("x", "y") if x_label == y_label else (x_label or "x", y_label or "y")
        self._axes = [hv.Dimension(name) for name in names]
        self._corners = [*self._axes, *(hv.Dimension(f"{name}, to") for name in names)]
        self._layers: list[hv.Element] = []
        self._key: list[hv.Element] = []

    @property
    def labels(self) -> list[str]:
        """Those that the legend has so far."""
        return list(dict.fromkeys(part.label for part in (*self._layers, *self._key) if part.label))

    def curve(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        label: str = "",
        *,
        width: float = 2.5,
        dash: str = "solid",
        steps: bool = False,
    ) -> None:
        look = {"color": colour, "interpolation": "steps-post" if steps else "linear"}
        self._add(
            hv.Curve((x, y), *self._axes, label=label),
            {**look, "line_width": width, "line_dash": dash},
            {**look, "linewidth": _POINTS_PER_PIXEL * width, "linestyle": dash},
        )

    def dots(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: Colours,
        label: str = "",
        *,
        size: ArrayLike = 8,
        marker: str = "circle",
        edge: Colours | None = None,
        columns: Columns | None = None,
    ) -> None:
        """With `CLEAR` as its colour and an ``edge``, a dot is hollow."""
        if marker in ("x", "dash"):  # these are all edge
            colour = edge = colour if edge is None else edge
        element, look = _element(
            hv.Points, self._axes, (x, y), columns, label, colour=colour, size=size, edge=edge
        )
        bokeh = {"color": look["colour"], "size": look["size"], "line_color": look["edge"]}
        bokeh |= {"marker": marker, "angle": 90 if marker == "dash" else 0, "line_width": 1.5}
        matplotlib = {"color": look["colour"], "s": (_POINTS_PER_PIXEL * look["size"]) ** 2}
        matplotlib |= {"marker": _MARKERS[marker], "linewidth": 0 if edge is None else 1}
        if marker in ("x", "dash"):
            matplotlib["linewidth"] = 0
        elif edge is not None:
            matplotlib["edgecolors"] = look["edge"]
        self._add(element, bokeh, matplotlib, columns=columns)

    def boxes(
        self,
        corners: Sequence[ArrayLike],
        colour: Colours,
        *,
        edge: str | None = None,
        group: str = "Rectangles",
        alpha: float = 1,
        columns: Columns | None = None,
    ) -> None:
        """``corners`` are left, bottom, right and top. ``group`` is their name in the overlay."""
        element, look = _element(hv.Rectangles, self._corners, corners, columns, colour=colour)
        element = element.relabel(group=group)
        bokeh = {"fill_color": look["colour"], "line_color": edge}
        matplotlib = {"facecolor": look["colour"], "edgecolor": edge or "none", "linewidth": 0.7}
        self._add(element, bokeh, matplotlib, alpha, columns)

    def segments(
        self,
        ends: Sequence[ArrayLike],
        colour: Colours,
        *,
        width: ArrayLike = 2,
        dash: str = "solid",
        alpha: float = 1,
        columns: Columns | None = None,
    ) -> None:
        """``ends`` are x and y of the start, then of the end."""
        element, look = _element(
            hv.Segments, self._corners, ends, columns, colour=colour, width=width
        )
        colour = look["colour"]
        width = look["width"]
        bokeh = {"color": colour, "line_width": width, "line_dash": dash}
        matplotlib = {"color": colour, "linewidth": _POINTS_PER_PIXEL * width, "linestyle": dash}
        self._add(element, bokeh, matplotlib, alpha, columns)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> None:
        self._add(
            hv.Area((x, low, high), self._axes[0], self._corners[1::2]),
            {"color": colour[:7], "line_color": None},
            {"facecolor": colour[:7], "color": colour[:7], "linewidth": 0},
            alpha=int(colour[7:] or "ff", 16) / 255,
        )

    def line(self, line: hv.Annotation, colour: str, width: float = 1, dash: str = "solid") -> None:
        """An ``HLine``, a ``VLine`` or a ``Slope``, which crosses the whole plot."""
        self._add(
            line,
            {"color": colour, "line_width": width, "line_dash": dash},
            {"color": colour, "linewidth": _POINTS_PER_PIXEL * width, "linestyle": dash},
        )

    def image(
        self,
        values: np.ndarray,
        bounds: Sequence[float],
        palette: Sequence[str],
        limits: tuple[float, float],
        name: str = "value",
        colour_bar: bool = False,
    ) -> None:
        """The first row is at the bottom. ``bounds`` are left, right, bottom and top."""
        left, right, bottom, top = bounds
        height, width = values.shape
        look = {"cmap": list(palette), "clim": limits, "colorbar": colour_bar}
        across = left + (np.arange(width) + 0.5) / width * (right - left)
        up = bottom + (np.arange(height) + 0.5) / height * (top - bottom)
        if name in (axis.name for axis in self._axes):
            name = f"{name} value"
        image = hv.Image((across, up, values), self._axes, name, bounds=(left, bottom, right, top))
        self._add(image, look, {**look, "aspect": 4 / 3})

    def texts(
        self, x: ArrayLike, y: ArrayLike, texts: ArrayLike, behind: str | None = None
    ) -> None:
        """Small dark labels, on a patch of the colour ``behind``."""

        def add_patches(plot: DimensionedPlot, _: hv.Element) -> None:
            for text in plot.handles["artist"] if behind else ():
                text.set_bbox({"facecolor": behind, "linewidth": 0, "boxstyle": "round,pad=0.15"})

        self._add(
            hv.Labels((x, y, texts), self._axes, "text"),
            {"text_font_size": "11px", "text_color": "#111", "background_fill_color": behind},
            {"size": 7.5, "color": "#111111", "hooks": [add_patches]},
        )

    def key(self, symbol: str, colour: str, label: str) -> None:
        """An entry of the legend, for marks that have no label of their own."""
        if symbol in _LINE_SYMBOLS:
            self.curve([np.nan], [np.nan], colour, label, dash=_LINE_SYMBOLS[symbol])
        elif symbol in _OUTLINE_SYMBOLS:
            marker = _OUTLINE_SYMBOLS[symbol]
            self.dots([np.nan], [np.nan], CLEAR, label, size=10, marker=marker, edge=colour)
        else:
            marker = _FILLED_SYMBOLS.get(symbol, "circle")
            self.dots([np.nan], [np.nan], colour, label, size=10, marker=marker)
        self._key.append(self._layers.pop())

    def finish(
        self,
        title: str,
        *,
        percent: str = "",
        xticks: Ticks = None,
        yticks: Ticks = None,
        size: tuple[int, int] = (520, 380),
        grid: bool = True,
        **options: Any,
    ) -> hv.Overlay:
        """``percent`` names the axes that show shares. ``options`` are for both back ends."""
        set_up_notebook()
        layers = [*self._layers, *self._key]
        labels = self.labels
        entry_pixels = 55 + 6.5 * max(map(len, labels), default=0)
        columns = int(np.clip(size[0] // entry_pixels, 1, 4))

        def words(plain: Callable[[str], str]) -> dict[str, Any]:
            ticks = {"xticks": xticks, "yticks": yticks}
            return {
                "title": plain(title).replace("{", "{{").replace("}", "}}"),
                "xlabel": plain(self.x_label),
                "ylabel": plain(self.y_label),
                **{
                    axis: [(at, plain(text)) for at, text in named.items()]
                    for axis, named in ticks.items()
                    if named
                },
            }

        bokeh = {"width": size[0], "height": size[1], "show_grid": grid, "active_tools": []}
        bokeh |= {"legend_position": "top_left", "legend_cols": columns}
        bokeh |= {"fontsize": {"legend": 9, "title": 11}, "hooks": [partial(_style_bokeh, percent)]}
        # HoloViews measures a log axis in powers of e, and matplotlib in powers of 10.
        stretch = np.log(10) ** (options.get("logx", False) - options.get("logy", False))
        room = 3.8  # under the axis, in font sizes
        if options.get("xrotation") and xticks:
            room = 2 + 0.6 * max(map(len, xticks.values()))
        legend = {"ncol": columns, "loc": "upper center", "bbox_to_anchor": (0.5, 0)}
        legend |= {"borderaxespad": room, "columnspacing": 1}
        matplotlib = {
            "aspect": float(stretch * size[0] / (size[1] - 50)),
            "fig_size": size[0] / 3.8,
            "fontsize": {"title": 11, "labels": 10, "ticks": 9, "legend": 9},
            "legend_opts": {**legend, "frameon": False},
            "show_frame": False,
            "hooks": [partial(_style_matplotlib, percent)],
        }
        # An overlay's own options are lost in `*`, so an empty element carries them.
        axes = styled(
            hv.Points([], self._axes, group="Axes"),
            {**options, **words(partial(canvas_text, limit=90)), **bokeh, "axiswise": True},
            {**options, **words(_without_tex), **matplotlib, "axiswise": True},
        )
        return styled(
            hv.Overlay([*layers, axes]),
            {"shared_axes": False},
            {"legend_labels": {label: _without_tex(label) for label in labels}},
        )

    def _add(
        self,
        element: hv.Element,
        bokeh: dict[str, Any],
        matplotlib: dict[str, Any],
        alpha: float = 1,
        columns: Columns | None = None,
    ) -> None:
        shared: dict[str, Any] = {"show_legend": bool(element.label), "axiswise": True}
        if alpha != 1:
            shared["alpha"] = alpha
        hover = {"hover_tooltips": list(columns)} if columns else {}
        self._layers.append(
            styled(
                element, {**shared, **hover, **bokeh}, {**shared, **matplotlib, "show_frame": False}
            )
        )


def _element(
    kind: type[hv.Element],
    axes: Sequence[hv.Dimension],
    places: Sequence[ArrayLike],
    columns: Columns | None,
    label: str = "",
    **look: Any,
) -> tuple[hv.Element, dict[str, Any]]:
    """The element, and its look: whatever varies by row has become a column."""
    dimensions = dict(columns or {})
    for name, values in look.items():
        if not np.ndim(values):
            continue
        if len(set(values)) == 1:
            look[name] = np.asarray(values)[0].item()
        else:
            dimensions[f"mark {name}"] = values
            look[name] = hv.dim(f"mark {name}")
    arrays = np.broadcast_arrays(*map(np.atleast_1d, (*places, *dimensions.values())))
    element = kind(tuple(map(np.array, arrays)), list(axes), list(dimensions), label=label)
    return element, look


def _without_tex(text: str) -> str:
    return text.replace("$", r"\$")


def _style_matplotlib(percent: str, plot: DimensionedPlot, _: hv.Element) -> None:
    if plot.xticks:  # on a log axis, the minor ticks' labels would run into these
        plot.handles["axis"].tick_params("x", which="minor", labelbottom=False)
    for name in percent:
        axis = getattr(plot.handles["axis"], f"{name}axis")
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.6g}%".replace("-", "−"))


def _style_bokeh(percent: str, plot: DimensionedPlot, _: hv.Element) -> None:
    """A Bokeh model belongs to one figure, so formatters cannot be kept among the options."""
    figure = plot.state
    figure.toolbar.logo = None
    # HoloViews' own "bottom" gives coordinates, with which Bokeh draws the legend too low.
    for legend in [part for part in figure.center if isinstance(part, Legend)]:
        figure.center.remove(legend)
        figure.add_layout(legend, "below")
        legend.update(border_line_alpha=0, padding=2, spacing=8, label_height=14, glyph_height=14)
    for name in "xy":
        for axis in getattr(figure, f"{name}axis"):
            axis.update(axis_label_text_font_style="normal", minor_tick_line_color=None)
            if isinstance(axis.formatter, LogTickFormatter):
                axis.formatter = log_ticks()
            elif isinstance(axis.formatter, BasicTickFormatter):
                axis.formatter = linear_ticks(name in percent)
