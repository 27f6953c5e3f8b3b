"""Read a sheet of an Excel workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from explorer.datasets import limits
from explorer.datasets.dataset import quoted
from explorer.datasets.reading import grid
from explorer.datasets.reading.header import Row
from explorer.datasets.reading.raw import AmbiguousTable, Options, RawTable
from explorer.progress import Progress

ZIP = b"PK\x03\x04"
XLS = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_DAMAGED = "The workbook is damaged, or protected by a password. Save it again as .xlsx or CSV."


def read(
    content: bytes, options: Options, progress: Progress, known_names: frozenset[str]
) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if content.startswith(ZIP):
        _check_archive(content, progress)
    progress(0.3, "Opening the workbook")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        if options.sheet is None:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            name, sheet = _main_sheet(book, shown or names)
        else:
            name = _sheet_name(options.sheet, names)
            sheet = book.get_sheet_by_name(name)
    except CalamineError as error:
        raise ValueError(_DAMAGED) from error
    if sheet.start is None:
        raise ValueError(f"The sheet {name!r} is empty.")
    limits.check_shape(sheet.height - 1, sheet.width)
    table = grid.build(_rows(sheet, progress), options.header, known_names)
    table.format, table.sheets, table.sheet = "workbook", names, name
    if len(names) > 1:
        others = quoted([other for other in names if other != name])
        table.notes.insert(0, f"Read the sheet {quoted([name])}, and not {others}.")
    return table


def _check_archive(content: bytes, progress: Progress) -> None:
    """Apply the limits first: calamine allocates the whole rectangle around a sheet's cells."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            limits.check_bytes(size, " once unpacked")
            if "xl/workbook.xml" not in archive.namelist():
                raise ValueError(
                    "The file is an archive or document, but no .xlsx workbook. "
                    "Unpack it, or save the table as .xlsx or CSV."
                )
            done = 0
            for member in members:
                with archive.open(member) as file:
                    for step in _scan_cells(file):
                        done += step
                        progress(0.3 * done / size, "Checking the workbook")
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise ValueError(_DAMAGED) from error


def _scan_cells(file: IO[bytes]) -> Iterator[int]:
    rows, columns, carried = 1, 1, b""
    while piece := file.read(2**18):
        if cells := _FILLED_CELL.findall(carried + piece):
            letters, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
            limits.check_shape(rows - 1, columns)
        carried = piece[-200:]
        yield len(piece)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))


def _sheet_name(sheet: str | int, names: list[str]) -> str:
    if str(sheet) in names and isinstance(sheet, str):
        return sheet
    if str(sheet).isdecimal() and int(sheet) < len(names):
        return names[int(sheet)]
    raise ValueError(f"There is no sheet {sheet!r}. The sheets are {quoted(names)}.")


def _main_sheet(book: Any, names: list[str]) -> tuple[str, Any]:
    """The only sheet with a sizeable table. Small ones beside it are taken for notes."""
    if not names:
        raise ValueError(_DAMAGED)
    sizes: dict[str, int] = {}
    largest = None
    for name in names:
        sheet = book.get_sheet_by_name(name)
        size = sheet.height * (sheet.width - 1) if sheet.start is not None else -1
        if largest is None or size > max(sizes.values()):
            largest = name, sheet
        sizes[name] = size
    tables = [name for name in names if sizes[name] > max(0, max(sizes.values()) / 10)]
    if len(tables) > 1:
        raise AmbiguousTable(
            "Several sheets of the workbook hold a table.",
            "sheet",
            {f"sheet {name}": name for name in tables},
        )
    assert largest is not None
    return largest


def _rows(sheet: Any, progress: Progress) -> Iterator[Row]:
    height, step = sheet.end[0] + 1, max(1, 20_000 // sheet.width)
    for index, row in enumerate(sheet.iter_rows()):
        if index % step == 0:
            progress(0.4 + 0.6 * index / height, "Reading rows")
        yield index + 1, [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    if type(cell) is not float:
        return str(cell)
    if cell.is_integer():
        return str(int(cell))
    # A stored 1.234 must not be mistaken for text that might mean 1234.
    text = repr(cell)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
