"""What each change did, and which of them belong together."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from mygraph.core.change import DELETED, EDGE, NODE, PURGED, RESET, SEEDED, TOMBSTONE, Change, Op
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, StoreError
from mygraph.core.records import Edge, Json, Node
from mygraph.core.vocabulary import OWNER
from mygraph.store.graph import LEAVES_NODE, Graph
from mygraph.store.graphfile import ADOPTER

VERSIONS = "(SELECT * FROM records UNION ALL SELECT * FROM past)"
MIN_PREFIX = 4
# The actor of what a watcher or a hook ingests. It has the owner's rights, but nobody chose it.
AUTOMATIC = "automatic"
_PART_OF = ", part of "
_CLAIMS_TOLD = 5


class CannotUndoError(StoreError):
    """The store is sound, but this change must stand."""


@dataclass(frozen=True)
class Version:
    """One write of a record."""

    change: Change
    fields: Json | None  # None if it deleted the record


@dataclass(frozen=True)
class LogEntry(Change):
    """A change, with how many nodes and edges it wrote or removed."""

    nodes: int = 0
    edges: int = 0
    undone: bool = False


def _changes(graph: Graph, clause: str, *values: object) -> list[Change]:
    rows = graph.db.execute(f"SELECT * FROM changes {clause}", values)
    return [*map(_change, rows)]


def _change(row: Sequence[Any]) -> Change:
    return replace(Change(*row), synced=bool(row[-1]))


def head(graph: Graph) -> Change | None:
    """The change that arrived last."""
    return next(iter(_changes(graph, "ORDER BY seq DESC LIMIT 1")), None)


def recent_ids(graph: Graph) -> list[str]:
    """Of the owner's own changes on this device, newest first, but for undos."""
    query = (
        "SELECT id FROM changes WHERE actor = ? AND undoes = '' AND NOT synced ORDER BY seq DESC"
    )
    return [change_id for (change_id,) in graph.db.execute(query, (OWNER,))]


def editions(graph: Graph) -> dict[str, str]:
    """Every change's id, in the order of arrival, with what purges have left of it."""
    query = "SELECT id, coalesce(edition, '') FROM changes LEFT JOIN editions USING (id)"
    return dict(graph.db.execute(f"{query} ORDER BY seq"))


def next_counter(graph: Graph) -> int:
    """The logical clock for a new change: above all that this device has seen."""
    return int(graph.db.execute("SELECT coalesce(max(counter), 0) + 1 FROM changes").fetchone()[0])


def has_synced(graph: Graph) -> bool:
    """Whether any change came from another device."""
    return bool(graph.db.execute("SELECT 1 FROM stored_changes WHERE synced").fetchone())


def has_gaps(graph: Graph) -> bool:
    """Whether lines of the journal are damaged or have been deleted."""
    (changes,) = graph.db.execute("SELECT count(*) FROM stored_changes").fetchone()
    return changes < graph.version or bool(graph.index.damaged_lines())


def was_adopted(graph: Graph) -> bool:
    """Whether the store began from an existing graph file."""
    return bool(_changes(graph, "WHERE seq = 1 AND actor = ?", ADOPTER))


def has_change(graph: Graph, change_id: str) -> bool:
    return bool(_changes(graph, "WHERE id = ?", change_id))


def was_written_here(graph: Graph, kind: str, key: str) -> bool:
    """Whether the record stands, and was last set on this device."""
    query = """SELECT 1 FROM records JOIN changes USING (seq)
        WHERE kind = ? AND key = ? AND body IS NOT NULL AND NOT synced"""
    return bool(graph.db.execute(query, (kind, key)).fetchone())


def has_ingested(graph: Graph) -> bool:
    """Whether a note was ever ingested on this device, which leaves an inbox."""
    return bool(_changes(graph, "WHERE reason GLOB 'ingest *' AND NOT synced LIMIT 1"))


def last_ingest(graph: Graph) -> Change | None:
    return next(
        iter(_changes(graph, "WHERE reason GLOB 'ingest *' ORDER BY seq DESC LIMIT 1")), None
    )


def undone(graph: Graph) -> set[str]:
    """The ids of the changes that are undone now. Undoing an undo puts its change back."""
    found: set[str] = set()
    for undo in _changes(graph, "WHERE undoes > '' ORDER BY +counter DESC"):
        if undo.id not in found:
            found.update(undo.undoes.split())
    return found


def entry(graph: Graph, change: Change, undone_ids: set[str]) -> LogEntry:
    """A change as the log shows it."""
    kinds = Counter[str]()
    for table in ("records", "past"):
        query = f"SELECT kind, count(*) FROM {table} WHERE seq = ? GROUP BY kind"
        kinds.update(dict(graph.db.execute(query, (change.seq,))))
    return LogEntry(
        **vars(change), nodes=kinds[NODE], edges=kinds[EDGE], undone=change.id in undone_ids
    )


def newest_first(graph: Graph) -> Iterator[Change]:
    """A graph file that is not adopted yet has none."""
    before = 0 if graph.is_preview else graph.version + 1
    while changes := _changes(graph, "WHERE seq < ? ORDER BY seq DESC LIMIT 100", before):
        yield from changes
        before = changes[-1].seq


def log(graph: Graph, limit: int) -> list[LogEntry]:
    """The newest changes first."""
    undone_ids = undone(graph)
    return [entry(graph, change, undone_ids) for change in islice(newest_first(graph), limit)]


def with_claims(graph: Graph, since: int | None, limit: int) -> list[tuple[LogEntry, list[Node]]]:
    """The oldest first, so that whoever goes on from the last one misses none."""
    undone_ids, start = undone(graph), graph.version - limit if since is None else since
    changes = _changes(graph, "WHERE seq > ? ORDER BY seq LIMIT ?", start, limit)
    return [(entry(graph, change, undone_ids), _claims_in(graph, change)) for change in changes]


def _claims_in(graph: Graph, change: Change) -> list[Node]:
    """Those that it wrote, or whose edges it did, and that are still in the graph."""
    rows = graph.db.execute(
        f"""SELECT DISTINCT substr(key, 1, instr(key || char(9), char(9)) - 1) FROM {VERSIONS}
        WHERE seq = ? AND kind IN ('node', 'edge') AND key NOT LIKE 'source:%' LIMIT ?""",
        (change.seq, _CLAIMS_TOLD),
    )
    return [node for (node_id,) in rows if (node := graph.node(node_id))]


def of_node(graph: Graph, node_id: str) -> list[Change]:
    """The changes to a node and to the edges that leave it, oldest first."""
    return _changes(
        graph,
        f"""WHERE seq IN (SELECT seq FROM {VERSIONS} WHERE kind = 'node' AND key = ?1
            UNION SELECT seq FROM {VERSIONS}
            WHERE kind = 'edge' AND {LEAVES_NODE}) ORDER BY seq""",
        node_id,
    )


def versions_of(graph: Graph, kind: str, key: str) -> list[Json]:
    """All that a record was ever set to, the last first."""
    rows = graph.db.execute(
        f"""SELECT body FROM {VERSIONS} JOIN changes USING (seq)
        WHERE kind = ? AND key = ? AND body IS NOT NULL ORDER BY counter DESC, id DESC""",
        (kind, key),
    )
    return [json.loads(body) for (body,) in rows]


def last_version(graph: Graph, kind: str, key: str) -> Json | None:
    """A record as it was last set, though it may have been deleted since."""
    return next(iter(versions_of(graph, kind, key)), None)


def node_as_of(graph: Graph, node_id: str, seq: int) -> Node | None:
    """A node as it was last set by that change or an earlier one."""
    query = f"""SELECT body FROM {VERSIONS} WHERE kind = 'node' AND key = ? AND seq <= ?
        AND body IS NOT NULL ORDER BY seq DESC LIMIT 1"""
    row = graph.db.execute(query, (node_id, seq)).fetchone()
    return Node.from_json(json.loads(row[0])) if row else None


def verdicts_on(graph: Graph, source_id: str) -> list[Json]:
    """The standing verdicts on a source's candidates."""
    query = """SELECT body FROM records WHERE kind = 'verdict'
        AND json_extract(CAST(body AS TEXT), '$.source_id') = ?"""
    return [json.loads(body) for (body,) in graph.db.execute(query, (source_id,))]


def was_removed(graph: Graph, edge_key: str) -> bool:
    """On purpose: not by an undo, nor with the whole graph."""
    query = f"""SELECT 1 FROM records JOIN changes USING (seq) WHERE kind = 'edge' AND key = ?
        AND body IS NULL AND undoes = '' AND reason NOT IN ('{RESET}', '{SEEDED}')"""
    return bool(graph.db.execute(query, (edge_key,)).fetchone())


def every_version(graph: Graph, kind: str) -> Iterator[tuple[str, int, Json]]:
    """The key, sequence number and fields of all that was ever set of one kind."""
    query = f"SELECT key, seq, body FROM {VERSIONS} WHERE kind = ? AND body IS NOT NULL"
    return ((key, seq, json.loads(body)) for key, seq, body in graph.db.execute(query, (kind,)))


def to_undo(graph: Graph, prefix: str | None) -> Change:
    """The change with this id; without one, the owner's newest on this device that still stands."""
    undone_ids = undone(graph)
    if prefix is None or graph.is_preview:
        for change_id in recent_ids(graph):
            if change_id not in undone_ids:
                return _changes(graph, "WHERE id = ?", change_id)[0]
        raise NotFoundError(f"There is nothing to undo. `{command_line('log')}` lists the changes.")
    found = _changes(graph, "WHERE substr(id, 1, ?) = ?", max(len(prefix), MIN_PREFIX), prefix)
    if len(found) != 1:
        raise NotFoundError(
            f"{prefix!r} is not the id of a change, or fits more than one. "
            f"`{command_line('log')}` lists the ids."
        )
    if found[0].id in undone_ids:
        raise CannotUndoError(
            f"Change {prefix} is already undone. "
            f"To bring it back, find the undo in `{command_line('log')}` and undo that."
        )
    return found[0]


def continuing(reason: str, first: str | None) -> str:
    """The reason for a further part of what began with the change `first`."""
    return f"{reason}{_PART_OF}{first[:8]}" if first else reason


def parts_of(graph: Graph, change: Change) -> list[Change]:
    """The changes that stand of the ingest, verdict or adoption that has this one, oldest first."""
    own = "WHERE actor = ? AND undoes = '' AND"
    if change.actor not in (OWNER, AUTOMATIC, ADOPTER) or change.undoes:
        return [change]
    _, is_part, prefix = change.reason.rpartition(_PART_OF)
    earlier = (
        _changes(graph, f"{own} substr(id, 1, 8) = ?", change.actor, prefix) if is_part else []
    )
    first = earlier[0] if earlier else change
    others = _changes(graph, f"{own} reason GLOB ?", change.actor, continuing("*", first.id))
    undone_ids = undone(graph)
    parts = (part for part in (first, *others) if part.id not in undone_ids)
    return sorted(parts, key=lambda part: (part.counter, part.id))


def ids_after(graph: Graph, change: Change) -> set[str]:
    """Of the changes that win over this one."""
    query = "SELECT id FROM changes WHERE (counter, id) > (?, ?)"
    return {change_id for (change_id,) in graph.db.execute(query, (change.counter, change.id))}


def written_by(graph: Graph, seqs: Iterable[int]) -> list[tuple[str, str]]:
    """The kind and key of each record that these changes set or deleted."""
    query = f"SELECT kind, key FROM {VERSIONS} WHERE seq = ?"
    return sorted({name for seq in seqs for name in graph.db.execute(query, (seq,))})


def versions(graph: Graph, kind: str, key: str) -> list[Version]:
    """Every write of a record. The last is the one that stands."""
    rows = graph.db.execute(
        f"""SELECT body, changes.* FROM {VERSIONS} JOIN changes USING (seq)
        WHERE kind = ? AND key = ? ORDER BY counter, id""",
        (kind, key),
    )
    return [Version(_change(row), json.loads(body) if body else None) for body, *row in rows]


def edges_swapped(graph: Graph, seq: int) -> tuple[dict[str, Edge], dict[str, Edge]]:
    """By key: the edges that a change deleted, as they last were, and those that it set."""
    query = f"SELECT key, body FROM {VERSIONS} WHERE seq = ? AND kind = 'edge'"
    rows = graph.db.execute(query, (seq,)).fetchall()
    last = ((key, last_version(graph, EDGE, key)) for key, body in rows if not body)
    removed = {key: Edge.from_json(fields) for key, fields in last if fields}
    added = {key: Edge.from_json(json.loads(body)) for key, body in rows if body and removed}
    return removed, added


def hanging_on(graph: Graph, node_id: str) -> dict[str, Edge]:
    """The edges in view that have this node as an end or as their source, by key."""
    rows = graph.db.execute(
        """SELECT edges.key, body FROM edges
        CROSS JOIN records ON kind = 'edge' AND records.key = edges.key
        WHERE (src = ?1 OR dst = ?1 OR source_id = ?1) AND shown""",
        (node_id,),
    )
    return {key: Edge.from_json(json.loads(body)) for key, body in rows}


def every_op(graph: Graph) -> Iterator[Op]:
    """All that was ever set or deleted."""
    return map(_op, graph.db.execute(f"SELECT kind, key, body FROM {VERSIONS} AS version"))


def ops_of(graph: Graph, seq: int) -> list[Op]:
    """What one change set or deleted."""
    query = f"SELECT kind, key, body FROM {VERSIONS} WHERE seq = ?"
    return [*map(_op, graph.db.execute(query, (seq,)))]


def edges_added(graph: Graph, seq: int) -> dict[str, Edge]:
    """Those that a change brought in, by key, and not those that only moved with their note."""
    moved = {(edge.name, edge.source_id) for edge in edges_swapped(graph, seq)[0].values()}
    rows = graph.db.execute(
        f"""SELECT key, body FROM {VERSIONS} AS version
        WHERE seq = ?1 AND kind = 'edge' AND body IS NOT NULL AND (
            SELECT body FROM past WHERE kind = 'edge' AND key = version.key AND seq < ?1
            ORDER BY seq DESC LIMIT 1) IS NULL""",
        (seq,),
    )
    edges = ((key, Edge.from_json(json.loads(body))) for key, body in rows)
    return {key: edge for key, edge in edges if (edge.name, edge.source_id) not in moved}


def standing_ops(graph: Graph, seq: int) -> list[Op]:
    """What one change set or deleted, less what a later one has altered."""
    return [
        *map(_op, graph.db.execute("SELECT kind, key, body FROM records WHERE seq = ?", (seq,)))
    ]


def _op(row: Sequence[Any]) -> Op:
    kind, key, body = row
    return Op(kind, key, json.loads(body) if body else DELETED)


def arrival_order(graph: Graph) -> list[tuple[int, str, bool]]:
    """Each change's counter and id, and whether it came by sync, in the journal's order."""
    return graph.db.execute("SELECT counter, id, synced FROM changes ORDER BY seq").fetchall()


def has_synced_or_purged(graph: Graph, since: int) -> bool:
    """Whether a change after that version came by sync, or was a purge."""
    query = "SELECT 1 FROM changes WHERE seq > ? AND (synced OR reason = ?)"
    return bool(graph.db.execute(query, (since, PURGED)).fetchone())


def created_nodes(graph: Graph) -> set[str]:
    """The nodes that have a version which replaces no other."""
    rows = graph.db.execute(
        f"""SELECT key FROM {VERSIONS} AS version
        WHERE kind = 'node' AND body IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM replaced WHERE key = version.key AND seq = version.seq)"""
    )
    return {key for (key,) in rows}


def tombstones_set_here(graph: Graph) -> dict[str, int]:
    """When each was last set by a purge that is this device's to finish."""
    # A purge that is finished has lost its deletions.
    query = f"""SELECT key, max(seq) FROM {VERSIONS}
        WHERE kind = ? AND seq IN (
            SELECT seq FROM changes WHERE reason = ? AND (NOT synced OR EXISTS (
                SELECT 1 FROM records WHERE seq = changes.seq AND kind = 'node')))
        GROUP BY key"""
    return dict(graph.db.execute(query, (TOMBSTONE, PURGED)))


def rewritten_nodes(graph: Graph) -> set[str]:
    """The ids of the nodes that have an earlier version."""
    return {key for (key,) in graph.db.execute("SELECT key FROM past WHERE kind = 'node'")}


def is_rewritten(graph: Graph, node_id: str) -> bool:
    """Whether this node has an earlier version."""
    query = "SELECT 1 FROM past WHERE kind = 'node' AND key = ?"
    return bool(graph.db.execute(query, (node_id,)).fetchone())


def maybe_outdated(graph: Graph) -> list[Edge]:
    """The verified edges not known to be in their source's newest version, kept ones too."""
    rows = graph.db.execute(
        """SELECT body FROM edges JOIN nodes source ON source.id = source_id
        CROSS JOIN records ON kind = 'edge' AND records.key = edges.key
        WHERE shown AND evidence = 'verified'
        AND (version != substr(source.hash, 1, 12) OR source.until != '')"""
    )
    return [Edge.from_json(json.loads(body)) for (body,) in rows]
