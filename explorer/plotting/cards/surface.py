"""What a model predicts over a plane, with rows on top and rings on its errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import Image, LinearColorMapper, Range1d, Scatter
from bokeh.palettes import interp_palette

from explorer.inspection.surfaces import Points, Surface
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import AREA, Mark, canvas_texts, significant
from explorer.plotting.parts.palette import (
    BLUE,
    CLEAR,
    GREY,
    MARKER_SYMBOLS,
    MARKERS,
    ORANGE,
    PALETTE,
    RED,
    shades_of,
)
from explorer.plotting.parts.style import draw, new_figure, new_source, set_range
from explorer.utils.shortening import shorten_all

MOST_NAMED_CLASSES = 12


def _faint_to_strong(colour: str) -> list[str]:
    """Transparency lets one palette serve both themes."""
    return [f"{colour}{alpha:02x}" for alpha in np.linspace(22, 85, 127).astype(int)]


_VOTE_SHADES = [*_faint_to_strong(ORANGE)[::-1], CLEAR, *_faint_to_strong(BLUE)]
_NUMBER_SHADES = interp_palette((ORANGE, "#F4F4F4", BLUE), 63)
_CLASS_COLOURS = [colour for colour in PALETTE if colour != RED]  # Red is kept for errors.


def class_looks(codes: np.ndarray, n_classes: int) -> dict[str, list[str]]:
    """Classes differ by marker as well as by colour. Of two, the second is the blue circle."""
    styles = 1 - codes if n_classes == 2 else codes
    return {
        "colour": np.take(_CLASS_COLOURS, styles, mode="wrap").tolist(),
        "marker": np.take(MARKERS, styles, mode="wrap").tolist(),
    }


def class_key(classes: Sequence[str]) -> list[Mark]:
    """Empty where there are too many classes to name."""
    if len(classes) > MOST_NAMED_CLASSES:
        return []
    looks = class_looks(np.arange(len(classes)), len(classes))
    names = shorten_all(classes, 20)
    key = [
        Mark(MARKER_SYMBOLS[MARKERS.index(marker)], colour, name)
        for marker, colour, name in zip(looks["marker"], looks["colour"], names, strict=True)
    ]
    return key[::-1] if len(classes) == 2 else key


class SurfaceCard(Card):
    """For a classifier or a regressor. `show` sets the key; the title and caption are the owner's.

    ``options`` are those of `new_figure`.
    """

    def __init__(self, **options: Any) -> None:
        self.image = new_source("levels", "x", "y", "width", "height", name="surface")
        self.points = new_source("x", "y", "colour", "marker", "size", "filled", name="points")
        self.misses = new_source("x", "y", "size", name="misses")
        plot = new_figure(x_range=Range1d(0, 1), y_range=Range1d(0, 1), **options)
        plot.grid.visible = False
        self._shades = LinearColorMapper(palette=_VOTE_SHADES, low=-127.5, high=127.5)
        image = Image(
            image="levels", x="x", y="y", dw="width", dh="height", color_mapper=self._shades
        )
        dots = Scatter(
            x="x",
            y="y",
            marker="marker",
            size="size",
            line_color="colour",
            fill_color="colour",
            fill_alpha="filled",
        )
        rings = Scatter(x="x", y="y", size="size", line_color=RED, line_width=1.5, fill_color=None)
        self.shading = draw(plot, self.image, image)
        self.rings = draw(plot, self.misses, rings)
        self.dots = draw(plot, self.points, dots)
        super().__init__("surface", "Decision surface", plot, "")

    def show(
        self, surface: Surface, points: Points, frames: Frames, error_label: str = "error"
    ) -> None:
        """Test rows are hollow. ``error_label`` names the rings."""
        self._show_surface(surface, frames)
        self._show_points(surface, points, frames)
        key = class_key(surface.classes) if surface.classes else _numbers_key(surface, points)
        if points.is_test.any():
            key.append(Mark("△" if surface.classes else "◯", GREY, "test row"))
        if points.missed is not None:
            key.append(Mark("◯", RED, error_label))
        self.update(key=key)

    def _show_surface(self, surface: Surface, frames: Frames) -> None:
        left, right, bottom, top = surface.bounds
        set_range(self.plot.x_range, left, right)
        set_range(self.plot.y_range, bottom, top)
        self.plot.xaxis.axis_label = canvas_texts(surface.axis_names)[0]
        self.plot.yaxis.axis_label = canvas_texts(surface.axis_names, 24)[1]
        low, high = surface.limits
        self._shades.update(low=low, high=high)
        palette = list(_palette(len(surface.classes)))
        if palette != self._shades.palette:  # Bokeh checks every colour that it is given.
            self._shades.palette = palette
        place = {"x": [left], "y": [bottom], "width": [right - left], "height": [top - bottom]}
        frames.move(self.image, place, levels=surface.levels)

    def _show_points(self, surface: Surface, points: Points, frames: Frames) -> None:
        x, y = points.places.T
        size = _dot_size(len(x))
        is_filled = ~points.is_test
        looks = {"colour": [GREY] * len(x), "marker": ["circle"] * len(x)}
        if points.targets is None:
            is_filled = np.zeros(len(x), bool)
        elif surface.classes:
            looks = class_looks(points.targets, len(surface.classes))
        else:
            looks["colour"] = shades_of(points.targets, _NUMBER_SHADES, *surface.limits).tolist()
        # A dot in the shade of the surface under it shows only by its edge.
        self.dots.glyph.line_color = "colour" if surface.classes else GREY
        sizes = np.full(len(x), size, np.int8)
        filled = is_filled.astype(np.int8)
        self.points.data = {"x": x, "y": y, "size": sizes, "filled": filled, **looks}

        missed = points.missed
        if missed is None:
            missed = np.zeros((len(surface.levels), len(x)), bool)
        ever = missed.any(axis=0)
        ring_sizes = np.where(missed[:, ever], size + 6, 0).astype(np.int8)
        frames.move(self.misses, {"x": x[ever], "y": y[ever]}, size=ring_sizes)


def _palette(n_classes: int) -> Sequence[str]:
    if n_classes > 2:
        return [f"{colour}44" for colour in class_looks(np.arange(n_classes), n_classes)["colour"]]
    return _VOTE_SHADES if n_classes else _NUMBER_SHADES


def _dot_size(n_points: int) -> int:
    if n_points < 120:
        return 8
    return 6 if n_points < 320 else 5


def _numbers_key(surface: Surface, points: Points) -> list[Mark]:
    low, high = surface.limits
    return [
        Mark(AREA, ORANGE, significant(low)),
        Mark(AREA, BLUE, significant(high)),
        Mark("◯", GREY, "row" if points.targets is None else "row, shaded by its target"),
    ]
