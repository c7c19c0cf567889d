"""The first half of an ingest: read what was named, and find what is new or has changed.

A note whose candidates were lost with the inbox counts as new.
"""

import logging
import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from mygraph.changes.ingest.date_orders import why_undated, with_date_orders
from mygraph.changes.ingest.identity import SourceMatcher
from mygraph.changes.ingest.incoming import IncomingNote
from mygraph.changes.merge import has_seen, seen_key
from mygraph.changes.purge.barred import Barred
from mygraph.core.candidates import Proposal
from mygraph.core.change import SEEN
from mygraph.core.errors import InputError
from mygraph.core.ids import origin_id
from mygraph.core.places import real_path
from mygraph.core.progress import Progress
from mygraph.core.records import Node, today
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import CHAT_KINDS, CLAUDE_CODE, CODEX, RULES, SOURCE
from mygraph.sources.chats import as_first_read
from mygraph.sources.document import Document
from mygraph.sources.encoding import encoding_of
from mygraph.sources.ignoring import is_ignored_there
from mygraph.sources.notes import last_time, parse_note
from mygraph.sources.reading import SLACK, Excluded, File, PassedOver, Reading
from mygraph.sources.recognise import NOTHING_HERE, Found, find_files, read_file, read_one
from mygraph.store import history
from mygraph.store.disk import read_chunks, remove, set_aside
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival, DamagedInboxError, Readings
from mygraph.store.source_paths import at_its_place_here, is_behind, was_here
from mygraph.store.store import Store

_APPENDED_TO = (CLAUDE_CODE, CODEX)  # A transcript's own file is never out of date.
_AS_READ = ("path", "part", "hash", "file_hash", "encoding", "conversation", "date_order")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WithPrivateParts:
    """A note that was read, changed or not, and what its version `hash` leaves out."""

    source_id: str
    path: str
    hash: str
    parts: tuple[str, ...] = field(repr=False)


class NoteScanner:
    """Reads files, yields the notes that need extracting, and lists all the others."""

    def __init__(
        self, store: Store, extractor: str, given: Proposal, *, force: bool, again: Container[str]
    ) -> None:
        """`given` is what a candidates file proposes. The paths in `again` are not skipped."""
        self.skipped: list[str] = []  # the ids of the sources that are unchanged
        self.moved: list[Arrival] = []  # unchanged but for their place, or gone from it
        self.reparsed: list[SourceText] = []  # unchanged texts whose passages or days are new
        self.errors: list[str] = []
        self.passed_over: list[PassedOver] = []
        self.excluded: list[Excluded] = []
        self.with_private_parts: list[WithPrivateParts] = []
        self._store, self._extractor, self._given, self._force = store, extractor, given, force
        self._again = again
        staged = {(a.source.path, a.source.part): a.source.id for a in store.inbox().arrivals()}
        barred = Barred.of(store)
        self._matcher = store.read(lambda g: SourceMatcher(g, staged, given.source_name, barred))
        self.insisted = self._matcher.insisted
        self._newest: dict[str, tuple[str, int]] = {}  # each source's last message and length

    def from_paths(self, paths: Sequence[Path], progress: Progress) -> Iterator[IncomingNote]:
        """The new and changed notes in these files and folders."""
        self._matcher.roots = [str(real_path(path)) for path in paths]
        yield from self._incoming(self._found(paths, progress))
        if not (self._newest or self.errors) and all(n.is_unreadable for n in self.passed_over):
            if len(self.passed_over) == 1:
                self.errors.append(f"{self.passed_over[0].path}: {self.passed_over.pop().reason}")
            elif self.passed_over:
                self.errors += (f"{path}: {NOTHING_HERE}" for path in paths)
        self._store.read(self._note_deletions)

    def from_one(self, path: Path, *, any_text: bool) -> Iterator[IncomingNote]:
        """The note in one file, if it is new or changed. `any_text` takes any suffix."""
        self._matcher.roots = [str(real_path(path))]
        found: Found
        encoding = encoding_of(self._store, str(real_path(path)))
        try:
            found = read_one(path, self._recall, any_text=any_text, encoding=encoding)
        except InputError as error:
            found = error
        return self._incoming(iter([found]))

    def _found(self, paths: Sequence[Path], progress: Progress) -> Iterator[Found]:
        files, done = list(find_files(paths)), 0
        for number, file in enumerate(files):
            for found in self._read(file):
                progress("Reading", done, done + len(files) - number)
                done += 1
                yield found

    def _read(self, file: File | Excluded | InputError) -> Iterator[Found]:
        if isinstance(file, File):
            encoding = encoding_of(self._store, file.path, is_meant=file.is_named or self._force)
            yield from read_file(replace(file, encoding=encoding), self._recall)
        elif isinstance(file, InputError):
            yield file
        else:
            self.excluded.append(file)
            if file.is_link:
                yield PassedOver(
                    file.label, f"it is a link to {file.path}. To read that file, ingest it by name"
                )
            else:
                yield PassedOver(file.path, "git ignores it. To read it anyway, ingest it by name")

    def _recall(self, path: str, file_hash: str) -> str | None:
        return None if self._force else self._store.read(lambda g: recall(g, path, file_hash))

    def _incoming(self, found: Iterator[Found]) -> Iterator[IncomingNote]:
        doubtful: list[Reading] = []

        def take(graph: Graph, note: Reading) -> Node | None:
            if reason := self._matcher.why_barred(graph, note, force=self._force):
                self.passed_over.append(PassedOver(_place(note), reason))
            elif key := self._matcher.certain(graph, note):
                return self._changed(graph, note, key)
            else:
                doubtful.append(note)
            return None

        for note in with_date_orders(self._store, found):
            if isinstance(note, InputError):
                self.errors.append(str(note))
            elif isinstance(note, PassedOver):
                self.passed_over.append(note)
            else:
                note = self._store.read(partial(self._in_stored_zone, note=note))
                if source := self._store.read(partial(take, note=note)):
                    yield self._parsed(note, source)
        keys = self._store.read(lambda graph: self._matcher.rest(graph, doubtful))
        for note, key in zip(doubtful, keys, strict=True):
            if source := self._store.read(partial(self._changed, note=note, key=key)):
                yield self._parsed(note, source)

    def _in_stored_zone(self, graph: Graph, note: Reading) -> Reading:
        """A chat keeps the days that it was first read with, unless it is read by force."""
        held = graph.node(origin_id(note.kind, note.origin)) if note.origin else None
        if self._force or not held or held.hash == note.hash:
            return note
        copy = graph.copies.load(held.hash)
        return as_first_read(note, copy.text) if copy else note

    def _changed(self, graph: Graph, note: Reading, key: str) -> Node | None:
        """The note's source as it will be; None if there is nothing new to read."""
        if note.private:
            self.with_private_parts.append(
                WithPrivateParts(key, note.path, note.hash, note.private)
            )
        if note.unclosed:
            reason = f"{note.unclosed}, since a <private> has no </private> to close it"
            self.passed_over.append(PassedOver(_place(note), reason))
        held = graph.node(key)
        source = held or Node(key, SOURCE, self._given.source_label or note.label)
        is_renamed = (source.path, source.part) not in (("", ""), (note.path, note.part))
        source = replace(
            source,
            **{name: getattr(note, name) for name in _AS_READ},
            label=note.label
            if is_renamed or note.label.endswith(f"/{source.label}")
            else source.label,
            missing_since="",
            overrides_ignore=note.path in self._matcher.roots and is_ignored_there(note.path),
        )
        is_older = self._is_older(graph, note, key, held)
        is_older |= bool(held and not self._force and is_behind(graph, held, note.hash))
        mark = graph.record(SEEN, seen_key(key, self._extractor))
        is_seen = has_seen(mark, note.hash, self._extractor) or not self._extractor
        is_seen &= not is_lost(graph, self._readings, source, self._extractor)
        is_seen &= note.path not in self._again
        # Its date may come from its place, and an older version of mykg read fewer dates.
        is_redated = held and note.date_order and (is_renamed or held.date_order != note.date_order)
        if is_redated and not is_renamed and self._extractor == RULES:
            is_seen &= not self._store.inbox().waiting({key})  # Those have the old dates.
        is_stored = held and held.hash == note.hash and graph.copies.has(note.hash)
        if not is_older and (self._force or not (is_seen and is_stored)):
            return source
        self.skipped.append(key)
        # Each device gives its own path once, or two would take turns for ever.
        if (
            source != held
            and not is_older
            and not (held and source == at_its_place_here(graph, held))
        ):
            if is_redated:
                document = self._document(note)
                source = replace(source, date=document.date)
                if graph.copies.load(note.hash) != document.source:
                    self.reparsed.append(document.source)
            self.moved.append(Arrival(source, ""))
        return None

    @cached_property
    def _readings(self) -> Readings:
        return sound_readings(self._store)

    def _is_older(self, graph: Graph, note: Reading, key: str, held: Node | None) -> bool:
        """Two exports may hold one chat, and the one that ends earlier has nothing to add."""
        is_export = note.kind in CHAT_KINDS or (note.kind == SLACK and _is_elsewhere(held, note))
        age = last_time(note.text) if is_export else "", len(note.text)
        is_older = key in self._newest and self._newest[key] >= age
        self._newest[key] = max(age, self._newest.get(key, age))
        if not held or not is_export or held.hash == note.hash:
            return is_older
        if held.path == note.path and note.kind in _APPENDED_TO:
            return is_older  # It is shorter because a turn was taken back, or was not the user's.
        copy = graph.copies.load(held.hash)
        return is_older or bool(
            copy and (last_time(copy.text) > age[0] or copy.text.startswith(note.text))
        )

    def _document(self, note: Reading) -> Document:
        document = parse_note(note.path, note.text, note.kind, note.part, note.date_order)
        if document.unread_date:
            self.passed_over.append(PassedOver(_place(note), why_undated(document.unread_date)))
        return document

    def _parsed(self, note: Reading, source: Node) -> IncomingNote:
        document = self._document(note)
        body = source.body or self._given.source_body
        source = replace(source, kind=document.kind, date=document.date, body=body)
        return IncomingNote(Arrival(source, self._extractor), document, self._given)

    def _note_deletions(self, graph: Graph) -> None:
        for folder in filter(os.path.isdir, self._matcher.roots):
            own = self._matcher.own_places.values()
            inside = (source for source in own if Path(source.path).is_relative_to(folder))
            for source in (*graph.sources_in(folder), *inside):
                is_note = source.hash and source.kind not in CHAT_KINDS and not source.part
                is_new = source.id not in self._matcher.taken and not source.missing_since
                if (
                    is_note
                    and is_new
                    and not os.path.lexists(source.path)
                    and was_here(graph, source)
                ):
                    self.moved.append(Arrival(replace(source, missing_since=today()), ""))


def _is_elsewhere(held: Node | None, note: Reading) -> bool:
    return not held or held.path != note.path


def _place(note: Reading) -> str:
    return f"{note.path}: {note.part}" if note.part else note.path


def sound_readings(store: Store) -> Readings:
    """What the inbox has been given. A damaged inbox is set aside, and so has been given none."""
    try:
        return store.inbox().readings()
    except DamagedInboxError:
        path = store.layout.inbox
        # A purge deletes every torn file, since it cannot tell what one holds.
        kept = set_aside(store.layout.set_aside, f"torn-{path.name}", read_chunks(path))
        remove(path.with_name(f"{path.name}-journal"))
        remove(path)
        log.warning(
            "The inbox was damaged, and has been moved to %s. "
            "Your notes are read again to refill it.",
            kept,
        )
        return Readings(frozenset())


def is_lost(graph: Graph, readings: Readings, source: Node, extractor: str) -> bool:
    """Whether this device read the note into an inbox that it no longer has."""
    key = seen_key(source.id, extractor)
    return not readings.has(source, extractor) and history.was_written_here(graph, SEEN, key)


def lost_notes(graph: Graph, readings: Readings) -> list[tuple[Node, str]]:
    """Those that are still there to be read again, each with its extractor."""
    found = []
    for key, mark in graph.records(SEEN).items():
        source_id, _, extractor = key.partition(" ")
        source = graph.node(source_id)
        is_there = source and source.hash == mark["hash"] and os.path.lexists(source.path)
        if source and is_there and is_lost(graph, readings, source, extractor):
            found.append((source, extractor))
    return found


def recall(graph: Graph, path: str, file_hash: str) -> str | None:
    """The stored text of the converted file that has this path and hash."""
    sources = (source for source in graph.sources_at(path) if source.file_hash == file_hash)
    return next((copy.text for s in sources if (copy := graph.copies.load(s.hash))), None)
