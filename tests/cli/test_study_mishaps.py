"""What a study does when its processes, its disk or its neighbours let it down."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import distributed
import psutil
import pytest
from joblib.externals.loky import get_reusable_executor

from explorer.studies.journal import read_journal
from tests.browser.driver import free_port, running, wait_until_ended
from tests.clusters import loopback_cluster
from tests.utils.test_writing import disk_of

SHORT = "study votes --datasets iris --methods nn --repeats 1 --jobs 1 --out out"
LONG = "study votes --datasets iris --methods nn --repeats 1000 --out out"
JOURNAL = Path("out/cells.jsonl")


def wait_for_a_saved_cell():
    deadline = time.monotonic() + 240
    while not read_journal(JOURNAL):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def once_under_way(mishap):
    thread = threading.Thread(target=lambda: (wait_for_a_saved_cell(), mishap()))
    thread.start()
    yield
    thread.join()


def assert_one_line_on_resuming(status, printed, complaints):
    lines = [line for line in complaints.splitlines() if not line.endswith(" cells")]
    assert (status, len(lines)) == (3, 1), complaints
    assert f"{len(read_journal(JOURNAL))} of 1,000 cells are saved in {JOURNAL}" in lines[0]
    assert "same command" in lines[0]


@pytest.mark.slow
def test_a_killed_worker_is_one_line(run):
    def kill_a_worker():
        children = sorted(psutil.Process().children(), key=psutil.Process.create_time)
        [child for child in children if "popen_loky" in " ".join(child.cmdline())][-1].kill()

    get_reusable_executor().shutdown()  # so that the youngest worker is this study's

    with once_under_way(kill_a_worker):
        assert_one_line_on_resuming(*run(f"{LONG} --jobs 2"))


@pytest.mark.slow
def test_a_running_study_keeps_its_folder_and_a_killed_one_leaves_no_process(run):
    with subprocess.Popen([sys.executable, "-m", "explorer", *LONG.split(), "--jobs=2"]) as study:
        try:
            wait_for_a_saved_cell()
            helpers = psutil.Process(study.pid).children(recursive=True)
            status, _, complaints = run(SHORT)
        finally:
            study.kill()
        assert (status, "Another study is running in out" in complaints) == (1, True)
        assert len(helpers) >= 2
        wait_until_ended(helpers)
    assert run(SHORT)[0] == 0


@pytest.mark.slow
def test_a_cluster_of_one_thread_does_the_work_until_it_has_none(run, monkeypatch):
    monkeypatch.setattr("explorer.utils.cluster.WORKER_SECONDS", 0.2)
    monkeypatch.setattr("explorer.utils.cluster.CONNECT_SECONDS", 3)
    wait = distributed.wait

    def lose_the_worker_with_a_finished_result(*args, **options):
        finished = wait(*args, **options)
        if read_journal(JOURNAL) and cluster.workers:
            cluster.scale(0)
            while cluster.scheduler.workers:
                time.sleep(0.05)
        return finished

    monkeypatch.setattr(distributed, "wait", lose_the_worker_with_a_finished_result)
    with loopback_cluster() as cluster:
        worker = cluster.workers[0]
        outcome = run(f"{LONG} --scheduler {cluster.scheduler_address}")
    assert worker.state.executed_count >= len(read_journal(JOURNAL)) > 0
    assert "no worker" in outcome[2]
    assert_one_line_on_resuming(*outcome)


@pytest.mark.slow
def test_a_killed_scheduler_is_one_line(run, monkeypatch, tmp_path):
    monkeypatch.setattr("explorer.utils.cluster.CONNECT_SECONDS", 3)
    port = free_port()
    cluster = (
        "import distributed, time\n"
        "cluster = distributed.LocalCluster(1, 1, False, host='127.0.0.1', protocol='tcp',"
        f" scheduler_port={port}, dashboard_address=None)\n"
        "time.sleep(300)"
    )
    with (
        running([sys.executable, "-c", cluster], port, tmp_path / "log.txt") as scheduler,
        once_under_way(scheduler.kill),
    ):
        outcome = run(f"{LONG} --scheduler tcp://127.0.0.1:{port}")
    assert "Dask scheduler" in outcome[2]
    assert_one_line_on_resuming(*outcome)


def test_a_full_disk_leaves_all_earlier_files_whole_and_names_its_victim(run):
    run(SHORT)
    before = {path: path.read_bytes() for path in Path("out").iterdir() if path != JOURNAL}
    for room, victim in [(50_000, "report.html"), (100, "cells.jsonl")]:
        with disk_of(room):
            status, _, complaints = run(f"{SHORT} --seed {room}")
        assert (status, f"Cannot write out/{victim}" in complaints) == (1, True)
        assert {p: p.read_bytes() for p in Path("out").iterdir() if p != JOURNAL} == before


def test_inputs_and_other_files_in_a_studys_folder_are_kept(run):
    Path("out").mkdir()
    JOURNAL.touch()
    Path("mine.csv").write_text("x,y\n" + "1,a\n2,b\n" * 20, encoding="utf-8")
    os.link("mine.csv", "out/tests.csv")
    status, printed, complaints = run(SHORT.replace("iris", "mine.csv"))
    assert (status, printed, "overwrite the input mine.csv" in complaints) == (1, "", True)

    assert "kept as tests.backup.csv" in run(SHORT)[2]
    assert Path("out/tests.backup.csv").samefile("mine.csv")
    assert "kept as" not in run(f"{SHORT} --seed 1")[2]


@pytest.mark.parametrize("out", ["file/below", "out"])
def test_an_unwritable_folder_is_found_before_the_work(run, out):
    Path("file").touch()
    with disk_of(0):
        status, printed, complaints = run(f"{SHORT} --out {out}")
    assert (status, printed) == (1, "")
    assert complaints.startswith(f"Error: Cannot write {out}")
