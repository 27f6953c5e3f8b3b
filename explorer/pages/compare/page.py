"""The Compare page."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from explorer.datasets import Dataset
from explorer.pages.compare.board.main import CompareBoard
from explorer.pages.compare.cells import ClickableCells
from explorer.pages.compare.compute.comparison import Comparison, run_comparison
from explorer.pages.compare.controls import StudyRunner, list_control, results_picker
from explorer.pages.compare.export import study_program, study_tables
from explorer.pages.compare.settings import CompareSettings, listed_methods, settings_of
from explorer.pages.computing.data_settings import UPLOAD, DataSettings
from explorer.pages.computing.seal import without_seal
from explorer.pages.computing.settings import Settings, Upload
from explorer.pages.framework.live_page import LivePage
from explorer.pages.registry import page_class
from explorer.pages.widgets.controls import ControlGroup, small_button
from explorer.pages.widgets.views import Shown, View
from explorer.plotting.parts.board import Board
from explorer.studies.catalogue import PROTOCOLS
from explorer.studies.own_methods import OwnMethod, suits
from explorer.studies.plan import built_in_options
from explorer.studies.tables import describe

_LISTS = ("datasets", "methods")
_SAVED = "compare"
_SAVED_KEY = "saved"
_STUDY_FOR_TASK = {"classification": "votes", "regression": "graphs"}


@dataclass(frozen=True)
class _Saved:
    """An opened file. It stays on screen while the settings are those nearest to its own."""

    comparison: Comparison
    study: Hashable
    unmatched: frozenset[str]
    settings_before: dict[str, Any]


class CompareExplorer(LivePage, CompareSettings):
    """Methods against datasets, under the papers' protocols. The table fills in as it runs.

    ``methods`` and ``datasets`` are text, as in a link, or lists. A list of methods may hold
    scikit-learn estimators and (name, estimator) pairs, and a list of datasets one `Dataset`.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from explorer import CompareExplorer
    >>> page = CompareExplorer(datasets=["iris"], methods=["nn", GaussianNB()], repeats=1)
    >>> page.tables()["results"]["method"].tolist()
    ['NN', 'GaussianNB']
    """

    settings_type = CompareSettings
    views = {"compare": View(run_comparison, CompareBoard, study_program, study_tables)}

    def __init__(self, **params: Any) -> None:
        self._running: Hashable = None
        self._partials: list[Comparison] = []
        self._unfinished = False
        self._cells: ClickableCells | None = None
        self._brought: tuple[OwnMethod, ...] = ()
        for name in params.keys() & _LISTS:
            params.update(self._from_list(name, params[name]))
        super().__init__(**params)
        self.runner = StudyRunner(self.on_cancel)
        self.runner.param.watch(self._on_report, "report", onlychanged=False)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _LISTS and not isinstance(value, str):
            self.param.update(self._from_list(name, value))
        else:
            super().__setattr__(name, value)

    def on_offer(self, name: str) -> dict[str, str]:
        task = PROTOCOLS[self.study].task
        own = {m.label: m.token for m in self._brought if name == "methods" and suits(m, task)}
        offered = super().on_offer(name) | own
        if name == "datasets" and self.upload:
            other = self.upload.data.task
            if other != task:
                study = self.in_words("study", self.snapshot(study=_STUDY_FOR_TASK[other]))
                return {f"Your table: {self.upload.data.name[:40]} ({study})": UPLOAD, **offered}
        return offered

    def set_from_text(self, name: str, text: str) -> None:
        if name == "study" and text != self.study and text in self.param.study.objects:
            self.param.update(study=text, datasets="", methods="", method="auto", rival="auto")
        else:
            super().set_from_text(name, text)

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name not in ("method", "rival"):
            return super().choices(name)
        return {"Automatic": "auto", **(self.shown.result.labels if self.shown else {})}

    def offers(self, name: str) -> bool:
        if self._saved and name in self._saved.unmatched:
            return False
        has_scatter = self.shown is not None and self.shown.result.pair is not None
        return super().offers(name) and (has_scatter or name not in ("method", "rival"))

    def link_values(self, settings: Settings | None = None) -> dict[str, str]:
        settings = settings or self.asked
        values = super().link_values(settings)
        with suppress(ValueError):
            values.update({name: ",".join(settings.chosen(name)) for name in _LISTS})
        if settings.private:
            values.update(self.file_keys(settings))
        return {**values, _SAVED_KEY: "true"} if self._saved else values

    def open_link(self, values: Mapping[str, str]) -> list[str]:
        complaints = super().open_link({k: text for k, text in values.items() if k != _SAVED_KEY})
        if _SAVED_KEY in values:
            self.remark(
                "A saved study was open here, and a link cannot hold it. This is a new study with "
                "its settings, as far as they are on offer. Open the file again for the saved one."
            )
        return complaints

    def revise(self, settings: Settings, named: Collection[str]) -> None:
        is_new = "study" not in named and settings.private and not self.asked.private
        if is_new:
            task = self.upload.data.task
            if task != PROTOCOLS[self.study].task:
                lists = {"datasets": UPLOAD, "methods": "", "method": "auto", "rival": "auto"}
                settings = settings.snapshot(study=_STUDY_FOR_TASK[task], **lists)
        super().revise(settings, named)

    def refresh(self) -> None:
        if not self._slots:
            return
        try:
            study = self.asked.study_key()
        except ValueError as error:
            self._running = None
            self.runner.stop()
            self.fail(error)
            return
        if study == self._running:
            if self._shows(study):
                self._draw(self.shown.result)
            return
        self._running = study
        if self._saved and self._saved.study != study:
            del self.visitor.state[_SAVED]
        if ready := self._saved.comparison if self._saved else self.cache.peek(study):
            self.runner.stop()
            self._draw(ready)
        else:
            self.resume()

    def resume(self) -> None:
        """Compute what the table still lacks."""
        self._partials = []
        work = partial(run_comparison, self.asked, on_partial=self._partials.append)
        self.runner.start(work, self._draw, self.fail)

    def show_saved(self, saved: Comparison) -> None:
        """Show a saved study, and set the controls to it. Those that cannot match it are hidden."""
        values, unmatched = settings_of(saved.stored, self.upload)
        try:
            study = self.snapshot(**values).study_key()
        except ValueError as error:
            self.error = str(error)
            return
        before = self._saved.settings_before if self._saved else without_seal(self.values())
        self.visitor.state[_SAVED] = _Saved(saved, study, unmatched, before)
        self._show_study(values)

    def close_results(self) -> None:
        """Go back from a saved study to the one before it."""
        if saved := self.visitor.state.pop(_SAVED, None):
            self._show_study(saved.settings_before)

    def reset(self) -> None:
        self.visitor.state.pop(_SAVED, None)
        self._show_study(without_seal(self.settings_type().values()))

    def fail(self, error: Exception) -> None:
        super().fail(error)
        if self.sealed:  # a choice, not a mistake
            self.param.update(error="", notices=[str(error)])

    def on_cancel(self) -> None:
        self._show_partial()
        if self._shows(self._running):
            self._unfinished = True
            self.remark("Cancelled. The table keeps what was finished.")
        else:
            self._running = None
            super().on_cancel()

    def connect(self, board: Board) -> None:
        if self.visitor.go_to and isinstance(board, CompareBoard):
            board.hint = lambda result, row, column: self._cells_of(result).hint(row, column)
            board.clicks.on(self._open_cell)

    def controls(self, names: Sequence[str]) -> list[Any]:
        groups = [ControlGroup(self, part).view for part in (names[:1], names[1:])]
        return [groups[0], *(list_control(self, name) for name in _LISTS), groups[1]]

    def extra_controls(self) -> list[Any]:
        resume = small_button("Resume", partial(self._show_study, {}), variant="contained")
        close = small_button("Close the saved study", self.close_results)

        def update() -> None:
            close.visible = _SAVED in self.visitor.state
            idle = not (self.runner.busy or close.visible or self.failure)
            resume.visible = idle and self._unfinished

        self.bind(update, ("shown", "failure", "remarks"))
        self.runner.param.watch(lambda _: update(), "busy")
        return [resume, close, results_picker(self)]

    def describe(self, without: Collection[str] = ()) -> str:
        return describe(self.shown.result.summary.results) if self.shown else ""

    @property
    def _saved(self) -> _Saved | None:
        return self.visitor.state.get(_SAVED)

    def _from_list(self, name: str, entries: Any) -> dict[str, Any]:
        """The parameters that a list of methods or datasets stands for."""
        if isinstance(entries, str):
            return {}
        if name == "methods":
            text, self._brought = listed_methods(entries)
            return {name: text}
        own = [entry for entry in entries if not isinstance(entry, str)]
        if len(own) > 1 or not all(isinstance(entry, Dataset) for entry in own):
            raise ValueError("datasets lists names, and at most one Dataset; run_study takes more.")
        text = ",".join(entry if isinstance(entry, str) else UPLOAD for entry in entries)
        return {name: text, **({"upload": Upload(own[0])} if own else {})}

    def _show_study(self, values: dict[str, Any]) -> None:
        """Also where the settings stay the same."""
        self._running = None
        self.ask(self.snapshot(**values))

    def _shows(self, study: Hashable) -> bool:
        return self.shown is not None and self.shown.settings.study_key() == study

    def _on_report(self, event: Any) -> None:
        if event.new is not None:
            self._show_partial()

    def _show_partial(self) -> None:
        if self._partials:
            latest = self._partials[-1]
            self._partials.clear()
            self._draw(latest)

    def _draw(self, comparison: Comparison) -> None:
        settings = self.asked
        self._unfinished = comparison.summary.results.n_pending > 0
        self._show(Shown(self.view_of(settings), settings, comparison.viewed(settings)))

    def _show(self, shown: Shown) -> None:
        super()._show(shown)
        self._note_seen_splits(shown.result)

    def _note_seen_splits(self, comparison: Comparison) -> None:
        """Other pages withhold the test-set bound once a split's test rows have been seen."""
        rows = comparison.summary.results.rows
        cells = self._cells_of(comparison)
        for dataset, tested in rows[rows["n_train"] > 0].groupby("dataset"):
            if built_in_options(dataset) or dataset == cells.own:
                with suppress(ValueError):  # a table that no page can be set to
                    first = cells.data_settings(next(tested.head(1).itertuples()))
                    table = DataSettings(**first, upload=self.upload)
                    self.visitor.seen_splits.update(_split_keys(table, tested["seed"]))

    def _cells_of(self, comparison: Comparison) -> ClickableCells:
        if self._cells is None or self._cells.comparison is not comparison:
            self._cells = ClickableCells(comparison, self._own_dataset(comparison))
        return self._cells

    def _own_dataset(self, comparison: Comparison) -> str | None:
        if _SAVED not in self.visitor.state or self.upload is None:
            return self.own_name() if self.upload else None
        rows = comparison.summary.results.rows
        return next(
            iter(rows["dataset"][rows["fingerprint"] == self.upload.data.fingerprint]), None
        )

    def _open_cell(self, position: Any) -> None:
        match position:
            case [int(case), int(column)] if self.shown is not None and self.visitor.go_to:
                cells = self._cells_of(self.shown.result)
            case _:
                return
        if (row := cells.row(case, column)) is None:
            return
        # Every setting is given, so that none is left over from an earlier visit.
        target = page_class(cells.page).settings_type()
        wanted = {key: v for key, v in cells.settings(row).items() if key in target.names()}
        try:
            target.param.update(wanted)
        except ValueError as error:
            self.error = f"The {cells.page.title()} page cannot repeat this cell: {error}"
        else:
            self.visitor.go_to(cells.page, **target.values())


def _split_keys(table: DataSettings, seeds: pd.Series) -> list[Hashable]:
    """`table_key` at each seed. A saved study can have too many to set one by one."""
    key: Any = table.table_key()
    options = table.load_options()
    if "seed" not in options:
        return [key]
    return [(*key[:-1], tuple((options | {"seed": s}).items())) for s in seeds.unique().tolist()]
