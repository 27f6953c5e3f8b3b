"""The room over HTTP, on a Tornado server of its own."""

import asyncio
import gzip
import json
import shutil
from pathlib import Path

import pytest
from tornado.httpclient import AsyncHTTPClient
from tornado.httpserver import HTTPServer
from tornado.testing import bind_unused_port
from tornado.web import Application

from explorer.teaching.classroom.room import Room
from explorer.teaching.classroom.routes import room_routes
from explorer.teaching.classroom.store import AnswerStore
from explorer.teaching.lessons.library import load_library
from explorer.teaching.lessons.question import questions_of

LEAVES = Path(__file__).parents[1] / "lessons/version2"
BROWSER = "0" * 32


class Visit:
    def __init__(self, tmp_path):
        self.folder = shutil.copytree(LEAVES, tmp_path / "lessons")
        (tmp_path / "site/recorded").mkdir(parents=True)
        (tmp_path / "site/index.html").write_text("Lessons")
        (tmp_path / "secret.js").write_text("secret")
        store = AnswerStore(tmp_path / "answers.sqlite")
        self.room = Room(store, self.lessons, tmp_path / "site", ["http://host/class/"])
        self.choice, self.open = self.keys()

    def lessons(self):
        return {"leaves": load_library(self.folder).lessons["leaves"]}

    def keys(self):
        return [question.key for question in questions_of("leaves", self.lessons()["leaves"])]

    def run(self, scenario):
        async def serve():
            socket, self.port = bind_unused_port()
            server = HTTPServer(Application(room_routes(self.room)))
            server.add_sockets([socket])
            try:
                await scenario()
            finally:
                server.stop()

        asyncio.run(serve())

    async def get(self, path, **options):
        address = f"http://127.0.0.1:{self.port}{path}"
        return await AsyncHTTPClient().fetch(address, raise_error=False, **options)

    async def post(self, path, message, kind="application/json"):
        body = message if isinstance(message, bytes) else json.dumps(message)
        return (await self.get(path, method="POST", body=body, headers={"Content-Type": kind})).code

    async def report(self, question, answer, browser=BROWSER):
        report = {"browser": browser, "question": question, "answer": answer}
        return await self.post("/class/report", report)

    async def tally(self):
        answer = await self.get(f"/teacher/tally?lesson=leaves&key={self.room.secret}")
        return json.loads(answer.body)["answers"]


@pytest.fixture
def visit(tmp_path):
    return Visit(tmp_path)


def test_a_crowd_is_tallied_exactly(visit):
    async def scenario():
        reports = [visit.report(visit.choice, 1 + n % 3 // 2, f"{n % 90:032}") for n in range(180)]
        assert set(await asyncio.gather(*reports)) == {204}
        assert (await visit.tally())[visit.choice]["latest"] == [60, 30]

    visit.run(scenario)


def test_bad_reports_are_refused_and_leave_no_trace(visit):
    async def scenario():
        for answer in (0, 3, True, 1.0, "1", [1]):
            assert await visit.report(visit.choice, answer) == 422
        assert await visit.report(visit.open, "x" * 2001) == 422
        assert await visit.report(visit.open, 1) == await visit.report("gone", 1) == 422
        assert await visit.report(visit.choice, 1, browser="me") == 400
        for body in (b"", b"[]", b"\xff", b"[" * 9000):
            assert await visit.post("/class/report", body) == 400
        assert await visit.report(visit.open, "x" * 17_000) == 413
        assert await visit.post("/class/report", {}, "text/plain") == 415
        assert visit.room.store.rows() == []

        assert await visit.report(visit.open, "<b>\x1b\ud800μ</b>") == 204
        assert (await visit.tally())[visit.open]["texts"] == ["<b>μ</b>"]
        visit.room.rate_limiter.admits = lambda address, browser: False
        assert await visit.report(visit.choice, 1) == 429

    visit.run(scenario)


def test_nothing_of_the_teacher_s_opens_without_the_secret(visit):
    async def scenario():
        for path in ("", "teacher.js", "outline", "tally", "answers.csv"):
            for query in ("", "?key=", "?key=%C3%A9", f"?key={visit.room.secret[:-1]}"):
                assert (await visit.get(f"/teacher/{path}{query}")).code == 403
            assert (await visit.get(f"/teacher/{path}?key={visit.room.secret}")).code == 200
        assert await visit.post("/teacher/hide", {"hidden": True}) == 403
        assert not (await visit.tally())[visit.choice]["hidden"]
        assert await visit.post(f"/teacher/hide?key={visit.room.secret}", {"hidden": True}) == 204
        assert (await visit.tally())[visit.choice]["hidden"]

    visit.run(scenario)


def test_only_the_site_s_own_files_are_served(visit):
    async def scenario():
        options = {"headers": {"Accept-Encoding": "gzip"}, "decompress_response": False}
        page = await visit.get("/class", **options)
        assert gzip.decompress(page.body) == b"Lessons"
        again = await visit.get("/class/", headers={"If-None-Match": page.headers["Etag"]})
        assert again.code == 304
        for path in ("../secret.js", "..%2Fsecret.js", "recorded/../../secret.js", "gone.js"):
            assert (await visit.get(f"/class/{path}")).code == 404
        pending = await visit.get("/class/recorded/step-0.js")
        assert (pending.code, pending.body) == (200, b"")

    visit.run(scenario)


def test_an_edited_question_starts_a_tally_of_its_own(visit):
    async def scenario():
        await visit.report(visit.choice, 1)
        lesson = visit.folder / "20-leaves.md"
        lesson.write_bytes(lesson.read_bytes().replace(b"- [x]", b"- [ ] None\n- [x]"))
        edited, unchanged = visit.keys()
        assert unchanged == visit.open and await visit.report(edited, 3) == 204
        tally = await visit.tally()
        assert (tally[visit.choice]["latest"], tally[edited]["latest"]) == ([1, 0], [0, 0, 1])
        (outline,) = visit.room.outline()
        assert [step["key"] for step in outline["steps"] if "earlier" in step] == [visit.choice]

    visit.run(scenario)
