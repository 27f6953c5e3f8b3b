"""The address bar: it follows the page, is copied, goes back, and reopens after a break."""

from collections.abc import Callable
from typing import Any

from bokeh.models import CustomJS

from explorer.pages.runtime.browser_script import BrowserScript
from explorer.plotting.parts.signal import Signal

# Only another page makes an entry in the history: a drag must not fill it.
_FOLLOW = """
if (message == null) return
const [now, next] = [location.search, message].map((query) => new URLSearchParams(query))
if (window.onpopstate && now.get("page") != next.get("page")) history.pushState(null, "", message)
else history.replaceState(null, "", message)
"""
_LISTEN_FOR_BACK = """
if (cb_obj.tags.length) {
  window.onpopstate ??= () => send(new URLSearchParams(location.search).get("page"))
}
"""
# The clipboard API is missing on plain HTTP, which is how a classroom laptop serves.
_COPY = """
const query = (address.tags[0] ?? location.search).replace("&theme=dark", "")
const link = location.origin + location.pathname + query
const field = Object.assign(document.createElement("textarea"), {value: link})
document.body.append(field)
field.select()
if (!document.execCommand("copy")) navigator.clipboard?.writeText(link)
field.remove()
"""
_RELOAD_WHEN_BACK = """
const note = Object.assign(document.createElement("div"), {
  role: "alert",
  textContent: "The server does not answer. This page reopens by itself when it does.",
  style: `position: fixed; inset: auto 0 0; z-index: 9999; padding: 12px; text-align: center;
    font: 15px sans-serif; color: #fff; background: #A84A00`,
})
const script = new URL("static/js/bokeh.min.js", location)
const again = () => {
  document.body.append(note)
  setTimeout(retry, 3000)
}
const reload = () => Promise.resolve(window.explorerBeforeReload?.()).catch(() => {})
  .then(() => location.reload())
const retry = () => fetch(script, {method: "HEAD", cache: "no-store"})
  .then(({ok}) => (ok ? reload() : again()), again)
setTimeout(retry, 1000)
"""


class AddressBar(BrowserScript):
    """``send(query)`` sets the address. Back and Forward call ``on_return(page)``."""

    def __init__(self, document: Any, on_return: Callable[[object], None]) -> None:
        super().__init__(_FOLLOW, name="address")
        returned = Signal()
        returned.on(on_return)
        self.model.js_on_change("tags", returned.callback(_LISTEN_FOR_BACK))
        first = CustomJS(args={"address": self.model}, code="address.properties.tags.change.emit()")
        document.js_on_event("document_ready", first)
        document.js_on_event("connection_lost", CustomJS(code=_RELOAD_WHEN_BACK))

    def copy_on_click(self, button: Any) -> None:
        button.js_on_click(args={"address": self.model}, code=_COPY)
