"""What a request meets ahead of Panel's own routes, however the server was started."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from bokeh.server.tornado import BokehTornado
from bokeh.settings import settings as bokeh_settings
from tornado.httputil import HTTPServerRequest
from tornado.process import task_id
from tornado.routing import PathMatches
from tornado.web import RedirectHandler

from explorer.server.this_computer import ADVICE, FromElsewhere, Refusal, is_opened_up

_LOG = logging.getLogger("bokeh")  # the one logger that `panel serve` shows
_PAGE = "explorer"


@cache  # Panel runs the hooks' file more than once
def guard_entrance() -> None:
    """Call it before the server starts. Bokeh hands its server to no hook.

    This is no `Patch`, since it must not step aside: without it the server should not start.
    """
    start: Callable[[BokehTornado], None] = BokehTornado.start

    def start_guarded(server: BokehTornado) -> None:
        server.add_handlers(".*", [*_guard(server), *_redirections(server)])
        start(server)

    BokehTornado.start = start_guarded


def _guard(server: BokehTornado) -> list[Any]:
    address = urlsplit(server._absolute_url).netloc.rpartition(":")[0]  # localhost, unless named
    origins = bokeh_settings.allowed_ws_origin() or server.websocket_origins
    if is_opened_up([address, *origins]):
        return []
    if not task_id():
        _LOG.info("%s", ADVICE)
    return [(FromElsewhere(), Refusal)]


def _redirections(server: BokehTornado) -> list[Any]:
    """They are relative, so that a proxy may add a prefix, and they keep the link's settings."""
    if f"/{_PAGE}" not in server.app_paths:
        return []
    # Panel answers here too, but the page's scripts and its login are then sought a level too deep.
    with_slash = PathMatches(f"{server.prefix}/{_PAGE}/")
    rules = [(with_slash, RedirectHandler, {"url": f"../{_PAGE}", "permanent": False})]
    if len(server.app_paths) == 1:
        root = _WithQuery(f"{server.prefix}/")  # Panel's own redirection drops it
        rules.append((root, RedirectHandler, {"url": _PAGE, "permanent": False}))
    return rules


class _WithQuery(PathMatches):
    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        return super().match(request) if request.query else None
