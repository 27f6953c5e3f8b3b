import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit

from explorer import BlendClassifier, BlendRegressor, load_model, save_model
from explorer.blends.upgrades import with_range_columns
from explorer.datasets import IndependentRows
from explorer.inspection.measures import Measure
from explorer.inspection.verdicts import verdict, written_scores

pytestmark = pytest.mark.filterwarnings("ignore:The folds")


def width(blend, name="Blend"):
    row = blend.leaderboard().loc[name]
    return row["high"] - row["low"]


@pytest.fixture(scope="module")
def blend():
    y, noise, other = np.random.default_rng(0).normal(size=(3, 1000))
    columns = {"good": y + 0.5 * noise, "nearly": y + 0.52 * noise, "poor": y + other}
    return BlendRegressor("precomputed").fit(pd.DataFrame(columns), y)


def test_the_range_is_a_little_wider_than_the_textbooks(blend):
    textbook = 2 * 1.96 * 0.5 / np.sqrt(2 * 1000)  # for the RMSE of normal errors
    assert 0.95 < width(blend, "good") / textbook < 1.6
    board = blend.leaderboard()
    assert ((board["low"] < board["score"]) & (board["score"] < board["high"])).all()


def test_ties_are_judged_by_paired_differences():
    y, noise = np.random.default_rng(0).normal(size=(2, 300))
    columns = {"good": y + 0.1 * noise, "nearly": y + 0.102 * noise, "twin": y + 0.1 * noise}
    board = BlendRegressor("precomputed", positive=True).fit(pd.DataFrame(columns), y).leaderboard()
    assert board.loc["good", "low"] < board.loc["nearly", "score"]
    tied = board["tied_with_best"]
    assert tied.iloc[0] and tied["good"] and tied["twin"]
    assert not tied["nearly"] and not tied["Constant"]


@pytest.mark.parametrize("dependence", ["groups", "identifier", "copies"])
def test_repeating_each_row_does_not_narrow_the_range(dependence):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc"))
    y = X["a"].to_numpy() + rng.normal(size=60)
    rows = np.arange(60).repeat(9)
    repeated = X.iloc[rows].reset_index(drop=True)
    if dependence != "copies":
        repeated += rng.normal(0, 0.01, repeated.shape)
    if dependence == "identifier":
        repeated["patient_id"] = rows
    groups = rows if dependence == "groups" else None
    once = width(BlendRegressor([Ridge()]).fit(X, y), "Constant")
    allowed = BlendRegressor([Ridge()]).fit(repeated, y[rows], groups=groups)
    ignored = BlendRegressor([Ridge()], cv=IndependentRows()).fit(repeated, y[rows])
    assert 0.7 < width(allowed, "Constant") / once < 1.4
    assert width(ignored, "Constant") / once < 0.5


def test_folds_in_time_resample_whole_periods():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1))
    y = x[:, 0] + np.sin(np.arange(600) / 70) + rng.normal(0, 0.1, 600)
    shuffled = width(BlendRegressor([Ridge()]).fit(x, y))
    assert width(BlendRegressor([Ridge()], cv=TimeSeriesSplit()).fit(x, y)) > 3 * shuffled


def test_a_perfect_score_still_has_a_range_and_none_passes_the_perfect():
    y = np.arange(50) % 2
    chances = np.where(y, 0.9, 0.1) + np.random.default_rng(0).uniform(-0.05, 0.05, (2, 50))
    blend = BlendClassifier("precomputed", scoring="accuracy").fit(chances.T, y)
    row = blend.leaderboard().loc["Blend"]
    assert (row["score"], row["high"]) == (1, 1)
    assert row["low"] == pytest.approx(1 - 3 / 50)


def test_a_file_keeps_the_ranges_and_an_older_one_has_none(blend, tmp_path):
    save_model(blend, tmp_path / "kept.model")
    board = blend.leaderboard()
    assert_frame_equal(load_model(tmp_path / "kept.model").leaderboard(), board)
    older = with_range_columns(board.drop(columns=board.columns[2:6]))
    assert older.columns.equals(board.columns) and older["low"].isna().all()


def test_the_words_show_no_more_digits_than_the_range_supports(blend):
    board = blend.leaderboard()
    board.loc["Blend", ["score", "low", "high"]] = -0.41234, -0.4567, -0.3712
    assert written_scores(board, -1).loc["Blend"].tolist() == ["0.41", "0.37 to 0.46"]
    sentence = verdict(board, Measure.of(blend))
    assert "RMSE is 0.41 (95% range 0.37 to 0.46; lower is better)" in sentence
    assert "clearly better than giving every row the same answer" in sentence
    board.loc["poor", ["score", "low", "high"]] = -412, -9000, 0
    assert written_scores(board, -1).loc["poor", "score"] == "400"
    board["tied_with_blend"] = True
    assert "cannot be told from its best single model, “good”" in verdict(board, Measure.of(blend))
