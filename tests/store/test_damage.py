"""Each fault of the disk gets a message with its file and a mend, and the mend works."""

import ctypes
import errno
import os
import shlex
import zlib
from pathlib import Path

import pytest
from conftest import graph_of, store_of, write

from mygraph import Memory, MykgError
from mygraph.changes.curation.check import check
from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.doctor import doctor
from mygraph.changes.purge.spaces import purge
from mygraph.changes.review.run import review_waiting
from mygraph.changes.sync.run import sync
from mygraph.changes.undo import undo
from mygraph.compat.formats.run import import_path
from mygraph.search import lookup
from mygraph.settings import user_file
from mygraph.store import logs
from mygraph.store.disk import cannot_write
from mygraph.store.graph import Graph
from mygraph.store.inbox import Inbox
from mygraph.store.publish import current_bytes

NOTES = ("one", "two", "six")


def note(name):
    return write(f"{name}.md", "\n\n".join(f"Decision: paint {name} wall {n}" for n in "abc"))


@pytest.fixture
def store(mykg):
    """Three changes with claims, and a fourth whose candidates wait."""
    with Memory.open(mykg.path) as memory:
        for name in NOTES:
            memory.ingest(note(name), accept="all")
        memory.ingest(note("new"))
    return mykg


def ask(store, question):
    with Memory.open(store.path) as memory:
        return question(memory)


def decisions(memory):
    return {node.label for node in lookup.nodes(store_of(memory), "decision")}


def findings(store, *states):
    return [
        f.message
        for f in ask(store, lambda memory: doctor(store_of(memory), user_file())).findings
        if f.state in states
    ]


def swap(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize("looks_first", [False, True])
@pytest.mark.parametrize("number", [1, 2, 5])
def test_the_claims_of_a_damaged_line_come_back(store, number, looks_first):
    ask(store, lambda memory: review_waiting(graph_of(memory), accept="all"))
    whole, journal = store.graph(), store.sidecar / "journal.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    lines[number - 1] = lines[number - 1].replace(b"Paint", b"Faint")
    journal.write_bytes(b"".join(lines))
    if looks_first:
        assert f"{journal}: line {number} is damaged" in findings(store, "problem")[0]
        ask(store, lambda memory: Curator(store_of(memory)).remember("We chose oak"))
        ask(store, lambda memory: undo(store_of(memory)))
    kept = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(line for line in kept if b"Faint" not in line))
    (step,) = findings(store, "note")
    path = Path(shlex.split(step.split("`")[1])[-1]).expanduser()
    ask(store, lambda memory: import_path(graph_of(memory), path, lambda _: False))
    assert store.graph() == whole and not findings(store, "problem")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"ops": [', b'"ops": '),
        (b"Paint", b"P\xffint"),
        (b"Paint", b"\\ud800"),
        (b'"counter": 2', b'"counter": "2"'),
        (b'"seq": 2', b'"seq": 99999999999999999999'),
        (b'"line": 1', b'"line": 99999999999999999999'),
        (b'"replaces"', b'"replace"'),
        (b'"label"', b'"title"'),
        (b'"body": ""', b'"body": 3'),
        (b'"body": ""', b'"body": ' + b"[" * 5000),
    ],
    ids=lambda value: value[:20].decode("latin-1"),
)
def test_a_line_that_is_no_change_is_damaged_whatever_its_checksum(mykg, old, new):
    for name in NOTES[:2]:
        ask(mykg, lambda memory, name=name: memory.ingest(note(name), accept="all"))
    journal = mykg.sidecar / "journal.jsonl"
    first, second = journal.read_bytes().splitlines()
    body = second.rpartition(b', "checksum"')[0].replace(old, new)
    write(journal, b'%b\n%b, "checksum": "crc32:%08x"}\n' % (first, body, zlib.crc32(body)))
    assert len(ask(mykg, decisions)) == 3
    assert "line 2 is damaged" in findings(mykg, "problem")[0]


def test_a_purge_waits_until_a_damaged_line_is_mended(store):
    swap(store.sidecar / "journal.jsonl", b"Paint two", b"Faint two")
    with pytest.raises(MykgError, match="line 2 is damaged"):
        ask(store, lambda memory: purge(store_of(memory), ["one.md"], 0, bool))
    assert len(ask(store, decisions)) == 9


def test_a_purge_that_finds_the_disk_full_says_how_to_finish(store, monkeypatch):
    def erase(*_):
        full = OSError(errno.ENOSPC, "No space left on device")
        raise cannot_write(store.sidecar, full) from full

    with monkeypatch.context() as patch:
        patch.setattr(Inbox, "erase", erase)
        with pytest.raises(MykgError, match=r"half way .* Free some space, then run `mykg purge`"):
            ask(store, lambda memory: purge(store_of(memory), ["one.md"], 0, bool))
    ask(store, lambda memory: purge(store_of(memory), [], 30, bool))
    assert not any(b"one wall" in p.read_bytes() for p in store.sidecar.rglob("*") if p.is_file())


def test_a_sync_brings_back_the_change_of_a_deleted_line(store):
    whole, journal = store.graph(), store.sidecar / "journal.jsonl"
    ask(store, lambda memory: sync(graph_of(memory), Path("shared")))
    write(journal, b"".join(journal.read_bytes().splitlines(keepends=True)[1:]))
    ask(store, lambda memory: sync(graph_of(memory), Path("shared")))
    assert store.graph() == whole


def test_a_lost_journal_is_told_and_the_graph_file_goes_on(store, caplog):
    whole = store.graph()
    write(store.sidecar / "journal.jsonl", "")
    assert len(ask(store, decisions)) == 9 and "`mykg index`" in caplog.text
    assert "journal.jsonl is gone or empty" in findings(store, "problem")[0]
    ask(store, Memory.index)
    assert store.graph() == whole and not findings(store, "problem")


def test_a_torn_first_write_is_no_lost_journal(mykg):
    write(mykg.sidecar / "journal.jsonl", '{"format": 1, "act')
    assert not findings(mykg, "problem") and not findings(mykg, "problem")


@pytest.mark.parametrize("harm", ["cut", "garbage", "row", "table", "empty"])
def test_a_damaged_inbox_stops_no_reading_and_fills_again(store, harm):
    inbox = store.sidecar / "inbox" / "inbox.sqlite"
    data = inbox.read_bytes()
    harmed = {"cut": data[:9000], "garbage": b"x" * 9000, "empty": b""}
    harmed["row"] = data.replace(b'"label":', b'"label"#')
    harmed["table"] = data.replace(b"verdict TEXT", b"verdigt TEXT")
    write(inbox, harmed[harm])
    ask(store, lambda memory: store_of(memory).inbox().count())
    if harm != "empty":
        with pytest.raises(MykgError, match=r"inbox\.sqlite: the inbox is damaged"):
            ask(store, lambda memory: review_waiting(graph_of(memory), accept="all"))
    (message,) = findings(store, "problem", "note")
    assert str(inbox) in message and "mykg ingest" in message
    inbox.unlink()
    ask(store, lambda memory: memory.ingest(".", accept="all"))
    assert len(ask(store, decisions)) == 12


def test_damaged_copies_are_made_again_or_named(store):
    ask(store, lambda memory: Curator(store_of(memory)).remember("We chose oak"))
    Path("one.md").unlink()
    write("two.md", Path("two.md").read_text() + "\n\nMore.")
    for copy in store.sidecar.glob("sources/*"):
        os.truncate(copy, 30)
    gone, edited = sorted(findings(store, "problem"), key=lambda message: "two.md" in message)
    assert Path(edited.split()[0]).is_file()
    ask(store, lambda memory: memory.ingest("two.md", force=True))
    ask(store, lambda memory: Curator(store_of(memory)).forget(gone.split("`")[1].split()[2:]))
    assert (
        not findings(store, "problem")
        and not ask(store, lambda memory: check(store_of(memory))).problems
    )


@pytest.mark.parametrize("size", [0, 500])
def test_a_graph_file_that_is_cut_short_is_written_again(store, caplog, size):
    whole = store.graph()
    os.truncate(store.path, size)
    ask(store, lambda memory: store_of(memory).read(Graph.counts))
    assert store.graph() == whole
    assert ("was edited or damaged" in caplog.text) == bool(size)


def test_dump_refuses_a_file_that_is_no_graph(mykg):
    write(mykg.path, "x")
    with pytest.raises(MykgError, match=r"graph\.json"):
        ask(mykg, lambda memory: current_bytes(store_of(memory)))


def test_the_state_log_passes_over_what_is_no_entry(store):
    write(store.sidecar / "state.jsonl", '3\n{}\n{"ts": "2026", "entry": "Tiling"}\n{"ts')
    assert [
        each["entry"] for each in ask(store, lambda memory: logs.states(store_of(memory).layout))
    ] == ["Tiling"]


def obey_modes():
    """Root ignores them, unless its next program lacks those two capabilities."""
    drop_from_bounding_set, override, read_and_search = 24, 1, 2
    for capability in (override, read_and_search) if os.geteuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0) == 0


def test_a_read_only_store_can_be_read(store):
    (store.sidecar / "index.sqlite").unlink()
    next(store.sidecar.glob("sources/*")).unlink()
    paths = [store.path.parent, *store.path.parent.rglob("*")]
    for path in paths:
        path.chmod(0o500)
    try:
        read = store("context", "wall", preexec_fn=obey_modes)
        assert "Paint one wall" in read.stdout and read.stderr.count("warning") == 1
        assert Path(store.json("viz", "--no-open", preexec_fn=obey_modes)["path"]).exists()
        found = store.json("doctor", status=2, preexec_fn=obey_modes)["findings"]
        (problem,) = (each for each in found if each["state"] != "ok")
        assert problem["part"] == "sources" and "Make it writable" in problem["message"]
        (store.sidecar / "journal.jsonl").chmod(0)
        *_, line = store("summary", status=1, preexec_fn=obey_modes).stderr.splitlines()
        assert "journal.jsonl: the store cannot be read" in line
    finally:
        for path in paths:
            path.chmod(0o700)


def test_a_changed_candidate_is_not_accepted(store):
    swap(store.sidecar / "inbox" / "inbox.sqlite", b'"label": "Paint new', b'"label": "Faint new')
    with pytest.raises(MykgError, match="the inbox is damaged"):
        ask(store, lambda memory: review_waiting(graph_of(memory), accept="all"))
    ask(store, lambda memory: memory.ingest("new.md", accept="all"))
    assert {label[:5] for label in ask(store, decisions)} == {"Paint"}
    assert len(ask(store, decisions)) == 12


def test_a_copy_whose_passages_have_changed_is_made_again(store):
    copy = next(p for p in store.sidecar.glob("sources/*") if b"one wall" in p.read_bytes())
    whole = copy.read_bytes()
    swap(copy, b'"start": 0', b'"start": 9')
    assert any("one.md" in message for message in findings(store, "repaired"))
    assert copy.read_bytes() == whole
