"""Who the people in a note are, and which ticket a subject is."""

import time

import pytest
from conftest import store_of, write

from mygraph.core.candidates import Proposal, ProposedNode, Quote
from mygraph.core.proof.validate import validate
from mygraph.core.records import Node
from mygraph.extract.rules import RulesExtractor
from mygraph.extract.rules.draft import NameResolver
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.people import Directory, Roster, Survey
from mygraph.search import lookup
from mygraph.sources.items import key_in
from mygraph.sources.notes import parse_note

BOTH = {"Ines Duarte", "Kofi Mensah"}


def people_in(*texts, held=()):
    """By label, the people that these notes propose."""
    notes = [parse_note(f"{number}.md", text) for number, text in enumerate(texts)]
    proposals = RulesExtractor(lambda _: (), held).extract(notes)
    nodes = (each.node for proposal in proposals for each in proposal.nodes)
    return {node.label: node for node in nodes if node.type == "person"}


def roster_of(text, *others):
    outlines = [Outline(parse_note("note.md", each)) for each in (text, *others)]
    surveys = [Survey(outline) for outline in outlines]
    return Roster(Directory((), surveys, lambda _: None), surveys[0]), outlines[0]


def label_of(node):
    return node and node.label


@pytest.mark.parametrize(
    "text",
    [
        "## Roll call\n\n(Name / `@username`)\n\n- Ines Duarte / `@id1`\n- Kofi Mensah `@km1`",
        "## Attendees 👥\n* @id1 (Ines Duarte)\n* @km1 (Kofi Mensah)\n* @handle (Your Name)",
        "## Present\n* [Ines Duarte](https://example.org) (she/her)\n* Kofi Mensah (Acme, Inc.)",
        "**Attendees (2):** Ines Duarte @id1 (chair), Dr. Kofi Mensah <kofi@example.org>",
        "Present: Ines Duarte and Kofi Mensah. Absent: Zed Brown",
        "Members present: Ines Duarte, Chair; Kofi Mensah, Treasurer\nApologies: Zed Brown",
        "Attendees: Ines Duarte, Kofi Mensah, Zed Brown (absent), ~~Mei Lin~~, TBD",
        "Participants: Duarte, Ines; Mensah, Kofi",
        "Attendees:\n- Ines Duarte, Red Roof, @id1\n- Kofi Mensah | Acme\n- Zoom Bot",
        "Attendees:\nInes Duarte\nKofi Mensah\n\nWe began with the roof, which still leaks.",
        "# Participants\n- Ines Duarte, Acme Roofing\n- Kofi Mensah - Slate Works\n- <your name>",
        "## Attendance\n- [x] Ines Duarte\n- [ ] Zed Brown\n- [x] Kofi Mensah",
        "## Attendance\n### Members\n- Ines Duarte\n### Guests\n- Kofi Mensah\n### Absent\n- Zed",
        "## Attendance\n- Team: Ines Duarte\n- Others: Kofi Mensah\n- Regrets: Zed\n- Video: Zoom",
        "## Attendees\n- Acme\n  - Ines Duarte\n  - Kofi Mensah\n\nAgenda:\n- Roof\n- Gutters",
        "## Attendees\n- Ines Duarte\n  - Roof\n- Kofi Mensah: late\n\nRegrets:\n- Zed Brown",
        "Attendees:\n\n| Company | Name | Present |\n|-|-|-|\n| Acme | Ines Duarte | yes |\n"
        "| Acme | Zed Brown | |\n| Slate | Kofi Mensah | x |",
        "## Present\n| Ines Duarte | Acme |\n|-|-|\n| Kofi Mensah | Slate |",
        '---\nattendees: ["[[Ines Duarte]]", Kofi Mensah]\n---\nThe roof leaks.',
        "- attendees:: [[Ines Duarte]], [[Kofi Mensah]]\n- Roof",
        "- Who: Ines Duarte & Kofi Mensah\n- Present: Ines, KM\n- Where: Lisbon",
        "Ines Duarte: I think it leaks.\nKofi Mensah: Can you look?\nInes Duarte: On Monday.",
    ],
)
def test_people_are_read_from_the_usual_layouts(memory, text):
    report = memory.ingest(write("2024-05-01.md", text), dry_run=True)
    assert {c["label"] for c in report.candidates if c.get("type") == "person"} == BOTH
    assert not report.refused
    assert not [warning for warning in report.warned if "person:" in warning.id]


@pytest.mark.parametrize(
    "text",
    [
        "# People\n- Trust\n- Kindness",
        "## Attendees\n- Name (Company)\n- Add yourself here\n- Everyone\n- Platform Team\n- N/A",
        "Present: the new plan for the roof, Slate and all that we owe the bank for it",
        "## Participants\n\nThe study had 40 of them, Dutch and German.\n\n- Students\n- Nurses",
        "- Cost: we pay 5\n- Weekly: did you see?\n- Cost: we pay 6\n- Weekly: I did",
        "- Pros: I like it\n- Cons: we pay\n- Pros: I know it\n- Cons: you pay",
        "- Redis: we use it for queues\n- Postgres: we keep orders there\n- Kafka: not yet",
        "- Roof: I called the roofer\n- Garden: we planted beans\n- Roof: I paid him",
        "Migration to start on Monday.\n\nMigration to finish in May.",
        "Decorate it with `@cache`, as with @types/node. Buy milk @home",
    ],
)
def test_other_words_are_not_people(text):
    assert people_in(text) == {}


def test_a_person_is_one_node_in_any_order():
    notes = ["Present: Ines, Kofi", "Present: @iduarte", "Present: Inês Duarte, @kofi"]
    found = people_in(*notes)
    assert found == people_in(*reversed(notes))
    assert set(found) == {"Inês Duarte", "Kofi"}
    assert {"Ines", "@iduarte"} <= set(found["Inês Duarte"].aliases)


def test_a_first_name_that_two_have_is_the_one_who_is_present():
    others = "Present: Ines Duarte, Ines Martins"
    assert label_of(roster_of("Present: Ines Duarte", others)[0].person("Ines")) == "Ines Duarte"
    assert roster_of(others)[0].person("Ines") is None
    assert roster_of("Nobody is listed.", others)[0].person("Ines") is None
    assert people_in(others)["Ines Duarte"].aliases == ()
    assert len(people_in("Present: Ines", others)) == 3
    assert len(people_in("Present: Ines Duarte\nScribe: Ines", others)) == 2
    assert len(people_in("Present: Ines, Ines Duarte")) == 2


def test_the_graphs_people_count_as_namesakes_too():
    held = [
        Node("person:ines-duarte", "person", "Ines Duarte", aliases=("Ines",)),
        Node("person:ines-martins", "person", "Ines Martins"),
    ]
    assert people_in("Ines: I will call him.", held=held) == {}


@pytest.mark.parametrize("first", ["Ines", "@iduarte", "Ines Duarte"])
def test_a_later_run_adds_names_and_no_node(memory, first):
    memory.ingest(write("a.md", f"Present: {first}"), accept="all")
    for name, text in enumerate(["Ines Duarte (@iduarte)", "@iduarte", "Ines", "Ines Duarte"]):
        assert memory.ingest(write(f"{name}.md", f"Present: {text}"), accept="all").warned == ()
    (person,) = lookup.nodes(store_of(memory), "people")
    assert {"Ines", "Ines Duarte", "@iduarte"} <= {person.label, *person.aliases}


def test_what_a_word_stands_for():
    text = "Present: Niko, Will Hart, Mark, Sara Costa (@sarac), Ana Lima, Al Lee, Paul Reed"
    people, _ = roster_of(text)
    found = {"niko": "Niko", "Will": "Will Hart", "SC": "Sara Costa", "@sarac": "Sara Costa"}
    assert {name: label_of(people.person(name)) for name in found} == found
    for word in ("will", "mark", "Weekly", "Todo", "AL", "sc", "PR", "what", ""):
        assert people.person(word) is None
    assert roster_of("SC: yes", text)[0].person("SC") is None


def test_speakers_and_where_their_words_start():
    lines = ["SC: one", "**Niko**: two", "[Niko] three", "<niko> four", "Niko (10:02): five"]
    others = ["Cost: six", "Note: seven", "PyBIDS: eight", "[Niko](https://example.org) nine"]
    text = "Present: Sara Costa, Niko\n\n# Talk\n- " + "\n- ".join(lines + others)
    people, outline = roster_of(text)
    assert [(people.speaker(b), text[people.said(b) : b.end]) for b in outline.blocks[2:]] == [
        ("SC", "one"), ("Niko", "two"), ("Niko", "three"), ("niko", "four"), ("Niko", "five"),
        *(("", line) for line in others),
    ]  # fmt: skip


def test_initials_may_speak_but_are_no_node():
    text = "KW: I love it.\n\nThe plan stands.\n\nKW: Can you share it?"
    people, outline = roster_of(text)
    assert people.speaker(outline.blocks[0]) == "KW"
    assert people_in(text) == {}


def test_an_owner_is_new_only_if_it_can_be_nothing_else():
    people, _ = roster_of("We spoke of the gutter.")
    for name in ("Ana", "Fred", "Emily", "James", "Ana Lima", "Jean-Luc", "@bo7"):
        assert label_of(people.new_owner(name)) == name.lstrip("@")
    for name in ("Geoffrey PR", "Migration", "Thanks", "Team", "Gutter", "Ask Ana", "KW", "Docs"):
        assert people.new_owner(name) is None


def subjects(notes, held=()):
    """The id of the topic for each note, whose text is `title | ticket`."""
    names = NameResolver(lambda name: [n for n in held if name in (n.label, *n.aliases)])
    for path, text in notes.items():
        names.trackers.learn(parse_note(path, text))
    return [
        names.within(path).subject(text.partition(" |")[0], key_in(text)).id
        for path, text in notes.items()
    ]


def test_a_ticket_is_one_node_however_it_is_written():
    notes = {
        "a/1.md": "Leak | #12",
        "a/2.md": "Leak in the roof | acme/roof#12",
        "b/3.md": "It drips | https://github.com/acme/roof/pull/12",
    }
    assert set(subjects(notes)) == {"topic:leak"}
    assert len({*subjects({"1.md": "Leak | INFRA-12", "2.md": "Drip | INFRA-12"})}) == 1
    assert len({*subjects({"a/1.md": "Leak | #12", "a/2.md": "Drip | #12"})}) == 1


@pytest.mark.parametrize(
    "notes",
    [
        {"1.md": "Leak | roof#12", "2.md": "Leak | shed#12", "3.md": "Drip | #12"},
        {"a/1.md": "Leak | #12", "b/1.md": "Drip | #12"},
        {"a/1.md": "Leak | PR#12", "b/1.md": "Drip | PR#12"},
        {"1.md": "Idea | #1", "2.md": "Step | #1"},
    ],
)
def test_other_tickets_stay_apart(notes):
    assert len(set(subjects(notes))) == len(notes)


def test_a_ticket_takes_the_topic_that_the_graph_has():
    held = [Node("topic:old", "topic", "Leak"), Node("topic:x", "topic", "X", aliases=("shed#3",))]
    notes = {"1.md": "Drip | roof#12", "2.md": "Leak | roof#12", "3.md": "Door | shed#3"}
    assert subjects(dict(reversed(notes.items())), held) == ["topic:x", "topic:old", "topic:old"]


def test_a_ticket_under_a_new_title_raises_no_warning():
    held = Node("topic:old", "topic", "Upgrade to 1.22", aliases=("roof#12",))
    note = parse_note("note.md", "[Cluster move](https://github.com/acme/roof/pull/12)")
    names = NameResolver(lambda name: [held] if name in (held.label, *held.aliases) else [])
    topic = names.subject("Cluster move", "roof#12")
    proposal = Proposal((ProposedNode(topic, Quote(note.source.text)),), ())
    source = Node("source:note", "source", "note.md")
    (candidate,) = validate(proposal, source, note.source, {held.id: held}.get).candidates
    assert (candidate.id, candidate.doubts) == (held.id, ())


def test_links_in_one_paragraph_cost_what_they_do_on_separate_lines(memory):
    def cost(name, separator):
        note = write(name, "# Links\n\n" + separator.join(f"[[Topic {n}]]" for n in range(600)))
        start = time.process_time()
        assert memory.ingest(note, dry_run=True).proposed > 1200
        return time.process_time() - start

    assert cost("one.md", " ") < 2.5 * cost("many.md", "\n- ")
