import os
import threading

import psutil
import pytest
from sklearn.dummy import DummyClassifier

from explorer.datasets import load_dataset
from explorer.pages.compare.settings import CompareSettings
from explorer.pages.computing.background import TaskLost, WorkerPool
from explorer.studies.own_methods import own_methods
from explorer.studies.plan import Study, make_plan
from explorer.studies.tasks import run_task

QUICK = make_plan(Study("votes", ("glass",), ("nn",))).tasks(())[0]


class Left(BaseException):
    pass


def slow_task():
    own = {"mine": lambda _: load_dataset("moons", n_samples=8000, noise=1.0)}
    return make_plan(Study("votes", ("mine",), ("rbf-svm",)), own).tasks(())[0]


def workers():
    children = psutil.Process().children()
    return {c for c in children if c.status() != "zombie" and "popen_loky" in str(c.cmdline())}


@pytest.mark.slow
def test_tasks_take_turns_in_one_process_and_a_cancelled_one_is_killed():
    pool, before = WorkerPool(places=1), workers()
    running, waiting, seen = threading.Event(), threading.Event(), set()

    def leave_once_another_waits(text):
        if not text:
            seen.update((worker, worker.nice()) for worker in workers() - before)
            running.set()
        if waiting.is_set():
            raise Left

    def first_visitor():
        with pytest.raises(Left):
            pool.run(slow_task(), leave_once_another_waits)

    visitor = threading.Thread(target=first_visitor)
    visitor.start()
    assert running.wait(120)
    outcomes = pool.run(QUICK, lambda text: text.startswith("Waiting") and waiting.set())
    visitor.join()

    [(killed, niceness)] = seen
    assert not killed.is_running()
    if os.name == "posix":
        assert niceness >= min(19, psutil.Process().nice() + 10)
    assert [cell.error for cell in outcomes.values()] == [c.error for c in run_task(QUICK).values()]

    class InANotebook(DummyClassifier):
        pass

    own = own_methods([(None, InANotebook())], ())
    (task,) = make_plan(Study("votes", ("iris",), (), estimators=own)).tasks(())
    assert [cell.error for cell in pool.run(task, lambda text: None).values()] == [2 / 3]

    pool._task_seconds = 0.2
    with pytest.raises(TaskLost, match="command line"):
        pool.run(slow_task(), lambda text: None)
    assert workers() == before


@pytest.mark.parametrize(
    "settings",
    [
        {"datasets": "../data/sonar.csv"},
        {"datasets": "housing"},
        {"datasets": "pima"},
        {"datasets": "upload"},
        {"datasets": ","},
        {"methods": "svm"},
        {"study": "stability", "datasets": "power_sum:9999"},
        {"repeats": 11},
        {"sealed": True},
    ],
    ids=str,
)
def test_a_visitor_can_ask_only_for_what_is_on_offer(settings, monkeypatch):
    monkeypatch.delenv("ENSEMBLE_EXPLORER_DATA", raising=False)
    with pytest.raises(ValueError):
        CompareSettings(**settings).as_study()
