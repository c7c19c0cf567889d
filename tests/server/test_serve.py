import html
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from unittest.mock import patch

import anyio
import httpx
import pytest
from clients import MYKG, connected, serving
from conftest import write
from mcp import MCPError
from mcp.types import ElicitResult

from mygraph.server import web
from mygraph.server.auth.token import token_file
from mygraph.store.disk import Lock

GUEST = "http://localhost:6274"
EITHER = {"Accept": "application/json, text/event-stream"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}}
HELLO["clientInfo"] = {"name": "script", "version": "1"}
ROUTES = ["/", "/version", "/api/inbox", "/mcp", "/omg-mcp", "/view/mcp", "/nowhere"]
TIGHT = """
limits.KNOWN = limits.Quota(body=5000, rate=0.01, burst=40, at_once=4)
limits.HEAD_SECONDS = limits.BODY_SECONDS = 1
limits.ANSWER_SECONDS, limits.SESSIONS = 2, 2
"""


@contextmanager
def started(folder, *arguments, env=None, first=""):
    """A server that several tests can share. `first` is code that changes its limits."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    own = {"HOME": str(folder), "USERPROFILE": str(folder), "MYGRAPH_PATH": str(folder / "g.json")}
    code = f"from mygraph.server import limits\n{first}\nfrom mygraph.cli import main\nmain()"
    with ExitStack() as stack:
        with (
            patch.dict(os.environ, kept | own, clear=True),
            patch("clients.MYKG", [sys.executable, "-c", code]),
        ):
            process = stack.enter_context(serving(*arguments, env=env))
        process.sidecar, process.port = folder / "g.json.d", httpx.URL(process.url).port
        process.http = stack.enter_context(client_of(process))
        yield process


def client_of(server, headers=None):
    """It has the token, unless the server has --auth."""
    own = {"Authorization": f"Bearer {server.token}"} if server.token else {}
    headers = own | (headers or {})
    return httpx.Client(base_url=server.url, trust_env=False, timeout=60, headers=headers)


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def call(tool, **arguments):
    return rpc("tools/call", name=tool, arguments=arguments)


def first_event(response):
    assert response.headers["content-type"].startswith("text/event-stream")
    return json.loads(re.search("^data: (.*)", response.text, re.MULTILINE)[1])


def open_session(http, path):
    response = http.post(path, json=rpc("initialize", **HELLO), headers=EITHER)
    return EITHER | {"Mcp-Session-Id": response.headers["mcp-session-id"]}


def sent_raw(server, text):
    """All that comes back before the server hangs up."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(text.encode())
        return connection.makefile().read()


def eventually(check):
    for _ in range(600):
        if check():
            return
        time.sleep(0.1)
    raise AssertionError("It never happened.")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with started(tmp_path_factory.mktemp("served"), "--allow-origin", GUEST) as process:
        yield process


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    with started(tmp_path_factory.mktemp("tight"), first=TIGHT) as process:
        yield process


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_finds_each_set_at_its_paths(server, mode):
    tools = {"/mcp": "propose", "/mcp/": "propose", "/native/mcp": "propose"}
    tools |= {"/omg-mcp": "list_topics", "/topics/mcp/": "list_topics"}
    tools |= {"/memory/mcp": "read_graph", "/graphiti/mcp": "add_memory"}
    for path, tool in (tools | {"/view/mcp": "reload_graph"}).items():
        with connected(server.at(path), mode=mode) as it:
            assert tool in [each.name for each in it.ask("list_tools").tools], path
    with (
        connected(server.at("/memory/mcp"), mode=mode) as writer,
        connected(server.at("/mcp"), mode=mode) as reader,
    ):
        writer.create_entities(entities=[{"name": mode, "entityType": "mode", "observations": []}])
        assert mode in json.dumps(reader.search(query=mode)["results"])


@pytest.mark.parametrize("accept", [None, "application/json", "text/html"])
def test_a_bare_call_is_answered_as_oh_my_graph_would(server, accept):
    request = server.http.build_request(
        "POST", "/omg-mcp/", content=json.dumps(call("list_topics"))
    )
    del request.headers["accept"]
    request.headers.update({"Accept": accept} if accept else {})
    response = server.http.send(request)
    assert response.headers["content-type"] == "application/json"
    assert isinstance(json.loads(response.json()["result"]["content"][0]["text"]), list)
    assert server.http.get("/version").json() == {"version": version("mykg-memory")}


def test_the_graphiti_plugin_gets_events_without_finishing_its_handshake(server):
    def ask(message):
        return first_event(server.http.post("/graphiti/mcp", json=message))["result"]

    hello = ask(rpc("initialize", **HELLO | {"protocolVersion": "2024-11-05"}))
    assert hello["protocolVersion"] == "2024-11-05"
    ask(call("add_memory", name="Tabs", episode_body="We indent with tabs.", group_id="g"))
    [episode] = ask(call("get_episodes", group_ids=["g"]))["structuredContent"]["episodes"]
    assert episode["content"] == "[unreviewed] We indent with tabs."


def test_nothing_is_given_or_changed_without_the_token(server):
    paths = [
        *web.tool_paths("native"),
        "/",
        "/graph",
        "/inbox",
        "/note",
        "/report",
        "/nowhere",
        "/version/x",
    ]
    paths += ["/api/graph", "/api/canvas", "/api/inbox", "/api/inbox/stamp", "/api/inbox/cards"]
    nodes = [{"node_id": "a", "type": "finding", "summary": "Planted"}]
    planting, near = call("write", topic="planted", nodes=nodes), server.token[:-1]
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as other:
        for wrong in (
            {},
            {"params": {"token": "/mcp"}, "headers": {"Authorization": "Bearer"}},
            {"params": {"token": near}, "headers": {"Authorization": f"Bearer {near}"}},
            {"params": {"token": "é"}, "headers": {"Accept": "text/html"}},
        ):
            for path in paths:
                read = other.get(path, **wrong)
                assert (read.status_code, server.token in read.text) == (401, False), path
                status = 403 if path.startswith("/api/") else 401
                assert other.post(path, json=planting, **wrong).status_code == status, path
        assert other.get("/api/graph", headers={"X-Mykg-Token": "guess"}).status_code == 403
        assert "?token=" in other.post("/mcp").json()["error"]
        # As the opencode-graphiti plugin spells the address that it is given.
        assert other.post(server.at("/graphiti/mcp") + "/mcp", json=rpc("ping")).is_success
    assert "planted" not in server.http.post("/omg-mcp", json=call("list_topics")).text


def test_the_token_is_private_lasts_until_deleted_and_stays_out_of_a_log(mykg):
    with serving() as first:
        assert (token_file().stat().st_mode & 0o777, len(first.token)) == (0o600, 43)
    token_file().chmod(0o644)
    assert "other accounts have access" in mykg("serve", "--port", 0, status=1).stderr
    token_file().chmod(0o600)
    token_file().write_text("")
    assert "not a token" in mykg("serve", "--port", 0, status=1).stderr
    token_file().unlink()
    log = write("serve.log", "")
    with (
        log.open("w") as file,
        subprocess.Popen([*MYKG, "serve", "--port", "0"], stderr=file) as it,
    ):
        try:
            eventually(lambda: "kept in ~/.local/share/mykg/token" in log.read_text())
        finally:
            it.terminate()
    token = token_file().read_text().strip()
    assert token != first.token and token not in log.read_text()


@pytest.mark.parametrize("path", ROUTES)
def test_every_route_refuses_a_foreign_host_or_origin(server, path):
    port = server.port
    hosts = ["other.example", f"other.example:{port}", "localhost.example", "a@localhost", ""]
    origins = ["https://other.example", "null", "", "http://localhost", f"https://127.0.0.1:{port}"]
    for method in ("GET", "POST"):
        for host in hosts:
            assert server.http.request(method, path, headers={"Host": host}).status_code == 421
        for origin in [*origins, f"http://127.0.0.1:{port + 1}"]:
            response = server.http.request(method, path, headers={"Origin": origin})
            assert response.status_code == 403
            assert "--allow-origin" in response.json()["error"]


def test_its_own_names_and_a_tunnels_port_are_let_in(server):
    for host in (f"localhost:{server.port}", f"[::1]:{server.port}", "localhost:9000"):
        headers = {"Host": host, "Origin": f"http://{host}"}
        assert server.http.get("/version", headers=headers).status_code == 200


def test_an_allowed_origin_reaches_the_tools_and_never_the_pages(server):
    guest = {"Origin": GUEST}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "mcp-name"}
    for response in (
        server.http.options("/mcp", headers=guest | asking),
        server.http.post("/omg-mcp", json=call("list_topics"), headers=guest),
    ):
        assert response.status_code == 200
        assert response.headers["access-control-allow-origin"] == GUEST
    for path in ("/", "/inbox", "/api/inbox"):
        assert server.http.get(path, headers=guest).status_code == 403


def test_a_write_from_a_page_needs_the_pages_token(server):
    for headers in ({}, {"X-Mykg-Token": "guess"}, {"X-Mykg-Token": "é".encode()}):
        for method in ("POST", "PUT", "DELETE"):
            response = server.http.request(method, "/api/inbox/undo/", headers=headers)
            assert (response.status_code, "Reload" in response.text) == (403, True)
    token = page_token(server.http)
    assert server.http.post("/api/nothing", headers={"X-Mykg-Token": token}).status_code == 404


def page_token(http):
    return re.search(r"""token"?(?: content=|[:=]) ?"([\w-]{43})""", http.get("/inbox").text)[1]


def test_no_reply_may_be_framed_sniffed_or_kept(server):
    for path, host in [("/inbox", "localhost"), ("/nowhere", "localhost"), ("/", "other.example")]:
        headers = server.http.get(path, headers={"Host": host}).headers
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "same-origin")


def test_a_busy_agent_and_a_long_note_meet_no_limit(server):
    assert {server.http.get("/version").status_code for _ in range(500)} == {200}
    padded = json.dumps(call("list_topics")) + " " * 5_000_000
    assert server.http.post("/omg-mcp", content=padded).status_code == 200
    assert server.http.post("/omg-mcp", content=padded * 4).status_code == 413


def test_a_large_or_slow_request_is_refused(tight):
    for body in (b" " * 5001, iter([b" " * 3000] * 2)):
        response = tight.http.post("/omg-mcp", content=body)
        assert (response.status_code, "5,000 bytes" in response.text) == (413, True)
    head = f"POST /omg-mcp?token={tight.token} HTTP/1.1\r\nHost: localhost\r\n"
    assert sent_raw(tight, head + "Content-Length: 9\r\n\r\n{").startswith("HTTP/1.1 408")
    assert sent_raw(tight, head) == ""
    assert sent_raw(tight, head + "Content-Length: many\r\n\r\n").startswith("HTTP/1.1 400")


def test_a_request_that_would_swell_when_parsed_is_refused(server):
    swelling = call("write", topic="default", nodes=[{}] * 500_001)
    response = server.http.post("/omg-mcp", json=swelling)
    assert (response.status_code, "commas and brackets" in response.text) == (413, True)


def test_large_requests_share_their_room_and_leave_small_ones_alone(server):
    size, small = 15 * 2**20, json.dumps(call("list_topics"))
    head = f"POST /omg-mcp?token={server.token} HTTP/1.1\r\nHost: localhost\r\n"
    head += f"Content-Length: {size + 1}\r\n\r\n"

    def status(body):
        return server.http.post("/omg-mcp", content=body).status_code

    def is_full():
        # Our own request may overtake one of the four, which is then the one that is refused.
        for refused in select.select(held, [], [], 0)[0] if held else ():
            held.remove(refused)
        while len(held) < 4:
            held.append(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            unfinished.enter_context(held[-1]).sendall(head.encode() + b" " * size)
        return status(small.ljust(size)) == 503

    with ExitStack() as unfinished:
        held = []
        eventually(is_full)
        assert status(small) == 200
    eventually(lambda: status(small.ljust(size)) == 200)


def test_stdio_refuses_a_large_request_by_its_id_and_goes_on(mykg):
    large = call("remember", text="a" * 2**24, id="not this one")
    id_last = {"method": large["method"], "params": large["params"], "jsonrpc": "2.0", "id": "b"}
    lines = [large, id_last, call("propose", nodes=[[]] * 500_001), rpc("initialize", **HELLO)]
    with subprocess.Popen([*MYKG, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        replies = []
        for line in lines:
            process.stdin.write(json.dumps(line).encode() + b"\n")
            process.stdin.flush()
            replies.append(json.loads(process.stdout.readline()))
    assert [reply["id"] for reply in replies] == [1, "b", 1, 1]
    assert all("Send less" in reply["error"]["message"] for reply in replies[:3])
    assert "result" in replies[3]


def test_the_graph_of_a_space_that_does_not_exist_says_so(server):
    response = server.http.get("/graph", params={"topic": "nowhere"})
    said = html.unescape(response.text)
    assert (response.status_code, "no space called 'nowhere'" in said) == (404, True)
    assert server.http.get("/graph", params={"topic": "default"}).status_code == 200


def test_one_caller_with_too_many_requests_is_told_to_wait(tight):
    caller = {"X-Forwarded-For": "192.0.2.1"}
    responses = [tight.http.get("/version", headers=caller) for _ in range(41)]
    assert [each.status_code for each in responses] == [200] * 40 + [429]
    assert int(responses[-1].headers["retry-after"]) > 0
    assert tight.http.get("/version").status_code == 200


def test_sessions_and_open_requests_are_capped(tight):
    with client_of(tight, headers={"X-Forwarded-For": "192.0.2.2"}) as http, ExitStack() as streams:
        sessions = [(path, open_session(http, path)) for path in ["/view/mcp", "/memory/mcp"] * 2]
        third = http.post("/view/mcp", json=rpc("initialize", **HELLO), headers=EITHER)
        assert (third.status_code, "sessions" in third.text) == (503, True)
        for path, headers in sessions:
            assert streams.enter_context(http.stream("GET", path, headers=headers)).is_success
        response = http.get("/version")
        assert (response.status_code, "open already" in response.text) == (503, True)
    eventually(lambda: tight.http.get("/version").is_success)


def test_work_that_takes_too_long_is_answered_but_a_person_is_waited_for(tight):
    async def slow_owner(context, params):
        await anyio.sleep(3)
        return ElicitResult(action="decline")

    with connected(tight.at("/mcp"), mode="legacy", elicitation_callback=slow_owner) as it:
        with suppress(MCPError):  # On a busy machine the first write may be late too.
            it.call("remember", text="We deploy on Fridays.")
        eventually(lambda: any(tight.sidecar.glob("journal.*")))
        assert len(it.review()["undecided"]) == 1
        with Lock(tight.sidecar / "lock").held():
            with pytest.raises(MCPError, match="No answer in 2 seconds"):
                it.remember(text="We deploy on Mondays.")
            nodes = [{"node_id": "a", "type": "finding", "summary": "Late"}]
            response = tight.http.post("/omg-mcp", json=call("write", topic="default", nodes=nodes))
            assert (response.status_code, "may yet finish" in response.text) == (504, True)


def test_a_watched_folder_fills_the_inbox_even_after_a_fault(mykg):
    write("notes/a.md", "We decided to use SQLite for the index.\n")
    write("more/b.md", "We decided to ship the beta in March.\n")
    with serving("--watch", "notes", "--watch", "more") as server, client_of(server) as http:

        def waits(words):
            return words in http.post("/mcp", json=call("inbox"), headers=session).text

        session = open_session(http, "/mcp")
        eventually(lambda: waits("SQLite") and waits("March"))
        write("notes/c.md", "We decided to write the parser in Rust.\n")
        eventually(lambda: waits("Rust"))
        shutil.rmtree("more")
        eventually(lambda: "warning: The watch failed" in server.stderr.readline())
        write("more/d.md", "We decided to host the docs on Pages.\n")
        eventually(lambda: waits("Pages"))


@pytest.mark.parametrize("sign", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly_with_streams_open(mykg, sign):
    write("notes/a.md", "Nothing much.\n")
    modern = "2026-07-28"
    meta = {"protocolVersion": modern, "clientCapabilities": {}}
    listen = rpc(
        "subscriptions/listen",
        notifications={"toolsListChanged": True},
        _meta={f"io.modelcontextprotocol/{key}": value for key, value in meta.items()},
    )
    routing = EITHER | {"Mcp-Protocol-Version": modern, "Mcp-Method": listen["method"]}
    with serving("--tools", "memory", "--watch", "notes") as server, client_of(server) as http:
        session = open_session(http, "/mcp")
        entities = [{"name": "Ada", "entityType": "person", "observations": []}]
        http.post("/mcp", json=call("create_entities", entities=entities), headers=session)
        with (
            http.stream("GET", "/mcp", headers=session) as old,
            http.stream("POST", "/mcp", json=listen, headers=routing) as new,
        ):
            assert old.is_success and new.is_success
            server.send_signal(sign)
            assert server.wait(60) == 0
        assert not re.search("warning|error|Traceback", server.stderr.read())
    assert "Ada" in mykg.path.read_text()


def test_a_signal_ends_it_even_while_a_write_waits_for_another_program(tmp_path):
    hurry = "from mygraph.server import listening; listening._LAST_MOMENT = 2"
    nodes = [{"node_id": "a", "type": "finding", "summary": "Stuck"}]
    with started(tmp_path, first=f"{hurry}; limits.ANSWER_SECONDS = 0.5") as server:
        server.sidecar.mkdir(exist_ok=True)
        with Lock(server.sidecar / "lock").held():
            server.http.post("/omg-mcp", json=call("write", topic="default", nodes=nodes))
            server.terminate()
            assert server.wait(40) == 0


def test_what_cannot_be_served_is_one_line_with_the_mend(mykg, server):
    for arguments, status, mend in [
        (["--port", server.port], 1, "another --port"),
        (["--host", "0.0.0.0"], 2, "Add --auth"),
        (["--watch", "missing"], 1, "Name a folder of notes"),
        (["--allow-origin", "*"], 2, "https://HOST"),
    ]:
        [line] = mykg("serve", "--port", 0, *arguments, status=status).stderr.splitlines()
        assert mend in line
