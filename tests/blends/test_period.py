"""With folds in time, rows between the training dates get weights of their own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import log_loss, root_mean_squared_error

from explorer import BlendClassifier, BlendRegressor, load_model, read_table, save_model
from explorer.cli import main
from explorer.datasets import IndependentRows, tuning_folds

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.slow]


def walk(n_rows=400):
    """A price that wanders. Every other one of the first 360 days is for training."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=n_rows)})
    X["noise"] = rng.normal(size=n_rows)
    return X, pd.Series(np.cumsum(rng.normal(0.1, 1, n_rows)) - 5, name="price")


X, Y = walk()
TRAIN, BETWEEN, LATER = slice(0, 360, 2), slice(1, 364, 2), slice(366, None)


@pytest.fixture(scope="module")
def blend():
    fitted = BlendRegressor().fit(X[TRAIN], Y[TRAIN])
    assert any("follow time" in note for note in fitted.notes_)
    return fitted


def test_rows_between_known_dates_fare_as_with_shuffled_folds(blend):
    shuffled = BlendRegressor(cv=IndependentRows()).fit(X[TRAIN], Y[TRAIN])
    by_later_weights = blend.intercept_ + blend.voter_outputs(X[BETWEEN]) @ blend.weights_
    error = -blend.evaluate(X[BETWEEN], Y[BETWEEN])
    assert error < 1.1 * -shuffled.evaluate(X[BETWEEN], Y[BETWEEN])
    assert error < 0.8 * root_mean_squared_error(Y[BETWEEN], by_later_weights)
    assert blend.leaderboard(X[BETWEEN], Y[BETWEEN]).test["Blend"] == pytest.approx(-error)


def test_later_and_undated_rows_get_the_weights_that_were_scored(blend):
    for rows in (X[LATER], X[BETWEEN].assign(date=pd.NaT)):
        expected = blend.intercept_ + blend.voter_outputs(rows) @ blend.weights_
        assert_allclose(blend.predict(rows), expected)


def test_a_row_is_predicted_alike_in_any_company_and_spelling(blend):
    together = blend.predict(X[350:370])
    assert_allclose([blend.predict(X[at : at + 1])[0] for at in range(350, 370)], together)
    assert_allclose(blend.predict(X[350:370].astype({"date": str})), together)


def test_reweighing_and_the_commands_folds_equal_a_fresh_fit(blend):
    changes = {"positive": True, "mu": blend.mu_max_ / 100}
    data = read_table(X[TRAIN], y=Y[TRAIN])
    fresh = clone(blend).set_params(
        **changes, cv=tuning_folds(data, np.arange(len(data.y)), n_folds=5)
    )
    assert_allclose(blend.reweigh(**changes).predict(X), fresh.fit(data.X, data.y).predict(X))


@pytest.mark.parametrize("full", [False, True])
def test_a_file_keeps_both_sets_of_weights(blend, full, tmp_path):
    model, rows, out = (str(tmp_path / name) for name in ("a.model", "rows.csv", "out.csv"))
    save_model(blend, model, full=full)
    assert_array_equal(load_model(model).predict(X), blend.predict(X))
    X.to_csv(rows, index=False)
    assert main(["predict", model, rows, "--out", out]) == 0
    assert_allclose(pd.read_csv(out)["predicted price"], blend.predict(X), rtol=1e-5)


def test_classes_between_known_dates_get_probabilities_of_their_own():
    rng = np.random.default_rng(0)
    is_up = rng.random(len(X)) < np.where(np.arange(len(X)) // 50 % 2, 0.95, 0.05)
    timed = BlendClassifier().fit(X[TRAIN], is_up[TRAIN])
    shuffled = BlendClassifier(cv=IndependentRows()).fit(X[TRAIN], is_up[TRAIN])
    assert any("follow time" in note for note in timed.notes_)
    losses = [log_loss(is_up[BETWEEN], one.predict_proba(X[BETWEEN])) for one in (timed, shuffled)]
    assert losses[0] < 1.15 * losses[1]
    assert_allclose(timed.predict_proba(X[LATER]).sum(axis=1), 1)
    assert timed.set_params(certified="holdout").fit(X[TRAIN], is_up[TRAIN])._period_weights is None
