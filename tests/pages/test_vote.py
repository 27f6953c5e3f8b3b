import numpy as np
import pandas as pd
import pytest
from bokeh.models import Div
from sklearn.metrics import confusion_matrix

from explorer import VoteExplorer, load_dataset
from explorer.pages.computing.preparation import prepare
from explorer.pages.prior.compute import read_numbers
from tests.pages.screen import assert_code_prints_the_screen, headline


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mu": "paper", "n_voters": 600, "standardise": False},
        {"dataset": "wine", "positive_class": 2, "prior": "power", "mu": 0.03},
        {"dataset": "iris", "view": "voters", "positive_class": 1, "voters": "stumps"},
        {"dataset": "breast", "view": "voters", "certified": True, "balanced": True},
        {"dataset": "digits_histograms", "metric": "chi2", "n_prototypes": 30},
        {"dataset": "moons", "n_samples": 80, "noise": 0.4, "seed": 5, "view": "rivals"},
        {"dataset": "glass", "voters": "views", "prior": "family", "family_prior": "view 1: 3"},
        {"dataset": "heart", "view": "check", "voters": "rbf", "prior": "learned"},
        {"dataset": "drawing"},
    ],
    ids=str,
)
@pytest.mark.slow
def test_exported_code_prints_the_numbers_on_screen(settings):
    page = VoteExplorer(**settings)
    assert_code_prints_the_screen(page)
    assert all(len(table) for table in page.tables().values())


def test_the_estimator_is_the_model_on_screen_and_a_private_copy():
    explorer = VoteExplorer("wdbc")
    explorer.__panel__()
    explorer.mu = 0.05
    assert headline(explorer)["Margin μ"] == "0.05"
    data = load_dataset("wdbc")
    assert explorer.estimator.score(data.X, data.y) > 0.9
    explorer.model.weights_[:] = 0
    explorer.model.problems_[0].path.prior[:] = 0
    np.testing.assert_array_equal(
        VoteExplorer("wdbc", mu=0.05).model.weights_, explorer.model.weights_
    )
    assert explorer.model.weights_.any()


def test_an_unreachable_mu_is_clamped_when_it_comes_with_other_settings():
    explorer = VoteExplorer("wdbc", voters="stumps", mu=0.5)
    with pytest.warns(UserWarning, match="lowered to μ_max"):
        model = explorer.model
    assert model.mu_ == model.mu_max_ < 0.5
    assert "μ_max" in explorer.notices[0]


def test_impossible_settings_raise_or_keep_the_last_model():
    with pytest.raises(ValueError, match="52 voters; got 2"):
        VoteExplorer(prior="custom", custom_prior="1 2").estimator  # noqa: B018
    explorer = VoteExplorer()
    weights = explorer.model.weights_
    explorer.param.update(prior="custom", custom_prior="0 " * 52)
    with pytest.warns(UserWarning, match="all zero"):
        np.testing.assert_array_equal(explorer.model.weights_, weights)


def test_nothing_on_a_sealed_page_depends_on_the_test_rows():
    data = load_dataset("heart")
    table = data.X.assign(y=data.y, day=np.arange(len(data.y)))
    spoiled = table.copy()
    spoiled.iloc[135:, :3] *= -5
    spoiled.loc[135:, "y"] = spoiled["y"].to_numpy()[135:][::-1]
    first, second = (
        VoteExplorer(rows, target="y", split="time", split_column="day", sealed=True).result
        for rows in (table, spoiled)
    )
    np.testing.assert_array_equal(first.stops.weights, second.stops.weights)
    np.testing.assert_array_equal(first.surface.levels, second.surface.levels)
    np.testing.assert_array_equal(first.points.places, second.points.places)
    assert np.isnan([*first.test_error, first.knn_error, first.mincq_error]).all()


@pytest.mark.parametrize("settings", [{}, {"voters": "stumps"}, {"certified": True}], ids=str)
def test_the_surface_is_the_pipelines_prediction(settings):
    explorer = VoteExplorer("moons", **settings)
    surface = explorer.result.surface
    levels = surface.levels[explorer.result.stops.index]
    left, right, bottom, top = surface.bounds
    rows, columns = np.nonzero(levels)
    x = left + (columns + 0.5) / levels.shape[1] * (right - left)
    y = bottom + (rows + 0.5) / levels.shape[0] * (top - bottom)
    predicted = explorer.estimator.predict(pd.DataFrame({"x1": x, "x2": y}))
    np.testing.assert_array_equal(predicted == "B", levels[rows, columns] > 0)


def test_the_confusion_matrix_and_roc_agree_with_scikit_learn():
    explorer = VoteExplorer("wine", view="voters")
    result, split = explorer.result, prepare(explorer.snapshot())
    predicted = explorer.estimator.predict(split.data.X.iloc[split.test])
    at = result.stops.index
    np.testing.assert_array_equal(result.confusion[at], confusion_matrix(split.y_test, predicted))
    assert result.hit_rates[at].mean() == pytest.approx(result.auc[at], abs=0.01)


def test_users_text_stays_text():
    name = "<img src=x onerror=alert(1)>"
    rng = np.random.default_rng(0)
    table = pd.DataFrame({name: rng.normal(size=60), "=1+1": rng.normal(size=60)})
    table["y"] = np.where(table[name] > 0, "<b>yes", "=no")
    explorer = VoteExplorer(table, target="y", voters="stumps")
    explorer.__panel__()
    for view in ("vote", "voters"):
        explorer.view = view
        texts = [div.text for div in explorer.boards[0].root.select({"type": Div})]
        assert "&lt;b&gt;yes" in "".join(texts)
        assert not any("<img" in text or "<b>yes" in text for text in texts)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1, 2,3", [1, 2, 3]),
        ("1,2,3", [1, 2, 3]),
        ("[0.5 1e-1]", [0.5, 0.1]),
        ("1\t1/2\r\n1/4", [1, 0.5, 0.25]),
        ("0,5\n0,25\n", [0.5, 0.25]),
        ("0,5; 1", [0.5, 1]),
        ("1,2", [1, 2]),
    ],
)
def test_a_prior_is_read_as_people_paste_it(text, numbers):
    assert read_numbers(text) == numbers


def test_a_result_is_described_in_the_words_of_its_controls():
    page = VoteExplorer("heart", voters="stumps", prior="uniform", mu=0.0123456, sealed=True)
    assert page.describe() == (
        "Dataset: heart; Voters: Decision stumps; Prior P: Uniform; Margin μ: 0.0123; "
        "Seal the test rows: on"
    )
