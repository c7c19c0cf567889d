import json
import os
import random
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from conftest import HOSTILE, graph_file, write

from mygraph.core.records import Edge
from mygraph.reports.analytics import centrality, communities
from mygraph.reports.analytics.network import SMALL, Network


def network_of(graph):
    edges = [Edge(f"{a:06}", f"{b:06}", "RELATES_TO") for a, b in graph.edges if a != b]
    return Network.of((f"{n:06}" for n in graph), edges)


def in_order(scores):
    return [scores[n] for n in sorted(scores)]


def ids(rows):
    return [row["id"] for row in rows]


@pytest.mark.parametrize("size", [SMALL, SMALL + 1, 400])
def test_both_methods_agree_with_networkx(size):
    # Sparse enough to have dead ends, lone nodes and several parts.
    graph = nx.gnm_random_graph(size, int(size * 1.7), seed=size, directed=True)
    network, plain = network_of(graph), graph.to_undirected()
    assert nx.number_connected_components(plain) > 1
    reference = nx.pagerank(graph, tol=1e-14, max_iter=500)
    assert centrality.pagerank(network) == pytest.approx(in_order(reference), abs=1e-10)
    assert centrality.core_numbers(network).tolist() == in_order(nx.core_number(plain))
    scores, method = centrality.betweenness(network)
    assert scores == pytest.approx(in_order(nx.betweenness_centrality(plain)), abs=1e-12)
    assert method.startswith("exact") and ("sparse" in method) == (size > SMALL)


def test_sampled_betweenness_is_close_to_the_exact_one(monkeypatch):
    network = network_of(nx.barabasi_albert_graph(centrality.UNSAMPLED + 500, 3, seed=1))
    sampled, method = centrality.betweenness(network)
    assert "sample of 256 of the 3,500" in method
    monkeypatch.setattr(centrality, "UNSAMPLED", 10**6)
    exact, _ = centrality.betweenness(network)
    assert len(set(np.argsort(-sampled)[:25]) & set(np.argsort(-exact)[:25])) >= 21
    assert sampled.sum() == pytest.approx(exact.sum(), rel=0.03)


def test_a_long_chain_says_that_its_paths_were_cut():
    scores, method = centrality.betweenness(network_of(nx.path_graph(400)))
    assert "at most 40 steps" in method and scores[200] > scores[3] > scores[0] == 0


@pytest.mark.parametrize("has_extra", [True, False])
def test_large_communities_are_nearly_as_good_as_networkx_finds(has_extra, monkeypatch, caplog):
    graph = nx.planted_partition_graph(40, 80, 0.15, 0.0003, seed=1)
    if not has_extra:
        monkeypatch.setattr(communities, "find_spec", lambda _: None)
    found, method = communities.communities(network_of(graph))
    reference = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=1))
    assert nx.community.modularity(graph, found) > reference - (0.01 if has_extra else 0.05)
    assert ("sparse" in method) == has_extra == ('".[large]"' not in caplog.text)
    assert communities.communities(network_of(graph))[0] == found


def two_camps(path):
    links = [
        f"{a} RELATES_TO {b}"
        for camp in ("bread", "bikes")
        for a, b in nx.complete_graph([f"topic:{camp}", *(f"idea:{camp}{n}" for n in "123")]).edges
    ]
    links += ["person:ana INVOLVES topic:bread", "person:ana INVOLVES topic:bikes", "goal:alone"]
    return graph_file(path, links)


def test_it_ranks_real_relations_and_names_communities(mykg):
    two_camps(mykg.path)
    audit = mykg.json("audit")
    assert ids(audit["ranked"]["bridge_ideas"]) == ["person:ana", "topic:bikes", "topic:bread"]
    assert audit["stats"]["max_core_number"] == 3 and audit["stats"]["semantic_components"] == 2
    assert [c["name"] for c in audit["communities"]] in (
        ["bikes", "bread", "Unlinked"],
        ["bread", "bikes", "Unlinked"],
    )
    attractor, generator = (audit["ranked"][f"idea_{k}s"][0] for k in ("attractor", "generator"))
    assert (attractor["id"], attractor["inbound_edge_types"]) == ("idea:bikes3", {"RELATES_TO": 3})
    assert (generator["id"], generator["in_degree"], generator["score"]) == ("idea:bikes1", 1, 1)
    assert audit["ranked"]["proof_trail"][0]["provenance"][0]["excerpt"] == "note says bikes3"

    capped = mykg.json("audit", "--max-communities", 2, "--max-items", 1)
    assert [(c["size"], c["is_rest"]) for c in capped["communities"]] == [(5, False), (5, True)]
    assert {len(rows) for rows in capped["centrality"].values()} == {1}


def test_the_result_depends_on_neither_file_order_nor_hash_seed(mykg):
    graph, results = nx.barabasi_albert_graph(centrality.UNSAMPLED + 100, 2, seed=1), []
    for seed in (1, 2):
        links = [f"idea:n{a} RELATES_TO idea:n{b}" for a, b in graph.edges]
        random.Random(seed).shuffle(links)
        graph_file(mykg.path, links)
        env = {"PYTHONHASHSEED": str(seed)}
        results.append([mykg.json("audit", env=env) | {"generated_at": ""}])
        results[-1].append(mykg.json("discover", env=env))
    assert results[0] == results[1]


def test_weak_claims_come_worst_first_and_evidence_is_counted_by_kind(mykg):
    links = [
        ("idea:low ABOUT idea:medium", {"confidence": "medium", "evidence": "asserted"}),
        ("idea:low SERVES goal:firm", {"confidence": "low"}),
        ("idea:low SERVES goal:firm", {"excerpt": "a second, firm quote"}),
        ("goal:firm ABOUT idea:orphan", {"source_id": "", "excerpt": ""}),
    ]
    said = {"note": ["idea:low", "idea:medium", "goal:firm"]}
    levels = {f"idea:{level}": {"confidence": level} for level in ("low", "medium")}
    graph_file(mykg.path, links, said=said, **levels)
    mykg("add", write("note.md", "The note says firm things."))
    audit = mykg.json("audit")
    queue = audit["ranked"]["weak_claim_queue"]
    assert [(row["kind"], row.get("id") or row["type"]) for row in queue] == [
        ("missing_node_provenance", "idea:orphan"),
        ("missing_edge_source_id", "ABOUT"),
        ("node_confidence", "idea:low"),
        ("node_confidence", "idea:medium"),
        ("edge_confidence", "ABOUT"),
    ]
    assert all(row["prompt"] and "verify" in row["review_options"] for row in queue)
    assert mykg.graph()["edges"][queue[-1]["index"]]["evidence"] == "asserted"
    coverage = audit["provenance_coverage"]
    assert coverage["nodes_by_evidence"] == {
        "verified": 1,
        "asserted": 0,
        "unverified": 2,
        "none": 1,
    }
    assert coverage["edges_by_evidence"] == {
        "verified": 1,
        "asserted": 1,
        "unverified": 4,
        "none": 1,
    }
    assert (coverage["node_coverage"], ids(coverage["missing_nodes"])) == (0.75, ["idea:orphan"])


ODD = {
    "empty": (None, "no accepted claims yet"),
    "only a source": ([], "no accepted claims yet"),
    "one node": (["idea:a"], "1 claim from 1 source."),
    "a loop": (["idea:a RELATES_TO idea:a"], "Of the claims, 1 has no link"),
    "two parts": (["idea:a ABOUT topic:b", "idea:c ABOUT topic:d"], "2 claims and 2 names"),
    "many, unlinked": ([f"idea:n{n}" for n in range(SMALL + 1)], "Of the claims, 151 have no link"),
}


@pytest.mark.parametrize(("links", "says"), ODD.values(), ids=ODD)
def test_odd_graphs_give_a_sensible_report(mykg, links, says):
    if links is not None:
        graph_file(mykg.path, links)
    assert says in mykg("audit", "--html", "report.html").stdout
    assert says in Path("report.html").read_text()
    assert "NaN" not in mykg("audit", "--out", "-").stdout
    assert mykg.json("discover", "--min-co-sources", 2)["related_candidates"] == []


def test_labels_cannot_drive_the_terminal(mykg):
    links = ["idea:a CHALLENGES idea:b", "idea:b SUPPORTED_BY idea:c", "question:d"]
    ids = ("idea:a", "idea:b", "idea:c", "question:d")
    graph_file(mykg.path, links, {key: f"\x1b[2J{HOSTILE} {key}" for key in ids})
    for command in ("audit", "discover"):
        shown = mykg(command).stdout
        assert "SCRIPT" in shown and "\x1b" not in shown


def test_a_bare_html_flag_writes_into_the_store_and_opens_it(mykg, tmp_path):
    opened = tmp_path / "opened"
    browser = write(tmp_path / "browser", f'#!/bin/sh\necho "$1" >> {opened}\n')
    browser.chmod(0o700)
    env = {"BROWSER": str(browser), "TMPDIR": str(tmp_path)}
    two_camps(mykg.path)
    mykg("audit", "--html", env=env)
    assert list(mykg.path.parent.iterdir()) == [mykg.path], "a bare file gets nothing beside it"

    mykg("index")
    journal = (mykg.sidecar / "journal.jsonl").read_bytes()
    mykg("audit", "--html", "--max-items", 3, env=env)
    mykg("viz", env=env)
    for quiet in (["audit", "--html", "--no-open"], ["viz", "--no-open"], ["audit"], ["discover"]):
        mykg(*quiet, env=env)
    pages = [(mykg.sidecar / name).as_uri() for name in ("audit.html", "viz.html")]
    assert opened.read_text().split()[1:] == pages
    assert os.listdir() == [] and (mykg.sidecar / "journal.jsonl").read_bytes() == journal  # noqa: PTH208

    mykg("audit", "--out", "a.json", "--html", "a.html", env=env)
    assert json.loads(Path("a.json").read_text())["schema_version"] == "memory-audit/v1"
    assert len(opened.read_text().split()) == 3
    mykg("audit", "--out", "a.html", "--html", "a.html", status=2)
