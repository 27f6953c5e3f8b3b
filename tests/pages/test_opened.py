"""A user's own estimator, opened with its data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from explorer import (
    FeatureGraphRegressor,
    GraphExplorer,
    MinCqClassifier,
    PMinCqClassifier,
    VoteExplorer,
)
from explorer.pages.computing.preparation import prepare
from explorer.votes import Voters
from tests.pages.screen import assert_code_prints_the_screen, headline

pytestmark = pytest.mark.filterwarnings("error:X .*feature names")

_rng = np.random.default_rng(0)
NUMBERS = pd.DataFrame(_rng.normal(size=(90, 4)), columns=list("abcd"), index=np.arange(90)[::-1])
TABLE = NUMBERS.assign(kind=_rng.choice(["p", "q"], 90), code=_rng.choice([3, 7, 9], 90))
TARGET = NUMBERS["a"] + NUMBERS["b"] ** 2 + 0.3 * _rng.normal(size=90)
LABELS = pd.Series(np.where(TARGET > 0.7, "yes", "no"), NUMBERS.index)


def encoder():
    return make_column_transformer((OneHotEncoder(), ["kind", "code"]), remainder=StandardScaler())


def own_voters():
    class Signs(Voters):  # local, as in a notebook's function, so that pickle cannot find it
        def vote(self, X):
            return np.tanh(X)

    return [("signs", Signs()), ("logit", LogisticRegression())]


CASES = {
    "bare on arrays": (PMinCqClassifier(mu=0.05, n_voters=9), NUMBERS.to_numpy()),
    "a plane": (MinCqClassifier("stumps", mu="paper"), NUMBERS[["a", "b"]]),
    "own voters and prior": (
        make_pipeline(encoder(), PMinCqClassifier(own_voters(), prior=lambda k: 0.8**k, cv=3)),
        TABLE,
    ),
    "voters that pick columns": (
        PMinCqClassifier([make_pipeline(encoder(), LogisticRegression(C=C)) for C in (1, 0.01)]),
        TABLE,
    ),
    "own preprocessor": (PMinCqClassifier(preprocessor=encoder(), certified="holdout"), TABLE),
    "named order": (FeatureGraphRegressor("layered", 2, list("dabc"), epsilon=0.3), NUMBERS),
    "graph on arrays": (make_pipeline(PCA(3), FeatureGraphRegressor(C=2)), NUMBERS.to_numpy()),
    "graph on a table": (make_pipeline(encoder(), FeatureGraphRegressor(group_size=3)), TABLE),
}


def last(model):
    return model[-1] if hasattr(model, "steps") else model


def page_and_target(model):
    is_graph = isinstance(last(model), FeatureGraphRegressor)
    return (GraphExplorer, TARGET) if is_graph else (VoteExplorer, LABELS)


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_a_fitted_estimator_is_shown_as_it_is(case):
    model, X = CASES[case]
    page_type, y = page_and_target(model)
    given = {"X": X[:60], "y": y[:60], "X_test": X[60:], "y_test": y[60:]}
    model = clone(model).fit(X[:60], y[:60])
    page = page_type(model, X[:60], y[:60], test=(X[60:], y[60:]))
    shown = headline(page)
    assert page.error == "" and "These are the rows" in page.notices[0]
    assert_allclose(scores(page.estimator, X), scores(model, X))
    if page_type is VoteExplorer:
        assert shown["P-MinCq test error"] == f"{1 - model.score(X[60:], y[60:]):.1%}"
    assert_code_prints_the_screen(page, model=model, **given)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_an_unfitted_estimator_learns_from_the_training_rows_and_follows_the_controls(case):
    model, X = CASES[case]
    page_type, y = page_and_target(model)
    change = {"balanced": True} if page_type is VoteExplorer else {"training": "loss_optimised"}
    page = page_type(model, X, y, **change)
    assert_code_prints_the_screen(page, model=model, X=X, y=y)
    twin, train = clone(model), prepare(page.snapshot()).train
    last(twin).set_params(**({"class_weight": "balanced"} if "balanced" in change else change))
    twin.fit(X[train] if isinstance(X, np.ndarray) else X.iloc[train], y.iloc[train])
    assert_allclose(scores(page.estimator, X), scores(twin, X), atol=1e-9)
    assert not last(model).__sklearn_is_fitted__()


def test_a_fit_that_the_page_could_not_repeat_is_kept_under_another_prior_and_margin():
    vote = PMinCqClassifier(prior=lambda k: 0.9**k).fit(NUMBERS, LABELS, np.arange(1, 91))
    page = VoteExplorer(vote, NUMBERS.assign(y=LABELS), target="y")
    assert_array_equal(page.model.weights_, vote.weights_)
    assert "P-MinCq test error" not in headline(page) and not page.offers("test_fraction")
    assert page.in_words("prior") == "Your estimator's own"
    page.param.update(prior="uniform", mu=0.02)
    assert_allclose(page.model.weights_, vote.with_prior("uniform", 0.02).weights_)
    assert_code_prints_the_screen(page, model=vote, X=NUMBERS, y=LABELS)
    page.reset()
    assert_array_equal(page.model.weights_, vote.weights_)


@pytest.mark.parametrize("model", [PMinCqClassifier(), FeatureGraphRegressor()], ids=str)
@pytest.mark.slow
def test_rows_that_a_model_learned_from_never_pass_for_test_rows(model):
    page_type, y = page_and_target(model)
    for seen in (NUMBERS[:60], NUMBERS**2):
        page = page_type(clone(model).fit(seen, y[: len(seen)]), NUMBERS, y)
        assert headline(page) == headline(page_type(model, NUMBERS, y))
        assert "learned from other rows" in page.notices[0]


@pytest.mark.parametrize(
    ("case", "views"),
    [
        ("own voters and prior", ["voters", "rivals", "check"]),
        ("graph on arrays", ["importance", "order", "bounds", "strategies"]),
    ],
)
@pytest.mark.slow
def test_every_view_takes_an_opened_estimator(case, views):
    model, X = CASES[case]
    page_type, y = page_and_target(model)
    page = page_type(estimator=model, data=X[:40], y=y[:40])
    if page_type is GraphExplorer:
        page.param.update(n_splits=2, n_permutations=1)
    for view in views:
        page.view = view
        assert_code_prints_the_screen(page, model=model, X=X[:40], y=y[:40])
        assert page.error == ""


def test_a_search_opens_on_its_best_and_a_graph_without_test_rows_says_so():
    search = GridSearchCV(FeatureGraphRegressor(C=1), {"group_size": [2, 3]}, cv=2)
    page = GraphExplorer(search.fit(NUMBERS, TARGET), NUMBERS, TARGET)
    assert page.group_size == search.best_params_["group_size"]
    assert headline(page)["Graph test MSE"] == "no test rows"


def test_what_cannot_be_opened_is_named():
    with pytest.raises(TypeError, match=r"opens a FeatureGraphRegressor.*got a PMinCqClassifier"):
        GraphExplorer(PMinCqClassifier(), NUMBERS, TARGET)
    with pytest.raises(ValueError, match="Give the estimator's data"):
        VoteExplorer(PMinCqClassifier())
    with pytest.raises(ValueError, match="same columns"):
        VoteExplorer(PMinCqClassifier(), NUMBERS, LABELS, test=(TABLE, LABELS))


@pytest.mark.filterwarnings("ignore:Set aside")
@pytest.mark.parametrize("is_fitted", [True, False])
@pytest.mark.slow
def test_a_graph_that_encodes_its_own_frame(is_fitted):
    X, graph = TABLE.assign(row_id=range(90)), FeatureGraphRegressor(C=1)
    if is_fitted:
        graph.fit(X, TARGET)
    page = GraphExplorer(graph, X, TARGET)
    assert prepare(page.snapshot()).feature_names == ("a", "b", "c", "d", "code", "kind=q")
    assert_code_prints_the_screen(page, model=graph, X=X, y=TARGET)
    if is_fitted:
        assert_allclose(page.estimator.predict(X), graph.predict(X))
