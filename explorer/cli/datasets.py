"""`ensemble-explorer datasets`."""

from typing import Annotated

from typer import Argument, Option

from explorer.cli.options import DataDir
from explorer.cli.output import print_rows, say
from explorer.datasets.catalogue import CATALOGUE, DOWNLOADABLE
from explorer.reading.tasks import check_task


def datasets(
    name: Annotated[str | None, Argument(help="A dataset to describe in full.")] = None,
    task: Annotated[str | None, Option(help="List only classification or regression.")] = None,
    data_dir: DataDir = None,
) -> None:
    """List the built-in datasets, or describe one."""
    if name is not None:
        from explorer.datasets import load_dataset

        data = load_dataset(name, data_dir=data_dir)
        say(f"{data.name}: {data.task}, {len(data.y):,} rows, {data.X.shape[1]:,} features")
        if data.task == "classification":
            say("Classes: " + ", ".join(f"{c} ({n:,})" for c, n in data.y.value_counts().items()))
        for line in (data.description, f"Credit: {data.credit}", *data.notes):
            say(line)
        return
    if task is not None:
        check_task(task)
    rows = [
        (key, entry.task, _source(key), entry.description)
        for key, entry in (CATALOGUE | DOWNLOADABLE).items()
        if task in (None, entry.task)
    ]
    print_rows(["Name", "Task", "Source", "Description"], rows, numeric=False)


def _source(name: str) -> str:
    if name in DOWNLOADABLE:
        return "download"
    return "generated" if CATALOGUE[name].options else "bundled"
