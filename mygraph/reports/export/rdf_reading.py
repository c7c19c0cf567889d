"""Read our own RDF back, with rdflib."""

import json
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from rdflib import Graph, Literal, Namespace, URIRef
from rdflib.namespace import PROV, RDF
from rdflib.term import Node as Term

from mygraph.core.records import SHARED_NAMES, Edge, Json, Node
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.export import rdf
from mygraph.store.disk import encode

MYKG, OA = Namespace(rdf.PREFIXES["mykg"]), Namespace(rdf.PREFIXES["oa"])
GRAPH = URIRef(rdf.GRAPH)


def differences(snapshot: Snapshot, path: Path, syntax: str) -> list[str]:
    """The records that the file lacks, alters or adds, compared field by field."""
    with path.open("rb") as file:
        graph = Graph().parse(file, format=syntax)
    ours, theirs = _records(snapshot), _records(read_back(graph))
    return sorted({name for name, _ in (ours - theirs) + (theirs - ours)})


def _records(snapshot: Snapshot) -> Counter[tuple[str, bytes]]:
    records = Counter((node.id, encode(node.to_json())) for node in snapshot.nodes.values())
    records.update((edge.name, encode(edge.to_json())) for edge in snapshot.edges)
    records["the graph's own fields", encode(snapshot.fields)] += 1
    return records


def read_back(graph: Graph) -> Snapshot:
    """The nodes and edges in RDF that we wrote."""
    nodes = [
        Node.from_json(_fields(graph, subject, rdf.NODE_FIELDS))
        for subject in graph.subjects(RDF.type, PROV.Entity)
        if subject.startswith(rdf.NODE)  # type: ignore[attr-defined]
    ]
    edges = [_edge(graph, statement) for statement in graph.subjects(RDF.type, RDF.Statement)]
    return Snapshot({node.id: node for node in nodes}, edges, _fields(graph, GRAPH, {}))


def _edge(graph: Graph, statement: Term) -> Edge:
    words = graph.value(statement, PROV.wasDerivedFrom)
    data = _fields(graph, statement, rdf.EDGE_FIELDS) | {
        "src": _id(graph.value(statement, RDF.subject)),
        "dst": _id(graph.value(statement, RDF.object)),
        "source_id": _id(graph.value(words, OA.hasSource)),
    }
    for selector in graph.objects(words, OA.hasSelector):
        if (selector, RDF.type, OA.TextQuoteSelector) in graph:
            data["excerpt"] = str(graph.value(selector, OA.exact))
        elif words:
            span = _fields(graph, selector, {"start": "oa:start", "end": "oa:end"})
            data["proof"] = _fields(graph, words, rdf.PROOF_FIELDS) | span
    return Edge.from_json(data)


def _id(iri: Term | None) -> str:
    return unquote(str(iri or "").removeprefix(rdf.NODE))


def _fields(graph: Graph, subject: Term, properties: Mapping[str, str]) -> Json:
    data: Json = {}
    for name, predicate in properties.items():
        values = [
            value.value if isinstance(value.value, int) else str(value)
            for value in graph.objects(subject, _iri(predicate))
            if isinstance(value, Literal)
        ]
        if values or name not in SHARED_NAMES:
            data[name] = sorted(values) if name in rdf.LISTS else next(iter(values), "")
    return {**data, **json.loads(str(graph.value(subject, MYKG.extra) or "{}"))}


@cache
def _iri(prefixed: str) -> URIRef:
    prefix, _, name = prefixed.partition(":")
    return URIRef(rdf.PREFIXES[prefix] + name)
