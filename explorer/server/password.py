"""`serve --password`: Panel's basic authentication, with a login page that needs no network."""

import asyncio
import hashlib
import hmac
import re
import secrets
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Template
from panel.auth import BasicLoginHandler

from explorer.server.guesses import GuessLimit
from explorer.server.routes import LOGIN, ROUTES

_PAGE = Path(__file__).with_name("login.html")
_FORM = Template(_PAGE.read_text(encoding="utf-8"), autoescape=True)
_BROWSER_COOKIE = "ensemble-explorer-login"
_MOST_FORM_BYTES = 16_384
_ON_THIS_SERVER = re.compile(r"/(?![/\\])[!-~]*")  # to a browser, //host and /\host are elsewhere


def require_password(password: str) -> list[str]:
    """Add the login route, and return Panel's flags."""
    password = password.strip()  # as Tornado does to what is typed
    if not password or not password.isprintable():
        raise ValueError("The password is empty or cannot be typed. Give another, or none.")
    ROUTES.append((LOGIN, _Login, {"password": password, "guesses": GuessLimit()}))
    return [
        f"--basic-auth={password}",
        f"--cookie-secret={_cookie_secret(password)}",
        f"--basic-login-template={_PAGE}",
        f"--logout-template={_PAGE}",
    ]


def _cookie_secret(password: str) -> str:
    """A login holds in every process and server, across restarts, until the password changes."""
    return hashlib.pbkdf2_hmac("sha256", password.encode(), b"ensemble-explorer", 200_000).hex()


class _Login(BasicLoginHandler):
    """The link that a visitor came by stays in this page's address, since no cookie holds 4 kB.

    The form is sent to that same address, and so the browser carries the link's #fragment along.
    """

    _checking: asyncio.Task[bool] | None = None

    def initialize(self, password: str, guesses: GuessLimit) -> None:
        self._password = password
        self._guesses = guesses

    def get(self) -> None:
        if not self.get_cookie(_BROWSER_COOKIE):
            self.set_cookie(_BROWSER_COOKIE, secrets.token_hex(8), httponly=True, samesite="Lax")
        self._show_form(is_wrong="error" in self.request.query_arguments)

    async def post(self) -> None:
        if len(self.request.body) > _MOST_FORM_BYTES:  # it would be held for as long as it waits
            return self.send_error(413)
        address = str(self.request.remote_ip)
        browser = self.get_cookie(_BROWSER_COOKIE, "")
        self._checking = asyncio.create_task(self._guesses.check(address, browser, self._is_right))
        try:
            is_right = await self._checking
        except asyncio.CancelledError:
            return
        except TimeoutError:
            self.set_status(429)
            return self._show_form(is_busy=True)
        if is_right:
            self.set_current_user("visitor")  # a class stays anonymous
            self.redirect(self._link())
        else:
            self.redirect(f"{LOGIN}?{urlencode({'next': self._link(), 'error': 1})}")

    def on_connection_close(self) -> None:
        """Whoever hangs up leaves the line."""
        if self._checking:
            self._checking.cancel()

    def _is_right(self) -> bool:
        """Panel would read a password that is also a file's name as a list of users."""
        typed = self.get_argument("password", "")
        return hmac.compare_digest(typed.encode(), self._password.encode())

    def _link(self) -> str:
        link = self.get_query_argument("next", "/")
        return link if _ON_THIS_SERVER.fullmatch(link) else "/"

    def _show_form(self, *, is_wrong: bool = False, is_busy: bool = False) -> None:
        self.set_header("Referrer-Policy", "no-referrer")  # or a long link is sent twice over
        self.write(_FORM.render(is_wrong=is_wrong, is_busy=is_busy))
