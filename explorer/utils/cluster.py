"""Makes calls on a Dask cluster. joblib's backend would keep them here if it has one thread."""

import logging
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from explorer.utils.calls import Shared, WorkersLost, one_line

T = TypeVar("T")

CONNECT_SECONDS = 10
WORKER_SECONDS = 20
"""How long the cluster may be without any worker: one that was killed is often restarted."""


def run_on_cluster(calls: Iterable[partial[T]], scheduler: str) -> Generator[T, None, None]:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "A scheduler needs Dask. Install it with: pip install 'ensemble-explorer[dask]'"
        ) from None
    with _without_dasks_log():
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"No Dask scheduler answers at {scheduler!r} ({error}).") from None
        with client:
            yield from _results(client, iter(calls), scheduler)


def _results(client: Any, waiting: Iterator[partial[T]], scheduler: str) -> Iterator[T]:
    from distributed import wait

    running: set[Any] = set()
    sent: WeakKeyDictionary[Shared, Any] = WeakKeyDictionary()
    while True:
        # Calls carry their tables, so only a few more are sent than can run.
        with _blaming_the_cluster(scheduler):
            room = 2 * max(1, sum(client.nthreads().values())) - len(running)
        calls = list(islice(waiting, max(0, room)))
        with _blaming_the_cluster(scheduler):
            running |= {_submit(client, call, sent) for call in calls}
            if not running:
                return
            try:
                with client.as_current():
                    done = wait(running, timeout=1, return_when="FIRST_COMPLETED").done
                for future in sorted(done, key=lambda future: future.status != "finished"):
                    # A finished result goes with its worker, and then waits for another to redo it.
                    yield future.result(timeout=CONNECT_SECONDS)
                    running.remove(future)
            except TimeoutError:
                _wait_for_a_worker(client)


def _submit(client: Any, call: partial[T], sent: WeakKeyDictionary[Shared, Any]) -> Any:
    """A shared argument goes as a task of its own. Scattered, it would be lost with its worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        for argument in call.args:
            if isinstance(argument, Shared) and argument not in sent:
                sent[argument] = client.submit(_hold, argument, pure=False)
        arguments = [sent[one] if isinstance(one, Shared) else one for one in call.args]
        return client.submit(call.func, *arguments, pure=False)


def _hold(value: T) -> T:
    return value


@contextmanager
def _blaming_the_cluster(scheduler: str) -> Iterator[None]:
    """A call keeps its own failures to itself."""
    try:
        yield
    except WorkersLost:
        raise
    except Exception as error:
        cause = one_line(error)[:160].rstrip(" .:")
        raise WorkersLost(
            f"The Dask scheduler at {scheduler} or one of its workers failed ({cause})."
        ) from error


def _wait_for_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise WorkersLost(f"The Dask cluster has had no worker for {WORKER_SECONDS} s.") from None


@contextmanager
def _without_dasks_log() -> Iterator[None]:
    """It reports a lost scheduler in pages of tracebacks, before the error that says the same."""
    log = logging.getLogger("distributed")
    level = log.level
    log.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        log.setLevel(level)
