"""RDF as the content of a graph file: ours, or the Turtle that knowledge-worker writes."""

from pathlib import Path

from rdflib import Graph, Namespace
from rdflib.namespace import RDF, RDFS
from rdflib.term import Node as Term

from mygraph.core.errors import InputError
from mygraph.core.printing import one_line
from mygraph.core.records import Json
from mygraph.reports.export.rdf_reading import GRAPH, MYKG, read_back
from mygraph.store.journal import refuse_newer

_THEIRS = Namespace("http://mygraph.local/schema#")
_SHARED = {"confidence": _THEIRS.confidence, "created_at": _THEIRS.createdAt}
_NODE = {**_SHARED, "label": RDFS.label, "body": RDFS.comment}
_EDGE = {
    **_SHARED,
    "src": _THEIRS.srcId,
    "dst": _THEIRS.dstId,
    "type": _THEIRS.edgeType,
    "source_id": _THEIRS.sourceId,
    "excerpt": _THEIRS.excerpt,
    "last_seen": _THEIRS.lastSeen,
}


def graph_data(path: Path, text: str, syntax: str) -> Json | None:
    """None if it is other RDF."""
    try:
        graph = Graph().parse(data=text, format=syntax)
    except Exception as error:  # Each of rdflib's parsers has errors of its own.
        raise InputError(
            f"{path}: not valid RDF: {one_line(str(error), 200)}. Export it again."
        ) from None
    if (found := graph.value(GRAPH, MYKG["format"])) is not None:
        refuse_newer(int(str(found)) if str(found).isdecimal() else None, path)
        ours = read_back(graph)
        nodes = {key: node.to_json() for key, node in ours.nodes.items()}
        return {"nodes": nodes, "edges": sorted((e.to_json() for e in ours.edges), key=str)}

    def fields(subject: Term, properties: Json) -> Json:
        values = {name: graph.value(subject, term) for name, term in properties.items()}
        return {name: str(value) for name, value in values.items() if value is not None}

    nodes = {
        str(key): fields(subject, _NODE) | {"type": _type_of(graph, subject, str(key))}
        for subject, key in graph.subject_objects(_THEIRS.nodeId)
    }
    edges = [
        fields(subject, _EDGE)
        for subject in sorted(graph.subjects(RDF.type, _THEIRS.Assertion), key=str)
    ]
    return {"nodes": nodes, "edges": edges} if nodes else None


def _type_of(graph: Graph, subject: Term, key: str) -> str:
    classes = (str(kind) for kind in graph.objects(subject, RDF.type) if str(kind) in _THEIRS)
    return next((kind.removeprefix(_THEIRS).lower() for kind in classes), key.partition(":")[0])
