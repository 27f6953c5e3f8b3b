"""Sends Bokeh's and Panel's scripts to a notebook, from the installed packages."""

import builtins
import sys
from functools import cache
from typing import Any

import panel as pn
from bokeh.model import Model

from explorer.patches.patch import Function, patch

# The scripts take megabytes, so each browser tab gets them once. A reloaded tab is a new one.
_tabs_with_scripts: set[str | None] = set()


def asking_tab() -> str | None:
    """The Jupyter client that runs the current cell; None where no cell is running."""
    if not hasattr(builtins, "__IPYTHON__"):
        return None
    from IPython import get_ipython

    kernel = getattr(get_ipython(), "kernel", None)
    header = kernel.get_parent().get("header", {}) if kernel else {}
    return header.get("session", "") if header.get("msg_type") == "execute_request" else None


def send_scripts(for_holoviews: bool = False) -> None:
    """Do what ``pn.extension`` does, and ``hv.extension`` if need be, once for each tab."""
    tab = asking_tab()
    is_new = tab not in _tabs_with_scripts
    _tabs_with_scripts.add(tab)
    if hv := sys.modules.get("holoviews"):
        # Once HoloViews' extension has run, Panel's leaves Bokeh to it, also in a new tab.
        has_run = getattr(hv.extension, "_loaded", False)
        is_due = (is_new and tab) if has_run else for_holoviews
        if is_due:
            hv.extension(hv.Store.current_backend, inline=True, logo=False)
    if is_new:
        pn.extension(inline=True)


def set_up_holoviews() -> None:
    _inline_style_sheets_once()
    send_scripts(for_holoviews=True)


@patch(
    "panel.viewable:Viewable._render_model",
    uses=["panel.io.notebook:patch_inline_stylesheets", "bokeh.models:UIElement"],
)
def inline_style_sheets(render: Function, inline: Function, element: type) -> list[Function]:
    """HoloViews 1.23 shows a plot by a way round the step in which Panel inlines these."""

    def render_inline(*arguments: Any, **keywords: Any) -> Model:
        model = render(*arguments, **keywords)
        if pn.config.inline:
            for part in model.select({"type": element}):
                inline(part)
        return model

    return [render_inline]


PATCHES = (inline_style_sheets,)
_inline_style_sheets_once = cache(inline_style_sheets.apply)
