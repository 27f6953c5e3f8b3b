"""Has the browser send an upload again after a broken connection.

The server keeps nothing meanwhile, so this also holds across a restart and among several processes.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import param
from panel.custom import JSComponent

from explorer.pages.data.compute.own_file import OwnFile, reading_text
from explorer.pages.widgets.files import CHUNK_BYTES, Receiver
from explorer.pages.widgets.runner import Runner, explain
from explorer.utils.assets import asset


class BrowserCopy(JSComponent):
    accepted = param.Dict({}, doc="Which file to keep, and how it was read.")
    chunk_bytes = param.Integer(CHUNK_BYTES)

    _esm = asset(__file__, "assets/upload_backup.js")


class UploadBackup(Receiver):
    """Call `keep` with each accepted file. ``on_return`` gets it back, read as it was."""

    def __init__(self, on_return: Callable[[OwnFile], None], tell: Callable[[str], None]) -> None:
        self._on_return = on_return
        self._tell = tell
        self._fingerprint = self._reading = ""
        super().__init__(BrowserCopy(margin=0), Runner(), self._read, self._fail)

    def keep(self, file: OwnFile) -> None:
        assert file.upload is not None
        self._runner.stop()  # a file that is on its way back must not replace a newer one
        self.widget.accepted = {
            "name": file.name,
            "size": len(file.content),
            "fingerprint": file.upload.data.fingerprint,
            "reading": reading_text(file.upload.data),
        }

    def _receive(self, message: Mapping[str, Any]) -> None:
        if message.get("status") == "initializing":
            self._fingerprint = str(message.get("fingerprint"))
            self._reading = str(message.get("reading"))
            self._tell("The connection is back. Your browser is sending your file again.")
        super()._receive(message)

    def _read(self, name: str, content: bytes) -> None:
        read = partial(
            OwnFile(name, content).read_as_linked, name, self._fingerprint, self._reading
        )
        self._runner.start(read, self._finish, self._fail)

    def _finish(self, file: OwnFile) -> None:
        if file.upload is None or file.upload.data.fingerprint != self._fingerprint:
            self._fail(file.problem or ValueError("It is not the same table. Upload it again."))
        else:
            self.keep(file)
            self._on_return(file)

    def _fail(self, error: Exception) -> None:
        self._tell(f"Your file could not be brought back. {explain(error)}")
