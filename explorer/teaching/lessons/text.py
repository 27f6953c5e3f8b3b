"""A lesson's Markdown as HTML that fetches nothing and runs nothing."""

import re
from collections.abc import Callable, Mapping
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.formulas import formula_html

_PLAIN = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["image", "link", "autolink", "reference"])
)
_RICH = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    # As in Pandoc, "$5 and $10" is no formula.
    .use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        allow_blank_lines=False,
        double_inline=True,
    )
)
_LINK_SCHEMES = ("http", "https", "mailto")
_BRACKETED = re.compile(r"\\\((.{1,2000}?)\\\)|\\\[(.{1,2000}?)\\\]", re.DOTALL)


def _bracketed_formula(state: StateInline, silent: bool) -> bool:
    """LaTeX's own delimiters, which Markdown would take for escaped brackets."""
    found = _BRACKETED.match(state.src, state.pos, state.posMax)
    if found and not silent:
        token = state.push("math_inline" if found[1] else "math_inline_double", "math", 0)
        token.content = found[1] or found[2]
    state.pos = found.end() if found else state.pos
    return bool(found)


_RICH.inline.ruler.before("escape", "bracketed_formula", _bracketed_formula)


class LessonText:
    """With a ``folder``, formulas, links and images work. Without, they show as typed.

    ``report`` takes each mistake's line and the problem.
    """

    def __init__(self, folder: LessonFolder | None, report: Callable[[int, str], None]) -> None:
        self._report = report
        self._folder = folder
        self._markdown = _RICH if folder else _PLAIN
        self._references: dict[str, Any] = {}

    def parse(self, text: str) -> list[Token]:
        """Parse the whole file first, since a link's address may be given anywhere in it."""
        return self._markdown.parse(text, self._references)

    def html(self, prose: Mapping[int, str]) -> str:
        """``prose`` holds lines by their numbers in the file."""
        return self._render(self.parse("\n".join(prose.values())), list(prose))

    def inline(self, line: int, text: str) -> str:
        return self._render(self._markdown.parseInline(text, self._references), [line])

    def _render(self, tokens: list[Token], lines: list[int]) -> str:
        at = 0
        for block in tokens if self._folder else ():
            at = block.map[0] if block.map else at
            cursor = 0
            for token in (block, *(block.children or ())):
                cursor, length = _find_source(token, block.content, cursor)
                try:
                    self._complete(token)
                except ValueError as error:
                    self._report(abs(lines[at + block.content.count("\n", 0, cursor)]), str(error))
                    token.type = "text"
                cursor += length
        return self._markdown.renderer.render(tokens, self._markdown.options, {})

    def _complete(self, token: Token) -> None:
        assert self._folder is not None
        if token.type.startswith("math_") or (token.type, token.info.strip()) == ("fence", "math"):
            token.content = formula_html(token.content, display=token.type != "math_inline")
            token.type = "html_inline"
        elif token.type == "image":
            address = urlsplit(str(token.attrs["src"]))
            if address.scheme or address.netloc:
                raise ValueError(
                    "save this image in the lesson's folder, and give its file's name."
                )
            token.attrs["src"] = self._folder.image(unquote(address.path))
        elif token.type == "link_open":
            address = urlsplit(str(token.attrs["href"]))
            if address.scheme in _LINK_SCHEMES:
                token.attrs.update(target="_blank", rel="noopener noreferrer")
            elif address.scheme or address.netloc or not address.path:
                raise ValueError(
                    "a link starts with https://, http:// or mailto:, or names a file."
                )
            else:
                name = unquote(address.path)
                token.attrs["href"] = self._folder.download(name)
                token.attrs["download"] = PureWindowsPath(name).name


def _find_source(token: Token, paragraph: str, cursor: int) -> tuple[int, int]:
    """Where a token is written, from ``cursor`` on, and its length. Only blocks know their lines.

    Counting line breaks would miss those within a formula or a piece of code.
    """
    written = {"softbreak": "\n", "hardbreak": "\n", "link_open": "[", "image": "!["}
    is_verbatim = token.type == "code_inline" or token.type.startswith("math_inline")
    words = (token.content if is_verbatim else written.get(token.type, "")).split(" ")
    found = re.compile(r"[ \n]".join(map(re.escape, words))).search(paragraph, cursor)
    return (found.start(), len(found[0])) if found else (cursor, 0)
