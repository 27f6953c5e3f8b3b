"""What a model from a default file still does, and what it says when it cannot."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from explorer import BlendClassifier, BlendRegressor, load_model, plotting, save_model
from explorer.datasets import read_rows, read_table
from explorer.model_files import archive
from explorer.reading.levels import GAP, hashed_levels, level_positions
from explorer.votes import risk_bounds
from tests.model_files.samples import FROZEN, NEW_ROWS, answers, encoded, fitted, vote

pytestmark = pytest.mark.filterwarnings("ignore:The file holds")

X, Y = make_classification(120, 5, weights=[0.75], random_state=0)


def reloaded(model, like=None, full=False):
    return archive.read_model(archive.model_file(model, like, full).content, "kept").model


def assert_same_bounds(loaded, model, delta=0.05):
    now, then = risk_bounds(loaded, delta), risk_bounds(model, delta)
    assert list(now) == list(then)
    for key, bound in then.items():
        np.testing.assert_equal(vars(now[key]), vars(bound))


@pytest.fixture(scope="module")
def blend():
    voters = [GaussianNB(), LogisticRegression()]
    return BlendClassifier(voters, scoring="f1", cv=3, certified="holdout").fit(X, Y)


@pytest.mark.slow
def test_a_blend_keeps_its_threshold_leaderboard_and_guarantee(blend):
    loaded = reloaded(reloaded(blend))
    assert (loaded.threshold_, loaded.pos_label_) == (blend.threshold_, 1) != (0.5, 1)
    assert_array_equal(loaded.predict(X), blend.predict(X))
    assert_array_equal(loaded.predict_proba(X), blend.predict_proba(X))
    assert loaded.evaluate(X, Y) == blend.evaluate(X, Y)
    pd.testing.assert_frame_equal(loaded.leaderboard(), blend.leaderboard())
    assert_same_bounds(loaded, blend, delta=0.037)


@pytest.mark.slow
def test_a_blend_keeps_its_intervals():
    model, data = fitted("pool")
    loaded = reloaded(model)
    rows = data.X.assign(mass=data.X.mass * np.linspace(1, 9, len(data.X)))  # some far out
    for coverage in (None, 0.5, 0.873):
        with pytest.warns(UserWarning, match="outside the training range"):
            now, then = (one.predict_interval(rows, coverage) for one in (loaded, model))
        assert_array_equal(now, then)
        assert 0 < np.isinf(now).mean() < 1


@pytest.mark.parametrize("certified", [False, True, "holdout", "out_of_bag"])
def test_a_vote_keeps_its_guarantee(certified):
    model = vote("trees", certified=certified).fit(np.vstack([X, X[:30]]), np.r_[Y, Y[:30]])
    loaded = reloaded(reloaded(model))
    for delta in (0.01, 0.05, 0.1):
        assert_same_bounds(loaded, model, delta)


def test_a_pipeline_still_voids_a_saved_guarantee():
    model = encoded(vote("stumps", certified="holdout")).fit(X, Y)
    assert risk_bounds(reloaded(model))["tightest"].holds is False
    assert_same_bounds(reloaded(model), model)


@pytest.mark.slow
def test_what_needs_the_rows_says_to_save_them(blend):
    model = vote("stumps").fit(X, Y)
    uses = [
        (blend, lambda one: one.with_mu(one.mu_max_).weights_),
        (blend, lambda one: one.reweigh(prior="uniform").weights_),
        (blend, lambda one: one.out_of_fold()),
        (blend, lambda one: one.voter_predictions_),
        (blend, lambda one: len(plotting.plot_margins(one))),
        (model, lambda one: one.with_mu(one.mu_max_).weights_),
        (model, lambda one: one.with_prior("harmonic").weights_),
        (model, lambda one: risk_bounds(one, mu=one.mu_max_)["tandem"].value),
        (model, lambda one: risk_bounds(one, delta=0.2)["tandem"].value),
        (model, lambda one: len(plotting.plot_margins(one))),
    ]
    copies = {one: (reloaded(one), reloaded(one, full=True)) for one in (blend, model)}
    for original, use in uses:
        default, full = copies[original]
        with pytest.raises(ValueError, match=r"full=True, --full or .* Export"):
            use(default)
        assert_allclose(use(full), use(original))


@pytest.mark.slow
def test_a_loaded_model_can_be_fitted_again(blend):
    fresh = clone(blend).fit(X[:90], Y[:90])
    for again in (reloaded(blend), clone(reloaded(blend))):
        again.fit(X[:90], Y[:90])
        for model in (again, reloaded(again)):
            assert_allclose(model.leaderboard().score, fresh.leaderboard().score)
    folds = [(np.arange(60), np.arange(60, 120)), (np.arange(60, 120), np.arange(60))]
    with pytest.raises(ValueError, match="cv was not saved"):
        reloaded(vote("stumps", cv=folds).fit(X, Y)).fit(X, Y)


@pytest.mark.parametrize("name", ["v1/pool", "v1/holdout", "v1-scikit-learn-1.8/default"])
@pytest.mark.slow
def test_a_version_1_file_can_be_saved_as_a_default_one(name):
    old = archive.read_model((FROZEN / f"{name}.model").read_bytes(), name)
    content, notes = archive.model_file(old.model)
    rows = read_rows(NEW_ROWS, old.rules).X
    assert_allclose(
        answers(archive.read_model(content, name).model, rows), answers(old.model, rows)
    )
    if name.endswith("default"):  # Its kernel model's landmarks are rows.
        is_used = old.model.weights_[old.model.voter_names_.index("kernel")] != 0
        assert bool(notes) == is_used


LEVELS = st.text("0 7aAé.", max_size=3) | st.sampled_from(["yes", "No", "?", GAP])


@settings(max_examples=200, deadline=None)
@given(st.lists(LEVELS, unique=True, max_size=6), st.lists(LEVELS, max_size=8), st.integers(0, 3))
def test_hashed_levels_match_the_same_texts(levels, texts, n_shown):
    hashed, gaps = hashed_levels(levels, levels[:n_shown]), frozenset({"?", ""})
    assert_array_equal(level_positions(texts, hashed, gaps), level_positions(texts, levels, gaps))
    assert hashed_levels(hashed, levels[:n_shown]) == hashed


def test_new_rows_are_read_and_remarked_on_as_before_although_levels_are_hashed():
    codes = [f"{i % 30:03d}" for i in range(120)]
    frame = pd.DataFrame({"shop": pd.Categorical(codes), "size": X[:, 0], "y": Y})
    data = read_table(frame, "y")
    with warnings.catch_warnings(action="ignore"):
        model = encoded(vote("stumps", n_voters=21)).fit(data.X, data.y)
    saved = archive.read_model(archive.model_file(model, data).content, "")
    assert not set(codes) & set(saved.rules["levels"]["shop"])
    text = b"shop,size\n7,0.5\n012,0.1\n999,70\n"
    rows, before = read_rows(text, saved.rules), read_rows(text, data)
    assert_array_equal(saved.model.predict_proba(rows.X), model.predict_proba(before.X))
    said = " ".join(rows.notes)
    assert "'999'" in said and "'012'" not in said and "outside the training range" in said


@pytest.mark.parametrize("task", ["classes", "numbers"])
@pytest.mark.slow
def test_a_default_blend_of_1000_rows_by_20_features_is_under_1_5_megabytes(task, tmp_path):
    if task == "classes":
        model, table = (
            BlendClassifier(),
            make_classification(1000, 20, n_informative=9, flip_y=0.1, random_state=0),
        )
    else:
        rows, y = make_friedman1(1000, 20, noise=1, random_state=0)
        model, table = BlendRegressor(), (rows, np.exp(y / 8))  # which adds the models of log y
    model.fit(*table)
    model.weights_ = np.where(model.weights_ == 0, 1e-9, model.weights_)  # so that all are kept
    save_model(model, path := tmp_path / "blend.model")
    assert path.stat().st_size < 1_500_000
    assert_array_equal(answers(load_model(path), table[0]), answers(model, table[0]))
