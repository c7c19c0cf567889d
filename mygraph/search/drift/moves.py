"""The other notes to which words that have left their own may have gone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePath

from mygraph.core.candidates import Quote
from mygraph.core.errors import MykgError
from mygraph.core.proof.locate import Locator, is_long_enough
from mygraph.core.proof.normalise import strip_markup
from mygraph.core.records import Node
from mygraph.core.vocabulary import CHAT_KINDS, SOURCE
from mygraph.core.words import content_words
from mygraph.search import tables
from mygraph.search.drift.files import (
    FileState,
    LiveNote,
    digest_of,
    has_file,
    is_version_of,
    likeness,
    read_note,
    root_of,
)
from mygraph.search.terms import terms
from mygraph.sources.reading import NOTE_SUFFIXES, File
from mygraph.store import forks
from mygraph.store.graph import Graph

# A note that was ingested on its own may have had the whole home folder around it.
_MOST_FOR_A_NOTE, _MOST_FOR_A_QUOTE, _MOST_QUICKLY = 50_000, 5_000, 200
_MOST_TERMS, _MOST_STORED = 8, 20
_HOLDING = f"""SELECT id FROM search_notes WHERE row IN (
    SELECT rowid >> {tables.NOTE_SHIFT} FROM search_passages WHERE search_passages MATCH ?
) ORDER BY row DESC LIMIT {_MOST_STORED}"""


@dataclass(frozen=True)
class Target:
    """A note. If it was never ingested, `source` has no id. With no `live`, it is as stored."""

    source: Node
    live: LiveNote | None = None

    @property
    def text(self) -> str:
        return self.live.reading.text if self.live else ""


class Moves:
    """Reads only the files that were saved after their last ingest. The index has the others."""

    def __init__(self, graph: Graph, *, quickly: bool) -> None:
        self._graph, self._quickly = graph, quickly
        self._unread: dict[str, Target] = {}  # by path
        self._holders: dict[str, list[str]] = defaultdict(list)  # their paths, by word
        self._searched: set[tuple[Path, str, bool]] = set()
        self._is_swept = False
        self._renames: dict[str, Target | None] = {}  # by source
        self._stored = lru_cache(64)(lambda key: (copy := graph.copies.load(key)) and Locator(copy))

    def targets(self, source: Node, state: FileState, words: str, version: str) -> Iterator[Target]:
        """Those that may hold `words`, and did not when they were quoted from `version`."""
        copy = self._graph.copies.load(source.hash)
        was = copy.text if copy else ""
        is_displaced = not source.missing_since and (
            state.is_deleted
            or bool(state.changed and not is_version_of(state.changed.reading.text, was))
        )
        # A bare name stands in many notes, so it follows only a note that was renamed.
        is_statement = is_long_enough(words)
        if not (is_statement or is_displaced):
            return
        self._sweep(source)
        if is_displaced or (state.changed and not self._quickly):
            self._search_folder(source, is_displaced=is_displaced)
        if is_displaced and (renamed := self._renamed(source, was)):
            yield renamed
        if not is_statement:
            return
        stored = [other for other in self._stored_with(words) if other.id != source.id]
        repeating = [other for other in stored if self._held_already(other, words, source, version)]
        for target in self._unread_with(words):
            is_own = target.source.path == source.path
            if not (is_own or self._is_one_of(repeating, target.text, was)):
                yield target
        for other in stored:
            if other.path not in self._unread and other not in repeating:
                yield Target(other)

    def _renamed(self, source: Node, was: str) -> Target | None:
        """The file that is most like the note, if it is a version of it and of no other."""
        if source.id not in self._renames:
            others = (each for each in self._unread.values() if each.source.path != source.path)
            best = max(others, key=lambda each: likeness(each.text, was), default=None)
            is_it = best and is_version_of(best.text, was)
            if best and self._is_one_of([best.source], best.text, was):
                is_it = False
            self._renames[source.id] = best if is_it else None
        return self._renames[source.id]

    def _is_one_of(self, sources: Iterable[Node], text: str, rather_than: str) -> bool:
        """Whether `text` is one of these notes, which may have been renamed since."""
        copies = filter(None, (self._graph.copies.load(source.hash) for source in sources))
        return any(
            is_version_of(text, copy.text)
            and likeness(text, copy.text) > likeness(text, rather_than)
            for copy in copies
        )

    def _unread_with(self, words: str) -> list[Target]:
        holders = (self._holders.get(word, []) for word in content_words(strip_markup(words)))
        return [self._unread[path] for path in min(holders, key=len, default=[*self._unread])]

    def _stored_with(self, words: str) -> Iterator[Node]:
        tables.catch_up(self._graph)
        if wanted := terms(strip_markup(words), _MOST_TERMS):
            rows = self._graph.db.execute(_HOLDING, (f"text : ({' AND '.join(wanted)})",))
            for (key,) in rows.fetchall():
                other = self._graph.node(key)
                if other and _is_note(other):
                    yield other

    def _held_already(self, other: Node, words: str, source: Node, version: str) -> bool:
        """Minutes repeat themselves. Words that were in both notes have not moved."""
        graph = self._graph
        ours = forks.versions(graph, source.id)
        then = min(
            (v.seq for v in ours if v.fields and v.fields.get("hash") == version),
            default=graph.version,
        )
        theirs = (v.fields for v in forks.versions(graph, other.id) if v.seq <= then)
        note = self._stored((next(theirs, None) or {}).get("hash", ""))
        return bool(note and note.find(Quote(words)))

    def _sweep(self, near: Node) -> None:
        """Take in the graph's notes that have changed."""
        if self._is_swept:
            return
        self._is_swept = True
        places = self._graph.source_paths()
        if self._quickly:
            folder = os.path.dirname(near.path)  # noqa: PTH120
            places = sorted(places, key=lambda p: not p[1].startswith(folder))[:_MOST_QUICKLY]
        for key, path in places:
            if "\n" not in path and (other := self._graph.node(key)) and _is_note(other):
                is_affordable = not self._quickly or path.lower().endswith(NOTE_SUFFIXES)
                if is_affordable and self._is_saved_since(path, other.hash):
                    self._take(other)

    def _search_folder(self, source: Node, *, is_displaced: bool) -> None:
        """Take in the notes round it that were never ingested."""
        from mygraph.sources.folders import walk

        root, suffix = root_of(source), PurePath(source.path).suffix.lower()
        if (root, suffix, is_displaced) in self._searched:
            return
        self._searched.add((root, suffix, is_displaced))
        most = _MOST_FOR_A_NOTE if is_displaced else _MOST_FOR_A_QUOTE
        for file in islice(walk(root), _MOST_QUICKLY if self._quickly else most):
            if not isinstance(file, File) or file.suffix != suffix:
                continue
            # Renaming a folder leaves the times of its files as they were.
            is_new = is_displaced or self._is_saved_since(file.path, source.hash)
            if is_new and not self._graph.sources_at(file.path):
                self._take(Node("", SOURCE, file.label, path=file.path))

    def _is_saved_since(self, path: str, version: str) -> bool:
        with suppress(OSError, ValueError):
            status = Path(path).stat()
            return max(status.st_mtime, status.st_ctime) >= self._graph.copies.saved_at(version)
        return False

    def _take(self, source: Node) -> None:
        digest = "" if source.path in self._unread else digest_of(source.path)
        if digest and digest not in (source.hash, source.file_hash):
            with suppress(MykgError):
                note = read_note(source.path, digest, source.encoding)
                if note.reading.hash != source.hash and note.reading.kind not in CHAT_KINDS:
                    self._unread[source.path] = Target(source, note)
                    for word in content_words(note.reading.text):
                        self._holders[word].append(source.path)


def _is_note(source: Node) -> bool:
    return has_file(source) and source.kind not in CHAT_KINDS and not source.part
