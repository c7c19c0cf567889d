"""Candidates that wait for review, and the verdicts given on them so far.

A row outlives its merge, and names the change that added it and the one that settled it.
Whether it waits then follows from the journal, so an undo needs no second write here.
"""

import json
import logging
import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from mygraph.core.candidates import DISCOVER, Candidate, Doubt
from mygraph.core.change import FORMAT
from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.core.ids import digest
from mygraph.core.records import Node, edge_name
from mygraph.core.vocabulary import ACCEPTED, STATEMENT_TYPES, TASK
from mygraph.store.disk import cannot_write, encode, with_checksum, without_checksum
from mygraph.store.index import connect, is_disk_trouble, is_sound, transaction
from mygraph.store.journal import refuse_newer
from mygraph.store.tally import Tally, Waiter, tally_of

log = logging.getLogger(__name__)

BY_AGENT = "agent:"  # starts the extractor name of what an agent has proposed

_READINGS = "CREATE TABLE readings (digest TEXT PRIMARY KEY) WITHOUT ROWID"
_SCHEMA = (
    """CREATE TABLE arrivals (source_id TEXT PRIMARY KEY, source BLOB, extractor TEXT)""",
    """CREATE TABLE candidates (key TEXT UNIQUE, source_id TEXT, extractor TEXT, body BLOB,
        verdict TEXT DEFAULT '', added_by TEXT DEFAULT '', settled_by TEXT DEFAULT '')""",
    "CREATE INDEX candidates_source ON candidates (source_id)",
    "CREATE INDEX candidates_settled ON candidates (settled_by)",
    _READINGS,
    f"PRAGMA user_version = {FORMAT}",
)
# An inbox from before there was a table of readings is taken to have had them all.
_EVERY_READING = "*"
_HAS_READINGS = "SELECT 1 FROM sqlite_master WHERE name = 'readings'"
# Settles what a note no longer says, until the change that takes in that note has an id.
_OUTDATED = "outdated"
_PROOF = re.compile(rb'"proof": \{[^{}]*\}')
_UNDONE = "(SELECT value FROM json_each(:undone))"
_WAITS = f"(settled_by = '' OR settled_by IN {_UNDONE}) AND added_by NOT IN {_UNDONE}"
# The ends of a row's first edge. A claim's leads from the claim itself.
_SRC, _DST = (f"json_extract(body || '', '$.edges[0].{end}')" for end in ("src", "dst"))


class DamagedInboxError(StoreError):
    """The file cannot be read, though the disk is sound."""


@dataclass(frozen=True)
class Arrival:
    """A source that was read, and that joins the graph with the next merge."""

    source: Node
    extractor: str


@dataclass(frozen=True)
class Readings:
    """The versions of notes whose candidates an inbox was given, by extractor."""

    digests: frozenset[str]

    def has(self, source: Node, extractor: str) -> bool:
        """Whether this version of the source was read by this extractor."""
        return _EVERY_READING in self.digests or _reading(source, extractor) in self.digests


def _reading(source: Node, extractor: str) -> str:
    return digest(source.id, source.hash, extractor)


class CandidateOutline(NamedTuple):
    """Enough of a candidate to order and list it, at a fraction of the cost of all its records."""

    key: str
    id: str
    type: str
    label: str | None  # None for a relation
    body: str  # or a derived link's rationale
    confidence: str
    is_task: bool
    source_id: str
    ends: tuple[str, str]
    needs: tuple[str, ...]
    doubts: tuple[Doubt, ...]
    version: str  # of the source, in which its first quote was found
    start: int = 0  # of that quote
    # Age does not make it matter less: a preference, or a record's choice.
    is_lasting: bool = False
    is_edited: bool = False
    has_tie: bool = False

    @property
    def is_node(self) -> bool:
        return self.label is not None

    @classmethod
    def of(cls, key: str, stored: bytes) -> Self:
        data = json.loads(stored.decode())
        node, edges = data["node"], data["edges"]
        first, sources = edges[0], [edge["source_id"] for edge in edges]
        ends = src, dst = first["src"], first["dst"]
        source_id = DISCOVER if first.get("derived") else sources[0]
        doubts = tuple(Doubt(**doubt) for doubt in data["doubts"]) if data["doubts"] else ()
        proof = first.get("proof", {})
        quote = proof.get("hash", ""), proof.get("start", 0)
        revised = bool(data["replaces"]), bool(data.get("tie"))
        if node:
            said = node["id"], node["type"], node["label"], node["body"], node["confidence"]
            is_task = TASK in node.get("tags", ())
            lasts = node["type"] == "preference" or node.get("state") == ACCEPTED
            needs = (*sources,)
            return cls(key, *said, is_task, source_id, ends, needs, doubts, *quote, lasts, *revised)
        kind, reason = first["type"], first.get("rationale", "")
        link = edge_name(src, kind, dst), kind, None, reason, first["confidence"]
        return cls(
            key, *link, False, source_id, ends, (*sources, *ends), doubts, *quote, False, *revised
        )


class InboxRow:
    """A candidate that waits. Of the thousands that may, few are ever read in full."""

    __slots__ = ("_candidate", "extractor", "outline", "stored", "verdict")

    def __init__(self, key: str, stored: bytes, extractor: str, verdict: str) -> None:
        self.stored, self.extractor, self.verdict = stored, extractor, verdict
        self.outline = CandidateOutline.of(key, stored)
        self._candidate: Candidate | None = None

    @classmethod
    def of(cls, candidate: Candidate, verdict: str = "") -> Self:
        return cls(candidate.key, encode(candidate.to_json()), "", verdict)

    def with_verdict(self, verdict: str) -> Self:
        """This row, or a copy of it if its verdict is another."""
        if verdict == self.verdict:
            return self
        row = copy(self)
        row.verdict = verdict
        return row

    @property
    def waiter(self) -> Waiter:
        it = self.outline
        needs_a_look = bool(it.doubts) or it.source_id == DISCOVER
        return Waiter(it.id, it.type, None if it.is_node else it.ends, self.extractor, needs_a_look)

    @property
    def wording(self) -> str:
        """All that is stored but the tie, which is the last field and is part of a verdict.

        Where its quotes stand is left out too, since any save of the note may move them.
        """
        return _PROOF.sub(b"", self.stored.rpartition(b'"tie": ')[0]).decode()

    @property
    def candidate(self) -> Candidate:
        self._candidate = self.read()
        return self._candidate

    @candidate.setter
    def candidate(self, new: Candidate) -> None:
        if new != self.candidate:
            self._candidate, self.stored = new, encode(new.to_json())
            self.outline = CandidateOutline.of(new.key, self.stored)

    def read(self) -> Candidate:
        """Its candidate, for one use: kept, it would be three times the size of the row."""
        return self._candidate or Candidate.from_json(json.loads(self.stored))


class Inbox:
    """The SQLite file of candidates. Each call opens it for one transaction."""

    def __init__(self, path: Path, undone: Collection[str]) -> None:
        """`undone` holds the ids of the changes that are undone now."""
        self._path = path
        self._undone = json.dumps(list(undone))

    def stage(self, batches: Iterable[tuple[Arrival, Sequence[Candidate]]]) -> None:
        """Each batch replaces what its extractor left undecided for that source."""
        with self._open() as db:
            if not db.execute(_HAS_READINGS).fetchone():
                db.execute(_READINGS)
                db.execute("INSERT INTO readings VALUES (?)", (_EVERY_READING,))
            for arrival, candidates in batches:
                reading = _reading(arrival.source, arrival.extractor)
                db.execute("INSERT OR IGNORE INTO readings VALUES (?)", (reading,))
                batch = {"source_id": arrival.source.id, "extractor": arrival.extractor}
                db.execute(
                    "INSERT OR REPLACE INTO arrivals VALUES (:source_id, :source, :extractor)",
                    {**batch, "source": with_checksum(encode(arrival.source.to_json()))},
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

    def readings(self) -> Readings:
        """Raises DamagedInboxError if a quick look shows that they cannot be relied on."""
        garbled = f"SELECT key FROM candidates WHERE {_WAITS} AND NOT json_valid(body || '')"
        if self._select("SELECT * FROM pragma_quick_check(1) WHERE quick_check != 'ok'"):
            raise self._damaged("its pages do not agree")
        if self._select(garbled):
            raise self._damaged("a row cannot be read")
        self._select(f"SELECT body FROM candidates WHERE {_WAITS}")  # for their checksums
        self._arrivals()
        self.verdicts()
        if self._select("SELECT 1") and not self._select(_HAS_READINGS):
            return Readings(frozenset([_EVERY_READING]))
        return Readings(frozenset(each for (each,) in self._select("SELECT digest FROM readings")))

    def arrivals(self) -> list[Arrival]:
        """None from a damaged inbox, since an ingest asks this before it starts a new one."""
        try:
            return self._arrivals()
        except DamagedInboxError:
            return []

    def _arrivals(self) -> list[Arrival]:
        rows = self._select("SELECT source, extractor FROM arrivals")
        with self._parsing():
            return [Arrival(Node.from_json(json.loads(source)), name) for source, name in rows]

    def waiting(self, source_ids: Collection[str] | None = None) -> list[InboxRow]:
        """The rows that wait, of these sources or of all, in the order they were added."""
        among = "" if source_ids is None else "AND source_id IN (SELECT value FROM json_each(:ids))"
        rows = self._select(
            f"""SELECT key, body, extractor, verdict FROM candidates WHERE {_WAITS} {among}
            ORDER BY rowid""",
            ids=json.dumps(list(source_ids or ())),
        )
        with self._parsing():
            return [InboxRow(*row) for row in rows]

    def touching(self, ids: Collection[str]) -> list[InboxRow]:
        """The claims that wait with these ids, and the links that wait with such an end."""
        if not ids:
            return []
        among = "IN (SELECT value FROM json_each(:ids))"
        rows = self._select(
            f"""SELECT key, body, extractor, verdict FROM candidates
            WHERE {_WAITS} AND ({_SRC} {among} OR {_DST} {among}) ORDER BY rowid""",
            ids=json.dumps(list(ids)),
        )
        with self._parsing():
            return [InboxRow(*row) for row in rows]

    def outdated_ids(self) -> set[str]:
        """Of the claims that the notes now being taken in no longer make."""
        query = f"SELECT {_SRC} FROM candidates WHERE settled_by = '{_OUTDATED}'"
        return {claim_id for (claim_id,) in self._select(query)}

    def ever_proposed(self, source_id: str) -> list[Candidate]:
        """Whether they wait or not."""
        rows = self._select("SELECT body FROM candidates WHERE source_id = :id", id=source_id)
        with self._parsing():
            return [Candidate.from_json(json.loads(body)) for (body,) in rows]

    def of_agents(self) -> list[Candidate]:
        """The waiting candidates that agents have proposed."""
        query = f"SELECT body FROM candidates WHERE extractor GLOB :by AND {_WAITS} ORDER BY rowid"
        rows = self._select(query, by=f"{BY_AGENT}*")
        with self._parsing():
            return [Candidate.from_json(json.loads(body)) for (body,) in rows]

    def outlines(self, keys: Collection[str]) -> dict[str, CandidateOutline]:
        """Of those that are here, whether they wait or not. A damaged inbox has none."""
        query = "SELECT key, body FROM candidates WHERE key IN (SELECT value FROM json_each(:keys))"
        try:
            rows = self._select(query, keys=json.dumps([*keys])) if keys else []
            with self._parsing():
                return {key: CandidateOutline.of(key, body) for key, body in rows}
        except DamagedInboxError:
            return {}

    def settled_by(self, change_id: str) -> list[InboxRow]:
        query = "SELECT key, body, extractor, verdict FROM candidates WHERE settled_by = :id"
        try:
            rows = self._select(query, id=change_id)
            with self._parsing():
                return [InboxRow(*row) for row in rows]
        except DamagedInboxError:
            return []

    def settled_with(self, key: str) -> list[CandidateOutline]:
        """What the change that settled this candidate took from the same note."""
        rows = self._select(
            """SELECT key, body FROM candidates WHERE settled_by != '' AND (settled_by, source_id)
            = (SELECT settled_by, source_id FROM candidates WHERE key = :key)""",
            key=key,
        )
        with self._parsing():
            return [CandidateOutline.of(*row) for row in rows]

    def put_back(self, change_id: str, keys: Iterable[str]) -> None:
        """Have settled candidates wait again, for as long as this change stands."""
        with self._open() as db:
            query = "UPDATE candidates SET settled_by = '', added_by = ? WHERE key = ?"
            db.executemany(query, [(change_id, key) for key in keys])

    def withdraw(self, keys: Iterable[str]) -> None:
        """Delete rows without a verdict, so that no undo brings them back."""
        with self._open() as db:
            db.executemany("DELETE FROM candidates WHERE key = ?", [(key,) for key in keys])

    def tally(self) -> Tally:
        """Commands mention this in passing, so it must be quick and must not stop them."""
        edge = ", ".join(f"'$.edges[0].{field}'" for field in ("src", "type", "dst"))
        try:
            rows = self._select(
                f"""SELECT DISTINCT json_extract(body || '', '$.node.type', {edge}, '$.doubts[0]'),
                extractor, source_id = :derived FROM candidates WHERE {_WAITS}""",
                derived=DISCOVER,
            )
        except StoreError as error:
            log.warning("%s", error)
            return Tally()
        waiters = []
        for fields, extractor, is_derived in rows:
            node_type, src, link_type, dst, doubt = json.loads(fields)
            key, ends = (src, None) if node_type else (edge_name(src, link_type, dst), (src, dst))
            waiters.append(
                Waiter(key, node_type or link_type, ends, extractor, bool(doubt or is_derived))
            )
        return tally_of(waiters)

    def count(self) -> int:
        return self.tally().total

    def places_of_statements(self) -> dict[str, list[int]]:
        """By source, where the quote of each statement that waits starts."""
        rows = self._select(
            f"""SELECT source_id,
            json_group_array(json_extract(body || '', '$.edges[0].proof.start'))
            FROM candidates WHERE {_WAITS}
            AND json_extract(body || '', '$.node.type') IN (SELECT value FROM json_each(:types))
            GROUP BY source_id""",
            types=json.dumps(STATEMENT_TYPES),
        )
        return {source_id: [at or 0 for at in json.loads(starts)] for source_id, starts in rows}

    def examine(self) -> None:
        """Read all of it, and raise if it is damaged."""
        if self._path.exists():
            with self._open(write=False) as db:
                if not is_sound(db):
                    raise self._damaged("its pages do not agree")
        self._arrivals()
        with self._parsing():
            for row in self.waiting():
                Candidate.from_json(json.loads(row.stored))

    def save(self, changed: Iterable[tuple[str, InboxRow]]) -> None:
        """Store verdicts and edits. Each row comes with the key that it had before."""
        rows = [
            {"old": key, "key": row.outline.key, "verdict": row.verdict, "undone": self._undone}
            | {"body": with_checksum(row.stored)}
            for key, row in changed
        ]
        with self._open() as db:
            db.executemany(
                f"""UPDATE OR REPLACE candidates SET key = :key, body = :body, verdict = :verdict,
                settled_by = '' WHERE key = :old AND {_WAITS}""",
                rows,
            )

    def reopen(self, rows: Sequence[InboxRow]) -> None:
        """Take the saved verdicts off these rows."""
        if rows:
            self.save((row.outline.key, row.with_verdict("")) for row in rows)

    def verdicts(self) -> dict[str, str]:
        """The verdict so far on each candidate that waits, by its key."""
        return dict(self._select(f"SELECT key, verdict FROM candidates WHERE {_WAITS}"))

    def settle(self, change_id: str, sources: Iterable[str], keys: Iterable[str]) -> None:
        """Record that a change took in these sources and decided these candidates."""
        arrived = [{"id": source_id, "change": change_id} for source_id in sources]
        with self._open() as db:
            db.executemany("DELETE FROM arrivals WHERE source_id = :id", arrived)
            for column, unset in (("added_by", ""), ("settled_by", _OUTDATED)) if change_id else ():
                db.executemany(
                    f"""UPDATE candidates SET {column} = :change
                    WHERE source_id = :id AND {column} = '{unset}'""",
                    arrived,
                )
            if change_id:
                query = "UPDATE candidates SET settled_by = ?, verdict = '' WHERE key = ?"
                db.executemany(query, [(change_id, key) for key in keys])
            else:
                db.executemany("DELETE FROM candidates WHERE key = ?", [(key,) for key in keys])

    def has_settled(self, change_ids: Sequence[str]) -> bool:
        """Whether undoing these changes would bring any candidate back."""
        query = "SELECT 1 FROM candidates WHERE settled_by IN (SELECT value FROM json_each(:ids))"
        return bool(self._select(f"{query} LIMIT 1", ids=json.dumps(change_ids)))

    def settle_anew(self, change_id: str, keys: Collection[str]) -> None:
        """Have these come back with that change, though later readings rewrote their rows."""
        if keys:
            with self._open() as db:
                db.execute(
                    f"""UPDATE candidates SET settled_by = :change
                    WHERE key IN (SELECT value FROM json_each(:keys)) AND NOT ({_WAITS})""",
                    {"change": change_id, "keys": json.dumps([*keys]), "undone": self._undone},
                )

    def keep_waiting(self, change_ids: Sequence[str], source_ids: Collection[str]) -> None:
        """These notes stay although the changes that took them in are undone. So do their rows."""
        if source_ids:
            with self._open() as db:
                db.executemany(
                    "UPDATE candidates SET added_by = '' WHERE added_by = ? AND source_id = ?",
                    [(change_id, key) for change_id in change_ids for key in source_ids],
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
            rows = db.execute(query, {"undone": self._undone, **values}).fetchall()
        with self._parsing():
            return [
                tuple(without_checksum(each) if isinstance(each, bytes) else each for each in row)
                for row in rows
            ]

    @contextmanager
    def _open(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(exist_ok=True)
            with (
                closing(_connect(self._path)) as db,
                transaction(db, "IMMEDIATE" if write else "DEFERRED"),
            ):
                (version,) = db.execute("PRAGMA user_version").fetchone()
                refuse_newer(version, self._path)
                for statement in _SCHEMA if write and not version else ():
                    db.execute(statement)
                yield db
        except (OSError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if is_disk_trouble(error):
                raise cannot_write(self._path, error) from error
            raise self._damaged(error) from error

    def _damaged(self, why: object) -> StoreError:
        return DamagedInboxError(
            f"{self._path}: the inbox is damaged ({why}). The graph is not affected. "
            f"Delete that file, and `{command_line('ingest')}` on your notes fills it again."
        )

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise self._damaged("a row cannot be read") from error


def _connect(path: Path) -> sqlite3.Connection:
    """A commit is the deletion of SQLite's journal, so the folder must be synced too."""
    with ExitStack() as stack:
        db = stack.enter_context(closing(connect(path)))
        db.execute("PRAGMA synchronous = EXTRA")
        stack.pop_all()
    return db


def _put(db: sqlite3.Connection, extractor: str, candidates: Sequence[Candidate]) -> None:
    # A verdict that is not merged yet holds, with the content that it was given on.
    db.executemany(
        """INSERT INTO candidates (key, source_id, extractor, body) VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT (key) DO UPDATE SET
        extractor = ?3, body = iif(verdict = '', ?4, body), settled_by = ''""",
        [(c.key, c.source_id, extractor, with_checksum(encode(c.to_json()))) for c in candidates],
    )
