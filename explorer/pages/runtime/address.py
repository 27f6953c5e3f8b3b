"""The address bar: it follows the page, is copied, goes back, and reopens after a break.

After a break, the open tab sends its upload again. For that one reload the file passes through the
browser's own storage, and is then deleted from it.
"""

from collections.abc import Callable

import panel_material_ui as pmui
from bokeh.document import Document
from bokeh.models import CustomJS

from explorer.pages.runtime.browser_script import BrowserScript
from explorer.plotting.parts.signal import Signal
from explorer.utils.assets import asset

_FOLLOW = asset(__file__, "assets/follow_page.js")
_LISTEN_FOR_BACK = asset(__file__, "assets/listen_for_back.js")
_COPY = asset(__file__, "assets/copy_link.js")
_RELOAD_WHEN_BACK = asset(__file__, "assets/reload_when_back.js")


class AddressBar(BrowserScript):
    """``send(query)`` sets the address. Back and Forward call ``on_return(page)``."""

    def __init__(self, document: Document, on_return: Callable[[object], None]) -> None:
        super().__init__(_FOLLOW, name="address")
        returned = Signal()
        returned.on(on_return)
        self.model.js_on_change("tags", returned.callback(_LISTEN_FOR_BACK))
        first = CustomJS(args={"address": self.model}, code="address.properties.tags.change.emit()")
        document.js_on_event("document_ready", first)
        document.js_on_event("connection_lost", CustomJS(code=_RELOAD_WHEN_BACK))

    def copy_on_click(self, button: pmui.Button) -> None:
        button.js_on_click(args={"address": self.model}, code=_COPY)
