"""A card that shows a fit whole: as a surface, or as a curve if there is one feature."""

import numpy as np
from bokeh.models import ColumnDataSource, Range1d, Segment

from explorer.inspection.surfaces import LinePredictions, Points, Surface
from explorer.plotting.cards.surface import SurfaceCard
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import DASHED, DOT, LINE, Mark, canvas_text
from explorer.plotting.parts.palette import BLUE, GREEN, GREY
from explorer.plotting.parts.style import draw, new_line, new_source, set_range

ENDS = ("x0", "y0", "x1", "y1")


def new_pieces(colour: str, width: float, alpha: float = 1.0) -> Segment:
    """The glyph of a boundary between classes, from its straight pieces."""
    ends = {name: name for name in ENDS}
    return Segment(**ends, line_color=colour, line_width=width, line_alpha=alpha)


def empty(source: ColumnDataSource) -> None:
    source.data = {column: [] for column in source.data}


def slice_note(fit: Surface | LinePredictions) -> str:
    """To end a caption with."""
    if fit.variance is None:
        return ""
    shape = "a line" if isinstance(fit, LinePredictions) else "a plane"
    return f" It is drawn on {shape} through the rows, most of which lie off it."


class FitCard(SurfaceCard):
    """The ``label`` names the curve in the key."""

    def __init__(self, id: str, label: str) -> None:
        super().__init__()
        self.id = id
        self.label = label
        self.points.name = f"{id} points"
        self.image.name = f"{id} surface"
        self._truth = new_source("x", "y")
        self.curve = new_source("x", "y", name=f"{id} curve")
        draw(self.plot, self._truth, new_line("x", "y", GREEN, 3, "dashed"), "truth")
        self.line = draw(self.plot, self.curve, new_line("x", "y", BLUE, 2.5))

    def show_fit(
        self,
        fit: Surface | LinePredictions,
        points: Points,
        frames: Frames,
        error_label: str = "error",
    ) -> None:
        self.shading.visible = isinstance(fit, Surface)
        for source in (self._truth, self.curve, self.misses, self.image):
            empty(source)
        if isinstance(fit, Surface):
            self.show(fit, points, frames, error_label)
        else:
            self._show_curve(fit, points, frames)

    def _show_curve(self, fit: LinePredictions, points: Points, frames: Frames) -> None:
        assert points.targets is not None
        n_points = len(points.targets)
        self.points.data = {
            "x": points.places[:, 0],
            "y": points.targets,
            "size": np.full(n_points, 4, np.int8),
            "filled": (~points.is_test).astype(np.int8),
            "colour": [GREY] * n_points,
            "marker": ["circle"] * n_points,
        }
        frames.move(self.curve, {"x": fit.x}, y=fit.y)
        key = [Mark(LINE, BLUE, self.label), Mark(DOT, GREY, "training")]
        if points.is_test.any():
            key.append(Mark("◯", GREY, "test"))
        if fit.truth is not None:
            self._truth.data = {"x": fit.x, "y": fit.truth}
            key.insert(1, Mark(DASHED, GREEN, "truth", "truth"))
        self.update(key=key)
        self.plot.xaxis.axis_label = canvas_text(fit.axis_names[0])
        self.plot.yaxis.axis_label = canvas_text(fit.axis_names[1], 24)
        set_range(self.plot.x_range, fit.x[0], fit.x[-1])
        cover(self.plot.y_range, points.targets, fit.y)


def cover(axis_range: Range1d, *values: np.ndarray) -> None:
    together = np.concatenate([np.ravel(each) for each in values])
    set_range(axis_range, np.nanmin(together), np.nanmax(together), pad=0.05)
