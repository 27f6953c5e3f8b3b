"""Finds the lessons: those of the package, then those in the teacher's folder."""

import codecs
import logging
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from threading import Lock

from cachetools import LRUCache

from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.lesson import Lesson, LessonError
from explorer.teaching.lessons.reader import read_lesson

FOLDER_VARIABLE = "ENSEMBLE_EXPLORER_LESSONS"
BUILT_IN = Path(__file__).parent / "texts"
COURSES = {"Ensembles": BUILT_IN / "ensembles", "The two papers": BUILT_IN / "papers"}
"""The built-in courses, each of which leads into the next, and their folders."""
OTHER_LESSONS = "More lessons"
MAX_BYTES = 200_000
TOLD: set[str] = set()
"""The mistakes that whoever runs this process has heard of."""
_READ: LRUCache = LRUCache(256)
_READING = Lock()
_STAND_IN = """---
format: 1
title: A mistake
page: majority
---
## This lesson cannot be opened
Its file has a mistake. The other lessons work.
### Explain
Reload this page once the file is corrected.
"""


@dataclass(frozen=True)
class Library:
    """``lessons`` go by their names in links, and ``own`` are the teacher's among them.

    ``broken`` tells, under the same names, why a file was left out. ``readable`` holds those of
    its steps that can run, in which further mistakes may show.
    """

    lessons: dict[str, Lesson] = field(default_factory=dict)
    own: list[str] = field(default_factory=list)
    broken: dict[str, list[str]] = field(default_factory=dict)
    readable: dict[str, Lesson] = field(default_factory=dict)

    @property
    def to_check(self) -> list[tuple[str, Lesson]]:
        """All of the teacher's that can be run to look for mistakes, with its name."""
        return [*((name, self.lessons[name]) for name in self.own), *self.readable.items()]

    @property
    def mistakes(self) -> list[str]:
        return [mistake for mistakes in self.broken.values() for mistake in mistakes]


def load_library(folder: str | os.PathLike[str] | None = None) -> Library:
    """A teacher's lesson with the name of a built-in one takes its place."""
    library = Library()
    for course in map(_read_folder, COURSES.values()):
        library = Library(library.lessons | course.lessons, broken=library.broken | course.broken)
    if folder := folder or os.environ.get(FOLDER_VARIABLE):
        own = _read_folder(Path(folder))
        lessons = library.lessons | own.lessons
        broken = library.broken | own.broken
        library = Library(lessons, list(own.lessons), broken, own.readable)
    return library


@dataclass(frozen=True)
class MenuEntry:
    """A lesson's course, and its title after its number in that course."""

    course: str
    label: str


def menu_of(lessons: Mapping[str, Lesson]) -> dict[str, MenuEntry]:
    """By the lessons' names. A teacher's lesson joins a course only by replacing one of its own."""
    menu = {}
    counts: Counter[str] = Counter()
    for name, lesson in lessons.items():
        course = _built_in_courses().get(name, OTHER_LESSONS)
        counts[course] += 1
        menu[name] = MenuEntry(course, f"{counts[course]}. {lesson.title}")
    return menu


@cache
def _built_in_courses() -> dict[str, str]:
    return {
        _name_of(path): course for course, folder in COURSES.items() for path in folder.glob("*.md")
    }


def stand_in(name: str) -> Lesson:
    """What the menu offers in place of a file with a mistake, so that the mistake shows there."""
    lesson = read_lesson(_STAND_IN, name, LessonFolder(BUILT_IN))
    return replace(lesson, title=f"{name} (has a mistake)")


def tell_teacher(mistake: str) -> None:
    """Log a mistake once, however many students come across it."""
    if mistake not in TOLD:
        TOLD.add(mistake)
        logging.getLogger("explorer").warning("A mistake in a lesson: %s", mistake)


def _read_folder(folder: Path) -> Library:
    library = Library()
    try:
        paths = sorted(filter(_is_lesson, folder.iterdir()), key=_order)
    except OSError as error:
        return Library(broken={"": [f"The folder {folder.name} cannot be read: {error.strerror}."]})
    for path in paths:
        name = _name_of(path)
        try:
            if name in library.lessons:
                other = library.lessons[name].file
                raise LessonError(path.name, [(1, f"{other} has the same name; rename one.")])
            library.lessons[name] = _current(path)
        except OSError as error:
            mistake = f"{path.name} cannot be read: {error.strerror}."
            library.broken.setdefault(name, []).append(mistake)
        except LessonError as error:
            library.broken.setdefault(name, []).extend(error.mistakes)
            if error.readable:
                library.readable[name] = error.readable
    return library


def _name_of(path: Path) -> str:
    """The number only orders the files, so that reordering them breaks no link."""
    return re.sub(r"^\d+[-_ ]+(?=.)", "", path.stem)


def _is_lesson(path: Path) -> bool:
    set_aside = path.name.startswith((".", "_")) or path.stem.lower() == "readme"
    return path.suffix.lower() == ".md" and not set_aside


def _order(path: Path) -> tuple[float, str]:
    number = re.match(r"\d+", path.name)
    return float(number[0]) if number else float("inf"), path.name


def _current(path: Path) -> Lesson:
    """Read again only after an edit to the lesson, or to a file that it names."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    with _READING:
        read_from, folder, outcome = _READ.get(path.absolute(), (None, None, None))
        if read_from != content or folder.has_changed():
            folder = LessonFolder(path.parent)
            try:
                outcome = read_lesson(_decode(content, path.name), path.name, folder)
            except LessonError as error:
                outcome = error
            _READ[path.absolute()] = content, folder, outcome
    if isinstance(outcome, LessonError):
        raise outcome.with_traceback(None)
    return outcome


def _decode(content: bytes, file: str) -> str:
    if len(content) > MAX_BYTES:
        raise LessonError(file, [(1, f"a lesson is at most {MAX_BYTES // 1000} kB; split it.")])
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LessonError(file, [(line, "save the file with the encoding UTF-8.")]) from None
