"""Compare the graph's quotes with the notes as they are now. Nothing is changed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path, PurePath

from mygraph.errors import MykgError
from mygraph.model.records import Edge, Node
from mygraph.model.vocabulary import CHAT_KINDS, OPENCODE, RETIRED, VERIFIED
from mygraph.pipeline.anchors import standing
from mygraph.pipeline.identity import Lookalikes, is_alike
from mygraph.proof.locate import Locator
from mygraph.readers.folders import walk
from mygraph.readers.notes import parse_note
from mygraph.readers.reading import TEXT, File, Reading
from mygraph.readers.recognise import read_file, read_one
from mygraph.store.graph import Graph
from mygraph.store.whereabouts import at_its_place_here, is_behind, was_here

# A note that was ingested on its own may have had the whole home folder around it.
_MAX_SEARCHED = 50_000


@dataclass(frozen=True)
class Notice:
    """About a source, and no problem: it moved, expired, or cannot be read from here."""

    kind: str
    id: str
    message: str


@dataclass
class Drift:
    gone: dict[str, Edge] = field(default_factory=dict)  # by key
    deleted: set[str] = field(default_factory=set)  # the sources whose files are gone
    notices: list[Notice] = field(default_factory=list)


def recall(graph: Graph, path: str, file_hash: str) -> str | None:
    sources = (source for source in graph.sources_at(path) if source.file_hash == file_hash)
    return next((copy.text for s in sources if (copy := graph.copies.load(s.hash))), None)


def matters(graph: Graph, edge: Edge) -> bool:
    """Whether the owner would want to know that this quote is gone."""
    if edge.evidence != VERIFIED or edge.derived or edge.kept:
        return False
    return all(
        (end := graph.node(key)) and end.status not in RETIRED for key in (edge.src, edge.dst)
    )


def live_drift(graph: Graph, source_ids: Iterable[str] | None = None) -> Drift:
    comparison = _Comparison(graph)
    for key in (key for key, _ in graph.source_paths()) if source_ids is None else source_ids:
        # The demo's notes and the owner's remarks have no file.
        if (source := graph.node(key)) and source.hash and _has_file(source):
            comparison.add(at_its_place_here(graph, source))
    return comparison.drift


def _has_file(source: Node) -> bool:
    """On this system or another."""
    return source.path.startswith(("/", "\\")) or source.path[1:2] == ":"


class _Comparison:
    def __init__(self, graph: Graph) -> None:
        self.drift = Drift()
        self._graph = graph
        self._strays: dict[tuple[Path, str], tuple[Lookalikes, dict[str, Reading]]] = {}

    def add(self, source: Node) -> None:
        graph, exists = self._graph, os.path.lexists(source.path)
        if source.kind in CHAT_KINDS or source.part:
            # A chat or an archive is not edited. Only a newer one, once ingested, can differ.
            self._lose(graph.outdated(source.id))
            # OpenCode's transcripts are handed over, and never had a file.
            if not exists and source.kind != OPENCODE:
                self._tell("source_expired", source, "is no longer there; its stored copy stands")
            return
        try:
            note = self._read(source) if exists else None
        except MykgError as error:
            self.drift.notices.append(Notice("source_unreadable", source.id, str(error)))
            return
        if not note or note.hash != source.hash:
            note = self._wherever_it_is(source, note)
        if note and is_behind(graph, source, note.hash):
            newer = "is older than what another device has read; `mykg ingest --force` takes it"
            self._tell("source_behind", source, newer)
        elif note:
            self._compare(source, note)
        elif not (source.missing_since or was_here(graph, source)):
            self._tell("source_elsewhere", source, "was read on another device")
        elif _root(source).is_absolute() and _root(source).is_dir():
            self.drift.deleted.add(source.id)
            self._lose(graph.citing(source.id))
        else:
            self._tell("source_elsewhere", source, "is in a folder that is not on this device")

    def _read(self, source: Node) -> Reading:
        known = partial(recall, self._graph)
        return read_one(Path(source.path), known, any_text=source.kind == TEXT)

    def _wherever_it_is(self, source: Node, at_its_path: Reading | None) -> Reading | None:
        copy = self._graph.copies.load(source.hash)
        if not copy or (at_its_path and is_alike(copy.text, at_its_path.text)):
            return at_its_path
        if not was_here(self._graph, source):  # Another device's path is no place to search from.
            is_older = at_its_path and is_behind(self._graph, source, at_its_path.hash)
            return at_its_path if is_older else None
        strays, notes = self._strays_under(_root(source), PurePath(source.path).suffix.lower())
        exact = [path for path, note in notes.items() if note.hash == source.hash]
        for path in (*exact, *strays.like(source.path, copy.text)):
            self._tell("source_moved", source, f"is now {path}; `mykg ingest` takes that in")
            return notes[path]
        return at_its_path

    def _strays_under(self, root: Path, suffix: str) -> tuple[Lookalikes, dict[str, Reading]]:
        """The notes there that the graph does not have as they are."""
        if (root, suffix) not in self._strays:
            strays, notes = self._strays[root, suffix] = Lookalikes(), dict[str, Reading]()
            files = (f for f in islice(walk(root), _MAX_SEARCHED) if isinstance(f, File))
            for file in (file for file in files if file.suffix == suffix):
                known = {source.hash for source in self._graph.sources_at(file.path)}
                note = next(read_file(file, partial(recall, self._graph)), None)
                if isinstance(note, Reading) and note.hash not in known:
                    notes[note.path] = note
                    strays.add(note.path, note.path, note.text)
        return self._strays[root, suffix]

    def _compare(self, source: Node, note: Reading) -> None:
        graph, is_same = self._graph, note.hash == source.hash
        edges = graph.outdated(source.id) if is_same else graph.citing(source.id)
        edges = {k: e for k, e in edges.items() if e.proof and e.proof.hash != note.hash}
        if edges and not is_same:
            live = Locator(parse_note(note.path, note.text, note.kind).source)
            edges = {k: e for k, e in edges.items() if not standing(graph, e, live, source.title)}
        self._lose(edges)

    def _lose(self, edges: dict[str, Edge]) -> None:
        self.drift.gone |= {key: e for key, e in edges.items() if matters(self._graph, e)}

    def _tell(self, kind: str, source: Node, what: str) -> None:
        self.drift.notices.append(Notice(kind, source.id, f"{source.path} {what}."))


def _root(source: Node) -> Path:
    """The folder that was ingested. A label is a note's way from there."""
    parents = Path(source.path).parents
    is_way = source.path.replace("\\", "/").endswith(f"/{source.label}")
    return parents[min(source.label.count("/") * is_way, len(parents) - 1)]
