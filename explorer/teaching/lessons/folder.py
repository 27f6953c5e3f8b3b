"""The only way from a lesson to other files: those in its own folder."""

import base64
import os
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from explorer.datasets import read_table
from explorer.pages.computing.settings import Upload

MAX_FILE_BYTES = 2_000_000
MAX_EMBEDDED_BYTES = 10_000_000
IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
Stamp = tuple[str, int, int] | None


class LessonFolder:
    """Serves one lesson, and remembers what that asked for. Refusals are ValueErrors."""

    def __init__(self, path: Path) -> None:
        self._path = Path(os.path.realpath(path))
        self._stamps: dict[Path, Stamp] = {}
        self._embedded = 0

    def has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def table(
        self, name: str, target: str | None, ignore: tuple[str, ...], task: str | None
    ) -> Upload:
        path = self._find(name)
        try:
            return _read_table(path, _stamp(path), target, ignore, task)
        except (ValueError, OSError) as error:
            raise ValueError(
                f"{name} cannot be read: {getattr(error, 'strerror', error)}"
            ) from None

    def image(self, name: str) -> str:
        """As a data address, so that no server needs a route to the teacher's files."""
        kind = IMAGE_TYPES.get(PureWindowsPath(name).suffix.lower())
        if kind is None:
            raise ValueError(f"{name[:60]} is no image: use {', '.join(IMAGE_TYPES)}.")
        return self._embed(name, kind)

    def download(self, name: str) -> str:
        return self._embed(name, "application/octet-stream")

    def _embed(self, name: str, kind: str) -> str:
        try:
            with self._find(name).open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise ValueError(f"{name} cannot be read: {error.strerror}.") from None
        self._embedded += len(content)
        if len(content) > MAX_FILE_BYTES or self._embedded > MAX_EMBEDDED_BYTES:
            raise ValueError(
                f"{name} is too large: images and linked files may take "
                f"{MAX_FILE_BYTES // 10**6} MB each, and {MAX_EMBEDDED_BYTES // 10**6} MB a lesson."
            )
        return f"data:{kind};base64,{base64.b64encode(content).decode()}"

    def _find(self, name: str) -> Path:
        written = PureWindowsPath(name)  # it takes both kinds of slash
        # One message for all, so that a lesson cannot learn what exists elsewhere.
        refusal = ValueError(f"{name[:60]} must be a file in the lesson's folder, and not hidden.")
        if written.anchor or "\0" in name or any(part[0] == "." for part in written.parts):
            raise refusal
        path = self._path.joinpath(*written.parts)
        self._stamps[path] = _stamp(path)
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self._path):
            raise refusal
        if not os.path.isfile(real):  # noqa: PTH113 (it never raises)
            raise ValueError(f"the lesson's folder has no file {name[:60]}.")
        return real


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return os.path.realpath(path), status.st_mtime_ns, status.st_size


@lru_cache(maxsize=8)
def _read_table(
    path: Path, stamp: Stamp, target: str | None, ignore: tuple[str, ...], task: str | None
) -> Upload:
    """All visitors get the same `Upload`, and so share its results."""
    return Upload(read_table(path, target, ignore=ignore, task=task))
