"""Whether later notes come back to something, though no thread joins them to it."""

import math
from bisect import bisect_right
from collections import defaultdict
from functools import cache

from mygraph.core.words import STOP_WORDS, words
from mygraph.reports.digest.threads import NoteThreads
from mygraph.search.tables import passages_saying
from mygraph.search.threads.tables import IndexedItem
from mygraph.sources.items import is_ticket
from mygraph.store.graph import Graph

_MOST_PASSAGES = 2000  # A word that is in more tells nothing.
_RAREST = 4  # words of a subject that are looked for


class LaterNotes:
    def __init__(self, graph: Graph, threads: NoteThreads) -> None:
        self._graph, self._threads = graph, threads
        self._items = sorted(threads.items, key=lambda item: item.first)
        self._firsts = [item.first for item in self._items]
        self._items_with = cache(self._look_up)

    def take_up(self, item: IndexedItem, *wordings: str) -> bool:
        """Whether a later item of its folder has its ticket, or one of these in most words."""
        key = self._threads.key_of(item)
        if is_ticket(key) and self._after(item, key.rpartition("#")[2]):
            return True
        return any(self._is_echoed(item, wording) for wording in wordings)

    def _is_echoed(self, item: IndexedItem, wording: str) -> bool:
        """The rarer a word, the more it counts."""
        own = sorted(word for word in {*words(wording)} - STOP_WORDS if self._items_with(word))
        weights = {word: math.log(len(self._items) / len(self._items_with(word))) for word in own}
        rarest = sorted(own, key=weights.__getitem__, reverse=True)[:_RAREST]
        shares: dict[IndexedItem, float] = defaultdict(float)
        for word in rarest:
            for later in self._after(item, word):
                shares[later] += weights[word]
        return 2 * max(shares.values(), default=0) > sum(map(weights.__getitem__, rarest))

    def _after(self, item: IndexedItem, word: str) -> list[IndexedItem]:
        found = self._items_with(word)
        return [each for each in found if each.day > item.day and each.series == item.series]

    def _look_up(self, word: str) -> set[IndexedItem]:
        rows = passages_saying(self._graph, word, _MOST_PASSAGES)
        if len(rows) == _MOST_PASSAGES:
            return set()
        places = ((row, bisect_right(self._firsts, row) - 1) for row in rows)
        return {self._items[at] for row, at in places if at >= 0 and row <= self._items[at].last}
