"""A random walk in the browser. The longer ones are in `tests/pages/framework`."""

import random
import time
from contextlib import suppress
from functools import lru_cache
from urllib.parse import parse_qsl

from playwright.sync_api import TimeoutError as NotThere

from explorer.pages.registry import PAGES, page_class
from explorer.pages.runtime.links import read_link
from tests.browser.driver import TIMEOUT
from tests.pages import walk
from tests.pages.screen import headline
from tests.pages.visit import studies_in_this_process


def reopen(address):
    """The page that the address opens in this process, which shares no cache with the server."""
    link = read_link(address)
    page = page_class(link.page)()
    assert page.open_link(link.values) == []
    with studies_in_this_process():
        page.__panel__()
    return link.page, getattr(page, "live", page)


_reopened = lru_cache(1)(reopen)  # for looking at, not for changing


def disagreement(tab, home):
    """What is on screen that the address does not describe; None if there is nothing."""
    name, twin = _reopened(tab.page.url)
    selected = tab.page.locator("[role=tab][aria-selected=true]:visible").all_text_contents()
    views = [twin.in_words("view")] if "view" in twin.names() and twin.offers("view") else []
    if [name, *selected] != [home, home.title(), *views]:
        return name, selected
    for setting in twin.essential:
        menu = tab.control(setting).get_by_role("combobox")
        is_a_menu = twin.offers(setting) and twin.choices(setting)
        if is_a_menu and menu.all_inner_texts() != [twin.in_words(setting)]:
            return setting, menu.all_inner_texts()
    if "mu" in twin.essential and twin.offers("mu"):
        mu = twin.mu if isinstance(twin.mu, str) else f"{twin.mu:.6g}"
        if tab.control("mu").locator("input").input_value() != mu:
            return "mu", mu
    if name == "data":
        return None if tab.page.locator("h2", has_text=twin.shown.name).count() else twin.shown.name
    numbers, expected = tab.numbers(), headline(twin)
    return None if numbers.items() >= expected.items() else (numbers, expected)


def wait_for_numbers(tab):
    tab.page.locator(".number").first.wait_for(state="attached")  # a lesson may hide them all
    tab.page.wait_for_function("Bokeh.documents.at(-1).is_idle")


def check(tab, home, taken):
    deadline = time.monotonic() + TIMEOUT / 1000
    while problem := disagreement(tab, home):
        assert time.monotonic() < deadline, f"{problem} after {taken} at {tab.page.url}"
        tab.page.wait_for_timeout(300)


def choose(tab, home, rng):
    """An entry of a menu, or a view, that has a result."""
    _, twin = reopen(tab.page.url)
    for _ in range(20 * any(map(twin.offers, twin.names()))):
        name, value = walk.quick_change(twin, rng)
        if name in (*twin.essential, "view") and (menu := twin.choices(name)):
            label = next(label for label, option in menu.items() if option == value)
            with studies_in_this_process():
                twin.set_from_text(name, str(value))
            if not twin.error:
                tab.go_to(label) if name == "view" else tab.choose(name, label)
            return


def drag(tab, home, rng):
    if tab.page.locator(".noUi-handle:visible").count():
        tab.drag(rng.random())


def choose_and_cancel(tab, home, rng):
    drag(tab, home, rng)
    check(tab, home, "a drag")
    choose(tab, home, rng)
    with suppress(NotThere):  # the result came first
        tab.page.get_by_role("button", name="Cancel").click(timeout=700)


def choose_and_leave(tab, home, rng):
    choose(tab, home, rng)
    other = rng.choice([name for name in ("prior", "data") if name != home])
    tab.go_to(other.title())
    tab.wait_for(page=other)
    tab.go_to(home.title())


def pin(tab, home, rng):
    for button in tab.page.get_by_role("button").get_by_text("Pin", exact=True).all():
        button.click()
    choose(tab, home, rng)


def theme(tab, home, rng):
    tab.page.get_by_label("Toggle theme").click()


def reload(tab, home, rng):
    drag(tab, home, rng)
    check(tab, home, "a drag")
    tab.page.reload()
    wait_for_numbers(tab)


def test_controls_tab_address_and_numbers_describe_one_fresh_result(tab):
    rng, steps = random.Random(walk.SEED), []
    for home in PAGES:
        tab.open(home, plots=False, **dict(parse_qsl(walk.STARTS[home])))
        wait_for_numbers(tab)
        taken = []
        for _ in range(walk.steps(1)):
            if not steps:
                steps = [choose, drag, choose_and_cancel, choose_and_leave, pin, theme, reload]
                rng.shuffle(steps)
            taken.append(steps[-1].__name__)
            steps.pop()(tab, home, rng)
            check(tab, home, taken)
