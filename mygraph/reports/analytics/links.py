"""Links that are missing between claims that share sources or neighbours."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from scipy.sparse import csr_array

from mygraph.core.records import Node
from mygraph.core.vocabulary import TASK
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.network import Network, Numbers, incidence, likely_pairs
from mygraph.reports.analytics.proposals import LinkSelector, Pair, ProposedLink, named

_SERVERS = ("idea", "decision", "project")
_LEADS_TO_GOAL = ("SERVES", "HAS_IDEA", "ABOUT", "INVOLVES")
_CITED = 2  # of the sources or neighbours that a pair shares


class MissingLinks:
    """Proposes links between claims that share sources or neighbours."""

    def __init__(self, analysis: Analysis, selector: LinkSelector) -> None:
        self._analysis, self._chooser = analysis, selector
        self._snapshot, self._network = analysis.snapshot, analysis.network
        self._linked = Network.of(self._network.ids, self._snapshot.links).undirected
        self._neighbours = cache(self._network.neighbours)
        # A claim such as the vault's own title is near everything, so being near it says nothing.
        self._is_telling = self._network.degree <= max(20, len(self._network) / 3)

    def co_mentions(self, min_sources: int) -> list[ProposedLink]:
        """Unlinked claims that at least `min_sources` sources mention together."""
        snapshot, ids = self._snapshot, self._network.ids
        sources = {node_id: snapshot.sources_of(node_id) for node_id in ids}
        column = {source_id: number for number, source_id in enumerate(snapshot.nodes)}
        cells = [
            (row, column[source_id])
            for row, found in enumerate(sources.values())
            if len(found) >= min_sources and self._is_telling[row]
            if ids[row] not in snapshot.background
            for source_id in found
        ]

        def score(src: str, dst: str) -> Pair | None:
            shared = len(sources[src] & sources[dst])
            return Pair(-float(shared), src, dst) if shared >= min_sources else None

        shortlist = likely_pairs(incidence(cells, len(ids), len(column)), self._linked)
        return [*map(self._co_mention, self._chooser.best(shortlist, score, "CO_MENTIONED_WITH"))]

    def related(self) -> list[ProposedLink]:
        """Unlinked claims with two shared neighbours or more, and an index of at least one."""

        def score(src: str, dst: str) -> Pair | None:
            pair = self._adamic_adar(src, dst)
            return pair if pair.minus_score <= -1 else None

        features = csr_array(self._features.multiply(self._is_telling[:, None]))
        shortlist = likely_pairs(features, self._linked, min_shared=2)
        return [
            self._through_neighbours(pair, "RELATES_TO", "Both link to {}, but not to each other.")
            for pair in self._chooser.best(shortlist, score, "RELATES_TO")
        ]

    def serves(self) -> list[ProposedLink]:
        """Ideas, decisions and projects that are near a goal, with no route that leads to it."""
        snapshot, network = self._snapshot, self._network
        challenges = {(e.src, e.dst) for e in snapshot.relations if e.type == "CHALLENGES"}

        def those(is_wanted: Callable[[Node], bool]) -> Numbers:
            return np.flatnonzero([is_wanted(snapshot.claims[node_id]) for node_id in network.ids])

        def is_likely(pair: Pair) -> bool:
            is_friendly = any(
                self._is_telling[network.numbers[via]] and (pair.src, via) not in challenges
                for via in self._shared(pair.src, pair.dst)
            )
            return is_friendly and not self._leads(pair)

        servers = those(lambda node: node.type in _SERVERS)
        goals = those(lambda node: node.type == "goal" and TASK not in node.tags)
        shortlist = likely_pairs(self._features, self._linked, sides=(servers, goals))
        pairs = self._chooser.best(shortlist, self._adamic_adar, "SERVES_CANDIDATE", is_likely)
        reason = "Both link to {}, but nothing says that it serves the goal."
        return [self._through_neighbours(pair, "SERVES_CANDIDATE", reason) for pair in pairs]

    @cached_property
    def _features(self) -> csr_array:
        """Rows whose dot product is the Adamic-Adar index."""
        degree = self._network.degree
        weight = (degree > 1) / np.log(np.maximum(degree, 2))
        return csr_array(self._network.undirected.multiply(np.sqrt(weight)))

    def _adamic_adar(self, src: str, dst: str) -> Pair:
        """Each shared neighbour counts one over the log of its degree (Adamic and Adar, 2003)."""
        index = sum(1 / math.log(self._analysis.degree[via]) for via in self._shared(src, dst))
        return Pair(-round(index, 9), src, dst)

    def _shared(self, src: str, dst: str) -> list[str]:
        """The neighbours of both, the most telling first."""
        network = self._network
        both = self._neighbours(network.numbers[src]) & self._neighbours(network.numbers[dst])
        return [network.ids[n] for n in sorted(both, key=lambda n: (network.degree[n], n))]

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

    def _co_mention(self, pair: Pair) -> ProposedLink:
        snapshot = self._snapshot
        shared = sorted(snapshot.sources_of(pair.src) & snapshot.sources_of(pair.dst))
        mentions = [snapshot.mentions(end) for end in (pair.src, pair.dst)]
        grounds = [
            next(edge for edge in edges if edge.dst == source_id)
            for source_id in shared[:_CITED]
            for edges in mentions
        ]
        reason = f"Both come up in {named(snapshot, shared)}, but nothing links them."
        return ProposedLink.of(snapshot, pair, "CO_MENTIONED_WITH", reason, shared, grounds)

    def _through_neighbours(self, pair: Pair, edge_type: str, reason: str) -> ProposedLink:
        snapshot, shared = self._snapshot, self._shared(pair.src, pair.dst)
        grounds = [
            next(edge for edge in snapshot.relations_of(via) if end in (edge.src, edge.dst))
            for via in shared[:_CITED]
            for end in (pair.src, pair.dst)
        ]
        reason = reason.format(named(snapshot, shared))
        return ProposedLink.of(snapshot, pair, edge_type, reason, shared, grounds)
