"""Private parts of Bokeh and Panel that the product needs, and that have no public form.

Unlike a `Patch`, none of this steps aside: if a name is gone, its caller must fail.
"""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any
from urllib.parse import urlsplit

from bokeh.model import Model
from bokeh.server.tornado import BokehTornado
from panel.custom import ReactiveESM
from panel.pane import HTML


def before_server_starts(prepare: Callable[[BokehTornado], None]) -> None:
    """Bokeh hands its server to no hook."""
    start = BokehTornado.start

    def prepare_and_start(server: BokehTornado) -> None:
        prepare(server)
        start(server)

    BokehTornado.start = prepare_and_start


def listening_address(server: BokehTornado) -> str:
    """The host that the server was told to listen on, or else "localhost"."""
    return urlsplit(server._absolute_url).netloc.rpartition(":")[0]


def take_over_messages(widget: ReactiveESM, receive: Callable[[Mapping[str, Any]], None]) -> None:
    """Have `receive` get what the widget's script sends, in place of the widget's own handler."""
    widget._handle_msg = receive


def send_message(widget: ReactiveESM, message: Mapping[str, str]) -> None:
    widget._send_msg(message)


class TextUpdatingHTML(HTML):
    """A pane of which an update sends only the text.

    Panel would send the style sheets again, as links to the internet, and would share them between
    two displays of one widget, which Bokeh refuses.
    """

    def _update(self, ref: str, model: Model) -> None:
        model.text = escape(self.object)
