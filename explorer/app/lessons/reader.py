"""Reads a lesson file. docs/teaching.md describes the format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from markdown_it import MarkdownIt

from explorer.app.lessons.lesson import (
    LESSON_PAGES,
    MAX_OPTIONS,
    MAX_STEPS,
    STAGES,
    Lesson,
    LessonError,
    Stage,
    Step,
    lesson_page_class,
)
from explorer.datasets.catalogue import DOWNLOADABLE

FORMAT = 1
# With these rules off, no input gives a tag that fetches or runs anything.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["image", "link", "autolink", "reference"])
)
_OPTION = re.compile(r"[-*+] +\[([ xX]?)\] +(\S.*)")
_DIRECTIONS = ("page", "controls", "plots", "pin", "withhold")


@dataclass(frozen=True)
class _Entry:
    text: str
    line: int

    def items(self) -> tuple[str, ...]:
        return tuple(item.strip() for item in self.text.split(",") if item.strip())


@dataclass
class _Section:
    """A heading and what follows it: prose by line number, and the keys of its settings block."""

    level: int
    title: str
    line: int
    prose: dict[int, str] = field(default_factory=dict)
    entries: dict[str, _Entry] = field(default_factory=dict)

    def html(self) -> str:
        return _MARKDOWN.render("\n".join(self.prose.values()))


def read_lesson(text: str, file: str) -> Lesson:
    """Raises a `LessonError` at the first mistake."""
    return _Reader(text, file).lesson()


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._lines = re.split(r"\r\n?|\n", text)

    def lesson(self) -> Lesson:
        header, body_start = self._header()
        title = header.pop("title", None)
        if title is None or not title.text:
            raise self._mistake(1, 'the header needs a title, as in "title: Margins".')
        groups: list[list[_Section]] = []
        for section in self._sections(body_start):
            if section.level == 2:
                groups.append([])
            elif not groups:
                raise self._mistake(section.line, 'start a step first, with "## Its title".')
            groups[-1].append(section)
        if not 1 <= len(groups) <= MAX_STEPS:
            problem = f'a lesson has 1 to {MAX_STEPS} steps, each under "## Its title".'
            raise self._mistake(body_start, problem)
        return Lesson(self._file, title.text, tuple(self._step(header, *g) for g in groups))

    def _mistake(self, line: int, problem: str) -> LessonError:
        return LessonError(self._file, line, problem)

    def _header(self) -> tuple[dict[str, _Entry], int]:
        rules = [at for at, line in enumerate(self._lines) if line.strip() == "---"]
        if len(rules) < 2 or rules[0] != 0:
            raise self._mistake(1, 'a lesson starts with a header between two lines of "---".')
        header = self._entries(1, rules[1])
        version = header.pop("format", None)
        if version is None:
            raise self._mistake(1, f'the header needs the line "format: {FORMAT}".')
        if version.text != str(FORMAT):
            problem = f"this is format {version.text[:10]}, and this release reads format {FORMAT}."
            raise self._mistake(version.line, problem)
        return header, rules[1] + 1

    def _entries(self, start: int, end: int) -> dict[str, _Entry]:
        entries: dict[str, _Entry] = {}
        for number, line in enumerate(self._lines[start:end], start + 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            key, colon, text = (part.strip() for part in line.partition(":"))
            if not colon or not key.isidentifier():
                raise self._mistake(number, f'write "name: value", not {line.strip()[:40]!r}.')
            if key in entries:
                raise self._mistake(number, f"{key} is already given on line {entries[key].line}.")
            entries[key] = _Entry(text, number)
        return entries

    def _sections(self, start: int) -> Iterator[_Section]:
        # Blank lines stand in for the header, so that tokens keep the file's line numbers.
        tokens = _MARKDOWN.parse("\n" * start + "\n".join(self._lines[start:]))
        section = None
        for at, token in enumerate(tokens):
            if token.map is None or token.level:
                continue
            first, end = token.map
            if token.type == "heading_open" and token.tag in ("h2", "h3"):
                yield from [section] if section else []
                section = _Section(int(token.tag[1]), tokens[at + 1].content, first + 1)
            elif section is None:
                raise self._mistake(first + 1, 'start a step first, with "## Its title".')
            elif token.type == "fence" and token.content.count("\n") == end - first - 1:
                raise self._mistake(first + 1, f"this block is never closed by {token.markup}.")
            elif token.type == "fence" and token.info.strip() == "settings":
                if section.entries:
                    raise self._mistake(first + 1, "a heading takes only one settings block.")
                section.entries = self._entries(first + 1, end - 1)
            elif token.type == "fence" and get_close_matches(token.info.lower(), ["settings"]):
                raise self._mistake(first + 1, 'write "```settings" to open a settings block.')
            else:
                section.prose.update(enumerate(self._lines[first:end], first + 1))
                section.prose[-end] = ""  # the gap that parts this block from the next
        yield from [section] if section else []

    def _step(self, header: dict[str, _Entry], opening: _Section, *rest: _Section) -> Step:
        parts = self._parts(opening, rest)
        entries = {**header, **opening.entries}
        page, pin = entries.get("page"), entries.get("pin", _Entry("false", 0))
        if page is None or page.text not in LESSON_PAGES:
            problem = f'give "page:" as one of {", ".join(LESSON_PAGES)}.'
            raise self._mistake(page.line if page else opening.line, problem)
        if pin.text.lower() not in ("true", "false"):
            raise self._mistake(pin.line, "pin is true or false.")

        stages = {}
        for name in STAGES:
            section = opening if name == "predict" else parts.get(name, _Section(3, name, 0))
            entries.update(section.entries)
            plots = entries.get("plots", _Entry("", 0))
            stages[name] = Stage(
                html=section.html(),
                settings=self._settings(page.text, entries),
                changes=tuple(key for key in section.entries if key not in _DIRECTIONS),
                controls=self._controls(page.text, entries.get("controls", _Entry("", 0))),
                plots=plots.items(),
                plots_line=plots.line,
            )
        question = parts.get("predict", _Section(3, "", 0))
        options, answer = self._take_options(question)
        pinned = pin.text.lower() == "true"
        withheld = entries.get("withhold", _Entry("", 0))
        return Step(
            opening.title,
            page.text,
            pinned,
            question.html(),
            options,
            answer,
            stages,
            withheld.items(),
            withheld.line,
        )

    def _parts(self, opening: _Section, rest: Sequence[_Section]) -> dict[str, _Section]:
        parts: dict[str, _Section] = {}
        for section in rest:
            name = section.title.lower()
            if name not in STAGES or any(STAGES.index(name) <= STAGES.index(p) for p in parts):
                problem = "a step's headings are ### Predict, ### Try, ### Explain, in that order."
                raise self._mistake(section.line, problem)
            for key, entry in section.entries.items():
                if name == "predict" or key in ("page", "pin", "withhold"):
                    raise self._mistake(entry.line, f"{key} belongs under the step's title.")
            parts[name] = section
        if "explain" not in parts:
            raise self._mistake(opening.line, 'this step needs a part "### Explain".')
        return parts

    def _take_options(self, question: _Section) -> tuple[tuple[str, ...], int]:
        """Move the answers out of the question's prose."""
        options, right = [], []
        for number, line in list(question.prose.items()):
            if match := _OPTION.fullmatch(line.strip()):
                options.append(match[2])
                right += [len(options)] if match[1].strip() else []
            elif options and line.strip():
                raise self._mistake(number, 'write each answer on one line, after "- [ ]".')
            if options:
                del question.prose[number]
        if options and not (2 <= len(options) <= MAX_OPTIONS and len(right) == 1):
            problem = f'give 2 to {MAX_OPTIONS} answers, and mark exactly one with "- [x]".'
            raise self._mistake(question.line, problem)
        return tuple(options), right[0] if right else 0

    def _settings(self, page: str, entries: dict[str, _Entry]) -> dict[str, str]:
        trial = lesson_page_class(page).settings_type()
        settings = {key: entry for key, entry in entries.items() if key not in _DIRECTIONS}
        for name, entry in settings.items():
            self._check_name(page, name, entry.line)
            if name == "dataset" and entry.text in DOWNLOADABLE:
                problem = f"{entry.text} needs a download, and lessons use built-in data only."
                raise self._mistake(entry.line, problem)
            try:
                trial.set_from_text(name, entry.text)
            except ValueError as error:
                raise self._mistake(entry.line, f"{error}.") from None
        return {name: entry.text for name, entry in settings.items()}

    def _controls(self, page: str, entry: _Entry) -> tuple[str, ...]:
        for name in entry.items():
            self._check_name(page, name, entry.line)
        return entry.items()

    def _check_name(self, page: str, name: str, line: int) -> None:
        names = lesson_page_class(page).settings_type.names()
        if name not in names:
            close = get_close_matches(name, [*names, *_DIRECTIONS], 1)
            hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(names)}."
            raise self._mistake(line, f"the {page} page has no setting {name[:40]!r}. {hint}")
