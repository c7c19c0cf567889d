"""Items as offers for a context. None is offered without the latest word on its thread."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from mygraph.core.records import Node
from mygraph.core.vocabulary import CHAT_KINDS, REMARK, SOURCE
from mygraph.search.context.budget import Offer
from mygraph.search.context.forms import PASSAGES, Claim, Section
from mygraph.search.request import Filters
from mygraph.search.resolve import known_sources
from mygraph.search.tables import rows_of
from mygraph.search.threads import tables
from mygraph.search.threads.excerpts import Excerpt, Excerpter, LineChoice, wording
from mygraph.search.threads.joining import days_before
from mygraph.search.threads.tables import IndexedItem
from mygraph.search.threads.timeline import Threads, Timeline
from mygraph.sources.cues import Cue
from mygraph.store.graph import Graph

if TYPE_CHECKING:
    from mygraph.search.threads.ranking import Match

_OF_A_STATE, _IN_A_LIST = 135, 80  # tokens
_MOST_BETWEEN, _MOST_COPIES = 5, 2
_UNSETTLED = Cue.TASK | Cue.QUESTION
_MOST_LOOKED_AT, _LATELY = 600, 120  # items, and days


class ItemOffers:
    """For one context, in which no line is given twice."""

    def __init__(self, graph: Graph, filters: Filters, *, is_unasked: bool = False) -> None:
        """What is given unasked is never from a chat, most of which an assistant wrote."""
        self._is_unasked = is_unasked
        tables.catch_up(graph)
        self.day = filters.day
        self.excerpter = Excerpter(graph, filters.day)
        self.threads = Threads(graph, filters.day, self.excerpter.is_shown)
        self._graph, self._filters = graph, filters
        self._sources = [key for name in filters.sources for key in known_sources(graph, name)]
        self._given: set[str] = set()
        self._made: dict[IndexedItem, list[Offer]] = {}

    def offers(
        self,
        item: IndexedItem,
        section: Section,
        wanted: LineChoice,
        timeline: Timeline | None = None,
    ) -> list[Offer]:
        """None if it has nothing to add. Its first offer settles which of its lines are given."""
        if self._is_unasked and self.excerpter.source_of(item).kind in (*CHAT_KINDS, REMARK):
            return []
        if item not in self._made:
            timeline = timeline or self.threads.of(item)
            later = self._state_after(item, section)
            # A thread's state comes whole, even if a line of it was offered and did not fit.
            is_state = len(timeline.steps) > 1 and item in timeline.state
            wanted = wanted if is_state else replace(wanted, given=self._given)
            found = self.excerpter.excerpts(item, wanted, timeline.id)
            lines = (line for excerpt in found for line in excerpt.text.split("\n"))
            self._given.update(filter(None, map(wording, lines)))
            self._made[item] = [Offer(excerpt, section, later=later) for excerpt in found]
        return self._made[item]

    def with_later(self, offer: Offer) -> Offer:
        """A claim's offer, with the state of the thread from which it is quoted."""
        if (row := self._row_of(offer.item)) is None:
            return offer
        return replace(offer, later=self._state_after(tables.item_at(self._graph, row), PASSAGES))

    @property
    def is_narrowed(self) -> bool:
        return bool(self._sources or self._filters.since or self._filters.until)

    def takes_in(self, node: Node) -> bool:
        """Whether a claim is from the sources and the days that were asked for."""
        if not self.is_narrowed:
            return True
        first, last = (node.date,) * 2 if node.type == SOURCE else self._graph.said(node.id)
        cited = {node.id, *(edge.source_id for edge in self._graph.mentions(node.id))}
        is_ours = not self._sources or not cited.isdisjoint(self._sources)
        return is_ours and last >= self._filters.since and first <= self.day

    def is_settled(self, claim: Claim) -> bool:
        """Of a question or a task: whether its item, or the state of its thread, has settled it."""
        if (row := self._row_of(claim)) is None:
            return False
        item = tables.item_at(self._graph, row)
        later = (each.cues for each in self.threads.of(item).after(item))
        own = tables.marks_of(self._graph, item.note)[row - rows_of(item.note)[0]]
        is_done = item.cues & Cue.DONE or own & Cue.ANSWERED
        return bool(is_done or any(cues & (Cue.DONE | Cue.OUTCOME) for cues in later))

    def _row_of(self, claim: Claim | Excerpt) -> int | None:
        quote = claim.quote if isinstance(claim, Claim) else None
        if not (quote and quote.line):
            return None
        return tables.row_with(self._graph, quote.source_id, quote.excerpt, quote.line)

    @cached_property
    def recent(self) -> list[IndexedItem]:
        """Those of the last months that have notes, the newest first."""
        since, until = self._filters.since, min(self.day, date.today().isoformat())
        found = tables.newest(self._graph, since, until, self._sources, _MOST_LOOKED_AT)
        since = since or (days_before(found[0].day, _LATELY) if found else "")
        return [item for item in found if item.day >= since]

    def still_open(
        self, section: Section, among: Sequence["Match"] | None, most: int
    ) -> Iterator[Offer]:
        """Unfinished tasks, unanswered questions and threads with no outcome, the newest first."""
        if among is None:
            timelines = {self.threads.of(item): None for item in self.recent}
            # A task that is only copied forward is cited where it was last listed.
            states = (
                each.state[-1] if each.state[-1].news else each.items[-1]
                for each in timelines
                if each.is_open
            )
            # An older template's instructions read like tasks.
            copies = Counter(item.news for item in self.recent if not item.thread)
            items = [item for item in states if item.thread or copies[item.news] <= _MOST_COPIES]
        else:
            items = [match.item for match in among if match.item.cues & _UNSETTLED]
        wanted = LineChoice(_IN_A_LIST, only=_UNSETTLED)
        return islice((o for item in items for o in self.offers(item, section, wanted)), most)

    def steps_after(self, item: IndexedItem) -> Iterator[Offer]:
        """The last few between it and its thread's state, of which any may have overtaken it."""
        timeline = self.threads.of(item)
        between = [each for each in timeline.steps if item.day and each.day > item.day]
        for each in reversed(between[-_MOST_BETWEEN:]):
            yield from self.offers(each, PASSAGES, LineChoice(_IN_A_LIST), timeline)

    def _state_after(self, item: IndexedItem, section: Section) -> tuple[Offer, ...]:
        timeline = self.threads.of(item)
        return tuple(
            offer
            for each in timeline.after(item)
            for offer in self.offers(
                each, section, LineChoice(_OF_A_STATE, with_boilerplate=not each.news), timeline
            )
        )
