"""Results on built-in data, kept on disk for a server's other processes and its next start.

A result's name includes a hash of the package's source and tables, and of the versions of Python
and the numerical libraries. After any change, older results are never read, and age out.
"""

import hashlib
import logging
import os
import pickle
import platform
import re
import time
import zlib
from collections.abc import Collection, Hashable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from queue import Full, Queue
from threading import Event, Thread
from typing import Any

import explorer
from explorer.utils.writing import always, check_writable, whole_file

_LOG = logging.getLogger("bokeh")  # the one logger that `panel serve` shows
_OURS = re.compile(r"[0-9a-f]{64}\.result|\.[0-9a-f]{16}\.part")
_LIBRARIES = ("cvxpy", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")
_BLOCK_BYTES = 4096
_SMALL_BYTES = 2 * 2**20
_BYTES_A_SECOND = 5 * 2**20
_PAUSE_SECONDS = 0.5  # writing at once would slow the steps that the visitor still waits for
_SHARES = 32
"""No result takes more than one share, and a process makes room after it has written one."""


class DiskCache:
    """A file for each result; the least recently used go first. Any failure is only a miss.

    Files are pickles, so only the user's own are read, from a folder that nobody else can enter.
    A key that mentions one of ``private_words`` is never stored.
    """

    def __init__(self, folder: Path, max_bytes: int, private_words: Collection[str] = ()) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if not _is_mine(status) or (os.name == "posix" and status.st_mode & 0o077):
            raise PermissionError(f"{folder} is open to other users. Give it the mode 700.")
        check_writable(folder / "result")
        self._folder = folder
        self._max_bytes = max_bytes
        self._private_words = private_words
        self._software = software_hash()
        self._written = 0
        self._unwritten: Queue[tuple[Path, object, float]] = Queue(64)
        self._flushing = Event()
        self._make_room()
        Thread(target=self._write_behind, daemon=True, name="explorer-cache").start()

    def read(self, key: Hashable) -> Any:
        """The stored value, or None."""
        if (path := self._path(key)) is None:
            return None
        with suppress(Exception), path.open("rb") as file:
            checksum = file.read(4)
            content = file.read()
            if _is_mine(os.fstat(file.fileno())) and checksum == _checksum(content):
                os.utime(path)
                return pickle.loads(content)
        return None

    def write(self, key: Hashable, value: object, n_bytes: int, seconds: float) -> None:
        """Store a value of about this size soon, unless the disk is behind. Never waits.

        One that is large for the ``seconds`` that it took is left out: it would displace many.
        """
        worth = min(_SMALL_BYTES + _BYTES_A_SECOND * seconds, self._max_bytes // _SHARES)
        path = self._path(key)
        if path and n_bytes <= worth:
            with suppress(Full):
                self._unwritten.put_nowait((path, value, time.monotonic() + _PAUSE_SECONDS))

    def flush(self) -> None:
        self._flushing.set()
        self._unwritten.join()
        self._flushing.clear()

    def _path(self, key: Hashable) -> Path | None:
        if not self._may_last(key):
            return None
        name = hashlib.sha256(ascii((self._software, key)).encode()).hexdigest()
        return self._folder / f"{name}.result"

    def _may_last(self, key: object) -> bool:
        """Whether a key is public, and its text says all that it means in any process."""
        if isinstance(key, tuple):
            return all(map(self._may_last, key))
        if is_dataclass(key):
            return all(self._may_last(getattr(key, field.name)) for field in fields(key))
        return isinstance(key, str | int | float | None) and key not in self._private_words

    def _write_behind(self) -> None:
        warned = False
        while True:
            path, value, due = self._unwritten.get()
            self._flushing.wait(due - time.monotonic())
            try:
                self._store(path, value)
            except Exception as error:
                if not warned:
                    _LOG.warning("A result could not be kept on disk. %s", error)
                warned = True
            finally:
                self._unwritten.task_done()

    def _store(self, path: Path, value: object) -> None:
        content = pickle.dumps(value, protocol=5)
        if len(content) > self._max_bytes // _SHARES:
            return
        with whole_file(path, is_earlier_output=always) as file:
            file.writelines([_checksum(content), content])
        self._written += len(content) + _BLOCK_BYTES
        if self._written > self._max_bytes // _SHARES:
            self._make_room()

    def _make_room(self) -> None:
        """Leave a quarter free, for what all processes write before one of them looks again."""
        self._written = 0
        room = self._max_bytes * 3 // 4
        found = []
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):  # another process makes room too
                if _OURS.fullmatch(path.name):
                    found.append((path.stat(), path))
        for status, path in sorted(found, key=lambda entry: -entry[0].st_mtime_ns):
            room -= status.st_size + _BLOCK_BYTES
            abandoned = path.suffix == ".part" and status.st_mtime < time.time() - 3600
            if room < 0 or abandoned:
                with suppress(OSError):
                    path.unlink()


def software_hash() -> str:
    """Changes with any edit or upgrade that could change a result, whatever the version says."""
    package = Path(explorer.__file__).parent
    # A wheel carries the tables inside the package; a checkout keeps them at its top.
    files = [*package.rglob("*.py"), *package.rglob("*.csv"), *package.parent.glob("data/*.csv")]
    digest = hashlib.sha256(f"{platform.python_version()} {platform.machine()}".encode())
    for name in _LIBRARIES:
        digest.update(f"{name} {version(name)}".encode())
    for path in sorted(files):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def _is_mine(status: os.stat_result) -> bool:
    return not hasattr(os, "getuid") or status.st_uid == os.getuid()


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
