"""What one change does to the tables of the index, the list of secrets among them."""

import json
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import starmap
from typing import NamedTuple

from mygraph.core.change import EDGE, NODE, PROPOSAL, Change, Op
from mygraph.core.ids import name_key
from mygraph.core.printing import mask_from_now_on, named_secrets
from mygraph.core.records import Json
from mygraph.core.redaction import secrets_in
from mygraph.core.vocabulary import (
    ASSERTED,
    DONE,
    PROVENANCE_TYPES,
    REMEMBERED,
    SOURCE,
    TASK,
    VERIFIED,
    strength,
)
from mygraph.store import bulk
from mygraph.store.copies import Copies
from mygraph.store.disk import encode
from mygraph.store.journal import edition
from mygraph.store.schema import COUNTS, SAID, place_key

# Importance, kept up to date here so that `context` never reads the whole graph: the node's
# confidence, two for each source that mentions it, and one for each relation that is not derived.
# What the owner asked to have remembered starts ahead. Tasks go by their date alone.
_REWEIGH = f"""
UPDATE nodes SET
    weight = (NOT is_task) * (strength + bonus
        + 2 * (SELECT count(DISTINCT dst) FROM edges
               WHERE src = nodes.id AND type = 'MENTIONED_IN' AND shown AND {COUNTS})
        + (SELECT count(*) FROM edges WHERE src = nodes.id
           AND type NOT IN {PROVENANCE_TYPES} AND shown AND NOT derived AND {COUNTS})
        + (SELECT count(*) FROM edges WHERE dst = nodes.id AND shown AND NOT derived AND {COUNTS})),
    (date, since) = (
        SELECT coalesce(max(iif(said = '', source.date, said)), ''), coalesce(min({SAID}), '')
        FROM edges JOIN nodes source ON source.id = dst AND source.type = 'source'
        WHERE src = nodes.id AND edges.type = 'MENTIONED_IN' AND {COUNTS})
WHERE id IN (SELECT id FROM touched WHERE seq > ?) AND type != 'source'
"""
_OLDER_MENTION = """SELECT 1 FROM edges CROSS JOIN records
    ON kind = 'edge' AND records.key = edges.key WHERE dst = ? AND seq != ?"""
_HAS_ENDS = """EXISTS (SELECT 1 FROM nodes WHERE id = {})
    AND EXISTS (SELECT 1 FROM nodes WHERE id = {})"""

_APART = "\n\0\n"  # No secret's name reaches across this.
_LONG_TEXT = 1000


class _Write(NamedTuple):
    """An operation that wins, with the record's body before and after it."""

    op: Op
    old: bytes | None
    new: bytes | None


def last_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()[0])


def apply(db: sqlite3.Connection, change: Change, ops: Sequence[Op]) -> None:
    """Write a change into the index, unless it is there already. `reweigh` must follow."""
    if db.execute("SELECT 1 FROM changes WHERE id = ?", (change.id,)).fetchone():
        return
    # Lines joined from two copies of a store repeat sequence numbers.
    change = replace(change, seq=max(change.seq, last_seq(db) + 1))
    db.execute(
        """INSERT INTO stored_changes
        VALUES (:id, :counter, :seq, :time, :actor, :reason, :undoes, :synced)""",
        vars(change),
    )
    if left := edition(change, ops):
        db.execute("INSERT INTO editions VALUES (?, ?)", (change.id, left))
    writes = _set_records(db, change, ops)
    nodes, edges = ([each for each in writes if each.op.kind == kind] for kind in (NODE, EDGE))
    touched = _set_nodes(db, nodes) | _set_edges(db, edges)
    _add_to_sum(db, NODE, nodes)
    _add_to_sum(db, EDGE, edges)
    # A source that comes or goes without its mentions, as when two devices meet, alters claims
    # whose records are as they were. The tables that go by those records start again.
    sources = (key for key in _coming_or_going(nodes) if key.startswith(f"{SOURCE}:"))
    if any(db.execute(_OLDER_MENTION, (key, change.seq)).fetchone() for key in sources):
        db.execute("DELETE FROM meta WHERE key IN ('entities', 'topic')")
    rows = ((node_id, change.seq) for node_id in sorted(touched))
    bulk.insert(db, "INSERT OR REPLACE INTO touched VALUES {}", rows)


def reweigh(db: sqlite3.Connection, since: int) -> None:
    """Once for all the changes after that one, so that a hub's edges are counted once."""
    db.execute(_REWEIGH, (since,))


def _set_records(db: sqlite3.Connection, change: Change, ops: Sequence[Op]) -> list[_Write]:
    named, seq = {(op.kind, op.key): op for op in ops}, change.seq
    names = sorted(named)
    standing, writes = bulk.standing(db, names), []
    for name in names:
        op, held = named[name], standing.get(name)
        body = None if op.deletes else encode(op.fields)
        if op.kind == NODE:
            for earlier in op.replaces:
                db.execute(
                    "INSERT OR IGNORE INTO replaced VALUES (?, ?, ?)", (op.key, seq, earlier)
                )
            if held and held.change not in op.replaces:
                db.execute("INSERT OR IGNORE INTO forks VALUES (?)", (op.key,))
        if held:
            loses = (change.counter, change.id) < (held.counter, held.change)
            loser = (seq, body) if loses else (held.seq, held.body)
            db.execute("INSERT OR REPLACE INTO stored_past VALUES (?, ?, ?, ?)", (*name, *loser))
            if loses:
                db.execute("INSERT OR IGNORE INTO late VALUES (?, ?, ?)", (*name, seq))
                continue
        writes.append(_Write(op, held.body if held else None, body))
    rows = ((op.kind, op.key, seq, new) for op, _, new in writes)
    bulk.insert(db, "INSERT OR REPLACE INTO stored_records VALUES {}", rows)
    return writes


def _add_to_sum(db: sqlite3.Connection, kind: str, writes: Sequence[_Write]) -> None:
    """Of the checksums of the graph file's lines, which are as `schema.LINE` has them."""
    total = 0
    for op, old, new in writes:
        start = zlib.crc32(b"%b: " % encode(op.key)) if kind == NODE else 0
        total += (zlib.crc32(new, start) if new else 0) - (zlib.crc32(old, start) if old else 0)
    db.execute("UPDATE sums SET total = total + ? WHERE kind = ?", (total, kind))


def _coming_or_going(nodes: Sequence[_Write]) -> list[str]:
    return [op.key for op, old, new in nodes if bool(old) != bool(new)]


def _set_nodes(db: sqlite3.Connection, writes: Sequence[_Write]) -> set[str]:
    """Returns the ids of the nodes that this touches."""
    touched = {op.key for op, _, _ in writes}
    for table in ("nodes", "names"):
        existed = (op.key for op, old, _ in writes if old)
        bulk.for_keys(db, f"DELETE FROM {table} WHERE id IN ({{}})", existed)
    nodes = [op.fields for op, _, new in writes if new]
    bulk.insert(db, "INSERT INTO nodes VALUES {}", map(_node_row, nodes))
    names = (
        (name_key(name), node["id"])
        for node in nodes
        for name in (node["label"], *node.get("aliases", ()))
    )
    bulk.insert(db, "INSERT OR IGNORE INTO names VALUES {}", names)
    # An edge with a missing end is hidden, and comes back with it.
    ids, has_ends = _coming_or_going(writes), _HAS_ENDS.format("src", "dst")
    for near in ("src IN ({})", "dst IN ({})"):
        touched.update(*bulk.for_keys(db, f"SELECT src, dst FROM edges WHERE {near}", ids))
        bulk.for_keys(db, f"UPDATE edges SET shown = {has_ends} WHERE {near}", ids)
    # A claim has its dates from its sources.
    redated = (op.key for op, old, new in writes if old and new and _dates(old) != _dates(new))
    mentions = "SELECT src FROM edges WHERE type = 'MENTIONED_IN' AND dst IN ({})"
    return touched.union(*bulk.for_keys(db, mentions, redated))


def _dates(body: bytes) -> tuple[str, ...]:
    node = json.loads(body)
    return node["type"], node.get("date", ""), _since(node)


def _since(node: Json) -> str:
    # The day on which a note was read says nothing of when it was written.
    is_note = node.get("hash") and node.get("path")
    return str(node.get("date") or ("" if is_note else node["created_at"]))


def _node_row(node: Json) -> tuple[object, ...]:
    is_task = node["type"] == "goal" and TASK in node.get("tags", ())
    return (
        node["id"],
        node["type"],
        name_key(node["label"]),
        node["status"],
        strength(node["confidence"]),
        is_task,
        0,  # its weight
        _since(node),
        place_key(node.get("path", ""), node.get("part", "")),
        node.get("hash", ""),
        node.get("date", "")[:10],
        node.get("ended_at") or node.get("missing_since", ""),
        node.get("pinned", False),
        4 * (REMEMBERED in node.get("tags", ())),
        is_task and node.get("state") == DONE,
    )


def _set_edges(db: sqlite3.Connection, writes: Sequence[_Write]) -> set[str]:
    """Returns the ids of the nodes that this touches."""
    before = {op.key: json.loads(old) for op, old, _ in writes if old}
    after = {op.key: op.fields for op, _, new in writes if new}
    gone = ((edge["src"], key) for key, edge in before.items())
    db.executemany("DELETE FROM edges WHERE src = ? AND key = ?", gone)
    has_ends = _HAS_ENDS.format("column2", "column3")
    statement = f"INSERT INTO edges SELECT *, {has_ends} FROM (VALUES {{}})"
    bulk.insert(db, statement, starmap(_edge_row, after.items()))
    return {edge[end] for edge in (*before.values(), *after.values()) for end in ("src", "dst")}


def _edge_row(key: str, edge: Json) -> tuple[object, ...]:
    proof = edge.get("proof") or {}
    can_drift = edge["evidence"] == VERIFIED and not (edge.get("derived") or edge.get("kept"))
    return (
        key,
        edge["src"],
        edge["dst"],
        edge["type"],
        edge["source_id"],
        edge["evidence"],
        str(proof.get("time", ""))[:10],
        edge["created_at"][:10],
        proof.get("hash", "")[:12] if can_drift else "",
        edge["status"],
        edge.get("derived", False),
    )


def record_secrets(db: sqlite3.Connection, ops: Sequence[Op], copies: Copies) -> None:
    """List those of one change, each with the source or claim whose purge would erase it."""
    texts = [*_texts(ops, copies)]
    # Labels are quicker to clear all together. Notes are not: one "password" slows the whole.
    if not secrets_in(_APART.join(text for _, text in texts if len(text) < _LONG_TEXT)):
        texts = [(holder, text) for holder, text in texts if len(text) >= _LONG_TEXT]
    rows = ((*secret, holder) for holder, text in texts for secret in named_secrets(text))
    db.executemany("INSERT OR IGNORE INTO secrets VALUES (?, ?, ?)", rows)


def mask_secrets(db: sqlite3.Connection) -> None:
    """Have the listed secrets masked in all that this process puts out."""
    mask_from_now_on(db.execute("SELECT name, value FROM secrets"))


def secret_holders(db: sqlite3.Connection) -> list[str]:
    """The ids to purge. A claim is among them only if no source accounts for its secret."""
    by_value = defaultdict(set)
    for value, holder in db.execute("SELECT value, holder FROM secrets"):
        by_value[value].add(holder)
    found: set[str] = set()
    for holders in by_value.values():
        found |= {key for key in holders if key.startswith("source:")} or holders
    return sorted(found)


def _texts(ops: Sequence[Op], copies: Copies) -> Iterator[tuple[str, str]]:
    has_copy = cache(copies.has)
    for op in (op for op in ops if not op.deletes):
        if op.kind == NODE:
            yield _of_node(op.fields)
            if copy := copies.load(op.fields.get("hash", "")):
                yield op.key, copy.text
        elif op.kind == EDGE and not has_copy(op.fields.get("proof", {}).get("hash", "")):
            yield _of_edge(op.fields)
        elif op.kind == PROPOSAL:
            yield from map(_of_node, op.fields["nodes"])
            yield from map(_of_edge, op.fields["edges"])
            for key, wording in op.fields["edits"].items():
                yield _of_node({**wording, "id": key})


def _of_node(node: Json) -> tuple[str, str]:
    texts = (node.get("label", ""), node.get("body", ""), *node.get("aliases", ()))
    return node["id"], _APART.join(texts)


def _of_edge(edge: Json) -> tuple[str, str]:
    source = "" if edge.get("evidence") == ASSERTED else edge.get("source_id")
    return source or edge["src"], edge.get("excerpt", "")
