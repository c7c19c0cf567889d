"""What the built-in extractor makes of a note."""

import pytest
from conftest import store_of, write

from mygraph.search import lookup


@pytest.fixture
def found(memory):
    def extract(text, name="notes.md", types=None):
        report = memory.ingest(write(name, text), dry_run=True)
        assert report.refused == ()
        return [
            (c["type"], c["label"], c["confidence"])
            for c in report.candidates
            if "label" in c
            and (c["type"] in types if types else c["type"] not in ("topic", "person"))
        ]

    return extract


@pytest.mark.parametrize(
    ("text", "kind", "label"),
    [
        ("Decision: use slate for the roof.", "decision", "Use slate for the roof"),
        ("- **Consensus:** use slate for the roof", "decision", "Use slate for the roof"),
        ("**Conclusion**: use slate for the roof", "decision", "Use slate for the roof"),
        ("DECISION - use slate for the roof", "decision", "Use slate for the roof"),
        ("## Decision\n\nUse slate for the roof. It lasts.", "decision", "Use slate for the roof"),
        ("## Decision: use slate for the roof", "decision", "Use slate for the roof"),
        ("Decision:\n\nUse slate for the roof.", "decision", "Use slate for the roof"),
        ("Decision:\nUse slate for the roof.", "decision", "Use slate for the roof"),
        ("- Consensus of the meeting:\n    - use slate", "decision", "Use slate"),
        ("Decisions:\n\n1. Use slate", "decision", "Use slate"),
        ("- [decision] Use slate #roof", "decision", "Use slate"),
        ("> [!question] Is slate too heavy for us?", "question", "Is slate too heavy for us?"),
        ("Open question: who pays the roofer?", "question", "Who pays the roofer?"),
        ("## Goals\n- Finish the roof by winter", "goal", "Finish the roof by winter"),
        ("- [ ] Renew the lease", "goal", "Renew the lease"),
        ("- [ ] Fliesen beim Händler bestellen", "goal", "Fliesen beim Händler bestellen"),
        ("**Action:** Bob to book the hall.", "goal", "Bob to book the hall"),
        ("## Observations\n- [decision] Buy a grinder\n![[a.png]]", "decision", "Buy a grinder"),
        ("TODO: call the roofer", "goal", "Call the roofer"),
        ("- [fact] Slate lasts a century", "finding", "Slate lasts a century"),
        ("决定：我们搬到成都。", "decision", "我们搬到成都"),
    ],
)
def test_markers_give_high_confidence(found, text, kind, label):
    assert found(text) == [(kind, label, "high")]


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("We decided to use slate for the roof.", "decision"),
        ("After a long talk, we agreed not to paint the shed.", "decision"),
        ("I chose SQLite for the Orchid prototype.", "decision"),
        ("We are not going to replace the gutters.", "decision"),
        ("I have made up my mind to sell the piano.", "decision"),
        ("We use slate instead of tiles.", "decision"),
        ("The committee voted to raise the dues.", "decision"),
        ("Ines to order the tiles.", "goal"),
        ("Should we paint the door?", "question"),
        ("Ana will send the annual report by Friday.", "goal"),
        ("My goal is to run a marathon in spring.", "goal"),
        ("I want to cycle to work.", "goal"),
        ("Should we move to Redis?", "question"),
        ("We have not decided whether to rent a spare oven.", "question"),
        ("I prefer tea over coffee.", "preference"),
        ("I use Helix.", "preference"),
        ("The launch failed because the certificate had expired.", "finding"),
        ("我决定搬到成都。", "decision"),
    ],
)
def test_wording_alone_gives_a_claim(found, sentence, kind):
    assert [claim[:2] for claim in found(sentence)] == [(kind, sentence.rstrip(".。"))]


@pytest.mark.parametrize(
    "text",
    [
        "```\nDecision: use slate\n[[Roof]]\n```",
        "~~~sh\nDecision: use slate\n~~~",
        "Text.\n\n    Decision: use slate",
        "Run `[[ -z $x ]]` and `#tag`.",
        "Decision: {{what we decided}}",
        "## Decision\n\n<describe the decision here>",
        "## Template\n\n- Decision: use slate for the roof",
        "## Decisions\n\n- None\n- TBD",
        "# Meeting notes 2024-01-05\n\n## Agenda\n\n- [ ] Review the minutes\n\n## Action items",
        "<!-- Decision: use slate -->",
        "%%\nDecision: use slate\n%%",
        "~~Decision: use slate for the roof~~",
        "If we decided to use slate, it would cost more.",
        "We did not reach consensus on slate.",
        "Consensus: no consensus was reached",
        "Why does the roof matter? Because it keeps the rain out.",
        "We decided to do it.",
        "Decision: deferred to next week",
        "Resolution: 1920x1080 at 60 Hz",
        "Resolved: the printer jam from last week",
        "1. Introduction: hook the reader\n2. Conclusion: paint a vision of the future",
        "I want to scream.",
        '"I prefer slate over tiles," said the salesman.',
        "Colour #ff00aa and ticket #12, ![[roof.png]]",
    ],
)
def test_gives_nothing(memory, text):
    assert memory.ingest(write("notes.md", text), dry_run=True).candidates == ()


def test_a_folder_of_templates_gives_nothing(found):
    assert (
        found("# Standup\n\nDecision: use slate for it", "Templates/day.md", ["topic", "decision"])
        == []
    )


def test_markup_is_not_read_as_meaning(memory):
    text = "> [!tip] Rest\n\n- [x] Pay rent\n- [Docs](a.md)\n- Phoned [[Ines]] about [[Roof]]\n- [decision] Use slate\n"  # noqa: E501
    proposed = memory.ingest(write("notes.md", text), dry_run=True).candidates
    assert {c["id"] for c in proposed} == {
        "decision:use-slate",
        "topic:ines",
        "topic:roof",
    }


def test_a_guess_and_a_request_are_not_decisions(found):
    text = (
        "Assistant: The cache is probably corrupt.\nUser: No, it was DNS. Should we move to Redis?"
    )
    assert found(text) == [("question", "Should we move to Redis?", "medium")]


def test_a_label_takes_its_subject_from_the_outline(found):
    text = """# Minutes
## Open issues
- "Leaking skylight" [house#12](https://example.org/house/issues/12)
    - long talk
        - Conclusion: let's replace it
**Garden wall**

- we agreed to
    - rebuild the north end
"""
    assert found(text, "2024-05-01.md") == [
        ("decision", "Leaking skylight: Let's replace it", "high"),
        ("decision", "Garden wall: Rebuild the north end", "high"),
    ]


def test_exporters_quirks_do_not_hide_claims(found):
    text = "~~~~\n\n[x] Skylight\n    [x] Decision: order new glass\n- Shed\n          - Decision: paint the door\n"  # noqa: E501
    assert [label for _, label, _ in found(text)] == [
        "Skylight: Order new glass",
        "Shed: Paint the door",
    ]


def test_the_status_of_an_ordinary_note_is_not_its_decisions(found):
    assert found("---\nstatus: draft\n---\nDecision: use slate") == [
        ("decision", "Use slate", "high")
    ]


def test_what_someone_else_prefers_keeps_their_name(found):
    assert found("- Kofi: I prefer oak doors")[0][:2] == ("preference", "Kofi: I prefer oak doors")


def test_a_list_of_ones_own_goals_is_not_advice(found):
    text = "## Goals\n- Run a marathon\n- Read twelve books\n- Learn Welsh\n- Build a boat\n"
    assert len(found(text)) == 4


@pytest.mark.parametrize(
    ("lines", "label"),
    [
        ("- Resolved: (Ines)\n    - Order new glass", "Order new glass"),
        ("- Conclusion: wontfix", "Wontfix"),
        ("- we'll order toughened glass", "We'll order toughened glass"),
        ("- leave as is until spring", "Leave as is until spring"),
        ("- we are happy to let the roofer choose", "We are happy to let the roofer choose"),
        ("- As discussed above, we decided to seal the frame", "We decided to seal the frame"),
        ("- Verdict: looks good", "Verdict: looks good"),
        ("- Conclusion:\n    - Nobody objects\n    - Seal the frame", "Seal the frame"),
        ("- Decision: move the frame; for that, we need:\n    - a crane", "Move the frame"),
        (
            "- Do we need a building permit?\n    - Decision: no, but tell the neighbours",
            "Do we need a building permit? No, but tell the neighbours",
        ),
        (
            "- Is oak too dear?\n- Conclusion:\n    - yes, use pine",
            "Is oak too dear? Yes, use pine",
        ),
        (
            "- Agreed:\n    - Replace the frame\n    - but keep the glass",
            "Replace the frame; but keep the glass",
        ),
        (
            "- Decision: wait for the thaw (Feb. 20) first. Then see.",
            "Wait for the thaw (Feb. 20) first",
        ),
    ],
)
def test_the_ways_in_which_minutes_close_an_item(found, lines, label):
    text = f"**Shed door #3**\n\n[**Skylight**](https://example.org/4) **#4**\n[](u)\n~~~~\n{lines}"
    assert [claim[:2] for claim in found(text, "2024-05-01.md")] == [
        ("decision", f"Skylight: {label}")
    ]


@pytest.mark.parametrize(
    "lines",
    [
        "- Close to the legal height limit",
        "- Let's hope the putty holds",
        "- Should keep drying until Sunday",
        "- We'll discuss the frame on Sunday",
        "- We'll email the glazier",
        "- Outcome: the putty cracked",
        "- Alternatives:\n    - Postpone the glazing until spring",
        "## Status\nAccepted\n## Decision\n## Consequences\n- Will drop the heating bill",
    ],
)
def test_what_only_sounds_like_business(found, lines):
    assert found(f"## Skylight\n{lines}", "2024-05-01.md") == []


@pytest.mark.parametrize(
    ("above", "label"),
    [
        ("- Kofi: https://example.org/house/12\n    -", "Order new glass"),
        ("- https://example.org/house/issues/12\n    -", "Order new glass"),
        ("- Escaping `?`\n    -", "Escaping ?: Order new glass"),
        ("- [x] #12 — Shed door\n- [ ]", "Order new glass"),
    ],
)
def test_what_can_be_a_subject(found, above, label):
    assert found(f"{above} TODO: order new glass") == [("goal", label, "high")]


@pytest.mark.parametrize(
    ("text", "is_open"),
    [
        ("Question: Do we need a building permit?\n\nAnswer: the council says so", False),
        ("- Q: Do we need a building permit?\n    - No, the shed is too small", False),
        (
            "- Shed\n    - Should we order thick toughened glass?\n    - Resolved: buy acrylic",
            False,
        ),
        ("- Q: Do we need a building permit?\n    - Answer: not sure", True),
        ("- Q: Do we need a building permit?\n    - Yes, says Ines\n    - No, says Kofi", True),
        ("- Q: Do we need a building permit?\n    - Ines will ask", True),
        ("- Should we order thick toughened glass?\n- Decision: paint the fence", True),
    ],
)
def test_a_question_that_the_note_answers_is_not_open(found, text, is_open):
    assert bool(found(text, types=["question"])) == is_open


def test_the_list_after_the_attendees_is_not_more_of_them(found):
    people = found("Present: Ines, Kofi\n\n- Skylight\n- Garden Wall", types=["person"])
    assert [name for _, name, _ in people] == ["Ines", "Kofi"]


def test_a_guides_prompts_are_not_open_questions(found):
    text = "# Reviews\n\n- Keep your notes short.\n- Ask your team.\n- Write daily.\n- Use your time.\n- Are we solving the right problem?\n"  # noqa: E501
    assert found(text) == []


def links(memory, name):
    return {
        (link.type, link.id) for link in lookup.show(store_of(memory), name).links if link.outgoing
    }


def test_links_find_their_notes_by_file_name_alias_and_case(memory):
    write("v/a.md", "# Stack\n\nWe run [[postgres]], [[db/Notes on PG#Tuning|it]] and [[C++]], [[C#]]. #infra\n- depends_on [[Power]]")  # fmt: skip  # noqa: E501
    write("v/db/Notes on PG.md", "---\naliases: [Postgres]\ntags: infra\n---\n# PostgreSQL\n")
    memory.ingest("v", accept="high")
    assert [n.label for n in lookup.nodes(store_of(memory), "topic")] == [
        "C#", "C++", "infra", "PostgreSQL", "Power", "Stack",
    ]  # fmt: skip
    assert links(memory, "Stack") >= {
        ("RELATES_TO", "topic:postgresql"), ("ABOUT", "topic:infra"), ("DEPENDS_ON", "topic:power"),
    }  # fmt: skip
    assert lookup.show(store_of(memory), "postgres").quote_count == 2


def test_a_note_without_a_heading_is_named_by_its_file(memory):
    memory.ingest(write("Bread.md", "Needs flour, water and [[Salt]]."), accept="high")
    assert links(memory, "Bread") == {("RELATES_TO", "topic:salt")}


def test_claims_are_linked_to_their_topics_and_people(memory):
    memory.ingest(write("Slate.md", "# Slate\n"), accept="all")
    text = """# Roof meeting
Date: 2024-05-01
Attendees: Ines Duarte, Kofi (chair) and @mei
Absent: Zed

Decision: Kofi buys Slate for [[Shed]].

## Action items
- Ines Duarte to order twenty ridge tiles
"""
    memory.ingest(write("m.md", text), accept="all")
    assert [n.label for n in lookup.nodes(store_of(memory), "people")] == [
        "Ines Duarte",
        "Kofi",
        "mei",
    ]
    assert links(memory, lookup.nodes(store_of(memory), "decision")[0].id) == {
        ("ABOUT", "topic:roof"), ("ABOUT", "topic:slate"), ("ABOUT", "topic:shed"),
        ("INVOLVES", "person:kofi"),
    }  # fmt: skip
    assert ("INVOLVES", "person:ines-duarte") in links(
        memory, lookup.nodes(store_of(memory), "goal")[0].id
    )
    assert lookup.show(store_of(memory), "m.md").node.date == "2024-05-01"


def test_a_cause_becomes_an_edge(memory):
    memory.ingest(write("notes.md", "The outage was caused by a stale cache."), accept="all")
    assert links(memory, "A stale cache") == {("CAUSES", "event:the-outage")}


def test_an_event_is_the_same_whatever_its_article(memory):
    text = "A frost caused a burst pipe. The burst pipe led to a flood."
    memory.ingest(write("a.md", text), accept="all")
    memory.ingest(write("b.md", "The flood resulted in mould."), accept="all")
    assert links(memory, "event:a-burst-pipe") == {("CAUSES", "event:a-flood")}
    assert links(memory, "event:a-flood") == {("CAUSES", "event:mould")}


def test_only_links_given_as_reading_are_references(found):
    text = (
        "- [The Slate Book](https://example.org/a)\n\nIt was [rather wet](https://example.org/b)."
    )
    assert found(text) == [("reference", "The Slate Book", "high")]
