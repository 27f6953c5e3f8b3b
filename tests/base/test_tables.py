"""A frame in `fit` or `predict` is read as its file is, by every estimator."""

import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from explorer import (
    BlendClassifier,
    BlendRegressor,
    FeatureGraphRegressor,
    PMinCqClassifier,
    load_model,
    read_table,
    save_model,
)
from explorer.datasets import AmbiguousTable, make_preprocessor
from explorer.graphs import baselines
from explorer.votes import LMNNPMinCqClassifier, TunedKNeighborsClassifier, risk_bounds

pytestmark = pytest.mark.filterwarnings("ignore:Set aside")


def cars(n_rows=90, seed=0):
    """As `read_csv` leaves them: numbers and dates as text, and a row number."""
    rng = np.random.default_rng(seed)
    miles, power = rng.integers(1_000, 90_000, n_rows), rng.integers(50, 150, n_rows)
    code = rng.choice(["007", "012", "A12"], n_rows)
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.integers(0, 28, n_rows), "D")
    X = pd.DataFrame(
        {
            "rownames": np.arange(1, n_rows + 1),
            "code": code,
            "miles": ["?", "pending", *map(str, miles[2:])],
            "power": [f"{value} bhp" for value in power],
            "sold": days.strftime("%Y-%m-%d"),
        }
    )
    price = 20_000 - miles / 10 + 2_000 * (code == "007") + 500 * rng.normal(size=n_rows)
    return X, pd.Series(price.round(), name="price")


X, PRICE = cars()
DEAR = PRICE.median() < PRICE
FILE = read_table(X.assign(price=PRICE).to_csv(index=False).encode(), "price")
ESTIMATORS = {
    "blend": BlendRegressor(cv=2),
    "vote": PMinCqClassifier(cv=3),
    "graph": FeatureGraphRegressor(C=1),
    "ridge": baselines()["Ridge"],
    "rbf": baselines()["RBF SVR"].set_params(C=1, gamma=0.1),
    "knn": TunedKNeighborsClassifier(cv=3),
    "lmnn": LMNNPMinCqClassifier(cv=2),
}


def target(estimator):
    return DEAR if is_classifier(estimator) else PRICE


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request):
    estimator = clone(ESTIMATORS[request.param])
    with pytest.warns(UserWarning, match="Set aside as an identifier: 'rownames'") as caught:
        estimator.fit(X, target(estimator))
    assert not [one for one in caught if "Dropped the unit" in str(one.message)]
    return estimator


@pytest.mark.slow
def test_a_frame_gives_what_its_file_gives(fitted):
    from_file = clone(fitted).fit(FILE.X, target(fitted))
    assert_array_equal(fitted.predict(X), from_file.predict(FILE.X))
    assert {note for note in FILE.notes if not note.startswith("Took")} <= {*fitted.notes_}


@pytest.mark.slow
def test_new_rows_are_read_alike_in_any_shape(fitted):
    expected = fitted.predict(X[:8]).astype(float)
    for rows in (X.iloc[:8, ::-1], X[:8].drop(columns="rownames"), pl.from_pandas(X[:8])):
        assert_allclose(fitted.predict(rows), expected)
    assert_allclose(fitted.predict(X.iloc[[1]]), expected[[1]])  # "pending" alone
    coded = X[X["code"] != "A12"]
    assert_allclose(fitted.predict(coded.astype({"code": int})), fitted.predict(coded))
    with pytest.raises(ValueError, match=r"lacks columns.*'miles'"):
        fitted.predict(X.drop(columns="miles"))


def test_a_wild_cell_is_named_and_gets_a_finite_prediction(fitted):
    rows = FILE.X[2:12].astype({"power": float})
    rows.iloc[0, rows.columns.get_loc("power")] = 1e300
    with pytest.warns(UserWarning, match="1 of 10 rows has 'power' outside"):
        predicted = fitted.predict(rows).astype(float)
    assert np.abs(predicted).max() < (1e5 if isinstance(fitted, BlendRegressor) else 1e12)


def test_the_gate_is_saved_with_the_model(fitted, tmp_path):
    save_model(fitted, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    assert_allclose(loaded.predict(X).astype(float), fitted.predict(X).astype(float), rtol=1e-6)
    with pytest.warns(UserWarning, match="new label in 'code', counted as no known level: 'B7'"):
        loaded.predict(X.assign(code="B7"))


@pytest.mark.parametrize("name", ["vote", "graph"])
def test_text_is_encoded_as_the_command_encodes_it(name):
    estimator, y = ESTIMATORS[name], target(ESTIMATORS[name])
    piped = make_pipeline(make_preprocessor(), clone(estimator)).fit(FILE.X, y)
    assert_allclose(clone(estimator).fit(pl.from_pandas(X), y).predict(X), piped.predict(FILE.X))


@pytest.mark.parametrize("name", ["vote", "graph", "knn"])
def test_plain_numbers_stay_as_they_are(name):
    estimator, y = clone(ESTIMATORS[name]), target(ESTIMATORS[name])
    numbers = pd.DataFrame({"one": 1, "miles": FILE.X["miles"].fillna(0), "bhp": FILE.X["power"]})
    expected = clone(estimator).fit(numbers.to_numpy(), y).predict(numbers.to_numpy())
    assert_allclose(estimator.fit(numbers, y).predict(numbers), expected)
    assert_allclose(estimator.predict(pd.DataFrame(numbers.to_numpy())), expected)
    numbered = numbers.assign(car_id=X["rownames"])
    assert_allclose(estimator.fit(numbered, y).predict(numbered), expected)


def test_a_feature_of_a_dataset_is_never_set_aside():
    data = read_table(X, y=PRICE, use=["rownames"])
    graph = FeatureGraphRegressor(C=1).fit(data.X[10:70], data.y[10:70])
    assert "rownames" in graph.feature_names_
    graph.fit(data.X.assign(car_id=X["rownames"]), data.y)
    assert "rownames" in graph.feature_names_ and "car_id" not in graph.feature_names_


class SeesRawRows(ClassifierMixin, BaseEstimator):
    def fit(self, rows, y):
        self.classes_ = np.unique(y)
        self.predict(rows)
        return self

    def predict(self, rows):
        assert rows.dtypes.equals(X.dtypes)
        return (rows["code"] == "007").to_numpy()


@pytest.mark.parametrize(
    "estimator",
    [PMinCqClassifier([SeesRawRows(), "knn"], cv=3), BlendClassifier([SeesRawRows()], cv=2)],
)
def test_the_users_own_models_get_the_frame_as_it_was_given(estimator):
    estimator.fit(X, DEAR)
    assert not getattr(estimator, "left_out_", None)
    assert_array_equal(estimator.predict(X.iloc[:, ::-1]), estimator.predict(X))
    assert estimator.score(X, DEAR) > (0.8 if isinstance(estimator, PMinCqClassifier) else 0.5)


def test_views_and_orders_name_the_frames_own_columns():
    vote = PMinCqClassifier("views", views={"a": ["code"], "b": [2, "power"]}, cv=3).fit(X, DEAR)
    assert vote.voter_names_ == ["a: code=007, code=012, code=A12", "b: miles, power"]
    graph = FeatureGraphRegressor(C=1, permutation=["code", "sold", "power", "miles"]).fit(X, PRICE)
    ordered = [graph.feature_names_[i] for i in graph.order_]
    assert ordered[0] == "code=007" and ordered[-2:] == ["power", "miles"]


@pytest.mark.parametrize("kind", [PMinCqClassifier, BlendClassifier])
@pytest.mark.slow
def test_nothing_is_learned_from_the_rows_of_a_certificate(kind):
    first = kind(certified="holdout", cv=2).fit(X, DEAR)
    changed = X.copy()
    changed.loc[first.held_out_rows_, ["miles", "code"]] = ["1000000", "B7"]
    second = kind(certified="holdout", cv=2).fit(changed, DEAR)
    assert_array_equal(second.predict_proba(X), first.predict_proba(X))
    assert risk_bounds(first)["tightest"].holds


def test_text_that_reads_two_ways_is_asked_about():
    with pytest.raises(AmbiguousTable, match="read_table"):
        FeatureGraphRegressor().fit(X.assign(sold=["01/02/2024", "03/04/2024"] * 45), PRICE)


def test_a_weekly_pattern_is_learned_from_a_date():
    days = pd.date_range("2021-01-01", periods=400)
    riders = 20 - 12 * (days.day_of_week > 4) + np.random.default_rng(0).normal(size=400)
    frame = pd.read_csv(io.StringIO(pd.DataFrame({"date": days}).to_csv(index=False)))
    model = make_pipeline(make_preprocessor(), Ridge()).fit(frame[:370], riders[:370])
    assert model.score(frame[370:], riders[370:]) > 0.9


@pytest.mark.parametrize(
    "estimator",
    [
        BlendClassifier(cv=2),
        ESTIMATORS["blend"],
        PMinCqClassifier("mixed", cv=2),
        ESTIMATORS["lmnn"],
    ],
)
@pytest.mark.slow
def test_scikit_learns_output_setting_changes_nothing(estimator):
    expected = clone(estimator).fit(X, target(estimator))
    method = "predict_proba" if is_classifier(estimator) else "predict"
    with config_context(transform_output="polars"):
        found = getattr(clone(estimator).fit(X, target(estimator)), method)(X)
    assert_allclose(found, getattr(expected, method)(X), rtol=1e-9)


def test_ids_and_folds_among_predictions_are_no_models():
    noise = np.random.default_rng(0).normal(size=(2, 90))
    models = pd.DataFrame({"a": PRICE + 500 * noise[0], "hybrid": PRICE + 900 * noise[1]})
    with warnings.catch_warnings(record=True, action="always") as caught:
        given = models.assign(fold=np.arange(90) % 5, id=range(90))
        blend = BlendRegressor("precomputed").fit(given, PRICE)
    assert blend.voter_names_ == ["a", "hybrid"] and len(caught) == 2
    assert_array_equal(blend.predict(models), blend.predict(given))
