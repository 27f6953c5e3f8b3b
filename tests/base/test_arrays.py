import pickle
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from explorer import BlendClassifier, BlendRegressor, PMinCqClassifier
from explorer.base.arrays import trees
from explorer.base.arrays.conversion import as_arrays, tree_nodes, voting_trees
from explorer.base.arrays.kernels import matern, rbf
from explorer.base.foreign import FittedClassifier
from explorer.blends import pool
from explorer.model_files.walking import parts_of
from explorer.utils.checks import DamagedArrays
from explorer.utils.compiling import uncompiled
from explorer.votes import mixed_voters

SEEDS = st.integers(0, 2**31 - 1)


def table(seed, n_classes, gaps=0.0):
    """Columns that are smooth, tied, skewed and constant. The new rows reach beyond the old."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 6))
    X[:, 1], X[:, 2], X[:, 3] = X[:, 1].round(), X[:, 2].clip(0), X[:, 3].clip(None, 0)
    X[:, 4], X[:, 5] = np.exp(2 * X[:, 4]), 7
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=100)
    y = np.argsort(np.argsort(y[:60])) * n_classes // 60 if n_classes else np.exp(y[:60] / 3)
    is_gap = rng.random(X.shape) < gaps
    is_gap[:60, 0] = False  # A column may have gaps in new rows alone.
    X[is_gap] = np.nan
    return X[:60], y, np.vstack([X, 3 * X[60:], np.nextafter(X, np.inf)])


def assert_same(ours, theirs, X):
    method = "predict_proba" if hasattr(theirs, "predict_proba") else "predict"
    compiled = getattr(ours, method)(X)
    assert_allclose(compiled, getattr(theirs, method)(X), rtol=1e-7, atol=1e-8)
    with uncompiled():
        assert_allclose(getattr(ours, method)(X[::40]), compiled[::40], rtol=1e-10, atol=1e-10)


@settings(max_examples=25, deadline=None)
@given(SEEDS, st.sampled_from([0, 2, 4]), st.sampled_from([0, 0.05, 0.4]), st.integers(1, 40))
@pytest.mark.slow
def test_trees_predict_as_scikit_learns_do_with_gaps_too(seed, n_classes, gaps, leaf):
    X, y, new = table(seed, n_classes, gaps)
    options = {"min_samples_leaf": leaf, "random_state": seed}
    models = [
        ensemble.ExtraTreesRegressor(3, **options),
        ensemble.HistGradientBoostingRegressor(max_iter=3, **options),
    ]
    if n_classes:
        models = [
            ensemble.RandomForestClassifier(3, **options),
            ensemble.ExtraTreesClassifier(3, **options),
            ensemble.HistGradientBoostingClassifier(max_iter=3, **options),
        ]
    for model in models:
        assert_same(as_arrays(model.fit(X, y)), model, new)
        exact = as_arrays(model).function
        assert_allclose(exact.rounded()(new), exact(new), atol=1e-6)
    if n_classes:
        voters = [DecisionTreeClassifier(**options).fit(X[at:], y[at:]) for at in (0, 55)]
        votes = np.column_stack([tree.predict(new) for tree in voters])
        assert_array_equal(voting_trees(voters, 6)(new), votes)


def test_a_value_on_a_threshold_goes_the_same_way():
    X, y, _ = table(0, 0)
    forest = ensemble.ExtraTreesRegressor(1, random_state=0).fit(X[:, :1], y)
    edges = forest.estimators_[0].tree_.threshold.astype(np.float32)
    near = np.concatenate([edges, np.nextafter(edges, 9), np.nextafter(edges, -9)])[:, None]
    assert_same(as_arrays(forest), forest, near)


@given(st.floats(width=32, allow_nan=False, allow_infinity=False))
def test_a_double_goes_the_way_that_it_would_in_single_precision(threshold):
    stump = trees.TreeArrays(
        [3], [0, -1, -1], [threshold], [True], [[0], [1]], 1, 1, is_single=True
    )
    with np.errstate(over="ignore"):
        halfway = (threshold + float(np.nextafter(np.float32(threshold), np.float32(np.inf)))) / 2
    near = np.array([threshold, halfway, *np.nextafter(halfway, [-np.inf, np.inf])])[:, None]
    near = near[np.isfinite(near)][:, None]
    assert_array_equal(stump(near), trees.single_precision(near) > np.float32(threshold))


def test_the_compiled_kernels_are_their_formulas():
    squares = np.concatenate([[-1e-15, 0, np.inf, np.nan], np.logspace(-12, 6, 2000)])
    known = squares.clip(0, 1e6)
    formulas = {rbf: np.exp(-known), matern: (1 + np.sqrt(known)) * np.exp(-np.sqrt(known))}
    for kernel, expected in formulas.items():
        assert_allclose(kernel(squares.copy()), expected, rtol=1e-12, atol=1e-25)
        assert_allclose(
            kernel(squares.reshape(2, -1).T.copy("F")).T.ravel(), expected, 1e-12, 1e-25
        )


@pytest.mark.parametrize("change", [{"columns": np.array([0, 6])}, {"knots": np.zeros((2, 9))}])
def test_damaged_curves_are_refused(change):
    X, y, _ = table(0, 0)
    X = X[:, [0, 4]]
    curves = as_arrays(pool.default_pool(y, False)["additive"].make(X, y, 0).fit(X, y)).function
    assert np.isfinite(curves(X)).all()
    with pytest.raises(DamagedArrays):
        replace(curves, **change)(X)


@settings(max_examples=6, deadline=None)
@given(SEEDS, st.sampled_from([0, 2, 3]))
def test_the_pools_smooth_models_predict_as_scikit_learns_do(seed, n_classes):
    X, y, new = table(seed, n_classes)
    for name, member in pool.default_pool(y, bool(n_classes)).items():
        if name.startswith(("logistic", "additive", "kernel", "ridge")):
            model = member.make(X, y, seed).fit(X, y)
            assert_same(as_arrays(pickle.loads(pickle.dumps(model))), model, new)


@settings(max_examples=5, deadline=None)
@given(SEEDS, st.sampled_from([2, 3, 5]), st.sampled_from([0, 1e6]))
def test_the_mixed_voters_vote_as_scikit_learns_do(seed, n_classes, offset):
    X, y, new = table(seed, n_classes)
    X, new, classes = X.round(1) + offset, new + offset, np.arange(n_classes)
    for name, voter in mixed_voters(X):
        if not name.startswith("forest") and not (offset and name.startswith("logistic")):
            model = clone(voter).fit(X, y)
            ours, theirs = (FittedClassifier(one, classes) for one in (as_arrays(model), model))
            assert_allclose(ours.votes(new), theirs.votes(new), atol=1e-7, err_msg=name)


def test_many_rows_are_shared_among_threads(monkeypatch):
    X, y, new = table(1, 3)
    forest = ensemble.RandomForestClassifier(3).fit(X, y)
    monkeypatch.setattr(trees, "_WALKS_FOR_THREADS", 10)
    monkeypatch.setattr(trees, "_allowed_threads", lambda: 3)
    assert_same(as_arrays(forest), forest, new)


@pytest.mark.parametrize(
    "model",
    [
        BlendClassifier(cv=2),
        BlendRegressor(cv=2),
        PMinCqClassifier(["trees", "mixed", "views"], n_voters=3, cv=2),
    ],
    ids=["classes", "numbers", "vote"],
)
@pytest.mark.slow
def test_a_built_in_model_holds_nothing_of_scikit_learns_and_uses_nothing_deprecated(model):
    X, y, _ = table(2, 0 if isinstance(model, BlendRegressor) else 3)
    with warnings.catch_warnings(action="error", category=FutureWarning):
        model.fit(X, y).predict(X)
    assert not getattr(model, "left_out_", None)
    assert not [part for part in parts_of(model) if type(part).__module__.startswith("sklearn")]


def test_no_landmark_is_a_training_row():
    X, y, _ = table(3, 2)
    X, y = np.repeat(X, 6, axis=0), np.repeat(y, 6)
    kernel = as_arrays(pool.default_pool(y, True)["kernel"].make(X, y, 0).fit(X, y)).function
    assert np.abs(kernel.landmarks[:, None] - np.arcsinh(X)).max(axis=2).min() > 0.02


@settings(max_examples=200, deadline=None)
@given(st.data())
def test_damaged_trees_are_refused_or_stay_inside_their_arrays(data):
    state = pickle.loads(pickle.dumps(SOUND.__getstate__()))
    name = data.draw(st.sampled_from(sorted(state)))
    number = data.draw(st.sampled_from([-(2**31), -2, -1, 0, 1, 5, 6, 2**31 - 1]))
    if not np.ndim(state[name]):
        state[name] = number
    elif data.draw(st.booleans()):
        state[name] = state[name][:-1]
    elif data.draw(st.booleans()):
        state[name] = np.roll(state[name], data.draw(st.integers(1, 9)), axis=0)
    else:
        state[name][data.draw(st.integers(0, len(state[name]) - 1))] = number
    try:
        damaged = trees.TreeArrays(**state)
    except DamagedArrays:
        return
    if damaged.n_features == 6:
        sums = np.zeros((60, damaged.n_groups, 1))
        # In Python, an index beyond an array raises an error.
        trees._add_leaves.__wrapped__(ROWS[:3], *damaged._tables, None, damaged.values, sums)


@pytest.mark.parametrize("child", [0, -7, 10**6])
def test_children_that_lead_in_a_circle_or_out_of_the_tree_are_refused(child):
    nodes = tree_nodes(TREE.tree_)
    right = nodes.right.copy()
    right[0] = child
    with pytest.raises(DamagedArrays):
        trees.TreeArrays.of([nodes._replace(right=right)], 6, 1, is_single=True)


ROWS, LABELS, _ = table(4, 3)
TREE = DecisionTreeClassifier(random_state=0).fit(ROWS, LABELS)
SOUND = voting_trees([TREE, TREE], 6)
