import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import check_estimator

from explorer.votes import (
    LMNN,
    LMNNClassifier,
    LMNNPMinCqClassifier,
    MinCqClassifier,
    PMinCqClassifier,
    SymmetricNeighborsClassifier,
    TunedKNeighborsClassifier,
)

EXEMPT = {
    "check_sample_weight_equivalence_on_dense_data": (
        "A repeated row is its own copy's nearest neighbour, and may fall in another fold; a "
        "weighted row is neither. The path's own equivalence is tested in test_path."
    )
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        PMinCqClassifier(),
        MinCqClassifier(cv=3),
        PMinCqClassifier(["stumps", "rbf", "trees", GaussianNB()], n_voters=4, cv=2),
        TunedKNeighborsClassifier(cv=3),
        SymmetricNeighborsClassifier(cv=3),
        LMNN(max_iter=5),
        LMNNClassifier(cv=2),
        LMNNPMinCqClassifier(PMinCqClassifier(), cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.slow
def test_scikit_learn_checks(estimator):
    results = check_estimator(estimator, expected_failed_checks=EXEMPT, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
