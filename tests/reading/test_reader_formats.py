"""Workbooks, Parquet, ARFF, LIBSVM and objects in memory, and the limits on all of them."""

import gzip
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from explorer.datasets import AmbiguousTable, make_preprocessor, read_table
from explorer.reading import limits

FRAME = pd.DataFrame(
    {
        "ratio": [1.234, 2.345, None, 4.567],
        "day": pd.to_datetime(["2024-01-02", "2024-03-04", "2024-05-06", "2024-07-08"]),
        "colour": ["red", "blue", "red", None],
        "ok": [True, False, True, True],
        "y": ["u", "v", "u", "v"],
    }
)


def plain(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def workbook(start=0, **sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=start, startcol=start)
    return file.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        lambda: FRAME,
        lambda: FRAME.to_dict("records"),
        lambda: FRAME.to_csv().encode(),
        lambda: FRAME.set_axis([7, 3, 9, 1]).to_parquet(),
        lambda: workbook(data=FRAME),
        lambda: workbook(start=3, about=pd.DataFrame({"Notes": ["Made in May"]}), data=FRAME),
        # FRAME as xlwt writes it, below a title and after a sheet of notes.
        lambda: Path(__file__).parent / "fixtures" / "frame.xls",
    ],
    ids=["frame", "records", "csv", "parquet", "xlsx", "xlsx offset, after notes", "xls"],
)
def test_every_format_gives_the_same_table(source):
    data = read_table(source())
    assert plain(data.X.assign(y=data.y)) == plain(FRAME)


def test_two_sheets_with_tables_are_asked_about():
    content = workbook(first=FRAME, second=FRAME.iloc[:2])
    with pytest.raises(AmbiguousTable) as caught:
        read_table(content)
    assert list(caught.value.choices.values()) == ["first", "second"]
    assert [len(read_table(content, sheet=sheet).y) for sheet in ("first", "second", 1)] == [
        4,
        2,
        2,
    ]
    with pytest.raises(ValueError, match="no sheet 'third'"):
        read_table(content, sheet="third")


def test_a_sheet_can_mix_stored_numbers_with_numbers_typed_as_text():
    content = workbook(data=pd.DataFrame({"a": [1.234, "2,5", 3], "y": list("uvu")}))
    assert read_table(content).X["a"].tolist() == [1.234, 2.5, 3]


def test_arff_with_nominal_string_date_and_sparse_rows():
    data = read_table(
        b"""% A comment
@RELATION 'small one'
@attribute 'body mass' NUMERIC
@attribute outcome {none, 'a, b', "it's"}
@attribute remark string
@attribute seen date "yyyy-MM-dd"
@attribute kind{0,1}
@DATA
1.250, 'a, b', 'don\\'t', 2024-01-02, 1
?,"it's",fine,?,0
% another
{0 3.500, 2 'so, so', 3 2024-03-04}, {2}
2,?,fine,2024-01-02,1
"""
    )
    assert plain(data.X.drop(columns="seen")) == {
        "body mass": [1.25, None, 3.5, 2],
        "outcome": ["a, b", "it's", "none", None],
        "remark": ["don't", "fine", "so, so", "fine"],
    }
    assert data.X["seen"][2] == pd.Timestamp("2024-03-04")
    assert (data.y.name, data.y.tolist()) == ("kind", ["1", "0", "0", "1"])


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_matches_what_scikit_learn_wrote(zero_based):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 9)).round(3) * (rng.random((3000, 9)) < 0.5)
    y = rng.choice([-1, 1], 3000)
    file = io.BytesIO()
    dump_svmlight_file(X, y, file, zero_based=zero_based, comment="made here")
    data = read_table(gzip.compress(file.getvalue()))
    np.testing.assert_allclose(data.X, X, rtol=1e-14)
    np.testing.assert_array_equal(data.y, y)


@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.tolist, sparse.csr_matrix, pd.DataFrame])
def test_features_and_target_apart(wrap):
    X = np.array([[1.5, 0], [2.5, 1], [0.5, 4]])
    data = read_table(wrap(X), y=pd.Series(["u", "v", "u"], index=[9, 8, 7]))
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == ["u", "v", "u"]
    fitted = make_preprocessor(standardise=False).fit(data.X)
    np.testing.assert_array_equal(fitted.transform(wrap(X)), X)
    with pytest.raises(ValueError, match="one value for each of 3 rows"):
        read_table(wrap(X), y=[0, 1])


@pytest.mark.parametrize("labels", [["benign", "malignant"], [True, False], [1, 2], ["1", "2"]])
def test_labels_come_back_as_given(labels):
    y = read_table(pd.DataFrame({"a": [1, 4, 9, 7], "y": labels * 2})).y.tolist()
    assert [(label, type(label)) for label in y] == [(label, type(label)) for label in labels * 2]


def test_the_callers_frame_is_neither_changed_nor_shared():
    frame = FRAME.copy()
    data = read_table(frame)
    pd.testing.assert_frame_equal(frame, FRAME)
    frame.loc[0, "ratio"] = 99
    assert data.X["ratio"][0] == 1.234


def test_a_time_index_is_kept_for_splitting():
    assert list(read_table(FRAME.set_index("day")).aside.columns) == ["day"]


SOURCES = {
    "frame": lambda frame: frame,
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "parquet": lambda frame: frame.to_parquet(),
    "xlsx": lambda frame: workbook(data=frame),
}


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize(
    ("limit", "size", "unit"),
    [("MAX_ROWS", 4, "rows"), ("MAX_COLUMNS", 5, "columns"), ("MAX_CELLS", 20, "cells")],
)
@pytest.mark.slow
def test_a_table_at_a_limit_loads_and_one_past_it_is_refused(monkeypatch, kind, limit, size, unit):
    source = SOURCES[kind](FRAME)
    monkeypatch.setattr(limits, limit, size)
    assert len(read_table(source).y) == 4
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(ValueError, match=f"limit of {size - 1} {unit}"):
        read_table(source)


def test_the_size_limit_also_holds_once_unpacked(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**16)
    frame = pd.DataFrame({"a": ["long text " * 20] * 500, "b": 1.5, "y": "u"})
    text = frame.to_csv().encode()
    (tmp_path / "big.csv").write_bytes(text)
    for source in (text, tmp_path / "big.csv"):
        with pytest.raises(ValueError, match=r"limit of 0\.0625 MB\."):
            read_table(source)
    for source in (gzip.compress(text), workbook(data=frame)):
        with pytest.raises(ValueError, match="MB once unpacked"):
            read_table(source)


def test_a_small_file_that_describes_a_vast_table_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZZ900000"] = "a", 1
    file = io.BytesIO()
    book.save(file)
    for content in (file.getvalue(), b"1 1:1\n0 2000000000:1\n"):
        with pytest.raises(ValueError, match="limit of 10,000 columns"):
            read_table(content)
