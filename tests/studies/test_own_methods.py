from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from explorer import load_dataset, save_study
from explorer.datasets import split_rows
from explorer.studies import run_study
from explorer.studies.results import read_results

WINE = load_dataset("wine")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


class Picky(ClassifierMixin, BaseEstimator):
    """Wants labels 0, 1, …, as XGBoost does, and predicts a column, as CatBoost does."""

    def fit(self, X, y):
        if set(y) != set(range(len(set(y)))):
            raise ValueError("Invalid classes")
        self.inner_ = GaussianNB().fit(X, y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)[:, None]


def test_an_estimator_gets_the_error_that_it_has_on_the_same_split():
    seen_everything = GaussianNB().fit(WINE.X, WINE.y)
    study = run_study("votes", ["wine"], ["nn", seen_everything, Picky()], repeats=2, seed=5)
    expected = []
    for seed in (5, 6):
        train, test = split_rows(WINE, 0.5, seed=seed)
        model = make_pipeline(StandardScaler(), GaussianNB())
        model.fit(WINE.X.iloc[train], WINE.y.iloc[train])
        expected.append(1 - model.score(WINE.X.iloc[test], WINE.y.iloc[test]))
    errors = study.rows.groupby("method")["error"].apply(list)
    assert errors["GaussianNB"] == errors["Picky"] == pytest.approx(expected)
    assert errors["NN"] == list(run_study("votes", ["wine"], ["nn"], repeats=2, seed=5).rows.error)
    tie = study.tests.set_index(["method", "rival"]).loc[("GaussianNB", "Picky")]
    assert (tie["ties"], tie["t_test"]) == (2, 1)
    assert study.ranks.sum() == 6
    assert "GaussianNB against k-NN" in str(study)


def test_estimators_are_named_seeded_and_tuned():
    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 3]}, cv=2)
    trees = [ExtraTreeClassifier(), ExtraTreeClassifier(), ("NN", search), "nn"]
    study = run_study("votes", ["sonar"], trees)
    rows = study.rows.set_index("method")
    assert list(rows.index) == ["NN", "ExtraTreeClassifier", "ExtraTreeClassifier (2)", "NN (2)"]
    assert rows["error"].iloc[1] == rows["error"].iloc[2]
    assert rows["tuned"]["NN (2)"] in ("max_depth=1", "max_depth=3")
    assert list(run_study("votes", ["iris"], {"Bayes": GaussianNB()}).means) == ["Bayes"]


def test_a_pipeline_that_picks_columns_gets_the_table_as_it_is():
    colour = np.resize(["red", "green", "blue"], 60)
    X = pd.DataFrame({"noise": np.random.default_rng(0).normal(size=60), "colour": colour})
    for column in ("colour", 1):
        picker = make_column_transformer((OneHotEncoder(), [column]))
        model = make_pipeline(picker, DecisionTreeClassifier())
        with pytest.warns(UserWarning, match="mine: The target follows almost exactly"):
            study = run_study("votes", ["mine"], [model], own={"mine": (X, colour == "red")})
        assert study.rows["error"].tolist() == [0]


def test_regressors_are_measured_as_the_built_in_ones_are():
    rows = run_study("graphs", ["diabetes"], ["linear", LinearRegression(), Ridge()]).rows
    assert rows["method"].tolist() == ["Linear regression", "LinearRegression", "Ridge"]
    for measure in ("error", "train_error"):
        assert rows[measure][1] == pytest.approx(rows[measure][0])

    data = load_dataset("diabetes")
    y = data.y.to_numpy()[split_rows(data, 0.5, seed=0)[0][:50]]
    change = run_study("stability", ["diabetes"], [DummyRegressor()]).rows["change"]
    assert change.tolist() == pytest.approx([np.mean(np.abs(y - y.mean())) / 49] * 5)


@pytest.mark.parametrize(
    ("method", "complaint"),
    [
        (GaussianNB, r"GaussianNB\(\)"),
        (Ridge(), "not for classification"),
        (3, "A method is a name"),
        (VotingClassifier([("a", FrozenEstimator(GaussianNB().fit(WINE.X, WINE.y)))]), "test rows"),
    ],
)
def test_what_cannot_be_a_method_is_refused(method, complaint):
    with pytest.raises(ValueError, match=complaint):
        run_study("votes", ["wine"], [method])


def test_a_method_that_fails_is_named_and_stops_no_other():
    with pytest.warns(UserWarning, match="wine failed with MultinomialNB: Negative values"):
        study = run_study("votes", ["wine"], [MultinomialNB(), GaussianNB()])
    assert study.rows["error"].notna().tolist() == [False, True]


def test_a_table_may_come_in_any_form():
    own = {"dataset": WINE, "pair": (WINE.X, WINE.y), "made": lambda seed: (WINE.X, WINE.y)}
    own["frame"] = WINE.X.assign(target=WINE.y)
    with pytest.warns(UserWarning, match="'frame' to predict was guessed: 'target'"):
        study = run_study("votes", ["wine", WINE, *own], ["nn"], own=own)
    assert study.rows["dataset"].tolist() == ["wine", "wine (2)", *own]
    assert study.rows["error"].nunique(dropna=False) == 1
    with pytest.warns(UserWarning, match="own has 'mine', which datasets does not list"):
        run_study("votes", ["iris"], ["nn"], own={"mine": WINE})


def test_a_saved_study_with_estimators_reports_and_opens_again(tmp_path):
    name = "=<img src=x onerror=alert(1)>"
    study = run_study("votes", ["iris", "wine"], ["nn", (name, GaussianNB())])
    results, tests, latex, report = save_study(study, tmp_path / "new" / "folder")
    opened = read_results(results.read_bytes())
    assert opened.estimators == {name: "GaussianNB()"}
    assert opened.rows["error"].tolist() == study.rows["error"].tolist()
    assert pd.read_csv(tests)["t_test"].tolist() == pytest.approx(study.tests["t_test"].tolist())
    assert latex.read_text(encoding="utf-8") == study.to_latex()
    page = report.read_text(encoding="utf-8")
    assert "GaussianNB()" in page and "<img src=x" not in page


def test_a_version_1_file_with_an_estimator_still_opens():
    saved = Path(__file__).parent / "fixtures" / "results-v1-estimator.csv"
    results = read_results(saved.read_bytes())
    assert results.estimators == {"Ridge": "Ridge(alpha=3)"}
    assert list(results.as_shown().rows["method"].unique()) == ["Linear SVR", "Ridge"]
    assert "Ridge" not in results.keys
