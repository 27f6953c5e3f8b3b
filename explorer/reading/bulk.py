"""Let Arrow split the middle of a long text file, where it splits as the `csv` module would.

Titles, headers and footnotes lie at the edges, which are still read row by row. At anything unusual
in the middle the whole file is, so that notes and errors are the same either way.
"""

import codecs
import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from explorer.reading import limits
from explorer.reading.header import Row
from explorer.reading.numerals import GAPS, LARGEST, Numerals, plain_numerals
from explorer.utils.progress import Progress, silent

_FIRST_LINES = 1200
_LAST_LINES = 100
_SAMPLE_BYTES = 2**16
_TEXT = pa.large_string()
_MARKER = r"^(?:```|~~~|sep=|\x1a|[#%](?:[ #%]|$)|[-=+|: ]{3})"


class Irregular(ValueError):
    """The file must be read row by row."""


@dataclass(frozen=True)
class Middle:
    """The columns of the `lines` lines that follow line `after`: text, or numbers with `mark`."""

    after: int
    lines: int
    columns: list[pa.ChunkedArray]
    mark: str

    def within(self, outer: pa.Array, before: int) -> pa.Array | Numerals:
        """The next column, put among the cells that it has at the edges."""
        inner = self.columns.pop(0)
        if inner.type == outer.type:
            return pa.concat_arrays([outer[:before], *inner.chunks, outer[before:]])
        edges = plain_numerals(outer)
        if edges is None or edges.marks - {self.mark}:
            raise Irregular
        known = edges.values(self.mark)
        numbers = np.concatenate([known[:before], inner.to_numpy(), known[before:]])
        gaps = inner.null_count + pc.is_in(outer, GAPS).true_count
        if np.count_nonzero(np.abs(numbers) < LARGEST) + gaps < len(numbers):
            raise Irregular  # such as 1e999, which gets a note
        return Numerals(None, {self.mark: numbers}, unit="", grouped=False)

    def renumbered(self, edges: Iterator[Row]) -> Iterator[Row]:
        """The rows around the middle, with their line numbers in the whole file."""
        rows = list(edges)
        if not any(line == self.after + 1 for line, _ in rows):
            raise Irregular  # the cut fell within quotes
        return ((line + self.lines if line > self.after else line, cells) for line, cells in rows)


def split(
    content: bytes, encoding: str, separator: str, quote: str, progress: Progress, as_text: bool
) -> tuple[bytes, Middle]:
    """The file without its middle, and the middle. With `as_text`, numbers stay as written."""
    progress(0.0, "Reading rows")
    start, end = 0, len(content)
    for _ in range(_FIRST_LINES):
        start = content.find(b"\n", start) + 1 or end
    for _ in range(_LAST_LINES):
        end = max(content.rfind(b"\n", 0, end), 0)
    end += 1
    codec = codecs.lookup(encoding).name
    is_bytewise = codec.startswith(("utf-8", "ascii", "cp125", "iso8859", "mac"))
    if start >= end or not is_bytewise or separator == " " or not separator.isascii():
        raise Irregular
    # Arrow takes a quote after a space as text.
    has_spaces = content.find(b" ", start, end) >= 0
    has_quotes = content.find(quote.encode(), start, end) >= 0
    if has_spaces and has_quotes and content.find(f" {quote}".encode(), start, end) >= 0:
        raise Irregular
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        raise Irregular
    lines = content.count(b"\n", start, end)
    first = content[start : min(content.index(b"\n", start), start + 2**20)].decode(codec)
    width = len(next(csv.reader([first], delimiter=separator, quotechar=quote)))
    limits.check_shape(lines, width)
    if width < 2:
        raise Irregular
    dialect = arrow_csv.ParseOptions(delimiter=separator, quote_char=quote)
    read = partial(_columns, "utf8" if "utf" in codec else codec, dialect, width)
    # The first columns stay text, to show markers. In Markdown, a rule starts in the second.
    leading = 2 if separator == "|" else 1
    sample = content[start : content.index(b"\n", min(start + _SAMPLE_BYTES, end - 1)) + 1]
    mark, proven = _proven([] if as_text else read(sample, ".", set(), silent), leading)
    middle = pa.py_buffer(content)[start:end]
    try:
        columns = read(middle, mark, proven, progress)
    except pa.ArrowInvalid:
        columns = read(middle, mark, set(), progress)
    # Fewer rows than lines, or a line end in the last row, come from a quote that spans lines.
    if len(columns[0]) != lines or "\n" in str(columns[-1][-1].as_py()):
        raise Irregular
    columns = [_trimmed(column) if column.type == _TEXT else column for column in columns]
    blank = pc.indices_nonzero(pc.equal(columns[0], ""))
    for column in columns[1:]:
        if blank:
            cells = column.take(blank).combine_chunks()
            blank = blank.filter(pc.equal(cells, "") if cells.type == _TEXT else cells.is_null())
    if blank or any(map(_has_marker, columns[:leading])):
        raise Irregular
    return content[:start] + content[end:], Middle(_FIRST_LINES, lines, columns, mark)


def _proven(sample: list[pa.ChunkedArray], leading: int) -> tuple[str, set[int]]:
    """A decimal mark, and the columns of plain numbers in which the sample proves it."""
    found = {i: plain_numerals(sample[i].combine_chunks()) for i in range(leading, len(sample))}
    marks = {i: numerals.marks for i, numerals in found.items() if numerals}
    mark = "," if {","} in marks.values() else "."
    return mark, {i for i in marks if marks[i] == {mark}}


def _has_marker(column: pa.ChunkedArray) -> bool:
    starts = pc.binary_slice(column.cast(pa.large_binary()), 0, 4).unique()
    return bool(pc.any(pc.match_substring_regex(starts, _MARKER)).as_py())


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    # As signed bytes, white space and all that is not ASCII lie below "!".
    texts = (np.frombuffer(chunk.buffers()[2], np.int8) for chunk in column.chunks)
    is_bare = all(text.min(initial=127) >= ord("!") for text in texts)
    return column if is_bare else pc.utf8_trim_whitespace(column)


def _columns(
    encoding: str,
    dialect: arrow_csv.ParseOptions,
    width: int,
    text: bytes | pa.Buffer,
    mark: str,
    numeric: set[int],
    progress: Progress,
) -> list[pa.ChunkedArray]:
    types = {str(i): pa.float64() if i in numeric else _TEXT for i in range(width)}
    reading = arrow_csv.ReadOptions(use_threads=False, column_names=list(types), encoding=encoding)
    converting = arrow_csv.ConvertOptions(
        column_types=types, decimal_point=mark, null_values=GAPS.to_pylist()
    )
    batches = []
    with arrow_csv.open_csv(pa.BufferReader(text), reading, dialect, converting) as reader:
        for batch in reader:
            batches.append(batch)
            progress(len(batches) * reading.block_size / len(text), "Reading rows")
    return pa.Table.from_batches(batches).columns
