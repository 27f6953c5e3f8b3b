"""Finds the choices in a question's lines."""

import re
from collections.abc import Callable, Mapping

from explorer.teaching.lessons.lesson import MAX_OPTIONS

_BOX = r"\[ *(?P<tick>[xX*✓✔]?) *\]"
_BULLET = r"(?:[-*+]|(?:\d{1,2}|[A-Ea-e])[.)])"
# Directly before a bracket, a box is a link's text.
_LISTED = re.compile(rf"{_BULLET} *{_BOX}(?![(\[]) *(?P<text>\S.*)")
_BARE = re.compile(rf"{_BOX} +(?P<text>\S.*)")
_TICKED = re.compile(r"(?<![\w\\])(\[[xX]\](?![(\[])|^\W+\([xX]\))")
_VERBATIM = re.compile(r"`.*?`|\$.*?\$")
_EMPTY = re.compile(r"(?<![\w\\])(\[ \]|\( \))")


def take_choices(
    prose: dict[int, str], report: Callable[[int, str], None]
) -> tuple[dict[int, str], int]:
    """Move the choices out of ``prose``. Returns them by line, and the right one's position."""
    found = _matches(_LISTED, prose)
    # A single line that starts with "[x]" is more likely a sentence about x.
    if not found:
        bare = _matches(_BARE, prose)
        if len(bare) > 1:
            found = bare
    if not found:
        if line := stray_tick(prose):
            report(line, 'write each answer on a line of its own, after "- [ ]" or "- [x]".')
        return {}, 0

    lines = list(prose)
    for line in lines[lines.index(min(found)) :]:
        if prose.pop(line).strip() and line not in found:
            report(line, 'write each answer on one line, after "- [ ]".')
    lines = list(found)
    ticked = [line for line, match in found.items() if match["tick"]]
    if not 2 <= len(lines) <= MAX_OPTIONS:
        report(lines[: MAX_OPTIONS + 1][-1], f"give 2 to {MAX_OPTIONS} answers.")
    if len(ticked) != 1:
        report(ticked[1] if ticked else lines[0], 'mark exactly one answer with "- [x]".')
    right = lines.index(ticked[0]) + 1 if ticked else 0
    return {line: match["text"] for line, match in found.items()}, right


def stray_tick(prose: Mapping[int, str]) -> int | None:
    """The line at which text that looks like choices would show students the right one."""
    words = {line: _VERBATIM.sub("", text) for line, text in prose.items()}
    if any(map(_EMPTY.search, words.values())):
        return next((line for line, text in words.items() if _TICKED.search(text)), None)
    return None


def _matches(pattern: re.Pattern[str], prose: Mapping[int, str]) -> dict[int, re.Match[str]]:
    return {
        line: match for line, text in prose.items() if (match := pattern.fullmatch(text.strip()))
    }
