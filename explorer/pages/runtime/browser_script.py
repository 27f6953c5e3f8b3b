"""Asks the visitor's browser to do things: change the address, save a file."""

from itertools import count

import panel as pn
from bokeh.models import CustomJS, Spacer


class BrowserScript:
    """An invisible model that runs fixed JavaScript on whatever Python sends it."""

    def __init__(self, code: str, name: str | None = None) -> None:
        self.model = Spacer(visible=False, syncable=False, name=name)
        self.model.js_on_change(
            "tags", CustomJS(code=f"const [message] = cb_obj.tags\n{{\n{code}\n}}")
        )
        self.pane = pn.pane.Bokeh(self.model, margin=0)
        self._serial = count()

    def send(self, message: object) -> None:
        self.model.tags = [message, next(self._serial)]
        pn.io.push_notebook(self.pane)
