from pathlib import Path

import panel as pn
import pytest

from explorer.server.dashboard import Dashboard
from explorer.teaching.lessons.page import LessonsExplorer

FROZEN = Path(__file__).parent / "version1"


def shown(**params):
    page = LessonsExplorer(**params)
    page.screen()
    return page


def visible_plots(page):
    return {card for card in page.live.boards[0].arranged if card.root.visible}


@pytest.mark.slow
def test_every_stage_shows_its_own_settings_controls_and_plots():
    page, visited = shown(), []
    while page.place not in visited:
        visited.append(page.place)
        live, stage = page.live, page.stage
        assert (page.notices, live.error) == ([], ""), page.place
        assert live.shown.settings.values() == page._stage_values(), page.place
        assert {name for name in live.names() if live.offers(name)} == set(stage.controls)
        assert len(visible_plots(page)) == len(stage.plots), page.place
        assert all({card.id, card.title} & set(stage.plots) for card in visible_plots(page))
        page.forward()
    assert len(visited) == 3 * sum(len(lesson.steps) for lesson in page.lessons.values())


def test_what_gives_the_answer_away_is_withheld_until_the_student_answers(tmp_path):
    text = (FROZEN / "10-frozen.md").read_text(encoding="utf-8")
    text = text.replace("m: 50", "withhold: Eq. 12, Median against m")
    (tmp_path / "a.md").write_text(text, encoding="utf-8")
    page = shown(folder=tmp_path, lesson="a")
    (board,) = page.live.boards

    def withheld():
        rules = "".join(board.headline.stylesheets)
        numbers = [label for id, label in board.names("number").items() if f'"{id}"] :is' in rules]
        return numbers + [card.title for card in board.arranged if not card.caption.visible]

    assert withheld() == ["Eq. 12", "Median against m"]
    page.predict(1)
    assert withheld() == []
    page.back()
    assert withheld() == ["Eq. 12", "Median against m"]


def test_a_note_hides_with_the_number_that_it_is_about():
    page = shown(lesson="graphs")
    note = page.live.boards[0].root.select_one({"name": "note"})
    assert "No node" in note.text and not note.visible
    page.predict(1)
    assert note.visible


def test_withholding_what_is_not_there_is_a_mistake(tmp_path):
    text = (FROZEN / "10-frozen.md").read_text(encoding="utf-8")
    (tmp_path / "a.md").write_text(text.replace("m: 50", "withhold: Eq 12"), encoding="utf-8")
    (notice,) = shown(folder=tmp_path, lesson="a").notices
    assert "line 6: there is no number or plot 'Eq 12', only Training rows m" in notice


def test_a_step_from_prediction_to_explanation():
    page = shown(folder=FROZEN, lesson="frozen")
    page.live.alpha = 1.5
    page.predict(1)
    assert (page.live.alpha, page.live.m, page.live.pinned) == (1.5, 60, True)
    page.live.prior = "uniform"
    page.forward()
    assert (page.live.prior, page.live.alpha) == ("power", 0.5)
    page.back()
    assert (page.lesson_answer, page.live.alpha, page.live.m, page.live.pinned) == (0, 2, 50, False)
    page.live.alpha = 1
    page.reset()
    assert page.live.alpha == 2

    page.go("frozen", 2)
    page.forward()  # there is nothing to try
    page.forward()  # and nothing after it
    assert page.place == ("frozen", 2, "explain")


def test_the_link_holds_the_place_the_settings_and_the_hidden_controls():
    first = Dashboard("?page=lessons&lesson=median&lesson_step=2")
    first.current.predict(3)
    first.current.live.param.update(m=77, hidden=["alpha"])
    second = Dashboard(first.link).current
    assert (second.place, second.lesson_answer) == (("median", 2, "try"), 3)
    assert (second.live.m, second.live.hidden, second.remarks) == (77, ["alpha"], [])

    first.page = "prior"
    assert first.current.m == 1000
    first.page = "lessons"
    assert (first.current.place, first.current.live.m) == (("median", 2, "try"), 77)


@pytest.mark.parametrize(
    ("query", "place", "complaint"),
    [
        ("lesson=../x&dataset=sonar", ("bagging", 1, "predict"), "no lesson '../x'"),
        ("lesson=median&lesson_step=9", ("median", 1, "predict"), "ends at step 3"),
        ("lesson=median&lesson_step=2&lesson_stage=x", ("median", 2, "predict"), "choose from"),
        ("lesson=median&lesson_step=2&m=abc", ("median", 2, "predict"), "m cannot be"),
    ],
)
@pytest.mark.slow
def test_a_bad_link_opens_what_it_can(query, place, complaint):
    page = Dashboard(f"?page=lessons&{query}").current
    assert page.place == place and complaint in page.remarks[0]


@pytest.mark.slow
def test_a_reload_after_an_edit_shows_the_new_step(tmp_path, monkeypatch):
    monkeypatch.setenv("ENSEMBLE_EXPLORER_LESSONS", str(tmp_path))
    text = (FROZEN / "10-frozen.md").read_text(encoding="utf-8")

    def reloaded(link, text):
        (tmp_path / "a.md").write_text(text, encoding="utf-8")
        return Dashboard(link)

    broken = reloaded("?page=lessons&lesson=a", text.replace("m: 50", "m: 0"))
    mended = reloaded(broken.link, text)
    assert (mended.current.live.m, mended.current.live.alpha) == (50, 2)
    assert "not understood" not in "".join(mended.current.remarks)

    mended.current.predict(1)
    mended.current.live.alpha = 1.5
    reworded = reloaded(mended.link, text.replace("Done.", "Over.")).current
    assert (reworded.live.alpha, reworded.lesson_answer, reworded.remarks) == (1.5, 1, [])
    edited = text.replace("m: 60", "m: 70").replace("controls: prior, alpha", "controls: m")
    page = reloaded(mended.link, edited).current
    assert (page.place, page.live.m, page.live.alpha) == (("a", 1, "try"), 70, 2)
    assert page.live.offers("m") and not page.live.offers("alpha")
    assert "has changed" in page.remarks[0]


def test_a_lesson_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="no lesson 'gone', only bagging"):
        LessonsExplorer(lesson="gone")
    page = LessonsExplorer(lesson="median")
    page.lesson = "gone"
    assert page.lesson == "median" and "no lesson 'gone'" in page.error


def test_a_mistake_is_shown_to_the_teacher_and_on_its_own_lesson_alone(tmp_path, caplog):
    text = (FROZEN / "10-frozen.md").read_text(encoding="utf-8")
    (tmp_path / "odd.md").write_text(text.replace("The prior\n", "Prior\n"), encoding="utf-8")
    (tmp_path / "broken.md").write_text(text.replace("m: 50", "m: 0"), encoding="utf-8")
    page = shown(folder=tmp_path, lesson="median")
    assert page.notices == []
    page.go("odd")
    (notice,) = page.notices
    assert "odd.md, line 16: there is no plot 'Prior', only Median" in notice
    assert len(visible_plots(page)) == 4
    page.go("odd", 2)
    assert page.notices == [] and page.neighbour(1) is None

    page.go("broken")
    (notice,) = page.notices
    assert "broken.md, line 6: m cannot be" in notice and page.is_broken
    page.back()
    assert page.notices == [] and page.place == ("odd", 2, "predict")
    LessonsExplorer(folder=tmp_path)
    assert [caplog.text.count(f"{name}.md, line") for name in ("odd", "broken")] == [1, 1]


def test_titles_and_answers_stay_text(tmp_path):
    text = (FROZEN / "10-frozen.md").read_text(encoding="utf-8")
    for words in ("Every *part*", "Less: 1 < 2", "More"):
        text = text.replace(words, "<img src=x>")
    (tmp_path / "a.md").write_text(text, encoding="utf-8")
    page = LessonsExplorer(folder=tmp_path, lesson="a", lesson_stage="explain", lesson_answer=1)
    html = "".join(pane.object or "" for pane in page.screen().controls.select(pn.pane.HTML))
    assert "<img" not in html and html.count("&lt;img src=x&gt;") == 3


def test_the_manual_s_example_is_a_working_lesson(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/lessons.md").read_text(encoding="utf-8")
    example = manual.split("````markdown\n")[1].split("````")[0]
    (tmp_path / "noise.md").write_text(example, encoding="utf-8")
    page = shown(folder=tmp_path, lesson="noise")
    quiet = page.live.result
    page.predict(1)
    page.forward()
    noisy = page.live.result
    assert (page.notices, page.live.error) == ([], "")
    assert noisy.c_bound[noisy.stops.index] > quiet.c_bound[quiet.stops.index]
