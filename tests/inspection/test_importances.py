import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer import BlendClassifier, FeatureGraphRegressor, PMinCqClassifier, inspection
from explorer.datasets import make_preprocessor
from explorer.inspection import shuffles

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
NUMBERS = 3 * X[:, 1] + X[:, 2] + RNG.normal(size=120)
LABELS = np.where(NUMBERS > 0, "up", "down")
NAMES = ["x1", "x2", "x3"]


def blend():
    return BlendClassifier([GaussianNB(), LogisticRegression()], cv=2, random_state=0)


@pytest.mark.parametrize(
    ("model", "y", "asked", "meant"),
    [
        (LinearRegression(), NUMBERS, None, "neg_mean_squared_error"),
        (LogisticRegression(), LABELS, None, "accuracy"),
        (blend(), LABELS, None, "neg_log_loss"),
        (blend(), LABELS, "roc_auc", "roc_auc"),
        (make_pipeline(StandardScaler(), blend()), LABELS, None, "neg_log_loss"),
        (make_pipeline(make_preprocessor(), blend()), LABELS, None, "neg_log_loss"),
        (make_pipeline(make_preprocessor(), FeatureGraphRegressor()), NUMBERS, "r2", "r2"),
        (PMinCqClassifier(), LABELS, "roc_auc", "roc_auc"),
        (blend(), LABELS, "f1_macro", "f1_macro"),
    ],
)
def test_it_equals_scikit_learns(model, y, asked, meant):
    found = inspection.importance(model.fit(X, y), X, y, scoring=asked, random_state=3)
    reference = permutation_importance(model, X, y, scoring=meant, random_state=3)
    assert list(found.index) == ["x2", "x3", "x1"]
    assert_allclose(found.loc[NAMES, "importance"], reference.importances_mean, atol=1e-12)
    assert_allclose(found.loc[NAMES, "deviation"], reference.importances_std, atol=1e-12)


@pytest.mark.parametrize("batch_cells", [1, 2_000, 10**6])
def test_only_changed_rows_are_predicted_and_each_gets_its_own_answer(monkeypatch, batch_cells):
    monkeypatch.setattr(shuffles, "_BATCH_CELLS", batch_cells)
    table = pd.DataFrame(
        {
            "number": np.where(X[:, 0] > 1, np.nan, X[:, 0]),
            "word": LABELS,
            "level": pd.Categorical(np.where(X[:, 1] > 0, "a", None)),
            "count": pd.array([1, None, 3] * 40, dtype="Int64"),
            "date": pd.date_range("2020-01-01", periods=4, tz="UTC").repeat(30),
            "mixed": [1, True, None, np.nan, [2], "1"] * 20,
            "constant": 1.0,
        },
        index=np.arange(120) % 7,
    )
    groups = [[position] for position in range(7)] + [[0, 1]]
    orders = np.array([np.random.default_rng(seed).permutation(120) for seed in range(4)])
    predicted = []

    def as_text(rows):
        assert rows.dtypes.equals(table.dtypes)
        predicted.append(len(rows))
        return np.array([repr(row) for row in rows.to_numpy(object).tolist()], object)

    found = list(shuffles.shuffled_answers(as_text, table, groups, orders))
    assert sum(predicted) < 0.7 * 120 * len(found)
    tables = [shuffles.shuffled(table, group, order) for group in groups for order in orders]
    np.testing.assert_array_equal(found, [as_text(one) for one in [table, *tables]])


def test_a_frame_of_floats_gives_what_its_array_does():
    frame = pd.DataFrame(X, columns=NAMES)
    of_array = inspection.importance(blend().fit(X, LABELS), X, LABELS)
    assert_allclose(inspection.importance(blend().fit(frame, LABELS), frame, LABELS), of_array)


def test_an_array_may_be_in_either_byte_order():
    cells = np.random.default_rng(0).normal(size=(40, 2))
    y = cells @ [1, 3]
    graph = FeatureGraphRegressor().fit(cells, y)
    little, big = (inspection.importance(graph, cells.astype(kind), y) for kind in ("<f8", ">f8"))
    assert_allclose(little, big)


def test_a_category_is_one_column_and_the_table_is_left_alone():
    table = pd.DataFrame({"noise": X[:, 0], "kind": LABELS}, index=np.arange(120) % 7)
    before = table.copy()
    model = make_pipeline(make_preprocessor(), LinearRegression()).fit(table, NUMBERS)
    found = inspection.importance(model, table, NUMBERS)
    assert list(found.index) == ["kind", "noise"]
    assert table.equals(before)
    assert inspection.importance(model, pl.DataFrame(table.to_dict("list")), NUMBERS).equals(found)
    fewer = inspection.importance(model, table, NUMBERS, max_rows=50)
    assert fewer.equals(inspection.importance(model, table[::3], NUMBERS[::3]))


def test_a_models_probabilities_move_together_in_every_layout():
    y = np.arange(120) % 3
    chances = np.stack([RNG.dirichlet(np.ones(3), 120) for _ in range(2)], axis=1)
    chances[:, 1] = 0.6 * chances[:, 1] + 0.4 * np.eye(3)[y]
    flat = chances.reshape(120, 6)
    table = pd.DataFrame(flat, columns=[f"{name}_{k}" for name in "ab" for k in range(3)])
    found = [
        inspection.importance(BlendClassifier("precomputed", random_state=0).fit(fit, y), new, y)
        for fit, new in [(chances, chances), (flat, flat), (table, table.iloc[:, ::-1])]
    ]
    assert [list(one.index) for one in found] == [["model 2", "model 1"]] * 2 + [["b", "a"]]
    assert_allclose(found[0], found[1])
    assert_allclose(found[0], found[2])


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        inspection.importance(LinearRegression(), X, NUMBERS)
    model = LinearRegression().fit(X, NUMBERS)
    for rows, y, options, message in [
        (X, NUMBERS[1:], {}, "inconsistent numbers"),
        (X[:1], NUMBERS[:1], {}, "2 rows or more"),
        (X[:, 0], NUMBERS, {}, "rows and columns"),
        (sparse.csr_array(X), NUMBERS, {}, "toarray"),
        (X, NUMBERS, {"n_repeats": 0}, "n_repeats"),
        (X, NUMBERS, {"max_rows": 0.5}, "max_rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            inspection.importance(model, rows, y, **options)
