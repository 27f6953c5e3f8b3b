"""Decides which handed-in files are one student's, and which of their answers is the latest.

Files with the same name are one student's, and files with different names are not. Where a name is
missing, the browser's number decides, unless the answers show that they were cleared in between.
"Latest" goes by the clock of the student's computer.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from explorer.teaching.classroom.rows import Row


@dataclass(frozen=True)
class HandIn:
    """One file, with at least one answer. ``name`` is empty if the student typed none."""

    file: str
    browser: str
    name: str
    rows: list[Row]

    @property
    def time(self) -> str:
        return max(row.time for row in self.rows)

    def continues(self, earlier: "HandIn") -> bool:
        """Whether the answers cannot have been cleared between the two files.

        Only clearing removes a choice or changes a first answer. A file holds one site's lessons.
        """
        firsts = {row.question_key: row.first_answer for row in self.rows}
        lessons = {row.lesson for row in self.rows}
        for row in earlier.rows:
            if row.question_key in firsts:
                if firsts[row.question_key] != row.first_answer:
                    return False
            elif row.correct is not None and row.lesson in lessons:
                return False
        return True


class Student:
    """``files`` are in the order of their last answers. ``heard`` is what a room holds."""

    def __init__(self, files: Iterable[HandIn] = ()) -> None:
        self.files = sorted(files, key=lambda file: file.time)
        self.heard: list[Row] = []

    @property
    def name(self) -> str:
        return next((file.name for file in reversed(self.files) if file.name), "")

    def answers(self) -> list[Row]:
        """The latest answer to each question, under one name and one number."""
        given = defaultdict(list)
        for row in [*self.heard, *(row for file in self.files for row in file.rows)]:
            given[row.question_key].append(row)
        browser = (self.files or self.heard)[-1].browser
        answers = []
        for rows in given.values():
            rows.sort(key=lambda row: row.time)
            same = [row.file for row in rows if row.file and row.answer == rows[-1].answer]
            latest = replace(rows[-1], first_answer=rows[0].first_answer)
            file = same[-1] if same else ""
            answers.append(replace(latest, browser=browser, name=self.name, file=file))
        return answers


def find_students(files: Iterable[HandIn], heard: Iterable[Row]) -> tuple[list[Student], list[str]]:
    """The students behind the files and the rooms' answers, and a warning for each doubt."""
    at_browser = defaultdict(list)
    for file in sorted(files, key=lambda file: file.time):
        at_browser[file.browser].append(file)
    doubts = []
    students: list[Student] = []  # at first, only those without a name
    named: dict[str, list[Student]] = defaultdict(list)
    for saved in at_browser.values():
        users = _users_of_one_browser(saved)
        if len(users) > 1:
            doubts.append(
                f"{_listed(saved)} were saved by the same browser, under different names or with "
                f"the answers cleared in between. They count as {len(users)} students."
            )
        for user in users:
            if user.name:
                named[_plain(user.name)].append(user)
            else:
                students.append(user)
    if students and len(students) + len(named) > 1:
        doubts.append(
            f"There is no name in {_listed(student.files[-1] for student in students)}. "
            "Each counts as a student, even if they also handed in from another browser."
        )
    for namesakes in named.values():
        student = Student(file for each in namesakes for file in each.files)
        students.append(student)
        if len(namesakes) > 1:
            doubts.append(
                f"{_listed(student.files)} have the same name, {student.name}, but come from "
                "different browsers or sittings. They count as one student, with the later "
                "answers. If they are not, change the name inside one of the files."
            )
    return [*students, *_add_heard(students, heard)], doubts


def _users_of_one_browser(files: list[HandIn]) -> list[Student]:
    """Students may forget to clear the answers, and older sites keep the number if they do."""
    users: list[Student] = []
    for file in files:
        user = next((each for each in reversed(users) if _is_by(file, each)), None)
        if user is None:
            user = Student()
            users.append(user)
        user.files.append(file)
    return users


def _is_by(file: HandIn, student: Student) -> bool:
    if file.name and student.name:
        return _plain(file.name) == _plain(student.name)
    last = student.files[-1]
    return file.continues(last) or (file.time == last.time and last.continues(file))


def _add_heard(students: list[Student], heard: Iterable[Row]) -> Iterator[Student]:
    """Give each of a room's answers to its student. Yields those who handed nothing in."""
    users = defaultdict(list)
    for student in students:
        for browser in {file.browser for file in student.files}:
            users[browser].append(student)
    others: dict[str, Student] = defaultdict(Student)
    for row in heard:
        owners = users[row.browser]
        if len(owners) > 1:
            owners = [each for each in owners if _has_given(each, row)]
        owner = owners[0] if owners else others[row.browser]
        owner.heard.append(row)
    yield from others.values()


def _has_given(student: Student, heard: Row) -> bool:
    rows = (row for file in student.files for row in file.rows)
    return any((row.question_key, row.answer) == (heard.question_key, heard.answer) for row in rows)


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _listed(files: Iterable[HandIn]) -> str:
    *others, last = (file.file for file in files)
    return f"{', '.join(others)} and {last}" if others else last
