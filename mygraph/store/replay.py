"""What one change does to the tables of the index, the list of secrets among them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence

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
               WHERE src = :id AND type = 'MENTIONED_IN' AND shown AND {COUNTS})
        + (SELECT count(*) FROM edges WHERE src = :id
           AND type NOT IN {PROVENANCE_TYPES} AND shown AND NOT derived AND {COUNTS})
        + (SELECT count(*) FROM edges WHERE dst = :id AND shown AND NOT derived AND {COUNTS})),
    (date, since) = (
        SELECT coalesce(max(iif(said = '', source.date, said)), ''), coalesce(min({SAID}), '')
        FROM edges JOIN nodes source ON source.id = dst
        WHERE src = :id AND edges.type = 'MENTIONED_IN' AND {COUNTS})
WHERE id = :id AND type != 'source'
"""
_IS_NODE = "SELECT 1 FROM nodes WHERE id = ?"
_OLDER_MENTION = """SELECT 1 FROM edges CROSS JOIN records
    ON kind = 'edge' AND records.key = edges.key WHERE dst = ? AND seq != ?"""
_HAS_ENDS = """EXISTS (SELECT 1 FROM nodes WHERE id = {})
    AND EXISTS (SELECT 1 FROM nodes WHERE id = {})"""

_APART = "\n\0\n"  # No secret's name reaches across this.
_LONG_TEXT = 1000


def apply(db: sqlite3.Connection, change: Change, ops: Sequence[Op]) -> None:
    """Write a change into the index, unless it is there already."""
    if db.execute("SELECT 1 FROM changes WHERE id = ?", (change.id,)).fetchone():
        return
    # Lines joined from two copies of a store repeat sequence numbers.
    (last,) = db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()
    seq = max(change.seq, last + 1)
    db.execute(
        """INSERT INTO stored_changes
        VALUES (:id, :counter, :seq, :time, :actor, :reason, :undoes, :synced)""",
        {**vars(change), "seq": seq},
    )
    if left := edition(change, ops):
        db.execute("INSERT INTO editions VALUES (?, ?)", (change.id, left))
    touched: set[str] = set()
    sources = [
        op.key
        for op in ops
        if op.kind == NODE and op.key.startswith(f"{SOURCE}:")
        if op.deletes == bool(db.execute(_IS_NODE, (op.key,)).fetchone())
    ]
    for op in sorted(ops, key=lambda op: (op.kind != NODE, op.kind, op.key)):
        _set(db, op, change, seq, touched)
    # A source that comes or goes without its mentions, as when two devices meet, alters claims
    # whose records are as they were. The tables that go by those records start again.
    if any(db.execute(_OLDER_MENTION, (key, seq)).fetchone() for key in sources):
        db.execute("DELETE FROM meta WHERE key IN ('entities', 'topic')")
    ids = [{"id": node_id, "seq": seq} for node_id in sorted(touched)]
    db.executemany(_REWEIGH, ids)
    db.executemany("INSERT OR REPLACE INTO touched VALUES (:id, :seq)", ids)


def _set(db: sqlite3.Connection, op: Op, change: Change, seq: int, touched: set[str]) -> None:
    name = (op.kind, op.key)
    body = None if op.deletes else encode(op.fields)
    held = db.execute(
        """SELECT counter, id, seq, body FROM records JOIN changes USING (seq)
        WHERE kind = ? AND key = ?""",
        name,
    ).fetchone()
    if op.kind == NODE:
        for earlier in op.replaces:
            db.execute("INSERT OR IGNORE INTO replaced VALUES (?, ?, ?)", (op.key, seq, earlier))
        if held and held[1] not in op.replaces:
            db.execute("INSERT OR IGNORE INTO forks VALUES (?)", (op.key,))
    if held:
        loses = (change.counter, change.id) < held[:2]
        loser = (seq, body) if loses else held[2:]
        db.execute("INSERT OR REPLACE INTO stored_past VALUES (?, ?, ?, ?)", (*name, *loser))
        if loses:
            db.execute("INSERT OR IGNORE INTO late VALUES (?, ?, ?)", (*name, seq))
            return
    db.execute("INSERT OR REPLACE INTO stored_records VALUES (?, ?, ?, ?)", (*name, seq, body))
    old = held[3] if held else None
    if op.kind == NODE:
        _set_node(db, op, existed=old is not None, touched=touched)
    elif op.kind == EDGE:
        _set_edge(db, op, old, touched)


def _set_node(db: sqlite3.Connection, op: Op, existed: bool, touched: set[str]) -> None:
    node = op.fields
    touched.add(op.key)
    if existed:
        db.execute("DELETE FROM nodes WHERE id = ?", (op.key,))
        db.execute("DELETE FROM names WHERE id = ?", (op.key,))
    if not op.deletes:
        names = [name_key(name) for name in (node["label"], *node.get("aliases", ()))]
        is_task = node["type"] == "goal" and TASK in node.get("tags", ())
        # The day on which a note was read says nothing of when it was written.
        is_note = node.get("hash") and node.get("path")
        db.execute(
            "INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(op.key, node["type"], names[0], node["status"], strength(node["confidence"])),
                is_task,
                node.get("date") or ("" if is_note else node["created_at"]),
                place_key(node.get("path", ""), node.get("part", "")),
                node.get("hash", ""),
                node.get("date", "")[:10],
                node.get("ended_at") or node.get("missing_since", ""),
                node.get("pinned", False),
                4 * (REMEMBERED in node.get("tags", ())),
                is_task and node.get("state") == DONE,
            ),
        )
        db.executemany(
            "INSERT OR IGNORE INTO names VALUES (?, ?)", [(name, op.key) for name in names]
        )
    if existed == op.deletes:
        # An edge with a missing end is hidden, and comes back with it.
        near = "src = ?1 OR dst = ?1"
        for ends in db.execute(f"SELECT src, dst FROM edges WHERE {near}", (op.key,)):
            touched.update(ends)
        has_ends = _HAS_ENDS.format("src", "dst")
        db.execute(f"UPDATE edges SET shown = {has_ends} WHERE {near}", (op.key,))


def _set_edge(db: sqlite3.Connection, op: Op, old: bytes | None, touched: set[str]) -> None:
    if old:
        was = json.loads(old)
        touched.update((was["src"], was["dst"]))
        db.execute("DELETE FROM edges WHERE src = ? AND key = ?", (was["src"], op.key))
    if not op.deletes:
        touched.update((op.fields["src"], op.fields["dst"]))
        edge, proof = op.fields, op.fields.get("proof") or {}
        can_drift = edge["evidence"] == VERIFIED and not (edge.get("derived") or edge.get("kept"))
        days = {"said": str(proof.get("time", ""))[:10], "recorded": edge["created_at"][:10]}
        version = proof.get("hash", "")[:12] if can_drift else ""
        db.execute(
            f"""INSERT INTO edges VALUES (:key, :src, :dst, :type, :source_id, :evidence,
            :said, :recorded, :version, :status, :derived,
            {_HAS_ENDS.format(":src", ":dst")})""",
            {"derived": False, **edge, **days, "version": version, "key": op.key},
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
    for op in (op for op in ops if not op.deletes):
        if op.kind == NODE:
            yield _of_node(op.fields)
            if copy := copies.load(op.fields.get("hash", "")):
                yield op.key, copy.text
        elif op.kind == EDGE and not copies.has(op.fields.get("proof", {}).get("hash", "")):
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
