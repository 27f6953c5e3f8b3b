"""Repairs to the widgets in the browser: number fields, tooltips, and names for tab stops."""

from panel.custom import JSComponent

from explorer.utils.assets import asset


class WidgetFixes(JSComponent):
    """Acts on all that is displayed together with it, now or later."""

    _esm = asset(__file__, "assets/widgets.js")
