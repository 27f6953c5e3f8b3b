"""What stands above a page's plots: its error and notices, and buttons that offer a way on."""

from functools import partial
from html import escape
from typing import TYPE_CHECKING

import panel as pn

from explorer.pages.computing.preparation import NoUpload, WrongTask
from explorer.pages.registry import PAGE_FOR_TASK
from explorer.pages.widgets.controls import small_button
from explorer.pages.widgets.prose import Prose
from explorer.utils.assets import asset

if TYPE_CHECKING:
    from explorer.pages.framework.page import Page
    from explorer.pages.framework.running_page import RunningPage

_CSS = asset(__file__, "assets/messages.css")


def message_pane(page: "Page") -> Prose:
    pane = Prose(css=_CSS)

    def update(*_: object) -> None:
        # The notices are about the last result, which a preview hides.
        notices = [*page.remarks, *(page.notices if page.runner.preview is None else ())]
        lines = [("alert", page.error), *(("status", notice) for notice in notices)]
        html = "".join(f'<p role="{role}">{escape(text)}</p>' for role, text in lines if text)
        pane.param.update(object=html, visible=bool(html))

    page.bind(update, ("error", "notices", "remarks"))
    page.runner.param.watch(update, "preview")
    return pane


def run_button(page: "Page") -> pn.Row:
    """The way on after a first run was cancelled."""
    row = pn.Row()

    def update() -> None:
        is_idle = not (page.on_screen or page.runner.busy or page.error or page.notices)
        run = partial(page.ask, page.asked)
        row.objects = [small_button("Run", run, variant="contained")] if is_idle else []

    page.bind(update, ("shown", "error", "notices"))
    page.runner.param.watch(lambda _: update(), "busy")
    return row


def other_page_button(page: "RunningPage") -> pn.Row:
    """The way on when the table suits another page, or has yet to be uploaded."""
    row = pn.Row()

    def update() -> None:
        go_to = page.visitor.go_to
        if go_to and isinstance(page.failure, WrongTask):
            other = PAGE_FOR_TASK[page.failure.task]
            open_it = partial(go_to, other, dataset=page.dataset)
            row.objects = [small_button(f"Open it on the {other.title()} page", open_it)]
        elif go_to and isinstance(page.failure, NoUpload):
            row.objects = [small_button("Open the Data page", partial(go_to, "data"))]
        else:
            row.objects = []

    page.bind(update, ("failure",))
    return row
