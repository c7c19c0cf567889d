"""Ideas that more relations lead to than from (attractors), and the reverse (generators)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from heapq import nsmallest

from mygraph.reports.analytics.rows import NodeRow
from mygraph.reports.analytics.snapshot import Snapshot

NOTE = "Counts the relations that lead to and from each idea. Mentions in sources do not count."
_ATTRACTOR = "More leads here than onward. Is it a principle to keep, or does it need a next step?"
_GENERATOR = "This opens more than it closes. Pick one branch to act on, or drop one."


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
