"""A random walk over every page. After each step, all that is on screen describes one result."""

import random

import panel_material_ui as pmui
import pytest

from explorer.pages.data.board import overview_html
from explorer.pages.registry import PAGES
from tests.pages import walk
from tests.pages.screen import headline
from tests.pages.visit import Visit

INTERRUPTIONS = ("cancel", "cancel", "change", "view", "drag", "pin", "trip", "reload")


class Walker:
    """Each step is a method. It may leave a job running, and asserts what it must not change."""

    def __init__(self, home, rng):
        self.home, self.rng = home, rng
        self.visit = Visit(f"?page={home}&{walk.STARTS[home]}")
        self.file = None

    def change(self):
        page, view = self.visit.page, getattr(self.visit.page, "view", None)
        if any(map(page.offers, page.names())) and (change := walk.quick_change(page, self.rng)):
            self.visit.set(*change)
            if change[0] == "dataset" and "mu" in dict(page.key) and page.view == view:
                assert isinstance(page.mu, str), "μ went on to another table"

    def view(self):
        if self.visit.tabs:
            views = self.visit.page.choices("view").values()
            self.visit.set("view", self.rng.choice([v for v in views if v not in walk.SLOW_VIEWS]))

    def drag(self):
        if self.visit.board and self.visit.board.frames and self.visit.page.failure is None:
            self.visit.drag(self.rng.random())

    def cancel(self):
        visit = self.visit
        if not visit.page.runner.busy:
            return
        had_result = visit.page.shown is not None
        # After a view has failed, the link names that view, and the last result is another's.
        before = had_result and visit.page.link_values(visit.page.shown.settings)
        visit.cancel()
        if had_result:
            assert visit.page.link == before, "Cancel changed the result"
        else:
            assert visit.button("Run"), "Cancel left no way on"
            visit.click("Run")

    def second_thoughts(self):
        self.drag()
        self.visit.wait()
        self.change()
        self.cancel()

    def pin(self):
        visit = self.visit
        button = visit.button("Pin") or visit.button("Unpin")
        if button and not button.disabled:
            pins = button.label == "Pin" and visit.page.is_settled()
            visit.click(button.label)
            assert not pins or visit.pinned_numbers() == visit.numbers()

    def theme(self):
        self.visit.do(setattr, self.visit.shell, "dark_theme", not self.visit.shell.dark_theme)

    def trip(self):
        """Look at another page, and return."""
        visit = self.visit
        before, pinned = visit.page.link_values(), visit.pinned_numbers()
        was_settled = self.home != "data" and visit.page.is_settled()
        visit.go_to(self.rng.choice([name for name in PAGES if name != self.home]))
        visit.go_to(self.home)
        assert whole_numbers(visit.page.link_values()) == whole_numbers(before), "a setting is lost"
        assert not was_settled or visit.wait().pinned_numbers() == pinned, "the pin was lost"

    def elsewhere(self):
        """Change something on another page, and return before or after its result."""
        visit, home = self.visit, self.home
        self.home = self.rng.choice([name for name in ("prior", "data", "vote") if name != home])
        visit.go_to(self.home)
        self.change()
        if self.rng.random() < 0.5:
            check(visit.wait())
        self.home = home
        visit.go_to(home)

    def upload(self):
        task = getattr(self.visit.page, "task", None) or self.rng.choice(walk.TASKS)
        self.file = walk.awkward_frame(task, self.rng)
        self.visit.upload("mine.csv", self.file).go_to(self.home)

    def reload(self):
        visit = self.visit
        before, has_result = visit.link, visit.numbers() and not visit.page.runner.busy
        visit.open(visit.dashboard.link)
        if "file" in before:
            visit.wait().upload("mine.csv", self.file).go_to(self.home)
        if has_result:
            assert whole_numbers(visit.wait().link) == whole_numbers(before), "a reload differs"

    def export(self):
        page = self.visit.page
        if self.home != "data" and page.is_settled():
            exported = []
            self.visit.do(page.when_current, lambda: exported.append(page.shown), pytest.fail)
            self.visit.wait()
            (shown,) = exported
            assert shown.view.program(shown.settings, shown.result) == self.visit.afresh().code()

    def onward(self):
        if self.home == "lessons":
            self.visit.do(self.visit.dashboard.current.forward)
        else:
            self.change()


def whole_numbers(link):
    """A link may write 0 as 0.0."""
    return {name: text.removesuffix(".0") for name, text in link.items()}


def check(visit):
    page, link, numbers = visit.page, visit.link, visit.numbers()
    assert list(PAGES)[visit.shell.header[0].active] == visit.dashboard.page
    assert numbers or page.error or page.notices, "the page is blank, and does not say why"
    if visit.tabs:
        assert list(page.choices("view").values())[visit.tabs.active] == link["view"]
    if not page.error:  # a refused value stays in its control, beside the reason
        for name, widget in visit.controls().items():
            check_control(page, name, widget, link)
    if not numbers:
        return
    fresh = visit.afresh()
    if visit.dashboard.page == "data":
        assert numbers == overview_html(fresh.shown)
    else:
        assert (numbers, type(visit.board)) == (headline(fresh), type(fresh.boards[-1]))
        about_mu = [[text for text in each.notices if "μ" in text] for each in (page, fresh)]
        assert about_mu[0] == about_mu[1]
        assert (visit.pinned_numbers() is None) == (visit.button("Unpin") is None)


def check_control(page, name, widget, link):
    if name not in link:  # the link of the Data page leaves out a file that is still wanted
        return
    text = ",".join(widget.value) if isinstance(widget.value, list) else str(widget.value)
    try:
        assert float(text) == pytest.approx(float(link[name]), rel=1e-5), name
    except ValueError:
        assert text.lower() == link[name].lower(), name
    if isinstance(widget, pmui.Select):
        assert widget.value in page.choices(name).values(), f"{name} shows an unoffered value"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("home", PAGES)
@pytest.mark.slow
def test_controls_tab_link_and_numbers_describe_one_fresh_result(home):
    rng = random.Random(f"{walk.SEED} {home}")
    walker, taken, steps = Walker(home, rng), [], []
    for _ in range(walk.steps(5)):
        if not steps:
            steps = ["change", "change", "change", "drag", "drag", "view", "onward", "pin"]
            steps += ["theme", "trip", "elsewhere", "upload", "reload", "export"]
            steps += ["second_thoughts"] * 2
            rng.shuffle(steps)
        try:
            if not taken and rng.random() < 0.7:
                walker.visit.wait()
            taken.append(steps.pop())
            getattr(walker, taken[-1])()
            while walker.visit.page.runner.busy and rng.random() < 0.5:
                taken.append(f"in mid-run: {(name := rng.choice(INTERRUPTIONS))}")
                getattr(walker, name)()
            check(walker.visit.wait())
        except AssertionError as error:
            error.add_note(f"After {taken[-6:]}, at {walker.visit.dashboard.link}")
            raise
