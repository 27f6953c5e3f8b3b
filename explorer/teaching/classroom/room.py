"""One class: its store, its lessons and its site, as a server process sees them."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from explorer.teaching.classroom.rate_limits import RateLimiter
from explorer.teaching.classroom.store import AnswerStore, Report
from explorer.teaching.lessons.lesson import Lesson
from explorer.teaching.lessons.library import menu_of
from explorer.teaching.lessons.question import Question, questions_of

T = TypeVar("T")


class Room:
    """``lessons`` gives them as they are now. ``addresses`` are where students find the site."""

    def __init__(
        self,
        store: AnswerStore,
        lessons: Callable[[], dict[str, Lesson]],
        site: Path,
        addresses: Sequence[str],
    ) -> None:
        self.store = store
        self.site = site
        self.addresses = addresses
        self.rate_limiter = RateLimiter()
        self._load = lessons
        self._lessons: dict[str, Lesson] = {}
        self._questions: dict[str, Question] = {}
        self._waiting: list[tuple[Report, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None
        # Its thread starts with the first request, and so after any fork.
        self._thread = ThreadPoolExecutor(1, "room")
        store.create()
        self.secret = store.secret()
        self._refresh()

    async def off_loop(self, work: Callable[..., T], *arguments: object) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._thread, partial(work, *arguments))

    async def question(self, key: str) -> Question | None:
        if key not in self._questions:
            await self.off_loop(self._refresh)
        return self._questions.get(key)

    async def save(self, report: Report) -> None:
        """Returns once the report is on disk. Those that arrive meanwhile share one write."""
        saved = asyncio.get_running_loop().create_future()
        self._waiting.append((report, saved))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        await saved

    def outline(self) -> list[dict[str, Any]]:
        """The lessons for the teacher's page, with the earlier wordings of their questions."""
        self._refresh()
        outline = []
        menu = menu_of(self._lessons)
        for name, lesson in self._lessons.items():
            current = dict(zip(questions_of(name, lesson), lesson.steps, strict=True))
            keys = {question.key for question in current}
            earlier = [
                q for q in self._questions.values() if q.lesson == name and q.key not in keys
            ]
            steps = [
                {**vars(question), "html": step.question_html, "options_html": step.options_html}
                for question, step in current.items()
            ]
            steps += [{**vars(question), "earlier": True} for question in earlier]
            outline.append(
                {"name": name, "title": lesson.title, **vars(menu[name]), "steps": steps}
            )
        return outline

    def _refresh(self) -> None:
        """The live lessons follow their files, so a question may be new since the start."""
        lessons = self._load()
        if lessons != self._lessons:
            self.store.register(
                question
                for name, lesson in lessons.items()
                for question in questions_of(name, lesson)
            )
            self._lessons = lessons
        self._questions = self.store.questions()

    async def _write(self) -> None:
        while self._waiting:
            batch = self._waiting
            self._waiting = []
            try:
                await self.off_loop(self.store.save, [report for report, _ in batch])
            except Exception as error:
                for _, saved in batch:
                    saved.set_exception(error)
            else:
                for _, saved in batch:
                    saved.set_result(None)
