"""How whatever waits is put to the owner. Every view shows a `ReviewCard`."""

from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from mygraph.changes.amendments import adding, effects
from mygraph.changes.review.pending import (
    QUOTE_GONE,
    CandidateGroup,
    LostQuotes,
    OpenProposal,
    Pending,
    UnreviewedClaim,
    has_other_evidence,
)
from mygraph.changes.review.suggestions import SuggestedLink, dated, own_tie, suggested_links
from mygraph.changes.states import Updater
from mygraph.core.candidates import Doubt
from mygraph.core.ids import digest
from mygraph.core.printing import counted, listed, one_line, shown_date
from mygraph.core.records import Edge, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import (
    ACCEPTED,
    ASSISTANT,
    MENTIONED_IN,
    OPEN,
    REASON_IN,
    RETIRED,
    SUPERSEDES,
    USER,
)
from mygraph.search.drift.now import Place, tracker_of, where_now
from mygraph.search.entries import place_in
from mygraph.search.likeness import near_duplicates
from mygraph.search.reversals import Statement
from mygraph.sources.reading import MARK
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow

PROPOSAL, CANDIDATE, NOTE, GONE = KINDS = ("proposal", "candidate", "note", "gone")
LINK = "link"
_LINES_AROUND = 2
_CHARACTERS_AROUND = 300


@dataclass(frozen=True)
class QuoteInContext:
    """A quote in its surroundings."""

    source: str
    line: int  # of the user's file today; 0 if the words are gone, or it was converted
    excerpt: str
    page: int
    is_verified: bool
    headings: tuple[str, ...] = ()
    speaker: str = ""
    time: str = ""
    date: str = ""  # or "undated"; empty if it is from no note
    before: str = ""
    after: str = ""
    reply: str = ""  # what the user said next, if an assistant said this
    moment: str = ""  # of a meeting

    @property
    def place(self) -> str:
        return place_in(self.source, self.line, self.page, self.moment)


@dataclass(frozen=True)
class ReviewCard:
    """One thing to decide, of any kind."""

    key: str  # A verdict names it. It differs once a candidate is reworded.
    kind: str
    label: str
    sources: tuple[str, ...]
    id: str = ""  # of its claim, if it is about one
    type: str = ""
    body: str = ""
    confidence: str = ""
    warnings: tuple[Doubt, ...] = ()
    link: tuple[str, ...] = ()  # the label of one end, the link's type, and the other's label
    # The rest is there only in full.
    quotes: tuple[QuoteInContext, ...] = ()
    details: tuple[str, ...] = ()  # its owners, due date, state and reason, or how they change
    effects: tuple[str, ...] = ()  # what accepting it does besides
    lacks: tuple[str, ...] = ()  # the ends of a link that must be accepted before it or with it
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    # And these only with hints.
    like: tuple[Node, ...] = ()  # claims that may say the same
    offers: tuple[SuggestedLink, ...] = ()

    @property
    def has_left_its_note(self) -> bool:
        return any(doubt.reason == QUOTE_GONE for doubt in self.warnings)

    @property
    def needs_a_look(self) -> bool:
        """Such a one is never accepted unseen."""
        return bool(self.warnings) or self.kind == PROPOSAL or SUPERSEDES in self.link[1:2]


class CardMaker:
    """Makes a card in three stages, each dearer than the last: brief, in full, and with hints."""

    def __init__(self, graph: Graph, coming: Callable[[str], Node | InboxRow | None]) -> None:
        """`coming` gives what is not merged yet, by id: a node as it will be, or a candidate."""
        self._graph, self._coming, self._held = graph, coming, cache(graph.node)
        self._names: dict[str, str] = {}

    def brief(self, pending: Pending) -> ReviewCard:
        """Enough to list and filter it."""
        match pending:
            case CandidateGroup():
                return self._brief_candidates(pending)
            case OpenProposal(proposal):
                first, *others = effects(self._graph, proposal.amendment)
                by = (proposal.agent,)
                return ReviewCard(proposal.key, PROPOSAL, first, by, effects=tuple(others))
            case UnreviewedClaim(claim_id):
                source_ids = self._graph.unreviewed_sources(claim_id)
                return self._brief_claim(digest(NOTE, claim_id), NOTE, claim_id, source_ids)
            case LostQuotes(source_id, edges, claim_id):
                if claim_id:
                    return self._brief_claim(digest(*edges), GONE, claim_id, [source_id])
                what = counted(len(edges), "name or link").replace(" or links", "s and links")
                by = (self._source_name(source_id),)
                return ReviewCard(digest(*edges), GONE, what, by, type=LINK)

    def in_full(
        self,
        card: ReviewCard,
        pending: Pending,
        *,
        most_quotes: int | None = None,
        most_in_context: int | None = None,
    ) -> ReviewCard:
        """With its quotes and effects. The limits are for candidates, which may have thousands."""
        match pending:
            case CandidateGroup():
                return self._full_candidates(card, pending, most_quotes, most_in_context)
            case OpenProposal():
                return card
            case UnreviewedClaim():
                return self._full_unreviewed(card, pending)
            case LostQuotes():
                return self._full_loss(card, pending)

    def with_hints(
        self,
        card: ReviewCard,
        pending: Pending,
        accepted: Iterable[Statement] = (),
        settled: Container[str] = (),
    ) -> ReviewCard:
        """With near-duplicates and suggested links. The last two are as for `suggested_links`."""
        if not isinstance(pending, CandidateGroup) or not (node := pending.first.node):
            return card
        graph, claim = self._graph, dated(pending, self.node)
        offers = suggested_links(graph, claim, accepted, settled) if claim else []
        offered = [offer.other for offer in offers]
        like = [] if graph.vouched_for(node.id) else near_duplicates(graph, node)
        return replace(card, like=tuple(n for n in like if n not in offered), offers=tuple(offers))

    def node(self, node_id: str) -> Node | None:
        """A node as it will be. A source may have been read again since the graph had it."""
        coming = self._coming(node_id)
        if isinstance(coming, Node):
            return coming
        return self._held(node_id) or (coming.candidate.node if coming else None)

    def _brief_candidates(self, group: CandidateGroup) -> ReviewCard:
        first = group.rows[0].outline
        src, dst = first.ends
        link = () if first.is_node else (self._label(src), first.type, self._label(dst))
        sources = [self._source_name(row.outline.source_id) for row in group.rows]
        doubts = [doubt for row in group.rows for doubt in row.outline.doubts]
        return ReviewCard(
            key=digest(*(row.wording for row in group.rows)),
            kind=CANDIDATE,
            label=first.label or " ".join(link),
            sources=tuple(dict.fromkeys(sources)),
            id=first.id,
            type=LINK if link else first.type,
            body=first.body,
            confidence=first.confidence,
            warnings=tuple(dict.fromkeys([*group.gone, *doubts])),
            link=link,
        )

    def _brief_claim(
        self, key: str, kind: str, claim_id: str, source_ids: Iterable[str]
    ) -> ReviewCard:
        node, sources = self._node_or_blank(claim_id), tuple(map(self._source_name, source_ids))
        return ReviewCard(
            key, kind, node.label, sources, node.id, node.type, node.body, node.confidence
        )

    def _full_candidates(
        self,
        card: ReviewCard,
        group: CandidateGroup,
        most_quotes: int | None,
        most_in_context: int | None,
    ) -> ReviewCard:
        first, edges, graph = group.first, group.edges, self._graph
        nodes = [row.candidate.node for row in group.rows if row.candidate.node]
        told = ["No note states this link"] if first.is_derived else []
        if own_tie(first):
            told.append("Accepting it marks the second claim as replaced")
        if first.node and (known := graph.vouched_for(first.id)):
            wording = f"{known.label}: {known.body}" if known.body else known.label
            told.append(f"Adds evidence to “{wording}”, which keeps its wording")
            if known.status != ACCEPTED:
                told.append(f"That claim is {known.status} now")
        if unshown := len(edges) - len(edges[:most_quotes]):
            told.append(f"It has {counted(unshown, 'more quote')}")
        lacking = [] if first.node else [end for end in first.ends if not graph.node(end)]
        return replace(
            card,
            quotes=self._quotes(edges[:most_quotes], first.node, most_in_context),
            details=tuple(self._details(group)),
            effects=tuple(told),
            lacks=tuple(map(self._label, lacking)),
            aliases=tuple(dict.fromkeys(alias for node in nodes for alias in node.aliases)),
            tags=tuple(dict.fromkeys(tag for node in nodes for tag in node.tags)),
        )

    def _details(self, group: CandidateGroup) -> Iterator[str]:
        if not (first := group.first.node):
            return
        candidates = [row.candidate for row in group.rows]
        known, updater = self._graph.vouched_for(first.id), Updater(self._graph, self.node)
        node = known or updater.added(first, candidates[0])
        for candidate in candidates if known else candidates[1:]:
            node = updater.updated(node, candidate)
        was = known or Node(node.id, node.type, node.label)
        if node.owners != was.owners:
            yield f"{'Owners' if node.owners[1:] else 'Owner'}: {listed(node.owners)}"
        if node.due != was.due:
            yield f"Due {node.due}" + (f", and no longer {was.due}" if was.due else "")
        if node.state != was.state:
            retires = ", which retires it" if node.status in RETIRED else ""
            yield f"Marks “{node.label}” {node.state or OPEN}{retires}"
        reasons = dict.fromkeys(edge.excerpt for each in candidates for edge in each.reasons)
        yield from (f"Reason: “{one_line(reason)}”" for reason in reasons)

    def _full_unreviewed(self, card: ReviewCard, claim: UnreviewedClaim) -> ReviewCard:
        node = self._node_or_blank(claim.claim_id)
        covered = claim.covered_edges(self._graph).values()
        told = [adding(self._graph, edge, {}) for edge in covered if edge.type != MENTIONED_IN]
        if node.status == ACCEPTED:
            told.append("You have this claim. Rejecting removes only what was added to it")
        quotes = self._quotes(edge for edge in covered if edge.type == MENTIONED_IN)
        return replace(
            card, quotes=quotes, effects=tuple(told), aliases=node.aliases, tags=node.tags
        )

    def _full_loss(self, card: ReviewCard, lost: LostQuotes) -> ReviewCard:
        told = [
            "These words are no longer in the note. Accepting keeps them, and rejecting drops them"
        ]
        if all(edge.type == REASON_IN for edge in lost.edges.values()):
            told.append("They gave its reason. The claim stays either way")
        if lost.now_reads:
            told.append(f"The note now has “{lost.now_reads}”")
        if lost.claim_id and not has_other_evidence(self._graph, lost.claim_id, lost.edges):
            told.append("The claim has no other quote, so dropping it retracts it")
        return replace(card, quotes=self._quotes(lost.edges.values()), effects=tuple(told))

    def _quotes(
        self, edges: Iterable[Edge], claim: Node | None = None, most_in_context: int | None = None
    ) -> tuple[QuoteInContext, ...]:
        # A claim and its links often have one quote.
        distinct = {(edge.source_id, edge.excerpt): edge for edge in edges}.values()
        found = []
        for number, edge in enumerate(distinct):
            place = where_now(self._graph, edge, self.node(edge.source_id), claim)
            # A derived link has many quotes, often of one passage: they show without surroundings.
            is_bare = edge.derived or (most_in_context is not None and number >= most_in_context)
            # In a note that has been edited since, the lines around may now be private.
            source = self.node(edge.source_id)
            is_bare |= bool(source and tracker_of(self._graph).file_of(source)[1].changed)
            quote = _in_context(edge, place, None if is_bare else self._graph.copies.of(edge))
            date = shown_date(source.date, source.path) if source else ""
            found.append(replace(quote, date=(edge.proof and edge.proof.time[:10]) or date))
        return tuple(found)

    def _node_or_blank(self, node_id: str) -> Node:
        return self.node(node_id) or Node(node_id, "", node_id)

    def _source_name(self, source_id: str) -> str:
        """No other source has it, so a filter by it covers one note."""
        if source_id not in self._names:
            self._names[source_id] = tracker_of(self._graph).name_of(self._node_or_blank(source_id))
        return self._names[source_id]

    def _label(self, node_id: str) -> str:
        """It reads no candidate in full, since a list may have thousands of links."""
        coming = self._coming(node_id)
        if isinstance(coming, InboxRow) and not self._held(node_id):
            return coming.outline.label or node_id
        return self._node_or_blank(node_id).label


def _in_context(edge: Edge, now: Place, copy: SourceText | None) -> QuoteInContext:
    """The surroundings are those of `copy`, the version that was quoted."""
    proof = edge.proof
    bare = QuoteInContext(
        now.source, now.line or 0, edge.excerpt, now.page or 0, bool(proof), moment=now.moment
    )
    if not proof or not copy:
        return bare
    starts = copy.line_starts
    first = starts[max(proof.line - 1 - _LINES_AROUND, 0)]
    last = starts[min(copy.line_at(proof.end) + _LINES_AROUND, len(starts) - 1)]
    before, after = copy.text[first : proof.start], copy.text[proof.end : last]
    if len(before) > _CHARACTERS_AROUND:
        before = "…" + before[-_CHARACTERS_AROUND:]
    if len(after) > _CHARACTERS_AROUND:
        after = after[:_CHARACTERS_AROUND] + "…"
    later = (p for p in copy.passages if p.start >= proof.end and p.speaker == USER)
    turn = next(later, None) if proof.speaker == ASSISTANT else None
    return replace(
        bare,
        headings=copy.passage_at(proof.start).headings,
        speaker=proof.speaker,
        time=proof.time,
        # Our own lines between turns and pages are not for reading.
        before=f"\n{before}".rpartition(f"\n{MARK}")[2].partition("\n")[2],
        after=after.partition(f"\n{MARK}")[0],
        reply=copy.text[turn.start : turn.end] if turn else "",
    )
