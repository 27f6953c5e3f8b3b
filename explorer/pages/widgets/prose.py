"""The one pane for HTML outside the plots."""

from html import escape
from typing import Any

import panel as pn
from bokeh.model import Model

from explorer.plotting.parts.markup import CSS


class Prose(pn.pane.HTML):
    """HTML in the house style, plus ``css``. Escape whatever a user wrote."""

    def __init__(self, html: str = "", css: str = "", **options: Any) -> None:
        options = {"sizing_mode": "stretch_width", "margin": 0, **options}
        super().__init__(html, stylesheets=[CSS, css], disable_math=True, **options)

    def _update(self, ref: str, model: Model) -> None:
        # Panel would send the style sheets again, as links to the internet, and would share them
        # between two displays of one widget, which Bokeh refuses.
        model.text = escape(self.object)
