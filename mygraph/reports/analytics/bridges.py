"""What joins communities once the hubs that join everything are taken away."""

from dataclasses import dataclass
from heapq import nsmallest
from statistics import median

import numpy as np

from mygraph.reports.analytics.analysis import Analysis, ByNode, by_node
from mygraph.reports.analytics.centrality import betweenness
from mygraph.reports.analytics.communities import communities, name_of
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink


@dataclass(frozen=True)
class BridgeEdge(ProposedLink):
    edge_type: str
    communities: list[int]


@dataclass(frozen=True)
class BridgeNode:
    id: str
    label: str
    betweenness: float


@dataclass(frozen=True)
class Bridges:
    spine_removed: list[str]
    communities: int
    bridge_edges: list[BridgeEdge]
    bridge_nodes: list[BridgeNode]


def bridges(analysis: Analysis, selector: LinkSelector) -> Bridges:
    """The edges and nodes between communities, once the largest hubs are left out."""
    snapshot, network, scores = analysis.snapshot, analysis.network, analysis.betweenness
    if spine := _spine(scores):
        network = network.only(np.flatnonzero([node_id not in spine for node_id in network.ids]))
        scores = by_node(network, betweenness(network)[0])
    groups, analysis.methods["communities"] = communities(network)
    group_of = {network.ids[n]: number for number, group in enumerate(groups) for n in group}
    crossing = {
        Pair(-scores[edge.src] - scores[edge.dst], edge.src, edge.dst): edge
        for edge in snapshot.relations
        if edge.src in group_of and group_of[edge.src] != group_of.get(edge.dst, group_of[edge.src])
    }

    def name(number: int) -> str:
        leading = nsmallest(12, groups[number], key=lambda n: -network.degree[n])
        return name_of([snapshot.claims[network.ids[n]] for n in leading])

    chosen: dict[frozenset[str], BridgeEdge] = {}
    for pair in sorted(crossing):
        if len(chosen) == selector.limit:
            break
        ends, edge = frozenset(pair[1:]), crossing[pair]
        if ends not in chosen and selector.is_open(pair.src, "BRIDGES", pair.dst):
            sides = [group_of[pair.src], group_of[pair.dst]]
            reason = f"Their {edge.type} link joins “{name(sides[0])}” to “{name(sides[1])}”."
            chosen[ends] = BridgeEdge.of(
                snapshot,
                pair,
                "BRIDGES",
                reason,
                [],
                [edge],
                edge_type=edge.type,
                communities=sorted(sides),
            )
    nodes = [
        BridgeNode(i, snapshot.claims[i].label, round(scores[i], 6))
        for i in _top(scores, selector.limit)
    ]
    return Bridges(spine, len(groups), [*chosen.values()], nodes)


def _top(scores: ByNode, limit: int) -> list[str]:
    return nsmallest(limit, filter(scores.get, scores), key=lambda node_id: -scores[node_id])


def _spine(scores: ByNode) -> list[str]:
    """Those of the top two that have over twice the median of the scores above zero."""
    some = [score for score in scores.values() if score]
    return [i for i in _top(scores, 2) if len(some) >= 3 and scores[i] > 2 * median(some)]
