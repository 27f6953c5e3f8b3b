"""A page that reruns an experiment whenever a setting changes: settings → result → figures."""

import warnings
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import pandas as pd
import panel as pn
import param

from explorer.app.pages.page import Page
from explorer.app.pages.pinning import Pinning
from explorer.app.runtime.jobs import SlowJob
from explorer.app.widgets.controls import small_button, tab_strip
from explorer.app.widgets.export import export_menu
from explorer.app.widgets.runner import served_document
from explorer.app.widgets.stage import Draft, Pin, Shown, Stage, View
from explorer.experiments.preparation import NoUpload, WrongTask
from explorer.experiments.recovery import first_that_works
from explorer.experiments.seal import Sealable, is_sealed
from explorer.experiments.settings import Settings
from explorer.experiments.steps import step_key
from explorer.plots.board import Board, SliderBoard
from explorer.progress import Progress

PAGE_FOR_TASK = {"classification": "vote", "regression": "graph"}


class LivePage(Page):
    """Subclasses name their ``views``. Several need a setting called ``view``."""

    views: ClassVar[Mapping[str, View]]

    shown = param.ClassSelector(class_=Shown, doc="The last good result.")
    pinned = param.Boolean(False, doc="Whether a result is kept as a ghost behind the current one.")
    failure = param.ClassSelector(class_=Exception, doc="Why the current settings have no result.")

    def __init__(self, *, pin: Pin | None = None, **params: Any) -> None:
        self.pin = pin
        self._stages: list[Stage] = []
        self._adopting = False
        super().__init__(**params)
        self._pinning = Pinning(self, self._stages, self._compute)
        self._draft_runner = self.side_runner()
        self._draft_runner.job_type = SlowJob

    @property
    def result(self) -> Any:
        """The result of the current settings, waited for if need be."""
        return self.current().result

    def current(self) -> Shown:
        """Bring the page up to date with its settings, and return what it shows.

        If they are impossible, this warns and gives the last good result, as the plots do.
        """
        if self._is_behind():
            self.runner.run_now(partial(self._compute, self.snapshot()), self._show, self.fail)
        if self.failure is not None:
            if self.shown is None or is_sealed(self) > is_sealed(self.shown.settings):
                raise self.failure
            warnings.warn(self.error, stacklevel=3)
        return self.shown

    def when_current(self, action: Callable[[], None], refuse: Callable[[], None]) -> None:
        """Like `current`, but off the event loop. ``refuse`` runs if the plots are out of date."""

        def act(shown: Shown | None = None) -> None:
            if shown is not None:
                self._show(shown)
            try:
                action()
            except ValueError as error:
                self.error = str(error)

        if not self.is_settled():
            refuse()
        elif self._is_behind():
            self.runner.start(partial(self._compute, self.snapshot()), act, self.fail)
        else:
            act()

    @property
    def boards(self) -> list[Board]:
        """The visible board of each display."""
        return [stage.board for stage in self._stages if stage.board is not None]

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        """Make every change to `boards` within this.

        Left to itself, Bokeh sends a change ahead of a board that Panel has yet to send, and in a
        notebook it sends nothing.
        """
        with pn.io.hold(served_document()):
            yield
        for stage in self._stages:
            pn.io.push_notebook(stage.slot)

    def watched(self) -> tuple[str, ...]:
        return (*super().watched(), "shown")

    def view_of(self, settings: Settings) -> View:
        return self.views[settings.view] if len(self.views) > 1 else next(iter(self.views.values()))

    def connect(self, board: Board) -> None:
        """Listen to a new board's slider and signals."""
        if isinstance(board, SliderBoard):
            board.frames.on_release(partial(self.adopt_stop, board))

    def adopt_stop(self, board: SliderBoard, at: int) -> None:
        if board.stops:
            self.adopt(**board.stops[at])

    def notes(self, shown: Shown) -> list[str]:
        """What to tell the visitor about a result."""
        notes = list(getattr(shown.result, "notes", ()))
        name, fingerprint = self.visitor.wanted_file or ("", "")
        if (
            name
            and shown.settings.private
            and shown.settings.upload.data.fingerprint != fingerprint
        ):
            notes.append(f"Your table differs from {name}, which the link was made with.")
        return notes

    def code(self) -> str:
        """A Python program that prints the numbers on screen."""
        shown = self.current()
        return shown.view.program(shown.settings, shown.result)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The numbers on screen, by the name of their CSV file."""
        shown = self.current()
        return shown.view.tables(shown.result)

    def plots(self) -> dict[str, Any]:
        """The plots on screen, as HoloViews objects by id."""
        from explorer.plotting.screen import board_plots

        shown = self.current()
        if self.boards:
            return board_plots(self.boards[-1])
        board = shown.view.board()
        board.show(shown.result)
        return board_plots(board)

    def subtitle(self) -> list[str]:
        """The lines above an offline page. Its slider still moves, and speaks for itself."""
        sliders = [board.frames.name for board in self.boards if board.frames]
        moving = [name for name in self.essential if self.param[name].label in sliders]
        return [self.describe(moving) if moving else self.describe(), *self.notices]

    def describe(self, without: Collection[str] = ()) -> str:
        """The essential settings in one line, to label a pinned or exported result."""
        names = [n for n in self.essential if self.relevant(n) and n not in without]
        names = [n for n in names if self.offers(n) or n in self.hidden]
        return self.listed([name for name in names if getattr(self, name) is not False])

    def adopt(self, **values: Any) -> None:
        """Record settings that the browser already shows, as when a slider is let go."""
        if self.runner.busy or self.failure is not None:
            self.param.update(values)
            return
        self._set_quietly(values)
        self.error = ""
        self.publish_link()
        self._pinning.explain()

    def _set_quietly(self, values: Mapping[str, Any]) -> None:
        self._adopting = True
        try:
            self.param.update(values)
        finally:
            self._adopting = False

    def refresh(self) -> None:
        if self._adopting or not self._stages:
            return
        settings = self.snapshot()
        view = self.view_of(settings)
        ready = settings.cache.peek(step_key(view.experiment, settings))
        if ready is not None:
            self.runner.stop()
            self._show(Shown(view, settings, ready))
        else:
            self._draft_runner.stop()
            work = partial(first_that_works, self._draft, settings, self._ways_out())
            self.runner.start(work, self._arrive, self.fail)

    def is_settled(self) -> bool:
        """Whether a result is on screen, with no other on its way or refused."""
        return self.shown is not None and self.failure is None and not self.runner.busy

    def is_stale(self) -> bool:
        """Whether the plots are of other settings than the controls, and so must take no input."""
        waiting = self.runner.busy or self.failure is not None
        return bool(waiting and self.shown and self._key(self.shown.settings) != self._key(self))

    def _ways_out(self) -> list[dict[str, Any]]:
        """The changes to try if the settings give no result, the least first."""
        if self.shown is None and not self.fallbacks:
            return []
        # A text that the visitor has just typed or called for is theirs to correct.
        fresh = set(self.changed_since(self.shown.settings)) if self.shown else set()
        switches = [pair[1] for pair in self.lapsing().items() if fresh.isdisjoint(pair)]
        lapsed = {name: self.settings_type.param[name].default for name in switches}
        return [lapsed, *(self.fallbacks if self.shown is None else ())]

    def _arrive(self, outcome: tuple[Shown, ValueError | None]) -> None:
        shown, problem = outcome
        if problem is None:
            return self._show(shown)
        asked, remarks, touched = self.snapshot(), self.remarks, self.touched.copy()
        self._set_quietly(shown.settings.values())
        self._show(shown)
        changed = self.changed_since(asked)
        self.touched = touched.difference(changed)
        instead = f"So the page shows {self.listed(changed) or 'its first view'} instead."
        self.remarks = [
            *remarks,
            f"That gave no result. {self.with_labels(str(problem))} {instead}",
        ]

    def fail(self, error: Exception) -> None:
        self.failure = error
        super().fail(error)
        if isinstance(error, NoUpload) and self.visitor.wanted_file:
            name = self.visitor.wanted_file[0]
            self.error = f"This link needs the file {name}. Upload it on the Data page."
        if self.shown is not None and self._may_stay():
            self.error += " The plots still show the last settings that worked."

    def on_cancel(self) -> None:
        if self.shown is not None:
            self.param.update(self.shown.settings.values(), upload=self.shown.settings.upload)
        self.remark("Cancelled." + (" The settings are as they were." if self.shown else ""))

    @property
    def test_rows_seen(self) -> bool:
        """Whether this visitor has had test rows of the current table on screen."""
        return self.table_key() in self.visitor.seen_splits

    def body(self) -> list[Any]:
        stage = Stage(self.connect)
        self._stages.append(stage)
        if served_document() is None:
            # A notebook's output is complete when its cell ends.
            work = partial(first_that_works, self._compute, self.snapshot(), self._ways_out())
            self.runner.run_now(work, self._arrive, self.fail)
        else:
            self.refresh()

        def veil(*_: object) -> None:
            lasting = self.failure is not None or self.runner.report is not None
            stage.veil(not self._may_stay(), self.is_stale(), lasting)

        self.bind(veil, (*self.watched(), "failure"))
        self.runner.param.watch(veil, ["busy", "report"])
        tabs = [self._view_tabs()] if len(self.views) > 1 else []
        return [self._offer_of_other_page(), *tabs, stage.slot]

    def actions(self) -> list[Any]:
        export = export_menu(self, self.side_runner())
        return [self._pinning.button(), *export, *super().actions()]

    def _may_stay(self) -> bool:
        """Whether the last result may be seen: not under another view's tab, nor once sealed."""
        if self.shown is None:
            return True
        same_tab = len(self.views) == 1 or self.shown.settings.view == self.view
        return same_tab and is_sealed(self.shown.settings) >= is_sealed(self)

    def _is_behind(self) -> bool:
        if self.shown is None or self.failure is not None or isinstance(self.shown, Draft):
            return True
        return self._key(self.shown.settings) != self._key(self)

    def _key(self, settings: Settings) -> Hashable:
        return settings.key, settings.upload if settings.private else None

    def _compute(self, settings: Settings, progress: Progress) -> Shown:
        view = self.view_of(settings)
        return Shown(view, settings, settings.cached(view.experiment, settings, progress=progress))

    def _draft(self, settings: Settings, progress: Progress) -> Shown:
        view = self.view_of(settings)
        draft = view.draft and view.draft(settings, progress)
        return Draft(view, settings, draft) if draft else self._compute(settings, progress)

    def _complete(self, shown: Shown) -> None:
        if self._key(shown.settings) == self._key(self):
            self._show(shown)
        else:  # a slider was let go meanwhile
            self.refresh()

    def _show(self, shown: Shown) -> None:
        self._draft_runner.stop()
        if isinstance(shown.settings, Sealable) and not is_sealed(shown.settings):
            self.visitor.seen_splits.add(shown.settings.table_key())
        ghost, pinned = self._pinning.ghost_behind(shown), self.pin is not None
        with self.redrawing():
            for stage in self._stages:
                stage.show(shown, ghost)
            self.param.update(
                shown=shown, failure=None, error="", notices=self.notes(shown), pinned=pinned
            )
            self.publish_link()
            self._pinning.explain()
        self._pinning.follow_seal(shown)
        if isinstance(shown, Draft):
            work = partial(self._compute, shown.settings)
            self._draft_runner.start(work, self._complete, self.fail)

    def _view_tabs(self) -> Any:
        options = dict(self.choices("view") or {})
        tabs = tab_strip(list(options), 0, css_classes=["views"])

        def update() -> None:
            options.clear()
            options.update(self.choices("view") or {})
            values = list(options.values())
            active = values.index(self.view) if self.view in values else None
            tabs.param.update(items=list(options), active=active, visible=self.offers("view"))

        def choose(event: param.parameterized.Event) -> None:
            if event.new is not None:
                self.view = list(options.values())[event.new]

        self.bind(update)
        tabs.param.watch(choose, "active")
        return tabs

    def _offer_of_other_page(self) -> pn.Row:
        row = pn.Row()

        def update() -> None:
            go_to = self.visitor.go_to
            if go_to and isinstance(self.failure, WrongTask):
                page = PAGE_FOR_TASK[self.failure.task]
                open_it = partial(go_to, page, dataset=self.dataset)
                row.objects = [small_button(f"Open it on the {page.title()} page", open_it)]
            elif go_to and isinstance(self.failure, NoUpload):
                row.objects = [small_button("Open the Data page", partial(go_to, "data"))]
            else:
                row.objects = []

        self.bind(update, ("failure",))
        return row
