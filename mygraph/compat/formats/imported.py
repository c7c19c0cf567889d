"""Bringing in records whose only evidence is another program's word."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mygraph.core.asserted import PEER
from mygraph.core.candidates import candidate_key
from mygraph.core.change import EDGE, FORGOTTEN, MERGED, NODE, TOMBSTONE, VERDICT, Op
from mygraph.core.records import Edge, Node, now
from mygraph.core.vocabulary import IMPORT, SOURCE, UNREVIEWED
from mygraph.search import tables
from mygraph.sources import streams
from mygraph.store import bulk
from mygraph.store.graph import Graph
from mygraph.store.history import was_removed
from mygraph.store.store import Store

# A larger file becomes several changes, so that memory does not grow with it.
_AT_ONCE = 50_000


@dataclass
class Imported:
    """What an import did to one space."""

    format: str
    space: str
    nodes: int = 0
    edges: int = 0
    edited: int = 0
    changes: list[str] = field(default_factory=list)
    edits_left: list[str] = field(default_factory=list)  # the ids of claims that it words otherwise
    barred: int = 0  # records that were forgotten or purged here
    errors: list[str] = field(default_factory=list)

    @classmethod
    def into(cls, store: Store, name: str) -> "Imported":
        return cls(name, store.layout.space_name)


def json_lines(path: Path, errors: list[str] | None) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A damaged line is left out, and told in `errors`."""

    def damaged(number: int) -> None:
        if errors is not None:
            errors.append(f"{path}: line {number} is cut off or damaged, and is left out.")

    with path.open("rb") as file:
        head = file.read(8192)
        file.seek(0)
        yield from streams.lines(streams.as_text(file, head), path, damaged)


def peer_source(name: str, label: str, **peer: str) -> Node:
    """One for each program, wherever its file lies: so a copy of the file adds nothing."""
    return Node(f"{SOURCE}:{name}", SOURCE, label, kind=IMPORT, extra={PEER: peer} if peer else {})


def forgotten_ids(graph: Graph) -> set[str]:
    ids = (key for record in graph.records(FORGOTTEN).values() for key in record["nodes"])
    return {key for key in ids if not graph.node(key)}


def bring_in(
    store: Store, source: Node, records: Iterable[tuple[Node | None, Edge]], result: Imported
) -> Imported:
    """Each record is an edge; a mention comes with its node. Nothing is overwritten."""
    for group in bulk.batches(records, _AT_ONCE):
        with store.writing():
            ops = store.read(partial(_new, source=source, records=group, result=result))
            if change := store.commit(f"import {source.label}", partial(_same, ops)):
                result.changes.append(change.id)
    store.read(tables.catch_up)
    return result


def _same(ops: list[Op], _: Graph) -> list[Op]:
    return ops


def _new(
    graph: Graph, source: Node, records: list[tuple[Node | None, Edge]], result: Imported
) -> list[Op]:
    barred, has_stones = forgotten_ids(graph), graph.has_any(TOMBSTONE)
    has_merges, has_verdicts = graph.has_any(MERGED), graph.has_any(VERDICT)
    nodes, edges = {source.id: replace(source, created_at=now())}, dict[str, Edge]()
    if has_merges:
        records = [
            (node, replace(edge, src=graph.survivor(edge.src), dst=graph.survivor(edge.dst)))
            for node, edge in records
        ]
    keys = [edge.key for _, edge in records]
    written = bulk.standing(graph.db, ((EDGE, key) for key in keys))
    named = {end for _, edge in records for end in (edge.src, edge.dst)}
    held = graph.held(NODE, named | {source.id})
    for key, (node, edge) in zip(keys, records, strict=True):
        before = written.get((EDGE, key))
        if key in edges or (before and before.body):
            continue
        ends = (edge.dst,) if node else (edge.src, edge.dst)
        if (
            not barred.isdisjoint((edge.src, edge.dst, source.id))
            or (before and was_removed(graph, key))
            or (has_stones and graph.is_purged(key))
            or (has_verdicts and graph.record(VERDICT, candidate_key(source.id, edge.name)))
            or not all(end in nodes or end in held for end in ends)
        ):
            result.barred += 1
            continue
        edges[key] = edge
        if node and edge.src not in held and node.id not in nodes:
            nodes[node.id] = replace(node, status=UNREVIEWED, created_at=edge.created_at)
    if source.id in held or not edges:
        del nodes[source.id]
    result.nodes, result.edges = result.nodes + len(nodes), result.edges + len(edges)
    return [*map(Op.put, nodes.values()), *(Op(EDGE, key, e.to_json()) for key, e in edges.items())]
