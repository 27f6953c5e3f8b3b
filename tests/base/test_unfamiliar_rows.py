"""New rows that the training rows say nothing about get a warning, and no narrow interval."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from explorer import BlendRegressor, load_dataset
from explorer.reading.extent import Extent


def houses(n_rows, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "price": rng.lognormal(12, 0.5, n_rows),
            "age": rng.uniform(0, 100, n_rows),
            "town": pd.Categorical(rng.choice(["Lyon", "Köln", "Oslo"], n_rows)),
        }
    )


EXTENT = Extent.of(houses(300, 0))


@pytest.mark.parametrize("n_rows", [1, 100])
@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("price", lambda price: 100 * price),
        ("price", np.log),
        ("age", lambda age: age + 130),
        ("town", lambda town: "Bern"),
    ],
)
def test_a_changed_column_is_named_with_its_rows(column, change, n_rows):
    new = houses(n_rows, 1)
    found = EXTENT.beyond(new.assign(**{column: change(new[column])}))
    assert list(found.columns) == [column] and found.rows.all()
    assert found.warning[0].startswith(f"{n_rows} of {n_rows} row")


def test_only_the_rows_at_fault_are_marked():
    new = houses(200, 1)
    new.loc[:4, "price"] *= 100
    assert np.flatnonzero(EXTENT.beyond(new).rows).tolist() == [0, 1, 2, 3, 4]


def test_many_rows_just_beyond_the_end_are_named_and_one_is_not():
    new = houses(40, 1).assign(age=np.linspace(101, 105, 40))
    assert EXTENT.beyond(new).rows.all() and not EXTENT.beyond(new[:1]).rows.any()


@pytest.mark.parametrize("name", ["housing", "wdbc", "german", "sonar", "colon", "heart"])
def test_ordinary_halves_raise_no_alarm(name):
    X = load_dataset(name).X
    for seed in range(5):
        first, second = np.array_split(np.random.default_rng(seed).permutation(len(X)), 2)
        assert not Extent.of(X.iloc[first]).beyond(X.iloc[second]).warning


def test_later_dates_matter_only_far_along_a_trend():
    dates = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1000)})
    noise = np.random.default_rng(0).normal(size=500)
    trending = Extent.of(dates[:500], np.arange(500) / 100 + noise)
    assert not trending.beyond(dates[500:530]).warning
    assert "such as 2022-09-26" in trending.beyond(dates[800:]).warning[0]
    assert not Extent.of(dates[:500], noise).beyond(dates[800:]).warning
    assert not Extent.of(dates[:500], np.arange(500) % 7 + noise).dates


def test_a_trend_in_any_class_counts_whatever_the_order_of_the_labels():
    dates = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=300)})
    # The second label gives way to the first and the third alike.
    labels = ["a", "b", "c"] + ["b"] * 147 + ["a", "c"] * 75
    assert Extent.of(dates, labels).dates == ["day"]
    assert not Extent.of(dates, ["a", "b", "c"] * 100).dates


@pytest.mark.parametrize("voters", [[Ridge()], "precomputed"])
@pytest.mark.parametrize("shape", [np.asarray, pd.DataFrame])
def test_a_blend_gives_such_rows_an_infinite_interval(voters, shape):
    rng = np.random.default_rng(0)
    y = rng.uniform(100, 300, 200)
    X = y[:, None] + rng.normal(size=(200, 2))
    blend = BlendRegressor(voters).fit(shape(X), y)
    with warnings.catch_warnings(action="error"):
        usual = blend.predict_interval(shape(X[:3]))
    with pytest.warns(UserWarning, match="1 of 4 rows has") as caught:
        ends = blend.predict_interval(shape(np.vstack([X[:3], [[600, 200]]])))
    assert [one.filename for one in caught] == [__file__]
    np.testing.assert_allclose(ends, [*usual, [-np.inf, np.inf]])
    with pytest.warns(UserWarning, match="1 of 1 row has"):
        assert np.isfinite(blend.predict_interval(shape([[600, 200]]), extrapolate=True)).all()
