"""The Lessons page: a short text beside the live page that it is about."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import panel as pn
import param

from explorer.pages.computing.settings import Settings
from explorer.pages.framework.choices import Choices
from explorer.pages.framework.live_page import LivePage
from explorer.pages.framework.messages import message_pane
from explorer.pages.framework.screen import Screen
from explorer.pages.registry import PAGES
from explorer.pages.widgets.controls import small_button
from explorer.teaching.lessons.course import Course
from explorer.teaching.lessons.focus import focus_board, unknown_names
from explorer.teaching.lessons.guide import Guide
from explorer.teaching.lessons.lesson import STAGES, lesson_page_class, located
from explorer.teaching.lessons.library import Library, load_library, tell_teacher

_TEXT_WIDTH = 390
_EDITION = "lesson_edition"
_EDITED = "This step has changed since the link was made, so it opens with its new settings."
_EXPLORE = "Explore: open this result on its own page, with every control."


class LessonsExplorer(Course):
    """Guided lessons: ``LessonsExplorer(lesson="margins")``.

    Parameters
    ----------
    folder : path, optional
        More lessons to offer. By default, the folder that ENSEMBLE_EXPLORER_LESSONS names.

    Examples
    --------
    >>> from explorer import LessonsExplorer
    >>> lessons = LessonsExplorer(lesson="majority")
    >>> lessons.forward()
    >>> lessons.lesson_stage
    'try'
    """

    live = param.ClassSelector(class_=LivePage, doc="The page beside the text.")

    def __init__(
        self,
        *,
        folder: str | os.PathLike[str] | None = None,
        library: Library | None = None,
        **params: Any,
    ) -> None:
        # Whoever brings the library also reports its mistakes.
        tell = tell_teacher if library is None else lambda mistake: None
        library = library or load_library(folder)
        for mistake in library.mistakes:
            tell(mistake)
        super().__init__(library, **params)
        self._tell = tell
        self._enter((self.lesson, self.lesson_step, self.lesson_stage))

    def reset(self) -> None:
        self.go(self.lesson, self.lesson_step)
        self.live.param.update(self._stage_values())

    def refresh(self) -> None:
        place = self.lesson, self.lesson_step, self.lesson_stage
        if problem := self._nowhere(self.lesson, self.lesson_step):
            self.param.update(dict(zip(self.names(), self.place, strict=False)))
            self.error = f"Cannot open this: {problem}."
            return
        if place != self.place:
            self._enter(place)
        self.publish_link()

    def link_values(self, settings: Settings | None = None) -> dict[str, str]:
        own = {name: self.to_text(name) for name in self.names()}
        return {**own, _EDITION: self.step.edition, **self.live.link_values()}

    def publish_link(self) -> None:
        """Only once the step's result is on screen."""
        if (self.live.boards or self.live.failure) and not self.live.runner.busy:
            super().publish_link()

    def open_link(self, values: Mapping[str, str]) -> list[str]:
        rest = dict(values)
        wanted = self.snapshot()
        complaints = []
        for name in self.names():
            try:
                wanted.set_from_text(name, rest.pop(name, self.to_text(name)))
            except ValueError as error:
                complaints.append(str(error))
        edition = rest.pop(_EDITION, None)
        if problem := self._nowhere(wanted.lesson, wanted.lesson_step):
            # The other keys describe a step that is gone, perhaps on another page.
            self.go(wanted.lesson if wanted.lesson in self.lessons else self.lesson)
            return complaints if self.is_broken else [*complaints, problem]
        if edition not in (None, self.lessons[wanted.lesson].steps[wanted.lesson_step - 1].edition):
            self.param.update({**wanted.values(), "lesson_answer": 0})
            if not self.is_broken:
                self.remark(_EDITED)
            return complaints
        self.param.update(wanted.values())
        return complaints + self.live.open_link({"hide": ",".join(self.live.hidden), **rest})

    def plots(self) -> dict[str, Any]:
        return self.live.plots()

    def memory(self) -> dict[str, str]:
        return self.link_values()

    def close(self) -> None:
        super().close()
        self.live.close()

    def screen(self, *, fold: bool = True) -> Screen:
        controls, actions, body = (pn.Column(sizing_mode="stretch_width") for _ in range(3))

        def show_live() -> None:
            live = self.live.screen(fold=False)
            *settings, buttons = live.controls
            # The lesson's table would take the place of one that the visitor has uploaded.
            displaces = self._table and self.upload not in (None, self._table)
            if self.visitor.go_to and self._live_name in PAGES and not displaces:
                buttons.append(small_button("Explore", self._explore, description=_EXPLORE))
            controls.objects = settings
            actions.objects = [buttons]
            body.objects = [live.body]

        def hide_if_broken() -> None:
            actions.visible = body.visible = not self.is_broken

        self.bind(show_live, ("live",))
        self.bind(hide_if_broken, ("place",))
        guide = Guide(self)
        column = [guide.view, controls, guide.navigation, actions]
        return Screen(
            pn.Column(*column, sizing_mode="stretch_width"),
            pn.Column(message_pane(self), body, sizing_mode="stretch_width"),
        )

    def __panel__(self) -> pn.viewable.Viewable:
        return self.screen().layout(_TEXT_WIDTH)

    def _enter(self, place: tuple[str, int, str]) -> None:
        before = self.place
        lesson, _, stage = place
        mistakes = self._library.broken.get(lesson, [])
        notices = [f"A lesson file is left out. {mistake}" for mistake in mistakes]
        self.param.update(place=place, error="", notices=notices)
        if before is None or (self.step.page, self.step.table) != (self._live_name, self._table):
            self._replace_live()
            return
        is_same_step = before[:2] == place[:2]
        stage_before = before[2]
        onward = is_same_step and STAGES.index(stage_before) < STAGES.index(stage)
        self.live.start = self._stage_values()
        if not onward:
            self.live.pinned = False
            self.pins.clear()
        elif stage_before == "predict" and self.step.pin and not self.live.runner.busy:
            self.live.pinned = True
        if onward and stage == "try":
            # The student may have begun already: change only what this stage names.
            self.live.apply({name: self.stage.settings[name] for name in self.stage.changes})
        else:
            self.live.param.update(self._stage_values())
        self.live.hidden = self._hidden(self.live)
        self._focus()

    def _replace_live(self) -> None:
        if self.live is not None:
            self.live.close()
        self._live_name, self._table = self.step.page, self.step.table
        upload = self._table or self.upload
        # A lesson's table and prior are not the student's choices, and stay in the lesson.
        visitor = replace(self.visitor, choices=Choices(), state={})
        live = lesson_page_class(self.step.page)(visitor=visitor, upload=upload)
        live.runner.shows_previews = False  # one could give away what the step withholds
        live.apply(self.stage.settings)
        self.pins.clear()
        live.start = live.values()
        live.pins = self.pins
        live.hidden = self._hidden(live)
        live.param.watch(lambda _: self._focus(), "shown")
        live.param.watch(lambda *_: self.publish_link(), ["link", "shown", "failure"])
        live.runner.param.watch(lambda _: self.publish_link(), "busy")
        self.live = live

    def _stage_values(self) -> dict[str, Any]:
        """What the stage does not name takes its default, so that its text is true of the plots."""
        settings = self.live.settings_type()
        for name, text in self.stage.settings.items():
            settings.set_from_text(name, text)
        return settings.values()

    def _hidden(self, live: LivePage) -> list[str]:
        return [name for name in live.names() if name not in self.stage.controls]

    def _focus(self) -> None:
        with self.live.redrawing():
            for board in self.live.boards:
                focus_board(board, self.step, self.place[2])
        for mistake in self._unknown_names():
            self._tell(mistake)
            self.notices = list(dict.fromkeys([*self.notices, mistake]))

    def stage_mistakes(self) -> list[str]:
        """What is wrong with this stage, once its result is on screen."""
        if not self.live.error:
            return self._unknown_names()
        problem = f"these settings give no result. {self.live.failure or self.live.error}"
        return [located(self.lessons[self.lesson].file, self._line_to_blame(), problem)]

    def _line_to_blame(self) -> int:
        """That of the last setting that the error names or quotes, or else of the last one."""
        settings = self.stage.settings
        lines = {name: line for name, line in self.stage.lines.items() if name in settings}
        said = self.live.error.lower()
        quoted = re.findall("'(.+?)'", self.live.error)
        named = [
            line
            for name, line in lines.items()
            if re.search(rf"\b({name}|{re.escape(self.live.param[name].label.lower())})\b", said)
            or any(text in settings[name] for text in quoted)
        ]
        return max(named or lines.values(), default=self.step.line)

    def _unknown_names(self) -> list[str]:
        boards = self.live.boards
        file = self.lessons[self.place[0]].file
        # Titles change with the settings, so only the lesson's own can prove one wrong.
        if not boards or self.live.shown.settings.values() != self._stage_values():
            return []
        unknown = unknown_names(boards[0], self.step, self.place[2])
        return [located(file, line, problem) for line, problem in unknown]

    def _explore(self) -> None:
        assert self.visitor.go_to is not None
        # Leaving the seal out lets the visitor's own hold.
        values = {name: value for name, value in self.live.values().items() if name != "sealed"}
        table = {"upload": self._table} if self._table else {}
        self.visitor.go_to(self._live_name, **values, **table)
