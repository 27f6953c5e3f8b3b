"""Keeps a page's result as a grey ghost behind the next ones, and says how they differ."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from explorer.app.widgets.controls import small_button
from explorer.app.widgets.stage import Draft, Pin, Shown, Stage
from explorer.experiments.seal import is_sealed
from explorer.progress import Progress


class Pinning:
    """Keeps the ``pin`` of a `LivePage` in step with its ``pinned``, its view and the seal."""

    def __init__(
        self, page: Any, stages: Sequence[Stage], compute: Callable[[Any, Progress], Shown]
    ) -> None:
        self._page, self._stages, self._compute = page, stages, compute
        self._runner = page.side_runner()
        page.param.watch(lambda _: self._update_ghosts(), "pinned")

    def button(self) -> Any:
        page = self._page
        button = small_button(
            "Pin",
            lambda: page.param.update(pinned=not page.pinned),
            description="Pin this result as a grey ghost behind the next ones, or unpin it.",
        )
        page.bind(lambda: button.param.update(label="Unpin" if page.pinned else "Pin"), ("pinned",))
        return button

    def ghost_behind(self, shown: Shown) -> Pin | None:
        """The pin, if it may be drawn with this result. One of another view is dropped."""
        page = self._page
        if page.pin and page.pin.view is not shown.view:
            page.pin = None
        return None if self._is_outdated(shown) else page.pin

    def follow_seal(self, shown: Shown) -> None:
        """A pin obeys the seal: it loses its test figures when that closes, and gets them back."""
        if self._is_outdated(shown):
            self._remake(shown)

    def explain(self) -> None:
        page = self._page
        if (pin := page.pin) is None:
            return
        changes = [
            f"{page.param[name].label}: {page.in_words(name, pin.settings)} "
            f"(now {page.in_words(name)})"
            for name in page.changed_since(pin.settings)
            if pin.settings.relevant(name)
        ]
        with page.redrawing():
            for board in page.boards:
                board.explain_pin("; ".join(changes) or pin.label)

    def _is_outdated(self, shown: Shown) -> bool:
        pin = self._page.pin
        return pin is not None and is_sealed(pin.settings) != is_sealed(shown.settings)

    def _update_ghosts(self) -> None:
        page = self._page
        if page.shown is None or page.pinned == (page.pin is not None):
            return
        self._runner.stop()
        page.pin = self._pin_of(page.shown) if page.pinned else None
        with page.redrawing():
            for stage in self._stages:
                stage.keep(page.pin)
            self.explain()
        if page.pin and isinstance(page.shown, Draft):
            self._remake(page.pin)

    def _pin_of(self, shown: Shown) -> Pin:
        page = self._page
        # A slider may have moved since the result came.
        settings = page.snapshot() if page.is_settled() else shown.settings
        frames = [board.frames.index for board in page.boards if board.frames]
        return Pin(shown.view, settings, shown.result, page.describe(), *frames[-1:])

    def _remake(self, sealed_like: Shown) -> None:
        page, pin = self._page, self._page.pin

        def redraw(shown: Shown) -> None:
            page.pin = replace(pin, settings=shown.settings, result=shown.result, frame=None)
            if page.failure is None:
                page.refresh()

        work = partial(self._compute, pin.settings.snapshot(sealed=is_sealed(sealed_like.settings)))
        self._runner.start(work, redraw, lambda _: page.param.update(pinned=False))
