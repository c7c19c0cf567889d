"""A verdict holds for its words, though a renamed heading or a better extractor relabels them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mygraph.changes.merge import fingerprint
from mygraph.core.candidates import Candidate
from mygraph.core.records import Edge, Json, Node, Proof
from mygraph.core.source import SourceText, Span
from mygraph.core.vocabulary import MENTIONED_IN, RULES, STATEMENT_TYPES
from mygraph.core.words import sentences
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival, Inbox
from mygraph.store.shapes import has_shape

_QUOTE = {"words": str, "version": str, "nth": int, "of": int}
_SENTENCES_AROUND = 3


def under_known_ids(
    graph: Graph, candidates: Sequence[Candidate], moved: Sequence[Edge]
) -> list[Candidate]:
    """`moved` are the older quotes of an edited note, where they now stand.

    A claim may have been merged into another. Or its label may differ only because a heading or
    the file was renamed: then the very same words are already a claim of that type.
    """
    proposed = {candidate.id for candidate in candidates}
    by_place = {
        (edge.proof.start, edge.proof.end, node.type): node.id
        for edge in moved
        if edge.type == MENTIONED_IN and edge.proof and edge.src not in proposed
        if (node := graph.node(edge.src)) and node.type in STATEMENT_TYPES
    }
    ids = {}
    for candidate in candidates:
        proof = candidate.edges[0].proof
        if candidate.node and proof and not graph.node(candidate.id):
            known = by_place.get((proof.start, proof.end, candidate.type))
            known = known or graph.survivor(candidate.id)
            if node := graph.node(known):
                own = candidate.node
                ids[candidate.id] = replace(node, owners=own.owners, due=own.due, state=own.state)
    if not ids:
        return list(candidates)

    def renamed(edge: Edge) -> Edge:
        src, dst = (ids[end].id if end in ids else end for end in (edge.src, edge.dst))
        return replace(edge, src=src, dst=dst)

    joined: dict[str, Candidate] = {}
    for old in candidates:
        new = replace(old, node=ids.get(old.id, old.node), edges=tuple(map(renamed, old.edges)))
        if held := joined.get(new.id):
            new = replace(held, edges=tuple({e.key: e for e in held.edges + new.edges}.values()))
        if new.ends[0] != new.ends[1]:
            joined[new.id] = new
    return list(joined.values())


def as_accepted_before(
    graph: Graph, arrival: Arrival, candidates: Sequence[Candidate]
) -> list[Candidate]:
    """Of the rules' statements, one on words that already bear a claim becomes that claim.

    Its quote may be longer or shorter than the accepted one. Its type may be another only where
    the two quotes are largely the same.
    """
    source, proposed = arrival.source, {candidate.id for candidate in candidates}
    if arrival.extractor != RULES or not graph.node(source.id):
        return [*candidates]
    held = [
        (edge, edge.proof, node)
        for edge in graph.citing(source.id).values()
        if edge.type == MENTIONED_IN and edge.proof and edge.proof.hash == source.hash
        if edge.src not in proposed and (node := graph.node(edge.src)) and _is_worded(node.type)
    ]
    known: dict[str, tuple[Edge, Node]] = {}
    for candidate in candidates if held else ():
        new = candidate.edges[0].proof
        if new and _is_worded(candidate.type) and not graph.node(candidate.id):
            shared = (
                (edge, node)
                for edge, old, node in held
                if (part := _overlap(old, new)) > 0 and (part >= 0.5 or node.type == candidate.type)
            )
            if found := max(shared, key=lambda it: it[1].type == candidate.type, default=None):
                known[candidate.id] = found
    # Its links were decided with it. What it gains is a task's owners, date and state.
    return [
        _as_claim(candidate, *known[candidate.id]) if candidate.id in known else candidate
        for candidate in candidates
        if candidate.node or known.keys().isdisjoint(candidate.ends)
    ]


def _overlap(one: Proof, other: Proof) -> float:
    """As a share of the longer quote. It is not above zero if they lie apart."""
    longer = max(one.end - one.start, other.end - other.start, 1)
    return (min(one.end, other.end) - max(one.start, other.start)) / longer


def _as_claim(candidate: Candidate, edge: Edge, held: Node) -> Candidate:
    if (own := candidate.node) and (own.type, own.is_task) == (held.type, held.is_task):
        held = replace(held, owners=own.owners, due=own.due, state=own.state)
    return Candidate(held, (edge,))


def _is_worded(node_type: str) -> bool:
    """An event is a cause or an effect, and shares its sentence with the finding that says so."""
    return node_type in STATEMENT_TYPES and node_type != "event"


def rejected_under_other_ids(
    graph: Graph,
    inbox: Inbox,
    arrival: Arrival,
    note: SourceText,
    candidates: Sequence[Candidate],
) -> set[str]:
    """The ids of a note's candidates whose words the owner has rejected under another label."""
    statements = [c for c in candidates if c.type in STATEMENT_TYPES and not graph.node(c.id)]
    if not statements or not graph.node(arrival.source.id):
        return set()
    is_rules, proposed = arrival.extractor == RULES, {candidate.id for candidate in candidates}

    def kind(node_type: str) -> str:
        return "" if is_rules and _is_worded(node_type) else node_type

    rejected: dict[tuple[str, str, int], Json] = {
        (kind(claim_id.partition(":")[0]), quote["words"], quote["nth"]): quote
        for claim_id, quote in _unmatched(graph, inbox, arrival.source.id, proposed)
        # A model may be asked for a better wording of the very text that it misread.
        if is_rules or quote["version"] != note.hash[:12]
    }
    found = set()
    for candidate in statements if rejected else ():
        proof = candidate.edges[0].proof
        own = Span(proof.start, proof.end) if proof else Span(0, 0)
        for span in (own, *(_quotes_touching(note, own) if is_rules else ())):
            now = fingerprint(note.text[span.start : span.end], span.start, note.hash, note)
            then = rejected.get((kind(candidate.type), now["words"], now["nth"]))
            if then and then["of"] <= now["of"]:
                found.add(candidate.id)
                break
    return found


def _quotes_touching(note: SourceText, quote: Span) -> Iterator[Span]:
    """Each run of sentences that the rules may once have quoted for the same claim."""
    first, *others = note.passages_in(quote)
    spans = [span for p in (first, *others[:2]) for span in sentences(note.text, p.start, p.end)]
    for at, start in enumerate(spans):
        for end in spans[at : at + _SENTENCES_AROUND]:
            if start.start < quote.end and quote.start < end.end:
                yield Span(start.start, end.end)


def _unmatched(
    graph: Graph, inbox: Inbox, source_id: str, proposed: set[str]
) -> Iterator[tuple[str, Json]]:
    """The id and quote of each statement that was rejected from this note, and is not proposed."""
    bare = set()
    for verdict in history.verdicts_on(graph, source_id):
        claim_id = str(verdict.get("id"))
        is_statement = claim_id.partition(":")[0] in STATEMENT_TYPES and " " not in claim_id
        if not is_statement or claim_id in proposed:
            continue
        if has_shape(verdict.get("quote"), _QUOTE):
            yield claim_id, verdict["quote"]
        else:
            bare.add(claim_id)
    # The first release recorded only the id. The inbox still has the candidate, with its words.
    for candidate in inbox.ever_proposed(source_id) if bare else ():
        if candidate.id in bare and (proof := (edge := candidate.edges[0]).proof):
            copy = graph.copies.of(edge)
            yield candidate.id, fingerprint(edge.excerpt, proof.start, proof.hash, copy)
