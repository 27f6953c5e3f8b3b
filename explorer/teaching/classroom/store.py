"""The room's answers in one SQLite file, which any number of processes may share."""

import json
import secrets
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from explorer.teaching.classroom.rows import Row
from explorer.teaching.lessons.question import Question

FORMAT = 1
MAX_BYTES = 200 * 2**20
PRESENT_SECONDS = 600
_APPLICATION_ID = int.from_bytes(b"EnEx")
_PAGE_BYTES = 4096
_TABLES = (
    "settings (name TEXT PRIMARY KEY, value NOT NULL)",
    """questions (key TEXT PRIMARY KEY, lesson TEXT NOT NULL, step INTEGER NOT NULL,
        title TEXT NOT NULL, text TEXT NOT NULL, options TEXT NOT NULL,
        right_option INTEGER NOT NULL, is_open INTEGER NOT NULL, hidden INTEGER)""",
    # The two answers have no type, so that the choice 2 and the text "2" stay what they are.
    """answers (question TEXT NOT NULL, browser TEXT NOT NULL, first NOT NULL, latest NOT NULL,
        time REAL NOT NULL, PRIMARY KEY (question, browser))""",
    "places (browser TEXT PRIMARY KEY, question TEXT NOT NULL, time REAL NOT NULL)",
)


@dataclass(frozen=True)
class Report:
    """A browser's answer to a question. With no answer, it says that the browser is there."""

    browser: str
    question: str
    answer: int | str | None = None


class AnswerStore:
    """Each call opens the file anew, so a store may cross threads and forks.

    With SQLite's default journal the one file is whole between calls, and can be copied.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self) -> None:
        """Make the tables and the teacher's secret, unless the file has them."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(0o600)
        with self._transaction("IMMEDIATE", may_be_new=True) as db:
            for table in _TABLES:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT}")
            firsts = [("secret", secrets.token_urlsafe(18)), ("hidden", 0)]
            db.executemany("INSERT OR IGNORE INTO settings VALUES (?, ?)", firsts)

    def secret(self) -> str:
        with self._transaction() as db:
            return _setting(db, "secret")

    def register(self, questions: Iterable[Question]) -> None:
        rows = [
            (q.key, q.lesson, q.step, q.title, q.text, json.dumps(q.options), q.right, q.is_open)
            for q in questions
        ]
        with self._transaction("IMMEDIATE") as db:
            db.executemany(
                """INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT (key)
                DO UPDATE SET step = excluded.step, right_option = excluded.right_option""",
                rows,
            )

    def questions(self) -> dict[str, Question]:
        """All that were ever registered, by key."""
        with self._transaction() as db:
            return _questions(db)

    def save(self, reports: Sequence[Report]) -> None:
        """Sending a report twice is harmless: a student has one row for each question."""
        now = time.time()
        answers = [{**vars(report), "time": now} for report in reports if report.answer is not None]
        places = [(r.browser, r.question, now) for r in reports if r.answer is None]
        with self._transaction("IMMEDIATE") as db:
            db.executemany(
                """INSERT INTO answers VALUES (:question, :browser, :answer, :answer, :time)
                ON CONFLICT (question, browser)
                DO UPDATE SET latest = excluded.latest, time = excluded.time
                WHERE latest != excluded.latest""",
                answers,
            )
            db.executemany("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", places)

    def hide(self, hidden: bool, question: str | None = None) -> None:
        """Hide or reveal the tally of one question, or of all."""
        with self._transaction("IMMEDIATE") as db:
            if question is None:
                db.execute("UPDATE settings SET value = ? WHERE name = 'hidden'", [hidden])
                db.execute("UPDATE questions SET hidden = NULL")
            else:
                db.execute("UPDATE questions SET hidden = ? WHERE key = ?", [hidden, question])

    def tally(self, lesson: str) -> dict[str, Any]:
        """Who is where in every lesson, and the answers to one, but for those that are hidden."""
        with self._transaction() as db:
            all_hidden = bool(_setting(db, "hidden"))
            present = db.execute(
                "SELECT question, COUNT(*) FROM places WHERE time > ? GROUP BY question",
                [time.time() - PRESENT_SECONDS],
            ).fetchall()
            hidden = dict(db.execute("SELECT key, hidden FROM questions"))
            questions = [q for q in _questions(db).values() if q.lesson == lesson]
            given = defaultdict(list)
            for key, first, latest in db.execute(
                """SELECT key, first, latest FROM questions JOIN answers ON question = key
                WHERE lesson = ? AND latest != '' ORDER BY time DESC""",
                [lesson],
            ):
                given[key].append((first, latest))
        answers = {
            q.key: _count(q, given[q.key], all_hidden if hidden[q.key] is None else hidden[q.key])
            for q in questions
        }
        return {"hidden": all_hidden, "present": dict(present), "answers": answers}

    def rows(self) -> list[Row]:
        with self._transaction() as db:
            questions = _questions(db)
            answers = db.execute("SELECT * FROM answers WHERE latest != ''").fetchall()
        return [_row(questions[key], *rest) for key, *rest in answers]

    @contextmanager
    def _transaction(
        self, kind: str = "DEFERRED", may_be_new: bool = False
    ) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.resolve().as_uri()}?mode=rw"
        try:
            connection = sqlite3.connect(address, timeout=20, isolation_level=None, uri=True)
            with closing(connection) as db:
                db.execute(f"PRAGMA max_page_count = {MAX_BYTES // _PAGE_BYTES}")
                db.execute(f"BEGIN {kind}")
                self._check_format(db, may_be_new)
                yield db
                db.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            raise OSError(f"Cannot use {self.path} for the room's answers: {error}.") from error

    def _check_format(self, db: sqlite3.Connection, may_be_new: bool) -> None:
        if may_be_new and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            return
        (application,) = db.execute("PRAGMA application_id").fetchone()
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION_ID:
            raise ValueError(f"{self.path} is no file of a room's answers. Name another.")
        if version != FORMAT:
            raise ValueError(
                f"{self.path} has format {version}, and this release reads format {FORMAT}. "
                "Upgrade Ensemble Explorer."
            )


def _setting(db: sqlite3.Connection, name: str) -> Any:
    return db.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()[0]


def _questions(db: sqlite3.Connection) -> dict[str, Question]:
    rows = db.execute("SELECT * FROM questions")
    return {
        key: Question(key, lesson, step, title, text, tuple(json.loads(options)), right, bool(box))
        for key, lesson, step, title, text, options, right, box, _ in rows
    }


def _count(
    question: Question, given: list[tuple[int | str, int | str]], hidden: bool
) -> dict[str, Any]:
    counted: dict[str, Any] = {"total": len(given), "hidden": bool(hidden)}
    if hidden:
        return counted
    if question.is_open:
        return {**counted, "texts": [latest for _, latest in given]}
    for at, name in enumerate(("first", "latest")):
        chosen = Counter(answers[at] for answers in given)
        counted[name] = [chosen[number + 1] for number in range(len(question.options))]
    return counted


def _row(question: Question, browser: str, first: Any, latest: Any, seconds: float) -> Row:
    def in_words(answer: Any) -> str:
        return answer if question.is_open else question.options[answer - 1]

    return Row(
        lesson=question.lesson,
        step=question.step,
        title=question.title,
        question=question.text,
        answer=in_words(latest),
        correct=None if question.is_open else latest == question.right,
        first_answer=in_words(first),
        time=datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        browser=browser,
        question_key=question.key,
    )
