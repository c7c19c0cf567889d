"""Owners, due dates, states and reasons, from a candidates file to every view."""

import json
from pathlib import Path

import pytest
from conftest import candidates, graph_of, node, store_of, write

from mygraph.changes.curation.curator import Curator
from mygraph.changes.review.queue import Queue, ReviewFilter
from mygraph.search import lookup

SLATES, SLATE = "goal:order-slates", "decision:use-slate"
WORDS, CHOICE, WHY = "Ana to order the slates", "We chose slate for the roof", "It lasts a century"


def task(state="open", **more):
    return node(SLATES, "Order the slates", WORDS, state=state, **more)


def decision(**more):
    return node(SLATE, "Use slate for the roof", CHOICE, **more)


def take(memory, name, text, *nodes, accept="all"):
    return memory.ingest(write(name, text), candidates_file=candidates(nodes), accept=accept)


def shown(memory, claim):
    return lookup.show(store_of(memory), claim)


def details(memory):
    cards = Queue(store_of(memory)).listing(ReviewFilter("candidate"), 0, 9).items
    return [card.details for card in cards]


def test_tasks_are_listed_by_owner_due_date_and_state(mykg, memory):
    report = take(
        memory,
        "2024-03-01.md",
        f"Present: Ben Okafor (@bok)\n\n- [x] {WORDS}\n- @bok will mend the gutter\n"
        "- Paint the door soon\n",
        task("done", owners=["Ana"], due="2024-03-08"),
        node("goal:gutter", "Mend the gutter", "will mend the gutter", state="open")
        | {"owners": ["Ben Okafor"], "due": "2024-04-02"},
        node("goal:door", "Paint the door", "Paint the door soon", state="open")
        | {"owners": ["Ana"], "due": "soon"},
        node("person:ben-okafor", "Ben Okafor", "Ben Okafor", aliases=["@bok"]),
    )
    assert [(w.id, w.reason) for w in report.warned] == [("goal:door", "unsupported_detail")]
    assert [refusal.id for refusal in report.refused] == ["goal:door (its due date)"]

    def listed(**wanted):
        return [each.id for each in lookup.nodes(store_of(memory), "tasks", **wanted)]

    assert listed() == ["goal:gutter", "goal:door", SLATES]
    assert listed(owner="BEN") == listed(owner="bok") == ["goal:gutter"]
    assert listed(due="2024-03") == listed(state="done") == [SLATES]
    assert listed(owner="ana", state="open") == ["goal:door"]
    assert "owner: Ana; due: 2024-03-08; state: done" in mykg("list", "tasks", "--owner=ana").stdout
    (found,) = mykg.json("list", "tasks", "--due=2024-04-02", "--state=open")["nodes"]
    assert (found["owners"], found["due"]) == (["Ben Okafor"], "2024-04-02")
    assert "not a state" in mykg("list", "tasks", "--state=soon", status=None).stderr
    assert "[Ben Okafor, due 2024-04-02]" in str(memory.context())


@pytest.mark.parametrize("ticked", [f"- [x] {WORDS}\n", f"- ~~{WORDS}~~\n"])
def test_ticking_a_task_in_its_note_marks_it_done_and_loses_no_evidence(memory, ticked):
    take(memory, "todo.md", f"- [ ] {WORDS}\n", task())
    assert not take(memory, "todo.md", ticked, task("done", owners=["Ana"]), accept="none").warned
    assert details(memory) == [("Owner: Ana", "Marks “Order the slates” done")]
    report = memory.ingest("todo.md", candidates_file="candidates.json", accept="high")
    entry = shown(memory, SLATES)
    assert (entry.node.state, entry.node.owners, report.gone) == ("done", ("Ana",), 0)
    assert [quote.state for quote in entry.quotes] == ["here"]
    assert take(memory, "todo.md", "Nothing is left.\n").gone == 0


def test_the_dates_of_notes_decide_whether_a_task_is_done(memory):
    def read(day, box, **more):
        state = "done" if box == "x" else "open"
        take(memory, f"2024-03-{day}.md", f"- [{box}] {WORDS}, {day}\n", task(state, **more))
        return shown(memory, SLATES).node.particulars

    assert read("10", " ", due="2024-03-12") == "due 2024-03-12"
    assert read("02", "x", due="2024-03-04") == "due 2024-03-12"
    assert read("17", "x", due="2024-03-19") == "due 2024-03-12, done"
    assert read("12", " ") == "due 2024-03-12, done"
    assert "## Tasks" not in str(memory.context())
    assert read("24", " ", due="2024-03-26") == "due 2024-03-26"


def test_the_owner_marks_a_task_and_no_older_note_overrules_that(mykg, memory):
    note = f"# Roof\n\n- TODO: {WORDS}\n"
    take(memory, "2024-03-01.md", note, task())
    assert "slates" in str(memory.context())
    assert "Marked “Order the slates” done" in mykg("edit", SLATES, "--state=done").stdout
    assert "Open" not in str(memory.context())
    assert "slates" not in str(memory.context("what is still open?"))
    take(memory, "2024-03-08.md", note + "\n", task())
    assert shown(memory, SLATES).node.is_done
    Curator(store_of(memory)).mark(SLATES, "open")
    take(memory, "2024-03-09.md", f"- [x] {WORDS}\n", task("done"))
    assert not shown(memory, SLATES).node.is_done
    mykg("undo"), mykg("undo")
    assert shown(memory, SLATES).node.is_done


def test_a_reason_goes_with_its_claim_and_is_no_evidence_for_it(mykg, memory):
    text = f"{CHOICE}. {WHY}. It is not cheap to lay.\n"
    for wrong in ("It is pretty to look at", "cheap to lay"):
        report = take(memory, "roof.md", text, decision(reason=wrong), accept="none")
        assert [refusal.id for refusal in report.refused] == [f"{SLATE} (its reason)"]
    assert details(memory) == [()]
    take(memory, "roof.md", text, decision(), accept="all")
    take(memory, "roof.md", text, decision(reason=WHY), accept="none")
    assert details(memory) == [(f"Reason: “{WHY}”",)]
    assert f"Reason: “{WHY}”" in mykg("review", answers="a\n").stdout
    entry = shown(memory, SLATE)
    assert [q.excerpt for q in (*entry.quotes, *entry.reasons)] == [CHOICE, WHY]
    assert (entry.quote_count, entry.link_count) == (1, 0)
    assert WHY not in json.dumps(entry.node.to_json())
    assert f'> because: "{WHY}" (roof.md:1' in str(memory.context())
    assert f">{WHY}</because>" in str(memory.context(format="xml"))
    assert f'Because\n    "{WHY}"' in mykg("show", SLATE).stdout

    report = take(memory, "roof.md", f"{CHOICE}.\n", decision())
    assert (report.gone, report.outdated) == (1, ())
    assert "because" not in str(memory.context())
    mykg("review", answers="d\n")
    assert (shown(memory, SLATE).node.status, shown(memory, SLATE).reasons) == ("accepted", ())


def test_a_record_that_has_ended_does_not_stand(memory):
    def read(status, **options):
        text = f"# Roof\n\nStatus: {status}\n\n{CHOICE}.\n"
        take(memory, "0001-roof.md", text, decision(state=status.lower()), **options)
        return "**Use slate for the roof**" in str(memory.context())

    assert not read("Rejected") and read("Accepted") and read("Deprecated", accept="none")
    assert details(memory) == [("Marks “Use slate for the roof” deprecated, which retires it",)]
    assert not read("Deprecated")
    assert [n.id for n in lookup.nodes(store_of(memory), "decisions", state="deprecated")] == [
        SLATE
    ]
    Curator(store_of(memory)).confirm([SLATE])
    assert "**Use slate for the roof**" in str(memory.context())
    report = take(memory, "other.md", f"{CHOICE}; we rejected tile.", decision(state="rejected"))
    assert "status" in report.warned[0].detail


@pytest.mark.parametrize("how", ["private", "purge"])
def test_an_owner_and_a_reason_are_erased_with_their_words(mykg, memory, how):
    plain = f"{CHOICE}.\n\n- Order the slates today\n"
    text = plain.replace("\n- ", f"\n{WHY}.\n\nZebedee:\n\n- ")
    order = node(SLATES, "Order the slates", "Order the slates today", state="open")
    take(memory, "other.md", plain, decision(), order)
    take(memory, "roof.md", text, decision(reason=WHY), order | {"owners": ["Zebedee"]})
    assert shown(memory, SLATES).node.owners == ("Zebedee",)
    if how == "purge":
        mykg("purge", "roof.md", "--yes")
    else:
        hidden = text.replace(WHY, f"<private>{WHY}").replace("Zebedee:", "Zebedee:</private>")
        take(memory, "roof.md", hidden)
    assert shown(memory, SLATES).node.is_task and shown(memory, SLATE).quotes
    graph_of(memory).close()
    for path in filter(Path.is_file, mykg.path.parent.rglob("*")):
        assert b"Zebedee" not in path.read_bytes() and b"century" not in path.read_bytes(), path


def test_other_programs_fields_of_these_names_survive(mykg):
    theirs = [
        {"owners": "Ana", "due": "next week", "state": {"phase": 2}},
        {"owners": [], "due": None, "state": "CA"},
        {"owners": [{"id": 1}], "due": 20240301, "state": ""},
        {"owners": ["Zoe", "Ana"], "due": "2024-03-01", "state": "done"},
    ]
    base = {"type": "goal", "label": "Order the slates", "tags": ["task"]}
    nodes = {f"goal:{number}": base | fields for number, fields in enumerate(theirs)}
    write(mykg.path, json.dumps({"nodes": nodes, "edges": []}))
    mykg("pin", *nodes)
    mykg("export", "--ttl", "--round-trip", "--out", "graph.ttl")
    kept = mykg.graph()["nodes"]
    assert all(kept[key].items() >= fields.items() for key, fields in nodes.items())
    assert [n["id"] for n in mykg.json("list", "tasks", "--owner=ana")["nodes"]] == ["goal:3"]


def test_a_ticked_task_is_asked_about_once(memory):
    memory.ingest(write("todo.md", "- [ ] Order the slates\n"), accept="all")
    assert memory.ingest(write("todo.md", "- [x] Order the slates\n")).gone == 0
    (card,) = Queue(store_of(memory)).listing(ReviewFilter(), 0, 9).items
    assert card.details == ("Marks “Order the slates” done",)


def test_an_owner_may_be_named_by_initials_or_without_accents(memory):
    text = "Present: Inès Duarte, Kofi Mensah\n\nACTION: KM to order tiles\n\n"
    text += "ACTION: Ines to book the hall"
    report = memory.ingest(write("2024-05-01.md", text), dry_run=True)
    assert [c["owners"] for c in report.candidates if "owners" in c] == [
        ["Kofi Mensah"],
        ["Inès Duarte"],
    ]
    assert not [
        warning
        for warning in report.warned
        if warning.id.startswith("goal:") and " " not in warning.id
    ]
