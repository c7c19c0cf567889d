"""Every passage and claim as a place in one array, so that a lens can score them all at once."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mygraph.search import tables, traits
from mygraph.search.tables import NOTE_SHIFT
from mygraph.store.graph import Graph

Scores = NDArray[np.floating[Any]]
Places = NDArray[np.int64]
Mask = NDArray[np.bool_]

_TRAITS = np.dtype([*zip(traits.Traits._fields, (f"<{c}" for c in traits.CODES), strict=True)])
_SHARED_WITH_HOME = ("day", "speaker", "minute", "is_dated")


class Corpus:
    """Passages come first, note by note and in their order. Claims follow."""

    def __init__(self, graph: Graph, *, with_claims: bool = True) -> None:
        self.stamp = graph.index.get(tables.STAMP)
        notes = graph.db.execute("SELECT row, id, traits FROM search_notes ORDER BY row").fetchall()
        query = "SELECT * FROM search_traits ORDER BY row"
        claims = graph.db.execute(query).fetchall() if with_claims else []
        packed = np.frombuffer(b"".join(row[2] for row in (*notes, *claims)), _TRAITS)
        self.traits = {name: packed[name].copy() for name in traits.Traits._fields}
        self.size, self.passages = len(packed), len(packed) - len(claims)

        self.note_ids: list[str] = [row[1] for row in notes]
        self.note_rows = np.array([row[0] for row in notes], np.int64)
        self.claim_rows = np.array([row[0] for row in claims], np.int64)
        sizes = np.array([len(row[2]) // _TRAITS.itemsize for row in notes], np.int64)
        self.firsts = np.concatenate([[0], np.cumsum(sizes)])
        # A claim belongs to the note of its best quote, or else to one past the last.
        numbers = {source_id: number for number, source_id in enumerate(self.note_ids)}
        homes = np.array([numbers.get(row[1], len(notes)) for row in claims], np.int64)
        self.note = np.concatenate([np.repeat(np.arange(len(notes)), sizes), homes])
        self.home = self._homes()
        for name in _SHARED_WITH_HOME:
            self.traits[name] = self.traits[name][self.home]
        self._titles: dict[str, list[int]] | None = None

    def zeros(self) -> Scores:
        return np.zeros(self.size, np.float32)

    def of_passages(self, rows: Places) -> Places:
        """The place of each row of the passages' table, or -1."""
        notes = positions(self.note_rows, rows >> NOTE_SHIFT)
        return np.where(notes < 0, -1, self.firsts[notes] + (rows & (1 << NOTE_SHIFT) - 1))

    def of_claims(self, rows: Places) -> Places:
        """The place of each row of the nodes' table, or -1 for a source's."""
        found = positions(self.claim_rows, rows)
        return np.where(found < 0, -1, found + self.passages)

    def row(self, place: int) -> int:
        if place >= self.passages:
            return int(self.claim_rows[place - self.passages])
        note = self.note[place]
        return int((self.note_rows[note] << NOTE_SHIFT) + place - self.firsts[note])

    def claim_id(self, graph: Graph, place: int) -> str:
        query = "SELECT id FROM search_nodes WHERE row = ?"
        return str(graph.db.execute(query, (self.row(place),)).fetchone()[0])

    def titles(self, graph: Graph) -> dict[str, list[int]]:
        """The notes that have each title."""
        if self._titles is None:
            rows = graph.db.execute("SELECT name, note FROM search_names WHERE sort = 'title'")
            numbers = {row: number for number, row in enumerate(self.note_rows.tolist())}
            self._titles = defaultdict(list)
            for name, row in rows:
                self._titles[name].append(numbers[row])
        return self._titles

    @cached_property
    def relative(self) -> dict[str, Scores]:
        """Each length, as a multiple of the mean."""
        lengths = {name: self.traits[name].astype(np.float32) for name in ("length", "side")}
        return {
            name: each / max(1, each.sum() / (self.size or 1)) for name, each in lengths.items()
        }

    @cached_property
    def note_lengths(self) -> Scores:
        part = slice(self.passages)
        words = np.bincount(self.note[part], self.traits["length"][part], len(self.note_ids) + 1)
        return np.asarray(words / max(1, words.sum() / max(1, len(self.note_ids))), np.float32)

    def _homes(self) -> Places:
        """For a claim, the passage in which its quote starts. Otherwise the place itself."""
        home = np.arange(self.size)
        if self.passages:
            keys = (self.note << 32) + self.traits["start"]
            found = np.searchsorted(keys[: self.passages], keys[self.passages :], "right") - 1
            is_there = (found >= 0) & (self.note[found] == self.note[self.passages :])
            home[self.passages :] = np.where(is_there, found, home[self.passages :])
        return home


def numbers_in(listed: str | None) -> Places:
    """What group_concat gave, which is ten times as quick to fetch as that many rows."""
    return np.fromstring(listed or "", np.int64, sep=",")


def best(scores: Scores, count: int) -> list[int]:
    """The places of the highest scores above zero. Of equals, the first."""
    places = np.flatnonzero(scores > 0)
    if len(places) > count:
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    return [int(place) for place in places[np.argsort(-scores[places], kind="stable")[:count]]]


def positions(ordered: Places, wanted: Places) -> Places:
    """Where each wanted number is among the `ordered`, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    found = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return np.where(ordered[found] == wanted, found, -1)
