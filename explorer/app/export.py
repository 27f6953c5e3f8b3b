"""The export menu: code, tables, images and an offline page."""

from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import panel_material_ui as pmui

from explorer.app.controls import COMPACT
from explorer.app.courier import Courier
from explorer.app.runner import Runner
from explorer.plots.offline import offline_page
from explorer.studies.tables import safe_csv

if TYPE_CHECKING:
    from explorer.app.live_page import LivePage

_SAVE = files("explorer.app").joinpath("save.js").read_text(encoding="utf-8")


class Saver(Courier):
    """Hands files to the visitor's browser."""

    def __init__(self) -> None:
        super().__init__(_SAVE)

    def save(self, files_by_name: dict[str, str]) -> None:
        self.send({"files": list(files_by_name.items())})

    def save_plots(self, board_id: str) -> None:
        self.send({"board": board_id})


def export_menu(page: "LivePage") -> list[Any]:
    """The menu, and the invisible parts that it needs beside it."""
    saver, runner = Saver(), Runner()

    def code() -> None:
        saver.save({"experiment.py": page.code()})

    def tables() -> None:
        saver.save({f"{name}.csv": safe_csv(table) for name, table in page.tables().items()})

    def images() -> None:
        for board in page.boards:
            saver.save_plots(board.root.id)

    def html() -> None:
        build = partial(offline_html, page, page.result)
        runner.start(lambda _: build(), lambda text: saver.save({"result.html": text}), page.fail)

    exports = {
        "Python code": code,
        "Tables as CSV": tables,
        "Plots as images": images,
        "Offline web page": html,
    }

    def export(event: Any) -> None:
        if page.shown is None or page.failure is not None or page.runner.busy:
            page.remark("There is no result for these settings yet, so nothing was exported.")
        else:
            page.when_current(exports[event["label"]])

    menu = pmui.MenuButton(
        label="Export",
        items=[{"label": label} for label in exports],
        variant="outlined",
        size="small",
        margin=(3, 4, 3, 0),
        sx=COMPACT,
        on_click=export,
    )
    return [menu, saver.pane]


def offline_html(page: "LivePage", result: Any) -> str:
    """One file with the page's current view, whose slider works without a server."""
    board = page.view_of(page.shown.settings).board()
    board.show(result)
    return offline_page(board.root, "Ensemble Explorer", [page.describe(), *page.notices])
