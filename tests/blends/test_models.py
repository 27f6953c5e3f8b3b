import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.datasets import load_iris, make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator
from xgboost import XGBClassifier

from explorer import BlendClassifier, BlendRegressor
from explorer.base.tables import unchecked_rows
from explorer.datasets import IndependentRows
from tests.blends.tables import noisy_numbers, shops

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
IRIS, CODES = load_iris(return_X_y=True, as_frame=True)
SPECIES = np.array(["setosa", "versicolor", "virginica"])[CODES]


@pytest.mark.parametrize(
    "blend",
    [
        BlendClassifier([GaussianNB(), GaussianNB(var_smoothing=0.1)], cv=3),
        BlendRegressor([Ridge(tol=1e-12), Ridge(10, tol=1e-12)], cv=3),
    ],
    ids=["classes", "numbers"],
)
@pytest.mark.slow
def test_scikit_learn_checks(blend):
    # Naive Bayes smooths by the unweighted variance, so it differs from itself on repeated rows.
    own_fault = {"check_sample_weight_equivalence_on_dense_data": "GaussianNB"}
    exempt = own_fault if isinstance(blend, BlendClassifier) else {}
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(blend, expected_failed_checks=exempt, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@unchecked_rows()
def test_the_pool_takes_a_raw_table_and_can_be_extended():
    (X, y), (new, truth) = shops(), shops(seed=1)
    X, y, truth = X.assign(opened=X.opened.astype(str)), np.exp(y / 4), np.exp(truth / 4)
    with pytest.warns(UserWarning, match="'mine' cannot take the table as it is"):
        blend = BlendRegressor(["auto", ("mine", Ridge())], cv=IndependentRows(3)).fit(X, y)
    assert {"graph", "boosting", "additive: of log y", "mine"} <= set(blend.voter_names_)
    assert blend.score(new, truth) > 0.85
    assert blend.voter_outputs(new.assign(size=1e4))[:, :-1].max() < 1.2 * y.max()
    assert_allclose(
        blend.predict(new), blend.intercept_ + blend.voter_outputs(new) @ blend.weights_
    )


def test_the_pool_classifies_and_counts_whole_weights_as_repeated_rows():
    (X, y), (new, truth) = shops(60), shops(seed=1)
    y, counts, groups = np.where(y > 3, "high", "low"), np.arange(60) % 3, np.arange(60) // 30
    weighted = BlendClassifier(cv=[(groups == 0, groups == 1)]).fit(X, y, counts)
    assert not weighted.left_out_ and weighted.score(new, np.where(truth > 3, "high", "low")) > 0.75
    rows = np.arange(60).repeat(counts)
    repeated = BlendClassifier(cv=[(groups[rows] == 0, groups[rows] == 1)]).fit(
        X.iloc[rows], y[rows]
    )
    assert_allclose(weighted.voter_outputs(new), repeated.voter_outputs(new), atol=1e-7)


def test_a_column_of_many_levels_counts_but_one_of_noise_does_not_mislead():
    rng = np.random.default_rng(0)
    effects, (shop, clerk) = rng.normal(size=100), rng.integers(100, size=(2, 2000))
    X = pd.DataFrame({"shop": [f"s{i}" for i in shop], "clerk": [f"c{i}" for i in clerk]})
    y = effects[shop] + 0.3 * rng.normal(size=2000)
    with pytest.warns(UserWarning, match="cannot take the table"):
        blend = BlendRegressor([Ridge()]).fit(X[:1500], y[:1500])
    score = blend.score(X[1500:].assign(shop=X.shop.str.upper()), y[1500:])
    assert score > 0.85
    assert blend.reweigh(scoring="r2").leaderboard().score["Blend"] == pytest.approx(
        score, abs=0.04
    )


@pytest.mark.parametrize(
    ("voter", "form"),
    [
        (XGBClassifier(n_estimators=5, n_jobs=1), pl.from_pandas),
        (LGBMClassifier(n_estimators=10, verbose=-1, class_weight={"setosa": 2}), lambda X: X),
        (SVC(decision_function_shape="ovo"), lambda X: csr_array(X.to_numpy())),
        (GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=2), lambda X: X.values.tolist()),
    ],
)
def test_a_blend_of_one_good_model_is_good(voter, form):
    X = form(IRIS)
    assert BlendClassifier([voter], cv=3).fit(X, SPECIES).score(X, SPECIES) > 0.93


def test_weights_reach_the_end_of_a_pipeline_or_are_missed_aloud():
    X, y = make_classification(300, weights=[0.9], class_sep=0.4, random_state=0)
    weights, voter = np.where(y, 9.0, 1.0), make_pipeline(StandardScaler(), LogisticRegression())
    plain, weighted = (BlendClassifier([voter]).fit(X, y, w) for w in (None, weights))
    assert weighted.voter_outputs(X)[:, 0, 1].mean() > 2 * plain.voter_outputs(X)[:, 0, 1].mean()
    assert weighted.predict(X)[y == 1].mean() > 0.6 > plain.predict(X)[y == 1].mean()
    with pytest.warns(UserWarning, match="no sample_weight.*'KNeighborsRegressor'"):
        BlendRegressor([KNeighborsRegressor(), Ridge()]).fit(X, y, weights)


@pytest.mark.parametrize(
    ("cv", "routing"), [(5, False), (GroupKFold(3), False), (GroupKFold(3), True)]
)
def test_groups_stop_a_model_that_remembers_them(cv, routing):
    X, y = (part.repeat(5, axis=0) for part in noisy_numbers(60))
    blend = BlendRegressor([("twin", KNeighborsRegressor(1)), ("line", Ridge())], cv=cv)
    with config_context(enable_metadata_routing=routing):
        make_pipeline(blend).fit(
            X, y, **{"groups" if routing else "blendregressor__groups": np.arange(300) // 5}
        )
    assert blend.weights_[1] > 0.7
    assert blend.set_params(cv=IndependentRows()).fit(X, y).weights_[0] > 0.95


def test_after_folds_in_time_the_models_learn_from_every_row():
    X, y = noisy_numbers(60)
    blend = BlendRegressor([Ridge()], cv=TimeSeriesSplit(5)).fit(X, y)
    assert blend.scored_rows_.tolist() == list(range(10, 60))
    assert_allclose(blend.voter_outputs(X)[:, 0], Ridge().fit(X, y).predict(X))


def test_folds_that_lack_a_class_are_named():
    with pytest.warns(UserWarning) as caught:
        BlendClassifier([GaussianNB()], cv=KFold(3)).fit(IRIS, SPECIES)
    assert "lack a class that is held out: 'setosa'" in str(caught[0].message)
    with pytest.warns(UserWarning, match="only one row.* 'virginica'|follows almost exactly"):
        blend = BlendClassifier([LogisticRegression()], scoring="roc_auc").fit(
            IRIS[:101], SPECIES[:101]
        )
    assert blend.score(IRIS[:100], SPECIES[:100]) == 1 and blend.leaderboard().score.notna().all()


def test_a_model_that_fails_is_left_out_unless_all_do():
    X, y = noisy_numbers()
    voters = [("bad", Ridge(alpha=-1)), ("near", KNeighborsRegressor()), ("line", Ridge())]
    with pytest.warns(UserWarning, match="'bad' failed, and is left out.*alpha"):
        blend = BlendRegressor(voters, prior=[5, 1, 3]).fit(X, y)
    assert blend.voter_names_ == ["near", "line"] and list(blend.left_out_) == ["bad"]
    assert_allclose(blend.prior_, [0.25, 0.75])
    with pytest.raises(ValueError, match="alpha"):
        BlendRegressor(voters[:1]).fit(X, y)
    for wrong, message in [([GaussianNB()], "not a regressor"), ("knn", "voters must be")]:
        with pytest.raises(ValueError, match=message):
            BlendRegressor(wrong).fit(X, y)


@pytest.mark.parametrize(
    ("kind", "forest"),
    [(BlendClassifier, RandomForestClassifier), (BlendRegressor, RandomForestRegressor)],
)
def test_a_frozen_model_is_suspect_only_on_its_own_rows(kind, forest):
    X, y = make_classification(400, 6, flip_y=0.3, random_state=0)
    frozen = FrozenEstimator(forest(20, random_state=0).fit(X[:200], y[:200]))
    assert not kind([frozen]).fit(X[200:], y[200:]).notes_
    with pytest.warns(UserWarning, match="Suspiciously good"):
        kind([frozen]).fit(X[:200], y[:200])


def test_nested_parameters_jobs_and_the_bar(capsys):
    X, y = noisy_numbers()
    blend = BlendRegressor([("line", Ridge()), ("near", KNeighborsRegressor())], cv=3)
    alone = blend.set_params(line__alpha=30).fit(X, y).weights_
    assert blend._models.copies[0][0].alpha == 30
    with parallel_config("threading"):
        assert_allclose(blend.set_params(n_jobs=2, verbose=True).fit(X, y).weights_, alone)
    assert "100% Done" in capsys.readouterr().err


def test_a_cancelled_fit_leaves_the_last_one():
    X, y = noisy_numbers()
    blend, reports = BlendRegressor([Ridge(), Ridge(9)]).fit(X, y), []
    before = blend.predict(X)

    def cancel(fraction, text):
        reports.append(fraction)
        if fraction > 0.5:
            raise RuntimeError("cancelled")

    with pytest.raises(RuntimeError, match="cancelled"):
        blend.fit(X[:, :2], -y, progress=cancel)
    assert len(reports) > 3 and reports == sorted(reports)
    assert_allclose(blend.predict(X), before)


def test_numbers_that_a_blank_cell_turned_into_text_are_numbers():
    X, y = noisy_numbers(90)
    clean = pd.DataFrame({"total": X[:, 0].round(2)}).mask(np.arange(90)[:, None] % 30 == 0)
    text = clean.astype(object).fillna(" ").astype(str)
    with pytest.warns(UserWarning, match="gets the numbers that the pool gets"):
        first, second = [BlendRegressor([Ridge()]).fit(table, y) for table in (clean, text)]
    assert_allclose(second.predict(text), first.predict(clean))


@pytest.mark.parametrize(
    ("kind", "booster"), [(BlendClassifier, LGBMClassifier), (BlendRegressor, LGBMRegressor)]
)
def test_lightgbm_survives_the_categories_and_text_of_a_polars_frame(kind, booster):
    rng = np.random.default_rng(0)
    side = rng.integers(2, size=120)
    y = side ^ (np.arange(120) % 10 == 0)
    words = pl.DataFrame({"x": rng.normal(size=120), "side": np.array(["left", "right"])[side]})
    levels = words.cast({"side": pl.Categorical})
    model = booster(n_estimators=20, min_data_per_group=5, verbose=-1)
    search = GridSearchCV(make_pipeline(model), {}, cv=2, error_score="raise")
    blend = kind([("plain", model), ("search", search)], cv=2).fit(levels, y)
    assert not blend.left_out_
    assert_allclose(blend.predict(levels), side, atol=0.4)
    with pytest.raises(ValueError, match=r"categorical_feature|dtypes"):
        blend.predict(words)
    with pytest.warns(UserWarning, match="gets the numbers that the pool gets"):
        assert_allclose(kind([model], cv=2).fit(words, y).predict(words), side, atol=0.4)
