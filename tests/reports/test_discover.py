import json
import math
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest
from conftest import ROOT, candidates, graph_file, store_of, write

from mygraph import MykgError
from mygraph.changes.curation.reset import seed
from mygraph.core.change import Op


def pairs(proposals):
    return [(p["src"], p["dst"], p["score"]) for p in proposals]


def test_link_prediction_is_networkx_adamic_adar(mykg):
    graph = nx.relabel_nodes(nx.gnm_random_graph(60, 200, seed=3), lambda n: f"idea:n{n:02}")
    graph_file(mykg.path, [f"{a} RELATES_TO {b}" for a, b in graph.edges])
    expected = sorted(
        (-round(score, 6), *sorted(ends))
        for *ends, score in nx.adamic_adar_index(graph)
        if score >= 1 and len(nx.common_neighbors(graph, *ends)) > 1
    )
    found = mykg.json("discover", "--limit", 40)["related_candidates"]
    assert pairs(found) == [(a, b, -score) for score, a, b in expected[:40]]
    first = found[0]
    assert set(first["evidence_sources"]) == nx.common_neighbors(graph, first["src"], first["dst"])
    assert {first["src"], first["dst"]} < {quote["claim"] for quote in first["quotes"]}


def test_goal_alignment_skips_what_already_leads_to_the_goal(mykg):
    links = ["goal:g ABOUT topic:t", "idea:near ABOUT topic:t", "idea:routed ABOUT topic:t"]
    links += ["idea:routed ABOUT project:p", "project:p SERVES goal:g", "goal:chore ABOUT topic:t"]
    graph_file(mykg.path, links, **{"goal:chore": {"tags": ["task"]}})
    found = mykg.json("discover")["serves_candidates"]
    assert pairs(found) == [("idea:near", "goal:g", pytest.approx(1 / math.log(4), abs=1e-6))]


def test_co_mentions_corroboration_staleness_and_question_debt(mykg):
    said = {
        "old": ["idea:a", "idea:b", "idea:c", "question:open", "question:done", "idea:forgotten"],
        "new": ["idea:a", "idea:b", "idea:c", "decision:d"],
    }
    dates = {"source:old": {"date": "2025-01-01"}, "source:new": {"date": "2025-03-02"}}
    links = ["idea:a ABOUT idea:c", "decision:d ABOUT question:done"]
    graph_file(mykg.path, [*links, *said["old"]], said=said, **dates)
    found = mykg.json("discover")
    assert pairs(found["co_mentions"]) == [("idea:a", "idea:b", 2), ("idea:b", "idea:c", 2)]
    assert {q["excerpt"] for q in found["co_mentions"][0]["quotes"]} == {
        f"{note} says {claim}" for note in said for claim in "ab"
    }
    assert found["corroboration"]["source_count_distribution"] == {"1": 4, "2": 3}
    stale = {row["id"]: row["days_stale"] for row in found["staleness_radar"]["stale"]}
    assert stale == {"idea:forgotten": 60, "question:open": 60}, "by the notes' own dates"
    debt = found["question_debt"]
    assert [(row["id"], row["age_days"]) for row in debt["open"]] == [("question:open", 60)]
    assert debt["answers_detected"] == [
        {"src": "decision:d", "dst": "question:done", "type": "ANSWERS"}
    ]
    stricter = mykg.json("discover", "--stale-days", 61, "--min-co-sources", 3)
    assert stricter["co_mentions"] == stricter["staleness_radar"]["stale"] == []


def test_tensions(mykg):
    links = ["idea:doubt CHALLENGES decision:d", "decision:d SUPPORTED_BY finding:f"]
    links += ["idea:cost CHALLENGES goal:g", "project:p SERVES goal:g", "idea:cost SERVES goal:g"]
    graph_file(mykg.path, [*links, "idea:doubt CHALLENGES idea:unsupported"])
    found = mykg.json("discover")["tensions"]
    assert pairs(found) == [("idea:doubt", "decision:d", 2), ("idea:cost", "project:p", 1)]
    assert [quote["excerpt"] for quote in found[0]["quotes"][:2]] == links[:2]


def test_bridges_show_once_the_hub_is_gone(mykg):
    camps = [[f"idea:{camp}{n}" for n in range(5)] for camp in "ab"]
    links = [f"{a} RELATES_TO {b}" for camp in camps for a, b in nx.complete_graph(camp).edges]
    others = [f"idea:leaf{n}" for n in range(6)]
    links += [f"person:me HAS_IDEA {idea}" for idea in (*camps[0], *camps[1], *others)]
    graph_file(mykg.path, [*links, "idea:a0 CAUSES idea:b0"])
    found = mykg.json("discover")["bridges"]
    assert (found["spine_removed"], found["communities"]) == (["person:me"], 2)
    assert [(e["src"], e["edge_type"], e["dst"]) for e in found["bridge_edges"]] == [
        ("idea:a0", "CAUSES", "idea:b0")
    ]
    assert [row["id"] for row in found["bridge_nodes"]] == ["idea:a0", "idea:b0"]


def test_duplicates_are_alike_in_words_and_in_meaning(mykg):
    same = [
        ("topic", "Postgres", "PostgreSQL"),
        ("entity", "Open AI", "OpenAI"),
        ("decision", "Store the invoices in a bucket", "Store invoices in the bucket"),
        ("topic", "東京の家賃", "東京の 家賃"),
    ]
    different = [
        ("decision", "Ship the mobile client", "Do not ship the mobile client"),
        ("goal", "Reach 100 paying teams", "Reach 500 paying teams"),
        ("decision", "Pick slate over thatch", "Pick thatch over slate"),
        ("topic", "C++", "C#"),
        ("topic", "Remote", "Remotive"),
        ("reference", "Conventional Commits", "Conventional Comments"),
        ("person", "Ana Lima", "Ana Costa"),
    ]
    labels = {
        f"{kind}:n{row}-{side}": label
        for row, (kind, *both) in enumerate(same + different)
        for side, label in enumerate(both)
    }
    graph_file(mykg.path, [], labels)
    found = {
        frozenset((p["src_label"], p["dst_label"])) for p in mykg.json("discover")["duplicates"]
    }
    assert found == {frozenset(both) for _, *both in same}


def test_a_hub_and_long_sources_do_not_hide_the_best_pairs(mykg):
    leaves = [f"idea:n{n}" for n in range(3000)]
    links = [f"{leaf} ABOUT topic:hub" for leaf in leaves]
    best = ["idea:n2998", "idea:n2999"]
    links += [f"{idea} ABOUT topic:{topic}" for idea in best for topic in "xy"]
    graph_file(mykg.path, links, said={"one": leaves, "two": leaves, "three": best})
    found = mykg.json("discover")
    assert pairs(found["co_mentions"])[0] == (*best, 3)
    score = pytest.approx(2 / math.log(2) + 1 / math.log(3000), abs=1e-6)
    assert pairs(found["related_candidates"])[0] == (*best, score)
    assert "64 best connected" in found["methods"]["pairs"]


def test_the_sample_is_current(mykg):
    found = mykg.json("discover", "--limit", 3, "--graph", ROOT / "examples/demo_graph.json")
    assert found == json.loads((ROOT / "examples/demo_discovery.json").read_text())


@pytest.fixture
def proposals(mykg):
    mykg("seed")
    before = mykg.path.read_bytes()
    mykg("discover", "--candidates", "links.json")
    assert mykg.path.read_bytes() == before and mykg.json("summary")["inbox"] == 0
    return json.loads(Path("links.json").read_text())["proposals"]


def derived(mykg):
    return [edge for edge in mykg.graph()["edges"] if edge.get("derived")]


def review(mykg, *rows):
    write("edited.json", json.dumps({"schema_version": 1, "proposals": rows}))
    return mykg.json("review", "edited.json", "--auto-accept-all")


def test_promoted_links_are_derived_cited_and_never_high(mykg, proposals):
    audit, context = mykg.json("audit"), mykg.json("context")["sections"]
    assert mykg.json("review", "links.json", "--auto-accept-high")["pending"] == len(proposals)
    assert mykg.json("review", "--auto-accept-all")["accepted"] == len(proposals)
    edges = derived(mykg)
    assert {(e["src"], e["type"], e["dst"], e["excerpt"], e["rationale"]) for e in edges} == {
        (p["src"], p["type"], p["dst"], quote["excerpt"], p["rationale"])
        for p in proposals
        for quote in p["quotes"]
    }
    assert {(edge["confidence"], edge["evidence"]) for edge in edges} == {("medium", "verified")}
    assert mykg.json("check")["problems"] == []
    assert "TENSION_WITH (derived)" in mykg("show", "idea:spiders").stdout
    after = mykg.json("audit")
    assert after["centrality"] == audit["centrality"], "a guess does not feed the next"
    assert after["summary"] == audit["summary"]
    assert "mykg:TENSION_WITH <" not in Path(mykg.json("export", "--ttl")["path"]).read_text()
    assert mykg.json("context")["sections"] == context
    again = mykg.json("review", "links.json", "--auto-accept-all")
    assert (again["known"], again["change"]) == (len(proposals), None)
    assert mykg.json("discover")["tensions"] == []
    mykg("undo")
    assert derived(mykg) == []


def test_a_rejected_link_is_not_proposed_again_and_one_can_be_edited(mykg, proposals):
    script = write(
        "editor.py",
        "import sys, pathlib; p = pathlib.Path(sys.argv[1])\n"
        "p.write_text(p.read_text().replace('TENSION_WITH', 'BLOCKS').replace('medium', 'high'))",
    )
    env = {"EDITOR": shlex.join([sys.executable, str(script)])}
    shown = mykg("review", "links.json", answers="r\ne\na\nq\n", env=env).stdout
    assert "derived link" in shown and "No note states this link" in shown
    assert {(e["type"], e["confidence"]) for e in derived(mykg)} == {("BLOCKS", "medium")}
    assert pairs(mykg.json("discover")["tensions"]) == pairs(proposals[2:5])
    assert mykg.json("review", "links.json", answers="q\n")["rejected_before"] == 2


def test_a_proposal_cannot_bring_its_own_evidence(mykg, proposals):
    good = proposals[0]
    anothers = mykg.json("show", "goal:train-volunteers")["quotes"][0]
    bad = {
        "quote_not_held": {"quotes": [{**good["quotes"][0], "excerpt": "words nobody wrote"}]},
        "no_excerpt": {"quotes": []},
        "orphan_dst": {"dst": "idea:missing"},
        "bad_endpoint": {"dst": good["src"]},
        "bad_type": {"type": "MENTIONED_IN"},
        "bad_field": {"quotes": "none"},
    }
    rows = [good | change for change in bad.values()] + [good | {"quotes": [anothers]}]
    result = review(mykg, *rows, good | {"confidence": "high"})
    assert sorted(r["reason"] for r in result["refused"]) == sorted([*bad, "quote_not_held"])
    assert result["accepted"] == 1 and {e["confidence"] for e in derived(mykg)} == {"medium"}


def test_links_derived_from_an_adopted_graph_stay_unverified_until_the_note_is_added(mykg):
    graph_file(mykg.path, ["idea:rye", "idea:spelt"])
    # As knowledge-worker writes one: with no quotes.
    review(mykg, {"src": "idea:rye", "dst": "idea:spelt", "type": "RELATES_TO", "score": 1.0})
    assert [edge["evidence"] for edge in derived(mykg)] == ["unverified"] * 2
    mykg("add", write("note.md", "This note says rye. This note says spelt."))
    assert [edge["evidence"] for edge in derived(mykg)] == ["verified"] * 2


def test_the_door_checks_derived_edges_too(memory):
    seed(store_of(memory))
    real = store_of(memory).read(lambda graph: graph.mentions("idea:phone-tree")[0])
    link = replace(real, dst="topic:trust", type="RELATES_TO", derived=True)
    invented = replace(link, confidence="low", evidence="unverified", excerpt="made up")
    for edge, cause in ((link, "high confidence"), (invented, "no evidence")):
        with pytest.raises(MykgError, match=cause):
            store_of(memory).commit("test", lambda _, edge=edge: [Op.put(edge)])


def test_each_kind_of_file_is_sent_to_its_own_command(mykg, proposals):
    note = write("note.md", "Text")
    assert "mykg review" in mykg("ingest", note, "--candidates-file", "links.json", status=1).stderr
    assert "--candidates-file" in mykg("review", candidates(), status=1).stderr
    assert "list.json: it has no" in mykg("review", write("list.json", "[]"), status=1).stderr
    assert "missing.json" in mykg("review", "missing.json", status=1).stderr


def test_a_waiting_link_survives_its_quotes_being_respelled(mykg):
    graph_file(mykg.path, ["idea:rye", "idea:spelt"])
    link = {"src": "idea:rye", "dst": "idea:spelt", "type": "RELATES_TO"}
    mykg("review", write("links.json", json.dumps({"proposals": [link]})), answers="q\n")
    mykg("add", write("note.md", "Note says Rye. Note says Spelt."))
    assert mykg.json("review", answers="a\n")["accepted"] == 1
    assert {edge["excerpt"] for edge in derived(mykg)} == {"Note says Rye", "Note says Spelt"}


def test_a_guess_cannot_close_a_question_or_retire_a_claim(mykg, proposals):
    ends = {"src": "decision:repair-manual", "dst": "question:who-maintains"}
    result = review(mykg, *({**ends, "type": t} for t in ("ANSWERS", "SUPERSEDES", "ABOUT")))
    assert [refusal["reason"] for refusal in result["refused"]] == ["bad_type"] * 2
    assert mykg.json("discover")["question_debt"]["open"][0]["id"] == ends["dst"]
    assert "Who maintains" in mykg("context").stdout


def test_many_pairs_that_fail_a_later_test_do_not_crowd_out_one_that_passes(mykg):
    links = [f"idea:i{n} SERVES project:p{n}" for n in range(1200)]
    links += [f"project:p{n} SERVES goal:g{n}" for n in range(1200)]
    members = ["idea:x", "goal:y", "person:a", "person:b", "person:c"]
    links += [f"{member} ABOUT topic:{topic}" for member in members for topic in "st"]
    labels = {f"event:e{n}": f"Weekly planning meeting {n}" for n in range(60)}
    labels |= {"idea:x": "Bake rye loaves on cold Mondays", "idea:z": "Bake rye loaves on Mondays"}
    graph_file(mykg.path, links, labels)
    found = mykg.json("discover", "--limit", 20)
    assert [p[:2] for p in pairs(found["serves_candidates"])] == [("idea:x", "goal:y")]
    assert ("goal:y", "idea:x") in [p[:2] for p in pairs(found["related_candidates"])]
    assert [p[:2] for p in pairs(found["duplicates"])] == [("idea:z", "idea:x")]


def test_a_topic_that_everything_is_about_suggests_nothing(mykg):
    links = [f"{kind}:n{n} ABOUT topic:all" for kind in ("idea", "goal") for n in range(15)]
    graph_file(mykg.path, [*links, "idea:n1 ABOUT topic:t", "idea:n2 ABOUT topic:t"])
    found = mykg.json("discover")
    assert found["serves_candidates"] == []
    assert [p[:2] for p in pairs(found["related_candidates"])] == [("idea:n1", "idea:n2")]


def test_what_is_retracted_or_superseded_does_not_count(mykg):
    links = ["decision:old ANSWERS question:open", "question:gone ABOUT decision:old"]
    retired = {"decision:old": {"status": "retracted"}, "question:gone": {"status": "superseded"}}
    graph_file(mykg.path, links, **retired)
    assert [q["id"] for q in mykg.json("discover")["question_debt"]["open"]] == ["question:open"]
    assert [r["id"] for r in mykg.json("audit")["centrality"]["pagerank"]] == ["question:open"]
