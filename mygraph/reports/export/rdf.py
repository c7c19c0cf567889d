"""The graph as RDF, with its evidence in PROV-O and Web Annotation terms, and reading that back.

SPEC.md has the model.
"""

import gc
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote, unquote

from rdflib import BNode, Graph, Literal, Namespace, URIRef
from rdflib.namespace import DCTERMS, PROV, RDF, RDFS, SKOS, XSD
from rdflib.term import Node as Term

from mygraph.core.change import FORMAT
from mygraph.core.ids import digest
from mygraph.core.records import SHARED_NAMES, Edge, Json, Node, parse_time
from mygraph.core.vocabulary import EVIDENCE_TYPES, RETIRED, SOURCE
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.store.disk import encode

# URNs: there is no web address that every user's graph could claim.
MYKG = Namespace("urn:mykg:vocab#")
WORD = Namespace("urn:mykg:word#")
OA = Namespace("http://www.w3.org/ns/oa#")
GRAPH = URIRef("urn:mykg:graph")
PREFIXES = {
    "dcterms": str(DCTERMS),
    "mykg": str(MYKG),
    "oa": str(OA),
    "prov": str(PROV),
    "rdf": str(RDF),
    "rdfs": str(RDFS),
    "skos": str(SKOS),
    "word": str(WORD),
    "xsd": str(XSD),
}

# The property that holds each field. Whatever they cannot hold exactly goes in mykg:extra as JSON.
_SHARED = {"confidence": MYKG.confidence, "status": MYKG.status, "created_at": DCTERMS.created}
NODE_FIELDS = {
    **_SHARED,
    "id": DCTERMS.identifier,
    "type": MYKG.nodeType,
    "label": RDFS.label,
    "body": RDFS.comment,
    "aliases": SKOS.altLabel,
    "tags": MYKG.tag,
    "path": MYKG.path,
    "hash": MYKG.hash,
    "kind": MYKG.kind,
    "date": DCTERMS.date,
    "pinned": MYKG.pinned,
    "confirmed_at": MYKG.confirmedAt,
    "ended_at": MYKG.endedAt,
    "owners": MYKG.owner,
    "due": MYKG.due,
    "state": MYKG.state,
    "part": MYKG.part,
    "file_hash": MYKG.fileHash,
    "missing_since": MYKG.missingSince,
}
EDGE_FIELDS = {
    **_SHARED,
    "type": MYKG.edgeType,
    "evidence": MYKG.evidence,
    "warnings": MYKG.warning,
    "last_seen": MYKG.lastSeen,
    "derived": MYKG.derived,
    "rationale": MYKG.rationale,
    "kept": MYKG.kept,
}
PROOF_FIELDS = {
    "hash": MYKG.hash,
    "line": MYKG.line,
    "speaker": MYKG.speaker,
    "time": MYKG.time,
    "page": MYKG.page,
}
LISTS = ("aliases", "tags", "warnings", "owners")

# rdflib needs over a kilobyte for a triple, so a large graph is written in parts.
_RECORDS_AT_ONCE = 2000


class _Text(Literal):
    """rdflib's long strings are not valid Turtle where they end in an escaped quotation mark."""

    def _quote_encode(self) -> str:
        return json.dumps(str(self), ensure_ascii=False)


def turtle(snapshot: Snapshot) -> Iterator[str]:
    # Each part declares the prefixes that it uses, which Turtle allows anywhere.
    return (part.serialize(format="turtle") for part in _parts(snapshot))


def json_ld(snapshot: Snapshot) -> Iterator[str]:
    yield f'{{"@context": {json.dumps(PREFIXES)},\n"@graph": ['
    separator = "\n"
    for part in _parts(snapshot):
        data = json.loads(part.serialize(format="json-ld", context=PREFIXES, indent=None))
        data.pop("@context")
        for resource in sorted(data.get("@graph", [data]), key=lambda resource: resource["@id"]):
            yield separator + json.dumps(resource, ensure_ascii=False)
            separator = ",\n"
    yield "\n]}\n"


def _parts(snapshot: Snapshot) -> Iterator[Graph]:
    records: list[Node | Edge] = [*snapshot.nodes.values(), *snapshot.edges]
    names: set[str] = set()
    for start in range(0, len(records) or 1, _RECORDS_AT_ONCE):
        part = Graph(store="SimpleMemory", bind_namespaces="none")
        for prefix, iri in PREFIXES.items():
            part.bind(prefix, iri)
        if not start:
            _add(part, GRAPH, {RDF.type: MYKG.Graph, MYKG["format"]: Literal(FORMAT)})
            _describe(part, GRAPH, {}, {}, snapshot.fields)
        for record in records[start : start + _RECORDS_AT_ONCE]:
            if isinstance(record, Node):
                _add_node(part, record)
            else:
                name = digest(record.key)
                while name in names:  # An adopted file may hold one edge twice.
                    name = digest(name)
                names.add(name)
                _add_edge(part, record, name)
        yield part
        gc.collect()  # rdflib's graphs are cycles, and would otherwise pile up.


def _node(node_id: str) -> URIRef:
    return URIRef(f"urn:mykg:node:{quote(node_id, safe=':')}")


def _term(word: str) -> URIRef:
    """A class or a relation. An adopted graph may have any word for one."""
    if re.fullmatch("[A-Z][A-Za-z0-9_]*", word):
        return MYKG[word]
    # Not percent signs: rdflib then makes up prefixes, and does not declare them all.
    return WORD[re.sub("^(?![A-Za-z]).?|[^A-Za-z0-9_]", lambda c: f"_{c[0].encode().hex()}_", word)]


def _add_node(part: Graph, node: Node) -> None:
    subject = _node(node.id)
    kinds = [PROV.Entity, _term(node.type.capitalize())]
    if node.type != SOURCE:
        kinds.append(MYKG.Claim)
    for kind in kinds:
        part.add((subject, RDF.type, kind))
    _describe(part, subject, NODE_FIELDS, vars(node), node.extra)


def _add_edge(part: Graph, edge: Edge, name: str) -> None:
    src, relation, dst = _node(edge.src), _term(edge.type), _node(edge.dst)
    statement, words, annotation = (
        URIRef(f"urn:mykg:{kind}:{name}") for kind in ("edge", "quote", "annotation")
    )
    # A guess, or what was withdrawn, is described but not asserted.
    if not edge.derived and edge.status not in RETIRED:
        part.add((src, relation, dst))
    _add(part, statement, {RDF.type: RDF.Statement, PROV.wasDerivedFrom: words})
    _add(part, statement, {RDF.subject: src, RDF.predicate: relation, RDF.object: dst})
    _describe(part, statement, EDGE_FIELDS, vars(edge), edge.extra)

    claim = src if edge.type in EVIDENCE_TYPES else statement
    part.add((claim, PROV.wasDerivedFrom, words))
    part.add((words, RDF.type, PROV.Entity))
    if edge.source_id:
        source = _node(edge.source_id)
        _add(part, words, {RDF.type: OA.SpecificResource, OA.hasSource: source})
        part.add((words, PROV.wasQuotedFrom, source))
        _add(part, annotation, {RDF.type: OA.Annotation, OA.hasBody: claim, OA.hasTarget: words})
    if edge.excerpt:
        exact = BNode(f"exact{name}")
        _add(part, words, {PROV.value: _Text(edge.excerpt), OA.hasSelector: exact})
        _add(part, exact, {RDF.type: OA.TextQuoteSelector, OA.exact: _Text(edge.excerpt)})
    if proof := edge.proof:
        span = BNode(f"span{name}")
        start, end = (Literal(n, datatype=XSD.nonNegativeInteger) for n in (proof.start, proof.end))
        part.add((words, OA.hasSelector, span))
        _add(part, span, {RDF.type: OA.TextPositionSelector, OA.start: start, OA.end: end})
        _describe(part, words, PROOF_FIELDS, vars(proof), proof.extra)


def _add(part: Graph, subject: Term, values: Mapping[URIRef, Term]) -> None:
    for predicate, value in values.items():
        part.add((subject, predicate, value))


def _describe(
    part: Graph,
    subject: Term,
    fields: Mapping[str, URIRef],
    values: Json,
    extra: Mapping[str, object],
) -> None:
    for name, predicate in fields.items():
        value = values[name]
        if name in LISTS and list(value) != sorted(set(value) - {""}):
            extra = {**extra, name: value}  # RDF keeps no order.
        for item in value if name in LISTS else [value] if value or name == "line" else ():
            part.add((subject, predicate, _literal(name, item)))
    if extra:
        part.add((subject, MYKG.extra, Literal(json.dumps(extra, ensure_ascii=False))))


def _literal(field: str, value: str | int) -> Literal:
    # Parsers rewrite a typed value, so only one that is already in their form gets a type.
    if field in ("created_at", "last_seen", "date", "due") and (time := parse_time(str(value))):
        for typed in (time, time.date()):
            if typed.isoformat() == value:
                return Literal(typed)
    return _Text(value)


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
        Node.from_json(_fields(graph, subject, NODE_FIELDS))
        for subject in graph.subjects(RDF.type, PROV.Entity)
        if subject.startswith("urn:mykg:node:")  # type: ignore[attr-defined]
    ]
    edges = [_edge(graph, statement) for statement in graph.subjects(RDF.type, RDF.Statement)]
    return Snapshot({node.id: node for node in nodes}, edges, _fields(graph, GRAPH, {}))


def _edge(graph: Graph, statement: Term) -> Edge:
    words = graph.value(statement, PROV.wasDerivedFrom)
    data = _fields(graph, statement, EDGE_FIELDS) | {
        "src": _id(graph.value(statement, RDF.subject)),
        "dst": _id(graph.value(statement, RDF.object)),
        "source_id": _id(graph.value(words, OA.hasSource)),
    }
    for selector in graph.objects(words, OA.hasSelector):
        if (selector, RDF.type, OA.TextQuoteSelector) in graph:
            data["excerpt"] = str(graph.value(selector, OA.exact))
        elif words:
            span = _fields(graph, selector, {"start": OA.start, "end": OA.end})
            data["proof"] = _fields(graph, words, PROOF_FIELDS) | span
    return Edge.from_json(data)


def _id(iri: Term | None) -> str:
    return unquote(str(iri or "").removeprefix("urn:mykg:node:"))


def _fields(graph: Graph, subject: Term, properties: Mapping[str, URIRef]) -> Json:
    data: Json = {}
    for name, predicate in properties.items():
        values = [
            value.value if isinstance(value.value, int) else str(value)
            for value in graph.objects(subject, predicate)
            if isinstance(value, Literal)
        ]
        if values or name not in SHARED_NAMES:
            data[name] = sorted(values) if name in LISTS else next(iter(values), "")
    return {**data, **json.loads(str(graph.value(subject, MYKG.extra) or "{}"))}
