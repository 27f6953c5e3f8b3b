"""What an ARFF, Parquet or Excel file says of itself comes before any guess."""

import datetime as dt
import io
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from explorer.datasets import make_preprocessor, read_rows, read_table, split_rows


def arff(*rows, a="real", y="{yes,no}"):
    header = f"@relation r\n@attribute a {a}\n@attribute y {y}\n@data\n"
    return (header + "\n".join(rows)).encode()


@pytest.mark.parametrize(
    "row",
    [
        "1,yes% odd",
        "1,yes % it's odd",
        "1,yes\t%odd, very odd",
        "1,yes%a,b",
        "1,'yes' % it's \"odd\", no",
        "1 yes % odd",
        "{0 1}% odd, {2}",
        "1,yes,{3} % odd",
        "1,yes {0.5}",
        "1, YES",
    ],
)
def test_an_arff_row_ends_at_its_comment_or_weight(row):
    data = read_table(arff(row, "2,no", y="{yes,no} % it's {odd}"))
    assert (data.X["a"].tolist(), data.y.tolist()) == ([1, 2], ["yes", "no"])
    assert ("weight to 1 row" in " ".join(data.notes)) == ("{3}" in row or "{0.5}" in row)


def test_a_percent_sign_within_an_arff_value_is_no_comment():
    content = arff("'5% up',10%", "5%,20%% odd", "5%,10% % odd", a="string", y="{10%,20%}")
    data = read_table(content)
    assert (data.X["a"].tolist(), data.y.tolist()) == (["5% up", "5%", "5%"], ["10%", "20%", "10%"])


def test_arff_levels_are_the_declared_ones():
    data = read_table(arff("1,NA", "2,'?'", "3,?", "4,oops", "5,EU", y="{EU,NA,'?'}"))
    assert data.y.tolist() == ["NA", "?", "EU"]
    assert "Not declared for 'y', so read as missing: 'oops'." in data.notes


@pytest.mark.parametrize(
    ("pattern", "cells"),
    [
        ('"yy-MM-dd"', ["19-02-01", "19-03-04"]),
        ("MM/dd/yyyy % odd", ["02/01/2019", "03/04/2019"]),
        ("yyyyMMdd", ["20190201", "20190304"]),
        ("\"yyyy-dd-MM'T'HH:mm Z\"", ["'2019-01-02T01:00 +0100'", "'2019-04-03T00:00 +0000'"]),
        ("'d MMM yy'", ["'1 Feb 19'", "'4 Mar 19'"]),
        ("", ["2019-02-01T00:00:00", "2019-03-04T00:00:00"]),
    ],
)
def test_arff_dates_follow_their_pattern_in_new_rows_too(pattern, cells):
    data = read_table(arff(f"{cells[0]},yes", f"{cells[1]},no", a=f"date {pattern}"))
    assert data.X["a"].tolist() == [pd.Timestamp("2019-02-01"), pd.Timestamp("2019-03-04")]
    new, fitted = (
        pd.DataFrame({"a": [c.strip("'") for c in cells]}),
        make_preprocessor().fit(data.X),
    )
    assert fitted.transform(new).tolist() == [[-1], [1]]
    assert read_rows(b"a\n2020-05-06\n", data).X["a"][0] == pd.Timestamp("2020-05-06")


@pytest.mark.parametrize("kind", ["real", "NUMERIC", "integer [0,50]"])
def test_a_numeric_arff_class_is_regressed_unless_the_user_says_otherwise(kind):
    content = arff(*(f"{i * i},{i % 47}" for i in range(200)), y=kind).replace(b" y ", b" class ")
    assert read_table(content).task == "regression"
    assert read_table(content, task="classification").y.nunique() == 47


def test_an_arff_string_of_digits_stays_text():
    assert read_table(arff("007,yes", "7,no", a="string")).X["a"].tolist() == ["007", "7"]


SITES = pd.DataFrame(
    {
        "site": list("ababab"),
        "code": pd.Categorical(["01", "1", "NA"] * 2),
        "grade": pd.Categorical([3, 1, 2] * 2),
        "month": pd.period_range("2020-01", periods=6, freq="M"),
        "wait": pd.to_timedelta([1, 2, 3, 5, 8, 36], "h"),
        "cost": [Decimal(f"{i}.125") for i in range(6)],
        "kind": list("121221"),
    }
)


@pytest.mark.parametrize(
    "frame",
    [
        SITES.set_index("site"),
        SITES.set_index(["site", "grade"]),
        SITES.rename_axis("visit"),
        SITES.set_axis(pd.date_range("2020", periods=6)),
        SITES.set_axis(list("uvwxyz")),
    ],
    ids=["named", "two levels", "range", "dates", "unnamed"],
)
@pytest.mark.slow
def test_parquet_gives_what_the_frame_gives(frame):
    saved, direct = read_table(frame.to_parquet(row_group_size=4)), read_table(frame)
    assert (saved.y.name, saved.y.tolist()) == ("kind", list("121221"))
    assert saved.X["code"].tolist() == ["01", "1", "NA"] * 2
    for ours, theirs in ((saved.X, direct.X), (saved.aside, direct.aside)):
        assert [dtype.kind for dtype in ours.dtypes] == [dtype.kind for dtype in theirs.dtypes]
        assert ours.to_dict("list") == theirs.to_dict("list")


def test_int96_timestamps_reach_beyond_nanoseconds():
    days = [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 1), *[dt.datetime(2020, 1, 1)] * 2]
    file = io.BytesIO()
    pq.write_table(
        pa.table({"until": days, "y": list("uvuv")}), file, use_deprecated_int96_timestamps=True
    )
    data = read_table(file.getvalue())
    assert data.X["until"].tolist() == days
    assert make_preprocessor(standardise=False).fit_transform(data.X)[0, 0] == 2_932_896
    assert split_rows(data, 0.25, by="time", column="until")[1].tolist() == [0]


def test_excel_durations_are_days_also_in_a_later_text_file():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["long", "short", "y"])
    for hours, label in ((6, "u"), (36, "v"), (-12, "u")):
        book.active.append([dt.timedelta(hours=hours), dt.time(abs(hours) // 2), label])
    book.save(file)
    data = read_table(file.getvalue())
    np.testing.assert_allclose(data.X, [[0.25, 0.125], [1.5, 0.75], [-0.5, 0.25]])
    assert read_rows(b"long,short\n30:00:00,06:00:00\n", data).X.iloc[0].tolist() == [1.25, 0.25]
