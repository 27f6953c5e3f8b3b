"""Shows a page in a notebook with no set-up line and no network."""

from typing import Any

import panel as pn


def display_bundle(viewer: pn.viewable.Viewer, include: Any, exclude: Any) -> Any:
    """Load Panel's scripts into the notebook, from the installed package, and render."""
    if not pn.extension._loaded:
        pn.extension(inline=True)
    return pn.panel(viewer.__panel__())._repr_mimebundle_(include, exclude)
