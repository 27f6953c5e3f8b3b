"""Shows a page in a notebook, alone or in any layout, with no set-up line and no network."""

import json
from base64 import b64encode
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import panel as pn
from bokeh.document import Document
from bokeh.model import Model
from panel.viewable import Viewable

from explorer.patches.patch import Function, patch
from explorer.patches.tabs import asking_tab, send_scripts
from explorer.utils.assets import asset

_BUNDLE = "panel_material_ui.base:BUNDLE_PATH"
_COMPONENT = "panel_material_ui.base:MaterialComponent"
_ICON_FONTS = {
    "material-icons": "Material Icons",
    "material-icons-outlined": "Material Icons Outlined",
}
_ICON_CSS = asset(__file__, "assets/icons.css")
_INSTALL = asset(__file__, "assets/install_widgets.js")
_USE_INSTALLED = asset(__file__, "assets/installed_widgets.js")

_tabs_with_widgets: set[str] = set()


class NotebookViewer(pn.viewable.Viewer):
    def _create_view(self) -> Viewable:
        """Panel calls this as a viewer goes into a layout, which will show itself."""
        if asking_tab() is not None:
            _set_up_tab()
        return super()._create_view()

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        _set_up_tab()
        try:  # only a Material root follows the notebook's theme
            wrapper = resolve_name("panel_material_ui.layout.base:MaterialWrapper")
        except (ImportError, AttributeError):
            wrapper = pn.Column
        root = wrapper(self.__panel__(), sizing_mode="stretch_width")
        return root._repr_mimebundle_(include, exclude)


@patch(f"{_COMPONENT}._get_model", uses=["pyviz_comms:JupyterComm", _BUNDLE])
def send_widget_code_once(get_model: Function, jupyter_comm: type, _: Path) -> list[Function]:
    """With panel-material-ui 0.16, each control offline carries its own copy of 1 MB of code."""

    def get_light_model(
        self: Viewable,
        doc: Document,
        root: Model | None = None,
        parent: Model | None = None,
        comm: object = None,
    ) -> Model:
        model = get_model(self, doc, root, parent, comm)
        # Saved files and other front ends isolate their outputs, and need each to be complete.
        in_jupyter = isinstance(comm, jupyter_comm) and pn.config.comms == "default"
        if in_jupyter and pn.config.inline and {"esm", "css_bundle"} <= set(model.properties()):
            if asking_tab() is not None:
                _set_up_tab()
            model.update(esm=_USE_INSTALLED, css_bundle=_ICON_CSS)
        return model

    return [get_light_model]


@patch(
    "panel.pane:HoloViews.default_widgets",
    uses=["panel.widgets:DiscreteSlider", "panel.widgets:Select", "panel_material_ui:Select"],
)
def keep_holoviews_sliders(
    widgets: dict[str, type], slider: type, select: type, _: type
) -> list[dict[str, type]]:
    """Importing panel-material-ui 0.16 gives HoloViews sliders that fail to show or to save."""
    return [{**widgets, "discrete_numeric": slider, "discrete": select}]


@patch("panel_material_ui.theme:MaterialDesign._wrapper", uses=[_COMPONENT])
def leave_plain_plots_unwrapped(wrap: Function, component: type) -> list[Function]:
    """It also wraps all else in a control that fetches its code: a saved plot is blank offline."""

    def wrap_controls(design: object, viewable: Viewable) -> Viewable:
        return wrap(design, viewable) if viewable.select(component) else viewable

    return [wrap_controls]


PATCHES = [send_widget_code_once, keep_holoviews_sliders, leave_plain_plots_unwrapped]
# These undo what the import of panel-material-ui does, so they come with ours.
keep_holoviews_sliders.apply()
leave_plain_plots_unwrapped.apply()


def _set_up_tab() -> None:
    send_scripts()
    tab = asking_tab()
    if tab is not None and tab not in _tabs_with_widgets:
        _tabs_with_widgets.add(tab)
        if _shares_widget_code():
            _install_widgets(resolve_name(_BUNDLE))


@cache
def _shares_widget_code() -> bool:
    return send_widget_code_once.apply()


def _install_widgets(bundle: Path) -> None:
    """Send the widgets' code, and the icon font that Panel's inline resources leave out."""
    from IPython.display import Javascript, display

    faces = [
        f'@font-face {{ font-family: "{family}"; '
        f"src: url(data:font/woff2;base64,{b64encode(font.read_bytes()).decode()}); }}"
        for font in bundle.parent.glob("*.woff2")
        if (family := _ICON_FONTS.get(font.name.rsplit("-", 1)[0]))
    ]
    code = bundle.read_text(encoding="utf-8")
    arguments = ", ".join(json.dumps(text) for text in (code, "".join(faces)))
    display(Javascript(f"{_INSTALL}installWidgets({arguments})"))
