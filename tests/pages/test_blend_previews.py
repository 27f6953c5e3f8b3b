"""The Blend page's models as they finish, and the spare process that helps to fit them."""

import asyncio
import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explorer import BlendExplorer, load_dataset
from explorer.pages.blend.board.standings import standings_html
from explorer.pages.blend.compute.fit import fit_blend
from explorer.pages.blend.compute.weights import run_blend
from explorer.pages.computing import background
from explorer.pages.computing.background import WorkerPool
from explorer.pages.computing.cache import ResultCache
from explorer.pages.computing.previews import preview_listener, previews_to
from explorer.utils.progress import silent
from tests.pages.test_compare_background import workers

CLASSIFIERS = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=2))]
REGRESSORS = [("ridge", Ridge()), ("tree", DecisionTreeRegressor(max_depth=2))]


def worst_gap(y, predicted):
    return -np.abs(y - predicted).max()


@pytest.mark.parametrize(
    "settings",
    [
        {"dataset": "heart", "voters": CLASSIFIERS, "scoring": "f1", "positive_class": 0},
        {"dataset": "iris", "voters": CLASSIFIERS, "sealed": True},
        {"dataset": "diabetes", "voters": REGRESSORS, "scoring": make_scorer(worst_gap)},
        {"dataset": "diabetes", "voters": REGRESSORS, "scoring": "neg_mean_absolute_error"},
    ],
)
def test_each_score_so_far_is_that_of_the_finished_leaderboard(settings):
    seen = []
    with previews_to(seen.append):
        result = run_blend(BlendExplorer(**settings).asked, silent)
    assert [len(standings.scores) for standings in seen] == [0, 1, 2]
    for standings in seen[1:]:
        assert standings.measure == result.scores.measure
        scores = pd.Series({**standings.scores, "Constant": standings.constant})
        assert_allclose(scores, result.ranking.loc[scores.index, "score"])
    assert_allclose(seen[-1].agreement, result.agreement)
    assert all("Provisional" in standings_html(standings) for standings in seen)


def test_scores_so_far_come_with_the_warning_that_they_are_too_good():
    heart, seen = load_dataset("heart"), []
    leaky = heart.X.assign(bill=100.0 * (heart.y == heart.y.iloc[0]))
    with previews_to(seen.append):
        fit_blend(BlendExplorer(leaky, heart.y, voters=CLASSIFIERS).asked)
    assert seen and all("gives the target away" in standings_html(one) for one in seen)


class Held(LogisticRegression):
    """Its fits wait to be let go."""

    may_go = threading.Event()

    def fit(self, X, y):
        assert self.may_go.wait(60)
        return super().fit(X, y)


def test_a_preview_is_never_pinned_exported_linked_or_left_behind():
    iris = load_dataset("iris")
    voters = [("<i>bayes</i>", GaussianNB()), ("held", Held(max_iter=500))]

    async def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            await asyncio.sleep(0.01)

    async def visit():
        Held.may_go.set()
        page = BlendExplorer(iris.X, iris.y, voters=voters)
        (pin,) = (b for b in page.actions() if getattr(b, "label", "") == "Pin")
        page.__panel__()
        first, link = page.shown, page.link

        async def change_the_seed(seed):
            page.seed = seed
            assert page.runner.preview is None
            await until(lambda: page.runner.preview and page.runner.preview.scores)

        Held.may_go.clear()
        await change_the_seed(1)
        earlier = page.runner.preview
        assert "&lt;i&gt;bayes" in standings_html(earlier) and earlier.waiting == ("held",)
        assert pin.disabled and (page.shown, page.link) == (first, link)
        outcomes = []
        page.when_current(lambda: outcomes.append("exported"), lambda: outcomes.append("refused"))
        assert outcomes == ["refused"]

        page.runner.cancel()
        assert (page.runner.preview, page.seed, pin.disabled) == (None, 0, False)
        Held.may_go.set()
        page.seed = 2
        await until(page.is_settled)
        assert (page.runner.preview, page.shown.settings.seed) == (None, 2)

    try:
        asyncio.run(visit())
    finally:
        Held.may_go.set()


def test_whoever_waits_for_the_same_computation_sees_its_previews():
    cache, started, seen = ResultCache(10_000), threading.Event(), threading.Event()

    def compute():
        preview_listener()("half")
        started.set()
        assert seen.wait(60)
        return "whole"

    def ask(show):
        with previews_to(show):
            return cache.get("key", compute)

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(ask, lambda preview: None)
        assert started.wait(60)
        assert ask(lambda preview: preview == "half" and seen.set()) == first.result() == "whole"


@pytest.mark.parametrize("mishap", ["starved", "killed"])
def test_calls_that_a_process_does_not_answer_are_made_here(mishap, monkeypatch):
    def offer(call):
        answer = Future()
        if mishap == "killed":
            answer.set_exception(RuntimeError("killed"))
        return answer

    pool = WorkerPool(1)
    monkeypatch.setattr(pool, "_offer", offer)
    assert sorted(pool.share(partial(abs, -n) for n in range(9))) == list(range(9))


@pytest.mark.slow
def test_one_spare_process_helps_any_number_of_visitors_and_changes_no_digit(monkeypatch):
    monkeypatch.setattr(background, "cpu_count", lambda: 2)
    pool, before = WorkerPool(1), workers()
    monkeypatch.setattr("explorer.pages.blend.compute.fit.POOL", pool)
    (worker,) = pool._workers
    try:
        assert set(pool.share([partial(os.getpid)] * 5)) == {os.getpid()}  # it is yet to start
        worker._offered[0].result(300)
        while not worker.warm_up():
            time.sleep(0.01)
        (process,) = workers() - before

        # However busy the machine is, this gives the process the time to answer.
        answers, offer = [], pool._offer

        def offer_and_wait(call):
            if len(answers) < 8 and (answer := offer(call)):
                answers.append(answer.result(300))
                return answer
            return None

        monkeypatch.setattr(pool, "_offer", offer_and_wait)
        iris = load_dataset("iris")

        def fit(show):
            with previews_to(show):
                return fit_blend(BlendExplorer(iris.X, iris.y).asked).model

        with ThreadPoolExecutor(2) as visitors:
            helped = list(visitors.map(fit, [lambda preview: None] * 2))
        assert len(answers) >= 8 and all(answer.error is None for answer in answers)
        assert workers() - before == {process}
        alone = fit(None)
        for blend in helped:
            assert_array_equal(blend.voter_predictions_, alone.voter_predictions_)
            assert_array_equal(blend.predict_proba(iris.X), alone.predict_proba(iris.X))
    finally:
        pool.close()
    assert not psutil.pid_exists(process.pid)
