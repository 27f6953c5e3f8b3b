"""The Grow page against scikit-learn itself, and its exported programs against the page."""

import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from explorer import GrowExplorer, load_dataset
from explorer.pages.computing.preparation import prepare
from explorer.pages.grow.compute.bias import run_bias
from explorer.pages.grow.compute.canvas import boundary
from explorer.pages.grow.compute.voters import run_growth
from explorer.pages.grow.settings import METHODS, GrowSettings
from tests.pages.screen import assert_code_prints_the_screen, headline

SMALL = {"most_voters": 6, "n_voters": 5, "refit_voters": 5, "n_refits": 2}


def halves(name):
    data = load_dataset(name)
    return (data.X[::2], data.y[::2]), (data.X[1::2], data.y[1::2])


@pytest.mark.parametrize("dataset", ["moons", "curve"])
@pytest.mark.parametrize("method", METHODS.values())
def test_a_stop_shows_the_errors_of_scikit_learn_s_ensemble_of_that_size(method, dataset):
    page = GrowExplorer(dataset, method=method, max_depth=2, **SMALL)
    result, rows = page.result, prepare(page.asked)
    for frame in (0, 3, 5):
        n_voters = int(result.stops[frame])
        model = clone(page.model).set_params(n_estimators=n_voters).fit(rows.X_train, rows.y_train)
        predicted = model.predict(rows.X_test)
        losses = predicted != rows.y_test if result.classes else (predicted - rows.y_test) ** 2
        assert result.curves.test_error[n_voters] == pytest.approx(losses.mean(), rel=1e-12)
        if result.classes:
            assert result.points.missed[frame].sum() == losses.sum()
        else:
            drawn = model.predict(result.ensemble.x[:, None])
            np.testing.assert_allclose(result.ensemble.y[frame], drawn, atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"dataset": "moons", "wrong_labels": 0.2},
        {"dataset": "wine", "method": "gradient_boosting", "learning_rate": 0.5, "sealed": True},
        {"dataset": "diabetes", "method": "gradient_boosting", "max_features": 2},
        {"dataset": "drawing", "method": "extra_trees"},
        {"dataset": "curve", "view": "bias", "method": "adaboost", "wrong_labels": 0.1},
        {"dataset": "iris", "view": "bias", "method": "random_forest", "max_depth": 4},
        {"dataset": "diabetes", "view": "bias", "method": "extra_trees"},
        {"dataset": "drawing", "view": "bias"},
        {"dataset": "iris", "view": "weigh", "positive_class": 1, "mu_share": 0.5},
        {"dataset": "heart", "view": "weigh", "method": "gradient_boosting", "sealed": True},
    ],
)
@pytest.mark.slow
def test_the_exported_program_prints_the_screen(settings):
    page = GrowExplorer(**settings, **SMALL)
    assert_code_prints_the_screen(page)
    assert all(len(table) for table in page.tables().values())


@pytest.mark.parametrize("method", ["random_forest", "adaboost", "gradient_boosting"])
def test_weighing_starts_at_the_ensemble_and_only_lowers_the_c_bound(method):
    page = GrowExplorer("moons", method=method, most_voters=21, n_voters=21)
    own_error = page.result.curves.test_error[21]
    page.view = "weigh"
    result = page.result
    assert result.curves.test_error.iloc[-1] == pytest.approx(own_error)
    assert np.array_equal(result.weights[result.index], result.prior)
    assert np.all(np.diff(result.curves.c_bound) > -1e-9)
    assert result.curves.c_bound.iloc[0] < result.curves.c_bound.iloc[-1] - 0.01
    assert np.all(np.abs(result.weights) <= result.prior + 1e-12)
    page.dataset = "curve"
    with pytest.warns(UserWarning, match="target is a number"):
        page.current()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (sk.RandomForestClassifier(7), "breast"),
        (make_pipeline(StandardScaler(), sk.AdaBoostClassifier(n_estimators=7)), "wine"),
        (sk.BaggingClassifier(KNeighborsClassifier(), 7), "moons"),
        (sk.GradientBoostingRegressor(n_estimators=7), "diabetes"),
    ],
)
@pytest.mark.slow
def test_a_fitted_ensemble_is_shown_as_it_is(model, name):
    (X, y), (X_test, y_test) = halves(name)
    model.fit(X, y)
    page = GrowExplorer(model, X, y, test=(X_test, y_test), refit_voters=3, n_refits=2)
    assert np.array_equal(page.estimator.predict(X_test), model.predict(X_test))
    assert headline(page)["Voters"] == "7" and not page.offers("method")
    names = {"model": model, "X": X, "y": y, "X_test": X_test, "y_test": y_test}
    assert_code_prints_the_screen(page, **names)
    page.param.update(max_depth=2, view="bias")
    assert_code_prints_the_screen(page, **names)


def test_an_ensemble_fitted_on_other_rows_is_refitted_and_other_models_are_refused():
    (X, y), _ = halves("moons")
    data = load_dataset("moons")
    page = GrowExplorer(sk.RandomForestClassifier(5).fit(X, y), data.X, data.y)
    assert not page.result.recipe.is_fitted and "a copy is fitted" in page.notices[0]
    with pytest.raises(TypeError, match="got a SVC"):
        GrowExplorer(SVC(), X, y)


def test_the_seal_hides_every_test_figure():
    result = GrowExplorer("moons", sealed=True, **SMALL).result
    assert not {"test_error", "voter_error", "disagreement"} & set(result.curves)
    assert not result.points.is_test.any() and result.test_shares is None
    with pytest.raises(ValueError, match="Unseal"):
        GrowExplorer("wine", view="bias", sealed=True, **SMALL).current()


@pytest.mark.parametrize(("run", "view"), [(run_growth, "voters"), (run_bias, "bias")])
@pytest.mark.parametrize("method", ["bagging", "random_forest", "gradient_boosting"])
def test_a_long_fit_can_be_cancelled_between_voters(method, run, view):
    class Cancelled(Exception):
        pass

    def cancel(fraction, text):
        if "itting" in text and fraction > 0:
            raise Cancelled(fraction)

    with pytest.raises(Cancelled) as stopped:
        run(GrowSettings(method=method, view=view, seed=77), cancel)
    assert stopped.value.args[0] < 0.1


def test_a_pin_leaves_the_boundary_and_the_errors_of_the_other_method():
    page = GrowExplorer("moons", **SMALL)
    bagging = headline(page)
    page.pinned = True
    page.method = "adaboost"
    root = page.boards[-1].root
    assert headline(page) != bagging
    assert len(root.select_one({"name": "pinned boundary"}).data["x0"]) > 4
    pinned = next(iter(root.select({"name": "pinned errors"}))).data
    assert f"{pinned['test_error'][4]:.1%}" == bagging["Test error"]
    assert list(page.plots()) == ["voter", "ensemble", "errors", "margins"]


def test_a_boundary_is_made_of_whole_straight_pieces():
    classes = np.array([[0, 0, 0], [1, 1, 0]])
    assert boundary(classes, (0, 3, 0, 2)).tolist() == [[0, 1, 2, 1], [2, 1, 2, 2]]
