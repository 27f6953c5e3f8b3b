"""Which fits of a blend's models predict new rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import scale

from explorer import BlendRegressor
from explorer.blends.copies import fit_copy
from explorer.blends.members import Member
from explorer.blends.pool import default_pool
from explorer.blends.rows import BlendRows
from explorer.blends.scheduling import Schedule, scheduled
from tests.blends.tables import noisy_numbers

X, Y = noisy_numbers(60)
FOLDS = KFold(3)


def output_of(blend, name, rows=X):
    return blend.voter_outputs(rows)[:, blend.voter_names_.index(name)]


@pytest.fixture(scope="module")
def with_pool():
    return BlendRegressor(["auto", ("own", Ridge())], cv=FOLDS).fit(X, Y)


def test_the_pool_and_the_models_beside_it_learn_from_every_row(with_pool):
    line = RidgeCV(np.logspace(-2, 3, 11)).fit(scale(X), Y)
    assert_allclose(output_of(with_pool, "ridge"), line.predict(scale(X)))
    assert_allclose(output_of(with_pool, "own"), Ridge().fit(X, Y).predict(X))


def test_its_scores_come_from_rows_that_the_models_did_not_see(with_pool):
    unseen = [Ridge().fit(X[fit], Y[fit]).predict(X[held]) for fit, held in FOLDS.split(X)]
    own = with_pool.voter_predictions_[:, with_pool.voter_names_.index("own")]
    assert_allclose(own, np.concatenate(unseen))


def test_own_models_alone_predict_with_the_mean_of_their_fold_copies():
    blend = BlendRegressor([("own", Ridge())], cv=FOLDS).fit(X, Y)
    copies = [Ridge().fit(X[fit], Y[fit]).predict(X) for fit, _ in FOLDS.split(X)]
    assert_allclose(output_of(blend, "own"), np.mean(copies, axis=0))


def test_keeping_the_fold_copies_changes_no_prediction(with_pool):
    with scheduled(Schedule(keeps_folds=True)):
        keeping = BlendRegressor(["auto", ("own", Ridge())], cv=FOLDS).fit(X, Y)
    assert_array_equal(keeping.predict(X), with_pool.predict(X))
    assert with_pool._models.of_folds is None
    assert {len(copies) for copies in keeping._models.of_folds.copies} == {3}


def test_a_row_is_predicted_alike_alone_and_among_very_many(with_pool):
    many = X[np.arange(60 * 2_400) % len(X)]
    alone = [with_pool.predict(X[row : row + 1])[0] for row in range(len(X))]
    assert_allclose(with_pool.predict(many)[-len(X) :], alone, atol=1e-9)


@pytest.mark.slow
def test_on_a_large_table_the_last_boosting_takes_smaller_steps():
    X, y = noisy_numbers(10_500)
    rows = BlendRows(X, y, None, None, None, np.arange(len(y)), seed=0)
    member = Member("boosting", default_pool(y, has_classes=False)["boosting"], is_encoded=True)
    of_a_fold, last = (fit_copy(member, rows, is_last).function.trees for is_last in (False, True))
    assert len(last.sizes) > 1.4 * len(of_a_fold.sizes)
