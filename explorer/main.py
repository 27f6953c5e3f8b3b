"""What `panel serve explorer` runs for each visitor."""

import panel as pn

from explorer.app.dashboard import Dashboard

pn.extension()  # names no extension, so that the browser loads none that the pages do not use
Dashboard().servable(title="Ensemble Explorer")
