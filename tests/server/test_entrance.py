"""Bokeh's real server, set up as `panel serve` would. Other computers are played by stand-ins.

Every socket is on loopback, whatever address the server was told.
"""

import asyncio
import logging

import pytest
from bokeh.server import server as bokeh_server
from bokeh.server.tornado import BokehTornado
from bokeh.server.util import bind_sockets
from bokeh.util.token import generate_jwt_token
from panel.io.server import Server
from tornado.httpclient import AsyncHTTPClient, HTTPClientError, HTTPRequest
from tornado.httpserver import HTTPServer
from tornado.web import RequestHandler
from tornado.websocket import websocket_connect

from explorer.server import entrance
from explorer.server.entrance import guard_entrance

STRANGER = "192.0.2.7"  # reserved for examples


class Answers(RequestHandler):
    def get(self):
        self.write("the answers")

    post = get


class Visit:
    def __init__(self, port):
        self.host = f"127.0.0.1:{port}"

    def get(self, path, headers=None, **options):
        return AsyncHTTPClient().fetch(
            f"http://{self.host}{path}",
            headers=headers,
            raise_error=False,
            follow_redirects=False,
            **options,
        )

    async def websocket(self):
        request = HTTPRequest(f"ws://{self.host}/explorer/ws")
        socket = await websocket_connect(request, subprotocols=["bokeh", generate_jwt_token("a")])
        first = await socket.read_message()
        socket.close()
        return first


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setattr(BokehTornado, "start", BokehTornado.start)  # to be put back afterwards
    monkeypatch.setattr(bokeh_server, "bind_sockets", lambda *_: bind_sockets("127.0.0.1", 0))
    guard_entrance.__wrapped__()
    entrance._tell_once.cache_clear()
    accept = HTTPServer.handle_stream

    def serve(scenario, peer="127.0.0.1", **flags):
        def accept_as_peer(server, stream, address):
            accept(server, stream, (peer, address[1]))

        async def run():
            routes = [("/answers", Answers)]
            server = Server({"/explorer": lambda document: None}, extra_patterns=routes, **flags)
            server.start()
            try:
                await scenario(Visit(server.port))
            finally:
                server.stop()

        monkeypatch.setattr(HTTPServer, "handle_stream", accept_as_peer)
        asyncio.run(run())

    return serve


async def is_served(visit):
    assert (await visit.get("/explorer")).code == 200
    assert (await visit.get("/answers")).body == b"the answers"
    assert "ACK" in await visit.websocket()


async def is_refused(visit):
    paths = ["/", "/explorer", "/explorer/", "/explorer/autoload.js", "/answers", "/favicon.ico"]
    local = {"Host": "localhost", "X-Forwarded-For": "127.0.0.1", "X-Real-IP": "127.0.0.1"}
    answers = [await visit.get(path, headers) for path in paths for headers in (None, local)]
    for answer in [*answers, await visit.get("/answers", method="POST", body="a=1")]:
        assert answer.code == 403
        assert b"--classroom" in answer.body and b"--allow-websocket-origin" in answer.body
    with pytest.raises(HTTPClientError, match="403"):
        await visit.websocket()


@pytest.mark.parametrize("peer", ["127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"])
def test_this_computer_is_served(serve, peer):
    serve(is_served, peer)


@pytest.mark.parametrize(
    ("peer", "flags"),
    [
        (STRANGER, {}),
        (f"::ffff:{STRANGER}", {}),
        ("2001:db8::7", {}),
        (STRANGER, {"use_xheaders": True}),
        (STRANGER, {"allow_websocket_origin": ["127.0.0.1:5006", "localhost:8080"]}),
    ],
)
def test_no_other_is(serve, peer, flags):
    serve(is_refused, peer, **flags)


@pytest.mark.parametrize(
    "flags",
    [
        {"address": "0.0.0.0"},
        {"address": "::"},
        {"address": "192.0.2.1"},
        {"allow_websocket_origin": ["class.example.org"]},
        {"allow_websocket_origin": ["*"]},
    ],
)
def test_naming_an_address_or_an_origin_opens_it_up(serve, flags):
    serve(is_served, STRANGER, **flags)


def test_so_does_bokehs_variable(serve, monkeypatch):
    monkeypatch.setenv("BOKEH_ALLOW_WS_ORIGIN", "class.example.org")
    serve(is_served, STRANGER)


def test_a_proxy_on_this_computer_does_not_open_it_up(serve):
    async def scenario(visit):
        for headers in [
            {"Host": "class.example.org"},
            {"Host": "localhost.example.org"},
            {"X-Forwarded-Host": "class.example.org"},
            {"X-Forwarded-For": f"127.0.0.1, {STRANGER}"},
            {"X-Forwarded-For": f"{STRANGER}, 127.0.0.1"},
            {"X-Real-IP": STRANGER},
            {"Forwarded": 'for=127.0.0.1;proto=http, For="[2001:db8::7]:80"'},
        ]:
            assert (await visit.get("/answers", headers)).code == 403, headers
        local = {"Host": "[::1]:80", "X-Forwarded-For": "::1", "Forwarded": 'for="[::1]:9"'}
        assert (await visit.get("/answers", local)).code == 200

    serve(scenario)


def test_whoever_started_it_is_told_at_the_start_and_at_the_first_refusal(serve, caplog):
    caplog.set_level(logging.INFO, "bokeh")
    serve(is_refused, STRANGER)
    told = [record.levelname for record in caplog.records if "--classroom" in record.getMessage()]
    assert told == ["INFO", "WARNING"]


@pytest.mark.parametrize("prefix", ["", "/course"])
def test_other_spellings_of_the_address_keep_the_link(serve, prefix):
    async def scenario(visit):
        for path, target in [("/explorer/", "../explorer"), ("/", "explorer")]:
            answer = await visit.get(f"{prefix}{path}?page=prior&hide=a%2Cb")
            assert answer.headers["Location"] == f"{target}?page=prior&hide=a%2Cb"

    serve(scenario, prefix=prefix)
