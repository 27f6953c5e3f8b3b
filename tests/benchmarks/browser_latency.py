"""How soon Chromium paints: for a new visitor, for a drag of μ, and for a new dataset or prior.

With the argument "blend", only the Blend page on new tables is timed.
"""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from explorer import list_datasets
from explorer.datasets.catalogue import CATALOGUE
from explorer.pages.grow.settings import METHODS
from tests.browser.driver import Tab, launch, serving
from tests.browser.test_data_page import upload

# A message posted from an animation frame runs after that frame is painted.
AFTER_PAINT = """
window.afterPaint = (done) => requestAnimationFrame(() => {
  const {port1, port2} = new MessageChannel()
  port1.onmessage = done
  port2.postMessage(null)
})
window.whenPainted = (name, done) => {
  const source = [...Bokeh.documents[0].all_models].find((model) => model.name == name)
  const drawn = () => {
    source.change.disconnect(drawn)
    afterPaint(() => afterPaint(done))
  }
  source.change.connect(drawn)
}
const watch = () => {
  const views = window.Bokeh?.index ? [...Bokeh.index.all_views()] : []
  const plots = views.filter((view) => view.model.type == "Figure")
  if (plots.length && plots.every((plot) => plot.has_finished())) {
    afterPaint(() => { window.firstPlot = performance.now() })
  } else setTimeout(watch, 20)
}
watch()
"""
TIME_DRAG = """() => {
  window.delays = []
  const plots = [...Bokeh.index.all_views()].filter((view) => view.model.type == "Figure")
  let pressed = null
  const waiting = new Set()
  document.addEventListener("pointermove", (event) => { pressed ??= event.timeStamp }, true)
  window.nextMove = () => { pressed = null; plots.forEach((plot) => waiting.add(plot)) }
  for (const plot of plots) {
    plot.repainted.connect(() => {
      if (!waiting.delete(plot) || waiting.size) return
      const {port1, port2} = new MessageChannel()
      port1.onmessage = () => delays.push(performance.now() - pressed)
      port2.postMessage(null)
    })
  }
}"""
TIME_UPDATE = """(name) => {
  window.took = null
  let clicked
  document.addEventListener("click", (event) => { clicked = event.timeStamp }, true)
  whenPainted(name, () => { window.took = performance.now() - clicked })
}"""
# The page shows the models so far, and then the blend. A quick blend skips the first.
TIME_BLEND = """(table) => {
  window.blend = {}
  let clicked
  const onClick = (event) => { clicked = event.timeStamp }
  document.addEventListener("click", onClick, true)
  const note = (moment) => afterPaint(() => { blend[moment] ??= performance.now() - clicked })
  const models = () => [...Bokeh.documents[0].all_models]
  const leaderboards = () => models().filter(({name}) => name == "leaderboard").map((m) => m.text)
  const before = ["", ...leaderboards()]  // a page that was left stays in the document a while
  const look = () => {
    const isScored = ({text}) => text?.includes?.(table) && text.includes("Constant")
    if (models().some(isScored)) note("first")
    if (leaderboards().some((text) => !before.includes(text))) {
      note("first")
      afterPaint(() => note("finished"))
    } else setTimeout(look, 25)
  }
  look()
}"""


def summary(label, milliseconds):
    middle, worst = statistics.median(milliseconds), max(milliseconds)
    print(f"{label}: median {middle:.0f} ms, worst {worst:.0f} ms (n = {len(milliseconds)})")


def visit(browser, url, page="vote", **settings):
    tab = Tab(browser, url)
    tab.context.unroute_all()  # routing sends every request through Python
    tab.page.add_init_script(AFTER_PAINT)
    tab.page.goto(f"{url}?page={page}&" + "&".join(f"{k}={v}" for k, v in settings.items()))
    tab.first_plot = tab.page.wait_for_function("window.firstPlot", polling=250).json_value()
    time.sleep(1)
    return tab


def first_plots(browser, url):
    times = []
    for _ in range(7):
        tab = visit(browser, url)
        times.append(tab.first_plot)
        tab.context.close()
    summary("First plots, empty browser cache", times)


def drags(browser, url, server, dataset, page="vote"):
    tab = visit(browser, url, page, dataset=dataset)
    tab.page.evaluate(TIME_DRAG)
    track = tab.page.locator(".noUi-base").bounding_box()
    tab.page.locator(".noUi-handle").hover()
    tab.page.mouse.down()
    sent = []
    cdp = tab.context.new_cdp_session(tab.page)
    cdp.send("Network.enable")
    cdp.on("Network.webSocketFrameSent", sent.append)
    before = sum(server.cpu_times()[:2])
    for step in range(80):
        tab.page.evaluate("nextMove()")
        tab.page.mouse.move(track["x"] + track["width"] * (0.05 + 0.0115 * step), track["y"])
        tab.page.wait_for_timeout(100)
    used = sum(server.cpu_times()[:2]) - before
    summary(f"Dragging the {page} page's slider on {dataset}", tab.page.evaluate("delays"))
    print(f"  meanwhile: {len(sent)} messages to the server, which used {used:.2f} s of CPU")
    tab.context.close()


def updates(browser, url, page, task, source):
    tab, times = visit(browser, url, page, seed=1), {}

    def choose(setting, label):
        tab.page.evaluate(TIME_UPDATE, source)
        tab.choose(setting, label)
        took = tab.page.wait_for_function("window.took", polling=100).json_value()
        time.sleep(0.5)
        return took

    names = [name for name in list_datasets(task) if not CATALOGUE[name].options]
    names.sort(key=lambda name: name == tab.setting("dataset"))
    for name in names[:-1]:
        times[name] = choose("dataset", name)
    summary(f"New dataset on the {page} page ({max(times, key=times.get)} worst)", times.values())
    if page == "vote":
        for name in names:
            choose("dataset", name)
            times[name] = choose("prior", "1/k^α")
            choose("prior", "1/k (harmonic)")
        summary(f"New prior ({max(times, key=times.get)} worst)", times.values())
    tab.context.close()


def grow_updates(browser, url):
    for view, source in (("voters", "errors"), ("bias", "against_voters")):
        tab, times = visit(browser, url, "grow", view=view, seed=1), []
        changes = [("method", label) for label in list(METHODS)[1:]]
        for setting, label in [*changes, ("max_depth", "5"), ("max_depth", "No limit")]:
            tab.page.evaluate(TIME_UPDATE, source)
            tab.choose(setting, label)
            times.append(tab.page.wait_for_function("window.took", polling=100).json_value())
            time.sleep(0.5)
        summary(f"New method or depth on moons, {view} view", times)
        tab.context.close()


def cpu_seconds(server):
    """Of the server and its spare processes."""
    return sum(sum(one.cpu_times()[:2]) for one in (server, *server.children(recursive=True)))


def time_blend(tab, server, table, click):
    tab.page.evaluate(TIME_BLEND, table)
    before, start = cpu_seconds(server), time.monotonic()
    click()
    tab.page.wait_for_function("blend.finished", polling=50)
    cores = (cpu_seconds(server) - before) / (time.monotonic() - start)
    took = tab.page.evaluate("blend")
    print(
        f"  {table}: first models {took['first']:.0f} ms, finished {took['finished']:.0f} ms, "
        f"{cores:.1f} cores in the server"
    )
    time.sleep(0.5)
    return took


def uploads():
    """4,000 rows are the most that the page takes."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(4000, 20))).add_prefix("x")
    X["region"] = rng.choice(list("abcdefgh"), len(X))
    signal = X["x0"] * X["x1"] + X["x2"] + (X["region"] == "a") + rng.normal(size=len(X)) / 2
    yield "two_classes.csv", X.assign(y=np.where(signal > 0, "yes", "no"))
    yield "ten_classes.csv", X.assign(y=pd.qcut(signal, 10, labels=list("ABCDEFGHIJ")))
    yield "numbers.csv", X.assign(y=np.exp(signal / 3))


def blends(browser, url, server):
    print("The Blend page on a new table")
    tab, times = visit(browser, url, "blend", seed=1), []
    wait_until_quiet(server)
    for name in ("german", "letterAB", "musk1", "wdbc", "housing", "concrete", "airfoil"):
        times.append(time_blend(tab, server, name, partial(tab.choose, "dataset", name)))
    for name, table in uploads():
        tab.go_to("Data")
        upload(tab, name, table.to_csv(index=False).encode())
        tab.wait_for(file=name)
        time.sleep(1)
        times.append(time_blend(tab, server, name, partial(tab.go_to, "Blend")))
    summary("First models", [took["first"] for took in times])
    summary("Finished blend", [took["finished"] for took in times])
    tab.context.close()


def wait_until_quiet(server):
    """A new server compiles, and prepares each page's first result."""
    quiet_seconds = 0
    while quiet_seconds < 10:
        before = cpu_seconds(server)
        time.sleep(1)
        quiet_seconds = quiet_seconds + 1 if abs(cpu_seconds(server) - before) < 0.1 else 0


def other_pages(browser, url, server):
    first_plots(browser, url)
    for dataset in ("sonar", "letterAB"):
        drags(browser, url, server, dataset)
    updates(browser, url, "vote", "classification", "curves")
    updates(browser, url, "graph", "regression", "predictions")
    drags(browser, url, server, "moons", "grow")
    grow_updates(browser, url)


def main():
    log = Path(tempfile.mkdtemp()) / "server.log"
    with serving(log) as (url, process), sync_playwright() as playwright:
        browser, server = launch(playwright), psutil.Process(process.pid)
        visit(browser, url).context.close()
        if sys.argv[1:] != ["blend"]:
            other_pages(browser, url, server)
        blends(browser, url, server)
        print(f"Server memory: {server.memory_info().rss / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
