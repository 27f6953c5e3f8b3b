import json
from dataclasses import replace
from pathlib import Path

import pytest

from explorer.datasets import load_dataset
from explorer.studies.cells import Outcome
from explorer.studies.journal import append_journal, read_journal
from explorer.studies.plan import Study, make_plan
from explorer.studies.results import collect
from explorer.studies.runner import run_plan

FIXTURES = Path(__file__).parent / "fixtures"
STUDY = Study("votes", ("glass", "moons"), ("nn", "mincq", "p-mincq"), repeats=2)


def as_csv(study, **options):
    plan = make_plan(study)
    return collect(plan, run_plan(plan, **options)).to_csv()


@pytest.fixture(scope="module")
def one_job():
    return as_csv(STUDY)


@pytest.mark.slow
def test_two_jobs_give_identical_results(one_job):
    assert as_csv(STUDY, jobs=2) == one_job


@pytest.mark.slow
def test_a_dask_cluster_gives_identical_results(one_job):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        assert as_csv(STUDY, scheduler=cluster.scheduler_address) == one_job
        assert cluster.scheduler.n_tasks > 0


def test_a_line_cut_short_is_redone(one_job, tmp_path):
    journal, counts = tmp_path / "cells.jsonl", []
    as_csv(STUDY, journal=journal)
    journal.write_bytes(journal.read_bytes()[:-30])
    assert as_csv(STUDY, journal=journal, on_cells=counts.append) == one_job
    assert counts == [11, 12]
    assert len(read_journal(journal)) == 12


def test_only_cells_of_equal_settings_are_reused(tmp_path, monkeypatch):
    journal, study = tmp_path / "cells.jsonl", Study("votes", ("mine",), ("nn",), repeats=2)
    glass = load_dataset("glass")

    def reused(data=glass, **changes):
        plan = make_plan(replace(study, **changes), {"mine": lambda _: data})
        return sum(key in read_journal(journal) for key in plan.keys)

    run_plan(make_plan(study, {"mine": lambda _: glass}), journal)
    assert reused() == reused(repeats=5) == reused(methods=("nn", "snn")) == 2
    assert reused(seed=1) == 1
    assert reused(standardise=False) == reused(test_fraction=0.3) == reused(name="histograms") == 0
    assert reused(replace(glass, X=glass.X * 2)) == 0
    monkeypatch.setattr("explorer.studies.plan.software", lambda: "a later release")
    assert reused() == 0


def test_failed_cells_are_not_saved(tmp_path):
    append_journal(tmp_path / "cells.jsonl", {make_plan(STUDY).keys[0]: Outcome(failure="No.")})
    assert read_journal(tmp_path / "cells.jsonl") == {}


def test_a_version_1_journal_still_resumes(monkeypatch):
    cells = read_journal(FIXTURES / "cells-v1.jsonl")
    written_by = next(iter(cells)).software
    monkeypatch.setattr("explorer.studies.plan.software", lambda: written_by)
    plan = make_plan(Study("votes", ("glass", "heart", "sonar"), ("nn", "p-mincq"), repeats=2))
    assert set(cells) == set(plan.keys)
    assert {outcome.n_train for outcome in cells.values()} == {107, 135, 104}


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "cells.jsonl").write_text(json.dumps({"format": 2}), encoding="utf-8")
    with pytest.raises(ValueError, match="format 2"):
        read_journal(tmp_path / "cells.jsonl")
