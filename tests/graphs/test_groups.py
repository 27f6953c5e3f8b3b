import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_validate

from explorer.graphs import FeatureGraphRegressor, TunedLinearSVR, TunedRBFSVR, leave_one_out
from explorer.graphs.folds import plan_folds

rng = np.random.RandomState(0)
GROUPS = np.arange(60) % 12
X = rng.normal(size=(12, 3))[GROUPS] + 0.1 * rng.normal(size=(60, 3))
Y = np.sin(2 * X[:, 0]) + rng.normal(size=12)[GROUPS]


@pytest.mark.parametrize(
    "model", [FeatureGraphRegressor("residual"), TunedLinearSVR(), TunedRBFSVR()]
)
def test_groups_reach_the_splitter(model):
    listed = model.set_params(cv=list(GroupKFold(3).split(X, Y, GROUPS))).fit(X, Y).predict(X)
    assert_allclose(model.set_params(cv=GroupKFold(3)).fit(X, Y, groups=GROUPS).predict(X), listed)


def test_a_number_of_folds_keeps_groups_whole():
    _, folds = plan_folds(FeatureGraphRegressor(cv=20), X, None, X, Y, GROUPS.astype(str))
    assert len(folds) == 12
    assert not any(set(GROUPS[fit]) & set(GROUPS[held_out]) for fit, held_out in folds)
    for groups, message in [(GROUPS[1:], "one for each row"), (0 * GROUPS, "one group")]:
        with pytest.raises(ValueError, match=message):
            FeatureGraphRegressor().fit(X, Y, groups=groups)


@pytest.mark.parametrize("cv", [GroupKFold(3), 3])
def test_routing_sends_groups_only_to_a_splitter_that_wants_them(cv):
    with config_context(enable_metadata_routing=True):
        run = cross_validate(
            TunedRBFSVR(cv=cv),
            *(X, Y),
            cv=GroupKFold(2),
            params={"groups": GROUPS},
            return_estimator=True,
            return_indices=True,
        )
    rows = run["indices"]["train"][0]
    direct = TunedRBFSVR(cv=cv).fit(X[rows], Y[rows], groups=None if cv == 3 else GROUPS[rows])
    assert_allclose(run["estimator"][0].cv_errors_, direct.cv_errors_)


def test_leaving_a_row_out_takes_its_group_along():
    graph = FeatureGraphRegressor("residual", cv=GroupKFold(3)).fit(X, Y, groups=GROUPS)
    assert leave_one_out(graph, X, Y, X, Y, groups=GROUPS, max_refits=1).graph.beta > 0
