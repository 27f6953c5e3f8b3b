"""What students' browsers ask of the server: the site's files, and taking a report."""

import asyncio
import gzip
import json
import logging
import re
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache
from tornado.web import HTTPError, RequestHandler, stream_request_body

from explorer.teaching.classroom.room import Room
from explorer.teaching.classroom.store import Report

MAX_REPORT_BYTES = 16_384
SITE_FILE = r"((?:[\w-]+/)?[\w-][\w.-]*\.(?:html|js|css))?"
"""No name that this matches leaves the site's folder."""
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_BROWSER = re.compile("[0-9a-f]{32}")
_COMPRESSED: LRUCache = LRUCache(64 * 2**20, getsizeof=len)
_COMPRESSING = WeakValueDictionary[tuple[Path, int], asyncio.Lock]()
_LOG = logging.getLogger("explorer")


class RoomHandler(RequestHandler):
    def initialize(self, room: Room) -> None:
        self.room = room

    def set_default_headers(self) -> None:
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Cache-Control", "no-store")

    def refuse(self, status: int, reason: str) -> None:
        """Unlike an `HTTPError`, this leaves no line in the teacher's terminal."""
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(reason)


@stream_request_body
class JsonHandler(RoomHandler):
    """Takes a small JSON object, and refuses a large one before it is read."""

    def prepare(self) -> Any:
        self._body = b""
        headers = self.request.headers
        self.request.connection.set_max_body_size(MAX_REPORT_BYTES)  # type: ignore[union-attr]
        length = headers.get("Content-Length", "0")
        if not (length.isdecimal() and len(length) < 10 and int(length) <= MAX_REPORT_BYTES):
            self.refuse(413, f"A message is at most {MAX_REPORT_BYTES:,} bytes.")
        # A page on another site cannot send this type without asking first.
        elif not headers.get("Content-Type", "").startswith("application/json"):
            self.refuse(415, "Send application/json.")

    def check_xsrf_cookie(self) -> None:
        """The content type does its job."""

    def data_received(self, chunk: bytes) -> None:
        self._body += chunk

    def message(self) -> dict[str, Any]:
        try:
            message = json.loads(self._body)
        except (ValueError, RecursionError):
            return {}
        return message if isinstance(message, dict) else {}


class ReportHandler(JsonHandler):
    async def post(self) -> None:
        message = self.message()
        browser, key, answer = (message.get(name) for name in ("browser", "question", "answer"))
        if not (isinstance(browser, str) and _BROWSER.fullmatch(browser) and isinstance(key, str)):
            return self.refuse(400, "A report names its browser and its question.")
        if not self.room.rate_limiter.admits(str(self.request.remote_ip), browser):
            self.set_header("Retry-After", "2")
            return self.refuse(429, "Too many reports. Try again in a moment.")
        try:
            question = await self.room.question(key)
            if question is None:
                return self.refuse(422, "The room does not have this question. Reload the page.")
            checked = None if answer is None else question.checked(answer)
            await self.room.save(Report(browser, key, checked))
        except ValueError as error:
            return self.refuse(422, str(error))
        except OSError as error:
            _LOG.error("%s", error)
            return self.refuse(503, "The server cannot save answers just now.")
        self.set_status(204)


class SiteHandler(RoomHandler):
    async def get(self, name: str | None) -> None:
        path = self.room.site / (name or "index.html")
        try:
            status = path.stat()
        except OSError:
            if not path.name.startswith("step-"):
                raise HTTPError(404) from None
            # A step that is still being recorded: the browser gets an empty script, and asks again.
            self.set_header("Content-Type", "text/javascript")
            return
        self.set_header("Content-Type", f"{_TYPES[path.suffix]}; charset=utf-8")
        self.set_header("Cache-Control", "private, no-cache")
        self.set_header("Vary", "Accept-Encoding")
        self.set_header("Etag", f'W/"{status.st_mtime_ns:x}-{status.st_size:x}"')
        if self.check_etag_header():
            self.set_status(304)
        elif "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.write(await _compressed(path, status.st_mtime_ns))
        else:
            self.write(await asyncio.to_thread(path.read_bytes))


async def _compressed(path: Path, modified: int) -> bytes:
    """A whole hall asks for the same file at the same moment, and waits for one compression."""
    key = path, modified
    if key not in _COMPRESSED:
        async with _COMPRESSING.setdefault(key, asyncio.Lock()):
            if key not in _COMPRESSED:
                content = await asyncio.to_thread(lambda: gzip.compress(path.read_bytes(), 6))
                if len(content) > _COMPRESSED.maxsize:
                    return content
                _COMPRESSED[key] = content
    return _COMPRESSED[key]
