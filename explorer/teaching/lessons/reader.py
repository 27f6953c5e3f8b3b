"""Reads a lesson file. docs/lessons.md describes the format."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from html import escape

from explorer.datasets.catalogue import DOWNLOADABLE
from explorer.pages.computing.data_settings import UPLOAD
from explorer.pages.computing.settings import Upload
from explorer.pages.runtime.links import lesson_defaults
from explorer.teaching.lessons.choices import stray_tick, take_choices
from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.lesson import (
    LESSON_PAGES,
    MAX_STEPS,
    STAGES,
    Lesson,
    LessonError,
    Stage,
    Step,
    lesson_page_class,
)
from explorer.teaching.lessons.sections import ABSENT, Section, SourceText, read_entries, read_steps
from explorer.teaching.lessons.text import LessonText

FORMAT = 2
_FORMAT_1_KEYS = ("page", "controls", "plots", "pin", "withhold")
_FORMAT_2_KEYS = ("numbers", "curves", "mark", "target", "ignore", "record")
_ONCE_FOR_A_STEP = ("page", "pin", "withhold", "target", "ignore", "record")
_CHOOSE_THE_PLOTS = ("page", "view", "dataset")


def read_lesson(text: str, file: str, folder: LessonFolder) -> Lesson:
    """Raises one `LessonError` with all the mistakes that show without running the lesson."""
    return _Reader(text, file, folder).lesson()


class _Reader:
    """Reports a mistake, and reads on without the key or the line that has it."""

    def __init__(self, text: str, file: str, folder: LessonFolder) -> None:
        self._file = file
        self._folder = folder
        self._lines = re.split(r"\r\n?|\n", text)
        self._notes: list[str] = []
        self._problems: list[tuple[int, str]] = []

    def lesson(self) -> Lesson:
        header, body_start, self._format = self._header()
        self._directions = _FORMAT_1_KEYS + _FORMAT_2_KEYS * (self._format > 1)
        self._text = LessonText(self._folder if self._format > 1 else None, self._report)
        title = header.pop("title", ABSENT)
        if not title.text:
            self._report(title.line or 1, 'the header needs a title, as in "title: Margins".')
        groups = read_steps(self._lines, body_start, self._text, self._report)
        if not 1 <= len(groups) <= MAX_STEPS:
            line = groups[MAX_STEPS][0].line if groups else body_start
            self._report(line, f'a lesson has 1 to {MAX_STEPS} steps, each under "## Its title".')
        steps = [self._step(header, *group) for group in groups[:MAX_STEPS]]
        notes = tuple(dict.fromkeys(self._notes))
        lesson = Lesson(self._file, title.text, tuple(filter(None, steps)), notes)
        if self._problems:
            raise LessonError(self._file, self._problems, lesson)
        return lesson

    def _report(self, line: int, problem: str) -> None:
        self._problems.append((line, problem))

    def _header(self) -> tuple[dict[str, SourceText], int, int]:
        """Without a header, or in an unknown format, the rest cannot be judged."""
        rules = [at for at, line in enumerate(self._lines) if line.strip() == "---"]
        if len(rules) < 2 or rules[0] != 0:
            problem = 'a lesson starts with a header between two lines of "---".'
            raise LessonError(self._file, [(1, problem)])
        header = read_entries(self._lines, 1, rules[1], self._report)
        version = header.pop("format", SourceText(str(FORMAT), 0))
        if not version.line:
            self._report(1, f'the header needs the line "format: {FORMAT}".')
        if version.text not in ("1", "2"):
            problem = f"this is format {version.text[:10]}, and this release reads formats 1 and 2."
            raise LessonError(self._file, [(version.line, problem)])
        return header, rules[1] + 1, int(version.text)

    def _step(self, header: dict[str, SourceText], opening: Section, *rest: Section) -> Step | None:
        """None if a mistake leaves open which plots the step is about."""
        parts = self._parts(opening, rest)
        sections = {name: parts.get(name, Section(name, 0)) for name in STAGES}
        question = sections["predict"]
        sections["predict"] = opening
        options, answer = take_choices(question.prose, self._report)
        if not options:
            line = stray_tick(opening.prose)
            if line:
                self._notes.append(f'line {line} shows its "[x]". Choices go under "### Predict".')
        wording = " ".join(" ".join(question.prose.values()).split())
        render = self._text.inline if self._format > 1 else lambda line, text: escape(text)
        question_html = self._text.html(question.prose)
        options_html = tuple(render(line, text) for line, text in options.items())
        html = {name: self._text.html(section.prose) for name, section in sections.items()}

        entries = {**header, **opening.entries}
        page = entries.get("page", ABSENT)
        pin = entries.get("pin", SourceText("false", 0))
        if pin.text.lower() not in ("true", "false"):
            self._report(pin.line, "pin is true or false.")
        if page.text not in LESSON_PAGES:
            problem = f'give "page:" as one of {", ".join(LESSON_PAGES)}.'
            self._report(page.line or opening.line, problem)
            return None

        stages = {}
        refused = set[str]()
        table = self._table(page.text, entries)
        if table is None and self._names_file("dataset", entries.get("dataset", ABSENT)):
            refused.add("dataset")
        for name, section in sections.items():
            entries.update(section.entries)
            settings = self._settings(page.text, entries)
            refused |= entries.keys() - settings.keys() - set(self._directions)
            stages[name] = Stage(
                html=html[name],
                settings=settings,
                changes=tuple(key for key in section.entries if key in settings),
                controls=self._controls(page.text, entries.get("controls", ABSENT)),
                plots=entries.get("plots", ABSENT).items(),
                numbers=entries.get("numbers", ABSENT).items(),
                curves=entries.get("curves", ABSENT).items(),
                marked=entries.get("mark", ABSENT).items(),
                lines={key: entry.line for key, entry in entries.items()},
            )
        recorded = self._recorded(page.text, entries.get("record", ABSENT), stages)
        if any(get_close_matches(key, _CHOOSE_THE_PLOTS) for key in refused):
            return None
        return Step(
            title=opening.title,
            line=opening.line,
            page=page.text,
            pin=pin.text.lower() == "true",
            question=wording,
            question_html=question_html,
            options=tuple(options.values()),
            options_html=options_html,
            answer=answer,
            is_open=self._format > 1 and bool(wording) and not options,
            stages=stages,
            withheld=entries.get("withhold", ABSENT).items(),
            table=table,
            recorded=recorded,
        )

    def _parts(self, opening: Section, rest: Sequence[Section]) -> dict[str, Section]:
        parts: dict[str, Section] = {}
        for section in rest:
            name = section.title.lower()
            if name not in STAGES or any(STAGES.index(name) <= STAGES.index(p) for p in parts):
                problem = "a step's headings are ### Predict, ### Try, ### Explain, in that order."
                self._report(section.line, problem)
                # A misspelt or repeated heading is read as a part that the step lacks.
                titles = {each.title.lower() for each in rest}
                lacking = [stage for stage in STAGES if stage not in {*titles, *parts}]
                if name not in STAGES or name in parts:
                    name = next(iter(get_close_matches(name, lacking) + lacking[-1:]), "")
            for key, entry in list(section.entries.items()):
                once = key in _ONCE_FOR_A_STEP and key in self._directions
                if name == "predict" or once or self._names_file(key, entry):
                    self._report(entry.line, f"{key} belongs under the step's title.")
                    del section.entries[key]
                    if key != "page":
                        opening.entries.setdefault(key, entry)
            if name:
                parts[name] = section
        if "explain" not in parts:
            self._report(opening.line, 'this step needs a part "### Explain".')
        return parts

    def _settings(self, page: str, entries: dict[str, SourceText]) -> dict[str, str]:
        return lesson_defaults(page, self._format) | {
            name: UPLOAD if self._names_file(name, entry) else entry.text
            for name, entry in entries.items()
            if name not in self._directions and self._is_valid(page, name, entry)
        }

    def _is_valid(self, page: str, name: str, entry: SourceText) -> bool:
        if not self._is_setting(page, name, entry.line):
            return False
        text = UPLOAD if self._names_file(name, entry) else entry.text
        if name == "dataset" and text in DOWNLOADABLE:
            problem = f"{text} needs a download. In format 2, save it beside the lesson instead."
            self._report(entry.line, problem)
            return False
        try:
            lesson_page_class(page).settings_type().set_from_text(name, text)
        except ValueError as error:
            hint = ' A file needs "format: 2".' if name == "dataset" and "." in text else ""
            self._report(entry.line, f"{error}.{hint}")
            return False
        return True

    def _names_file(self, key: str, entry: SourceText) -> bool:
        return self._format > 1 and key == "dataset" and "." in entry.text

    def _table(self, page: str, entries: dict[str, SourceText]) -> Upload | None:
        dataset = entries.get("dataset", ABSENT)
        if not (self._names_file("dataset", dataset) and self._is_valid(page, "dataset", dataset)):
            return None
        target = entries.get("target", ABSENT)
        ignore = entries.get("ignore", ABSENT)
        task = lesson_page_class(page).settings_type.task
        try:
            table = self._folder.table(dataset.text, target.text or None, ignore.items(), task)
        except ValueError as error:
            # The first thing that the message quotes is the column that cannot be used.
            quoted = re.search("'(.*?)'", str(error))
            culprits = (e for e in (target, ignore) if quoted and quoted[1] in (e.text, *e.items()))
            self._report(next(culprits, dataset).line, str(error))
            return None
        guess = f'The column to predict was guessed: {table.data.y.name}. Name one with "target:".'
        notes = [*([] if target.text else [guess]), *table.data.notes]
        self._notes += [f"{dataset.text}: {note}" for note in notes]
        return table

    def _recorded(
        self, page: str, entry: SourceText, stages: dict[str, Stage]
    ) -> dict[str, tuple[str, ...]]:
        recorded = {}
        for part in filter(str.strip, entry.text.split(";")):
            name, _, values = (piece.strip() for piece in part.partition("="))
            given = [
                SourceText(text, entry.line) for text in SourceText(values, entry.line).items()
            ]
            if not given:
                self._report(entry.line, 'write "record: noise = 0.1, 0.3; seed = 0, 1".')
            checked = tuple(
                UPLOAD if self._names_file(name, value) else value.text
                for value in given
                if self._is_valid(page, name, value)
            )
            if any(name in stage.controls for stage in stages.values()):
                recorded[name] = checked
        return recorded

    def _controls(self, page: str, entry: SourceText) -> tuple[str, ...]:
        return tuple(name for name in entry.items() if self._is_setting(page, name, entry.line))

    def _is_setting(self, page: str, name: str, line: int) -> bool:
        names = lesson_page_class(page).settings_type.names()
        if name in names:
            return True
        if name in _FORMAT_2_KEYS and name not in self._directions:
            self._report(line, f'{name} needs "format: 2" in the header.')
        else:
            close = get_close_matches(name, [*names, *self._directions], 1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(names)}."
            self._report(line, f"the {page} page has no setting {name[:40]!r}. {hint}")
        return False
