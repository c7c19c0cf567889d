import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx
import ollama
import pytest
from conftest import node, write
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from standin import Answer

NOTE = "We chose slate for the roof.\n\nGoal: Finish before winter\n\nThe scaffold was late.\n"
REPLY = {
    "nodes": [
        node("decision:slate", "Use slate for the roof", "We chose slate for the roof."),
        node("event:late", "The scaffold was late", "The scaffold was late."),
        node("goal:sell", "Sell the house", "We want to sell the house."),
    ],
    "edges": [],
}
HELLO = [{"role": "user", "content": "a secret <private>plan</private>"}]


def script(name):
    return str(Path(sys.executable).with_name(name))


def run(name, *arguments, status=0):
    result = subprocess.run([script(name), *arguments], capture_output=True, text=True)
    assert result.returncode == status and "Traceback" not in result.stderr, result.stderr
    return result.stdout


@contextmanager
def running(name, *arguments, **env):
    command = [script(name), *map(str, arguments)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | env
    ) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def proxy(*arguments, port=0, **env):
    with running("mykg-ollama-proxy", "--port", port, "--log", "log", *arguments, **env) as child:
        yield re.search(r"http://127\.0\.0\.1:\d+", child.stderr.readline())[0]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def logged():
    return [json.loads(line) for line in Path("log").read_text().splitlines()]


def test_the_proxy_streams_and_logs_no_prompt(model):
    seen = threading.Event()

    def pieces():
        yield "one"
        yield "two" if seen.wait(30) else "the first piece was held back"

    model.script = [pieces(), "whole", Answer("model not found", status=404)]
    with proxy(OLLAMA_BASE_URL=model.url.replace("//", "//ana:hunter2@")) as url:
        client = ollama.Client(url)
        stream = client.chat("tiny", HELLO, stream=True)
        assert next(stream).message.content == "one"
        seen.set()
        assert [part.message.content for part in stream] == ["two"]
        assert client.generate("tiny", "a secret").response == "whole"
        with pytest.raises(ollama.ResponseError, match="model not found"):
            client.chat("none", HELLO)
        with pytest.raises(ollama.ResponseError, match=r"on to ollama\.com.*--allow-cloud"):
            client.chat("helper", HELLO)
        health = {"ok": True, "ollama": model.url, "models": ["tiny:latest", "Helper:latest"]}
        assert httpx.get(f"{url}/healthz").json() == health
        assert httpx.get(f"{url}/api/tags", headers={"host": "site.example"}).status_code == 403
    assert "secret" not in Path("log").read_text()
    fields = ("path", "status", "model", "prompt_len", "stream")
    assert [tuple(entry[name] for name in fields) for entry in logged()] == [
        ("/api/chat", 200, "tiny", 32, True),
        ("/api/generate", 200, "tiny", 8, False),
        ("/api/chat", 404, "none", 32, False),
        ("/api/chat", 403, "helper", 32, False),
    ]


def test_ingest_through_the_proxy_and_logging_prompts(mykg, model):
    model.answer = lambda call: REPLY
    with proxy("--log-prompts", "--allow-cloud") as url:
        ollama.Client(url).chat("big:cloud", HELLO)
        env = {"OLLAMA_BASE_URL": url, "MYGRAPH_BACKEND": "ollama"}
        mykg("ingest", write("roof.md", NOTE), "--auto-accept-all", env=env)
    assert logged()[0]["prompt"].strip() == "a secret" and model.calls[1].body["truncate"] is False
    assert mykg.claims() == {"decision:slate", "event:late"}


def test_the_proxy_without_an_ollama(model):
    port = free_port()
    with proxy(OLLAMA_BASE_URL=f"127.0.0.1:{port}") as url:
        health = httpx.get(f"{url}/healthz")
        assert (health.status_code, health.json()["ok"]) == (502, False)
        assert httpx.post(f"{url}/api/chat", content=b"[").status_code == 502
    with proxy(port=port, OLLAMA_BASE_URL=f"127.0.0.1:{port}") as url:
        assert "pointed at itself" in httpx.get(f"{url}/api/tags").json()["error"]
        run("mykg-ollama-proxy", "--port", str(port), status=1)


async def use_tools(server):
    async with Client(server) as client:
        assert len((await client.list_tools()).tools) == 4
        calls = [
            ("chat", {"messages": HELLO, "format": {"type": "object"}}),
            ("generate", {"prompt": "Hi", "model": "tiny", "system": "Be brief."}),
            ("list_models", {}),
            ("embed", {"input": "Hi"}),
            ("chat", {"messages": HELLO, "model": "none"}),
            ("generate", {"prompt": "Hi", "model": "big:120b-cloud"}),
            ("embed", {"input": "Hi", "model": "helper"}),
        ]
        return [await client.call_tool(*call) for call in calls]


@pytest.mark.parametrize("transport", ["stdio", "sse"])
def test_the_mcp_wrapper(model, transport):
    model.script = ["{}", "Hello", Answer("model not found", status=404)]
    if transport == "stdio":
        server = StdioServerParameters(command=script("mykg-ollama-mcp"), env=dict(os.environ))
        results = asyncio.run(use_tools(server))
    else:
        port = free_port()
        with running("mykg-ollama-mcp", "--sse", "--port", port):
            waiting = httpx.Client(transport=httpx.HTTPTransport(retries=7))
            waiting.get(f"http://127.0.0.1:{port}/")
            results = asyncio.run(use_tools(sse_client(f"http://127.0.0.1:{port}/sse")))
    chat, generated, listed, embedded = (result.structured_content for result in results[:4])
    assert (chat["message"]["content"], generated["response"]) == ("{}", "Hello")
    assert listed["models"][0]["name"] == "tiny:latest" and embedded["embeddings"] == [[0.5, 0.25]]
    assert results[4].is_error and "ollama pull none" in results[4].content[0].text
    assert all("--allow-cloud" in result.content[0].text for result in results[5:])
    assert len(model.calls) == 3
    assert [(call.body["model"], call.body["truncate"]) for call in model.calls[:2]] == [
        ("gemma4:e4b", False),
        ("tiny", False),
    ]


def test_the_adapter_writes_a_file_that_ingest_takes(mykg, model):
    model.answer = lambda call: REPLY
    run("mykg-ollama-extract", write("roof.md", NOTE), "out.json", "--model", "tiny")
    assert not mykg.path.exists()
    mykg("ingest", "roof.md", "--candidates-file", "out.json", "--auto-accept-all")
    assert mykg.claims() == {"decision:slate", "event:late"}


def test_two_backends_compared(mykg, model):
    model.answer = lambda call: REPLY
    note = write("roof.md", NOTE)
    record = json.loads(run("mykg-compare", note, "--backends", "ollama:tiny:1b,rules", "--print"))
    assert record["diff"]["shared"] == ["decision:slate"]
    assert record["diff"]["claude_only"] == ["event:late"]
    assert "goal:finish-before-winter" in record["diff"]["gemma_only"]
    assert (record["claude"]["model"], record["claude"]["refused"]) == ("tiny:1b", 1)
    assert "Jaccard 1.0" in run("mykg-compare", note) and not mykg.path.exists()
    assert (mykg.sidecar / "eval.jsonl").read_text().count("extractor_comparison") == 2
