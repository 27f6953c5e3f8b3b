import os
from pathlib import Path

import pytest

from explorer import load_dataset
from tests.utils.test_writing import disk_of

FIT = "fit mine.csv --target label --voters knn --predict new.csv --out"


@pytest.fixture(autouse=True)
def tables(run):
    data = load_dataset("moons", n_samples=60)
    data.X.assign(label=data.y).to_csv("mine.csv", index=False)
    data.X.to_csv("new.csv", index=False)


@pytest.mark.parametrize("source", ["mine.csv", "new.csv"])
def test_fit_never_replaces_an_input_through_a_hard_link(run, source):
    before = Path(source).read_bytes()
    os.link(source, "alias.csv")
    status, printed, complaints = run(f"{FIT} alias.csv")
    assert (status, printed, Path("alias.csv").read_bytes()) == (1, "", before)
    assert f"overwrite the input {source}" in complaints


def test_fit_keeps_a_file_that_is_no_earlier_output(run):
    Path("notes.csv").write_bytes(b"week,predicted sales\n1,2\n")
    assert "kept as notes.backup.csv" in run(f"{FIT} notes.csv")[2]
    assert Path("notes.backup.csv").read_bytes() == b"week,predicted sales\n1,2\n"
    assert "kept as" not in run(f"{FIT} notes.csv --seed 1")[2]

    annotated = Path("notes.csv").read_bytes().replace(b"\n", b",checked\n")
    Path("notes.csv").write_bytes(annotated)
    run(f"{FIT} notes.csv")
    assert Path("notes.backup-2.csv").read_bytes() == annotated


def test_a_full_disk_leaves_the_earlier_predictions_whole(run):
    run(f"{FIT} out.csv")
    before = Path("out.csv").read_bytes()
    with disk_of(500):
        status, _, complaints = run(f"{FIT} out.csv --seed 1")
    assert (status, Path("out.csv").read_bytes()) == (1, before)
    assert complaints.startswith("Error: Cannot write out.csv")
