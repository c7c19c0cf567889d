"""Nothing acknowledged is lost: other writers, kills, a full disk and damage."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import MYKG, content, graph_of, store_of, write
from hypothesis import given, settings
from hypothesis import strategies as st

from mygraph import Memory, MykgError
from mygraph.changes.curation.check import check
from mygraph.changes.curation.reset import reset
from mygraph.changes.review.run import review_waiting
from mygraph.changes.undo import undo
from mygraph.core.change import Op
from mygraph.core.records import Edge, Node, Proof
from mygraph.search import lookup
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.layout import Layout
from mygraph.store.publish import current_bytes
from mygraph.store.store import Store


def decisions(name, count=3):
    lines = (f"Decision: paint {name} wall number {n} blue" for n in range(count))
    return write(f"{name}.md", "\n\n".join(lines))


def labels(path):
    with Memory.open(path) as memory:
        assert check(store_of(memory)).problems == ()
        return {node.label for node in lookup.nodes(store_of(memory), "decision")}


def test_parallel_ingests_lose_nothing(mykg):
    commands = [["ingest", decisions(f"room{n}", 20), "--auto-accept-all"] for n in range(6)]
    commands += [commands[0], ["query", "wall"], ["context"], ["review"]]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    processes = [subprocess.Popen([*MYKG, *command], **pipes) for command in commands]
    errors = b"".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0] * len(commands), errors
    assert b"warning" not in errors
    assert sum(claim.startswith("decision:") for claim in mykg.claims()) == 120
    assert len(labels(mykg.path)) == 120


# Forks once for each call that can reach the disk, and kills the child just before that call.
KILL_EVERYWHERE = """
import itertools, os, shutil, signal, sys
from mygraph import Memory

def ingest(folder):
    with Memory.open(folder + "/graph.json") as memory:
        memory.ingest(sys.argv[2], accept="all")

ingest("warm-imports")
CALLS = {"write", "writelines", "fsync", "replace", "truncate", "commit", "mkdir", "unlink"}
for point in itertools.count():
    shutil.copytree(sys.argv[1], f"killed/{point}")
    if os.fork() == 0:
        calls = itertools.count()
        def watch(frame, event, function):
            if event == "c_call" and function.__name__ in CALLS and frame.f_code.co_name != "fold":
                if not isinstance(getattr(function, "__self__", None), str):
                    if next(calls) == point:
                        os.kill(os.getpid(), signal.SIGKILL)
        sys.setprofile(watch)
        ingest(f"killed/{point}")
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


@pytest.mark.parametrize("adopting", [False, True])
def test_a_kill_at_any_point_leaves_the_old_graph_or_the_new(mykg, adopting):
    mykg("ingest", decisions("old"), "--auto-accept-all")
    old, note = labels(mykg.path), decisions("new")
    new = old | {label.replace("old", "new") for label in old}
    if adopting:
        shutil.rmtree(mykg.sidecar)
    subprocess.run([sys.executable, "-c", KILL_EVERYWHERE, mykg.path.parent, note], check=True)
    outcomes = []
    for graph in Path("killed").glob("*/graph.json"):
        in_file = content(graph.read_bytes())["nodes"].values()
        assert {node["label"] for node in in_file if node["type"] == "decision"} in (old, new)
        outcomes.append(labels(graph))
        with Memory.open(graph) as memory:
            memory.ingest(note, accept="all")
            assert store_of(memory).inbox().count() == 0
        assert labels(graph) == new
    assert outcomes.count(old) > 5 and outcomes.count(new) > 5
    assert all(outcome in (old, new) for outcome in outcomes)


def test_a_full_disk_leaves_the_old_graph_or_the_new(mykg, monkeypatch):
    """A cap on file size makes writes fail part-way, as a full disk does, and needs no root."""
    mykg("ingest", decisions("old", 40), "--auto-accept-all")
    old, note = labels(mykg.path), decisions("new")
    journal = (mykg.sidecar / "journal.jsonl").stat().st_size
    statuses = set()
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # The cap would cut that short too.
    for cap in (0, 200, 20_000, journal + 200, journal + 20_000, 300_000, 10**8):
        graph = shutil.copytree(mykg.path.parent, f"cap{cap}") + "/graph.json"
        shutil.rmtree(f"{graph}.d/inbox")  # or the cap would always stop that write first

        def limit(cap=cap):
            resource.setrlimit(resource.RLIMIT_FSIZE, (cap, cap))

        arguments = ("ingest", note, "--auto-accept-all", "--graph", graph)
        result = mykg(*arguments, status=None, preexec_fn=limit)
        statuses.add(result.returncode)
        assert "Paint old wall" in mykg("context", "--graph", graph, preexec_fn=limit).stdout
        assert content(Path(graph).read_bytes())
        if result.returncode:
            assert "The graph is unchanged" in result.stderr and labels(graph) == old
        else:
            assert len(labels(graph)) == len(old) + 3
    assert statuses == {0, 1}


def test_a_torn_last_line_is_set_aside(mykg):
    for name in ("one", "two"):
        mykg("ingest", decisions(name), "--auto-accept-all")
    journal = mykg.sidecar / "journal.jsonl"
    os.truncate(journal, journal.stat().st_size - 40)
    assert "journal.jsonl: line 2 is incomplete" in mykg("summary").stderr
    assert len(labels(mykg.path)) == 3
    assert len(list((mykg.sidecar / "set-aside").iterdir())) == 2  # the line and the newer graph
    mykg("ingest", "two.md", "--auto-accept-all")
    assert len(labels(mykg.path)) == 6


def test_a_journal_saved_by_an_editor_still_reads(mykg):
    mykg("ingest", decisions("one"), "--auto-accept-all")
    journal = mykg.sidecar / "journal.jsonl"
    journal.write_bytes(journal.read_bytes().rstrip())
    mykg("ingest", decisions("two"), "--auto-accept-all")
    journal.write_bytes(journal.read_bytes().replace(b"\n", b"\r\n"))
    assert len(labels(mykg.path)) == 6


def test_damage_in_the_middle_is_reported_by_line_until_it_is_mended(mykg):
    for name in ("one", "two", "six"):
        mykg("ingest", decisions(name), "--auto-accept-all")
    journal = mykg.sidecar / "journal.jsonl"
    good, whole = journal.read_bytes(), mykg.graph()
    journal.write_bytes(good.replace(b"Paint two", b"Paint TWO"))
    assert mykg.json("check", status=2)["problems"][0]["id"] == "journal:2"
    (mykg.sidecar / "index.sqlite").unlink()
    result = mykg("list", "decisions")
    assert "line 2 is damaged" in result.stderr and result.stdout.count("[decision]") == 6
    assert [content(f.read_bytes()) for f in mykg.sidecar.glob("set-aside/*")] == [whole]
    journal.write_bytes(good)
    assert len(labels(mykg.path)) == 9 and mykg.graph() == whole


@pytest.mark.parametrize("harm", ["delete", "garbage", "cut", "middle", "foreign"])
def test_the_index_rebuilds_itself(mykg, harm):
    mykg("seed")
    expected, index = mykg("query", "sensor").stdout, mykg.sidecar / "index.sqlite"
    mykg("ingest", decisions("other"), "--auto-accept-all", "--graph", "other.json")
    data = index.read_bytes()
    damaged = {
        "delete": b"",
        "garbage": b"not a database" * 100,
        "cut": data[: len(data) // 2],
        "middle": data[:50_000] + b"\xff" * (len(data) - 50_000),
        "foreign": Path("other.json.d/index.sqlite").read_bytes(),
    }
    index.write_bytes(damaged[harm])
    assert mykg("query", "sensor").stdout == expected


def test_the_graph_file_is_output_only(mykg):
    mykg("seed")
    original = mykg.path.read_bytes()
    mykg.path.unlink()
    mykg("summary")
    assert mykg.path.read_bytes() == original
    edited = original.replace(b"Riverwatch", b"Wendwatchr")
    mykg.path.write_bytes(edited)
    assert "set-aside" in mykg("summary").stderr
    assert mykg.path.read_bytes() == original
    assert [path.read_bytes() for path in mykg.sidecar.glob("set-aside/*")] == [edited]


def test_a_newer_format_is_refused_by_name(mykg):
    write(mykg.path, '{"format": 2, "nodes": {}, "edges": []}')
    assert "format 2" in mykg("seed", "--yes", status=1).stderr
    assert not mykg.sidecar.exists()


def test_a_lost_source_copy_is_a_problem_that_add_mends(mykg):
    mykg("ingest", decisions("one", 1), "--auto-accept-all")
    next(mykg.sidecar.glob("sources/*")).write_text("{}")
    problems = mykg.json("check", status=2)["problems"]
    assert "decision:paint-one-wall-number-0-blue" in {problem["id"] for problem in problems}
    mykg("add", "--force", "one.md")
    mykg("check")


def test_the_door_refuses_what_has_no_evidence(memory, mykg):
    memory.add(write("a.md", "We chose slate."))
    (source,) = lookup.nodes(store_of(memory), "source")
    claim = Op.put(Node("idea:x", "idea", "Marble"))
    mention = ("idea:x", source.id, "MENTIONED_IN", source.id, "We chose marble")
    forged = Edge(*mention, evidence="verified", proof=Proof(source.hash, 0, 15, 1))
    store = Store(Layout(mykg.path), lambda _: None)
    broken = Op("node", "source:x", {"id": "source:x", "type": "source"})
    for ops in ([broken], [claim], [claim, Op.put(forged)], [claim, Op.put(Edge(*mention))]):
        with pytest.raises(MykgError, match="refused"):
            store.commit("smuggle", lambda _, ops=ops: ops)
    store.close()
    assert len(store_of(memory).read(lambda graph: history.log(graph, 20))) == 1


def test_undo_restores_the_earlier_graph_and_the_log_shows_both(mykg):
    mykg("seed")
    before = mykg.graph()
    mykg("ingest", decisions("bad", 10), "--auto-accept-all")
    after = mykg.graph()
    mykg("undo")
    assert mykg.graph() == before
    undo, bad, _ = mykg.json("log")["changes"]
    assert (undo["undoes"], bad["undone"]) == (bad["id"], True)
    mykg("undo", undo["id"][:8])
    assert mykg.graph() == after


def test_undo_names_the_changes_that_depend_on_one(memory):
    first, second = (
        memory.ingest(write(name, "Decision: use slate"), accept="all").change
        for name in ("a.md", "b.md")
    )
    with pytest.raises(MykgError, match=rf"{second[:8]} \(ingest b.md\)"):
        undo(store_of(memory), first)
    assert [undo(store_of(memory)).id, undo(store_of(memory)).id] == [second, first]
    with pytest.raises(MykgError, match="nothing to undo"):
        undo(store_of(memory))


LINES = ["Decision: use slate", "Goal: finish the [[Roof]]", "We chose oak for [[Door]].", "#diy"]
STEPS = st.one_of(
    st.tuples(
        st.sampled_from(["a.md", "b.md"]),
        st.lists(st.sampled_from(LINES), max_size=3),
        st.sampled_from(["none", "high", "all"]),
    ),
    st.sampled_from(["undo", "undo", "reset", "review"]),
)


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=1, max_size=8), st.randoms())
def test_replaying_the_journal_in_any_order_gives_the_graph(steps, random):
    with tempfile.TemporaryDirectory() as folder:
        with Memory.open(Path(folder, "graph.json")) as memory:
            memory.add(write(Path(folder, "first.md"), "Text"))
            for step in steps:
                if step == "undo":
                    with suppress(MykgError):
                        undo(store_of(memory))
                elif isinstance(step, str):
                    reset(store_of(memory)) if step == "reset" else review_waiting(
                        graph_of(memory), accept="all"
                    )
                else:
                    note = write(Path(folder, step[0]), "\n\n".join(step[1]))
                    memory.ingest(note, accept=step[2])
            assert {problem.kind for problem in check(store_of(memory)).problems} <= {"quote_gone"}
            counts, context = store_of(memory).read(Graph.counts), memory.context().sections
        expected = content(Path(folder, "graph.json").read_bytes())
        assert (counts.nodes, counts.edges) == (len(expected["nodes"]), len(expected["edges"]))
        lines = Path(folder, "graph.json.d/journal.jsonl").read_bytes().splitlines(keepends=True)
        assert all(json.loads(line)["format"] == 1 for line in lines)
        random.shuffle(lines)
        write(Path(folder, "copy.json.d/journal.jsonl"), b"".join(lines))
        shutil.copytree(Path(folder, "graph.json.d/sources"), Path(folder, "copy.json.d/sources"))
        with Memory.open(Path(folder, "copy.json")) as copy:
            assert content(b"".join(current_bytes(store_of(copy)))) == expected
            assert (store_of(copy).read(Graph.counts), copy.context().sections) == (counts, context)
