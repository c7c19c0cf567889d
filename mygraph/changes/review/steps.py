"""The steps of a review: what waits, by thread and by note, with what matters most first."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import groupby

from mygraph.changes.review.pending import CandidateGroup, candidate_groups, gone_from_notes
from mygraph.changes.review.pressing import RECENT_DAYS, newest_day
from mygraph.core.vocabulary import STATEMENT_TYPES
from mygraph.search.drift.standing import Nodes
from mygraph.search.threads import tables
from mygraph.search.threads.tables import IndexedItem
from mygraph.search.threads.timeline import Threads, Timeline
from mygraph.store.graph import Graph
from mygraph.store.inbox import BY_AGENT, InboxRow
from mygraph.store.tally import CLAIM, FOLLOWS, MARKUP, roles_of

THREAD, NOTE = "thread", "note"  # with MARKUP, the kinds of step
MOST_IN_A_STEP = 9  # claims, so that one digit names each
_MARKUP_AFTER = 3  # steps. Early, but not before the owner has seen what review is for.
_WORTH = {"decision": 3.0, "goal": 2.0, "question": 1.5, "blocker": 1.5}


@dataclass(frozen=True)
class PlacedClaim:
    """A claim at the latest place where a note makes it."""

    group: CandidateGroup  # That place's row is its first.
    item: IndexedItem | None  # None if the note has not been taken in, or no note states it
    day: str

    @property
    def row(self) -> InboxRow:
        return self.group.rows[0]

    @property
    def place(self) -> tuple[str, str, int]:
        return self.day, self.row.outline.source_id, self.row.outline.start


@dataclass(frozen=True)
class Step:
    """One question: a thread's claims, the other claims of a note or entry, or all the markup."""

    kind: str
    claims: tuple[PlacedClaim, ...]  # in the order written
    timeline: Timeline | None = None
    is_old: bool = False  # It can wait for good: `context` finds its text anyway.
    is_continued: bool = False  # It is the rest of the step before, which did not fit the screen.

    @property
    def rows(self) -> list[InboxRow]:
        return [row for claim in self.claims for row in claim.group.rows]


def steps_of(graph: Graph, rows: Sequence[InboxRow]) -> list[Step]:
    """Agents' claims lead. Then come the recent, the open and the often discussed."""
    newest = newest_day(graph)
    roles = roles_of(row.waiter for row in rows)
    claims = _placed(graph, [row for row in rows if roles[row.outline.id] == CLAIM])
    threads = Threads(graph)
    ranked = [_ranked(*each, threads, newest) for each in _grouped(threads, claims)]
    steps = [step for _, step in sorted(ranked, key=lambda pair: pair[0])]
    if markup := candidate_groups([row for row in rows if roles[row.outline.id] == MARKUP]):
        at = min(_MARKUP_AFTER, sum(not step.is_old for step in steps))
        steps.insert(at, Step(MARKUP, tuple(PlacedClaim(group, None, "") for group in markup)))
    return steps


class Followers:
    """The links that go with claims, and the names that only those links need."""

    def __init__(self, rows: Sequence[InboxRow]) -> None:
        self._roles = roles_of(row.waiter for row in rows)
        self._links: dict[str, list[InboxRow]] = defaultdict(list)  # by each end
        self._names: dict[tuple[str, str], InboxRow] = {}  # by id and source
        self._needed: set[str] = set()  # by links that take a verdict of their own
        for row in rows:
            it = row.outline
            if not it.is_node and self._roles[it.id] == FOLLOWS:
                for end in it.ends:
                    self._links[end].append(row)
            elif not it.is_node:
                self._needed.update(it.ends)
            elif self._roles[it.id] != CLAIM:
                self._names[it.id, it.source_id] = row

    def links_of(self, claim_id: str) -> list[InboxRow]:
        return self._links.get(claim_id, [])

    def kept_with(self, graph: Graph, claims: Iterable[InboxRow], nodes: Nodes) -> list[InboxRow]:
        """Their links, and the names at the other ends, as far as their notes still give them."""
        found: list[InboxRow] = []
        for it in (row.outline for row in claims):
            links = self.links_of(it.id) if it.type in STATEMENT_TYPES else []
            for link in [each.outline for each in links] if it.is_node else [it]:
                found += filter(None, (self._names.get((e, link.source_id)) for e in link.ends))
            found += links
        gone = gone_from_notes(graph, dict.fromkeys(found), nodes)
        lost = {row.outline.id for row in gone} - {r.outline.id for r in found if r not in gone}
        standing = (row for row in found if row not in gone and lost.isdisjoint(row.outline.ends))
        return [*dict.fromkeys(standing)]

    def dropped_with(self, rejected: Collection[str]) -> list[InboxRow]:
        """The names that no claim needs any more. Their links lapse with an end."""
        ends = {end for key in rejected for link in self.links_of(key) for end in link.outline.ends}
        return [
            row
            for (name, _), row in self._names.items()
            if name in ends and name not in self._needed and self._roles[name] == FOLLOWS
            if all(any(end in rejected for end in link.outline.ends) for link in self._links[name])
        ]


def _placed(graph: Graph, rows: Sequence[InboxRow]) -> list[PlacedClaim]:
    @cache
    def items_in(source_id: str) -> tables.ItemsByOffset:
        return tables.items_by_offset(graph, source_id)

    def place(group: CandidateGroup) -> PlacedClaim:
        items = {row: items_in(row.outline.source_id).at(row.outline.start) for row in group.rows}
        days = {row: item.day if item else "" for row, item in items.items()}
        latest_first = sorted(group.rows, key=days.__getitem__, reverse=True)
        first = latest_first[0]
        return PlacedClaim(CandidateGroup(latest_first), items[first], days[first])

    return sorted(map(place, candidate_groups(rows)), key=lambda claim: claim.place)


def _grouped(
    threads: Threads, claims: Sequence[PlacedClaim]
) -> Iterator[tuple[list[PlacedClaim], Timeline | None]]:
    """A thread is a step if it has claims of several days. The rest go with their note."""
    by_thread: dict[str, list[PlacedClaim]] = defaultdict(list)
    for claim in claims:
        by_thread[threads.id_of(claim.item) if claim.item else ""].append(claim)
    by_note: dict[tuple[str, str], list[PlacedClaim]] = defaultdict(list)
    for thread_id, members in by_thread.items():
        if thread_id and len({claim.day for claim in members}) > 1:
            for end in range(len(members), 0, -MOST_IN_A_STEP):
                part = members[max(0, end - MOST_IN_A_STEP) : end]
                yield part, threads.timeline(thread_id)
        else:
            for claim in members:
                by_note[claim.place[:2]].append(claim)
    for members in by_note.values():
        yield from ((part, None) for part in _in_parts(members))


def _in_parts(claims: Sequence[PlacedClaim]) -> Iterator[list[PlacedClaim]]:
    """An item is kept whole where it fits."""
    part: list[PlacedClaim] = []
    in_order = sorted(claims, key=lambda claim: claim.place)
    for _, members in groupby(in_order, key=lambda claim: claim.item):
        item = [*members]
        for at, claim in enumerate(item):
            needed = 1 if at or len(item) > MOST_IN_A_STEP else len(item)
            if len(part) + needed > MOST_IN_A_STEP:
                yield part
                part = []
            part.append(claim)
    yield part


def _ranked(
    claims: list[PlacedClaim], timeline: Timeline | None, threads: Threads, newest: date
) -> tuple[tuple[bool, bool, float], Step]:
    own = [threads.of(claim.item) for claim in claims if claim.item]
    is_open = any(each.is_open for each in own)
    # A matter that is still being discussed is as recent as its last mention.
    last = max([claims[-1].day, *(each.items[-1].day for each in own if each.id and each.is_open)])
    age = max((newest - date.fromisoformat(claims[-1].day)).days, 0) if claims[-1].day else 0
    quiet = max((newest - date.fromisoformat(last)).days, 0) if claims[-1].day else 0
    outlines = [claim.row.outline for claim in claims]
    is_lasting = any(it.is_lasting for it in outlines)
    is_agents = any(claim.row.extractor.startswith(BY_AGENT) for claim in claims)
    is_old = quiet > RECENT_DAYS and not (is_lasting or is_agents)
    worth = sum(_WORTH.get(it.type, 1) for it in outlines) * (1.5 if is_open else 1)
    worth *= 1 + math.log(max((each.mentions for each in own), default=1)) / 2
    # Worth halves each month, and falls at once where the recent months end.
    score = math.log2(worth) - age / 30 - (4 if age > RECENT_DAYS else 0)
    step = Step(THREAD if timeline else NOTE, tuple(claims), timeline, is_old)
    return (not is_agents, is_old, -score), step
