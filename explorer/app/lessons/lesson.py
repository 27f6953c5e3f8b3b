"""What a lesson file holds, once it is read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from explorer.app.pages.majority import MajorityExplorer
from explorer.app.pages.registry import page_class

STAGES = ("predict", "try", "explain")
LESSON_PAGES = ("majority", "vote", "prior", "guarantees", "graph", "stability")
MAX_OPTIONS = 5
MAX_STEPS = 99


class LessonError(ValueError):
    """A mistake in a lesson file, by the file's name and the line."""

    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}, line {line}: {problem}")


@dataclass(frozen=True)
class Stage:
    """One of a step's three parts: its text, as safe HTML, and what the page shows with it.

    ``settings`` includes those of the stages before; ``changes`` names this stage's own.
    No ``plots`` means all of them.
    """

    html: str
    settings: Mapping[str, str]
    changes: tuple[str, ...]
    controls: tuple[str, ...]
    plots: tuple[str, ...]
    plots_line: int


@dataclass(frozen=True)
class Step:
    """``options`` are plain text, and ``answer`` is the right one's position, from 1.

    ``withheld`` names the numbers and the plots' captions that would give the answer away.
    """

    title: str
    page: str
    pin: bool
    question_html: str
    options: tuple[str, ...]
    answer: int
    stages: Mapping[str, Stage]
    withheld: tuple[str, ...]
    withheld_line: int


@dataclass(frozen=True)
class Lesson:
    file: str
    title: str
    steps: tuple[Step, ...]


def lesson_page_class(name: str) -> Any:
    return MajorityExplorer if name == "majority" else page_class(name)
