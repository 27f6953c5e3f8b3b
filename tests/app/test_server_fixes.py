import asyncio
from types import SimpleNamespace

from bokeh.document import Document
from panel.io import document as panel_document

from explorer.app.server_fixes import never_strand_messages


class Socket:
    """Has no lock, and finishes a write only when told to."""


class Connection:
    _socket = Socket()
    protocol = SimpleNamespace(create=lambda kind, events: events)


def test_a_message_queued_behind_a_slow_write_is_sent(monkeypatch):
    monkeypatch.setattr(panel_document, "_dispatch_msgs", panel_document._dispatch_msgs)
    never_strand_messages()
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
    assert sent == ["first", "second"]
