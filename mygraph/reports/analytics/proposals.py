"""A link that the graph suggests, with its reason and the quotes behind it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, Self

from mygraph.core.printing import listed, one_line
from mygraph.core.records import Edge
from mygraph.core.vocabulary import PROVENANCE_TYPES
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.network import CROWD, Shortlist
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.search.entries import Citation

_BLOCK = 1000


class Pair(NamedTuple):
    """Sorts with the best first."""

    minus_score: float
    src: str
    dst: str


@dataclass(frozen=True)
class SupportingQuote(Citation):
    """A quote, and the claim (a node's id, or a relation) that it is evidence for."""

    claim: str


@dataclass(frozen=True)
class ProposedLink:
    """A link that no note states, with its reason and the quotes behind it."""

    src: str
    dst: str
    type: str
    score: float
    rationale: str
    evidence_sources: list[str]
    src_label: str
    dst_label: str
    quotes: list[SupportingQuote]
    status: str

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        pair: Pair,
        edge_type: str,
        rationale: str,
        via: Iterable[str],
        grounds: Iterable[Edge] = (),
        /,
        **more: Any,
    ) -> Self:
        """It quotes `grounds`, then both ends. `via` holds the ids of what the ends share."""
        edges = [edge for edge in grounds if edge.excerpt]
        sources = {edge.source_id for edge in edges}
        for end in (pair.src, pair.dst):
            # A name is quoted in many places; the one beside the grounds says most.
            quoted = (edge for edge in snapshot.mentions(end) if edge.excerpt)
            edges += sorted(quoted, key=lambda edge: edge.source_id not in sources)[:1]
        quotes: dict[tuple[str, str], SupportingQuote] = {}
        for edge in edges:
            claim = edge.src if edge.type in PROVENANCE_TYPES else edge.name
            # Review finds the quote by its edge's source, though the words may have moved since.
            cited = replace(snapshot.cite(edge), source_id=edge.source_id)
            ground = SupportingQuote(**vars(cited), claim=claim)
            quotes.setdefault((edge.source_id, edge.excerpt), ground)
        return cls(
            pair.src,
            pair.dst,
            edge_type,
            round(-pair.minus_score, 6),
            rationale,
            sorted(via),
            snapshot.nodes[pair.src].label,
            snapshot.nodes[pair.dst].label,
            [*quotes.values()],
            "proposed",
            **more,
        )


class LinkSelector:
    """Picks the best `limit` links of those that are still the owner's to decide."""

    def __init__(self, analysis: Analysis, limit: int) -> None:
        self.limit = limit
        self._analysis = analysis
        self._held = {(e.src, e.type, e.dst) for e in analysis.snapshot.links}

    def is_open(self, src: str, edge_type: str, dst: str) -> bool:
        is_held = (src, edge_type, dst) in self._held or (dst, edge_type, src) in self._held
        snapshot = self._analysis.snapshot
        is_telling = src != dst and snapshot.background.isdisjoint((src, dst))
        return is_telling and not (is_held or snapshot.is_declined(src, edge_type, dst))

    def first(self, pairs: Iterable[Pair], edge_type: str) -> list[Pair]:
        return list(islice((p for p in pairs if self.is_open(p.src, edge_type, p.dst)), self.limit))

    def best(
        self,
        shortlist: Shortlist,
        score: Callable[[str, str], Pair | None],
        edge_type: str,
        is_likely: Callable[[Pair], bool] = bool,
    ) -> list[Pair]:
        """Score the shortlist exactly, a block at a time, until enough pairs pass."""
        ids, methods = self._analysis.network.ids, self._analysis.methods

        def in_order() -> Iterator[Pair]:
            for start in range(0, len(shortlist.pairs), _BLOCK):
                block = shortlist.pairs[start : start + _BLOCK]
                yield from sorted(filter(None, (score(ids[a], ids[b]) for a, b in block)))
            if shortlist.is_full:
                methods[edge_type] = f"only the {len(shortlist.pairs):,} likeliest pairs were tried"

        if shortlist.is_thinned:
            methods["pairs"] = f"drawn from the {CROWD} best connected of each hub, source or word"
        return sorted(self.first(filter(is_likely, in_order()), edge_type))


def named(snapshot: Snapshot, ids: Sequence[str]) -> str:
    """The first three labels and how many more, for a rationale."""
    names = [f"“{one_line(snapshot.nodes[node_id].label, 50)}”" for node_id in ids[:3]]
    return listed(names + ([f"{len(ids) - 3:,} more"] if len(ids) > 3 else []))
