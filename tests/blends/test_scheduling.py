import threading
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import RepeatedKFold
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from explorer import BlendClassifier, BlendRegressor, load_dataset
from explorer.blends.attempts import FoldRows
from explorer.blends.scheduling import Schedule, scheduled
from explorer.utils.cluster import run_on_cluster
from tests.clusters import fits_done_by, loopback_cluster

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=90), "colour": RNG.choice(["red", "blue"], 90)})
Y = X["a"] ** 2 + (X["colour"] == "red") + RNG.normal(0, 0.1, 90)


class Fussy(Ridge):
    def fit(self, X, y):
        raise RuntimeError(f"not on a mean of {np.mean(y):.6f}")


def backwards(calls):
    yield from (call() for call in reversed(list(calls)))


def own_blend(**params):
    models = [("ridge", Ridge()), ("fussy", Fussy()), ("tree", DecisionTreeRegressor(max_depth=3))]
    return BlendRegressor(models, random_state=0, **params).set_params(tree__random_state=0)


def assert_identical(first, second, rows):
    assert (first.voter_names_, first.notes_) == (second.voter_names_, second.notes_)
    assert_array_equal(first.voter_predictions_, second.voter_predictions_)
    assert_array_equal(first.voter_outputs(rows), second.voter_outputs(rows))
    assert_array_equal(first.weights_, second.weights_)


@pytest.mark.filterwarnings("ignore:The model")
@pytest.mark.parametrize("cv", [3, RepeatedKFold(n_splits=2, n_repeats=4, random_state=0)], ids=str)
@pytest.mark.parametrize("watcher", [None, lambda so_far: None], ids=["by fold", "by model"])
def test_the_order_of_the_fits_changes_no_digit_and_no_message(cv, watcher):
    with scheduled(Schedule(backwards, watcher)):
        turned = own_blend(cv=cv).fit(X, Y)
    assert list(turned.left_out_) == ["fussy"]
    assert_identical(turned, own_blend(cv=cv).fit(X, Y), X)


def test_a_watcher_gets_the_quickest_model_first_with_its_final_predictions():
    iris, seen = load_dataset("iris"), []
    with scheduled(Schedule(watcher=seen.append)):
        blend = BlendClassifier(cv=3).fit(iris.X, iris.y)
    n_models = len(blend.voter_names_)
    assert [len(so_far.predictions) for so_far in seen] == list(range(n_models + 1))
    assert [len(so_far.waiting) for so_far in seen] == list(range(n_models, -1, -1))
    assert seen[0].waiting[0].startswith("logistic") and seen[0].waiting[-1].startswith("boosting")
    for so_far in seen:
        for name, predictions in so_far.predictions.items():
            final = blend.voter_predictions_[:, blend.voter_names_.index(name)]
            np.testing.assert_allclose(predictions, final, atol=1e-12)


@pytest.mark.filterwarnings("ignore:The model")
def test_a_model_that_gets_the_encoded_table_next_has_not_failed_yet():
    seen = []
    with scheduled(Schedule(watcher=seen.append)):
        own_blend(cv=3).fit(X, Y)
    assert {so_far.failed for so_far in seen} == {(), ("fussy",)}
    assert (list(seen[-1].predictions), seen[-1].waiting) == (["ridge", "tree"], ())


@pytest.mark.filterwarnings("ignore:.*outside the training range")
def test_a_blend_among_the_models_keeps_to_itself():
    seen = []
    inner = BlendRegressor([("inner", Ridge())], cv=3)
    with scheduled(Schedule(watcher=seen.append)):
        BlendRegressor([("outer", inner)], cv=3).fit(X[["a"]], X["a"] + Y / 9)
    assert [(*so_far.waiting, *so_far.predictions) for so_far in seen] == [("outer",)] * 2


@pytest.mark.slow
def test_the_threads_of_blas_change_no_digit_of_the_pools_predictions():
    musk, found = load_dataset("musk1"), []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads, "blas"):
            found.append(BlendClassifier(cv=2).fit(musk.X, musk.y).voter_predictions_)
    assert_array_equal(*found)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The model")
@pytest.mark.parametrize("way", ["joblib", "scheduler"])
def test_a_cluster_fits_the_same_blend_and_is_sent_each_fold_once(way, monkeypatch):
    sent = []

    def getstate(rows):
        if "Dask-" not in threading.current_thread().name:
            sent.append(rows)
        return vars(rows)

    monkeypatch.setattr(FoldRows, "__getstate__", getstate, raising=False)
    rows = X[["a"]]
    with loopback_cluster(n_threads=2) as cluster, fits_done_by(monkeypatch) as threads:
        if way == "joblib":
            with cluster.get_client(), joblib.parallel_config(backend="dask"):
                remote = own_blend(cv=3).fit(rows, Y)
        else:
            with scheduled(Schedule(partial(run_on_cluster, scheduler=cluster.scheduler_address))):
                remote = own_blend(cv=3).fit(rows, Y)
    assert len(threads) >= 7 and all("Dask-" in name for name in threads)
    assert 3 <= len(sent) <= 2 * 3  # to the scheduler, and from there to the worker
    assert_identical(remote, own_blend(cv=3).fit(rows, Y), rows)
