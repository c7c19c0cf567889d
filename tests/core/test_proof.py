"""The proof rule, through candidates files."""

import json
import tempfile
import unicodedata
from pathlib import Path

import pytest
from conftest import candidates, edge, graph_of, node, store_of, write
from hypothesis import given, settings
from hypothesis import strategies as st

from mygraph import Memory
from mygraph.changes.review.run import review_waiting
from mygraph.search import lookup


def propose(memory, text, nodes, edges=(), **options):
    file = candidates(nodes, edges)
    return memory.ingest(write("note.md", text), candidates_file=file, **options)


@pytest.mark.parametrize(
    ("text", "quote", "stored"),
    [
        ("We use SQLite for now.", "we USE sqlite", "We use SQLite"),
        ("We use\n  SQLite here.", "We use SQLite", "We use\n  SQLite"),
        ("We use **SQLite** here.", "We use SQLite", "We use **SQLite**"),
        ("We use SQLite here.", "We use **SQLite**", "We use SQLite"),
        ("We _really_ use `SQLite` here.", "really use SQLite", "_really_ use `SQLite`"),
        (
            "We use [SQLite](http://a.b/c_(d)) now",
            "use SQLite now",
            "use [SQLite](http://a.b/c_(d)) now",
        ),
        ("We use [[db|SQLite]] here.", "use SQLite here", "use [[db|SQLite]] here"),
        ("> We use\n> SQLite here.", "We use SQLite", "We use\n> SQLite"),
        ("It’s “fine” — we’re done.", "It's \"fine\" - we're", "It’s “fine” — we’re"),
        ("Call `__init__` once only.", "Call __init__ once", "Call `__init__` once"),
        ("Die STRASSE ist lang.", "die Straße ist", "Die STRASSE ist"),
        ("Au cafe\u0301 du coin", "au café du", "Au cafe\u0301 du"),
        ("🙂 café 我决定搬到成都。", "搬到成都", "搬到成都"),
        ("我决定搬到\n成都。", "搬到成都", "搬到\n成都"),
        ("We\u00a0use SQ\u00adLite now", "We use SQLite", "We\u00a0use SQ\u00adLite"),
        ("It costs **40** a month", "costs 40 a month", "costs **40** a month"),
    ],
)
def test_differences_of_form_are_set_aside(memory, text, quote, stored):
    report = propose(memory, text, [node("idea:x", quote, quote)], accept="all")
    assert report.refused == ()
    assert lookup.show(store_of(memory), "idea:x").quotes[0].excerpt == stored


@pytest.mark.parametrize(
    ("text", "quote", "reason"),
    [
        ("We will not use Redis.", "We will use Redis", "excerpt_not_in_source"),
        ("We will ~~not~~ use Redis.", "We will use Redis", "excerpt_not_in_source"),
        ("The plan is unsafe for us.", "safe for us", "excerpt_not_in_source"),
        ("I think we can't go.", "I think we can", "excerpt_not_in_source"),
        ("The part costs 3.50 now.", "The part costs 3", "excerpt_not_in_source"),
        ("We write in C++ here.", "We write in C", "excerpt_not_in_source"),
        ("The area is 2*3 metres.", "area is 23 metres", "excerpt_not_in_source"),
        ("Set max_rows to ten.", "Set maxrows to ten", "excerpt_not_in_source"),
        ("Nous allons au café", "Nous allons au cafe", "excerpt_not_in_source"),
        ("Fixed the login timeout.", "e", "excerpt_too_short"),
        ("Fixed the login timeout.", "the login", "excerpt_too_short"),
        ("我决定搬到成都。", "决定", "excerpt_too_short"),
        ("Fixed the login timeout.", " ", "no_excerpt"),
        ("Fixed the login timeout.", None, "no_excerpt"),
        (
            "Open <private>the secret plan here</private>",
            "the secret plan",
            "excerpt_not_in_source",
        ),
    ],
)
def test_refused_under_any_flag(memory, text, quote, reason):
    report = propose(memory, text, [node("idea:x", "A claim", quote, "low")], accept="all")
    assert [(r.id, r.reason) for r in report.refused] == [("idea:x", reason)]
    assert lookup.nodes(store_of(memory), "idea") == []


def test_a_refusal_offers_the_nearest_sentence(memory):
    text = "Buy lentils. We chose slate for the roof. It rained."
    report = propose(memory, text, [node("decision:x", "Slate", "We picked slate for the roof")])
    assert report.refused[0].hint == "We chose slate for the roof."


def test_a_short_quote_may_name_its_node(memory):
    text = unicodedata.normalize("NFD", "Meet at the café.")
    assert propose(memory, text, [node("topic:café", "Café", "café")], accept="high").pending == 0
    assert lookup.show(store_of(memory), "topic:café").quotes[0].excerpt == "cafe\u0301"


@pytest.mark.parametrize(
    ("text", "label", "quote", "reasons"),
    [
        ("We will not move to Redis.", "Move to Redis", "move to Redis", {"negation_cut"}),
        ("We won't move to Redis.", "Move to Redis", "We won't move to Redis", {"negation_cut"}),
        ("Moving to Redis is not an option.", "Use Redis", "Moving to Redis", {"negation_cut"}),
        ("We will move to Redis.", "Do not move to Redis", "will move to Redis", {"negation_cut"}),
        ("We will not move to Redis.", "Do not use Redis", "will not move to Redis", set()),
        ("We chose SQLite, not Redis.", "Use SQLite", "We chose SQLite", set()),
        ("It is not fast, but we chose SQLite.", "Use SQLite", "we chose SQLite", set()),
        ("Fixed the login.", "Fix shipped in 9f3c2ab", "Fixed the login.", {"unsupported_detail"}),
        ("The budget is 1,200 euros.", "Budget of 1200", "The budget is", set()),
        ("The budget is 1,200 euros.", "Budget of 200", "The budget is", {"unsupported_detail"}),
        ("We ship the app in June.", "Ship in March", "We ship the app", {"unsupported_detail"}),
        ("We hire three bakers.", "Hire 3 bakers", "We hire three bakers", set()),
        ("We chose SQLite instead of Redis for it.", "Use Redis", "Redis for it", {"negation_cut"}),
        ("We chose SQLite instead of Redis for it.", "Use SQLite", "We chose SQLite", set()),
        ("We stopped using Jenkins here.", "Use Jenkins", "using Jenkins here", {"negation_cut"}),
        ("We ~~will adopt Nomad~~ stay.", "Adopt Nomad", "will adopt Nomad", {"negation_cut"}),
        ("## Rejected options\n- Move to AWS", "Move to AWS", "Move to AWS", {"negation_cut"}),
        ("No doubt we will keep the repo.", "Keep the repo", "keep the repo", set()),
        ("We agreed to never deploy on Fridays.", "No Friday deploys", "never deploy on", set()),
        ("We signed with Acme.", "Signed with Globex", "We signed with", {"unsupported_detail"}),
        ("Orchid.\n\nWe signed it.", "Signed for Orchid", "We signed it", set()),
        ("We pay three bakers.", "Pay five bakers", "We pay three", {"unsupported_detail"}),
        ("It ships on 2026-03-04.", "Ship on March 4, 2026", "It ships on", set()),
        ("The cap is $40,000.", "A cap of $40k", "The cap is", set()),
        ("# Ticket 71\n\nWe close it now.", "Close ticket 71", "We close it", set()),
        ("If it passes, we ship the app.", "Ship the app", "we ship the app", {"hedged"}),
        ("Bob thinks we drop Windows.", "Drop Windows", "we drop Windows", {"hedged"}),
        ("User: So hm\nAssistant: Use Go", "Use Go", "hm Assistant: Use Go", {"assistant_said"}),
        ("It was deployed.", "Deploy", "It was deployed", set()),
        ("The delay stands.", "Delayed", "The delay stands", set()),
        ("It is the cafe then.", "The café", "It is the cafe", set()),
        ("Buy some red lentils.", "Move the cache", "some red lentils", {"unrelated"}),
        ("Maybe we move to Redis.", "Move to Redis", "we move to Redis", {"hedged"}),
        ("Should we move to Redis?", "Move to Redis", "we move to Redis", {"hedged"}),
        ("Maybe we move to Redis.", "Maybe move to Redis", "we move to Redis", {"hedged"}),
        ("We ship today; maybe it helps sales.", "Ship today", "We ship today", set()),
        ("I suggest we move to Redis.", "Move to Redis", "we move to Redis", {"hedged"}),
        ("It runs without needing Redis.",
         "It needs Redis", "without needing Redis", {"negation_cut"}),
        ("- Drop 32-bit builds\n  - No objections here.",
         "Drop 32-bit builds", "No objections here", set()),
        ("- Drop 32-bit builds\n  - Not agreed at all.",
         "Drop 32-bit builds", "Not agreed at all", {"unrelated"}),
        ("- Plan\n  - Next is 0.9.\n  - We ship it now.", "Ship 0.9", "We ship it now", set()),
        ("- Plan\n  - Five came.\n  - We pay three.",
         "Pay five", "We pay three", {"unsupported_detail"}),
        ("- Oven\n  - It ships now.\n- Cold room\n  - Late.",
         "The cold room ships", "It ships now", {"unrelated"}),
        ("Al: We ship it.\n\nBo: Hm.\n\nAl: Yes.\n\nBo: So.",
         "Bo will ship", "We ship it", {"unsupported_detail"}),
        ("We use Redis now.\n\nWe use Redis again.", "Use Redis", "We use Redis", {"ambiguous"}),
        (
            "Assistant: The cache is probably corrupt.\nUser: No, it was DNS.",
            "The cache is corrupt",
            "The cache is probably corrupt",
            {"assistant_said", "hedged"},
        ),
    ],
)  # fmt: skip
def test_warnings_keep_a_claim_from_high_confidence(memory, text, label, quote, reasons):
    report = propose(memory, text, [node("decision:x", label, quote)], accept="high")
    assert {warning.reason for warning in report.warned} == reasons
    assert report.pending == bool(reasons)
    review_waiting(graph_of(memory), accept="all")
    assert lookup.show(store_of(memory), "decision:x").node.confidence == (
        "medium" if reasons else "high"
    )


def test_an_idea_that_keeps_its_hedge_has_no_warning(memory):
    text = "We could move to Redis."
    ideas = [node("idea:kept", "Redis is an option", text), node("idea:cut", "We use Redis", text)]
    assert [warning.id for warning in propose(memory, text, ideas).warned] == ["idea:cut"]


def test_a_proposers_own_alias_or_body_proves_nothing(memory):
    nodes = [
        node("decision:sell", "Sell the company", "the", aliases=["the"]),
        node("person:stranger", "A Stranger", "Jenkins", aliases=["Jenkins"]),
        node(
            "idea:lunch", "Lunch", "We had lunch", body="Also fire everyone and sell every office"
        ),
        node("person:jenkins", "Jenkins", "Jenkins"),
    ]
    report = propose(
        memory, "We had lunch in the garden, Jenkins. Thanks, Jenkins.", nodes, accept="high"
    )
    assert [(r.id, r.reason) for r in report.refused] == [("decision:sell", "excerpt_too_short")]
    assert [(w.id, w.reason) for w in report.warned] == [
        ("person:stranger", "unrelated"), ("idea:lunch", "unrelated"),
    ]  # fmt: skip
    assert [person.id for person in lookup.nodes(store_of(memory), "person")] == ["person:jenkins"]


def test_a_relation_that_its_quote_denies_is_warned(memory):
    text = "Orchid will not use Redis."
    nodes = [node("project:orchid", "Orchid", "Orchid"), node("topic:redis", "Redis", "Redis")]
    edges = [edge("project:orchid", kind, "topic:redis", text) for kind in ("DEPENDS_ON", "ABOUT")]
    edges.append(edge("project:orchid", "BLOCKS", "topic:redis", "Orchid"))
    warned = {(w.id.split()[1], w.reason) for w in propose(memory, text, nodes, edges).warned}
    assert warned >= {("DEPENDS_ON", "negation_cut"), ("BLOCKS", "unrelated")}
    assert "ABOUT" not in dict(warned)


@pytest.mark.parametrize(
    "edited", ["\nI doubt we can’t use slate.", "\nNot that we can use slate."]
)
def test_a_quote_does_not_follow_its_words_into_a_denial(memory, edited):
    claim = node("decision:x", "We can", "I doubt we can" if "doubt" in edited else "we can use")
    propose(memory, "I doubt we can use slate.", [claim], accept="all")
    memory.add(write("note.md", edited))
    (quote,) = lookup.show(store_of(memory), "decision:x").quotes
    assert quote.is_gone and quote.line is None


def test_a_line_settles_which_place_is_meant(memory):
    text = "We use Redis now.\n\nWe use Redis again."
    propose(memory, text, [node("decision:x", "Use Redis", "We use Redis", line=3)], accept="high")
    assert lookup.show(store_of(memory), "decision:x").quotes[0].line == 3


def test_edges_need_their_own_quotes(memory):
    text = "Ines fixes the roof.\n\nThe garden needs rain.\n\nInes does not own the roof."
    nodes = [
        node("person:ines", "Ines", "Ines fixes the"),
        node("topic:roof", "Roof", "fixes the roof"),
    ]
    edges = [
        edge("topic:roof", "INVOLVES", "person:ines", "Ines fixes the roof"),
        edge("topic:roof", "SERVES", "person:ines", "Ines loves the roof"),
        edge("topic:roof", "ABOUT", "person:ines", ""),
        edge("topic:roof", "CAUSES", "person:ines", "The garden needs rain"),
        edge("topic:roof", "PART_OF", "person:ines", "own the roof"),
        edge("topic:roof", "LIKES", "person:ines", "Ines fixes the roof"),
        edge("topic:roof", "ABOUT", "person:nobody", "Ines fixes the roof"),
        edge("topic:roof", "MENTIONED_IN", "source:note", "an invented second quote"),
    ]
    report = propose(memory, text, nodes, edges, accept="high")
    assert sorted(r.reason for r in report.refused) == [
        "bad_type", "excerpt_not_in_source", "excerpt_not_in_source", "no_excerpt", "orphan_dst",
    ]  # fmt: skip
    assert [warning.reason for warning in report.warned] == ["unrelated", "negation_cut"]
    assert [link.type for link in lookup.show(store_of(memory), "topic:roof").links] == ["INVOLVES"]


def test_a_node_and_its_mention_share_one_quote(memory):
    nodes = [node("goal:a", "Cycle to work", "cycle to work"), node("goal:b", "Swim daily", "")]
    edges = [
        edge("goal:a", "MENTIONED_IN", "source:note", ""),
        edge("goal:b", "MENTIONED_IN", "source:note", "and swim daily"),
    ]
    report = propose(memory, "I cycle to work and swim daily.", nodes, edges, accept="high")
    assert (report.refused, report.merged.edges) == ((), 2)
    assert lookup.show(store_of(memory), "goal:b").quotes[0].excerpt == "and swim daily"


def test_a_quote_is_checked_against_the_known_wording_too(memory):
    propose(
        memory,
        "We chose slate tiles.",
        [node("decision:roof", "Use slate", "We chose slate")],
        accept="all",
    )
    file = candidates([node("decision:roof", "Buy lentils", "Buy red lentils")])
    report = memory.ingest(write("b.md", "Buy red lentils."), candidates_file=file, accept="high")
    assert ([warning.reason for warning in report.warned], report.pending) == (["unrelated"], 1)


PIECES = st.sampled_from(
    [
        *("we", "Use", "SQLite", "café", "cafe\u0301", "İstanbul", "Straße", "성능", "हिन्दी", "🙂"),
        *("搬到", "成都", "3.5", "it’s", " ", " ", " ", " ", "\n", "\r\n", "\n\n", "\n> ", "\n- "),
        *("**", "_", "`", "[", "](u)", "[[", "]]", ". ", "—", "\\", "Decision: ", "#tag", "\n# "),
    ]
)


@settings(max_examples=80)
@given(st.lists(PIECES, min_size=3, max_size=40), st.data())
def test_a_stored_excerpt_is_always_its_slice_of_the_source(pieces, data):
    cuts = st.lists(st.integers(0, len(pieces)), min_size=2, max_size=2).map(sorted)
    quotes = ["".join(pieces[a:b]).upper() for a, b in data.draw(st.lists(cuts, max_size=6))]
    proposed = [node(f"idea:n{i}", quote.strip() or "x", quote) for i, quote in enumerate(quotes)]
    with tempfile.TemporaryDirectory() as folder:
        note, graph = (
            write(Path(folder, "n.md"), "\ufeff" + "".join(pieces)),
            Path(folder, "g.json"),
        )
        with Memory.open(graph) as memory:
            memory.ingest(note, candidates_file=candidates(proposed), accept="all")
            memory.ingest(note, accept="all")
        for stored in json.loads(graph.read_bytes())["edges"]:
            proof = stored["proof"]
            text = json.loads(Path(f"{graph}.d", "sources", proof["hash"]).read_bytes())["text"]
            assert text[proof["start"] : proof["end"]] == stored["excerpt"] != ""
            assert proof["line"] == text.count("\n", 0, proof["start"]) + 1


def test_fair_claims_draw_no_warning_and_a_short_quote_is_widened(memory):
    lines = {
        "Short specs are more likely to be read": "Short specs are more likely to be read.",
        "Keep the lint an error": "Do not weaken the lint, keep it an error.",
        "Ship must_not_await": "We will ship the must_not_await_lint.",
        "Tech Specs Guide": "[Tech Specs Guide](https://example.org/specs)",
    }
    nodes = [node(f"idea:n{n}", *pair) for n, pair in enumerate(lines.items())]
    nodes.append(node("question:cost", "What does it cost?", "Perf impact?"))
    note = write("n.md", "\n\n".join(lines.values()) + "\n\n- New cache\n  - Perf impact?")
    report = memory.ingest(note, candidates_file=candidates(nodes), dry_run=True)
    assert report.warned == () and report.refused[0].hint == "New cache - Perf impact?"
