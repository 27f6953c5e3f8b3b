"""Whatever scikit-learn's own ensembles accept as a member is a voter, and means the same."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.metrics import recall_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_validate,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from explorer.datasets import make_preprocessor
from explorer.votes import MinCqClassifier, PMinCqClassifier, TunedKNeighborsClassifier
from tests.votes.tables import moons

pytestmark = pytest.mark.filterwarnings("error::UserWarning:tests")
WORDS = np.array(["no", "yes", "maybe", "never"])
OVO = SVC(decision_function_shape="ovo")


def logistic(**options):
    return LogisticRegression(**options)


def xgboost():
    return XGBClassifier(n_estimators=8, n_jobs=1)


class ColumnOfLabels(ClassifierMixin, BaseEstimator):
    """Predicts with shape (n, 1) as CatBoost does, only on whole numbers, and has no classes_."""

    def fit(self, X, y):
        self.rule_ = NearestCentroid().fit(X, np.asarray(y, dtype=int))
        return self

    def predict(self, X):
        return self.rule_.predict(X)[:, None]


class Untagged:
    """No scikit-learn base class, and classes in an order of its own."""

    def get_params(self, deep=True):
        return {}

    def fit(self, X, y):
        self.rule = GaussianNB().fit(X, y)
        self.classes_ = self.rule.classes_[::-1]
        return self

    def predict_proba(self, X):
        return self.rule.predict_proba(X)[:, ::-1].tolist()

    def predict(self, X):
        return self.rule.predict(X)


VOTERS = {
    "pipeline": make_pipeline(StandardScaler(), logistic()),
    "search": GridSearchCV(SVC(), {"C": [1, 10]}, cv=2),
    "ovo": OVO,
    "ovo in a search": GridSearchCV(make_pipeline(OVO), {"svc__C": [1]}, cv=2),
    "ovo in RFE": RFE(SVC(kernel="linear", decision_function_shape="ovo"), n_features_to_select=4),
    "xgboost": xgboost(),
    "xgboost in a search": GridSearchCV(make_pipeline(xgboost()), {}, cv=2),
    "lightgbm": LGBMClassifier(n_estimators=15, min_child_samples=5, n_jobs=1, verbose=-1),
    "boosting": HistGradientBoostingClassifier(max_iter=8),
    "adaboost": AdaBoostClassifier(n_estimators=8, random_state=0),
    "out of bag": RandomForestClassifier(30, oob_score=True, random_state=0),
    "ridge": RidgeClassifier(),
    "hinge": SGDClassifier(random_state=0),
    "LDA": LinearDiscriminantAnalysis(),
    "one against one": OneVsOneClassifier(LinearSVC()),
    "one against the rest": OneVsRestClassifier(OVO),
    "codes": OutputCodeClassifier(logistic(), code_size=4, random_state=0),
    "calibrated": CalibratedClassifierCV(LinearSVC(), cv=2),
    "hard vote": VotingClassifier([("a", logistic()), ("b", GaussianNB()), ("c", OVO)]),
    "stack": StackingClassifier([("a", GaussianNB())], cv=2),
    "a vote": PMinCqClassifier(n_voters=5, cv=2),
    "column": ColumnOfLabels(),
    "untagged": Untagged(),
}


def blobs(n_classes, n_rows=500, **options):
    shape = {"n_features": 5, "n_informative": 4, "n_redundant": 0, "n_clusters_per_class": 1}
    return make_classification(n_rows, n_classes=n_classes, random_state=1, **shape | options)


@pytest.mark.parametrize(
    ("name", "n_classes"), [*product(VOTERS, (2, 3)), ("ovo", 4), ("adaboost", 4)]
)
@pytest.mark.slow
def test_a_vote_of_one_good_voter_is_never_much_worse_than_it(name, n_classes):
    X, codes = blobs(n_classes, class_sep=1.5)
    alone = clone(VOTERS[name]).fit(X[:160], codes[:160]).predict(X[160:]).ravel() == codes[160:]
    vote = PMinCqClassifier(VOTERS[name], cv=KFold(2)).fit(X[:160], WORDS[codes[:160]])
    assert alone.mean() > 0.7
    assert vote.score(X[160:], WORDS[codes[160:]]) > alone.mean() - 0.04
    assert_array_equal(vote.classes_[vote.predict_proba(X).argmax(axis=1)], vote.predict(X))


@pytest.mark.parametrize("how", ["refitted", "certified", "frozen"])
def test_timid_probabilities_keep_their_choice_beside_a_large_class(how):
    X, y = blobs(3, 900, weights=[0.6, 0.25], class_sep=2)
    voter = logistic(C=1e-4, class_weight="balanced").fit(X[:300], y[:300])
    vote = PMinCqClassifier(FrozenEstimator(voter) if how == "frozen" else voter, cv=2)
    vote.set_params(certified=how == "certified").fit(X[300:600], y[300:600])
    assert voter.predict_proba(X).max() < 0.5
    assert vote.score(X[600:], y[600:]) > voter.score(X[600:], y[600:]) - 0.04 > 0.8


@pytest.mark.parametrize("frozen", [False, True])
def test_pairwise_scores_give_the_votes_of_scores_by_class(frozen):
    X, y = blobs(4)
    voters = [OVO, SVC()]
    if frozen:
        voters = [FrozenEstimator(clone(voter).fit(X[:250], y[:250])) for voter in voters]
    outputs = PMinCqClassifier(voters, cv=2).fit(X[250:], y[250:]).voter_outputs(X, None)
    assert_allclose(outputs[..., 0], outputs[..., 1], atol=1e-12)


@pytest.mark.parametrize("key", ["yes", 1])
def test_a_voters_own_class_weight_may_name_a_label_or_its_number(key):
    X, y = moons()
    vote = PMinCqClassifier([logistic(class_weight={key: 3}), xgboost()]).fit(X, WORDS[y])
    expected = logistic(class_weight={1: 3}).fit(X, y).predict_proba(X)[:, 1]
    assert_allclose(vote.voter_outputs(X)[:, 0], 2 * expected - 1)


def test_a_search_can_score_the_second_of_two_named_classes():
    X, y = moons()
    search = GridSearchCV(SVC(), {"gamma": [1e-6, 1]}, scoring="f1", cv=2)
    assert PMinCqClassifier(search, cv=2).fit(X, WORDS[y]).score(X, WORDS[y]) > 0.85


def test_a_voters_own_threshold_is_obeyed():
    X, y = moons()
    voter = FixedThresholdClassifier(logistic(class_weight={1: 50}), threshold=0.98).fit(X, y)
    assert_array_equal(
        PMinCqClassifier(make_pipeline(voter)).fit(X, y).predict(X), voter.predict(X)
    )


def test_a_frozen_model_of_numbered_classes_votes_on_named_ones():
    X, y = moons()
    with pytest.warns(UserWarning, match=r"taken for \['no', 'yes'\]"):
        vote = PMinCqClassifier(FrozenEstimator(xgboost().fit(*moons(seed=1)))).fit(X, WORDS[y])
    assert vote.score(X, WORDS[y]) > 0.8


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        make_pipeline,
        lambda model: make_pipeline(StandardScaler(with_std=False), make_pipeline(model)),
        lambda model: GridSearchCV(make_pipeline(model), {}, cv=2),
        lambda model: make_pipeline(GridSearchCV(model, {}, cv=2)),
        OneVsRestClassifier,
        lambda model: OneVsRestClassifier(GridSearchCV(model, {}, cv=2, scoring="accuracy")),
        lambda model: VotingClassifier([("only", make_pipeline(model))], voting="soft"),
    ],
)
def test_weights_reach_the_model_through_its_wrappers(wrap, routing):
    X, y = blobs(2, weights=[0.9], class_sep=0.4)
    with config_context(enable_metadata_routing=routing):
        vote = PMinCqClassifier(wrap(logistic()), class_weight="balanced", cv=KFold(2)).fit(X, y)
    expected = logistic(class_weight="balanced").fit(X, y).predict_proba(X)[:, 1]
    assert_allclose(vote.voter_outputs(X)[:, 0], 2 * expected - 1, atol=5e-3)
    assert recall_score(y, vote.predict(X)) > 0.6


def test_voters_that_cannot_take_weights_are_named():
    voters = [
        ("near", make_pipeline(KNeighborsClassifier())),
        ("half", VotingClassifier([("a", logistic()), ("b", KNeighborsClassifier())])),
        ("either", GridSearchCV(make_pipeline(SVC()), {"svc": [KNeighborsClassifier()]}, cv=2)),
        ("bagged", BaggingClassifier(KNeighborsClassifier(), n_estimators=2)),
        ("frozen", make_pipeline(FrozenEstimator(logistic().fit(*moons(seed=1))))),
    ]
    with pytest.warns(UserWarning, match=r"without them: 'near', 'half', 'either'\."):
        PMinCqClassifier(voters, class_weight={1: 2}, cv=KFold(2)).fit(*moons())


def test_routing_obeys_the_voters_own_requests():
    X, y = moons()
    weights = 1.0 + 9 * y
    with config_context(enable_metadata_routing=True):
        voters = [logistic().set_fit_request(sample_weight=asks) for asks in (True, False)]
        vote = PMinCqClassifier(voters).set_score_request(sample_weight=False)
        split = [(np.arange(100), np.arange(10))]
        params = {"sample_weight": weights}
        run = cross_validate(vote, X, y, cv=split, params=params, return_estimator=True)
    expected = [logistic().fit(X, y, given).predict_proba(X)[:, 1] for given in (weights, None)]
    assert_allclose(run["estimator"][0].voter_outputs(X), 2 * np.transpose(expected) - 1)


@pytest.mark.parametrize(
    "estimator",
    [
        PMinCqClassifier(),
        MinCqClassifier([GridSearchCV(GaussianNB(), {}, cv=GroupKFold(2)), logistic()]),
        TunedKNeighborsClassifier(),
    ],
)
def test_groups_go_to_the_splitter_with_or_without_routing(estimator):
    (X, y), groups = moons(), np.arange(100) // 5
    listed = clone(estimator).set_params(cv=list(GroupKFold(3).split(X, y, groups)))
    expected = listed.fit(X, y, groups=groups).cv_error_
    model = clone(estimator).set_params(cv=GroupKFold(3))
    assert clone(model).fit(X, y, groups=groups).cv_error_ == expected
    with config_context(enable_metadata_routing=True):
        assert make_pipeline(model).fit(X, y, groups=groups)[-1].cv_error_ == expected


def test_routed_groups_for_an_outer_splitter_pass_the_vote_by():
    (X, y), groups = moons(), np.arange(100) // 5
    expected = cross_validate(PMinCqClassifier(), X, y, groups=groups, cv=GroupKFold(2))
    with config_context(enable_metadata_routing=True):
        run = cross_validate(PMinCqClassifier(), X, y, params={"groups": groups}, cv=GroupKFold(2))
    assert_array_equal(run["test_score"], expected["test_score"])


@pytest.mark.parametrize("cv", [5, None])
def test_groups_stay_whole_under_a_number_of_folds(cv):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 4)
    X, y = rng.normal(size=(60, 3))[groups], rng.integers(2, size=60)[groups]
    vote = PMinCqClassifier(KNeighborsClassifier(1), mu=1e-3, cv=cv).fit(X, y, groups=groups)
    assert abs(vote.problems_[0].path.voter_margins[0]) < 0.4  # A twin would make it 1.


def test_named_voters_have_parameters():
    X, y = moons()
    given = [("lr", logistic()), "stumps", ("tree", DecisionTreeClassifier()), ("cv", GaussianNB())]
    vote = PMinCqClassifier(given, cv=2, n_voters=2).set_params(lr__C=3, tree="drop")
    assert (vote.get_params()["lr__C"], vote.get_params()["cv"]) == (3, 2)
    assert given[2][1] != "drop"
    grid = [{"lr__C": [0.1, 1]}, {"lr": [SVC()], "lr__gamma": [2]}]
    search = GridSearchCV(vote, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_estimator_.get_params()["lr__gamma"] == 2
    assert "tree" not in search.best_estimator_.voter_names_


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, pl.DataFrame, list])
def test_other_containers_give_the_same_vote(form):
    X, y = blobs(3, 120)
    vote = PMinCqClassifier([logistic(), DecisionTreeClassifier(random_state=0)], cv=2)
    expected = clone(vote).fit(X, y).decision_function(X)
    assert_allclose(vote.fit(form(X), y).decision_function(form(X)), expected, atol=1e-6)


def test_polars_columns_keep_their_names():
    X, y = moons()
    table = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "word": WORDS[y]})
    encode = make_column_transformer((OneHotEncoder(), ["word"]))
    with pytest.warns(UserWarning, match="follows almost exactly from the column 'word'"):
        vote = PMinCqClassifier(make_pipeline(encode, logistic())).fit(table, pl.Series(y))
    assert vote.score(table, y) == 1
    pick = make_pipeline(make_column_transformer((StandardScaler(), ["b"])), logistic())
    vote = PMinCqClassifier([pick, "stumps"], views=[["a", "b"]]).fit(table.drop("word"), y)
    assert "view 1: a > " in vote.voter_names_[1]


@pytest.mark.parametrize("form", [list, pd.Series, np.array])
def test_text_reaches_a_pipeline_that_reads_it(form):
    texts, y = form(["a good film", "a bad film", "good fun", "bad acting"] * 5), [1, 0] * 10
    vote = PMinCqClassifier(make_pipeline(CountVectorizer(), MultinomialNB()), cv=2).fit(texts, y)
    assert_array_equal(vote.predict(form(["so good", "so bad"])), [1, 0])


def test_a_voter_of_precomputed_kernels_gets_its_folds_columns():
    X, y = moons()
    ready = PMinCqClassifier(SVC(kernel="precomputed")).fit(X @ X.T, y)
    direct = PMinCqClassifier(SVC(kernel="linear")).fit(X, y)
    assert_allclose(ready.problems_[0].outputs, direct.problems_[0].outputs, atol=1e-6)
    assert cross_validate(ready, X @ X.T, y, cv=2)["test_score"].min() > 0.7


def test_a_family_that_needs_numbers_says_so_and_its_advice_works():
    X, y = moons()
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "city": WORDS[np.arange(100) % 3]})
    mine = make_pipeline(make_preprocessor(), logistic())
    with pytest.raises(ValueError, match=r"'knn' voters need.*column 2 .*make_preprocessor"):
        PMinCqClassifier([mine, "knn"]).fit(table.to_numpy(), y)
    with pytest.raises(TypeError, match=r"'knn' voters need.*sparse"):
        PMinCqClassifier([logistic(), "knn"]).fit(sparse.csr_array(X), y)
    neighbours = make_pipeline(make_preprocessor(), PMinCqClassifier("knn", cv=2))
    assert PMinCqClassifier([mine, neighbours], cv=KFold(2)).fit(table, y).score(table, y) > 0.8


@pytest.mark.parametrize(
    "estimator", [PMinCqClassifier([logistic(), xgboost()]), TunedKNeighborsClassifier()]
)
def test_a_fold_that_lacks_a_class_is_named(estimator):
    X, y = load_iris(return_X_y=True)
    with pytest.warns(UserWarning, match="3 of the 3 folds.*'maybe', 'no', 'yes'"):
        clone(estimator).set_params(cv=KFold(3)).fit(X, WORDS[y])


def test_building_rows_that_lack_a_class_are_named():
    X, y = moons()
    y[:2] = 2
    with pytest.warns(UserWarning, match="6 rows that build the voters lack the class 2"):
        PMinCqClassifier(n_prototypes=6).fit(X, y)


@pytest.mark.parametrize(
    "wrap", [lambda model: model, make_pipeline, lambda model: CalibratedClassifierCV(model, cv=2)]
)
def test_a_frozen_voter_that_saw_the_weighing_rows_is_suspected(wrap):
    X, y = moons(300, noise=0.5)
    forest = FrozenEstimator(RandomForestClassifier(10, random_state=0).fit(X, y))
    with pytest.warns(UserWarning, match="Suspiciously good: 'forest', with"):
        PMinCqClassifier([("forest", wrap(forest)), logistic()], cv=2).fit(X, y)
    PMinCqClassifier([("forest", wrap(forest)), logistic()], cv=2).fit(*moons(300, 1, 0.5))


def test_a_perfect_frozen_voter_is_believed_on_an_easy_table():
    model, (X, y) = SVC(gamma=5).fit(*moons(noise=0.05)), moons(300, seed=1, noise=0.05)
    with warnings.catch_warnings(action="error"):
        assert PMinCqClassifier(FrozenEstimator(model)).fit(X, y).cv_error_ == 0
