"""A verdict holds, covers only what it names, and can be taken back."""

import json
import re
import sqlite3
from contextlib import closing

import pytest
from clients import on_stdio
from conftest import candidates, content, graph_of, node, store_of, write

from mygraph.changes.agents import notes
from mygraph.changes.agents.agent import Agent
from mygraph.changes.curation.check import check
from mygraph.changes.curation.curator import Curator
from mygraph.changes.review.queue import Queue, ReviewFilter
from mygraph.changes.review.run import review_waiting
from mygraph.changes.undo import undo
from mygraph.core.errors import InputError, MykgError
from mygraph.search import lookup
from mygraph.store import history
from mygraph.store.publish import current_bytes

NOTE = """# Bakery

## Flour

Decision: Keep two weeks of stock in the cellar.

## Oven

Decision: Replace the oven in March.
"""


def waiting(memory):
    return sorted(item.outline.id for item in store_of(memory).inbox().waiting())


def inbox_finding(mykg):
    findings = mykg.json("doctor", status=None)["findings"]
    return next(finding for finding in findings if finding["part"] == "inbox")


@pytest.mark.parametrize("harm", ["deleted", "emptied", "garbage", "row", "older"])
def test_a_plain_ingest_fills_a_lost_inbox_again(mykg, memory, harm):
    inbox = mykg.sidecar / "inbox" / "inbox.sqlite"
    memory.ingest(write("notes/old.md", "Decision: use slate"), accept="all")
    older = inbox.read_bytes()
    write("notes/bakery.md", NOTE)
    mykg("ingest", "notes", answers="r\n")
    before, data = waiting(memory), inbox.read_bytes()
    harmed = {"emptied": b"", "garbage": b"x" * 9000, "older": older}
    harmed["row"] = data.replace(b'"label":', b'"label"#')
    inbox.unlink() if harm == "deleted" else write(inbox, harmed[harm])
    assert inbox_finding(mykg)["state"] != "ok"
    memory.ingest("notes/old.md")  # This makes a new inbox, which must not hide the loss.
    assert "bakery.md" in inbox_finding(mykg)["message"]
    assert memory.ingest("notes").read == 1
    assert waiting(memory) == before != []
    assert inbox_finding(mykg)["state"] == "ok" and memory.ingest("notes").read == 0


def test_an_inbox_of_the_last_release_is_not_taken_for_lost(mykg, memory):
    memory.ingest(write("notes/bakery.md", NOTE))
    with closing(sqlite3.connect(mykg.sidecar / "inbox" / "inbox.sqlite")) as db:
        db.execute("DROP TABLE readings")
    assert inbox_finding(mykg)["state"] == "ok"
    write("notes/new.md", "Decision: use slate")
    assert (memory.ingest("notes").read, memory.ingest("notes").read) == (1, 0)


def labels(memory, kind="decision"):
    return {node.label: node.status for node in lookup.nodes(store_of(memory), kind)}


def decisions_waiting(memory):
    return [key for key in waiting(memory) if key.startswith("decision:") and " " not in key]


@pytest.mark.parametrize("release", ["this", "last"])
def test_a_rejection_outlasts_renaming_and_moving(memory, mykg, monkeypatch, release):
    note = write("notes/bakery.md", NOTE)
    memory.ingest("notes")
    queue = Queue(store_of(memory))
    shown = queue.listing(ReviewFilter(type="decision", text="cellar"), 0, 1)
    with monkeypatch.context() as patch:
        if release == "last":  # It recorded only the id.
            patch.setattr("mygraph.changes.merge.quote_fields", lambda *_: {})
        queue.decide(shown.keys, shown.version, "reject")
    renamed = NOTE.replace("## Flour", "## Flour supply")
    line = "Decision: Keep two weeks of stock in the cellar.\n"
    for text in (renamed, renamed.replace(line, "") + f"\n## Cellar plans\n\n{line}"):
        write(note, text)
        assert memory.ingest("notes").rejected_before
        assert decisions_waiting(memory) == ["decision:replace-the-oven-in-march"]
    write(note.rename("notes/shop.md"), note.with_name("shop.md").read_text() + "\nMore.\n")
    memory.ingest("notes")
    assert not [key for key in waiting(memory) if "stock" in key]


def test_a_rejection_spares_the_same_words_under_another_heading(memory, mykg):
    text = (
        "## Flour\n\nDecision: Order twice a week.\n\n## Yeast\n\nDecision: Order twice a week.\n"
    )
    mykg("ingest", write("notes/orders.md", text), answers="r\n")
    for edited in (text.replace("Flour", "Rye"), text.partition("week.\n\n")[2]):
        memory.ingest(write("notes/orders.md", edited))
        assert decisions_waiting(memory) == ["decision:yeast-order-twice-a-week"]


def test_a_better_wording_of_a_rejected_quote_is_offered(mykg):
    note, quote = write("roof.md", "We chose slate for the roof."), "We chose slate for the roof"
    first = candidates([node("decision:roof", "The roof", quote)])
    mykg("ingest", note, "--candidates-file", first, answers="r\n")
    second = candidates([node("decision:slate", "Use slate for the roof", quote)])
    assert mykg.json("ingest", note, "--candidates-file", second)["pending"] == 1


def spoil(mykg, words):
    """Alter a waiting candidate's quote, so that the store refuses it."""
    with closing(sqlite3.connect(mykg.sidecar / "inbox" / "inbox.sqlite")) as db, db:
        for row, body in db.execute("SELECT rowid, body FROM candidates").fetchall():
            data = json.loads(body)
            if data["node"] and words in data["node"]["label"]:
                data["edges"][0]["proof"]["start"] += 1
                del data["checksum"]  # Else the inbox itself would refuse it.
                values = json.dumps(data).encode(), row
                db.execute("UPDATE candidates SET body = ? WHERE rowid = ?", values)


@pytest.mark.parametrize("flags", [["--auto-accept-all"], []])
def test_a_candidate_that_the_store_refuses_blocks_no_other(mykg, memory, flags):
    memory.ingest(write("bakery.md", NOTE))
    spoil(mykg, "cellar")
    done = mykg("review", *flags, answers="F\n")
    assert "“Flour: Keep two weeks of stock in the cellar” could not be saved" in done.stderr
    assert "its quote is not in the stored copy" in done.stderr
    assert labels(memory) == {"Replace the oven in March": "accepted"}
    assert (
        mykg.json("review", answers="r\n")["rejected"] == 1 and not store_of(memory).inbox().count()
    )


def test_bulk_keys_leave_what_was_skipped(mykg, memory):
    shown = mykg("ingest", write("bakery.md", NOTE), answers="s\nA\n").stdout
    assert "all 1 of type decision" in shown and "accepted 1 of this kind" in shown
    assert labels(memory) == {"Replace the oven in March": "accepted"}


@pytest.mark.parametrize("way", ["--auto-accept-all", "--auto-accept-high", "a A", "a F", "r X"])
def test_bulk_verdicts_pass_over_words_that_have_left_the_note(mykg, memory, way):
    memory.ingest(write("notes/bakery.md", NOTE + "\nDecision: Bake the rye on Fridays.\n"))
    write("notes/bakery.md", NOTE)
    mykg("review", *[way] if "-" in way else [], answers=way.replace(" ", "\n"))
    assert decisions_waiting(memory) == ["decision:oven-bake-the-rye-on-fridays"]


def test_every_review_warns_of_words_that_have_left_the_note(mykg, memory):
    note = write("notes/oven.md", "Decision: Replace the oven in March.")
    memory.ingest("notes")

    def slow_owner(review):
        assert not review.step().card.warnings
        write(note, "Decision: Replace the oven in June.")
        with pytest.raises(InputError, match=r"oven\.md no longer says this"):
            review.decide("accept")

    assert review_waiting(graph_of(memory), reviewer=slow_owner).accepted == 0
    assert "! quote_gone: oven.md no longer says this" in mykg("review").stdout
    note.unlink()
    with on_stdio() as agent:
        assert agent.inbox()["items"][0]["warnings"] == ["quote_gone"]
    assert "oven.md has been deleted" in mykg("review").stdout
    write(note, "<private>Decision: Replace the oven in March.</private>")
    assert (
        "March" not in mykg("review").stdout
        and not Queue(store_of(memory)).listing(ReviewFilter(), 0, 5).keys
    )


TILE, SLATE = "decision:use-tile", "decision:use-slate"


@pytest.fixture
def superseded(memory):
    memory.ingest(write("old/notes.md", "Decision: use tile"), accept="all")
    memory.ingest(write("new/notes.md", "Decision: use slate"), accept="all")
    Curator(store_of(memory)).supersede(TILE, SLATE)


@pytest.mark.usefixtures("superseded")
@pytest.mark.parametrize(
    "command",
    [f"retract {SLATE} SUPERSEDES {TILE}", f"retract {SLATE}", f"forget {SLATE}", "forget new"],
)
def test_a_claim_that_nothing_supersedes_is_current_again(mykg, memory, command):
    done = mykg(*command.split())
    assert "“Use tile” is current again" in done.stdout + done.stderr
    assert "Use tile" in mykg("context").stdout
    undo(store_of(memory))
    assert labels(memory) == {"Use tile": "superseded", "Use slate": "accepted"}


@pytest.mark.usefixtures("superseded")
def test_a_claim_stays_retired_while_another_supersedes_it(memory):
    curator = Curator(store_of(memory))
    (copper,) = curator.remember("Use copper", "decision").ids
    curator.supersede(TILE, copper)
    curator.forget([SLATE])
    assert labels(memory)["Use tile"] == "superseded"


def test_review_names_a_claim_that_was_left_retired_by_nothing(mykg, memory, superseded):
    with pytest.MonkeyPatch.context() as patch:  # as the last release did
        patch.setattr("mygraph.store.superseding.reinstated", lambda *_: [])
        Curator(store_of(memory)).forget([SLATE])
    assert f"`mykg confirm {TILE}` makes it current" in mykg("review").stderr
    Curator(store_of(memory)).confirm([TILE])
    assert not mykg("review").stderr


def test_notes_of_one_name_are_filtered_apart(memory):
    write("work/day.md", "Decision: use tile")
    write("home/day.md", "Decision: use slate")
    memory.ingest("work", "home")
    (row,) = (
        Queue(store_of(memory))
        .listing(ReviewFilter(type="decision", source="home/day.md"), 0, 5)
        .items
    )
    assert row.quotes[0].place == "home/day.md:1"


@pytest.mark.usefixtures("superseded")
@pytest.mark.parametrize("way", ["purge", "drop", "agent"])
def test_every_way_of_removing_the_newer_claim_brings_the_older_back(mykg, memory, way):
    if way == "purge":
        done = mykg("purge", "new/notes.md", "--yes")
    elif way == "drop":
        done = mykg("ingest", write("new/notes.md", "Nothing is settled."), answers="d\n")
    else:
        with on_stdio("--tools", "memory") as agent:
            agent.call("delete_entities", entityNames=["Use slate"])
        done = mykg("review", answers="k\n")
    assert "“Use tile” is current again" in done.stderr
    assert labels(memory)["Use tile"] == "accepted"


def test_accepting_all_names_the_old_wording_that_stays_current(mykg, memory):
    memory.ingest(write("bakery.md", NOTE), accept="all")
    done = mykg("ingest", write("bakery.md", NOTE.replace("March", "June")), "--auto-accept-all")
    assert "Still current: “Replace the oven in March”. Its note now has “Decision" in done.stdout


def content_of(memory):
    return content(b"".join(current_bytes(store_of(memory))))


def save(memory, name, text, accept="none"):
    """As a watcher does."""
    with store_of(memory).unattended():
        memory.ingest(write(name, text).parent, accept=accept)


@pytest.mark.parametrize("first", ["review", "ingest notes"])
def test_one_bare_undo_takes_back_a_verdict_after_any_saves(mykg, memory, first):
    write("notes/bakery.md", NOTE)
    if first == "review":
        memory.ingest("notes")
    mykg(*first.split(), answers="r\nF\n")
    decided = mykg.claims()
    for number in range(22):
        save(memory, "notes/cats.md", f"Cats have had {number} meals.")
    for text in (NOTE + "\nMore.", "First.\n\n" + NOTE.replace("in March", "in *March*")):
        save(memory, "notes/bakery.md", text)
    others = waiting(memory)
    assert "The inbox now has" in mykg("undo").stdout
    assert not mykg.claims() and len(decisions_waiting(memory)) == 2
    assert memory.search("22 meals") and memory.search("First")
    mykg("undo", store_of(memory).read(lambda graph: history.log(graph, 20))[0].id)
    assert mykg.claims() == decided and waiting(memory) == others
    assert not check(store_of(memory)).problems and review_waiting(graph_of(memory)).gone == 0


def test_one_undo_takes_back_a_mixed_verdict(mykg, memory):
    memory.ingest(write("notes/bakery.md", NOTE), accept="all")
    save(memory, "notes/bakery.md", NOTE.replace("March", "June"))
    notes.remember(Agent(store_of(memory), "scribe", "direct"), "Rye is dear", "", [])
    queue = Queue(store_of(memory))
    before = content_of(memory), (shown := queue.listing(ReviewFilter(), 0, 0)).keys
    assert len(queue.decide(shown.keys, shown.version, "reject").changes) > 1
    mykg("undo")
    assert (content_of(memory), queue.listing(ReviewFilter(), 0, 0).keys) == before
    first = mykg.json("review", answers="k\nF\nD\n")["change"]
    assert labels(memory)["Replace the oven in March"] == "retracted"
    mykg("undo", first)
    assert (content_of(memory), queue.listing(ReviewFilter(), 0, 0).keys) == before


def test_undo_takes_along_what_a_watcher_accepted_but_not_what_the_owner_did(memory):
    memory.ingest(write("notes/a.md", "Decision: use slate"))
    verdict = review_waiting(graph_of(memory), accept="all").change
    save(memory, "notes/b.md", "Decision: use slate")
    later = review_waiting(graph_of(memory), accept="all").change
    save(memory, "notes/b.md", "Decision: use *slate*\n\nMore.")
    with pytest.raises(MykgError, match=f"depend on {verdict[:8]}: {later[:8]}"):
        undo(store_of(memory), verdict)
    undo(store_of(memory))
    save(memory, "notes/b.md", "Decision: use slate\n\nYet more.", accept="high")
    assert undo(store_of(memory)).id == verdict and not labels(memory)
    assert decisions_waiting(memory) == [SLATE, SLATE]


def test_undo_brings_back_a_candidate_that_later_saves_proposed_and_withdrew(memory):
    memory.ingest(write("notes/a.md", "Decision: use slate"))
    review_waiting(graph_of(memory), accept="all")
    for text in ("Decided: use slate", "Nothing yet.", "Decision: use slate"):
        save(memory, "notes/a.md", text)
    assert undo(store_of(memory)).candidates == 1 and waiting(memory) == [SLATE]


def test_a_watcher_leaves_an_open_review_its_verdicts(mykg, memory):
    memory.ingest(write("notes/bakery.md", NOTE))

    def slow_owner(review):
        review.step(), review.decide("accept")
        save(memory, "notes/bakery.md", NOTE + "\nMore.")
        review.step(), review.decide("accept")

    assert review_waiting(graph_of(memory), reviewer=slow_owner).accepted == 2
    assert undo(store_of(memory)).candidates == 2 and not labels(memory)


def test_undo_says_so_when_the_inbox_no_longer_has_the_candidates(mykg, memory):
    memory.ingest(write("notes/bakery.md", NOTE))
    before = waiting(memory)
    mykg("review", answers="X\n")
    with closing(sqlite3.connect(mykg.sidecar / "inbox" / "inbox.sqlite")) as db, db:
        db.execute("DELETE FROM candidates")  # as the last release did, 20 changes later
    said = mykg("undo").stdout
    assert "Undid" not in said and "bakery.md are not back until you ingest again" in said
    memory.ingest("notes")
    assert waiting(memory) == before


def test_the_newest_verdict_counts_whichever_view_gave_it(memory):
    memory.ingest(write("notes/a.md", "Decision: use slate"))
    queue = Queue(store_of(memory))

    def changes_their_mind(review):
        review.step(), review.decide("reject")
        shown = queue.listing(ReviewFilter(), 0, 1)
        assert queue.decide(shown.keys, shown.version, "accept").keys == shown.keys

    assert review_waiting(graph_of(memory), reviewer=changes_their_mind).rejected == 0
    assert labels(memory) == {"Use slate": "accepted"} and not waiting(memory)


def test_every_command_counts_the_claims_alike(mykg):
    write("v/2026-03-02.md", "Decision: use slate\n\n- [ ] Call the roofer\n\nWe chose oak doors.")
    write("v/2026-03-09.md", "Goal: plant a hedge by [[Mill Lane]]\n\n- [x] Call the roofer")
    stored = mykg("ingest", "v", "--no-review").stdout
    assert "Saved the text of 2 notes." in stored and "+2 nodes, +0 edges" in stored
    (waiting,) = re.findall(r"Waiting for `mykg review`: 4 claims[^.]*\.", stored)
    for command in ("audit", "summary", "context", "doctor"):
        done = mykg(command)
        assert waiting in done.stdout + done.stderr, command
    assert "Accepted 3 claims" in mykg("review", "--auto-accept-high").stdout
    log = mykg("log").stdout
    assert "accepted 3 claims" in log and "done 1 claim" in log
    assert re.match(r"\w{8} \d{4}-\d\d-\d\d \d\d:\d\d  you: review\n", log)
    assert "The nodes are 3 claims" in mykg("summary").stdout
    audit = mykg("audit").stdout
    assert "holds 2 claims" in audit and "done or no longer true: 1 claim." in audit
    assert "The inbox now has 4 claims" in mykg("undo").stdout


def test_the_log_finds_a_past_verdict_and_one_rejection_can_be_taken_back(mykg, memory):
    memory.ingest(write("notes/bakery.md", NOTE))
    before, queue = waiting(memory), Queue(store_of(memory))
    for words, action in (("cellar", "reject"), ("march", "accept")):
        shown = queue.listing(ReviewFilter(type="decision", text=words), 0, 1)
        queue.decide(shown.keys, shown.version, action)
    save(memory, "notes/bakery.md", f"A line above.\n\n{NOTE}")
    told = mykg("log").stdout
    assert told.count("accepted 1 claim: “") == told.count("rejected 1 claim: “") == 1
    (change,) = mykg.json("log", "CELLAR", "weeks")["changes"]
    (verdict,) = change["verdicts"]
    assert (verdict["verdict"], verdict["stands"]) == ("rejected", True)
    assert verdict["id"] in mykg("log", change["id"][:8]).stdout
    assert "Back in the inbox" in mykg("restore", verdict["label"]).stdout
    went = {key for key in before if "oven" in key} | {"topic:bakery"}  # with the accepted claim
    assert {*waiting(memory)} == {*before} - went
    assert "(changed since)" in mykg("log", "cellar").stdout
    mykg("undo")
    assert verdict["id"] not in waiting(memory)
    (mykg.sidecar / "inbox/inbox.sqlite").unlink()
    assert "The next `mykg ingest` proposes" in mykg("restore", verdict["id"]).stdout
    memory.ingest("notes")
    assert verdict["id"] in waiting(memory)
