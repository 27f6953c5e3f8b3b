"""The Compare page's experiment: a bounded study whose cells are shared between visitors."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import permutations
from typing import Self

import numpy as np

from explorer.datasets import Dataset, sample_rows
from explorer.pages.compare.settings import CompareSettings
from explorer.pages.computing.background import POOL, Check, TaskLost
from explorer.pages.computing.cache import SHARED, ResultCache
from explorer.pages.computing.preparation import live_row_limit
from explorer.studies.cells import Key, Outcome, own_table_warnings
from explorer.studies.plan import Study, make_plan
from explorer.studies.results import Results, collect
from explorer.studies.summary import Pair, Summary
from explorer.studies.tables import ReportTable, main_table, tests_table
from explorer.studies.tasks import Task
from explorer.utils.progress import Progress, silent

_REDRAW_SECONDS = 0.5
# Errors this close look like a tie on the scatter plot.
_CLOSE = 0.005


@dataclass(frozen=True, eq=False)
class Comparison:
    """A study as the page shows it, finished or not. ``wanted`` is the visitor's scatter plot."""

    summary: Summary
    table: ReportTable
    tests: ReportTable | None
    notes: tuple[str, ...]
    wanted: Pair = ("", "")
    opened_split: int = 1

    @classmethod
    def of(cls, results: Results, notes: tuple[str, ...] = ()) -> Self:
        summary = Summary(results.as_shown())
        tests = tests_table(summary) if summary.pairs else None
        return cls(summary, main_table(summary), tests, (*notes, *summary.results.failures()[:5]))

    def viewed(self, settings: CompareSettings) -> Self:
        shown = {label: name for name, label in self.labels.items()}
        wanted = (
            shown.get(settings.method, settings.method),
            shown.get(settings.rival, settings.rival),
        )
        return replace(self, wanted=wanted, opened_split=settings.opened_split)

    @property
    def stored(self) -> Results:
        """The results under the labels that files and links hold."""
        return self.summary.results.stored or self.summary.results

    @property
    def labels(self) -> dict[str, str]:
        """Those labels, by the names on screen."""
        return dict(zip(self.summary.methods, self.stored.rows["method"].unique(), strict=True))

    @cached_property
    def pair(self) -> Pair | None:
        """The methods of the scatter plot: those wanted, as far as they have results."""
        if not self.summary.pairs:
            return None
        known = self.summary.units.columns
        candidates = [*self.summary.pairs, *permutations(known[::-1], 2)]
        usual = next(filter(self._differ, candidates), candidates[0])
        method, rival = (a if a in known else b for a, b in zip(self.wanted, usual, strict=True))
        return method, rival if rival != method else next(m for m in usual if m != method)

    def _differ(self, pair: Pair) -> bool:
        """Whether most of a scatter plot's points would lie off its diagonal."""
        x, y = (self.summary.units[method] for method in pair)
        return bool(np.isclose(x, y, rtol=_CLOSE, atol=0).mean() < 0.5)

    @property
    def opened_seed(self) -> int:
        seeds = sorted(self.summary.results.rows["seed"].unique())
        return int(seeds[min(self.opened_split, len(seeds)) - 1])


def run_comparison(
    settings: CompareSettings,
    progress: Progress = silent,
    on_partial: Callable[[Comparison], None] = lambda comparison: None,
) -> Comparison:
    """Compute the cells that no visitor has asked for yet, in the server's study process."""
    progress(0.0, "Loading the datasets")
    own = {settings.own_name(): partial(_sample, settings.upload.data)} if settings.private else {}
    plan = make_plan(settings.as_study(), own)
    notes = _upload_notes(settings.upload.data) if settings.private else ()
    caches = {name: settings.cache if name in own else SHARED for name in plan.study.datasets}
    cells = {key: cell for key in plan.keys if (cell := caches[key.dataset].peek(key))}

    drawn = 0.0
    for task in plan.tasks(cells):
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            on_partial(Comparison.of(collect(plan, cells), notes))
            drawn = time.monotonic()
        report = partial(progress, len(cells) / len(plan.keys))
        cells.update(_compute(task, caches[task.keys[0].dataset], plan.study, report))
    comparison = Comparison.of(collect(plan, cells), notes)
    if not comparison.summary.results.failures():
        settings.cache.put(settings.study_key(), comparison)
    return comparison.viewed(settings)


def prepare_opening_study() -> None:
    """Compute the study that the page opens on, in the background."""
    threading.Thread(target=run_comparison, args=(CompareSettings(),), daemon=True).start()


class _PartlyFailed(Exception):
    """Keeps failures off the disk: the next start may have the memory that this one lacked."""


def _compute(task: Task, cache: ResultCache, study: Study, report: Check) -> dict[Key, Outcome]:
    first = task.keys[0]
    where = f"{first.dataset[:30]}, split {first.seed - study.seed + 1} of {study.repeats}"

    def run() -> dict[Key, Outcome]:
        outcomes = POOL.run(task, lambda waiting: report(waiting or where))
        if any(outcome.failure for outcome in outcomes.values()):
            raise _PartlyFailed(outcomes)
        return outcomes

    try:
        # Through the cache, a class that opens the same study computes each task once.
        outcomes = cache.get(task.keys, run, lambda *_: report(where))
    except TaskLost as error:
        return dict.fromkeys(task.keys, Outcome(failure=str(error)))
    except _PartlyFailed as error:
        (outcomes,) = error.args
    for key, outcome in outcomes.items():
        cache.put(key, outcome)
    return outcomes


def _sample(data: Dataset, seed: int) -> Dataset:
    """The rows that the other pages take of the same table."""
    return sample_rows(data, live_row_limit(data), seed=seed)


def _upload_notes(data: Dataset) -> tuple[str, ...]:
    at_random = "A study splits at random: a group or time split chosen elsewhere is not used."
    limit = live_row_limit(data)
    if len(data.y) <= limit:
        return (at_random, *own_table_warnings(data))
    return (
        at_random,
        *own_table_warnings(data),
        f"Each split samples {limit:,} of the {len(data.y):,} rows of {data.name}. "
        "The command line takes them all, unless it is given --max-rows.",
    )
