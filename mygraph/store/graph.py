"""Questions that the index answers about the graph as it stands."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from mygraph.model.change import EDGE, NODE
from mygraph.model.ids import name_key
from mygraph.model.records import Edge, Json, Node
from mygraph.model.vocabulary import MENTIONED_IN
from mygraph.store.copies import Copies
from mygraph.store.index import Index, transaction
from mygraph.store.journal import Position

_NODES = "SELECT body FROM nodes CROSS JOIN records ON kind = 'node' AND key = nodes.id"
_EDGES = "FROM edges CROSS JOIN records ON kind = 'edge' AND records.key = edges.key"
_IS_RELATION = "edges.type NOT IN ('MENTIONED_IN', 'MADE_AT')"
_IS_ANSWERED = """EXISTS (
    SELECT 1 FROM edges JOIN nodes answer ON answer.id = src
    WHERE dst = nodes.id AND answer.status = 'accepted' AND NOT derived AND (
        edges.type IN ('ANSWERS', 'RESOLVES') OR (edges.type = 'ABOUT' AND answer.type = 'decision')
    ))"""
# The keys of the edges that leave node ?1: its id, then a tab.
LEAVES_NODE = "key > ?1 || char(9) AND key < ?1 || char(10)"
NO_LIMIT = -1


@dataclass(frozen=True)
class Counts:
    node_types: dict[str, int]
    edge_types: dict[str, int]
    evidence: dict[str, int]

    @property
    def nodes(self) -> int:
        return sum(self.node_types.values())

    @property
    def edges(self) -> int:
        return sum(self.edge_types.values())


class Graph:
    """A consistent view, valid inside the `Store.read` or `Store.commit` that lent it."""

    def __init__(self, index: Index, copies: Copies) -> None:
        self.index = index
        self.db = index.db
        self.copies = copies

    @property
    def is_preview(self) -> bool:
        """Whether this is a graph file read on its own, with no journal and no source copies."""
        return self.index.position() == Position()

    def record(self, kind: str, key: str) -> Json | None:
        query = "SELECT body FROM records WHERE kind = ? AND key = ? AND body IS NOT NULL"
        row = self.db.execute(query, (kind, key)).fetchone()
        return json.loads(row[0]) if row else None

    def keys(self, kind: str) -> frozenset[str]:
        query = "SELECT key FROM records WHERE kind = ? AND body IS NOT NULL"
        return frozenset(key for (key,) in self.db.execute(query, (kind,)))

    def record_names(self) -> list[tuple[str, str]]:
        return self.db.execute("SELECT kind, key FROM records WHERE body IS NOT NULL").fetchall()

    def node(self, node_id: str) -> Node | None:
        fields = self.record(NODE, node_id)
        return Node.from_json(fields) if fields else None

    def edge(self, key: str) -> Edge | None:
        fields = self.record(EDGE, key)
        return Edge.from_json(fields) if fields else None

    def counts(self) -> Counts:
        nodes, edges, evidence = Counter[str](), Counter[str](), Counter[str]()
        for kind, name, sort, n in self.db.execute("SELECT * FROM tallies WHERE n > 0"):
            (nodes if kind == NODE else edges)[name] += n
            if kind == EDGE:
                evidence[sort] += n
        return Counts(dict(nodes), dict(edges), dict(evidence))

    def named(self, name: str) -> list[Node]:
        """Nodes with this label or alias, in any letter case, the most important first."""
        where = "nodes.id IN (SELECT id FROM names WHERE name = ?) ORDER BY weight DESC, nodes.id"
        return self._nodes(where, name_key(name))

    def with_id_prefix(self, prefix: str, limit: int) -> list[Node]:
        return self._nodes("id > ?1 AND id < ?1 || char(1114111) LIMIT ?2", prefix, limit)

    def of_type(self, node_type: str, limit: int = NO_LIMIT) -> list[Node]:
        return self._nodes("type = ? ORDER BY name, id LIMIT ?", node_type, limit)

    def most_important(
        self, node_type: str, limit: int, *, min_strength: int = 0, tasks: bool = False
    ) -> list[Node]:
        """Accepted nodes, newest first among equals. Of questions, only the open ones."""
        is_open = f"AND NOT {_IS_ANSWERED}" if node_type == "question" else ""
        return self._nodes(
            f"""type = ? AND is_task = ? AND status = 'accepted' AND strength >= ? {is_open}
            ORDER BY weight DESC, date DESC, id LIMIT ?""",
            *(node_type, tasks, min_strength, limit),
        )

    def count_tasks(self) -> int:
        query = "SELECT count(*) FROM nodes WHERE type = 'goal' AND is_task = 1"
        return int(self.db.execute(query).fetchone()[0])

    def sources_at(self, path: str) -> list[Node]:
        return self._nodes("path = ? AND path != ''", path)

    def sources_with(self, text_hash: str) -> list[Node]:
        return self._nodes("hash = ? AND hash != ''", text_hash)

    def mentions(self, node_id: str, limit: int = NO_LIMIT) -> list[Edge]:
        """A node's evidence: verified first, then the most confident, then the newest source."""
        return self._edges(
            """src = ? AND type = ? AND shown ORDER BY evidence != 'verified',
            json_extract(CAST(body AS TEXT), '$.confidence') != 'high',
            (SELECT date FROM nodes WHERE id = dst) DESC,
            json_extract(CAST(body AS TEXT), '$.proof.start'), edges.key LIMIT ?""",
            *(node_id, MENTIONED_IN, limit),
        )

    def relations(self, node_id: str, limit: int, *, distinct: bool) -> list[Edge]:
        """Every edge of a node but its own mentions: those that leave it, then the others.

        With `distinct`, a relation that has several quotes comes once.
        """
        by = "GROUP BY" if distinct else "ORDER BY"
        out = self._edges(
            f"src = ? AND type != ? AND shown {by} type, dst, derived LIMIT ?",
            node_id,
            MENTIONED_IN,
            limit,
        )
        return out + self._edges(
            f"dst = ?1 AND src != ?1 AND shown = 1 {by} type, shown, derived, src LIMIT ?2",
            *(node_id, limit - len(out)),
        )

    def degree(self, node_id: str) -> tuple[int, int]:
        """How many `mentions` and how many `relations` a node has."""
        mentions, total = self.db.execute(
            """SELECT total(type = ?2), count(*) + (
                SELECT count(*) FROM edges WHERE dst = ?1 AND src != ?1 AND shown
            ) FROM edges WHERE src = ?1 AND shown""",
            (node_id, MENTIONED_IN),
        ).fetchone()
        return int(mentions), total - int(mentions)

    def neighbours(self, node_id: str, *, via_sources: bool) -> list[tuple[str, str]]:
        """Each adjacent node's id, with the key of the edge that leads to it."""
        usable = "shown" if via_sources else f"shown AND {_IS_RELATION}"
        return self.db.execute(
            f"""SELECT dst, key FROM edges WHERE src = ?1 AND {usable}
            UNION ALL SELECT src, key FROM edges WHERE dst = ?1 AND {usable}""",
            (node_id,),
        ).fetchall()

    def quotes(self, node_id: str, limit: int) -> list[str]:
        """The distinct excerpts on the edges that leave a node, less those that are borrowed."""
        rows = self.db.execute(
            f"""SELECT DISTINCT json_extract(CAST(body AS TEXT), '$.excerpt') FROM records
            WHERE kind = 'edge' AND {LEAVES_NODE} AND body IS NOT NULL
            AND json_extract(CAST(body AS TEXT), '$.derived') IS NULL LIMIT ?2""",
            (node_id, limit),
        )
        return [excerpt for (excerpt,) in rows]

    def cited_ids(self) -> list[str]:
        """Every `source_id` that an edge has, the empty one too."""
        return [row[0] for row in self.db.execute("SELECT DISTINCT source_id FROM edges")]

    def citing(self, source_id: str) -> dict[str, Edge]:
        """The edges whose quotes come from a source, by key."""
        rows = self.db.execute(f"SELECT edges.key, body {_EDGES} WHERE source_id = ?", (source_id,))
        return {key: Edge.from_json(json.loads(body)) for key, body in rows}

    def between(self, one: str, other: str) -> list[Edge]:
        """The edges that join two nodes, either way round."""
        return [
            edge
            for src, dst in ((one, other), (other, one))
            for edge in self._edges("src = ? AND +dst = ? AND shown", src, dst)
        ]

    def quoting(self, source_id: str, excerpt: str, ends: tuple[str, str]) -> Edge | None:
        """An edge of one of `ends` that has these very words from a source, and is not derived."""
        found = self._edges(
            """source_id = ?1 AND shown AND NOT derived AND (+src IN (?3, ?4) OR +dst IN (?3, ?4))
            AND json_extract(CAST(body AS TEXT), '$.excerpt') = ?2
            ORDER BY evidence != 'verified', edges.key LIMIT 1""",
            *(source_id, excerpt, *ends),
        )
        return found[0] if found else None

    def hidden_edges(self) -> list[Edge]:
        return self._edges("NOT shown")

    def without_evidence(self) -> list[Node]:
        return self._nodes(
            """type != 'source' AND NOT EXISTS (
                SELECT 1 FROM edges WHERE src = nodes.id AND edges.type = ? AND shown)""",
            MENTIONED_IN,
        )

    def rows(self, kind: str) -> Iterator[list[bytes]]:
        """The graph file's lines for the nodes or the shown edges, in batches, in key order."""
        line = "CAST(json_quote(key) || ': ' || body AS BLOB)" if kind == NODE else "body"
        cursor = self.db.execute(
            f"""SELECT {line} FROM records WHERE kind = ? AND body IS NOT NULL
            AND key NOT IN (SELECT key FROM edges WHERE NOT shown) ORDER BY key""",
            (kind,),
        )
        while batch := cursor.fetchmany(2000):
            yield [body for (body,) in batch]

    def follow(self, name: str, update: Callable[["Graph", Sequence[str]], None]) -> None:
        """Bring another layer's tables up to date: `update` gets the ids of the changed nodes."""
        head = "SELECT CAST(coalesce(max(seq), 0) AS TEXT) FROM changes"
        if self.index.get(name) == self.db.execute(head).fetchone()[0]:
            return
        # Two readers that both turned their read into a write would deadlock.
        self.db.commit()
        with transaction(self.db):
            since = int(self.index.get(name) or 0)
            changed = self.db.execute("SELECT id FROM touched WHERE seq > ?", (since,))
            update(self, [node_id for (node_id,) in changed])
            self.index.put(name, self.db.execute(head).fetchone()[0])
        self.db.execute("BEGIN")

    def _nodes(self, where: str, *values: object) -> list[Node]:
        rows = self.db.execute(f"{_NODES} WHERE {where}", values)
        return [Node.from_json(json.loads(body)) for (body,) in rows]

    def _edges(self, where: str, *values: object) -> list[Edge]:
        rows = self.db.execute(f"SELECT body {_EDGES} WHERE {where}", values)
        return [Edge.from_json(json.loads(body)) for (body,) in rows]
