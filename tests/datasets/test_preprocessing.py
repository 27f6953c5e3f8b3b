import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer.datasets import load_dataset, make_preprocessor

MIXED = pd.DataFrame(
    {
        "colour": ["red", "blue", None, "red"],
        "mass": [1, None, 3, 8],
        "side": ["left", "right", "left", "left"],
        "day": pd.to_datetime(["1970-01-02", "1970-01-04", None, "1970-01-09"]),
    }
)


@pytest.mark.parametrize("name", ["breast", "ionosphere", "wpbc"])
def test_numbers_match_scikit_learn_fitted_on_the_training_rows(name):
    X = load_dataset(name).X
    train, test = X.iloc[::2], X.iloc[1::2]
    reference = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(train)
    ours = make_preprocessor().fit(train)
    np.testing.assert_allclose(ours.transform(test), reference.transform(test), atol=1e-12)


def test_mixed_columns():
    fitted = clone(make_preprocessor(standardise=False)).fit(MIXED)
    encoded = pd.DataFrame(fitted.transform(MIXED), columns=fitted.get_feature_names_out())
    assert encoded.to_dict("list") == {
        "mass": [1, 3, 3, 8],
        "day": [1, 3, 3, 8],
        "colour=(missing)": [0, 0, 1, 0],
        "colour=blue": [0, 1, 0, 0],
        "colour=red": [1, 0, 0, 1],
        "side=right": [0, 1, 0, 0],
    }


def test_new_rows_are_matched_by_name_and_may_hold_unseen_levels():
    fitted = pickle.loads(pickle.dumps(make_preprocessor(standardise=False).fit(MIXED)))
    new = pd.DataFrame(
        [["1970-01-03", "up", 0, np.inf, "green"]],
        columns=["day", "side", "extra", "mass", "colour"],
    )
    assert fitted.transform(new).tolist() == [[3, 2, 0, 0, 0, 0.5]]
    with pytest.raises(ValueError, match=r"lacks columns.*'mass'"):
        fitted.transform(new.drop(columns="mass"))
    with pytest.raises(ValueError, match="'mass' must hold a number"):
        fitted.transform(new.assign(mass="heavy"))


def test_a_constant_or_empty_column_becomes_zero():
    X = pd.DataFrame({"tenth": [0.1] * 7, "empty": np.nan})
    assert not make_preprocessor().fit_transform(X).any()


@pytest.mark.parametrize(("n_columns", "width"), [(1, 20), (200, 2000)])
@pytest.mark.slow
def test_many_levels_give_a_bounded_width(n_columns, width):
    X = pd.DataFrame({f"c{i}": [f"level {row}" for row in range(50)] for i in range(n_columns)})
    assert make_preprocessor().fit_transform(X).shape == (50, width)


def test_options_must_be_named():
    with pytest.raises(TypeError):
        make_preprocessor(False)


def test_decimals_and_dates_from_a_database_are_no_categories():
    fetched = MIXED.assign(mass=[Decimal(1), None, Decimal(3), Decimal(8)], day=MIXED.day.dt.date)
    expected = make_preprocessor().fit_transform(MIXED)
    assert make_preprocessor().fit_transform(fetched).tolist() == expected.tolist()
