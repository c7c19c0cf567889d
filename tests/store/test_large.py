"""What only a large graph needs gives the same result as the plain way, tried on small graphs."""

import json
import os
from pathlib import Path

import pytest
from conftest import content, store_of, write

from mygraph import Memory, MykgError
from mygraph.changes.curation.check import check
from mygraph.changes.undo import undo
from mygraph.core.change import Op
from mygraph.store import graphfile, history, jsonstream, splice, store
from mygraph.store.graph import Graph
from mygraph.store.publish import is_current

GRAPH = Path("own.json")


def ingest(name, *lines):
    with Memory.open(GRAPH) as memory:
        memory.ingest(write(name, "\n\n".join(lines)), accept="all")


def delete(kind, key):
    with Memory.open(GRAPH) as memory:
        store_of(memory).commit("drop", lambda _: [Op.delete(kind, key)], restoring=True)


def take_back():
    with Memory.open(GRAPH) as memory:
        undo(store_of(memory))


@pytest.fixture
def spliced(monkeypatch):
    """Whether each write of the graph file was a splice, which even small graphs now try."""
    outcomes, real = [], splice.write
    monkeypatch.setattr(splice, "_NODES_PER_SEARCH", 0)
    monkeypatch.setattr(splice, "write", lambda *a: outcomes.append(real(*a)) or outcomes[-1])
    return outcomes


def assert_as_rendered():
    with Memory.open(GRAPH) as memory:
        assert is_current(store_of(memory))


def test_a_spliced_graph_file_is_the_rendered_one(spliced):
    write(GRAPH, '{"title": "Mine", "nodes": {}, "edges": []}')
    with Memory.open(GRAPH) as memory:
        memory.index()
    steps = [
        lambda: ingest("m.md", "Decision: use slate for the [[Roof]]"),
        take_back,  # Both sections are empty again.
        lambda: ingest("n.md", "Decision: use oak", "Decision: use oak beams", "Idea: 屋根を直す"),
        lambda: ingest("a.md", "Decision: ask Ana about the [[Door]]", "#zinc"),
        lambda: ingest("z.md", "Decision: use oak", 'Goal: say "done",\nby May'),
        lambda: delete("node", "topic:door"),
        take_back,  # The edges that were hidden come back.
        take_back,
    ]
    for step in steps:
        before, spliced[:] = GRAPH.read_bytes(), []
        step()
        assert [*map(bool, spliced)] == [True] and GRAPH.read_bytes() != before
        assert_as_rendered()


@pytest.mark.parametrize(("old", "new"), [(b"Use oak", b"Use elm"), (b'"src"', b"?src?")])
def test_an_edit_is_never_spliced_in(spliced, old, new):
    ingest("a.md", "Decision: use oak")
    stat, edited = GRAPH.stat(), GRAPH.read_bytes().replace(old, new)
    GRAPH.write_bytes(edited)
    os.utime(GRAPH, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    ingest("b.md", "Decision: use slate")
    assert not any(spliced)
    assert [path.read_bytes() for path in Path("own.json.d/set-aside").iterdir()] == [edited]
    assert_as_rendered()


def test_another_devices_file_is_never_spliced_into(spliced):
    """Its last change may be ours, although it lacks others that we have."""
    ingest("a.md", "Decision: use oak")
    *lines, _ = GRAPH.read_bytes().splitlines(keepends=True)
    GRAPH.write_bytes(b"".join(graphfile.sealed(line.replace(b"Use", b"Buy") for line in lines)))
    ingest("b.md", "Decision: use slate")
    assert_as_rendered()


def test_a_change_that_the_index_overlooks_is_still_written(spliced, monkeypatch):
    ingest("a.md", "Decision: use oak")
    monkeypatch.setattr(Graph, "touched_since", lambda *_: [])
    ingest("b.md", "Decision: use slate")
    assert not any(spliced) and b"Use slate" in GRAPH.read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_adopted_in_parts_and_undone_as_one(monkeypatch, encoding):
    ingest("a.md", "Decision: use oak for the [[Door]]", "Goal: mend the [[Roof]] 屋根")
    expected = content(GRAPH.read_bytes())
    text = json.dumps({"edges": expected["edges"], "size": 1.5e30, "nodes": expected["nodes"]})
    path = write("copy.json", text.replace(", ", ",\r\n ", 1).encode(encoding))
    monkeypatch.setattr(store, "_ADOPTED_AT_ONCE", 3)
    monkeypatch.setattr(jsonstream, "_CHUNK", 7)
    with Memory.open(path) as memory:
        memory.index()
        assert check(store_of(memory)).problems == ()
        parts = store_of(memory).read(lambda graph: history.log(graph, 20))
    assert len(parts) > 2 and content(path.read_bytes()) == expected
    assert json.loads(path.read_bytes())["size"] == 1.5e30
    with Memory.open(path) as memory:
        undo(store_of(memory), parts[1].id)
        assert store_of(memory).read(Graph.counts).nodes == 0


@pytest.mark.parametrize("fields", ['{"type": "idea", "label": "Ab"}', "5"])
def test_a_file_that_changes_while_it_is_adopted_is_refused(fields):
    text = '{"nodes": {"idea:a": %s}}'
    file = graphfile.GraphFile(write(GRAPH, text % '{"type": "idea", "label": "A"}'))
    write(GRAPH, text % fields)
    with pytest.raises(MykgError, match="it changed while it was read"):
        list(file.operations())
