"""Find out what a source is, from its contents and never from its name, and read it."""

import gzip
import io
import os
import zlib
from pathlib import Path
from typing import Any

from explorer.reading import arff, delimited, frames, libsvm, limits, workbook
from explorer.reading.decoding import choose_encoding
from explorer.reading.raw import Options, RawTable
from explorer.utils.progress import Progress

_READABLE = "Use CSV or other delimited text, Excel, Parquet, ARFF or LIBSVM."
_NOT_TABLES = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"%PDF-": "a PDF document",
    b"\x93NUMPY": "a NumPy array",
    b"\x80\x04\x95": "a Python pickle",
    b"\x80\x05\x95": "a Python pickle",
}
# Enough to hold a few rows of the widest table allowed.
_HEAD_BYTES = 2**20


def is_file(source: object) -> bool:
    named = isinstance(source, str | os.PathLike | bytes | bytearray | memoryview)
    return named or callable(getattr(type(source), "read", None)) or hasattr(source, "readline")


def read_raw(
    source: Any, options: Options, progress: Progress, known_names: frozenset[str] = frozenset()
) -> RawTable:
    """The columns of any source. `known_names` helps to recognise the header of a second file."""
    if not is_file(source):
        return frames.from_frame(source)
    content = _unpacked(_contents(source))
    for signature, kind in _NOT_TABLES.items():
        if content.startswith(signature):
            raise ValueError(f"The file is {kind}, not a table. {_READABLE}")
    if content.startswith((workbook.ZIP, workbook.XLS)):
        return workbook.read(content, options, progress, known_names)
    if content.startswith(b"PAR1\x15") or content[:4] == content[-4:] == b"PAR1":
        return frames.from_parquet(content, progress)

    encoding, notes = choose_encoding(content, options.encoding)
    head = content[:_HEAD_BYTES].decode(encoding, "ignore")
    head = head.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    _check_is_text(head)
    lines = delimited.lines_of(content, encoding, progress)
    if arff.is_arff(head):
        table = arff.read(lines)
    elif options.separator is None and libsvm.is_libsvm(head):
        table = libsvm.read(lines)
    else:
        table = delimited.read(head, content, encoding, options, progress, known_names)
    table.notes[:0] = notes
    return table


def _contents(source: Any) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            path = Path(source).expanduser()
            limits.check_bytes(path.stat().st_size)
            with path.open("rb") as file:
                source = file.read(limits.MAX_BYTES + 1)
        except OSError as error:
            raise ValueError(
                f"Cannot open {str(source)[:200]!r}: {error.strerror}. Give the path of a file."
            ) from error
    elif hasattr(source, "read"):
        source = source.read(limits.MAX_BYTES + 1)
    content = source.encode("utf-8") if isinstance(source, str) else bytes(source)
    limits.check_bytes(len(content))
    return content


def _unpacked(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read(limits.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError("The gzip file is damaged or cut short. Compress it again.") from error
    limits.check_bytes(len(content), " once unpacked")
    return content


def _check_is_text(head: str) -> None:
    start = head.lstrip()[:4096]
    if not start:
        raise ValueError("The file is empty. Check that the export finished, and save it again.")
    # NUL pads fixed-width exports and ESC colours terminal output; other controls mean binary.
    controls = sum(character < " " and character not in "\t\n\f\x00\x1a\x1b" for character in start)
    if controls > 0.02 * len(start) or start.count("\x00") > 0.9 * len(start):
        raise ValueError(f"The file holds binary data, not a table. {_READABLE}")
    compact = "".join(start[:200].split()).lower()
    if compact.startswith(('{"', '[{"', "[[", "<?xml", "<!doctype", "<html", "<svg", "<table>")):
        kind = "a web page or XML" if compact[0] == "<" else "JSON"
        raise ValueError(f"The file is {kind}, not a table. {_READABLE}")
