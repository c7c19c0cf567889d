import json
import sqlite3
from pathlib import Path

import pytest
from chats import chatgpt
from conftest import Terminal, store_of, write

from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.doctor import doctor
from mygraph.changes.purge.spaces import purge
from mygraph.settings import user_file
from mygraph.store.journal import Journal

A = """Decision: Sell the zyzzyva piano soon

Decision: Keep the garden shed

Should we tune the zyzzyva first?"""


def holding(mykg, word):
    files = filter(Path.is_file, mykg.path.parent.rglob("*"))
    return [path.name for path in files if word.encode() in path.read_bytes().lower()]


@pytest.fixture
def vault(mykg):
    write("v/quokka.md", A), write("v/b.md", "Decision: Keep the garden shed")
    mykg("ingest", "v", "--auto-accept-high")


def test_after_a_purge_the_text_is_in_no_file(mykg, vault, model):
    write("v/quokka.md", f"{A}\n\nGoal: Move the zyzzyva upstairs")
    model.answer = lambda call: {"nodes": [], "edges": [], "echo": call.note}
    mykg("ingest", "v", "--backend", "ollama"), mykg("ingest", "v", answers="reject\n")
    mykg.path.write_text(mykg.path.read_text() + " ")
    mykg("audit", "--html", "--no-open")
    changes = [(change["id"], change["seq"]) for change in mykg.json("log")["changes"]]
    assert len(holding(mykg, "zyzzyva")) >= 9
    assert "--yes" in mykg("purge", "v/quokka.md", status=1).stderr
    run = Terminal("purge", "v/quokka.md").answer("git history", "").answer("Erase them?", "y\n")
    assert run.finish()[1] == 0
    assert holding(mykg, "zyzzyva") == holding(mykg, "quokka") == []
    assert [(change["id"], change["seq"]) for change in mykg.json("log")["changes"]][1:] == changes
    assert mykg.json("show", "decision:keep-the-garden-shed")["quote_count"] == 1
    assert "cannot be undone" in mykg("undo", status=1).stderr
    write("v/copy.md", A)
    assert len(mykg.json("ingest", "v", "--force")["passed_over"]) == 2
    assert holding(mykg, "zyzzyva") == []
    mykg("doctor"), mykg("check")


def test_a_bare_purge_takes_only_sources_forgotten_long_enough(mykg, vault):
    mykg("remember", "The wombat is under the mat")
    mykg("forget", "The wombat is under the mat", "Sell the zyzzyva piano soon")
    assert mykg.json("purge", "--yes")["sources"] == [] and holding(mykg, "wombat")
    assert "that would also erase quokka.md" in mykg("purge", "--days", 0, "--yes").stderr
    assert not holding(mykg, "wombat") and holding(mykg, "zyzzyva")
    named = mykg("purge", "decision:sell-the-zyzzyva-piano-soon", "--yes").stderr
    assert "quokka.md" in named and "b.md" not in named and not holding(mykg, "zyzzyva")


def test_doctor_says_when_a_purge_is_due(memory, vault, monkeypatch):
    monkeypatch.setattr(
        "mygraph.changes.curation.forgetting.now", lambda: "2020-01-01T00:00:00+00:00"
    )
    Curator(store_of(memory)).forget(["v/quokka.md"])
    assert "A purge is due" in doctor(store_of(memory), user_file()).findings[-1].message
    assert len(purge(store_of(memory), [], 30, lambda _: True).sources) == 1


def test_a_purged_chat_does_not_come_back_in_a_newer_export(mykg):
    def export(*more):
        return write("c.json", json.dumps([chatgpt("Quokka", A, *more), chatgpt("Other", "Hello")]))

    mykg("ingest", export(), "--auto-accept-all")
    mykg("purge", "ChatGPT: Quokka", "--yes")
    mykg("ingest", export("Go on."))
    assert holding(mykg, "zyzzyva") == holding(mykg, "quokka") == []


def test_a_purge_that_is_cut_short_is_finished_by_the_next(mykg, memory, vault, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "rewrite", die)
    with pytest.raises(KeyboardInterrupt):
        purge(store_of(memory), ["v/quokka.md"], 30, lambda _: True)
    assert "cut short" in mykg("doctor", status=2).stdout
    mykg("purge", "--yes")
    assert holding(mykg, "zyzzyva") == []


def test_doctor_mends_what_can_be_derived(mykg, vault):
    def states(status=0):
        found = mykg.json("doctor", status=status)
        assert found["paths"]["graph"] == str(mykg.path)
        return {f["part"]: f["state"] for f in found["findings"] if f["state"] != "ok"}

    before = mykg.graph()
    assert states() == {}
    with sqlite3.connect(mykg.sidecar / "index.sqlite") as index:
        index.execute("DELETE FROM edges")
    index.close()
    mykg.path.unlink()
    for copy in (mykg.sidecar / "sources").iterdir():
        copy.write_text("damaged")
    assert states() == dict.fromkeys(("index", "graph", "sources"), "repaired")
    assert states() == {} and mykg.graph() == before
    Path("v/b.md").unlink()
    for copy in (mykg.sidecar / "sources").iterdir():
        copy.unlink()
    assert "of b.md cannot be checked" in mykg("doctor", status=2).stdout


def test_one_store_from_any_folder(mykg, vault):
    env = {"MYGRAPH_PATH": "~/kg test/g.json"}
    paths = {mykg.json("doctor", env=env, cwd=folder)["paths"]["graph"] for folder in (".", "v")}
    assert paths == {str(Path.home() / "kg test/g.json")}


def test_a_purge_takes_what_only_its_source_said_and_no_more(mykg):
    write("v/Ines.md", "")
    mykg("ingest", "v")
    write("v/Ines.md", "---\naliases: [Zebrafish]\n---\n# Ines\n\nDecision: Keep the garden shed")
    write("v/b.md", "I met [[Ines]] today."), write("v/empty.md", "")
    mykg("ingest", "v", "--auto-accept-all"), mykg("export", "--ttl")
    mykg("ingest", write("v/c.md", "Decision: Keep the garden shed"))
    mykg("purge", "", "--yes", status=2)
    mykg("purge", "v/Ines.md", "--yes")
    assert holding(mykg, "zebrafish") == [] and mykg.claims() >= {"topic:ines"}
    write("v/Ines.md", "Ines bakes bread."), write("v/new.md", "")
    report = mykg.json("ingest", "v", "--auto-accept-all")
    assert "decision:keep-the-garden-shed" in mykg.claims() and len(report["passed_over"]) == 1
    assert mykg.json("ingest", "v/Ines.md", "--force")["read"] == 1


def test_a_purge_and_merges(mykg):
    (
        write("v/a.md", "Decision: Sell the zyzzyva piano"),
        write("v/b.md", "Decision: Clear the music room"),
    )
    mykg("ingest", "v", "--auto-accept-all")
    mykg("merge", "Clear the music room", "Sell the zyzzyva piano")
    assert "mykg split" in mykg("purge", "v/a.md", "--yes", status=2).stderr
    mykg("undo")
    assert len(mykg.json("purge", "Sell the zyzzyva piano", "--yes")["sources"]) == 1
    assert holding(mykg, "zyzzyva") == [] and "decision:clear-the-music-room" in mykg.claims()
