"""Links through the password, on a server of two processes with a room."""

import re
import sys
import time
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect

from tests.benchmarks.classroom import servers
from tests.browser.driver import TIMEOUT, Tab, free_port, running, wait_until_ended

PASSWORD = "a long password"
# Recording the site's plots would take minutes, and its texts work without them.
SERVE = """
import explorer.cli.classroom
explorer.cli.classroom._start_in_background = lambda arguments: None
explorer.cli.main()
"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    log, port = tmp_path_factory.mktemp("room") / "log.txt", free_port()
    command = [sys.executable, "-c", SERVE, "serve", f"--port={port}", "--processes=2"]
    command += ["--password", PASSWORD, "--answers", str(log.with_name("answers.sqlite"))]
    with running(command, port, log) as process:
        root = f"http://127.0.0.1:{port}"
        urlopen(f"{root}/login", timeout=TIMEOUT / 1000).close()
        secret = re.search(r"\?key=(\S+)", log.read_text(encoding="utf-8"))[1]
        yield SimpleNamespace(root=root, secret=secret, process=psutil.Process(process.pid))
        workers = servers(psutil.Process(process.pid))
    wait_until_ended(workers)
    assert "Traceback" not in (text := log.read_text(encoding="utf-8")), text


@pytest.fixture
def tab(browser, room):
    tab = Tab(browser, f"{room.root}/explorer")
    yield tab
    tab.context.close()
    assert (tab.external, tab.errors) == ([], [])


def log_in_after_a_slip(page):
    page.get_by_label("Password").fill("wrong")
    page.get_by_role("button", name="Enter").click()
    expect(page.get_by_role("alert")).to_contain_text("not the password")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Enter").click()


def test_a_link_keeps_its_fragment(room, tab):
    tab.page.goto(f"{room.root}/class/#lesson=graphs&lesson_step=3")
    log_in_after_a_slip(tab.page)
    expect(tab.page.locator("#task")).to_be_attached()
    tab.page.wait_for_load_state()
    assert re.search(r"/class/#lesson=graphs&lesson_step=3\b", tab.page.url)


def test_a_link_with_a_slash_keeps_its_drawing(tab):
    points = "~".join(f"0.{n + 101}_0.{n * 37 % 899 + 101}_{'AB'[n % 2]}" for n in range(330))
    assert len(points) > 4096
    tab.page.goto(f"{tab.url}/?page=vote&dataset=drawing&points={points}")
    log_in_after_a_slip(tab.page)
    tab.wait_for_plots()
    tab.wait_for(v=2, dataset="drawing")
    assert tab.page.url.startswith(f"{tab.url}?")
    assert tab.setting("points").count("~") == 329


@pytest.mark.parametrize("path", ["/teacher/", "/teacher"])
def test_the_teachers_secret_never_shows_in_the_address(room, tab, path):
    shown = []
    tab.page.on("framenavigated", lambda frame: shown.append(frame.url))
    tab.page.goto(f"{room.root}{path}?key={room.secret}")
    assert room.secret not in tab.page.content()
    log_in_after_a_slip(tab.page)
    expect(tab.page.locator("#lessons button").first).to_be_visible()
    assert len(shown) >= 3 and not any(room.secret in address for address in shown)

    tab.context.clear_cookies(name="user")  # as after a day
    log_in_after_a_slip(tab.page)
    expect(tab.page.locator("#lessons button").first).to_be_visible()


def test_a_server_that_names_nobody_refuses_a_proxys_visitor(room):
    with pytest.raises(HTTPError, match="403") as refusal:
        urlopen(Request(f"{room.root}/login", headers={"X-Forwarded-For": "192.0.2.7"}))
    assert b"--classroom" in refusal.value.read()


def test_a_worker_that_is_told_to_stop_is_replaced(room):
    stopped, other = servers(room.process)
    stopped.terminate()
    wait_until_ended([stopped])
    deadline = time.monotonic() + TIMEOUT / 1000
    while len(set(servers(room.process)) - {stopped}) < 2:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert other in servers(room.process)
