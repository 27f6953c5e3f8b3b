"""The place where one display of a page draws its result."""

from collections.abc import Callable

import panel as pn

from explorer.pages.widgets.views import Pin, Shown
from explorer.plotting.parts.board import Board
from explorer.utils.assets import asset

_STALE_CSS = asset(__file__, "assets/stale.css")


class BoardSlot:
    """Only the board of the visible view exists."""

    def __init__(self, connect: Callable[[Board], None]) -> None:
        self.view = pn.Column(sizing_mode="stretch_width", min_height=300, stylesheets=[_STALE_CSS])
        self.board: Board | None = None
        self._connect = connect
        self._shown: Shown | None = None
        self._pin: Pin | None = None
        self._was_muted = False  # the browser's slider may then be anywhere

    def show(self, shown: Shown, pin: Pin | None) -> None:
        board = self.board
        last = self._shown
        if board is None or last is None or shown.view is not last.view:
            if board is not None:
                board.mute(True)
            board = shown.view.board()
            last = None
            self._pin = None
            self._connect(board)
        self.board = board
        frames = board.frames
        is_new_pin = pin is not None and pin is not self._pin
        if frames:
            is_same = last is not None and last.settings.same_result(shown.settings)
            frames.keeps_place = is_same and not (self._was_muted or is_new_pin)
        if pin is not None and is_new_pin:
            board.show(pin.result)
            if frames and pin.frame is not None:
                frames.index = pin.frame
        self.set_pin(pin)
        if last is None or is_new_pin or shown.frame is None:
            board.show(shown.result)
        if frames and shown.frame is not None and (self._was_muted or shown.frame != frames.index):
            frames.jump(shown.frame)
        self._shown = shown
        self._was_muted = False
        if last is None:
            self.view.objects = [pn.pane.Bokeh(board.root, sizing_mode="stretch_width", margin=0)]

    def set_appearance(self, hidden: bool, stale: bool, lasting: bool) -> None:
        """Stale plots are ignored at once. Dimming lays them all out again, so it waits."""
        self.view.param.update(
            # The browser keeps a style that is only left out.
            styles={"visibility": "hidden" if hidden else "inherit"},
            css_classes=["stage", "stale"] if stale and lasting else ["stage"],
        )
        self._was_muted |= stale
        if self.board is not None:
            self.board.mute(stale)

    def set_pin(self, pin: Pin | None) -> None:
        """Turn what the board shows, which must be ``pin``, into ghosts; or drop the ghosts."""
        if self.board is None or pin is self._pin:
            return
        if pin is None:
            self.board.unpin()
        else:
            self.board.pin(pin.label)
        self._pin = pin
