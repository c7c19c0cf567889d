"""Reading a space in oh-my-graph's terms, from tables of the index that are built when first read.

Results have that program's JSON keys.
"""

import heapq
import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from mygraph.compat.formats.oh_my_graph import edge_line, node_line
from mygraph.core.change import EDGE
from mygraph.core.errors import NotFoundError
from mygraph.core.records import Json, parse_time
from mygraph.core.vocabulary import PROVENANCE_TYPES, RETIRED, RETRACTED, SOURCE, UNREVIEWED
from mygraph.store import cursors
from mygraph.store.graph import Graph
from mygraph.store.schema import checked

_SUMMARY = "node.name, node.type, node.summary, node.n, node.is_unreviewed"
# Those of a node's edges, in one direction, whose other end is there.
_ADJACENT = f"""SELECT node.id, {_SUMMARY}, edge.name, edge.type, edge.is_unreviewed
    FROM topic_edges edge CROSS JOIN topic_nodes node ON node.id = edge.{{far}}
    WHERE edge.{{near}} = ? ORDER BY edge.n"""
_WAYS = {
    "outgoing": _ADJACENT.format(near="src", far="dst"),
    "incoming": _ADJACENT.format(near="dst", far="src"),
}
_SHOWN = """topic_edges edge CROSS JOIN topic_nodes one ON one.id = src
    CROSS JOIN topic_nodes other ON other.id = dst"""

_NAME = "topic"
_SCHEMA = (
    # `n` is the cursor, `id` ours, and `name` the id that the agent gave.
    *checked(
        "topic_nodes",
        """n INTEGER, id TEXT UNIQUE, name TEXT, type TEXT, summary TEXT, time REAL,
        data TEXT, is_unreviewed INT""",
        key="n",
    ),
    "CREATE INDEX IF NOT EXISTS topic_nodes_name ON stored_topic_nodes (name)",
    "CREATE INDEX IF NOT EXISTS topic_nodes_type ON stored_topic_nodes (type, n)",
    "CREATE INDEX IF NOT EXISTS topic_nodes_time ON stored_topic_nodes (time)",
    *checked(
        "topic_edges",
        "n INTEGER, key TEXT UNIQUE, name TEXT, type TEXT, src TEXT, dst TEXT, is_unreviewed INT",
        key="n",
    ),
    "CREATE INDEX IF NOT EXISTS topic_edges_name ON stored_topic_edges (name)",
    "CREATE INDEX IF NOT EXISTS topic_edges_src ON stored_topic_edges (src, n)",
    "CREATE INDEX IF NOT EXISTS topic_edges_dst ON stored_topic_edges (dst, n)",
)


class TopicView:
    """With no `types`, a method takes every type."""

    def __init__(self, graph: Graph) -> None:
        self.last_cursor = catch_up(graph)
        self._graph, self._db = graph, graph.db

    def counts(self) -> Json:
        (nodes,) = self._db.execute("SELECT count(*) FROM stored_topic_nodes").fetchone()
        (edges,) = self._db.execute(f"SELECT count(DISTINCT edge.name) FROM {_SHOWN}").fetchone()
        return {"last_cursor": self.last_cursor, "node_count": nodes, "edge_count": edges}

    def after(
        self, cursor: int, limit: int, types: Sequence[str], newest_first: bool, time: float = -1
    ) -> list[Json]:
        of_type = "AND type = ?" if types else ""
        order = "DESC" if newest_first else "ASC"
        query = f"""SELECT {_SUMMARY} FROM topic_nodes node WHERE n > ? AND +time >= ?
            {of_type} ORDER BY n {order} LIMIT ?"""
        each = [[kind] for kind in {*types}] or [[]]
        lists = (self._db.execute(query, (cursor, time, *kind, limit)).fetchall() for kind in each)
        merged = heapq.merge(*lists, key=lambda row: row[3], reverse=newest_first)
        return [*map(_summary, islice(merged, limit))]

    def since(
        self, date: datetime, limit: int, types: Sequence[str], newest_first: bool
    ) -> list[Json]:
        query = """SELECT min(n) FROM stored_topic_nodes INDEXED BY topic_nodes_time
            WHERE time >= ?"""
        (first,) = self._db.execute(query, (time := date.timestamp(),)).fetchone()
        return self.after(first - 1, limit, types, newest_first, time) if first else []

    def hubs(self, limit: int, types: Sequence[str]) -> list[Json]:
        rows = self._db.execute(
            f"""WITH links AS (SELECT src, dst FROM {_SHOWN} WHERE src != dst)
            SELECT {_SUMMARY}, degree, data FROM (
                SELECT src, count(*) AS degree
                FROM (SELECT src, dst FROM links UNION SELECT dst, src FROM links) GROUP BY src
            ) JOIN topic_nodes node ON node.id = src
            WHERE ?1 = '[]' OR node.type IN (SELECT value FROM json_each(?1))
            ORDER BY degree DESC, n DESC LIMIT ?2""",
            (json.dumps(types), limit),
        )
        return [
            _summary(row) | {"neighbor_count": row[5]} | _only(json.loads(row[6]), "confidence")
            for row in rows
        ]

    def node(self, name: str) -> Json:
        node_id, data = self._named(name)
        edges: dict[str, Json] = {}
        for way, (_, other, *_, edge_id, kind, is_unreviewed) in self._adjacent(node_id, "both"):
            src, dst = (name, other) if way == "outgoing" else (other, name)
            edge = {"edge_id": edge_id, "type": kind, "from_node_id": src, "to_node_id": dst}
            edges.setdefault(edge_id, edge | _mark(is_unreviewed))
        return {"node": data, "edges": [*edges.values()]}

    def neighbours(
        self, name: str, depth: int, direction: str, types: Sequence[str], limit: int
    ) -> Json:
        node_id, data = self._named(name)
        found = [*islice(self._breadth_first(node_id, depth, direction, types), limit + 1)]
        anchor = {"node_id": name, "type": data["type"], "summary": data.get("summary", "")}
        anchor |= _only(data, "unreviewed")
        return {"anchor": anchor, "neighbors": found[:limit], "truncated": len(found) > limit}

    def everything(self) -> Json:
        """As /api/graph gives it."""
        rows = self._db.execute("SELECT data, is_unreviewed FROM topic_nodes ORDER BY n")
        nodes = [
            {"id": data["node_id"], "type": data["type"]}
            | {key: data.get(key) or "" for key in ("summary", "description")}
            | {"confidence": data.get("confidence")}
            | _mark(is_unreviewed)
            for text, is_unreviewed in rows
            for data in [json.loads(text)]
        ]
        rows = self._db.execute(
            f"""SELECT edge.name, edge.type, one.name, other.name, edge.is_unreviewed
            FROM {_SHOWN} ORDER BY edge.n"""
        )
        edges = {
            name: {"id": name, "type": kind, "from": src, "to": dst} | _mark(is_unreviewed)
            for name, kind, src, dst, is_unreviewed in rows
        }
        return {"nodes": nodes, "edges": [*edges.values()]}

    def id_of(self, name: str) -> str | None:
        row = self._db.execute("SELECT id FROM topic_nodes WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def has_edge(self, name: str) -> bool:
        return bool(
            self._db.execute(f"SELECT 1 FROM {_SHOWN} WHERE edge.name = ?", (name,)).fetchone()
        )

    def _named(self, name: str) -> tuple[str, Json]:
        query = "SELECT id, data, is_unreviewed FROM topic_nodes WHERE name = ?"
        if not (row := self._db.execute(query, (name,)).fetchone()):
            raise NotFoundError(f"node {name} not found")
        return row[0], json.loads(row[1]) | _mark(row[2])

    def _adjacent(self, node_id: str, direction: str) -> Iterator[tuple[str, Any]]:
        for way, query in _WAYS.items():
            if direction in (way, "both"):
                yield from ((way, row) for row in self._db.execute(query, (node_id,)))

    def _breadth_first(
        self, start: str, depth: int, direction: str, types: Sequence[str]
    ) -> Iterator[Json]:
        hops = {start: 0}
        for node_id in (queue := [start]):
            for way, row in self._adjacent(node_id, direction) if hops[node_id] < depth else ():
                if row[0] not in hops and (not types or row[7] in types):
                    hops[row[0]] = hops[node_id] + 1
                    queue.append(row[0])
                    via = {"edge_id": row[6], "type": row[7], "direction": way} | _mark(row[8])
                    yield _summary(row[1:]) | {"hop": hops[row[0]], "via_edge": via}


def _summary(row: Sequence[Any]) -> Json:
    name, kind, summary, seq, is_unreviewed = row[:5]
    return {"node_id": name, "type": kind, "summary": summary, "seq": seq} | _mark(is_unreviewed)


def _mark(is_unreviewed: bool) -> Json:
    return {"unreviewed": True} if is_unreviewed else {}


def _only(data: Json, key: str) -> Json:
    return {key: data[key]} if data.get(key) is not None else {}


def catch_up(graph: Graph) -> int:
    """Returns the last cursor."""
    graph.follow(_NAME, _update)
    return cursors.last(graph)


def _update(graph: Graph, _: Sequence[str]) -> None:
    db = graph.db
    cursors.catch_up(graph)
    for statement in _SCHEMA:
        db.execute(statement)
    for node_id in graph.restated_since(graph.followed(_NAME)):
        db.execute("DELETE FROM stored_topic_nodes WHERE id = ?", (node_id,))
        # As in that program, what is deprecated can still be read.
        if (node := graph.node(node_id)) and node.type != SOURCE and node.status != RETRACTED:
            line = node_line(node, graph.mentions(node_id))
            data, time = line["data"], parse_time(str(line["ts"]))
            row = node_id, data["node_id"], data["type"], str(data.get("summary") or "")
            db.execute(
                "INSERT INTO stored_topic_nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    cursors.number_of(graph, node_id),
                    *row,
                    time.timestamp() if time else 0,
                    json.dumps(data),
                    node.status == UNREVIEWED,
                ),
            )
    for key in graph.changed_since(EDGE, graph.followed(_NAME)):
        db.execute("DELETE FROM stored_topic_edges WHERE key = ?", (key,))
        if (
            (edge := graph.edge(key))
            and edge.type not in PROVENANCE_TYPES
            and edge.status not in RETIRED
        ):
            line, ends = edge_line(edge)
            db.execute(
                "INSERT INTO stored_topic_edges VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    cursors.number_of(graph, key),
                    key,
                    line["data"]["edge_id"],
                    line["data"]["type"],
                    *ends,
                    edge.status == UNREVIEWED,
                ),
            )
