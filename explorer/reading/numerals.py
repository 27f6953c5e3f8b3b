"""Numbers as people write them: 1.234,5 or 1 234.5, (12), 12-, $5, 5 % and 12 kg."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer.reading.cells import NO_NUMBER, Cells, mask, matching

_CURRENCY = r"(?:US|R|C|A)?\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF"
_LETTER = r"[^ -@[-`{-~]"  # with all signs beyond ASCII: \pL is slow to compile
_PARTS = (
    rf"^(?P<open>\()?(?P<sign>[-+])? ?(?P<prefix>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    rf"(?P<minus>-)? ?(?P<unit>(?:[%$]|{_LETTER}(?:{_LETTER}|/){{0,7}})[23]?)?(?P<close>\))?$"
)


def _style(decimal: str, thousands: str) -> str:
    western = rf"\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    indian = rf"\d?(?:[{thousands}]\d\d)+,\d{{3}}"
    # Some programs write zero as 0,000 among thousands, so it proves neither mark.
    whole = rf"\d+|0[{thousands}]000|[1-9](?:{western})"
    if decimal == ".":
        whole += f"|[1-9](?:{indian})"
    return rf"(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


# What statistics offices put after a number: p for provisional, e for estimated, a footnote's mark.
FLAG = r"(?: (?:[bcdefprsuz]{1,3}|[EPR])| ?(?:\*{1,3}|[†‡]|[(\[][A-Za-z][)\]]))"
_SYNONYMS = {"€": "eur", "$": "usd", "us$": "usd", "£": "gbp"}
_STYLES = {".": _style(".", ","), ",": _style(",", ".")}
GAPS = pa.array(
    list({form for word in NO_NUMBER for form in (word, word.upper(), word.title())} | {"NaN"}),
    pa.large_string(),
)
LARGEST = 1e300
_SAMPLE = 50
_WITHOUT_UNIT = 0.25  # bare numbers, for each one with the unit
# The k of "12k" among plain numbers changes the value, so it cannot be dropped.
_MULTIPLE = re.compile(r"(?i).?(?:[kmb]|bn|mn|mm|mio|mrd|tsd|mil|million|billion|lakhs?|cr|crore)")
_NULL = pa.scalar(None, pa.large_string())


@dataclass(frozen=True)
class Numerals:
    """A column's distinct values read with each decimal mark; NaN where that fails.

    A mark that the column has ruled out may have no reading. Without `cells`, there is one
    reading for each row, and NaN stands for nothing but gaps.
    """

    cells: Cells | None
    readings: dict[str, np.ndarray]
    unit: str
    grouped: bool
    flagged: str = ""  # a value whose flag was dropped

    @cached_property
    def parsed(self) -> np.ndarray:
        return ~reduce(np.logical_and, map(np.isnan, self.readings.values()))

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some value proves."""
        if len(self.readings) == 1:
            return set(self.readings)
        return {
            mark for mark in ".," if (self.parsed & np.isnan(self.readings[_other(mark)])).any()
        }

    @cached_property
    def unclear(self) -> str | None:
        """A value that the two marks read differently, such as 1,234."""
        if self.cells is None or len(self.readings) == 1:
            return None
        differ = np.flatnonzero(np.abs(self.readings["."] - self.readings[","]) > 0)
        return self.cells.values[int(differ[0])].as_py() if len(differ) else None

    def values(self, decimal: str) -> np.ndarray:
        preferred = self.readings[decimal]
        if len(self.readings) == 1:
            return preferred
        return np.where(np.isnan(preferred), self.readings[_other(decimal)], preferred)


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def plain_numerals(column: pa.Array) -> Numerals | None:
    """The quick way, for numbers with at most one mark and nothing else; otherwise None."""
    # A failing cast visits every cell, so a sample goes first. It mostly proves the mark too.
    sample = None
    if len(column) > _SAMPLE:
        sample = plain_numerals(column[:_SAMPLE])
        if sample is None:
            return None
    proven = sample.marks if sample else set()
    known = column
    mark = "."
    # Looking for gaps takes as long as the cast, which fails if there are any.
    numbers = _cast(column) if sample and "," not in proven and sample.parsed.all() else None
    if numbers is None:
        known = pc.if_else(pc.is_in(column, GAPS), _NULL, column)
        numbers = None if "," in proven else _cast(known)
    if numbers is None and not _contains(known, ".").any():
        mark = ","
        numbers = _cast(pc.replace_substring(known, ",", "."))
    if numbers is None:
        return None
    cells = Cells(np.arange(len(column), dtype=np.int32), column)
    if proven:
        return Numerals(cells, {mark: numbers}, unit="", grouped=False)
    has_mark = ord(mark) in known.buffers()[2].to_pybytes()
    if not has_mark and not (np.abs(numbers) >= 2**53).any():
        return Numerals(cells, {".": numbers, ",": numbers}, unit="", grouped=False)
    place = pc.find_substring(known, mark).fill_null(-1).to_numpy()
    size = np.abs(numbers)
    if (size >= 2**53).any() and (place < 0).all():
        return None
    # Three digits after the mark and at most three before it could also be thousands.
    could_be_whole = (size == 0) | ((size >= 1) & (size < 1000))
    grouping = (pc.binary_length(column).to_numpy() - place == 4) & could_be_whole
    if (grouping & (place >= 0)).any():
        grouping &= ~_contains(known, "e") & ~_contains(known, "E")
    other = np.where(place < 0, numbers, np.where(grouping, np.round(numbers * 1000), np.nan))
    return Numerals(cells, {mark: numbers, _other(mark): other}, unit="", grouped=False)


def _cast(texts: pa.Array) -> np.ndarray | None:
    try:
        numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return np.where(np.abs(numbers) < LARGEST, numbers, np.nan)


def _contains(texts: pa.Array, character: str) -> np.ndarray:
    return pc.find_substring(texts, character).fill_null(-1).to_numpy() >= 0


def is_sign(unit: str) -> bool:
    """Whether a unit may be left off some numbers of its column."""
    return re.fullmatch(f"%|{_CURRENCY}", unit) is not None


def is_same_unit(one: str, other: str) -> bool:
    return len({_SYNONYMS.get(unit.lower(), unit.lower()) for unit in (one, other)}) == 1


def read_numerals(cells: Cells, known_unit: str | None = None) -> Numerals:
    """`known_unit` is the column's in the training table, where "" says that it had none."""
    texts, flagged = _without_flags(_in_ascii(cells.values), known_unit)
    parts = pc.extract_regex(texts, _PARTS)
    part = {field.name: parts.field(field.name).fill_null("") for field in parts.type}

    def has(name: str, text: str) -> np.ndarray:
        return mask(pc.equal(part[name], text))

    bracketed = has("open", "(") | has("inner", "(")
    valid = mask(parts.is_valid()) & (bracketed == has("close", ")"))
    negative = bracketed | has("sign", "-") | has("inner", "-") | has("minus", "-")
    units = pc.binary_join_element_wise(
        part["prefix"], part["unit"], pa.scalar("", parts.type[0].type)
    )
    is_zero = matching(part["digits"], r"[0.,]+")
    unit, fits = _common_unit(units, valid, is_zero, cells.counts, known_unit)
    divisor = np.where(negative, -1.0, 1.0) * np.where(has("unit", "%"), 100, 1)

    readings = {}
    for decimal, pattern in _STYLES.items():
        readable = valid & fits & matching(part["digits"], pattern)
        digits = part["digits"].filter(readable)
        digits = pc.replace_substring_regex(digits, f"[{_other(decimal)}' ]", "")
        numbers = np.full(len(readable), np.nan)
        numbers[readable] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
        readings[decimal] = np.where(np.isfinite(numbers), numbers / divisor, np.nan)
    grouped = matching(part["digits"], r".*(?:[' ]|[.,].*[.,]).*")
    return Numerals(cells, readings, unit, bool((grouped & valid).any()), flagged)


def _without_flags(texts: pa.Array, known_unit: str | None) -> tuple[pa.Array, str]:
    """Letters are flags beside bare numbers. On every number, or beside 5 m, they are units."""
    flagged = matching(texts, rf".*\d%?{FLAG}")
    if known_unit not in (None, "", "%") or not flagged.any():
        return texts, ""
    others = texts.filter(~flagged)
    has_bare = known_unit is not None or matching(others, r".*\d%?").any()
    is_no_unit = has_bare or matching(texts, r".*\d [pe]").any()
    if not is_no_unit or matching(others, r"[-+]?[\d.,]+ [A-Za-z]{1,3}").any():
        return texts, ""
    bare = pc.replace_substring_regex(texts, rf"(\d%?){FLAG}$", r"\1")
    return bare, texts.filter(flagged)[0].as_py()


def _common_unit(
    units: pa.Array, valid: np.ndarray, is_zero: np.ndarray, counts: np.ndarray, known: str | None
) -> tuple[str, np.ndarray]:
    """The column's one unit, and the values that agree with it."""
    bare = mask(pc.equal(units, ""))
    found = units.filter(valid & ~bare).unique()
    if len(found) != 1:
        return "", bare
    unit = found[0].as_py()
    # Zero is the same in every unit, and a few cells may have lost theirs.
    without, beside = (counts[valid & ~is_zero & side].sum() for side in (bare, ~bare))
    is_usual = without <= _WITHOUT_UNIT * beside and not _MULTIPLE.fullmatch(unit)
    if known or is_sign(unit) or is_usual or not without:
        return unit, np.ones_like(bare)
    return "", bare


def _in_ascii(values: pa.Array) -> pa.Array:
    unusual = pc.invert(pc.string_is_ascii(values))
    if not pc.any(unusual).as_py():
        return values
    signs = str.maketrans("−–’", "--'")
    plain = []
    for text in pc.utf8_slice_codeunits(values.filter(unusual), 0, 100).to_pylist():
        normal = unicodedata.normalize("NFKC", text)
        # Normalising can make a text 18 times as long, but not a number.
        plain.append(normal.translate(signs) if len(normal) < 60 else "")
    return pc.replace_with_mask(values, unusual, pa.array(plain, values.type))
