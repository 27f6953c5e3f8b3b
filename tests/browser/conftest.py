import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Tab, find_chromium, launch, serving


@pytest.fixture(scope="session", autouse=True)
def _needs_chromium():
    if find_chromium() is None:
        pytest.skip("Chromium is not on the path; install it, or name it in CHROMIUM")


@pytest.fixture(scope="session")
def server_log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log.txt"


@pytest.fixture(scope="session")
def server(server_log):
    with serving(server_log) as (url, _):
        yield url


# Playwright keeps an event loop running, which must end before other tests run.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def new_tab(browser, server, server_log):
    """Makes visitors. No test may cause an external request, a script error or a traceback."""
    tabs, logged = [], server_log.stat().st_size

    def make(**viewport):
        tabs.append(Tab(browser, server, **viewport))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
    assert [url for tab in tabs for url in tab.external] == []
    assert [error for tab in tabs for error in tab.errors] == []
    log = server_log.read_bytes()[logged:].decode()
    assert "Traceback" not in log and "already known" not in log, log


@pytest.fixture
def tab(new_tab):
    return new_tab()
