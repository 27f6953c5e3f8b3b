from explorer.app.pages.registry import PAGES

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
        colour = tab.page.locator(".number").first.evaluate("(e) => getComputedStyle(e).color")
        assert "255, 255, 255" in colour, name
