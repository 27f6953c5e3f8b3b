"""Read a sheet of an Excel workbook."""

from collections.abc import Iterator

from explorer.reading import grid
from explorer.reading.confined import Unpacked, unpacked
from explorer.reading.dataset import quoted
from explorer.reading.header import Row
from explorer.reading.raw import AmbiguousTable, Options, RawTable
from explorer.utils.progress import Progress

ZIP = b"PK\x03\x04"
XLS = b"\xd0\xcf\x11\xe0"


def read(
    content: bytes, options: Options, progress: Progress, known_names: frozenset[str]
) -> RawTable:
    sheet = None if options.sheet is None else str(options.sheet)
    by_name = isinstance(options.sheet, str)
    with unpacked("workbook", content, progress, sheet=sheet, by_name=by_name) as book:
        found = book.message()
        names = found["sheets"]
        if not found["sizes"]:
            raise ValueError(
                f"There is no sheet {options.sheet!r}. The sheets are {quoted(names)}."
            )
        name = _main_sheet(found["sizes"])
        table = grid.build(_rows(book), options.header, known_names)
    table.format = "workbook"
    table.sheets = names
    table.sheet = name
    if len(names) > 1:
        others = quoted([other for other in names if other != name])
        table.notes.insert(0, f"Read the sheet {quoted([name])}, and not {others}.")
    return table


def _rows(book: Unpacked) -> Iterator[Row]:
    while batch := book.message():
        yield from batch


def _main_sheet(sizes: dict[str, int]) -> str:
    """The only sheet with a sizeable table. Small ones beside it are taken for notes."""
    largest = max(sizes, key=sizes.__getitem__)
    if sizes[largest] < 0:
        raise ValueError(f"The sheet {largest!r} is empty.")
    tables = [name for name, size in sizes.items() if size > sizes[largest] / 10]
    if len(tables) > 1:
        raise AmbiguousTable(
            "Several sheets of the workbook hold a table.",
            "sheet",
            {f"sheet {name}": name for name in tables},
        )
    return largest
