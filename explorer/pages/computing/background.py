"""Low-priority processes that can be killed, for visitors' studies and to help fit blends."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pickle import PicklingError
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

from explorer.studies.cells import Key, Outcome
from explorer.studies.tasks import Task, load_methods, run_task
from explorer.utils.processes import work_in_background_for

TASK_SECONDS = 180.0
IDLE_SECONDS = 600.0
# A new process takes seconds to start, so a task that is all but done is left to end.
GRACE_SECONDS = 0.5
_POLL_SECONDS = 0.05
_MOST_OFFERED = 2  # calls to one process: one to work on, and one so that it never waits

T = TypeVar("T")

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
        self._offered: list[Future] = []
        self._warm_until = 0.0

    def run(self, task: Task, check: Check, seconds: float) -> dict[Key, Outcome]:
        with suppress(TaskLost):  # one that died while idle costs no task
            self._wait(self._submit(_get_ready), lambda: check("Starting the study's process"))
        answer = self._submit(run_task, task)
        try:
            return self._wait(answer, lambda: check(""), seconds)
        finally:
            if wait([answer], GRACE_SECONDS).not_done:
                self.kill()

    def warm_up(self) -> bool:
        """Whether it would take a call at once. If it has to start first, it now does."""
        self._offered = [answer for answer in self._offered if not answer.done()]
        is_warm = time.monotonic() < self._warm_until
        if not (is_warm or self._offered):
            with suppress(OSError):  # the work is then done without it
                self._offered.append(self._submit(_get_ready))
        return is_warm and len(self._offered) < _MOST_OFFERED

    def offer(self, call: partial[T]) -> Future[T] | None:
        """The answer to come, or None if the process is busy or yet to start."""
        if not self.warm_up():
            return None
        self._offered.append(self._submit(call))
        return self._offered[-1]

    def kill(self, for_good: bool = False) -> None:
        with self._changing:
            executor = self._executor
            self._executor = None
            self._closed |= for_good
            self._warm_until = 0.0
        if executor is not None:
            executor.shutdown(kill_workers=True)

    def _submit(self, *call: Any) -> Future:
        answer = self._send(*call)
        answer.add_done_callback(self._note_answer)
        return answer

    def _note_answer(self, answer: Future) -> None:
        is_alive = not answer.cancelled() and answer.exception() is None
        self._warm_until = time.monotonic() + IDLE_SECONDS if is_alive else 0.0

    def _send(self, *call: Any) -> Future:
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


def _get_ready() -> None:
    load_methods()
    import_module("explorer.blends")
    threadpool_limits(1)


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

    def warm_up(self) -> None:
        """Start the processes that `share` could use. Never waits."""
        with self._changed:
            for worker in self._spare():
                worker.warm_up()

    def share(self, calls: Iterable[partial[T]]) -> Generator[T, None, None]:
        """This thread makes the calls from the first on, and spare processes from the last back.

        It is never much slower than this thread alone, which makes any call that a process fails
        at or is slow with. So a process that is cold, starved or killed costs no result.
        """
        waiting = deque(calls)
        offered: dict[Future[T], partial[T]] = {}
        longest = 0.0
        while waiting or offered:
            for answer in [answer for answer in offered if answer.done()]:
                call = offered.pop(answer)
                if answer.exception() is None:
                    yield answer.result()
                else:
                    waiting.appendleft(call)
            while len(waiting) > len(offered) + 1 and (taken := self._offer(waiting[-1])):
                offered[taken] = waiting.pop()
            if not waiting and not wait(offered, 2 * longest, FIRST_COMPLETED).done:
                waiting.extend(offered.values())
                offered.clear()
            if waiting:
                start = time.monotonic()
                result = waiting.popleft()()
                longest = max(longest, time.monotonic() - start)
                yield result

    def _offer(self, call: partial[T]) -> Future[T] | None:
        with self._changed:
            return next(filter(None, (worker.offer(call) for worker in self._spare())), None)

    def _spare(self) -> list[Worker]:
        """Studies come first, and one core is the caller's."""
        return [] if self._line else self._workers[: cpu_count() - 1]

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
