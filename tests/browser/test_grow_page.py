"""The Grow page in Chromium."""

from playwright.sync_api import expect

from explorer import GrowExplorer
from tests.pages.screen import headline


def test_the_slider_adds_voters_and_a_pin_sets_two_methods_side_by_side(tab):
    tab.open("grow", most_voters=20, n_voters=20)
    drawn = tab.column("voter points", "size")
    tab.page.locator(".noUi-handle").first.press("Home")
    tab.wait_for(n_voters=1)
    assert tab.numbers() == headline(GrowExplorer(most_voters=20, n_voters=1))
    assert (tab.column("voter points", "size") != drawn).any()

    tab.click("Pin")
    tab.choose("method", "AdaBoost")
    tab.wait_for(method="adaboost")
    expect(tab.page.get_by_text("Method: Bagging (now AdaBoost)")).to_be_visible()
    assert len(tab.column("pinned boundary", "x0")) > 0
    tab.choose("max_depth", "2")
    tab.wait_for(max_depth=2)

    tab.choose("dataset", "curve")
    tab.wait_for(dataset="curve")
    first = tab.column("ensemble curve", "y")
    tab.drag(1)
    assert (tab.column("ensemble curve", "y") != first).any()


def test_the_refits_can_be_cancelled(tab):
    tab.open("grow", most_voters=5, n_voters=5, n_refits=50, refit_voters=300)
    tab.go_to("Bias, variance and diversity")
    expect(tab.page.get_by_text("Refitting on sample")).to_be_visible()
    tab.click("Cancel")
    expect(tab.notices).to_contain_text("Cancelled")
    assert tab.setting("view") == "voters"
