"""Runs a study's cells, on this machine or a Dask cluster, saving as it goes."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from explorer.studies.cells import Key, Outcome
from explorer.studies.journal import append_journal, read_journal
from explorer.studies.plan import Plan
from explorer.studies.tasks import run_task
from explorer.utils.calls import run_with_joblib
from explorer.utils.cluster import run_on_cluster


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
        calls = [partial(run_task, task) for task in tasks]
        if scheduler is None:
            run = run_with_joblib(calls, jobs, max_nbytes=None)
        else:
            run = run_on_cluster(calls, scheduler)
        with closing(run):
            for outcomes in run:
                if journal:
                    append_journal(journal, outcomes)
                cells.update(outcomes)
                on_cells(len(cells))
    return cells
