"""A source's file as it is today, and what a citation calls it."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mygraph.core.commands import command_line
from mygraph.core.errors import MykgError
from mygraph.core.records import Node
from mygraph.sources.reading import CONVERTED, TEXT, Reading
from mygraph.store.graph import Graph
from mygraph.store.schema import place_key
from mygraph.store.source_paths import is_behind, was_here

if TYPE_CHECKING:
    from mygraph.core.proof.locate import Locator

# The kinds of notice that `check` gives.
UNREADABLE, BEHIND, ELSEWHERE = "source_unreadable", "source_behind", "source_elsewhere"
# What a hook has time to parse, and to convert.
_QUICK_BYTES, _QUICK_CONVERTED_BYTES = 2**20, 2**16

_ID_TAIL = 6


class LiveNote:
    """A file, as the readers give it."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    @cached_property
    def locator(self) -> "Locator":
        from mygraph.core.proof.locate import Locator
        from mygraph.sources.notes import parse_undated

        note = self.reading
        return Locator(parse_undated(note.path, note.text, note.kind).source)


@dataclass(frozen=True)
class FileState:
    """With none of these set, the file holds the source's newest stored version."""

    changed: LiveNote | None = None
    is_deleted: bool = False
    notice: str = ""  # why the file cannot tell
    message: str = ""


def has_file(source: Node) -> bool:
    """On this system or another. The demo's notes and the owner's remarks have none."""
    return source.path.startswith(("/", "\\")) or source.path[1:2] == ":"


def root_of(source: Node) -> Path:
    """The folder that was ingested. A label is a note's way from there."""
    parents = Path(source.path).parents
    is_way = source.path.replace("\\", "/").endswith(f"/{source.label}")
    depth = source.label.count("/") if is_way else 0
    return parents[min(depth, len(parents) - 1)]


def state_of(graph: Graph, source: Node, *, quickly: bool) -> FileState:
    """Compare a note's file with its newest stored version."""

    def untold(notice: str, why: str) -> FileState:
        return FileState(notice=notice, message=f"{source.path} {why}.")

    if not os.path.lexists(source.path):
        if not (source.missing_since or was_here(graph, source)):
            return untold(ELSEWHERE, "was read on another device")
        if root_of(source).is_absolute() and os.path.isdir(root_of(source)):  # noqa: PTH112
            return FileState(is_deleted=True)
        return untold(ELSEWHERE, "is in a folder that is not on this device")
    digest = digest_of(source.path)
    # Most notes are stored byte for byte, so most calls never load the readers.
    if digest and digest in (source.hash, source.file_hash):
        return FileState()
    most = _QUICK_CONVERTED_BYTES if source.kind in CONVERTED else _QUICK_BYTES
    is_long = quickly and digest and Path(source.path).stat().st_size > most
    if is_long and b"<private" not in Path(source.path).read_bytes().lower():
        return untold(UNREADABLE, "is too long to check quickly")
    try:
        note = read_note(source.path, digest, source.encoding, any_text=source.kind == TEXT)
    except MykgError as error:
        return FileState(notice=UNREADABLE, message=str(error))
    if note.reading.hash == source.hash:
        return FileState()
    if is_behind(graph, source, note.reading.hash):
        return untold(
            BEHIND,
            "is older than the version that another device ingested. "
            f"Update the file, or run `{command_line('ingest --force')}` to use this version",
        )
    if not was_here(graph, source):
        # Two devices may each have a `todo.md` of their own.
        copy = graph.copies.load(source.hash)
        if copy and not is_version_of(note.reading.text, copy.text):
            return untold(ELSEWHERE, "was read on another device")
    return FileState(changed=note)


def stamp_of_notes(graph: Graph) -> str:
    """Differs once any note has been saved, moved or deleted."""
    stamp = hashlib.sha256()
    for _, path in graph.source_paths():
        with suppress(OSError, ValueError):
            status = Path(path).stat()
            stamp.update(f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}".encode())
    return stamp.hexdigest()[:16]


def digest_of(path: str) -> str:
    """The hash of a file's bytes. Empty if it cannot be read."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


@lru_cache(maxsize=64)
def read_note(path: str, digest: str, encoding: str, *, any_text: bool = False) -> LiveNote:
    """`digest` keys the cache, which spares a server converting a file for each request."""
    from mygraph.sources.recognise import read_one

    return LiveNote(read_one(Path(path), any_text=any_text, encoding=encoding))


def is_version_of(text: str, older: str) -> bool:
    """Whether one of the two has half of its lines in the other."""
    one, other = _lines(text), _lines(older)
    return 2 * len(one & other) >= max(1, min(len(one), len(other)))


def likeness(text: str, older: str) -> float:
    """The share of their lines that both have."""
    one, other = _lines(text), _lines(older)
    return len(one & other) / max(1, len(one | other))


@lru_cache(maxsize=256)
def _lines(text: str) -> frozenset[str]:
    return frozenset(filter(None, map(str.strip, text.split("\n"))))


class SourceNames:
    """No two sources are called alike."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def of(self, source: Node) -> str:
        """Its label, with as many of the folders above as it takes to tell it from the others."""
        if not (source.hash and source.path):
            return source.label
        way, own = _way(place_key(source.path, source.part)), source.label.split("/")
        if way[-len(own) :] == own:
            others = [_way(place) for key, place in self._places[way[-1]] if key != source.id]
            for length in range(len(own), len(way) + 1):
                if all(other[-length:] != way[-length:] for other in others):
                    return "/".join(way[-length:])
        else:  # A chat, say, which is called by its title.
            alike = (node for node in self._graph.named(source.label) if node.hash)
            if all(node.id == source.id or node.label != source.label for node in alike):
                return source.label
        return f"{source.label} ({source.id[-_ID_TAIL:]})"

    @cached_property
    def _places(self) -> dict[str, list[tuple[str, str]]]:
        """Each source's id and place, by the name of its file."""
        places = defaultdict(list)
        for key, place in self._graph.source_paths():
            places[_slashed(place).rpartition("/")[2]].append((key, place))
        return places


def _slashed(place: str) -> str:
    return place.replace("\\", "/").replace("\n", "/")


def _way(place: str) -> list[str]:
    return _slashed(place).split("/")
