"""The dashboard: tabs over the pages, and one visitor's state."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import CustomJS

from explorer.pages.computing.data_settings import UPLOAD, DataSettings
from explorer.pages.computing.seal import SEAL, Sealable
from explorer.pages.data.compute.own_file import OwnFile
from explorer.pages.framework.live_page import LivePage
from explorer.pages.framework.page import Page
from explorer.pages.framework.visitor import Visitor
from explorer.pages.registry import PAGES, page_class
from explorer.pages.runtime.address import AddressBar
from explorer.pages.runtime.links import Link, read_link, write_link
from explorer.pages.widgets.controls import small_button
from explorer.pages.widgets.runner import served_document
from explorer.pages.widgets.upload_backup import UploadBackup
from explorer.patches.notebook import NotebookViewer
from explorer.server.shell import TAKE_CLICKS, build_shell, page_tabs
from explorer.server.switching import LastVisit, mention_unused_upload, restore


class Dashboard(NotebookViewer):
    """All pages under one set of tabs.

    Parameters
    ----------
    link : str, optional
        An address copied from a dashboard, to open. On a server, the visitor's own.
    page : str, default "vote"
        The page to show; set it later to change pages.

    Examples
    --------
    >>> from explorer import Dashboard
    >>> dashboard = Dashboard("?page=prior&m=100")
    >>> dashboard.current.prior = "uniform"
    >>> dashboard.link
    '?v=2&page=prior&prior=uniform&m=100'
    """

    page = param.Selector(objects=list(PAGES), doc="The name of the visible page.")

    def __init__(self, link: str | None = None, **params: Any) -> None:
        self._document = served_document()
        if link is None and self._document is not None:
            link = pn.state.location.search
        opened = read_link(link or "")
        complaints = list(opened.complaints)
        if opened.page in PAGES:
            params["page"] = opened.page
        elif opened.page is not None:
            complaints.append(f"there is no page {opened.page[:40]!r}")
        super().__init__(**params)

        self._visitor = Visitor(go_to=self.go_to, actions=self._actions)
        self._choices = self._visitor.choices
        self._choices.page = self.page
        self._last_visits: dict[str, LastVisit] = {}
        self._dark = pn.config.theme == "dark"
        self._requested: dict[str, Any] = {}
        self._slot = pn.Column(sizing_mode="stretch_width", margin=(2, 14))
        self._address = AddressBar(self._document, self._return_to) if self._document else None
        self._hidden = [self._address.pane] if self._address else []
        if self._document is not None:
            backup = UploadBackup(
                partial(self._bring_back, opened), lambda text: self.current.remark(text)
            )
            self._visitor.on_file = backup.keep
            self._hidden.append(backup.widget)
        self.current: Page = page_class(self.page)(visitor=self._visitor)
        self._sealed = opened.values.get(SEAL, "").strip().lower() == "true"
        complaints += self.current.open_link(opened.values)
        if complaints:
            self.current.remark(_not_understood(complaints))
        self._display()
        if self._document is not None:
            self._document.js_on_event("document_ready", CustomJS(code=TAKE_CLICKS))
            self._document.on_event("connection_lost", self._on_leaving)
            pn.state.on_session_destroyed(lambda _: self.current.close())

    @property
    def link(self) -> str:
        """The query that reopens what is on screen."""
        # A page without test rows passes the seal on, so that reloading it does not break the seal.
        seal = {SEAL: "true"} if self._is_sealed() else {}
        return write_link(self.page, {**seal, **self.current.link})

    def plots(self) -> dict[str, Any]:
        """The visible page's plots, as HoloViews objects by id."""
        return self.current.plots()

    def go_to(self, page: str, **settings: Any) -> None:
        """Open a page, with these settings on top of those that the visitor has chosen."""
        self._requested = settings
        if page == self.page:
            self._switch()
        else:
            self.page = page

    def __panel__(self) -> pn.viewable.Viewable:
        names = list(PAGES)
        tabs = page_tabs(self.page)
        tabs.param.watch(lambda event: self.param.update(page=names[event.new]), "active")
        self.param.watch(lambda event: tabs.param.update(active=names.index(event.new)), "page")
        shell = build_shell(tabs, [self._slot, *self._hidden], is_served=bool(self._document))
        shell.param.watch(self._on_theme, "dark_theme")
        return shell

    @param.depends("page", watch=True)
    def _switch(self) -> None:
        previous = self.current
        source = self._choices.page
        requested = self._requested
        self._requested = {}
        previous.close()
        previous.note_choices()
        self._sealed = self._is_sealed()
        self._choices.page = self.page
        self._last_visits[source] = LastVisit(
            previous.memory(), previous.pins, previous.fingerprint, self._choices.count
        )
        upload = requested.pop("upload", previous.upload)
        self.current = page_class(self.page)(visitor=self._visitor, upload=upload)
        last_visit = self._last_visits.get(self.page, LastVisit())
        restore(self.current, last_visit, self._sealed, requested, source)
        self._display()
        if getattr(previous, "dataset", None) == UPLOAD:
            mention_unused_upload(self.current)

    def _on_theme(self, event: param.parameterized.Event) -> None:
        self._dark = event.new
        self._announce()

    def _announce(self) -> None:
        if self._address and self.current.link:
            theme = "&theme=dark" if self._dark else ""
            self._address.send(self.link + theme)

    def _is_sealed(self) -> bool:
        return self.current.sealed if isinstance(self.current, Sealable) else self._sealed

    def _display(self) -> None:
        page = self.current
        if isinstance(page, LivePage):
            page.opens_on_a_result = True
        page.publish_link()
        self._announce()
        page.param.watch(lambda _: self._announce(), "link")
        self._slot.objects = [page.__panel__()]

    def _actions(self) -> list[pmui.Button]:
        reset = small_button("Reset", self._reset, description="Reset this page's settings.")
        if self._address is None:
            return [reset]
        copy = small_button(
            "Copy link",
            lambda: self.current.remark("The link to this result is on your clipboard."),
            description="Copy link: it reopens this page with the same numbers.",
        )
        self._address.copy_on_click(copy)
        return [copy, reset]

    def _return_to(self, page: object) -> None:
        if isinstance(page, str) and page in PAGES:
            self.page = page

    def _bring_back(self, opened: Link, file: OwnFile) -> None:
        """Go on as before the connection broke, when the page had the link ``opened``."""
        page = self.current
        self._visitor.state["data"] = file
        self._visitor.wanted_file = None
        page.upload = file.upload
        if opened.values.keys() & {"file", "saved"} and self.page == opened.page:
            page.open_link(opened.values)
        if "dataset" not in opened.values:  # else the page itself passes its table on
            self._choices.note(DataSettings(), DataSettings(dataset=UPLOAD, upload=file.upload))
        back = f"The connection broke, and {file.name} is back as you left it."
        page.remarks = [back, *page.remarks]

    def _on_leaving(self, event: object) -> None:
        """A browser that comes back loads a new page, so this one need not work on, or wait."""
        assert self._document is not None
        self._document.add_next_tick_callback(lambda: self.current.close())
        self._document.session_context.session.request_expiration()

    def _reset(self) -> None:
        self._choices.forget_tables()
        self.current.reset()


def _not_understood(complaints: list[str]) -> str:
    listed = "; ".join(complaints[:5])
    if len(complaints) > 5:
        listed += "; and more"
    return f"Part of this link was not understood, so defaults are used there: {listed}."
