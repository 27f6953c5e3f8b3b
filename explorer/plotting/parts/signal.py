"""The one way for a figure to tell Python what the visitor did."""

from collections.abc import Callable
from typing import Any, ClassVar
from weakref import WeakSet

from bokeh.model import Model
from bokeh.models import CustomJS, Selection

from explorer.utils.assets import asset

_SEND = asset(__file__, "assets/send.js")


class Signal:
    """Carries a JSON value from the browser to Python, on the server and in notebooks.

    All else on a board is marked unsyncable, so that dragging, resizing and switching the
    theme send nothing. The value comes from the visitor: check it before use.
    """

    TAG = "signal"
    muted: ClassVar[WeakSet[Model]] = WeakSet()
    """The models of signals whose messages are dropped for now."""

    def __init__(self) -> None:
        self.model = Selection(name=self.TAG)  # any light model will do: only its tags are used

    def callback(self, code: str, **args: Model) -> CustomJS:
        """JavaScript in which ``send(value)`` reaches Python; for ``js_on_change`` and events."""
        return CustomJS(args={"signal": self.model, **args}, code=_SEND + code)

    def on(self, listener: Callable[[Any], None]) -> None:
        def on_tags(attr: str, old: list[object], new: list[object]) -> None:
            if self.model not in Signal.muted:
                listener(new[0])

        self.model.on_change("tags", on_tags)
