import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from explorer import load_dataset
from explorer.studies.journal import read_journal


def test_a_study_writes_its_files_and_reports_what_is_missing(run):
    data = load_dataset("moons", n_samples=60)
    data.X.assign(label=data.y).to_csv("mine.csv", index=False)
    status, printed, complaints = run(
        "study votes --datasets glass,gone.csv,mine.csv --target label --methods nn,p-mincq "
        "--repeats 2 --seed 7 --jobs 1 --out out"
    )
    assert status == 3
    assert "Left out: gone.csv" in complaints
    rows = pd.read_csv("out/results.csv")
    assert len(rows.drop_duplicates(["dataset", "method", "repeat"])) == len(rows) == 12
    assert rows.groupby("dataset")["error"].count().to_dict() == {
        "glass": 4,
        "gone.csv": 0,
        "mine.csv": 4,
    }
    assert set(rows["seed"]) == {7, 8}

    mean = f"{100 * rows.query('method == @label', local_dict={'label': 'NN'})['error'].mean():.2f}"
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert all(mean in text for text in (printed, Path("out/table.tex").read_text("utf-8"), report))
    assert rows["software"][0] in report
    assert len(pd.read_csv("out/tests.csv")) == 2


def test_other_files_in_the_folder_are_not_overwritten(run):
    Path("results.csv").write_text("mine", encoding="utf-8")
    status, _, complaints = run("study votes --datasets glass --out .")
    assert (status, Path("results.csv").read_text(encoding="utf-8")) == (1, "mine")
    assert "would be overwritten" in complaints


@pytest.mark.slow
def test_a_killed_study_resumes_to_identical_results(run):
    line = "study votes --datasets glass,wpbc --methods nn,p-mincq --repeats 5 --jobs 1 --out"
    journal = Path("killed/cells.jsonl")
    process = subprocess.Popen([sys.executable, "-m", "explorer", *line.split(), "killed"])
    while process.poll() is None and not read_journal(journal):
        time.sleep(0.01)
    process.kill()
    process.wait()
    saved = len(read_journal(journal))
    assert 0 < saved < 20

    assert f"Resuming: {saved} of 20 cells" in run(f"{line} killed")[2]
    assert len(journal.read_bytes().strip().splitlines()) <= 21  # no finished cell ran twice
    run(f"{line} whole")
    assert Path("killed/results.csv").read_bytes() == Path("whole/results.csv").read_bytes()
