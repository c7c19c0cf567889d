"""The statements of the graph and of the inbox, each with its days and its place on a thread."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest

from mygraph.core.candidates import Candidate
from mygraph.core.printing import listed, without_addresses
from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import ENDINGS, HIGH, LOW, REMARK, RETIRED, UNREVIEWED
from mygraph.core.words import content_words, words
from mygraph.reports.analytics.background import is_boilerplate
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.digest.rows import NO_OWNER
from mygraph.search.drift.now import tracker_of, where_now
from mygraph.search.entries import Citation, citation
from mygraph.search.threads import tables
from mygraph.search.threads.tables import IndexedItem
from mygraph.sources.cues import Cue
from mygraph.store.graph import Graph

TYPES = ("decision", "goal", "question", "preference", "finding")
_MOST_OF_A_TYPE, _MOST_QUOTES = 1500, 30
_FEWEST_UNDER_A_SUBJECT, _FEWEST_ALONE = 3, 6  # words


@dataclass(frozen=True)
class Mention:
    edge: Edge
    cited: Citation
    item: IndexedItem | None
    marks: int  # of its line


@dataclass(frozen=True, eq=False)
class Claim:
    node: Node
    mentions: list[Mention]  # the oldest first
    is_waiting: bool  # in the inbox, so that no command can name it yet

    @property
    def latest(self) -> Mention:
        return self.mentions[-1]

    @property
    def first_day(self) -> str:
        return next((each.cited.date for each in self.mentions if each.cited.date), "")

    @property
    def day(self) -> str:
        return self.latest.cited.date

    @property
    def is_unreviewed(self) -> bool:
        return self.is_waiting or self.node.status == UNREVIEWED

    @property
    def has_ended(self) -> bool:
        return self.node.status in RETIRED or self.node.state in ENDINGS

    @property
    def owner(self) -> str:
        return listed(self.node.owners) or NO_OWNER

    @property
    def is_firm(self) -> bool:
        return self.node.confidence == HIGH or (bool(self.node.owners) and self.stands_alone)

    @property
    def stands_alone(self) -> bool:
        """Whether it says enough to be known months later, as "Will merge" does not."""
        subject, own = (len(content_words(part)) for part in self.parts)
        return own >= (_FEWEST_UNDER_A_SUBJECT if subject else _FEWEST_ALONE)

    @property
    def is_settled_in_place(self) -> bool:
        """Of a task or a question: whether the item that has it also closes or answers it."""
        item = self.latest.item
        return bool(self.latest.marks & Cue.ANSWERED or (item and item.cues & Cue.DONE))

    @cached_property
    def parts(self) -> tuple[str, str]:
        """Its subject, and what it says. The rules label a claim "Subject: its quote's words"."""
        parts = self.node.label.split(": ")
        quoted = {*words(without_addresses(self.latest.cited.excerpt))}
        for at in range(len(parts)):
            own = words(parts[at])
            if at == len(parts) - 1 or sum(word in quoted for word in own) > len(own) * 0.75:
                return ": ".join(parts[:at]), ": ".join(parts[at:])
        return "", self.node.label


def claims_of(graph: Graph, snapshot: Snapshot, waiting: Sequence[Candidate]) -> list[Claim]:
    """The newest first. A template's lines, guesses and words that are gone are left out."""
    nodes = {key: node for key, node in snapshot.nodes.items() if node.type in TYPES}
    quotes = {key: [(e, snapshot.cite(e)) for e in snapshot.mentions(key)] for key in nodes}
    for node, edge, cited in _still_said(graph, waiting):
        quotes.setdefault(node.id, []).append((edge, cited))
        if node.id not in snapshot.nodes:
            nodes[node.id] = node  # The latest note has its owners and its state.
    by_type = defaultdict(list)
    for key, node in nodes.items():
        quotes[key] = [pair for pair in quotes[key] if not pair[1].is_gone]
        quotes[key].sort(key=lambda pair: pair[1].date)
        if quotes[key] and node.confidence != LOW:
            by_type[node.type].append(key)
    found = []
    for keys in by_type.values():
        for key in nlargest(_MOST_OF_A_TYPE, keys, key=lambda key: quotes[key][-1][1].date):
            own = [*quotes[key][:1], *quotes[key][1:][-_MOST_QUOTES:]]
            mentions = [_placed(graph, snapshot, edge, cited) for edge, cited in own]
            mentions.sort(key=lambda mention: mention.cited.date)
            if not is_boilerplate([mention.marks for mention in mentions]):
                found.append(Claim(nodes[key], mentions, is_waiting=key not in snapshot.nodes))
    found.sort(key=lambda claim: (claim.latest.cited.source, claim.latest.cited.line or 0))
    return sorted(found, key=lambda claim: claim.day, reverse=True)


def _still_said(graph: Graph, waiting: Sequence[Candidate]) -> list[tuple[Node, Edge, Citation]]:
    """The quotes of candidates, the oldest first."""
    found = []
    for candidate in waiting:
        node, source = candidate.node, graph.node(candidate.source_id)
        if not (node and source):
            continue
        subjects = node.label.split(": ")[:-1]
        if [*tracker_of(graph).public(source, subjects)] == subjects:
            for edge in candidate.quotes:
                place = where_now(graph, edge, source, node)
                found.append((node, edge, citation(edge, source, place, is_edited=False)))
    return sorted(found, key=lambda each: each[2].date)


def _placed(graph: Graph, snapshot: Snapshot, edge: Edge, cited: Citation) -> Mention:
    """An entry of a log has a day of its own. What no note says has the day it was recorded."""
    item, marks = tables.place_of(graph, edge) if snapshot.has_notes else (None, 0)
    source = snapshot.nodes.get(edge.source_id)
    is_noted = source and source.hash and source.kind != REMARK
    day = (item and item.day) or cited.date or ("" if is_noted else edge.created_at[:10])
    return Mention(edge, replace(cited, date=day), item, marks)
