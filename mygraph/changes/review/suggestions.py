"""Links that review suggests: a claim seems to replace an earlier one, or to answer it."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from mygraph.changes.review.pending import CandidateGroup
from mygraph.core.candidates import Candidate, Tie
from mygraph.core.records import Node, today
from mygraph.core.vocabulary import ANSWERS, STATEMENT_TYPES, SUPERSEDES, TASK
from mygraph.search.drift.standing import Nodes
from mygraph.search.likeness import related_to
from mygraph.search.reversals import can_reverse, conflict, ordered
from mygraph.search.stance import may_answer, near
from mygraph.store.graph import Graph

# A claim, and the last day on which it was said.
Dated = tuple[Node, str]


@dataclass(frozen=True)
class SuggestedLink:
    """A link between the claim in hand and `other`, which the owner may accept with the claim."""

    tie: Tie
    other: Node
    other_day: str
    reason: str = ""


def own_tie(candidate: Candidate) -> Tie | None:
    """A SUPERSEDES link retires the older claim if it is accepted by hand, and not in bulk."""
    is_link = not candidate.node and candidate.type == SUPERSEDES
    return Tie(candidate.ends[0], SUPERSEDES, candidate.ends[1], today()) if is_link else None


def suggested_links(
    graph: Graph, claim: Dated, accepted: Iterable[Dated], settled: Container[str] = ()
) -> list[SuggestedLink]:
    """At most one of each type. `accepted` are those of this review that are not merged yet.

    `settled` has the ids that it has superseded or answered.
    """
    node = claim[0]
    if TASK in node.tags or not (can_reverse(node) or node.type == "question"):
        return []
    held = {other.id: other for other, *_ in near(graph, node)}
    held |= {n.id: n for n in related_to(graph, node.label, 10) if n.type == "question"}
    others = [(n, graph.said(key)[1]) for key, n in held.items() if not graph.is_answered(key)]
    standing = (dated for dated in (*others, *accepted) if dated[0].id not in settled)
    oldest_first = sorted(standing, key=lambda dated: dated[1])
    found = {o.tie.type: o for other in oldest_first for o in _between(claim, other)}
    return [*found.values()]


def _between(claim: Dated, other: Dated) -> Iterator[SuggestedLink]:
    if reason := conflict(claim[0], other[0]):
        pair = ordered(other, claim, reason)
        yield SuggestedLink(
            Tie(pair.newer, SUPERSEDES, pair.older, pair.newer_date), *other, reason
        )
    for (answer, then), (question, asked) in ((claim, other), (other, claim)):
        # A question that is asked after its answer has been opened again.
        if may_answer(answer, question) and then >= asked:
            yield SuggestedLink(Tie(answer.id, ANSWERS, question.id, then), *other)


def dated(group: CandidateGroup, source_of: Nodes) -> Dated | None:
    """The statement that these candidates make, with its last day. None for a name or a link."""
    node = group.first.node
    if not node or node.type not in STATEMENT_TYPES:
        return None
    days = (
        (edge.proof and edge.proof.time[:10]) or ((s := source_of(edge.source_id)) and s.date)
        for edge in group.edges
    )
    return node, min(max(str(day or today()) for day in days), today())
