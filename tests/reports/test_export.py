import json
import os
from pathlib import Path

import networkx as nx
import pytest
import rdflib
from conftest import HOSTILE, ROOT, graph_file, store_of, write
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from rdflib.compare import isomorphic

from mygraph import Memory
from mygraph.changes.curation.reset import seed
from mygraph.reports.analytics.snapshot import load
from mygraph.reports.export.formats import export
from mygraph.reports.export.rdf_reading import differences

FORMS = {"ttl": "turtle", "jsonld": "json-ld"}
TO_THE_QUOTE = """
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX prov: <http://www.w3.org/ns/prov#>
PREFIX oa: <http://www.w3.org/ns/oa#>
SELECT ?exact ?start ?end ?note WHERE {
    ?claim rdfs:label "Use slate for the roof" ; prov:wasDerivedFrom ?quote .
    ?quote prov:wasQuotedFrom/rdfs:label ?note .
    [] a oa:Annotation ; oa:hasBody ?claim ; oa:hasTarget ?quote .
    ?quote oa:hasSelector [ a oa:TextQuoteSelector ; oa:exact ?exact ] ,
                          [ a oa:TextPositionSelector ; oa:start ?start ; oa:end ?end ] .
}"""


@pytest.mark.parametrize("form", FORMS)
def test_sparql_gets_from_a_claim_to_its_quote(mykg, form):
    text = "# Café 🏠\n\nDecision: use slate for the roof.\n"
    mykg("ingest", write("roof.md", text), "--auto-accept-all")
    assert "Round trip OK" in mykg("export", f"--{form}", "--round-trip").stdout
    graph = rdflib.Graph().parse(mykg.path.with_suffix(f".{form}"), format=FORMS[form])
    ((exact, start, end, note),) = graph.query(TO_THE_QUOTE)
    assert text[int(start) : int(end)] == str(exact) and "use slate" in exact
    assert str(note) == "roof.md"


TEXT = st.text(max_size=8) | st.text('"\\\n\r\t <>#:.%_a', max_size=6) | st.just(HOSTILE)
TIME = st.sampled_from(["2026-01-01", "2026-01-01T00:00:00Z", "2026-01-01T00:00:00+02:00"]) | TEXT
NUMBER = st.integers(-1, 3)
UNKNOWN = st.dictionaries(st.sampled_from(["mood", "extra"]), st.none() | st.integers() | TEXT)


@settings(max_examples=20, phases=[Phase.generate])
@given(st.lists(TEXT, min_size=1, max_size=3, unique=True), st.data())
def test_any_graph_comes_back_whole(tmp_path_factory, ids, data):
    lists, ends = st.lists(TEXT, max_size=3), st.sampled_from(ids)
    shared = {"type": TEXT, "confidence": TEXT, "status": TEXT, "created_at": TIME}
    node = st.fixed_dictionaries({**shared, "label": TEXT, "body": TEXT, "aliases": lists})
    proof = st.fixed_dictionaries({"hash": TEXT, **dict.fromkeys(["start", "end", "line"], NUMBER)})
    edge = st.fixed_dictionaries(
        {**shared, "src": ends, "dst": ends, "excerpt": TEXT, "source_id": ends | TEXT},
        optional={"proof": proof, "derived": st.booleans(), "warnings": lists},
    )
    nodes = {key: data.draw(node) | data.draw(UNKNOWN) for key in ids}
    edges = [fields | data.draw(UNKNOWN) for fields in data.draw(st.lists(edge, max_size=2))]
    content = json.dumps({"nodes": nodes, "edges": edges * 2, **data.draw(UNKNOWN)})
    with Memory.open(write(tmp_path_factory.mktemp("any") / "graph.json", content)) as memory:
        for form in FORMS:
            assert export(store_of(memory), form, round_trip=True).differences == []
        assert len(nx.read_graphml(export(store_of(memory), "graphml").path).edges) == 2 * len(
            edges
        )


def test_a_round_trip_notices_a_changed_word_and_a_lost_field(memory):
    seed(store_of(memory))
    path = export(store_of(memory), "ttl").path
    text = path.read_text().replace('"Mill Bridge"', '"Mill Brook"')
    path.write_text(text.replace(' ;\n    mykg:warning "hedged"', ""))
    lost = differences(store_of(memory).read(load), path, "turtle")
    assert lost[0] == "entity:mill-bridge" and lost[1].startswith(
        "idea:adopt-a-station MENTIONED_IN"
    )


@pytest.mark.parametrize("size", [0, 1100])
def test_an_empty_graph_and_one_written_in_parts(mykg, size):
    graph_file(mykg.path, [f"idea:n{n}" for n in range(size)])
    for form in FORMS:
        assert mykg.json("export", f"--{form}", "--round-trip")["differences"] == []


def test_graphml_has_every_edge_and_keeps_text_as_text(mykg):
    graph_file(mykg.path, ["idea:a ABOUT idea:b", "idea:a SERVES idea:b"], {"idea:a": HOSTILE})
    mykg("export", "--out", "graph.graphml")
    graph = nx.read_graphml("graph.graphml")
    assert graph.nodes["idea:a"]["label"] == HOSTILE.replace("\x1b", "\ufffd")
    assert len({key for *_, key in graph.edges(keys=True)}) == 4
    assert graph.nodes["idea:b"]["pagerank"] > graph.nodes["idea:a"]["pagerank"]


def test_odd_words_for_types_make_valid_rdf(mykg):
    links = [f"%x:a {word} idea:b" for word in ("works_at", "%%.", "日本", "2nd")]
    graph_file(mykg.path, [*links, ("idea:b X %x:a", {"type": "\x02", "derived": True})])
    for form in FORMS:
        assert mykg.json("export", f"--{form}", "--round-trip")["differences"] == []
    assert "word:works_at <" in mykg.path.with_suffix(".ttl").read_text()


def test_turtle_keeps_any_text_in_one_escaped_string(mykg):
    graph_file(mykg.path, ["idea:a"], {"idea:a": 'one\ntwo \x1b \\"'})
    turtle = Path(mykg.json("export", "--ttl")["path"]).read_text()
    assert r'rdfs:label "one\ntwo \u001b \\\""' in turtle


def test_the_sample_is_current(mykg):
    mykg("export", "--graph", ROOT / "examples/demo_graph.json", "--out", "demo.ttl")
    sample = rdflib.Graph().parse(ROOT / "examples/demo_graph.ttl")
    assert isomorphic(sample, rdflib.Graph().parse("demo.ttl"))


@pytest.mark.parametrize(
    "command", ["export --out", "viz --out", "audit --html", "audit --out", "discover --candidates"]
)
def test_nothing_is_written_over_a_graph_a_store_or_a_note(mykg, command):
    note = write("note.md", "Decision: keep this note.")
    mykg("ingest", note, "--auto-accept-all")
    mykg("add", elsewhere := write("journal.rst", "Of another space"), "--space", "other")
    unread = write("today.md", "Not ingested yet")
    odd = write("odd.json", '{"title": "Mine", "nodes": {}}')
    Path("link.ttl").symlink_to(mykg.path)
    os.link(mykg.path, "hard.ttl")
    other = graph_file("other.jsonld", ["idea:a"])
    graphs = mykg.path, "link.ttl", "hard.ttl", mykg.sidecar / "journal.jsonl", other, odd
    for target in (*graphs, note, elsewhere, unread):
        before = Path(target).read_bytes()
        assert str(target) in mykg(*command.split(), target, status=2).stderr
        assert Path(target).read_bytes() == before
    assert "folder does not exist" in mykg(*command.split(), "no/such.ttl", status=1).stderr


def test_the_default_name_avoids_the_graph_and_the_store(mykg):
    graph = graph_file("mygraph.jsonld", ["idea:a"])
    assert Path(mykg.json("export", "--graph", graph)["path"]).name == "mygraph.export.jsonld"
    mykg("seed", "--space", "demo")
    for _ in range(2):
        path = mykg.json("export", "--space", "demo")["path"]
        assert path == str(mykg.path.with_name("graph.demo.jsonld"))
    mykg("export", "--ttl", "--jsonld", status=2)
    mykg("export", "--ttl", "--out", "graph.graphml", status=2)
    mykg("export", "--graphml", "--round-trip", status=2)


def test_only_the_round_trip_needs_the_rdf_extra(mykg):
    graph_file(mykg.path, ["idea:a"])
    write("hide/sitecustomize.py", "import sys; sys.modules['rdflib'] = None")
    mykg("export", env={"PYTHONPATH": "hide"})
    (line,) = mykg(
        "export", "--round-trip", status=1, env={"PYTHONPATH": "hide"}
    ).stderr.splitlines()
    assert '".[rdf]"' in line
