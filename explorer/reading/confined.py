"""Open workbooks and Parquet files in a process of their own, with little memory.

A few kilobytes of either can describe gigabytes, in more ways than a check can foresee, and their
compiled readers abort when an allocation fails. `unpacker.py` is the other end.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import psutil

from explorer.reading import limits
from explorer.utils.processes import child_environment
from explorer.utils.progress import Progress

_MAX_SECONDS = 300
_MAX_LINE = 2**25


class Unpacked:
    """What the other process sends. Each size that it announces is held to the limits."""

    def __init__(self, stream: IO[bytes], progress: Progress) -> None:
        self._stream = stream
        self._progress = progress
        # What numbers, quotes and commas take comes on top of the text.
        self._left = limits.MAX_TEXT_BYTES + 8 * limits.MAX_CELLS

    def message(self) -> Any:
        """The next JSON value that is no announcement."""
        while True:
            line = self._stream.readline(min(self._left, _MAX_LINE))
            if not line.endswith(b"\n"):
                raise ValueError(limits.UNPACKS_TOO_FAR)
            self._left -= len(line)
            match json.loads(line):
                case {"bytes": size}:
                    limits.check_bytes(size, " once unpacked")
                case {"shape": [rows, columns]}:
                    limits.check_shape(rows, columns)
                case {"done": done, "text": text}:
                    self._progress(done, text)
                case {"error": text}:
                    raise ValueError(text)
                case other:
                    return other

    def block(self, size: int) -> bytes:
        self._left -= size
        if self._left < 0:
            raise ValueError(limits.UNPACKS_TOO_FAR)
        content = self._stream.read(size)
        if len(content) < size:
            raise ValueError(limits.UNPACKS_TOO_FAR)
        return content


@contextlib.contextmanager
def unpacked(kind: str, content: bytes, progress: Progress, **request: Any) -> Iterator[Unpacked]:
    most = min(limits.MAX_UNPACKING_BYTES, psutil.virtual_memory().available // 2)
    script = Path(__file__).with_name("unpacker.py")
    # Neither threads nor Arrow's own pool may reserve memory that the limit would count.
    environment = child_environment(
        ARROW_DEFAULT_MEMORY_POOL="system", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1"
    )
    with subprocess.Popen(
        [sys.executable, "-P", str(script), kind, str(most), json.dumps(request)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
    ) as child:
        assert child.stdin is not None and child.stdout is not None
        threading.Thread(target=_watch, args=(child, most), daemon=True).start()
        try:
            with contextlib.suppress(OSError), child.stdin:
                child.stdin.write(content)
            yield Unpacked(child.stdout, progress)
        finally:
            child.kill()


def _watch(child: subprocess.Popen, most: int) -> None:
    """Only Linux holds a process to the limit that it sets itself."""
    with contextlib.suppress(psutil.Error):
        started = psutil.Process(child.pid)
        while child.returncode is None:
            # On Windows, a virtual environment's python starts the real one.
            for process in [started, *(started.children() if os.name == "nt" else ())]:
                if process.memory_info().rss > most or process.cpu_times().user > _MAX_SECONDS:
                    process.kill()
            time.sleep(0.02)
