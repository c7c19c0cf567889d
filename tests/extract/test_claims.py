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
        ("TODO: mend the leak caused by Monday's storm", [], ""),
        ("TODO: mend the leak by Monday's meeting", [], "2024-05-06"),
        ("TODO: group the bills by month", [], ""),
        ("TODO: mend the leak by end of June", [], "2024-06-30"),
        ("Kofi: TODO: I intend to write to the landlord.", ["Kofi Mensah"], ""),
        ("TODO: replace the tiles that were laid by May 2019", [], ""),
        ("TODO: ring the glazier by next Friday", [], ""),
    ],
)
def test_a_task_has_its_owners_and_its_day(claims, line, owners, due):
    (task,) = claims(PRESENT + line)
    assert (task["tags"], task.get("owners", []), task.get("due", "")) == (["task"], owners, due)


@pytest.mark.parametrize(
    "turn",
    [
        "[00:00:31] {}:",
        "00:31 {}:",
        "[25/03/2025, 10:02:40] {}:",
        "25/03/2025, 10:02 - {}:",
        "10:02 <{}>",
    ],
)
def test_each_timed_turn_has_its_own_speaker(claims, turn):
    ines, kofi = turn.format("Ines"), turn.format("Kofi")
    (task,) = claims(f"{ines} can you hear me?\n{kofi} I'll write to the landlord\n{ines} thanks")
    assert (task["label"], task["owners"]) == ("Kofi: I'll write to the landlord", ["Kofi"])


def test_a_line_with_a_label_of_its_own_inherits_no_speaker(claims):
    (task,) = claims(PRESENT + "Ines: Welcome, all.\n\nZx9: I'll write to the landlord tomorrow.")
    assert not task.get("owners") and "Ines" not in task["label"]


def test_a_letters_task_comes_once_and_is_its_writers(claims):
    (task,) = claims(
        "From: Marc Dubois <m@example.org>\n\nHi Ines,\n\nI will send the new contract "
        "by Thursday. Please sign it before 15 May.\n\nBest,\nMarc"
    )
    assert (task["owners"], task["due"]) == (["Marc Dubois"], "2024-05-02")


def test_a_table_of_actions_gives_tasks(claims):
    found = claims(
        PRESENT + "| Action | Owner | Due | Status |\n|---|---|---|---|\n"
        "| Book the van | Ines | 4 June | open |\n| Cancel the lease | Kofi | | Done |\n"
        "| Paint the shed | Kofi | | dropped |\n| Sweep the yard | TBD | - | |\n\n"
        "| Key | Action |\n|---|---|\n| q | Close the window |"
    )
    assert [(c["label"], c.get("owners"), c.get("due"), c.get("state")) for c in found] == [
        ("Book the van (Ines)", ["Ines Duarte"], "2024-06-04", None),
        ("Cancel the lease (Kofi)", ["Kofi Mensah"], None, "done"),
        ("Sweep the yard", None, None, None),
    ]


def test_a_report_among_the_actions_is_no_task(claims):
    found = claims("Action items\n- @ana opened the issues\n- @ana to close the milestone", "a.md")
    assert [claim["label"] for claim in found] == ["@ana to close the milestone"]


@pytest.mark.parametrize("in_one_log", [False, True])
def test_a_task_is_the_same_whatever_its_deadline(memory, in_one_log):
    entries = {}

    def read(day, *lines):
        entries[day] = "".join(f"- {line}\n" for line in lines)
        log = "".join(f"## {each}\n\n{text}\n" for each, text in entries.items())
        note = write("log.md", log) if in_one_log else write(f"{day}.md", entries[day])
        memory.ingest(note, accept="all")
        return {t.label: (t.due, t.state) for t in lookup.nodes(store_of(memory), "goal")}

    budget, lease, hall = "Ana to send the budget", "Renew the lease (Priya)", "Book the hall"
    read(
        "2025-01-14",
        f"[ ] {budget} by 31 Jan",
        f"[ ] {lease[:-1]}, due 2025-03-01)",
        f"[ ] {hall} by Friday",
    )
    read("2025-02-11", f"[ ] {budget} by 28 Feb", f"[x] {hall} by Friday")
    assert read("2025-03-11", f"[ ] {budget} - DONE", f"[x] {lease}") == {
        budget: ("2025-02-28", "done"),
        lease: ("2025-03-01", "done"),
        hall: ("2025-01-17", "done"),
    }
    if not in_one_log:
        assert read("2025-04-01", f"[ ] {hall} by Friday")[hall] == ("2025-04-04", "")


def test_tasks_that_differ_in_more_than_a_moved_deadline_stay_apart(claims):
    lines = (
        "Pay the rent by 3 May",
        "Pay the rent by 3 June",
        "Order food for today",
        "Order food for tomorrow",
    )
    assert len(claims("".join(f"- [ ] {line}\n" for line in lines))) == 4


def test_a_new_task_inside_a_longer_accepted_quote_is_proposed(memory):
    text = "The old roof leaks in three places whenever it rains hard. TODO: ring the roofer"
    older = candidates([node("finding:leaks", "The old roof leaks", text)])
    memory.ingest(write("a.md", text), candidates_file=older, accept="all")
    proposed = memory.ingest("a.md", dry_run=True).candidates
    assert "Ring the roofer" in [candidate.get("label") for candidate in proposed]


@pytest.mark.parametrize(
    ("status", "context", "state", "supersedes"),
    [
        ("Accepted", "Airflow replaces 2 cron jobs.", "accepted", False),
        ("Accepted, and supersedes 2", "Jobs fail.", "accepted", True),
        ("Partially rejected", "This replaces ADR 2.", None, True),
    ],
)
def test_a_records_status_and_numbers_are_read_with_care(
    memory, status, context, state, supersedes
):
    write("adr/0002-cron.md", "# Nightly cron\n")
    write(
        "adr/0003-airflow.md",
        f"# Airflow\n\nStatus: {status}\n\n## Context\n{context}\n"
        "## Decision\nWe will use Airflow.",
    )
    found = memory.ingest("adr", dry_run=True).candidates
    assert [c.get("state") for c in found if c["type"] == "decision"] == [state]
    assert ("SUPERSEDES" in str(found)) == supersedes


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


def test_a_speaker_is_not_the_subject_of_a_later_statement(memory):
    memory.ingest(ROOT / "tests/bakery", accept="all")
    found = str(memory.context("flour"))
    assert "valley mill" in found and "apprentices" not in found
