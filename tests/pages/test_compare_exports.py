"""What the Compare page exports for an upload gives the page's numbers."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from explorer import CompareExplorer, read_table
from explorer.cli import main
from explorer.pages.compare.controls import saved_comparison
from explorer.pages.computing import preparation
from explorer.studies.results import read_results
from explorer.utils.safe_csv import safe_csv

FILE = "größe's.csv"
READ = {"target": "the größe", "ignore": ["hint"], "separator": "\t", "missing": ["-"]}


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    """The last column is easy, and would be guessed. The chosen one is a coin flip."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    x, coin = rng.normal(size=(2, 120)).round(3), rng.integers(2, size=120)
    columns = {"a": x[0], "b": x[1], "hint": 9.5 * coin, "the größe": np.array(["s", "l"])[coin]}
    table = pd.DataFrame({**columns, "class": np.where(x[0] > 0, "yes", "no")})
    table.to_csv(FILE, sep="\t", index=False)


def page_with(**read):
    return CompareExplorer(datasets=[read_table(FILE, **read)], methods=["nn"], repeats=2)


def errors(rows):
    return rows["error"].tolist()


def run_program(page):
    names = {}
    exec(page.code(), names)
    return errors(names["result"].rows)


def run_command(page):
    (line,) = re.findall("^# ensemble-explorer (.*)", page.code(), re.M)
    assert main([*shlex.split(line), "--jobs", "1", "--out", "out"]) == 0
    return errors(read_results(Path("out/results.csv").read_bytes()).rows)


def reopened(content, page=None):
    page = page or CompareExplorer(datasets=["iris"], methods=["nn"], repeats=1)
    page.screen()
    page.show_saved(saved_comparison(content, "results.csv"))
    return page


@pytest.mark.parametrize("live_rows", [1000, 50], ids=["whole", "sampled"])
@pytest.mark.slow
def test_the_program_and_the_command_before_and_after_saving(live_rows, monkeypatch):
    monkeypatch.setattr(preparation, "LIVE_ROWS", live_rows)
    monkeypatch.setattr(preparation, "_FEWEST_LIVE_ROWS", 50)
    page = page_with(**READ)
    rows = page.tables()["results"]
    assert min(errors(rows)) > 0.25 and rows["n_train"][0] == min(live_rows, 120) // 2
    saved = safe_csv(rows).encode()
    # The last has a file of the same name at hand, read in another way.
    for each in (page, reopened(saved), reopened(saved, page_with())):
        assert run_program(each) == errors(rows)
    assert run_command(page) == run_command(reopened(saved)) == errors(rows)


@pytest.mark.slow
def test_no_command_is_given_that_would_read_the_file_in_another_way():
    Path(FILE).write_text("x\n" + Path(FILE).read_text("utf-8"), "utf-8")
    page = page_with(**READ, header=2)
    assert "command line" not in page.code()
    assert run_program(page) == errors(page.tables()["results"])


def test_a_version_1_study_never_runs_on_a_wrong_guess():
    page = page_with(**READ)
    rows = page.tables()["results"]
    version_1 = safe_csv(rows.drop(columns="reading").assign(format=1)).encode()
    alone = reopened(version_1)
    assert "command line" not in alone.code()
    with pytest.raises(SystemExit, match="not read as in the study"):
        run_program(alone)
    assert run_program(reopened(version_1, page)) == errors(rows)
