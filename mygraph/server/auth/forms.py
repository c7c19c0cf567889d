"""The pages at which the owner signs in, approves a client and disconnects one."""

import math
import re
import secrets
import unicodedata
from dataclasses import dataclass

from mcp.server.auth.provider import construct_redirect_uri
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from mygraph.core.printing import counted
from mygraph.server.auth.ledger import LIFETIMES, Grant, GrantStore
from mygraph.server.auth.owner import Owner
from mygraph.server.auth.provider import Provider
from mygraph.server.auth.rendering import render
from mygraph.server.guard import STALE_TOKEN, is_same, refusal
from mygraph.server.limits import Allowance, address_of

# A browser reads //host and /\host as other sites, and drops tabs and newlines first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@dataclass(frozen=True)
class FailedLogin:
    status: int
    message: str
    wait: int = 0  # seconds


class Passphrase:
    """Checks the owner's passphrase, slowly enough that it cannot be guessed."""

    def __init__(self, passphrase: str) -> None:
        self._passphrase = unicodedata.normalize("NFC", passphrase)
        # An address can be forged or changed, so there is a limit for all of them together.
        # It refills faster than one address's, so one guesser cannot lock the owner out.
        self._each, self._all = Allowance(1 / 60, burst=5), Allowance(1 / 30, burst=20)

    def check(self, request: Request, given: str) -> FailedLogin | None:
        address = address_of(request)
        if wait := max(self._each.wait(address), self._all.wait("")):
            minutes = counted(math.ceil(wait / 60), "minute")
            return FailedLogin(429, f"Too many wrong passphrases. Try again in {minutes}.", wait)
        if is_same(unicodedata.normalize("NFC", given), self._passphrase):
            return None
        self._each.spend(address)
        self._all.spend("")
        return FailedLogin(401, "That is not the passphrase.")


class Forms:
    def __init__(self, owner: Owner, ledger: GrantStore, provider: Provider) -> None:
        self._issuer, self._ledger, self._provider = owner.issuer, ledger, provider
        self._passphrase = Passphrase(owner.passphrase)
        self._is_secure = owner.issuer.startswith("https:")
        self._cookie = "__Host-mykg_login" if self._is_secure else "mykg_login"

    def routes(self) -> list[Route]:
        return [
            Route("/login", self._sign_in, methods=["GET", "POST"]),
            Route("/logout", self._sign_out, methods=["POST"]),
            Route("/consent", self._consent, methods=["GET", "POST"]),
            Route("/clients", self._clients, methods=["GET", "POST"]),
        ]

    def login(self, request: Request) -> Grant | None:
        return self._ledger.find("login", request.cookies.get(self._cookie, ""))

    async def _sign_in(self, request: Request) -> Response:
        if request.method != "POST":
            return self._page("login")
        if wrong := self._passphrase.check(request, await _field(request, "passphrase")):
            return self._page("login", wrong)
        with self._ledger.change():
            secret = self._ledger.issue("login", secrets.token_hex(8), "", {})
        back = request.query_params.get("next", "")
        return self._with_cookie(back if _OWN_PATH.fullmatch(back) else "/", secret)

    async def _sign_out(self, request: Request) -> Response:
        with self._ledger.change():
            if login := self.login(request):
                self._ledger.revoke(login.family)
        return self._with_cookie("/login", "")

    async def _consent(self, request: Request) -> Response:
        """It asks for the passphrase even after a login, so that no mere click lets a client in."""
        if not (asked := await self._provider.asked(request.query_params.get("request", ""))):
            wrong = FailedLogin(400, "This request has expired. Connect again from your assistant.")
            return self._page("layout", wrong)
        client, params = asked
        if request.method != "POST":
            return self._page("consent", client=client, params=params)
        if await _field(request, "verdict") == "deny":
            outcome = {"error": "access_denied"}
        elif fault := self._passphrase.check(request, await _field(request, "passphrase")):
            return self._page("consent", fault, client=client, params=params)
        else:
            outcome = {"code": self._provider.code_for(client, params)}
        uri = str(params.redirect_uri)
        back = construct_redirect_uri(uri, **outcome, state=params.state, iss=self._issuer)
        return RedirectResponse(back, 303)

    async def _clients(self, request: Request) -> Response:
        if request.method == "POST":
            if not is_same(await _field(request, "token"), request.state.token):
                return refusal(403, STALE_TOKEN)
            family = await _field(request, "family")
            with self._ledger.change():
                self._ledger.revoke(family)
            return RedirectResponse("/clients", 303)
        rows = [
            (grant, await self._provider.get_client(grant.client))
            for grant in self._ledger.connections()
        ]
        return self._page("clients", rows=rows, token=request.state.token)

    def _page(self, name: str, wrong: FailedLogin | None = None, **values: object) -> Response:
        text = render(name, issuer=self._issuer, wrong=wrong, **values)
        waiting = {"Retry-After": str(wrong.wait)} if wrong and wrong.wait else {}
        return HTMLResponse(text, wrong.status if wrong else 200, waiting)

    def _with_cookie(self, path: str, secret: str) -> Response:
        response = RedirectResponse(path, 303)
        age = LIFETIMES["login"] if secret else 0
        # Lax, not Strict: a link in an assistant's reply should open the page.
        response.set_cookie(
            self._cookie, secret, age, secure=self._is_secure, httponly=True, samesite="lax"
        )
        return response


async def _field(request: Request, name: str) -> str:
    return str((await request.form()).get(name, ""))
