"""Upload a second file, and download what the model on screen predicts for it."""

from functools import partial
from html import escape
from pathlib import PurePath
from typing import Any

import panel as pn

from explorer.datasets import AmbiguousTable, read_rows
from explorer.pages.computing.predictions import judged_for_page, page_predictions
from explorer.pages.widgets.controls import small_button, wrapping_row
from explorer.pages.widgets.export import Saver
from explorer.pages.widgets.files import FilePicker, answer_buttons, bullet_list
from explorer.pages.widgets.prose import Prose
from explorer.pages.widgets.runner import explain
from explorer.reading.raw import counted
from explorer.reading.reader import RowsToPredict
from explorer.utils.assets import asset
from explorer.utils.progress import Progress, silent

_CSS = asset(__file__, "assets/predictions.css")
_INVITATION = "Its columns are matched to your table's by name. It needs no target."


class Predictions:
    """For a `ModelPage` that shows the visitor's own table.

    The rows are predicted when they are downloaded, so never by an earlier model.
    """

    def __init__(self, page: Any) -> None:
        self._page = page
        self._runner = page.side_runner()
        self._saver = Saver()
        self._name = ""
        self._rows: Any = None
        self._status = Prose(f"<p>{escape(_INVITATION)}</p>", _CSS)
        self._problem = Prose(css=_CSS)
        self._answers = wrapping_row()
        self._download = small_button(
            "Download predictions", self._predict, variant="contained", visible=False
        )
        picker = FilePicker(
            "Upload rows to predict",
            self._runner,
            self._read,
            self._fail,
            variant="outlined",
            size="small",
            margin=(3, 0),
        )
        self.view = pn.Column(
            picker.widget,
            self._problem,
            self._answers,
            self._status,
            self._download,
            self._saver.pane,
            self._runner.view(),
            sizing_mode="stretch_width",
            css_classes=["predictions"],
        )

    def _read(self, name: str, content: bytes, **options: Any) -> None:
        like = self._page.upload.data

        def fail(error: Exception) -> None:
            self._fail(error)
            if isinstance(error, AmbiguousTable):
                again = partial(self._read, name, content, **options)
                self._answers.objects = answer_buttons(error, again)

        self._runner.start(
            lambda progress: read_rows(content, like, progress=progress, **options),
            partial(self._accept, name),
            fail,
        )

    def _accept(self, name: str, rows: RowsToPredict) -> None:
        self._name = name
        self._rows = rows
        self._answers.objects = []
        self._tell(rows)
        self._download.visible = True

    def _tell(self, rows: RowsToPredict) -> None:
        warning = rows.unfamiliar.warning if rows.unfamiliar else []
        ready = f"{self._name}: {counted(len(rows.X), 'row')} to predict."
        notes = [note for note in rows.notes if note not in warning]
        self._status.object = f"<p>{escape(ready)}</p>{bullet_list(notes)}"
        self._problem.object = "".join(f'<p role="alert">{escape(text)}</p>' for text in warning)

    def _fail(self, error: Exception) -> None:
        text = error.question if isinstance(error, AmbiguousTable) else explain(error)
        self._problem.object = f'<p role="alert">{escape(text)}</p>'
        self._answers.objects = []

    def _predict(self) -> None:
        unready = ValueError("There is no model for these settings yet. Wait for the plots.")
        self._page.when_current(self._download_predictions, partial(self._fail, unready))

    def _download_predictions(self) -> None:
        self._problem.object = ""
        file_name = f"{PurePath(self._name).stem}-predictions.csv"
        settings = self._page.shown.settings
        rows = self._rows

        def predict(progress: Progress) -> tuple[RowsToPredict, str]:
            text = page_predictions(settings, rows, progress)
            return judged_for_page(settings, rows, silent), text

        def save(result: tuple[RowsToPredict, str]) -> None:
            judged, text = result
            self._tell(judged)
            self._saver.save({file_name: text})

        self._runner.start(predict, save, self._fail)
