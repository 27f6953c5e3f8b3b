"""The public plots of scikit-learn's own models."""

import holoviews as hv
import numpy as np
import pytest
from sklearn import ensemble as sk
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from explorer import load_dataset, plotting


def halves(name):
    data = load_dataset(name)
    return (data.X[::2], data.y[::2]), (data.X[1::2], data.y[1::2])


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (sk.RandomForestClassifier(7, random_state=0), "moons"),
        (sk.AdaBoostClassifier(n_estimators=7), "wine"),
        (make_pipeline(StandardScaler(), SVC()), "wine"),
        (RidgeClassifier(), "heart"),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.9), "moons"),
    ],
)
def test_the_red_bars_and_the_rings_are_the_model_s_mistakes(model, name):
    train, (X, y) = halves(name)
    wrong = model.fit(*train).predict(X) != y
    bars = plotting.plot_margins(model, X, y).Margins.I
    is_red = bars.dimension_values(2) <= 1e-12
    assert wrong.any() and bars["share"][is_red].sum() == pytest.approx(wrong.mean())
    plot = plotting.plot_surface(model, X, y)
    assert wrong.sum() in [len(points) for points in plot.traverse(specs=[hv.Element])]


def test_a_regressor_s_surface_is_its_prediction():
    (X, y), _ = halves("diabetes")
    model = Ridge().fit(X[["bmi", "bp"]], y)
    cells = plotting.plot_surface(model, X[["bmi", "bp"]], y).Image.I.dframe()
    np.testing.assert_allclose(cells["prediction"], model.predict(cells[["bmi", "bp"]]), rtol=1e-4)


def test_growth_draws_the_staged_errors_in_both_back_ends():
    train, (X, y) = halves("moons")
    model = sk.AdaBoostClassifier(n_estimators=9).fit(*train)
    plot = plotting.plot_growth(model, X, y, train=train)
    staged = [np.mean(each != y) for each in model.staged_predict(X)]
    assert plot.Curve.Test["error"].tolist() == staged
    assert sorted(curve.label for curve in plot.traverse(specs=[hv.Curve])) == ["test", "training"]
    for backend in ("bokeh", "matplotlib"):
        assert hv.render(plot, backend=backend)


def test_what_cannot_be_drawn_is_named():
    (X, y), _ = halves("iris")
    codes = OutputCodeClassifier(RidgeClassifier()).fit(X, y)
    assert plotting.plot_surface(codes, X, y)
    with pytest.raises(TypeError, match="neither predict_proba nor decision_function"):
        plotting.plot_margins(codes, X, y)
    with pytest.raises(ValueError, match="A classifier has no μ"):
        plotting.plot_surface(codes, X, y, mu=0.1)
    with pytest.raises(ValueError, match="Give both X and y"):
        plotting.plot_margins(codes)


def test_a_regressor_on_one_column_is_a_curve():
    (X, y), _ = halves("curve")
    model = sk.GradientBoostingRegressor(n_estimators=5).fit(X, y)
    for plot in (plotting.plot_surface(model, X, y), plotting.plot_surface(model, X)):
        curve = plot.Curve.Prediction.dframe()
        np.testing.assert_allclose(curve["prediction"], model.predict(curve[["x"]]))
        assert hv.render(plot)
