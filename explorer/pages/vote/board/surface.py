"""The decision surface, with the rows on top of it."""

from typing import Any

import numpy as np
from bokeh.models import Image, LinearColorMapper, Range1d, Scatter

from explorer.pages.vote.compute.path import VoteResult
from explorer.plotting.parts.board import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import Mark, canvas_texts
from explorer.plotting.parts.palette import BLUE, GREY, ORANGE, RED
from explorer.plotting.parts.style import draw, new_figure, new_source, set_range
from explorer.utils.shortening import shorten_all


def _shades(colour: str) -> list[str]:
    """From faint to strong. Transparency lets one palette serve both themes."""
    return [f"{colour}{alpha:02x}" for alpha in np.linspace(22, 85, 127).astype(int)]


_LEFT_OUT = (
    " Each point is judged as if it were not there (leave-one-out), so a ring can lie on its own"
    " colour."
)
VOTE_SHADES = [*_shades(ORANGE)[::-1], "#00000000", *_shades(BLUE)]


def point_look(positive: np.ndarray) -> dict[str, list[str]]:
    """Classes differ by marker as well as by colour."""
    return {
        "colour": np.where(positive, BLUE, ORANGE).tolist(),
        "marker": np.where(positive, "circle", "triangle").tolist(),
    }


def ring_note(result: VoteResult) -> str:
    return _LEFT_OUT * result.points.judged_unseen


class SurfacePlot:
    def __init__(self, **options: Any) -> None:
        self.image = new_source("levels", "x", "y", "width", "height", name="surface")
        self.points = new_source("x", "y", "colour", "marker", "size", "filled", name="points")
        self.misses = new_source("x", "y", "size", name="misses")
        self.plot = new_figure(x_range=Range1d(0, 1), y_range=Range1d(0, 1), **options)
        self.plot.grid.visible = False
        mapper = LinearColorMapper(palette=VOTE_SHADES, low=-127.5, high=127.5)
        image = Image(image="levels", x="x", y="y", dw="width", dh="height", color_mapper=mapper)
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
        self.vote_layers = [draw(self.plot, self.image, image), draw(self.plot, self.misses, rings)]
        draw(self.plot, self.points, dots)
        self.card = Card("surface", "Decision surface", self.plot, "")

    def show(self, result: VoteResult, frames: Frames) -> None:
        surface, points = result.surface, result.points
        left, right, bottom, top = surface.bounds
        set_range(self.plot.x_range, left, right)
        set_range(self.plot.y_range, bottom, top)
        self.plot.xaxis.axis_label = canvas_texts(surface.axis_names)[0]
        self.plot.yaxis.axis_label = canvas_texts(surface.axis_names, 24)[1]
        x, y = points.places.T.astype(np.float32)
        size = 8 if len(x) < 120 else 6 if len(x) < 320 else 5
        self.points.data = {
            "x": x,
            "y": y,
            "size": np.full(len(x), size, np.int8),
            "filled": (~points.is_test).astype(np.int8),
            **point_look(points.positive),
        }
        self._explain(result)
        ever = points.missed.any(axis=0)
        place = {"x": [left], "y": [bottom], "width": [right - left], "height": [top - bottom]}
        frames.move(self.image, place, levels=surface.levels)
        rings = points.missed[:, ever] * np.int8(size + 6)
        frames.move(self.misses, {"x": x[ever], "y": y[ever]}, size=rings)

    def _explain(self, result: VoteResult) -> None:
        negative, positive = shorten_all(result.stops.sides, 20)
        tested = not result.stops.no_test_reason
        training_error = "error when left out" if result.points.judged_unseen else "error"
        key = [Mark("●", BLUE, positive), Mark("▲", ORANGE, negative)]
        key += [Mark("△", GREY, "test row")] * tested
        key.append(Mark("◯", RED, "test error" if tested else training_error))
        title, caption = "Decision surface", "The shade is the vote at each place"
        if (variance := result.surface.variance) is not None:
            title = "A 2-D slice"
            caption = (
                f"The shade is the vote on a plane with {variance:.0%} of the variance; rows lie "
                "off it, so trust the rings"
            )
        if result.points.n_left_out:
            caption += f" ({len(result.points.places)} rows drawn)"
        self.card.update(title, key, f"{caption}.{ring_note(result)}")
