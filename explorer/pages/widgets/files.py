"""Widgets for a visitor's file: receiving it, and asking how it is to be read."""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import panel_material_ui as pmui
from panel.viewable import Viewable

from explorer.pages.runtime.jobs import SHORT_OF_MEMORY, short_of_memory
from explorer.pages.widgets.controls import small_button
from explorer.pages.widgets.runner import Runner
from explorer.patches.internals import send_message, take_over_messages
from explorer.reading import limits
from explorer.reading.raw import AmbiguousTable

CHUNK_BYTES = 2 * 2**20
_MAX_CHOICES = 12


class Receiver:
    """Gathers the chunks of one file after another, and shows its progress on ``runner``.

    pmui's own handler has no progress, trusts the browser with the size limit, and raises when
    the browser refuses a file.
    """

    def __init__(
        self,
        widget: Viewable,
        runner: Runner,
        on_file: Callable[[str, bytes], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        self.widget = widget
        self._runner = runner
        self._on_file = on_file
        self._on_error = on_error
        self._chunks: list[bytes] = []
        self._name = ""
        self._size = 0
        take_over_messages(widget, self._receive)

    def _receive(self, message: Mapping[str, Any]) -> None:
        status = message.get("status")
        if status == "upload_event":
            self._add(message)
            return
        name, size, chunks = self._name, self._size, self._chunks
        self._name = ""
        self._size = 0
        self._chunks = []
        self._runner.report = None
        if status == "initializing":
            return
        if status == "finished":
            send_message(self.widget, {"status": "finished"})
        elif "exceeds" in str(message.get("error")):
            size = limits.MAX_BYTES + 1
        try:
            limits.check_bytes(size)
            if status != "finished":
                raise ValueError("The upload broke off. Choose the file again.")
            if sum(map(len, chunks)) < size:
                raise ValueError(SHORT_OF_MEMORY)
        except ValueError as error:
            self._on_error(error)
        else:
            self._on_file(name, b"".join(chunks))

    def _add(self, message: Mapping[str, Any]) -> None:
        chunk = bytes(memoryview(message["data"]))
        self._name = str(message["name"])[:200]
        self._size += len(chunk)
        if self._size > limits.MAX_BYTES or short_of_memory():
            self._chunks.clear()
            return
        self._chunks.append(chunk)
        if message["total_chunks"] > 1:
            self._runner.report = (message["chunk"] / message["total_chunks"], "Uploading")


class FilePicker(Receiver):
    """A button that takes a file, by click or by drop."""

    def __init__(
        self,
        label: str,
        runner: Runner,
        on_file: Callable[[str, bytes], None],
        on_error: Callable[[Exception], None],
        **options: Any,
    ) -> None:
        widget = pmui.FileInput(
            label=label,
            uploaded_label=label,
            max_file_size=limits.MAX_BYTES,
            chunk_size=CHUNK_BYTES,
            **options,
        )
        super().__init__(widget, runner, on_file, on_error)


def answer_buttons(question: AmbiguousTable, on_answer: Callable[..., None]) -> list[pmui.Button]:
    """A button for each reading. A click calls ``on_answer(option=value)``."""

    def button(label: str, value: object) -> pmui.Button:
        return small_button(label[:60], lambda: on_answer(**{question.option: value}))

    return [button(*choice) for choice in list(question.choices.items())[:_MAX_CHOICES]]


def bullet_list(notes: list[str]) -> str:
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return f'<ul style="margin:4px 0;padding-left:18px;overflow-wrap:anywhere">{items}</ul>'
