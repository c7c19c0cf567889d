"""A damaged index is rebuilt, and gives no answer and no write. A sound one is left alone."""

import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from clients import on_stdio
from conftest import store_of, write
from test_damage import obey_modes

from mygraph import Memory, MykgError
from mygraph.compat.entities.tables import EntityTables
from mygraph.compat.topics.topic import TopicView
from mygraph.search.vectors import Vectors
from mygraph.store import history
from mygraph.store import index as index_module
from mygraph.store.graph import Graph
from mygraph.store.seal import read_seal, state_of, write_seal

BUDGET = "The roof budget is 4000 euros"
SLATE = "Slate costs 90 a metre."
REBUILT = "index.sqlite was damaged"


@pytest.fixture
def large(monkeypatch):
    """In this process, every index counts as too large to be read whole."""
    monkeypatch.setattr(index_module, "_SMALL_BYTES", 0)


def build(mykg):
    with Memory.open(mykg.path) as memory:
        memory.ingest(write("roof.md", f"Decision: {BUDGET}\n\n{SLATE}"), accept="all")
        memory.ingest(write("wall.md", "Decision: paint the wall blue"), accept="all")
        return answers(memory), mykg.sidecar / "index.sqlite"


def answers(memory):
    return (
        memory.context().sections,
        [*memory.search("roof slate")],
        store_of(memory).read(Graph.counts),
    )


def ask(graph):
    with Memory.open(graph) as memory:
        return answers(memory)


def overwrite(index, data, *, by_the_disk=False):
    """It keeps its time of modification. The disk would leave its time of change too."""
    before = index.stat()
    assert data != index.read_bytes()
    index.write_bytes(data)
    os.utime(index, ns=(before.st_atime_ns, before.st_mtime_ns))
    if by_the_disk:
        write_seal(index, replace(read_seal(index), state=state_of(index)))


@pytest.mark.parametrize("command", ["context", "pin"])
def test_changed_words_are_neither_printed_nor_written(mykg, command):
    _, index = build(mykg)
    overwrite(index, index.read_bytes().replace(b"4000 euros", b"5000 euros"))
    result = mykg(command, BUDGET)
    assert BUDGET in result.stdout and "5000" not in result.stdout and REBUILT in result.stderr
    for path in (mykg.path, mykg.sidecar / "journal.jsonl", index):
        assert b"5000 euros" not in path.read_bytes()


def test_any_byte_that_the_disk_changes_in_a_small_index_is_noticed(mykg, caplog):
    expected, index = build(mykg)
    chance = random.Random(0)
    for number in range(1, 6):
        data = bytearray(index.read_bytes())
        data[chance.choice([at for at, byte in enumerate(data) if byte])] ^= 1
        overwrite(index, data, by_the_disk=True)
        assert ask(mykg.path) == expected and caplog.text.count(REBUILT) == number


def test_a_program_s_write_to_a_large_index_is_noticed_while_it_is_open(mykg, large, caplog):
    expected, index = build(mykg)
    with Memory.open(mykg.path) as memory:
        answers(memory)
        overwrite(index, index.read_bytes().replace(b"decision", b"derision"))
        assert answers(memory) == expected and caplog.text.count(REBUILT) == 1


@pytest.mark.parametrize(("old", "new"), [(b"4000 euros", b"5000 euros"), (b"90 a", b"70 a")])
def test_words_that_the_disk_changes_in_a_large_index_are_noticed(mykg, large, caplog, old, new):
    expected, index = build(mykg)
    overwrite(index, index.read_bytes().replace(old, new), by_the_disk=True)
    assert ask(mykg.path) == expected and REBUILT in caplog.text


@pytest.mark.parametrize("harm", ["changed", "lost"])
def test_the_graph_file_takes_no_damage_from_a_large_index(mykg, large, harm):
    _, index = build(mykg)
    whole, data = mykg.path.read_bytes(), index.read_bytes().replace(b"wall blue", b"wall pink")
    if harm == "lost":
        with closing(sqlite3.connect(shutil.copy(index, "copy"))) as db, db:
            db.execute("DELETE FROM stored_records WHERE key LIKE 'decision:paint%'")
        data = Path("copy").read_bytes()
    overwrite(index, data, by_the_disk=True)
    mykg.path.unlink()
    with Memory.open(mykg.path) as memory:
        store_of(memory).read(Graph.counts)
    assert mykg.path.read_bytes() == whole


def test_a_server_that_holds_the_index_gives_no_changed_words(mykg):
    _, index = build(mykg)
    with on_stdio("--tools", "memory") as session:
        before = session.read_graph()
        overwrite(index, index.read_bytes().replace(b"4000 euros", b"5000 euros"))
        assert session.read_graph() == before and BUDGET in str(before)
        assert b"5000 euros" not in index.read_bytes()


def test_a_row_that_a_query_passes_over_is_not_taken_for_damage(mykg, caplog):
    build(mykg)
    with Memory.open(mykg.path) as memory:
        query = "SELECT text FROM search_texts WHERE line = 3"
        assert store_of(memory).read(lambda graph: [*graph.db.execute(query)]) == [(SLATE,)]
    assert not caplog.text


def test_a_copy_of_a_small_store_needs_no_rebuild(mykg, caplog):
    expected, _ = build(mykg)
    copy = shutil.copytree(mykg.path.parent, Path("copy"), copy_function=shutil.copy)
    assert ask(copy / "graph.json") == expected and not caplog.text


def test_a_large_store_that_is_touched_is_rebuilt_once(mykg, large, caplog):
    expected, index = build(mykg)
    os.utime(index, (0, 0))
    assert ask(mykg.path) == ask(mykg.path) == expected and caplog.text.count(REBUILT) == 1


def test_a_large_store_that_is_made_read_only_keeps_its_index(mykg, large):
    _, index = build(mykg)
    subprocess.run(["chmod", "-R", "a-w", mykg.path.parent], check=True)
    try:
        result = mykg("context", preexec_fn=obey_modes)
        assert BUDGET in result.stdout and not result.stderr
        index.chmod(0o600)
        write(index, index.read_bytes().replace(b"decision", b"derision")).chmod(0o400)
        assert mykg("context", preexec_fn=obey_modes).stdout == result.stdout
    finally:
        subprocess.run(["chmod", "-R", "u+w", mykg.path.parent], check=True)


def test_a_changed_vector_is_not_used_and_those_without_checksums_are():
    keys, numbers = np.array([1, 2]), np.array([[0.5, 0.25], [0.75, 1]])
    with closing(sqlite3.connect("v.sqlite")) as db, db:
        db.execute("CREATE TABLE batches (number INTEGER PRIMARY KEY, keys BLOB, vectors BLOB)")
        blobs = keys.astype("<i8").tobytes(), numbers.astype("<f2").tobytes()
        db.execute("INSERT INTO batches VALUES (1, ?, ?)", blobs)
    vectors = Vectors(Path("v.sqlite"))
    assert len([*vectors.batches(0)]) == 1
    vectors.add(keys + 2, numbers * 3)
    assert [found.tolist() for _, found, _ in vectors.batches(0)] == [[1, 2], [3, 4]]
    old, new = ((numbers * n).astype("<f2").tobytes() for n in (3, 5))
    write(vectors.path, vectors.path.read_bytes().replace(old, new))
    with pytest.raises(MykgError, match=r"damaged.*mykg index --semantic"):
        [*vectors.batches(0)]
    copy = Vectors(Path(shutil.copy(vectors.path, "copy.sqlite")))
    copy.keep_only(np.array([1, 3]))
    assert copy.keys().tolist() == [1] and new not in copy.path.read_bytes()
    assert vectors.discard_if_damaged() and not len(vectors.keys())


def test_what_the_disk_changes_in_the_other_tables_is_noticed(mykg, large):
    def others():
        with Memory.open(mykg.path) as memory:
            views = store_of(memory).read(
                lambda g: (EntityTables(g).everything(), TopicView(g).everything())
            )
            return views, store_of(memory).read(lambda graph: history.log(graph, 20))

    _, index = build(mykg)
    expected = others()
    changes = {b"ingest roof": b"invest roof", b'["decision"': b'["derision"'}
    for old, new in (changes | {b'"summary": "Paint': b'"summary": "Faint'}).items():
        others()  # A rebuild leaves these tables until they are asked for.
        overwrite(index, index.read_bytes().replace(old, new), by_the_disk=True)
        assert others() == expected


def test_damage_met_in_the_middle_of_a_query_holds_up_no_rebuild(mykg, memory, monkeypatch):
    mykg("seed")
    monkeypatch.setattr(index_module, "LOCK_PATIENCE", 0.2)
    faults, emptied = [sqlite3.DatabaseError("damaged")], index_module.empty_database

    def empty_if_unlocked(path):
        with closing(index_module.connect(path)) as db:
            db.execute("BEGIN EXCLUSIVE")
        emptied(path)

    def question(graph):
        rows = graph.db.execute("SELECT id FROM nodes")
        next(rows)
        if faults:
            raise faults.pop()
        return graph.index.path

    monkeypatch.setattr(index_module, "empty_database", empty_if_unlocked)
    assert store_of(memory).read(question) == mykg.sidecar / "index.sqlite"


def test_no_reader_waits_for_the_seal_while_a_writer_waits_for_it(mykg, memory, monkeypatch):
    mykg("ingest", write("a.md", "Decision: use slate for the roof"), "--auto-accept-all")
    verify, within = index_module.Index.verify, []

    def watched(index):
        within.append(index.db.in_transaction)
        verify(index)

    monkeypatch.setattr(index_module.Index, "verify", watched)
    assert "slate" in str(memory.context("roof")) and within and not any(within)
