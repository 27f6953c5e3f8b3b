"""What happens between a browser and its server: slow first results, leaving, and coming back."""

import time
from contextlib import suppress

import psutil
from playwright.sync_api import expect

from explorer.datasets.catalogue import DOWNLOADABLE, PAPER_CLASSIFICATION
from tests.browser.driver import TIMEOUT, Tab, serving

_KEEP_SOCKET = """
window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); window.socket = this }
}
"""
# The result is then ready after the browser has the page, and before the server hears of its paint.
_REPORT_READY_LATE = """
const send = WebSocket.prototype.send, queue = []
WebSocket.prototype.send = function (part) {
  window.fetched ||= `${part}`.includes("PATCH-DOC")
  if (!window.fetched || window.released) return send.call(this, part)
  if (queue.push(part) == 1) setTimeout(() => {
    window.released = true
    queue.forEach((held) => send.call(this, held))
  }, 3000)
}
"""


def test_a_result_that_is_ready_before_the_page_is_not_lost(tab):
    tab.page.add_init_script(_REPORT_READY_LATE)
    tab.open("graph", dataset="airfoil", seed=4242)
    expect(tab.page.locator(".number[data-id=rbf_svr] .value")).not_to_have_text("…")
    assert float(tab.numbers()["RBF SVR"]) < float(tab.numbers()["Linear SVR"])


def test_the_address_follows_a_short_link_and_the_back_button(tab):
    tab.open(hide="voters,dataset", prior="uniform")
    tab.wait_for(v=2, page="vote", hide="voters,dataset")
    tab.go_to("Prior")
    tab.wait_for(page="prior")
    tab.choose("prior", "Custom")
    tab.wait_for(prior="custom")
    tab.choose("prior", "1/k^α")
    tab.wait_for(prior="power")
    tab.page.go_back()
    tab.wait_for(page="vote", hide="voters,dataset", prior="power")
    expect(tab.page.get_by_text("Training C-bound")).to_be_visible()
    tab.page.go_forward()
    expect(tab.page.get_by_text("Median of 1/k", exact=True)).to_be_visible()
    assert tab.page.url.startswith(f"{tab.url}?v=2&page=prior")


def test_a_dropped_connection_comes_back_to_the_same_numbers(tab):
    tab.page.add_init_script(_KEEP_SOCKET)
    tab.open(dataset="heart")
    tab.choose("prior", "Uniform")
    tab.wait_for(prior="uniform")
    before = tab.numbers()
    tab.page.route("**/bokeh.min.js", lambda route: route.abort(), times=1)
    with tab.page.expect_navigation():
        tab.page.evaluate("socket.close(4000)")
        expect(tab.page.get_by_text("The server does not answer")).to_be_visible()
    tab.wait_for_plots()
    assert tab.numbers() == before
    tab.choose("prior", "1/k (harmonic)")
    tab.wait_for(prior="auto", dataset="heart")


def test_a_study_stops_when_its_visitor_leaves(browser, tmp_path):
    def busy(server):
        """Each child is judged alone, since others end meanwhile, as the compiling one does."""

        def seconds():
            used = {}
            for child in server.children():
                with suppress(psutil.NoSuchProcess):
                    used[child.pid] = child.cpu_times().user
            return used

        before = seconds()
        time.sleep(1)
        return any(used > before.get(pid, 0) for pid, used in seconds().items())

    # The session stays for an hour, and the study alone would take many minutes.
    with serving(tmp_path / "log.txt", "--check-unused-sessions", "3600000") as (url, process):
        server = psutil.Process(process.pid)
        datasets = ",".join(name for name in PAPER_CLASSIFICATION if name not in DOWNLOADABLE)
        tab = Tab(browser, url).open("compare", datasets=datasets, methods="stacking", repeats=10)
        expect(tab.notices).to_have_count(0)
        expect(tab.page.locator(".study-table td").first).not_to_have_text("…")
        assert any(busy(server) for _ in range(10))  # its low priority can leave it waiting
        tab.context.close()
        # The Compare page's opening study, which is short, may still have to run.
        deadline = time.monotonic() + TIMEOUT / 1000
        while busy(server):
            assert time.monotonic() < deadline
    assert "Traceback" not in (tmp_path / "log.txt").read_text(encoding="utf-8")
