"""The measures of one snapshot. Each is computed once, when it is first asked for."""

from dataclasses import dataclass, replace
from functools import cached_property

from mygraph.core.records import Node
from mygraph.reports.analytics import centrality
from mygraph.reports.analytics.communities import communities, name_of
from mygraph.reports.analytics.network import Network, Scores
from mygraph.reports.analytics.snapshot import Snapshot

ByNode = dict[str, float]


@dataclass(frozen=True)
class Group:
    """A community, or (`is_rest`) all the claims that are in none of those listed."""

    name: str
    members: list[Node]  # the best connected first
    is_rest: bool = False


class Analysis:
    def __init__(self, snapshot: Snapshot, *, is_for_a_map: bool = False) -> None:
        """On a map the background's links count too, but no community is named after it."""
        self._background = snapshot.background
        if is_for_a_map and snapshot.background:
            snapshot = replace(snapshot, background=frozenset())
        self.snapshot = snapshot
        self.network = Network.of(snapshot.claims, snapshot.relations)
        # How each measure so far was found.
        self.methods: dict[str, str] = {}

    @cached_property
    def degree(self) -> dict[str, int]:
        return dict(zip(self.network.ids, self.network.degree.tolist(), strict=True))

    @cached_property
    def core(self) -> dict[str, int]:
        cores = centrality.core_numbers(self.network).tolist()
        return dict(zip(self.network.ids, cores, strict=True))

    @cached_property
    def pagerank(self) -> ByNode:
        return by_node(self.network, centrality.pagerank(self.network))

    @cached_property
    def importance(self) -> ByNode:
        """PageRank as a share of the highest."""
        top = max(self.pagerank.values(), default=1)
        return {node_id: rank / top for node_id, rank in self.pagerank.items()}

    @cached_property
    def betweenness(self) -> ByNode:
        scores, self.methods["betweenness"] = centrality.betweenness(self.network)
        return by_node(self.network, scores)

    @cached_property
    def communities(self) -> list[list[int]]:
        found, self.methods["communities"] = communities(self.network)
        return found

    def groups(self, limit: int) -> list[Group]:
        """Every claim, in at most `limit` groups: the largest communities, then the rest."""
        found, ids = self.communities, self.network.ids
        is_all = len(found) <= limit and sum(map(len, found)) == len(ids)
        kept = found if is_all else found[: limit - 1]
        groups = [Group(self._name(nodes), nodes) for nodes in map(self._in_order, kept)]
        if rest := set(range(len(ids))).difference(*kept):
            name = "Unlinked" if len(kept) == len(found) else "Everything else"
            groups.append(Group(name, self._in_order(sorted(rest)), is_rest=True))
        return groups

    def _name(self, members: list[Node]) -> str:
        return name_of([node for node in members if node.id not in self._background] or members)

    def _in_order(self, numbers: list[int]) -> list[Node]:
        ids = [self.network.ids[number] for number in numbers]
        ids.sort(key=lambda node_id: (-self.degree[node_id], -self.pagerank[node_id]))
        return [self.snapshot.claims[node_id] for node_id in ids]


def by_node(network: Network, scores: Scores) -> ByNode:
    # Rounded, so that nodes which stand alike tie, whatever order their sums were taken in.
    return dict(zip(network.ids, scores.round(12).tolist(), strict=True))
