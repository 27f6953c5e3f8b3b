"""Turns clicks on the decision surface into edits of the ``points`` setting, with undo."""

import math
from collections import deque
from typing import Any

import panel as pn
import panel_material_ui as pmui

from explorer.pages.computing.drawing import Point, read_points, write_points
from explorer.pages.widgets.controls import COMPACT, small_button
from explorer.pages.widgets.form import Form

ERASE = "erase"


class Sketchpad:
    def __init__(self, page: Form) -> None:
        self.pen = "A"
        self._page = page
        self._history: deque[str] = deque(maxlen=200)

    def edit(self, message: Any) -> None:
        """Apply one of `DrawingBoard`'s messages."""
        try:
            points = read_points(self._page.points)
            x, y = _place(message.get("move") or message["click"])
            under = _position(points, message["on"])
            if "move" in message and under is not None:
                points[under] = (x, y, points[under][2])
            elif "click" in message and self.pen != ERASE:
                points.append((x, y, self.pen))
            elif under is not None:
                del points[under]
            self.replace(points)
        except (AttributeError, KeyError, TypeError):
            return
        except ValueError as error:
            self._page.error = str(error)

    def replace(self, points: list[Point]) -> None:
        if (text := write_points(points)) != self._page.points:
            self._history.append(self._page.points)
            self._page.param.update(points=text)

    def undo(self) -> None:
        if self._history:
            self._page.param.update(points=self._history.pop())

    def view(self) -> pn.Column:
        pens = pmui.RadioButtonGroup(
            options={"Add A ▲": "A", "Add B ●": "B", "Erase": ERASE},
            value=self.pen,
            size="small",
            margin=(6, 0),
            sx={"& button": COMPACT},
            sizing_mode="stretch_width",
        )
        pens.param.watch(lambda event: setattr(self, "pen", event.new), "value")
        buttons = small_button("Undo", self.undo), small_button("Clear", lambda: self.replace([]))
        return pn.Column(pens, pn.Row(*buttons), sizing_mode="stretch_width")


def _place(pair: Any) -> tuple[float, float]:
    x, y = map(float, pair)
    if not (math.isfinite(x) and math.isfinite(y)):
        raise TypeError(pair)
    return x, y


def _position(points: list[Point], place: Any) -> int | None:
    """Points are named by place, not by position, which an earlier click may have changed."""
    if place is None:
        return None
    found = (at for at, point in enumerate(points) if math.dist(point[:2], _place(place)) < 0.005)
    return next(found, None)
