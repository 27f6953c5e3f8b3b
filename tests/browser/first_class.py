"""Opens a room with a command from the first-class tutorial, for its test and its pictures."""

import re
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.driver import TIMEOUT, free_port, running


@contextmanager
def room(arguments, folder):
    """On a free loopback port. Yields the addresses that it prints, by their labels."""
    port = free_port()
    command = [sys.executable, "-m", "explorer", *arguments]
    command += ["--address", "127.0.0.1", "--port", str(port)]
    log = folder / "log.txt"
    with running(command, port, log, cwd=folder):
        printed = log.read_text(encoding="utf-8").replace("localhost", "127.0.0.1")
        yield dict(re.findall(r"^(For [\w ]+): (\S+)", printed, re.M))
    assert "Traceback" not in log.read_text(encoding="utf-8")


def wait_for_recording(student, number):
    """Until this headline number shows. A room records at a low priority, so allow it longer."""
    tile = student.page.locator(".number").filter(has_text=number).first
    expect(tile).to_be_visible(timeout=4 * TIMEOUT)
    student.wait_for_plots()


def drag_to(student, n_voters):
    handle = student.page.locator(".noUi-handle").first
    handle.press("Home")
    while int(student.numbers()["Voters"]) < n_voters:
        handle.press("ArrowRight")
        student.settle()
    handle.blur()
