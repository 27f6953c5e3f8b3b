"""Cuts a lesson file into its header and its sections, each with its keys and their lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import takewhile

from markdown_it.token import Token

from explorer.teaching.lessons.text import LessonText

Report = Callable[[int, str], None]
"""Takes a mistake's line and the problem. Reading goes on afterwards."""


@dataclass(frozen=True)
class SourceText:
    text: str
    line: int

    def items(self) -> tuple[str, ...]:
        return tuple(item.strip() for item in self.text.split(",") if item.strip())


ABSENT = SourceText("", 0)


@dataclass
class Section:
    """A heading and what follows it: prose by line number, and the keys of its settings block."""

    title: str
    line: int
    prose: dict[int, str] = field(default_factory=dict)
    entries: dict[str, SourceText] = field(default_factory=dict)


def read_entries(
    lines: Sequence[str], start: int, end: int, report: Report
) -> dict[str, SourceText]:
    entries: dict[str, SourceText] = {}
    for number, line in enumerate(lines[start:end], start + 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        key, colon, text = (part.strip() for part in line.partition(":"))
        if not colon or not key.isidentifier():
            report(number, f'write "name: value", not {line.strip()[:40]!r}.')
        elif key in entries:
            report(number, f"{key} is already given on line {entries[key].line}.")
        else:
            entries[key] = SourceText(text, number)
    return entries


def read_steps(
    lines: Sequence[str], start: int, text: LessonText, report: Report
) -> list[list[Section]]:
    """For each step from line ``start`` on, its opening section and then its parts."""
    lines = list(lines)
    tokens = _parse(lines, start, text)
    while block := next(filter(_is_unclosed, tokens), None):
        assert block.map is not None
        report(block.map[0] + 1, f"this block is never closed by {block.markup}.")
        # It has swallowed what follows. Without it, that can be read for mistakes of its own.
        for at in takewhile(lambda at: lines[at].strip(), range(block.map[0], len(lines))):
            lines[at] = ""
        tokens = _parse(lines, start, text)
    steps: list[list[Section]] = []
    before_any_step = []
    for at, token in enumerate(tokens):
        if token.map is None or token.level:
            continue
        first, end = token.map
        is_heading = token.type == "heading_open"
        is_fence = token.type == "fence"
        if is_heading and token.tag == "h2":
            steps.append([Section(tokens[at + 1].content, first + 1)])
        elif not steps:
            before_any_step.append(first + 1)
        elif is_heading and token.tag == "h3":
            steps[-1].append(Section(tokens[at + 1].content, first + 1))
        elif is_fence and get_close_matches(token.info.strip().lower(), ["settings"]):
            if token.info.strip() != "settings":
                report(first + 1, 'write "```settings" to open a settings block.')
            elif steps[-1][-1].entries:
                report(first + 1, "a heading takes only one settings block.")
            steps[-1][-1].entries |= read_entries(lines, first + 1, end - 1, report)
        else:
            prose = steps[-1][-1].prose
            prose.update(enumerate(lines[first:end], first + 1))
            prose[-end] = ""  # the gap that parts this block from the next
    if before_any_step:
        report(before_any_step[0], 'start a step first, with "## Its title".')
    return steps


def _parse(lines: Sequence[str], start: int, text: LessonText) -> list[Token]:
    # Blank lines stand in for the header, so that tokens keep the file's line numbers.
    return text.parse("\n" * start + "\n".join(lines[start:]))


def _is_unclosed(token: Token) -> bool:
    """It runs to the file's end or, if it holds settings, through the start of the next block."""
    if token.type != "fence" or token.level or token.map is None:
        return False
    first, end = token.map
    has_swallowed = token.info.strip() == "settings" and f"\n{token.markup}" in f"\n{token.content}"
    return has_swallowed or token.content.count("\n") == end - first - 1
