"""A thread's items in date order, and where it stands."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mygraph.core.change import THREAD
from mygraph.search.threads.tables import IndexedItem, select
from mygraph.sources.cues import Cue
from mygraph.store.graph import END_OF_TIME, Graph

_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Timeline:
    id: str
    items: tuple[IndexedItem, ...]  # the oldest first

    @cached_property
    def steps(self) -> list[IndexedItem]:
        """The first item, and each that says something new or closes the matter."""
        found: list[IndexedItem] = []
        said = set()
        for before, item in zip((None, *self.items), self.items, strict=False):
            is_closed = item.cues & Cue.DONE and not (before and before.cues & Cue.DONE)
            if not before or is_closed or (item.news and item.news not in said):
                found.append(item)
            said.add(item.news)
        return found

    @cached_property
    def state(self) -> list[IndexedItem]:
        """The latest that says something. If that only closes the matter, the one before it too."""
        last = self.steps[-1:]
        telling = [item for item in self.steps if item.news][-1:]
        return telling + last if telling != last else last

    @property
    def outcome(self) -> IndexedItem | None:
        return next((item for item in reversed(self.steps) if item.cues & Cue.OUTCOME), None)

    @property
    def is_open(self) -> bool:
        """Whether it ends in a task or a question, or keeps coming back with no outcome."""
        cues = self.state[-1].cues if self.state else 0
        if cues & (Cue.TASK | Cue.QUESTION):
            return True
        is_recurring = len({item.day for item in self.steps if item.news}) > 2
        return is_recurring and not cues & (Cue.DONE | Cue.OUTCOME)

    def after(self, item: IndexedItem) -> list[IndexedItem]:
        """Its state, where that is later than the item."""
        return [each for each in self.state if item.day and each.day > item.day]


class Threads:
    """The threads as they stood on one day, with the owner's joins and splits."""

    def __init__(self, graph: Graph, day: str = END_OF_TIME) -> None:
        self._graph, self._day = graph, day
        # By a thread's id or an item's anchor: the thread in which the owner has put it.
        self._moved = {key: record["into"] for key, record in graph.records(THREAD).items()}
        self._timelines: dict[str, Timeline] = {}

    def id_of(self, item: IndexedItem) -> str:
        """Empty if the item is on no thread."""
        return self.survivor(self._moved.get(item.anchor, item.thread))

    def survivor(self, thread_id: str) -> str:
        """The thread into which this one was joined, or else itself."""
        trail = [thread_id]
        while (into := self._moved.get(trail[-1])) and into not in trail:
            trail.append(into)
        # Two devices may each have joined one thread to the other.
        return min(trail[trail.index(into) :]) if into else trail[-1]

    def timeline(self, thread_id: str) -> Timeline:
        if thread_id not in self._timelines:
            items = sorted(self._members(thread_id), key=lambda item: (item.day, item.first))
            held = tuple(item for item in items if item.day <= self._day)
            self._timelines[thread_id] = Timeline(thread_id, held)
        return self._timelines[thread_id]

    def of(self, item: IndexedItem) -> Timeline:
        """An item that is on no thread has a timeline of its own."""
        return self.timeline(key) if (key := self.id_of(item)) else Timeline("", (item,))

    def _members(self, thread_id: str) -> Iterator[IndexedItem]:
        moved = [key for key in self._moved if self.survivor(key) == thread_id]
        names = json.dumps([thread_id, *moved])
        found = select(self._graph, f"thread != '' AND thread {_AMONG}", names)
        found += select(self._graph, f"anchor {_AMONG}", names) if moved else []
        yield from {item for item in found if self.id_of(item) == thread_id}
        yield from select(self._graph, "section != '' AND section = ?", thread_id)
