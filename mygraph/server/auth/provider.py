"""What the SDK's OAuth routes ask of us. They check PKCE, the redirect and the client's secret."""

import secrets
import time
from collections.abc import Collection

import jwt
from mcp.server.auth import provider as sdk
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken

from mygraph.core.records import Json
from mygraph.server import limits
from mygraph.server.auth.clients import OAuthClient, is_safe
from mygraph.server.auth.ledger import LIFETIMES, GrantStore, Kind

_CONSENT_SECONDS = 600


class Provider(
    sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]
):
    def __init__(self, ledger: GrantStore, issuer: str, paths: Collection[str]) -> None:
        self._ledger, self._issuer, self._paths = ledger, issuer, paths

    async def get_client(self, client_id: str) -> OAuthClient | None:
        if not (details := self._ledger.client(client_id)):
            return None
        client = OAuthClient.model_validate_json(details)
        self._give_secret(client)
        return client

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        if not all(map(is_safe, client_info.redirect_uris or ())):
            raise sdk.RegistrationError(
                "invalid_redirect_uri",
                "Use https, http on localhost or an app's own scheme, with no fragment or user.",
            )
        details = client_info.model_dump_json(exclude={"client_secret"}, exclude_none=True)
        with self._ledger.change():
            has_room = self._ledger.register(client_info.client_id, details, limits.CLIENTS)
        if not has_room:
            message = f"{limits.CLIENTS} clients are registered already. Try again in ten minutes."
            raise sdk.RegistrationError("invalid_client_metadata", message)
        self._give_secret(client_info)

    async def authorize(
        self, client: OAuthClientInformationFull, params: sdk.AuthorizationParams
    ) -> str:
        """The request travels signed in the address, so a stranger can make us store nothing."""
        resource = (params.resource or self._issuer).lower().removesuffix("/")
        if resource not in (self._issuer + path for path in ("", *self._paths)):
            message = f"This server is {self._issuer}. Connect to {self._issuer}/mcp."
            raise sdk.AuthorizeError("invalid_target", message)
        claims = params.model_dump(mode="json") | {"resource": resource, "sub": client.client_id}
        claims["exp"] = int(time.time()) + _CONSENT_SECONDS
        ticket = jwt.encode(claims, self._ledger.derived("consent"), "HS256")
        return f"{self._issuer}/consent?request={ticket}"

    async def asked(self, ticket: str) -> tuple[OAuthClient, sdk.AuthorizationParams] | None:
        try:
            claims = jwt.decode(ticket, self._ledger.derived("consent"), ["HS256"])
        except jwt.InvalidTokenError:
            return None
        client = await self.get_client(claims["sub"])
        return (client, sdk.AuthorizationParams.model_validate(claims)) if client else None

    def code_for(self, client: OAuthClient, params: sdk.AuthorizationParams) -> str:
        details = params.model_dump(mode="json", exclude={"state"})
        with self._ledger.change():
            return self._ledger.issue("code", secrets.token_hex(8), client.client_id, details)

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> sdk.AuthorizationCode | None:
        found = self._load("code", authorization_code)
        return sdk.AuthorizationCode(code=authorization_code, **found) if found else None

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> sdk.RefreshToken | None:
        found = self._load("refresh", refresh_token)
        return sdk.RefreshToken(token=refresh_token, **found) if found else None

    async def load_access_token(self, token: str) -> sdk.AccessToken | None:
        found = self._load("access", token)
        return sdk.AccessToken(token=token, **found) if found else None

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: sdk.AuthorizationCode
    ) -> OAuthToken:
        return self._exchange(client, "code", authorization_code.code)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return self._exchange(client, "refresh", refresh_token.token)

    async def revoke_token(self, token: sdk.AccessToken | sdk.RefreshToken) -> None:
        kind: Kind = "access" if isinstance(token, sdk.AccessToken) else "refresh"
        with self._ledger.change():
            if grant := self._ledger.find(kind, token.token):
                self._ledger.revoke(grant.family)

    def _load(self, kind: Kind, secret: str) -> Json | None:
        if not (grant := self._ledger.find(kind, secret)):
            return None
        return grant.details | {"client_id": grant.client, "expires_at": grant.expires}

    def _exchange(self, client: OAuthClientInformationFull, kind: Kind, secret: str) -> OAuthToken:
        ledger = self._ledger
        with ledger.change():
            grant = ledger.find(kind, secret)
            if grant and ledger.spend(secret):
                terms = grant.family, grant.client, grant.details
                may_renew = "refresh_token" in client.grant_types
                return OAuthToken(
                    access_token=ledger.issue("access", *terms),
                    refresh_token=ledger.issue("refresh", *terms) if may_renew else None,
                    expires_in=LIFETIMES["access"],
                    scope=" ".join(grant.details["scopes"]) or None,
                )
            if grant:  # Two parties hold it, and there is no telling which is the thief.
                ledger.revoke(grant.family)
        raise sdk.TokenError("invalid_grant", "It was used before. Connect again.")

    def _give_secret(self, client: OAuthClientInformationFull) -> None:
        """The SDK compares it as plain text, so a hash would not do."""
        if client.token_endpoint_auth_method != "none":
            client.client_secret = self._ledger.derived(f"client {client.client_id}")
