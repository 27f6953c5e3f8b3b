"""The record of finished cells, from which an interrupted study resumes.

It is a text file of JSON lines, only ever appended to. Each line holds the format's version, a
cell's whole key and its outcome, so cells of different settings can share a file and never meet.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path

from explorer.studies.cells import Key, Outcome
from explorer.utils.writing import cannot_write

FORMAT = 1
_MEASURES = [field.name for field in fields(Outcome)]  # a line may hold more


def read_journal(path: Path) -> dict[Key, Outcome]:
    """The saved cells. A line that an interruption cut short is passed over, and so redone."""
    cells = {}
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            entry = json.loads(line)
            written_as = entry["format"]
            if written_as == FORMAT:
                saved = {**entry["outcome"]}
                known = {name: saved[name] for name in _MEASURES if name in saved}
                cells[Key(**entry["key"])] = Outcome(**known)
        except (ValueError, TypeError, KeyError):
            continue
        if written_as != FORMAT:
            raise ValueError(
                f"{path} has format {written_as}, and this release reads format {FORMAT}. "
                "Upgrade ensemble-explorer, or choose another folder."
            )
    return cells


def append_journal(path: Path, cells: Mapping[Key, Outcome]) -> None:
    """Save the cells that worked. Failed ones are tried again by the next run."""
    # A line starts with its break, so that it never continues one that was cut short.
    lines = (
        "\n" + json.dumps({"format": FORMAT, "key": asdict(key), "outcome": _measured(outcome)})
        for key, outcome in cells.items()
        if not outcome.failure
    )
    try:
        with path.open("ab") as journal:
            journal.write("".join(lines).encode())
    except OSError as error:
        raise cannot_write(path, error) from error


def _measured(outcome: Outcome) -> dict[str, object]:
    """JSON has no NaN."""
    values = asdict(outcome).items()
    return {name: v for name, v in values if not (isinstance(v, float) and math.isnan(v))}
