"""Links that review suggests: a claim seems to replace an earlier one, or to answer it."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from mygraph.changes.review.pending import CandidateGroup
from mygraph.core.candidates import Candidate, Tie
from mygraph.core.records import Node, today
from mygraph.core.vocabulary import ANSWERS, STATEMENT_TYPES, SUPERSEDES, TASK, UNDATED
from mygraph.search.drift.standing import Nodes
from mygraph.search.likeness import related_to
from mygraph.search.reversals import Statement, can_reverse, reversal_between, statement_of
from mygraph.search.stance import may_answer, neighbours
from mygraph.store.graph import Graph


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
    graph: Graph, claim: Statement, accepted: Iterable[Statement], settled: Container[str] = ()
) -> list[SuggestedLink]:
    """At most one of each type. `accepted` are those of this review that are not merged yet.

    `settled` has the ids that it has superseded or answered.
    """
    node = claim.node
    if TASK in node.tags or not (can_reverse(node) or node.type == "question"):
        return []
    held = {other.id: other for other in neighbours(graph, node)}
    held |= {n.id: n for n in related_to(graph, node.label, 10) if n.type == "question"}
    others = [statement_of(graph, n) for key, n in held.items() if not graph.is_answered(key)]
    standing = (other for other in (*others, *accepted) if other.node.id not in settled)
    oldest_first = sorted(standing, key=lambda other: other.day)
    found = {o.tie.type: o for other in oldest_first for o in _between(graph, claim, other)}
    return [*found.values()]


def _between(graph: Graph, claim: Statement, other: Statement) -> Iterator[SuggestedLink]:
    other_day = other.day or UNDATED
    # Nothing says whether an undated claim came before a dated one or after it.
    if (claim.day or not other.day) and (pair := reversal_between(graph, other, claim)):
        tie = Tie(pair.newer, SUPERSEDES, pair.older, pair.newer_date or today())
        yield SuggestedLink(tie, other.node, other_day, pair.reason)
    for answer, question in ((claim, other), (other, claim)):
        # A question that is asked after its answer has been opened again.
        day = answer.day or today()
        if may_answer(answer.node, question.node) and day >= question.day:
            tie = Tie(answer.node.id, ANSWERS, question.node.id, day)
            yield SuggestedLink(tie, other.node, other_day)


def dated(group: CandidateGroup, source_of: Nodes) -> Statement | None:
    """The statement that these candidates make, with its last day. None for a name or a link."""
    node = group.first.node
    if not node or node.type not in STATEMENT_TYPES:
        return None
    days = (
        (edge.proof and edge.proof.time[:10]) or ((s := source_of(edge.source_id)) and s.date)
        for edge in group.edges
    )
    return Statement(node, min(max(day or "" for day in days), today()), group.edges[0])
