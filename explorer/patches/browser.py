"""Repairs to the libraries in the browser, made once for each tab."""

import param
from panel.custom import JSComponent

from explorer.utils.assets import asset


class BrowserFixes(JSComponent):
    owns_tab = param.Boolean(doc="Whether the tab holds no plots but ours.")

    _esm = asset(__file__, "assets/paint.js") + asset(__file__, "assets/browser.js")
