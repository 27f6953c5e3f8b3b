import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

SAVED = Path(__file__).parents[1] / "studies" / "fixtures" / "results-v1.csv"


def finished(tab, n_fits):
    expect(tab.page.locator(".number").last).to_contain_text(f"{n_fits} of {n_fits}")
    expect(tab.page.locator(".progress:visible")).to_have_count(0)


def cell(tab, row, column):
    return tab.page.locator(".study-table tbody tr").nth(row).locator("td").nth(column)


def test_a_study_fills_in_exports_and_opens_its_cells(tab):
    tab.open("compare", datasets="glass,heart", methods="nn,p-mincq", repeats=2, opened_split=2)
    finished(tab, 8)
    tab.control("methods").get_by_role("combobox").click()
    tab.page.get_by_role("listbox").get_by_text("MinCq", exact=True).click()
    tab.page.get_by_role("listbox").press("Escape")
    finished(tab, 12)
    tab.choose("rival", "MinCq")
    tab.wait_for(rival="MinCq", methods="nn,mincq,p-mincq")

    rows = pd.read_csv(tab.export("Tables as CSV").path())
    means = rows.groupby(["method", "dataset"])["error"].mean()
    assert tab.column("pair", "y").tolist() == pytest.approx(means["MinCq"].tolist())
    assert tab.numbers()["k-NN error"] == f"{means['NN'].mean():.2%}"
    program = tab.export("Python code").path()
    printed = subprocess.check_output([sys.executable, "-X", "utf8", program], encoding="utf-8")
    assert f"P-MinCq error: {tab.numbers()['P-MinCq error']}" in printed

    cell(tab, 1, 2).get_by_role("button").press("Enter")
    tab.wait_for(page="vote", dataset="heart", seed=1)
    tab.wait_for_plots()
    split = rows.query("dataset == 'heart' and seed == 1").set_index("method")["error"]
    shown = tab.numbers()
    for label, method in {"P-MinCq": "P-MinCq", "MinCq": "MinCq", "k-NN": "NN"}.items():
        assert shown[f"{label} test error"] == f"{split[method]:.1%}"

    tab.go_to("Compare")
    tab.wait_for(page="compare", first_seed=0, datasets="glass,heart")


def test_cancel_keeps_the_table_and_a_saved_study_opens(tab, tmp_path):
    tab.open("compare", datasets="glass,german", methods="nn,stacking", repeats=10)
    expect(cell(tab, 0, 0)).not_to_have_text("…")
    tab.click("Cancel")
    expect(tab.notices).to_contain_text("Cancelled")
    expect(tab.page.get_by_role("button", name="Resume")).to_be_visible()
    expect(cell(tab, 0, 0)).not_to_have_text("…")

    picker = tab.page.locator(".saved-study input[type=file]")
    (tmp_path / "other.csv").write_text("x,y\n1,2\n", encoding="utf-8")
    picker.set_input_files(tmp_path / "other.csv")
    expect(tab.alert).to_contain_text("not a study's results file")

    name = "<img src=x onerror=alert(1)>"
    (tmp_path / "saved.csv").write_bytes(SAVED.read_bytes().replace(b"sonar", name.encode()))
    expect(tab.page.get_by_text("Uploaded")).to_have_count(0)
    picker.set_input_files(tmp_path / "saved.csv")
    finished(tab, 12)
    expect(tab.page.get_by_role("rowheader", name=name)).to_be_visible()
    expect(cell(tab, 2, 0).get_by_role("button")).to_have_count(0)
    expect(tab.control("datasets")).to_be_hidden()
    expect(tab.control("methods").locator(".MuiChip-label")).to_have_text(["k-NN", "P-MinCq"])
    expect(tab.control("repeats").get_by_role("slider")).to_have_value("2")
    numbers = tab.numbers()
    assert (
        numbers["k-NN error"] == f"{pd.read_csv(SAVED).groupby('method')['error'].mean()['NN']:.2%}"
    )

    tab.export("Offline web page").save_as(tmp_path / "result.html")
    tab.page.reload()  # as after a broken connection
    expect(tab.page.get_by_text("A saved study was open here")).to_be_visible()
    tab.page.goto((tmp_path / "result.html").as_uri())
    tab.wait_for_plots()
    assert tab.numbers() == numbers


def test_a_phone_shows_the_whole_table_and_any_part_of_a_cell_opens_its_method(new_tab):
    tab = new_tab(width=390, height=844)
    tab.open(
        "compare", study="graphs", datasets="housing", methods="linear,svm,fga-svm,ridge,layered"
    )
    finished(tab, 15)
    expect(tab.page.get_by_text("Loss-optimised retrained no node in")).to_be_visible()
    expect(tab.page.get_by_text("Loss-optimised against Linear SVR", exact=True)).to_have_count(1)
    for table in (".study-table", ".study-tests"):
        box = tab.page.locator(f"{table} .scroll")
        assert box.evaluate("(box) => box.scrollWidth <= box.clientWidth")

    tab.open("compare", study="histograms", methods="nn,snn,mincq", repeats=1)
    finished(tab, 6)
    errors = [[float(cell(tab, row, at).inner_text()) for at in range(3)] for row in range(2)]
    ranks = [float(cell(tab, 3, at).inner_text()) for at in range(3)]
    assert ranks == pytest.approx(pd.DataFrame(errors).rank(axis=1).mean().tolist())

    tab.open("compare", datasets="iris", methods="nn,snn", repeats=1)
    finished(tab, 2)
    error = cell(tab, 0, 1).inner_text()
    cell(tab, 0, 1).click(position={"x": 2, "y": 2})
    tab.wait_for(page="vote", view="rivals")
    tab.wait_for_plots()
    assert tab.numbers()["SNN"] == f"{error}%"
