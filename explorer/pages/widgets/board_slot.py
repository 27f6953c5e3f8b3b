"""The place where one display of a page draws its result."""

from collections.abc import Callable

import panel as pn

from explorer.pages.widgets.views import Pin, Shown
from explorer.plotting.parts.board import Board

_STALE_CSS = """
:host(.stale) { opacity: 0.4; transition: opacity 0.15s; }
:host(.stale)::after { content: ""; position: absolute; inset: 0; z-index: 30; }
"""


class BoardSlot:
    """Only the board of the visible view exists."""

    def __init__(self, connect: Callable[[Board], None]) -> None:
        self.slot = pn.Column(sizing_mode="stretch_width", min_height=300, stylesheets=[_STALE_CSS])
        self.board: Board | None = None
        self._connect = connect
        self._shown: Shown | None = None
        self._pin: Pin | None = None
        self._was_muted = False  # the browser's slider may then be anywhere

    def show(self, shown: Shown, pin: Pin | None) -> None:
        board, last = self.board, self._shown
        if board is None or last is None or shown.view is not last.view:
            if board is not None:
                board.mute(True)
            board, last, self._pin = shown.view.board(), None, None
            self._connect(board)
        self.board, frames = board, board.frames
        is_new_pin = pin is not None and pin is not self._pin
        if frames:
            is_same = last is not None and last.settings.same_result(shown.settings)
            frames.keeps_place = is_same and not (self._was_muted or is_new_pin)
        if pin is not None and is_new_pin:
            board.show(pin.result)
            if frames and pin.frame is not None:
                frames.index = pin.frame
        self.keep(pin)
        if last is None or is_new_pin or shown.frame is None:
            board.show(shown.result)
        if frames and shown.frame is not None and (self._was_muted or shown.frame != frames.index):
            frames.jump(shown.frame)
        self._shown, self._was_muted = shown, False
        if last is None:
            self.slot.objects = [pn.pane.Bokeh(board.root, sizing_mode="stretch_width", margin=0)]

    def set_appearance(self, hidden: bool, stale: bool, lasting: bool) -> None:
        """Stale plots are ignored at once. Dimming lays them all out again, so it waits."""
        self.slot.param.update(
            # The browser keeps a style that is only left out.
            styles={"visibility": "hidden" if hidden else "inherit"},
            css_classes=["stage", *["stale"] * (stale and lasting)],
        )
        self._was_muted |= stale
        if self.board is not None:
            self.board.mute(stale)

    def keep(self, pin: Pin | None) -> None:
        """Turn what the board shows, which must be ``pin``, into ghosts; or drop the ghosts."""
        if self.board is not None and pin is not self._pin:
            self.board.pin(pin.label) if pin else self.board.unpin()
            self._pin = pin
