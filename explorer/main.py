"""What `panel serve explorer` runs for each visitor."""

import panel as pn

from explorer.server.arrival import serve_visitor

pn.extension()  # names no extension, so that the browser loads none that the pages do not use
serve_visitor()
