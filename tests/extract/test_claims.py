"""What the built-in extractor says of a claim besides its label, and whose words it takes."""

import json
from pathlib import Path

import pytest
from conftest import ROOT, candidates, node, store_of, write

from mygraph.search import lookup

PRESENT = "Attendees: Ines Duarte, Kofi Mensah\n\n"


@pytest.fixture
def claims(memory):
    def extract(text, name="2024-05-01.md"):  # a Wednesday
        report = memory.ingest(write(name, text), dry_run=True)
        assert report.refused == ()
        return [
            c for c in report.candidates if c.get("label") and c["type"] not in ("topic", "person")
        ]

    return extract


@pytest.mark.parametrize(
    ("line", "owners", "due"),
    [
        ("ACTION ITEM: Ines to order the tiles by Friday", ["Ines Duarte"], "2024-05-03"),
        ("- Kofi will send the annual report by 3 June.", ["Kofi Mensah"], "2024-06-03"),
        (
            "- [ ] Ines and Kofi to paint the shed next week",
            ["Ines Duarte", "Kofi Mensah"],
            "2024-05-12",
        ),
        ("Next action: renew the lease (Kofi), due 2025-01-31", ["Kofi Mensah"], "2025-01-31"),
        ("- KM: I'll write to the landlord tomorrow.", ["Kofi Mensah"], "2024-05-02"),
        (
            "Action items\n- Ines\n  - [ ] Book the hall by end of month",
            ["Ines Duarte"],
            "2024-05-31",
        ),
        ("TODO: send the plans to Ines", [], ""),
        ("TODO: replace the tiles that were laid by May 2019", [], ""),
        ("TODO: ring the glazier by next Friday", [], ""),
    ],
)
def test_a_task_has_its_owners_and_its_day(claims, line, owners, due):
    (task,) = claims(PRESENT + line)
    assert (task["tags"], task.get("owners", []), task.get("due", "")) == (["task"], owners, due)


def test_a_task_that_a_later_note_ticks_is_done(memory):
    write("m/2024-05-01.md", "- [ ] Renew the lease\n- [ ] Order the tiles")
    write("m/2024-05-08.md", "- [x] Renew the lease\n- [x] Sweep the yard")
    memory.ingest("m", accept="all")
    tasks = {task.label: task.state for task in lookup.nodes(store_of(memory), "goal")}
    assert tasks == {"Renew the lease": "done", "Order the tiles": ""}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Decision: use slate because it lasts a century.", "because it lasts a century."),
        ("- Decision: use slate\n  - Reason: it lasts a century", "Reason: it lasts a century"),
        ("Tiles crack in a frost. So we decided to use slate.", "Tiles crack in a frost."),
        ("Decision: use slate on the roof. The van comes on Monday.", None),
    ],
)
def test_a_decision_has_the_reason_that_its_note_gives(claims, text, reason):
    assert claims(text)[0].get("reason") == reason


def record(title, status, decision):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Context\n\nWe will need more room.\n\n## Decision\n\n{decision}\n\n## Consequences\n\nWe will pay more rent.\n"  # noqa: E501


def test_decision_records_have_their_status_and_supersede_each_other(mykg):
    write(
        "adr/0001-files.md", record("1. Storage", "Superseded by ADR 2", "We will use flat files.")
    )
    story = "There were three options on the table. We will keep the notes in SQLite."
    write("adr/0002-sqlite.md", record("2. Database", "Accepted", story))
    write("adr/0003-cache.md", record("3. Cache", "Proposed", "We will add a Redis cache."))
    mykg("ingest", "adr", "--auto-accept-all")
    graph = mykg.graph()
    said = {n["label"]: (n["state"], n["status"]) for n in graph["nodes"].values() if "state" in n}
    assert said == {
        "Storage: We will use flat files": ("superseded", "superseded"),
        "Database: We will keep the notes in SQLite": ("accepted", "accepted"),
        "We will add a Redis cache": ("proposed", "accepted"),
    }
    links = [(e["src"], e["dst"]) for e in graph["edges"] if e["type"] == "SUPERSEDES"]
    assert links == [("topic:database", "topic:storage")]


def test_a_how_to_note_gives_what_it_teaches_with_its_command(claims):
    text = """# Counting the lines in a repository

A colleague asked how large the project had become. I decided to try a tool for it:

```
brew install tokei
```

To count the lines of each language, run:

```
tokei --sort lines
```
"""
    (lesson,) = claims(text, "count.md")
    assert lesson["type"] == "finding" and "tokei --sort lines" in lesson["excerpt"]
    assert lesson["label"].startswith("Counting the lines in a repository: To count")
    assert lesson["label"].endswith(": tokei --sort lines")


def test_code_in_a_teams_note_does_not_hide_its_decisions(claims):
    text = "# Cache\n\nWe decided to drop the nightly purge.\n\n```\npurge --all\n```\n"
    assert [claim["type"] for claim in claims(text, "cache.md")] == ["decision"]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (PRESENT + "- ID: I prefer oak doors.", ["Ines Duarte: I prefer oak doors"]),
        ("Dear Ines,\n\nI prefer oak doors.\n\nBest wishes,\nKofi", ["Kofi: I prefer oak doors"]),
        (
            "From: Kofi Mensah <k@example.org>\n\nI prefer oak doors.",
            ["Kofi Mensah: I prefer oak doors"],
        ),
        ("Dear Ines,\n\nI prefer oak doors.", []),
        ("Kofi wrote:\n\n> I prefer oak doors.\n\nI prefer pine doors.", ["I prefer pine doors"]),
        (
            "Hi Ines,\n\nI use Vim.\n\nCheers, Kofi\n\nI use Helix.",
            ["Kofi: I use Vim", "I use Helix"],
        ),
    ],
)
def test_another_persons_words_are_never_the_owners(claims, text, labels):
    assert [claim["label"] for claim in claims(text, "doors.md")] == labels


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (
            "Decision: compare with `a == b`, as in ==the guide==",
            ["Compare with a == b, as in the guide"],
        ),
        (
            "- Drop 32-bit builds\n  - Agreed: from the next major",
            ["Drop 32-bit builds: From the next major"],
        ),
        (
            "The cache was slow. We decided to drop it.",
            ["The cache was slow. We decided to drop it"],
        ),
        ("- Decision: No objections", []),
        ("- [Revert the new parser](https://example.org/p/pull/7)\n  - Deferred", []),
        ("- Skylight\n  - Conclusion: leave on the agenda", []),
    ],
)
def test_a_label_says_what_it_is_about_or_there_is_none(claims, text, labels):
    assert [claim["label"] for claim in claims(text)] == labels


def test_a_ticket_is_one_topic_however_it_is_written(memory):
    write("m/2024-05-01.md", "- [Skylight leaks](https://example.org/o/house/issues/12)\n  - Decision: seal the frame")  # fmt: skip  # noqa: E501
    write("m/2024-05-08.md", "- **Wet attic house#12**\n  - Decision: order new glass")
    memory.ingest("m", accept="all")
    assert [topic.label for topic in lookup.nodes(store_of(memory), "topic")] == ["Skylight leaks"]


def test_verdicts_hold_when_the_rules_word_the_same_sentences_otherwise(mykg):
    note = write(
        "a.md", "Decision: use slate. It lasts.\n\nTODO: ring the roofer\n\nGoal: a dry attic"
    )
    earlier = [
        node("finding:slate", "Slate lasts", "Decision: use slate. It lasts."),
        node("idea:ring", "Ring the roofer", "TODO: ring the roofer"),
    ]
    mykg("ingest", note, "--candidates-file", candidates(earlier), answers="reject\naccept\n")
    proposed = mykg.json("ingest", note, "--dry-run")["candidates"]
    assert [candidate["label"] for candidate in proposed] == ["A dry attic"]


def test_the_weights_are_small_and_fit_the_features():
    path = Path(ROOT, "mygraph/extract/rules/weights.json")
    model = json.loads(path.read_bytes())
    assert path.stat().st_size < 2 * 2**20
    assert {len(row) for row in model["weights"].values()} == {len(model["kinds"])}
