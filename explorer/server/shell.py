"""The frame around every page: the title, the tabs and the switch between themes."""

import panel as pn
import panel_material_ui as pmui
from panel.util import edit_readonly

from explorer.pages.registry import PAGES
from explorer.pages.widgets.controls import tab_strip
from explorer.pages.widgets.theme import FOLLOW_THE_SWITCH, THEMES

# Panel would drop the answer to a click that came before the first paint.
TAKE_CLICKS = 'document.body.style.setProperty("--explorer-clicks", "auto")'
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


def page_tabs(current: str) -> pmui.TabMenu:
    names = list(PAGES)
    titles = [name.title() for name in names]
    return tab_strip(titles, names.index(current), sx=_TABS, css_classes=["pages"])


def build_shell(tabs: pmui.TabMenu, main: list[pn.viewable.Viewable], is_served: bool) -> pmui.Page:
    """A served one takes no clicks until `TAKE_CLICKS` has run."""
    shell = pmui.Page(
        title="Ensemble Explorer",
        header=[tabs],
        main=main,
        busy_indicator=None,
        theme_config=THEMES,
        site_url="",
        sx={**_SHELL, **_UNTIL_READY} if is_served else _SHELL,
    )
    # Page.busy follows a process-wide flag: one visitor's move would update every visitor.
    with edit_readonly(shell):
        shell.busy = False
    return shell
