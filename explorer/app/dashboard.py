"""The dashboard: tabs over the pages, and one visitor's state."""

from collections import deque
from collections.abc import Mapping
from functools import partial
from itertools import chain
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import CustomJS
from panel.util import edit_readonly

from explorer.app.pages.live_page import PAGE_FOR_TASK, LivePage
from explorer.app.pages.page import Page, Visitor
from explorer.app.pages.registry import PAGES, page_class
from explorer.app.patches.notebook import NotebookViewer
from explorer.app.runtime.address import AddressBar
from explorer.app.runtime.links import Link, read_link, write_link
from explorer.app.widgets.controls import small_button, tab_strip
from explorer.app.widgets.keeper import Keeper
from explorer.app.widgets.runner import served_document
from explorer.app.widgets.stage import Pin
from explorer.experiments.data.own_file import OwnFile
from explorer.experiments.preparation import UPLOAD, DataSettings
from explorer.experiments.seal import SEAL, Sealable, without_seal

# Panel would drop the answer to a click that came before the first paint.
_TAKE_CLICKS = 'document.body.style.setProperty("--explorer-clicks", "auto")'
_UNTIL_READY = {"pointerEvents": "var(--explorer-clicks, none)"}
_SHELL = {
    "& .MuiToolbar-root": {"minHeight": "44px !important", "px": "12px !important"},
    "& .title": {"fontSize": "18px", "whiteSpace": "nowrap", "mr": 2},
    "& .header .MuiBox-root": {"minWidth": 0},
    "& .header .MuiBox-root:has(.title)": {
        "flexShrink": 0,
        "display": {"xs": "none", "md": "flex"},
    },
}
_TABS = {"& button": {"color": "#fff !important", "fontSize": 14}}
_THEME = {
    "typography": {"fontSize": 13, "button": {"textTransform": "none"}},
    # A list that fades out is painted again and again, just while the new result is on its way.
    "components": {"MuiMenu": {"defaultProps": {"transitionDuration": 0}}},
}

_Choices = tuple[str, dict[str, str]]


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
        self._left: dict[str, dict[str, str]] = {}
        self._pins: dict[str, Pin | None] = {}
        # For each page, the choices made elsewhere since it was last open, and where.
        self._carried: dict[str, deque[_Choices]] = {name: deque(maxlen=100) for name in PAGES}
        self._dark = pn.config.theme == "dark"
        self._requested: dict[str, Any] = {}
        self._slot = pn.Column(sizing_mode="stretch_width", margin=(2, 14))
        self._address = AddressBar(self._document, self._return_to) if self._document else None
        self._hidden = [self._address.pane] if self._address else []
        if self._document is not None:
            keeper = Keeper(
                partial(self._bring_back, opened), lambda text: self.current.remark(text)
            )
            self._visitor.on_file = keeper.keep
            self._hidden.append(keeper.widget)
        self.current: Page = page_class(self.page)(visitor=self._visitor)
        self._current_name = self.page
        self._sealed = opened.values.get(SEAL, "").strip().lower() == "true"
        complaints += self.current.open_link(opened.values)
        self.current.fallbacks = _last_resorts(self.current) if opened.values else []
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
            theme_config=_THEME,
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
        self._sealed = self._is_sealed()
        self._leave(previous, self._current_name)
        upload = requested.pop("upload", previous.upload)
        page = page_class(self.page)(visitor=self._visitor, upload=upload)
        page.open_link(self._left.get(self.page, {}))
        if isinstance(page, Sealable):
            page.sealed = self._sealed
        if isinstance(page, LivePage):
            page.pin = self._pins.get(self.page)
        self._hand_over(page, requested)
        self.current, self._current_name = page, self.page
        self._display()
        if getattr(previous, "dataset", None) == UPLOAD:
            _mention_unsuited_upload(page)

    def _leave(self, page: Page, name: str) -> None:
        self._left[name], self._pins[name] = page.link_values(), getattr(page, "pin", None)
        for other in self._carried.keys() - {name}:
            self._carried[other].append((name, page.carried()))

    def _hand_over(self, page: Page, requested: dict[str, Any]) -> None:
        """Give a page the visitor's choices from other pages, and what the last one asks for."""
        before = page.snapshot()
        texts: dict[str, str] = {}
        sources: dict[str, str] = {}
        while self._carried[self.page]:
            source, choices = self._carried[self.page].popleft()
            texts |= (suited := _suited(choices, page))
            sources |= dict.fromkeys(suited, source)
        page.apply({"dataset": texts["dataset"]} if "dataset" in texts else {})
        with_table = without_seal(page.values())
        page.apply(texts)
        page.param.update(requested)
        # What a page asks for repeats one result. Only its table counts as the visitor's choice.
        page.touched = {"dataset"} & requested.keys()
        page.fallbacks = [with_table, without_seal(before.values()), *_last_resorts(page)]
        if requested:
            page.fallbacks = _last_resorts(page)
        sources |= dict.fromkeys(requested, self._current_name)
        changed = page.changed_since(before)
        if pages := sorted({sources[name].title() for name in changed if name in sources}):
            plural = "s" * (len(pages) > 1)
            page.remark(f"From the {' and '.join(pages)} page{plural}: {page.listed(changed)}.")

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
        if "file" in opened.values and self.page == opened.page:
            page.open_link(opened.values)
        if opened.values.get("dataset", UPLOAD) == UPLOAD:
            for name in self._carried.keys() - {self.page}:
                self._carried[name].append(("data", {"dataset": UPLOAD}))
        page.remark(f"The connection broke, and {file.name} is back as you left it.")

    def _on_leaving(self, event: Any) -> None:
        """A browser that comes back loads a new page, so this one need not work on, or wait."""
        self._document.add_next_tick_callback(lambda: self.current.close())
        self._document.session_context.session.request_expiration()

    def _reset(self) -> None:
        for _, texts in chain(*self._carried.values()):
            for name in _suited(texts, self.current):
                del texts[name]
        self.current.reset()


def _last_resorts(page: Page) -> list[dict[str, Any]]:
    """The page's first view; its defaults with the same table; and with their own."""
    defaults = without_seal(page.settings_type().values())
    view = {name: defaults[name] for name in defaults.keys() & {"view"}}
    table = {"dataset": page.dataset} if "dataset" in defaults else {}
    return [view, defaults | table, defaults]


def _mention_unsuited_upload(page: Page) -> None:
    if isinstance(page, DataSettings) and page.upload is not None and not page.private:
        table = page.upload.data
        if page.task not in (None, table.task):
            page.remark(
                f"This page shows {page.dataset}, as {table.name} is a {table.task} table. "
                f"The {PAGE_FOR_TASK[table.task].title()} page fits it."
            )


def _suited(carried: Mapping[str, str], page: Page) -> dict[str, str]:
    """The settings that follow the visitor to a page: all it knows, but no unsuitable table."""
    shared = set(page.names()) - set(page.unshared)
    texts = {name: text for name, text in carried.items() if name in shared}
    if isinstance(page, DataSettings) and "dataset" in texts:
        suits = page.task in (None, page.task_of(texts["dataset"]))
        if not suits or (texts["dataset"] == UPLOAD and page.upload is None):
            del texts["dataset"]
    return texts
