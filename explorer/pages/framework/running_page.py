"""A page that reruns an experiment whenever a setting changes: settings → result → figures."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import panel as pn
import param
from panel.viewable import Viewable

from explorer.pages.computing.preparation import NoUpload
from explorer.pages.computing.recovery import (
    first_that_works,
    towards_defaults,
    without_lapsed_texts,
)
from explorer.pages.computing.seal import Sealable, is_sealed
from explorer.pages.computing.settings import Settings
from explorer.pages.computing.steps import step_key
from explorer.pages.framework.messages import other_page_button
from explorer.pages.framework.page import Page
from explorer.pages.framework.pinning import Pinning
from explorer.pages.runtime.jobs import SlowJob
from explorer.pages.widgets.board_slot import BoardSlot
from explorer.pages.widgets.controls import view_tabs
from explorer.pages.widgets.preview import PreviewHtml, previews_in_cell, with_preview
from explorer.pages.widgets.runner import served_document
from explorer.pages.widgets.views import Draft, Pin, Shown, View
from explorer.plotting.parts.board import Board, SliderBoard
from explorer.utils.progress import Progress

_Outcome = tuple[Shown, ValueError | None]
"""A result and, if it is of other settings than were asked for, why those had none."""


class RunningPage(Page):
    """Runs a job until ``shown`` matches ``asked``. `LivePage` adds the exports to this."""

    views: ClassVar[Mapping[str, View]]
    preview_html: PreviewHtml | None = None
    """Draws what an experiment has found so far, if the page's experiments tell."""

    shown = param.ClassSelector(class_=Shown, doc="The last good result.")
    pinned = param.Boolean(False, doc="Whether a result is kept as a ghost behind the current one.")
    failure = param.ClassSelector(class_=Exception, doc="Why the current settings have no result.")

    def __init__(self, **params: Any) -> None:
        self._slots: list[BoardSlot] = []
        self.opens_on_a_result = False
        """Whether to open on the nearest settings that work, if those asked for do not."""
        super().__init__(**params)
        self._pinning = Pinning(self, self._slots, self._compute)
        self._draft_runner = self.side_runner()
        self._draft_runner.job_type = SlowJob

    @property
    def on_screen(self) -> Settings | None:
        return self.shown and self.shown.settings

    @property
    def pin(self) -> Pin | None:
        """That of the view on screen."""
        return self.pins.get(self.shown.view) if self.shown else None

    @property
    def boards(self) -> list[Board]:
        """The visible board of each display."""
        return [slot.board for slot in self._slots if slot.board is not None]

    @property
    def test_rows_seen(self) -> bool:
        """Whether this visitor has had test rows of the current table on screen."""
        return self.table_key() in self.visitor.seen_splits

    def is_settled(self) -> bool:
        """Whether a result is on screen, with no other on its way or refused."""
        return self.shown is not None and self.failure is None and not self.runner.busy

    def is_stale(self) -> bool:
        """Whether the plots are of other settings than the controls, and so must take no input."""
        return self.shown is not None and not self.shown.settings.same_result(self.asked)

    def may_stay(self) -> bool:
        """Whether the last result may be seen: not under another view's tab, nor once sealed."""
        if self.shown is None:
            return True
        same_tab = len(self.views) == 1 or self.shown.settings.view == self.view
        return same_tab and not self._would_break_seal()

    def is_in_sight(self) -> bool:
        """Whether the last result can be seen now: a preview of the next one takes its place."""
        return self.may_stay() and self.runner.preview is None

    def _would_break_seal(self) -> bool:
        """Whether the last result shows test rows that have been sealed since."""
        return is_sealed(self) and not is_sealed(self.shown.settings)

    def watched(self) -> tuple[str, ...]:
        return (*super().watched(), "shown")

    def view_of(self, settings: Settings) -> View:
        if len(self.views) > 1:
            return self.views[settings.view]
        return next(iter(self.views.values()))

    def in_force(self, shown: Shown) -> dict[str, Any]:
        """The values that a result has used in place of those that were asked for."""
        return {}

    def notes(self, shown: Shown) -> list[str]:
        """What to tell the visitor about a result."""
        notes = list(getattr(shown.result, "notes", ()))
        name, fingerprint = self.visitor.wanted_file or ("", "")
        if name and shown.settings.fingerprint not in (None, fingerprint):
            notes.append(f"Your table differs from {name}, which the link was made with.")
        return notes

    def describe(self, without: Collection[str] = ()) -> str:
        """The essential settings on screen in one line, to label a pinned or exported result."""
        settings = self.on_screen or self.asked
        names = [
            name
            for name in self.essential
            if settings.relevant(name) and name not in without
            if self.offers(name) or name in self.hidden
            if getattr(settings, name) is not False
        ]
        return self.listed(names, settings)

    def publish_link(self) -> None:
        self.link = self.link_values(self.on_screen if self.may_stay() else self.asked)

    def revise(self, settings: Settings, named: Collection[str]) -> None:
        if self._slots:
            self.opens_on_a_result = False  # the visitor's own choice gets its own answer
        super().revise(settings, named)
        if not (self._slots or self.visitor.go_to):  # a script has no page to read them on
            for remark in self.remarks:
                warnings.warn(remark, stacklevel=2)

    def refresh(self) -> None:
        if not self._slots:
            return
        view = self.view_of(self.asked)
        if self.shown and self.shown.settings.same_result(self.asked):
            self.runner.stop()
            self._show(replace(self.shown, settings=self.asked))
        elif ready := self.asked.cache.peek(step_key(view.experiment, self.asked)):
            self.runner.stop()
            self._show(Shown(view, self.asked, ready))
        else:
            self._draft_runner.stop()
            if self.failure is not None or self.shown is None:
                self.param.update(failure=None, error="")
                self.publish_link()
            self.runner.start(self._work(self._draft), self._arrive, self.fail)

    def _work(self, run: Callable[[Settings, Progress], Shown]) -> Callable[[Progress], _Outcome]:
        """The job that runs what was asked or, if that gives no result, the nearest that does."""
        changes = []
        if self.shown or self.opens_on_a_result:
            changes.append(without_lapsed_texts(self.asked, self.on_screen))
        if self.opens_on_a_result and not self.shown:
            changes += towards_defaults(self.asked)
        return partial(first_that_works, run, self.asked, changes)

    def _compute(self, settings: Settings, progress: Progress) -> Shown:
        view = self.view_of(settings)
        return Shown(view, settings, settings.cached(view.experiment, settings, progress=progress))

    def _draft(self, settings: Settings, progress: Progress) -> Shown:
        view = self.view_of(settings)
        draft = view.draft and view.draft(settings, progress)
        return Draft(view, settings, draft) if draft else self._compute(settings, progress)

    def _finish_draft(self) -> None:
        def finish(whole: Shown) -> None:
            if whole.settings.same_result(self.asked):
                self._show(replace(whole, settings=self.asked))
            else:  # a slider was let go meanwhile
                self._finish_draft()

        self._draft_runner.start(partial(self._compute, self.asked), finish, self.fail)

    def _arrive(self, outcome: _Outcome) -> None:
        shown, problem = outcome
        asked = self.asked  # `_show` replaces it
        self._show(shown)
        if problem is not None:
            instead = self.listed(self.changed_since(asked)) or "its first view"
            self.remarks = [
                *self.remarks,
                f"That gave no result. {self.with_labels(str(problem))} So the page shows "
                f"{instead} instead.",
            ]

    def _show(self, shown: Shown) -> None:
        """Make this both what is on screen and what is asked."""
        if not (self.shown and self.shown.result is shown.result):
            self._draft_runner.stop()
        if changes := self.in_force(shown):
            shown = replace(shown, settings=shown.settings.snapshot(**changes))
        self.note_choices()
        if isinstance(shown.settings, Sealable) and not is_sealed(shown.settings):
            self.visitor.seen_splits.add(shown.settings.table_key())
        ghost = self._pinning.ghost_behind(shown)
        pinned = shown.view in self.pins
        messages = {"failure": None, "error": "", "notices": self.notes(shown)}
        with self.redrawing():
            for slot in self._slots:
                slot.show(shown, ghost)
            self._record(shown.settings, shown=shown, pinned=pinned, **messages)
            self.publish_link()
            self._pinning.explain()
        self._pinning.follow_seal(shown)
        if isinstance(self.shown, Draft) and not self._draft_runner.busy:
            self._finish_draft()

    def fail(self, error: Exception) -> None:
        self.failure = error
        super().fail(error)
        if isinstance(error, NoUpload) and self.visitor.wanted_file:
            name = self.visitor.wanted_file[0]
            self.error = f"This link needs the file {name}. Upload it on the Data page."
        if self.shown is not None and self.may_stay():
            self.error += " The plots still show the last settings that worked."
        with self.redrawing():  # a drag during the run went unheard
            for board in self.boards:
                if board.frames:
                    board.frames.jump(board.frames.index)
        self.publish_link()

    def on_cancel(self) -> None:
        if self.shown is None:
            self.remark("Cancelled.")
        else:
            self.ask(self.shown.settings)
            self.remark("Cancelled. The settings are as they were.")

    def body(self) -> list[Viewable]:
        slot = BoardSlot(self.connect)
        self._slots.append(slot)
        to_html = self.preview_html if self.runner.shows_previews else None
        if served_document() is None:
            # A notebook's output is complete when its cell ends.
            with previews_in_cell(to_html):
                self.runner.run_now(self._work(self._compute), self._arrive, self.fail)
        else:
            self.refresh()

        def update_appearance(*_: object) -> None:
            lasting = self.failure is not None or self.runner.report is not None
            slot.set_appearance(
                hidden=not self.is_in_sight(), stale=self.is_stale(), lasting=lasting
            )

        self.bind(update_appearance, (*self.watched(), "failure"))
        self.runner.param.watch(update_appearance, ["busy", "report", "preview"])
        tabs = [view_tabs(self)] if len(self.views) > 1 else []
        plots = slot.view if to_html is None else with_preview(slot.view, self.runner, to_html)
        return [other_page_button(self), *tabs, plots]

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        """Make every change to `boards` within this.

        Left to itself, Bokeh sends a change ahead of a board that Panel has yet to send, and in a
        notebook it sends nothing.
        """
        with pn.io.hold(served_document()):
            yield
        for slot in self._slots:
            pn.io.push_notebook(slot.view)

    def connect(self, board: Board) -> None:
        """Listen to a new board's slider and signals."""
        if isinstance(board, SliderBoard):
            board.frames.on_release(partial(self.adopt_stop, board))

    def adopt_stop(self, board: SliderBoard, at: int) -> None:
        """Take the settings of the stop at which the slider was let go."""
        if not board.stops:
            return
        stop = board.stops[at]
        before = {name: getattr(self, name) for name in stop}
        was_tuned = any(isinstance(value, str) for value in before.values())  # such as "auto"
        if before in board.stops or was_tuned:
            self.adopt(board, **stop)
        else:  # The old value was beyond the slider. Only a new result drops the notice of that.
            self.param.update(stop)

    def adopt(self, board: SliderBoard, **values: Any) -> None:
        """Take settings that the board already shows, as when its slider is let go."""
        if self.shown.settings.same_result(self.asked):
            self.remarks = []
            settings = self.asked.snapshot(**values)
            self._show(replace(self.shown, settings=settings, frame=board.frames.index))
        else:
            self.param.update(values)
