"""One process for many clients: each tool set over Streamable HTTP, and the pages."""

import secrets
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from mygraph.core.errors import UsageError
from mygraph.core.places import is_loopback
from mygraph.server import limits, listening, pages, toolsets
from mygraph.server.auth.gate import Auth, OAuthGate
from mygraph.server.auth.owner import Owner
from mygraph.server.auth.token import TokenGate, load_token
from mygraph.server.guard import OriginGuard, Site, origin_of
from mygraph.server.hub import Hub
from mygraph.server.limits import RequestLimiter


def serve(
    hub: Hub,
    tool_set: str,
    host: str,
    port: int,
    ready: Callable[[str], None],
    *,
    owner: Owner | None = None,
    origins: Collection[str] = (),
    debug: bool = False,
) -> None:
    """Until a signal comes. With an `owner`, everyone signs in; else they need the token."""
    if not owner and not is_loopback(host):
        raise UsageError(
            f"--host {host} would send your memory and its token over the network unencrypted. "
            "Add --auth, or leave --host out."
        )
    guests = [origin_of(origin, "--allow-origin") for origin in origins]
    token = "" if owner else load_token()
    page_token = secrets.token_urlsafe()
    listener = listening.listen(host, port)
    port, paths = listener.getsockname()[1], tool_paths(tool_set)
    sets = {name: Endpoint(name, hub) for name in toolsets.NAMES}
    auth = Auth(owner, paths) if owner else None

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, object]]:
        async with AsyncExitStack() as stack:
            for endpoint in sets.values():
                await stack.enter_async_context(endpoint.sessions.run())
            ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
            hub.in_background(sets[tool_set].tools.prepare)
            hub.in_background(hub.root.search.load)
            yield {"token": page_token, "link_token": token, "has_login": bool(auth)}

    about = {"version": version("mykg-memory")}
    routes = [
        *(Route(path, sets[name]) for path, name in paths.items()),
        Route("/version", lambda _: JSONResponse(about)),
        *(auth.routes if auth else ()),
        *pages.routes(hub),
    ]
    gate = Middleware(OAuthGate, auth) if auth else Middleware(TokenGate, token)
    app = Starlette(routes=routes, middleware=[gate, Middleware(RequestLimiter)], lifespan=lifespan)
    client_paths = {*paths, *(auth.client_paths if auth else ())}
    site = Site(port, owner.issuer if owner else None, guests, client_paths)
    with listener, hub:
        listening.run(
            _ignoring_last_slash(OriginGuard(app, site, page_token)), listener, debug=debug
        )


def _ignoring_last_slash(app: ASGIApp) -> ASGIApp:
    """Many clients do not follow a redirect, or drop their token when they do."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if "path" in scope:
            scope["path"] = scope["path"].rstrip("/") or "/"
        await app(scope, receive, send)

    return call


def tool_paths(chosen: str) -> dict[str, str]:
    """The name of the set at each path."""
    return {"/mcp": chosen, "/omg-mcp": "topics"} | {f"/{n}/mcp": n for n in toolsets.NAMES}


class Endpoint:
    """One tool set over Streamable HTTP."""

    def __init__(self, name: str, hub: Hub) -> None:
        self.tools = tools = toolsets.build(name, hub)
        # The SDK's check of Host and Origin is left off: ours covers the pages too.
        self.sessions = StreamableHTTPSessionManager(
            tools._lowlevel_server,
            json_response=tools.is_plain_json,
            stateless=tools.is_stateless,
            max_request_body_size=limits.KNOWN.body,
            max_sessions=limits.SESSIONS,
            session_idle_timeout=limits.SESSION_SECONDS,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.tools.is_stateless:
            # The servers that these stand in for read neither header, so scripts omit them.
            headers = MutableHeaders(scope=scope)
            headers["Accept"] = "application/json, text/event-stream"
            headers["Content-Type"] = "application/json"
        await self.sessions.handle_request(scope, receive, send)
