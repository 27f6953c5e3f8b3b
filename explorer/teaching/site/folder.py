"""Writes the site's folder. Files are named by what they hold, so only what changed is recorded."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bokeh.util.paths import static_path
from jinja2 import Environment

import explorer
from explorer.teaching.lessons import answer_form, wording
from explorer.teaching.lessons.lesson import Lesson, Step
from explorer.teaching.lessons.library import menu_of
from explorer.teaching.lessons.question import questions_of
from explorer.teaching.site.recorder import record_step
from explorer.teaching.site.scene import to_json
from explorer.utils.writing import always, check_writable, write_file

PACKAGE = Path(explorer.__file__).parent
_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("scene.js", "controls.js", "board.js", "guide.js", "hand_in.js")
_PAINT_FASTER = "function paintFaster() {\n%s\nkeepStyleSheets()\nskipStyleQueries()\n}"
_INNER = "recorded"
_OURS = re.compile(r"(code|text|step|more)-[0-9a-f]{16}\.js")
_GENERATOR = '<meta name="generator" content="Ensemble Explorer">'
_LIBRARIES = ("bokeh", "numpy", "pandas", "scikit-learn", "scipy")


class Site:
    """``room`` is the address that takes the answers, relative to the site; a website has none."""

    def __init__(self, folder: Path, lessons: Mapping[str, Lesson], room: str | None = None):
        self.folder = folder
        self.lessons = lessons
        self._room = room
        (folder / _INNER).mkdir(parents=True, exist_ok=True)
        check_writable(folder / "index.html")

    def unrecorded(self) -> Iterator[tuple[str, int]]:
        """Each lesson's name and step's number that `record` has yet to be given."""
        for name, lesson in self.lessons.items():
            for number, step in enumerate(lesson.steps, 1):
                if not all((self.folder / file).is_file() for file in _recording(step)):
                    yield name, number

    def record(self, name: str, number: int) -> None:
        lesson = self.lessons[name]
        files = _recording(lesson.steps[number - 1])
        contents = record_step(name, lesson, number)
        # The file that a browser asks for first comes last, so that it finds both or neither.
        for file, content in reversed(list(zip(files, contents, strict=True))):
            write_file(self.folder / file, _delivery(content), is_earlier_output=always)

    def write_pages(self) -> None:
        """Write all but the recordings, and remove what an earlier version needed."""
        libraries = {
            name: self._add("code", (static_path() / f"js/{name}.min.js").read_text("utf-8"))
            for name in ("bokeh", "bokeh-widgets", "bokeh-tables")
        }
        paint = _PAINT_FASTER % (PACKAGE / "patches/assets/paint.js").read_text("utf-8")
        code = self._add("code", "\n".join([paint, answer_form.SCRIPT, *map(_asset, _SCRIPTS)]))
        lessons = [
            {"name": name, **vars(entry), "text": self._add_text(name, self.lessons[name])}
            for name, entry in menu_of(self.lessons).items()
        ]
        template = Environment(autoescape=True).from_string(_asset("index.html"))
        page = template.render(
            site={"lessons": lessons, "libraries": libraries, "room": self._room},
            css=wording.CSS + _asset("site.css") + answer_form.CSS,
            code=code,
        )
        write_file(self.folder / "index.html", page, is_earlier_output=_is_our_page)

        steps = (step for lesson in self.lessons.values() for step in lesson.steps)
        used = {code, *libraries.values(), *(lesson["text"] for lesson in lessons)}
        used |= {file for step in steps for file in _recording(step)}
        for path in self.files():
            if f"{_INNER}/{path.name}" not in used:
                path.unlink(missing_ok=True)

    def files(self) -> list[Path]:
        """All that was written beside index.html."""
        return [path for path in (self.folder / _INNER).iterdir() if _OURS.fullmatch(path.name)]

    def _add_text(self, name: str, lesson: Lesson) -> str:
        steps = [
            {**vars(question), **_step_html(step), "recording": _recording(step)}
            for question, step in zip(questions_of(name, lesson), lesson.steps, strict=True)
        ]
        return self._add("text", _delivery(to_json(steps)))

    def _add(self, kind: str, content: str) -> str:
        file = _file_name(kind, content)
        if not (self.folder / file).is_file():
            write_file(self.folder / file, content, is_earlier_output=always)
        return file


def _step_html(step: Step) -> dict[str, Any]:
    return {
        "heading": wording.heading(step),
        "opening": wording.opening(step),
        "task": wording.task(step),
        "recap": wording.recap(step),
        "verdicts": [wording.verdict(step, chosen) for chosen in range(len(step.options) + 1)],
        "explanation": step.stages["explain"].html,
        "options_html": step.options_html,
        "forward": {stage: wording.forward_label(step, stage) for stage in ("predict", "try")},
        "keep": wording.KEEP,
        "edition": step.edition,
    }


def _recording(step: Step) -> tuple[str, str]:
    """Named by all that can change the plots, which a step's words cannot."""
    stages = [replace(stage, html="", lines={}) for stage in step.stages.values()]
    table = step.table and (step.table.data.name, step.table.data.fingerprint)
    recipe = repr((_product(), step.page, step.pin, step.withheld, step.recorded, table, stages))
    return _file_name("step", recipe), _file_name("more", recipe)


@cache
def _product() -> str:
    digest = hashlib.sha256(repr([version(name) for name in _LIBRARIES]).encode())
    for path in sorted(PACKAGE.rglob("*")):
        if path.suffix in (".py", ".js", ".css", ".html"):  # a recording holds its board's scripts
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _file_name(kind: str, content: str) -> str:
    return f"{_INNER}/{kind}-{hashlib.sha256(content.encode()).hexdigest()[:16]}.js"


def _delivery(json: str) -> str:
    """A page that is opened from a file may load scripts, but may not fetch data."""
    return f"document.currentScript.delivered={json}\n"


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _is_our_page(path: Path) -> bool:
    return _GENERATOR in path.read_text("utf-8")
