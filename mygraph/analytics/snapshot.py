"""The whole graph in memory, with the lookups that analysis and the exports need."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

from mygraph.model.candidates import DISCOVER, candidate_key
from mygraph.model.change import EDGE, GRAPH, NODE, VERDICT
from mygraph.model.records import Edge, Json, Node, edge_name
from mygraph.model.vocabulary import PROVENANCE_TYPES, RETIRED, SOURCE, VERIFIED, strength
from mygraph.search.entries import Citation, citation
from mygraph.store.graph import Graph


@dataclass(frozen=True)
class Snapshot:
    """Nodes and edges are in the order of the graph file. Both ends of each edge are here."""

    nodes: dict[str, Node]
    edges: list[Edge]
    fields: Json = field(default_factory=dict)  # the top-level fields of an adopted file
    declined: frozenset[str] = frozenset()  # the keys of rejected and edited candidates
    gone: frozenset[str] = frozenset()  # the keys of edges whose words have left their notes

    @cached_property
    def claims(self) -> dict[str, Node]:
        """The nodes that still stand, less the sources."""
        nodes = self.nodes.items()
        return {key: n for key, n in nodes if n.type != SOURCE and n.status not in RETIRED}

    @cached_property
    def links(self) -> list[Edge]:
        """The edges between claims, derived ones too."""
        claims = self.claims
        return [
            edge
            for edge in self.edges
            if edge.type not in PROVENANCE_TYPES and edge.status not in RETIRED
            if edge.src in claims and edge.dst in claims
        ]

    @cached_property
    def relations(self) -> list[Edge]:
        """The links that analysis counts. Derived ones are left out, or guesses would breed."""
        return [edge for edge in self.links if not edge.derived and edge.src != edge.dst]

    def mentions(self, node_id: str) -> list[Edge]:
        """A claim's evidence, the best first."""
        return sorted(self._mentions.get(node_id, ()), key=_worth)

    def sources_of(self, node_id: str) -> set[str]:
        return {edge.dst for edge in self._mentions.get(node_id, ())}

    def relations_of(self, node_id: str) -> list[Edge]:
        return self._relations.get(node_id, [])

    def cite(self, edge: Edge) -> Citation:
        quote = citation(edge, self.nodes.get(edge.source_id))
        return replace(quote, is_gone=True) if self.gone and edge.key in self.gone else quote

    def is_declined(self, one: str, edge_type: str, other: str) -> bool:
        names = edge_name(one, edge_type, other), edge_name(other, edge_type, one)
        return any(candidate_key(DISCOVER, name) in self.declined for name in names)

    @cached_property
    def _mentions(self) -> dict[str, list[Edge]]:
        found = defaultdict(list)
        for edge in self.edges:
            if edge.type in PROVENANCE_TYPES:
                found[edge.src].append(edge)
        return found

    @cached_property
    def _relations(self) -> dict[str, list[Edge]]:
        found = defaultdict(list)
        for edge in self.relations:
            found[edge.src].append(edge)
            found[edge.dst].append(edge)
        return found


def _worth(edge: Edge) -> tuple[bool, bool, int, int]:
    # A sentence shows more than a bare name does, up to a point.
    length = min(len(edge.excerpt), 80)
    return not edge.excerpt, edge.evidence != VERIFIED, -strength(edge.confidence), -length


def load(graph: Graph) -> Snapshot:
    nodes = {
        key: Node.from_json(fields)
        for batch in graph.rows(NODE)
        for key, fields in json.loads(b"{%b}" % b",".join(batch)).items()
    }
    edges = [
        Edge.from_json(fields)
        for batch in graph.rows(EDGE)
        for fields in json.loads(b"[%b]" % b",".join(batch))
    ]
    fields = (graph.record(GRAPH, GRAPH) or {}).get("fields", {})
    return Snapshot(nodes, edges, fields, graph.keys(VERDICT))
