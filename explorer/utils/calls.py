"""Pieces of work that may be done in any order, here or in other processes."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed

from explorer.utils.processes import end_with

T = TypeVar("T")

RunCalls = Callable[[Iterable[partial[T]]], Generator[T, None, None]]
"""Makes each call, and yields the results as they come. Closing it drops the other calls."""


class Shared:
    """A large argument of several calls, which a cluster is sent once."""

    def __sizeof__(self) -> int:
        """Joblib's Dask backend sends an argument once only if it has over a kilobyte."""
        return 2**20


class WorkersLost(RuntimeError):
    """The processes that the work ran on have died, through no fault of its settings."""


def run_with_joblib(
    calls: Iterable[partial[T]], n_jobs: int | None, **options: Any
) -> Generator[T, None, None]:
    """In processes of this machine, or wherever `joblib.parallel_config` says."""
    parallel = Parallel(
        n_jobs,
        return_as="generator_unordered",
        batch_size=1,
        initializer=end_with,
        initargs=(os.getpid(),),
        **options,
    )
    results = parallel(delayed(call.func)(*call.args) for call in calls)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it with a warning)
            yield result
    except BrokenExecutor as error:
        raise WorkersLost("A worker process died. If memory was short, use fewer jobs.") from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # that unfinished calls are dropped
            results.close()


def one_line(error: BaseException) -> str:
    text = " ".join(str(error).split())
    expected = isinstance(error, ValueError | OSError) and text
    return text if expected else f"{type(error).__name__}: {text}"
