"""Write the graph file by copying the last one, with new lines only where the graph has changed.

The file has a record to a line, in the order of the keys, so bisection finds a node's lines. The
result is byte for byte what `graphfile.render` gives, and two checks keep it so. The old file's
checksum shows that it is the one last written, and the index's sums that no change was missed.
"""

import json
import os
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import BinaryIO

from mygraph.core.change import EDGE, NODE
from mygraph.store import graphfile
from mygraph.store.graph import Graph

_NAME = "spliced from"
# To find one node's lines takes about as long as to render those of this many.
_NODES_PER_SEARCH = 100
_CHUNK = 2**20
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Base:
    """The file and the graph, as they were when the file was last written."""

    seal: str  # Its last change would not tell it from another device's file.
    version: int
    sums: dict[str, int]


class _MismatchError(Exception):
    """The file is not the one that was written, or the index has lost track of it."""


def remember(graph: Graph, seal: bytes) -> None:
    """Note that a file with this last line has just been written from this graph."""
    sums = {kind: graph.sum_of_rows(kind) for kind in (NODE, EDGE)}
    graph.index.put(_NAME, json.dumps(astuple(_Base(seal.decode(), graph.version, sums))))


def write(graph: Graph, head: str, path: Path, scratch: Path) -> bytes | None:
    """Returns its last line. None if the file must be rendered whole, and is left as it was."""
    if not (noted := graph.index.get(_NAME)):
        return None
    base = _Base(*json.loads(noted))
    touched = graph.touched_since(base.version)
    if base.version == graph.version or len(touched) * _NODES_PER_SEARCH > graph.counts().nodes:
        return None
    content = _content(graph, head, path, base, touched)
    try:
        return graphfile.save(path, graphfile.sealed(content), scratch)
    except (_MismatchError, FileNotFoundError):
        return None


def _content(
    graph: Graph, head: str, path: Path, base: _Base, touched: list[str]
) -> Iterator[bytes]:
    with path.open("rb") as file:
        old = _OldFile(file, base.seal.encode())
        yield from graphfile.header(graph, head)
        for kind, opening, closing in graphfile.SECTIONS:
            yield opening
            separator = b"\n"
            for chunks in _runs(graph, old, kind, touched, base.sums[kind]):
                yield separator
                yield from chunks
                separator = b",\n"
            yield closing
        old.verify()


def _runs(
    graph: Graph, old: "_OldFile", kind: str, touched: list[str], total: int
) -> Iterator[Iterator[bytes]]:
    """Runs of old lines and of new ones in turn, each without the comma after it."""
    section = old.sections[kind]
    at = section.start
    for low, high, node_id in sorted((*_keys_of(kind, key), key) for key in touched):
        start = old.find(kind, range(at, section.stop), low)
        end = old.find(kind, range(start, section.stop), high)
        if start > at:
            yield old.read(at, _before_comma(start, section))
        if end > start:
            stale = b"".join(old.read(start, _before_comma(end, section)))
            total -= sum(map(zlib.crc32, stale.split(b",\n")))
        if fresh := graph.rows_of(kind, node_id):
            total += sum(map(zlib.crc32, fresh))
            yield iter([b",\n".join(fresh)])
        at = end
    if section.stop > at:
        yield old.read(at, _before_comma(section.stop, section))
    if total != graph.sum_of_rows(kind):
        raise _MismatchError


def _keys_of(kind: str, node_id: str) -> tuple[str, str]:
    """The lowest key that a node's lines may have, and the lowest that they may not."""
    if "\t" in node_id:  # Its edges may stand among another node's.
        raise _MismatchError
    return (node_id, f"{node_id}\0") if kind == NODE else (f"{node_id}\t", f"{node_id}\n")


def _before_comma(offset: int, section: range) -> int:
    """Where the line ends that comes before this offset. A section's last has no comma."""
    return offset - len(b"\n" if offset == section.stop else b",\n")


def _key_in(kind: str, line: bytes) -> str:
    """Of an edge's key, only the start."""
    try:
        first, _ = _DECODER.raw_decode(line.decode())
        return str(first) if kind == NODE else f"{first['src']}\t"
    except (ValueError, LookupError, TypeError, RecursionError):
        raise _MismatchError from None


class _OldFile:
    """It is searched anywhere, but read only forwards, so that its checksum comes on the way."""

    def __init__(self, file: BinaryIO, seal: bytes) -> None:
        self._file, self._seal = file, seal
        self._read_to = self._checksum = 0
        self._end = file.seek(max(file.seek(0, os.SEEK_END) - len(seal), 0))
        if file.read() != seal:
            raise _MismatchError
        file.seek(0)
        (_, nodes_opening, nodes_closing), (_, edges_opening, edges_closing) = graphfile.SECTIONS
        while (line := file.readline()) != nodes_opening + b"\n":
            if not line:
                raise _MismatchError
        start = file.tell()
        # A section takes in the line end with which its closing begins.
        last = self._end - len(edges_closing) + 1
        middle = self._first_line(
            range(start, last), lambda line: not line.startswith(b'"') or line.endswith(b"[\n")
        )
        between = len(nodes_closing) + len(edges_opening)
        self.sections = {NODE: range(start, middle), EDGE: range(middle + between, last)}

    def find(self, kind: str, within: range, key: str) -> int:
        """The offset of the first line whose key is not less than this one."""
        return self._first_line(within, lambda line: _key_in(kind, line) >= key)

    def read(self, start: int, end: int) -> Iterator[bytes]:
        for _ in self._read_on(start):
            pass
        yield from self._read_on(end)

    def verify(self) -> None:
        for _ in self._read_on(self._end):
            pass
        if self._seal != graphfile.SEAL % self._checksum:
            raise _MismatchError

    def _read_on(self, end: int) -> Iterator[bytes]:
        self._file.seek(self._read_to)
        while self._read_to < end:
            if not (chunk := self._file.read(min(_CHUNK, end - self._read_to))):
                raise _MismatchError
            self._read_to += len(chunk)
            self._checksum = zlib.crc32(chunk, self._checksum)
            yield chunk

    def _first_line(self, within: range, holds: Callable[[bytes], bool]) -> int:
        """The offset of the first line of which something holds that then holds of all the rest."""

        def next_line(offset: int) -> int:
            self._file.seek(offset - 1)
            return offset - 1 + len(self._file.readline())

        def is_past(offset: int) -> bool:
            return next_line(offset) >= within.stop or holds(self._file.readline())

        return next_line(within.start + bisect_left(within, True, key=is_past))
