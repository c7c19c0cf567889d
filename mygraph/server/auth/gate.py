"""A bearer token opens the tools, and a login opens the pages. Neither does for the other."""

from collections.abc import Collection
from urllib.parse import quote

from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser, RequireAuthMiddleware
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.routes import AUTHORIZATION_PATH, build_metadata, create_auth_routes
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from pydantic import AnyHttpUrl
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mygraph.core.records import Json
from mygraph.server.auth.forms import Forms
from mygraph.server.auth.ledger import GrantStore
from mygraph.server.auth.owner import Owner
from mygraph.server.auth.provider import Provider
from mygraph.server.guard import refusal

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
_SERVER_METADATA = "/.well-known/oauth-authorization-server"


class Auth:
    """`paths` are those of the tool sets."""

    def __init__(self, owner: Owner, paths: Collection[str]) -> None:
        ledger = GrantStore(owner)
        self.issuer, self.paths = owner.issuer, paths
        self.provider = Provider(ledger, owner.issuer, paths)
        self.forms = Forms(owner, ledger, self.provider)
        oauth = _discovery_routes(self.provider, owner.issuer, paths)
        self.routes = [*oauth, *self.forms.routes()]
        self.client_paths = {route.path for route in oauth}
        self.open_paths = {*self.client_paths, "/consent", "/login", "/version"}


class OAuthGate:
    """Middleware that admits a request by its bearer token or its login."""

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
            metadata = AnyHttpUrl(auth.issuer + RESOURCE_METADATA + path)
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


def _discovery_routes(provider: Provider, issuer: str, paths: Collection[str]) -> list[Route]:
    options = ClientRegistrationOptions(enabled=True), RevocationOptions(enabled=True)
    server = build_metadata(AnyHttpUrl(issuer), None, *options)
    # Clients compare the issuer as text, and pydantic would add a slash to it.
    exact = {"issuer": issuer, "authorization_response_iss_parameter_supported": True}
    resource = {"authorization_servers": [issuer], "bearer_methods_supported": ["header"]}
    flow = create_auth_routes(provider, AnyHttpUrl(issuer), None, *options)
    authorize = next(route for route in flow if route.path == AUTHORIZATION_PATH)
    authorize.app = _naming_issuer(authorize.app, issuer)
    return [
        _document(_SERVER_METADATA, server.model_dump(mode="json", exclude_none=True) | exact),
        *(
            _document(RESOURCE_METADATA + path, {"resource": issuer + path, **resource})
            for path in ("", *paths)
        ),
        *(route for route in flow if route.path != _SERVER_METADATA),
    ]


def _naming_issuer(authorize: ASGIApp, issuer: str) -> ASGIApp:
    """RFC 9207 asks for `iss` when an error goes back to a client, and the SDK leaves it out."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_named(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                target = headers.get("location")
                if target and not target.startswith(f"{issuer}/consent?"):
                    headers["location"] = construct_redirect_uri(target, iss=issuer)
            await send(message)

        await authorize(scope, receive, send_named)

    return app


def _document(path: str, data: Json) -> Route:
    return Route(path, lambda _: JSONResponse(data))
