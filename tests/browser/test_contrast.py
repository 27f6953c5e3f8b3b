"""All text can be read after the theme is switched, whichever theme the page opened in."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from explorer.pages.registry import PAGES

LEAST = 4.5
both_directions = pytest.mark.parametrize("opened_in", ["default", "dark"])


class Reader:
    """Measures the text of a tab in both themes, and keeps what is too faint."""

    def __init__(self, tab):
        self.tab, self.faint, self.measured = tab, {}, []
        tab.context.add_init_script(path=Path(__file__).with_name("contrast.js"))

    def read(self, place):
        for _ in range(10):  # the controls follow the switch a few frames behind the page
            self.tab.settle()
            self.tab.page.evaluate(_END_TRANSITIONS)
            texts = self.tab.page.evaluate("contrasts()")
            if min(text["ratio"] for text in texts) >= LEAST:
                break
        self.measured += texts
        theme = self.tab.setting("theme") or "light"
        for text in texts:
            if text["ratio"] < LEAST:
                self.faint[place, theme, text["text"]] = round(text["ratio"], 2)

    def switch(self):
        was_dark = self.tab.setting("theme") == "dark"
        self.tab.page.get_by_role("button", name="Toggle theme").click()
        self.tab.page.wait_for_function(
            "(was) => location.search.includes('theme=dark') != was", arg=was_dark
        )
        expect(self.tab.page.locator(".mui-dark" if was_dark else ".mui-light")).to_have_count(0)

    def read_in_both(self, place, reveal=lambda: None, dismiss=lambda: None):
        for step in (self.switch, lambda: None):
            reveal()
            self.read(place)
            dismiss()
            step()

    def assert_readable(self, *expected):
        assert not self.faint, "\n".join(f"{ratio} {key}" for key, ratio in self.faint.items())
        for words in expected:
            assert any(words in text["text"] for text in self.measured), words


_END_TRANSITIONS = """() => {
    const end = (root) => {
        for (const each of root.getAnimations()) if (each instanceof CSSTransition) each.finish()
        for (const {shadowRoot} of root.querySelectorAll("*")) if (shadowRoot) end(shadowRoot)
    }
    end(document)
}"""

_PLOTS_GROUNDS = """[...Bokeh.documents.at(-1).all_models]
    .filter((model) => model.type == "Figure").map((plot) => plot.border_fill_color)"""


def wait_for_result(tab):
    tab.wait_for_plots()
    expect(tab.page.locator(".stale")).to_have_count(0)


@both_directions
def test_every_view_of_every_page(tab, opened_in):
    reader = Reader(tab)
    tab.open(theme=opened_in)
    for page in PAGES:
        tab.go_to(page.title())
        tab.wait_for(page=page)
        wait_for_result(tab)
        reader.read_in_both(page)
        # Each view is read in both themes. The theme of arrival only decides what is inherited.
        views = tab.page.locator(".views [role=tab]").filter(visible=True).all_text_contents()
        for label in views[1:] if opened_in == "default" else ():
            before = tab.setting("view")
            tab.go_to(label)
            tab.page.wait_for_function(
                "(view) => new URLSearchParams(location.search).get('view') != view", arg=before
            )
            wait_for_result(tab)
            reader.read_in_both(f"{page}: {label}")
    reader.assert_readable("✓ guarantee", "Average rank", "Predict:", "signed weight")


@both_directions
def test_menus_tooltips_notices_and_a_lessons_stages(tab, opened_in):
    reader, page = Reader(tab), tab.page
    tab.open(theme=opened_in, no_such_setting=1)
    tab.click("Pin")
    page.get_by_role("button", name="More settings").click()
    tab.type("mu", "many")
    expect(tab.alert).to_be_visible()
    reader.read_in_both("notices")

    def opening(target, appears, act="click"):
        def reveal():
            getattr(target, act)()
            appears.first.wait_for()

        return reveal

    def escape():
        page.keyboard.press("Escape")
        expect(page.get_by_role("menuitem")).to_have_count(0)

    items = page.get_by_role("menuitem")
    lists = {
        "list": tab.control("prior").get_by_role("combobox"),
        "menu": page.get_by_text("Export"),
    }
    for name, target in lists.items():
        reader.read_in_both(name, opening(target, items), escape)
    hovered = {
        "button": (page.get_by_text("Reset", exact=True), page.get_by_role("tooltip")),
        "number": (page.locator(".number").first, page.locator(".why")),
        "plot": (page.locator(".bk-events").first, page.locator(".bk-tooltip-content")),
    }
    for name, (target, tip) in hovered.items():
        reader.read_in_both(f"tooltip of a {name}", opening(target, tip, "hover"))

    tab.choose("voters", "Trees")
    page.get_by_text("pinned, below").wait_for()
    wait_for_result(tab)
    assert len(set(page.evaluate(_PLOTS_GROUNDS))) == 1
    reader.read_in_both("a pinned plot")

    tab.choose("dataset", "Draw your own")
    tab.wait_for(dataset="drawing")
    wait_for_result(tab)
    reader.read_in_both("drawing")

    tab.go_to("Lessons")
    page.locator(".lesson-options button").first.click()
    tab.wait_for(lesson_stage="try")
    reader.read_in_both("try")
    page.locator(".lesson-forward button").click()
    tab.wait_for(lesson_stage="explain")
    reader.read_in_both("explain")
    reader.assert_readable(
        "Part of this link", "Pinned", "Python code", "Try:", "Answer:", "pinned: voter", "prior:"
    )


@both_directions
def test_the_progress_of_a_long_run(tab, opened_in):
    reader = Reader(tab)
    tab.open("guarantees", plots=False, theme=opened_in, view="samples", draws=300, draw_size=500)
    tab.page.get_by_role("button", name="Cancel").wait_for()
    tab.page.get_by_label("Toggle theme").click()
    expect(tab.page.locator(".mui-dark" if opened_in == "dark" else ".mui-light")).to_have_count(0)
    reader.read("progress")
    tab.click("Cancel")
    reader.assert_readable("Cancel", "Sample ")


@both_directions
def test_the_title_of_a_saved_image(tab, opened_in):
    reader = Reader(tab)
    tab.open("prior", theme=opened_in)
    reader.switch()
    reader.read("prior")
    image = Image.open(tab.export("Plots as images").path()).convert("RGB")
    title = np.asarray(image)[:66, :150] / 255  # its first word, at three pixels to one
    linear = np.where(title <= 0.04045, title / 12.92, ((title + 0.055) / 1.055) ** 2.4)
    levels = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    assert levels.max() / levels.min() >= LEAST
    assert (np.median(levels) > 0.5) == (opened_in == "dark")
