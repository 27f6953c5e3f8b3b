"""How a study read a user's table, so that the same table can be read again."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from explorer.datasets import Dataset
from explorer.reading.raw import Options

_KEYWORDS = {"target", "task", "use", "ignore", *(option.name for option in fields(Options))}
_SWITCHES = ("header", "day_first")


@dataclass(frozen=True)
class Reading:
    """The table is ``read_table(file, **keywords)``, sampled to ``max_rows`` for each split."""

    file: str
    keywords: dict[str, Any]
    max_rows: int | None = None

    @classmethod
    def of(cls, data: Dataset) -> Self | None:
        """None for a table that `read_table` did not make."""
        if not data.read_with:
            return None
        keywords = {
            name: list(v) if isinstance(v, tuple) else v for name, v in data.read_with.items()
        }
        return cls(data.name, keywords, len(data.y) if data.is_sample else None)

    def to_text(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Anyone can write the text, and it goes into exported programs, so it is checked."""
        try:
            reading = cls(**json.loads(text))
        except (ValueError, TypeError, RecursionError):
            raise ValueError("it is not the JSON that a study writes") from None
        keywords, max_rows = reading.keywords, reading.max_rows
        if not (isinstance(reading.file, str) and isinstance(keywords, dict)):
            raise ValueError("it needs a file's name and keywords")
        if max_rows is not None and not (isinstance(max_rows, int) and max_rows > 0):
            raise ValueError("max_rows is not a number of rows")
        for name, value in keywords.items():
            is_list = isinstance(value, list) and all(isinstance(part, str) for part in value)
            if name not in _KEYWORDS or not (is_list or isinstance(value, str | int)):
                raise ValueError(f"the keyword {name[:40]!r} is unknown, or has an odd value")
        return reading

    def flags(self) -> list[str] | None:
        """The same for the ``study`` command, or None where it has no flag that can say it."""
        words = []
        for name, value in self.keywords.items():
            flag = name.replace("_", "-")
            if name == "task":
                continue  # the study decides it
            if name in _SWITCHES and isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            elif isinstance(value, str):
                words += [f"--{flag}", r"\t" if (name, value) == ("separator", "\t") else value]
            elif isinstance(value, list) and not any("," in part for part in value):
                words += [f"--{flag}", ",".join(value)]
            else:
                return None
        return words if self.max_rows is None else [*words, "--max-rows", str(self.max_rows)]
