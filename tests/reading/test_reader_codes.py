"""Codes, units, titles and identifiers that look like something else."""

import numpy as np
import pandas as pd
import pytest

from explorer.datasets import AmbiguousTable, make_preprocessor, read_rows, read_table


def table(cells, name="x", separator=";"):
    rows = [f"{i * i % 7}{separator}{cell}{separator}{'ab'[i % 2]}" for i, cell in enumerate(cells)]
    return "\n".join([separator.join(["n", name, "y"]), *rows]).encode()


@pytest.mark.parametrize("bare", [0, 88])
def test_a_few_numbers_may_lack_the_unit(bare):
    cells = [f"{60 + i} bhp" for i in range(30)] + [bare]
    assert read_table(table(cells)).X["x"].tolist() == [*range(60, 90), bare]


def test_a_multiple_is_no_unit_to_drop():
    cells = [f"{i % 5 + 1}k" for i in range(30)]
    assert read_table(table([*cells, 500])).X["x"].dtype == "category"


@pytest.mark.parametrize("repeats", [1, 500])
@pytest.mark.parametrize(("decimal", "other"), [".,", ",."])
def test_the_decimal_keyword_is_obeyed(decimal, other, repeats):
    cells = [cell.replace(",", other) for cell in ["45,000", "28,000", "0,000", "9,500"]] * repeats
    data = read_table(table(cells), decimal=decimal)
    assert data.X["x"].tolist() == [45000, 28000, 0, 9500] * repeats
    assert read_rows(table(cells[1:3]), data).X["x"].tolist() == [28000, 0]


@pytest.mark.parametrize("repeats", [1, 600])
def test_the_keyword_holds_beside_a_cell_that_contradicts_it(repeats):
    data = read_table(table(["45,000", "2,5", "9,500"] * repeats), decimal=".")
    assert data.X["x"].tolist() == [45000, 2.5, 9500] * repeats
    assert "Both marks" in " ".join(data.notes)


def test_a_zero_proves_no_decimal_mark():
    with pytest.raises(AmbiguousTable, match="45,000"):
        read_table(table(["45,000", "28,000", "0,000", "9,500"]))


BODY = "".join(f"{30 + i * 7 % 11},{20.5 + i},{'ab'[i % 2]}\n" for i in range(12))


@pytest.mark.parametrize("names", ["age,bmi,outcome", "year,body mass,outcome"])
def test_a_title_as_wide_as_the_table_is_no_header(names):
    data = read_table(f"Clinic export,March 2024,Confidential\n{names}\n{BODY}".encode())
    assert [*data.X.columns, data.y.name] == names.split(",")


def test_two_rows_that_could_be_the_names_are_asked_about():
    text = f"Northside,Cardiology,Smith\nage,bmi,outcome\n{BODY}".encode()
    with pytest.raises(AmbiguousTable) as caught:
        read_table(text)
    assert list(caught.value.choices.values()) == [1, 2]
    assert read_table(text, header=2).y.name == "outcome"


def test_codes_match_after_a_spreadsheet_dropped_their_zeros():
    data = read_table(table(["007", "012", "A12"] * 4))
    fitted = make_preprocessor().fit(data.X)
    expected = fitted.transform(data.X[:2])
    rows = read_rows(table([7, 12]), data)
    assert rows.X["x"].tolist() == ["007", "012"]
    for cells in ([7, 12], [7.0, 12.0], ["7", "12"]):
        np.testing.assert_array_equal(fitted.transform(data.X[:2].assign(x=cells)), expected)


def test_a_huge_number_in_a_second_file_is_named():
    rows = read_rows(table(["1e300", 3]), read_table(table(range(0, 60, 2))))
    assert rows.unfamiliar.rows.tolist() == [True, False]


def test_one_code_with_a_letter_shows_that_the_padded_numbers_are_codes():
    cells = ["007", "012", "030"] * 10 + ["A12"]
    assert read_table(table(cells)).X["x"].tolist() == cells


def test_classes_keep_their_zeros():
    data = read_table(table(["01", "02", "10", ""] * 4), "x")
    assert data.task == "classification"
    assert data.y.tolist() == ["01", "02", "10"] * 4
    assert read_table(table(["01", "02"] * 4), "x", task="regression").y.tolist() == [1, 2] * 4


NUMBERS = np.repeat(np.arange(100, 130), 4)
CODES = [f"P{number:04}" for number in NUMBERS]
WORDS = np.tile(list("abcdefghijkl"), 10)


@pytest.mark.parametrize(
    ("name", "cells", "is_aside"),
    [
        *((name, NUMBERS, True) for name in ("patient_id", "PatientID", "patientid", "id")),
        *((name, NUMBERS, True) for name in ("subject", "subj_no", "USUBJID", "Customer Number")),
        *((name, CODES, True) for name in ("customer_code", "customer", "code", "Subject")),
        ("who", [f"PT-{number}" for number in NUMBERS], True),
        ("fold", NUMBERS % 5, True),
        ("subject", WORDS, False),
        ("customer_code", NUMBERS % 4, False),
        ("product_code", CODES, False),
        ("household", NUMBERS % 12, False),
        ("patients", NUMBERS, False),
        ("fold", WORDS, False),
    ],
)
def test_identifiers_that_repeat_are_set_aside_and_categories_are_not(name, cells, is_aside):
    assert (name in read_table(table(cells, name), "y").aside) == is_aside


def test_a_date_gives_the_parts_that_vary():
    def names(dates):
        fitted = make_preprocessor().fit(pd.DataFrame({"at": dates}))
        return {name.split("=")[0] for name in fitted.get_feature_names_out()}

    assert names(pd.date_range("2024-03-01", periods=28)) == {"at", "at weekday"}
    assert names(pd.date_range("2024-03-04", periods=72, freq="h")) == {
        "at",
        "at weekday",
        "at hour",
    }
    for monthly in ("MS", "ME"):
        assert names(pd.date_range("2020", periods=48, freq=monthly)) == {"at", "at month"}
    assert names(pd.date_range("1980", periods=40, freq="YS")) == {"at"}


def test_the_parts_of_a_date_are_the_calendars():
    dates = pd.Series(pd.date_range("1969-06-01", periods=2000, freq="7h"))
    fitted = make_preprocessor().fit(dates.to_frame("at"))
    encoded = pd.DataFrame(fitted.transform(dates.to_frame("at")))
    encoded.columns = fitted.get_feature_names_out()
    assert encoded["at weekday=Sat"].tolist() == (dates.dt.day_name() == "Saturday").tolist()
    assert encoded["at month=Dec"].tolist() == (dates.dt.month == 12).tolist()
    assert encoded["at hour=23"].tolist() == (dates.dt.hour == 23).tolist()
