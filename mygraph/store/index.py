"""The index: the journal replayed into SQLite. It is disposable, and rebuilt when in doubt."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

from mygraph.model.change import EDGE, NODE, Change, Op
from mygraph.model.ids import name_key
from mygraph.model.vocabulary import REMEMBERED, SOURCE, TASK, VERIFIED, strength
from mygraph.store.disk import LOCK_PATIENCE, encode
from mygraph.store.journal import Entry, Position, edition

# Raise this when any table changes, those of `search` too: old indexes are then rebuilt.
VERSION = 9

_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    "CREATE TABLE damage (line INTEGER PRIMARY KEY, offset INTEGER)",
    """CREATE TABLE changes (id TEXT UNIQUE, counter INTEGER, seq INTEGER PRIMARY KEY, time TEXT,
        actor TEXT, reason TEXT, undoes TEXT, synced INTEGER)""",
    "CREATE TABLE editions (id TEXT PRIMARY KEY, edition TEXT) WITHOUT ROWID",
    "CREATE INDEX changes_counter ON changes (counter)",
    "CREATE INDEX changes_undoes ON changes (undoes) WHERE undoes != ''",
    # Clustered in the order of the graph file, with each body ready to be written into it.
    # A deleted record has no body.
    """CREATE TABLE records (kind TEXT, key TEXT, seq INTEGER, body BLOB,
        PRIMARY KEY (kind, key)) WITHOUT ROWID""",
    "CREATE INDEX records_seq ON records (seq)",
    """CREATE TABLE past (kind TEXT, key TEXT, seq INTEGER, body BLOB,
        PRIMARY KEY (kind, key, seq)) WITHOUT ROWID""",
    "CREATE INDEX past_seq ON past (seq)",
    # The versions that had lost before they arrived, and so were never in the graph here.
    "CREATE TABLE late (kind TEXT, key TEXT, seq INTEGER, PRIMARY KEY (kind, key, seq))",
    # The changes that each version of a node replaces, and the nodes that were written in parallel.
    """CREATE TABLE replaced (key TEXT, seq INTEGER, id TEXT,
        PRIMARY KEY (key, seq, id)) WITHOUT ROWID""",
    "CREATE TABLE forks (key TEXT PRIMARY KEY) WITHOUT ROWID",
    # A claim held from `since` to `until`. For a source: its own date, and when it went missing.
    """CREATE TABLE nodes (id TEXT PRIMARY KEY, type TEXT, name TEXT, status TEXT,
        strength INTEGER, is_task INTEGER, weight INTEGER, date TEXT, path TEXT, hash TEXT,
        since TEXT, until TEXT, pinned INTEGER, bonus INTEGER) WITHOUT ROWID""",
    "CREATE INDEX nodes_pinned ON nodes (id) WHERE pinned",
    "CREATE INDEX nodes_unreviewed ON nodes (id) WHERE status = 'unreviewed'",
    "CREATE INDEX nodes_ranked ON nodes (type, is_task, weight DESC, date DESC,"
    " status, since, until, pinned)",
    "CREATE INDEX nodes_path ON nodes (path) WHERE path != ''",
    "CREATE INDEX nodes_hash ON nodes (hash) WHERE hash != ''",
    "CREATE TABLE names (name TEXT, id TEXT, PRIMARY KEY (name, id)) WITHOUT ROWID",
    "CREATE INDEX names_id ON names (id)",
    # `version` begins the hash that a quote was found in, unless it does not matter if that is old.
    """CREATE TABLE edges (key TEXT, src TEXT, dst TEXT, type TEXT, source_id TEXT,
        evidence TEXT, said TEXT, recorded TEXT, version TEXT, status TEXT, derived INTEGER,
        shown INTEGER, PRIMARY KEY (src, key)) WITHOUT ROWID""",
    "CREATE INDEX edges_dst ON edges (dst, type, shown, derived, status)",
    "CREATE INDEX edges_source ON edges (source_id)",
    "CREATE INDEX edges_unreviewed ON edges (src) WHERE status = 'unreviewed'",
    "CREATE INDEX edges_hidden ON edges (key) WHERE NOT shown",
    # When each node, or an edge of it, last changed: what `search` catches up from.
    "CREATE TABLE touched (id TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID",
    "CREATE INDEX touched_seq ON touched (seq)",
    """CREATE TABLE tallies (kind TEXT, type TEXT, evidence TEXT, n INTEGER,
        PRIMARY KEY (kind, type, evidence)) WITHOUT ROWID""",
    *(
        f"""CREATE TRIGGER tally_{number} AFTER {event} BEGIN
            INSERT INTO tallies VALUES ({row}) ON CONFLICT (kind, type, evidence)
            DO UPDATE SET n = n + excluded.n; END"""
        for number, (event, row) in enumerate(
            (
                ("INSERT ON nodes", "'node', new.type, '', 1"),
                ("DELETE ON nodes", "'node', old.type, '', -1"),
                ("INSERT ON edges", "'edge', new.type, new.evidence, new.shown"),
                ("DELETE ON edges", "'edge', old.type, old.evidence, -old.shown"),
                ("UPDATE ON edges", "'edge', new.type, new.evidence, new.shown - old.shown"),
            )
        )
    ),
)

# The day on which an edge's words were said. A note may be dated ahead, as a plan is.
SAID = "min(iif(said != '', said, iif(source.since != '', source.since, recorded)), recorded)"
# What an agent has added to an accepted claim counts for nothing until it is reviewed.
COUNTS = "(edges.status != 'unreviewed' OR nodes.status != 'accepted')"
# Importance, kept up to date here so that `context` never reads the whole graph: the node's
# confidence, two for each source that mentions it, and one for each relation that is not derived.
# What the owner asked to have remembered starts ahead. Tasks go by their date alone.
_REWEIGH = f"""
UPDATE nodes SET
    weight = (NOT is_task) * (strength + bonus
        + 2 * (SELECT count(DISTINCT dst) FROM edges
               WHERE src = :id AND type = 'MENTIONED_IN' AND shown AND {COUNTS})
        + (SELECT count(*) FROM edges WHERE src = :id
           AND type NOT IN ('MENTIONED_IN', 'MADE_AT') AND shown AND NOT derived AND {COUNTS})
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


@contextmanager
def transaction(db: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


def place_key(path: str, part: str) -> str:
    return f"{path}\n{part}" if part else path


def connect(path: Path | None) -> sqlite3.Connection:
    # No write-ahead log: with one, even a reader needs to write, and a full disk would stop it.
    # A server lends a connection to its threads, one at a time.
    return sqlite3.connect(
        path or ":memory:", timeout=LOCK_PATIENCE, isolation_level=None, check_same_thread=False
    )


def _identity(path: Path | None) -> int | None:
    try:
        return path.stat().st_ino if path else None
    except FileNotFoundError:
        return None


class Index:
    def __init__(self, path: Path | None) -> None:
        """Without a `path` the index lives in memory."""
        self.path = path
        self.db = connect(path)
        self._identity = _identity(path)

    def is_replaced(self) -> bool:
        """Whether another process has discarded the file that this has open."""
        return _identity(self.path) != self._identity

    def position(self) -> Position | None:
        """None if this index is empty, or was made by another version."""
        if self.db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            return None
        return Position(*json.loads(self.get("position") or "[]"))

    def get(self, key: str) -> str:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return row[0] if row else ""

    def put(self, key: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def damaged_lines(self) -> dict[int, int]:
        """The offset of each journal line that could not be read, by its number."""
        return dict(self.db.execute("SELECT line, offset FROM damage"))

    def clear(self) -> None:
        db = self.db
        # Large pages keep whole records out of overflow pages, which halves a full scan.
        db.execute("PRAGMA page_size = 16384")
        with transaction(db):
            # Virtual tables first: dropping one drops the tables that back it.
            tables = """SELECT name FROM sqlite_master WHERE type = 'table'
                AND name != 'sqlite_sequence' ORDER BY rootpage"""
            for (name,) in db.execute(tables).fetchall():
                db.execute(f'DROP TABLE IF EXISTS "{name}"')
            for statement in _SCHEMA:
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {VERSION}")

    def replay(self, entries: Iterator[Entry]) -> None:
        self.db.execute("PRAGMA cache_size = -65536")
        with transaction(self.db):
            for entry in entries:
                if entry.change:
                    self._apply(entry.change, entry.ops)
                elif entry.damage:
                    self.db.execute("INSERT INTO damage VALUES (?, ?)", entry.damage)
                self.put("position", json.dumps(astuple(entry.after)))

    def _apply(self, change: Change, ops: Sequence[Op]) -> None:
        db = self.db
        if db.execute("SELECT 1 FROM changes WHERE id = ?", (change.id,)).fetchone():
            return
        # Lines joined from two copies of a store repeat sequence numbers.
        (last,) = db.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()
        seq = max(change.seq, last + 1)
        db.execute(
            """INSERT INTO changes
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
            self._set(op, change, seq, touched)
        # A source that comes or goes without its mentions, as when two devices meet, alters claims
        # whose records are as they were. The tables that go by those records start again.
        if any(db.execute(_OLDER_MENTION, (key, seq)).fetchone() for key in sources):
            db.execute("DELETE FROM meta WHERE key IN ('entities', 'topic')")
        ids = [{"id": node_id, "seq": seq} for node_id in sorted(touched)]
        db.executemany(_REWEIGH, ids)
        db.executemany("INSERT OR REPLACE INTO touched VALUES (:id, :seq)", ids)

    def _set(self, op: Op, change: Change, seq: int, touched: set[str]) -> None:
        db, name = self.db, (op.kind, op.key)
        body = None if op.deletes else encode(op.fields)
        held = db.execute(
            """SELECT counter, id, seq, body FROM records JOIN changes USING (seq)
            WHERE kind = ? AND key = ?""",
            name,
        ).fetchone()
        if op.kind == NODE:
            for earlier in op.replaces:
                db.execute(
                    "INSERT OR IGNORE INTO replaced VALUES (?, ?, ?)", (op.key, seq, earlier)
                )
            if held and held[1] not in op.replaces:
                db.execute("INSERT OR IGNORE INTO forks VALUES (?)", (op.key,))
        if held:
            loses = (change.counter, change.id) < held[:2]
            loser = (seq, body) if loses else held[2:]
            db.execute("INSERT OR REPLACE INTO past VALUES (?, ?, ?, ?)", (*name, *loser))
            if loses:
                db.execute("INSERT OR IGNORE INTO late VALUES (?, ?, ?)", (*name, seq))
                return
        db.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", (*name, seq, body))
        old = held[3] if held else None
        if op.kind == NODE:
            self._set_node(op, existed=old is not None, touched=touched)
        elif op.kind == EDGE:
            self._set_edge(op, old, touched)

    def _set_node(self, op: Op, existed: bool, touched: set[str]) -> None:
        db, node = self.db, op.fields
        touched.add(op.key)
        if existed:
            db.execute("DELETE FROM nodes WHERE id = ?", (op.key,))
            db.execute("DELETE FROM names WHERE id = ?", (op.key,))
        if not op.deletes:
            names = [name_key(name) for name in (node["label"], *node.get("aliases", ()))]
            db.execute(
                "INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(op.key, node["type"], names[0], node["status"], strength(node["confidence"])),
                    node["type"] == "goal" and TASK in node.get("tags", ()),
                    node.get("date") or node["created_at"],
                    place_key(node.get("path", ""), node.get("part", "")),
                    node.get("hash", ""),
                    node.get("date", "")[:10],
                    node.get("ended_at") or node.get("missing_since", ""),
                    node.get("pinned", False),
                    4 * (REMEMBERED in node.get("tags", ())),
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

    def _set_edge(self, op: Op, old: bytes | None, touched: set[str]) -> None:
        if old:
            was = json.loads(old)
            touched.update((was["src"], was["dst"]))
            self.db.execute("DELETE FROM edges WHERE src = ? AND key = ?", (was["src"], op.key))
        if not op.deletes:
            touched.update((op.fields["src"], op.fields["dst"]))
            edge, proof = op.fields, op.fields.get("proof") or {}
            can_drift = edge["evidence"] == VERIFIED and not (
                edge.get("derived") or edge.get("kept")
            )
            days = {"said": str(proof.get("time", ""))[:10], "recorded": edge["created_at"][:10]}
            version = proof.get("hash", "")[:12] * can_drift
            self.db.execute(
                f"""INSERT INTO edges VALUES (:key, :src, :dst, :type, :source_id, :evidence,
                :said, :recorded, :version, :status, :derived,
                {_HAS_ENDS.format(":src", ":dst")})""",
                {"derived": False, **edge, **days, "version": version, "key": op.key},
            )
