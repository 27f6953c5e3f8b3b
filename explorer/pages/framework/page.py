"""What every page has: settings as attributes, a link, messages, and a layout.

A page's state is two values. ``asked`` holds its settings, which the attributes, controls and
tabs mirror. ``shown`` is what is on screen, which the link, the pin and the exports describe.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar

import panel as pn
import param
from panel.viewable import Viewable

from explorer.pages.computing.data_settings import OWN_SPLIT, UPLOAD
from explorer.pages.computing.seal import SEAL, without_seal
from explorer.pages.computing.settings import Settings
from explorer.pages.data.compute.own_file import reading_text
from explorer.pages.framework.messages import message_pane, run_button
from explorer.pages.framework.screen import Screen
from explorer.pages.framework.visitor import Visitor
from explorer.pages.widgets.controls import ControlGroup, folded, wrapping_row
from explorer.pages.widgets.form import Form
from explorer.pages.widgets.runner import Runner, explain, served_document
from explorer.pages.widgets.views import Pin, View
from explorer.patches.browser import BrowserFixes
from explorer.patches.notebook import NotebookViewer
from explorer.patches.widgets import WidgetFixes


class Page(NotebookViewer, Form):
    """Mix in a settings class, as in ``class PriorExplorer(LivePage, PriorSettings)``."""

    settings_type: ClassVar[type[Settings]] = Settings

    notices = param.List([], item_type=str, doc="Things worth knowing about what is on screen.")
    remarks = param.List([], item_type=str, doc="Like notices, but about the last action.")
    link = param.Dict({}, doc="The keys of the address that reopens what is on screen.")

    def __init__(self, *, visitor: Visitor | None = None, **params: Any) -> None:
        super().__init__(**params)
        self.visitor = visitor or Visitor()
        self.runner = Runner(self.on_cancel)
        self._side_runners: list[Runner] = []
        self.asked = self.snapshot()
        self.given = self.settings_type()
        """The settings before the visitor chose any on this page."""
        self.start: dict[str, Any] = {}
        """What a dependent setting goes back to, if not to its default."""
        self.pins: dict[View, Pin] = {}
        # A setting that is given its old value, beside a new table, is meant to keep it.
        self.param.watch(self._on_settings, [*self.names(), "upload"], onlychanged=False)
        self.param.watch(lambda _: self.publish_link(), "hidden")

    @classmethod
    def plain_type(cls) -> Any:
        return cls.settings_type

    @property
    def on_screen(self) -> Settings | None:
        """The settings of the result that is shown."""
        return None

    def apply(self, texts: Mapping[str, str]) -> list[str]:
        """Set what can be set, in one step, and return a complaint for each key that cannot."""
        draft = self.snapshot()
        values = {}
        complaints = []
        for name, text in texts.items():
            try:
                draft.set_from_text(name, text)
                values[name] = getattr(draft, name)
            except ValueError as error:
                complaints.append(str(error))
        self.param.update(values)
        return complaints

    def ask(self, settings: Settings, outdated: Collection[str] = ()) -> None:
        """Take new settings, but put the ``outdated`` ones back to their start, and say so."""
        start = {name: self.start.get(name, self.param[name].default) for name in outdated}
        self._record(settings.snapshot(**start))
        self.remarks = [
            f"“{self.label_of(name)}” is back at {self.in_words(name)} instead of "
            f"{self.in_words(name, settings)}, which was chosen for other settings."
            for name in self.changed_since(settings)
        ]
        self.refresh()

    def revise(self, settings: Settings, named: Collection[str]) -> None:
        """`ask` after the settings that are ``named`` have been set."""
        outdated = settings.dependents(settings.differences(self.asked))
        outdated |= settings.off_the_menu(self.asked)
        self.ask(settings, outdated.difference(named))

    def reset(self) -> None:
        """Put every setting back to its default, but for the seal and an upload's split."""
        defaults = without_seal(self.settings_type().values())
        self.param.update({name: defaults[name] for name in defaults if name not in OWN_SPLIT})

    def link_values(self, settings: Settings | None = None) -> dict[str, str]:
        """Every setting that has an effect, defaults too, as a later default may differ."""
        settings = settings or self.asked
        values = {name: settings.to_text(name) for name, _ in settings.key}
        if values.get("dataset") == UPLOAD:
            values.update(self.file_keys(settings))
        if self.hidden:
            values["hide"] = ",".join(self.hidden)
        return values

    def memory(self) -> dict[str, str]:
        """For `open_link`, when the visitor returns. Other views' settings are in it too."""
        return {name: self.to_text(name) for name in self.names()} | {"hide": ",".join(self.hidden)}

    def file_keys(self, settings: Settings) -> dict[str, str]:
        """What a link says of an upload: of the one on screen, or the one that is still wanted."""
        if settings.private:
            data = settings.upload.data
            return {"file": data.name, "fingerprint": data.fingerprint, "read": reading_text(data)}
        if self.upload is None and self.visitor.wanted_file:
            name, fingerprint = self.visitor.wanted_file
            return {"file": name, "fingerprint": fingerprint, "read": self.visitor.wanted_reading}
        return {}

    def open_link(self, values: Mapping[str, str]) -> list[str]:
        """The inverse of `link_values`. Returns a complaint for each key that was left out."""
        texts = dict(values) if SEAL in self.names() else without_seal(values)
        self.hidden = [name for name in texts.pop("hide", "").split(",") if name in self.names()]
        file_name = texts.pop("file", "")
        fingerprint = texts.pop("fingerprint", "")
        reading = texts.pop("read", "")
        if (file_name or fingerprint) and self.upload is None:
            self.visitor.wanted_reading = reading
            self.visitor.wanted_file = (file_name[:200], fingerprint[:64])
        complaints = self.apply(texts)
        # Whoever hid a control has fixed its value.
        self.start = {name: getattr(self, name) for name in self.hidden} | self.start
        return complaints

    def note_choices(self) -> None:
        """Pass on to the other pages what the visitor has changed since the last result."""
        self.visitor.choices.note(self.on_screen or self.given, self.asked, self.usual_tables())

    def usual_tables(self) -> Collection[str]:
        return [self.param.dataset.default] if "dataset" in self.names() else []

    def listed(self, names: Sequence[str], settings: Settings | None = None) -> str:
        return "; ".join(f"{self.param[n].label}: {self.in_words(n, settings)}" for n in names)

    def remark(self, text: str) -> None:
        """Show a notice until the next change of settings."""
        self.remarks = [text]

    def publish_link(self) -> None:
        self.link = self.link_values(self.on_screen)

    def refresh(self) -> None:
        """Called after any change of settings."""
        self.publish_link()

    def fail(self, error: Exception) -> None:
        self.error = self.with_labels(explain(error))

    def on_cancel(self) -> None:
        """Called when the visitor cancels the page's job."""

    def close(self) -> None:
        """Stop all work: the visitor has left this page, and will get a new one on returning."""
        for runner in (self.runner, *self._side_runners):
            runner.stop()

    def side_runner(self) -> Runner:
        """For work that a change of settings must not cancel, such as an export."""
        self._side_runners.append(Runner())
        return self._side_runners[-1]

    def screen(self, *, fold: bool = True) -> Screen:
        """Build a new display of this page. Without ``fold``, no control is folded away."""
        in_sight = self.essential if fold else (*self.essential, *self.advanced)
        controls = [*self.controls(in_sight), *self.extra_controls()]
        if self.advanced and fold:
            more = folded("More settings", lambda: ControlGroup(self, self.advanced).view)
            self.bind(lambda: more.param.update(visible=any(map(self.offers, self.advanced))))
            controls.append(more)
        actions = wrapping_row(*self.actions(), margin=(6, 0))
        fixes = BrowserFixes(owns_tab=served_document() is not None, margin=0)
        content = self.body()
        body = [message_pane(self), run_button(self), *content, self.runner.view()]
        return Screen(
            pn.Column(*controls, actions, sizing_mode="stretch_width", margin=(6, 0, 0, 0)),
            pn.Column(*body, fixes, WidgetFixes(margin=0), sizing_mode="stretch_width"),
        )

    def controls(self, names: Sequence[str]) -> list[Viewable]:
        return [ControlGroup(self, names).view]

    def extra_controls(self) -> list[Viewable]:
        """Widgets that are not settings, shown under the essential controls."""
        return []

    def actions(self) -> list[Viewable]:
        """The buttons under the controls."""
        return self.visitor.actions()

    def body(self) -> list[Viewable]:
        """What fills the page beside the controls."""
        raise NotImplementedError

    def plots(self) -> dict[str, Any]:
        """The plots on screen, as HoloViews objects by id."""
        raise NotImplementedError

    def __panel__(self) -> Viewable:
        return self.screen().layout()

    def bind(self, update: Callable[[], object], names: tuple[str, ...] | None = None) -> None:
        """Call ``update`` now, and again when these parameters change (by default, any setting)."""
        update()
        self.param.watch(lambda *_: update(), list(names or self.watched()))

    def _record(self, asked: Settings, **others: Any) -> None:
        self.param.update(asked.values(), upload=asked.upload, asked=asked, **others)

    def _on_settings(self, *events: param.parameterized.Event) -> None:
        if self.values() != self.asked.values() or self.upload is not self.asked.upload:
            self.revise(self.snapshot(), {event.name for event in events})
