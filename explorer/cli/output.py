"""What the commands print. Users' words are never taken for markup or terminal codes."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.table import Table

    from explorer.studies.tables import ReportTable

_PIPE_WIDTH = 160


def plain(text: object) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def complain(problem: BaseException | str, kind: str = "Error") -> None:
    if isinstance(problem, OSError) and problem.filename:
        problem = f"{problem.strerror}: {problem.filename}"
    elif isinstance(problem, MemoryError):
        problem = "There is not enough memory. Use fewer rows or fewer jobs."
    print(f"{kind}: {plain(problem)}", file=sys.stderr, flush=True)


def one_line_warning(message: Warning | str, *_: object, **__: object) -> None:
    complain(message, "Warning")


def print_rows(
    header: Sequence[str], rows: Iterable[Sequence[object]], n_totals: int = 0, numeric: bool = True
) -> None:
    """Print a table. A cell with a true ``best`` attribute is bold."""
    _console().print(_grid(header, list(rows), n_totals, numeric))


def print_table(table: "ReportTable") -> None:
    """Print a study's table, in several parts if it is wider than the terminal."""
    say()
    say(table.title)
    for part in table.in_parts(_console().width):
        print_rows(part.header, part.rows, part.n_totals)
    say(table.caption)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """On standard error, so that the results alone go down a pipe."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    text = TextColumn("{task.description}", markup=False)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), text
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        yield bar


def _console() -> "Console":
    from rich.console import Console

    return Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)


def _grid(
    header: Sequence[str], rows: Sequence[Sequence[object]], n_totals: int, numeric: bool
) -> "Table":
    from rich import box
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.HORIZONTALS, pad_edge=False, padding=(0, 1, 0, 0))
    for index, label in enumerate(header):
        grid.add_column(
            Text(plain(label)), justify="right" if index and numeric else "left", overflow="fold"
        )
    for index, row in enumerate(rows, 1):
        cells = (Text(plain(cell), "bold" if getattr(cell, "best", False) else "") for cell in row)
        grid.add_row(*cells, end_section=index == len(rows) - n_totals)
    return grid
