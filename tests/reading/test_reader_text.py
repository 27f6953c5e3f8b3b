"""Text files as people save them give the same table as a clean one."""

import gzip
import io
import pickle

import numpy as np
import pandas as pd
import pytest

from explorer.datasets import AmbiguousTable, read_table

HEADER = "größe,income,city,outcome"
ROWS = ["1.5,1200,Köln,yes", "-2.25,35000,New York,no", "3.5,900,Köln,no", "4.75,1250000,Rom,yes"]
CLEAN = "\n".join([HEADER, *ROWS]) + "\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def read(text, **options):
    return read_table(text.encode() if isinstance(text, str) else text, **options)


def column(cells, separator=";", **options):
    rows = [f"{cell}{separator}{'ab'[i % 2]}{separator}{i * i}" for i, cell in enumerate(cells)]
    data = read("\n".join([separator.join("vyw"), *rows]), target="y", use=["v"], **options)
    return data.X["v"], " ".join(data.notes)


SAVED = {
    "clean": CLEAN,
    "cp1252": CLEAN.encode("cp1252"),
    "mac": CLEAN.replace("\n", "\r").encode("mac_roman"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": CLEAN.replace("New York", '"New York"').replace(",", "   "),
    "spaces": CLEAN.replace(",", " , "),
    "single quotes": "\n".join(f"'{row}'".replace(",", "','") for row in [HEADER, *ROWS]),
    "decimal comma": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("35000", "35.000"),
    "thousands spaces": GERMAN.replace("1250000", "1\u202f250\u00a0000"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "title": "Survey 2024,,,\n,,,\n" + CLEAN,
    "title with commas": "Survey of towns, spring, 2024\n\n" + GERMAN,
    "export details": "Exported,2024-05-01\nRows,4\n\n" + CLEAN,
    "comments": "# made by hand, in May\n% twice\n" + CLEAN + "# end\n",
    "commented header": "# " + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "\n".join(f"|{row}|" for row in [HEADER, "---,---,---,---", *ROWS]).replace(
        ",", "|"
    ),
    "group names": "Body,Money,Place,\n" + CLEAN,
    "units": CLEAN.replace(HEADER, HEADER + "\n(m),EUR,,"),
    "blank rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on data": HEADER + "\n" + ",\n".join(ROWS) + ",",
    "total": CLEAN + "7.5,1287100,Total,\n",
    "remark": CLEAN + "\nSource: town halls\n",
    "header again": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "pandas index": "\n".join([f",{HEADER}", *(f"{i},{row}" for i, row in enumerate(ROWS))]),
    "R row names": "\n".join([HEADER, *(f'"{i + 1}",{row}' for i, row in enumerate(ROWS))]),
    "each line quoted": "".join(f'"{row}"\n' for row in [HEADER, *ROWS]),
    "subtotal": "\n".join([HEADER, *ROWS[:2], "Subtotal,36200,,", *ROWS[2:], "Source: us,2024"]),
    "note in the margin": CLEAN.replace("\n", ",,\n").replace("yes,,", "yes,,check", 1),
    "end-of-file mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way):
    data = read(SAVED[way])
    assert data.X.to_dict("list") == {
        "größe": [1.5, -2.25, 3.5, 4.75],
        "income": [1200, 35000, 900, 1250000],
        "city": ["Köln", "New York", "Köln", "Rom"],
    }
    assert (data.y.name, data.y.tolist()) == ("outcome", ["yes", "no", "no", "yes"])


def test_semicolons_with_decimal_commas():
    data = read("a;b;y\n1,5;2,0;x\n2,5;3,5;z\n")
    assert data.X.iloc[0].to_dict() == {"a": 1.5, "b": 2.0}


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (["Москва", "Новосибирск", "Екатеринбург", "город"], "cp1251"),
        (["東京都", "おおさか", "さっぽろ", "まちの名前"], "cp932"),
        (["Łódź", "Białystok", "Częstochowa", "miejscowość"], "cp1250"),
        (["İstanbul", "Muğla", "Çankırı", "şehir"], "cp1254"),
        (["Plzeň", "České Budějovice", "Třebíč", "město"], "cp1250"),
        (["Győr", "Pécs", "Hódmezővásárhely", "város"], "cp1250"),
        (["муж", "жен", "да", "пол"], "cp1251"),
        (["Москва", "Омск", "Тула", "город"], "koi8-r"),
        (["Málaga", "León", "Cádiz", "año"], "cp1252"),
        (["Málaga", "León", "Cádiz", "año"], "cp850"),
        (["Köln", "München", "Düsseldorf", "größe"], "cp850"),
        (["sì", "no", "forse", "età"], "cp1252"),
        (["low", "mid", "high", "dose (µg)"], "cp1252"),
        (["low", "mid", "high", "NO2 in µg/m³ at 20 °C"], "cp1252"),
        (["муж", "жен", "да", "при 20 °C"], "cp1251"),
        (["Уфа", "Омск", "Тула", "город"], "utf-16-le"),
        (["Уфа", "Омск", "Тула", "город"], "utf-32"),
    ],
)
def test_other_alphabets_in_legacy_encodings(words, encoding):
    rows = [f"{words[i % 3]},{i * i},{'ab'[i % 2]}" for i in range(12)]
    data = read("\n".join([f"{words[3]},n,y", *rows]).encode(encoding))
    assert data.X[words[3]].tolist() == words[:3] * 4


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1'234.5", "1,00,000.5"], [1234.5, 100000.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["(12.5)", "3-", "−4", "+5"], [-12.5, -3, -4, 5]),
        (["$1,200.50", "-$3", "7"], [1200.5, -3, 7]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["12 kg", "3.5 kg"], [12, 3.5]),
        (["1021 p", "998", "1000.5 ep", ":", ": c"], [1021, 998, 1000.5, np.nan, np.nan]),
        (["1021 p", "998 e"], [1021, 998]),
        (["12*", "13 (p)", "14"], [12, 13, 14]),
        (["26:24:00", "6:00:00", "1 days 12:00:00"], [1.1, 0.25, 1.5]),
        (["1,5E-3", "２"], [0.0015, 2]),
        (["1", "NA", "?", "-", "n/a", "#DIV/0!", "None", "inf", "2"], [1, *[np.nan] * 7, 2]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers):
    np.testing.assert_array_equal(column(cells)[0], numbers)


@pytest.mark.parametrize(
    "cells",
    [
        ["12k", "500", "3k"],
        ["1 kg", "2 lb"],
        ["2 b", "500 m", "7"],
        ["5 s", "3 d"],
        ["08:30:00", "09:15:00"],
        ["0", "1", "2", "3+"] * 3,
        ["A1", "A2"],
        ["1-2", "3-4"],
    ],
)
def test_what_only_resembles_numbers_stays_text(cells):
    assert column(cells)[0].tolist() == cells


def test_long_codes_keep_their_last_digits():
    cells = ["12345678901234567891", "12345678901234567892"]
    assert column(cells)[0].tolist() == cells


def test_a_word_among_numbers_is_a_gap_that_is_named():
    values, notes = column(["about 3", *map(str, range(20))])
    np.testing.assert_array_equal(values, [np.nan, *range(20)])
    assert "'about 3'" in notes


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-03"],
        ["2024/1/31", "2024/2/3"],
        ["31/01/2024", "03/02/2024"],
        ["1/31/24", "2/3/24"],
        ["31.01.2024", "03.02.2024"],
        ["31 Jan 2024", "3 February 2024"],
        ["31jan2024", "3feb2024"],
        ["31JAN24:00:00:00", "03FEB2024 00:00:00"],
        ["31-Jan-24", "03-Feb-24"],
        ["Jan 31, 2024", "Feb 3, 2024"],
        ["1/31/2024 12:00 AM", "2/3/2024 0:00"],
        ["2024-01-31T01:00:00+01:00", "2024-02-03T00:00:00Z"],
    ],
)
def test_dates_as_people_write_them(cells):
    assert column(cells)[0].tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-03")]


@pytest.mark.parametrize(
    ("cells", "option", "readings"),
    [
        (["1,234", "12"], "decimal", {".": 1234, ",": 1.234}),
        (["1.234", "12"], "decimal", {".": 1.234, ",": 1234}),
        (
            ["01/02/2024", "03/04/2024"],
            "day_first",
            {True: pd.Timestamp("2024-02-01"), False: pd.Timestamp("2024-01-02")},
        ),
    ],
)
def test_an_ambiguous_value_is_asked_about_and_each_answer_works(cells, option, readings):
    with pytest.raises(AmbiguousTable, match=cells[0]) as caught:
        column(cells)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.option == option
    assert {v: column(cells, **{option: v})[0][0] for v in error.choices.values()} == readings


def test_three_decimals_in_a_comma_file_are_not_in_doubt():
    assert column(["1.234", "2.500"], separator=",")[0].tolist() == [1.234, 2.5]


def test_spellings_of_a_label_are_merged_and_told():
    values, notes = column(["Benign", "benign", "benign ", "BENIGN.", "ｂｅｎｉｇｎ", "malignant"])
    assert values.tolist() == ["benign"] * 5 + ["malignant"]
    assert "Merged" in notes


@pytest.mark.parametrize("cells", [["AA", "Aa", "aa", "Aa"], ["+", "-", "+"], ["none", "mild"]])
def test_levels_that_resemble_variants_or_gaps_are_kept(cells):
    assert column(cells)[0].tolist() == cells


@pytest.mark.parametrize(
    "text",
    [
        "5.1,3.5,a\n4.9,3,b\n4.7,3.2,a\n",
        "5.1 3.5 0\n4.9\t3 1\n  4.7  3.2 0\n",
        "5,1;3,5;a\n4,9;3;b\n4,7;3,2;a\n",
        "5,1 3,5 a\n4,9 3 b\n4,7 3,2 a\n",
        "My flowers\n5.1,3.5,a\n4.9,3,b\n4.7,3.2,a\n",
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(text):
    assert read(text).X.to_dict("list") == {"x1": [5.1, 4.9, 4.7], "x2": [3.5, 3, 3.2]}


@pytest.mark.parametrize("names", ["0,1,2,3", "2019,2020,2021,kind", "400,450,520,kind"])
def test_numbers_as_column_names(names):
    rows = [f"{i}.5,{i * i}.5,{-i}.5,{i % 2}" for i in range(10)]
    data = read("\n".join([names, *rows]))
    assert [*data.X.columns, data.y.name] == names.split(",")


def test_tables_of_words_with_and_without_a_header():
    rows = "red,big,yes\nblue,small,no\nred,small,yes\nblue,big,no\n"
    assert read(rows).X.shape == read("colour,size,buy\n" + rows).X.shape == (4, 2)


def test_an_unclear_first_row_is_asked_about():
    text = "7,3,odd\n" + "".join(f"{i * i},{i % 5},{'ab'[i % 2]}\n" for i in range(12))
    with pytest.raises(AmbiguousTable, match="names or data"):
        read(text)
    assert (len(read(text, header=True).y), len(read(text, header=False).y)) == (12, 13)


def test_the_header_can_be_given_by_line():
    assert list(read("n,2\n\na,y\n1,u\n4,v\n", header=3).X.columns) == ["a"]


def test_a_first_row_with_few_values_is_kept():
    data = read("a,b,c,d,y\n,,,,u\n1,,,,v\n2,3,4,5,u\n3,5,7,9,v\n4,1,1,1,u\n")
    assert data.y.tolist() == list("uvuvu")


def test_rows_that_resemble_a_header_or_a_comment_are_kept():
    assert len(read("x9,2,3,u\n1,5,2,v\n4,1,7,u\n2,2,9,v\n").y) == 4
    assert read("t,y\n# one,u\ntwo,v\n").X["t"].tolist() == ["# one", "two"]


def test_repeated_names_are_numbered():
    assert list(read("a,a,a (2),y\n1,2,3,u\n4,5,6,v\n").X.columns) == ["a", "a (3)", "a (2)"]


def test_quoted_separators_and_line_breaks():
    data = read('t,y\n"a, ""b""",u\n"c\n# d" ,v\n')
    assert data.X["t"].tolist() == ['a, "b"', "c # d"]


def test_an_unlabelled_row_of_sums_is_left_out():
    rows = [(i * i, 20 - i) for i in range(8)]
    data = read("a,y\n" + "".join(f"{a},{y}\n" for a, y in [*rows, np.sum(rows, axis=0)]))
    assert len(data.y) == 8


def test_a_short_row_is_padded_and_named():
    data = read("y,a,b\nu,1,2\nv,3\nu,5,7\n")
    np.testing.assert_array_equal(data.X["b"], [2, np.nan, 7])
    assert any("line 3" in note for note in data.notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "PNG image"),
        (bytes(range(256)) * 4, "binary"),
        (b'[{"a": 1, "y": 2}]', "JSON"),
        (b"<!DOCTYPE html><p>Not found", "web page"),
        (b"a,b,y\n", "no rows"),
        (b"a,b,y\n1,2,u\n", "only one row"),
        (b"a,b,y\n1,2,u\n3,4,u\n", "only one class, 'u'"),
        (b"a,b,c\n1,2,1\n3,4,1\n5,7,1\n", "only one class, '1'"),
        (b"a\n1\n2\n", "only one column"),
        (b"a,y\n1,u\n1,v\n", "No feature is left"),
        (b"a,b,y\n1,2,u\n3,4,5,v\n6,7,u\n8,9,v\n", "Line 3 has 4 cells"),
        (b"a,b,y\n1,5,2,u\n3,4,5,v\n6,7,1,u\n", "Line 2 has 4 cells"),
        (b"a b y\n1 2 u\n3 v\n6 7 u\n8 9 v\n", "Line 3 has 2 cells"),
        (b'a,t,y\n1,x,u\n2,"z,v\n3,x,u\n4,x,v\n', "Line 3 opens a quote"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "damaged"),
        (b"PAR1\x15 and no more", "damaged"),
    ],
)
def test_what_is_no_usable_table_gets_a_clear_message(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    "options",
    [{"separator": "ab"}, {"decimal": ";"}, {"header": 0}, {"encoding": "zip"}, {"task": "x"}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(CLEAN, **options)


def test_paths_and_file_objects(tmp_path):
    path = tmp_path / "größe (2).CSV"
    path.write_bytes(CLEAN.encode())
    sources = [path, str(path), io.BytesIO(CLEAN.encode()), io.StringIO(CLEAN)]
    assert len({read_table(source).fingerprint for source in sources}) == 1
    assert read_table(path).name == path.name
    with pytest.raises(ValueError, match="Cannot open"):
        read_table(tmp_path / "absent.csv")


def test_progress_rises_and_cancels_by_raising():
    text = HEADER + "\n" + "\n".join(ROWS * 5000)
    seen = []
    read(text, progress=lambda done, _: seen.append(done))
    assert seen == sorted(seen) and seen[0] < 0.3 and seen[-1] > 0.9

    def cancel(done, text):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read(text, progress=cancel)
