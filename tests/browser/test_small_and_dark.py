from playwright.sync_api import expect

from explorer.pages.registry import PAGES
from tests.browser.driver import WHITE

_OUTSIDE = """(elements) => elements.filter((element) => {
    const {left, right, width} = element.getBoundingClientRect()
    return width && (left < 0 || right > innerWidth)
}).length"""


def test_every_page_fits_a_phone_and_follows_the_dark_theme(new_tab):
    tab = new_tab(width=390, height=800).open(theme="dark")
    for name in PAGES:
        tab.go_to(name.title())
        tab.wait_for(page=name, theme="dark")
        tab.wait_for_plots()
        parts = tab.page.locator(".number, .bk-events, [class*=setting-]")
        assert parts.evaluate_all(_OUTSIDE) == 0, name
        expect(tab.page.locator(".number").first, name).to_have_css("color", WHITE)
