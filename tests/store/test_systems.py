"""What macOS, Windows and git ask of the store. The first two are simulated."""

import fcntl
import os
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from clients import on_stdio
from conftest import store_of, write

from mygraph import Memory
from mygraph.changes.curation.curator import Curator
from mygraph.store import disk, logs
from mygraph.store.index import connect

# The server has the index open throughout, and a reader has the others for a while.
LIKE_WINDOWS = """
import os, sys

refusals = {"index.sqlite": float("inf"), "journal.jsonl": 3, "graph.json": 3, "kept-reply": 3}

def refuse(event, arguments):
    if event in ("os.remove", "os.rename"):
        path = arguments[event == "os.rename"]
        if refusals.get(name := os.path.basename(path)):
            refusals[name] -= 1
            error = PermissionError(13, "It is being used by another process", path)
            error.winerror = 32
            raise error
        if name == "graph.json":
            refusals[name] = 3

sys.addaudithook(refuse)
"""


def test_purge_doctor_and_a_rebuild_finish_while_a_server_holds_the_index(mykg):
    windows = {"PYTHONPATH": str(write("windows/sitecustomize.py", LIKE_WINDOWS).parent.resolve())}
    write("notes/safe.md", "Decision: the safe is behind the zebra")
    mykg("ingest", write("notes/wall.md", "Decision: paint it blue").parent, "--auto-accept-all")
    index = mykg.sidecar / "index.sqlite"
    write(mykg.sidecar / "replies/kept-reply", "behind the zebra")
    with on_stdio("--tools", "memory", env=windows) as session:
        assert "zebra" in str(session.read_graph())
        mykg("purge", "notes/safe.md", "--yes", env=windows)
        files = filter(Path.is_file, mykg.path.parent.rglob("*"))
        assert [path for path in files if b"zebra" in path.read_bytes()] == []
        left = session.read_graph()
        assert "zebra" not in str(left) and "blue" in str(left)

        write(index, b"not a database" * 100)
        for copy in mykg.sidecar.glob("sources/*"):
            copy.unlink()
        result = mykg("doctor", env=windows)
        assert "Rebuilding" in result.stderr and "in memory" not in result.stderr
        assert "Copied" in result.stdout and session.read_graph() == left


@pytest.mark.parametrize("is_supported", [True, False])
def test_on_macos_a_commit_reaches_the_drive(mykg, monkeypatch, is_supported):
    full, plain = set(), set()

    def control(descriptor, command):
        assert command == 51
        if not is_supported:
            raise OSError(45, "Operation not supported")
        full.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(disk, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: plain.add(os.fstat(descriptor).st_ino))
    with Memory.open(mykg.path) as memory:
        Curator(store_of(memory)).remember("We chose oak")
        logs.record_state(store_of(memory).layout, "Sanding")
    names = (".", "journal.jsonl", "state.jsonl", "sources")
    durable = [mykg.path, *(mykg.sidecar / name for name in names)]
    assert {path.stat().st_ino for path in durable} <= (full if is_supported else plain)
    with closing(connect(mykg.sidecar / "any.sqlite")) as db:
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)


# As a Python that was built with an older SQLite.
OLDER_SQLITE = """
import functools, sqlite3

class Lacking:
    def __get__(self, *_):
        raise AttributeError("serialize")

class Connection(sqlite3.Connection):
    serialize = Lacking()

    def execute(self, statement, *values):
        return super().execute(statement.replace("= trigram", "= {tokenizer}"), *values)

sqlite3.Connection = Connection
sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
"""


def test_an_older_sqlite_works_or_is_named(mykg):
    def python_with(tokenizer):
        path = write(f"{tokenizer}/sitecustomize.py", OLDER_SQLITE.format(tokenizer=tokenizer))
        return {"PYTHONPATH": str(path.parent.resolve())}

    mykg("remember", "We chose oak", env=python_with("trigram"))
    result = mykg("search", "oak", env=python_with("unknown"), status=1)
    assert "needs SQLite 3.34" in result.stderr and "damaged" not in result.stderr


def git(folder, *words):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    command = ["git", "-C", folder, *who, "-c", "protocol.file.allow=always", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def repository(name):
    git(write(f"{name}/.gitignore", "*.log\n").parent, "init")
    git(name, "add", ".")
    git(name, "commit", "-m", "Start")
    return Path(name).resolve()


def added(folder):
    git(folder, "add", ".")
    return git(folder, "diff", "--cached", "--name-only", "-z").split("\0")[:-1]


@pytest.mark.parametrize("place", ["top", "linked", "submodule"])
def test_a_new_graph_file_stays_out_of_git(mykg, place):
    top = folder = repository("top")
    write(top / ".git/info/exclude", "mine")
    if place == "linked":
        git(top, "worktree", "add", folder := top.with_name("linked"))
    elif place == "submodule":
        git(top, "submodule", "add", repository("inner"), "inner")
        folder = top / "inner"
    Path("link").symlink_to(folder)
    for name in ("graph.json", "#a b/[x]*?\\ż.json "):
        mykg("remember", "We chose oak", "--graph", Path("link", name))
        assert (folder / name).exists()
    # The user's files, which a careless pattern would hide too.
    theirs = ["#a b/xyzż.json", "docs/graph.json"]
    for name in theirs:
        write(folder / name, "{}")
    assert added(folder) == theirs
    assert (top / ".git/info/exclude").read_text().splitlines()[0] == "mine"


def test_a_graph_file_that_mykg_did_not_make_is_left_to_git(mykg):
    top = repository("top")
    exclude = write(top / ".git/info/exclude", "")
    graph = write(top / "graph.json", '{"nodes": {"idea:a": {"type": "idea", "label": "A"}}}')
    mykg("remember", "We chose oak", "--graph", graph)
    graph.unlink()
    mykg("summary", "--graph", graph)
    assert added(top) == ["graph.json"] and not exclude.read_text()


def test_exports_beside_the_graph_stay_out_of_git_unless_they_are_named(mykg):
    top = repository("top")
    here = {"MYGRAPH_PATH": str(top / "graph.json")}
    mykg("remember", "We chose oak", env=here)
    for form in (["--graphml"], ["--memory-server"], ["--oh-my-graph"]):
        mykg("export", *form, env=here)
    mykg("export", "--graphml", "--out", top / "named.graphml", env=here)
    assert len([*top.glob("graph.*")]) == 5 and added(top) == ["named.graphml"]
