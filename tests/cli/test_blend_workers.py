"""Where `blend` fits its models: on one core, on several, or on a Dask cluster."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from explorer import load_dataset
from explorer.cli import cores
from tests.clusters import fits_done_by, loopback_cluster

IRIS = "blend iris.csv --folds 3 --predict iris.csv"


@pytest.fixture
def iris(run):
    data = load_dataset("iris")
    data.X.assign(kind=data.y).to_csv("iris.csv", index=False)


@pytest.mark.slow
def test_a_cluster_fits_every_model_and_gives_the_same_predictions(run, iris, monkeypatch):
    with loopback_cluster(n_workers=2) as cluster, fits_done_by(monkeypatch) as threads:
        status, _, complaints = run(f"{IRIS} --out far.csv --scheduler {cluster.scheduler_address}")
    assert (status, complaints) == (0, "")
    assert len(threads) >= 8 * 3 and all("Dask-" in name for name in threads)
    assert run(f"{IRIS} --out near.csv")[0] == 0
    assert Path("far.csv").read_bytes() == Path("near.csv").read_bytes()


def complaint_of(run, flags):
    status, printed, complaints = run(f"{IRIS} {flags}")
    assert (status, printed, complaints.count("\n")) == (1, "", 1)
    return complaints


@pytest.mark.slow
def test_a_cluster_that_cannot_work_is_one_line(run, iris, monkeypatch):
    monkeypatch.setattr("explorer.utils.cluster.WORKER_SECONDS", 0.2)
    with loopback_cluster(n_workers=0) as cluster:
        flag = f"--scheduler {cluster.scheduler_address}"
        assert "has had no worker" in complaint_of(run, flag)
        assert "leave out --scheduler" in complaint_of(run, f"{flag} --voters precomputed")
    monkeypatch.setattr("explorer.utils.cluster.CONNECT_SECONDS", 0.3)
    assert "No Dask scheduler answers" in complaint_of(run, flag)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "ensemble-explorer[dask]" in complaint_of(run, flag)


def test_only_a_table_that_gains_by_it_gets_several_processes(monkeypatch):
    memory = SimpleNamespace(available=2**36)
    monkeypatch.setattr(cores.psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(cores, "cpu_count", lambda: 4)
    german, concrete = load_dataset("german"), load_dataset("concrete")
    assert [cores.quickest_jobs(german, n_rows, 5) for n_rows in (1_000, 10_000)] == [1, 4]
    assert [cores.quickest_jobs(concrete, n_rows, 5) for n_rows in (1_000, 4_000)] == [1, 4]
    memory.available = 2**30
    assert cores.quickest_jobs(german, 1_000_000, 5) == 1


@pytest.mark.parametrize(("flag", "n_jobs"), [("", 3), ("--jobs 2", 2)])
def test_the_number_of_jobs_is_chosen_unless_it_is_given(run, iris, monkeypatch, flag, n_jobs):
    def refuse(calls, n_jobs):
        raise ValueError(f"{n_jobs} jobs")

    monkeypatch.setattr("explorer.cli.run_blend.quickest_jobs", lambda *_: 3)
    monkeypatch.setattr("explorer.cli.run_blend.run_with_joblib", refuse)
    assert f"{n_jobs} jobs" in complaint_of(run, flag)
