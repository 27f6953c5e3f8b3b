"""One small site, published once: from a file, in a frame, and from a classroom's server."""

import io
import json
import re
import shutil
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from playwright.sync_api import expect

from explorer.cli import main
from explorer.teaching.classroom.hand_in import merge_answers
from explorer.teaching.classroom.store import AnswerStore
from explorer.teaching.lessons.library import load_library
from explorer.teaching.site.recorder import walk
from tests.browser.driver import ROOT, Tab, free_port, running
from tests.browser.site import SiteTab, assert_step_equals_live, numbers_on

LEAVES = ROOT / "tests/teaching/lessons/version2"
FORMAT_1 = ROOT / "tests/teaching/lessons/version1/10-frozen.md"
WORDS = "<img src=x onerror=alert(1)> =μ"


@pytest.fixture(scope="module")
def lessons(tmp_path_factory):
    folder = shutil.copytree(LEAVES, tmp_path_factory.mktemp("course") / "lessons")
    (folder / "pinned.md").write_bytes(
        FORMAT_1.read_bytes()
        .replace(b"format: 1", b"format: 2")
        .replace(b"pin: true", b"pin: true\nrecord: prior = uniform; alpha = 2")
        .replace(b"controls: m\n", b"")
    )
    return folder


@pytest.fixture(scope="module")
def site(lessons):
    folder = lessons.parent / "www/a course/site"
    only = ["--only", "leaves", "--only", "pinned"]
    assert main(["publish", str(folder), "--lessons", str(lessons), *only]) == 0
    return folder


@pytest.fixture
def visit(browser):
    tabs = []

    def make(url, kind=SiteTab, **viewport):
        tabs.append(kind(browser, url, **viewport))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
    assert [problem for tab in tabs for problem in tab.external + tab.errors] == []


def test_from_a_file_the_site_shows_what_the_live_page_does(visit, site, lessons):
    tab, library = visit((site / "index.html").as_uri()), load_library(lessons).lessons
    tab.open()
    assert tab.page.locator("#text img").evaluate("(image) => image.naturalWidth") == 120
    assert tab.page.locator("#text mfrac").bounding_box()["height"] > 25
    expect(tab.control("n_voters")).to_contain_text("Snaps to 2 recorded values")
    assert_step_equals_live(tab, "leaves", library["leaves"], 1)
    assert_step_equals_live(tab.open("pinned"), "pinned", library["pinned"], 1)
    expect(tab.page.get_by_text("Pinned, and")).to_be_visible()
    tab.click("Reset")
    expect(tab.page.get_by_text("Pinned, and")).to_be_hidden()


def test_progress_survives_a_reload_and_is_handed_in(visit, site, lessons, tmp_path):
    tab = visit((site / "index.html").as_uri()).open()
    tab.answer(2)
    tab.answer(1)
    tab.drag(1)
    tab.set("n_voters", 0)
    before = tab.numbers()
    page = next(walk("leaves", load_library(lessons).lessons["leaves"], 1))
    (board,) = page.live.boards
    largest = float(numbers_on(board, board.frames.n_frames - 1)["Margin μ"])
    assert float(before["Margin μ"]) == pytest.approx(largest, rel=0.2) and largest > 0.1
    tab.page.reload()
    assert tab.wait_for_plots().numbers() == before
    expect(tab.page.locator("#options button").first).to_have_attribute("aria-pressed", "true")

    tab.forward()
    tab.forward()
    tab.page.get_by_label("Your answer").fill(WORDS)
    tab.page.reload()
    expect(tab.page.get_by_label("Your answer")).to_have_value(WORDS)
    tab.click("Save my answers")
    tab.page.get_by_label("Your name").fill("Zoë")
    with tab.page.expect_download() as saved:
        tab.click("Save the file")
    frozen = json.loads((ROOT / "tests/teaching/classroom/version1/answers-Zoe.json").read_bytes())
    assert json.loads(saved.value.path().read_bytes()).keys() == frozen.keys()
    assert main(["merge", str(saved.value.path()), "--out", str(tmp_path / "all.csv")]) == 0
    table = pd.read_csv(tmp_path / "all.csv")
    assert list(table.answer) == [r"About $\sqrt{16}$", WORDS] and set(table.name) == {"Zoë"}
    assert (table.first_answer[0], table.correct[0]) == ("More: 1 < 2", True)


def hand_in(tab, name=None):
    tab.click("Save my answers")
    if name is not None:
        tab.page.get_by_label("Your name").fill(name)
    with tab.page.expect_download() as saved:
        tab.click("Save the file")
    return json.loads(saved.value.path().read_bytes())


def test_a_student_keeps_their_name_until_the_answers_are_cleared(visit, site, tmp_path):
    tab = visit((site / "index.html").as_uri()).open()
    tab.answer(1)
    files = [hand_in(tab, "Zoë")]
    tab.page.reload()
    tab.answer(2)
    files.append(hand_in(tab))
    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.click("Save my answers")
    tab.click("Clear my answers")
    expect(tab.page.locator("#forward")).to_have_text("Skip the question")
    tab.answer(1)
    files.append(hand_in(tab))
    assert [file["name"] for file in files] == ["Zoë", "Zoë", ""]
    assert files[0]["browser"] == files[1]["browser"] != files[2]["browser"]
    for number, file in enumerate(reversed(files)):
        (tmp_path / f"{number}.json").write_text(json.dumps(file))
    rows = merge_answers([tmp_path]).rows
    assert sorted((row.name, row.correct) for row in rows) == [("", True), ("Zoë", False)]


SMALL_TARGETS = """(all) => all.filter((each) => {
    const {width, height} = each.getBoundingClientRect()
    return width && Math.min(width, height) < 44
}).map((each) => each.outerHTML)"""


def test_on_a_phone_back_is_the_step_before_and_a_finger_hits_each_control(visit, site):
    tab = visit((site / "index.html").as_uri(), width=390, height=800).open()
    targets = tab.page.locator("button, select, input:not([type=checkbox])")
    assert targets.evaluate_all(SMALL_TARGETS) == []
    tab.answer(1)
    tab.forward()
    tab.forward()
    tab.page.get_by_label("Your answer").fill("So")
    tab.page.go_back()
    expect(tab.page.locator("#text")).to_contain_text("As you predicted")
    tab.page.go_forward()
    expect(tab.page.get_by_label("Your answer")).to_have_value("So")
    tab.click("Save my answers")
    expect(tab.page.locator("#n-answers")).to_contain_text("2 questions")
    assert targets.evaluate_all(SMALL_TARGETS) == []


def test_the_site_works_under_a_path_in_a_frame_that_has_no_storage(visit, site):
    frame = '<iframe sandbox="allow-scripts" src="a course/site/#lesson=pinned" width="1200">'
    (site.parents[1] / "index.html").write_text(f'<link rel="icon" href="data:,">{frame}')
    handler = partial(SimpleHTTPRequestHandler, directory=site.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            page = visit("").page
            page.goto(f"http://127.0.0.1:{host.server_port}/")
            inner = page.frame_locator("iframe")
            inner.locator("#options button").first.click()
            expect(inner.locator(".number .value").first).to_have_text("60")
            expect(inner.locator("#status")).to_contain_text("Save your answers before you leave")
        finally:
            host.shutdown()


@contextmanager
def classroom(folder, lessons, port):
    """Yields the teacher's link."""
    command = [sys.executable, "-m", "explorer", "serve", "--classroom", "--address", "127.0.0.1"]
    command += ["--port", str(port), "--lessons", lessons, "--answers", folder / "room.sqlite"]
    with running([*command, "--password", "open"], port, folder / "log.txt"):
        yield re.search(r"alone: (\S+)", (folder / "log.txt").read_text("utf-8"))[1]


def test_the_room_hears_the_site_and_the_live_lessons(visit, tmp_path):
    lessons, port = shutil.copytree(LEAVES, tmp_path / "lessons"), free_port()
    (lessons / "broken.md").write_text("---\nformat: 2\n---\n")
    root = f"http://127.0.0.1:{port}"

    def sign_in(tab, address):
        tab.page.goto(address)
        tab.page.locator("[type=password]").fill("open")
        tab.page.keyboard.press("Enter")
        return tab.page

    with classroom(tmp_path, lessons, port) as link:
        student, teacher = visit(f"{root}/explorer", Tab), visit("")
        assert student.context.request.post(f"{root}/class/report", data={}).status == 403
        board = sign_in(teacher, link.replace("localhost", "127.0.0.1"))
        board.get_by_role("button", name="Format 2: frozen").click()
        assert "key" not in board.url
        counts = board.locator("section").first.locator(".choice b")

        page = sign_in(student, f"{root}/class/?lesson=leaves")
        expect(page.locator("#text h2")).to_have_text("Ash or oak")
        assert student.context.request.get(f"{root}/teacher/tally").status == 403
        student.context.set_offline(True)
        page.locator("#options button").nth(1).click()
        expect(page.locator("#status")).to_contain_text("has not reached the room")
        student.context.set_offline(False)
        expect(counts).to_have_text(["0 (0%)", "1 (100%)"])

        student.open("lessons", lesson="leaves")
        expect(student.notices.filter(has_text="broken.md")).to_have_count(0)
        page.locator(".lesson-options button").first.click()
        expect(counts).to_have_text(["1 (100%)", "0 (0%)"])
        expect(page.locator(".lesson-options msqrt")).to_be_visible()
        student.choose("lesson_step", "2 of 2")
        page.get_by_label("Your answer").fill(WORDS)
        student.click("Submit")
        expect(board.locator(".answers li")).to_have_text([WORDS])
        student.wait_for(lesson_stage="try")
        expect(board.locator(".figures")).to_have_text(
            ["0 students here · 1 answered", "1 student here · 1 answered"]
        )

        board.get_by_label("Hide tallies").check()
        expect(counts).to_have_text(["?", "?"])
        board.get_by_role("button", name="Reveal").first.click()
        expect(counts).to_have_text(["1 (100%)", "0 (0%)"])
        expect(board.locator(".answers li")).to_have_count(0)
        with board.expect_download() as saved:
            board.get_by_text("Download CSV").click()
        assert len(pd.read_csv(io.BytesIO(saved.value.path().read_bytes()))) == 2
    log = (tmp_path / "log.txt").read_text("utf-8")
    assert log.count("broken.md, line 1") == 1 and "█" in log and "Traceback" not in log


def test_no_answer_is_lost_to_a_stopped_server_a_new_room_or_the_next_student(visit, tmp_path):
    port = free_port()
    root = f"http://127.0.0.1:{port}"
    live, writer = (visit(f"{root}/explorer", Tab, width=390, height=800) for _ in range(2))
    on_site = visit(f"{root}/class/")

    def room(file):
        command = [sys.executable, "-m", "explorer", "serve", "--port", str(port)]
        command += ["--lessons", LEAVES, "--answers", tmp_path / file]
        return running(command, port, tmp_path / "log.txt")

    def expect_status(tab, text):
        expect(tab.page.locator("#status")).to_contain_text(text)

    with room("first.sqlite"):
        on_site.page.goto(f"{on_site.url}#lesson=leaves")
        on_site.page.locator("#options button").first.click()
        expect_status(on_site, "The room has your answer")
        writer.open("lessons", lesson="leaves", lesson_step=2)
        writer.page.get_by_label("Your answer").fill("Typed")
        writer.page.reload()
        expect(writer.page.get_by_label("Your answer")).to_have_value("Typed")
        expect_status(writer, "The room has your answer")
        live.open("lessons", lesson="leaves")
        live.page.locator("#options button").first.click()
        live.wait_for(lesson_answer=1)
        expect_status(live, "The room has your answer")
        assert (
            live.page.locator("#options button, .lesson-forward button").evaluate_all(SMALL_TARGETS)
            == []
        )

    live.page.locator("#options button").last.click()
    expect_status(live, "has not reached the room")
    live.page.on("dialog", lambda dialog: dialog.accept())
    live.click("Clear my answers")
    live.page.locator("#options button").first.click()
    live.page.locator("#options button").last.click()

    with room("second.sqlite"):
        # The pages reload by themselves, and the answer in the browser replaces the link's.
        live.wait_for(lesson_answer=2)
        live.page.wait_for_function("!explorerRoom.waiting.length")
        on_site.click("Reset")
        on_site.click("Keep my answer")
        writer.open("lessons", lesson="leaves", lesson_step=2)
        writer.click("Keep my answer")
        expect_status(writer, "The room has your answer")
        on_site.page.wait_for_function("!form.room.waiting.length")
    right, wrong = r"About $\sqrt{16}$", "More: 1 < 2"
    rows = AnswerStore(tmp_path / "second.sqlite").rows()
    assert len({row.browser for row in rows}) == 4
    assert sorted((row.first_answer, row.answer) for row in rows) == [
        (right, right),
        (right, wrong),
        (wrong, wrong),
        ("Typed", "Typed"),
    ]


def with_storage(tab, sample):
    stored = (ROOT / "tests/teaching/classroom/version1" / sample).read_text(encoding="utf-8")
    tab.page.add_init_script(f"""
        for (const [name, value] of Object.entries({stored})) {{
            const key = name.replace("PATH", location.pathname.replace("index.html", ""))
            localStorage.setItem(key, JSON.stringify(value))
        }}""")
    return tab.open()


def test_progress_of_version_1_is_taken_up(visit, site):
    tab = with_storage(visit((site / "index.html").as_uri()), "storage_with_name.json")
    expect(tab.page.locator("#text")).to_contain_text("Because.")
    file = hand_in(tab)
    assert (file["browser"], file["name"]) == ("b" * 32, "Max")
    assert [answer["answer"] for answer in file["answers"]] == ["Half a thought"]

    tab = with_storage(visit((site / "index.html").as_uri()), "storage.json")
    expect(tab.page.locator("#options button").last).to_have_attribute("aria-pressed", "true")
    expect(tab.page.locator("#task")).to_contain_text("Choose 4 voters")
    assert tab.control("n_voters").locator("select").input_value() == "4"
