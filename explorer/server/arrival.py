"""What a visitor of the served dashboard gets: at once a word that it is coming, then the page."""

from urllib.parse import urlencode

import panel as pn
from bokeh.server.contexts import BokehServerContext
from bokeh.settings import settings as bokeh_settings
from jinja2 import Template
from panel.io.resources import LOCAL_DIST

from explorer.patches import arrival, speed
from explorer.server.dashboard import Dashboard
from explorer.utils.assets import asset

_WAITING = Template(asset(__file__, "waiting.html"))


def expect_visitors(server_context: BokehServerContext) -> None:
    """Once for each process: make a page as cheap as it can be."""
    pn.config.browser_info = False  # nothing reads it
    bokeh_settings.perform_error_diagnostics.set_value(False)  # the same for every visitor
    arrival.OUR_APPLICATIONS.add(server_context.application_context)
    for repair in (*arrival.PATCHES, *speed.PATCHES):
        repair.apply()


def serve_visitor() -> None:
    """Fill the current session's document with the page that the visitor's link asks for."""
    document = pn.state.curdoc
    if bokeh_settings.resources(default="server") == "server":
        # Panel sets this only as it writes a session's HTML, and else links to the internet.
        document.template_variables["dist_url"] = LOCAL_DIST
    # Panel's `location` raises on many a query, such as seed=², and is empty for a websocket.
    given = pn.state.session_args.items()
    link = urlencode({key.encode("latin-1", "replace"): values[-1] for key, values in given})
    Dashboard(f"?{link}").servable(title="Ensemble Explorer", location=False)
    document.template_variables["outer"] = document.template
    document.template = _WAITING
