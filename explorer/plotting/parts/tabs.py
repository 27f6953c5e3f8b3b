"""Sends Bokeh's and Panel's scripts to a notebook, from the installed packages."""

import builtins
import sys

import panel as pn

# The scripts take megabytes, so each browser tab gets them once. A reloaded tab is a new one.
_equipped_tabs: set[str | None] = set()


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
    tab, hv = asking_tab(), sys.modules.get("holoviews")
    is_new = tab not in _equipped_tabs
    _equipped_tabs.add(tab)
    # Once HoloViews' extension has run, Panel's leaves Bokeh to it, also in a new tab.
    if hv and (is_new and tab if getattr(hv.extension, "_loaded", False) else for_holoviews):
        hv.extension(hv.Store.current_backend, inline=True, logo=False)
    if is_new:
        pn.extension(inline=True)
