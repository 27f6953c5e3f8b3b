from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.teaching.lessons import reader
from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.lesson import LessonError
from explorer.teaching.lessons.library import load_library

FROZEN = Path(__file__).parent / "version1"
TEXT = (FROZEN / "10-frozen.md").read_text(encoding="utf-8")
HARMLESS_TAGS = {
    *("p", "em", "strong", "code", "pre", "blockquote", "ul", "ol", "li", "hr", "br"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
}


def read_lesson(text, file):
    return reader.read_lesson(text, file, LessonFolder(FROZEN))


def test_format_1_is_read_as_it_always_was():
    lesson = load_library(FROZEN).lessons["frozen"]
    full, least = lesson.steps
    assert lesson.title == "Format 1: frozen"
    assert (full.title, full.page, full.pin) == ("Every *part*", "prior", True)
    assert (full.options, full.answer) == (("Less: 1 < 2", "More"), 2)
    assert full.question_html == "<p>Which?</p>\n"
    predict, attempt, explain = full.stages.values()
    assert predict.settings == {"m": "50", "prior": "power", "alpha": "2"}
    assert explain.settings == {"m": "60", "prior": "power", "alpha": "0.5"}
    assert (attempt.changes, explain.controls) == (("m",), ("prior", "alpha"))
    assert (predict.plots, explain.plots) == (("The prior",), ("The prior", "Cumulative mass"))
    assert "<strong>bold</strong>" in predict.html and "<li>two</li>" in predict.html
    assert "## not a step" in predict.html and "alpha" not in predict.html
    assert "<td>18</td>" in explain.html
    assert (least.options, least.pin, least.stages["try"].html) == ((), False, "")
    assert (least.stages["explain"].settings, least.stages["explain"].controls) == (
        {"m": "50"},
        ("m",),
    )


@pytest.mark.parametrize(
    ("good", "bad", "line", "hint"),
    [
        ("---\nformat", "format", 1, "starts with a header"),
        ("format: 1\n", "", 1, "format: 2"),
        ("format: 1", "format: 3", 2, "this release reads formats 1 and 2"),
        ("pin: true", "mark: median", 17, 'mark needs "format: 2"'),
        ("page: prior\nm: 50", "page: vote\ndataset: a.csv", 6, 'A file needs "format: 2"'),
        ("title: Format 1: frozen\n", "", 1, "needs a title"),
        ("page: prior\nm", "page: priors\nm", 5, "one of majority, vote"),
        ("m: 50", "m: 1", 6, "from 2 to 1000000"),
        ("m: 50", "m 50", 6, "name: value"),
        ("\n## Every", "Hello\n\n## Every", 9, "start a step first"),
        ("```settings\nprior", "```setings\nprior", 12, "to open a settings block"),
        ("prior: power", "prior: steep", 13, "choose from harmonic"),
        ("alpha: 2", "alfa: 2", 14, "Did you mean alpha?"),
        ("alpha: 2", "prior: uniform", 14, "already given on line 13"),
        ("controls: prior, alpha", "controls: prior, mu", 15, "no setting 'mu'"),
        ("pin: true", "pin: yes", 17, "true or false"),
        ("- [x] More", "- [ ] More", 33, "mark exactly one"),
        ("- [ ] Less", "- [x] Less", 34, "mark exactly one"),
        ("- [x] More", "- [x] More\n  and more", 35, "on one line"),
        ("### Try", "### Attempt", 36, "in that order"),
        ("### Try", "### Predict", 36, "in that order"),
        ("m: 60", "page: vote", 39, "under the step's title"),
        ("### Explain\n\nDone.", "", 55, "### Explain"),
        ("page: prior\n```", "page: prior", 57, "never closed"),
        ("page: prior\nm: 50", "page: vote\ndataset: pima", 6, "needs a download"),
    ],
)
def test_a_mistake_names_its_file_and_line(good, bad, line, hint):
    assert good in TEXT
    with pytest.raises(LessonError, match=f"^mine.md, line {line}: ") as caught:
        read_lesson(TEXT.replace(good, bad, 1), "mine.md")
    first, *others = caught.value.mistakes
    assert hint in first
    # On another page, the lesson's other settings are mistakes too.
    assert others == [] or "page: vote\n" in bad


@pytest.mark.parametrize(
    "written", ["1. [ ] A\n2. [x] B", "a) [] A\nb) [ X ] B", "[ ] A\n[x] B", "-[ ]A\n\n-[✓]B"]
)
def test_choices_are_found_however_they_are_listed(written):
    text = TEXT.replace("- [ ] Less: 1 < 2\n- [x] More", written)
    step = read_lesson(text, "x.md").steps[0]
    assert (step.question, step.options, step.answer) == ("Which?", ("A", "B"), 2)


def test_a_tick_that_students_would_see_is_reported():
    choices = "- [ ] Less: 1 < 2\n- [x] More"
    for written in ("- A [ ]\n- B [x]", "- ( ) A\n- (x) B", "> - [ ] A\n> - [x] B"):
        with pytest.raises(LessonError, match="line 34: write each answer on a line of its own"):
            read_lesson(TEXT.replace(choices, written), "x.md")
    (note,) = read_lesson(TEXT.replace("### Predict", "#### Predict"), "x.md").notes
    assert "line 34" in note and "### Predict" in note
    assert read_lesson(TEXT.replace(choices, "[x] is `[ ]` or `[x]`."), "x.md").steps[0].answer == 0


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(TEXT.splitlines()), max_size=25), st.sampled_from([0, 8, 19]))
def test_any_jumble_of_lines_is_a_lesson_or_a_located_mistake(jumble, kept):
    lines = [*TEXT.splitlines()[:kept], *jumble]
    try:
        assert read_lesson("\n".join(lines), "x.md").steps
    except LessonError as error:
        assert 1 <= int(str(error).split()[2].rstrip(":")) <= max(1, len(lines))


@pytest.mark.parametrize(
    "text",
    [
        "![x](http://example.invalid/x.png)",
        "![x][r]\n\n[r]: http://example.invalid/x.png",
        "[x](javascript:alert(1)) <http://example.invalid>",
        "<img src=x onerror=alert(1)> <script>alert(1)</script>",
        "<style>@import 'http://example.invalid';</style>",
        '```"><img/src=x>\ncode\n```',
        "$x^2$ \\(y\\) [x](https://example.invalid) ![x](10-frozen.md)",
        "&lt;img src=x&gt; &#60;script&#62;",
    ],
)
def test_text_can_neither_fetch_nor_run_anything(text):
    html = read_lesson(TEXT.replace("Done.", text), "x.md").steps[1].stages["explain"].html
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html)
    assert tags
    assert all(tag in HARMLESS_TAGS and attributes.keys() <= {"class"} for tag, attributes in tags)


def test_a_broken_file_leaves_the_other_lessons(tmp_path, monkeypatch):
    files = {
        "10-late.md": TEXT.encode("utf-16"),
        "9-early.md": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        "early.md": TEXT.encode(),
        "median.md": TEXT.encode(),
        "margins.md": TEXT.replace("m: 50", "m: many").encode(),
        "latin.md": TEXT.replace("α", "é").encode("cp1252"),
        "huge.md": TEXT.encode() * 400,
        "README.md": b"Not a lesson",
        "_draft.md": b"Nor this",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "folder.md").mkdir()
    built_in = load_library().lessons
    monkeypatch.setenv("ENSEMBLE_EXPLORER_LESSONS", str(tmp_path))
    library = load_library()
    assert list(library.lessons) == [*built_in, "early", "late"]
    assert library.lessons["early"].steps == library.lessons["late"].steps
    assert library.lessons["median"].file == "median.md"
    assert library.lessons["margins"] is built_in["margins"]
    assert [mistake.split(":")[0] for mistake in library.mistakes] == [
        "early.md, line 1",
        "folder.md cannot be read",
        "huge.md, line 1",
        "latin.md, line 43",
        "margins.md, line 6",
    ]


def test_an_edit_shows_without_a_restart_and_a_missing_folder_is_reported(tmp_path):
    for title in ("Before", "Behind"):
        (tmp_path / "a.md").write_text(TEXT.replace("Format 1: frozen", title), encoding="utf-8")
        assert load_library(tmp_path).lessons["a"].title == title
    library = load_library(tmp_path / "gone")
    assert library.own == [] and "gone cannot be read" in library.mistakes[0]
