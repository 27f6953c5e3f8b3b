"""Runs a study for the command line: progress, tables and files."""

import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import typer

from explorer.cli.options import Given, read_file
from explorer.cli.output import complain, print_table, progress_bar, say
from explorer.datasets import Dataset, sample_rows
from explorer.pages.compare.saving import JOURNAL, claimed, write_study
from explorer.studies.catalogue import PROTOCOLS, split_list
from explorer.studies.cells import Key, Outcome, own_table_warnings
from explorer.studies.journal import read_journal
from explorer.studies.plan import Loader, Plan, Study, built_in_options, make_plan, own_name
from explorer.studies.results import collect
from explorer.studies.runner import run_plan
from explorer.studies.summary import Summary
from explorer.studies.tables import all_tables, describe, other_names, why_ties
from explorer.utils.calls import WorkersLost

INCOMPLETE = 3
"""The exit status of a study that finished without some of its cells."""


def study_from_options(name: str, given: Given) -> int:
    protocol = PROTOCOLS[name]
    own = {}
    methods = protocol.choose(split_list(given["methods"]))
    datasets: list[str] = []
    inputs: list[Path] = []
    for entry in split_list(given["datasets"]) or protocol.datasets:
        path = Path(entry).expanduser()
        if not built_in_options(entry) and (path.is_file() or path.suffix or len(path.parts) > 1):
            entry = own_name(path.name, datasets)
            own[entry] = _loader(path, given, protocol.task)
            inputs.append(path)
        datasets.append(entry)
    study = Study(
        name,
        tuple(datasets),
        methods,
        given["repeats"],
        given["seed"],
        given["standardise"],
        given["test_fraction"],
    )
    plan = make_plan(study, own, given["data_dir"])
    return run_study(plan, given["out"], given["jobs"], given["scheduler"], inputs)


def run_study(
    plan: Plan, out: Path, jobs: int, scheduler: str | None, inputs: Sequence[Path] = ()
) -> int:
    """Compute, print and write a study, and return the exit status."""
    if jobs == 0:
        raise ValueError("--jobs cannot be 0. Give a number of processes, or -1 for all cores.")
    reasons = [f"{dataset}: {reason}" for dataset, reason in plan.unusable.items()]
    if not plan.keys:
        raise ValueError(" ".join(reasons))
    with claimed(out, inputs):
        for reason in reasons:
            complain(reason, "Left out")
        results = collect(plan, _compute(plan, out, jobs, scheduler))
        say(describe(results))
        for table in all_tables(Summary(results.as_shown())):
            print_table(table)
        for line in filter(None, (why_ties(results.as_shown()), other_names(results))):
            say(line)
        written = write_study(results, out)
    say()
    say(f"Wrote {', '.join(path.name for path in written)} in {out}")
    for line in results.as_shown().failures(skip=plan.unusable):
        complain(line, "Incomplete")
    return INCOMPLETE if results.failures() else 0


def _compute(plan: Plan, out: Path, jobs: int, scheduler: str | None) -> dict[Key, Outcome]:
    total = len(plan.keys)
    done_before: int | None = None
    with progress_bar() as bar:
        task = bar.add_task("", total=total)

        def on_cells(done: int) -> None:
            nonlocal done_before
            text = f"{done:,} of {total:,} cells"
            bar.update(task, completed=done, description=text)
            if done_before is None:
                if done:
                    print(f"Resuming: {text} are already in {out / JOURNAL}", file=sys.stderr)
            elif bar.disable and 10 * done // total > 10 * done_before // total:
                print(text, file=sys.stderr, flush=True)  # a log file gets a line for each tenth
            done_before = done

        try:
            return run_plan(plan, out / JOURNAL, jobs=jobs, scheduler=scheduler, on_cells=on_cells)
        except KeyboardInterrupt:
            complain("Finished cells are saved. Run the same command to go on.", "Stopped")
            raise
        except WorkersLost as error:
            saved = len(read_journal(out / JOURNAL).keys() & plan.keys)
            where = f"{saved:,} of {total:,} cells are saved in {out / JOURNAL}"
            complain(f"{error} {where}. Run the same command to resume.", "Stopped")
            raise typer.Exit(INCOMPLETE) from None


def _loader(path: Path, given: Given, task: str) -> Loader:
    @cache
    def read() -> Dataset:
        data = read_file(path, given, task)
        for note in data.notes:
            complain(f"{path.name}: {note}", "Note")
        for doubt in own_table_warnings(data):
            complain(f"{path.name}: {doubt}", "Warning")
        return data

    max_rows = given["max_rows"]
    return lambda seed: sample_rows(read(), max_rows, seed) if max_rows else read()
