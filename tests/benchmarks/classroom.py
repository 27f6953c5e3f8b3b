"""Thirty visitors change settings for three minutes, while one runs a study and one uploads.

With --own-seeds each has a split of their own, so that no computation can be shared.
With --churn, 200 visitors come and go instead, and the server's memory is measured.
"""

import argparse
import asyncio
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from explorer import list_datasets
from explorer.datasets.catalogue import CATALOGUE
from tests.benchmarks.visitor import Visitor
from tests.browser.driver import Tab, launch, serving

TABLES = {
    page: [name for name in list_datasets(task) if not CATALOGUE[name].options]
    for page, task in [("vote", "classification"), ("graph", "regression")]
}
CHOICES = {
    "vote": {"dataset": TABLES["vote"], "prior": ["auto", "uniform", "power"]},
    "graph": {
        "dataset": TABLES["graph"],
        "permutation": ["identity", "random", "correlated", "decorrelated", "swaps"],
    },
}


def megabytes(server):
    return server.memory_info().rss / 2**20


async def student(url, number, arguments, delays):
    """Two in three are on the Vote page. Returns whether their address held only their choices."""
    rng = random.Random(number)
    page, seed = "graph" if number % 3 == 2 else "vote", number if arguments.own_seeds else 0
    await asyncio.sleep(rng.uniform(0, 20))
    start = time.monotonic()
    visitor = await Visitor(url).open(page=page, seed=seed)
    arguments.arrivals.append(time.monotonic() - start)
    await asyncio.sleep(max(0, arguments.start + rng.uniform(0, 5) - time.monotonic()))
    mine = {"seed": str(seed)}
    while time.monotonic() < arguments.start + arguments.seconds and not visitor.dropped:
        setting = rng.choice(list(CHOICES[page]))
        value = rng.choice([v for v in CHOICES[page][setting] if v != visitor.address[setting]])
        delays.append(await visitor.change(setting, value, value))
        mine[setting] = value
        await asyncio.sleep(max(0.5, rng.uniform(3, 7) - delays[-1]))
    visitor.leave()
    return visitor.dropped, mine.items() <= visitor.address.items()


def heavy_users(url, folder, arguments):
    """These two use a real browser, which takes its share of the same cores."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(170_000, 20)).round(4)).add_prefix("x")
    table.assign(y=np.where(table.x0 + table.x1**2 > 1, "a", "b")).to_csv(
        path := folder / "big.csv", index=False
    )
    with sync_playwright() as playwright:
        browser = launch(playwright)
        uploader = Tab(browser, url).open("data", plots=False)
        time.sleep(max(0, arguments.start - 5 - time.monotonic()))
        Tab(browser, url).open("compare", plots=False, **arguments.study)
        time.sleep(arguments.seconds / 3)
        start = time.monotonic()
        uploader.page.locator("input[type=file]").first.set_input_files(path)
        uploader.page.get_by_text("170,000").first.wait_for()
        print(f"Upload of {path.stat().st_size / 1e6:.0f} MB: {time.monotonic() - start:.1f} s")
        time.sleep(max(0, arguments.start + arguments.seconds - time.monotonic()))


async def classroom(url, server, folder, arguments):
    (await Visitor(url).open()).leave()
    delays, arguments.arrivals, arguments.start = [], [], time.monotonic() + 40
    students = asyncio.gather(*(student(url, n, arguments, delays) for n in range(30)))
    heavy = asyncio.create_task(asyncio.to_thread(heavy_users, url, folder, arguments))
    peak, studying = 0, 0
    while not students.done():
        peak = max(peak, megabytes(server))
        studying += any(child.cpu_times().user > 1 for child in server.children(recursive=True))
        await asyncio.sleep(1)
    await heavy
    dropped, separate = np.sum(students.result(), axis=0)
    middle, worst = np.percentile(arguments.arrivals, [50, 100])
    print(f"Wait for the page, 30 arrivals in 20 s: median {middle:.1f} s, worst {worst:.1f} s")
    middle, high, worst = np.percentile(delays, [50, 95, 100])
    print(f"{len(delays)} updates: median {middle:.2f} s, 95% {high:.2f} s, worst {worst:.2f} s")
    print(f"Within 1.5 s: {np.mean(np.array(delays) <= 1.5):.1%}")
    print(f"Dropped connections: {dropped}; visitors who kept their own state: {separate} of 30")
    print(f"A study was running for about {studying} s; peak server memory {peak:.0f} MB")


async def churn(url, server):
    async def come_and_go(number):
        page = "graph" if number % 3 == 2 else "vote"
        visitor = await Visitor(url).open(page=page)
        dataset = TABLES[page][number % len(TABLES[page])]
        await visitor.change("dataset", dataset, dataset)
        visitor.leave()

    async def wave(count):
        for first in range(0, count, 5):
            await asyncio.gather(*map(come_and_go, range(first, first + 5)))
        peak = megabytes(server)
        await asyncio.sleep(45)
        return peak, megabytes(server)

    _, warm = await wave(30)
    peak, after = await wave(200)
    print(f"Warm {warm:.0f} MB, peak {peak:.0f} MB, after {after:.0f} MB ({after / warm - 1:+.0%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--own-seeds", action="store_true")
    parser.add_argument("--churn", action="store_true")
    parser.add_argument("--seconds", type=int, default=180)
    arguments = parser.parse_args()
    arguments.study = {"datasets": ",".join(TABLES["vote"][:12]), "repeats": 10}
    folder = Path(tempfile.mkdtemp())
    with serving(folder / "server.log") as (url, process):
        server = psutil.Process(process.pid)
        run = churn(url, server) if arguments.churn else classroom(url, server, folder, arguments)
        asyncio.run(run)
    print("Tracebacks:", (folder / "server.log").read_text(encoding="utf-8").count("Traceback"))


if __name__ == "__main__":
    main()
