"""Panel's real server, with the flags of `serve --password`, around a page that costs nothing."""

import asyncio
import sys
from urllib.parse import urlencode

import pytest
from bokeh.util.token import generate_jwt_token
from tornado.httpclient import AsyncHTTPClient, HTTPClientError
from tornado.websocket import websocket_connect

from explorer.server.password import require_password
from tests.browser.driver import free_port, running

PASSWORD = "Größe 1"
PROGRAM = """
import sys
from panel.command import main
from tornado.web import RequestHandler, StaticFileHandler
from explorer.server.password import require_password
from explorer.server.routes import add_routes
from explorer.cli.serve import panel_arguments

class Answers(RequestHandler):
    def prepare(self):
        self.write("secret ")
    def post(self):
        self.write("counted")

add_routes([("/answers", Answers, {}), ("/site/(.*)", StaticFileHandler, {"path": "."})])
port, password = int(sys.argv[1]), sys.argv[2]
flags = panel_arguments("127.0.0.1", port, [])[2:] + require_password(password)
sys.argv = ["panel", "serve", "page.py", *flags]
main()
"""


@pytest.fixture(scope="module")
def fetch(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("locked"), free_port()
    (folder / "page.py").write_text("import panel\npanel.Spacer().servable()", encoding="utf-8")
    (folder / PASSWORD).write_text("secret", encoding="utf-8")
    (folder / "lesson.html").write_text("secret", encoding="utf-8")

    def fetch(path, cookie="", body=None, accept="*/*"):
        headers = {"Cookie": cookie, "Accept": accept}
        options = {"method": "GET" if body is None else "POST", "body": body, "headers": headers}

        async def request():
            return await AsyncHTTPClient().fetch(
                f"http://127.0.0.1:{port}{path}", False, follow_redirects=False, **options
            )

        return asyncio.run(request())

    fetch.port = port
    command = [sys.executable, "-c", PROGRAM, str(port), PASSWORD]
    with running(command, port, folder / "log.txt", cwd=folder):
        yield fetch
    assert "Traceback" not in (folder / "log.txt").read_text(encoding="utf-8")


def cookies(response):
    return "; ".join(line.partition(";")[0] for line in response.headers.get_list("Set-Cookie"))


def log_in(fetch, password, address="/login"):
    return fetch(address, "", urlencode({"password": password}))


@pytest.mark.slow
def test_nothing_is_read_or_sent_without_the_password(fetch):
    wrong = cookies(log_in(fetch, PASSWORD.lower()))
    for path in ("/", "/page", "/page/metadata", "/page/autoload.js", "/site/lesson.html"):
        page = fetch(path, wrong, accept="text/html")
        assert (page.code, page.body) == (302, b"")
        assert "login" in page.headers["Location"]
    for refused in (fetch("/answers", wrong, "a=1"), fetch("/site/lesson.html", "user=visitor")):
        assert refused.code == 403
        assert b"secret" not in refused.body

    async def connect():
        address = f"ws://127.0.0.1:{fetch.port}/page/ws"
        await websocket_connect(address, subprotocols=["bokeh", generate_jwt_token("a")])

    with pytest.raises(HTTPClientError, match="403"):
        asyncio.run(connect())


def test_the_password_opens_everything(fetch):
    cookie = cookies(log_in(fetch, PASSWORD))
    assert fetch("/page", cookie).code == 200
    assert fetch("/site/lesson.html", cookie).body == b"secret"
    assert fetch("/answers", cookie, "a=1").body == b"secret counted"


def test_a_long_link_survives_a_wrong_password(fetch):
    link = f"/site/lesson.html?step=2&points={'1_2_A~' * 3000}"
    login = fetch(link, accept="text/html").headers["Location"]
    assert b"http" not in fetch(login).body + fetch("/logout").body
    assert b'action="./login"' in fetch("/logout").body
    again = log_in(fetch, "wrong", login).headers["Location"]
    assert b"not the password" in fetch(again).body
    assert log_in(fetch, PASSWORD, again).headers["Location"] == link


@pytest.mark.parametrize(
    "link",
    ["http://a.invalid/", "//a.invalid", "///a.invalid", "/\\a.invalid", "/\t/a.invalid", ""],
)
def test_a_login_leads_to_no_other_site(fetch, link):
    assert log_in(fetch, PASSWORD, f"/login?{urlencode({'next': link})}").headers["Location"] == "/"


def test_a_huge_form_is_not_kept_waiting(fetch):
    assert log_in(fetch, "a" * 20_000).code == 413


def test_logins_last_as_long_as_the_password(monkeypatch):
    monkeypatch.setattr("explorer.server.password.ROUTES", [])
    first, same, other = (require_password(word)[1] for word in ("a", "a", "b"))
    assert first == same != other
    with pytest.raises(ValueError, match="empty"):
        require_password(" ")
