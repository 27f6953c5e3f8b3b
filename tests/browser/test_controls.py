"""What all pages share: fields, tooltips, tabs, the theme, stale plots and the keyboard."""

from playwright.sync_api import expect

from explorer.pages.registry import PAGES
from tests.browser.driver import WHITE


def nameless_tab_stops(tab):
    session = tab.context.new_cdp_session(tab.page)
    found = []
    for node in session.send("Accessibility.getFullAXTree")["nodes"]:
        traits = {p["name"]: p["value"].get("value") for p in node.get("properties", [])}
        if traits.get("focusable") and not node.get("name", {}).get("value", "").strip():
            element = session.send("DOM.describeNode", {"backendNodeId": node["backendDOMNodeId"]})
            pairs = element["node"].get("attributes", [])
            attributes = dict(zip(pairs[::2], pairs[1::2], strict=True))
            if attributes.get("tabindex") != "-1":
                found.append((element["node"]["localName"], attributes.get("class")))
    return found


def retype(tab, setting, text):
    tab.control(setting).locator("input").focus()
    tab.page.keyboard.press("Control+a")
    tab.page.keyboard.type(text)
    tab.page.keyboard.press("Enter")


def test_every_tab_stop_has_a_name(tab):
    tab.open("prior")
    nameless = {}
    for name in PAGES:
        before = tab.page.locator(".number").first.element_handle()
        tab.go_to(name.title())
        before.wait_for_element_state("hidden")
        tab.wait_for(page=name)
        tab.wait_for_plots()
        for more in tab.page.get_by_role("button", name="More settings").all():
            more.click()
            tab.page.get_by_text("expand_less").wait_for()
            tab.settle()
        nameless[name] = nameless_tab_stops(tab)
    assert nameless == {name: [] for name in PAGES}
    tab.page.evaluate("document.body.append(document.createElement('button'))")
    assert nameless_tab_stops(tab) == [("button", None)]


def test_fields_tooltip_pin_and_theme(tab):
    tab.open("prior")
    for text, m in [("12345", 12345), ("77", 77), ("1,000,000", 10**6)]:
        retype(tab, "m", text)
        tab.wait_for(m=m)
    retype(tab, "m", "1")
    expect(tab.alert).to_contain_text("“Training rows m” cannot be '1'")

    tab.page.get_by_text("Pin", exact=True).hover()
    assert tab.page.get_by_role("tooltip").bounding_box()["width"] > 200
    tab.click("Pin")
    retype(tab, "m", "50")
    caption = tab.page.get_by_text("Training rows m: 1000000 (now 50)")
    expect(caption).to_be_visible()
    tab.go_to("Data")
    tab.wait_for(page="data")
    tab.go_to("Prior")
    expect(caption).to_be_visible()
    assert tab.column("pinned prior", "k")[-1] == 10**6

    tab.page.get_by_label("Toggle theme").click()
    tab.wait_for(theme="dark")
    tab.page.reload()
    expect(tab.page.locator(".number").first).to_have_css("color", WHITE)


def test_a_decimal_comma_a_sealed_pin_and_stale_plots(tab):
    tab.open("guarantees", dataset="moons", n_samples=100, voters="knn")
    retype(tab, "delta", "0,1")
    tab.wait_for(delta=0.1)
    tab.click("Pin")
    sealed = tab.page.locator(".number .value").get_by_text("sealed")
    expect(tab.page.get_by_text("Pinned, and")).to_be_visible()
    tab.control("sealed").locator("input").click()
    expect(sealed).to_have_count(2)

    retype(tab, "n_prototypes", "2000")
    expect(tab.alert).to_contain_text("“Prototypes”")
    expect(tab.page.locator(".stage")).to_have_css("opacity", "0.4")
    handle = tab.page.locator(".noUi-handle")
    position, track = handle.get_attribute("aria-valuenow"), tab.page.locator(".noUi-base")
    track.click(position={"x": 20, "y": 3}, force=True)
    tab.settle()
    assert handle.get_attribute("aria-valuenow") == position


def test_tabs_and_tables_show_that_they_scroll_on_a_phone(new_tab):
    tab = new_tab(width=390, height=800).open("vote", dataset="moons", n_samples=60)
    for strip in (".pages", ".views"):
        expect(tab.page.locator(f"{strip} .MuiTabs-scrollButtons").last).to_be_visible()
    tab.go_to("Data")
    tab.wait_for(page="data")
    hint = """(table) => [
        table.scrollWidth > table.clientWidth, getComputedStyle(table, "::before").height != "0px"
    ]"""
    tab.choose("dataset", "sonar")
    tab.wait_for(dataset="sonar")
    assert tab.page.locator(".scroll.preview").evaluate(hint) == [True, True]
    tab.choose("dataset", "moons")
    tab.wait_for(dataset="moons")
    assert tab.page.locator(".scroll.preview").evaluate(hint) == [False, False]
