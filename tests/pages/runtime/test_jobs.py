import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

from explorer.pages.computing.cache import ResultCache
from explorer.pages.runtime import jobs
from explorer.pages.runtime.jobs import Cancelled, Job
from explorer.pages.widgets.files import FilePicker
from explorer.pages.widgets.runner import Runner


def test_callers_of_one_key_share_one_computation():
    cache, calls, waiting = ResultCache(10_000), [], threading.Semaphore(0)

    def compute():
        calls.append(1)
        assert waiting.acquire(timeout=30)
        return "answer"

    def ask(_):
        return cache.get("key", compute, lambda *_: waiting.release())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == ["answer"] * 4
    assert calls == [1]


def test_a_waiting_caller_takes_over_from_a_cancelled_one():
    cache, started, waiting = ResultCache(10_000), threading.Event(), threading.Event()

    def cancelled():
        started.set()
        waiting.wait(30)
        raise Cancelled

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(cache.get, "key", cancelled)
        started.wait(30)
        assert cache.get("key", lambda: "mine", lambda *_: waiting.set()) == "mine"
    assert isinstance(first.exception(), Cancelled)


def test_the_cache_is_bounded_in_bytes():
    cache = ResultCache(100_000)
    for key in range(10):
        cache.get(key, lambda: {"nested": [np.zeros(4000)]})
    assert len(cache.get("huge", lambda: np.zeros(100_000))) == 100_000
    assert [key for key in [*range(10), "huge"] if cache.peek(key)] == [7, 8, 9]
    assert 96_000 < cache.n_bytes <= 100_000


def endless(progress):
    while True:
        progress(0.5, "still going")
        threading.Event().wait(0.002)


def test_endless_jobs_do_not_starve_a_short_one_and_stop_when_cancelled(monkeypatch):
    monkeypatch.setattr(jobs, "QUICK_SECONDS", 0.02)
    long_jobs = [Job(endless) for _ in range(10)]
    try:
        assert Job(lambda progress: 42).future.result(timeout=30) == 42
    finally:
        for job in long_jobs:
            job.cancel()
    assert all(isinstance(job.future.exception(timeout=30), Cancelled) for job in long_jobs)


def test_jobs_that_wait_for_the_same_computation_hold_no_place(monkeypatch):
    monkeypatch.setattr(jobs, "QUICK_SECONDS", 600)
    monkeypatch.setattr(jobs, "_QUICK", jobs._Lane(2))
    cache, release = ResultCache(10_000), threading.Event()

    def ask(progress):
        return cache.get("key", lambda: release.wait(60), progress)

    asking = [Job(ask) for _ in range(5)]
    try:
        assert Job(lambda progress: 42).future.result(timeout=30) == 42
    finally:
        release.set()
    assert all(job.future.result(timeout=30) for job in asking)


def test_a_job_gives_up_when_memory_runs_short(monkeypatch):
    def greedy(progress):
        monkeypatch.setattr(jobs, "SPARE_BYTES", float("inf"))
        with suppress(ValueError):  # as an experiment that tolerates a refused step would
            endless(progress)

    with pytest.raises(ValueError, match="short of memory"):
        Job(greedy).future.result(timeout=30)


def test_an_upload_is_refused_when_memory_runs_short(monkeypatch):
    monkeypatch.setattr(jobs, "SPARE_BYTES", float("inf"))
    errors = []
    picker = FilePicker("Upload", Runner(), pytest.fail, errors.append)
    chunk = {"name": "a.csv", "data": b"x,y", "chunk": 1, "total_chunks": 1}
    picker.widget._handle_msg({"status": "upload_event", **chunk})
    picker.widget._handle_msg({"status": "finished"})
    assert list(map(str, errors)) == [jobs.SHORT_OF_MEMORY]


def test_a_stale_result_never_lands():
    async def burst():
        runner, landed, release = Runner(), [], threading.Event()
        runner.start(lambda _: release.wait(30) and "stale", landed.append, pytest.fail)
        runner.start(lambda _: "fresh", landed.append, pytest.fail)
        release.set()
        await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}))
        return landed, runner.busy

    assert asyncio.run(burst()) == (["fresh"], False)


def test_a_job_that_is_not_urgent_never_takes_a_quick_place(monkeypatch):
    monkeypatch.setattr(jobs, "_QUICK", jobs._Lane(0))
    assert jobs.SlowJob(lambda progress: "done").future.result(30) == "done"
