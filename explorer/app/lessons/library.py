"""Finds the lessons: those of the package, then those in the teacher's folder."""

import codecs
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from explorer.app.lessons.lesson import Lesson, LessonError
from explorer.app.lessons.reader import read_lesson

FOLDER_VARIABLE = "ENSEMBLE_EXPLORER_LESSONS"
BUILT_IN = Path(__file__).parent / "texts"
MAX_BYTES = 200_000


@dataclass(frozen=True)
class Library:
    """``lessons`` go by their names in links. ``mistakes`` tell why a file was left out."""

    lessons: dict[str, Lesson]
    mistakes: list[str]


def load_library(folder: str | os.PathLike[str] | None = None) -> Library:
    """A teacher's lesson with the name of a built-in one takes its place."""
    library = _read_folder(BUILT_IN)
    if folder := folder or os.environ.get(FOLDER_VARIABLE):
        own = _read_folder(Path(folder))
        library = Library({**library.lessons, **own.lessons}, library.mistakes + own.mistakes)
    return library


def _read_folder(folder: Path) -> Library:
    library = Library({}, [])
    try:
        paths = sorted(filter(_is_lesson, folder.iterdir()), key=_order)
    except OSError as error:
        return Library({}, [f"The folder {folder.name} cannot be read: {error.strerror}."])
    for path in paths:
        # The number only orders the files, so that reordering them breaks no link.
        name = re.sub(r"^\d+[-_ ]+(?=.)", "", path.stem)
        try:
            if name in library.lessons:
                other = library.lessons[name].file
                raise LessonError(path.name, 1, f"{other} has the same name; rename one.")
            with path.open("rb") as file:
                library.lessons[name] = _read(file.read(MAX_BYTES + 1), path.name)
        except OSError as error:
            library.mistakes.append(f"{path.name} cannot be read: {error.strerror}.")
        except LessonError as error:
            library.mistakes.append(str(error))
    return library


def _is_lesson(path: Path) -> bool:
    set_aside = path.name.startswith((".", "_")) or path.stem.lower() == "readme"
    return path.suffix.lower() == ".md" and not set_aside


def _order(path: Path) -> tuple[float, str]:
    number = re.match(r"\d+", path.name)
    return float(number[0]) if number else float("inf"), path.name


@lru_cache(maxsize=256)
def _read(content: bytes, file: str) -> Lesson:
    """Keyed on the content, so that an edit shows at the next visit."""
    if len(content) > MAX_BYTES:
        raise LessonError(file, 1, f"a lesson is at most {MAX_BYTES // 1000} kB; split it.")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LessonError(file, line, "save the file with the encoding UTF-8.") from None
    return read_lesson(text, file)
