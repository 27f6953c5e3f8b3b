import io
import warnings

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer import (
    BlendClassifier,
    BlendRegressor,
    FeatureGraphRegressor,
    PMinCqClassifier,
    load_dataset,
    plotting,
)
from explorer.datasets import make_preprocessor
from explorer.graphs import leave_one_out
from explorer.votes import harmonic_median, risk_bounds


def halves(name):
    data = load_dataset(name)
    return data.X[::2], data.y[::2], data.X[1::2], data.y[1::2]


X, y, X_test, y_test = halves("moons")
NUMBERS = halves("diabetes")


@pytest.fixture(scope="module")
def vote():
    return make_pipeline(StandardScaler(), PMinCqClassifier()).fit(X, y)


@pytest.fixture(scope="module")
def graph():
    return make_pipeline(StandardScaler(), FeatureGraphRegressor()).fit(*NUMBERS[:2])


def curves(plot):
    return {part.label: part.dimension_values(1) for part in plot if isinstance(part, hv.Curve)}


def svg(plot):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        hv.save(plot, saved := io.BytesIO(), fmt="svg", backend="matplotlib")
    return saved.getvalue().decode()


@pytest.mark.slow
def test_the_plots_compose_and_draw_in_both_back_ends(vote, graph, caplog):
    plots = [
        plotting.plot_weights(vote) * hv.HLine(0.1),
        plotting.plot_margin_path(vote),
        plotting.plot_margins(vote, X_test, y_test),
        plotting.plot_surface(vote, X, y),
        plotting.plot_bounds(vote, X_test, y_test),
        plotting.plot_prior(vote),
        plotting.plot_graph(graph, NUMBERS[0]),
        plotting.plot_training(graph),
        plotting.plot_stability(graph, *NUMBERS, max_refits=3),
        plotting.plot_explanation(graph, NUMBERS[0], background=NUMBERS[0][:5]),
    ]
    plots[1].opts(title="Mine", width=700)
    figures = [figure for figure, *_ in hv.render(hv.Layout(plots).cols(1)).children]
    assert (figures[1].title.text, figures[1].width) == ("Mine", 700)
    assert figures[0].title.text.startswith("Weights at μ")
    assert all(figure.legend[0] in figure.below for figure in figures)
    assert len({figure.x_range for figure in figures}) == len(plots)
    drawn = hv.render(hv.Layout(plots), "matplotlib").axes
    assert {"Against μ", "Error during training"} <= {axes.get_title() for axes in drawn}
    for axes in drawn[:2]:  # one linear and one logarithmic
        axes.apply_aspect()
        assert axes.bbox.width / axes.bbox.height == pytest.approx(1.6, abs=0.1)
    assert "could not be applied" not in caplog.text


def test_weights_and_margins_are_the_models_at_each_mu(vote):
    weights = plotting.plot_weights(vote, mu=[0.5, 0.01])
    margins = plotting.plot_margins(vote, X_test, y_test, mu=[0.5, 0.01])
    assert weights.keys() == margins.keys() == [0.01, 0.5]
    for mu in weights.keys():  # noqa: SIM118
        moved = make_pipeline(vote[0], vote[-1].with_mu(mu))
        assert_allclose(weights[mu].Weights.I["weight"], moved[-1].weights_)
        bars = margins[mu].Margins.I
        wrong = bars["share"][bars.dimension_values(2) <= 0].sum()
        assert wrong == pytest.approx(1 - moved.score(X_test, y_test))


def test_curves_along_mu_are_the_librarys(vote):
    model, drawn = vote[-1], curves(plotting.plot_margin_path(vote))
    assert_allclose(drawn["error, held out"], model.cv_curves_.error)
    assert drawn["C-bound, training"][-1] == pytest.approx(model.with_mu(model.mu_max_).c_bound_)
    assert_array_equal(
        curves(plotting.plot_prior(50_000))["median of 1/k"][-1], harmonic_median(100_000)
    )


def test_only_a_bound_that_holds_is_drawn_as_one():
    certified = PMinCqClassifier("stumps", certified=True)
    alone = curves(plotting.plot_bounds(certified.fit(X, y)))
    assert_allclose(alone["Tandem"], risk_bounds(certified, mu=certified.mu_grid_)["tandem"].value)
    scaled = curves(plotting.plot_bounds(make_pipeline(StandardScaler(), certified).fit(X, y)))
    assert all(label.endswith("(no guarantee)") for label in scaled if label not in ("μ", ""))


def test_the_error_beside_the_bounds_is_no_curve(vote):
    plot = plotting.plot_bounds(vote, X_test, y_test)
    assert "" not in curves(plot)
    at = np.argmin(np.abs(vote[-1].mu_grid_ - vote[-1].mu_))
    errors = plot.Points.Error_on_these_rows["risk"]
    assert errors[at] == pytest.approx(1 - vote.score(X_test, y_test))


def test_a_surface_is_the_pipelines_vote_in_the_raw_units(vote):
    plot = plotting.plot_surface(vote, X_test, y_test)
    cells = plot.Image.I.dframe()[::97]
    assert_allclose(cells["vote"], vote.decision_function(cells[["x1", "x2"]]), atol=1e-9)
    rings = [part for part in plot if isinstance(part, hv.Points) and not part.label][0]  # noqa: RUF015
    assert len(rings) == (vote.predict(X_test) != y_test).sum()


def test_a_surface_of_a_raw_table_inside_a_search():
    table = X.assign(kind=np.where(X.x1 > 0, "a", "b"), gappy=X.x2.where(X.x2 > 0))
    pipeline = make_pipeline(make_preprocessor(), PMinCqClassifier(cv=3))
    search = GridSearchCV(pipeline, {}, cv=2).fit(table, y)
    assert "principal" in plotting.plot_surface(search, table, y).Image.I.kdims[0].name
    cells = plotting.plot_surface(search, table, features=["x2", 0]).Image.I.dframe()[::97]
    rows = cells.assign(kind=table.kind.mode()[0], gappy=table.gappy.quantile(0.5, "lower"))
    assert_allclose(cells["vote"], search.decision_function(rows[table.columns]), atol=1e-9)


@pytest.mark.slow
def test_one_class_of_many_and_users_names_that_look_like_tex():
    rows, labels, *_ = halves("iris")
    labels = labels.astype(str).replace({"setosa": "$1^$ {low}"})
    voters = [("$a_$", GaussianNB()), ("logit", LogisticRegression(max_iter=500))]
    model = PMinCqClassifier(voters, cv=3).fit(rows, labels)
    plot = plotting.plot_weights(model, positive_class="virginica")
    assert_allclose(plot.Weights.I["weight"], model.weights_[2])
    drawn = svg(plotting.plot_weights(model) + plotting.plot_surface(model, rows, labels))
    assert "a_" in drawn and "{low} against the rest" in drawn


def test_a_blend_is_drawn_at_any_mu():
    blend = BlendClassifier([GaussianNB(), LogisticRegression()]).fit(X, y)
    moved = blend.with_mu(mu := 0.9 * blend.mu_max_)
    assert_allclose(plotting.plot_weights(blend, mu).Weights.I["weight"], moved.weights_)
    assert_allclose(curves(plotting.plot_margin_path(blend))["cross-validated"], -blend.cv_scores_)
    bars = plotting.plot_margins(blend, X_test, y_test, mu).Margins.I
    assert bars["share"][:16].sum() == pytest.approx(1 - moved.score(X_test, y_test))
    cells = plotting.plot_surface(blend, X, y, mu).Image.I.dframe()[::97]
    assert_allclose(cells["vote"], 2 * moved.predict_proba(cells[["x1", "x2"]])[:, 1] - 1)
    numbers = BlendRegressor([Ridge()]).fit(X, X.x1 * X.x2 + X.x1)
    cells = plotting.plot_surface(numbers, X).Image.I.dframe()[::97]
    assert_allclose(cells["prediction"], numbers.predict(cells[["x1", "x2"]]))
    with pytest.raises(TypeError, match="predicts numbers"):
        plotting.plot_margins(numbers)


def test_a_graph_keeps_its_names_errors_and_changes(graph):
    tree, (rows, target, *test) = plotting.plot_graph(graph), NUMBERS
    assert list(tree.Points.I["feature"]) == list(rows.columns[graph[-1].order_])
    first = graph[-1].nodes_[0]
    effects = plotting.plot_graph(graph, rows).Segments.I["weight"][list(first.features)]
    assert_allclose(effects, first.weights, rtol=0.01)  # the inputs are standardised
    start = np.mean((graph[-1].start_.predict(graph[0].transform(test[0])) - test[1]) ** 2)
    end = np.mean((graph.predict(test[0]) - test[1]) ** 2)
    drawn = curves(plotting.plot_training(graph, *test))
    assert drawn["these rows"][-1] == pytest.approx(end / start)
    scaled = graph[0].transform(rows), target, graph[0].transform(test[0]), test[1]
    measured = leave_one_out(graph[-1], *scaled, max_refits=4)
    pd.testing.assert_frame_equal(
        plotting.plot_stability(graph, *NUMBERS, max_refits=4).Rectangles.I.dframe(),
        plotting.plot_stability(measured).Rectangles.I.dframe(),
    )


@pytest.mark.parametrize(
    ("draw", "error", "words"),
    [
        (lambda v: plotting.plot_weights(PMinCqClassifier()), NotFittedError, "not fitted"),
        (plotting.plot_graph, TypeError, "fitted feature graph.*got PMinCqClassifier"),
        (lambda v: plotting.plot_weights(v, [0.1, 5]), ValueError, "at most μ_max = 0"),
        (lambda v: plotting.plot_weights(v, positive_class="C"), ValueError, "one of"),
        (lambda v: plotting.plot_margins(v, X), ValueError, "both X and y"),
        (lambda v: plotting.plot_margins(v, X, y == "A"), ValueError, "but the classes are"),
        (lambda v: plotting.plot_surface(v, X, y[:5]), ValueError, "each of the 150 rows"),
        (lambda v: plotting.plot_surface(v, X, features=["x1", "z"]), ValueError, "no column 'z'"),
    ],
)
def test_mistakes_are_named(vote, draw, error, words):
    with pytest.raises(error, match=words):
        draw(vote)
