"""The export menu: code, tables, images, an offline page and the model."""

from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import Protocol

import panel_material_ui as pmui
from panel.viewable import Viewable

from explorer.pages.runtime.browser_script import BrowserScript
from explorer.pages.widgets.controls import COMPACT
from explorer.pages.widgets.runner import Runner, explain
from explorer.pages.widgets.views import Shown
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.offline import offline_page
from explorer.utils.assets import asset
from explorer.utils.progress import Progress
from explorer.utils.safe_csv import safe_csv

_SAVE = asset(__file__, "assets/save.js")
_UTF8_OUTPUT = """\
import sys

if hasattr(sys.stdout, "reconfigure"):
    sys.stdout.reconfigure(encoding="utf-8")  # on Windows, output to a file cannot hold μ otherwise

"""


class Exporting(Protocol):
    """What the menu needs of a page."""

    shown: Shown

    @property
    def boards(self) -> list[Board]: ...
    def subtitle(self) -> list[str]: ...
    def remark(self, text: str) -> None: ...
    def when_current(self, action: Callable[[], None], refuse: Callable[[], None]) -> None: ...


class Saver(BrowserScript):
    """Hands files to the visitor's browser."""

    def __init__(self) -> None:
        super().__init__(_SAVE)

    def save(self, files_by_name: dict[str, str]) -> None:
        self.send({"files": list(files_by_name.items())})

    def save_binary(self, name: str, content: bytes) -> None:
        self.send({"binary": [name, b64encode(content).decode()]})

    def save_plots(self, board_id: str) -> None:
        self.send({"board": board_id})


def export_menu(page: Exporting, runner: Runner) -> list[Viewable]:
    """The menu, and the invisible parts that it needs beside it."""
    saver = Saver()

    def save(write: Callable[[Shown, Progress], dict[str, str]]) -> None:
        # Nothing is refitted, but big tables and pages are too slow for the event loop.
        work = partial(write, page.shown)
        runner.start(work, saver.save, lambda error: page.remark(explain(error)))

    def images() -> None:
        for board in page.boards:
            saver.save_plots(board.root.id)

    def model(name: str, full: bool) -> None:
        from explorer.pages.computing.model_file import page_model_file

        def hand_over(written: tuple[bytes, list[str]]) -> None:
            content, notes = written
            saver.save_binary(name, content)
            if notes:
                page.remark(" ".join(notes))

        work = partial(page_model_file, page.shown.settings, full)
        runner.start(work, hand_over, lambda error: page.remark(explain(error)))

    exports: dict[str, Callable[[], None]] = {
        "Python code": partial(save, _code_file),
        "Tables as CSV": partial(save, _table_files),
        "Plots as images": images,
        "Offline web page": lambda: save(partial(offline_file, page.subtitle())),
    }
    if hasattr(page, "report_file"):
        exports["Report"] = partial(save, page.report_file)
    if hasattr(page, "fitted_pipeline"):
        exports["Model"] = partial(model, "ensemble.model", full=False)
        exports["Model with its rows"] = partial(model, "ensemble-full.model", full=True)

    def export(event: dict[str, str]) -> None:
        unready = "There is no result for these settings yet, so nothing was exported."
        page.when_current(exports[event["label"]], partial(page.remark, unready))

    menu = pmui.MenuButton(
        label="Export",
        items=[{"label": label} for label in exports],
        variant="outlined",
        size="small",
        margin=(3, 4, 3, 0),
        sx=COMPACT,
        on_click=export,
    )
    return [menu, saver.pane, runner.view()]


def _code_file(shown: Shown, progress: Progress) -> dict[str, str]:
    progress(0, "Writing the program")
    return {"experiment.py": _UTF8_OUTPUT + shown.view.program(shown.settings, shown.result)}


def _table_files(shown: Shown, progress: Progress) -> dict[str, str]:
    tables = shown.view.tables(shown.result)
    written = {}
    for at, (name, table) in enumerate(tables.items()):
        progress(at / len(tables), "Writing the tables")
        written[f"{name}.csv"] = safe_csv(table)
    return written


def offline_file(lines: list[str], shown: Shown, progress: Progress) -> dict[str, str]:
    board = shown.view.board()
    board.show(shown.result)
    progress(0.5, "Writing the page")
    return {"result.html": offline_page(board.root, "Ensemble Explorer", lines)}
