"""A thread's items in date order, and where it stands."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from mygraph.core.change import THREAD
from mygraph.search.threads.joining import own_thread
from mygraph.search.threads.tables import IndexedItem, select
from mygraph.sources.cues import Cue
from mygraph.store.graph import END_OF_TIME, Graph

ALONE = "!"
_MOST_OF_A_DAY = 3
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, eq=False)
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
        # A standing subject may have had several items on its last day.
        days = {item.day for item in (*telling, *last) if item.day}
        same = [item for item in self.steps if item.day in days][-_MOST_OF_A_DAY:]
        return sorted({*telling, *same, *last}, key=lambda item: (item.day, item.first))

    @cached_property
    def mentions(self) -> int:
        """The notes, or a log's entries, in which it comes up."""
        return len({(item.note, item.day) for item in self.items})

    def is_step(self, item: IndexedItem) -> bool:
        return item in self._step_set

    @cached_property
    def _step_set(self) -> set[IndexedItem]:
        return set(self.steps)

    @cached_property
    def outcome(self) -> IndexedItem | None:
        return next((item for item in reversed(self.steps) if item.cues & Cue.OUTCOME), None)

    @cached_property
    def is_open(self) -> bool:
        """Whether it ends in a task or a question, or keeps coming back with no outcome."""
        cues = self.state[-1].cues if self.state else 0
        if cues & (Cue.TASK | Cue.QUESTION):
            return True
        is_recurring = len({item.day for item in self.steps if item.news}) > 2
        is_standing = any(item.thread == item.section for item in self.items)
        return is_recurring and not is_standing and not cues & (Cue.DONE | Cue.OUTCOME)

    def after(self, item: IndexedItem) -> list[IndexedItem]:
        """Its state, where that is later than the item."""
        return [each for each in self.state if item.day and each.day > item.day]


class Threads:
    """The threads as they stood on one day, with the owner's joins and splits.

    Those name items and not threads, since a thread's id changes with its folder or its first item.
    """

    def __init__(
        self,
        graph: Graph,
        day: str = END_OF_TIME,
        is_shown: Callable[[IndexedItem], bool] = lambda _: True,
    ) -> None:
        """An item that may not be shown is never a thread's state."""
        self._graph, self._day, self._is_shown = graph, day, is_shown
        records = graph.records(THREAD)
        self._apart = {key for key, record in records.items() if not record["into"]}
        self._into: dict[str, str] = {}
        for key, record in sorted(records.items()):
            gone, kept = (self._named(name) for name in (key.partition(" ")[0], record["into"]))
            if gone and kept and self.survivor(gone) != self.survivor(kept):
                self._into[self.survivor(gone)] = self.survivor(kept)
        self._timelines: dict[str, Timeline] = {}

    def id_of(self, item: IndexedItem) -> str:
        """Empty if the item is on no thread."""
        own = own_thread(item.anchor)
        is_alone = item.anchor in self._apart or not item.thread
        is_placed = item.anchor in self._apart or own in self._into or own in self._into.values()
        return self.survivor(own if is_alone and is_placed else item.thread)

    def name_of(self, item: IndexedItem) -> str:
        """What a join calls the item's thread: its anchor, marked if it stands alone."""
        return item.anchor + (ALONE if item.anchor in self._apart or not item.thread else "")

    def survivor(self, thread_id: str) -> str:
        """The thread into which this one was joined, or else itself."""
        while thread_id in self._into:
            thread_id = self._into[thread_id]
        return thread_id

    def timeline(self, thread_id: str) -> Timeline:
        if thread_id not in self._timelines:
            items = sorted(self._members(thread_id), key=lambda item: (item.day, item.first))
            timeline = Timeline(thread_id, tuple(item for item in items if item.day <= self._day))
            while hidden := {item for item in timeline.state if not self._is_shown(item)}:
                timeline = Timeline(thread_id, tuple(i for i in timeline.items if i not in hidden))
            self._timelines[thread_id] = timeline
        return self._timelines[thread_id]

    def of(self, item: IndexedItem) -> Timeline:
        """An item that is on no thread has a timeline of its own."""
        timeline = self.timeline(key) if (key := self.id_of(item)) else None
        return timeline if timeline and timeline.items else Timeline("", (item,))

    def _named(self, name: str) -> str:
        if name.endswith(ALONE):
            return own_thread(name.removesuffix(ALONE))
        return next((item.thread for item in select(self._graph, "anchor = ?", name)), "")

    @cached_property
    def _placed(self) -> list[IndexedItem]:
        """The items that the owner's records name."""
        names = " ".join(self._graph.keys(THREAD)).replace(ALONE, "").split()
        return select(self._graph, f"anchor {_AMONG}", json.dumps(names))

    def _members(self, thread_id: str) -> set[IndexedItem]:
        ids = json.dumps(
            [thread_id, *(key for key in self._into if self.survivor(key) == thread_id)]
        )
        found = select(self._graph, f"thread != '' AND thread {_AMONG}", ids)
        under = select(self._graph, f"section != '' AND section {_AMONG}", ids)
        own = {item for item in (*found, *self._placed) if self.id_of(item) == thread_id}
        return own | {item for item in under if item.anchor not in self._apart}
