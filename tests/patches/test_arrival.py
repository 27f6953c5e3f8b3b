import asyncio
import re

import panel as pn
import pytest
from bokeh.util.token import generate_jwt_token
from panel.io.server import get_server
from tornado.httpclient import AsyncHTTPClient
from tornado.ioloop import IOLoop
from tornado.websocket import websocket_connect

from explorer.patches import arrival
from explorer.server.dashboard import Dashboard


def with_server(page, visit):
    async def run():
        server = get_server(page, port=0, address="127.0.0.1", loop=IOLoop.current(), start=False)
        server.start()
        arrival.OUR_APPLICATIONS.add(server._tornado.applications["/"])
        try:
            await visit(f"127.0.0.1:{server.port}")
        finally:
            server.unlisten()

    try:
        asyncio.run(run())
    finally:
        pn.state._servers.clear()


def connect(host, token):
    return websocket_connect(f"ws://{host}/ws", subprotocols=["bokeh", token])


def test_html_costs_no_page_and_the_link_reaches_the_websocket(repaired):
    patched, built = repaired(arrival.build_pages_on_connection), []

    def page():
        built.append(pn.state.session_args.get("seed"))
        return pn.Spacer()

    async def visit(host):
        answers = [await AsyncHTTPClient().fetch(f"http://{host}/?seed={n}") for n in (1, 2)]
        assert built == ([None] if patched else [[b"1"], [b"2"]])
        for answer in answers:
            socket = await connect(host, re.search(r'"token":"(.+?)"', answer.body.decode())[1])
            assert "ACK" in await socket.read_message()
            socket.close()
        assert built[-2:] == [[b"1"], [b"2"]]

    with_server(page, visit)


def test_the_loop_turns_between_two_pages(repaired):
    patched, events = repaired(arrival.admit_one_at_a_time), []

    def page():
        events.append("page")
        asyncio.get_running_loop().call_soon(events.append, "anything else")
        return pn.Spacer()

    async def visit(host):
        sockets = await asyncio.gather(*(connect(host, generate_jwt_token(n)) for n in "abcde"))
        for socket in sockets:
            assert "ACK" in await socket.read_message()
            socket.close()

    with_server(page, visit)
    assert events.count("page") == 5
    assert (events == ["page", "anything else"] * 5) == patched


@pytest.mark.slow
def test_no_page_is_built_for_a_visitor_who_left_the_queue(monkeypatch):
    monkeypatch.setattr(arrival, "PAUSE_SECONDS", 0.3)
    assert arrival.admit_one_at_a_time.apply(monkeypatch.setattr)
    built = []

    def page():
        built.append(pn.state.curdoc.session_context.id)
        return pn.Spacer()

    async def visit(host):
        (await connect(host, generate_jwt_token("gone"))).close()
        socket = await connect(host, generate_jwt_token("patient"))
        assert "ACK" in await socket.read_message()
        socket.close()

    with_server(page, visit)
    assert built == ["patient"]


@pytest.mark.slow
def test_the_page_of_a_visitor_who_left_goes_at_the_next_sweep():
    contexts = []

    def page():
        contexts.append(pn.state.curdoc.session_context)
        return Dashboard("?page=lessons")

    async def visit(host):
        socket = await connect(host, generate_jwt_token("leaving"))
        assert "ACK" in await socket.read_message()
        session = contexts[0].session
        assert not session.expiration_requested
        socket.close()
        while session.connection_count:
            await asyncio.sleep(0.01)
        assert session.expiration_requested

    with_server(page, visit)
