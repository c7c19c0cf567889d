"""The whole graph in memory, with the lookups that analysis and the exports need."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

from mygraph.core.candidates import DISCOVER, candidate_key
from mygraph.core.change import EDGE, GRAPH, NODE, VERDICT
from mygraph.core.records import Edge, Json, Node, edge_name
from mygraph.core.vocabulary import (
    EVIDENCE_TYPES,
    PROVENANCE_TYPES,
    RETIRED,
    SOURCE,
    VERIFIED,
    strength,
)
from mygraph.search.drift.edits import is_edited_away
from mygraph.search.drift.now import (
    HERE,
    PRIVATE,
    UNKNOWN,
    Place,
    is_hidden,
    place_of,
    tracker_of,
    unsettled,
)
from mygraph.search.entries import Citation, citation
from mygraph.store.graph import Graph
from mygraph.store.history import rewritten_nodes


@dataclass(frozen=True)
class Snapshot:
    """Nodes and edges are in the order of the graph file. Both ends of each edge are here."""

    nodes: dict[str, Node]
    edges: list[Edge]
    fields: Json = field(default_factory=dict)  # the top-level fields of an adopted file
    declined: frozenset[str] = frozenset()  # the keys of rejected and edited candidates
    places: dict[str, Place] = field(default_factory=dict)  # by key, where not as stored
    edited: frozenset[str] = frozenset()  # the keys of the quotes whose claims now say otherwise
    names: dict[str, str] = field(default_factory=dict)  # of the sources, in citations
    background: frozenset[str] = frozenset()  # the claims that count in no ranking or proposal

    @cached_property
    def gone(self) -> frozenset[str]:
        """The keys of the edges that have lost their words, less those settled by the owner."""
        return frozenset(
            edge.key
            for edge in self.edges
            if self.is_gone(edge) and not (edge.derived or edge.kept)
            if all(_stands(self.nodes[end]) for end in (edge.src, edge.dst))
        )

    @cached_property
    def claims(self) -> dict[str, Node]:
        """The nodes that still stand, less the sources."""
        nodes = self.nodes.items()
        return {key: n for key, n in nodes if n.type != SOURCE and _stands(n)}

    @cached_property
    def has_notes(self) -> bool:
        """Whether any source has stored text. An adopted graph file has none."""
        return any(node.hash for node in self.nodes.values())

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
        stated = (edge for edge in self.links if not edge.derived and edge.src != edge.dst)
        return [edge for edge in stated if self.background.isdisjoint((edge.src, edge.dst))]

    def mentions(self, node_id: str) -> list[Edge]:
        """A claim's evidence, the best first."""
        edges = self._mentions.get(node_id, ())
        return sorted(edges, key=lambda edge: (self.is_gone(edge), _worth(edge)))

    def sources_of(self, node_id: str) -> set[str]:
        return {edge.dst for edge in self._mentions.get(node_id, ())}

    def relations_of(self, node_id: str) -> list[Edge]:
        return self._relations.get(node_id, [])

    def place(self, edge: Edge) -> Place:
        """Where the quote stands today."""
        if self.places and (place := self.places.get(edge.key)):
            return place
        source, state = self._source(edge), HERE if edge.evidence == VERIFIED else UNKNOWN
        return place_of(state, source, self.names.get(source.id, source.label), edge.proof)

    def is_gone(self, edge: Edge) -> bool:
        return bool(self.places and (place := self.places.get(edge.key)) and place.is_gone)

    def is_edited(self, edge: Edge) -> bool:
        return bool(self.edited) and edge.key in self.edited

    def cite(self, edge: Edge) -> Citation:
        return citation(edge, self._source(edge), self.place(edge), is_edited=self.is_edited(edge))

    def _source(self, edge: Edge) -> Node:
        return self.nodes.get(edge.source_id) or Node(edge.source_id, SOURCE, edge.source_id)

    def is_declined(self, one: str, edge_type: str, other: str) -> bool:
        names = edge_name(one, edge_type, other), edge_name(other, edge_type, one)
        return any(candidate_key(DISCOVER, name) in self.declined for name in names)

    @cached_property
    def _mentions(self) -> dict[str, list[Edge]]:
        found = defaultdict(list)
        for edge in self.edges:
            if edge.type in EVIDENCE_TYPES:
                found[edge.src].append(edge)
        return found

    @cached_property
    def _relations(self) -> dict[str, list[Edge]]:
        found = defaultdict(list)
        for edge in self.relations:
            found[edge.src].append(edge)
            found[edge.dst].append(edge)
        return found


def _stands(node: Node) -> bool:
    return node.status not in RETIRED and not node.is_done


def _worth(edge: Edge) -> tuple[bool, bool, int, int]:
    # A sentence shows more than a bare name does, up to a point.
    length = min(len(edge.excerpt), 80)
    return not edge.excerpt, edge.evidence != VERIFIED, -strength(edge.confidence), -length


def load(graph: Graph) -> Snapshot:
    """The whole graph, as the notes stand today."""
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
    places = {edge.key: place for edge, place in unsettled(graph)}
    return as_of_today(graph, Snapshot(nodes, edges, fields, graph.keys(VERDICT), places))


def as_of_today(graph: Graph, snapshot: Snapshot) -> Snapshot:
    """Given its `places`: with its names and edits, and without what has been made private."""
    nodes, edges, tracker = snapshot.nodes, snapshot.edges, tracker_of(graph)
    if private := {key for key, place in snapshot.places.items() if place.state == PRIVATE}:
        hidden = {e.src for e in edges if e.key in private and is_hidden(graph, e.src)}
        nodes = {key: node for key, node in nodes.items() if key not in hidden}
        edges = [e for e in edges if e.key not in private and hidden.isdisjoint((e.src, e.dst))]
    rewritten = rewritten_nodes(graph)
    return replace(
        snapshot,
        nodes=nodes,
        edges=edges,
        edited=frozenset(e.key for e in edges if e.src in rewritten and is_edited_away(graph, e)),
        names={key: tracker.name_of(node) for key, node in nodes.items() if node.type == SOURCE},
    )
