"""The Compare page's own widgets, and the job that follows a study."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import panel as pn
import panel_material_ui as pmui

from explorer.pages.compare.compute.comparison import Comparison
from explorer.pages.runtime.jobs import Cancelled, Job
from explorer.pages.widgets.controls import COMPACT, LOOK, listen
from explorer.pages.widgets.files import FilePicker
from explorer.pages.widgets.runner import Runner, explain
from explorer.studies.results import read_results
from explorer.studies.tables import describe
from explorer.utils.progress import Progress

# An empty text means the opening choice, so an empty selection is written another way.
_NOTHING = ","


class _StudyJob(Job):
    """It only waits for the study's process, so it takes no place in the lanes."""

    def __init__(self, work: Callable[[Progress], Any]) -> None:
        self.fraction = 0.0
        self.text = "Starting"
        self.cancelled = False
        self.future = Future()
        threading.Thread(target=self._follow, args=[work], daemon=True).start()

    def _follow(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.future.set_result(work(self._report))
        except BaseException as error:
            self.future.set_exception(error)

    def _report(self, fraction: float, text: str) -> None:
        self.fraction = fraction
        self.text = text
        if self.cancelled:
            raise Cancelled


class StudyRunner(Runner):
    job_type = _StudyJob


def list_control(page: Any, name: str) -> pmui.MultiChoice:
    """The widget of ``datasets`` or ``methods``, kept in step with the setting both ways."""
    setting = page.param[name]
    widget = pmui.MultiChoice(
        label=setting.label,
        description=setting.doc,
        css_classes=[f"setting-{name}"],
        sx={
            "& .MuiChip-root": {"height": 20},
            "& .MuiChip-deleteIcon": {"fontSize": "14px !important"},
        },
        searchable=True,  # only then does the menu list what is ticked, for the keyboard to untick
        **LOOK,
    )

    def listed() -> list[str]:
        try:
            return [entry for entry in page.chosen(name) if entry in page.on_offer(name).values()]
        except ValueError:
            return []

    def update() -> None:
        show(options=page.on_offer(name), value=listed(), visible=page.offers(name))

    show = listen(widget, lambda entries: setattr(page, name, ",".join(entries) or _NOTHING))
    page.bind(update)
    return widget


def results_picker(page: Any) -> pn.Row:
    """The button that opens a saved study. The file is read off the event loop."""
    runner = page.side_runner()

    def fail(error: Exception) -> None:
        page.error = explain(error)

    def read(name: str, content: bytes) -> None:
        runner.start(lambda _: saved_comparison(content, name), page.show_saved, fail)

    picker = FilePicker(
        "Open a saved study",
        runner,
        read,
        fail,
        description="Open a saved study: a results.csv from the command line or from Export.",
        accept=".csv",
        variant="outlined",
        size="small",
        margin=(3, 4, 3, 0),
        sx=COMPACT,
        css_classes=["saved-study"],
    )
    return pn.Row(picker.widget, runner.view())


def saved_comparison(content: bytes, name: str) -> Comparison:
    results = read_results(content)
    note = f"Saved study {name[:80]}. {describe(results)} A link cannot hold it."
    return Comparison.of(results, (note,))
