"""One model's vectors, each named by the text that it stands for.

They take far longer to make than the index does, so they have a file of their own.
"""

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
                for number, listed in db.execute("SELECT number, keys FROM batches").fetchall():
                    if not gone.isdisjoint(np.frombuffer(listed, _KEY).tolist()):
                        ours = "FROM batches WHERE number = ?"
                        row = db.execute(f"SELECT keys, vectors {ours}", (number,)).fetchone()
                        keys, vectors = _unpacked(*row)
                        db.execute(f"DELETE {ours}", (number,))
                        if kept := [at for at, key in enumerate(keys.tolist()) if key not in gone]:
                            _insert(db, keys[kept], vectors[kept])

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(connect(self.path)) as db:
                db.execute(_SCHEMA)
                yield db
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"{self.path}: cannot be used ({error}). Check the free space and the "
                "permissions. If it is damaged, delete it and run `mykg index --semantic`."
            ) from error


def _insert(db: sqlite3.Connection, keys: Places, vectors: Scores) -> None:
    blobs = keys.astype(_KEY).tobytes(), vectors.astype(_NUMBER).tobytes()
    db.execute("INSERT INTO batches VALUES (NULL, ?, ?)", blobs)


def _unpacked(keys: bytes, vectors: bytes) -> tuple[Places, Scores]:
    named = np.frombuffer(keys, _KEY)
    return named, np.frombuffer(vectors, _NUMBER).reshape(len(named), -1).astype(np.float32)
