"""Repairs to Panel's server, made once for each process."""

from typing import Any

from panel.io import document as panel_document


def never_strand_messages() -> None:
    """Have Panel 1.9 send all that it has queued for a browser.

    It queues messages while the socket is busy, and flags the queue. A sender that finishes late
    clears the flag of a newer queue, which then waits for the visitor's next move: a stale plot.
    """
    send_queue = getattr(panel_document, "_dispatch_msgs", None)
    if send_queue is None:
        return

    async def send_flagged_or_not(document: Any) -> None:
        if document in panel_document._WRITE_MSGS:
            panel_document._WRITE_BLOCK[document] = True
        await send_queue(document)

    panel_document._dispatch_msgs = send_flagged_or_not
