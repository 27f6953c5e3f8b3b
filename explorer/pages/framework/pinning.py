"""Keeps a page's result as a grey ghost behind the next ones, and says how they differ."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import panel_material_ui as pmui

from explorer.pages.computing.seal import is_sealed
from explorer.pages.computing.settings import Settings
from explorer.pages.framework.pin_caption import changed_settings, differences
from explorer.pages.widgets.board_slot import BoardSlot
from explorer.pages.widgets.controls import small_button
from explorer.pages.widgets.views import Draft, Pin, Shown
from explorer.utils.progress import Progress

if TYPE_CHECKING:
    from explorer.pages.framework.running_page import RunningPage


class Pinning:
    """Keeps the ``pin`` of a `RunningPage` in step with its ``pinned``, its view and the seal."""

    def __init__(
        self,
        page: "RunningPage",
        slots: Sequence[BoardSlot],
        compute: Callable[[Settings, Progress], Shown],
    ) -> None:
        self._page = page
        self._slots = slots
        self._compute = compute
        self._runner = page.side_runner()
        page.param.watch(lambda _: self._update_ghosts(), "pinned")

    def button(self) -> pmui.Button:
        page = self._page
        button = small_button(
            "Pin",
            lambda: page.param.update(pinned=not page.pinned),
            description="Pin this result as a grey ghost behind the next ones, or unpin it.",
        )

        def update(*_: object) -> None:
            in_sight = page.shown is not None and page.is_in_sight()
            label = "Unpin" if in_sight and page.pin else "Pin"
            button.param.update(label=label, disabled=not in_sight)

        page.bind(update, ("pinned", "asked", "shown"))
        page.runner.param.watch(update, "preview")
        return button

    def ghost_behind(self, shown: Shown) -> Pin | None:
        """The pin of this result's view, if it may be drawn with it."""
        return None if self._is_outdated(shown) else self._page.pins.get(shown.view)

    def follow_seal(self, shown: Shown) -> None:
        """A pin obeys the seal: it loses its test figures when that closes, and gets them back."""
        if self._is_outdated(shown):
            self._remake(shown)

    def explain(self) -> None:
        page = self._page
        if (pin := page.pin) is None:
            return
        caption = differences(page, pin.settings) or pin.label
        other_table = "dataset" in changed_settings(page, pin.settings)
        with page.redrawing():
            for board in page.boards:
                board.explain_pin(caption)
                board.place_ghosts(other_table)

    def _is_outdated(self, shown: Shown) -> bool:
        pin = self._page.pins.get(shown.view)
        return pin is not None and is_sealed(pin.settings) != is_sealed(shown.settings)

    def _update_ghosts(self) -> None:
        page = self._page
        if page.shown is None or page.pinned == (page.pin is not None):
            return
        self._runner.stop()
        shown = page.shown
        if page.pinned:
            label = page.describe()
            page.pins[shown.view] = Pin(
                shown.view, shown.settings, shown.result, label, frame=shown.frame
            )
        else:
            del page.pins[shown.view]
        with page.redrawing():
            for slot in self._slots:
                slot.set_pin(page.pin)
            self.explain()
        if page.pin and isinstance(page.shown, Draft):
            self._remake(page.pin)

    def _remake(self, sealed_like: Shown) -> None:
        """Compute the pin again, with the seal as it is in ``sealed_like``."""
        page = self._page
        pin = page.pin
        assert pin is not None

        def redraw(shown: Shown) -> None:
            remade = replace(pin, settings=shown.settings, result=shown.result, frame=None)
            page.pins[pin.view] = remade
            if page.is_settled():
                page.refresh()

        work = partial(self._compute, pin.settings.snapshot(sealed=is_sealed(sealed_like.settings)))
        self._runner.start(work, redraw, lambda _: page.param.update(pinned=False))
