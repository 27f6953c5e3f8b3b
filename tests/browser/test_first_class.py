"""The tutorial docs/tutorials/first-class.md, with its own commands, labels and figures."""

import inspect
import re
from urllib.parse import urlparse

import pandas as pd
import pytest
from playwright.sync_api import expect

from explorer.cli import background, main
from explorer.teaching.lessons.library import load_library
from explorer.teaching.site.recorder import check_lesson
from tests.browser.first_class import drag_to, room, wait_for_recording
from tests.browser.site import SiteTab
from tests.tutorials.tutorial import Tutorial

TEXT = Tutorial("first-class")
FIRST_ROOM, MERGE, SECOND_ROOM = TEXT.commands()


@pytest.fixture
def tabs(browser):
    """The teacher's and a student's."""
    tabs = [SiteTab(browser, ""), SiteTab(browser, "")]
    yield tabs
    for tab in tabs:
        tab.context.close()
    assert [problem for tab in tabs for problem in tab.external + tab.errors] == []


def click(within, label):
    within.get_by_role("button", name=TEXT.quotes(label)).click()


def let_join(teacher, student, addresses):
    for line in TEXT.blocks("text")[0].splitlines():
        label, example = line.split(": ")
        assert urlparse(addresses[label]).path == urlparse(example).path
    teacher.goto(addresses[TEXT.quotes("For you alone")])
    teacher.get_by_label(TEXT.quotes("Hide tallies until I reveal them")).check()
    TEXT.says("safe to put on the projector")
    expect(teacher).not_to_have_url(re.compile("key="))
    click(teacher, "How to join")
    expect(teacher.get_by_role("img", name="QR code")).to_be_visible()
    student.goto(teacher.locator("#door p").inner_text().replace("localhost", "127.0.0.1"))
    expect(teacher.locator("#present")).to_have_text("1 student here")
    click(teacher, "Close")


def take_the_lesson(student):
    page = student.page
    lesson = page.get_by_label("Lesson").locator("option:checked")
    expect(lesson).to_have_text(TEXT.quotes("1. The bootstrap and bagging"))
    expect(page.locator("#course")).to_contain_text(TEXT.quotes("Ensembles"))
    TEXT.says("It has four steps")
    expect(page.locator("#steps option")).to_have_count(4)

    wait_for_recording(student, "Voters")
    student.answer(2)
    expect(page.get_by_text(TEXT.quotes("The room has your answer"))).to_be_visible()
    click(page, "Play")
    n_trees = int(TEXT.figure("watch # trees"))
    expect(page.locator(".number .value").first).to_have_text(str(n_trees))
    click(page, "Show and explain")
    expect(page.get_by_text("As you predicted")).to_be_visible()
    click(page, "Next step")

    expect(page.get_by_role("heading", name=TEXT.quotes("Average them"))).to_be_visible()
    wait_for_recording(student, "One voter alone")
    student.answer(3)
    drag_to(student, TEXT.figure("drag the slider to #"))
    numbers = student.numbers()
    assert float(numbers[TEXT.quotes("Test error")]) == TEXT.figure("It is about #", within=0.01)
    assert float(numbers[TEXT.quotes("One voter alone")]) == TEXT.figure("against #", within=0.01)
    student.answer(1)


def see_the_answers(teacher):
    card = teacher.locator("section").filter(has_text="Average them")
    counts = card.locator(".choice b")
    expect(card).to_contain_text("1 answered")
    expect(counts).to_have_text(["?", "?", "?"])
    click(card, "Reveal")
    expect(counts).to_have_text(["1 (100%)", "0 (0%)", "0 (0%)"])
    click(card, "Mark the right answer")
    expect(card).to_have_class("solved")
    menu = teacher.get_by_role("combobox").filter(has_text=TEXT.quotes("Latest answers"))
    menu.select_option(label=TEXT.quotes("First answers"))
    expect(counts).to_have_text(["0 (0%)", "0 (0%)", "1 (100%)"])


def test_a_lesson_is_taught_and_its_answers_are_kept(tabs, tmp_path, monkeypatch):
    teacher, student = tabs
    with room(FIRST_ROOM, tmp_path) as addresses:
        let_join(teacher.page, student.page, addresses)
        take_the_lesson(student)
        see_the_answers(teacher.page)
        with teacher.page.expect_download() as saved:
            teacher.page.get_by_text(TEXT.quotes("Download CSV")).click()
    downloaded = pd.read_csv(saved.value.path())
    TEXT.says("the columns `first_answer`, `answer` and `correct`. It holds no names")
    assert list(downloaded.correct) == [True, True]
    assert list(downloaded.first_answer == downloaded.answer) == [True, False]
    assert "name" not in downloaded or downloaded["name"].isna().all()

    monkeypatch.chdir(tmp_path)
    assert main(MERGE) == 0
    TEXT.says("this writes the same table")
    pd.testing.assert_frame_equal(pd.read_csv(MERGE[-1]), downloaded)
    # Recording every lesson takes minutes, so the test does not wait for this line.
    assert TEXT.quotes("The site's plots are all recorded.") in inspect.getsource(background)


def test_a_question_of_ones_own_is_answered(tabs, tmp_path):
    teacher, student = (tab.page for tab in tabs)
    TEXT.says("Make a folder `my-lessons`, and save this in it as `recap.md`")
    folder = tmp_path / "my-lessons"
    folder.mkdir()
    (folder / "recap.md").write_text(TEXT.blocks("markdown")[0], encoding="utf-8")
    assert check_lesson("recap", load_library(folder).lessons["recap"], for_site=True) == []

    with room(SECOND_ROOM, tmp_path) as addresses:
        student.goto(addresses["For students"])
        student.get_by_label(TEXT.quotes("Lesson")).select_option(label=TEXT.quotes("1. Last week"))
        student.get_by_label(TEXT.quotes("Your answer")).fill("Their errors cancel")
        click(student, "Submit")
        teacher.goto(addresses["For you alone"])
        click(teacher, "1. Last week")
        expect(teacher.locator(".answers li")).to_have_text(["Their errors cancel"])
