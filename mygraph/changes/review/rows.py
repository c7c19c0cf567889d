"""How each kind of thing that waits is put to the owner: as a row, and in full."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from mygraph.changes.amendments import adding, effects
from mygraph.changes.review.cards import QuoteInContext, quote_in_context
from mygraph.changes.review.departed import NOW_PRIVATE, QUOTE_GONE, departed
from mygraph.changes.review.second_look import Doubted, has_other_evidence, with_its_claim
from mygraph.changes.review.suggestions import SuggestedLink, last_said, offers, own_tie
from mygraph.core.candidates import Doubt
from mygraph.core.ids import digest
from mygraph.core.printing import counted
from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import ACCEPTED, MENTIONED_IN, STATEMENT_TYPES, SUPERSEDES
from mygraph.search.drift.now import tracker_of, where_now
from mygraph.search.likeness import near_duplicates
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow

PROPOSAL, CANDIDATE, NOTE, GONE = KINDS = ("proposal", "candidate", "note", "gone")
LINK = "link"
# Ends the key of a candidate that has left its note, so that no earlier verdict covers it.
DEPARTED = "-gone"
# Candidates that say the same thing, or something that is in the graph already.
Subject = Sequence[InboxRow] | Doubted
# The sources and claims that wait to join the graph, by id.
Coming = dict[str, Node | InboxRow]


@dataclass(frozen=True)
class Waiting:
    key: str
    kind: str
    id: str  # of its claim, if it is about one
    type: str
    label: str
    sources: tuple[str, ...]
    body: str = ""
    confidence: str = ""
    warnings: tuple[Doubt, ...] = ()
    link: tuple[str, ...] = ()  # the label of one end, the link's type, and the other's label
    # The rest is there only in full.
    quotes: tuple[QuoteInContext, ...] = ()
    effects: tuple[str, ...] = ()  # what accepting it does besides
    lacks: tuple[str, ...] = ()  # the ends of a link that must be accepted before it or with it
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    # And these only with hints.
    like: tuple[str, ...] = ()  # the labels of claims that may say the same
    offers: tuple[SuggestedLink, ...] = ()

    @property
    def has_departed(self) -> bool:
        return any(doubt.reason == QUOTE_GONE for doubt in self.warnings)

    @property
    def needs_a_look(self) -> bool:
        """Such a one is never accepted unseen."""
        return bool(self.warnings) or self.kind == PROPOSAL or SUPERSEDES in self.link[1:2]


Entry = tuple[Waiting, Subject]


class Describer:
    def __init__(self, graph: Graph, coming: Coming) -> None:
        self._graph, self._coming, self._held = graph, coming, cache(graph.node)
        self._names: dict[str, str] = {}

    def candidates(self, key: str, group: Sequence[InboxRow]) -> Waiting:
        first, label = group[0].outline, self._label
        src, dst = first.ends
        link = () if first.is_node else (label(src), first.type, label(dst))
        return Waiting(
            key,
            CANDIDATE,
            first.id,
            LINK if link else first.type,
            first.label or " ".join(link),
            tuple({self._source_name(item.outline.source_id): 0 for item in group}),
            first.body,
            first.confidence,
            tuple({doubt: 0 for item in group for doubt in item.outline.doubts}),
            link,
        )

    def against_the_notes(self, entries: list[Entry]) -> list[Entry]:
        """With a warning on each candidate that its note has lost, and without the private."""
        items = (item for _, what in entries if not isinstance(what, Doubted) for item in what)
        gone = departed(self._graph, items, self._source)
        if not gone:
            return entries
        found: list[Entry] = []
        for row, what in entries:
            if isinstance(what, Doubted) or gone.keys().isdisjoint(what):
                found.append((row, what))
            elif public := [item for item in what if gone.get(item) != NOW_PRIVATE]:
                new = self.candidates(row.key + DEPARTED, public)
                doubts = dict.fromkeys(gone[item] for item in public if item in gone)
                found.append((replace(new, warnings=(*doubts, *new.warnings)), public))
        return found

    def doubted(self, item: Doubted) -> Waiting:
        if proposal := item.proposal:
            first, *others = effects(self._graph, proposal.amendment)
            by = (proposal.agent,)
            return Waiting(proposal.key, PROPOSAL, "", "", first, by, effects=tuple(others))
        ids = [item.source_id] if item.source_id else self._graph.unreviewed_sources(item.claim_id)
        sources = tuple(map(self._source_name, ids))
        if not item.claim_id:
            what = counted(len(item.edges), "name or link").replace(" or links", "s and links")
            return Waiting(digest(*item.edges), GONE, "", LINK, what, sources)
        node = self._node(item.claim_id)
        key, kind = (digest(*item.edges), GONE) if item.source_id else (digest(NOTE, node.id), NOTE)
        return Waiting(
            key, kind, node.id, node.type, node.label, sources, node.body, node.confidence
        )

    def in_full(self, row: Waiting, subject: Subject, most_quotes: int | None = None) -> Waiting:
        """Only a candidate's quotes are cut short: each was found in its note."""
        if not isinstance(subject, Doubted):
            return self._full_candidates(row, subject, most_quotes)
        if subject.proposal:
            return row
        return (self._full_loss if subject.source_id else self._full_note)(row, subject)

    def with_hints(self, row: Waiting, subject: Subject) -> Waiting:
        """These take searches."""
        if isinstance(subject, Doubted) or not (node := subject[0].candidate.node):
            return row
        offered = self.offers(subject)
        like = [] if self._graph.node(node.id) else near_duplicates(self._graph, node)
        labels = (other.label for other in like if all(other != o.other for o in offered))
        return replace(row, like=tuple(labels), offers=tuple(offered))

    def offers(self, group: Sequence[InboxRow]) -> list[SuggestedLink]:
        if not (node := group[0].candidate.node) or node.type not in STATEMENT_TYPES:
            return []
        day = last_said((edge for item in group for edge in item.candidate.edges), self._node)
        return offers(self._graph, (node, day), ())

    def _full_candidates(
        self, row: Waiting, items: Sequence[InboxRow], most_quotes: int | None
    ) -> Waiting:
        group = [item.candidate for item in items]
        first, graph = group[0], self._graph
        edges = [edge for candidate in group for edge in candidate.edges]
        nodes = [candidate.node for candidate in group if candidate.node]
        told = ["No note states this link"] if first.is_derived else []
        if own_tie(first):
            told.append("Accepting it retires the second claim")
        if first.node and (known := graph.vouched_for(first.id)):
            wording = f"{known.label}: {known.body}" if known.body else known.label
            told.append(f"Adds evidence to “{wording}”, which keeps its wording")
            if known.status != ACCEPTED:
                told.append(f"That claim is {known.status} now")
        if unshown := len(edges) - len(edges[:most_quotes]):
            told.append(f"It has {counted(unshown, 'more quote')}")
        lacking = [] if first.node else [end for end in first.ends if not graph.node(end)]
        return replace(
            row,
            quotes=self._quotes(edges[:most_quotes], first.node),
            effects=tuple(told),
            lacks=tuple(self._node(end).label for end in lacking),
            aliases=tuple(dict.fromkeys(alias for node in nodes for alias in node.aliases)),
            tags=tuple(dict.fromkeys(tag for node in nodes for tag in node.tags)),
        )

    def _full_loss(self, row: Waiting, item: Doubted) -> Waiting:
        told = ["These words have left the note. Accepting keeps them, and rejecting drops them"]
        if item.now_reads:
            told.append(f"The note now has “{item.now_reads}”")
        if item.claim_id and not has_other_evidence(self._graph, item.claim_id, item.edges):
            told.append("The claim has no other evidence, so rejecting retracts it")
        return replace(row, quotes=self._quotes(item.edges.values()), effects=tuple(told))

    def _full_note(self, row: Waiting, item: Doubted) -> Waiting:
        node, covered = self._node(item.claim_id), with_its_claim(self._graph, item).values()
        told = [adding(self._graph, edge, {}) for edge in covered if edge.type != MENTIONED_IN]
        if node.status == ACCEPTED:
            told.append("You have this claim. Rejecting removes only what was added to it")
        quotes = self._quotes(edge for edge in covered if edge.type == MENTIONED_IN)
        return replace(
            row, quotes=quotes, effects=tuple(told), aliases=node.aliases, tags=node.tags
        )

    def _quotes(
        self, edges: Iterable[Edge], claim: Node | None = None
    ) -> tuple[QuoteInContext, ...]:
        graph, found = self._graph, []
        # A claim and its links often have one quote.
        for edge in {(edge.source_id, edge.excerpt): edge for edge in edges}.values():
            place = where_now(graph, edge, self._source(edge.source_id), claim)
            # A derived link has many quotes, often of one passage: they show without surroundings.
            found.append(
                quote_in_context(edge, place, None if edge.derived else graph.copies.of(edge))
            )
        return tuple(found)

    def _node(self, key: str) -> Node:
        found = self._held(key) or self._coming.get(key)
        return (found.candidate.node if isinstance(found, InboxRow) else found) or Node(
            key, "", key
        )

    def _source(self, key: str) -> Node | None:
        """As it was last read, which may be later than the graph has it."""
        coming = self._coming.get(key)
        return coming if isinstance(coming, Node) else self._held(key)

    def _source_name(self, key: str) -> str:
        """No other source has it, so a filter by it covers one note."""
        if key not in self._names:
            self._names[key] = tracker_of(self._graph).name_of(self._node(key))
        return self._names[key]

    def _label(self, key: str) -> str:
        found = self._held(key) or self._coming.get(key)
        return (
            found.outline.label if isinstance(found, InboxRow) else found and found.label
        ) or key
