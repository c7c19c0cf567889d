"""One model's vectors, each named by the text that it stands for.

They take far longer to make than the index does, so they have a file of their own.
"""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from mygraph.errors import StoreError
from mygraph.search.corpus import Places, Scores
from mygraph.store.index import connect, transaction

_SCHEMA = """CREATE TABLE IF NOT EXISTS batches (
    number INTEGER PRIMARY KEY AUTOINCREMENT, keys BLOB, vectors BLOB)"""
_KEY, _NUMBER = np.dtype("<i8"), np.dtype("<f2")


class Vectors:
    def __init__(self, path: Path) -> None:
        self.path = path

    def add(self, keys: Places, vectors: Scores) -> None:
        with self._open() as db:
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
                rows = db.execute(query, (after,)).fetchall()
            if not rows:
                return
            for after, keys, vectors in rows:
                yield after, *_unpacked(keys, vectors)

    def keep_only(self, wanted: Places) -> None:
        """Erase the others from the disk: much of a text can be read back from its vector."""
        with self._open() as db:
            db.execute("PRAGMA secure_delete = ON")
            gone = set(np.setdiff1d(self.keys(), wanted).tolist())
            with transaction(db):
                _renew(db)
                for number, listed in db.execute("SELECT number, keys FROM batches").fetchall():
                    if not gone.isdisjoint(np.frombuffer(listed, _KEY).tolist()):
                        ours = "FROM batches WHERE number = ?"
                        row = db.execute(f"SELECT keys, vectors {ours}", (number,)).fetchone()
                        keys, vectors = _unpacked(*row)
                        db.execute(f"DELETE {ours}", (number,))
                        if kept := [at for at, key in enumerate(keys.tolist()) if key not in gone]:
                            _insert(db, keys[kept], vectors[kept])

    def discard_if_damaged(self) -> bool:
        try:
            with closing(connect(self.path)) as db:
                is_whole = db.execute("PRAGMA quick_check").fetchone()[0] == "ok"
        except sqlite3.OperationalError:
            return False  # The disk is at fault, or another process has the file.
        except sqlite3.DatabaseError:
            is_whole = False
        if not is_whole:
            self.path.unlink()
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
                "permissions, and run `mykg index --semantic`."
            ) from error


def _generation(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _renew(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA user_version = {1 + secrets.randbelow(2**30)}")


def _insert(db: sqlite3.Connection, keys: Places, vectors: Scores) -> None:
    blobs = keys.astype(_KEY).tobytes(), vectors.astype(_NUMBER).tobytes()
    db.execute("INSERT INTO batches VALUES (NULL, ?, ?)", blobs)


def _unpacked(keys: bytes, vectors: bytes) -> tuple[Places, Scores]:
    named = np.frombuffer(keys, _KEY)
    return named, np.frombuffer(vectors, _NUMBER).reshape(len(named), -1).astype(np.float32)
