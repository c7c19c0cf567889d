"""When a note, or an entry of a log, was written."""

import subprocess
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from conftest import graph_of

from mygraph import Memory
from mygraph.core.change import Op
from mygraph.core.errors import UsageError
from mygraph.core.source import SourceText
from mygraph.sources.notes import parse_note

DECISION = "Decision: fire the kiln on Mondays.\n"
LOG = "## 14/09/2025\n\nDecision: buy a gas kiln.\n\n## 10/01/2021\n\nDecision: rent a wheel.\n"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def dates(memory, query="kiln"):
    return {Path(hit.path).name: hit.date for hit in memory.search(query)}


def claim_dates(memory):
    claims = (claim for section in memory.context().sections for claim in section.claims)
    return {c.node.label: c.quote.date for c in claims if c.node.type == "decision"}


@pytest.mark.parametrize(
    "written",
    [
        *("14 March 2026", "March 14, 2026", "Sat, 14 Mar 2026", "14th of March, 2026"),
        *("14-3-2026", "03.14.2026", "20260314", "20260314101500", "2026_03_14", "2026.03.14"),
        *("14-Mar-2026", "14.März 2026", "14 de marzo de 2026", "2026年3月14日"),
    ],
)
def test_a_date_is_read_wherever_it_stands(written):
    notes = [
        (f"{written} kiln.md", DECISION),
        (f"{written}/agenda.md", DECISION),
        ("a.md", f"# Kiln\n\n**Date:** {written}\n\n{DECISION}"),
        ("a.md", f"# Kiln\n\nCreated time: {written} 5:43 PM\n\n{DECISION}"),
        ("a.md", f"---\ndate created: {written}\n---\n{DECISION}"),
        ("a.md", f"# Kiln\n\n{written}\n\n{DECISION}"),
    ]
    assert [parse_note(*note).date for note in notes] == ["2026-03-14"] * len(notes)


@pytest.mark.parametrize(
    "written",
    ["Sat Mar 14 10:15:00 GMT 2026", "14 Mar 26", "March 14-16, 2026", "14\xa0March  2026"],
)
def test_a_label_makes_more_of_a_date(written):
    assert parse_note("a.md", f"_Date:_ {written}\n\n{DECISION}").date == "2026-03-14"


def test_programs_stamps_give_a_date():
    noon = int(datetime(2026, 3, 14, 12).timestamp())
    notes = [
        ("GMT20260314-100012_Recording.txt", DECISION),
        ("standup20260314.md", DECISION),
        ("dendron.md", f"---\ncreated: {noon}000\n---\n{DECISION}"),
    ]
    assert [parse_note(*note).date for note in notes] == ["2026-03-14"] * len(notes)


@pytest.mark.parametrize(
    ("name", "log"),
    [
        ("log.md", "# 2025\n## September 14\n{}\n# 2021\n## Sunday, 10 January\n{}"),
        ("log.md", "## September 2025\n### Sun 14\n{}\n## January 2021\n### 10th\n{}"),
        ("log.md", "## 14/09/25\n{}\n## 10/01/21\n{}"),
        ("log.org", "* 2025\n** 2025-09-14 Sunday\n\n{}\n* 2021\n** 2021-01-10 Sunday\n\n{}"),
        ("log.org", "* Call <2025-09-14 Sun>\n\n{}\n* [2021-01-10 Sun 10:00] Call\n\n{}"),
    ],
)
def test_a_logs_entries_are_dated_however_they_are_headed(memory, name, log):
    write({name: log.format("Decision: buy a gas kiln.\n", "Decision: rent a wheel.\n")})
    memory.ingest(name, accept="all")
    assert claim_dates(memory) == {"Buy a gas kiln": "2025-09-14", "Rent a wheel": "2021-01-10"}


def test_folders_give_a_date():
    paths = ["2026/03/14.md", "2026/03-March/14 kiln.md", "2026-03/14.md", "2026/March/14/a.md"]
    assert {parse_note(f"notes/{path}", DECISION).date for path in paths} == {"2026-03-14"}


@pytest.mark.parametrize(
    "name",
    [
        *("3.10.2", "Studio 2024.3.1", "v2024.03.14", "release 20240314", "OPS-20240314"),
        *("March 2024", "2024-03", "14 March", "Sprint 12 March 2024", "1.2 March 2024"),
        *("2023-02-30", "a20240314f", "10.13.2024.1", "2024/03/plan", "backup-2024-03-14/plan"),
    ],
)
def test_no_date_is_invented(name):
    assert parse_note(f"{name}.md", f"Due date: 2026-03-14\n\n{DECISION}").date == ""


def test_a_name_with_a_short_year_is_not_undated_in_silence(memory):
    write({"04-03-05.md": DECISION})
    (told,) = memory.add(".").passed_over
    assert "04-03-05" in told.reason and "2026-03-04" in told.reason


def test_an_ambiguous_date_is_settled_by_its_folder_or_the_setting_or_else_named(tmp_path):
    ambiguous = f"Date: 04.03.2026\n\n{DECISION}"
    write({"uk/a.md": ambiguous, "uk/14.03.2026.md": "Glaze.", "alone/c.md": ambiguous + "c"})
    write(
        {"us/b.md": ambiguous + "b", "us/z.md": "Date: 3/14/2026", "alone/d.md": "Date: May 2026"}
    )
    with Memory.open(tmp_path / "g.json") as memory:
        told = [note.reason for note in memory.add(".").passed_over]
        assert dates(memory) == {"a.md": "2026-03-04", "b.md": "2026-04-03", "c.md": ""}
        assert "May 2026" in told[0] and "04.03.2026" in told[1] and "date_order" in told[1]
        write({"uk/e.md": "Date: 05.03.2026\n\nThe kiln is warm."})
        assert not memory.add("uk/e.md").passed_over and dates(memory)["e.md"] == "2026-03-05"
    with Memory.open(tmp_path / "g.json", date_order="mdy") as memory:
        memory.add(".")
        assert (dates(memory)["a.md"], dates(memory)["c.md"]) == ("2026-03-04", "2026-04-03")
    with pytest.raises(UsageError, match="dmy"):
        Memory.open(tmp_path / "g.json", date_order="british")


def test_each_claim_of_a_log_has_its_entrys_date_and_an_older_store_gains_them(memory):
    write({"notes/log.md": LOG, "notes/2024/03/05.md": DECISION})
    memory.ingest("notes", accept="all")
    right = claim_dates(memory)
    assert right == {
        "Buy a gas kiln": "2025-09-14",
        "Rent a wheel": "2021-01-10",
        "Fire the kiln on Mondays": "2024-03-05",
    }
    store = graph_of(memory).store
    sources = store.read(lambda graph: graph.of_type("source"))
    edges = store.read(lambda graph: [e for s in sources for e in graph.citing(s.id).values()])
    older = [replace(source, date="", date_order="") for source in sources]
    older += (replace(edge, proof=replace(edge.proof, time="")) for edge in edges)
    passages = tuple(replace(p, day="") for p in parse_note("log.md", LOG).source.passages)
    store.copies.save([SourceText(LOG, passages)])
    store.commit("as an older version left it", lambda _: [*map(Op.put, older)])
    assert set(claim_dates(memory).values()) == {""}
    report = memory.ingest("notes")
    assert (report.read, report.inbox, claim_dates(memory)) == (0, 0, right)
    assert not memory.ingest("notes").change


def test_an_undated_note_shows_as_undated_and_replaces_nothing(memory, mykg):
    write({"2023-03-11.md": "Decision: cover the roof with felt.\n"})
    memory.ingest("2023-03-11.md", accept="all")
    write({"loose.md": "Decision: cover the roof with slate instead of felt.\n"})
    shown = mykg("ingest", "loose.md", answers="a\n" * 3).stdout
    assert "undated" in shown.partition("accept")[0] and "Seems to" not in shown
    context = str(memory.context("what covers the roof?"))
    assert "(loose.md:1, undated)" in context and "replaced by" not in context
    for command in (["search", "slate"], ["thread", "roof"], ["audit"]):
        assert "undated" in mykg(*command).stdout, command


def test_reading_commands_do_not_import_the_date_library(memory):
    write({"log.md": LOG, "4 March 2026.md": f"# 4 March 2026\n\n{DECISION}"})
    memory.ingest(".", accept="all")
    for command in (["context", "kiln"], ["search", "kiln"]):
        run = [sys.executable, "-X", "importtime", "-m", "mygraph", *command]
        done = subprocess.run(run, capture_output=True, text=True, check=True)
        assert "2026" in done.stdout and "dateutil" not in done.stderr
