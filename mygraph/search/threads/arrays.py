"""The items of a corpus as places in arrays, so that they can all be scored at once."""

from collections.abc import Sequence

import numpy as np

from mygraph.search.corpus import Corpus, Mask, Scores
from mygraph.search.periods import Period
from mygraph.search.threads import tables
from mygraph.search.threads.tables import IndexedItem, Mark
from mygraph.store.graph import Graph

# Boilerplate counts only where nothing else matches: then it is what was asked for.
_OF_BOILERPLATE, _OF_A_FIELD = 0.1, 0.7


class ItemArrays:
    """An array has a value for each item, unless it is said to have one for each passage."""

    def __init__(self, graph: Graph, corpus: Corpus) -> None:
        self.corpus, self.passages = corpus, corpus.passages
        self._marks = np.frombuffer(tables.all_marks(graph), np.uint16)
        is_first = self.marked(Mark.FIRST)
        self.firsts = np.flatnonzero(is_first)
        self.size = len(self.firsts)
        self._of_passage = np.cumsum(is_first) - 1
        kinds = [self.marked(Mark.BOILERPLATE), self.marked(Mark.FIELD)]
        self.passage_worth = np.select(kinds, [_OF_BOILERPLATE, _OF_A_FIELD], 1).astype(np.float32)
        words = self.sum(corpus.traits["length"][: self.passages] * self.passage_worth)
        self.relative_length = words / max(1, words.sum() / max(1, self.size))
        self.is_dated = corpus.traits["is_dated"][self.firsts]
        self.day = np.where(self.is_dated, corpus.traits["day"][self.firsts], 0)
        self.note = corpus.note[self.firsts]

    def marked(self, marks: int) -> Mask:
        """Whether each passage has any of these marks or cues."""
        return np.asarray(self._marks & int(marks) != 0)

    def sum(self, of_passages: Scores) -> Scores:
        sums = np.bincount(self._of_passage, of_passages[: self.passages], self.size)
        return sums.astype(np.float32)

    def max(self, of_passages: Scores) -> Scores:
        return np.maximum.reduceat(of_passages[: self.passages], self.firsts)

    def any(self, of_passages: Mask) -> Mask:
        return np.asarray(np.logical_or.reduceat(of_passages[: self.passages], self.firsts))

    def within(self, periods: Sequence[Period]) -> Mask:
        found = np.zeros(self.size, np.bool_)
        for first, last in periods:
            found |= (self.day >= first) & (self.day <= last)
        return found

    def freshness(self, among: Mask, *, newest: bool = True) -> Scores:
        """From 1 down, by how many of the days of `among` are newer, or else older.

        An undated item is never taken for the newest or the oldest.
        """
        days = sorted(set(self.day[among & self.is_dated].tolist()))
        newer = len(days) - np.searchsorted(days, self.day, "right")
        ahead = newer if newest else np.searchsorted(days, self.day)
        return np.asarray(self.is_dated / (1 + ahead / 2), np.float32)

    def places(self, number: int) -> range:
        """Of an item's passages in the corpus."""
        is_last = number + 1 == self.size
        return range(self.firsts[number], self.passages if is_last else self.firsts[number + 1])

    def item(self, graph: Graph, number: int) -> IndexedItem:
        return tables.item_at(graph, self.corpus.row(int(self.firsts[number])))
