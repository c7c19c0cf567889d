"""Claims and links that rest on little, the most pressing first, each with what to do about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest

from mygraph.analytics.analysis import Analysis
from mygraph.analytics.rows import EdgeRow, NodeRow
from mygraph.model.records import Edge
from mygraph.model.vocabulary import HIGH, LOW, NAME_TYPES, PROVENANCE_TYPES, TASK, strength

REVIEW_OPTIONS = ("verify", "downgrade", "convert_to_question", "ignore_for_now")
_WARNINGS = {
    "negation_cut": "The sentence may say the opposite. Read it, and reword the claim if so.",
    "hedged": "The note is not sure of this. Settle it, or restate it as a question.",
    "unsupported_detail": "It gives a detail that the quote lacks. Check the detail.",
    "unrelated": "The quote hardly bears on it. Find a better one.",
    "assistant_said": "An assistant said this. Confirm it in your own words.",
    "ambiguous": "The quote stands in several places. Check that the right one is cited.",
}
_UNSOURCED = "No source is named. Ingest a note that states it."


@dataclass(frozen=True)
class WeakNode(NodeRow):
    kind: str
    prompt: str
    review_options: tuple[str, ...] = REVIEW_OPTIONS


@dataclass(frozen=True)
class WeakEdge(EdgeRow):
    kind: str
    prompt: str
    review_options: tuple[str, ...] = REVIEW_OPTIONS


Weak = WeakNode | WeakEdge
_Urgency = tuple[float, ...]


def weak_claims(analysis: Analysis, limit: int) -> tuple[list[Weak], int]:
    """The first `limit`, and how many there are in all."""
    found = [*_nodes(analysis), *_edges(analysis)]
    return [row for _, row in nsmallest(limit, found, key=lambda pair: pair[0])], len(found)


def _nodes(analysis: Analysis) -> Iterator[tuple[_Urgency, Weak]]:
    snapshot = analysis.snapshot
    for node in snapshot.claims.values():
        weight = analysis.importance[node.id]
        if not snapshot.sources_of(node.id):
            yield (
                (-1, -weight),
                WeakNode.of(node, kind="missing_node_provenance", prompt=_UNSOURCED),
            )
        elif node.confidence != HIGH:
            quotes = snapshot.mentions(node.id)
            is_minor = node.type in NAME_TYPES or TASK in node.tags
            row = WeakNode.of(node, kind="node_confidence", prompt=_prompt(node.confidence, quotes))
            yield (strength(node.confidence), is_minor, not _warning(quotes), -weight), row


def _edges(analysis: Analysis) -> Iterator[tuple[_Urgency, Weak]]:
    """A relation comes once, and only if none of its quotes is strong."""
    snapshot = analysis.snapshot
    doubted: dict[tuple[str, str, str], int] = {}
    for index, edge in enumerate(snapshot.edges):
        if not edge.source_id:
            row = WeakEdge.of(snapshot, index, kind="missing_edge_source_id", prompt=_UNSOURCED)
            yield (-1, 0), row
        elif edge.confidence != HIGH and edge.type not in PROVENANCE_TYPES:
            doubted.setdefault((edge.src, edge.type, edge.dst), index)
    for edge in snapshot.edges if doubted else ():
        if edge.confidence == HIGH:
            doubted.pop((edge.src, edge.type, edge.dst), None)
    for index in doubted.values():
        edge = snapshot.edges[index]
        weight = min(analysis.importance.get(end, 0) for end in (edge.src, edge.dst))
        prompt = _prompt(edge.confidence, [edge])
        row = WeakEdge.of(snapshot, index, kind="edge_confidence", prompt=prompt)
        yield (strength(edge.confidence), 2 + edge.derived, not edge.warnings, -weight), row


def _warning(quotes: Sequence[Edge]) -> str:
    raised = {reason for quote in quotes for reason in quote.warnings}
    return next((advice for reason, advice in _WARNINGS.items() if reason in raised), "")


def _prompt(confidence: str, quotes: Sequence[Edge]) -> str:
    if quotes[0].derived:
        return "No note states this link. If it holds, write it down."
    if warning := _warning(quotes):
        return warning
    if confidence == LOW:
        return "This was inferred. Confirm it in a note, or restate it as a question."
    return "The note does not say this outright. Check it against the quote."
