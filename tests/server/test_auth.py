import base64
import hashlib
import itertools
import re
import shutil
import socket
import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import httpx2
import pytest
from browsing import OFFLINE
from clients import connected
from conftest import HOSTILE
from mcp.client.auth import OAuthClientProvider
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.sync_api import sync_playwright
from test_serve import EITHER, GUEST, call, client_of, open_session, page_token, rpc, started

PASSPHRASE = "correct horse bättery"
PUBLIC = "https://memory.example"  # only ever a Host header: nothing connects to it
CALLBACK = "https://assistant.example/callback"
VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:-1]
ADDRESSES = (f"192.0.2.{n}" for n in itertools.count(1))


class Connector:
    """A client that takes each step by hand."""

    def __init__(self, server, **metadata):
        self.http = server.http
        metadata = {"redirect_uris": [CALLBACK], "client_name": "Assistant"} | metadata
        self.registration = self.http.post("/register", json=metadata)
        known = self.registration.json()
        self.own = {key: known[key] for key in ("client_id", "client_secret") if key in known}

    def authorize(self, **more):
        query = {"client_id": self.own["client_id"], "response_type": "code", "state": "s"}
        query |= {"redirect_uri": CALLBACK, "code_challenge": CHALLENGE}
        return self.http.get("/authorize", params=query | more)

    def code(self, **more):
        return consent(self.http, self.authorize(**more))["code"]

    def exchange(self, code, **more):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK}
        return self.token("authorization_code", **form | more)

    def refresh(self, tokens):
        return self.token("refresh_token", refresh_token=tokens["refresh_token"])

    def token(self, grant_type, **form):
        return self.http.post("/token", data=self.own | form | {"grant_type": grant_type}).json()

    def connect(self, **more):
        return self.exchange(self.code(**more))


def where(response):
    return httpx.URL(response.headers["location"])


def consent(http, redirect, **form):
    return where(http.post(where(redirect).raw_path.decode(), data=owner_says(**form))).params


def owner_says(passphrase=PASSPHRASE, **more):
    return {"passphrase": passphrase, **more}


def bearer(tokens):
    return {"Authorization": f"Bearer {tokens['access_token']}"}


def works(server, tokens, path="/omg-mcp"):
    return server.http.post(path, json=rpc("ping"), headers=bearer(tokens)).status_code != 401


@contextmanager
def signed_in(server):
    with client_of(server) as http:
        assert http.post("/login", data=owner_says()).status_code == 303
        yield http


def age(server, kind, seconds):
    with closing(sqlite3.connect(server.sidecar / "auth.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE secrets SET expires = expires - ? WHERE kind = ?", [seconds, kind])


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"MYGRAPH_ISSUER": f"http://127.0.0.1:{port}/", "MYGRAPH_OWNER_PASSPHRASE": PASSPHRASE}
    flags = "--auth", "--port", port, "--allow-origin", GUEST
    with started(tmp_path_factory.mktemp("auth"), *flags, env=env) as process:
        yield process


@pytest.fixture
def server(shared):
    """Each test comes from an address of its own, so that none uses up another's attempts."""
    shared.http.headers["X-Forwarded-For"] = next(ADDRESSES)
    return shared


@contextmanager
def behind_a_proxy(folder, passphrase=PASSPHRASE, **options):
    env = {"OMG_ISSUER": PUBLIC, "OMG_OWNER_PASSPHRASE": passphrase}
    with started(folder, "--auth", "--space", "work", env=env, **options) as process:
        process.http.headers["Host"] = "memory.example"
        yield process


class Kept:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


def with_oauth(url, auth, **options):
    http = httpx2.AsyncClient(auth=auth, trust_env=False, timeout=60)
    return connected(streamable_http_client(url, http_client=http), **options)


@pytest.mark.filterwarnings("ignore:.*OAuthClientProvider")
@pytest.mark.parametrize(
    ("mode", "method", "path"),
    [
        ("auto", "none", "/mcp"),
        ("legacy", "client_secret_basic", "/native/mcp/"),
        ("legacy", "client_secret_post", "/mcp"),
    ],
)
def test_the_sdks_client_goes_through_the_whole_flow(server, mode, method, path):
    answers, kept = [], Kept()

    async def visit(url):
        answers.append(consent(server.http, server.http.get(url)))

    async def answer():
        return AuthorizationCodeResult(**answers[-1])

    metadata = OAuthClientMetadata(redirect_uris=[CALLBACK], token_endpoint_auth_method=method)
    auth = OAuthClientProvider(server.url + path, metadata, kept, visit, answer)
    with with_oauth(server.url + path, auth, mode=mode) as it:
        it.call("remember", text=f"We sign in with {method}.")
        first, auth.context.token_expiry_time = kept.tokens, 1
        assert it.search(query=method)["results"]
    assert (len(answers), first.expires_in) == (1, 3600)
    assert kept.tokens.refresh_token != first.refresh_token


def test_the_owner_approves_and_disconnects_a_client_in_a_browser(server):
    def use_the_memory(address):
        async def open_url(url):
            address.set_result(url)

        auth = BrowserAuth(f"\u202eEvil {HOSTILE}", open_url=open_url)
        with with_oauth(f"{server.url}/omg-mcp", auth) as it:
            return it.list_topics()

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with ThreadPoolExecutor() as pool, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        used = pool.submit(use_the_memory, address := Future())
        page.goto(address.result(60))
        assert page.inner_text("bdi").startswith("Evil </SCRIPT><script>")
        assert "a program on this computer" in page.inner_text("dl")
        assert "/omg-mcp" in page.inner_text("dl")
        for passphrase in ("wrong", PASSPHRASE):
            page.fill("[name=passphrase]", passphrase)
            with page.expect_navigation():
                page.press("[name=passphrase]", "Enter")
        assert isinstance(used.result(60), list)

        page.goto(f"{server.url}/clients")  # Consent is no login.
        page.fill("[name=passphrase]", PASSPHRASE)
        page.click("text=Sign in >> nth=-1")
        row = page.locator("form", has_text="Evil")
        with page.expect_navigation():
            row.get_by_text("Disconnect").click()
        assert (row.count(), page.evaluate("[window.hacked, document.cookie]")) == (0, [None, ""])
        page.click("text=Sign out")
        page.wait_for_url("**/login")


def test_each_endpoint_says_how_to_sign_in(server):
    for path in ("/mcp", "/omg-mcp", "/memory/mcp"):
        response = server.http.post(path, json=rpc("ping"))
        [address] = re.findall('resource_metadata="(.*?)"', response.headers["www-authenticate"])
        assert response.status_code == 401
        assert server.http.get(address).json()["resource"] == server.url + path
    bare = server.http.get("/.well-known/oauth-protected-resource").json()
    issuer = server.http.get("/.well-known/oauth-authorization-server").json()["issuer"]
    assert [bare["resource"]] == bare["authorization_servers"] == [issuer] == [server.url]
    assert server.http.get("/.well-known/openid-configuration").status_code == 404
    assert server.http.get("/version").is_success


def test_a_token_works_only_where_it_was_asked_for(server):
    client = Connector(server)
    narrow = client.refresh(client.connect(resource=f"{server.url}/omg-mcp/", scope="own words"))
    wide = client.connect()
    paths = "/omg-mcp", "/mcp", "/memory/mcp"
    assert [works(server, narrow, path) for path in paths] == [True, False, False]
    assert all(works(server, wide, path) for path in paths)
    graph = [server.http.get("/api/graph", headers=bearer(each)) for each in (narrow, wide)]
    assert [each.status_code for each in graph] == [401, 200]
    for resource in ("https://other.example/mcp", f"{server.url}/inbox"):
        assert where(client.authorize(resource=resource)).params["error"] == "invalid_target"
    for other in ("made up", wide["refresh_token"], client.code()):
        assert not works(server, {"access_token": other})


def test_a_token_opens_no_page_and_a_login_no_tool(server):
    tokens = Connector(server).connect()
    with signed_in(server) as owner:
        token = {"X-Mykg-Token": page_token(owner)}
        assert owner.get("/api/inbox").is_success
        assert owner.post("/api/inbox/decide").status_code == 403
        assert owner.post("/omg-mcp", json=call("list_topics")).status_code == 401
        assert not works(server, {"access_token": owner.cookies["mykg_login"]})
    for headers in ({}, bearer(tokens), {"Cookie": f"mykg_login={tokens['access_token']}"}):
        for path in ("/", "/inbox", "/graph?topic=a", "/note?source=a", "/report", "/clients"):
            login = where(server.http.get(path, headers=headers))
            assert (login.path, login.params["next"]) == ("/login", path)
        assert server.http.get("/api/inbox", headers=headers).status_code == 401
        for path in ("/api/inbox/decide", "/api/graph", "/clients"):
            assert server.http.post(path, headers=headers | token).status_code == 401


def test_one_client_cannot_use_anothers_session_or_tokens(server):
    first, second = Connector(server), Connector(server)
    tokens = first.connect()
    with client_of(server, headers=bearer(tokens)) as http:
        session = open_session(http, "/mcp")
        assert http.post("/mcp", json=rpc("ping"), headers=session).is_success
        other = session | EITHER | bearer(second.connect())
        assert http.post("/mcp", json=rpc("ping"), headers=other).status_code == 404
    assert second.refresh(tokens)["error"] == "invalid_grant"
    assert second.exchange(first.code())["error"] == "invalid_grant"
    server.http.post("/revoke", data=second.own | {"token": tokens["access_token"]})
    assert works(server, tokens)


def test_a_code_needs_its_verifier_and_works_once(server):
    client = Connector(server)
    code = client.code()
    assert client.exchange(code, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert client.exchange(code, client_secret="guess")["error"] == "invalid_client"
    assert works(server, tokens := client.exchange(code))
    assert client.exchange(code)["error"] == "invalid_grant"
    assert not works(server, tokens)
    assert "error" in where(client.authorize(code_challenge_method="plain")).params


def test_an_old_refresh_token_revokes_its_family_and_no_other(server):
    client = Connector(server)
    old, other = client.connect(), client.connect()
    assert works(server, new := client.refresh(old))
    assert client.refresh(old)["error"] == client.refresh(new)["error"] == "invalid_grant"
    assert [works(server, each) for each in (old, new, other)] == [False, False, True]


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_revokes_both_its_tokens_with_either(server, kind):
    tokens = (client := Connector(server)).connect()
    assert server.http.post("/revoke", data=client.own | {"token": tokens[kind]}).is_success
    assert not works(server, tokens) and "error" in client.refresh(tokens)


def test_the_owner_disconnects_a_client_and_signs_out(server):
    tokens = (client := Connector(server, client_name="Unwanted")).connect()
    with signed_in(server) as owner:
        row = owner.get("/clients").text.partition("Unwanted")[2]
        form = dict(re.findall(r'name="(\w+)" value="(.*?)"', row)[:2])
        assert owner.post("/clients", data=form | {"token": ""}).status_code == 403
        assert works(server, tokens)
        owner.post("/clients", data=form)
        assert not works(server, tokens) and "error" in client.refresh(tokens)
        cookie = {"Cookie": f"mykg_login={owner.cookies['mykg_login']}"}
        owner.post("/logout")
        assert owner.get("/api/inbox", headers=cookie).status_code == 401


def test_everything_expires(server):
    client, day = Connector(server), 86_400
    tokens, code = client.connect(), client.code()
    age(server, "code", 60)
    age(server, "access", 3600)
    age(server, "refresh", 89 * day)
    assert "error" in client.exchange(code) and not works(server, tokens)
    assert works(server, tokens := client.refresh(tokens))
    with signed_in(server) as owner:
        age(server, "refresh", 90 * day)
        age(server, "login", 30 * day)
        assert "error" in client.refresh(tokens) and owner.get("/api/inbox").status_code == 401


def test_a_code_goes_only_to_a_registered_and_safe_address(server):
    for uri in (
        "javascript:alert(1)",
        "http://a.example/",
        "https://a@b.example/",
        CALLBACK + "#a",
    ):
        refused = Connector(server, redirect_uris=[uri]).registration.json()
        assert refused["error"] == "invalid_redirect_uri"
    client = Connector(server, redirect_uris=[CALLBACK, "http://localhost:1/back", "editor://back"])
    for uri in ("https://other.example/callback", "http://localhost:2/elsewhere"):
        assert client.authorize(redirect_uri=uri).status_code == 400
    assert all(
        client.code(redirect_uri=uri) for uri in ("http://localhost:2/back", "editor://back")
    )


def test_consent_can_be_denied_and_cannot_be_forged(server):
    asking = Connector(server).authorize()
    page = where(asking)
    assert "<b>assistant.example</b>" in server.http.get(page).text
    denied = consent(server.http, asking, passphrase="", verdict="deny")
    assert dict(denied) == {"error": "access_denied", "state": "s", "iss": server.url}
    for fault in ({"resource": "https://other.example"}, {"response_type": "token"}):
        refused = where(Connector(server).authorize(**fault)).params
        assert refused["error"] and refused.get_list("iss") == [server.url]
    assert server.http.post(page, data=owner_says("wrong")).status_code == 401
    assert server.http.post(f"{page}x", data=owner_says()).status_code == 400
    for origin in ("https://assistant.example", GUEST):
        for path in (page, "/login"):
            response = server.http.post(path, data=owner_says(), headers={"Origin": origin})
            assert response.status_code == 403


def test_a_client_in_a_browser_signs_in_only_from_an_allowed_origin(server):
    asking = {"Access-Control-Request-Method": "POST"}
    asking["Access-Control-Request-Headers"] = "authorization"
    for path in ("/.well-known/oauth-protected-resource/mcp", "/register", "/token", "/mcp"):
        assert server.http.options(path, headers=asking | {"Origin": GUEST}).is_success
        assert server.http.options(path, headers=asking | {"Origin": PUBLIC}).status_code == 403
    challenge = server.http.post("/mcp", headers={"Origin": GUEST})
    assert "WWW-Authenticate" in challenge.headers["access-control-expose-headers"]


def test_a_login_leads_only_to_our_own_pages(server):
    with client_of(server) as http:
        for back in ("//a.example", "/\\a.example", "/\t/a.example", "https://a.example", "/inbox"):
            response = http.post("/login", params={"next": back}, data=owner_says())
            assert response.headers["location"] == (back if back == "/inbox" else "/")


def test_grants_outlast_a_restart_but_not_the_passphrase(tmp_path):
    with behind_a_proxy(tmp_path) as server:
        client = Connector(server)
        tokens = client.exchange(code := client.code(resource=f"{PUBLIC}/omg-mcp"))
        login = server.http.post("/login", data=owner_says(), headers={"Origin": PUBLIC})
        pair, *flags = login.headers["set-cookie"].split("; ")
        assert {"HttpOnly", "Secure", "SameSite=lax"} <= {*flags} and pair.startswith("__Host-")
    ledger = server.sidecar / "auth.sqlite"
    secrets = [tokens["access_token"], tokens["refresh_token"], code, pair.partition("=")[2]]
    for secret in (*secrets, client.own["client_secret"], PASSPHRASE):
        assert secret.encode() not in ledger.read_bytes()
    assert ledger.stat().st_mode & 0o077 == 0
    with behind_a_proxy(tmp_path) as server:
        client.http = server.http
        assert works(server, tokens)
        tokens = client.refresh(tokens)
        assert works(server, tokens)
        assert server.http.get("/api/inbox", headers={"Cookie": pair}).is_success
    with behind_a_proxy(tmp_path, "another passphrase") as server:
        client.http = server.http
        assert not works(server, tokens) and "error" in client.refresh(tokens)
        assert server.http.get("/api/inbox", headers={"Cookie": pair}).status_code == 401


def test_strangers_are_limited_without_shutting_out_the_connected(tmp_path):
    def attempt(address, passphrase="wrong", path="/login"):
        headers = {"X-Forwarded-For": address}
        return server.http.post(path, data=owner_says(passphrase), headers=headers).status_code

    with behind_a_proxy(tmp_path, first="limits.CLIENTS = 2") as server:
        tokens, asking = Connector(server).connect(), Connector(server).authorize()
        assert [attempt("192.0.2.1") for _ in range(5)] == [401] * 5
        assert attempt("192.0.2.1", PASSPHRASE) == 429
        assert attempt("192.0.2.1", PASSPHRASE, where(asking).raw_path.decode()) == 429
        assert attempt("192.0.2.2", PASSPHRASE) == 303
        assert 429 in [attempt(f"198.51.100.{n}") for n in range(20)]

        assert "2 clients are registered" in Connector(server).registration.text
        with closing(sqlite3.connect(server.sidecar / "auth.sqlite")) as ledger, ledger:
            ledger.execute("UPDATE clients SET registered = 0")
        assert [Connector(server).registration.status_code for _ in range(2)] == [201, 400]

        assert server.http.post("/register", content=" " * 20_000).status_code == 413
        assert any(server.http.get("/version").status_code == 429 for _ in range(2000))
        assert works(server, tokens)


def test_auth_without_a_sound_issuer_and_passphrase_is_refused(mykg):
    for issuer, passphrase, mend in [
        ("", PASSPHRASE, "Set MYGRAPH_ISSUER"),
        ("http://memory.example", PASSPHRASE, "TLS proxy"),
        (f"{PUBLIC}/path", PASSPHRASE, "no path"),
        (PUBLIC, "short", "Set MYGRAPH_OWNER_PASSPHRASE"),
    ]:
        env = {"MYGRAPH_ISSUER": issuer, "MYGRAPH_OWNER_PASSPHRASE": passphrase}
        assert mend in mykg("serve", "--auth", "--port", 0, env=env, status=2).stderr
