"""Links that are missing between claims that share sources or neighbours."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from mygraph.analytics.analysis import Analysis
from mygraph.analytics.network import Network, Numbers, incidence
from mygraph.analytics.pairs import CROWD, is_crowded, likely_pairs
from mygraph.analytics.proposals import Open, Pair, Proposed, named
from mygraph.model.vocabulary import TASK

_SERVERS = ("idea", "decision", "project")
_LEADS_TO_GOAL = ("SERVES", "HAS_IDEA", "ABOUT", "INVOLVES")
_CITED = 2  # of the sources or neighbours that a pair shares


class MissingLinks:
    def __init__(self, analysis: Analysis, is_open: Open, limit: int) -> None:
        self._analysis, self._is_open, self._limit = analysis, is_open, limit
        self._snapshot, self._network = analysis.snapshot, analysis.network
        self._linked = Network.of(self._network.ids, self._snapshot.links).undirected
        # The pairs that are scored exactly. Many are needed: some fail a later test.
        self._shortlist = 500 + 20 * limit + len(self._snapshot.declined)

    def co_mentions(self, min_sources: int) -> list[Proposed]:
        """Unlinked claims that at least `min_sources` sources mention together."""
        snapshot, ids = self._snapshot, self._network.ids
        sources = [snapshot.sources_of(node_id) for node_id in ids]
        column = {source_id: number for number, source_id in enumerate(snapshot.nodes)}
        cells = [
            (row, column[source_id])
            for row, found in enumerate(sources)
            for source_id in (found if len(found) >= min_sources else ())
        ]
        features = incidence(cells, len(ids), len(column))
        pairs = sorted(
            Pair(-float(shared), ids[one], ids[other])
            for one, other in self._likely(features)
            if (shared := len(sources[one] & sources[other])) >= min_sources
        )
        return [*map(self._co_mention, self._first(pairs, "CO_MENTIONED_WITH"))]

    def related(self) -> list[Proposed]:
        """Unlinked claims with two shared neighbours or more, and an index of at least one."""
        pairs = [
            pair
            for pair in self._adamic_adar()
            if pair.minus_score <= -1 and len(self._shared(pair)) > 1
        ]
        return [
            self._through_neighbours(pair, "RELATES_TO", "Both link to {}, but not to each other.")
            for pair in self._first(pairs, "RELATES_TO")
        ]

    def serves(self) -> list[Proposed]:
        """Ideas, decisions and projects that are near a goal, with no route that leads to it."""
        nodes = [self._snapshot.claims[node_id] for node_id in self._network.ids]
        sides = (
            np.flatnonzero([node.type in _SERVERS for node in nodes]),
            np.flatnonzero([node.type == "goal" and TASK not in node.tags for node in nodes]),
        )
        pairs = (p for p in self._adamic_adar(sides) if not self._leads(p))
        reason = "Both link to {}, but nothing says that it serves the goal."
        return [
            self._through_neighbours(pair, "SERVES_CANDIDATE", reason)
            for pair in self._is_open.first(pairs, "SERVES_CANDIDATE", self._limit)
        ]

    def _first(self, pairs: list[Pair], edge_type: str) -> list[Pair]:
        return self._is_open.first(pairs, edge_type, self._limit)

    def _likely(
        self, features: csr_array, sides: tuple[Numbers, Numbers] | None = None
    ) -> Iterator[tuple[int, int]]:
        if is_crowded(features):
            method = f"shortlisted among the {CROWD} best connected of each hub or long source"
            self._analysis.methods["pairs"] = method
        return likely_pairs(features, self._linked, self._shortlist, sides)

    def _adamic_adar(self, sides: tuple[Numbers, Numbers] | None = None) -> list[Pair]:
        """Each shared neighbour counts one over the log of its degree (Adamic and Adar, 2003)."""
        network = self._network
        weight = (network.degree > 1) / np.log(np.maximum(network.degree, 2))
        features = csr_array(network.undirected.multiply(np.sqrt(weight)))
        pairs = (
            Pair(0, network.ids[one], network.ids[other])
            for one, other in self._likely(features, sides)
        )
        degree = self._analysis.degree
        return sorted(
            pair._replace(
                minus_score=-round(sum(1 / math.log(degree[n]) for n in self._shared(pair)), 9)
            )
            for pair in pairs
        )

    def _shared(self, pair: Pair) -> list[str]:
        """The neighbours of both ends, the most telling first."""
        network = self._network
        one, other = (network.neighbours(network.numbers[end]) for end in (pair.src, pair.dst))
        return [network.ids[n] for n in sorted(one & other, key=lambda n: (network.degree[n], n))]

    @cached_property
    def _routes(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        onward, back = defaultdict(list), defaultdict(list)
        for edge in self._snapshot.relations:
            if edge.type in _LEADS_TO_GOAL:
                onward[edge.src].append(edge.dst)
                back[edge.dst].append(edge.src)
        return onward, back

    def _leads(self, pair: Pair) -> bool:
        """Whether a route runs from one end to the other. The search grows from both."""
        seen, fronts = [{pair.src}, {pair.dst}], [{pair.src}, {pair.dst}]
        while all(fronts):
            side = len(fronts[1]) < len(fronts[0])
            steps = self._routes[side]
            fronts[side] = {n for at in fronts[side] for n in steps.get(at, ())} - seen[side]
            if not fronts[side].isdisjoint(seen[not side]):
                return True
            seen[side] |= fronts[side]
        return False

    def _co_mention(self, pair: Pair) -> Proposed:
        snapshot = self._snapshot
        shared = sorted(snapshot.sources_of(pair.src) & snapshot.sources_of(pair.dst))
        mentions = [snapshot.mentions(end) for end in (pair.src, pair.dst)]
        grounds = [
            next(edge for edge in edges if edge.dst == source_id)
            for source_id in shared[:_CITED]
            for edges in mentions
        ]
        reason = f"Both come up in {named(snapshot, shared)}, but nothing links them."
        return Proposed.of(snapshot, pair, "CO_MENTIONED_WITH", reason, shared, grounds)

    def _through_neighbours(self, pair: Pair, edge_type: str, reason: str) -> Proposed:
        snapshot, shared = self._snapshot, self._shared(pair)
        grounds = [
            next(edge for edge in snapshot.relations_of(via) if end in (edge.src, edge.dst))
            for via in shared[:_CITED]
            for end in (pair.src, pair.dst)
        ]
        reason = reason.format(named(snapshot, shared))
        return Proposed.of(snapshot, pair, edge_type, reason, shared, grounds)
