"""Claims and links that rest on little, the most pressing first, each with what to do about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import NamedTuple

from mygraph.core.commands import command_line
from mygraph.core.records import Edge
from mygraph.core.vocabulary import HIGH, MEDIUM, MENTIONED_IN, NAME_TYPES, TASK, UNREVIEWED
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.rows import EdgeRow, NodeRow

REVIEW_OPTIONS = ("verify", "downgrade", "convert_to_question", "ignore_for_now")
_WARNINGS = {
    "negation_cut": "The sentence may say the opposite. Read it, and reword the claim if so.",
    "hedged": "Its sentence hedges, asks or sets a condition. Is it settled?",
    "unsupported_detail": "It gives a detail that the quote lacks. Check the detail.",
    "unrelated": "The quote has little to do with it. Find a better one.",
    "assistant_said": "An assistant said this. Is it so?",
    "pasted": "It was pasted into a chat. Are these your words?",
    "ambiguous": "The quote is in the note several times. Check that the right one is cited.",
}
_GONE = "Its quote is no longer in the note. Is it still true?"
_EDITED = "It was edited, and its quote may no longer support it. Is it right?"
_UNSOURCED = "No source is named. Ingest a note that states it."


@dataclass(frozen=True)
class WeakNode(NodeRow):
    kind: str
    prompt: str
    command: str
    alternative: str
    review_options: tuple[str, ...] = REVIEW_OPTIONS


@dataclass(frozen=True)
class WeakEdge(EdgeRow):
    kind: str
    prompt: str
    command: str
    alternative: str
    review_options: tuple[str, ...] = REVIEW_OPTIONS


Weak = WeakNode | WeakEdge


@dataclass(frozen=True)
class WeakClaims:
    first: list[Weak]
    total: int
    doubted: int


class _Urgency(NamedTuple):
    """Sorts with the most pressing first."""

    level: int
    is_link: bool
    is_minor: bool
    minus_importance: float


_NO_SOURCE, _LOW, _WARNED, _MEDIUM = range(4)
_UNSEEN = "An agent or an import wrote it, and you have not reviewed it."


def weak_claims(analysis: Analysis, limit: int) -> WeakClaims:
    """The `limit` most pressing, and how many there are in all."""
    found = [*_nodes(analysis), *_edges(analysis)]
    first = [row for _, row in nsmallest(limit, found, key=lambda pair: pair[0])]
    return WeakClaims(first, len(found), sum(urgency.level < _MEDIUM for urgency, _ in found))


def _nodes(analysis: Analysis) -> Iterator[tuple[_Urgency, Weak]]:
    snapshot = analysis.snapshot
    lost = (edge for edge in snapshot.edges if snapshot.gone and edge.key in snapshot.gone)
    drifted = {
        key
        for key in {edge.src for edge in lost if edge.type == MENTIONED_IN}
        # A name that some note still uses is in no doubt.
        if snapshot.nodes[key].type not in NAME_TYPES
        or all(edge.key in snapshot.gone for edge in snapshot.mentions(key))
    }
    for node in snapshot.claims.values():
        quotes = snapshot.mentions(node.id) if snapshot.edited else []
        is_edited = bool(quotes) and all(map(snapshot.is_edited, quotes))
        if node.confirmed_at and node.confidence == HIGH and node.id not in drifted:
            continue
        if node.id in drifted:
            kind, level, prompt = "quote_gone", _NO_SOURCE, _GONE
        elif is_edited:
            kind, level, prompt = "claim_edited", _WARNED, _EDITED
        elif node.status == UNREVIEWED:
            kind, level, prompt = "unreviewed", _WARNED, _UNSEEN
        elif not snapshot.sources_of(node.id):
            kind, level, prompt = "missing_node_provenance", _NO_SOURCE, _UNSOURCED
        elif node.confidence != HIGH:
            kind = "node_confidence"
            level, prompt = _doubt(node.confidence, snapshot.mentions(node.id))
        else:
            continue
        is_minor = node.type in NAME_TYPES or TASK in node.tags
        urgency = _Urgency(level, False, is_minor, -analysis.importance[node.id])
        yield urgency, WeakNode.of(node, kind=kind, prompt=prompt, **_commands(node.id))


def _edges(analysis: Analysis) -> Iterator[tuple[_Urgency, Weak]]:
    """A relation comes once, and only if none of its quotes is strong.

    A derived link never comes: the owner accepted it knowing that it is a guess.
    """
    snapshot, importance = analysis.snapshot, analysis.importance
    unsure = {e.name for e in snapshot.links if e.confidence != HIGH and not e.derived}
    unsure -= {e.name for e in snapshot.links if unsure and e.confidence == HIGH}
    for index, edge in enumerate(snapshot.edges):
        if not edge.source_id:
            kind, level, prompt = "missing_edge_source_id", _NO_SOURCE, _UNSOURCED
        elif edge.confidence != HIGH and not edge.derived and edge.name in unsure:
            unsure.remove(edge.name)
            kind = "edge_confidence"
            level, prompt = _doubt(edge.confidence, [edge])
        else:
            continue
        weight = min(importance.get(end, 0) for end in (edge.src, edge.dst))
        row = WeakEdge.of(
            snapshot, index, kind=kind, prompt=prompt, **_commands(edge.src, edge.type, edge.dst)
        )
        yield _Urgency(level, True, False, -weight), row


def _commands(*name: str) -> dict[str, str]:
    return {
        "command": command_line("confirm", *name),
        "alternative": command_line("retract", *name),
    }


def _doubt(confidence: str, quotes: Sequence[Edge]) -> tuple[int, str]:
    raised = {reason for quote in quotes for reason in quote.warnings}
    warning = next((advice for reason, advice in _WARNINGS.items() if reason in raised), "")
    if confidence != MEDIUM:
        return _LOW, warning or "It was inferred. State it in a note, or make it a question."
    if warning:
        return _WARNED, warning
    return _MEDIUM, "It was guessed from the wording, or is a paraphrase. Check the quote."
