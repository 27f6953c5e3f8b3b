"""A lesson's step as the room knows it, and what counts as an answer to it."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # merging answers needs no page
    from explorer.teaching.lessons.lesson import Lesson

MAX_ANSWER_LENGTH = 2000
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Question:
    """``key`` follows the wording, so an edited question never inherits the old one's answers.

    ``right`` counts ``options`` from 1. A step with no options and no text box is only a place.
    """

    key: str
    lesson: str
    step: int
    title: str
    text: str
    options: tuple[str, ...]
    right: int
    is_open: bool

    def checked(self, answer: object) -> int | str:
        """An answer as it is stored: the number of a choice, or text."""
        if self.is_open and isinstance(answer, str) and len(answer) <= MAX_ANSWER_LENGTH:
            return printable(answer)
        if type(answer) is int and 1 <= answer <= len(self.options):
            return answer
        if self.is_open:
            raise ValueError(f"The answer must be text, up to {MAX_ANSWER_LENGTH:,} characters.")
        raise ValueError(f"The answer must be one of this step's {len(self.options)} choices.")


def questions_of(name: str, lesson: "Lesson") -> list[Question]:
    """A step keeps its key when it moves, and when its text or its right answer is corrected."""
    questions = []
    seen = Counter[str]()
    for number, step in enumerate(lesson.steps, 1):
        wording = "\n".join([name, step.title, step.question, *step.options])
        seen[wording] += 1
        key = hashlib.sha256(f"{wording}\n{seen[wording]}".encode()).hexdigest()[:16]
        asked = step.title, step.question, step.options, step.answer, step.is_open
        questions.append(Question(key, name, number, *asked))
    return questions


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text).strip()
