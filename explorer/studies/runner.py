"""Runs a study's cells, on this machine or a Dask cluster, saving as it goes."""

import os
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from pathlib import Path

from joblib import Parallel, delayed

from explorer.studies.cells import Key, Outcome
from explorer.studies.cluster import run_on_cluster
from explorer.studies.journal import append_journal, read_journal
from explorer.studies.plan import Plan
from explorer.studies.tasks import Task, WorkersLost, run_task
from explorer.utils.processes import end_with


def run_plan(
    plan: Plan,
    journal: Path | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    on_cells: Callable[[int], None] = lambda done: None,
) -> dict[Key, Outcome]:
    """Compute the cells that the journal lacks, and return all of the plan's.

    ``on_cells`` is told how many are done: first those found in the journal, then after each task.
    """
    saved = read_journal(journal) if journal else {}
    cells = {key: saved[key] for key in plan.keys if key in saved}
    on_cells(len(cells))
    if tasks := plan.tasks(cells):
        run = _run_here(tasks, jobs) if scheduler is None else run_on_cluster(tasks, scheduler)
        with closing(run):
            for outcomes in run:
                if journal:
                    append_journal(journal, outcomes)
                cells.update(outcomes)
                on_cells(len(cells))
    return cells


def _run_here(tasks: list[Task], jobs: int) -> Generator[dict[Key, Outcome], None, None]:
    parallel = Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=end_with,
        initargs=(os.getpid(),),
    )
    outcomes = parallel(delayed(run_task)(task) for task in tasks)
    try:
        for outcome in outcomes:  # noqa: UP028 (`yield from` would close it with a warning)
            yield outcome
    except BrokenExecutor as error:
        raise WorkersLost("A worker process died. If memory was short, use fewer jobs.") from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # that unfinished tasks are dropped
            outcomes.close()
