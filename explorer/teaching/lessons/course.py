"""A student's way through the lessons: where they are, what they answered, and what comes next."""

from typing import Any

import param

from explorer.pages.computing.parameters import Text
from explorer.pages.computing.settings import Settings
from explorer.pages.framework.page import Page
from explorer.teaching.lessons.lesson import MAX_OPTIONS, MAX_STEPS, STAGES, Stage, Step
from explorer.teaching.lessons.library import Library, stand_in
from explorer.teaching.lessons.question import Question, questions_of


class LessonSettings(Settings):
    """These share a link with the live page's settings, hence the prefix."""

    lesson = Text("bagging", max_length=255, doc="The file's name, less its number and .md.")
    lesson_step = param.Integer(1, bounds=(1, MAX_STEPS), doc="The step, counted from 1.")
    lesson_stage = param.Selector(objects=list(STAGES), doc="How far into the step the student is.")
    lesson_answer = param.Integer(0, bounds=(0, MAX_OPTIONS), doc="The prediction; 0 for none.")


class Course(Page, LessonSettings):
    """The settings say where the student wants to be; the page then moves ``place`` there."""

    settings_type = LessonSettings

    place = param.Parameter(doc="The lesson, step and stage that are on screen.")
    kept = param.Dict(
        {},
        doc="By question's key, the answer that the student's browser holds: a choice's number, "
        "or 0 for a written answer, whose text stays in the browser.",
    )

    def __init__(self, library: Library, **params: Any) -> None:
        super().__init__(**params)
        self._library = library
        self.lessons = library.lessons
        if problem := self._nowhere(self.lesson, self.lesson_step):
            raise ValueError(" ".join([f"Cannot open this: {problem}.", *library.mistakes]))
        broken = (name for name in library.broken if name and name not in library.lessons)
        self.lessons = library.lessons | {name: stand_in(name) for name in broken}

    @property
    def step(self) -> Step:
        return self.lessons[self.place[0]].steps[self.place[1] - 1]

    @property
    def stage(self) -> Stage:
        return self.step.stages[self.place[2]]

    @property
    def is_broken(self) -> bool:
        """Whether the lesson on screen only stands in for a file with a mistake."""
        return self.place[0] not in self._library.lessons

    @property
    def question(self) -> Question:
        name, number, _ = self.place
        return questions_of(name, self.lessons[name])[number - 1]

    def go(self, lesson: str, step: int = 1) -> None:
        """Open a step at its start."""
        self.param.update(lesson=lesson, lesson_step=step, lesson_stage="predict", lesson_answer=0)

    def predict(self, answer: int) -> None:
        self.param.update(lesson_answer=answer, lesson_stage="try")

    def take_kept(self, choice: int | None) -> None:
        """Hear what the browser holds for this step, as in `kept`; None if it holds no answer."""
        others = {key: each for key, each in self.kept.items() if key != self.question.key}
        self.kept = others if choice is None else {**others, self.question.key: choice}
        if choice and self.lesson_stage != "predict":
            remarks = self.remarks  # the student has done nothing that would end them
            self.lesson_answer = choice
            self.remarks = remarks

    def start_again(self) -> None:
        """For the next student, once the browser has cleared the answers."""
        self.kept = {}
        self.go(next(iter(self.lessons)))

    def neighbour(self, offset: int) -> tuple[str, int] | None:
        """The step after (1) or before (-1) this one, in this lesson or the adjacent one."""
        steps = [
            (name, at + 1)
            for name, each in self.lessons.items()
            for at in range(len(each.steps))
            if name in self._library.lessons or name == self.place[0]
        ]
        at = steps.index(self.place[:2]) + offset
        return steps[at] if 0 <= at < len(steps) else None

    def forward(self) -> None:
        if self.lesson_stage != "explain":
            has_task = self.lesson_stage == "predict" and self.step.stages["try"].html
            answer = self.lesson_answer or self.kept.get(self.question.key, 0)
            self.param.update(lesson_stage="try" if has_task else "explain", lesson_answer=answer)
        elif following := self.neighbour(1):
            self.go(*following)

    def back(self) -> None:
        """To the start of this step, and from there to the step before."""
        if self.lesson_stage != "predict":
            self.go(self.lesson, self.lesson_step)
        elif previous := self.neighbour(-1):
            self.go(*previous)

    def _nowhere(self, lesson: str, step: int) -> str:
        if lesson not in self.lessons:
            return f"there is no lesson {lesson[:40]!r}, only {', '.join(self.lessons)}"
        n_steps = len(self.lessons[lesson].steps)
        return f"the lesson {lesson} ends at step {n_steps}" if step > n_steps else ""
