import asyncio
import gc
import select
import socket
import struct
from contextlib import asynccontextmanager
from types import SimpleNamespace

import panel as pn
import pytest
from bokeh.document import Document
from bokeh.events import ButtonClick
from bokeh.models import Button, TextInput
from bokeh.protocol import Protocol
from bokeh.server.server import Server
from bokeh.util.token import generate_jwt_token
from panel.io import document as panel_document
from panel.io.server import WSHandler
from panel.io.state import set_curdoc
from tornado.httpserver import HTTPServer
from tornado.testing import bind_unused_port
from tornado.web import Application
from tornado.websocket import WebSocketClosedError, WebSocketHandler, websocket_connect

from explorer.patches.server import (
    let_sockets_report_their_own_close,
    let_visitors_leave_mid_message,
    lock_deferred_events,
    never_strand_messages,
    send_without_delay,
)


class Socket:
    """Has no lock, and finishes a write only when told to."""


class Connection:
    _socket = Socket()
    protocol = SimpleNamespace(create=lambda kind, events: events)


def test_a_message_queued_behind_a_slow_write_is_sent(repaired, monkeypatch):
    patched = repaired(never_strand_messages)
    document, connections, sent = Document(), [Connection()], []

    async def queue_as_the_write_ends():
        written = asyncio.get_running_loop().create_future()

        def write(connection, msg):
            sent.extend(msg)
            return [written]

        monkeypatch.setitem(panel_document.extra_socket_handlers, Socket, write)
        panel_document.schedule_write_events(document, connections, ["first"])
        await asyncio.sleep(0)
        written.set_result(None)
        panel_document.schedule_write_events(document, connections, ["second"])
        for _ in range(10):
            await asyncio.sleep(0)

    asyncio.run(queue_as_the_write_ends())
    assert sent == (["first", "second"] if patched else ["first"])


def reset(visitor, connection):
    """Break the socket from the visitor's end, before the server's event loop can notice."""
    visitor.stream.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    visitor.stream.close()
    select.select([connection._socket.ws_connection.stream.socket], [], [], 60)


@asynccontextmanager
async def connection_to_a_visitor_just_gone():
    opened = asyncio.Queue()

    class Handler(WebSocketHandler):
        def open(self):
            opened.put_nowait(self)

    listener, port = bind_unused_port()
    server = HTTPServer(Application([("/", Handler)]))
    server.add_socket(listener)
    visitor = await websocket_connect(f"ws://127.0.0.1:{port}/")
    connection = Connection()
    connection._socket = await opened.get()
    connection.protocol = SimpleNamespace(create=lambda kind, events: Protocol().create("ACK"))
    reset(visitor, connection)
    try:
        yield connection
    finally:
        server.stop()


@pytest.mark.parametrize("queued", [False, True])
@pytest.mark.slow
def test_a_message_to_a_visitor_just_gone_logs_no_error(queued, repaired):
    patched = repaired(let_visitors_leave_mid_message)
    document, unhandled = Document(), []

    async def send():
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(lambda _, report: unhandled.append(report))
        async with connection_to_a_visitor_just_gone() as connection:
            stream = connection._socket.ws_connection.stream
            if queued:
                panel_document._WRITE_MSGS[document] = {connection: [Protocol().create("ACK")]}
                panel_document._WRITE_BLOCK[document] = True
                await panel_document._dispatch_msgs(document)
            else:
                panel_document.write_events(document, [connection], ["a change"])
            assert stream.closed()
            for _ in range(10):
                await asyncio.sleep(0)

    try:
        asyncio.run(send())
    except WebSocketClosedError as error:
        unhandled.append(str(error))
    gc.collect()  # asyncio reports an unread failure when its future is freed
    assert (unhandled == []) == patched


def test_whoever_awaits_a_failed_write_still_gets_its_error(monkeypatch):
    assert let_visitors_leave_mid_message.apply(monkeypatch.setattr)

    async def write():
        async with connection_to_a_visitor_just_gone() as connection:
            await connection._socket.write_message("a part")

    with pytest.raises(WebSocketClosedError):
        asyncio.run(write())


def test_a_page_hears_of_a_visitor_who_leaves_just_before_a_ping(repaired, caplog):
    patched = repaired(let_sockets_report_their_own_close)
    left = asyncio.Event()

    def build(document):
        document.on_event("connection_lost", lambda event: left.set())

    async def visit():
        server = Server(build, address="127.0.0.1", port=0)
        server.start()
        try:
            visitor = await websocket_connect(
                f"ws://127.0.0.1:{server.port}/ws", subprotocols=["bokeh", generate_jwt_token("a")]
            )
            assert "ACK" in await visitor.read_message()
            (connection,) = server.get_session("/", "a")._subscribed_connections
            reset(visitor, connection)
            # The first ping finds the socket broken; the second finds it closed.
            server._tornado._keep_alive()
            server._tornado._keep_alive()
            assert server.get_session("/", "a").connection_count == patched
            if not patched:  # detached too early to hear of the close
                return
            await asyncio.wait_for(left.wait(), 30)
            assert server.get_session("/", "a").connection_count == 0
        finally:
            server.unlisten()

    asyncio.run(visit())
    assert not patched or [record.message for record in caplog.records if record.exc_info] == []


def test_a_click_just_after_typing_holds_the_lock(repaired):
    patched, held = repaired(lock_deferred_events), asyncio.Queue()

    def build(document):
        def on_click(event):
            held.put_nowait(document.session_context.session._pending_writes is not None)

        with set_curdoc(document):
            button = pn.widgets.Button(on_click=on_click)
            pn.Row(pn.widgets.TextInput(), button).server_doc(document, location=False)

    async def visit():
        server = Server(build, address="127.0.0.1", port=0)
        session = await server._tornado.applications["/"].create_session_if_needed(
            "a", SimpleNamespace(arguments={}, cookies={}, headers={}), generate_jwt_token("a")
        )
        document = session.document

        def type_and_click():
            document.select_one({"type": TextInput}).value = "typed"
            document.callbacks.trigger_event(ButtonClick(document.select_one({"type": Button})))

        try:
            await session.with_document_locked(type_and_click)
            return await asyncio.wait_for(held.get(), 30)
        finally:
            server.unlisten()

    assert asyncio.run(visit()) == patched


def test_no_part_of_a_message_waits_for_the_one_before(repaired):
    patched, opened = repaired(send_without_delay), asyncio.Queue()

    class Handler(WSHandler):
        async def _async_open(self, token):
            stream = self.ws_connection.stream
            opened.put_nowait(stream.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))

    async def visit():
        server = Server(lambda document: None, address="127.0.0.1", port=0)
        context = server._tornado.applications["/"]
        options = {"application_context": context, "bokeh_websocket_path": "/ws"}
        server._tornado.add_handlers(".*", [("/ws", Handler, options)])
        server.start()
        try:
            address, token = f"ws://127.0.0.1:{server.port}/ws", generate_jwt_token("a")
            visitor = await websocket_connect(address, subprotocols=["bokeh", token])
            undelayed = await asyncio.wait_for(opened.get(), 30)
            visitor.close()
            return undelayed
        finally:
            server.stop()

    assert bool(asyncio.run(visit())) == patched
