"""Loads HoloViews' back ends, so that a plot needs no set-up line and no network."""

import builtins
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, TypeVar

import holoviews as hv
import panel as pn
from bokeh.models import UIElement

from explorer.plotting.parts.tabs import send_scripts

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
        inline_style_sheets()
        send_scripts(for_holoviews=True)


@cache
def inline_style_sheets(assign: Callable[[Any, str, Any], None] = setattr) -> bool:
    """HoloViews 1.23 shows a plot by a way round the step in which Panel inlines these."""
    try:
        render = resolve_name("panel.viewable:Viewable._render_model")
        inline = resolve_name("panel.io.notebook:patch_inline_stylesheets")
    except (ImportError, AttributeError):
        return False  # plots then ask the network for their style, and show without it too

    def render_inline(*arguments: Any, **keywords: Any) -> Any:
        model = render(*arguments, **keywords)
        for part in model.select({"type": UIElement}) if pn.config.inline else ():
            inline(part)
        return model

    assign(pn.viewable.Viewable, "_render_model", render_inline)
    return True
