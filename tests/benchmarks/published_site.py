"""Publishes every built-in lesson, and walks the site in Chromium beside the live pages.

    python -m tests.benchmarks.published_site [FOLDER] [--only NAME] [--screenshots FOLDER]

The site is opened from its file, and any request to a network fails the run. A step that FOLDER
already holds is not recorded again.
"""

import argparse
import gzip
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from explorer.teaching.lessons.library import load_library
from explorer.teaching.site.folder import Site
from tests.browser.driver import launch
from tests.browser.site import SiteTab, assert_step_equals_live


class TimedTab(SiteTab):
    """Also takes the CPU time of the page's thread, which a busy machine changes little."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._tools = self.context.new_cdp_session(self.page)
        self._tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def set(self, setting, at):
        before = self._cpu()
        return super().set(setting, at), self._cpu() - before

    def _cpu(self):
        metrics = self._tools.send("Performance.getMetrics")["metrics"]
        return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")


def walk_site(site, browser, screenshots):
    tab, loaded, delays = TimedTab(browser, (site.folder / "index.html").as_uri()), set(), []
    tab.page.on("request", lambda request: loaded.add(request.url.rpartition("/")[2]))
    first_lesson, recording = None, 0.0
    for name, lesson in site.lessons.items():
        for number in range(1, len(lesson.steps) + 1):
            # One step at a time, so that the live page finds the results still in memory.
            started = time.process_time()
            if (name, number) in site.unrecorded():
                site.record(name, number)
            recording += time.process_time() - started

            def photograph(stage, label=f"{name}-{number}"):
                if screenshots:
                    tab.page.screenshot(path=screenshots / f"{label}-{stage}.png")

            own = assert_step_equals_live(tab.open(name, number), name, lesson, number, photograph)
            slowest = f"slowest of {len(own)} moves {max(own)[0]:.0f} ms" if own else "no control"
            print(f"{name}, step {number}: equal to the live page; {slowest}", flush=True)
            delays += own
        first_lesson = first_lesson or set(loaded)
    assert tab.external == tab.errors == [], tab.external + tab.errors
    return first_lesson, delays, recording


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", action="append")
    parser.add_argument("--screenshots", type=Path)
    options = parser.parse_args()
    lessons = load_library().lessons
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = (options.folder or Path(scratch)).resolve()
        site = Site(folder, {name: lessons[name] for name in options.only or lessons})
        site.write_pages()
        first_lesson, delays, recording = walk_site(site, launch(playwright), options.screenshots)
        files = [folder / "index.html", *site.files()]
        first = [path for path in files if path.name in first_lesson | {"index.html"}]
        compressed = sum(len(gzip.compress(path.read_bytes(), 6)) for path in first)
        print(f"Recording: {recording:.0f} s of CPU")
        print(f"First lesson, compressed: {compressed / 1e6:.2f} MB")
        print(f"Whole site: {sum(path.stat().st_size for path in files) / 1e6:.1f} MB")
        for what, times in zip(("until painted", "CPU"), np.transpose(delays), strict=False):
            median, most, worst = np.percentile(times, [50, 95, 100])
            print(f"A move, {what}: median {median:.0f} ms, 95% {most:.0f}, worst {worst:.0f}")


if __name__ == "__main__":
    main()
