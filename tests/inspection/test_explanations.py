from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from explorer import (
    BlendClassifier,
    BlendRegressor,
    FeatureGraphRegressor,
    PMinCqClassifier,
    load_model,
    plotting,
    save_model,
)
from explorer.datasets import make_preprocessor
from explorer.datasets.background import Background
from explorer.inspection import explain, explanations

pytestmark = pytest.mark.filterwarnings("ignore:Set aside", "ignore:The file holds")


def customers(n_rows=150):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "customer_id": 7 * rng.permutation(n_rows),
            "age": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(50, 9, n_rows)),
            "visits": rng.integers(0, 9, n_rows),
            "town": [f"town {i}" for i in rng.integers(0, 30, n_rows)],
            "plan": pd.Categorical(rng.choice(["basic", "gold"], n_rows)),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.random(n_rows) * 999, "D"),
            "is_new": rng.random(n_rows) < 0.5,
        },
        index=np.arange(n_rows) + 500,
    )
    amount = X["visits"] * (1 + (X["plan"] == "gold")) + 6 * X["town"].str.len()
    return X, amount + rng.normal(size=n_rows)


def by_definition(predict, row, background):
    n = len(row)

    def worth(coalition):
        return predict(np.where(np.isin(np.arange(n), coalition), row, background)).mean()

    worths = {own: worth(own) for size in range(n + 1) for own in combinations(range(n), size)}
    values = np.zeros(n)
    for own, before in worths.items():
        for player in set(range(n)) - set(own):
            chance = factorial(len(own)) * factorial(n - len(own) - 1) / factorial(n)
            values[player] += chance * (worths[tuple(sorted([*own, player]))] - before)
    return values


def test_exact_values_match_the_definition_and_estimates_stay_within_their_error(monkeypatch):
    X = np.random.default_rng(0).normal(size=(200, 8))
    y = X[:, 0] * X[:, 1] * X[:, 2] + X[:, 3]
    forest = RandomForestRegressor(3, random_state=0).fit(X, y)
    exact = [by_definition(forest.predict, row, X[-16:]) for row in X[:2]]
    found = explain(forest, X[:2], background=X[-16:])
    assert_allclose(found.iloc[:, 1:], exact, atol=1e-12)
    assert found.attrs["error"] == 0
    monkeypatch.setattr(explanations, "MOST_EXACT_PLAYERS", 0)
    sampled = explain(forest, X[:2], background=X[-16:])
    assert 0 < np.abs(sampled.iloc[:, 1:].to_numpy() - exact).max() < sampled.attrs["error"] < 0.3
    assert_allclose(sampled.sum(axis=1), forest.predict(X[:2]))
    assert_allclose(explain(forest, X[1:2], background=X[-16:]), sampled[1:])


def own_line():
    columns = (OneHotEncoder(handle_unknown="ignore"), ["town"]), ("passthrough", ["visits"])
    return make_pipeline(make_column_transformer(*columns), Ridge())


@pytest.mark.parametrize(
    "model",
    [
        BlendRegressor(cv=3),
        BlendRegressor([own_line()]),
        FeatureGraphRegressor(),
        make_pipeline(make_preprocessor(), Ridge()),
        PMinCqClassifier("stumps", n_voters=60),
        make_pipeline(make_preprocessor(), PMinCqClassifier("stumps", n_voters=60)),
    ],
    ids=["pool", "own", "graph", "pipeline", "vote", "piped vote"],
)
@pytest.mark.slow
def test_each_kind_of_model_explains_itself_from_a_default_file(model, tmp_path):
    X, y = customers()
    is_vote = "PMinCq" in repr(model)
    model.fit(X, y > y.median() if is_vote else y)
    rows = X.iloc[:2, ::-1]
    found = explain(model, rows)
    assert found.columns.tolist() == ["baseline", *rows.columns] and found.index.equals(rows.index)
    predicted = model.predict_proba(rows)[:, 1] if is_vote else model.predict(rows)
    assert_allclose(found.sum(axis=1), predicted)
    assert (found["customer_id"] == 0).all() and found["visits"].abs().max() > 0.01
    if not is_vote:
        assert abs(found["baseline"].iloc[0] - y.mean()) < 0.3 * y.std()
    save_model(model, tmp_path / "kept.model")
    assert_allclose(explain(load_model(tmp_path / "kept.model"), rows), found, atol=1e-9)


def test_a_line_on_an_array_or_a_polars_frame_gives_its_slopes():
    X = np.random.default_rng(0).normal(size=(500, 12))
    slopes = np.arange(12.0)
    for table in (X, pl.DataFrame(X)):
        blend = BlendRegressor([Ridge(1e-6)]).fit(table, X @ slopes)
        found = explain(blend, table[:2]).to_numpy()[:, 1:]
        assert_allclose(found[0] - found[1], slopes * (X[0] - X[1]), atol=1e-5)


def test_the_background_keeps_correlations_and_holds_no_row():
    rng = np.random.default_rng(0)
    size = rng.normal(size=300)
    X = pd.DataFrame({"size": size, "mass": size + rng.normal(0, 0.1, 300)})
    rows = Background.of(X.assign(kind=np.where(size > 0, "big", "small"))).frame()
    assert rows[0].corr(rows[1]) > 0.9 and rows[0].corr(rows[2] == "big") > 0.5
    assert not np.isin(rows[[0, 1]], X).any()


def test_the_plot_steps_from_the_baseline_to_the_prediction():
    X, y = customers()
    model = make_pipeline(make_preprocessor(), Ridge()).fit(X, y)
    steps = plotting.plot_explanation(model, X, row=3).Effects.I
    found = explain(model, X.iloc[[3]]).iloc[0]
    assert_allclose(steps["effect"].sum(), found.iloc[1:].sum())
    assert f"visits = {X['visits'].iloc[3]}" in steps["column"]


def test_which_class_is_explained():
    rng = np.random.default_rng(0)
    y = np.array(["a", "b", "c"])[np.arange(90) % 3]
    chances = rng.dirichlet(np.ones(3), (90, 2)) + (y[:, None] == ["a", "b", "c"])[:, None]
    chances /= 2
    names = [f"{model}_{label}" for model in ("lgbm", "net") for label in "abc"]
    for X in (chances, pd.DataFrame(chances.reshape(90, 6), columns=names)):
        blend = BlendClassifier("precomputed").fit(X, y)
        found = explain(blend, X[:3])
        assert found.columns[1:].tolist() == blend.voter_names_
        assert found.attrs["labels"] == ["a", "b", "c"]
        assert_allclose(found.sum(axis=1), blend.predict_proba(X[:3]).max(axis=1))
    assert_allclose(explain(blend, X[:3], label="c").sum(axis=1), blend.predict_proba(X[:3])[:, 2])
    rarer = BlendClassifier("precomputed").fit(1 - chances[..., 0], np.where(y == "a", "a", "b"))
    assert explain(rarer, chances[:1, :, 0]).attrs["labels"] == ["a"]
    with pytest.raises(ValueError, match="label must be one of"):
        explain(blend, X[:1], label="d")


def test_a_list_of_texts_is_one_column():
    texts = [f"{word} number {i}" for i in range(20) for word in ("good", "bad")]
    line = make_pipeline(TfidfVectorizer(), LogisticRegression())
    blend = BlendClassifier([line]).fit(texts, [1, 0] * 20)
    assert np.sign(explain(blend, texts[:2])["x1"]).tolist() == [1, -1]


def test_a_model_without_a_summary_asks_for_a_background():
    with pytest.raises(ValueError, match="background=X_train"):
        explain(Ridge().fit([[0], [1]], [0, 1]), [[1]])
