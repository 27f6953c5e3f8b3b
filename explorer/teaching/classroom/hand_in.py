"""Reads the files that students save on the published site, and merges them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.teaching.classroom.rows import Row
from explorer.teaching.classroom.store import AnswerStore
from explorer.teaching.classroom.students import HandIn, find_students
from explorer.teaching.lessons.question import printable

KIND = "Ensemble Explorer answers"
FORMAT = 1
MAX_BYTES = 5_000_000
_SQLITE = b"SQLite format 3\0"
_TEXTS = ("lesson", "title", "question", "answer", "first_answer", "time", "question_key")


@dataclass
class Merged:
    """``remarks`` name each file that was left out, and each doubt about whose a file is."""

    rows: list[Row] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    n_students: int = 0


def merge_answers(sources: Iterable[Path]) -> Merged:
    """Each student's latest answer to each question, from files, folders and rooms' stores."""
    merged = Merged()
    handed_in: list[HandIn] = []
    heard: list[Row] = []
    for path, label in _files(sources):
        try:
            rows = _read(path, label)
        except (ValueError, OSError) as error:
            merged.remarks.append(f"{label} is left out: {error}")
            continue
        merged.files.append(path)
        if not rows:
            merged.remarks.append(f"{label} holds no answers.")
        elif rows[0].file:
            handed_in.append(HandIn(rows[0].file, rows[0].browser, rows[0].name, rows))
        else:
            heard += rows
    students, doubts = find_students(handed_in, heard)
    merged.rows = [row for student in students for row in student.answers()]
    merged.remarks += doubts
    merged.n_students = len(students)
    return merged


def _files(sources: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """A course platform may give each student a folder, so that is part of a file's label."""
    for source in dict.fromkeys(sources):
        if not source.is_dir():
            yield source, source.as_posix()
            continue
        for path in sorted(filter(Path.is_file, source.rglob("*"))):
            inner = path.relative_to(source)
            if not any(part.startswith(".") for part in inner.parts):
                yield path, inner.as_posix()


def _read(path: Path, label: str) -> list[Row]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if content.startswith(_SQLITE):
        return AnswerStore(path).rows()
    if content.startswith(b"PK\3\4"):
        raise ValueError("it is an archive or a document. Unpack it, and name the folder.")
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB.")
    try:
        saved = json.loads(content)
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or saved.get("kind") != KIND:
        raise ValueError('it is not a whole file from "Save my answers".')
    if saved.get("format") != FORMAT:
        version = str(saved.get("format"))[:10]
        raise ValueError(f"it has format {version}, and this release reads format {FORMAT}.")
    whose = {name: printable(_field(saved, name, str)) for name in ("browser", "name")}
    return [
        Row(
            step=_field(answer, "step", int),
            correct=_field(answer, "correct", bool | None),
            file=printable(label),
            **{name: printable(_field(answer, name, str)) for name in _TEXTS},
            **whose,
        )
        for answer in _field(saved, "answers", list)
    ]


def _field(record: object, name: str, kind: Any) -> Any:
    if not (isinstance(record, dict) and name in record and isinstance(record[name], kind)):
        raise ValueError(f'its "{name}" is missing or damaged. Ask for the file again.')
    return record[name]
