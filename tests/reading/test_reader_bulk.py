"""A long file gives the same table, notes and errors whether or not Arrow splits its middle."""

import pytest

from explorer.datasets import read_table
from explorer.reading import bulk, grid

ROWS = [f"{i % 97}.25,{i % 13}.5,{('Köln', 'Rom')[i % 2]},{'uvv'[i % 3]}" for i in range(1400)]
QUICK = [
    "1.5,2,Rom,u",
    " 1.5 ,\t2,\xa0Rom , u",
    'NA,,"Rom,""old""",u',
    'oops,1 p,5" disk,u',
    "#N/A,inf,-,u",
    ",,,u",
    '1,"2,5",Rom,u',
    "1,-,Rom,u",
]
CAREFUL = [
    "",
    ",,,",
    "a,b,city,y",
    "Subtotal,3,,",
    "# a remark",
    "---,---,---,---",
    "1.5,2",
    "1.5,1e999,Rom,u",
    "1.5,2,Rom,u,v",
    '1.5,2,"Rom\nold",u',
    '1.5,2, "Rom",u',
    '1.5,2,Rom,"u',
    "1.5,2,Rom,u\r1.5,2,Rom,v",
]


def outcome(content):
    try:
        data = read_table(content)
    except ValueError as error:
        return str(error)
    return data.fingerprint, data.notes, data.habits


def both_ways(monkeypatch, content):
    """Whether Arrow's columns were used, after checking that this changes nothing."""
    used, around = [], grid._around
    monkeypatch.setattr(grid, "_around", lambda *args: used.append(around(*args)) or used[0])
    quick = outcome(content)
    monkeypatch.setattr(bulk, "_FIRST_LINES", 2000)
    assert outcome(content) == quick
    return bool(used)


def text(row, line=1250):
    lines = ["My towns", "a,b,city,y", *ROWS, "Source: town halls"]
    lines.insert(line - 1, row)
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("row", QUICK + CAREFUL)
def test_an_unusual_row_in_the_middle(monkeypatch, row):
    assert both_ways(monkeypatch, text(row).encode()) == (row in QUICK)


@pytest.mark.parametrize("line", [1200, 1201, 1303, 1304, 1305])
@pytest.mark.parametrize("row", ['1.5,2,"Rom\nold",u', '1.5,2,Rom,"u\nv"'])
def test_a_line_break_in_quotes_at_a_cut(monkeypatch, row, line):
    both_ways(monkeypatch, text(row, line).encode())


@pytest.mark.parametrize("cell", ["oops", "NA", '"2,5"', "1e999"])
def test_an_unusual_number_at_an_edge(monkeypatch, cell):
    both_ways(monkeypatch, text(f"1.5,{cell},Rom,u", 500).encode())


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_another_dialect(monkeypatch, encoding):
    german = text(ROWS[0]).replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    assert both_ways(monkeypatch, german.encode(encoding)) == (encoding != "utf-16")


def test_a_mark_that_only_a_late_row_proves_or_contradicts():
    late = "\n".join(["a;y", *(f"{i % 9 + 1},250;{'uv'[i % 2]}" for i in range(1400)), "1,5;u"])
    assert read_table(late.encode()).X["a"][0] == 1.25
    mixed = late.replace(",250", ".5")
    assert read_table(mixed.encode()).X["a"].iloc[[0, -1]].tolist() == [1.5, 1.5]
