import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, TimeSeriesSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from explorer.datasets import load_dataset, make_preprocessor
from explorer.votes import PMinCqClassifier, margin_path, mixed_voters
from tests.votes.tables import halves, moons, noisy_votes


@pytest.mark.parametrize("name", ["wdbc", "wine"])
@pytest.mark.parametrize("voters", ["knn", "stumps", "rbf", "trees", "mixed", "views"])
@pytest.mark.slow
def test_every_family_learns(voters, name):
    X, y, new, truth = halves(name)
    vote = PMinCqClassifier(voters, cv=3).fit(X, y)
    outputs = vote.voter_outputs(new)
    assert outputs.shape == (len(new), len(vote.voter_names_))
    assert len(set(vote.voter_names_)) == len(vote.voter_families_)
    assert np.abs(outputs).max() <= 1
    assert vote.score(new, truth) > 0.9


def test_stumps_are_evenly_spaced_and_named_after_their_column():
    X = pd.DataFrame({"flat": np.ones(9), "age": np.arange(9.0)})
    vote = PMinCqClassifier("stumps", n_voters=3).fit(X, X["age"] > 4)
    assert vote.voter_names_ == ["age > 2", "age > 4", "age > 6"]


def test_wide_tables_get_a_bounded_number_of_stumps():
    X, y, _, _ = halves("colon")
    assert len(PMinCqClassifier("stumps", mu=0.01, cv=None).fit(X, y).weights_) == 400


@pytest.mark.parametrize("voters", ["trees", "rbf", [KNeighborsClassifier(1), GaussianNB()]])
def test_voters_that_memorise_are_not_trusted_on_random_labels(voters):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)), rng.integers(2, size=200)
    assert PMinCqClassifier(voters, cv=5).fit(X, y).cv_error_ > 0.38


def test_classifiers_are_weighed_out_of_the_users_folds():
    X, y = moons()
    folds = list(GroupKFold(4).split(X, y, np.arange(100) // 5))
    vote = PMinCqClassifier([GaussianNB(), GaussianNB()], cv=folds).fit(X, y)
    expected = cross_val_predict(GaussianNB(), X, y, cv=folds, method="predict_proba")[:, 1]
    assert_allclose(vote.problems_[0].outputs[:, 0], 2 * expected - 1)
    assert vote.voter_names_ == ["GaussianNB", "GaussianNB: 2"]


def test_rows_that_no_fold_holds_out_do_not_weigh():
    vote = PMinCqClassifier(GaussianNB(), cv=TimeSeriesSplit(4)).fit(*moons())
    assert_array_equal(vote.training_rows_, np.arange(20, 100))


def test_frozen_voters_are_not_refitted():
    model, (X, y) = LogisticRegression().fit(*moons(seed=1)), moons()
    vote = PMinCqClassifier([FrozenEstimator(model), "knn"]).fit(X, y)
    assert_allclose(vote.problems_[0].outputs[:, 0], 2 * model.predict_proba(X)[:, 1] - 1)
    with pytest.raises(ValueError, match="same labels"):
        PMinCqClassifier(FrozenEstimator(model)).fit(X, y + 5)
    with pytest.raises(ValueError, match="regressor"):
        PMinCqClassifier(Ridge()).fit(X, y)


def test_the_users_pipelines_receive_the_raw_table():
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 10, "gap": np.nan})
    y = X["colour"] == "red"
    encode = make_column_transformer((OneHotEncoder(), ["colour"]))
    assert (
        PMinCqClassifier([make_pipeline(encode, LogisticRegression())]).fit(X, y).score(X, y) == 1
    )


def test_a_preprocessor_takes_raw_rows():
    data = load_dataset("voting")
    vote = PMinCqClassifier("stumps", preprocessor=make_preprocessor(), cv=3)
    assert vote.fit(data.X, data.y).score(data.X, data.y) > 0.9
    assert vote.voter_names_[0].startswith(data.X.columns[0])


def test_a_ready_matrix_of_votes_equals_the_path():
    H, y = noisy_votes()
    vote = PMinCqClassifier("precomputed", prior="harmonic", mu=0.1).fit(H, y)
    assert_allclose(vote.weights_, margin_path(H, y, "harmonic").weights(0.1))
    with pytest.raises(ValueError, match=r"\[-1, 1\]"):
        vote.predict(3 * H)


def test_families_share_the_prior_equally_unless_given_masses():
    X, y = moons()
    vote = PMinCqClassifier("mixed").fit(X, y)
    assert vote.voter_names_ == [name for name, _ in mixed_voters(X)]
    assert_allclose(pd.Series(vote.prior_).groupby(vote.voter_families_).sum(), 0.25)
    families = np.array(vote.voter_families_)
    other = vote.with_prior({"SVM": 2, "forest": 0})
    assert other.prior_[families == "SVM"].sum() == pytest.approx(0.5)
    assert not other.weights_[families == "forest"].any()


def test_each_view_sees_only_its_columns_and_has_its_own_prior():
    X, y = moons()
    table = pd.DataFrame(np.column_stack([X, np.arange(100)]), columns=["a", "b", "noise"])
    views = {"shape": ["a", "b"], "other": [2]}
    vote = PMinCqClassifier("views", views=views, prior={"shape": 3}).fit(table, y)
    assert vote.voter_names_ == ["shape: a, b", "other: noise"]
    assert_allclose(vote.prior_, [0.75, 0.25])
    changed = vote.voter_outputs(table.assign(noise=0.0)) != vote.voter_outputs(table)
    assert_array_equal(changed.any(axis=0), [False, True])


def test_views_can_be_found_by_correlation():
    X, y = moons()
    vote = PMinCqClassifier(GaussianNB(), views="correlated", group_size=2)
    names = vote.fit(np.column_stack([X, 2 * X]), y).voter_names_
    groups = {frozenset(name.split(": ")[1].split(", ")) for name in names}
    assert groups == {frozenset({"x0", "x2"}), frozenset({"x1", "x3"})}


def test_a_target_encoder_does_not_show_rows_their_own_labels():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 500, 1200), rng.normal(size=1200)])
    y = X[:, 1] + 0.5 * rng.normal(size=1200) > 0
    encoder = make_column_transformer((TargetEncoder(), [0]), remainder="passthrough")
    vote = PMinCqClassifier(LogisticRegression(), preprocessor=encoder).fit(X[:600], y[:600])
    error = 1 - vote.score(X[600:], y[600:])
    assert error < 0.2
    assert vote.cv_error_ == pytest.approx(error, abs=0.05)


def test_trees_leave_out_whole_groups_or_say_that_they_cannot():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    X, y = rng.normal(size=(60, 4))[groups], rng.integers(2, size=60)[groups]
    vote = PMinCqClassifier("trees", n_voters=20, cv=GroupKFold(3))
    assert vote.fit(X, y, groups=groups).cv_error_ > 0.3  # The labels are random.
    apart = PMinCqClassifier("trees", n_voters=5, certified=True).fit(X, y, groups=groups)
    assert not set(groups[apart.building_rows_]) & set(groups[apart.training_rows_])
    with pytest.warns(UserWarning, match="share groups"):
        PMinCqClassifier(n_prototypes=20).fit(X, y, groups=groups)
    with pytest.warns(UserWarning, match="may be far too low"):
        vote.set_params(cv=list(vote.cv.split(X, y, groups))).fit(X, y)
