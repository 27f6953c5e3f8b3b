import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from explorer.solver.priors import harmonic_median


def test_slider_moves_the_numbers_and_the_link(tab):
    tab.open("prior")
    assert tab.numbers()["Median of 1/k"] == "24"
    tab.drag(1.0)
    tab.wait_for(m=1_000_000)
    assert tab.numbers()["Median of this prior"] == str(harmonic_median(10**6))
    sizes = tab.column("medians", "m")
    np.testing.assert_array_equal(tab.column("medians", "median"), harmonic_median(sizes))
    assert tab.column("prior", "k")[-1] == 10**6

    tab.choose("prior", "Uniform")
    tab.wait_for(prior="uniform")
    assert tab.numbers()["Median of this prior"] == "500,000"


def test_an_impossible_prior_keeps_the_last_plots(tab):
    tab.open("prior", prior="custom", custom_prior="4 3 2 1")
    for text, complaint in [("1 -1", "negative"), ("0 0", "all zero"), ("1 x", "not a number")]:
        tab.type("custom_prior", text)
        expect(tab.alert).to_contain_text(complaint)
        assert tab.column("prior", "mass")[0] == pytest.approx(0.4)


def test_a_pinned_result_stays_behind_the_next(tab):
    tab.open("prior")
    tab.drag(0.0)
    tab.wait_for(m=2)
    tab.click("Pin")
    expect(tab.page.get_by_text("Pinned, and drawn in grey")).to_be_visible()
    tab.type("m", 77)
    tab.wait_for(m=77)
    assert tab.column("pinned prior", "k")[-1] == 2
    assert tab.column("prior", "k")[-1] == 77


def test_exports(tab, tmp_path):
    tab.open("prior", m=5000)
    numbers = tab.numbers()

    program = tab.export("Python code").path()
    command = [sys.executable, "-X", "utf8", program]
    printed = subprocess.check_output(command, encoding="utf-8", cwd=program.parent)
    assert f"Eq. 12: {numbers['Eq. 12']}" in printed

    table = pd.read_csv(tab.export("Tables as CSV").path()).set_index("m")
    assert str(table.loc[5000, "median"]) == numbers["Median of this prior"]

    saved = tmp_path / "result.html"
    tab.export("Offline web page").save_as(saved)
    image = tab.export("Plots as images")
    assert image.path().read_bytes().startswith(b"\x89PNG")

    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    tab.page.goto(saved.as_uri())
    tab.wait_for_plots()
    assert requested == [saved.as_uri()]
    assert tab.numbers() == numbers
    tab.drag(1.0)
    assert tab.numbers()["Training rows m"] == "1,000,000"
