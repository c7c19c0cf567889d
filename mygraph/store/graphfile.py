"""The graph as one plain JSON file: written from the index, and read when it is all there is."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from mygraph.core.change import EDGE, FORMAT, GRAPH, NODE, Op
from mygraph.core.decoding import parse_json, read_text
from mygraph.core.errors import InputError
from mygraph.core.records import Edge, Json, Node, now
from mygraph.core.vocabulary import UNVERIFIED, VERIFIED
from mygraph.store.disk import encode, replace_file
from mygraph.store.graph import Graph
from mygraph.store.journal import refuse_newer
from mygraph.store.jsonstream import JsonStream
from mygraph.store.shapes import KNOWN, misfit

# The actor of an adoption. It is not the owner, so that a bare `undo` never empties the graph.
ADOPTER = "mykg"
_OURS = ("format", "change", "checksum", "nodes", "edges")
_HEADER = re.compile(rb'\{"format": (\d+), "change": "(\w*)"')
SEAL = b'"checksum": "crc32:%08x"}\n'
# Each kind of record, with what stands before and after its lines.
SECTIONS = ((NODE, b'"nodes": {', b"\n},\n"), (EDGE, b'"edges": [', b"\n],\n"))


def render(graph: Graph, change_id: str) -> Iterator[bytes]:
    """The file's bytes in chunks."""
    return sealed(_content(graph, change_id))


def sealed(content: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks, and then their checksum."""
    checksum = 0
    for chunk in content:
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    yield SEAL % checksum


def save(path: Path, chunks: Iterable[bytes], scratch: Path) -> bytes:
    """Replace the file. Returns its last line, which has its checksum."""
    last = b""
    replace_file(path, (last := chunk for chunk in chunks), scratch)
    return last


def header(graph: Graph, change_id: str) -> Iterator[bytes]:
    """All that comes before the nodes."""
    yield b'{"format": %d, "change": %b,\n' % (FORMAT, encode(change_id))
    for name, value in (graph.record(GRAPH, GRAPH) or {}).get("fields", {}).items():
        yield b"%b: %b,\n" % (encode(name), encode(value))


def _content(graph: Graph, change_id: str) -> Iterator[bytes]:
    yield from header(graph, change_id)
    for kind, opening, closing in SECTIONS:
        yield opening
        for number, bodies in enumerate(graph.rows(kind)):
            yield (b",\n" if number else b"\n") + b",\n".join(bodies)
        yield closing


def written_at(path: Path) -> str | None:
    """The id of the change after which mykg wrote this file; None if anyone else has since."""
    with path.open("rb") as file:
        found = _HEADER.match(file.read(200))
        if not found:
            return None
        refuse_newer(int(found[1]), path)
        checksum, remaining = 0, path.stat().st_size - len(SEAL % 0)
        file.seek(0)
        while remaining > 0 and (chunk := file.read(min(remaining, 2**20))):
            checksum, remaining = zlib.crc32(chunk, checksum), remaining - len(chunk)
        return found[2].decode() if file.read() == SEAL % checksum else None


class GraphFile:
    """Our file or knowledge-worker's. It is checked whole, and then read a record at a time."""

    def __init__(self, path: Path) -> None:
        self.sources: dict[str, Node] = {}  # those that name a version of their note
        self._path = path
        self._fields: Json = {}
        self._starts: dict[str, int] = {}  # of the nodes and of the edges
        self._last: dict[str, int] = {}  # where each id stands last, since that one counts
        self._fault: InputError | None = None
        self._state: tuple[int, int] | None = None  # its size and time, when it was checked
        with self._stream() as stream:
            if not stream.peek():
                return
            for name in stream.names():
                self._scan(stream, name)
            stream.end()
        _check_frame(self._fields, path)
        if self._fault:
            raise self._fault

    def operations(self) -> Iterator[Op]:
        """The nodes come first. Evidence is as the file has it, so see `unverified`."""
        return _operations(self._nodes(), self._edges(), self._fields)

    def _scan(self, stream: JsonStream, name: str) -> None:
        if (name, stream.peek()) == ("nodes", "{"):
            self._starts[name], self._fields[name], self._last = stream.offset, {}, {}
            for key in stream.names():
                self._last[key] = stream.offset
                fields = self._check(stream.value(), Node, key)
                if fields.get("hash"):
                    self.sources[key] = Node.from_json({**fields, "id": key})
        elif (name, stream.peek()) == ("edges", "["):
            self._starts[name], self._fields[name] = stream.offset, []
            for number, fields in enumerate(stream.elements(), 1):
                self._check(fields, Edge, number)
        else:
            self._fields[name] = stream.value()

    def _check(self, fields: Any, shape: type[Node] | type[Edge], place: str | int) -> Json:
        """A fault waits for the end, since the file may turn out to be of a newer format."""
        try:
            return _checked(fields, shape, self._path, place)
        except InputError as fault:
            self._fault = self._fault or fault
            return {}

    def _nodes(self) -> Iterator[tuple[str, Any]]:
        if "nodes" in self._starts:
            with self._stream(self._starts["nodes"]) as stream:
                for key in stream.names():
                    is_last, fields = self._last.get(key) == stream.offset, stream.value()
                    if is_last:
                        yield key, _without_nulls(fields, Node)

    def _edges(self) -> Iterator[Any]:
        if "edges" in self._starts:
            with self._stream(self._starts["edges"]) as stream:
                yield from (_without_nulls(fields, Edge) for fields in stream.elements())

    @contextmanager
    def _stream(self, offset: int = 0) -> Iterator[JsonStream]:
        path = self._path
        try:
            if not path.is_file():
                raise OSError
            with path.open("rb") as file:
                self._require_unchanged(file)
                yield JsonStream(file, offset)
                self._require_unchanged(file)
        except (OSError, ValueError, RecursionError):
            # To read it whole shows what is wrong with it, and where.
            _check_frame(parse_json(read_text(path), path), path)
            raise InputError(f"{path}: it changed while it was read. Try again.") from None

    def _require_unchanged(self, file: BinaryIO) -> None:
        stat = os.fstat(file.fileno())
        state = stat.st_size, stat.st_mtime_ns
        if self._state not in (None, state):
            raise OSError
        self._state = state


def load(path: Path) -> list[Op]:
    """In one reading, for whoever has no lock: a writer may replace the file at any moment."""
    text = read_text(path)
    return operations(parse_json(text, path), path) if text.strip() else []


def operations(data: Any, path: Path) -> list[Op]:
    """As a `GraphFile` gives them, for a file that is parsed already."""
    _check_frame(data, path)
    nodes = ((key, _checked(each, Node, path, key)) for key, each in data["nodes"].items())
    edges = (_checked(each, Edge, path, n) for n, each in enumerate(data.get("edges", []), 1))
    return [*_operations(nodes, edges, data)]


def unverified(op: Op) -> Op:
    """For an edge that calls itself verified, with no copy of its source to bear that out."""
    if op.kind == EDGE and op.fields["evidence"] == VERIFIED:
        return replace(op, fields={**op.fields, "evidence": UNVERIFIED})
    return op


def _check_frame(data: Any, path: Path) -> None:
    if isinstance(data, dict):
        refuse_newer(data.get("format"), path)
    if not (
        isinstance(data, dict)
        and isinstance(data.get("nodes"), dict)
        and isinstance(data.get("edges", []), list)
    ):
        raise InputError(
            f'{path}: not a graph file, which has "nodes" keyed by id and "edges" as an array. '
            "Point --graph or MYGRAPH_PATH at another file."
        )


def _operations(
    nodes: Iterable[tuple[str, Json]], edges: Iterable[Json], top: Json
) -> Iterator[Op]:
    stamp = now()
    for key, fields in nodes:
        yield Op.put(Node.from_json({"created_at": stamp, **fields, "id": key}))
    keys: set[str] = set()
    for number, fields in enumerate(edges, 1):
        created = fields.get("created_at", stamp)
        op = Op.put(Edge.from_json({"created_at": created, "last_seen": created, **fields}))
        # A file may hold one edge twice, and it is read whole.
        yield replace(op, key=f"{op.key}-{number}") if op.key in keys else op
        keys.add(op.key)
    if others := {name: value for name, value in top.items() if name not in _OURS}:
        yield Op(GRAPH, GRAPH, {"fields": others})


def _checked(fields: Any, shape: type[Node] | type[Edge], path: Path, place: str | int) -> Json:
    """`fields` if those that we know hold what we expect."""

    def fault(what: str) -> InputError:
        return InputError(f"{path}: {shape.__name__.lower()} {place} {what}")

    if not isinstance(fields, dict):
        raise fault("is not an object. Mend it and try again.")
    given = _without_nulls(fields, shape)
    for name in ("type", "label") if shape is Node else ("src", "dst", "type"):
        if name not in given:
            raise fault(f'has no "{name}". Add it and try again.')
    if name := misfit(given, shape):
        raise fault(f'has the wrong kind of value in "{name}". Mend or remove it.')
    return given


def _without_nulls(fields: Json, shape: type[Node] | type[Edge]) -> Json:
    """In a field that we know, a null counts as left out."""
    if None not in fields.values():
        return fields
    return {k: v for k, v in fields.items() if v is not None or k not in KNOWN[shape]}
