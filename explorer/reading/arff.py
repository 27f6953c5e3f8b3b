"""Read Weka's ARFF. SciPy's reader takes neither string columns nor sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.reading import limits
from explorer.reading.cells import MISSING, level_key
from explorer.reading.dataset import quoted
from explorer.reading.grid import to_columns
from explorer.reading.raw import RawTable, clean_names, counted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_FIELD = re.compile(rf"(?:^|,)\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,]*)")
_WORD = re.compile(rf"{_QUOTED}|\S+")
# A quote opens only at the start of a value, so the one in it's does not.
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+")
_BRACED = re.compile(rf"\{{((?:(?<![^\s,{{])(?:{_QUOTED})|[^}}])*+)")
_WEIGHT = re.compile(r"(?:,|\s|(?<=\}))\{\s*[\d.eE+-]+\s*\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"numeric": "number", "real": "number", "integer": "number"}
_KINDS |= {"string": "category", "date": "date"}
# Java's date fields in strptime's terms.
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A"}
_DATE_FIELDS |= {"E": "%a", "M": "%m", "d": "%d", "D": "%j", "H": "%H", "h": "%I", "m": "%M"}
_DATE_FIELDS |= {"s": "%S", "S": "%f", "a": "%p", "z": "%Z", "Z": "%z", "X": "%z"}


@dataclass
class _Attribute:
    kind: str | None
    levels: list[str] = field(default_factory=list)
    habit: str | None = None


def is_arff(head: str) -> bool:
    lines = (line.strip() for line in head.split("\n", 10_000))
    first = next((line for line in lines if line and line[0] != "%"), "")
    return re.match(r"@(relation|attribute)\s", first + " ", re.IGNORECASE) is not None


def read(lines: Iterator[str]) -> RawTable:
    stripped = ((number, line.strip()) for number, line in enumerate(lines, 1))
    content = ((number, line) for number, line in stripped if line and line[0] != "%")
    attributes = _attributes(content)
    rows = _Rows(list(attributes.values()))
    columns = to_columns((rows.cells(*line) for line in content), len(attributes))
    table = RawTable({}, ["Read as ARFF."], format="arff", target=list(attributes)[-1])
    for (name, attribute), column in zip(attributes.items(), columns, strict=True):
        if attribute.levels:
            table.columns[name] = _nominal(name, column, attribute.levels, table.notes)
        else:
            table.columns[name] = column.fill_null("")
        if attribute.kind:
            table.kinds[name] = attribute.kind
        if attribute.habit:
            table.habits[name] = attribute.habit
    if rows.weighted:
        table.notes.append(
            f"The file gives a weight to {counted(rows.weighted, 'row')}. Weights are not used: "
            "every row counts once."
        )
    return table


def _attributes(content: Iterator[tuple[int, str]]) -> dict[str, _Attribute]:
    names = []
    attributes = []
    n_levels = 0
    for number, line in content:
        if match := _ATTRIBUTE.match(line):
            if match[2].lower().startswith("relational"):
                raise ValueError(f"Line {number} declares a relational column, which is no table.")
            names.append(_unquoted(match[1]))
            attributes.append(_declared(match[2]))
            n_levels += len(attributes[-1].levels)
            limits.check_shape(1, len(names))
            limits.check_shape(n_levels // 2, 1)
        elif line.lower().startswith("@data") and names:
            return dict(zip(clean_names(names), attributes, strict=True))
    raise ValueError("The ARFF file needs @attribute lines and then a @data line.")


def _declared(text: str) -> _Attribute:
    if braced := _BRACED.match(text):
        return _Attribute(None, [_unquoted(level) for level in _fields(braced[1].strip())])
    word, *rest = _without_comment(text).split(None, 1) or [""]
    kind = _KINDS.get(word.lower().partition("[")[0])
    if kind == "date" and rest:
        return _Attribute(kind, habit=_date_format(_unquoted(rest[0])))
    return _Attribute(kind, habit="." if kind == "number" else None)


def _date_format(java: str) -> str | None:
    """None for a pattern that strptime cannot follow, whose dates are then read as any others."""
    parts = []
    for match in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", java[:100]):
        part = (match[1] or match[0]).replace("%", "%%")
        if match[2]:
            part = _DATE_FIELDS.get(match[0]) or _DATE_FIELDS.get(match[2], "")
            if not part or part in parts:
                return None
        parts.append(part)
    return "".join(parts)


def _without_comment(line: str) -> str:
    before = _BEFORE_COMMENT.match(line) if "%" in line else None
    return before[0].rstrip() if before else line


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "'\"":
        return text
    if "\\" not in text:
        return text[1:-1]
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text[1:-1])


def _fields(text: str) -> list[str]:
    """Values with their quotes, between commas or else between spaces."""
    found = _FIELD.findall(text) if "'" in text or '"' in text else text.split(",")
    return found if len(found) > 1 else _WORD.findall(text)


class _Rows:
    """Splits the lines of data. A gap is None, since a quoted '?' may be a declared level."""

    def __init__(self, attributes: list[_Attribute]) -> None:
        self.weighted = 0
        # A sparse row omits each zero, and each first level of a nominal column.
        self._omitted = [each.levels[0] if each.levels else "0" for each in attributes]
        self._percent_levels = {level for level in attributes[-1].levels if "%" in level}

    def cells(self, number: int, line: str) -> list[str | None]:
        text = self._data(line)
        if text[-1:] == "}":
            text, weights = _WEIGHT.subn("", text)
            text = text.rstrip().removesuffix(",") if weights else text
            self.weighted += weights
        fields = self._sparse(number, text) if text[:1] == "{" else _fields(text)
        if len(fields) != len(self._omitted):
            raise ValueError(
                f"Line {number:,} has {counted(len(fields), 'value')}, but the ARFF header "
                f"declares {len(self._omitted):,}. Mend that line."
            )
        if "'" not in text and '"' not in text and "?" not in text:
            return list(fields)
        return [None if cell.strip() == "?" else _unquoted(cell) for cell in fields]

    def _data(self, line: str) -> str:
        """The line up to its comment. Lax writers leave the % of a value unquoted."""
        text = _without_comment(line)
        if text == line or line[0] == "{":
            return text
        last = next(islice(_FIELD.finditer(line), len(self._omitted) - 1, None), None)
        if last is None or line[len(text)].isspace() or text.endswith("}"):
            return text
        start = last.start(1)
        level = max(filter(line[start:].startswith, self._percent_levels), key=len, default="")
        return line[:start] + level + _without_comment(line[start + len(level) :])

    def _sparse(self, number: int, text: str) -> list[str]:
        fields = self._omitted.copy()
        for entry in filter(None, _FIELD.findall(text.strip("{} "))):
            index, *value = entry.split(None, 1)
            if not (index.isdecimal() and int(index) < len(fields) and value):
                raise ValueError(f"Line {number:,} has {entry[:40]!r}, not a column and its value.")
            fields[int(index)] = value[0]
        return fields


def _nominal(name: str, column: pa.Array, levels: list[str], notes: list[str]) -> pd.Series:
    """Only declared levels, so that a slip in one row makes no class."""
    encoded = column.dictionary_encode()
    written = encoded.dictionary.to_pylist()
    exact = {level.strip() for level in levels}
    strays = [text for text in written if text not in exact]
    alike = {level_key(level): level.strip() for level in levels} if strays else {}
    meant = [text if text in exact else alike.get(level_key(text)) for text in written]
    lost = [text for text in strays if level_key(text) not in alike and text.lower() not in MISSING]
    if lost:
        notes.append(f"Not declared for {quoted([name])}, so read as missing: {quoted(lost, 4)}.")
    distinct = pa.array(meant, pa.large_string()).dictionary_encode()
    codes = pc.take(distinct.indices, encoded.indices)
    return pd.Series(pa.DictionaryArray.from_arrays(codes, distinct.dictionary).to_pandas())
