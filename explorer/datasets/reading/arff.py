"""Read Weka's ARFF. SciPy's reader takes neither string columns nor sparse rows."""

import re
from collections.abc import Iterator

import pandas as pd
import pyarrow.compute as pc

from explorer.datasets import limits
from explorer.datasets.reading.grid import to_columns
from explorer.datasets.reading.raw import RawTable, clean_names, counted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|,)\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,]*)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(head: str) -> bool:
    lines = (line.strip() for line in head.split("\n"))
    first = next((line for line in lines if line and line[0] != "%"), "")
    return re.match(r"@(relation|attribute)\s", first + " ", re.IGNORECASE) is not None


def read(lines: Iterator[str]) -> RawTable:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, 1))
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    names, kinds = _attributes(content)
    # A sparse row omits each zero, and each first level of a nominal column.
    omitted = [_values(kind.strip("{} "))[0] if kind[0] == "{" else "0" for kind in kinds]
    columns = to_columns((_row(*line, omitted) for line in content), len(names))
    table = RawTable({}, ["Read as ARFF."], format="arff", target=names[-1])
    for name, kind, column in zip(names, kinds, columns, strict=True):
        if kind[0] == "{":
            levels = pc.if_else(pc.equal(column, "?"), None, column).dictionary_encode()
            table.columns[name] = pd.Series(levels.to_pandas())
        else:
            table.columns[name] = column
    return table


def _attributes(content: Iterator[tuple[int, str]]) -> tuple[list[str], list[str]]:
    names, kinds = [], []
    for number, line in content:
        if match := _ATTRIBUTE.match(line):
            if match[2].lower().startswith("relational"):
                raise ValueError(f"Line {number} declares a relational column, which is no table.")
            names.append(_unquoted(match[1]))
            kinds.append(match[2])
            limits.check_shape(1, len(names))
        elif line.lower().startswith("@data") and names:
            return clean_names(names), kinds
    raise ValueError("The ARFF file needs @attribute lines and then a @data line.")


def _unquoted(field: str) -> str:
    field = field.strip()
    if len(field) < 2 or field[0] != field[-1] or field[0] not in "'\"":
        return field
    if "\\" not in field:
        return field[1:-1]
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), field[1:-1])


def _values(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return text.partition(" %")[0].split(",")
    return [_unquoted(field) for field in _FIELD.findall(text)]


def _row(number: int, line: str, omitted: list[str]) -> list[str]:
    if line[-1] == "}":
        line = _WEIGHT.sub("", line)
    if line[0] == "{":
        cells = omitted.copy()
        for entry in filter(None, _FIELD.findall(line.strip("{} "))):
            index, *value = entry.split(None, 1)
            if not (index.isdecimal() and int(index) < len(cells) and value):
                raise ValueError(f"Line {number:,} has {entry[:40]!r}, not a column and its value.")
            cells[int(index)] = _unquoted(value[0])
        return cells
    cells = _values(line)
    if len(cells) == 1:
        cells = [_unquoted(word) for word in _WORD.findall(line)]
    if len(cells) != len(omitted):
        raise ValueError(
            f"Line {number:,} has {counted(len(cells), 'value')}, but the ARFF header declares "
            f"{len(omitted):,}. Mend that line."
        )
    return cells
