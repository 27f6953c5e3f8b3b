"""Repairs to the widgets in the browser: number fields, tooltips, and names for tab stops."""

from importlib.resources import files

from panel.custom import JSComponent


class WidgetFixes(JSComponent):
    """Acts on all that is displayed together with it, now or later."""

    _esm = files("explorer.patches").joinpath("widgets.js").read_text(encoding="utf-8")
