import io
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from explorer.teaching.classroom.hand_in import merge_answers
from explorer.teaching.classroom.rate_limits import RateLimiter
from explorer.teaching.classroom.rows import answers_csv
from explorer.teaching.classroom.store import AnswerStore, Report
from explorer.teaching.lessons.question import Question

FROZEN = Path(__file__).parent / "version1"
CHOICE = Question("k1", "leaves", 1, "Ash or oak", "How many?", ("Four", "More"), 1, False)
OPEN = Question("k2", "leaves", 2, "Own words", "Why?", (), 0, True)
_WRITER = """
import sys
from pathlib import Path
from explorer.teaching.classroom.store import AnswerStore, Report
store = AnswerStore(Path(sys.argv[1]))
store.create()
for number in range(40):
    store.save([Report(f"{sys.argv[2]}{number}", "k1", 1), Report(f"both{number}", "k1", 2)])
"""


@pytest.fixture
def store(tmp_path):
    store = AnswerStore(tmp_path / "a room?.sqlite")
    store.create()
    store.register([CHOICE, OPEN])
    return store


def test_a_browser_counts_once_and_a_restart_changes_nothing(store):
    store.save([Report("a", "k1", 2), Report("a", "k1", 1), Report("a", "k1", 1)])
    store.save([Report("b", "k1", 2), Report("b", "k2", "2"), Report("c", "k2", "")])
    store.save([Report("a", "k1"), Report("a", "k2"), Report("b", "k2")])
    again = AnswerStore(store.path)
    again.create()
    assert again.secret() == store.secret()
    assert again.tally("leaves") == {
        "hidden": False,
        "present": {"k2": 2},
        "answers": {
            "k1": {"total": 2, "hidden": False, "first": [0, 2], "latest": [1, 1]},
            "k2": {"total": 1, "hidden": False, "texts": ["2"]},
        },
    }


def test_a_hidden_tally_gives_only_its_total(store):
    store.save([Report("a", "k1", 2), Report("a", "k2", "So")])
    store.hide(True)
    store.hide(False, "k2")
    answers = store.tally("leaves")["answers"]
    assert answers["k1"] == {"total": 1, "hidden": True} and answers["k2"]["texts"] == ["So"]
    store.hide(True)
    assert "texts" not in store.tally("leaves")["answers"]["k2"]


def test_processes_that_share_the_file_lose_nothing(store):
    writers = [subprocess.Popen([sys.executable, "-c", _WRITER, store.path, name]) for name in "xy"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert store.tally("leaves")["answers"]["k1"]["latest"] == [80, 40]


def test_the_csv_follows_a_corrected_right_answer_and_runs_no_formula(store):
    store.save([Report("a", "k1", 2), Report("a", "k2", '=1+1, "μ"\nmore')])
    store.register([replace(CHOICE, right=2)])
    table = pd.read_csv(io.BytesIO(answers_csv(store.rows())))
    assert list(table.answer) == ["More", '\'=1+1, "μ"\nmore'] and table.correct[0] is True


def test_another_file_is_refused_and_left_as_it_is(store, tmp_path):
    text, other = tmp_path / "notes.txt", tmp_path / "other.sqlite"
    text.write_text("My notes. " * 20)
    for path, statement in ((other, "CREATE TABLE t (x)"), (store.path, "PRAGMA user_version = 2")):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)
    for path, hint in ((text, "not a database"), (other, "no file of"), (store.path, "format 2")):
        before = path.read_bytes()
        with pytest.raises((ValueError, OSError), match=hint):
            AnswerStore(path).create()
        assert path.read_bytes() == before


def test_a_room_of_format_1_opens_whole(tmp_path):
    store = AnswerStore(shutil.copy(FROZEN / "answers.sqlite", tmp_path / "answers.sqlite"))
    store.create()
    assert store.secret() == "a-frozen-sample"
    assert store.tally("leaves")["answers"]["k1"]["first"] == [0, 2]
    assert store.tally("leaves")["answers"]["k2"]["hidden"]
    assert sorted((row.answer, row.first_answer, row.correct) for row in store.rows()) == [
        ("Because μ < 1", "Because μ < 1", None),
        ("Four", "More", True),
        ("More", "More", False),
    ]


def test_a_handed_in_file_of_format_1_opens_whole():
    choice, written = merge_answers([FROZEN / "answers-Zoe.json"]).rows
    assert (choice.name, choice.lesson, choice.step) == ("Zoë", "leaves", 1)
    assert (choice.answer, choice.first_answer, choice.correct) == ("Four", "More", True)
    assert (written.answer, written.correct, written.browser) == ("It just does", None, "a" * 32)


def test_merging_counts_each_student_once_and_names_what_it_leaves_out(tmp_path):
    text = (FROZEN / "answers-Zoe.json").read_text(encoding="utf-8")
    files = {
        "zoe/answers.json": text.encode(),
        "zoe/again.txt": text.replace("just", "really").replace("T10", "T11").encode("utf-16"),
        "max.json": text.replace("Zoë", "Max").encode("utf-8-sig"),
        "cut.json": text.encode()[:300],
        "later.json": json.dumps({**json.loads(text), "format": 2}).encode(),
        "odd.json": text.replace('"step": 1', '"step": "one"').encode(),
        "zoe/.DS_Store": b"\0",
    }
    (tmp_path / "zoe").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    merged = merge_answers([tmp_path, FROZEN / "answers.sqlite"])
    assert sorted((row.name, row.answer) for row in merged.rows) == [
        ("", "Because μ < 1"),
        ("", "More"),
        ("Max", "Four"),
        ("Max", "It just does"),
        ("Zoë", "Four"),
        ("Zoë", "It really does"),
    ]
    hints = ["cut.json is left out", "has format 2", '"step"', "count as 2 students"]
    assert all(hint in remark for hint, remark in zip(hints, merged.remarks, strict=True))


def test_a_hall_behind_one_address_is_let_in_while_a_flood_is_not():
    now = [0.0]
    door = RateLimiter(lambda: now[0])
    assert sum(door.admits("nat", "flood") for _ in range(30_000)) == 60
    assert all(door.admits("nat", f"student {n}") for _ in range(30) for n in range(300))
    assert sum(door.admits("nat", f"invented {n}") for n in range(5_000)) == 1_500 - 301
    assert door.admits("nat", "student 0") and door.admits("elsewhere", "new")
    now[0] = 1
    assert [door.admits("nat", "flood") for _ in range(3)] == [True, True, False]
