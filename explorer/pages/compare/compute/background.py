"""Low-priority processes that visitors' studies share task by task, and that can be killed."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from pickle import PicklingError
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from explorer.studies.cells import Key, Outcome
from explorer.studies.tasks import Task, load_methods, run_task
from explorer.utils.processes import work_in_background_for

TASK_SECONDS = 180.0
IDLE_SECONDS = 60.0
# A new process takes seconds to start, so a task that is all but done is left to end.
GRACE_SECONDS = 0.5
_POLL_SECONDS = 0.05

Check = Callable[[str], None]
"""Called often with what is being waited for. It cancels by raising."""


class TaskLost(Exception):
    """The process ran out of time or died."""


class Worker:
    """One of loky's processes. It starts when it is needed, and ends when it has long been idle."""

    def __init__(self) -> None:
        self._executor: Any = None
        self._closed = False
        self._changing = threading.Lock()

    def run(self, task: Task, check: Check, seconds: float) -> dict[Key, Outcome]:
        with suppress(TaskLost):  # one that died while idle costs no task
            self._wait(self._submit(load_methods), lambda: check("Starting the study's process"))
        answer = self._submit(run_task, task)
        try:
            return self._wait(answer, lambda: check(""), seconds)
        finally:
            if wait([answer], GRACE_SECONDS).not_done:
                self.kill()

    def kill(self, for_good: bool = False) -> None:
        with self._changing:
            executor = self._executor
            self._executor = None
            self._closed |= for_good
        if executor is not None:
            executor.shutdown(kill_workers=True)

    def _submit(self, *call: Any) -> Future:
        with self._changing:
            if self._closed:
                raise SystemExit  # ends the study's thread, and quietly
            with suppress(BrokenExecutor):
                if self._executor is not None:
                    return self._executor.submit(*call)
            self._executor = ProcessPoolExecutor(
                1,
                timeout=IDLE_SECONDS,
                initializer=work_in_background_for,
                initargs=(os.getpid(),),
                env={"PYTHONSAFEPATH": "1"},  # a random.py in the current folder is not imported
            )
            return self._executor.submit(*call)

    def _wait(
        self, answer: Future, check: Callable[[], None], seconds: float = TASK_SECONDS
    ) -> Any:
        deadline = time.monotonic() + seconds
        while wait([answer], _POLL_SECONDS).not_done:
            check()
            if time.monotonic() > deadline:
                raise TaskLost(f"It took over {seconds:g} s. The command line has no such limit.")
        if isinstance(answer.exception(), PicklingError):
            raise TaskLost("It cannot be pickled, and so cannot reach the study's process.")
        if answer.exception() is not None:
            raise TaskLost("Its process ended early, perhaps for lack of memory.")
        return answer.result()


class WorkerPool:
    """Places are given in order of arrival, task by task, so a long study blocks no short one."""

    def __init__(self, places: int, task_seconds: float = TASK_SECONDS) -> None:
        self._places = places
        self._task_seconds = task_seconds
        self._line: deque[object] = deque()
        self._workers = [Worker() for _ in range(places)]
        self._idle = list(self._workers)
        self._changed = threading.Condition()

    def run(self, task: Task, check: Check) -> dict[Key, Outcome]:
        with self._place(check):
            worker = self._idle.pop()
            try:
                return worker.run(task, check, self._task_seconds)
            finally:
                self._idle.append(worker)

    def retire(self) -> None:
        """End the processes that have no work, and free their memory."""
        with self._changed:
            for worker in self._idle if not self._line else ():
                worker.kill()

    def close(self) -> None:
        """Kill the processes: Python would wait for their tasks before it exits."""
        for worker in self._workers:
            worker.kill(for_good=True)

    @contextmanager
    def _place(self, check: Check) -> Iterator[None]:
        ticket = object()
        try:
            with self._changed:
                self._line.append(ticket)
                while (ahead := self._line.index(ticket)) >= self._places:
                    check(f"Waiting for its turn, behind {ahead}")
                    self._changed.wait(2 * _POLL_SECONDS)
            yield
        finally:
            with self._changed:
                self._line.remove(ticket)
                self._changed.notify_all()


POOL = WorkerPool(1 if cpu_count() <= 2 else 2)
