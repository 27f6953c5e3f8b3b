"""The one pane for HTML outside the plots."""

from typing import Any

from explorer.patches.internals import TextUpdatingHTML
from explorer.plotting.parts.markup import CSS


class Prose(TextUpdatingHTML):
    """HTML in the house style, plus ``css``. Escape whatever a user wrote."""

    def __init__(self, html: str = "", css: str = "", **options: Any) -> None:
        options = {"sizing_mode": "stretch_width", "margin": 0, **options}
        super().__init__(html, stylesheets=[CSS, css], disable_math=True, **options)
