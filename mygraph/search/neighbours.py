"""Following links: the claims near one, and the shortest way between two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from mygraph.core.records import Node
from mygraph.core.vocabulary import PROVENANCE_TYPES
from mygraph.search.drift.now import is_hidden
from mygraph.search.entries import Link, is_shown, link_from, refuse_hidden
from mygraph.store import links
from mygraph.store.graph import Graph

# Read lazily, so that the first few neighbours of a hub cost no more than those of any node.

# Each node that a search has reached, with the node and the edge by which it came.
Trail = dict[str, tuple[str, str] | None]


@dataclass(frozen=True)
class Neighbour:
    node: Node
    hops: int
    parent: str  # the id of the claim from which `via` leads here
    via: Link


@dataclass(frozen=True)
class Neighbourhood:
    node: Node
    neighbours: list[Neighbour]
    has_more: bool


def around(
    graph: Graph, start: Node, depth: int, types: Sequence[str], offset: int, limit: int
) -> Neighbourhood:
    refuse_hidden(graph, start)
    reached = [*islice(walk(graph, [start.id], depth, types), offset, offset + limit + 1)]
    found = [
        Neighbour(node, hops, parent, link_from(graph, parent, edge))
        for node_id, hops, parent, key in reached[:limit]
        if (node := graph.node(node_id)) and (edge := graph.edge(key))
    ]
    found = [n for n in found if is_shown(graph, n.via) and not is_hidden(graph, n.parent)]
    return Neighbourhood(start, found, len(reached) > limit)


def walk(
    graph: Graph, starts: Sequence[str], depth: int, types: Sequence[str] = ()
) -> Iterator[tuple[str, int, str, str]]:
    """Each node's id and distance, with the node and the edge that led to it.

    It goes from a source to its claims, but never into a source: that would bring in all of them.
    """
    hops = dict.fromkeys(starts, 0)
    for node_id in (queue := [*hops]):
        for direction in links.DIRECTIONS if hops[node_id] < depth else ():
            is_incoming = direction == "backward"
            for other, key, kind in links.steps(graph, node_id, direction):
                is_wanted = kind in types if types else is_incoming or kind not in PROVENANCE_TYPES
                if is_wanted and other not in hops:
                    hops[other] = hops[node_id] + 1
                    queue.append(other)
                    yield other, hops[other], node_id, key


@dataclass(frozen=True)
class PathStep:
    node: Node
    via: Link | None  # the edge from the step before


def shortest_path(graph: Graph, start: Node, end: Node) -> list[PathStep]:
    """Along real relations if there is such a way; sharing a source is the weaker link."""
    refuse_hidden(graph, start)
    refuse_hidden(graph, end)
    keys = _search(graph, start.id, end.id, False) or _search(graph, start.id, end.id, True)
    if not keys and start.id != end.id:
        return []
    steps = [PathStep(start, None)]
    for edge in filter(None, map(graph.edge, keys)):
        link = link_from(graph, steps[-1].node.id, edge)
        steps.append(PathStep(graph.node(link.id) or end, link))
    return [] if any(is_hidden(graph, step.node.id) for step in steps) else steps


def _search(graph: Graph, start: str, end: str, via_sources: bool) -> list[str]:
    """Edge keys. Searching from both ends visits about the square root of what one end would."""
    trails: tuple[Trail, Trail] = ({start: None}, {end: None})
    frontiers = [[start], [end]]
    while all(frontiers) and start != end:
        side = int(len(frontiers[1]) < len(frontiers[0]))
        reached = []
        for node_id in frontiers[side]:
            for other, key in graph.neighbours(node_id, via_sources=via_sources):
                if other not in trails[side]:
                    trails[side][other] = (node_id, key)
                    reached.append(other)
                    if other in trails[1 - side]:
                        return _walk_back(trails[0], other)[::-1] + _walk_back(trails[1], other)
        frontiers[side] = reached
    return []


def _walk_back(trail: Trail, node_id: str) -> list[str]:
    keys = []
    while step := trail[node_id]:
        node_id, key = step
        keys.append(key)
    return keys
