"""One model's vectors, each named by the text that it stands for.

They take far longer to make than the index does, so they have a file of their own.
"""

import secrets
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.search.corpus import Places, Scores
from mygraph.store.index import connect, empty_database, transaction

_SCHEMA = """CREATE TABLE IF NOT EXISTS batches (
    number INTEGER PRIMARY KEY AUTOINCREMENT, keys BLOB, vectors BLOB, checksum INTEGER)"""
_KEY, _NUMBER = np.dtype("<i8"), np.dtype("<f2")

# A batch: its number, keys and vectors, then a checksum, unless an earlier release made it.
Row = tuple[Any, ...]


class Vectors:
    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, keys: Places, vectors: Scores) -> None:
        with self._open() as db, transaction(db):
            _insert(db, keys, vectors)

    def generation(self) -> int:
        """New for a new file, and after an erasure: what was read before then no longer holds."""
        with self._open() as db:
            return _generation(db)

    def keys(self) -> Places:
        with self._open() as db:
            rows = db.execute("SELECT keys FROM batches").fetchall()
        return np.frombuffer(b"".join(row[0] for row in rows), _KEY)

    def batches(self, after: int) -> Iterator[tuple[int, Places, Scores]]:
        """Each with its number. The numbers only rise."""
        query = "SELECT * FROM batches WHERE number > ? ORDER BY number LIMIT 64"
        while True:
            # A reader that kept the file open would hold up a writer.
            with self._open() as db:
                rows = [_checked(row) for row in db.execute(query, (after,))]
            if not rows:
                return
            yield from ((row[0], *_unpacked(row)) for row in rows)
            after = rows[-1][0]

    def keep_only(self, wanted: Places) -> None:
        """Erase the others from the disk: much of a text can be read back from its vector.

        A damaged batch goes whole, since it may hold any text's.
        """
        with self._open() as db:
            db.execute("PRAGMA secure_delete = ON")
            needed, ours = set(wanted.tolist()), "FROM batches WHERE number = ?"
            with transaction(db):
                _renew(db)
                for number in db.execute("SELECT number FROM batches").fetchall():
                    row = db.execute(f"SELECT * {ours}", number).fetchone()
                    listed = np.frombuffer(row[1], _KEY).tolist() if _is_intact(row) else []
                    kept = [at for at, key in enumerate(listed) if key in needed]
                    if not kept or len(kept) < len(listed):
                        db.execute(f"DELETE {ours}", number)
                        if kept:
                            keys, vectors = _unpacked(row)
                            _insert(db, keys[kept], vectors[kept])

    def discard_if_damaged(self) -> bool:
        try:
            with closing(connect(self.path)) as db:
                is_whole = db.execute("PRAGMA quick_check").fetchone()[0] == "ok"
                if is_whole and _generation(db):
                    is_whole = all(map(_is_intact, db.execute("SELECT * FROM batches")))
        except sqlite3.OperationalError:
            return False  # The disk is at fault, or another process has the file.
        except sqlite3.DatabaseError:
            is_whole = False
        if not is_whole:
            empty_database(self.path)
        return not is_whole

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(connect(self.path)) as db:
                if not _generation(db):
                    with transaction(db):
                        db.execute(_SCHEMA)
                        _renew(db)
                yield db
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"{self.path}: cannot be used ({error}). Check the free space and the "
                f"permissions, and run `{command_line('index --semantic')}`."
            ) from error


def _generation(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _renew(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA user_version = {1 + secrets.randbelow(2**30)}")


def _insert(db: sqlite3.Connection, keys: Places, vectors: Scores) -> None:
    if "checksum" not in (column[1] for column in db.execute("PRAGMA table_info(batches)")):
        db.execute("ALTER TABLE batches ADD COLUMN checksum INTEGER")
    blobs = keys.astype(_KEY).tobytes(), vectors.astype(_NUMBER).tobytes()
    db.execute("INSERT INTO batches VALUES (NULL, ?, ?, ?)", (*blobs, _checksum(*blobs)))


def _checksum(keys: bytes, vectors: bytes) -> int:
    return zlib.crc32(vectors, zlib.crc32(keys))


def _is_intact(row: Row) -> bool:
    _, keys, vectors, *checksum = row
    if not (isinstance(keys, bytes) and isinstance(vectors, bytes)):
        return False
    return checksum in ([], [None], [_checksum(keys, vectors)])


def _checked(row: Row) -> Row:
    if not _is_intact(row):
        raise sqlite3.DatabaseError("it is damaged")
    return row


def _unpacked(row: Row) -> tuple[Places, Scores]:
    named = np.frombuffer(row[1], _KEY)
    return named, np.frombuffer(row[2], _NUMBER).reshape(len(named), -1).astype(np.float32)
