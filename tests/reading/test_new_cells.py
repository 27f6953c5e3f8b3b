"""New cells are read as the training table's were, or refused; and what counts as missing."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from explorer.datasets import make_preprocessor, read_rows, read_table
from explorer.reading.rules import rules_of

GERMAN = """income;rate;seen;member;mass;share;y
1.000;1,5;31/01/2024;true;12 kg;5%;u
950;2,5;01/02/2024;false;13 kg;7%;v
2.500;0,25;03/04/2024;true;9 kg;50%;u
12.000;3,75;05/06/2024;false;20 kg;1%;v
"""
CELLS = pd.read_csv(io.StringIO(GERMAN), sep=";", dtype=str)


@pytest.fixture(scope="module")
def data():
    return read_table(GERMAN.encode())


@pytest.mark.parametrize("source", [GERMAN.encode(), CELLS], ids=["file", "frame"])
def test_a_pipeline_reads_the_same_cells_the_same_way_even_one_row_at_a_time(source):
    data = read_table(source)
    model = make_pipeline(make_preprocessor(), KNeighborsClassifier(1))
    model.fit(data.X.iloc[[3, 0, 1, 2]], data.y.iloc[[3, 0, 1, 2]])
    assert data.X["income"].tolist() == [1000, 950, 2500, 12000]
    singly = np.vstack([model[0].transform(CELLS.iloc[[row]]) for row in range(4)])
    np.testing.assert_array_equal(singly, model[0].transform(data.X))
    np.testing.assert_array_equal(model[0].transform(CELLS.to_numpy()[:, :-1]), singly)
    assert model.predict(CELLS).tolist() == list("uvuv")


def test_a_column_that_showed_no_habit_shares_the_files():
    data = read_table(b"n\trate\ty\n5\t1,5\tu\n900\t2,5\tv\n")
    new = pd.DataFrame({"n": ["1.000"], "rate": ["2"]})
    assert make_preprocessor(standardise=False).fit(data.X).transform(new).tolist() == [[1000, 2]]
    assert read_rows(new, data).X["n"].tolist() == [1000]


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("income", ["1.000", "2.5"], "not written as in training"),
        ("seen", ["01/02/2024", "01/31/2024"], "not written as in training"),
        ("mass", ["26 lb", "30 lb"], "is in 'lb', but in training it had 'kg'"),
        ("income", ["12k", "3k"], "is in 'k', but in training it had no unit"),
    ],
)
def test_cells_that_are_written_otherwise_are_refused(data, column, cells, message):
    with pytest.raises(ValueError, match=message):
        make_preprocessor().fit(data.X).transform(CELLS[:2].assign(**{column: cells}))


def test_a_second_file_in_another_unit_is_refused_and_one_without_is_read(data):
    with pytest.raises(ValueError, match="is in 'lb'"):
        read_rows(GERMAN.replace("kg", "lb").encode(), data)
    assert read_rows(GERMAN.replace("9 kg", "9").encode(), data).X["mass"][2] == 9


def test_where_the_habits_were_lost_the_training_values_decide_between_reading_and_refusing():
    thousands = make_preprocessor().fit(np.array([[950.0], [12000.0]]))
    with pytest.raises(ValueError, match="if a point marks thousands"):
        thousands.transform([["1.000"]])
    small = make_preprocessor(standardise=False).fit(np.array([[0.5], [2.0]]))
    assert small.transform([["1.000"]]).tolist() == [[1]]


def test_the_rules_survive_json(data):
    rules = json.loads(json.dumps(rules_of(data)))
    second = GERMAN.replace("1,5;31/01", "1;02/01").split("\n950")[0].encode()
    pd.testing.assert_frame_equal(read_rows(second, rules).X, read_rows(second, data).X)
    assert read_rows(second, rules).X.iloc[0, :3].tolist() == [1000, 1, pd.Timestamp("2024-01-02")]
    with pytest.raises(ValueError, match="version 2"):
        read_rows(second, rules | {"version": 2})


REGIONS = b"age,home,region\n31,NA,EU\n-999,EU,NA\nNA,AS,AS\n45,,NA\n52,EU,EU\n"


def test_a_label_na_is_a_gap_with_a_hint_until_the_user_says_otherwise():
    guessed = read_table(REGIONS)
    assert guessed.y.tolist() == ["EU", "AS", "EU"]
    assert "say what counts as missing" in " ".join(guessed.notes)
    data = read_table(REGIONS, missing=[])
    assert data.y.tolist() == ["EU", "NA", "AS", "NA", "EU"]
    np.testing.assert_array_equal(data.X["age"], [31, -999, np.nan, 45, 52])
    assert read_table(REGIONS, **data.read_with).fingerprint == data.fingerprint


@pytest.mark.parametrize("typed", [False, True])
def test_the_users_gaps_hold_for_new_rows_too(typed):
    frame = pd.read_csv(io.BytesIO(REGIONS), keep_default_na=False, na_values={"age": ["NA"]})
    data = read_table(frame if typed else REGIONS, missing=[-999, "as"], target="region")
    np.testing.assert_array_equal(data.X["age"], [31, np.nan, 45, 52])
    assert data.y.tolist() == ["EU", "NA", "NA", "EU"]
    fitted = make_preprocessor().fit(data.X)
    expected = fitted.transform(data.X)
    np.testing.assert_array_equal(fitted.transform(frame.drop(index=2)), expected)
    np.testing.assert_array_equal(
        fitted.transform(read_rows(REGIONS, data).X.drop(index=2)), expected
    )


def test_polars_frames_are_matched_by_name():
    import polars as pl

    fitted = make_preprocessor(standardise=False).fit(pl.DataFrame({"a": [1, 2], "b": ["u", "v"]}))
    assert fitted.transform(pl.DataFrame({"b": ["v"], "a": [7]})).tolist() == [[7, 1]]
