import random

import pytest
from playwright.sync_api import expect

from explorer.app.pages.registry import page_class
from tests.app import walk
from tests.app.screen import headline


def test_a_walk_over_the_pages_shows_what_python_computes(tab):
    rng = random.Random(walk.SEED)
    tab.open()
    for name in walk.PAGES:
        tab.go_to(name.title())
        tab.wait_for(page=name)
        for _ in range(walk.steps(1)):
            twin = reopen(tab, name)
            lists = [n for n in (*twin.essential, "view") if n in twin.names() and twin.offers(n)]
            setting = rng.choice([n for n in lists if twin.choices(n)])
            label, value = rng.choice(list(twin.choices(setting).items()))
            before = twin.values()
            twin.apply({setting: str(value)})
            if not (expected := headline(twin)) or twin.values() == before:
                continue  # a refused setting has no numbers to compare
            if setting == "view":
                tab.go_to(label)
            else:
                tab.choose(setting, label)
            tab.wait_for(**{setting: value})
            for number, text in expected.items():
                tile = tab.page.locator(".number").filter(has_text=number).filter(has_text=text)
                expect(tile.first).to_be_visible()


def reopen(tab, name):
    values = tab.page.evaluate("Object.fromEntries(new URLSearchParams(location.search))")
    page = page_class(name)()
    if complaints := page.open_link({k: v for k, v in values.items() if k not in ("v", "page")}):
        pytest.fail(str(complaints))
    return page
