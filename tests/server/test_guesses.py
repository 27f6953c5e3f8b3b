"""The login's own handler on a Tornado server, with pauses of a few hundredths of a second."""

import asyncio
import gc
import time
from urllib.parse import urlencode

import pytest
from tornado.httpclient import AsyncHTTPClient
from tornado.httpserver import HTTPServer
from tornado.testing import bind_unused_port
from tornado.web import Application

from explorer.server import guesses, password
from explorer.server.guesses import FREE_MISTAKES, LINES, GuessLimit

PAUSE = 0.05


class Door:
    def __init__(self):
        self.checked = []

    def run(self, scenario):
        async def serve():
            socket, self.port = bind_unused_port()
            server = HTTPServer(Application(password.ROUTES, cookie_secret="for a test"))
            server.add_sockets([socket])
            self.client = AsyncHTTPClient(force_instance=True, max_clients=400)
            try:
                await scenario()
            finally:
                self.client.close()
                server.stop()

        asyncio.run(serve())

    async def browser(self):
        form = await self.client.fetch(f"http://127.0.0.1:{self.port}/login")
        return form.headers["Set-Cookie"].partition(";")[0]

    def send(self, word, cookie="", **headers):
        return self.client.fetch(
            f"http://127.0.0.1:{self.port}/login",
            method="POST",
            body=urlencode({"password": word}),
            headers={"Cookie": cookie, **headers},
            follow_redirects=False,
            raise_error=False,
        )


@pytest.fixture
def door(monkeypatch):
    monkeypatch.setattr(guesses, "PAUSE_SECONDS", PAUSE)
    monkeypatch.setattr(password, "ROUTES", [])
    password.require_password("right")
    door, is_right = Door(), password._Login._is_right

    def counted(login):
        door.checked.append(login.get_argument("password"))
        return is_right(login)

    monkeypatch.setattr(password._Login, "_is_right", counted)
    return door


def is_in(answer):
    return any(line.startswith("user=") for line in answer.headers.get_list("Set-Cookie"))


@pytest.mark.slow
def test_guesses_one_after_another_are_slowed(door):
    async def scenario():
        start = time.monotonic()
        for number in range(FREE_MISTAKES + 20):
            assert not is_in(await door.send(number))
        assert is_in(await door.send("right"))
        assert time.monotonic() - start >= 19 * PAUSE

    door.run(scenario)


@pytest.mark.slow
def test_guesses_at_once_gain_nothing_by_new_cookies_or_forwarded_addresses(door, monkeypatch):
    monkeypatch.setattr(guesses, "MOST_WAIT_SECONDS", 0.5)

    def guess(number):
        stand_in = {"X-Forwarded-For": f"192.0.2.{number % 250}"}
        return door.send(number, f"ensemble-explorer-login={number}", **stand_in)

    async def scenario():
        start = time.monotonic()
        answers = await asyncio.gather(*map(guess, range(300)))
        assert len(door.checked) <= FREE_MISTAKES + 1 + (time.monotonic() - start) / PAUSE
        unchecked = [answer for answer in answers if answer.code == 429]
        assert len(unchecked) == 300 - len(door.checked) > 0
        assert b"was not checked" in unchecked[0].body

    door.run(scenario)


@pytest.mark.slow
def test_a_class_gets_in_while_a_guesser_at_its_address_waits(door, monkeypatch):
    monkeypatch.setattr(guesses, "PAUSE_SECONDS", 0.5)

    async def scenario():
        students = [await door.browser() for _ in range(60)]
        flood = [door.send(number) for number in range(200)]
        while len(door.checked) <= FREE_MISTAKES:
            await asyncio.sleep(0.01)
        answers = await asyncio.gather(*(door.send("right", cookie) for cookie in students))
        assert all(map(is_in, answers))
        assert len(door.checked) < 60 + 100  # most of the guesses came first, and still wait
        for guess in flood:
            guess.cancel()

    door.run(scenario)


def test_whoever_hangs_up_leaves_the_line(door, monkeypatch):
    monkeypatch.setattr(guesses, "PAUSE_SECONDS", 60)
    waiting = password.ROUTES[0][2]["guesses"]._browsers

    async def scenario():
        for number in range(FREE_MISTAKES + 1):
            await door.send(number)
        _, writer = await asyncio.open_connection("127.0.0.1", door.port)
        writer.write(b"POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n")
        async with asyncio.timeout(10):
            while not any(place.locked() for place in waiting.values()):
                await asyncio.sleep(0.01)
            writer.close()
            while any(place.locked() for place in waiting.values()):
                await asyncio.sleep(0.01)
        assert len(door.checked) == FREE_MISTAKES + 1

    door.run(scenario)


@pytest.mark.slow
def test_many_addresses_buy_neither_speed_nor_memory(monkeypatch):
    monkeypatch.setattr(guesses, "PAUSE_SECONDS", 600)
    monkeypatch.setattr(guesses, "MOST_WAIT_SECONDS", 0.01)
    limit = GuessLimit()

    async def count_checked():
        tries = (limit.check(f"address {n}", "", lambda: False) for n in range(5000))
        return (await asyncio.gather(*tries, return_exceptions=True)).count(False)

    assert asyncio.run(count_checked()) == LINES * (FREE_MISTAKES + 1)
    gc.collect()
    assert not limit._browsers
