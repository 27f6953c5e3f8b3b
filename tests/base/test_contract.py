"""What every estimator does alike, whichever family it is of."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from explorer import (
    BlendClassifier,
    BlendRegressor,
    FeatureGraphRegressor,
    MinCqClassifier,
    PMinCqClassifier,
    graphs,
    read_table,
    votes,
)
from explorer.base import rows
from explorer.datasets import IndependentRows, make_preprocessor
from tests.base.tables import copied_noise, in_time, patients

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ESTIMATORS = {
    "vote": PMinCqClassifier(n_voters=5, cv=3),
    "trees": MinCqClassifier("trees", n_voters=5, cv=3),
    "tuned k-NN": votes.TunedKNeighborsClassifier(cv=3),
    "LMNN vote": votes.LMNNPMinCqClassifier(PMinCqClassifier(n_voters=3), cv=2),
    "blend of classes": BlendClassifier([make_pipeline(make_preprocessor(), GaussianNB())], cv=3),
    "blend of numbers": BlendRegressor([make_pipeline(make_preprocessor(), Ridge())], cv=3),
    "graph": FeatureGraphRegressor("residual", C=1.0, max_sweeps=1, cv=3),
    "linear SVR": graphs.TunedLinearSVR([0.5, 2], cv=3),
    "RBF SVR": graphs.TunedRBFSVR([1, 4], 0.1, cv=3),
}
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 3)), columns=["a", "b", "c"])
Y = (X.a + X.b + RNG.normal(size=60)).to_numpy()
ROWS = np.arange(60)


@pytest.fixture(params=ESTIMATORS)
def model(request):
    return clone(ESTIMATORS[request.param])


@pytest.fixture(params=[PMinCqClassifier, BlendClassifier])
def ensemble(request):
    return lambda voters: request.param(voters, cv=3)


@pytest.fixture
def made_folds(monkeypatch):
    """The folds of each fit, the outermost first. None stands for shuffled ones."""
    made, make = [], rows.TrainingRows.folds

    def recording(*arguments):
        made.append(make(*arguments))
        return made[-1]

    monkeypatch.setattr(rows.TrainingRows, "folds", recording)
    return made


def target(model, y=Y):
    return y > np.median(y) if is_classifier(model) else y


def answers(model, table):
    return getattr(model, "predict_proba", model.predict)(table) * 1.0


def are_apart(folds, groups):
    groups = np.asarray(groups)
    return len(folds) > 1 and not any(set(groups[fit]) & set(groups[held]) for fit, held in folds)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        ([(ROWS, ROWS[i::3]) for i in range(3)], "also learns from"),
        ([(ROWS[:50], ROWS[50:] + 20)], "row positions below 60"),
        ([(ROWS, [])], "non-empty"),
        ([], "holds no folds"),
        (1, "at least 2"),
        ("five", "a number of folds"),
    ],
)
def test_bad_folds_are_refused(model, cv, message):
    with pytest.raises(ValueError, match=message):
        model.set_params(cv=cv).fit(X, target(model))


def test_a_refit_that_is_cancelled_changes_nothing(model):
    def cancel(fraction, text):
        raise InterruptedError

    before = answers(model.fit(X, target(model)), X)
    with pytest.raises(InterruptedError):
        model.fit(X[["c", "a"]], target(model, -Y), progress=cancel)
    assert_allclose(answers(model, X), before)


def test_columns_are_matched_by_name(model):
    model.fit(X, target(model))
    assert_allclose(answers(model, X[["c", "a", "b"]]), answers(model, X))
    with pytest.raises(ValueError, match="'b'"):
        model.predict(X[["a", "c"]])


def test_groups_stay_whole(model, made_folds):
    groups = np.array(list("pqrstu"))[ROWS % 6]
    model.fit(X, target(model), groups=groups)
    assert are_apart(next(filter(None, made_folds)), groups)
    assert not any("The folds" in note for note in model.notes_)


def test_copies_stay_together_with_one_note(model, made_folds):
    table, y = copied_noise(40)
    model.fit(table, y)
    assert are_apart(next(filter(None, made_folds)), table[:, 0])
    assert sum("80 of the 120 repeat" in note for note in model.notes_) == 1


@pytest.mark.parametrize("route", ["frame", "index", "dataset", "pipeline", "pandas pipeline"])
@pytest.mark.slow
def test_the_rows_of_an_identifier_stay_together(model, made_folds, route):
    table, y = patients(21, 4)
    given, fitted = table, model
    if route == "index":
        given = table.set_index("patient_id")
    elif route == "dataset":
        given = read_table(table, y=y).X
    elif route == "pipeline":
        fitted = make_pipeline(make_preprocessor(), model)
    elif route == "pandas pipeline":
        fitted = make_pipeline(make_preprocessor().set_output(transform="pandas"), model)
    with pytest.warns(UserWarning, match="each 'patient_id'.*IndependentRows"):
        fitted.fit(given, y)
    assert are_apart(made_folds[0], table.patient_id)


def test_folds_follow_a_date_that_matters(model, made_folds):
    table, y = in_time(80)
    y = np.sin(table.day.dt.day_of_year.to_numpy() / 4) if is_classifier(model) else y
    model.fit(table, target(model, y))
    assert made_folds[0]
    assert all(table.day[fit].max() < table.day[held].min() for fit, held in made_folds[0])


@pytest.mark.parametrize("cv", [KFold(3), IndependentRows(3)], ids=repr)
def test_the_users_own_folds_are_obeyed(model, made_folds, cv):
    table, y = patients(21, 4)
    model.set_params(cv=cv).fit(table, y)
    assert not are_apart(made_folds[0] or [], table.patient_id)
    assert not any("The folds" in note for note in model.notes_)


def test_independent_rows_bring_no_warning_and_the_same_fit(model):
    with warnings.catch_warnings(action="error"):
        found = answers(model.fit(X, target(model)), X)
    vouched = clone(model).set_params(cv=IndependentRows(model.cv))
    assert_allclose(answers(vouched.fit(X, target(model)), X), found)


def test_a_column_that_gives_the_target_away_is_named_once(model):
    with pytest.warns(UserWarning) as caught:
        model.fit(X.assign(after=np.exp(Y)), target(model))
    assert sum("from the column 'after'" in str(one.message) for one in caught) == 1


def test_voters_may_be_a_dict(ensemble):
    voters = {"bayes": GaussianNB(), "line": LogisticRegression()}
    model = ensemble(voters).set_params(line__max_iter=7, bayes="drop").fit(X, Y > 0)
    assert model.voter_names_ == ["line"] and model.get_params()["line__max_iter"] == 7


@pytest.mark.parametrize(
    ("voters", "message"),
    [
        ([("a", GaussianNB()), ("a", LogisticRegression())], "'a' is used twice"),
        ([GaussianNB], r"Write GaussianNB\(\)"),
        ([Ridge()], "is a regressor"),
    ],
)
def test_bad_voters_are_refused(ensemble, voters, message):
    with pytest.raises(ValueError, match=message):
        ensemble(voters).fit(X, Y > 0)


def test_a_frozen_model_of_numbered_classes_is_used_with_a_warning(ensemble):
    frozen = FrozenEstimator(GaussianNB().fit(X, 1 * (Y > 0)))
    labels = np.where(Y > 0, "yes", "no")
    with pytest.warns(UserWarning, match="as LabelEncoder numbers them"):
        assert ensemble([frozen]).fit(X, labels).score(X, labels) > 0.7
    with pytest.raises(ValueError, match="knows the classes"):
        ensemble([frozen]).fit(X, 3 + (Y > 0))


def test_equal_weights_are_none(ensemble):
    model = ensemble([LogisticRegression()])
    plain = answers(model.fit(X, Y > 0), X)
    assert_allclose(answers(model.fit(X, Y > 0, np.full(60, 5)), X), plain)


def test_nullable_labels_come_back_as_they_went_in(ensemble):
    model = ensemble([GaussianNB()]).fit(X, pd.Series(Y > 0, dtype="boolean"))
    assert model.predict(X).dtype == bool
