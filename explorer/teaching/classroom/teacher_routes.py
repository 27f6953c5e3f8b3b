"""The teacher's page and all that it reads, behind the room's secret."""

import hmac
from pathlib import Path
from typing import Any

import segno

from explorer.teaching.classroom.rows import answers_csv
from explorer.teaching.classroom.student_routes import JsonHandler, RoomHandler

ASSETS = Path(__file__).parent / "assets"
_COOKIE = "ensemble-explorer-teacher"
_POLICY = (
    "default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)


class TeacherHandler(RoomHandler):
    def prepare(self) -> Any:
        if not self._has_secret():
            return self.refuse(
                403, "Open the teacher's link that the server printed as it started."
            )
        return super().prepare()

    def put_secret_away(self) -> str:
        """Keep the secret in a cookie, and return the request's address without it."""
        if self._has_secret():
            self.set_cookie(_COOKIE, self.room.secret, path="", httponly=True, samesite="Lax")
        return self.request.path

    def _has_secret(self) -> bool:
        given = self.get_query_argument("key", None) or self.get_cookie(_COOKIE) or ""
        return hmac.compare_digest(given.encode(errors="replace"), self.room.secret.encode())


class PageHandler(TeacherHandler):
    def get(self) -> None:
        # The page takes the secret out of its address, as that may be on the projector.
        self.put_secret_away()
        self.set_header("Content-Security-Policy", _POLICY)
        self.write((ASSETS / "teacher.html").read_bytes())


class AssetHandler(TeacherHandler):
    def get(self, name: str) -> None:
        kind = "css" if name.endswith(".css") else "javascript"
        self.set_header("Content-Type", f"text/{kind}; charset=utf-8")
        self.write((ASSETS / name).read_bytes())


class OutlineHandler(TeacherHandler):
    async def get(self) -> None:
        doors = [
            {"address": address, "code": segno.make_qr(address).svg_data_uri(light="white")}
            for address in self.room.addresses
        ]
        self.write({"lessons": await self.room.off_loop(self.room.outline), "doors": doors})


class TallyHandler(TeacherHandler):
    async def get(self) -> None:
        lesson = self.get_query_argument("lesson", "")
        self.write(await self.room.off_loop(self.room.store.tally, lesson))


class HideHandler(TeacherHandler, JsonHandler):
    async def post(self) -> None:
        message = self.message()
        hidden = message.get("hidden")
        question = message.get("question")
        is_key = isinstance(question, str) and question.isascii()
        if not (isinstance(hidden, bool) and (question is None or is_key)):
            return self.refuse(400, 'Send "hidden" as true or false, and perhaps a "question".')
        await self.room.off_loop(self.room.store.hide, hidden, question)
        self.set_status(204)


class CsvHandler(TeacherHandler):
    async def get(self) -> None:
        self.set_header("Content-Type", "text/csv; charset=utf-8")
        self.set_header("Content-Disposition", 'attachment; filename="answers.csv"')
        self.write(await self.room.off_loop(lambda: answers_csv(self.room.store.rows())))
