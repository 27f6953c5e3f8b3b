from numpy.testing import assert_allclose
from playwright.sync_api import expect

from explorer.pages.guarantees.compute.curves import run_guarantees
from explorer.pages.guarantees.settings import GuaranteeSettings


def row(tab, key):
    return tab.page.locator(f"tbody[data-id={key}]")


def test_sentence_plots_and_verdicts_follow_the_settings(tab):
    settings = {"dataset": "breast", "voters": "knn", "n_voters": 20}
    result = run_guarantees(GuaranteeSettings(**settings))
    tandem = result.current.bounds["tandem"]
    tab.open("guarantees", **settings)
    lead = tab.page.locator("p[data-id=guarantee]")
    risk = f"{result.current.risk[result.index]:.1%}"
    expect(lead).to_have_text(f"With 95% confidence, at most {risk} of new rows are wrong.")
    assert_allclose(tab.column("against mu", "tandem"), tandem.value, rtol=1e-6)
    by_share = [split.risk[result.index] for split in result.splits]
    assert_allclose(tab.column("cost", "guarantee"), by_share, rtol=1e-6)
    expect(row(tab, "tightest")).to_contain_text("5 chances to be unlucky")
    expect(row(tab, "tandem")).to_contain_text("✓ guarantee")

    formula = row(tab, "tandem").locator(".formula")
    expect(formula).to_be_hidden()
    tab.page.get_by_role("button", name="Formulas and sources").click()
    tab.page.locator(".noUi-handle").first.scroll_into_view_if_needed()
    tab.drag(0.0)
    tab.wait_for(mu=float(result.current.mus[0]))
    expect(formula).to_be_visible()
    expect(formula).to_contain_text(f"4·kl⁺({tandem.terms['e'][0]:.4f}")
    expect(row(tab, "tandem")).to_contain_text("vacuoussays nothing")
    expect(row(tab, "theorem_2").locator(".formula")).to_contain_text("max(0, ")
    by_size = [sample.test_error[0] for sample in result.samples]
    assert_allclose(tab.column("against m", "test_error"), by_size, rtol=1e-6)

    tab.choose("certified", "No rows kept apart")
    tab.wait_for(certified="false")
    assert tab.numbers()["Guaranteed risk"] == "No guarantee"
    expect(lead).to_contain_text("Nothing is guaranteed.")
    expect(row(tab, "first_order")).to_contain_text("✗ no guarantee")

    tab.control("sealed").locator("input").click()
    tab.wait_for(sealed="true")
    assert tab.numbers()["Test error"] == "sealed"
    expect(tab.notices).to_contain_text("have seen a test error")


def test_each_figure_on_many_classes_says_what_it_is_about(tab):
    tab.open("guarantees", dataset="iris", voters="knn", quoted="classic", draws=3, draw_size=60)
    test_error = tab.page.locator(".number[data-id=test_error]")
    expect(test_error.locator(".scope")).to_have_text("setosa against the rest")

    tab.choose("certified", "Hold some out")
    tab.wait_for(certified="holdout")
    expect(test_error.locator(".scope")).to_have_text("all classes")
    assert tab.numbers()["Test error"] != "0.0%"

    tab.go_to("Many samples")
    tab.wait_for(view="samples")
    tab.wait_for_plots()
    assert tab.numbers()["Guarantee fails"] == "0 of 3"
    assert len(tab.column("guarantee points", "risk")) == 3


def test_a_lesson_step_shows_only_what_its_text_introduces(tab):
    tab.open("lessons", plots=False, lesson="guarantees", lesson_step=4)
    tiles = tab.page.locator(".number .label").filter(visible=True)
    expect(tiles).to_have_text(["Guaranteed risk", "Test error"])
    key = tab.page.locator(".mark > span").filter(visible=True)
    expect(key).to_have_text(["Guarantee", "Test error", "this μ"])
