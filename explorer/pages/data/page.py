"""The Data page: choose, upload or draw a table, and see what was made of it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import panel as pn
import param

from explorer.datasets import AmbiguousTable, Dataset
from explorer.datasets.catalogue import DOWNLOADABLE
from explorer.pages.computing.data_settings import DRAWING, UPLOAD, DataSettings
from explorer.pages.computing.parameters import NOWHERE
from explorer.pages.computing.preparation import load_table
from explorer.pages.data.board import CSS, overview_html
from explorer.pages.data.compute.overview import Overview, overview
from explorer.pages.data.compute.own_file import OwnFile
from explorer.pages.data.controls import FileControls
from explorer.pages.framework.page import Page
from explorer.pages.registry import PAGE_FOR_TASK
from explorer.pages.runtime.own_data import data_params
from explorer.pages.widgets.controls import ControlGroup, small_button, wrapping_row
from explorer.pages.widgets.files import FilePicker, answer_buttons
from explorer.pages.widgets.prose import Prose
from explorer.pages.widgets.runner import Runner, explain, served_document
from explorer.reading import limits
from explorer.utils.progress import Progress, silent

_SPLIT = ("split", "split_column", "test_fraction")
_BUTTON = {"size": "medium", "margin": (4, 8, 4, 0), "sx": {"px": 1.5}}


class DataExplorer(Page, DataSettings):
    """In a notebook, `data` is the table on screen, ready for ``VoteExplorer(page.data)``.

    >>> from explorer import DataExplorer
    >>> DataExplorer("iris").data.X.shape
    (150, 4)
    """

    settings_type = DataSettings
    places = dict.fromkeys((*_SPLIT, "standardise", "points"), NOWHERE)

    shown = param.ClassSelector(class_=Overview, doc="The last table that could be loaded.")
    waiting = param.ClassSelector(class_=OwnFile, doc="A file that needs a choice to be read.")

    def __init__(
        self, data: Any = None, y: Any = None, *, target: str | int | None = None, **params: Any
    ) -> None:
        self._displayed = False
        self._shown_settings: DataSettings | None = None
        super().__init__(**{**params, **data_params(data, y, target, None)})
        # Apart from the page's runner, so that moving a control does not cancel a long read.
        self._reading = Runner(self.on_cancel)
        self.param.watch(self._suggest_split_column, ["split", "split_column"])

    @property
    def on_screen(self) -> DataSettings | None:
        return self._shown_settings

    @property
    def data(self) -> Dataset:
        return load_table(self)

    @property
    def file(self) -> OwnFile | None:
        """The file behind the visitor's table, if it came through this page."""
        file = self.visitor.state.get("data")
        return file if file is not None and file.upload is self.upload else None

    def plots(self) -> dict[str, Any]:
        """The bars of the target, as a HoloViews object under the name "target"."""
        from explorer.plotting.overview import target_plot

        target = _overview(self.snapshot(), silent).columns[0]
        return {"target": target_plot(target.name, target.kind, target.values, target.counts)}

    def choices(self, name: str) -> Mapping[str, Any] | None:
        options = super().choices(name)
        if name != "dataset" or options is None:
            return options
        own = {label: value for label, value in options.items() if value == UPLOAD}
        offline = {label: value for label, value in options.items() if value not in DOWNLOADABLE}
        return own | offline | {f"{dataset} (download)": dataset for dataset in DOWNLOADABLE}

    def receive(self, name: str, content: bytes) -> None:
        """Read an uploaded file. The table on screen stays until this one has proved usable."""
        file = OwnFile(name or "The file", content)
        visitor = self.visitor
        if visitor.wanted_file is None:
            self.read(file)
        else:
            as_linked = partial(file.read_as_linked, *visitor.wanted_file, visitor.wanted_reading)
            self._reading.start(as_linked, self._accept, self.fail)

    def read(self, file: OwnFile) -> None:
        self._reading.start(file.read, self._accept, self.fail)

    def refresh(self, wait: bool = False) -> None:
        if self._displayed:
            run = self.runner.run_now if wait else self.runner.start
            run(partial(_overview, self.asked), partial(self._show, self.asked), self.fail)

    def fail(self, error: Exception) -> None:
        kept = f" {self.shown.name} is still loaded." if self.shown else ""
        self.param.update(error=explain(error) + kept, waiting=None)
        self._go_back()

    def on_cancel(self) -> None:
        self._go_back()
        self.param.trigger("waiting")
        self.remark("Cancelled.")

    def close(self) -> None:
        self._reading.stop()
        super().close()

    def open_link(self, values: Mapping[str, str]) -> list[str]:
        # After a reload the upload is gone; the default table stands in while it is asked for.
        if values.get("dataset") == UPLOAD and self.upload is None:
            values = {key: text for key, text in values.items() if key != "dataset"}
        return super().open_link(values)

    def extra_controls(self) -> list[Any]:
        controls = FileControls(self.read)
        self.bind(
            lambda: controls.show(self.file if self.private else None),
            ("dataset", "upload", "waiting"),
        )
        return [controls.view, ControlGroup(self, _SPLIT).view]

    def body(self) -> list[Any]:
        summary = Prose(css=CSS, margin=(6, 0, 16, 0))
        self.bind(
            lambda: summary.param.update(object=overview_html(self.shown) if self.shown else ""),
            ("shown",),
        )
        self._displayed = True
        # A notebook's output is complete when its cell ends.
        self.refresh(wait=served_document() is None)
        return [self._waiting_box(), self._toolbar(), summary, self._reading.view()]

    def _toolbar(self) -> pn.Row:
        picker = FilePicker(
            "Upload a table",
            self._reading,
            self.receive,
            self.fail,
            variant="outlined",
            css_classes=["upload"],
            **_BUTTON,
        )
        hint = Prose(
            f'<span class="caption">CSV or other text, Excel, Parquet, ARFF or LIBSVM, up to '
            f"{limits.MAX_BYTES / 2**20:g} MB. No other visitor sees it.</span>",
            sizing_mode=None,
            styles={"flex": "1 1 240px", "align-self": "center"},
        )
        go_to = self.visitor.go_to
        if go_to is None:
            return wrapping_row(picker.widget, hint)

        def go_on() -> None:
            go_to(
                PAGE_FOR_TASK[self.task_of(self.dataset) or self.shown.task], dataset=self.dataset
            )

        draw = small_button("Draw points", lambda: go_to("vote", dataset=DRAWING), **_BUTTON)
        blend = small_button(
            "Blend models",
            lambda: go_to("blend", dataset=self.dataset),
            end_icon="arrow_forward",
            **_BUTTON,
        )
        onward = small_button("", go_on, variant="contained", end_icon="arrow_forward", **_BUTTON)

        def update() -> None:
            ready = self.shown is not None and self.shown.split is not None
            page = PAGE_FOR_TASK[self.shown.task] if self.shown else "vote"
            onward.param.update(label=f"Fit a {page}", disabled=not ready)
            blend.disabled = not ready

        self.bind(update, ("shown",))
        return wrapping_row(picker.widget, draw, hint, blend, onward)

    def _waiting_box(self) -> pn.Column:
        """The ways to go on with a file that could not be read as it stands."""
        controls = FileControls(self.read, prefix="waiting")
        controls.view.max_width = 320
        answers = wrapping_row()
        title = Prose("<h3>Try reading that file another way</h3>", margin=(2, 0, 4, 0))
        box = pn.Column(
            title, answers, controls.view, sizing_mode="stretch_width", margin=(0, 0, 6, 14)
        )

        def update() -> None:
            file = self.waiting
            box.visible = file is not None
            is_question = file is not None and isinstance(file.problem, AmbiguousTable)
            title.visible = not is_question
            controls.show(None if is_question else file)
            answers.objects = (
                answer_buttons(file.problem, lambda **choice: self.read(file.changed(**choice)))
                if is_question
                else []
            )

        self.bind(update, ("waiting",))
        return box

    def _accept(self, file: OwnFile) -> None:
        if file.upload is None:
            problem = file.problem
            if isinstance(problem, AmbiguousTable):
                text = f"{file.name}: {problem.question} Which is right?"
            else:
                kept = f" {self.shown.name} is still loaded." if self.shown else ""
                text = f"{file.name} could not be used. {problem}{kept}"
            self.param.update(error=text, waiting=file)
            return
        self.visitor.state["data"] = file
        self.visitor.on_file(file)
        data = file.upload.data
        if self.visitor.wanted_file and self.visitor.wanted_file[1] == data.fingerprint:
            self.visitor.wanted_file = None  # whatever changes from here on is meant to
        changes = {"upload": file.upload, "dataset": UPLOAD, "waiting": None}
        is_gone = self.split_column not in [*data.X.columns, *data.aside.columns]
        if self.split in ("group", "time") and is_gone:
            changes |= {"split": "auto", "split_column": ""}
        self.param.update(changes)

    def _show(self, settings: DataSettings, table: Overview) -> None:
        notices = list(table.notes)
        name, fingerprint = self.visitor.wanted_file or ("", "")
        if name and not settings.private:
            notices.append(f"Your link was made with the file {name}. Upload it here.")
        elif name and settings.upload.data.fingerprint != fingerprint:
            notices.append(
                f"This table differs from the {name} of your link. Check its target and columns."
            )
        if self.shown is not None or self.waiting is None:
            self.param.update(error=table.split_problem, waiting=None)
        self.note_choices()
        self._shown_settings = settings
        self.param.update(shown=table, notices=notices)
        self.publish_link()

    def _go_back(self) -> None:
        """Make the controls agree with the table on screen again."""
        if self.on_screen is not None:
            self.runner.stop()
            self._record(self.on_screen)

    def _suggest_split_column(self, *events: Any) -> None:
        if any(event.name == "split_column" for event in events):
            return
        if not self.private or self.split in ("auto", "random") or self.shown is None:
            return
        rows = self.shown.n_rows
        suited = [
            column.name
            for column in self.shown.columns[1:]
            if (column.kind == "date") == (self.split == "time")
            and (
                column.kind == "date" or (column.role == "set aside" and 1 < column.distinct < rows)
            )
        ]
        if suited and self._displayed and self.split_column not in suited:
            self.split_column = suited[0]


def _overview(settings: DataSettings, progress: Progress) -> Overview:
    return settings.cached(overview, settings, progress=progress)
