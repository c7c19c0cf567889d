"""Run ingest, the proxy and the MCP wrapper against a real Ollama with a very small model.

It needs micromamba, and on its first run downloads Ollama from conda-forge and the model from
Hugging Face, into .bench/. The server gets its own port and home, and is stopped at the end.
"""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from huggingface_hub import snapshot_download
from mcp import Client, StdioServerParameters

ROOT = Path(__file__).parent.parent
CACHE, BIN = ROOT / ".bench/ollama", Path(sys.executable).parent
WEIGHTS, MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct", "smollm2"


def install() -> Path:
    program = CACHE / "env/bin/ollama"
    if not program.exists():
        if not shutil.which("micromamba"):
            sys.exit("This needs micromamba on the PATH, to install Ollama from conda-forge.")
        create = ["micromamba", "create", "-qy", "-p", str(CACHE / "env"), "-c", "conda-forge"]
        subprocess.run([*create, "ollama=*=cpu*"], check=True)
    snapshot_download(
        WEIGHTS, local_dir=CACHE / "weights", allow_patterns=["*.json", "*.txt", "*.safetensors"]
    )
    (CACHE / "Modelfile").write_text("FROM ./weights\n")
    return program


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command: list[object], port: int, env: dict[str, str]) -> Iterator[str]:
    url, quiet = f"http://127.0.0.1:{port}", subprocess.DEVNULL
    with subprocess.Popen([*map(str, command)], env=env, stdout=quiet, stderr=quiet) as server:
        try:
            httpx.Client(transport=httpx.HTTPTransport(retries=7)).get(url, timeout=30)
            yield url
        finally:
            server.terminate()


def ingest(env: dict[str, str]) -> None:
    def mykg(*arguments: str) -> dict:
        done = subprocess.run([BIN / "mykg", *arguments, "--json"], env=env, stdout=subprocess.PIPE)
        return json.loads(done.stdout)

    started = time.monotonic()
    report = mykg("ingest", str(ROOT / "tests/bakery"), "--backend=ollama", "--auto-accept-all")
    verified, refused = report["proposed"] + report["known"], report["refused"]
    print(f"ingest: {report['read']} notes read, {len(report['errors'])} failed,", end=" ")
    print(f"{time.monotonic() - started:.0f} s, {report['usage']}")
    print(f"  {verified + len(refused)} candidates proposed: {verified} verified", end=" ")
    print(f"({len({w['id'] for w in report['warned']})} with a warning), {len(refused)} refused")
    print("  refusals:", dict(Counter(refusal["reason"] for refusal in refused)))
    assert report["read"], "No note was read."
    # Checked against the notes themselves, with none of mykg's code.
    graph = json.loads(Path(env["MYGRAPH_PATH"]).read_bytes())
    notes = {key: Path(n["path"]).read_text() for key, n in graph["nodes"].items() if "path" in n}
    invented = [e for e in graph["edges"] if e["excerpt"] not in notes[e["source_id"]]]
    print(f"  {len(graph['edges'])} quotes in the graph, {len(invented)} of them not in their note")
    assert not invented and not mykg("check")["problems"]


def stream(url: str, log: Path) -> None:
    body = {"model": MODEL, "prompt": "Name three rivers.", "options": {"num_predict": 20}}
    with httpx.stream("POST", f"{url}/api/generate", json=body, timeout=300) as reply:
        pieces = [json.loads(line) for line in reply.iter_lines()]
    assert len(pieces) > 2 and pieces[-1]["done"] and httpx.get(f"{url}/healthz").json()["ok"]
    logged = log.read_text()
    assert "rivers" not in logged and "flour" not in logged
    print(f"proxy: a reply in {len(pieces)} pieces; {logged.count(MODEL)} calls logged, no prompt")


async def use_tools(env: dict[str, str]) -> None:
    brief, hello = {"num_predict": 12}, [{"role": "user", "content": "Say hello."}]
    calls = {
        "list_models": ("list_models", {}),
        "chat": ("chat", {"messages": hello, "options": brief}),
        "generate": ("generate", {"prompt": "The capital of France is", "options": brief}),
        "embed": ("embed", {"input": "flour"}),
        "an overlong prompt": ("generate", {"prompt": "flour and water " * 5000}),
    }
    async with Client(StdioServerParameters(command=str(BIN / "mykg-ollama-mcp"), env=env)) as mcp:
        for title, call in calls.items():
            result = await mcp.call_tool(*call)
            text = " ".join(result.content[0].text.split())
            print(f"MCP {title}: {'error: ' * result.is_error}{text[:150]}")
            assert result.is_error == (title == "an overlong prompt")


def main() -> None:
    program, port, proxy_port = install(), free_port(), free_port()
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "MYGRAPH_PATH": f"{home}/graph.json"}
        env |= {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": str(CACHE / "models")}
        env |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_DEFAULT_MODEL": MODEL}
        log = Path(home, "proxy.log")
        proxy = [BIN / "mykg-ollama-proxy", "--port", proxy_port, "--log", log]
        with serving([program, "serve"], port, env), serving(proxy, proxy_port, env) as url:
            create = [program, "create", MODEL, "-f", CACHE / "Modelfile"]
            subprocess.run(create, env=env, check=True, capture_output=True)
            print("Ollama", httpx.get(f"{url}/api/version").json()["version"], "with", WEIGHTS)
            ingest(env | {"OLLAMA_BASE_URL": url})
            stream(url, log)
            asyncio.run(use_tools(env))


if __name__ == "__main__":
    main()
