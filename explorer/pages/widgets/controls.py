"""Widgets made from settings, so that a new setting needs no code of its own here."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import groupby
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from panel.util import edit_readonly

from explorer.pages.computing.parameters import Refused
from explorer.pages.widgets.form import Form

LOOK = {"sizing_mode": "stretch_width", "margin": (7, 0)}
ON_A_PHONE = "@media (max-width: 700px), (pointer: coarse)"
"""Where a control must be 44 px high, for a finger."""
COMPACT = {
    "minWidth": 0,
    "px": 0.75,
    "py": 0.4,
    ON_A_PHONE: {"minWidth": 44, "minHeight": 44},
}
_LONG_TEXT = 2000
_STEPPERS = {"& .MuiIconButton-root": {"color": "text.secondary"}}


class Control:
    """The widget of one setting, kept in step with it both ways.

    Unlike ``from_param``, this turns a refused value into a message on the page.
    """

    def __init__(self, page: Form, name: str) -> None:
        self._page = page
        self._name = name
        self._complaint = ""
        self.widget = self._build(page.param[name])
        self._as_text = isinstance(self.widget, pmui.TextInput | pmui.TextAreaInput)
        self._slides = isinstance(self.widget, pmui.IntSlider | pmui.FloatSlider)
        heard = "value_throttled" if self._slides else "value"
        self._show = listen(self.widget, self._on_input, heard)
        self.sync()

    def sync(self) -> None:
        page, name = self._page, self._name
        value = getattr(page, name)
        if self._as_text:
            # A dragged μ has seventeen digits. The link keeps them all.
            value = f"{value:.6g}" if isinstance(value, float) else page.to_text(name)
        update = {"value": value}
        if self._slides:
            end = page.slider_end(name)
            # A release at the value of the last one would be no change, and go unheard.
            update.update(end=end, value_throttled=value)
        if isinstance(self.widget, pmui.IntSlider):  # a browser's slider stops only at its steps
            step = page.param[name].step or 1
            update["step"] = 1 if (end - self.widget.start) % step else step
        if isinstance(self.widget, pmui.Select):
            options = dict(page.choices(name) or {})
            if value not in options.values():
                options[str(value)] = value
            # The widget keeps its old label where only the label of its value changes.
            label = next(label for label, option in options.items() if option == value)
            update.update(options=options, value_label=label)
        with edit_readonly(self.widget) if self._slides else nullcontext():
            self._show(**update)

    def _build(self, parameter: param.Parameter) -> pn.widgets.WidgetBase:
        common = {"label": parameter.label, "description": parameter.doc, "size": "small", **LOOK}
        common["css_classes"] = [f"setting-{self._name}"]
        if self._page.choices(self._name) is not None:
            return pmui.Select(**common)
        if isinstance(parameter, param.Boolean):
            return pmui.Switch(**{**common, "margin": (2, 0)})
        if isinstance(parameter, param.Number):
            whole = isinstance(parameter, param.Integer)
            start, end = parameter.softbounds or parameter.bounds
            common.update(start=start, end=end, value=parameter.default)
            common["step"] = parameter.step or (1 if whole else 0.01)
            if parameter.softbounds:
                slider = pmui.IntSlider if whole else pmui.FloatSlider
                common["format"] = "0" if whole else "0.00"
                return slider(**{**common, "margin": (2, 8)})
            # patches/assets/widgets.js looks for these classes.
            common["css_classes"] += ["number-field", "whole"] if whole else ["number-field"]
            field = pmui.IntInput if whole else pmui.FloatInput
            return field(sx=_STEPPERS, **common)
        limit = getattr(parameter, "max_length", 200)
        if limit > _LONG_TEXT:
            return pmui.TextAreaInput(rows=3, max_length=limit, **common)
        return pmui.TextInput(max_length=limit, **common)

    def _on_input(self, given: object) -> None:
        if given is None:
            return
        value = round(given, 10) if isinstance(given, float) else given
        if self._complaint and self._page.error == self._complaint:
            self._page.error = ""
        try:
            self._page.set_from_text(self._name, str(value))
        except Refused as error:
            label = self._page.label_of(self._name)
            self._page.error = self._complaint = f"“{label}” {error.problem}."
            if not self._as_text:  # a typed text stays, to be corrected
                self.sync()


class ControlGroup:
    """A column of the controls that matter right now. Each is built when first needed."""

    def __init__(self, page: Form, names: Sequence[str]) -> None:
        self._page = page
        self._controls: dict[str, Control] = {}
        # The browser draws all of a column's widgets afresh when one comes or goes. So those that
        # are yet to come get columns of their own, between the others.
        runs = [tuple(run) for _, run in groupby(names, page.offers)]
        self._columns = {run: pn.Column(sizing_mode="stretch_width") for run in runs}
        self.view = pn.Column(*self._columns.values(), sizing_mode="stretch_width")
        self.sync()
        page.param.watch(lambda *_: self.sync(), list(page.watched()))

    def sync(self) -> None:
        for names, column in self._columns.items():
            widgets = [self._widget(name) for name in names if self._page.offers(name)]
            if widgets != column.objects:
                column.objects = widgets

    def _widget(self, name: str) -> pn.widgets.WidgetBase:
        if name in self._controls:
            self._controls[name].sync()
        else:
            self._controls[name] = Control(self._page, name)
        return self._controls[name].widget


def listen(
    widget: pn.widgets.WidgetBase, on_input: Callable[[Any], object], name: str = "value"
) -> Callable[..., None]:
    """Hand ``on_input`` what the visitor enters. Returns a way to update the widget unheard."""
    showing = False

    def show(**params: Any) -> None:
        nonlocal showing
        showing = True
        try:
            widget.param.update(params)
        finally:
            showing = False

    def on_change(event: param.parameterized.Event) -> None:
        if not showing:
            on_input(event.new)

    widget.param.watch(on_change, name)
    return show


def small_button(
    label: str, on_click: Callable[[], object] | None = None, **options: Any
) -> pmui.Button:
    options = {"variant": "outlined", "size": "small", "margin": (3, 4, 3, 0), **options}
    options.setdefault("sx", COMPACT)
    button = pmui.Button(label=label, **options)
    if on_click:
        button.on_click(lambda _: on_click())
    return button


def wrapping_row(*objects: pn.viewable.Viewable, gap: str = "0", **options: Any) -> pn.Row:
    """Like ``pn.FlexBox``, which costs more to build and to lay out."""
    styles = {"flex-wrap": "wrap", "gap": gap}
    return pn.Row(*objects, sizing_mode="stretch_width", styles=styles, **options)


def folded(title: str, build: Callable[[], pn.viewable.Viewable]) -> pn.Column:
    """A section that stays out of the way, and costs nothing until it is opened."""
    section = pn.Column(sizing_mode="stretch_width")

    def toggle() -> None:
        if len(section) == 1:
            section.append(build())
        else:
            section[1].visible = not section[1].visible
        button.end_icon = "expand_less" if section[1].visible else "expand_more"

    button = small_button(title, toggle, variant="text", end_icon="expand_more")
    section.append(button)
    return section


def view_tabs(page: Form) -> pmui.TabMenu:
    """The control of the setting ``view``."""

    def views() -> dict[str, Any]:
        return dict(page.choices("view") or {})

    def choose(at: int | None) -> None:
        if at is not None:
            page.view = list(views().values())[at]

    def update(*_: object) -> None:
        active = list(views().values()).index(page.view)
        show(items=list(views()), active=active, visible=page.offers("view"))

    tabs = tab_strip(list(views()), 0, css_classes=["views"])
    show = listen(tabs, choose, "active")
    update()
    page.param.watch(update, list(page.watched()))
    return tabs


def tab_strip(labels: Sequence[str], active: int, **options: Any) -> pmui.TabMenu:
    look = {
        **options.pop("sx", {}),
        "minHeight": 34,
        "& .MuiTab-root": {"minHeight": 34, "minWidth": 0, "py": 0, "textTransform": "none"},
        ON_A_PHONE: {"& .MuiTab-root": {"minHeight": 44}},
        # Material hides the arrows on a phone, which is where the tabs overflow.
        "& .MuiTabs-scrollButtons": {"display": "flex !important", "width": 24},
    }
    options = {"sizing_mode": "stretch_width", "margin": 0, "styles": {"min-width": "0"}, **options}
    return pmui.TabMenu(items=list(labels), active=active, variant="scrollable", sx=look, **options)
