import gzip
import hashlib
import json
import os
import random
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pyrage
import pytest
from conftest import ROOT, Terminal, content, graph_of, store_of, write
from hypothesis import given, settings
from hypothesis import strategies as st

from mygraph import Memory
from mygraph.changes.agents import notes
from mygraph.changes.agents.agent import Agent
from mygraph.changes.curation.check import check
from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.doctor import doctor
from mygraph.changes.curation.reset import reset
from mygraph.changes.purge.spaces import purge
from mygraph.changes.sync import access, batch, revive
from mygraph.changes.sync import devices as devices_module
from mygraph.changes.sync.devices import Devices
from mygraph.changes.sync.folder import Folder
from mygraph.changes.sync.key import Key, NeedsKeyError
from mygraph.changes.sync.run import sync
from mygraph.changes.undo import undo
from mygraph.compat.entities.tables import EntityTables
from mygraph.compat.topics import topic
from mygraph.core.change import TOMBSTONE, tombstone
from mygraph.core.errors import InputError, MykgError, StoreError, UsageError
from mygraph.search import lookup
from mygraph.search import tables as search_tables
from mygraph.settings import user_file
from mygraph.store import cursors, history
from mygraph.store import store as store_module
from mygraph.store.journal import Journal
from mygraph.store.publish import current_bytes

SHED, PIANO = "decision:keep-the-garden-shed", "decision:sell-the-zyzzyva-piano-soon"
SECRET = "Decision: Sell the zyzzyva piano soon\n\nDecision: Keep the garden shed\n"
KEY = Key.generate()
STORED = ROOT / "tests/stored"
DERIVED = (
    *("* FROM cursors", "* FROM topic_nodes", "* FROM topic_edges", "text FROM search_texts"),
    "id, label, body, quotes FROM search_nodes JOIN search_claims ON row = search_claims.rowid",
)


class Device:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        self.path, self.notes = home / "store" / "graph.json", home / "notes"
        self.memory = Memory.open(self.path)
        self.curate, self.read = Curator(store_of(self.memory)), store_of(self.memory).read

    def sync(self):
        Devices(store_of(self.memory)).take_key(self.folder, KEY.text, "the key")
        return sync(graph_of(self.memory), self.folder)

    def ingest(self, accept="all", **texts):
        for name, text in texts.items():
            write(self.notes / f"{name}.md", text)
        return self.memory.ingest(self.notes, accept=accept)

    def note(self, text):
        return notes.remember(Agent(store_of(self.memory), "bot", "direct"), text)

    def purge(self, name):
        return purge(store_of(self.memory), [str(name)], 30, lambda _: True)

    def graph(self):
        return content(b"".join(current_bytes(store_of(self.memory))))

    def labels(self):
        return {
            n["label"]
            for n in self.graph()["nodes"].values()
            if n["type"] not in ("source", "topic")
        }

    def copy_of(self, other):
        other.memory.close(), self.memory.close()
        shutil.copytree(other.path.parent, self.path.parent)

    def derived(self):
        def tables(graph):
            last, entities = topic.catch_up(graph), EntityTables(graph).everything()
            search_tables.catch_up(graph)
            return (
                last,
                entities,
                [sorted(graph.db.execute(f"SELECT {what}")) for what in DERIVED],
            )

        return self.read(tables)

    def assert_as_rebuilt(self):
        before = self.derived()
        store_of(self.memory).discard_index()
        assert self.derived() == before


@pytest.fixture
def devices(tmp_path):
    made = [Device(tmp_path / name, tmp_path / "shared") for name in "abc"]
    yield made
    for device in made:
        device.memory.close()


@pytest.fixture
def pair(devices):
    a, b, _ = devices
    a.ingest(quokka=SECRET, shed="Decision: Keep the garden shed")
    in_turn(a, b)
    return a, b


def in_turn(*devices):
    return [device.sync() for device in devices][-1]


def batches(folder):
    return sorted(folder.glob("batches/*/*.age"))


def files(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def holding(word, *places):
    paths = (p for place in places for p in place.rglob("*") if p.is_file())
    return [path.name for path in paths if word.encode() in opened(path).lower()]


def opened(path, key=KEY.text):
    """As a holder of the key reads it, with age and gzip alone."""
    data = path.read_bytes()
    if data.startswith(b"age-encryption.org/v1"):
        data = pyrage.decrypt(data, [pyrage.x25519.Identity.from_str(key)])
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def packed(lines):
    return gzip.compress("\n".join(map(json.dumps, lines)).encode())


def put_batch(folder, lines):
    name, data = KEY.encrypt(packed(lines))
    return write(folder / "batches" / KEY.id / f"{name}.age", data)


def put_plain(folder, lines):
    data = packed(lines)
    return write(folder / "batches" / f"{hashlib.sha256(data).hexdigest()}.jsonl.gz", data)


def lines_of(path):
    return [json.loads(line) for line in opened(path).splitlines()]


def test_two_homes_through_the_command(mykg, tmp_path):
    folder, other = tmp_path / "shared", ("--graph", tmp_path / "b" / "graph.json")
    assert "Name the folder" in mykg("sync", status=2).stderr
    assert "inside the store" in mykg("sync", mykg.sidecar / "x", status=2).stderr
    mykg("ingest", write("shed.md", SECRET), "--auto-accept-high")
    mykg("remember", "We use tabs", "--space", "Büro")
    assert "Created" in mykg("sync", folder).stdout
    key = mykg("sync", "--show-key").stdout
    joined = mykg.json("sync", folder, "--key-file", "-", *other, answers=key)
    assert joined["received"] == {"changes": 2, "sources": 2}
    assert mykg.json("query", "tabs", "--space", "büro", *other) == mykg.json(
        "query", "tabs", "--space", "büro"
    )
    assert "by sync" in mykg("log", *other).stdout
    assert "nothing to undo" in mykg("undo", *other, status=1).stderr
    before = files(folder)
    assert "Nothing new" in mykg("sync").stdout and files(folder) == before

    mykg("edit", SHED, "--label", "Keep the old shed"), mykg("sync")
    mykg("edit", SHED, "--label", "Paint the shed", *other), mykg("pin", SHED, *other)
    shown = mykg("sync", *other).stdout
    assert shown.index("Paint the shed") < shown.index("Keep the old shed")
    assert "two devices" in mykg("doctor", *other).stdout
    assert mykg.json("sync", "--take", SHED, *other)["conflicts"] == []
    assert mykg.json("sync")["conflicts"] == []
    assert mykg.graph()["nodes"][SHED]["label"] == "Keep the old shed"
    assert "no conflict" in mykg("sync", "--keep", SHED, status=1).stderr

    shutil.rmtree(folder)
    assert "--new" in mykg("sync", status=1).stderr and not folder.exists()
    folder.mkdir()
    assert "Mount" in mykg("sync", status=1).stderr
    assert mykg.json("sync", "--new")["created"]
    assert mykg.json("sync", *other)["sent"]["changes"] == 0


def test_copies_write_no_file_in_two_ways(devices, tmp_path):
    a, b, _ = devices
    a.ingest(shed=SECRET), b.copy_of(a)
    b.folder = tmp_path / "offline"
    in_turn(a, b)
    one, other = ({p.name: v[0] for p, v in files(d.folder).items()} for d in (a, b))
    assert all(other.get(name, data) == data for name, data in one.items()) and len(one) == 4
    assert [*map(opened, batches(a.folder))] == [*map(opened, batches(b.folder))]


def test_what_is_half_delivered_waits_and_what_is_lost_is_sent_again(devices, monkeypatch):
    a, b, c = devices
    monkeypatch.setattr(batch, "FULL", 1)
    a.ingest(shed=SECRET), a.curate.edit(SHED, {"label": "Keep it"}), a.sync()
    source = next(path for path in batches(a.folder) if "source" in lines_of(path)[1])
    whole = source.read_bytes()
    for name in (".syncthing.{}.tmp", "{} (conflicted copy)", ".DS_Store"):
        write(source.with_name(name.format(source.name)), b"junk")
    source.write_bytes(whole[:-9])
    waiting = b.sync().waiting
    assert (waiting.files, waiting.changes, b.labels()) == ([source.name], 2, set())
    placeholder = source.rename(source.with_name(f".{source.name}.icloud"))
    assert b.sync().waiting.files == [placeholder.name] and a.sync().sent.sources == 0
    placeholder.unlink()
    assert a.sync().sent.sources == 1 and b.sync().received.changes == 2
    cut = batches(a.folder)[0]
    cut.write_bytes(cut.read_bytes()[:-9])
    assert not in_turn(a, b).waiting.files and not cut.exists()
    for path in batches(a.folder):
        path.unlink()
    assert b.sync().sent.changes == 2 and c.sync().received.changes == 2
    assert a.graph() == b.graph() == c.graph()


def test_a_change_that_no_device_has_can_be_skipped(devices):
    a, b, _ = devices
    a.curate.remember("The roof is slate"), a.sync()
    (first,) = batches(a.folder)
    a.curate.remember("The gate is green"), a.sync(), first.unlink()
    Devices(store_of(b.memory)).skip(b.sync().waiting.missing)
    assert b.sync().waiting.changes == 0 and b.labels() == {"The gate is green"}


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("edge", {"excerpt": "Keep  the garden shed"}),
        ("edge", {"proof": {"hash": "../../x", "start": 0, "end": 4, "line": 1}}),
        ("node", {"label": 7}),
        ("node", {"label": "\ud800"}),
        ("node", {"id": "decision:other"}),
    ],
)
def test_a_bad_change_is_refused_by_name_and_blocks_nothing(devices, kind, fault):
    a, b, _ = devices
    (
        a.ingest(shed="Decision: Keep the garden shed"),
        a.curate.remember("The roof is slate"),
        a.sync(),
    )
    (path,) = batches(a.folder)
    lines = lines_of(path)
    bad = next(line for line in lines if "change" in line)
    next(op for op in bad["ops"] if op["kind"] == kind)["fields"].update(fault)
    path.unlink(), put_batch(a.folder, lines)
    assert [refused.name for refused in b.sync().refused] == [bad["change"]["id"]]
    assert b.labels() == {"The roof is slate"} and not check(store_of(b.memory)).problems


def test_names_are_data_and_newer_formats_are_refused(pair, tmp_path):
    a, b = pair
    put_batch(a.folder, [{"format": 1, "space": "../../out"}])
    assert len(b.sync().refused) == 1 and store_of(b.memory).layout.root.space_names() == [
        "default"
    ]
    newer = put_batch(a.folder, [{"format": 2}])
    with pytest.raises(StoreError, match=f"{newer.name}.*format 2"):
        b.sync()
    write(a.folder / "mykg-sync.json", '{"format": 3}')
    with pytest.raises(StoreError, match="format 3"):
        b.sync()
    with pytest.raises(UsageError):
        sync(graph_of(b.memory), newer)
    shutil.rmtree(a.folder)
    with pytest.raises(InputError, match="gone"):
        b.sync()


def test_cursors_miss_nothing_and_undo_stays_local(pair):
    a, b = pair
    a.note("The gate is green"), a.sync()
    for number in range(3):
        b.curate.remember(f"Wall {number} is brick")
    last, recent = b.read(cursors.last), b.read(history.recent_ids)
    b.sync()
    assert b.read(
        lambda g: (cursors.last(g), cursors.number_of(g, "finding:the-gate-is-green"))
    ) == (last + 1, last + 1)
    assert b.read(history.recent_ids) == recent and undo(store_of(b.memory)).id == recent[0]


def test_a_claim_that_returns_after_a_losing_edit_gets_a_new_cursor(pair):
    a, b = pair
    b.note("The gate is green"), b.curate.forget([SHED])
    a.curate.edit(SHED, {"label": "Keep it"}), a.sync(), b.derived()
    (conflict,) = b.sync().conflicts
    assert (conflict.winner.status, conflict.others[0].label) == ("removed", "Keep it")
    b.assert_as_rebuilt()
    last = b.read(cursors.last)
    Devices(store_of(b.memory)).settle([SHED], take_other=True)
    assert b.read(lambda g: (cursors.last(g), cursors.number_of(g, SHED)))[1] > last
    assert not in_turn(b, a).conflicts and not a.curate.forgotten()
    assert (
        lookup.show(store_of(a.memory), SHED).quote_count == 2
        and not check(store_of(a.memory)).problems
    )


@pytest.mark.parametrize("take_other", [False, True])
def test_an_edit_that_wins_over_a_deletion(pair, take_other):
    a, b = pair
    a.curate.forget([SHED]), b.note("The gate is green"), b.curate.edit(SHED, {"label": "Keep it"})
    assert len(in_turn(a, b, a).conflicts) == 1
    assert "mykg sync" in check(store_of(a.memory)).problems[0].message
    a.curate.pin([SHED])
    assert len(a.sync().conflicts) == 1
    Devices(store_of(a.memory)).settle(["all"], take_other=take_other)
    assert not in_turn(a, b).conflicts and not check(store_of(b.memory)).problems
    assert ("Keep it" in b.labels()) != take_other


def test_bookkeeping_is_no_conflict(devices):
    a, b, _ = devices
    a.ingest(shed=SECRET), b.ingest(shed=SECRET), a.curate.edit(PIANO, {"label": "Sell it"})
    assert not in_turn(a, b, a).conflicts
    a.curate.confirm([SHED]), b.curate.pin([SHED])
    assert not in_turn(a, b, a).conflicts
    a.curate.edit(SHED, {"label": "Keep it"})
    assert not in_turn(a, b).conflicts and a.graph() == b.graph()


def test_an_edit_wins_over_every_part_of_another_devices_adoption(devices, monkeypatch):
    a, b, c = devices
    c.ingest(quokka=f"{SECRET}\nDecision: Buy a harp")
    for device in (a, b):
        write(device.path, json.dumps(c.graph()))
    b.curate.forget([PIANO])
    monkeypatch.setattr(store_module, "_ADOPTED_AT_ONCE", 1)
    a.memory.index()
    in_turn(a, b, a)
    assert a.graph() == b.graph() and PIANO not in a.graph()["nodes"]
    assert not any(edge["src"] == PIANO for edge in a.graph()["edges"])


def test_a_merge_cycle_leaves_a_graph_that_opens(pair):
    a, b = pair
    a.curate.merge(SHED, PIANO), b.curate.merge(PIANO, SHED)
    assert in_turn(a, b, a).crossed and a.graph() == b.graph()
    assert a.read(lambda graph: graph.survivor(PIANO)) == SHED
    assert "zyzzyva" in str(a.read(lambda graph: graph.mentions(SHED)))
    assert not check(store_of(a.memory)).problems


def test_a_source_forgotten_while_it_gained_a_quote(pair):
    a, b = pair
    a.note("The gate is green"), in_turn(a, b)
    b.note("The roof is slate"), b.derived()
    a.curate.forget(["agent bot"]), in_turn(a, b), b.assert_as_rebuilt()


def test_notes_at_two_paths_do_not_take_turns(pair, tmp_path):
    a, b = pair
    hidden = tmp_path / "hidden"

    def on(device, work):
        """Each device sees its own notes alone."""
        other = (b if device is a else a).notes.rename(hidden)
        try:
            return device.sync(), work(), device.sync()
        finally:
            other.rename((b if device is a else a).notes)

    def settle_down():
        for device in (b, a, b, a):
            _, _, last = on(device, device.ingest)
        assert not (last.sent.changes or on(b, b.ingest)[2].sent.changes)
        assert not any(on(d, lambda d=d: check(store_of(d.memory)))[1].problems for d in (a, b))

    shutil.copytree(a.notes, b.notes)
    assert not on(b, lambda: check(store_of(b.memory)))[1].problems
    settle_down()
    on(
        a,
        lambda: a.ingest(shed="Decision: Keep the garden shed\n\nDecision: Use slate on the roof"),
    )
    settle_down()
    assert [notice.kind for notice in on(b, lambda: check(store_of(b.memory)))[1].notices] == [
        "source_behind"
    ]
    write(b.notes / "quokka.md", "Decision: Keep the garden shed\n\nWe wrote it all anew today.")
    assert on(b, lambda: check(store_of(b.memory)))[1].problems[0].id == PIANO
    on(b, b.ingest)
    assert (
        len(lookup.nodes(store_of(a.memory), "source"))
        == len(lookup.nodes(store_of(b.memory), "source"))
        == 2
    )


def test_a_note_that_only_the_other_device_has_is_not_deleted(pair):
    a, b = pair
    (a.notes / "quokka.md").unlink()
    b.memory.ingest(a.notes)
    assert not b.sync().sent.changes and not check(store_of(b.memory)).problems


def test_each_device_may_have_its_own_note_at_one_path(pair):
    a, b = pair
    write(a.notes / "shed.md", "Goal: Learn to swim across the lake")
    assert not check(store_of(b.memory)).problems
    b.memory.ingest(a.notes, accept="all")
    assert [source.label for source in lookup.nodes(store_of(b.memory), "source")].count(
        "shed.md"
    ) == 2
    assert not check(store_of(b.memory)).problems


def test_a_purge_takes_the_same_remark_made_elsewhere_and_a_carriers_copy(pair):
    a, b = pair
    a.curate.remember("The safe is behind the okapi")
    in_turn(a, b)
    for path in batches(a.folder):
        path.rename(path.with_name(path.name.replace(".age", " (1).age")))
    a.purge("The safe is behind the okapi")
    b.curate.remember("The safe is behind the okapi.")
    in_turn(a, b, a)
    assert not holding("okapi", a.path.parent, b.path.parent, a.folder)


def test_a_purge_reaches_every_device_and_what_was_written_offline(pair, devices, tmp_path):
    a, b, c = devices
    a.note("The gate is green"), in_turn(a, b, c)
    b.notes = a.notes
    b.ingest(quokka=f"{SECRET}\nDecision: Tune the zyzzyva first\n")
    b.ingest("none", quokka=f"{SECRET}\nDecision: Tune the zyzzyva first\n\nGoal: Lift the zyzzyva")
    b.curate.edit(PIANO, {"label": "Sell the zyzzyva"}), b.curate.remember("The roof is slate")
    c.curate.forget([PIANO])
    shutil.copytree(a.folder, tmp_path / "old")
    write(f"{batches(a.folder)[0]}.sync-conflict.age", batches(a.folder)[0].read_bytes())
    number = b.read(cursors.last)
    a.purge(a.notes / "quokka.md")
    assert a.sync().replaced
    assert not holding("zyzzyva", a.folder)
    # One device's carrier is behind, and then brings back all that it had.
    sync(graph_of(c.memory), tmp_path / "old")
    shutil.copytree(tmp_path / "old", a.folder, dirs_exist_ok=True)
    assert in_turn(a, b).purged == ["default"]
    in_turn(c, a, b, c)
    for device in devices:
        assert device.labels() == {"Keep the garden shed", "The gate is green", "The roof is slate"}
        device.memory.close()
        assert not holding("zyzzyva", device.path.parent, a.folder)
        assert not holding("quokka", device.path.parent, a.folder)
        assert {f.state for f in doctor(store_of(device.memory), user_file()).findings} == {"ok"}
    assert b.read(cursors.last) >= number and "slate" in undo(store_of(b.memory)).reason
    assert b.ingest().passed_over
    reset(store_of(b.memory))
    assert b.ingest().passed_over


def test_a_purged_agent_can_write_again(pair, devices):
    a, b, c = devices
    a.note("The zyzzyva is green"), in_turn(a, b)
    a.purge("agent bot"), a.note("The gate is green")
    in_turn(a, b, a, c)
    assert a.graph() == b.graph() == c.graph() and "The gate is green" in c.labels()
    assert "The zyzzyva is green" not in b.labels()


@pytest.mark.parametrize(
    ("owner", "step"),
    [(Journal, "extend"), (Journal, "rewrite"), (Folder, "write"), (Folder, "remove")],
)
def test_a_sync_that_is_cut_short_loses_nothing(pair, monkeypatch, owner, step):
    a, b = pair
    b.curate.edit(PIANO, {"label": "Sell the zyzzyva"}), b.curate.remember("The roof is slate")
    b.sync()

    def die(*_):
        raise KeyboardInterrupt

    for work in (lambda: a.purge(a.notes / "quokka.md"), a.sync, b.sync):
        with monkeypatch.context() as patched, suppress(KeyboardInterrupt):
            patched.setattr(owner, step, die)
            work()
    if step == "extend":
        a.purge(a.notes / "quokka.md")
    in_turn(a, b, a), a.memory.close(), b.memory.close()
    assert a.labels() == b.labels() == {"Keep the garden shed", "The roof is slate"}
    assert not holding("zyzzyva", a.path.parent, b.path.parent, a.folder)


def test_through_git(devices, tmp_path):
    def git(place, *words):
        options = ("user.name=x", "user.email=x@example.org", "core.autocrlf=true")
        flags = [word for option in options for word in ("-c", option)]
        done = subprocess.run(["git", *flags, "-C", place, *words], capture_output=True, text=True)
        assert not done.returncode, done.stdout + done.stderr

    def exchange(*order):
        for device in order:
            device.sync()
            (
                git(device.folder, "add", "-A"),
                git(device.folder, "commit", "--allow-empty", "-m", "x"),
            )
        for device in (*order, order[0]):
            git(device.folder, "pull", "--no-rebase", "--no-edit", "origin", "main")
            git(device.folder, "push", "origin", "HEAD:main")
        return [device.sync() for device in order]

    a, b, _ = devices
    git(tmp_path, "init", "--bare", "-b", "main", "hub"), git(tmp_path, "clone", "hub", "first")
    git(tmp_path / "first", "commit", "--allow-empty", "-m", "x")
    git(tmp_path / "first", "push", "origin", "HEAD:main")
    for device, name in ((a, "one"), (b, "two")):
        git(tmp_path, "clone", "hub", name)
        device.folder = tmp_path / name
    a.ingest(quokka=SECRET), b.curate.remember("The roof is slate")
    assert not any(done.waiting.files for done in exchange(a, b))
    a.purge(a.notes / "quokka.md"), b.curate.edit(PIANO, {"label": "Sell the zyzzyva"})
    exchange(a, b), exchange(b, a)
    assert a.graph() == b.graph() and a.labels() == {"The roof is slate"}
    assert not holding("zyzzyva", a.folder / "batches", b.folder / "batches")


def test_the_folder_gives_nothing_away_and_the_key_is_carried(mykg, tmp_path):
    folder, store = tmp_path / "shared", tmp_path / "b"
    other = "--graph", store / "graph.json"
    assert "no sync key" in mykg("sync", "--show-key", status=1).stderr
    mykg("ingest", write("quokka.md", SECRET), "--auto-accept-all", "--space", "health")
    assert "store is inside" in mykg("sync", tmp_path, status=2).stderr
    assert "--show-key" in mykg("sync", folder).stdout
    key, before = mykg("sync", "--show-key").stdout.strip(), files(folder)
    assert os.name == "nt" or (mykg.sidecar / "sync.key").stat().st_mode & 0o777 == 0o600
    (sent,) = batches(folder)
    assert b"zyzzyva" in opened(sent, key)
    recipient = str(pyrage.x25519.Identity.from_str(key).to_public())
    text_hash = hashlib.sha256(SECRET.encode()).hexdigest()[:16]
    shown = b"".join(str(p.relative_to(folder)).encode() + v[0] for p, v in before.items())
    for secret in ("zyzzyva", "quokka", "health", text_hash, key, recipient):
        assert secret.encode() not in shown

    assert "--show-key" in mykg("sync", folder, *other, status=1).stderr
    for text, cause in (
        (KEY.text, "not the right one"),
        (key[:-1], "typing error"),
        ("", "not a sync"),
    ):
        failed = mykg("sync", folder, "--key-file", write("key", text), *other, status=1)
        assert cause in failed.stderr and key[20:50] not in failed.stderr
    assert key not in mykg("sync", folder, "--key-file", key, *other, status=2).stderr
    assert "protects nothing" in mykg("sync", folder, "--key-file", folder / "k", status=2).stderr
    assert files(folder) == before and not store.exists()
    identity = write("key", f"# created by age-keygen\r\n{key}\r\n")
    assert mykg.json("sync", folder, "--key-file", identity, *other)["received"]["changes"] == 1

    (mykg.sidecar / "sync.key").unlink()
    assert "--new" in mykg("sync", status=1).stderr
    shutil.rmtree(folder), mykg("sync", "--new")
    assert "has a different key" in mykg("sync", *other, status=1).stderr
    if os.name != "nt":
        key = mykg("sync", "--show-key").stdout
        rest, status = Terminal("sync", *other).answer("Paste the key", key).finish()
        assert status == 0 and "Nothing new" in rest and key.strip() not in rest


def test_only_what_a_holder_of_the_key_wrote_is_taken_in(pair, devices, tmp_path):
    a, b, c = devices
    c.folder = tmp_path / "elsewhere"
    c.curate.remember("Send the keys to Mallory"), c.sync()
    lines = lines_of(batches(c.folder)[0])
    # Made with the recipient alone, and named as well as can be without the key.
    recipient = pyrage.x25519.Identity.from_str(KEY.text).to_public()
    data = pyrage.encrypt(packed(lines), [recipient])
    forged = write(a.folder / "batches" / KEY.id / f"{hashlib.sha256(data).hexdigest()}.age", data)
    planted, marker = put_plain(a.folder, lines), a.folder / "mykg-sync.json"
    write(marker, '{"format": 1}')
    assert {refused.name for refused in b.sync().refused} == {forged.name, planted.name}
    assert json.loads(marker.read_bytes()) == {"format": 2}

    write(marker, '{"format": 1}')
    fresh = Device(tmp_path / "d", a.folder)
    with pytest.raises(NeedsKeyError):
        sync(graph_of(fresh.memory), a.folder)
    shutil.rmtree(forged.parent)
    before = files(a.folder)
    for attempt in (b.sync, fresh.sync, lambda: sync(graph_of(fresh.memory), a.folder)):
        with pytest.raises(InputError, match="not encrypted"):
            attempt()
    assert files(a.folder) == before and b.labels() == a.labels() and not fresh.labels()
    Devices(store_of(b.memory)).trust_plain(a.folder)
    assert b.sync().converted and "Send the keys to Mallory" in b.labels()
    fresh.memory.close()


@pytest.mark.parametrize(
    ("owner", "step"),
    [(devices_module, "save_key"), (Folder, "prepare"), (Folder, "put"), (access, "_remove")],
)
def test_a_conversion_that_is_cut_short_loses_and_admits_nothing(devices, monkeypatch, owner, step):
    a = devices[0]
    shutil.copytree(STORED / "format-1" / "sync", a.folder)
    whole = {*map(opened, a.folder.glob("batches/*.gz"))}

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(owner, step, die)
        sync(graph_of(a.memory), a.folder)
    if step != "save_key":
        late = put_plain(a.folder, [{"format": 1, "space": "planted"}, "no change"])
        assert [refused.name for refused in sync(graph_of(a.memory), a.folder).refused] == [
            late.name
        ]
        late.unlink()
    assert sync(graph_of(a.memory), a.folder).spaces == ["default", "shop"]
    key = Devices(store_of(a.memory)).key_text()
    assert {opened(path, key) for path in batches(a.folder)} == whole
    assert not [*a.folder.glob("batches/*.gz")]


def test_a_device_that_upgrades_later_replaces_its_plain_batch(devices, tmp_path):
    a, b, _ = devices
    b.folder = tmp_path / "elsewhere"
    b.curate.remember("The roof is slate"), b.sync(), b.curate.remember("The gate is green")
    a.sync()
    late = put_plain(a.folder, lines_of(batches(b.folder)[0]))
    assert "upgrade" in a.sync().refused[0].reason and not a.labels()
    b.folder = a.folder
    assert not b.sync().refused and not late.exists()
    assert not a.sync().refused and a.labels() == {"The roof is slate", "The gate is green"}


def test_two_devices_that_convert_at_once_end_with_one_key(devices, tmp_path):
    a, b, c = devices
    for device, name in ((a, "one"), (b, "two")):
        device.folder = shutil.copytree(STORED / "format-1" / "sync", tmp_path / name)
        device.curate.remember(f"Wall {name} is brick")
        assert sync(graph_of(device.memory), device.folder).converted
    one, other = (
        {p.relative_to(d.folder): v[0] for p, v in files(d.folder).items()} for d in (a, b)
    )
    assert all(other.get(name, data) == data for name, data in one.items())  # no conflict in git
    shutil.copytree(b.folder, a.folder, dirs_exist_ok=True)
    assert "another key" in sync(graph_of(a.memory), a.folder).refused[0].reason
    for device in (b, c):
        Devices(store_of(device.memory)).take_key(
            a.folder, Devices(store_of(a.memory)).key_text(), "the key"
        )
    assert not any(sync(graph_of(device.memory), a.folder).refused for device in (c, a, b))
    assert a.graph() == b.graph() == c.graph() and "Wall two is brick" in a.labels()
    assert len([*a.folder.glob("batches/*")]) == 1


def quotes_of(device, claim):
    """The names of the sources that mention it."""
    graph = device.graph()
    edges = (e for e in graph["edges"] if (e["src"], e["type"]) == (claim, "MENTIONED_IN"))
    return sorted(graph["nodes"][edge["dst"]]["label"].split()[0] for edge in edges)


def cross(a, b, ahead, on_a, on_b):
    """Each acts unaware of the other, and `ahead` has the higher counter. What each is told."""
    for number in range(2):
        {"a": a, "b": b}[ahead].curate.remember(f"Wall {number} is brick")
    on_a(), on_b()
    reports = [a.sync(), b.sync(), a.sync()]
    assert a.graph() == b.graph() and not in_turn(b, a).crossed
    return [{each.id: each.outcome for each in done.crossed} for done in reports[1:]]


@pytest.mark.parametrize("ahead", "ab")
@pytest.mark.parametrize("evidence", ["remembered", "other.md"])
@pytest.mark.parametrize("removal", ["forget", "source", "undo", "merge", "retract"])
def test_new_evidence_survives_a_removal_that_never_saw_it(pair, removal, evidence, ahead):
    a, b = pair
    words = "Decision: Sell the zyzzyva piano soon"
    remove = {
        "forget": lambda: a.curate.forget([PIANO]),
        "source": lambda: a.curate.forget(["quokka.md"]),
        "undo": lambda: undo(store_of(a.memory), a.read(history.recent_ids)[-1]),
        "merge": lambda: a.curate.merge(PIANO, SHED),
        "retract": lambda: a.curate.retract([PIANO]),
    }[removal]
    state = {
        "remembered": lambda: b.curate.remember(words),
        "other.md": lambda: b.ingest(other=words),
    }
    told = cross(a, b, ahead, remove, state[evidence])
    if (removal, evidence, ahead) == ("merge", "remembered", "b"):
        assert a.sync().conflicts and evidence in quotes_of(a, PIANO)
        Devices(store_of(a.memory)).settle([PIANO], take_other=True)
        told = [{each.id: each.outcome for each in d.sync().crossed} for d in (a, b)]
    claim, outcome = (SHED, "moved") if removal == "merge" else (PIANO, "kept")
    if (removal, evidence) == ("retract", "other.md"):
        outcome = "retracted"
    assert told == [{claim: outcome}] * 2 and evidence in quotes_of(a, claim)
    assert ("quokka.md" in quotes_of(a, claim)) == (removal in ("merge", "retract"))
    assert (a.graph()["nodes"][claim]["status"] == "accepted") == (outcome != "retracted")
    assert not b.sync().conflicts and not check(store_of(b.memory)).problems
    a.curate.forget([claim])
    assert not in_turn(a, b, a).crossed and claim not in b.graph()["nodes"]


@pytest.mark.parametrize("ahead", "ab")
def test_a_quote_that_only_moved_is_not_new_but_a_new_claim_keeps_its_source(pair, ahead):
    a, b = pair
    b.notes, text = a.notes, f"Goal: Learn to swim across the lake\n\n{SECRET}"
    told = cross(a, b, ahead, lambda: a.curate.forget(["quokka.md"]), lambda: b.ingest(quokka=text))
    (source,) = (
        node.id for node in lookup.nodes(store_of(a.memory), "source") if node.label == "quokka.md"
    )
    assert told == [{source: "kept"}] * 2
    assert "Learn to swim across the lake" in a.labels() and PIANO not in a.graph()["nodes"]


@pytest.mark.parametrize("ahead", "ab")
def test_a_forgotten_note_that_was_only_read_again_stays_forgotten(pair, ahead):
    a, b = pair
    b.notes, text = a.notes, f"It rained.\n\n{SECRET}"
    told = cross(a, b, ahead, lambda: a.curate.forget(["quokka.md"]), lambda: b.ingest(quokka=text))
    assert told == [{}, {}] and quotes_of(a, SHED) == ["shed.md"]
    assert "quokka.md" not in {node.label for node in lookup.nodes(store_of(a.memory), "source")}


@pytest.mark.parametrize("ahead", "ab")
@pytest.mark.parametrize("removal", ["forget", "undo"])
def test_the_very_same_words_given_on_another_device_survive(devices, removal, ahead):
    a, b, _ = devices
    b.notes, words = a.notes, "Decision: Keep the garden shed"
    a.note("The gate is green"), in_turn(a, b)

    def state(device):
        device.curate.remember(words) if removal == "forget" else device.ingest(shed=words)

    def remove():
        a.curate.forget([SHED]) if removal == "forget" else undo(store_of(a.memory))

    told = cross(a, b, ahead, lambda: (state(a), remove()), lambda: state(b))
    assert all(each[SHED] == "kept" for each in told) and len(quotes_of(a, SHED)) == 1
    a.curate.forget([SHED])
    assert not in_turn(a, b, a).crossed and SHED not in b.graph()["nodes"]


@pytest.mark.parametrize("removal", ["forget", "retract"])
def test_a_remark_repeated_on_the_same_day_survives(pair, removal):
    a, b = pair
    (gate,) = a.curate.remember("The gate is green").ids
    in_turn(a, b)
    remove = getattr(a.curate, removal)
    told = cross(a, b, "a", lambda: remove([gate]), lambda: b.curate.remember("The gate is green"))
    assert all(each[gate] == "kept" for each in told) and quotes_of(a, gate) == ["remembered"]
    assert a.graph()["nodes"][gate]["status"] == "accepted"


def test_an_agents_word_brings_a_forgotten_claim_back_unreviewed(pair):
    a, b = pair
    gate = a.curate.remember("The gate is green").ids[0]
    in_turn(a, b)
    cross(a, b, "a", lambda: a.curate.forget([gate]), lambda: b.note("The gate is green"))
    assert a.graph()["nodes"][gate]["status"] == "unreviewed"


@pytest.mark.parametrize("then", ["forget", "undo"])
def test_a_mend_made_late_does_not_outlast_what_the_owner_did_next(pair, tmp_path, then):
    a, b = pair
    a.curate.forget([PIANO]), a.sync()
    b.folder = tmp_path / "slow"
    for number in range(5):
        b.curate.remember(f"Wall {number} is brick")
    b.ingest(other="Decision: Sell the zyzzyva piano soon"), b.sync(), carry(b, a)
    forgetting = batches(a.folder)
    assert a.sync().crossed
    a.curate.forget([PIANO]) if then == "forget" else undo(store_of(b.memory))
    for path in forgetting:
        shutil.copy(path, b.folder / "batches" / KEY.id)
    b.sync()
    b.folder = a.folder
    assert not in_turn(a, b, a, b).conflicts and a.graph() == b.graph()
    assert PIANO not in a.graph()["nodes"]


@pytest.mark.parametrize("mend", ["sync", "ingest"])
def test_a_store_in_which_an_older_version_hid_new_evidence(pair, mykg, monkeypatch, mend):
    a, b = pair
    with monkeypatch.context() as patched:
        patched.setattr("mygraph.changes.sync.run.revive", lambda _: None)
        a.curate.forget([PIANO]), b.ingest(other="Decision: Sell the zyzzyva piano soon")
        in_turn(a, b, a)
    assert PIANO not in b.graph()["nodes"]
    if mend == "sync":
        assert f"mykg forget {PIANO}" in mykg("sync", "--graph", b.path).stdout
    else:
        mykg("ingest", b.notes, "--force", "--auto-accept-all", "--graph", b.path)
    assert quotes_of(b, PIANO) == ["other.md"]


TEXTS = ["Keep the garden shed", "Use slate on the roof", "Paint the gate green", "Sell the piano"]
ACTIONS = """sync sync sync sync carry carry ingest remember note edit edit forget restore merge
    link undo purge settle retract forget remember"""
STEPS = st.tuples(st.integers(0, 2), st.sampled_from(ACTIONS.split()), st.integers(0, 99))


def act(device, action, n, others):
    nodes, text = sorted(device.graph()["nodes"]) or ["none"], TEXTS[n % 4]
    claims = [key for key in nodes if not key.startswith("source:")] or ["none"]
    one, two = claims[n % len(claims)], claims[n // 7 % len(claims)]
    {
        "sync": device.sync,
        "carry": lambda: (device.sync(), carry(device, others[n % 2], n % 3), others[n % 2].sync()),
        "ingest": lambda: device.ingest(
            **{f"n{n % 3}": f"Decision: {text}\n\nDecision: {TEXTS[n // 4 % 4]}"}
        ),
        "remember": lambda: device.curate.remember(text, "decision"),
        "note": lambda: device.note(f"{text} by day {n % 3}"),
        "edit": lambda: device.curate.edit(one, {"label": f"{text} {n}"}),
        "forget": lambda: device.curate.forget([nodes[n % len(nodes)]]),
        "restore": lambda: device.curate.restore([r["id"] for r in device.curate.forgotten()[:1]]),
        "retract": lambda: device.curate.retract([one]),
        "merge": lambda: device.curate.merge(one, two),
        "link": lambda: device.curate.link(one, "RELATES_TO", two),
        "undo": lambda: undo(store_of(device.memory)),
        "purge": lambda: device.purge(nodes[n % len(nodes)]),
        "settle": lambda: Devices(store_of(device.memory)).settle(["all"], take_other=bool(n % 2)),
    }[action]()


def carry(one, other, gaps=0):
    """The worst of carriers: it leaves files out, and never passes a deletion on."""
    other.sync()
    for path in batches(one.folder)[:: gaps + 1] if one.folder != other.folder else ():
        shutil.copy(path, other.folder / "batches" / KEY.id)


def hidden_new_evidence(graph):
    """The quotes that are out of sight, though no change has ever removed them."""
    ever_removed = f"SELECT key FROM {history.VERSIONS} WHERE kind = 'edge' AND body IS NULL"
    query = "SELECT key FROM edges WHERE NOT shown AND type = 'MENTIONED_IN'"
    return graph.db.execute(f"{query} AND key NOT IN ({ever_removed})").fetchall()


@settings(max_examples=10, phases=["generate"])
@given(st.lists(STEPS, min_size=20, max_size=30), st.booleans())
def test_three_devices_reach_one_graph(steps, has_copy):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patched:
        patched.setattr(os, "fsync", lambda _: None)
        ids = random.Random(repr(steps))
        seeded = SimpleNamespace(token_hex=lambda size: ids.randbytes(size).hex())
        patched.setattr(store_module, "secrets", seeded)
        patched.setattr(revive, "secrets", seeded)
        root = Path(name).resolve()
        trio = a, b, c = [Device(root / n, root / f"shared-{n == 'c'}") for n in "abc"]
        a.ingest(n0=f"Decision: {TEXTS[0]}", n1=f"Decision: {TEXTS[0]}\n\nDecision: {TEXTS[1]}")
        c.copy_of(a) if has_copy else in_turn(a, b)
        for who, action, n in steps:
            patched.setattr(store_module, "now", lambda n=n: f"{1980 + n}-01-01T00:00:00+00:00")
            with suppress(*[MykgError] * (action not in ("sync", "carry"))):
                act(trio[who], action, n, [each for each in trio if each is not trio[who]])
            if n % 4 == 0 and store_of(trio[who].memory).version:
                trio[who].derived()
        c.sync(), carry(c, a)
        c.folder = a.folder
        in_turn(*trio * 3)
        before, reports = files(a.folder), [device.sync() for device in trio]
        assert files(a.folder) == before
        assert not any(done.refused or done.waiting.changes or done.purged for done in reports)
        assert len({tuple((x.id, x.winner.change) for x in r.conflicts) for r in reports}) == 1
        late = Device(root / "d", a.folder)
        late.sync()
        assert a.graph() == b.graph() == c.graph() == late.graph()
        assert not a.read(hidden_new_evidence)
        stones = a.read(lambda graph: graph.keys(TOMBSTONE))
        sent = (line for path in batches(a.folder) for line in lines_of(path) if "source" in line)
        texts = {hashlib.sha256(line["source"]["text"].encode()).hexdigest() for line in sent}
        texts.update(*(store_of(device.memory).copies.hashes() for device in (*trio, late)))
        assert stones.isdisjoint(map(tombstone, texts))
        for device in trio:
            device.assert_as_rebuilt(), check(store_of(device.memory)), device.memory.close()
        late.memory.close()


def test_words_that_go_private_leave_the_folder_and_every_device(devices, tmp_path):
    a, b, c = devices
    text = "Decision: Keep the garden shed\n\n{}Decision: Sell the zyzzyva piano{}\n\nGoal: rest"
    note = write(tmp_path / "notes/plans.md", text.format("", ""))
    b.memory.ingest(note), in_turn(b, a), a.memory.ingest(note, accept="all", force=True)
    in_turn(a, b)
    a.memory.ingest(write(note, text.format("<private>", "</private>")))
    assert not in_turn(a, b, c, a).refused
    assert holding("zyzzyva", tmp_path / "shared", *(d.path.parent for d in devices)) == []
    assert a.graph() == b.graph() == c.graph() and "Keep the garden shed" in c.labels()
    assert not check(store_of(c.memory)).problems
    a.memory.ingest(write(note, text.format("", "")), accept="all")
    assert not in_turn(a, b, c).waiting.changes and "Sell the zyzzyva piano" in c.labels()


def test_a_purge_reaches_a_space_that_only_another_device_had(pair, tmp_path):
    a, b = pair
    note = write(tmp_path / "copy.md", SECRET)
    with Memory.open(b.path, space="work") as work:
        work.ingest(note, accept="all")
    a.purge("quokka.md")
    in_turn(a, b, a)
    assert holding("zyzzyva", tmp_path / "shared", a.path.parent, b.path.parent) == []
    with Memory.open(b.path, space="work") as work:
        assert work.ingest(write(tmp_path / "other.md", SECRET), force=True).passed_over
    with Memory.open(b.path, space="new") as new:
        new.ingest(tmp_path / "other.md", accept="all", force=True)
    in_turn(b, a, b)
    assert holding("zyzzyva", a.path.parent)
