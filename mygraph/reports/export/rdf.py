"""The graph as Turtle or JSON-LD, with its evidence in PROV-O and Web Annotation terms.

SPEC.md has the model. The text is written a record at a time, since rdflib's serializers
need the whole graph in memory and are twenty times slower.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from urllib.parse import quote

from mygraph.core.change import FORMAT
from mygraph.core.ids import digest
from mygraph.core.records import Edge, Json, Node, parse_time
from mygraph.core.vocabulary import EVIDENCE_TYPES, RETIRED, SOURCE

# URNs: there is no web address that every user's graph could claim.
GRAPH, NODE = "urn:mykg:graph", "urn:mykg:node:"
PREFIXES = {
    "dcterms": "http://purl.org/dc/terms/",
    "mykg": "urn:mykg:vocab#",
    "oa": "http://www.w3.org/ns/oa#",
    "prov": "http://www.w3.org/ns/prov#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "word": "urn:mykg:word#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
}

# The property that holds each field. Whatever they cannot hold exactly goes in mykg:extra as JSON.
_SHARED = {
    "confidence": "mykg:confidence",
    "status": "mykg:status",
    "created_at": "dcterms:created",
}
NODE_FIELDS = {
    **_SHARED,
    "id": "dcterms:identifier",
    "type": "mykg:nodeType",
    "label": "rdfs:label",
    "body": "rdfs:comment",
    "aliases": "skos:altLabel",
    "tags": "mykg:tag",
    "path": "mykg:path",
    "hash": "mykg:hash",
    "kind": "mykg:kind",
    "date": "dcterms:date",
    "date_order": "mykg:dateOrder",
    "pinned": "mykg:pinned",
    "confirmed_at": "mykg:confirmedAt",
    "ended_at": "mykg:endedAt",
    "owners": "mykg:owner",
    "due": "mykg:due",
    "state": "mykg:state",
    "part": "mykg:part",
    "file_hash": "mykg:fileHash",
    "missing_since": "mykg:missingSince",
}
EDGE_FIELDS = {
    **_SHARED,
    "type": "mykg:edgeType",
    "evidence": "mykg:evidence",
    "warnings": "mykg:warning",
    "last_seen": "mykg:lastSeen",
    "derived": "mykg:derived",
    "rationale": "mykg:rationale",
    "kept": "mykg:kept",
}
PROOF_FIELDS = {
    "hash": "mykg:hash",
    "line": "mykg:line",
    "speaker": "mykg:speaker",
    "time": "mykg:time",
    "page": "mykg:page",
}
LISTS = ("aliases", "tags", "warnings", "owners")

_TIMES = ("created_at", "last_seen", "date", "due")

# A subject with its predicates and objects. Each term is spelt as in Turtle.
Property = tuple[str, str]
Resource = tuple[str, list[Property]]

# Turtle spells strings, integers and booleans as JSON does.
_literal = json.JSONEncoder(ensure_ascii=False).encode


def resources(nodes: Iterable[Node], edges: Iterable[Edge], fields: Json) -> Iterator[Resource]:
    """The edges that leave one node must come together, as they do in the graph file."""
    about = [("a", "mykg:Graph"), ("mykg:format", _literal(FORMAT))]
    yield f"<{GRAPH}>", about + _properties({}, {}, fields)
    yield from map(_of_node, nodes)
    for src, leaving in groupby(edges, key=lambda edge: edge.src):
        yield from _of_edges(_node(src), leaving)


def turtle(described: Iterable[Resource]) -> Iterator[str]:
    yield "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items())
    for subject, properties in described:
        lines = " ;\n    ".join(map(" ".join, properties))
        yield f"\n{subject} {lines} .\n"


def json_ld(described: Iterable[Resource]) -> Iterator[str]:
    yield f'{{"@context": {json.dumps(PREFIXES)},\n"@graph": ['
    for number, (subject, properties) in enumerate(described):
        values = {"@id": [f'"{subject.strip("<>")}"']}
        for predicate, term in properties:
            if predicate == "a":
                values.setdefault("@type", []).append(f'"{term}"')
            else:
                values.setdefault(predicate, []).append(_json_value(term))
        members = (
            f'"{name}": {each[0] if len(each) == 1 else "[" + ", ".join(each) + "]"}'
            for name, each in values.items()
        )
        yield f"{',' if number else ''}\n{{{', '.join(members)}}}"
    yield "\n]}\n"


def _json_value(term: str) -> str:
    if term.endswith('"') or ":" not in term:  # a string, a number or a boolean
        return term
    if term.startswith('"'):
        value, _, datatype = term.rpartition("^^")
        return f'{{"@type": "{datatype}", "@value": {value}}}'
    return f'{{"@id": "{term.strip("<>")}"}}'


def _node(node_id: str) -> str:
    return f"<{NODE}{quote(node_id, safe=':')}>"


@lru_cache(maxsize=256)
def _term(word: str) -> str:
    """A class or a relation. An adopted graph may have any word for one."""
    if re.fullmatch("[A-Z][A-Za-z0-9_]*", word):
        return f"mykg:{word}"
    odd = "^(?![A-Za-z]).?|[^A-Za-z0-9_]"
    return "word:" + re.sub(odd, lambda char: f"_{char[0].encode().hex()}_", word)


def _of_node(node: Node) -> Resource:
    kinds = [("a", "prov:Entity"), ("a", _term(node.type.capitalize()))]
    if node.type != SOURCE:
        kinds.append(("a", "mykg:Claim"))
    return _node(node.id), kinds + _properties(NODE_FIELDS, vars(node), node.extra)


def _of_edges(src: str, edges: Iterable[Edge]) -> Iterator[Resource]:
    """Those that leave one node, and then what they say of it."""
    names: set[str] = set()
    of_src: list[Property] = []
    for edge in edges:
        name = digest(edge.key)
        while name in names:  # An adopted file may hold one edge twice.
            name = digest(name)
        names.add(name)
        statement, words = f"<urn:mykg:edge:{name}>", f"<urn:mykg:quote:{name}>"
        relation, dst = _term(edge.type), _node(edge.dst)
        claim = src if edge.type in EVIDENCE_TYPES else statement
        # A guess, or what was withdrawn, is described but not asserted.
        if not edge.derived and edge.status not in RETIRED:
            of_src.append((relation, dst))
        if claim == src:
            of_src.append(("prov:wasDerivedFrom", words))
        properties = [
            ("a", "rdf:Statement"),
            ("rdf:subject", src),
            ("rdf:predicate", relation),
            ("rdf:object", dst),
            ("prov:wasDerivedFrom", words),
        ]
        yield statement, properties + _properties(EDGE_FIELDS, vars(edge), edge.extra)
        yield from _of_quote(edge, name, words, claim)
    if of_src:
        yield src, [*dict.fromkeys(of_src)]


def _of_quote(edge: Edge, name: str, words: str, claim: str) -> Iterator[Resource]:
    properties = [("a", "prov:Entity")]
    if edge.source_id:
        source = _node(edge.source_id)
        properties.append(("a", "oa:SpecificResource"))
        properties += [("oa:hasSource", source), ("prov:wasQuotedFrom", source)]
        annotation = [("a", "oa:Annotation"), ("oa:hasBody", claim), ("oa:hasTarget", words)]
        yield f"<urn:mykg:annotation:{name}>", annotation
    if edge.excerpt:
        selector, excerpt = f"_:exact{name}", _literal(edge.excerpt)
        properties += [("prov:value", excerpt), ("oa:hasSelector", selector)]
        yield selector, [("a", "oa:TextQuoteSelector"), ("oa:exact", excerpt)]
    if proof := edge.proof:
        selector = f"_:span{name}"
        properties.append(("oa:hasSelector", selector))
        properties += _properties(PROOF_FIELDS, vars(proof), proof.extra)
        start, end = (f'"{at}"^^xsd:nonNegativeInteger' for at in (proof.start, proof.end))
        yield selector, [("a", "oa:TextPositionSelector"), ("oa:start", start), ("oa:end", end)]
    yield words, properties


def _properties(
    fields: Mapping[str, str], values: Json, extra: Mapping[str, object]
) -> list[Property]:
    found: list[Property] = []
    for name, predicate in fields.items():
        value = values[name]
        if not value and name != "line":
            continue
        if name in LISTS:
            if list(value) != sorted(set(value) - {""}):
                extra = {**extra, name: value}  # RDF keeps no order.
            found += ((predicate, _literal(item)) for item in value)
        else:
            found.append((predicate, _time(value) if name in _TIMES else _literal(value)))
    if extra:
        found.append(("mykg:extra", _literal(_literal(extra))))
    return found


@lru_cache(maxsize=256)
def _time(text: str) -> str:
    # Parsers rewrite a typed value, so only one that is already in their form gets a type.
    time = parse_time(text)
    if time and text == time.isoformat():
        return f'"{text}"^^xsd:dateTime'
    if time and text == time.date().isoformat():
        return f'"{text}"^^xsd:date'
    return _literal(text)
