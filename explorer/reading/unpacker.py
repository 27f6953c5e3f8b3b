"""The script that `confined.py` runs: a file comes in, and lines of JSON go out.

It imports nothing of the package, so that it starts at once.
"""

import datetime
import io
import json
import re
import sys
import zipfile
from pathlib import Path

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_DAMAGED = {
    "workbook": "The workbook is damaged, or protected by a password. "
    "Save it again as .xlsx or CSV.",
    "parquet": "The Parquet file is damaged or cut short. Save it again.",
}
_ALWAYS_ALLOWED = 200 * 2**20


def send(message: object) -> None:
    sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
    sys.stdout.buffer.flush()


def allow(size: int) -> None:
    """Let this process grow only by what an honest file of the announced size needs."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        used = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
        wanted = used + min(_ALWAYS_ALLOWED + size, int(sys.argv[2]))
        resource.setrlimit(resource.RLIMIT_DATA, (wanted if hard < 0 else min(wanted, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def workbook(content: bytes, sheet: str | None, by_name: bool) -> None:
    """Sends the sheets' names and sizes, then the rows of the chosen or the largest one."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    allow(10 * len(content))
    if content.startswith(b"PK"):
        allow(_inspected(content))
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    if sheet is None:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    elif by_name and sheet in names:
        shown = [sheet]
    elif sheet.isdecimal() and int(sheet) < len(names):
        shown = [names[int(sheet)]]
    else:
        return send({"sheets": names, "sizes": {}})
    sizes: dict[str, int] = {}
    for name in shown or names:
        found = book.get_sheet_by_name(name)
        size = found.height * (found.width - 1) if found.start is not None else -1
        if not sizes or size > max(sizes.values()):
            largest = found
        sizes[name] = size
    send({"sheets": names, "sizes": sizes})
    send({"shape": [largest.height - 1, largest.width]})
    batch = []
    length = 0
    for line, row in enumerate(largest.iter_rows(), 1):
        if row.count("") < len(row):
            batch.append((line, [cell if type(cell) is str else _text(cell) for cell in row]))
            length += len(row) + sum(map(len, batch[-1][1]))
        if length > 100_000:
            send({"done": 0.4 + 0.6 * line / (largest.total_height + 1), "text": "Reading rows"})
            send(batch)
            batch = []
            length = 0
    send(batch)
    send([])


def _inspected(content: bytes) -> int:
    """Announce an archive's sizes, and give the memory that calamine will need for them."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        send({"bytes": size})
        if "xl/workbook.xml" not in archive.namelist():
            advice = "Unpack it, or save the table as .xlsx or CSV."
            send({"error": f"The file is an archive or document, but no .xlsx workbook. {advice}"})
        done = 0
        cells = 0
        for member in archive.infolist():
            rows = 1
            columns = 1
            carried = b""
            with archive.open(member) as file:
                while piece := file.read(2**18):
                    if found := _FILLED_CELL.findall(carried + piece):
                        letters, numbers = zip(*found, strict=True)
                        rows = max(rows, *map(int, set(numbers)))
                        columns = max(columns, *map(_column_number, set(letters)))
                        send({"shape": [rows - 1, columns]})
                    carried = piece[-200:]
                    done = done + len(piece)
                    send({"done": 0.3 * done / size, "text": "Checking the workbook"})
            cells += rows * columns
    # calamine holds the whole rectangle around a sheet's cells.
    return 5 * size + 100 * cells


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def _text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta | datetime.time):
        return str(cell) if "day" in str(cell) else f"0 days, {cell}"
    if type(cell) is not float:
        return str(cell)
    if cell.is_integer():
        return str(int(cell))
    # A stored 1.234 must not be mistaken for text that might mean 1234.
    text = repr(cell)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def parquet(content: bytes) -> None:
    """Sends what the file declares, then each flat column in Arrow's stream format."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    allow(5 * len(content))
    file = pq.ParquetFile(pa.BufferReader(content))
    meta, schema = file.metadata, file.schema_arrow
    size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
    send({"shape": [meta.num_rows, len(schema)]})
    send({"bytes": size})
    allow(len(content) + 5 * size + 200 * meta.num_rows + 24 * meta.num_rows * len(schema))
    stored = [getattr(field.type, "storage_type", field.type) for field in schema]
    flat = [name for name, t in zip(schema.names, stored, strict=True) if not pa.types.is_nested(t)]
    # As dictionaries, a long text that repeats is held once. Nanoseconds end in the year 2262.
    file = pq.ParquetFile(
        pa.BufferReader(content), read_dictionary=flat, coerce_int96_timestamp_unit="us"
    )
    table = file.read(flat, use_threads=False).replace_schema_metadata()
    send({"shape": [table.num_rows, table.num_columns]})
    send(
        {
            "names": table.column_names,
            "nested": [name for name in schema.names if name not in flat],
            "categories": [field.name for field in schema if pa.types.is_dictionary(field.type)],
            "pandas": schema.pandas_metadata,
        }
    )
    for column in table.columns:
        if pa.types.is_decimal(column.type):
            column = column.cast(pa.string()).cast(pa.float64())
        elif pa.types.is_time(column.type):
            column = column.cast(pa.string()).dictionary_encode()
        elif pa.types.is_fixed_size_binary(column.type):
            column = column.dictionary_encode()
        # Each row group has a dictionary of its own, which would repeat its texts.
        single = pa.table([column], ["column"]).unify_dictionaries()
        sink = io.BytesIO()
        with pa.ipc.new_stream(sink, single.schema) as writer:
            writer.write_table(single)
        send(sink.tell())
        sys.stdout.buffer.write(sink.getbuffer())
        sys.stdout.buffer.flush()


def main() -> None:
    kind = sys.argv[1]
    try:
        content = sys.stdin.buffer.read()
        if kind == "workbook":
            workbook(content, **json.loads(sys.argv[3]))
        else:
            parquet(content)
    except MemoryError:
        pass  # ending without a word is the sign, as when the process is killed
    except ImportError as error:
        send({"error": f"The file's reader could not be started: {error}"})
    except BaseException as error:  # a panic in Rust is no Exception
        if not re.search("alloc|limit exceeded", str(error)):
            send({"error": _DAMAGED[kind]})


if __name__ == "__main__":
    main()
