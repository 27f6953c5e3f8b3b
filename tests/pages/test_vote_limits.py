"""What a page does with settings and tables that would take too much memory or time."""

import io
import time

import numpy as np
import pandas as pd
import pytest

from explorer import GraphExplorer, GuaranteesExplorer, StabilityExplorer, VoteExplorer, read_table
from explorer.datasets import make_preprocessor, read_rows
from explorer.datasets.preprocessing import encoded_width
from explorer.pages.computing.cache import MEGABYTE, ResultCache, size_in_bytes
from explorer.pages.computing.predictions import page_predictions
from explorer.pages.computing.preparation import LIVE_CELLS, prepare
from explorer.pages.computing.settings import Upload
from explorer.pages.vote.compute.fit import fit_vote, vote_arguments
from explorer.pages.vote.compute.path import run_vote
from explorer.pages.vote.settings import VoteSettings, read_masses
from explorer.studies import vote_limits
from explorer.votes import PMinCqClassifier
from tests.pages.screen import assert_code_prints_the_screen


def own(n_rows, n_classes, n_features=4, cache_bytes=96 * MEGABYTE):
    rng = np.random.default_rng(0)
    codes = np.arange(n_rows) % n_classes
    X = np.tanh(
        rng.normal(size=(n_rows, n_features)) + rng.normal(size=(n_classes, n_features))[codes]
    )
    table = pd.DataFrame(X).add_prefix("f").assign(y=[f"c{code}" for code in codes])
    return {"dataset": "upload", "upload": Upload(read_table(table, "y"), ResultCache(cache_bytes))}


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr(vote_limits, "VOTE_BYTES", MEGABYTE)


@pytest.fixture
def no_fitting(monkeypatch):
    return lambda: monkeypatch.delattr("explorer.votes.majority.MajorityVote._apply_prior")


@pytest.mark.parametrize("voters", ["knn", "stumps", "rbf", "trees"])
def test_a_vote_is_lowered_to_fit_its_memory_and_says_so(little_room, voters):
    fitted = fit_vote(VoteSettings(**own(400, 3), voters=voters, n_voters=600))
    assert 0.4 * MEGABYTE < size_in_bytes(fitted.model) < 1.1 * MEGABYTE
    assert "has room for" in fitted.notes[0]


@pytest.mark.parametrize("voters", ["knn", "stumps", "rbf", "trees"])
def test_the_limit_leaves_a_small_vote_alone(voters):
    settings = VoteSettings(**own(400, 7), voters=voters)
    assert vote_arguments(settings, prepare(settings)) == (settings.keywords(), ())


@pytest.mark.parametrize(
    ("page_type", "settings"),
    [
        (VoteExplorer, {"view": "rivals"}),
        (GuaranteesExplorer, {"sample_size": 50}),
        (StabilityExplorer, {"voters": "rbf", "n_refits": 5}),
    ],
)
@pytest.mark.slow
def test_exported_code_has_the_pages_limit(little_room, page_type, settings):
    table = own(140, 5)
    page = page_type(**table, **settings)
    source = page.code().replace("read_table(", "(lambda *_, **__: given)(")
    assert "n_voters=" in source
    assert "has room for" in page.notices[0]
    page.code = lambda: source
    assert_code_prints_the_screen(page, given=table["upload"].data)


def test_voters_that_cannot_be_left_out_are_refused(little_room):
    with pytest.raises(ValueError, match="100 columns of votes"):
        fit_vote(VoteSettings(**own(60, 2, 100), voters="precomputed"))
    listed = {"voters": "views", "grouping": "listed", "listed_views": "f0\n" * 40}
    with pytest.raises(ValueError, match="you list 40 views"):
        fit_vote(VoteSettings(**own(60, 6), **listed))


def test_a_vote_and_its_reweighing_stay_in_the_cache_together(little_room, no_fitting):
    settings = VoteSettings(**own(2000, 3, cache_bytes=MEGABYTE * 7 // 4), prior="uniform")
    fit_vote(settings)
    no_fitting()
    assert fit_vote(settings.snapshot(mu=0.01)).model.mu_ == 0.01


@pytest.mark.parametrize("view", ["vote", "rivals"])
def test_exporting_code_never_refits(no_fitting, view):
    page = VoteExplorer(**own(60, 2, cache_bytes=1), view=view)
    page.current()
    no_fitting()
    assert "PMinCqClassifier(" in page.code()


def test_a_refit_for_predictions_reports_and_the_file_has_probabilities():
    page = VoteExplorer(**own(60, 3, cache_bytes=1))
    data, texts = page.upload.data, []
    rows = read_rows(data.X.assign(**{"probability of c0": 7}).to_csv(index=False).encode(), data)
    text = page_predictions(page.snapshot(), rows, lambda _, text: texts.append(text))
    written = pd.read_csv(io.StringIO(text))
    assert "Collecting votes" in texts
    assert written["probability of c0"].eq(7).all()
    assert written["predicted y"].tolist() == page.estimator.predict(data.X).tolist()
    np.testing.assert_allclose(written.iloc[:, -3:], page.estimator.predict_proba(data.X))


def test_a_graph_predicts_whichever_view_is_open():
    table = own(40, 2)["upload"].data.X
    page = GraphExplorer(table, target="f0", view="theorem3", group_size=2)
    rows = read_rows(table.to_csv(index=False).encode(), page.upload.data)
    written = pd.read_csv(io.StringIO(page_predictions(page.snapshot(), rows, lambda *_: None)))
    np.testing.assert_allclose(written["predicted f0"], page.estimator.predict(table))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_predicting_in_batches_changes_nothing(monkeypatch, n_classes):
    whole = run_vote(VoteSettings(**own(300, n_classes)))
    monkeypatch.setattr("explorer.pages.computing.batches._BATCH_STEPS", 1)
    sizes, outputs = [], PMinCqClassifier._features
    monkeypatch.setattr(
        PMinCqClassifier, "_features", lambda m, X: sizes.append(len(X)) or outputs(m, X)
    )
    parts = run_vote(VoteSettings(**own(300, n_classes)))
    assert max(sizes) == 50
    np.testing.assert_array_equal(parts.test_error, whole.test_error)
    np.testing.assert_array_equal(parts.surface.levels, whole.surface.levels)


def test_cells_are_counted_with_categories_encoded():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(list("abcdefghijklmnopqrst"), (2000, 50))).add_prefix("f")
    table = table.assign(x=rng.normal(size=2000), two=["p", "q"] * 1000, y=["u", "v"] * 1000)
    data = read_table(table, "y")
    assert encoded_width(data.X) == make_preprocessor().fit_transform(data.X).shape[1]
    prepared = prepare(VoteSettings(dataset="upload", upload=Upload(data)))
    assert 0.9 * LIVE_CELLS < prepared.X_train.size + prepared.X_test.size <= LIVE_CELLS


def test_masses_are_read_or_refused_at_once():
    assert read_masses(" view 1 = 3;a: b:.5\nSVM:2.0") == {"view 1": 3, "a: b": 0.5, "SVM": 2}
    started = time.thread_time()
    for text in ("a:1," + " " * 990 + "x", "a:" + "1" * 990 + "x", ": " * 490 + "x", ": 1"):
        with pytest.raises(ValueError, match="Cannot read"):
            read_masses(text)
    assert time.thread_time() - started < 0.2
