"""The index: the journal replayed into SQLite. It is disposable, and rebuilt when in doubt."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

from mygraph.store.disk import LOCK_PATIENCE
from mygraph.store.journal import Entry, Position
from mygraph.store.replay import apply
from mygraph.store.schema import SCHEMA, VERSION

_DISK_TROUBLE = ("FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "BUSY")


@contextmanager
def transaction(db: sqlite3.Connection, mode: str = "IMMEDIATE") -> Iterator[None]:
    db.execute(f"BEGIN {mode}")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


def is_disk_trouble(error: BaseException) -> bool:
    """Whether the disk cannot take a database now, as against the database being damaged."""
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, OSError) or any(word in name for word in _DISK_TROUBLE)


def is_sound(db: sqlite3.Connection) -> bool:
    """Its pages and indexes agree. SQLite keeps no checksums, so a value may still be wrong."""
    try:
        return bool(db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except (sqlite3.DatabaseError, ValueError):
        return False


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
            for statement in SCHEMA:
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {VERSION}")

    def replay(self, entries: Iterator[Entry]) -> None:
        self.db.execute("PRAGMA cache_size = -65536")
        with transaction(self.db):
            for entry in entries:
                if entry.change:
                    apply(self.db, entry.change, entry.ops)
                elif entry.damage:
                    self.db.execute("INSERT INTO damage VALUES (?, ?)", entry.damage)
                self.put("position", json.dumps(astuple(entry.after)))
