"""`holds=True` only where everything is shown to have been fitted here, on the building rows."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_array_equal
from scipy.special import expit
from scipy.stats import loguniform, zscore
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import FeatureAgglomeration, KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectFromModel, SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    StratifiedKFold,
    TimeSeriesSplit,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, scale
from sklearn.svm import SVC
from xgboost import XGBClassifier

from explorer import BlendClassifier
from explorer.datasets import make_preprocessor
from explorer.votes import LMNNPMinCqClassifier, PMinCqClassifier, Voters, risk_bounds
from explorer.votes.bounds.provenance import origin
from tests.votes.tables import moons

X, y = moons(120)
FOREST = RandomForestClassifier(5, random_state=0).fit(X, y)
FROZEN = FrozenEstimator(FOREST)
LOGIT = LogisticRegression()


class Remembers(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = FOREST.classes_
        return self

    def predict(self, X):
        return FOREST.predict(X)


class Disguised(GaussianNB):
    __module__ = GaussianNB.__module__


class OwnFamily(Voters):
    def fit(self, X, y):
        return self

    def vote(self, X):
        return 2 * FOREST.predict_proba(X)[:, 1:] - 1


class OwnVote(PMinCqClassifier):
    pass


def verdicts(model):
    return {bound.holds for bound in risk_bounds(model).values()}


@pytest.mark.parametrize(
    "part",
    [
        FROZEN,
        CalibratedClassifierCV(FROZEN),
        BaggingClassifier(make_pipeline(FrozenEstimator(PCA().fit(X)), LOGIT)),
        VotingClassifier([("new", LOGIT), ("old", FROZEN)]),
        StackingClassifier([("forest", FOREST)], cv="prefit"),
        SelectFromModel(FOREST, prefit=True),
        make_column_transformer((make_union(FrozenEstimator(PCA().fit(X))), [0])),
        GridSearchCV(make_pipeline(LOGIT), {"logisticregression": [LOGIT, FROZEN]}),
        GridSearchCV(make_pipeline(LOGIT), [{"logisticregression": np.array([None, FROZEN])}]),
        GridSearchCV(LOGIT, {"C": [1]}, scoring=make_scorer(lambda a, b: 0)),
        RandomForestClassifier(2, warm_start=True).fit(X, y),
        FunctionTransformer(lambda rows: FOREST.predict_proba(rows)),
        FunctionTransformer(FOREST.predict_proba),
        FunctionTransformer(partial(np.add, X.mean())),
        FunctionTransformer(np.frompyfunc(abs, 1, 1)),
        FunctionTransformer(scale),
        FunctionTransformer(zscore),
        KMeans(2, init=X[:2]),
        KMeans(2, init=X[:2].tolist()),
        KNeighborsClassifier(metric="mahalanobis", metric_params={"VI": np.cov(X.T)}),
        CountVectorizer(vocabulary=["spam"]),
        SVC(kernel="precomputed"),
        PMinCqClassifier([FROZEN, "knn"]),
        XGBClassifier(objective=lambda y, scores: (y, y)),
        Remembers(),
        Disguised(),
    ],
    ids=lambda part: type(part).__name__,
)
def test_whatever_may_carry_knowledge_leaves_the_question_open(part):
    holds, reason = origin(part)
    assert holds is None
    assert reason.startswith("It holds if ")


@pytest.mark.parametrize(
    "part",
    [
        FOREST,  # Its clone starts afresh.
        make_pipeline(make_preprocessor(), SelectKBest(mutual_info_classif, k=1), SVC()),
        make_column_transformer(
            (OneHotEncoder(), make_column_selector(dtype_include=object)), (PCA(), slice(2))
        ),
        CalibratedClassifierCV(SVC(), cv=StratifiedKFold(3)),
        GridSearchCV(LOGIT, {"C": np.logspace(-2, 2, 5)}, scoring=make_scorer(f1_score)),
        GridSearchCV(MLPClassifier(), {"hidden_layer_sizes": [(5,), (5, 5)]}),
        RandomizedSearchCV(LOGIT, {"C": loguniform(0.1, 10)}),
        StackingClassifier([("boosting", HistGradientBoostingClassifier())], LOGIT),
        GaussianProcessClassifier(2.0 * RBF()),
        FunctionTransformer(np.log1p),
        FunctionTransformer(expit),
        FeatureAgglomeration(),
        SimpleImputer(missing_values=pd.NA),
        PMinCqClassifier(views=np.arange(4).reshape(2, 2)),
        LogisticRegression(class_weight={1: 2.0}, random_state=np.random.RandomState(0)),
        XGBClassifier(),
        LGBMClassifier(verbose=-1),
    ],
    ids=lambda part: type(part).__name__,
)
def test_ordinary_models_are_proven(part):
    assert origin(part) == (True, "")


@pytest.mark.parametrize("certified", [True, "holdout"])
def test_a_forest_that_learned_random_labels_gets_no_guarantee(certified):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 5)), rng.integers(2, size=400)
    forest = RandomForestClassifier(20, random_state=0).fit(X, y)
    voter = CalibratedClassifierCV(FrozenEstimator(forest), cv=2)
    with pytest.warns(UserWarning, match="Suspiciously good"):
        found = risk_bounds(PMinCqClassifier(voter, certified=certified, cv=2).fit(X, y))
    assert found["tightest"].value < 0.3  # The true risk is one half.
    assert found["tightest"].holds is None
    assert "RandomForestClassifier never saw" in found["tightest"].reason
    assert not any(bound.holds for bound in found.values())


@pytest.mark.parametrize("certified", [True, "holdout"])
@pytest.mark.parametrize(
    "settings",
    [
        {"preprocessor": FrozenEstimator(StandardScaler().fit(X))},
        {"metric": lambda a, b: abs(a - b).sum(), "n_voters": 3},
        {"voters": OwnFamily()},
        {"prior": lambda positions: 1 / positions},
        {"voters": Remembers(), "views": [[0, 1]]},
        {"cv": list(KFold(2, shuffle=True, random_state=0).split(X))},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_every_parameter_of_the_vote_is_audited(settings, certified):
    vote = PMinCqClassifier(certified=certified, cv=2).set_params(**settings)
    assert verdicts(vote.fit(X, y)) == {None, False}


@pytest.mark.parametrize(
    "settings",
    [
        {"voters": "rbf", "gamma": 1.0},
        {"n_prototypes": 10},
        {"voters": "trees", "n_voters": 5, "certified": "out_of_bag"},
    ],
    ids=str,
)
def test_a_prior_that_moves_with_the_weighing_rows_voids_the_bound(settings):
    vote = PMinCqClassifier(**settings, cv=2).fit(X, y)
    assert risk_bounds(vote)["tightest"].holds
    learned = vote.with_prior("learned")
    assert verdicts(learned) == {False}
    assert any("moves with them" in bound.reason for bound in risk_bounds(learned).values())
    assert risk_bounds(learned.with_prior("uniform"))["tightest"].holds


@pytest.mark.parametrize("certified", [True, "holdout", "out_of_bag"])
def test_rows_that_are_no_plain_sample_void_every_bound(certified):
    vote = PMinCqClassifier("trees", n_voters=5, certified=certified, cv=2)
    assert verdicts(clone(vote).fit(X, y, sample_weight=1 + y)) == {False}
    assert verdicts(clone(vote).set_params(cv=TimeSeriesSplit(2)).fit(X, y)) == {False}
    weighted = clone(vote).set_params(class_weight="balanced").fit(X, y)
    assert verdicts(weighted.set_params(class_weight=None)) == {False}
    assert risk_bounds(weighted)["tightest"].value == 1
    assert True in verdicts(vote.fit(X, y, sample_weight=np.full(len(y), 2)))


@pytest.mark.parametrize("cv", [2, GroupKFold(2)], ids=str)
def test_groups_void_every_bound(cv):
    groups = np.arange(len(y)) // 4
    for model in (PMinCqClassifier(), BlendClassifier([LOGIT, GaussianNB()])):
        model.set_params(certified="holdout", cv=cv)
        assert verdicts(model.fit(X, y, groups=groups)) == {False}


def test_whatever_wraps_the_vote_has_seen_every_row():
    vote = PMinCqClassifier(certified="holdout", cv=2)
    assert verdicts(GridSearchCV(vote, {"n_voters": [3, 5]}, cv=2).fit(X, y)) == {False}
    assert verdicts(make_pipeline(make_pipeline(StandardScaler(), vote)).fit(X, y)) == {False}
    assert True in verdicts(make_pipeline("passthrough", vote).fit(X, y))
    assert verdicts(OwnVote(certified="holdout", cv=2).fit(X, y)) == {None, False}

    noisy = np.column_stack([X, 30 * np.random.default_rng(0).normal(size=len(y))])
    mapped = LMNNPMinCqClassifier(vote, cv=2).fit(noisy, y)
    assert mapped.uses_lmnn_
    assert verdicts(mapped.vote_) == {False}


def test_out_of_bag_trees_must_not_share_a_preprocessor():
    vote = PMinCqClassifier("trees", n_voters=5, certified="out_of_bag", preprocessor=PCA())
    assert "preprocessing" in risk_bounds(vote.fit(X, y))["tightest"].reason
    assert verdicts(vote) == {False}


def test_a_tree_owes_nothing_to_the_rows_that_it_left_out():
    vote = PMinCqClassifier("trees", n_voters=4, certified="out_of_bag", cv=None)
    first = clone(vote).fit(X, y)
    for tree, unseen in enumerate(first._voters.unseen.T):
        second = clone(vote).fit(np.where(unseen[:, None], 3 * X, X), np.where(unseen, 1 - y, y))
        assert_array_equal(first.voter_outputs(X)[:, tree], second.voter_outputs(X)[:, tree])


@pytest.mark.parametrize(
    "settings",
    [
        {"voters": "knn", "prior": "learned"},
        {"voters": "knn", "n_prototypes": 20, "metric": "seuclidean"},
        {"voters": ["stumps", "rbf", "trees"], "n_voters": 6},
        {"voters": "views", "cv": StratifiedKFold(3, shuffle=True, random_state=0)},
        {"voters": [LOGIT, GaussianNB()], "cv": StratifiedKFold(3), "mu": "paper"},
    ],
    ids=lambda settings: str(settings["voters"]),
)
def test_held_out_rows_leave_no_trace_in_the_vote(settings):
    vote = PMinCqClassifier(certified="holdout", preprocessor=StandardScaler(), cv=3)
    first = clone(vote.set_params(**settings)).fit(X, y)
    other_X, other_y, rows = X.copy(), y.copy(), first.held_out_rows_
    other_X[rows], other_y[rows] = 3 * X[rows], 1
    second = clone(vote).fit(other_X, other_y)
    assert len(rows) == 60
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    assert risk_bounds(first)["tightest"].holds


@pytest.mark.filterwarnings("ignore:The model", "ignore:Suspiciously good")
@pytest.mark.parametrize(
    "cv", [2, StratifiedKFold(2, shuffle=True, random_state=0)], ids=["count", "splitter"]
)
def test_held_out_rows_leave_no_trace_in_a_blend(cv):
    table = pd.DataFrame(X, columns=["a", "b"]).assign(kind=np.where(X[:, 0] > 0, "p", "q"))
    blend = BlendClassifier([LOGIT, GaussianNB()], certified="holdout", cv=cv, random_state=0)
    first = clone(blend).fit(table, y)
    other, other_y, rows = table.copy(), y.copy(), first.held_out_rows_
    other.iloc[rows], other_y[rows] = [9.0, np.nan, "new"], 1
    assert_array_equal(first.predict_proba(table), blend.fit(other, other_y).predict_proba(table))
    assert verdicts(first) == {True}
    assert verdicts(blend.set_params(voters=[LOGIT, FROZEN]).fit(X, y)) == {None}


def test_a_class_that_only_held_out_rows_show_is_a_doubt():
    vote = PMinCqClassifier(certified="holdout", cv=2).fit(X, y)
    rare = y.copy()
    rare[vote.held_out_rows_[0]] = 2
    with pytest.warns(UserWarning, match="lack the class 2"):
        bound = risk_bounds(vote.fit(X, rare))["tightest"]
    assert bound.holds is None
    assert "class 2 has no building row" in bound.reason
