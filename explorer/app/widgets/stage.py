"""A page's views, and the place where one display draws them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import panel as pn

from explorer.plots.board import Board
from explorer.progress import Progress

_STALE_CSS = """
:host(.stale) { opacity: 0.4; transition: opacity 0.15s; }
:host(.stale)::after { content: ""; position: absolute; inset: 0; z-index: 30; }
"""


@dataclass(frozen=True)
class View:
    """One tab of a page: its experiment, the board that draws the result, and its exports.

    ``draft`` gives a quick result to show while the experiment runs, or None if there is no need.
    """

    experiment: Callable[[Any, Progress], Any]
    board: Callable[[], Board]
    program: Callable[[Any, Any], str]
    tables: Callable[[Any], dict[str, pd.DataFrame]]
    draft: Callable[[Any, Progress], Any] | None = None


@dataclass(frozen=True)
class Shown:
    """A result on screen, with the settings that it came from."""

    view: View
    settings: Any
    result: Any


class Draft(Shown):
    """A result that lacks its slowest part."""


@dataclass(frozen=True)
class Pin(Shown):
    """A result kept as a ghost, at one frame of its slider or else at its own."""

    label: str
    frame: int | None = None


class Stage:
    """Only the board of the visible view exists."""

    def __init__(self, connect: Callable[[Board], None]) -> None:
        self.slot = pn.Column(sizing_mode="stretch_width", min_height=300, stylesheets=[_STALE_CSS])
        self.board: Board | None = None
        self._connect = connect
        self._view: View | None = None
        self._pin: Pin | None = None

    def show(self, shown: Shown, pin: Pin | None) -> None:
        board = self.board
        if board is None or shown.view is not self._view:
            if board is not None:
                board.mute(True)
            board, self._pin = shown.view.board(), None
            self._connect(board)
        is_new, self.board, self._view = board is not self.board, board, shown.view
        if pin is not None and pin is not self._pin:
            board.show(pin.result)
            if board.frames and pin.frame is not None:
                board.frames.index = pin.frame
        self.keep(pin)
        board.show(shown.result)
        if is_new:
            self.slot.objects = [pn.pane.Bokeh(board.root, sizing_mode="stretch_width", margin=0)]

    def veil(self, hidden: bool, stale: bool, lasting: bool) -> None:
        """Stale plots are ignored at once. Dimming lays them all out again, so it waits."""
        self.slot.param.update(
            # The browser keeps a style that is only left out.
            styles={"visibility": "hidden" if hidden else "inherit"},
            css_classes=["stage", *["stale"] * (stale and lasting)],
        )
        if self.board is not None:
            self.board.mute(stale)

    def keep(self, pin: Pin | None) -> None:
        """Turn what the board shows, which must be ``pin``, into ghosts; or drop the ghosts."""
        if self.board is not None and pin is not self._pin:
            self.board.pin(pin.label) if pin else self.board.unpin()
            self._pin = pin
