"""Options that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option
from typer.models import OptionInfo

if TYPE_CHECKING:
    from explorer.datasets import Dataset

Given = dict[str, Any]
"""A command's parameters, by their names in its function."""


def under(panel: str, text: str, *flags: str, **more: Any) -> OptionInfo:
    """An option that --help lists under the heading ``panel``."""
    return Option(*flags, help=text, rich_help_panel=panel, **more)


_reading = partial(under, "Reading files (worked out if left out)")

DataDir = Annotated[
    Path | None,
    Option(
        exists=True,
        file_okay=False,
        help="A folder with NAME.csv for the datasets that are not bundled. Without it they are "
        "downloaded from OpenML.",
    ),
]
Standardise = Annotated[
    bool, Option("--standardise/--raw", help="Scale features by the training rows, or not.")
]
TaskOption = Annotated[
    str | None, Option(help="classification or regression. By default, as the target suggests.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes every random choice.")]
Predict = Annotated[
    Path | None, Option(exists=True, dir_okay=False, help="A second file, of rows to predict.")
]
Out = Annotated[
    Path | None,
    Option(dir_okay=False, help="The CSV file of predictions. By default predictions.csv."),
]
Save = Annotated[
    Path | None, Option(dir_okay=False, help="Keep the model in this file, for `predict`.")
]
Full = Annotated[
    bool, Option("--full", help="Have --save keep the training rows too, for plots and with_mu.")
]
Refit = Annotated[
    bool, Option("--refit", help="After the test, fit on all rows for --save and --predict.")
]
Target = Annotated[str | None, _reading("The column to predict: its name, or position from 0.")]
Use = Annotated[str, _reading("Columns to keep although they look like identifiers: a,b,…")]
Ignore = Annotated[str, _reading("Columns that are not features: a,b,…")]
_FILE_FORMAT = {
    "separator": (str, _reading(r"The character between cells; \t for a tab.")),
    "decimal": (str, _reading("The decimal mark: . or ,")),
    "header": (bool, _reading("Whether there is a header.", "--header/--no-header")),
    "encoding": (str, _reading("The text encoding, such as utf-8 or cp1252.")),
    "sheet": (str, _reading("The sheet of a workbook, by name.")),
    "day_first": (
        bool,
        _reading("Whether 01/02/2024 is in February.", "--day-first/--no-day-first"),
    ),
    "missing": (
        str,
        _reading(
            "The cells that are gaps, in place of NA, ? and so on: a,b,… or '' for empty ones."
        ),
    ),
}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that ends in ``**file_format`` the flags for a file's format."""
    *own, _ = signature(command).parameters.values()
    flags = [
        Parameter(
            name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, how]
        )
        for name, (kind, how) in _FILE_FORMAT.items()
    ]
    command.__signature__ = Signature([*own, *flags])  # type: ignore[attr-defined]
    return command


def file_options(given: Given, prefix: str = "") -> dict[str, Any]:
    """The keywords of `read_table` that describe a file's format, from a command's parameters."""
    flags = {name: given.get(prefix + name) for name in _FILE_FORMAT}
    options = {name: value for name, value in flags.items() if value is not None}
    if "missing" in options:
        options["missing"] = options["missing"].split(",")
    return options


def split_options(given: Given) -> dict[str, Any]:
    """The keywords of `split_rows` and `tuning_folds`."""
    if given["split_column"] and given["split"] in ("auto", "random"):
        raise ValueError("--split-column needs --split group or --split time.")
    return {"by": given["split"], "column": given["split_column"], "seed": given["seed"]}


def number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def read_file(path: Path, given: Given, task: str | None = None) -> "Dataset":
    """Read a table as a command's parameters say."""
    from explorer.datasets import read_table
    from explorer.studies.catalogue import split_list

    columns: dict[str, Any] = {name: split_list(given[name]) for name in ("use", "ignore")}
    with answers_as_flags():
        return read_table(path, given["target"], task=task, **columns, **file_options(given))


@contextmanager
def answers_as_flags(prefix: str = "") -> Iterator[None]:
    """Have the reader's questions name flags, not Python keywords."""
    from explorer.datasets import AmbiguousTable

    try:
        yield
    except AmbiguousTable as error:
        option = prefix + error.option
        ways = (f"{_flag(option, value)} ({label})" for label, value in error.choices.items())
        raise ValueError(f"{error.question} Pass {' or '.join(ways)}.") from None


def _flag(option: str, value: object) -> str:
    flag = option.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag} {value!r}"
