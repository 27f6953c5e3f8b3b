"""Has Panel answer a visitor's first request at once, and build their page when its turn comes."""

import asyncio
import secrets
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from explorer.patches.patch import Function, patch

if TYPE_CHECKING:
    from bokeh.document import Document
    from bokeh.server.contexts import ApplicationContext
    from tornado.httputil import HTTPServerRequest

OUR_APPLICATIONS: WeakSet["ApplicationContext"] = WeakSet()
"""The contexts of those whose HTML depends on nothing but the theme. Others may share a server."""

PAUSE_SECONDS = 0.02


@dataclass(frozen=True)
class _SessionStandIn:
    """All that Panel's handler reads of a session."""

    document: "Document"
    token: str


@patch(
    "panel.io.server:DocHandler.get_session",
    "panel.io.server:server_html_page_for_session",
    uses=[
        "bokeh.util.token:generate_session_id",
        "bokeh.util.token:generate_jwt_token",
        "bokeh.server.contexts:ApplicationContext.create_session_if_needed",
        "bokeh.server.session:ServerSession.block_expiration",
        *(
            f"bokeh.server.tornado:BokehTornado.{name}"
            for name in ("generate_session_ids", "secret_key", "sign_sessions")
        ),
        "bokeh.server.tornado:BokehTornado.session_token_expiration",
    ],
)
def build_pages_on_connection(
    get_session: Function,
    render: Function,
    new_id: Function,
    new_token: Function,
    create: Function,
    keep: Function,
    *_: object,
) -> list[Function]:
    """Panel 1.9 builds a whole page before it sends the HTML around it, which is always the same.

    The browser is blank meanwhile, and the page is built again if the websocket then reaches
    another process. Panel's ``--reuse-sessions`` would keep the first visitor's upload for good.
    """
    samples: dict[tuple[Any, bytes], Any] = {}
    pages: dict[Any, str] = {}
    placeholder = secrets.token_hex(16)

    async def sample_document(
        context: "ApplicationContext", request: "HTTPServerRequest"
    ) -> "Document":
        theme = b"dark" if request.arguments.get("theme", [b""])[0] == b"dark" else b"default"
        if (context, theme) not in samples:
            arguments = {"theme": [theme], "page": [b"prior"]}
            name = new_id()
            token = new_token(name, extra_payload={"arguments": arguments})
            samples[context, theme] = await create(context, name, request, token)
            keep(samples[context, theme])
        return samples[context, theme].document

    async def get_stand_in(handler: Any) -> Any:
        server, request = handler.application, handler.request
        context = getattr(handler, "application_context", None)
        if context not in OUR_APPLICATIONS or not server.generate_session_ids:
            return await get_session(handler)
        # Bokeh's own keys would let a link choose where the page's scripts come from.
        for key in [key for key in request.arguments if key.startswith("bokeh-")]:
            if key != "bokeh-session-id" or not request.arguments[key][-1].strip():
                del request.arguments[key]
        if "bokeh-session-id" in request.arguments or "Bokeh-Session-Id" in request.headers:
            return await get_session(handler)
        signing = {"secret_key": server.secret_key, "signed": server.sign_sessions}
        token = new_token(
            new_id(**signing),
            expiration=server.session_token_expiration,
            extra_payload={"arguments": request.arguments},
            **signing,
        )
        return _SessionStandIn(await sample_document(context, request), token)

    def render_once(session: object, *args: Any, **options: Any) -> str:
        if not isinstance(session, _SessionStandIn):
            return render(session, *args, **options)
        if session.document not in pages:
            options["token"] = placeholder
            pages[session.document] = render(replace(session, token=placeholder), *args, **options)
        return pages[session.document].replace(placeholder, session.token)

    return [get_stand_in, render_once]


@patch("panel.io.server:WSHandler._async_open")
def admit_one_at_a_time(open_session: Function) -> list[Function]:
    """Panel 1.9 builds the pages of all who connect together in one go, and answers nobody else.

    Here everything else gets a turn between two pages, and none is built for one who has left.
    """
    turn = asyncio.Lock()

    async def open_in_turn(socket: object, token: str) -> None:
        async with turn:
            await asyncio.sleep(PAUSE_SECONDS)
        if getattr(socket, "ws_connection", True):
            await open_session(socket, token)

    return [open_in_turn]


PATCHES = (build_pages_on_connection, admit_one_at_a_time)
