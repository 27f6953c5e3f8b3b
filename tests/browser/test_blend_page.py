import numpy as np
import pandas as pd
from playwright.sync_api import expect

from explorer import BlendExplorer
from tests.browser.test_data_page import upload


def test_the_sliders_move_the_librarys_numbers_and_the_link(tab):
    settings = {"dataset": "wdbc", "voters": "simple"}
    tab.open("blend", **settings)
    tuned = tab.column("blend weights", "weight")
    tab.click("Pin")
    expect(tab.page.get_by_text("Pinned, and drawn in grey")).to_be_visible()
    tab.drag(0.9)
    tab.page.wait_for_function("!location.search.includes('mu=auto')")
    twin = BlendExplorer(**settings, mu=float(tab.setting("mu")))
    np.testing.assert_allclose(
        tab.column("blend weights", "weight"), twin.model.weights_, atol=1e-6
    )
    np.testing.assert_allclose(tab.column("pinned blend weights", "weight"), tuned, atol=1e-6)
    assert "BlendClassifier(" in tab.export("Python code").path().read_text(encoding="utf-8")

    tab.go_to("Calibration and threshold")
    tab.wait_for(view="mistakes", threshold="auto")
    tab.wait_for_plots()
    tab.drag(0.05)
    tab.wait_for(threshold=(threshold := tab.numbers()["Threshold"]))
    twin.param.update(view="mistakes", threshold=float(threshold))
    assert tab.numbers()["Test recall"] == f"{twin.result.test.recall[twin.result.index]:.1%}"

    tab.choose("scoring", "F1")
    tab.click("Reset the threshold")
    tab.wait_for(scoring="f1", threshold="auto")
    twin.param.update(scoring="f1", threshold="auto")
    expect(tab.page.locator(".number", has_text="Threshold").first).to_contain_text(
        f"{twin.model.threshold_:.4g}"
    )

    tab.choose("dataset", "diabetes")
    expect(tab.page.get_by_role("tab", name="Residuals and intervals")).to_be_visible()
    expect(tab.page.locator(".number", has_text="Coverage asked")).to_contain_text("90%")


def test_a_click_explains_a_row_and_the_report_opens_offline(tab, tmp_path):
    tab.open("blend", dataset="diabetes", voters="simple", view="reasons")
    worst = tab.column("worst rows", "row")
    assert tab.numbers()["Row"] == f"{worst[0]:.0f}"
    plot = tab.page.locator(".bk-Figure").nth(1)
    box = plot.bounding_box()
    plot.click(position={"x": 0.7 * box["width"], "y": 0.4 * box["height"]})
    tab.page.wait_for_function("!location.search.includes('row=worst')")
    assert int(tab.setting("row")) in worst[1:]
    expect(tab.page.get_by_text(f"Why row {tab.setting('row')} got")).to_be_visible()

    tab.export("Report").save_as(tmp_path / "report.html")
    tab.page.goto((tmp_path / "report.html").as_uri())
    expect(tab.page.get_by_text("clearly better than giving every row")).to_be_visible()
    expect(tab.page.get_by_text("Importance of each column")).to_be_visible()


def test_models_appear_as_they_finish_and_are_no_result_until_all_have(tab, tmp_path):
    """Boosting 40 classes takes far longer than this test, so the pool never finishes."""
    rng = np.random.default_rng(0)
    codes = rng.integers(40, size=3000)
    table = pd.DataFrame(rng.normal(size=(40, 6))[codes] + rng.normal(size=(3000, 6)))
    table = table.add_prefix("x").assign(kind=[f"kind {code}" for code in codes])
    tab.open("data", plots=False)
    upload(tab, "kinds.csv", table.to_csv(index=False).encode())
    tab.wait_for(dataset="upload")
    tab.go_to("Blend")
    standings = tab.page.locator(".standings")
    pin = tab.page.get_by_role("button").filter(has_text="Pin")

    def expect_the_first_models():
        expect(standings.locator("tr.model", has_text="logistic: cautious")).to_be_visible()
        expect(standings.locator("tr.waiting", has_text="boosting: deep")).to_be_visible()
        expect(standings).to_contain_text("Provisional")
        expect(tab.page.locator(".number:visible")).to_have_count(0)
        expect(pin).to_be_disabled()

    expect_the_first_models()
    tab.click("Export")
    tab.page.get_by_role("menuitem", name="Tables as CSV").click()
    expect(tab.notices.first).to_contain_text("nothing was exported")

    tab.choose("voters", "Four textbook models")
    tab.wait_for_plots()
    expect(standings).to_have_count(0)
    table.to_csv(tmp_path / "kinds.csv", index=False)
    twin = BlendExplorer(tmp_path / "kinds.csv", voters="simple")
    np.testing.assert_allclose(
        tab.column("blend weights", "weight"), twin.model.weights_, atol=1e-6
    )

    tab.choose("voters", "The default pool")
    expect_the_first_models()
    assert tab.setting("voters") == "simple"
    tab.click("Cancel")
    expect(standings).to_have_count(0)
    expect(tab.page.locator(".number").first).to_be_visible()
    expect(pin).to_be_enabled()
