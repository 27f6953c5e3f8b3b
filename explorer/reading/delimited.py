"""Split delimited text into rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from explorer.reading import bulk, grid, limits
from explorer.reading.body import is_value
from explorer.reading.header import Row
from explorer.reading.raw import Options, RawTable, counted
from explorer.utils.progress import Progress, silent

# In order of preference: a comma or a space is the likeliest to be part of a value.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_NOT_A_ROW = re.compile(
    r'\s*(?:[#%][ #%]|[#%]\s*$|```|~~~|"?sep=."?\W*$|\x1a|[-=+|: ]*---[-=+|: ]*$)'
)
_ONE_CELL = re.compile(r'"((?:[^"]|"")*+)"\s*')
_DECLARED = re.compile(r'"?sep=(.)', re.IGNORECASE)


def lines_of(content: bytes, encoding: str, progress: Progress) -> Iterator[str]:
    """Lines with one kind of line end, decoded in pieces so that other threads get a turn."""
    file = io.BytesIO(content)
    size = max(len(content), 1)
    text = io.TextIOWrapper(file, encoding=encoding)
    count = 0
    try:
        while batch := text.readlines(2**17):
            if count == 0:
                batch[0] = batch[0].lstrip("\ufeff")
            count += len(batch)
            limits.check_row(len(batch[-1]))
            # Blank lines and line breaks in cells are not rows, but they cannot be endless.
            limits.check_shape(count // 4, 1)
            progress(file.tell() / size, "Reading rows")
            yield from batch
    except UnicodeError as error:
        raise ValueError(
            f"The file is not valid {encoding} text. Choose another encoding."
        ) from error


def read(
    head: str,
    content: bytes,
    encoding: str,
    options: Options,
    progress: Progress,
    known_names: frozenset[str],
) -> RawTable:
    sample = [line for line in head.split("\n", 300)[:300] if line.strip()]
    # A spreadsheet that opened the file as one column saves each line as one quoted cell.
    is_wrapped = len(known_names) != 1 and all(_ONE_CELL.fullmatch(line) for line in sample)
    if is_wrapped:
        sample = [_unwrapped(line).rstrip("\n") for line in sample]
    body = [line for line in sample if not _NOT_A_ROW.match(line)][:100]
    declared = _DECLARED.match(head)
    quote = _quote(body)
    # Under a header of one known name, a comma can only be part of a value.
    is_single = bool(body) and body[0].strip(' "').casefold() in known_names
    if options.separator:
        separator = options.separator
    elif declared:
        separator = declared[1]
    elif is_single:
        separator = "\t"
    else:
        separator = _separator(body, quote)
    header = _commented_header(sample, separator, quote)
    comments: list[int] = []
    table = None
    if not is_wrapped:
        with suppress(ValueError, csv.Error):
            # A second file is written out again, beside its predictions.
            # Arrow would also go by the mark that the cells prove, and not by the user's.
            as_text = bool(known_names or options.decimal)
            edges, middle = bulk.split(content, encoding, separator, quote, progress, as_text)
            rows = _rows(lines_of(edges, encoding, silent), separator, quote, header, comments)
            table = grid.build(middle.renumbered(rows), options.header, known_names, middle=middle)
    if table is None:
        comments.clear()
        lines = lines_of(content, encoding, progress)
        lines = map(_unwrapped, lines) if is_wrapped else lines
        rows = _rows(lines, separator, quote, header, comments)
        table = grid.build(rows, options.header, known_names, pad=separator != " ")
    table.separator = separator
    if comments:
        table.notes.insert(0, f"Skipped {counted(len(comments), 'comment or marker line')}.")
    if separator != "," and len(table.columns) > 1:
        table.notes.insert(0, f"Columns are separated by {SEPARATORS.get(separator, separator)}.")
    return table


def _unwrapped(line: str) -> str:
    cell = _ONE_CELL.fullmatch(line)
    return cell[1].replace('""', '"') + "\n" if cell else line


def _spaced(line: str) -> str:
    return line.replace("\t", " ").strip(" \n") + "\n"


def _split(lines: list[str], separator: str, quote: str) -> list[list[str]]:
    source = map(_spaced, lines) if separator == " " else lines
    try:
        reader = csv.reader(source, delimiter=separator, quotechar=quote, skipinitialspace=True)
        return list(reader)
    except csv.Error:
        return []


def _quote(lines: list[str]) -> str:
    single = re.compile(r"(?:^|[,;\t ])'[^']*'(?:[,;\t ]|$)")
    quoting = sum(bool(single.search(line[:2000])) for line in lines)
    return "'" if quoting > len(lines) / 2 and not any('"' in line for line in lines) else '"'


def _separator(lines: list[str], quote: str) -> str:
    """The separator that gives rows of one length, filled with cells that look finished."""

    def score(separator: str) -> float:
        rows = _split(lines, separator, quote)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() < max(1, len(rows) / 4):
            return -1
        cells = [cell.strip() for row in rows[-30:] for cell in row[:40] if cell.strip()] or [""]
        words = [cell for cell in cells if not is_value(cell)]
        foreign = re.compile("[\t;|,]" if separator == " " else "[\t;|]")
        unfinished = sum(bool(foreign.search(word)) for word in words)
        regular = widths.most_common(1)[0][1] / len(rows)
        # Nearly any text splits at spaces, so they must win clearly.
        handicap = 0.02 if separator == " " else 0
        return regular - (0.25 * len(words) + 0.5 * unfinished) / len(cells) - handicap

    scores = {separator: score(separator) for separator in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > -1 else ","


def _commented_header(sample: list[str], separator: str, quote: str) -> str | None:
    """The last opening comment, if it has a word for each column, as numpy.savetxt writes it."""
    first = next((i for i, line in enumerate(sample) if not _NOT_A_ROW.match(line)), 0)
    if first == 0 or sample[first - 1][0] not in "#%":
        return None
    rows = _split([sample[first - 1].lstrip("#% "), sample[first]], separator, quote)
    fits = len(rows) == 2 and len(rows[0]) == len(rows[1]) > 1
    return sample[first - 1] if fits else None


def _rows(
    lines: Iterator[str], separator: str, quote: str, header: str | None, comments: list[int]
) -> Iterator[Row]:
    record: list[str] = []  # the lines of the row being read
    width = 0  # of the last row

    def feed() -> Iterator[str]:
        length = 0
        for number, line in enumerate(lines, 1):
            length = length + len(line) if record else len(line)
            if length > 2**20:
                limits.check_row(length)
            if not record and line[:1] in '#%`~s"\x1a-=+|' and _NOT_A_ROW.match(line[:2000]):
                if header is not None and line.rstrip("\n") == header:
                    line = line.lstrip("#% ")
                # "% fat,weight" is a header and "# 12,3.5" a row, but "# Source: lab" is neither.
                elif line[0] not in "#%" or not _could_be_row(line, separator, width):
                    comments.append(number)
                    line = "\n"
            record.append(_spaced(line) if separator == " " else line)
            yield record[-1]

    reader = csv.reader(feed(), delimiter=separator, quotechar=quote, skipinitialspace=True)
    try:
        for cells in reader:
            number = reader.line_num - len(record) + 1
            if len(record) > 1 or (cells and cells[-1].endswith("\n")):
                _check_quotes(record, separator, quote)
            record.clear()
            width = len(cells) or width
            yield number, cells
    except csv.Error as error:
        raise ValueError(
            f"Line {reader.line_num - len(record) + 1:,} opens a quote that is not closed "
            "properly, or has a cell of over 131,072 characters. Mend that line."
        ) from error


def _could_be_row(line: str, separator: str, width: int) -> bool:
    if separator == " " or separator not in line:
        return False
    # Above the table there is no width to go by, but prose puts a space after its commas.
    return line.count(separator) + 1 >= width if width else ", " not in line


def _check_quotes(record: list[str], separator: str, quote: str) -> None:
    """A stray quote swallows the rows after it, unless the quotes are checked strictly."""
    padding = re.compile(f"{quote} +(?={re.escape(separator)}|$)")
    lines = (padding.sub(quote, line) for line in record)
    rows = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    list(islice(rows, 1))
