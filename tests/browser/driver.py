"""Starts the dashboard and drives it in Chromium, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode, urlparse

import numpy as np
import psutil
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
# The address bar's pop-ups cost a second for each tab. This list replaces Playwright's own, so it
# also names the features that would contact other hosts.
_UNWANTED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,PaintHolding,"
    "DestroyProfileOnBrowserClose"
)
CHROMIUM_FLAGS = [
    f"--disable-features={_UNWANTED_FEATURES}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WHITE = re.compile("255, 255, 255")  # at any opacity
TIMEOUT = 1000 * int(os.environ.get("BROWSER_TIMEOUT", "90"))
expect.set_options(timeout=TIMEOUT)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, port, log, cwd=ROOT, env=None):
    """A process that listens on a loopback port, and is ended afterwards."""
    # A server starts with an empty cache and an empty room of its own, beside its log.
    own = dict.fromkeys(
        ["ENSEMBLE_EXPLORER_CACHE", "XDG_DATA_HOME"], str(Path(log).resolve().parent)
    )
    env = {**os.environ, **own, **(env or {})}
    with Path(log).open("wb") as output:
        process = subprocess.Popen(command, cwd=cwd, stdout=output, stderr=output, env=env)
    try:
        for _ in range(1800):
            assert process.poll() is None, Path(log).read_text(encoding="utf-8")
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def serving(log, *flags, env=None):
    """The README's command. Yields the address and the process."""
    port = free_port()
    command = [sys.executable, "-m", "panel", "serve", "explorer", "--address", "127.0.0.1"]
    command += ["--port", str(port), "--allow-websocket-origin", f"127.0.0.1:{port}", *flags]
    with running(command, port, log, env=env) as process:
        yield f"http://127.0.0.1:{port}/explorer", process


def wait_until_ended(processes):
    """Of psutil's processes. One whose parent has died may never be reaped."""
    deadline = time.monotonic() + 120
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.1)


def find_chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)


class Tab:
    """One visitor. Requests to other hosts are blocked, and recorded in ``external``."""

    def __init__(self, browser, url, width=1366, height=768):
        self.url = url
        self.context = browser.new_context(viewport={"width": width, "height": height})
        self.context.set_default_timeout(TIMEOUT)
        self.external, self.errors = [], []
        self.context.route(_is_external, self._block)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))

    def _block(self, route):
        self.external.append(route.request.url)
        route.abort()

    def open(self, page="vote", *, plots=True, **settings):
        self.page.goto(f"{self.url}?{urlencode({'page': page, **settings})}")
        self.page.locator(".pages [role=tab]").first.wait_for()
        if plots:
            self.wait_for_plots()
        return self

    def wait_for_plots(self):
        self.page.locator(".number").first.wait_for()
        self.page.wait_for_function("Bokeh.documents.at(-1).is_idle")

    def go_to(self, label):
        """Click a tab: a page, or one of a page's views."""
        self.page.get_by_role("tab", name=label, exact=True).click()

    def click(self, label):
        self.page.get_by_role("button").get_by_text(label, exact=True).click()

    def control(self, setting):
        return self.page.locator(f".setting-{setting}")

    def choose(self, setting, label):
        self.control(setting).get_by_role("combobox").click()
        self.page.get_by_role("menuitem", name=label, exact=True).click()
        self.page.get_by_role("listbox").wait_for(state="hidden")

    def type(self, setting, text):
        field = self.control(setting).locator("input, textarea").first
        field.fill(str(text))
        field.blur()

    def wait_for(self, **settings):
        """Wait until the address holds these settings, which it does once they are on screen."""
        self.page.wait_for_function(
            """(wanted) => {
                const query = new URLSearchParams(location.search)
                return Object.entries(wanted).every(([key, text]) => query.get(key) == text)
            }""",
            arg={key: str(value) for key, value in settings.items()},
        )
        self.settle()

    def settle(self):
        self.page.evaluate(
            "new Promise((done) => setTimeout(() => requestAnimationFrame(done), 50))"
        )

    def setting(self, key):
        return self.page.evaluate("(key) => new URLSearchParams(location.search).get(key)", key)

    def column(self, source, column):
        """What the browser plots: a column of the source of that name."""
        values = self.page.evaluate(
            """([name, column]) => {
                const source = [...Bokeh.documents.at(-1).all_models].find((m) => m.name == name)
                return Array.from(source.data[column], (v) => ArrayBuffer.isView(v) ? [...v] : v)
            }""",
            [source, column],
        )
        return np.array(values)

    def numbers(self):
        """The headline numbers, by label. A pinned row does not replace the live one."""
        pairs = self.page.locator(".number").evaluate_all(
            "(tiles) => tiles.map((t) => [t.children[0].textContent, t.children[1].textContent])"
        )
        return dict(reversed(pairs))

    def drag(self, fraction):
        """Drag the board's slider to a share of its length, and let go."""
        track = self.page.locator(".noUi-base").first.bounding_box()
        self.page.locator(".noUi-handle").first.hover()
        self.page.mouse.down()
        self.page.mouse.move(track["x"] + fraction * track["width"], track["y"] + 2, steps=4)
        self.page.mouse.up()
        self.settle()

    def export(self, label):
        """The first file that an entry of the export menu saves."""
        self.click("Export")
        with self.page.expect_download() as saved:
            self.page.get_by_role("menuitem", name=label, exact=True).click()
        return saved.value

    @property
    def alert(self):
        return self.page.locator("p[role=alert]")

    @property
    def notices(self):
        return self.page.locator("p[role=status]")


def _is_external(url):
    address = urlparse(url)
    return address.scheme in ("http", "https") and address.hostname != "127.0.0.1"
