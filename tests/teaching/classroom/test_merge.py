"""Whose each handed-in file is."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from explorer.cli import main
from explorer.teaching.classroom.store import AnswerStore, Report

FROZEN = Path(__file__).parent / "version1"


@pytest.fixture
def merge(tmp_path, capsys):
    """Takes each file as (browser, name, first answer, answer), in the order of saving."""

    def merge(*files, room=None):
        (folder := tmp_path / "in").mkdir()
        for minute, (browser, name, first, answer) in enumerate(files):
            saved = json.loads((FROZEN / "answers-Zoe.json").read_bytes())
            given = {
                "first_answer": first,
                "answer": answer,
                "time": f"2020-01-01T10:0{minute}:00Z",
            }
            saved.update(browser=browser * 32, name=name, answers=[saved["answers"][0] | given])
            (folder / f"{9 - minute}.json").write_text(json.dumps(saved))
        sources = [str(source) for source in (folder, room) if source]
        assert main(["merge", *sources, "--out", str(tmp_path / "all.csv")]) == 0
        printed, warnings = capsys.readouterr()
        table = pd.read_csv(tmp_path / "all.csv", keep_default_na=False).query("step == 1")
        assert f"students: {len(table)};" in printed
        return sorted(zip(table.name, table.first_answer, table.answer, strict=True)), warnings

    return merge


@pytest.mark.parametrize("names", [("Zoë", ""), ("", "Zoë"), (" zoe\u0308", "Zoë")])
def test_handing_in_again_is_one_student_with_the_later_answer(merge, names):
    rows, warnings = merge(("a", names[0], "A", "A"), ("a", names[1], "A", "B"))
    assert (rows, warnings) == ([("Zoë", "A", "B")], "")


def test_one_name_from_two_browsers_is_one_student_with_a_warning(merge):
    rows, warnings = merge(("a", "Zoë", "A", "A"), ("b", "Zoë", "B", "B"), ("b", "", "B", "C"))
    assert (
        rows == [("Zoë", "A", "C")] and "9.json, 8.json and 7.json have the same name" in warnings
    )


def test_a_file_without_a_name_from_another_browser_is_kept_with_a_warning(merge):
    rows, warnings = merge(("a", "Zoë", "A", "A"), ("b", "", "B", "B"))
    assert rows == [("", "B", "B"), ("Zoë", "A", "A")] and "no name in 8.json" in warnings


@pytest.mark.parametrize("names", [("", ""), ("Zoë", ""), ("Zoë", "Max")])
def test_two_students_under_one_number_both_stay(merge, names):
    rows, warnings = merge(("a", names[0], "A", "A"), ("a", names[1], "B", "B"))
    assert rows == sorted([(names[0], "A", "A"), (names[1], "B", "B")])
    assert "count as 2 students" in warnings


def test_an_answer_in_the_room_after_handing_in_is_the_later_one(merge, tmp_path):
    room = shutil.copy(FROZEN / "answers.sqlite", tmp_path / "room.sqlite")
    AnswerStore(room).save([Report("c" * 32, "k1", 2)])
    rows, _ = merge(("c", "Max", "Four", "Four"), room=room)
    assert [row for row in rows if row[0]] == [("Max", "Four", "More")] and len(rows) == 3


def test_a_name_that_is_not_for_csv_is_refused(tmp_path, capsys):
    assert main(["merge", str(FROZEN / "answers-Zoe.json"), "--out", str(tmp_path / "a.xlsx")])
    assert "a.csv" in capsys.readouterr().err and list(tmp_path.iterdir()) == []
