"""Random tables in random dialects come back as they were written."""

import contextlib
import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.datasets import AmbiguousTable, read_table

WORDS = ["red", "dark blue", "größer", 'say "hi"', "a, b", "x;y", "it's", "=1+1", "<b>"]
NAMES = ["alpha", "größe", "net weight", "a,b", "p (%)", "<img src=x>", "=1+1"]

dialects = st.fixed_dictionaries(
    {
        "separator": st.sampled_from([",", ";", "\t", "|", " "]),
        "decimal": st.sampled_from(".,"),
        "grouped": st.booleans(),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
        "gap": st.sampled_from(["", "NA", "?", "n/a", "NULL"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "title": st.booleans(),
        "index": st.booleans(),
        "gzip": st.booleans(),
    }
)


def random_table(kinds, n_rows, seed):
    rng = np.random.default_rng(seed)
    makers = {
        "whole": lambda: rng.integers(-50, 10 ** rng.integers(1, 8), n_rows).astype(float),
        "real": lambda: (rng.normal(size=n_rows) * 10 ** rng.integers(0, 6)).round(
            rng.integers(1, 5)
        ),
        "word": lambda: rng.choice(rng.choice(WORDS, 3, replace=False), n_rows),
        "date": lambda: (
            pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, n_rows), "D")
        ),
    }
    names = rng.permutation(NAMES).tolist()
    table = pd.DataFrame({names[i]: makers[kind]() for i, kind in enumerate(kinds)})
    gaps = rng.random(table.shape) < 0.1
    gaps[-1] = False
    return table.mask(gaps).assign(target=np.resize(["yes", "no"], n_rows))


def write(table, dialect):
    def cell(value):
        if pd.isna(value):
            return dialect["gap"] or ("NA" if dialect["separator"] == " " else "")
        if isinstance(value, pd.Timestamp):
            return value.strftime(dialect["date"])
        if isinstance(value, str):
            return value
        text = format(value, ",.12g" if dialect["grouped"] else ".12g")
        return text.translate(str.maketrans(".,", ",.")) if dialect["decimal"] == "," else text

    rows = [list(table.columns), *([*map(cell, row)] for row in table.itertuples(index=False))]
    if dialect["index"]:
        rows = [[str(i - 1) if i else "index", *row] for i, row in enumerate(rows)]
    file = io.StringIO()
    csv.writer(
        file,
        delimiter=dialect["separator"],
        quoting=dialect["quoting"],
        lineterminator=dialect["line_end"],
    ).writerows([["Quarterly report"], []] * dialect["title"] + rows)
    content = file.getvalue().encode(dialect["encoding"])
    return gzip.compress(content) if dialect["gzip"] else content


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["whole", "real", "word", "date"]), min_size=1, max_size=6),
    st.integers(6, 40),
    st.integers(0, 10**6),
    dialects,
)
@pytest.mark.slow
def test_a_table_survives_any_dialect(kinds, n_rows, seed, dialect):
    # Outside a semicolon file, a lone 1.234 is documented to have a decimal point.
    if dialect["decimal"] == "," and dialect["separator"] != ";":
        dialect = dialect | {"grouped": False}
    table = random_table(kinds, n_rows, seed)
    content = write(table, dialect)
    truth = {"decimal": dialect["decimal"], "day_first": dialect["date"].startswith("%d")}
    answers = {}
    while True:
        try:
            data = read_table(content, use=list(table.columns), **answers)
            break
        except AmbiguousTable as question:
            assert question.option not in answers
            answers[question.option] = truth[question.option]

    def plain(frame):
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    assert plain(data.X.assign(target=data.y)) == plain(table)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *",,;\t \"'\n\n\n\r#%{}:",
                "1",
                "2,5",
                "a",
                "é",
                "NA",
                "1/2/2020",
                "1e999",
                "\0",
                "1:2",
            ]
        ),
        max_size=40,
    ),
    st.sampled_from(["", "a,y\n", "@relation r\n@attribute a real\n@attribute y {1,a}\n@data\n"]),
)
@pytest.mark.slow
def test_any_text_gives_a_dataset_or_a_value_error(pieces, start):
    with contextlib.suppress(ValueError):
        data = read_table((start + "".join(pieces)).encode())
        assert len(data.X) == len(data.y) > 1 and data.y.notna().all()
