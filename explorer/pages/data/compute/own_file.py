"""A visitor's file with their choices about it, and the dataset that follows from them."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any
from urllib.parse import quote

from explorer.datasets import Dataset
from explorer.pages.computing.settings import Upload
from explorer.reading.raw import Options
from explorer.reading.reader import parse_table
from explorer.reading.table import Table
from explorer.utils.progress import Progress, silent

_FILE_OPTIONS = {option.name for option in fields(Options)}

_LONGEST_READING = 3000
_TEXTS = {"target", "task", "separator", "decimal", "encoding"}
_LISTS = {"use", "ignore", "missing"}
# Python also has codecs that are no character sets, and some of them are very slow.
_ENCODING = re.compile("(?i)utf|cp|iso|latin|mac|windows|gb|big5|koi|euc|shift|ascii")


def reading_text(data: Dataset) -> str:
    """The choices with which a table was read, for its link. Servers refuse a long address."""
    for left_out in ((), ("use", "ignore")):
        choices = {key: value for key, value in data.read_with.items() if key not in left_out}
        text = json.dumps(choices, separators=(",", ":"), ensure_ascii=False, default=str)
        if len(quote(text)) <= _LONGEST_READING:
            return text
    return "{}"


def _choices(reading: str) -> dict[str, Any]:
    """Those choices in a link that make sense. Anyone can write a link."""
    try:
        given = dict(json.loads(reading[:_LONGEST_READING]))
    except (ValueError, TypeError, RecursionError):
        return {}
    choices = {}
    for key, value in given.items():
        if key in _LISTS:
            is_fit = isinstance(value, list) and all(isinstance(text, str) for text in value)
        else:
            kind = str if key in _TEXTS else str | int
            is_fit = key in _TEXTS | _FILE_OPTIONS and isinstance(value, kind)
        if is_fit and (key != "encoding" or _ENCODING.match(value)):
            with suppress(ValueError):
                Options(**{key: value} if key in _FILE_OPTIONS else {})
                choices[key] = tuple(value) if key in _LISTS else value
    return choices


@dataclass(frozen=True, eq=False)
class OwnFile:
    """After `read` it has an ``upload`` or a ``problem``, and a ``table`` if it could be parsed."""

    name: str
    content: bytes = field(repr=False)
    options: Options = field(default_factory=Options)
    target: str | None = None
    task: str | None = None
    use: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    table: Table | None = None
    upload: Upload | None = None
    problem: ValueError | None = None

    def changed(self, **choices: Any) -> "OwnFile":
        """With other choices, to be read again. Only a file option makes it parse again."""
        if choices.keys() <= _FILE_OPTIONS:
            choices = {"options": replace(self.options, **choices), "table": None}
        elif "target" in choices:
            choices["task"] = None
        return replace(self, upload=None, problem=None, **choices)

    def read(self, progress: Progress = silent) -> "OwnFile":
        file = self
        try:
            table = self.table or parse_table(
                self.content, self.options, name=self.name, progress=progress
            )
            # Another sheet or separator gives other columns, and choices about the old ones lapse.
            lapsed = self.target is not None and self.target not in table.profiles
            file = replace(
                self,
                table=table,
                target=None if lapsed else self.target,
                task=None if lapsed else self.task,
                use=tuple(name for name in self.use if name in table.profiles),
                ignore=tuple(name for name in self.ignore if name in table.profiles),
            )
            data = table.dataset(file.target, file.task, file.use, file.ignore)
        except ValueError as problem:
            # Its traceback would keep every half-read column alive.
            return replace(file, problem=problem.with_traceback(None))
        except MemoryError:
            advice = "The computer has too little memory for it. Use a part of it."
            return replace(self, problem=ValueError(advice))
        progress(1.0, "Finishing")
        data.fingerprint  # noqa: B018 (computed here, so that the event loop never has to)
        return replace(file, upload=Upload(data))

    def read_as_linked(
        self, name: str, fingerprint: str, reading: str, progress: Progress = silent
    ) -> "OwnFile":
        """With a link's choices, if it is the link's table or a usable file of the same name."""
        choices = _choices(reading)
        options = Options(**{key: choices.pop(key) for key in _FILE_OPTIONS & choices.keys()})
        linked = replace(self, options=options, **choices).read(progress)
        if linked.upload and (self.name == name or linked.upload.data.fingerprint == fingerprint):
            return linked
        return replace(self, table=linked.table if options == self.options else None).read(progress)

    @property
    def target_column(self) -> str | None:
        return self.target or (self.table.target if self.table else None)

    @property
    def aside(self) -> list[str]:
        """The columns that are neither features nor the target."""
        profiles = self.table.profiles if self.table else {}
        return [
            name
            for name, column in profiles.items()
            if name != self.target_column
            and (name in self.ignore or (column.is_set_aside and name not in self.use))
        ]

    def choices_for(self, aside: list[str]) -> dict[str, tuple[str, ...]]:
        """The ``use`` and ``ignore`` that set exactly these columns aside."""
        profiles = self.table.profiles if self.table else {}
        unfit = [
            name for name in profiles if profiles[name].is_set_aside and name != self.target_column
        ]
        return {
            "use": tuple(name for name in unfit if name not in aside),
            "ignore": tuple(name for name in aside if name not in unfit),
        }
