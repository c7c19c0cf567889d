"""A bearer token opens the tools, and a login opens the pages. Neither does for the other."""

from collections.abc import Collection
from urllib.parse import quote

from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser, RequireAuthMiddleware
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from mygraph.server.auth import discovery
from mygraph.server.auth.forms import Forms
from mygraph.server.auth.ledger import GrantStore
from mygraph.server.auth.owner import Owner
from mygraph.server.auth.provider import Provider
from mygraph.server.guard import refusal


class Auth:
    """`paths` are those of the tool sets."""

    def __init__(self, owner: Owner, paths: Collection[str]) -> None:
        ledger = GrantStore(owner)
        self.issuer, self.paths = owner.issuer, paths
        self.provider = Provider(ledger, owner.issuer, paths)
        self.forms = Forms(owner, ledger, self.provider)
        oauth = discovery.routes(self.provider, owner.issuer, paths)
        self.routes = [*oauth, *self.forms.routes()]
        self.client_paths = {route.path for route in oauth}
        self.open_paths = {*self.client_paths, "/consent", "/login", "/version"}


class OAuthGate:
    def __init__(self, app: ASGIApp, auth: Auth) -> None:
        self._app, self._auth = app, auth

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = await self._choose(Request(scope)) if scope["type"] == "http" else self._app
        await app(scope, receive, send)

    async def _choose(self, request: Request) -> ASGIApp:
        auth, scope, path = self._auth, request.scope, request.scope["path"]
        # A client that looks for metadata which we lack needs a 404, not the login page.
        if path in auth.open_paths or path.startswith("/.well-known/"):
            request.state.is_stranger = True
            return self._app
        if path in auth.paths:
            await self._has_bearer(request)
            metadata = AnyHttpUrl(auth.issuer + discovery.RESOURCE_METADATA + path)
            return RequireAuthMiddleware(AuthContextMiddleware(self._app), [], metadata)
        if auth.forms.login(request):
            return self._app
        is_reading = request.method in ("GET", "HEAD")
        if is_reading and path == "/api/graph" and await self._has_bearer(request):
            return self._app
        if is_reading and not path.startswith("/api/"):
            query = scope["query_string"].decode("latin-1")
            back = quote(f"{path}?{query}" if query else path, safe="")
            return RedirectResponse(f"/login?next={back}", 303)
        return refusal(401, "This is for the owner alone. Sign in at /login.")

    async def _has_bearer(self, request: Request) -> bool:
        """A token is for one endpoint, or else for the whole server."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        token = scheme.lower() == "bearer" and await self._auth.provider.load_access_token(secret)
        issuer = self._auth.issuer
        if token and token.resource in (issuer, issuer + request.scope["path"]):
            request.scope["user"] = AuthenticatedUser(token)
            return True
        return False
