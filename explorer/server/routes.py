"""The routes that `serve` adds to Panel's, which loads this module as a plugin."""

from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable
from urllib.parse import urlencode

from tornado.web import RedirectHandler, RequestHandler

Route = tuple[str, type[RequestHandler], dict[str, Any]]
"""A pattern, its handler, and the keywords of the handler's ``initialize``."""

LOGIN = "/login"
ROUTES: list[Route] = []


def add_routes(routes: Iterable[Route]) -> None:
    """Serve these too, behind the password if there is one.

    Call it before Panel starts. Each process then gets a copy of the keywords by forking, so they
    may hold paths and secrets, but no open database, thread or count that processes must share.
    """
    for pattern, handler, keywords in routes:
        if handler is not RedirectHandler:  # the login comes where that leads
            handler = type(handler.__name__, (_Guard, handler), {})
        ROUTES.append((pattern, handler, keywords))


@runtime_checkable
class _TakesSecret(Protocol):
    def put_secret_away(self) -> str:
        """Keep the secret in a cookie, and return the request's address without it."""


class _Guard(RequestHandler):
    """Asks Panel's authentication before any method of a handler runs."""

    def prepare(self) -> Any:
        get_user = self.application.auth_provider.get_user  # type: ignore[attr-defined]
        if get_user is None or get_user(self):
            return super().prepare()
        if self.request.method == "GET" and "text/html" in self.request.headers.get("Accept", ""):
            # The login's address shows the link, perhaps on a projector.
            link = self.put_secret_away() if isinstance(self, _TakesSecret) else self.request.uri
            return self.redirect(f"{LOGIN}?{urlencode({'next': link})}")
        # A script would follow a redirection, and take the login page for success.
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish("You are not logged in. Reload the page to log in.")
