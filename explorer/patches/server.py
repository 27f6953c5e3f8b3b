"""Repairs to the way in which Panel's and Bokeh's server talks to a browser."""

from asyncio import Future
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tornado.iostream import StreamClosedError
from tornado.websocket import WebSocketClosedError

from explorer.patches.patch import Function, patch

if TYPE_CHECKING:
    from bokeh.document import Document


@patch(
    "panel.io.document:_dispatch_msgs",
    uses=["panel.io.document:_WRITE_MSGS", "panel.io.document:_WRITE_BLOCK"],
)
def never_strand_messages(
    send_queue: Function, queues: Mapping["Document", object], flags: dict["Document", bool]
) -> list[Function]:
    """Have Panel 1.9 send all that it has queued for a browser.

    It queues messages while the socket is busy, and flags the queue. A sender that finishes late
    clears the flag of a newer queue, which then waits for the visitor's next move: a stale plot.
    """

    async def send_flagged_or_not(document: "Document") -> None:
        if document in queues:
            flags[document] = True
        await send_queue(document)

    return [send_flagged_or_not]


@patch("tornado.websocket:WebSocketHandler.write_message", "panel.io.document:dispatch_tornado")
def let_visitors_leave_mid_message(write_part: Function, write_parts: Function) -> list[Function]:
    """Have Panel 1.9 drop a message whose browser has gone, without a traceback.

    It writes a message in parts, and awaits them afterwards. On a broken socket the second part
    raises at once, so nothing awaits the first, whose failure asyncio then logs.
    """

    def write_and_note_failure(*args: Any, **kwargs: Any) -> Future[None]:
        written = write_part(*args, **kwargs)
        written.add_done_callback(_note_failure)
        return written

    def write_unless_gone(*args: Any, **kwargs: Any) -> list[Future[None]]:
        try:
            return write_parts(*args, **kwargs)
        except WebSocketClosedError:
            return []

    return [write_and_note_failure, write_unless_gone]


def _note_failure(written: Future[None]) -> None:
    """Reading the error keeps it out of the log; whoever awaits the write still gets it."""
    if written.cancelled():
        return
    error = written.exception()
    if error is not None and not isinstance(error, WebSocketClosedError):
        raise error


@patch("bokeh.server.connection:ServerConnection.send_ping")
def let_sockets_report_their_own_close(send_ping: Function) -> list[Function]:
    """Keep Bokeh 3.9's keep-alive from detaching a connection whose socket is closing.

    The socket still delivers the visitor's last click, and then its close. On a detached connection
    both fail an assertion, and the page never hears that its visitor has left.
    """

    def ping_unless_gone(connection: object) -> None:
        with suppress(WebSocketClosedError, StreamClosedError):
            send_ping(connection)

    return [ping_unless_gone]


@patch("panel.reactive:Syncable._event_coroutine", "panel.reactive:Syncable._change_coroutine")
def lock_deferred_events(*handlers: Function) -> list[Function]:
    """Have Panel 1.9 hold the document's lock for every click and change that it puts off.

    It puts off a click that closely follows typing, and then handles both without the lock. A
    handler that changes a Bokeh model fails.
    """

    def locked(handle: Function) -> Function:
        async def handle_locked(*args: Any, **kwargs: Any) -> None:
            await handle(*args, **kwargs)

        handle_locked.lock = True  # type: ignore[attr-defined]
        return handle_locked

    return [locked(handle) for handle in handlers]


@patch("panel.io.server:WSHandler.open", uses=["tornado.websocket:WebSocketHandler.set_nodelay"])
def send_without_delay(open_socket: Function, set_nodelay: Function) -> list[Function]:
    """Bokeh 3.9 writes a message in parts, and TCP holds the second back for up to 40 ms."""

    def open_undelayed(socket: object, *args: Any, **kwargs: Any) -> Any:
        set_nodelay(socket, True)
        return open_socket(socket, *args, **kwargs)

    return [open_undelayed]


PATCHES = (
    never_strand_messages,
    let_visitors_leave_mid_message,
    let_sockets_report_their_own_close,
    lock_deferred_events,
    send_without_delay,
)


def repair_server() -> None:
    for repair in PATCHES:
        repair.apply()
