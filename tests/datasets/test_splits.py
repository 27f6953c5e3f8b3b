from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from explorer.datasets import Dataset, load_dataset, sample_rows, split_rows, tuning_folds


def table(y, **aside):
    X = pd.DataFrame({"row": range(len(y))})
    return Dataset(X, pd.Series(y), "classification", aside=pd.DataFrame(aside))


RNG = np.random.default_rng(0)
VISITS = table(
    RNG.choice(["ill", "well"], 120),
    person=RNG.integers(0, 15, 120),
    day=pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 40, 120), "D"),
)


def test_a_random_split_is_a_seeded_stratified_partition():
    data = load_dataset("german")
    train, test = split_rows(data, 0.3, seed=1)
    assert sorted([*train, *test]) == list(range(1000))
    assert data.y[test].value_counts().tolist() == [210, 90]
    assert split_rows(data, 0.3, seed=1)[1].tolist() == test.tolist()
    assert set(split_rows(data, 0.3, seed=2)[1]) != set(test)
    assert tuning_folds(data, train) is None


def test_renaming_the_classes_changes_no_split():
    renamed = replace(VISITS, y=VISITS.y.map({"ill": "z", "well": "a"}))
    np.testing.assert_array_equal(split_rows(VISITS)[0], split_rows(renamed)[0])


def test_a_class_of_one_row_goes_to_training():
    assert all(9 in split_rows(table([*"aaaaabbbb", "c"]), seed=seed)[0] for seed in range(5))


def test_no_group_is_on_both_sides_of_the_split_or_of_a_fold():
    people = VISITS.aside["person"].to_numpy()
    train, test = split_rows(VISITS, 0.3, by="group", column="person")
    assert sorted([*train, *test]) == list(range(120))
    assert not set(people[train]) & set(people[test])
    assert len(test) == pytest.approx(36, abs=8)
    folds = tuning_folds(VISITS, train, by="group", column="person", n_folds=5)
    assert sorted(np.concatenate([out for _, out in folds])) == list(range(len(train)))
    assert not any(set(people[train[fit]]) & set(people[train[out]]) for fit, out in folds)


def test_time_only_runs_forward_in_the_split_and_in_each_fold():
    days = VISITS.aside["day"].to_numpy()
    train, test = split_rows(VISITS, 0.25, by="time", column="day")
    assert days[train].max() < days[test].min()
    assert len(test) == pytest.approx(30, abs=4)
    folds = tuning_folds(VISITS, train, by="time", column="day", n_folds=4)
    assert len(folds) == 4
    assert all(days[train[fit]].max() < days[train[out]].min() for fit, out in folds)


def test_a_row_without_a_time_is_on_neither_side():
    train, test = split_rows(table([*"ababa"], t=[4, 3, None, 2, 1]), by="time", column="t")
    assert (sorted(train), sorted(test)) == ([3, 4], [0, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_fraction": 1}, "between 0 and 1"),
        ({"by": "group"}, "needs the column"),
        ({"by": "group", "column": "gone"}, "no column 'gone'"),
        ({"by": "group", "column": "same"}, "two different values"),
        ({"by": "group", "column": "word"}, "only the class"),
        ({"by": "time", "column": "word"}, "dates or numbers"),
    ],
)
def test_an_impossible_split_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        split_rows(table([*"aabb"], same=[1] * 4, word=[*"xxyy"]), **options)


def test_a_sample_keeps_shares_order_and_rare_classes_and_says_so():
    data = table(["a"] * 7000 + ["b"] * 2995 + ["c"] * 5, twin=range(10_000))
    sample = sample_rows(data, 100)
    assert sample.y.value_counts().tolist() == [68, 28, 4]
    assert sample.X["row"].tolist() == sorted(sample.aside["twin"])
    assert "100 of the 10,000 rows" in sample.notes[-1]
    assert sample.fingerprint == sample_rows(data, 100).fingerprint
    assert sample_rows(data, 10_000) is data
