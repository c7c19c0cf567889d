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

import pytest
from conftest import content, write
from hypothesis import given, settings
from hypothesis import strategies as st

from mygraph.agents import notes
from mygraph.agents.entities.tables import Tables
from mygraph.agents.topics import topic_tables
from mygraph.errors import InputError, MykgError, StoreError, UsageError
from mygraph.model.change import TOMBSTONE, tombstone
from mygraph.search import tables as search_tables
from mygraph.store import cursors, history
from mygraph.store import store as store_module
from mygraph.store.journal import Journal
from mygraph.sync import batch
from mygraph.sync.devices import Devices
from mygraph.sync.folder import Folder
from mygraph.workbench import Workbench

SHED, PIANO = "decision:keep-the-garden-shed", "decision:sell-the-zyzzyva-piano-soon"
SECRET = "Decision: Sell the zyzzyva piano soon\n\nDecision: Keep the garden shed\n"
DERIVED = (
    *("* FROM cursors", "* FROM topic_nodes", "* FROM topic_edges", "text FROM search_texts"),
    "id, label, body, quotes FROM search_nodes JOIN search_claims ON row = search_claims.rowid",
)


class Device:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder
        self.path, self.notes = home / "store" / "graph.json", home / "notes"
        self.memory = Workbench.open(self.path)
        self.curate, self.read = self.memory.curate(), self.memory._store.read

    def sync(self):
        return self.memory.sync(self.folder)

    def ingest(self, accept="all", **texts):
        for name, text in texts.items():
            write(self.notes / f"{name}.md", text)
        return self.memory.ingest(self.notes, accept=accept)

    def note(self, text):
        return notes.remember(self.memory.agent("bot", "direct"), text)

    def purge(self, name):
        return self.memory.purge([str(name)], 30, lambda _: True)

    def graph(self):
        return content(b"".join(self.memory.dump()))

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
            last, entities = topic_tables.catch_up(graph), Tables(graph).everything()
            search_tables.catch_up(graph)
            return (
                last,
                entities,
                [sorted(graph.db.execute(f"SELECT {what}")) for what in DERIVED],
            )

        return self.read(tables)

    def assert_as_rebuilt(self):
        before = self.derived()
        self.memory._store.discard_index()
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
    return sorted(folder.glob("batches/*.gz"))


def files(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def holding(word, *places):
    paths = (p for place in places for p in place.rglob("*") if p.is_file())
    texts = ((p, (gzip.decompress if p.suffix == ".gz" else bytes)(p.read_bytes())) for p in paths)
    return [p.name for p, text in texts if word.encode() in text.lower()]


def put_batch(folder, lines):
    data = gzip.compress("\n".join(map(json.dumps, lines)).encode())
    return write(folder / "batches" / f"{hashlib.sha256(data).hexdigest()}.jsonl.gz", data)


def lines_of(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def test_two_homes_through_the_command(mykg, tmp_path):
    folder, other = tmp_path / "shared", ("--graph", tmp_path / "b" / "graph.json")
    assert "Name the folder" in mykg("sync", status=2).stderr
    assert "inside the store" in mykg("sync", mykg.sidecar / "x", status=2).stderr
    mykg("ingest", write("shed.md", SECRET), "--auto-accept-high")
    mykg("remember", "We use tabs", "--space", "Büro")
    assert "Created" in mykg("sync", folder).stdout
    assert mykg.json("sync", folder, *other)["received"] == {"changes": 2, "sources": 2}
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


def test_copies_write_the_same_files(devices, tmp_path):
    a, b, _ = devices
    a.ingest(shed=SECRET), b.copy_of(a)
    b.folder = tmp_path / "offline"
    in_turn(a, b)
    one, other = ({p.name: v[0] for p, v in files(d.folder).items()} for d in (a, b))
    assert one == other and len(one) == 3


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
    for path in batches(a.folder):
        path.unlink()
    assert b.sync().sent.changes == 2 and c.sync().received.changes == 2
    assert a.graph() == b.graph() == c.graph()


def test_a_change_that_no_device_has_can_be_skipped(devices):
    a, b, _ = devices
    a.curate.remember("The roof is slate"), a.sync()
    (first,) = batches(a.folder)
    a.curate.remember("The gate is green"), a.sync(), first.unlink()
    Devices(b.memory._store).skip(b.sync().waiting.missing)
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
    assert b.labels() == {"The roof is slate"} and not b.memory.check().problems


def test_names_are_data_and_newer_formats_are_refused(pair, tmp_path):
    a, b = pair
    put_batch(a.folder, [{"format": 1, "space": "../../out"}])
    assert len(b.sync().refused) == 1 and b.memory.spaces() == ["default"]
    newer = put_batch(a.folder, [{"format": 2}])
    with pytest.raises(StoreError, match=f"{newer.name}.*format 2"):
        b.sync()
    write(a.folder / "mykg-sync.json", '{"format": 3}')
    with pytest.raises(StoreError, match="format 3"):
        b.sync()
    with pytest.raises(UsageError):
        b.memory.sync(newer)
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
    assert b.read(history.recent_ids) == recent and b.memory.undo().id == recent[0]


def test_a_claim_that_returns_after_a_losing_edit_gets_a_new_cursor(pair):
    a, b = pair
    b.note("The gate is green"), b.curate.forget([SHED])
    a.curate.edit(SHED, {"label": "Keep it"}), a.sync(), b.derived()
    (conflict,) = b.sync().conflicts
    assert (conflict.winner.status, conflict.others[0].label) == ("removed", "Keep it")
    b.assert_as_rebuilt()
    last = b.read(cursors.last)
    Devices(b.memory._store).settle([SHED], take_other=True)
    assert b.read(lambda g: (cursors.last(g), cursors.number_of(g, SHED)))[1] > last
    assert not in_turn(b, a).conflicts and not a.curate.forgotten()
    assert a.memory.show(SHED).quote_count == 2 and not a.memory.check().problems


@pytest.mark.parametrize("take_other", [False, True])
def test_an_edit_that_wins_over_a_deletion(pair, take_other):
    a, b = pair
    a.curate.forget([SHED]), b.note("The gate is green"), b.curate.edit(SHED, {"label": "Keep it"})
    assert len(in_turn(a, b, a).conflicts) == 1
    assert "mykg sync" in a.memory.check().problems[0].message
    a.curate.pin([SHED])
    assert len(a.sync().conflicts) == 1
    Devices(a.memory._store).settle(["all"], take_other=take_other)
    assert not in_turn(a, b).conflicts and not b.memory.check().problems
    assert ("Keep it" in b.labels()) != take_other


def test_bookkeeping_is_no_conflict(devices):
    a, b, _ = devices
    a.ingest(shed=SECRET), b.ingest(shed=SECRET), a.curate.edit(PIANO, {"label": "Sell it"})
    assert not in_turn(a, b, a).conflicts
    a.curate.confirm([SHED]), b.curate.pin([SHED])
    assert not in_turn(a, b, a).conflicts
    a.curate.edit(SHED, {"label": "Keep it"})
    assert not in_turn(a, b).conflicts and a.graph() == b.graph()


def test_a_merge_cycle_leaves_a_graph_that_opens(pair):
    a, b = pair
    a.curate.merge(SHED, PIANO), b.curate.merge(PIANO, SHED)
    assert in_turn(a, b, a).conflicts and a.graph() == b.graph()
    assert a.read(lambda graph: graph.survivor(PIANO)) == SHED
    assert all("mykg" in problem.message for problem in a.memory.check().problems)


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
        assert not any(on(d, d.memory.check)[1].problems for d in (a, b))

    shutil.copytree(a.notes, b.notes)
    assert not on(b, b.memory.check)[1].problems
    settle_down()
    on(
        a,
        lambda: a.ingest(shed="Decision: Keep the garden shed\n\nDecision: Use slate on the roof"),
    )
    settle_down()
    assert [notice.kind for notice in on(b, b.memory.check)[1].notices] == ["source_behind"]
    write(b.notes / "quokka.md", "Decision: Keep the garden shed\n\nWe wrote it all anew today.")
    assert on(b, b.memory.check)[1].problems[0].id == PIANO
    on(b, b.ingest)
    assert len(a.memory.nodes("source")) == len(b.memory.nodes("source")) == 2


def test_a_note_that_only_the_other_device_has_is_not_deleted(pair):
    a, b = pair
    (a.notes / "quokka.md").unlink()
    b.memory.ingest(a.notes)
    assert not b.sync().sent.changes and not b.memory.check().problems


def test_each_device_may_have_its_own_note_at_one_path(pair):
    a, b = pair
    write(a.notes / "shed.md", "Goal: Learn to swim across the lake")
    assert not b.memory.check().problems
    b.memory.ingest(a.notes, accept="all")
    assert [source.label for source in b.memory.nodes("source")].count("shed.md") == 2
    assert not b.memory.check().problems


def test_a_purge_takes_the_same_remark_made_elsewhere_and_a_carriers_copy(pair):
    a, b = pair
    a.curate.remember("The safe is behind the okapi")
    in_turn(a, b)
    for path in batches(a.folder):
        path.rename(path.with_name(path.name.replace(".jsonl", " (1).jsonl")))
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
    write(f"{batches(a.folder)[0]}.sync-conflict.gz", batches(a.folder)[0].read_bytes())
    number = b.read(cursors.last)
    a.purge(a.notes / "quokka.md")
    assert a.sync().replaced
    assert not holding("zyzzyva", a.folder)
    # One device's carrier is behind, and then brings back all that it had.
    c.memory.sync(tmp_path / "old")
    shutil.copytree(tmp_path / "old", a.folder, dirs_exist_ok=True)
    assert in_turn(a, b).purged == ["default"]
    in_turn(c, a, b, c)
    for device in devices:
        assert device.labels() == {"Keep the garden shed", "The gate is green", "The roof is slate"}
        device.memory.close()
        assert not holding("zyzzyva", device.path.parent, a.folder)
        assert not holding("quokka", device.path.parent, a.folder)
        assert {f.state for f in device.memory.doctor().findings} == {"ok"}
    assert b.read(cursors.last) >= number and "slate" in b.memory.undo().reason
    assert b.ingest().passed_over
    b.memory.reset()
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


TEXTS = ["Keep the garden shed", "Use slate on the roof", "Paint the gate green", "Sell the piano"]
ACTIONS = """sync sync sync sync carry carry ingest remember note edit edit forget restore merge
    link undo purge settle"""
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
        "merge": lambda: device.curate.merge(one, two),
        "link": lambda: device.curate.link(one, "RELATES_TO", two),
        "undo": device.memory.undo,
        "purge": lambda: device.purge(nodes[n % len(nodes)]),
        "settle": lambda: Devices(device.memory._store).settle(["all"], take_other=bool(n % 2)),
    }[action]()


def carry(one, other, gaps=0):
    """The worst of carriers: it leaves files out, and never passes a deletion on."""
    other.sync()
    for path in batches(one.folder)[:: gaps + 1] if one.folder != other.folder else ():
        shutil.copy(path, other.folder / "batches")


@settings(max_examples=20, phases=["generate"])
@given(st.lists(STEPS, min_size=20, max_size=30), st.booleans())
def test_three_devices_reach_one_graph(steps, has_copy):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patched:
        patched.setattr(os, "fsync", lambda _: None)
        ids = random.Random(repr(steps))
        seeded = SimpleNamespace(token_hex=lambda size: ids.randbytes(size).hex())
        patched.setattr(store_module, "secrets", seeded)
        root = Path(name).resolve()
        trio = a, b, c = [Device(root / n, root / f"shared-{n == 'c'}") for n in "abc"]
        a.ingest(n0=f"Decision: {TEXTS[0]}", n1=f"Decision: {TEXTS[0]}\n\nDecision: {TEXTS[1]}")
        c.copy_of(a) if has_copy else in_turn(a, b)
        for who, action, n in steps:
            patched.setattr(store_module, "now", lambda n=n: f"{1980 + n}-01-01T00:00:00+00:00")
            with suppress(*[MykgError] * (action not in ("sync", "carry"))):
                act(trio[who], action, n, [each for each in trio if each is not trio[who]])
            if n % 4 == 0 and trio[who].memory.version:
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
        stones = a.read(lambda graph: graph.keys(TOMBSTONE))
        texts = {key for path in batches(a.folder) for key in batch.contents_of(path).sources}
        texts.update(*(device.memory._store.copies.hashes() for device in (*trio, late)))
        assert stones.isdisjoint(map(tombstone, texts))
        for device in trio:
            device.assert_as_rebuilt(), device.memory.check(), device.memory.close()
        late.memory.close()
