"""Where a quote stands now. Every view asks here.

Most notes have not changed, so what finds words in one is imported only when one has.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, proxy

from mygraph.core.records import Edge, Node, Proof
from mygraph.core.redaction import fit_to_keep
from mygraph.core.vocabulary import CHAT_KINDS, RELAYED, REMARK, SOURCE, VERIFIED
from mygraph.search.drift.files import (
    FileState,
    LiveNote,
    SourceNames,
    has_file,
    state_of,
)
from mygraph.sources.reading import CONVERTED, MEETING
from mygraph.store.graph import Graph
from mygraph.store.history import maybe_outdated
from mygraph.store.source_paths import at_its_place_here

if TYPE_CHECKING:
    from mygraph.core.proof.locate import Locator
    from mygraph.search.drift.moves import Moves
    from mygraph.search.drift.private import PrivateParts

HERE, MOVED, GONE, DELETED = "here", "moved", "gone", "deleted"
PRIVATE = "private"  # still in the file, but inside <private>. No view may print the words.
UNKNOWN = "unknown"  # The file cannot be read from here. The quote stood when it last was.
# Their stored text has lines of its own, which are not those of any file.
_WITHOUT_LINES = (*CONVERTED, *CHAT_KINDS, REMARK, RELAYED)

_MOST_MENTIONS = 50

FindWords = Callable[["Locator", str], Proof | None]  # finds the words in a note with this title


@dataclass(frozen=True)
class Place:
    """The note that has the words, or that last had them. `line` is one of the user's file."""

    state: str
    source_id: str  # empty for a note that was never ingested
    source: str  # its name, which no other note has
    path: str
    line: int | None = None  # None if the words are gone, or the file was converted
    page: int | None = None
    moment: str = ""  # by the clock of a meeting's transcript

    @property
    def is_gone(self) -> bool:
        return self.state in (GONE, DELETED, PRIVATE)


def has_lines(source: Node) -> bool:
    """Whether the lines of its stored text are those of a file."""
    return source.kind not in _WITHOUT_LINES


def place_of(state: str, source: Node, name: str, proof: Proof | None) -> Place:
    """With the proof's line only if the source's stored text has the lines of its file."""
    line = proof.line if proof and has_lines(source) else None
    page = proof.page if proof else None
    return Place(state, source.id, name, source.path, line or None, page or None)


def where_now(
    graph: Graph, edge: Edge, source: Node | None = None, claim: Node | None = None
) -> Place:
    """Where an edge's words are today. Each file is read once for each `Store.read`.

    A candidate's edge may come with its `source` and its `claim`, if the graph lacks those.
    """
    source = source or graph.node(edge.source_id) or Node(edge.source_id, SOURCE, edge.source_id)
    tracker = tracker_of(graph)
    if edge.evidence != VERIFIED or not edge.proof:
        return tracker.place(UNKNOWN, source, None)

    def node(key: str) -> Node | None:
        if claim and key == claim.id:
            return claim
        return graph.node(key) or (source if key == source.id else Node(key, "entity", key))

    def find(note: Locator, title: str) -> Proof | None:
        from mygraph.search.drift.standing import standing

        for words in _spellings(edge.excerpt):
            if found := standing(graph, replace(edge, excerpt=words), note, title, node):
                return found.proof
        return None

    return tracker.follow(source, edge.excerpt, edge.proof, find)


def passage_now(graph: Graph, source: Node, text: str, proof: Proof) -> Place:
    """The same for a passage, which makes no claim and so needs only its words."""

    def find(note: Locator, _title: str) -> Proof | None:
        from mygraph.core.candidates import Quote

        found = (note.find(Quote(words, proof.start, proof.line)) for words in _spellings(text))
        return next((each.proof for each in found if each), None)

    return tracker_of(graph).follow(source, text, proof, find)


def is_hidden(graph: Graph, node_id: str) -> bool:
    """Whether a claim's words have been made private, and no note still says it openly."""
    is_private = False
    for edge in graph.mentions(node_id, _MOST_MENTIONS):
        place = where_now(graph, edge)
        if not place.is_gone:
            return _has_private_subject(graph, node_id, edge.source_id)
        is_private |= place.state == PRIVATE
    return is_private


def _has_private_subject(graph: Graph, node_id: str, source_id: str) -> bool:
    """The rules put a claim's heading in front of its words, as in "Roof: use slate"."""
    tracker, source = tracker_of(graph), graph.node(source_id)
    if not (source and tracker.file_of(source)[1].changed and (node := graph.node(node_id))):
        return False
    subjects = node.label.split(": ")[:-1]
    return [*tracker.public(source, subjects)] != subjects


def unsettled(graph: Graph) -> Iterator[tuple[Edge, Place]]:
    """Each verified quote that may not be where the graph has it. All others are `HERE`."""
    tracker, whole = tracker_of(graph), set()
    for key, _ in graph.source_paths():
        if (source := graph.node(key)) and tracker.file_of(source)[1] != FileState():
            whole.add(key)
            for edge in graph.citing(key).values():
                if edge.evidence == VERIFIED:
                    yield edge, where_now(graph, edge, source)
    for edge in maybe_outdated(graph):
        if edge.source_id not in whole:
            yield edge, where_now(graph, edge)


def evidence_today(graph: Graph) -> dict[str, int]:
    """How many quotes there are of each kind. One that has left its note counts as gone."""
    counts = graph.counts().evidence
    gone = sum(
        place.is_gone and all(map(graph.node, (edge.src, edge.dst)))
        for edge, place in unsettled(graph)
    )
    return counts | {VERIFIED: counts[VERIFIED] - gone, GONE: gone} if gone else counts


def _spellings(words: str) -> list[str]:
    """An older store may hold a secret that the readers now redact."""
    return [*dict.fromkeys((words, fit_to_keep(words)))]


class Tracker:
    """What has been found out about the files during one read of a graph."""

    def __init__(self, graph: Graph) -> None:
        # A hook sets this. It reads no long file, and looks for moved words only nearby.
        self.is_quick = False
        self._graph, self._names = graph, SourceNames(graph)
        self._states: dict[tuple[str, str], tuple[Node, FileState]] = {}
        self._private: dict[str, PrivateParts] = {}
        self._moves: Moves | None = None
        self._is_preview = graph.is_preview
        self._stored = lru_cache(32)(partial(_stored_note, graph))

    def file_of(self, source: Node) -> tuple[Node, FileState]:
        """The source with its path on this device, and how its file compares with its copy."""
        key = source.id, source.hash
        if key not in self._states:
            # A chat or an archive is not edited. Only a newer one, once ingested, can differ.
            is_note = source.hash and source.kind not in CHAT_KINDS and not source.part
            state = FileState()
            if is_note and has_file(source) and not self._is_preview:
                source = at_its_place_here(self._graph, source)
                state = state_of(self._graph, source, quickly=self.is_quick)
            self._states[key] = source, state
        return self._states[key]

    def name_of(self, source: Node) -> str:
        return self._names.of(source)

    def place(self, state: str, source: Node, proof: Proof | None) -> Place:
        place = place_of(state, source, self.name_of(source), proof)
        if source.kind != MEETING or not proof:
            return place
        from mygraph.sources.talk import moment_at

        live = self.file_of(source)[1].changed if state != MOVED else None
        note = live.locator if live else self._stored(proof.hash)
        return replace(place, moment=moment_at(note.source.text, proof.start)) if note else place

    def follow(self, source: Node, words: str, proof: Proof, find: FindWords) -> Place:
        source, file = self.file_of(source)
        is_deleted = file.is_deleted or bool(file.notice and source.missing_since)
        if not is_deleted and (found := self._in_own_note(source, file, proof, find)):
            kind = file.changed.reading.kind if file.changed else source.kind
            source = source if kind == source.kind else replace(source, kind=kind)
            return self.place(UNKNOWN if file.notice else HERE, source, found)
        if has_file(source) and source.kind not in CHAT_KINDS and not self._is_preview:
            if self.is_private(source, words):
                return self.place(PRIVATE, source, None)
            if moved := self._in_another_note(source, file, words, proof, find):
                return moved
        return self.place(DELETED if is_deleted else GONE, source, None)

    def is_private(self, source: Node, words: str) -> bool:
        """Of words that the note no longer shows."""
        from mygraph.search.drift.private import PrivateParts

        source, file = self.file_of(source)
        if source.id not in self._private:
            self._private[source.id] = PrivateParts(source, file)
        return self._private[source.id].hide(words)

    def public(self, source: Node, headings: Iterable[str]) -> Iterator[str]:
        """Those of a source's stored headings that have not been made private since."""
        note = self.file_of(source)[1].changed
        for heading in headings:
            if not note or heading in note.reading.text or not self.is_private(source, heading):
                yield heading

    def _in_own_note(
        self, source: Node, file: FileState, proof: Proof, find: FindWords
    ) -> Proof | None:
        if file.changed:
            if self.is_quick and (found := self._in_same_paragraph(file.changed, proof)):
                return found
            return find(file.changed.locator, source.title)
        if proof.hash == source.hash:
            return proof
        stored = self._stored(source.hash)
        return find(stored, source.title) if stored else None

    def _in_same_paragraph(self, note: LiveNote, proof: Proof) -> Proof | None:
        """Spares a hook the Markdown parser, where all round the words is as it was."""
        stored = self._stored(proof.hash)
        if not stored:
            return None
        was, text = f"\n{stored.source.text}\n", f"\n{note.reading.text}\n"
        start = was.rindex("\n", 0, stored.source.passage_at(proof.start).start + 1)
        end = was.index("\n", stored.source.passage_at(proof.end - 1).end + 1)
        at = text.find(was[start : end + 1])
        if at < 0 or _surroundings(was[:start]) != _surroundings(text[:at]):
            return None
        return replace(proof, line=text.count("\n", 0, at + proof.start + 1 - start))

    def _in_another_note(
        self, source: Node, file: FileState, words: str, proof: Proof, find: FindWords
    ) -> Place | None:
        from mygraph.search.drift.moves import Moves

        self._moves = self._moves or Moves(self._graph, quickly=self.is_quick)
        for target in self._moves.targets(source, file, words, proof.hash):
            other, live = target.source, target.live
            if not live:
                other, state = self.file_of(other)
                if state.is_deleted or other.missing_since:
                    continue
                live = state.changed
            if live:
                other = replace(other, kind=live.reading.kind, hash=live.reading.hash)
            note = live.locator if live else self._stored(other.hash)
            if note and (found := find(note, source.title)):
                return self.place(MOVED, other, found)
        return None


def _stored_note(graph: Graph, version: str) -> Locator | None:
    from mygraph.core.proof.locate import Locator

    return Locator(copy) if (copy := graph.copies.load(version)) else None


def _surroundings(before: str) -> tuple[str, bool]:
    """The last heading in the text before a paragraph, and whether a comment is open."""
    heading = before.rpartition("\n#")[2].partition("\n")[0] if "\n#" in before else ""
    return heading, before.rfind("<!--") > before.rfind("-->")


_trackers: WeakKeyDictionary[Graph, Tracker] = WeakKeyDictionary()


def tracker_of(graph: Graph) -> Tracker:
    """It lasts as long as the graph is lent, so each read sees the files afresh."""
    if graph not in _trackers:
        _trackers[graph] = Tracker(proxy(graph))
    return _trackers[graph]
