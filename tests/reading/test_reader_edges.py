"""Titles, rows of types or roles, and footnotes are not data; unusual rows of data are."""

import pandas as pd
import pytest

from explorer.datasets import read_rows, read_table

COUNTS = "".join(
    f"{2018 + i // 2};{('North', 'South')[i % 2]};{100 + i * i};{90 + 7 * i}\n" for i in range(8)
)


@pytest.mark.parametrize(
    "title",
    [
        "",
        "Table 12; Population; Germany;\n",
        "Population;by sex;by region;\nPersons;;;\n",
        "Source: census;Population;by sex;Germany\n",
        "Population by sex and region;persons;end;Germany\n\n",
        "Population;by sex;Germany;total\n",
        "Population;Germany;yearly;total\nOffice;Wiesbaden;final;persons\n",
        "Table;12411;Population;2024\n",
        "Population, by sex; regions; years; persons; final\n",
    ],
)
def test_a_title_with_separators_above_a_header_with_blanks(title):
    data = read_table(f"{title};;men;women\n{COUNTS}".encode())
    assert [*data.X.columns, data.y.name] == ["x1", "x2", "men", "women"]
    assert data.X["x1"].tolist() == [2018, 2018, 2019, 2019, 2020, 2020, 2021, 2021]


@pytest.mark.parametrize("second", [";;thousands;hundreds", ";;kPa;ppm", ";;ignore;class"])
def test_a_second_row_of_units_or_roles_does_not_replace_the_header(second):
    data = read_table(f"year;home town;men;women\n{second}\n{COUNTS}".encode())
    assert ([*data.X, data.y.name], len(data.y)) == (["year", "home town", "men", "women"], 8)


def test_the_repeated_index_of_stacked_frames_is_still_an_index():
    part = pd.DataFrame({"a": [1.5, 2.5, 4], "y": list("uvu")})
    assert list(read_table(pd.concat([part] * 4).to_csv().encode()).X.columns) == ["a"]


NUMBERS = [f"{i}.5\t{i * i}\t{'uv'[i % 2]}" for i in range(6)]
WORDS = [f"{('red', 'blue')[i % 2]}\t{('big', 'small')[i // 3]}\t{'uv'[i % 2]}" for i in range(6)]


@pytest.mark.parametrize(
    ("above", "body"),
    [
        (["c\tc\td", "\t\tclass"], NUMBERS),
        (["continuous\tcontinuous\tu v", "\t\tclass"], NUMBERS),
        (["c\tc\td", "meta\t\tclass"], NUMBERS),
        (["c\tc\tu", "\t\tclass"], NUMBERS),
        (["float\tint\tstring"], NUMBERS),
        (["-\t-\t"], NUMBERS),
        (["d\td\td", "\t\tclass"], WORDS),
        (["red blue\tbig small\tu v", "ignore\t\tclass"], WORDS),
    ],
)
def test_rows_of_types_and_roles_are_set_aside_and_told(above, body):
    content = "\n".join(["a\tb\tkind", *above, *body]).encode()
    data = read_table(content)
    assert (data.y.name, data.y.tolist()) == ("kind", list("uvuvuv"))
    assert sum("Skipped line" in note for note in data.notes) == len(above)
    assert len(read_rows(content, data).X) == 6


def test_a_row_of_roles_names_the_target():
    rows = ["\t".join(row.split("\t")[::-1]) for row in NUMBERS]
    assert read_table("\n".join(["k\tb\ta", "d\tc\tc", "class\t\t", *rows]).encode()).y.name == "k"


@pytest.mark.parametrize("width", [2, 4])
@pytest.mark.parametrize(
    "footer",
    [
        ["* provisional"],
        ["1) estimated,see the report"],
        ["Source: town halls,2024"],
        ["Figures are rounded, so, as ever, they may not, quite, add up"],
        ["____", *(f"({i}) a footnote" for i in range(12))],
    ],
)
def test_footnotes_are_not_classes(width, footer):
    rows = [["class", "a", "b", "c"], *(["uv"[i % 2], i * i, i / 2, -i] for i in range(20))]
    lines = [",".join(map(str, row[:width])) for row in rows]
    data = read_table("\n".join(lines + footer).encode())
    assert data.y.tolist() == list("uv") * 10
    assert sum("below the table" in note for note in data.notes) == len(footer)


def test_a_date_stamp_below_the_table_is_no_class():
    rows = [f"{'uv'[i % 2]},{i * i},{i / 2}" for i in range(20)]
    assert (
        read_table("\n".join(["class,a,b", *rows, "As of,2024-01-01,"]).encode()).y.nunique() == 2
    )


@pytest.mark.parametrize(
    "row", ["Al,,,,u", "Al,1,2,Bern,rare", "Al,7,,,u", "Al,NA,NA,Bern,rare", "Al,<5,<5,Rom,u"]
)
def test_an_unusual_first_or_last_row_of_data_is_kept(row):
    body = [f"P{i},{i * i},{i / 2},{('Rom', 'Oslo')[i % 2]},{'uv'[i % 2]}" for i in range(30)]
    for rows in ([row, *body], [*body, row]):
        assert len(read_table("\n".join(["name,a,b,city,y", *rows]).encode()).y) == 31
