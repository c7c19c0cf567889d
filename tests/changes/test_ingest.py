"""Ingest and add: what is read, skipped, merged and reported."""

import errno
import json
import os
import subprocess

import jsonschema
import pytest
from conftest import ROOT, candidates, edge, node, store_of, write

from mygraph import MykgError
from mygraph.changes.review import verdicts
from mygraph.changes.undo import undo
from mygraph.search import lookup
from mygraph.store.journal import Journal

NOTE = (
    "---\ntags: [café]\n---\n# Roof\n\nIt’s late.\n\nDecision: use naïve “slate” — for [[Shed]].\n"
)


def test_the_whole_job_on_the_example_notes(mykg):
    report = mykg.json("ingest", ROOT / "tests/bakery", "--auto-accept-high")
    assert report["refused"] == [] and report["pending"] > 0
    assert report["merged"] == {key: len(part) for key, part in mykg.graph().items()}
    assert mykg.json("check")["problems"] == []
    context = mykg("context")
    assert (
        '"Buy all wheat flour from the valley mill" (meetings/2026-02-17.md:15)' in context.stdout
    )
    assert "mykg review" in context.stderr
    assert os.listdir() == []  # noqa: PTH208


@pytest.mark.parametrize(
    "saved",
    [
        NOTE.encode("utf-8-sig"),
        NOTE.encode("utf-16"),
        NOTE.encode("utf-16-be"),
        NOTE.encode("utf-16-le"),
        NOTE.encode("utf-32"),
        NOTE.replace("\n", "\r\n").encode(),
        NOTE.replace("\n", "\r").encode(),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(memory, saved):
    clean = memory.ingest(write("roof.md", NOTE), dry_run=True).candidates
    assert memory.ingest(write("roof.md", saved), dry_run=True).candidates == clean
    assert [c["line"] for c in clean if c["type"] == "decision"] == [8]


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: Roof: the plan\ntags: [house\n---\n",
        "---\nbad: [{\n\tworse\ntags: house\n---\n",
        "---\ntags:\n- house\n\n",
        "---\nid: 1\n---\n---\ntags: '#house'\n---\n",
        "\n---\nx: &a [*a]\ntags: [[house]]\n...\n",
    ],
)
def test_broken_front_matter(memory, front):
    memory.ingest(write("n.md", front + "Decision: use slate for the roof\n"), accept="all")
    quote = lookup.show(store_of(memory), lookup.nodes(store_of(memory), "decision")[0].id).quotes[
        0
    ]
    assert quote.line == front.count("\n") + 1
    assert lookup.show(store_of(memory), "house").node.type == "topic"


def test_no_break_spaces_and_a_stray_nul_hide_nothing(memory):
    text = "#\u00a0Roof\n\nOdd \0 byte.\n\n-\u00a0Open\u00a0question\u00a0: who pays the roofer?"
    proposed = memory.ingest(write("a.md", text), dry_run=True).candidates
    assert {c["id"] for c in proposed if "id" in c} == {
        "topic:roof",
        "question:who-pays-the-roofer",
    }


def test_bad_files_are_named_and_the_rest_go_on(mykg):
    write("v/good.md", "Decision: use slate for the roof")
    write("v/picture.md", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    write("v/huge.md", b"a" * (10 * 2**20 + 1))
    write("v/empty.md", "")
    write("v/sjis.md", "屋根はスレートにすることに決めました。".encode("shift_jis"))
    write("v/.obsidian/x.md", "Decision: this is a setting")
    os.symlink("gone.md", "v/dangling.md")  # noqa: PTH211
    os.mkfifo("v/pipe.md")
    result = mykg(
        "ingest", "v", "missing.md", write("odd.json", "{}"), "--auto-accept-all", status=1
    )
    for name in ("picture.md: this is a binary", "limit of 10 MB", "dangling", "pipe", "missing"):
        assert name in result.stderr
    assert (
        "odd.json: JSON of this shape is unsupported" in result.stderr and "sjis" in result.stderr
    )
    assert "decision:use-slate-for-the-roof" in mykg.claims()
    assert len(mykg.json("list", "decision")["nodes"]) == 1


def test_a_file_name_that_is_not_utf8(mykg):
    write(os.fsdecode(b"v/caf\xe9.md"), "Decision: use slate for the roof")
    mykg("ingest", "v", "--auto-accept-all")
    assert "Use slate" in mykg("context").stdout


def test_no_path_says_what_to_give(mykg):
    assert "mykg ingest ~/notes" in mykg("ingest", status=2).stderr


def test_unchanged_notes_are_skipped_unless_forced(memory):
    note = write("a.md", "Decision: use slate for the roof")
    memory.add(note)
    assert memory.ingest(note, accept="all").read == 1
    again, forced = memory.ingest(note, accept="all"), memory.ingest(note, force=True)
    assert (again.read, again.skipped, again.change) == (0, 1, None)
    assert (forced.read, forced.proposed, forced.known, forced.change) == (1, 0, 1, None)


def test_a_flag_decides_what_a_skipped_note_left_waiting(memory):
    note = write("a.md", "We decided to use slate.")
    assert memory.ingest(note, accept="high").pending == 1
    assert memory.ingest(note, accept="all").merged.nodes == 1


def test_an_edited_note_proposes_only_what_is_new_and_keeps_its_lines_true(memory):
    memory.ingest(write("a.md", "Decision: use slate\n"), accept="all")
    report = memory.ingest(write("a.md", "Goal: finish by winter\n\nDecision: use slate\n"))
    assert (report.proposed, report.known) == (1, 1)
    assert [quote.line for quote in lookup.show(store_of(memory), "decision:use-slate").quotes] == [
        3
    ]


def test_a_source_survives_a_rename_and_namesakes_stay_apart(memory):
    write("x/notes.md", "Decision: use slate")
    note = write("y/notes.md", "Decision: use slate")
    memory.ingest("x", "y", accept="all")
    before = {source.id for source in lookup.nodes(store_of(memory), "source")}
    memory.ingest(note.rename("y/roof.md"))
    assert {source.id for source in lookup.nodes(store_of(memory), "source")} == before and len(
        before
    ) == 2
    assert {q.source for q in lookup.show(store_of(memory), "decision:use-slate").quotes} == {
        "notes.md",
        "roof.md",
    }


def test_a_new_note_from_a_template_is_not_the_note_that_moved_on(memory):
    note = write("Untitled.md", "Template text")
    memory.ingest(note)
    memory.ingest(note.rename("roof.md"))
    memory.ingest(write("roof.md", "Decision: use slate"), accept="all")
    memory.ingest(write("Untitled.md", "Template text"))
    assert lookup.show(store_of(memory), "decision:use-slate").quotes[0].source == "roof.md"


def test_our_own_context_is_no_new_evidence(memory):
    memory.ingest(write("v/notes.md", "I use Helix.\n\nDecision: use [[Slate]] here"), accept="all")
    context = str(memory.context())
    write("v/saved.md", context)
    write("v/chat.md", f"User: {context}\nAssistant: Noted.\n\nUser: I prefer green tea.")
    proposed = memory.ingest("v", dry_run=True).candidates
    assert [c["label"] for c in proposed] == ["I prefer green tea"]


def test_a_known_claim_gains_evidence_and_is_not_weakened(memory):
    first = node("goal:cycle", "Cycle to work", "cycle to work", body="Daily")
    second = node("goal:cycle", "Cycling", "cycle to the office", "low", body="Sometimes")
    for name, proposed in (("a.md", first), ("b.md", second), ("b.md", second)):
        note = write(name, f"I {proposed['excerpt']}.")
        assert memory.ingest(note, candidates_file=candidates([proposed]), accept="all").read == 1
    entry = lookup.show(store_of(memory), "goal:cycle")
    assert (entry.node.label, entry.node.body) == ("Cycle to work", "Daily")
    assert (entry.node.confidence, entry.quote_count, len(entry.history)) == ("high", 2, 2)


def test_a_dry_run_writes_nothing(mykg):
    result = mykg("ingest", write("a.md", "Decision: use slate"), "--dry-run", "--auto-accept-all")
    assert "Use slate" in result.stdout
    assert not mykg.path.parent.exists()


def test_add_stores_and_indexes_without_proposing(mykg):
    note = write("a.md", "# Trip\n\nDecision: take the\nnight train.\n")
    mykg("add", note)
    assert mykg.claims() == set() and mykg.json("summary")["inbox"] == 0
    (hit,) = mykg.json("search", "trains")["results"]
    assert (hit["kind"], hit["line"], hit["end_line"]) == ("passage", 3, 4)
    assert hit["path"] == str(note.resolve())


def test_private_text_is_never_stored(mykg):
    text = "A <PRIVATE>zebra\n<private>b</private> zebra</Private>\n\nDecision: use slate\n<private>zebra"  # noqa: E501
    file = candidates([node("idea:x", "Slate <private>zebra</private>", "Decision: use slate")])
    mykg("ingest", write("a.md", text), "--auto-accept-all")
    mykg("ingest", "a.md", "--candidates-file", file, "--auto-accept-all")
    mykg("state", "tired <private>zebra")
    assert mykg.json("show", "decision:use-slate")["quotes"][0]["line"] == 4
    files = [path for path in mykg.path.parent.rglob("*") if path.is_file()]
    assert len(files) > 5 and not any(b"zebra" in path.read_bytes() for path in files)


def test_one_bad_candidate_does_not_sink_the_rest(mykg):
    quote = "We chose slate"
    nodes = [
        node("decision:good", "Slate", quote),
        node("decision:Bad Id", "Slate", quote),
        node("wish:x", "Slate", quote),
        node("idea:sure", "Slate", quote, "certain"),
        {"id": "idea:unlabelled", "type": "idea", "confidence": "high"},
        node("idea:invented", "Slate", "We chose \ud800 marble"),
        7,
    ]
    edges = [edge("idea:invented", "MENTIONED_IN", "source:note", "")]
    note, file = write("a.md", quote), candidates(nodes, edges)
    report = mykg.json("ingest", note, "--candidates-file", file, "--non-interactive")
    assert {r["id"]: r["reason"] for r in report["refused"]} == {
        "decision:Bad Id": "id_format",
        "wish:x": "bad_type",
        "idea:sure": "bad_confidence",
        "idea:unlabelled": "bad_field",
        "idea:invented": "excerpt_not_in_source",
        "nodes[6]": "bad_field",
    }
    assert mykg.claims() == {"decision:good"}
    log = [json.loads(line) for line in (mykg.sidecar / "eval.jsonl").read_text().splitlines()]
    assert [event["kind"] for event in log] == ["extract_manifest", "review", "ingest_complete"]
    assert (log[0]["n_rejected_nodes"], log[1]["verdict"], log[2]["nodes_added"]) == (
        6,
        "accept",
        2,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"source": {},\n "nodes": [}', "line 2, column 12"),
        ('{"nodes": [], "edges": []}', "'source' is a required property"),
        ("[]", "not a candidates file"),
        ("[" * 100_000, "nests too deeply"),
    ],
    ids=["syntax", "no source", "array", "deep"],
)
def test_a_malformed_candidates_file_is_named(mykg, text, message):
    note, file = write("a.md", "Text"), write("c.json", text)
    error = mykg("ingest", note, "--candidates-file", file, status=1).stderr
    assert "c.json" in error and message in error
    assert not mykg.path.parent.exists()


def test_kept_candidates_fit_the_schema_and_can_be_ingested(mykg):
    note = write("roof.md", NOTE)
    first = mykg.json("ingest", note, "--keep-candidates", "--auto-accept-high")
    file = note.with_suffix(".candidates.json")
    jsonschema.validate(json.loads(file.read_bytes()), json.loads(mykg("schema").stdout))
    again = mykg.json(
        "ingest", note, "--candidates-file", file, "--non-interactive", "--space", "b"
    )
    assert again["merged"] == first["merged"]


def test_a_store_inside_a_repository_shows_nothing(mykg):
    subprocess.run(["git", "init", "-q"], check=True)
    mykg("seed", "--graph", "kg/graph.json")
    status = subprocess.run(["git", "status", "-suall"], capture_output=True, text=True)
    assert status.stdout == ""
    assert os.stat("kg/graph.json.d").st_mode & 0o777 == 0o700  # noqa: PTH116


def rooms():
    names = ["Attic", "Barn", "Cellar", "Dairy", "Entry"]
    for room, other in zip(names, reversed(names), strict=True):
        write(f"notes/{room}.md", f"Decision: paint the {room} before the [[{other}]] #house\n")
    return "notes"


def record_names(memory):
    return store_of(memory).read(lambda graph: sorted(graph.record_names()))


def test_a_large_ingest_is_merged_in_parts_that_one_undo_takes_back(memory, monkeypatch):
    def ingested():
        report = memory.ingest(rooms(), accept="all", force=True)
        return report.merged, report.accepted, report.kept, report.inbox, record_names(memory)

    at_once = ingested()
    undo(store_of(memory))
    before = store_of(memory).version
    monkeypatch.setattr(verdicts, "_NOTES_IN_A_CHANGE", 2)
    assert ingested() == at_once
    assert store_of(memory).version == before + 3
    undo(store_of(memory))
    assert store_of(memory).read(lambda graph: graph.counts().nodes) == 0
    assert store_of(memory).inbox().count() == 0

    with store_of(memory).unattended():
        first = memory.ingest("notes", accept="all").change
    undo(store_of(memory), first)
    assert store_of(memory).read(lambda graph: graph.counts().nodes) == 0


def test_a_large_ingest_that_fills_the_disk_says_so_and_can_go_on(memory, monkeypatch):
    def append_once(journal, *change):
        if journal.size():
            raise OSError(errno.ENOSPC, "No space left on device")
        journal.extend([change])

    monkeypatch.setattr(verdicts, "_NOTES_IN_A_CHANGE", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", append_once)
        with pytest.raises(MykgError, match=r"Only some of the notes were saved\. Free"):
            memory.ingest(rooms(), accept="all")
    report = memory.ingest("notes", accept="all")
    assert (report.skipped, report.read, report.inbox) == (2, 3, 0)
    resumed = record_names(memory)
    memory.ingest("notes", accept="all", force=True)
    assert record_names(memory) == resumed


def test_a_link_stops_waiting_with_its_end_in_any_part_of_an_ingest(memory, monkeypatch):
    memory.ingest(write("notes/a.md", "Decision: use oak"), accept="none")
    words = "the beams need oak"
    ends = "idea:beams", "DEPENDS_ON", "decision:use-oak"
    file = candidates([node("idea:beams", "Beams", words)], [edge(*ends, words)])
    memory.ingest(write("beams.md", words), candidates_file=file, accept="none")

    def waiting():
        return {row.outline.id for row in store_of(memory).inbox().waiting()}

    assert " ".join(ends) in waiting()
    write("notes/a.md", "Decision: use elm")
    write("notes/b.md", "Nothing yet.")
    monkeypatch.setattr(verdicts, "_NOTES_IN_A_CHANGE", 1)
    memory.ingest("notes", accept="none")
    assert waiting() == {"idea:beams", "decision:use-elm"}
