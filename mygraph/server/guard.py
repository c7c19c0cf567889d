"""Keep other web sites out: the first thing that every request meets."""

import hmac
import logging
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mygraph.core.errors import UsageError
from mygraph.core.places import is_loopback

log = logging.getLogger(__name__)

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under no-referrer, a browser would post our own forms with the Origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_MOST_TOLD = 20
STALE_TOKEN = "The page's token is missing or out of date. Reload the page."


def refusal(status: int, message: str, **headers: str) -> Response:
    """An error as a JSON response."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": message}, status, named)


def is_same(given: str, secret: str) -> bool:
    """Compares in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def origin_of(url: str, name: str) -> str:
    """`url` as a browser would write it in an Origin header. `name` is where it was given."""
    try:
        parts = urlsplit(url.lower())
        usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
        is_bare = url.lower().removesuffix("/") == f"{parts.scheme}://{parts.netloc}"
        if is_bare and parts.hostname and url.isascii() and not {*"@* "} & {*url}:
            return f"{parts.scheme}://{parts.netloc.rpartition(':')[0] if usual else parts.netloc}"
    except (KeyError, ValueError):
        pass
    raise UsageError(f"{name}: {url!r} is not an origin. Write it as https://HOST, with no path.")


@dataclass(frozen=True)
class Site:
    """The hosts and origins that count as this server's own."""

    port: int
    issuer: str | None
    # Clients that run in a browser. They may call `client_paths`, and never the owner's pages.
    guests: Collection[str]
    client_paths: Collection[str]

    def is_host(self, host: str) -> bool:
        """Rebinding needs a name that the attacker owns, so a tunnel may change the port."""
        issuer = self.issuer and urlsplit(self.issuer).netloc
        return "@" not in host and (is_loopback(host) or host.removesuffix(":443") == issuer)

    def is_origin(self, origin: str, host: str) -> bool:
        own = [f"{name}:{self.port}" for name in ("127.0.0.1", "localhost", "[::1]")]
        if is_loopback(host):
            own.append(host)
        return origin == self.issuer or origin in (f"http://{each}" for each in own)


class OriginGuard:
    """Middleware that refuses requests from other sites."""

    def __init__(self, app: ASGIApp, site: Site, token: str) -> None:
        self._app, self._site, self._token = app, site, token
        self._told: set[str] = set()
        self._shared = CORSMiddleware(
            app,
            allow_origins=[*site.guests],
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=["Mcp-Session-Id", "WWW-Authenticate"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message.setdefault("headers", [])
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        return await self._choose(scope)(scope, receive, with_headers)

    def _choose(self, scope: Scope) -> ASGIApp:
        site, headers = self._site, Headers(scope=scope)
        host, origin = (", ".join(headers.getlist(name)).lower() for name in ("host", "origin"))
        if not site.is_host(host):
            mend = "Use 127.0.0.1, or serve with --auth and that name in MYGRAPH_ISSUER."
            return self._refuse(421, f"The host {host[:100]!r} is not this server's. {mend}")
        if "origin" in headers and not site.is_origin(origin, host):
            if origin in site.guests and scope["path"] in site.client_paths:
                return self._shared
            mend = "If it is an MCP client of yours, name it with --allow-origin."
            return self._refuse(403, f"The origin {origin[:100]!r} may not call this. {mend}")
        is_write = scope["path"].startswith("/api/") and scope["method"] not in ("GET", "HEAD")
        if is_write and not is_same(headers.get("x-mykg-token", ""), self._token):
            return refusal(403, STALE_TOKEN)
        return self._app

    def _refuse(self, status: int, message: str) -> Response:
        """Few clients show the reply, so the owner is told too, but cannot be flooded."""
        if message not in self._told and len(self._told) < _MOST_TOLD:
            self._told.add(message)
            log.warning("Refused a request. %s", message)
        return refusal(status, message)
