"""Where a note agrees or conflicts with what the graph has from other notes, going by words."""

from collections.abc import Iterator, Sequence

from mygraph.core.candidates import Candidate
from mygraph.core.records import Node
from mygraph.reports.deepdive.dive import KnownClaim, Point
from mygraph.search.entries import cite
from mygraph.search.stance import TOUCHES, near
from mygraph.store.graph import Graph

_PER_CLAIM = 3


def held_elsewhere(graph: Graph, node: Node, source: Node) -> KnownClaim | None:
    """None if only this note bears it out: a note does not agree with itself."""
    edges = (
        e for e in graph.mentions(node.id, 50) if not (e.proof and e.proof.hash == source.hash)
    )
    edge = next((edge for edge in edges if edge.source_id != source.id), None)
    return KnownClaim(node.id, node.label, cite(graph, edge)) if edge else None


def compare(graph: Graph, claims: Sequence[Candidate], source: Node) -> Iterator[Point]:
    for claim in claims:
        node, edge = claim.node, claim.edges[0]
        if not node or not edge.proof:
            continue
        found = [
            Point(kind, edge.excerpt, edge.proof.start, edge.proof.line, why, claim.id, held)
            for other, kind, why in near(graph, node)
            if (held := held_elsewhere(graph, other, source))
        ]
        yield from sorted(found, key=lambda point: point.kind == TOUCHES)[:_PER_CLAIM]
