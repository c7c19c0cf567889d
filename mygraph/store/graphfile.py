"""The graph as one plain JSON file: written from the index, and read when it is all there is."""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mygraph.core.change import EDGE, FORMAT, GRAPH, NODE, Op
from mygraph.core.decoding import parse_json, read_text
from mygraph.core.errors import InputError
from mygraph.core.records import Edge, Json, Node, now
from mygraph.core.vocabulary import UNVERIFIED, VERIFIED
from mygraph.store.disk import encode
from mygraph.store.graph import Graph
from mygraph.store.journal import refuse_newer
from mygraph.store.shapes import KNOWN, fits

# The actor of an adoption. It is not the owner, so that a bare `undo` never empties the graph.
ADOPTER = "mykg"
_OURS = ("format", "change", "checksum", "nodes", "edges")
_HEADER = re.compile(rb'\{"format": (\d+), "change": "(\w*)"')
_SEAL = b'"checksum": "crc32:%08x"}\n'


def render(graph: Graph, change_id: str) -> Iterator[bytes]:
    """The file's bytes in chunks, ending in their checksum."""
    checksum = 0
    for chunk in _content(graph, change_id):
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    yield _SEAL % checksum


def _content(graph: Graph, change_id: str) -> Iterator[bytes]:
    yield b'{"format": %d, "change": %b,\n' % (FORMAT, encode(change_id))
    for name, value in (graph.record(GRAPH, GRAPH) or {}).get("fields", {}).items():
        yield b"%b: %b,\n" % (encode(name), encode(value))
    for kind, opening, closing in ((NODE, b'"nodes": {', b"}"), (EDGE, b'"edges": [', b"]")):
        yield opening
        for number, bodies in enumerate(graph.rows(kind)):
            yield (b",\n" if number else b"\n") + b",\n".join(bodies)
        yield b"\n%b,\n" % closing


def written_at(path: Path) -> str | None:
    """The id of the change after which mykg wrote this file; None if anyone else has since."""
    with path.open("rb") as file:
        header = _HEADER.match(file.read(200))
        if not header:
            return None
        refuse_newer(int(header[1]), path)
        checksum, remaining = 0, path.stat().st_size - len(_SEAL % 0)
        file.seek(0)
        while remaining > 0 and (chunk := file.read(min(remaining, 2**20))):
            checksum, remaining = zlib.crc32(chunk, checksum), remaining - len(chunk)
        return header[2].decode() if file.read() == _SEAL % checksum else None


def load(path: Path, trust: Callable[[Edge, Node | None], bool]) -> list[Op]:
    """Our file or knowledge-worker's, as operations.

    Evidence that calls itself verified stays so only where `trust` agrees, given its source.
    """
    text = read_text(path)
    if not text.strip():
        return []
    data = parse_json(text, path)
    del text
    return operations(data, path, trust)


def operations(data: Any, path: Path, trust: Callable[[Edge, Node | None], bool]) -> list[Op]:
    """As `load`, for a file that is parsed already."""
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
    stamp = now()
    nodes = {
        key: Node.from_json(
            {"created_at": stamp, **_checked(fields, Node, f"{path}: node {key}"), "id": key}
        )
        for key, fields in data["nodes"].items()
    }
    edges: dict[str, Op] = {}
    for number, fields in enumerate(data.get("edges", []), 1):
        fields = {"created_at": stamp, **_checked(fields, Edge, f"{path}: edge {number}")}
        edge = Edge.from_json({"last_seen": fields["created_at"], **fields})
        if edge.evidence == VERIFIED and not trust(edge, nodes.get(edge.source_id)):
            edge = replace(edge, evidence=UNVERIFIED)
        # A file may hold one edge twice, and it is read whole.
        key = edge.key
        key = f"{key}-{number}" if key in edges else key
        edges[key] = Op(EDGE, key, edge.to_json())
    others = {name: value for name, value in data.items() if name not in _OURS}
    top = [Op(GRAPH, GRAPH, {"fields": others})] if others else []
    return [*map(Op.put, nodes.values()), *edges.values(), *top]


def _checked(fields: Any, shape: type[Node] | type[Edge], place: str) -> Json:
    """`fields` if those that we know hold what we expect. A null counts as left out."""
    if not isinstance(fields, dict):
        raise InputError(f"{place} is not an object. Mend it and try again.")
    known = KNOWN[shape]
    fields = {k: v for k, v in fields.items() if v is not None or k not in known}
    for name in ("type", "label") if shape is Node else ("src", "dst", "type"):
        if name not in fields:
            raise InputError(f'{place} has no "{name}". Add it and try again.')
    for name in known & fields.keys():
        if not fits(name, fields[name]):
            raise InputError(f'{place} has the wrong kind of value in "{name}". Mend or remove it.')
    return dict(fields)
