"""Where a page shows what its job has found so far: over its plots, or under a running cell."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import panel as pn
from panel.viewable import Viewable

from explorer.pages.computing.previews import previews_to
from explorer.pages.widgets.prose import Prose
from explorer.pages.widgets.runner import Runner
from explorer.patches.tabs import asking_tab
from explorer.utils.assets import asset

PreviewHtml = Callable[[Any], str]

_STACKED_CSS = asset(__file__, "assets/stacked.css")


def with_preview(plots: Viewable, runner: Runner, to_html: PreviewHtml) -> Viewable:
    """The plots keep their place, hidden meanwhile: moving them would lay them all out again."""
    pane = Prose()

    def update(*_: object) -> None:
        pane.object = "" if runner.preview is None else to_html(runner.preview)

    runner.param.watch(update, "preview")
    return pn.Column(pane, plots, sizing_mode="stretch_width", stylesheets=[_STACKED_CSS])


@contextmanager
def previews_in_cell(to_html: PreviewHtml | None) -> Iterator[None]:
    """While a notebook's cell runs, its widget is not there yet. These go when the work ends."""
    if to_html is None or asking_tab() is None:
        yield
        return
    from IPython.display import HTML, DisplayHandle

    output = DisplayHandle()
    is_shown = False

    def show(preview: object) -> None:
        nonlocal is_shown
        (output.update if is_shown else output.display)(HTML(to_html(preview)))
        is_shown = True

    try:
        with previews_to(show):
            yield
    finally:
        if is_shown:
            output.update(HTML(""))
