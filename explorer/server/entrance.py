"""What a request meets ahead of Panel's own routes, however the server was started.

A server is kept to this computer, until whoever starts it names an address or an origin.
`panel serve` listens on every network by default. It checks only a websocket's Origin header, which
any program but a browser can leave out.
"""

import ipaddress
import logging
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from bokeh.server.tornado import BokehTornado
from bokeh.settings import settings as bokeh_settings
from tornado.httputil import HTTPServerRequest, split_host_and_port
from tornado.process import task_id
from tornado.routing import Matcher, PathMatches
from tornado.web import RedirectHandler, RequestHandler, stream_request_body

from explorer.patches.internals import before_server_starts, listening_address

_LOG = logging.getLogger("bokeh")  # the one logger that `panel serve` shows
_PAGE = "explorer"
ADVICE = (
    "Only the computer that runs Ensemble Explorer can open it. To let others in, start it with\n"
    "    ensemble-explorer serve --classroom\n"
    "or name the HOST:PORT that they will type, as behind a proxy or outside a container:\n"
    "    ensemble-explorer serve --address 0.0.0.0 --origin HOST:PORT\n"
    "    panel serve explorer --address 0.0.0.0 --allow-websocket-origin HOST:PORT"
)
_FORWARDED = re.compile(r'\b(?:for|host)="?([^";,]*)', re.IGNORECASE)


@cache  # Panel runs the hooks' file more than once
def guard_entrance() -> None:
    """Call it before the server starts."""
    before_server_starts(_add_handlers)


def _add_handlers(server: BokehTornado) -> None:
    server.add_handlers(".*", [*_guard(server), *_redirections(server)])


def _guard(server: BokehTornado) -> list[Any]:
    address = listening_address(server)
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


def is_this_computer(host: str) -> bool:
    """Of a name or an IP address, with or without a port. Nothing is looked up."""
    host = host.strip().lower()
    if host.startswith("[") or host.count(":") == 1:
        host = split_host_and_port(host)[0]
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_opened_up(hosts: Iterable[str]) -> bool:
    """Given the address and the origins of a server. Naming this computer invites nobody."""
    return not all(map(is_this_computer, hosts))


class FromElsewhere(Matcher):
    """The connection must be from this computer. A header can only speak against a request.

    A proxy on this computer gives its visitors away by the name that they typed, or by the address
    that it forwards. So does a website that has pointed its own name at this computer.
    """

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        # Not `request.remote_ip`, which --use-xheaders takes from the visitor's own words.
        peer = request.connection.context.address  # type: ignore[union-attr]
        hosts = [peer[0]] if isinstance(peer, tuple) else []  # a Unix socket has none
        for name in ("Host", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP"):
            hosts += [host for line in request.headers.get_list(name) for host in line.split(",")]
        hosts += _FORWARDED.findall(request.headers.get("Forwarded", ""))
        return None if all(map(is_this_computer, hosts)) else {}


@stream_request_body  # so that the answer comes before any upload is read
class Refusal(RequestHandler):
    def prepare(self) -> None:
        _tell_once()
        self.set_status(403)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(f"{ADVICE}\n")

    def check_xsrf_cookie(self) -> None:
        """Nothing is done, so nothing can be forged."""

    def data_received(self, chunk: bytes) -> None:
        pass


@cache
def _tell_once() -> None:
    _LOG.warning("A visitor from another computer was refused. %s", ADVICE)
