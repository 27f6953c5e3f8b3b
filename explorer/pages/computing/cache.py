"""Results kept for reuse, within a budget of bytes, and computed once however many ask.

Visitors share one cache of 256 MB. An upload has its own, of 96 MB, which goes with its visitor.
"""

import pickle
import sys
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from types import FunctionType
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from explorer.pages.computing.disk_cache import DiskCache
from explorer.pages.computing.previews import preview_listener, previews_through
from explorer.utils.progress import Progress, silent

T = TypeVar("T")

MEGABYTE = 2**20

WHILE_WAITING: ContextVar[Callable[[], AbstractContextManager]] = ContextVar(
    "while_waiting", default=nullcontext
)
"""Entered for as long as a caller only waits for another's computation."""


class _Measuring(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A user's lambda or local class cannot be pickled, and takes no room worth counting."""
        if isinstance(value, type | FunctionType):
            home = sys.modules.get(value.__module__)
            if getattr(home, value.__name__, None) is not value:
                return int, ()
        return NotImplemented


class _ByteCounter:
    """Pickling into it sees inside fitted estimators, and copies little."""

    def __init__(self) -> None:
        self.total = 0
        self._arrays: dict[int, np.ndarray] = {}  # held, so that no address is used twice

    def count(self, value: object) -> int:
        self.total = 0
        _Measuring(self, protocol=5, buffer_callback=self._add_buffer).dump(value)
        return self.total

    def write(self, chunk: Any) -> None:
        self.total += memoryview(chunk).nbytes

    def _add_buffer(self, buffer: pickle.PickleBuffer) -> None:
        owner: Any = memoryview(buffer).obj
        if not isinstance(owner, np.ndarray):
            self.write(buffer)
            return
        while isinstance(owner.base, np.ndarray):  # a view keeps the whole array alive
            owner = owner.base
        if owner.size and owner.ctypes.data not in self._arrays:
            self._arrays[owner.ctypes.data] = owner
            self.total += owner.nbytes


def size_in_bytes(value: object, beside: object = None) -> int:
    """The memory that ``value`` holds, but for the arrays that it shares with ``beside``."""
    counter = _ByteCounter()
    counter.count(beside)
    return counter.count(value)


class _Computation:
    """One that is under way. Those who wait for it see its previews too."""

    def __init__(self) -> None:
        self.ended = threading.Event()
        self._preview: object = None

    def keep(self, preview: object) -> object:
        self._preview = preview
        return preview

    def wait(self, progress: Progress) -> None:
        show = preview_listener()
        seen = None
        while not self.ended.wait(0.05):
            progress(0.0, "Waiting for the same computation, already under way")
            if show is not None and self._preview is not seen:
                seen = self._preview
                show(seen)


class ResultCache:
    """A least-recently-used store in which callers of one key wait for a single computation."""

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache = LRUCache(max_bytes, getsizeof=lambda entry: entry[1])
        self._running: dict[Hashable, _Computation] = {}
        self._lock = threading.Lock()
        self.disk: DiskCache | None = None

    @property
    def n_bytes(self) -> int:
        return int(self._entries.currsize)

    def peek(self, key: Hashable) -> Any:
        """The value that is in memory, or None. Never waits."""
        with self._lock:
            value, _ = self._entries.get(key, (None, 0))
            return value

    def get(
        self,
        key: Hashable,
        compute: Callable[[], T],
        progress: Progress = silent,
        beside: object = None,
    ) -> T:
        """The stored value, computed first if need be. Callers must not change it.

        ``beside`` is a value just taken from this cache, whose arrays the new one shares.
        """
        while True:
            with self._lock:
                if key in self._entries:
                    return self._entries[key][0]
                other = self._running.get(key)
                if other is None:
                    own = self._running[key] = _Computation()
                    break
            # If the other caller fails or is cancelled, the next turn takes over its work.
            with WHILE_WAITING.get()():
                other.wait(progress)
        try:
            value: Any = self.disk.read(key) if self.disk else None
            if value is not None:
                self.put(key, value)
                return value
            start = time.monotonic()
            with previews_through(own.keep):
                value = compute()
            size = self.put(key, value, beside)
            if self.disk:
                self.disk.write(key, value, size, time.monotonic() - start)
            return value
        finally:
            with self._lock:
                self._running.pop(key).ended.set()

    def put(self, key: Hashable, value: object, beside: object = None) -> int:
        """Store a value in memory only, and return its size."""
        size = size_in_bytes(value, beside)
        with self._lock:
            if size <= self._entries.maxsize:
                self._entries[key] = (value, size)
        return size


SHARED = ResultCache(256 * MEGABYTE)
"""For built-in data only: whatever comes from an upload stays in that upload's own cache."""
