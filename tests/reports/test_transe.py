import json
import random
from itertools import combinations

from conftest import graph_file, store_of, write

from mygraph.reports.probes import run_discover

KINDS = {"INVOLVES": "person", "ABOUT": "topic", "SERVES": "goal"}


def teams(kinds=KINDS):
    """Each decision links to most of its team's claims. No link's ends share a neighbour."""
    rng = random.Random(1)
    return [
        f"decision:{team}-{n} {relation} {kind}:{team}-{other}"
        for team in range(6)
        for n in range(10)
        for relation, kind in kinds.items()
        for other in rng.sample(range(3), 2)
    ]


def ends(proposals):
    return [(p["src"], p["dst"]) for p in proposals]


def test_transe_proposes_typed_links_where_it_wins(mykg):
    graph_file(mykg.path, teams())
    found = mykg.json("discover")
    trial, proposals = found["link_prediction"], found["transe_candidates"]
    assert (trial["method"], trial["claims"], trial["hidden"]) == ("transe", 114, 72)
    assert trial["transe"]["mrr"] > 0.25 > 0.05 > trial["adamic_adar"]["mrr"]
    assert len(proposals) == 10
    for p in proposals:
        kind, team = KINDS[p["type"]], p["src"].removeprefix("decision:")[0]
        assert p["dst"].startswith(f"{kind}:{team}-")
        assert f"{p['src']} {p['type']} {p['dst']}" not in teams()
    assert "TransE won." in mykg("discover", "--all").stdout

    write("two.json", json.dumps({"proposals": proposals[:2]}))
    mykg("review", "two.json", "--auto-accept-all")
    assert {*ends(e for e in mykg.graph()["edges"] if e.get("derived"))} == {*ends(proposals[:2])}
    assert ends(mykg.json("discover")["transe_candidates"])[:8] == ends(proposals[2:])


def test_a_guess_never_answers_a_question(mykg, memory):
    graph_file(mykg.path, teams({"ANSWERS": "question", "FUNDS": "goal", "SUPERSEDES": "idea"}))
    assert {p.type for p in run_discover(store_of(memory)).transe_candidates} == {"RELATES_TO"}


def test_adamic_adar_keeps_a_graph_of_triangles(mykg):
    rng = random.Random(1)
    pairs = [pair for _ in range(40) for pair in combinations(rng.sample(range(120), 5), 2)]
    graph_file(mykg.path, [f"idea:{a} RELATES_TO idea:{b}" for a, b in pairs])
    found = mykg.json("discover")
    trial = found["link_prediction"]
    assert (trial["method"], found["transe_candidates"]) == ("adamic_adar", [])
    assert trial["adamic_adar"]["mrr"] > trial["transe"]["mrr"] > 0.1
    assert f"on {trial['hidden']} hidden links: MRR" in mykg("discover", "--all").stdout


def test_a_small_graph_gets_no_trial(mykg):
    graph_file(mykg.path, ["idea:a ABOUT topic:t"])
    assert mykg.json("discover")["link_prediction"]["transe"] is None
    assert "TransE was not tried" in mykg("discover", "--all").stdout
