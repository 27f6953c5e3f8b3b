"""What every format is read into, before its cells are given a meaning."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any


class AmbiguousTable(ValueError):
    """A file can be read in several ways, and only its owner knows which is right.

    Attributes
    ----------
    question : str
        What is unclear.
    option : str
        The keyword of `read_table` that settles it.
    choices : dict
        Each reading in words, and the value of `option` that selects it.

    Examples
    --------
    >>> from explorer import read_table
    >>> try:
    ...     read_table(b"income;y\\n1,250;a\\n980;b\\n")
    ... except AmbiguousTable as error:
    ...     error.option, list(error.choices.values())
    ('decimal', ['.', ','])
    """

    def __init__(self, question: str, option: str, choices: dict[str, Any]) -> None:
        super().__init__(question, option, choices)
        self.question = question
        self.option = option
        self.choices = choices

    def __str__(self) -> str:
        ways = (f"{self.option}={value!r} ({label})" for label, value in self.choices.items())
        return f"{self.question} Pass {' or '.join(ways)}."


@dataclass(frozen=True)
class Options:
    """How to read a file. None leaves the decision to the reader."""

    separator: str | None = None
    decimal: str | None = None
    header: bool | int | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    day_first: bool | None = None
    missing: Any = None  # kept as a tuple of texts

    def __post_init__(self) -> None:
        if self.missing is not None:
            given = [self.missing] if isinstance(self.missing, str | Real) else self.missing
            if isinstance(self.missing, bool | dict) or not isinstance(given, Iterable):
                raise ValueError(
                    "missing must list the cells that are gaps, such as ['?', -999], or [] for "
                    f"empty cells alone; got {self.missing!r}."
                )
            texts = [str(cell).strip() for cell in given]
            object.__setattr__(self, "missing", tuple(text for text in texts if text))
        if self.separator in ("\\t", "tab"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(
                "separator must be one character, such as ',' or ' ' for any white space; "
                f"got {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ','; got {self.decimal!r}.")
        header = self.header
        if not (header is None or header is False or (isinstance(header, int) and header >= 1)):
            raise ValueError(
                f"header must be True, False or the header's line number, from 1; got {header!r}."
            )
        if self.day_first not in (None, True, False):
            raise ValueError(f"day_first must be True or False; got {self.day_first!r}.")


@dataclass
class RawTable:
    """Named columns: Arrow arrays of text, Series from a format that has types, or `Numerals`."""

    columns: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    format: str = "text"
    separator: str | None = None
    has_header: bool = True
    target: str | None = None  # where the format itself says which column it is
    indexes: set[str] = field(default_factory=set)  # columns that were a saved index
    unnamed: set[str] = field(default_factory=set)  # columns under a blank header cell
    kinds: dict[str, str] = field(default_factory=dict)  # where the format declares them
    habits: dict[str, Any] = field(default_factory=dict)  # declared decimal marks and date formats
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None


def clean_names(names: Iterable[object]) -> list[str]:
    """Distinct names without stray spaces. A column without a name is called x1, x2, ..."""
    tidy = [" ".join(unicodedata.normalize("NFC", str(name)).split()) for name in names]
    given = set(tidy)
    if "" not in given and len(given) == len(tidy):
        return tidy
    taken: dict[str, int] = {}
    for position, name in enumerate(tidy):
        unique = stem = name or f"x{position + 1}"
        while unique in taken or (unique != name and unique in given):
            taken[stem] = taken.get(stem, 1) + 1
            unique = f"{stem} ({taken[stem]})"
        taken.setdefault(unique, 1)
        tidy[position] = unique
    return tidy


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
