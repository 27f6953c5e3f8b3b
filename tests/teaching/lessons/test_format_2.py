import base64
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.lesson import LessonError
from explorer.teaching.lessons.library import load_library
from explorer.teaching.lessons.page import LessonsExplorer
from explorer.teaching.lessons.question import questions_of
from explorer.teaching.lessons.reader import read_lesson
from explorer.teaching.site.recorder import check_lesson
from tests.browser.site import numbers_on

FROZEN = Path(__file__).parent / "version2"
TEXT = (FROZEN / "20-leaves.md").read_text(encoding="utf-8")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "secret.csv").write_text("a,kind\n1,x\n2,y\n", encoding="utf-8")
    (tmp_path / "secret.png").write_bytes(b"secret")
    return shutil.copytree(FROZEN, tmp_path / "lessons")


def read(text, folder=FROZEN):
    return read_lesson(text, "x.md", LessonFolder(folder))


def explanation(text):
    return read(TEXT.replace("Because.", text)).steps[1].stages["explain"].html


def test_format_2_is_read_as_it_always_was():
    lesson = load_library(FROZEN).lessons["leaves"]
    choice, written = lesson.steps
    data, opening = choice.table.data, choice.stages["predict"]
    assert (list(data.X), data.y.name, data.X.shape) == (["width", "height"], "kind", (60, 2))
    assert opening.settings["dataset"] == "upload" and written.table is None
    assert (opening.numbers, opening.marked) == (("mu", "test_error"), ("test_error",))
    assert opening.curves == ("training_error", "cv_error")
    assert choice.recorded == {"n_voters": ("4", "10")}
    image = base64.b64encode((FROZEN / "figures/leaf.svg").read_bytes()).decode()
    assert f'<img src="data:image/svg+xml;base64,{image}" alt="A leaf"' in opening.html
    assert 'download="leaves.csv"' in opening.html and "costs $5 or $10" in opening.html
    assert 'href="https://example.org/leaves" target="_blank" rel="noopener' in opening.html
    assert re.findall('<math display="(.*?)"', opening.html) == ["inline", "block"]
    assert "<msqrt>" in choice.options_html[0] and choice.options_html[1] == "More: 1 &lt; 2"
    assert "<mi>α</mi><mo>≤</mo>" in choice.stages["explain"].html
    assert (choice.is_open, written.is_open, written.question) == (False, True, "Why does it work?")
    keys = [question.key for question in questions_of("leaves", lesson)]
    assert keys == ["e9bb126936e74841", "376e243acc9384b5"]  # stored answers refer to them


def test_a_lesson_runs_on_its_own_table():
    page = LessonsExplorer(folder=FROZEN, lesson="leaves")
    page.screen()
    (board,) = page.live.boards
    assert (page.notices, page.live.error) == ([], "")
    assert page.live.result.stops.classes == ("ash", "oak")
    assert board.arranged[1].hidden >= {"c_bound", "cv_c_bound"}
    own = numbers_on(board)
    page.go("leaves", 2)
    assert page.live.upload is None
    page.back()
    assert numbers_on(page.live.boards[0]) == own


@pytest.mark.parametrize(
    "name", ["../secret", "figures/../../secret", "..\\secret", "{root}/secret", "link", ".hidden"]
)
@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("dataset: leaves.csv", "dataset: NAME.csv"),
        ("(figures/leaf.svg)", "(NAME.png)"),
        ("(leaves.csv)", "(NAME.csv)"),
    ],
)
def test_nothing_outside_the_folder_can_be_read(folder, name, good, bad):
    for suffix in (".csv", ".png"):
        (folder / f"link{suffix}").symlink_to(folder.parent / f"secret{suffix}")
        shutil.copy(folder.parent / f"secret{suffix}", folder / f".hidden{suffix}")
    name = name.format(root=folder.parent)
    with pytest.raises(LessonError, match="must be a file in the lesson's folder"):
        read(TEXT.replace(good, bad.replace("NAME", name)), folder)


@pytest.mark.parametrize(
    ("good", "bad", "line", "hint"),
    [
        ("leaves.csv\n", "gone.csv\n", 6, "has no file gone.csv"),
        ("target: kind", "target: species", 7, "leaves.csv cannot be read: "),
        ("ignore: plot", "ignore: plot, field", 8, "leaves.csv cannot be read: "),
        ("$y f(x)$", "$y\nf(x)$, `a\nb` and $\\foo$", 30, "unknown command"),
        ("[The table](leaves.csv)", "$a\nb$ [The table](gone.csv)", 29, "has no file gone.csv"),
        ("mark: cv_error\n```", "mark: cv_error", 47, "never closed"),
        ("n_voters: 4\n", "dataset: leaves.csv\n", 48, "under the step's title"),
        ("= 4, 10", "4, 10", 18, "record: noise = "),
        ("= 4, 10", "= 4, many", 18, "n_voters cannot be 'many'"),
        ("figures/leaf.svg", "https://example.invalid/a.png", 26, "save this image"),
        ("figures/leaf.svg", "leaves.csv", 26, "is no image"),
        ("(leaves.csv)", "(ftp://example.invalid)", 28, "a link starts with"),
        ("$y f(x)$", "\n$\\foo{x}$", 29, "unknown command \\foo"),
        ("\\frac{\\mu^2}{", "\\frac{\\mu^2{", 30, "brace without its partner"),
        ("\\sqrt{16}", "\\frac{16}", 38, "lacks a part"),
        ("\\sqrt{16}", "\\left( x", 38, "not complete LaTeX"),
        ("\\sqrt{16}", "\\begin{tabular}x\\end{tabular}", 38, "uses tabular"),
    ],
)
def test_a_mistake_names_its_line(good, bad, line, hint):
    assert good in TEXT
    with pytest.raises(LessonError, match=f"^x.md, line {line}: ") as caught:
        read(TEXT.replace(good, bad, 1))
    (mistake,) = caught.value.mistakes
    assert hint in mistake


def test_mistakes_that_only_the_results_show_are_found():
    text = TEXT.replace("mark: cv_error", "mark: nothing").replace("n_samples: 40", "prior: custom")
    unknown, failed = check_lesson("x", read(text), for_site=True)
    assert "line 49: there is no number, plot or curve 'nothing', only Margin μ (mu)" in unknown
    assert "these settings give no result" in failed


@pytest.mark.parametrize(
    "text",
    [
        "[x](javascript:alert(1)) <img src=x onerror=alert(1)>",
        r"$\text{<img src=x onerror=alert(1)>} \text{&lt;img src=x&gt;}$",
        r"$\href{javascript:alert(1)}{x} \style{background:url(x)}{y} \class{a}{b}$",
        r'$\color{"><img src=x>}{y}$',
        '[x](https://example.invalid/"onclick="alert(1) "t\\" onclick=\\"alert(1)")',
    ],
)
def test_text_can_neither_fetch_nor_run_anything(text):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(explanation(text))
    for tag, attributes in tags:
        assert tag in ("p", "a") or tag.startswith("m")
        assert not [name for name in attributes if name.startswith(("on", "src", "style"))]
        assert attributes.get("href", "https:").startswith("https:")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (r"$\boldsymbol{\mu} \mathbf{ab} \mathbb R$", ["𝝁", "𝐚", "𝐛", "ℝ"]),
        ("$$\n\\begin{aligned} a &= b \\\\\n c &= d \\end{aligned}\n$$", ["<mtable", "<mtd"]),
        ("So\n$$a_1 * b_2 * c$$\nholds", ['display="block"', "<msub>"]),
        ("\\[\nx^2\n\\]", ['display="block"', "<msup>"]),
        ("```math\nx^2\n```", ['display="block"', "<msup>"]),
        (r"`$x$` and \$y\$", ["<code>$x$</code> and $y$"]),
    ],
)
def test_formulas_as_teachers_write_them(text, wanted):
    assert [part for part in wanted if part not in explanation(text)] == []


def test_a_changed_table_or_image_shows_without_a_restart(folder):
    first = load_library(folder).lessons["leaves"]
    assert load_library(folder).lessons["leaves"] is first
    with (folder / "leaves.csv").open("a", encoding="utf-8") as file:
        file.write("P999;3,1;4,2;oak\n")
    assert len(load_library(folder).lessons["leaves"].steps[0].table.data.y) == 61
    (folder / "figures/leaf.svg").write_bytes(b" " * 2_000_001)
    assert "leaf.svg is too large" in load_library(folder).mistakes[0]
    (folder / "figures/leaf.svg").write_bytes(b"<svg/>")
    assert load_library(folder).mistakes == []


def test_a_guessed_target_is_told_to_the_teacher():
    assert "was guessed: kind" in read(TEXT.replace("target: kind\n", "")).notes[0]
