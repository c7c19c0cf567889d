"""How a source's quotes follow it to a new version."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from mygraph.core.proof.locate import Locator
from mygraph.core.proof.normalise import fold, mask_markup
from mygraph.core.records import Edge, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import ASSERTED, VERIFIED
from mygraph.search.drift.standing import Nodes, standing
from mygraph.store.graph import Graph


def reanchor(graph: Graph, source: Node, version: SourceText | None) -> Iterator[tuple[str, Edge]]:
    """The source's older and unverified quotes that stand in `version`, with their old keys."""
    locator = Locator(version) if version else None
    for key, edge in graph.citing(source.id).items():
        is_current = edge.evidence == VERIFIED and edge.proof and edge.proof.hash == source.hash
        may_move = edge.evidence != ASSERTED and not is_current
        if locator and may_move and (moved := standing(graph, edge, locator, source.title)):
            yield key, moved
        elif version and is_current and (redated := with_entry_day(edge, version)) is not edge:
            yield key, redated


def with_entry_day(edge: Edge, version: SourceText | None) -> Edge:
    """A quote from a log has its entry's day, which may have been read only since."""
    if version and (proof := edge.proof):
        day = version.passage_at(proof.start).day
        if day not in ("", proof.time):
            return replace(edge, proof=replace(proof, time=day))
    return edge


class Reanchorer:
    """Finds a quote in its note's newest version, after it was in the inbox or forgotten."""

    def __init__(self, graph: Graph, nodes: Nodes) -> None:
        self._graph, self._nodes = graph, nodes
        self._locator = lru_cache(8)(
            lambda text: (copy := graph.copies.load(text)) and Locator(copy)
        )

    def __call__(self, edge: Edge) -> Edge:
        source = self._nodes(edge.source_id)
        if not (source and edge.evidence == VERIFIED and edge.proof):
            return edge
        if edge.proof.hash == source.hash:
            return with_entry_day(edge, self._graph.copies.of(edge))
        note = self._locator(source.hash)
        return (
            standing(self._graph, edge, note, source.title, self._nodes) if note else None
        ) or edge


def same_words(one: Edge, other: Edge) -> bool:
    """From one source, however each is spelt."""
    first, second = (fold(mask_markup(edge.excerpt)).text for edge in (one, other))
    return one.source_id == other.source_id and first == second
