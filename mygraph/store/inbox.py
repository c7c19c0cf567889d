"""Candidates that wait for review, and the verdicts given on them so far.

A row outlives its merge by a few changes, and names the one that added it and the one that settled
it. Whether it waits then follows from the journal, so an undo needs no second write here.
"""

import json
import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mygraph.errors import StoreError
from mygraph.model.candidates import Candidate
from mygraph.model.change import FORMAT
from mygraph.model.records import Node
from mygraph.store.disk import cannot_write, encode
from mygraph.store.index import connect, transaction
from mygraph.store.journal import refuse_newer

ACCEPT, REJECT = "accept", "reject"
BY_AGENT = "agent:"  # starts the extractor name of what an agent has proposed

_SCHEMA = (
    """CREATE TABLE arrivals (source_id TEXT PRIMARY KEY, source BLOB, extractor TEXT)""",
    """CREATE TABLE candidates (key TEXT UNIQUE, source_id TEXT, extractor TEXT, body BLOB,
        verdict TEXT DEFAULT '', added_by TEXT DEFAULT '', settled_by TEXT DEFAULT '')""",
    "CREATE INDEX candidates_source ON candidates (source_id)",
    "CREATE INDEX candidates_settled ON candidates (settled_by)",
    f"PRAGMA user_version = {FORMAT}",
)
# Settles what a note no longer says, until the change that takes in that note has an id.
_OUTDATED = "outdated"
_UNDONE = "(SELECT value FROM json_each(:undone))"
_WAITS = f"(settled_by = '' OR settled_by IN {_UNDONE}) AND added_by NOT IN {_UNDONE}"


@dataclass(frozen=True)
class Arrival:
    """A source that was read, and that joins the graph with the next merge."""

    source: Node
    extractor: str


@dataclass(eq=False)
class Item:
    candidate: Candidate
    extractor: str
    verdict: str = ""


class Inbox:
    def __init__(self, path: Path, undone: Collection[str]) -> None:
        """`undone` holds the ids of the changes that are undone now."""
        self._path = path
        self._undone = json.dumps(list(undone))

    def stage(self, batches: Iterable[tuple[Arrival, Sequence[Candidate]]]) -> None:
        """Each batch replaces what its extractor left undecided for that source."""
        with self._open() as db:
            for arrival, candidates in batches:
                batch = {"source_id": arrival.source.id, "extractor": arrival.extractor}
                db.execute(
                    "INSERT OR REPLACE INTO arrivals VALUES (:source_id, :source, :extractor)",
                    {**batch, "source": encode(arrival.source.to_json())},
                )
                keys = json.dumps([candidate.key for candidate in candidates])
                values = {**batch, "undone": self._undone, "keys": keys}
                ours = "source_id = :source_id"
                db.execute(f"DELETE FROM candidates WHERE {ours} AND added_by IN {_UNDONE}", values)
                db.execute(
                    f"""UPDATE candidates SET settled_by = '{_OUTDATED}'
                    WHERE {ours} AND extractor = :extractor AND verdict = '' AND {_WAITS}
                    AND key NOT IN (SELECT value FROM json_each(:keys))""",
                    values,
                )
                _put(db, arrival.extractor, candidates)

    def add(self, extractor: str, candidates: Sequence[Candidate]) -> None:
        """Stage candidates whose sources are all in the graph already."""
        with self._open() as db:
            _put(db, extractor, candidates)

    def arrivals(self) -> list[Arrival]:
        rows = self._select("SELECT source, extractor FROM arrivals")
        return [Arrival(Node.from_json(json.loads(source)), name) for source, name in rows]

    def waiting(self, source_ids: Collection[str] | None = None) -> list[Item]:
        among = "" if source_ids is None else "AND source_id IN (SELECT value FROM json_each(:ids))"
        rows = self._select(
            f"""SELECT body, extractor, verdict FROM candidates WHERE {_WAITS} {among}
            ORDER BY rowid""",
            ids=json.dumps(list(source_ids or ())),
        )
        return [Item(Candidate.from_json(json.loads(body)), *rest) for body, *rest in rows]

    def of_agents(self) -> list[Candidate]:
        query = f"SELECT body FROM candidates WHERE extractor GLOB :by AND {_WAITS} ORDER BY rowid"
        return [
            Candidate.from_json(json.loads(b)) for (b,) in self._select(query, by=f"{BY_AGENT}*")
        ]

    def withdraw(self, keys: Iterable[str]) -> None:
        with self._open() as db:
            db.executemany("DELETE FROM candidates WHERE key = ?", [(key,) for key in keys])

    def count(self) -> int:
        return sum(n for (n,) in self._select(f"SELECT count(*) FROM candidates WHERE {_WAITS}"))

    def save(self, items: Iterable[tuple[str, Item]]) -> None:
        """Store verdicts and edits. Each item comes with the key that it had before."""
        rows = [
            {"old": key, "key": item.candidate.key, "verdict": item.verdict, "undone": self._undone}
            | {"body": encode(item.candidate.to_json())}
            for key, item in items
        ]
        with self._open() as db:
            db.executemany(
                f"""UPDATE OR REPLACE candidates SET key = :key, body = :body, verdict = :verdict,
                settled_by = '' WHERE key = :old AND {_WAITS}""",
                rows,
            )

    def verdicts(self) -> dict[str, str]:
        """The verdict so far on each candidate that waits, by its key."""
        return dict(self._select(f"SELECT key, verdict FROM candidates WHERE {_WAITS}"))

    def settle(
        self, change_id: str, sources: Iterable[str], keys: Iterable[str], recent: Sequence[str]
    ) -> None:
        """Record that a change took in these sources and decided these candidates.

        Only the `recent` changes keep their rows, to put back if they are undone.
        """
        arrived = [{"id": source_id, "change": change_id} for source_id in sources]
        with self._open() as db:
            db.executemany("DELETE FROM arrivals WHERE source_id = :id", arrived)
            for column, unset in (("added_by", ""), ("settled_by", _OUTDATED)) if change_id else ():
                db.executemany(
                    f"""UPDATE candidates SET {column} = :change
                    WHERE source_id = :id AND {column} = '{unset}'""",
                    arrived,
                )
            db.executemany(
                "UPDATE candidates SET settled_by = ?, verdict = '' WHERE key = ?",
                [(change_id or "no change", key) for key in keys],
            )
            db.execute(
                f"""DELETE FROM candidates WHERE settled_by NOT IN {_UNDONE}
                AND settled_by NOT IN (SELECT value FROM json_each(:kept))""",
                {"undone": self._undone, "kept": json.dumps(["", _OUTDATED, *recent])},
            )

    def erase(self, is_doomed: Callable[[bytes], bool]) -> set[str]:
        """Remove rows for good. Returns the versions of sources that the others need."""
        if not self._path.exists():
            return set()
        needed = set()
        with self._open() as db:
            for table, column in (("arrivals", "source"), ("candidates", "body")):
                for row, body in db.execute(f"SELECT rowid, {column} FROM {table}").fetchall():
                    if is_doomed(body):
                        db.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
                    else:
                        needed.update(re.findall(r'"hash": "(\w+)"', body.decode()))
            db.commit()
            db.execute("VACUUM")  # A deleted row's bytes would stay in the file.
        return needed

    def _select(self, query: str, **values: str) -> list[tuple[Any, ...]]:
        if not self._path.exists():
            return []
        with self._open(write=False) as db:
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                return []
            return db.execute(query, {"undone": self._undone, **values}).fetchall()

    @contextmanager
    def _open(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(exist_ok=True)
            with (
                closing(connect(self._path)) as db,
                transaction(db, "IMMEDIATE" if write else "DEFERRED"),
            ):
                (version,) = db.execute("PRAGMA user_version").fetchone()
                refuse_newer(version, self._path)
                for statement in _SCHEMA if write and not version else ():
                    db.execute(statement)
                yield db
        except (OSError, sqlite3.OperationalError) as error:
            raise cannot_write(self._path, error) from error
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"{self._path}: the inbox is damaged ({error}). The graph is not affected. "
                "Move that file away, then ingest your notes with --force to fill it again."
            ) from error


def _put(db: sqlite3.Connection, extractor: str, candidates: Sequence[Candidate]) -> None:
    # A verdict that is not merged yet holds, with the content that it was given on.
    db.executemany(
        """INSERT INTO candidates (key, source_id, extractor, body) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (key) DO UPDATE SET
        extractor = ?3, body = iif(verdict = '', ?4, body), settled_by = ''""",
        [(c.key, c.source_id, extractor, encode(c.to_json())) for c in candidates],
    )
