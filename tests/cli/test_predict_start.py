"""The `predict` command opens a default blend without the libraries that are slow to import."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import KFold

from explorer import BlendClassifier, BlendRegressor, save_model

SLOW = {"sklearn", "skops", "scipy", "numba", "joblib", "rich", "panel", "bokeh", "cvxpy"}
PROGRAM = """
import json, sys
from explorer.cli import main
assert main(sys.argv[1:]) == 0
print(json.dumps(list(sys.modules)))
"""

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:The file holds")]


def shops():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 3)).round(3), columns=["size", "rent", "age"])
    y = np.exp(np.sin(2 * X["size"]) + X.rent * X.age / 2 + rng.normal(0, 0.1, 120))
    X["town"] = rng.choice(["Lyon", "Oslo", "Rome"], 120)
    X["opened"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(700, size=120), "D")
    X.loc[::7, "rent"] = np.nan
    return X, y.rename("sales")


def with_every_model(blend):
    blend.weights_ = np.where(blend.weights_ == 0, 0.01, blend.weights_)
    return blend


def predicted(folder, blend, rows, full=False):
    save_model(blend, folder / "kept.model", full=full)
    rows.to_csv(folder / "rows.csv", index=False)
    files = folder / "kept.model", folder / "rows.csv", "--out", folder / "out.csv"
    command = sys.executable, "-c", PROGRAM, "predict", *files
    said = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert not SLOW & set(json.loads(said.splitlines()[-1]))
    return pd.read_csv(folder / "out.csv").iloc[:, rows.shape[1] :], said


def test_classes_with_a_threshold_and_a_scorer(tmp_path):
    X, sales = shops()
    scoring = make_scorer(f1_score, pos_label="high")
    blend = BlendClassifier(scoring=scoring, cv=KFold(2))
    with_every_model(blend.fit(X, np.where(sales > 1.5, "high", "low")))
    written, said = predicted(tmp_path, blend, X.head(20))
    assert_array_equal(written.iloc[:, 0], blend.predict(X.head(20)))
    assert_allclose(written.iloc[:, 1:], blend.predict_proba(X.head(20)), atol=1e-10)
    assert "It predicts 'high' where" in said and "tuned out of fold" in said


def test_numbers_with_their_intervals(tmp_path):
    X, sales = shops()
    blend = with_every_model(BlendRegressor(cv=2, coverage=0.8).fit(X, sales))
    expected = np.column_stack([blend.predict(X.head(9)), blend.predict_interval(X.head(9))])
    for full in (False, True):
        written, _ = predicted(tmp_path, blend, X.head(9), full)
        assert list(written) == ["predicted sales", "80% interval from", "80% interval to"]
        assert_allclose(written, expected, atol=1e-9)


def test_three_classes_that_were_fitted_on_an_array(tmp_path):
    X, sales = shops()
    X = X[["size", "rent", "age"]].to_numpy()
    blend = with_every_model(BlendClassifier(cv=2).fit(X, np.digitize(sales, [0.7, 1.5])))
    written, _ = predicted(tmp_path, blend, pd.DataFrame(X[:20], columns=["x1", "x2", "x3"]))
    assert_allclose(written.iloc[:, 1:], blend.predict_proba(X[:20]), atol=1e-10)


def test_a_blend_that_set_columns_aside_and_tidied_their_names(tmp_path):
    X, sales = shops()
    X = X.rename(columns={"size": " floor  size"}).assign(id=range(120), country="France")
    with pytest.warns(UserWarning, match="Set aside as an identifier"):
        blend = BlendRegressor(cv=2).fit(X, sales)
    written, _ = predicted(tmp_path, blend, X.head(9).drop(columns="id"))
    assert_allclose(written["predicted sales"], blend.predict(X.head(9)), atol=1e-9)
