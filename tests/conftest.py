import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import forked
import pytest
from hypothesis import HealthCheck, settings
from standin import StandIn

from mygraph import Memory

ROOT = Path(__file__).parent.parent
MYKG = [sys.executable, "-m", "mygraph"]
STAMP = "2026-01-01T00:00:00+00:00"

# A background job ignores Ctrl-C, and so would the processes to which the tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--pin", action="store_true", help="Add what is new to contract.txt.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test sees the developer's graph, settings or credentials."""
    for name in list(os.environ):
        if name not in ("PATH", "CI", "SYSTEMROOT", "TMPDIR", "TEMP") and "PYTEST" not in name:
            monkeypatch.delenv(name)
    for name in ("home", "work"):
        (tmp_path / name).mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("MYGRAPH_PATH", str(tmp_path / "store" / "graph.json"))
    monkeypatch.chdir(tmp_path / "work")


@dataclass
class Cli:
    """The real command, in a real process."""

    path: Path

    def __call__(self, *arguments, answers="", status=0, env=None, **options):
        words, environment = [*map(str, arguments)], {**os.environ, **(env or {})}
        if "preexec_fn" in options:  # A limit on file size would leave cut .pyc files.
            environment["PYTHONDONTWRITEBYTECODE"] = "1"
        # Some things take effect only when an interpreter starts.
        at_start = any(name.startswith(("PYTHON", "LANG", "LC_", "TZ")) for name in env or ())
        if forked.CAN_FORK and not at_start and not options:
            result = forked.run(words, answers, environment)
        else:
            options |= {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
            result = subprocess.run([*MYKG, *words], input=answers, env=environment, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert status is None or result.returncode == status, result.stdout + result.stderr
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    @property
    def sidecar(self):
        return Path(f"{self.path}.d")

    def graph(self):
        return content(self.path.read_bytes())

    def claims(self):
        return {key for key, node in self.graph()["nodes"].items() if node["type"] != "source"}


def content(graph_file):
    data = json.loads(graph_file)
    return {"nodes": data["nodes"], "edges": data["edges"]}


@pytest.fixture
def mykg(own_home):
    return Cli(Path(os.environ["MYGRAPH_PATH"]))


@pytest.fixture
def memory(mykg):
    with Memory.open(mykg.path) as opened:
        yield opened


def graph_of(memory):
    """The open graph behind the public API, for the functions that front ends call."""
    return memory._graph


def store_of(memory):
    return graph_of(memory).store


@pytest.fixture
def model(own_home, monkeypatch):
    """A stand-in that every backend is pointed at. Any other host is sent to it too, and fails."""
    with StandIn() as standin:
        for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_BASE_URL", "HTTPS_PROXY"):
            monkeypatch.setenv(name, standin.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
        yield standin


class Terminal:
    """The real command on a pseudo-terminal."""

    def __init__(self, *arguments, shell=None):
        import pexpect

        command = ["sh", "-c", shell] if shell else [*MYKG, *map(str, arguments)]
        self._child = pexpect.spawn(command[0], command[1:], encoding="utf-8", timeout=60)

    def answer(self, question, keys):
        self._child.expect_exact(question)
        self._child.send(keys)
        return self

    def finish(self):
        """The rest of the output, and the exit status."""
        rest = self._child.read()
        self._child.close()
        return rest, self._child.exitstatus


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def node(node_id, label, excerpt, confidence="high", **more):
    fields = {"id": node_id, "type": node_id.split(":")[0], "label": label, "excerpt": excerpt}
    return {**fields, "confidence": confidence, **more}


def edge(src, edge_type, dst, excerpt, confidence="high"):
    return {"src": src, "type": edge_type, "dst": dst, "excerpt": excerpt, "confidence": confidence}


def candidates(nodes=(), edges=(), name="candidates.json"):
    data = {"source": {"id": "source:note"}, "nodes": list(nodes), "edges": list(edges)}
    return write(name, json.dumps(data))


def graph_file(path, links, labels=None, said=None, **node_fields):
    """A bare graph file. A link is "src TYPE dst", or (that, more fields); a lone id is a node.

    `said` maps each source's name to its claims; by default one source mentions them all.
    """
    links = [link if isinstance(link, tuple) else (link, {}) for link in links]
    rows = [(text.split(), more) for text, more in links]
    ids = dict.fromkeys([*(end for words, _ in rows for end in words[::2]), *(labels or ())])
    nodes = {
        key: {"type": key.split(":")[0], "label": (labels or {}).get(key, key.split(":")[1])}
        | {"created_at": STAMP, **node_fields.get(key, {})}
        for key in ids
    }
    edges = []
    for name, claims in (said or {"note": ids}).items():
        source = f"source:{name}"
        nodes[source] = {"type": "source", "label": f"{name}.md", **node_fields.get(source, {})}
        edges += [
            {"src": key, "type": "MENTIONED_IN", "dst": source, "source_id": source}
            | {"excerpt": f"{name} says {nodes[key]['label']}", "created_at": STAMP}
            for key in claims
        ]
    edges += [
        dict(zip(("src", "type", "dst"), words, strict=True))
        | {"source_id": source, "excerpt": " ".join(words), "created_at": STAMP, **more}
        for words, more in rows
        if len(words) == 3
    ]
    return write(path, json.dumps({"nodes": nodes, "edges": edges}))


# Text that breaks out of whatever is careless with it.
HOSTILE = (
    "</SCRIPT><script>window.hacked=1</script><!--<script><img src=x onerror='hacked=1'>"
    ' """ \\" ]]> &amp; {{ 7*7 }} \x1b[2J \u2028 日本語 \\'
)
