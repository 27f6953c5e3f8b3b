"""Drives the published site in Chromium, for tests and benchmarks."""

import html
import re
from itertools import product

from explorer.teaching.site.grid import axes_of
from explorer.teaching.site.recorder import wait_for, walk
from tests.browser.driver import Tab

_SET_AND_TIME = """async (input, at) => {
    const start = performance.now(), board = document.querySelector("#board")
    if (input.type == "checkbox") input.checked = at == 1
    else if (input.type == "range") input.value = at
    else input.selectedIndex = at
    for (const kind of ["input", "change"]) input.dispatchEvent(new Event(kind))
    do await new Promise(requestAnimationFrame); while (board.ariaBusy == "true")
    await new Promise((painted) => setTimeout(painted))
    return performance.now() - start
}"""


class SiteTab(Tab):
    def open(self, lesson=None, step=1):
        self.page.goto(f"{self.url}#lesson={lesson}&lesson_step={step}" if lesson else self.url)
        self.page.wait_for_function(
            "([name, step]) => place && (!name || place.lesson == name && place.step == step)",
            arg=[lesson, step],
        )
        return self.wait_for_plots()

    def wait_for_plots(self):
        self.page.locator("#board[aria-busy=false]").wait_for()
        self.page.wait_for_function("Bokeh.documents.at(-1)?.is_idle")
        self.settle()
        return self

    def answer(self, number):
        self.page.locator("#options button").nth(number - 1).click()
        self.wait_for_plots()

    def forward(self):
        self.page.locator("#forward").click()
        self.settle()
        self.wait_for_plots()

    def set(self, setting, at):
        """Choose a control's value by its place. Returns the milliseconds until it is painted."""
        return self.control(setting).locator("input, select").evaluate(_SET_AND_TIME, at)

    def numbers(self):
        """The headline numbers by label, without a pinned row, whose labels may differ."""
        tiles = self.page.locator(".numbers").first.locator(".number")
        pairs = "(all) => all.map((t) => [t.children[0].textContent, t.children[1].textContent])"
        return dict(tiles.evaluate_all(pairs))

    def plots(self):
        return self.page.locator(".bk-clearfix > h3").filter(visible=True).all_inner_texts()


def numbers_on(board, frame=None):
    """As `Tab.numbers`, from a board in Python."""
    if frame is not None:
        board.frames.release(frame)
    text = board.frames.text_of(board.headline) if board.frames else board.headline.text
    pairs = re.findall(r'class="label">(.*?)</span><span class="value">(.*?)</span>', text)
    return {html.unescape(label): html.unescape(value) for label, value in pairs}


def assert_step_equals_live(tab, name, lesson, number, on_stage=lambda stage: None):
    """Walk a step on the site and on a live page side by side. Returns the controls' delays."""
    delays = []
    for page in walk(name, lesson, number):
        live, step = page.live, page.step
        if page.lesson_stage == "try":
            tab.page.evaluate("enter('try')") if not step.options else tab.answer(step.answer)
        elif page.lesson_stage == "explain":
            tab.forward()
        assert tab.page.locator("#text h2").inner_text() == step.title
        _assert_same(tab, live)
        on_stage(page.lesson_stage)
        axes, start = axes_of(live, step, page.stage), live.values()
        opening = [[*axis.labels].index(live.to_text(axis.name)) for axis in axes]
        grid = list(product(*(range(len(axis.labels)) for axis in axes)))
        if axes and page.lesson_stage == "try":
            for places in [*grid, opening]:
                for axis, at in zip(axes, places, strict=True):
                    live.set_from_text(axis.name, [*axis.labels][at])
                    delays.append(tab.set(axis.name, at))
                _assert_same(tab, live)
            live.param.update(start)
            wait_for(live)
        if page.lesson_stage == "explain" and (board := live.boards[0]).frames:
            tab.page.locator(".noUi-handle").first.press("Home")
            tab.settle()
            assert tab.numbers() == numbers_on(board, 0)
    return delays


def _assert_same(tab, live):
    wait_for(live)
    assert tab.alert.all_inner_texts() == [live.error] * bool(live.error)
    if not live.error:
        (board,) = live.boards
        assert tab.numbers() == numbers_on(board), live.values()
        assert tab.plots() == [card.title for card in board.arranged if card.root.visible]
