"""Loads HoloViews' back ends, so that a plot needs no set-up line and no network."""

import builtins
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

import holoviews as hv

from explorer.patches.tabs import set_up_holoviews

Plot = TypeVar("Plot", bound=hv.core.Dimensioned)

# The first to be loaded is the default, unless the user has chosen already.
import_module("holoviews.plotting.bokeh")
if find_spec("matplotlib"):
    import_module("holoviews.plotting.mpl")


def styled(plot: Plot, bokeh: dict[str, Any], matplotlib: dict[str, Any]) -> Plot:
    """Give a plot its options for each back end that is installed."""
    for backend, options in (("bokeh", bokeh), ("matplotlib", matplotlib)):
        if backend in hv.Store.renderers:
            plot = plot.opts(**options, backend=backend)
    return plot


def set_up_notebook() -> None:
    if hasattr(builtins, "__IPYTHON__"):
        set_up_holoviews()
