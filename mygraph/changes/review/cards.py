"""What review shows, and in which order."""

from collections.abc import Sequence
from dataclasses import dataclass

from mygraph.changes.review.suggestions import SuggestedLink
from mygraph.core.candidates import DISCOVER, Candidate, Doubt
from mygraph.core.records import Edge, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import (
    ASSISTANT,
    NAME_TYPES,
    STATEMENT_TYPES,
    USER,
    strength,
    type_rank,
)
from mygraph.search.drift.now import Place
from mygraph.search.entries import place_in
from mygraph.sources.reading import MARK
from mygraph.store.inbox import BY_AGENT, CandidateOutline, InboxRow

_LINES_AROUND = 2
_CHARACTERS_AROUND = 300


@dataclass(frozen=True)
class QuoteInContext:
    """A quote in its surroundings."""

    source: str
    line: int  # of the user's file today; 0 if the words are gone, or it was converted
    headings: tuple[str, ...]
    speaker: str
    before: str
    excerpt: str
    after: str
    page: int = 0
    time: str = ""
    reply: str = ""  # what the user said next, if an assistant said this
    is_verified: bool = True

    @property
    def place(self) -> str:
        return place_in(self.source, self.line, self.page)


@dataclass(frozen=True)
class Card:
    """One claim to decide, with its quotes from every note that proposes it."""

    position: int
    total: int
    candidate: Candidate
    ends: tuple[Node, ...]  # of a relation
    quotes: tuple[QuoteInContext, ...]
    doubts: tuple[Doubt, ...]
    known: Node | None  # the graph's node with this id
    similar: tuple[Node, ...]
    offers: tuple[SuggestedLink, ...]
    left_of_kind: int
    left_in_source: int


def quote_in_context(edge: Edge, now: Place, copy: SourceText | None) -> QuoteInContext:
    """The surroundings are those of `copy`, the version that was quoted."""
    line, page, proof = now.line or 0, now.page or 0, edge.proof
    if not proof or not copy:
        return QuoteInContext(
            now.source, line, (), "", "", edge.excerpt, "", page, is_verified=bool(proof)
        )
    starts = copy.line_starts
    first = starts[max(proof.line - 1 - _LINES_AROUND, 0)]
    last = starts[min(copy.line_at(proof.end) + _LINES_AROUND, len(starts) - 1)]
    before, after = copy.text[first : proof.start], copy.text[proof.end : last]
    if len(before) > _CHARACTERS_AROUND:
        before = "…" + before[-_CHARACTERS_AROUND:]
    if len(after) > _CHARACTERS_AROUND:
        after = after[:_CHARACTERS_AROUND] + "…"
    headings = copy.passage_at(proof.start).headings
    later = (p for p in copy.passages if p.start >= proof.end and p.speaker == USER)
    turn = next(later, None) if proof.speaker == ASSISTANT else None
    reply = copy.text[turn.start : turn.end] if turn else ""
    # Our own lines between turns and pages are not for reading.
    before, after = f"\n{before}".rpartition(f"\n{MARK}")[2], after.partition(f"\n{MARK}")[0]
    before = before.partition("\n")[2]
    place = now.source, line, headings, proof.speaker
    return QuoteInContext(*place, before, edge.excerpt, after, page, proof.time, reply)


def in_review_order(items: Sequence[InboxRow]) -> list[list[InboxRow]]:
    """Group the items that say the same thing, and put the most valuable groups first.

    What agents have proposed leads: there is little of it, and it is fresh. Otherwise statements
    come first, then the names that they link to, then those links. The other names and the links
    between names, of which a vault has thousands, come last.
    """
    groups: dict[tuple[object, ...], list[InboxRow]] = {}
    types, relations, of_agents = (
        dict[str, str](),
        list[CandidateOutline](),
        set[tuple[object, ...]](),
    )
    for item in items:
        it = item.outline
        if it.is_node:
            types[it.id] = it.type
            content: tuple[object, ...] = it.id, it.type, it.label, it.body
        else:
            relations.append(it)
            content = it.id, it.source_id == DISCOVER
        groups.setdefault(content, []).append(item)
        if item.extractor.startswith(BY_AGENT):
            of_agents.add(content)

    def is_statement(end: str) -> bool:
        return (types.get(end) or end.partition(":")[0]) in STATEMENT_TYPES

    of_statements = {it.id: it.ends for it in relations if any(map(is_statement, it.ends))}
    wanted = {end for ends in of_statements.values() for end in ends}

    def rank(content: tuple[object, ...]) -> tuple[int, ...]:
        group, is_routine = groups[content], content not in of_agents
        first = group[0].outline
        if not first.is_node:
            return is_routine, 2 if first.id in of_statements else 4
        if first.type in NAME_TYPES:
            return is_routine, 1 if first.id in wanted else 3, type_rank(first.type), -len(group)
        return is_routine, 0, first.is_task, type_rank(first.type), -strength(first.confidence)

    return [groups[content] for content in sorted(groups, key=rank)]
