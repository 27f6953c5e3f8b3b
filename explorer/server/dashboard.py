"""The dashboard: tabs over the pages, and one visitor's state."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import CustomJS
from panel.util import edit_readonly

from explorer.pages.computing.data_settings import OWN_SPLIT, SOURCE, UPLOAD, DataSettings
from explorer.pages.computing.seal import SEAL, Sealable
from explorer.pages.data.compute.own_file import OwnFile
from explorer.pages.framework.choices import Choice
from explorer.pages.framework.live_page import PAGE_FOR_TASK, LivePage
from explorer.pages.framework.page import Page, Visitor
from explorer.pages.registry import PAGES, page_class
from explorer.pages.runtime.address import AddressBar
from explorer.pages.runtime.links import Link, read_link, write_link
from explorer.pages.widgets.controls import small_button, tab_strip
from explorer.pages.widgets.runner import served_document
from explorer.pages.widgets.theme import FOLLOW_THE_SWITCH, THEMES
from explorer.pages.widgets.upload_backup import UploadBackup
from explorer.pages.widgets.views import Pin, View
from explorer.patches.notebook import NotebookViewer

# Panel would drop the answer to a click that came before the first paint.
_TAKE_CLICKS = 'document.body.style.setProperty("--explorer-clicks", "auto")'
_UNTIL_READY = {"pointerEvents": "var(--explorer-clicks, none)"}
_SHELL = {
    **FOLLOW_THE_SWITCH,
    "& .MuiToolbar-root": {"minHeight": "44px !important", "px": "12px !important"},
    "& .title": {"fontSize": "18px", "whiteSpace": "nowrap", "mr": 2},
    "& .header .MuiBox-root": {"minWidth": 0},
    "& .header .MuiBox-root:has(.title)": {
        "flexShrink": 0,
        "display": {"xs": "none", "md": "flex"},
    },
}
_TABS = {"& button": {"color": "#fff !important", "fontSize": 14}}


@dataclass(frozen=True)
class _Left:
    """A page as the visitor left it, and how many choices had been made by then."""

    memory: dict[str, str]
    pins: dict[View, Pin]
    fingerprint: str | None
    n_choices: int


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
    '?v=1&page=prior&prior=uniform&m=100'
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
        self._left: dict[str, _Left] = {}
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
            self.current.remark(
                f"Part of this link was not understood, so defaults are used there: "
                f"{'; '.join(complaints[:5])}{'; and more' * (len(complaints) > 5)}."
            )
        self._display()
        if self._document is not None:
            self._document.js_on_event("document_ready", CustomJS(code=_TAKE_CLICKS))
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
        tabs = tab_strip([name.title() for name in names], names.index(self.page), sx=_TABS)
        tabs.css_classes = ["pages"]
        tabs.param.watch(lambda event: self.param.update(page=names[event.new]), "active")
        self.param.watch(lambda event: tabs.param.update(active=names.index(event.new)), "page")
        shell = pmui.Page(
            title="Ensemble Explorer",
            header=[tabs],
            main=[self._slot, *self._hidden],
            busy_indicator=None,
            theme_config=THEMES,
            site_url="",
            sx={**_SHELL, **_UNTIL_READY} if self._document else _SHELL,
        )
        shell.param.watch(self._on_theme, "dark_theme")
        # Page.busy follows a process-wide flag: one visitor's move would update every visitor.
        with edit_readonly(shell):
            shell.busy = False
        return shell

    @param.depends("page", watch=True)
    def _switch(self) -> None:
        previous, requested, self._requested = self.current, self._requested, {}
        previous.close()
        previous.note_choices()
        self._sealed = self._is_sealed()
        source, self._choices.page = self._choices.page, self.page
        self._left[source] = _Left(
            previous.memory(), previous.pins, previous.fingerprint, self._choices.count
        )
        upload = requested.pop("upload", previous.upload)
        self.current = page_class(self.page)(visitor=self._visitor, upload=upload)
        self._arrive(self.current, requested, source)
        self._display()
        if getattr(previous, "dataset", None) == UPLOAD:
            _mention_unsuited_upload(self.current)

    def _arrive(self, page: Page, requested: dict[str, Any], source: str) -> None:
        """Give a page its own settings, then what has travelled, then what ``source`` asks for."""
        left = self._left.get(self.page, _Left({}, {}, None, 0))
        page.open_link(left.memory)
        page.pins.update(left.pins)
        if isinstance(page, Sealable):
            page.sealed = self._sealed
        before, page.remarks = page.asked, []
        if len({left.fingerprint, page.fingerprint} - {None}) == 2:  # another upload
            page.ask(before, before.dependents({"dataset"}))
        if requested.get("dataset") != UPLOAD:
            requested = {name: requested[name] for name in requested if name not in OWN_SPLIT}
        choices = [*self._choices.suiting(before, left.n_choices), Choice(requested, source, 0)]
        by_name = {name: choice for choice in choices for name in choice.values}
        remarks = page.remarks
        page.param.update({name: choice.values[name] for name, choice in by_name.items()})
        # What a page asks for repeats one result. Only its table is the visitor's choice.
        page.given = page.snapshot(**{n: getattr(before, n) for n in requested if n in SOURCE})
        if taken := [name for name in page.changed_since(before) if name in by_name]:
            pages = sorted({by_name[name].page.title() for name in taken})
            origin = " and ".join(pages) + (" pages" if len(pages) > 1 else " page")
            remarks = [f"From the {origin}: {page.listed(taken)}.", *remarks]
        page.remarks = list(dict.fromkeys([*remarks, *page.remarks]))

    def _on_theme(self, event: param.parameterized.Event) -> None:
        self._dark = event.new
        self._announce()

    def _announce(self) -> None:
        if self._address and self.current.link:
            self._address.send(self.link + "&theme=dark" * self._dark)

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

    def _actions(self) -> list[Any]:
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
        self._visitor.state["data"], self._visitor.wanted_file = file, None
        page.upload = file.upload
        if opened.values.keys() & {"file", "saved"} and self.page == opened.page:
            page.open_link(opened.values)
        if "dataset" not in opened.values:  # else the page itself passes its table on
            self._choices.note(DataSettings(), DataSettings(dataset=UPLOAD, upload=file.upload))
        back = f"The connection broke, and {file.name} is back as you left it."
        page.remarks = [back, *page.remarks]

    def _on_leaving(self, event: Any) -> None:
        """A browser that comes back loads a new page, so this one need not work on, or wait."""
        self._document.add_next_tick_callback(lambda: self.current.close())
        self._document.session_context.session.request_expiration()

    def _reset(self) -> None:
        self._choices.forget_tables()
        self.current.reset()


def _mention_unsuited_upload(page: Page) -> None:
    if "datasets" in page.names() and page.upload is not None and not page.private:
        page.remark(f"To compare methods on {page.upload.data.name}, choose it under “Datasets”.")
    if isinstance(page, DataSettings) and page.upload is not None and not page.private:
        table = page.upload.data
        if page.task not in (None, table.task):
            page.remark(
                f"This page shows {page.dataset}, as {table.name} is a {table.task} table. "
                f"The {PAGE_FOR_TASK[table.task].title()} page fits it."
            )
