"""The index: the journal replayed into SQLite. It is disposable, and rebuilt when in doubt.

SQLite keeps no checksums, so three checks stand between a damaged file and an answer:

- The seal (`seal.py`) shows at once that another program has written to the file.
- A small file is compared whole with a checksum in the seal, which shows the disk's faults too.
- In a file of any size, records and passages are checked as they are read (`schema.checked`).
"""

import json
import math
import os
import secrets
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path
from typing import NoReturn

from mygraph.core.errors import MykgError
from mygraph.store.copies import Copies
from mygraph.store.disk import LOCK_PATIENCE, remove
from mygraph.store.journal import JournalLine, Position
from mygraph.store.replay import apply, last_seq, record_secrets, reweigh, secret_holders
from mygraph.store.schema import SCHEMA, VERSION
from mygraph.store.seal import Seal, lock_of, read_seal, state_of, write_seal

# A file up to this size is read whole, at most once in this many seconds unless it changes.
_SMALL_BYTES = 16 * 2**20
_CHECK_INTERVAL = 1.0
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


def damaged() -> NoReturn:
    """Have the reader build the index again, and ask again."""
    raise sqlite3.DatabaseError("it is not as mykg wrote it")


@cache
def _require_features() -> None:
    """Otherwise a statement that this SQLite cannot run would be taken for a damaged file."""
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = trigram)")
            db.execute("SELECT json_quote(1)")
    except sqlite3.OperationalError as error:
        raise MykgError(
            f"mykg needs SQLite 3.34 or later, with FTS5 and JSON. This Python has "
            f"{sqlite3.sqlite_version} ({error}). Install mykg with another Python, such as "
            "one from python.org or `uv python install`."
        ) from error


def connect(path: Path | None) -> sqlite3.Connection:
    _require_features()
    # No write-ahead log: with one, even a reader needs to write, and a full disk would stop it.
    # A server lends a connection to its threads, one at a time.
    db = sqlite3.connect(
        path or ":memory:", timeout=LOCK_PATIENCE, isolation_level=None, check_same_thread=False
    )
    db.execute("PRAGMA fullfsync = ON")  # Without it, macOS leaves a commit in the drive's cache.
    return db


def empty_database(path: Path) -> None:
    """Cut it to nothing, in place: Windows cannot delete a file that another process has open."""
    with ExitStack() as stack:
        # Wait for those who are reading it. Nobody is, if it is too damaged to be locked.
        with suppress(sqlite3.DatabaseError):
            stack.enter_context(closing(connect(path))).execute("BEGIN EXCLUSIVE")
        os.truncate(path, 0)
    remove(path.with_name(f"{path.name}-journal"))


def discard(path: Path) -> None:
    """Empty an index. Whoever has it open sees the new generation, and opens it again."""
    with lock_of(path).held():
        generation = secrets.token_hex(8)
        write_seal(path, Seal(generation))
        empty_database(path)
        write_seal(path, Seal(generation, state_of(path)))


def _identity(path: Path | None) -> tuple[int, str] | None:
    try:
        return (path.stat().st_ino, read_seal(path).generation) if path else None
    except FileNotFoundError:
        return None


class Index:
    def __init__(self, path: Path | None) -> None:
        """Without a `path` the index lives in memory."""
        self.path = path
        self._lock = lock_of(path) if path else None
        self._is_writing = False
        self._open()

    def _open(self) -> None:
        self.db = connect(self.path)
        self.db.execute("PRAGMA trusted_schema = ON")  # The schema calls these two.
        self.db.create_function("crc32", 1, zlib.crc32, deterministic=True)
        self.db.create_function("damaged", 0, damaged)
        self._identity = _identity(self.path)
        self._checked_at, self._checked = -math.inf, ("", "")

    def close(self) -> None:
        self._complete_seal()
        self.db.close()

    def is_replaced(self) -> bool:
        """Whether another process has emptied or deleted the file that this has open."""
        return _identity(self.path) != self._identity

    def verify(self) -> None:
        """Raise DatabaseError unless the file is as mykg left it. Not within a transaction."""
        if not self._is_as_sealed():
            with self._locked():  # A writer may be between its commit and its seal.
                if not self._is_as_sealed():
                    damaged()
        if self._is_check_due():
            self._complete_seal()
            self._checked_at = time.monotonic()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that renews the seal. Any other write is taken for damage."""
        if self._is_writing:
            yield
            return
        # Two readers that both turned their read into a write would deadlock.
        was_reading = self.db.in_transaction
        self.db.commit()
        self.db.execute("PRAGMA cache_size = -65536")
        with self._locked():
            if not self._is_as_sealed():
                damaged()
            self._is_writing = True
            try:
                with transaction(self.db):
                    yield
            finally:
                self._is_writing = False
                if self.path:
                    write_seal(
                        self.path, Seal(read_seal(self.path).generation, state_of(self.path))
                    )
        if was_reading:
            self.db.execute("BEGIN")

    def position(self) -> Position | None:
        """None if this index is empty, or was made by another version."""
        if self.path and not (self.path.stat().st_size and read_seal(self.path).generation):
            return None
        self.verify()
        if self.db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            return None
        return Position(*json.loads(self.get("position") or "[]"))

    def agrees_with(self, other: "Index") -> bool:
        """Whether this is sound, and its main tables hold what the other's do."""
        return is_sound(self.db) and _sum_of_rows(self.db) == _sum_of_rows(other.db)

    def secret_holders(self) -> list[str]:
        """The ids of the sources and claims whose purge would erase the stored secrets."""
        return secret_holders(self.db)

    def get(self, key: str) -> str:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return row[0] if row else ""

    def put(self, key: str, value: str) -> None:
        with self.writing():
            self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def damaged_lines(self) -> dict[int, int]:
        """The offset of each journal line that could not be read, by its number."""
        return dict(self.db.execute("SELECT line, offset FROM damage"))

    def clear(self) -> None:
        """Start again with empty tables."""
        if self.path:
            discard(self.path)
        if self.path or self.position():
            self.db.close()
            self._open()
        # Large pages keep whole records out of overflow pages, which halves a full scan.
        self.db.execute("PRAGMA page_size = 16384")
        with self.writing():
            for statement in SCHEMA:
                self.db.execute(statement)
            self.db.execute(f"PRAGMA user_version = {VERSION}")

    def replay(self, entries: Iterator[JournalLine], copies: Copies) -> None:
        with self.writing():
            since = last_seq(self.db)
            for entry in entries:
                if entry.change:
                    apply(self.db, entry.change, entry.ops)
                    record_secrets(self.db, entry.ops, copies)
                elif entry.damage:
                    self.db.execute("INSERT INTO damage VALUES (?, ?)", entry.damage)
                self.put("position", json.dumps(astuple(entry.after)))
            reweigh(self.db, since)

    def _locked(self, *, wait: bool = True) -> AbstractContextManager[None]:
        return self._lock.held(wait=wait) if self._lock else nullcontext()

    def _is_check_due(self) -> bool:
        return time.monotonic() - self._checked_at > _CHECK_INTERVAL

    def _is_as_sealed(self) -> bool:
        """A checksum outranks the file's state, so a copy of a small store needs no rebuild."""
        if not self.path:
            return True
        if self.is_replaced():
            return False
        seal = read_seal(self.path)
        if not seal.checksum:
            return seal.fits(self.path)
        found = seal.checksum, state_of(self.path)
        if found != self._checked or self._is_check_due():
            if self._checksum(self.path) != seal.checksum:
                return False
            self._checked_at, self._checked = time.monotonic(), found
        return True

    def _complete_seal(self) -> None:
        """Add the checksum, which would cost too much at every write. If not now, then later."""
        with suppress(OSError, sqlite3.DatabaseError):
            if not self.path or read_seal(self.path).checksum or not _is_small(self.path):
                return
            with self._locked(wait=False):
                seal, checksum = read_seal(self.path), self._checksum(self.path)
                if not (seal.checksum or self.is_replaced()) and seal.fits(self.path):
                    write_seal(self.path, replace(seal, checksum=checksum))
                    self._checked = checksum, seal.state

    def _checksum(self, path: Path) -> str:
        if not _is_small(path):
            return ""
        # Through SQLite: closing the file by any other means would drop this process's locks on it.
        self.db.execute("PRAGMA shrink_memory")  # Pages in the cache would hide those on the disk.
        return f"{zlib.crc32(self.db.serialize()):08x}"


def _is_small(path: Path) -> bool:
    # Python lacks `serialize` with an SQLite before 3.36. Then every file counts as large.
    return hasattr(sqlite3.Connection, "serialize") and 0 < path.stat().st_size <= _SMALL_BYTES


def _sum_of_rows(db: sqlite3.Connection) -> int:
    return sum(
        zlib.crc32(repr(row).encode())
        for table in ("changes", "records", "past", "nodes", "edges", "names")
        for row in db.execute(f"SELECT * FROM {table}")
    )
