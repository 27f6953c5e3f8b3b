"""Work on background threads, in two lanes, so that long jobs cannot starve short ones.

A job starts in the quick lane. After a second it moves to the slow lane, where jobs take turns.
Both the move and cancelling happen when the job reports progress. A job is also stopped when its
visitor's connection ends, or when the computer has less than 300 MB to spare.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from explorer.pages.computing.cache import WHILE_WAITING
from explorer.pages.computing.previews import previews_to
from explorer.utils.compiling import BEFORE_COMPILING
from explorer.utils.progress import Progress

QUICK_SECONDS = 1.0
TURN_SECONDS = 0.25
SPARE_BYTES = 300 * 2**20
COMPILING = "Compiling a solver. This happens once after installing, and takes up to 20 s"
SHORT_OF_MEMORY = "The computer is short of memory. Try again in a moment, or with less data."


def short_of_memory() -> bool:
    """Each job and each upload is bounded, but their number is not."""
    return psutil.virtual_memory().available < SPARE_BYTES


class Cancelled(BaseException):
    """Raised inside a job at its next report. No ``except Exception`` on the way can hold it."""


class _NoMemory(Cancelled):
    pass


class _Lane:
    """A fixed number of places, handed out in order of arrival."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._queue: deque[Job] = deque()
        self._changed = threading.Condition()

    def enter(self, job: "Job") -> None:
        with self._changed:
            self._queue.append(job)
            while self._queue.index(job) >= self._places and not job.cancelled:
                self._changed.wait(0.1)

    def leave(self, job: "Job") -> None:
        with self._changed:
            self._queue.remove(job)
            self._changed.notify_all()


def _use_one_core() -> None:
    """OpenMP keeps its limit for each thread."""
    threadpool_limits(1, user_api="openmp")


_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
_QUICK = _Lane(max(1, min(_CORES, 4)))
_SLOW = _Lane(max(1, min(_CORES - 1, 4)))
# Threads mostly wait for a lane: the lanes, not the pool, decide how many compute.
_POOL = ThreadPoolExecutor(128, "explorer-job", initializer=_use_one_core)


class Job:
    """Runs ``work(progress)``. After a second it moves to the slow lane, where jobs take turns."""

    is_urgent = True
    #: What the work has found so far, if it says.
    preview: object = None

    def __init__(self, work: Callable[[Progress], object]) -> None:
        self.fraction = 0.0
        self.text = "Waiting for a free core"
        self.cancelled = False
        self._lane = _QUICK if self.is_urgent else _SLOW
        self._turn_ends = self._next_memory_check = 0.0
        self.future: Future[Any] = _POOL.submit(self._run, work)

    def cancel(self) -> None:
        self.cancelled = True

    def _run(self, work: Callable[[Progress], object]) -> object:
        self._lane.enter(self)
        try:
            self._turn_ends = time.monotonic() + (QUICK_SECONDS if self.is_urgent else TURN_SECONDS)
            self._report(0.0, "Working")
            BEFORE_COMPILING.set(lambda: self._report(self.fraction, COMPILING))
            WHILE_WAITING.set(self._out_of_lane)
            with previews_to(partial(setattr, self, "preview")):
                return work(self._report)
        except _NoMemory:
            raise ValueError(SHORT_OF_MEMORY) from None
        finally:
            self._lane.leave(self)

    @contextmanager
    def _out_of_lane(self) -> Iterator[None]:
        """If a class's jobs took turns at waiting, the one that computes would get few."""
        left = self._turn_ends - time.monotonic()
        self._turn_ends = math.inf
        self._lane.leave(self)
        try:
            yield
        finally:
            self._lane.enter(self)
            self._turn_ends = time.monotonic() + left

    def _report(self, fraction: float, text: str) -> None:
        self.fraction = fraction
        self.text = text
        if time.monotonic() > self._turn_ends:
            self._lane.leave(self)
            self._lane = _SLOW
            self._lane.enter(self)
            self._turn_ends = time.monotonic() + TURN_SECONDS
        # The interpreter waits for pool threads at exit, after its main thread has ended.
        if self.cancelled or not threading.main_thread().is_alive():
            raise Cancelled
        if time.monotonic() > self._next_memory_check:
            self._next_memory_check = time.monotonic() + TURN_SECONDS
            if short_of_memory():
                raise _NoMemory


class SlowJob(Job):
    """For work whose visitor has a result to look at: it leaves the quick lane to others."""

    is_urgent = False
