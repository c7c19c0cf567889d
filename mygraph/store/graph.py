"""Questions that the index answers about the graph as it stands."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from mygraph.core.change import EDGE, MERGED, NODE, PROPOSAL, TOMBSTONE, tombstone
from mygraph.core.ids import name_key
from mygraph.core.records import Edge, Json, Node
from mygraph.core.vocabulary import MENTIONED_IN, PROVENANCE_TYPES, REASON_IN, RETIRED, UNREVIEWED
from mygraph.store import bulk
from mygraph.store.copies import Copies
from mygraph.store.index import Index, damaged
from mygraph.store.journal import Position
from mygraph.store.schema import COUNTS, LINE, SAID, place_key

_NODES = "SELECT body FROM nodes CROSS JOIN records ON kind = 'node' AND key = nodes.id"
_EDGES = "FROM edges CROSS JOIN records ON kind = 'edge' AND records.key = edges.key"
IS_RELATION = f"edges.type NOT IN {PROVENANCE_TYPES}"
# A reason is cited only as a reason, and never as the way from a claim to its note.
IS_STEP = f"shown = 1 AND edges.type != '{REASON_IN}'"
_ITS_EDGE = """SELECT 1 FROM edges WHERE edges.key = records.key
    AND src = substr(records.key, 1, instr(records.key, char(9)) - 1)"""
# In these, :day is the day asked about, or END_OF_TIME.
HOLDS = """{0}.since <= :day AND (
    {0}.status NOT IN ('superseded', 'retracted') OR {0}.until > :day)"""
_IN_VIEW = f"{HOLDS.format('nodes')} AND (:unreviewed OR nodes.status != 'unreviewed')"
_IS_ANSWERED = f"""EXISTS (
    SELECT 1 FROM edges JOIN nodes answer ON answer.id = src
    WHERE dst = nodes.id AND NOT derived AND edges.status = 'accepted'
    AND answer.status != 'unreviewed' AND answer.since <= :day
    AND (answer.status != 'retracted' OR answer.until > :day) AND (
        edges.type IN ('ANSWERS', 'RESOLVES')
        OR (edges.type = 'ABOUT' AND answer.type = 'decision' AND {HOLDS.format("answer")})
    ))"""
END_OF_TIME = "9999-12-31"
# The keys of the edges that leave node ?1: its id, then a tab.
LEAVES_NODE = "key > ?1 || char(9) AND key < ?1 || char(10)"
NO_LIMIT = -1
_LINE = LINE.format("stored_records")
_WITH_BODY = "FROM stored_records WHERE kind = :kind AND body IS NOT NULL"
_HIDDEN = "(SELECT key FROM edges WHERE NOT shown)"
_SHOWN_LINES = f"SELECT {_LINE} {_WITH_BODY} AND key NOT IN {_HIDDEN}"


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


@dataclass(frozen=True)
class View:
    """Which claims count: those that held on `day`, with or without the unreviewed."""

    day: str
    unreviewed: bool


class Graph:
    """A consistent view, valid inside the `Store.read` or `Store.commit` that lent it."""

    def __init__(self, index: Index, copies: Copies) -> None:
        self.index = index
        self.db = index.db
        self.copies = copies

    @property
    def is_preview(self) -> bool:
        """Whether this is a graph file read on its own, with no journal and no source copies."""
        # A preview is in memory. To ask an index on disk would wait for a writer, which may
        # itself be waiting for this read to end.
        return self.index.path is None and self.index.position() == Position()

    def record(self, kind: str, key: str) -> Json | None:
        query = "SELECT body FROM records WHERE kind = ? AND key = ?"
        row = self.db.execute(query, (kind, key)).fetchone()
        return json.loads(row[0]) if row and row[0] else None

    def keys(self, kind: str) -> frozenset[str]:
        query = "SELECT key FROM records WHERE kind = ? AND body IS NOT NULL"
        return frozenset(key for (key,) in self.db.execute(query, (kind,)))

    @property
    def version(self) -> int:
        """Grows with each change."""
        return int(self.db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()[0])

    def version_of(self, kind: str, key: str) -> int:
        """The graph's version when this record was last set or deleted."""
        query = "SELECT coalesce(max(seq), 0) FROM records WHERE kind = ? AND key = ?"
        return int(self.db.execute(query, (kind, key)).fetchone()[0])

    def version_around(self, node_id: str) -> int:
        """The graph's version when this node, or an edge of it, last changed."""
        query = "SELECT coalesce(max(seq), 0) FROM touched WHERE id = ?"
        return int(self.db.execute(query, (node_id,)).fetchone()[0])

    def changed_since(self, kind: str, version: int) -> list[str]:
        """The keys of those set or deleted since, less the mentions that stand."""
        rows = self.db.execute(
            f"""SELECT key FROM stored_records records INDEXED BY records_seq
            WHERE seq > ? AND kind = ? AND NOT EXISTS ({_ITS_EDGE} AND NOT {IS_RELATION})""",
            (version, kind),
        )
        return [key for (key,) in rows]

    def restated_since(self, version: int) -> list[str]:
        """The nodes whose own records or mentions may have changed. A new link alters neither."""
        rows = self.db.execute(
            f"""SELECT DISTINCT substr(key, 1, instr(key || char(9), char(9)) - 1) AS id
            FROM stored_records records INDEXED BY records_seq
            WHERE seq > ? AND kind IN ('node', 'edge')
            AND NOT EXISTS ({_ITS_EDGE} AND {IS_RELATION}) ORDER BY id""",
            (version,),
        )
        return [node_id for (node_id,) in rows]

    def held(self, kind: str, keys: Iterable[str]) -> set[str]:
        """Those of the keys that have a record."""
        return {key for key, _ in self._bodies(kind, keys)}

    def has_any(self, kind: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM records WHERE kind = ?", (kind,)).fetchone())

    def record_names(self) -> list[tuple[str, str]]:
        return self.db.execute("SELECT kind, key FROM records WHERE body IS NOT NULL").fetchall()

    def node(self, node_id: str) -> Node | None:
        fields = self.record(NODE, node_id)
        return Node.from_json(fields) if fields else None

    def edge(self, key: str) -> Edge | None:
        fields = self.record(EDGE, key)
        return Edge.from_json(fields) if fields else None

    def nodes(self, node_ids: Iterable[str]) -> dict[str, Node]:
        """Those that are in the graph."""
        return {key: Node.from_json(json.loads(body)) for key, body in self._bodies(NODE, node_ids)}

    def edges(self, keys: Iterable[str]) -> dict[str, Edge]:
        """Those that are in the graph, hidden ones too."""
        return {key: Edge.from_json(json.loads(body)) for key, body in self._bodies(EDGE, keys)}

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

    def names_among(self, keys: Iterable[str]) -> set[str]:
        """Those that are the `name_key` of a label or an alias."""
        query = "SELECT name FROM json_each(?) CROSS JOIN names ON name = value"
        return {name for (name,) in self.db.execute(query, (json.dumps([*keys]),))}

    def with_id_prefix(self, prefix: str, limit: int) -> list[Node]:
        return self._nodes("id > ?1 AND id < ?1 || char(1114111) LIMIT ?2", prefix, limit)

    def of_type(self, node_type: str) -> list[Node]:
        return self._nodes("type = ? ORDER BY name, id", node_type)

    def most_important(
        self, node_type: str, limit: int, view: View, *, min_strength: int = 0, tasks: bool = False
    ) -> list[Node]:
        """Newest first among equals. Of questions and tasks, the open ones."""
        is_open = f"AND NOT {_IS_ANSWERED}" if node_type == "question" else ""
        return self._nodes_by(
            f"""type = :type AND is_task = :tasks AND strength >= :least AND NOT pinned
            AND NOT done AND {_IN_VIEW} {is_open}
            ORDER BY weight DESC, date DESC, id LIMIT :limit""",
            {"type": node_type, "tasks": tasks, "least": min_strength, "limit": limit} | vars(view),
        )

    def count_holding(self, node_type: str, view: View, *, tasks: bool) -> int:
        """How many `most_important` would have to choose from, answered questions too."""
        query = f"""SELECT count(*) FROM nodes INDEXED BY nodes_ranked WHERE type = :type
            AND is_task = :tasks AND NOT pinned AND NOT done AND {_IN_VIEW}"""
        values = {"type": node_type, "tasks": tasks, **vars(view)}
        return int(self.db.execute(query, values).fetchone()[0])

    def pinned(self, view: View) -> list[Node]:
        return self._nodes_by(f"pinned AND {_IN_VIEW}", vars(view))

    def node_in(self, node_id: str, view: View) -> Node | None:
        found = self._nodes_by(f"id = :id AND {_IN_VIEW}", {"id": node_id, **vars(view)})
        return found[0] if found else None

    def count_unreviewed(self) -> int:
        query = """SELECT count(*) FROM nodes INDEXED BY nodes_unreviewed
            WHERE status = 'unreviewed' AND type != 'source'"""
        return int(self.db.execute(query).fetchone()[0])

    def holds(self, node_id: str, day: str = END_OF_TIME) -> bool:
        query = f"SELECT 1 FROM nodes WHERE id = :id AND {HOLDS.format('nodes')}"
        return bool(self.db.execute(query, {"id": node_id, "day": day}).fetchone())

    def is_answered(self, node_id: str) -> bool:
        return bool(
            self._nodes_by(f"id = :id AND {_IS_ANSWERED}", {"id": node_id, "day": END_OF_TIME})
        )

    def said(self, node_id: str) -> tuple[str, str]:
        """The first and last days on which a claim was said, or read from an undated note."""
        first, last = self.db.execute(
            f"""SELECT min({SAID}), max({SAID}) FROM edges JOIN nodes source ON source.id = dst
            JOIN nodes ON nodes.id = src WHERE src = ? AND edges.type = ? AND {COUNTS}""",
            (node_id, MENTIONED_IN),
        ).fetchone()
        return first or "", last or ""

    def last_dated(self, node_id: str) -> str:
        """The last day on which a claim was said. Empty if only undated notes say it."""
        (last,) = self.db.execute(
            f"""SELECT max(iif(said = '' AND source.date = '', '', {SAID}))
            FROM edges JOIN nodes source ON source.id = dst
            JOIN nodes ON nodes.id = src WHERE src = ? AND edges.type = ? AND {COUNTS}""",
            (node_id, MENTIONED_IN),
        ).fetchone()
        return str(last or "")

    def unreviewed_count(self) -> int:
        """How many notes and proposals of agents and imports wait for a verdict."""
        return len(self.unreviewed()) + len(self.keys(PROPOSAL))

    def unreviewed(self) -> list[str]:
        """Those claims, and accepted ones to which an agent or import has added a quote or link."""
        query = """SELECT id FROM nodes INDEXED BY nodes_unreviewed WHERE status = 'unreviewed'
            UNION SELECT src FROM edges INDEXED BY edges_unreviewed
            JOIN nodes one ON one.id = src JOIN nodes other ON other.id = dst
            WHERE edges.status = 'unreviewed' AND one.status = 'accepted'
            AND other.status = 'accepted'"""
        return [node_id for (node_id,) in self.db.execute(query)]

    def vouched_for(self, node_id: str) -> Node | None:
        """The node, unless it is an agent's or an import's, and was never accepted."""
        node = self.node(node_id)
        if node and node.status in RETIRED:
            statuses = {edge.status for edge in self.mentions(node_id)}
            return None if statuses == {UNREVIEWED} else node
        return node if node and node.status != UNREVIEWED else None

    def unreviewed_sources(self, node_id: str) -> list[str]:
        query = "SELECT DISTINCT source_id FROM edges WHERE src = ? AND +status = 'unreviewed'"
        return [source_id for (source_id,) in self.db.execute(query, (node_id,))]

    def outdated(self, source_id: str) -> dict[str, Edge]:
        """A source's quotes that were not in it when it was last read, less those that are kept."""
        rows = self.db.execute(
            f"""SELECT edges.key, body {_EDGES} JOIN nodes source ON source.id = source_id
            WHERE source_id = ? AND shown AND version != ''
            AND (version != substr(source.hash, 1, 12) OR source.until != '')""",
            (source_id,),
        )
        return {key: Edge.from_json(json.loads(body)) for key, body in rows}

    def _sources_under(self, start: str) -> list[Node]:
        return self._nodes("path > ?1 AND path < ?1 || char(1114111) AND path != ''", start)

    def touching(self, node_id: str) -> dict[str, Edge]:
        """Every edge that has this node as an end or as its source, hidden ones too, by key."""
        rows = self.db.execute(
            f"SELECT edges.key, body {_EDGES} WHERE src = ?1 OR dst = ?1 OR source_id = ?1",
            (node_id,),
        )
        return {key: Edge.from_json(json.loads(body)) for key, body in rows}

    def records(self, kind: str) -> dict[str, Json]:
        query = "SELECT key, body FROM records WHERE kind = ? AND body IS NOT NULL"
        return {key: json.loads(body) for key, body in self.db.execute(query, (kind,))}

    def survivor(self, node_id: str) -> str:
        """The claim that this one was merged into, or else itself."""
        trail = [node_id]
        while merged := self.record(MERGED, trail[-1]):
            if merged["into"] in trail:
                return min(trail[trail.index(merged["into"]) :])
            trail.append(merged["into"])
        return trail[-1]

    def sources_at(self, path: str, part: str = "") -> list[Node]:
        return self._nodes("path = ? AND path != ''", place_key(path, part))

    def sources_in(self, path: str) -> list[Node]:
        """Those of a file, an archive or a folder."""
        within = (self._sources_under(path + mark) for mark in ("\n", os.sep))
        return [*self.sources_at(path), *chain(*within)]

    def source_paths(self) -> list[tuple[str, str]]:
        """The id and place of each source that has a stored text."""
        return self.db.execute("SELECT id, path FROM nodes WHERE hash != ''").fetchall()

    def newest_versions(self) -> set[str]:
        """The hash of each source's text."""
        return {key for (key,) in self.db.execute("SELECT hash FROM nodes WHERE hash != ''")}

    def sources_with(self, text_hash: str) -> list[Node]:
        return self._nodes("hash = ? AND hash != ''", text_hash)

    def is_purged(self, name: str) -> bool:
        """`name` is a text's hash, a path, a source's id or an imported record's key."""
        return bool(self.record(TOMBSTONE, tombstone(name)))

    def mentions(self, node_id: str, limit: int = NO_LIMIT) -> list[Edge]:
        """A node's evidence: verified first, then what still stands in its note, the most
        confident, and the newest source."""
        return self._edges(
            """src = ? AND type = ? AND shown ORDER BY evidence != 'verified',
            version != (SELECT substr(hash, 1, 12) FROM nodes WHERE id = dst),
            json_extract(CAST(body AS TEXT), '$.confidence') != 'high',
            (SELECT date FROM nodes WHERE id = dst) DESC,
            json_extract(CAST(body AS TEXT), '$.proof.start'), edges.key LIMIT ?""",
            node_id,
            MENTIONED_IN,
            limit,
        )

    def reasons(self, node_id: str) -> list[Edge]:
        """The quotes that say why, from the newest source first."""
        order = "(SELECT date FROM nodes WHERE id = dst) DESC, edges.key"
        return self._edges(f"src = ? AND type = ? AND shown ORDER BY {order}", node_id, REASON_IN)

    def done_quotes(self, source_id: str) -> list[Edge]:
        """Where a source mentions the tasks that are done."""
        where = "dst = ? AND type = ? AND (SELECT done FROM nodes WHERE id = src)"
        return self._edges(where, source_id, MENTIONED_IN)

    def relations(self, node_id: str, limit: int, *, distinct: bool) -> list[Edge]:
        """Every edge of a node but its mentions and reasons: those that leave it, then the others.

        With `distinct`, a relation that has several quotes comes once.
        """
        by = "GROUP BY" if distinct else "ORDER BY"
        out = self._edges(
            f"src = ? AND type != ? AND {IS_STEP} {by} type, dst, derived LIMIT ?",
            node_id,
            MENTIONED_IN,
            limit,
        )
        return out + self._edges(
            f"dst = ?1 AND src != ?1 AND {IS_STEP} {by} type, shown, derived, src LIMIT ?2",
            node_id,
            limit - len(out),
        )

    def degree(self, node_id: str) -> tuple[int, int]:
        """How many `mentions` and how many `relations` a node has."""
        mentions, total = self.db.execute(
            f"""SELECT total(type = ?2), count(*) + (
                SELECT count(*) FROM edges WHERE dst = ?1 AND src != ?1 AND {IS_STEP}
            ) FROM edges WHERE src = ?1 AND {IS_STEP}""",
            (node_id, MENTIONED_IN),
        ).fetchone()
        return int(mentions), total - int(mentions)

    def neighbours(self, node_id: str, *, via_sources: bool) -> list[tuple[str, str]]:
        """Each adjacent node's id, with the key of the edge that leads to it."""
        usable = IS_STEP if via_sources else f"shown AND {IS_RELATION}"
        return self.db.execute(
            f"""SELECT dst, key FROM edges WHERE src = ?1 AND {usable}
            UNION ALL SELECT src, key FROM edges WHERE dst = ?1 AND {usable}""",
            (node_id,),
        ).fetchall()

    def quotes(self, node_id: str, limit: int) -> list[str]:
        """The distinct excerpts on the edges that leave a node, less those that are borrowed."""
        rows = self.db.execute(
            f"""SELECT DISTINCT json_extract(CAST(body AS TEXT), '$.excerpt') {_EDGES}
            WHERE src = ? AND NOT derived ORDER BY edges.key LIMIT ?""",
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
            source_id,
            excerpt,
            *ends,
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
        """The graph file's lines for the nodes or the shown edges, in batches, in key order.

        They are checked all together, at the end, so use none until then.
        """
        total, cursor = 0, self.db.execute(f"{_SHOWN_LINES} ORDER BY key", {"kind": kind})
        while batch := cursor.fetchmany(2000):
            lines = [body for (body,) in batch]
            total += sum(map(zlib.crc32, lines))
            yield lines
        if total != self.sum_of_rows(kind):
            damaged()

    def rows_of(self, kind: str, node_id: str) -> list[bytes]:
        """The `rows` of one node, or of the edges that leave it. They are not checked."""
        its = "key = :id" if kind == NODE else LEAVES_NODE.replace("?1", ":id")
        query = f"{_SHOWN_LINES} AND {its} ORDER BY key"
        return [line for (line,) in self.db.execute(query, {"kind": kind, "id": node_id})]

    def sum_of_rows(self, kind: str) -> int:
        """What the checksums of the `rows` must add up to."""
        query = f"""SELECT total - (
            SELECT ifnull(sum(crc32({_LINE})), 0) {_WITH_BODY} AND key IN {_HIDDEN}
        ) FROM sums WHERE kind = :kind"""
        return int((self.db.execute(query, {"kind": kind}).fetchone() or damaged())[0])

    def touched_since(self, version: int) -> list[str]:
        """The ids of the nodes that have changed since, or whose edges have."""
        rows = self.db.execute("SELECT id FROM touched WHERE seq > ?", (version,))
        return [node_id for (node_id,) in rows]

    def follow(self, name: str, update: Callable[["Graph", Sequence[str]], None]) -> None:
        """Bring another layer's tables up to date: `update` gets the ids of the changed nodes."""
        if self.index.get(name) == str(self.version):
            return
        with self.index.writing():
            update(self, self.touched_since(self.followed(name)))
            self.index.put(name, str(self.version))

    def followed(self, name: str) -> int:
        """The version that those tables were last brought up to."""
        return int(self.index.get(name) or 0)

    def _bodies(self, kind: str, keys: Iterable[str]) -> list[tuple[str, bytes]]:
        query = "SELECT key, body FROM records WHERE kind = ? AND key IN ({})"
        return [row for row in bulk.for_keys(self.db, query, keys, kind) if row[1]]

    def _nodes(self, where: str, *values: object) -> list[Node]:
        return self._nodes_by(where, values)

    def _nodes_by(self, where: str, values: Json | Sequence[object]) -> list[Node]:
        rows = self.db.execute(f"{_NODES} WHERE {where}", values)
        return [Node.from_json(json.loads(body)) for (body,) in rows]

    def _edges(self, where: str, *values: object) -> list[Edge]:
        rows = self.db.execute(f"SELECT body {_EDGES} WHERE {where}", values)
        return [Edge.from_json(json.loads(body)) for (body,) in rows]
