"""Makes every picture in docs/images again, from the tutorials' own text and the dashboard.

python -m tests.tutorials.pictures [NAME ...]    # of a tutorial, or README; by default all
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import ROOT, Tab, launch, serving
from tests.browser.first_class import drag_to, room, wait_for_recording
from tests.browser.site import SiteTab
from tests.tutorials.tutorial import Tutorial

IMAGES = ROOT / "docs" / "images"
REHEARSED_ANSWERS = [1, 2, 3, 1, 1]


def keep(png: bytes, name: str) -> None:
    """With a palette, which makes the file about a third of the size."""
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(IMAGES / name, optimize=True)


def photograph(tab: Tab, name: str, height: int) -> None:
    """The top of the page, with the pointer out of the way."""
    tab.page.mouse.move(0, 0)
    tab.page.wait_for_timeout(1000)  # for fades, and for the last plot to be painted
    width = tab.page.viewport_size["width"]
    keep(tab.page.screenshot(clip={"x": 0, "y": 0, "width": width, "height": height}), name)


def table_to_decision(folder: Path) -> None:
    Tutorial("table-to-decision").follow(folder)
    for name in ("costs.png", "why.png"):
        keep((folder / name).read_bytes(), f"loans-{name}")


def own_idea(folder: Path) -> None:
    Tutorial("own-idea").follow(folder)
    for name in ("weights.png", "study.png"):
        keep((folder / name).read_bytes(), f"idea-{name}")


def first_class(folder: Path) -> None:
    command = Tutorial("first-class").commands()[0]
    with room(command, folder) as addresses, sync_playwright() as playwright:
        browser = launch(playwright)
        for answer in REHEARSED_ANSWERS:
            student = SiteTab(browser, addresses["For students"])
            student.page.goto(f"{student.url}#lesson=bagging&lesson_step=2")
            wait_for_recording(student, "One voter alone")
            student.answer(answer)
        drag_to(student, 30)
        photograph(student, "class-student.png", height=592)

        teacher = Tab(browser, addresses["For you alone"])
        teacher.page.goto(teacher.url)
        card = teacher.page.locator("section").filter(has_text="Average them")
        expect(card).to_contain_text(f"{len(REHEARSED_ANSWERS)} answered")
        card.get_by_role("button", name="Mark the right answer").click()
        box = card.bounding_box()
        photograph(teacher, "class-teacher.png", height=round(box["y"] + box["height"]) + 6)


def readme(folder: Path) -> None:
    with serving(folder / "log.txt") as (url, _), sync_playwright() as playwright:
        browser = launch(playwright)
        grow = Tab(browser, url).open("grow", method="adaboost", n_voters=12, noise=0.2)
        photograph(grow, "grow.png", height=735)
        vote = Tab(browser, url).open("vote")
        photograph(vote, "vote.png", height=750)


MAKERS = {
    "first-class": first_class,
    "table-to-decision": table_to_decision,
    "own-idea": own_idea,
    "README": readme,
}

if __name__ == "__main__":
    for page in sys.argv[1:] or MAKERS:
        with tempfile.TemporaryDirectory() as work:
            MAKERS[page](Path(work))
