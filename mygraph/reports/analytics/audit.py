"""The audit: what a graph holds, what holds it together, and what rests on little."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from heapq import nsmallest

import numpy as np
from scipy.sparse.csgraph import connected_components

from mygraph.core.records import Edge, Json, Node, now
from mygraph.core.vocabulary import (
    EVIDENCE_KINDS,
    EVIDENCE_TYPES,
    HIGH,
    MENTIONED_IN,
    SOURCE,
    TASK,
)
from mygraph.reports.analytics.analysis import Analysis, Group, by_node
from mygraph.reports.analytics.centrality import EXACT, SPARSE
from mygraph.reports.analytics.network import SMALL
from mygraph.reports.analytics.rows import EdgeRow, NodeRow
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.analytics.weak import Weak, WeakClaims, weak_claims
from mygraph.reports.digest.rows import Digest

NOTE = "Counts the relations that lead to and from each idea. Mentions in sources do not count."
_ATTRACTOR = "More leads here than onward. Is it a principle to keep, or does it need a next step?"
_GENERATOR = "This opens more than it closes. Pick one branch to act on, or drop one."

NONE, GONE, EDITED = "none", "gone", "edited"
_BEST_FIRST = {kind: rank for rank, kind in enumerate((*EVIDENCE_KINDS, EDITED, GONE))}

_TOP_MEMBERS = 12
_TRAIL_LENGTH = 20


@dataclass(frozen=True)
class IdeaFlow(NodeRow):
    score: float
    in_degree: int
    out_degree: int
    flow_balance: int
    inbound_edge_types: dict[str, int]
    outbound_edge_types: dict[str, int]
    community: int
    prompt: str


def idea_flow(
    snapshot: Snapshot, community: Mapping[str, int], limit: int
) -> tuple[list[IdeaFlow], list[IdeaFlow]]:
    """The attractors and the generators."""
    attractors: list[IdeaFlow] = []
    generators: list[IdeaFlow] = []
    for node in (node for node in snapshot.claims.values() if node.type == "idea"):
        distinct = sorted({(e.type, e.src, e.dst) for e in snapshot.relations_of(node.id)})
        inbound = [kind for kind, _, dst in distinct if dst == node.id]
        outbound = [kind for kind, src, _ in distinct if src == node.id]
        if balance := len(inbound) - len(outbound):
            row = IdeaFlow.of(
                node,
                score=float(abs(balance)),
                in_degree=len(inbound),
                out_degree=len(outbound),
                flow_balance=abs(balance),
                inbound_edge_types=dict(Counter(inbound)),
                outbound_edge_types=dict(Counter(outbound)),
                community=community[node.id],
                prompt=_ATTRACTOR if balance > 0 else _GENERATOR,
            )
            (attractors if balance > 0 else generators).append(row)

    def order(row: IdeaFlow) -> tuple[float, int, str]:
        return -row.score, -row.in_degree - row.out_degree, row.label

    return nsmallest(limit, attractors, key=order), nsmallest(limit, generators, key=order)


@dataclass(frozen=True)
class Coverage:
    """The three shares count a source or quote of any kind. `*_by_evidence` tell kinds apart."""

    node_coverage: float
    excerpt_coverage: float
    edge_source_coverage: float
    non_source_nodes: int
    nodes_with_provenance: int
    nodes_with_provenance_excerpt: int
    missing_nodes: list[NodeRow]
    edges_total: int
    edges_with_source_id: int
    edges_missing_source_id: list[EdgeRow]
    provenance_edges: int
    provenance_edges_with_excerpt: int
    nodes_by_evidence: dict[str, int]  # each claim once, by its best quote
    edges_by_evidence: dict[str, int]  # less the derived ones, which only borrow a quote


def coverage(snapshot: Snapshot) -> Coverage:
    """Count the claims and edges that have evidence, by its kind."""
    claims, edges = snapshot.claims, snapshot.edges
    mentions = [edge for edge in edges if edge.type in EVIDENCE_TYPES]
    quoted = [edge for edge in mentions if edge.excerpt]
    sourced = {edge.src for edge in mentions} & claims.keys()
    best: dict[str, str] = {}
    kinds = ((_kind(snapshot, edge), edge.src) for edge in quoted)
    for kind, node_id in sorted(kinds, key=lambda each: _BEST_FIRST.get(each[0], len(_BEST_FIRST))):
        best.setdefault(node_id, kind)
    unsourced = [EdgeRow.of(snapshot, n) for n, edge in enumerate(edges) if not edge.source_id]
    stated = (edge for edge in edges if not edge.derived)
    zeros = dict.fromkeys((*EVIDENCE_KINDS, NONE), 0)
    return Coverage(
        node_coverage=_share(len(sourced), len(claims)),
        excerpt_coverage=_share(len(quoted), len(mentions)),
        edge_source_coverage=_share(len(edges) - len(unsourced), len(edges)),
        non_source_nodes=len(claims),
        nodes_with_provenance=len(sourced),
        nodes_with_provenance_excerpt=len(best.keys() & claims.keys()),
        missing_nodes=[NodeRow.of(node) for node in claims.values() if node.id not in sourced],
        edges_total=len(edges),
        edges_with_source_id=len(edges) - len(unsourced),
        edges_missing_source_id=unsourced,
        provenance_edges=len(mentions),
        provenance_edges_with_excerpt=len(quoted),
        nodes_by_evidence=zeros | Counter(best.get(node_id, NONE) for node_id in claims),
        edges_by_evidence=zeros | Counter(_kind(snapshot, edge) for edge in stated),
    )


def _kind(snapshot: Snapshot, edge: Edge) -> str:
    if not edge.excerpt:
        return NONE
    return GONE if snapshot.is_gone(edge) else EDITED if snapshot.is_edited(edge) else edge.evidence


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 1.0


@dataclass(frozen=True)
class RankedNode(NodeRow):
    score: float
    degree: int
    core_number: int
    community: int


@dataclass(frozen=True)
class Community:
    id: int
    name: str
    is_rest: bool
    size: int
    types: dict[str, int]
    members: list[str]
    top_members: list[RankedNode]


@dataclass(frozen=True)
class ProofTrail(NodeRow):
    """A claim with its first quotes."""

    provenance: list[Json]  # citations, the best first
    quote_count: int


@dataclass(frozen=True)
class Stats:
    nodes: int
    edges: int
    semantic_nodes: int
    semantic_edges: int
    audit_edges: int  # linked pairs
    source_nodes: int
    semantic_components: int
    communities: int  # those listed
    communities_found: int
    unlinked_nodes: int
    tasks: int  # of the goals
    weak_claims: int
    doubted_claims: int  # of the weak ones: those with no source, low confidence or a warning
    drifted_quotes: int  # that are no longer in their notes
    drifted_claims: int
    max_core_number: int
    source_projection_edges: int = 0  # knowledge-worker links the claims of a source; we do not


@dataclass(frozen=True)
class Audit:
    generated_at: str
    stats: Stats
    methods: dict[str, str]
    counts: Json
    centrality: dict[str, list[RankedNode]]
    attractors: list[IdeaFlow]
    generators: list[IdeaFlow]
    weak: list[Weak]
    proof_trail: list[ProofTrail]
    communities: list[Community]
    low_confidence_edges: list[EdgeRow]
    coverage: Coverage
    standing_types: dict[str, int]
    background: list[NodeRow]
    digest: Digest
    summary: tuple[str, ...] = ()

    def to_json(self) -> Json:
        """knowledge-worker's layout, which gives several lists more than one name."""
        ideas = {"idea_attractors": self.attractors, "idea_generators": self.generators}
        return {
            "schema_version": "memory-audit/v1",
            "generated_at": self.generated_at,
            "summary": self.summary,
            "digest": self.digest,
            "background": self.background,
            "stats": self.stats,
            "methods": self.methods,
            "counts": self.counts,
            "ranked": {
                "important_concepts": self.centrality["pagerank"],
                "bridge_ideas": self.centrality["betweenness"],
                "structural_core": self.centrality["core_number"],
                **ideas,
                "weak_claims": self.weak,
                "weak_claim_queue": self.weak,
                "proof_trail": self.proof_trail,
            },
            "centrality": self.centrality,
            "directed_flow": {"note": NOTE, **ideas},
            "legwork_queue": {**ideas, "weak_claims": self.weak},
            "communities": self.communities,
            "low_confidence_edges": self.low_confidence_edges,
            "provenance_coverage": self.coverage,
        }


def audit(analysis: Analysis, digest: Digest, max_items: int, max_communities: int) -> Audit:
    """Rank the claims, find their communities, and measure their evidence."""
    snapshot, network = analysis.snapshot, analysis.network
    groups = analysis.groups(max_communities)
    community = {node.id: number for number, group in enumerate(groups) for node in group.members}

    def ranked(
        scores: Mapping[str, float], limit: int, among: Iterable[str] = ()
    ) -> list[RankedNode]:
        """The best of `among`; without it, of the nodes that score at all."""
        best = nsmallest(
            limit,
            (i for i in among or filter(scores.get, scores) if i not in snapshot.background),
            key=lambda i: (-scores[i], -analysis.degree[i], snapshot.claims[i].label),
        )
        return [
            RankedNode.of(
                snapshot.claims[node_id],
                score=float(scores[node_id]),
                degree=analysis.degree[node_id],
                core_number=analysis.core[node_id],
                community=community[node_id],
            )
            for node_id in best
        ]

    def described(number: int, group: Group) -> Community:
        members = sorted(node.id for node in group.members)
        return Community(
            id=number,
            name=group.name,
            is_rest=group.is_rest,
            size=len(members),
            types=_tally(node.type for node in group.members),
            members=members,
            top_members=ranked(analysis.pagerank, _TOP_MEMBERS, members),
        )

    measures: dict[str, Mapping[str, float]] = {
        "pagerank": analysis.pagerank,
        "betweenness": analysis.betweenness,
        "core_number": analysis.core,
        "semantic_in_degree": by_node(network, np.asarray(network.directed.sum(axis=0))),
        "semantic_out_degree": by_node(network, np.asarray(network.directed.sum(axis=1))),
    }
    centrality = {name: ranked(scores, max_items) for name, scores in measures.items()}
    leading = dict.fromkeys(row.id for row in centrality["pagerank"] + centrality["betweenness"])
    weak = weak_claims(analysis, max_items)
    exact = EXACT if len(network) <= SMALL else SPARSE
    attractors, generators = idea_flow(snapshot, community, max_items)
    return Audit(
        generated_at=now(),
        stats=_stats(analysis, len(groups), weak),
        methods={"pagerank": exact, "core_number": exact, **analysis.methods},
        counts=_counts(snapshot),
        centrality=centrality,
        attractors=attractors,
        generators=generators,
        weak=weak.first,
        proof_trail=[_trail(snapshot, snapshot.claims[i]) for i in [*leading][:max_items]],
        communities=[described(number, group) for number, group in enumerate(groups)],
        low_confidence_edges=[
            EdgeRow.of(snapshot, n) for n, e in enumerate(snapshot.edges) if e.confidence != HIGH
        ],
        coverage=coverage(snapshot),
        standing_types=_tally(node.type for node in snapshot.claims.values()),
        background=[NodeRow.of(snapshot.claims[key]) for key in sorted(snapshot.background)],
        digest=digest,
    )


def _stats(analysis: Analysis, listed: int, weak: WeakClaims) -> Stats:
    snapshot, network = analysis.snapshot, analysis.network
    gone = [edge for edge in snapshot.edges if snapshot.gone and edge.key in snapshot.gone]
    return Stats(
        nodes=len(snapshot.nodes),
        edges=len(snapshot.edges),
        semantic_nodes=len(network),
        semantic_edges=len(snapshot.relations),
        audit_edges=network.undirected.nnz // 2,
        source_nodes=sum(node.type == SOURCE for node in snapshot.nodes.values()),
        semantic_components=int(connected_components(network.undirected, directed=False)[0]),
        communities=listed,
        communities_found=len(analysis.communities),
        unlinked_nodes=int((network.degree == 0).sum()) - len(snapshot.background),
        tasks=sum(n.type == "goal" and TASK in n.tags for n in snapshot.claims.values()),
        weak_claims=weak.total,
        doubted_claims=weak.doubted,
        drifted_quotes=len({(edge.source_id, edge.excerpt) for edge in gone}),
        drifted_claims=len({edge.src for edge in gone if edge.type == MENTIONED_IN}),
        max_core_number=max(analysis.core.values(), default=0),
    )


def _tally(words: Iterable[str]) -> dict[str, int]:
    return dict(Counter(words).most_common())


def _counts(snapshot: Snapshot) -> Json:
    nodes, edges = snapshot.nodes.values(), snapshot.edges
    return {
        "node_types": _tally(node.type for node in nodes),
        "edge_types": _tally(edge.type for edge in edges),
        "confidence": {
            "nodes": _tally(node.confidence for node in nodes),
            "edges": _tally(edge.confidence for edge in edges),
        },
    }


def _trail(snapshot: Snapshot, node: Node) -> ProofTrail:
    mentions = snapshot.mentions(node.id)
    quotes = map(snapshot.cite, mentions[:_TRAIL_LENGTH])
    provenance = [{**vars(quote), "source_label": quote.source} for quote in quotes]
    return ProofTrail.of(node, provenance=provenance, quote_count=len(mentions))
