import json
import re
from pathlib import Path

import pytest
from bokeh.models import Column, Div

from explorer.cli import main
from explorer.cli.background import check_and_record
from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.reader import read_lesson
from explorer.teaching.site.captions import for_the_site
from explorer.teaching.site.grid import axes_of
from explorer.teaching.site.recorder import check_lesson, record_step, walk
from explorer.teaching.site.scene import Scene

LESSON = """---
format: 2
title: Small
page: prior
---
## One
```settings
prior: power
KEYS
```
Words.
### Explain
More words.
"""


def lesson_with(keys, page="prior"):
    text = LESSON.replace("KEYS", keys).replace("page: prior", f"page: {page}")
    text = text if page == "prior" else text.replace("prior: power", "")
    return read_lesson(text, "small.md", LessonFolder(Path()))


def grid(keys, page="prior"):
    shown = next(walk("small", lesson_with(keys, page), 1))
    return {axis.name: axis for axis in axes_of(shown.live, shown.step, shown.stage)}


def test_a_control_takes_round_values_and_those_that_the_lesson_names():
    axes = grid("alpha: 0.35\ncontrols: alpha, prior")
    assert " ".join(axes["alpha"].labels.values()) == "-1 -0.5 0 0.35 0.5 1 1.5 2 2.5 3"
    assert "uniform" in axes["prior"].labels and "custom" not in axes["prior"].labels
    assert axes["alpha"].snaps and axes["prior"].snaps
    assert list(grid("controls: m")["m"].labels) == ["500", "1000", "2000"]
    assert list(grid("controls: m\nrecord: m = 7, 5")["m"].labels) == ["5", "7", "1000"]


def test_a_menu_offers_each_choice_once_under_its_own_label():
    keys = "dataset: moons\nn_samples: 40\nprior: harmonic\ncontrols: prior, certified"
    axes = grid(keys, "guarantees")
    assert "true" in axes["certified"].labels and not axes["certified"].snaps
    for axis in axes.values():
        assert len(set(axis.labels.values()) - set(axis.labels)) == len(axis.labels)


def test_a_large_grid_is_thinned_and_an_impossible_one_is_a_mistake():
    axes = grid("correlation: 0.33\ncontrols: accuracy, correlation, seed", "majority")
    sizes = [len(axis.labels) for axis in axes.values()]
    assert min(sizes) >= 2 and 24 <= sizes[0] * sizes[1] * sizes[2] <= 64
    assert "0.33" in axes["correlation"].labels and "0.7" in axes["accuracy"].labels
    many = lesson_with(f"controls: m\nrecord: m = {', '.join(map(str, range(2, 70)))}")
    assert "line 9: its controls have 69 combinations" in check_lesson("small", many, True)[0]
    assert check_lesson("small", many, for_site=False) == []


def test_a_snapshot_holds_what_changed_and_the_way_back():
    text, late, scene = Div(text="x" * 500), Div(text="late"), Scene()
    column = Column(text)
    assert scene.snapshot(column) == {}
    text.visible = False
    column.children.append(late)
    changes = scene.snapshot(column)
    assert (
        changes[text.id] == {"visible": False} and {"id": late.id} in changes[column.id]["children"]
    )
    assert scene.models[text.id]["attributes"] == {"text": {"pooled": 0}, "visible": True}
    column.children = [text]
    scene.snapshot(column)
    late.text, text.visible = "changed while away", True
    column.children = [late, text]
    changes = scene.snapshot(column)
    assert changes[late.id] == {"text": "changed while away"} and text.id not in changes


def test_settings_that_give_no_result_are_recorded_as_their_message():
    keys = "prior: custom\ncustom_prior: 3 2 1\ncontrols: custom_prior\nrecord: custom_prior = x"
    text = LESSON.replace("prior: power\nKEYS", keys)
    opening, _ = record_step("small", read_lesson(text, "small.md", LessonFolder(Path())), 1)
    good, bad = json.loads(opening)["stages"]["try"]["states"].values()
    assert (good["error"], "scene" in good) == ("", True)
    assert bad["error"] and "scene" not in bad


@pytest.fixture
def publish(tmp_path, capsys):
    (tmp_path / "lessons").mkdir()

    def publish(text):
        (tmp_path / "lessons/small.md").write_text(text, encoding="utf-8")
        arguments = [tmp_path / "site", "--lessons", tmp_path / "lessons", "--only", "small"]
        return main(["publish", *map(str, arguments)]), *capsys.readouterr()

    return publish


@pytest.mark.slow
def test_publishing_again_records_only_what_changed_and_keeps_other_files(publish, tmp_path):
    recorded = tmp_path / "site/recorded"
    recorded.mkdir(parents=True)
    (recorded / "mine.js").write_text("mine")
    (tmp_path / "site/index.html").write_text("My own page")
    status, printed, complaints = publish(LESSON.replace("KEYS", "m: 10"))
    assert status == 0 and "1 had to be recorded" in printed and "index.backup.html" in complaints
    assert "Published 1 step in" in printed
    n_files = len(list(recorded.iterdir()))
    assert "0 had to be" in publish(LESSON.replace("KEYS", "m: 10").replace("Words", "Text"))[1]
    assert "1 had to be" in publish(LESSON.replace("KEYS", "m: 11"))[1]
    assert len(list(recorded.iterdir())) == n_files and (recorded / "mine.js").exists()


@pytest.mark.parametrize("keys", ["m: many", "plots: gone"])
def test_a_lesson_with_a_mistake_publishes_nothing(publish, tmp_path, keys):
    status, _, complaints = publish(LESSON.replace("KEYS", keys))
    assert status == 1 and "small.md, line 9" in complaints
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
def test_all_of_a_file_s_mistakes_come_in_one_run_each_on_its_line(publish):
    keys = "alpha: steep\nplots: gone, lost\ncontrols: n"
    question = "$\\foo$\n### Predict\nWhich?\n1. [x] A\n2. [x] B"
    failing = "## Two\n```settings\nprior: custom\ncustom_prior: x\nm: 9\n```\n### Explain\n"
    failing += "```settings\nm: 8\n```"
    text = LESSON.replace("KEYS", keys).replace("Words.", question) + failing
    status, _, complaints = publish(text)
    found = re.findall(r"small.md, line (\d+): (.*)", complaints)
    hints = {"alpha: steep": ["alpha cannot"], "plots: gone, lost": ["'gone'", "'lost'"]}
    hints |= {"controls: n": ["'n'"], "$\\foo$": ["unknown command"], "2. [x] B": ["exactly one"]}
    hints |= {"custom_prior: x": ["no result"]}
    wanted = [(line, hint) for line, each in hints.items() for hint in each]
    assert status == 1 and len(found) == len(wanted)
    for line, hint in wanted:
        assert any(text.splitlines()[int(at) - 1] == line and hint in said for at, said in found)


def test_the_count_of_mistakes_includes_files_that_are_left_out(tmp_path, monkeypatch, capsys):
    (tmp_path / "small.md").write_text(LESSON.replace("KEYS", "m: many\nplots: gone"))
    monkeypatch.setenv("ENSEMBLE_EXPLORER_LESSONS", str(tmp_path))
    monkeypatch.setattr("explorer.server.shared_results.keep_results_on_disk", lambda: None)
    check_and_record(None)
    assert "Mistakes: 2." in capsys.readouterr().out


def test_the_site_s_captions_name_no_page_of_the_dashboard():
    lesson = lesson_with("dataset: moons\nn_samples: 40", "vote")
    (board,) = next(walk("small", lesson, 1)).live.boards
    assert "Compare page" in "".join(div.text for div in board.root.select({"type": Div}))
    recorded = "".join(record_step("small", lesson, 1))
    assert "One split is noisy" in recorded and "Compare page" not in recorded
    assert for_the_site("It&#39;s rare; the Compare page runs many. So.") == "It&#39;s rare. So."
    assert for_the_site("A node&#39;s size. Click both, to swap them.") == "A node&#39;s size."
