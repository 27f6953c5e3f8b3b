"""What a lesson file holds, once it is read."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from explorer.pages.computing.settings import Upload
from explorer.pages.majority.page import MajorityExplorer
from explorer.pages.registry import page_class

STAGES = ("predict", "try", "explain")
LESSON_PAGES = ("majority", "vote", "grow", "prior", "guarantees", "graph", "stability", "blend")
MAX_OPTIONS = 5
MAX_STEPS = 99


class LessonError(ValueError):
    """The mistakes in a lesson file, each as its line and the problem.

    ``readable`` holds the steps that can run all the same, to look for further mistakes in.
    """

    def __init__(
        self, file: str, problems: Iterable[tuple[int, str]], readable: "Lesson | None" = None
    ) -> None:
        in_order = sorted(dict.fromkeys(problems), key=lambda problem: problem[0])
        self.mistakes = [located(file, *problem) for problem in in_order]
        self.readable = readable
        super().__init__("\n".join(self.mistakes))


def located(file: str, line: int, problem: str) -> str:
    return f"{file}, line {line}: {problem}"


@dataclass(frozen=True)
class Stage:
    """One of a step's three parts: its text, as safe HTML, and what the page shows with it.

    ``settings`` includes those of the stages before; ``changes`` names this stage's own.
    No ``plots``, ``numbers`` or ``curves`` means all of that kind. ``lines`` tells where in the
    file each key was given.
    """

    html: str
    settings: Mapping[str, str]
    changes: tuple[str, ...]
    controls: tuple[str, ...]
    plots: tuple[str, ...]
    numbers: tuple[str, ...]
    curves: tuple[str, ...]
    marked: tuple[str, ...]
    lines: Mapping[str, int]


@dataclass(frozen=True)
class Step:
    """``options`` are plain text, and ``answer`` is the right one's position, from 1.

    ``withheld`` names the numbers and the plots' captions that would give the answer away.
    ``table`` is the lesson's own dataset. ``recorded`` holds the values that the teacher chose
    for a control of the published site.
    """

    title: str
    line: int
    page: str
    pin: bool
    question: str
    question_html: str
    options: tuple[str, ...]
    options_html: tuple[str, ...]
    answer: int
    is_open: bool
    stages: Mapping[str, Stage]
    withheld: tuple[str, ...]
    table: Upload | None
    recorded: Mapping[str, tuple[str, ...]]

    @property
    def edition(self) -> str:
        """Changes with any edit after which a student's settings or choice no longer fit."""
        stages = [(sorted(s.settings.items()), sorted(s.controls)) for s in self.stages.values()]
        table = self.table and self.table.data.fingerprint
        described = repr((self.page, table, stages, self.options))
        return hashlib.sha256(described.encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Lesson:
    """``notes`` tell the teacher how the lesson's own datasets were read."""

    file: str
    title: str
    steps: tuple[Step, ...]
    notes: tuple[str, ...] = ()


def lesson_page_class(name: str) -> Any:
    return MajorityExplorer if name == "majority" else page_class(name)
