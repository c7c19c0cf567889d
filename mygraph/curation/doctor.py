"""Check the parts of a store against each other, and mend what can be derived."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from mygraph.curation.reach import GRACE_DAYS, doomed_by, overdue
from mygraph.errors import StoreError
from mygraph.model.change import TOMBSTONE
from mygraph.model.text import counted
from mygraph.model.vocabulary import VERIFIED
from mygraph.pipeline.anchors import reread
from mygraph.search import tables
from mygraph.store import forks, graphfile, history
from mygraph.store.graph import Graph
from mygraph.store.index import Index
from mygraph.store.journal import Position
from mygraph.store.publish import look_closer, publish
from mygraph.store.store import Store

OK, REPAIRED, NOTE, PROBLEM = "ok", "repaired", "note", "problem"
_TABLES = ("changes", "records", "nodes", "edges", "names")


@dataclass(frozen=True)
class Finding:
    part: str
    state: str
    message: str


@dataclass(frozen=True)
class Diagnosis:
    paths: dict[str, Path]
    findings: list[Finding]


def doctor(store: Store, settings_file: Path) -> Diagnosis:
    layout = store.layout
    paths = {"graph": layout.graph, "store": layout.sidecar, "journal": layout.journal}
    paths |= {"sources": layout.sources, "index": layout.index, "inbox": layout.inbox}
    paths |= {"set-aside": layout.set_aside, "settings": settings_file}
    if not store.journal.size() and layout.index.exists():
        lost = "It is gone, and the history with it. Restore it from a backup; or run `mykg index`"
        return Diagnosis(
            paths, [Finding("journal", PROBLEM, f"{lost} to go on from the graph file.")]
        )
    if not store.journal.size():
        size = counted(store.read(Graph.counts).nodes, "node")
        bare = f"It has {size} and no journal. `mykg index` adopts it."
        return Diagnosis(
            paths, [Finding("graph", NOTE, bare if layout.graph.exists() else "There is none yet.")]
        )
    with store.lock.held():
        checks = (_journal, _index, _graph_file, _sources, _inbox, _purge, _conflicts)
        return Diagnosis(paths, [finding for check in checks for finding in check(store)])


def _journal(store: Store) -> Iterator[Finding]:
    damaged = store.journal.damaged_lines()
    yield from (Finding("journal", PROBLEM, store.journal.damage(line)) for line in damaged)
    store.read(Graph.counts)  # An unfinished last line is set aside on reading.
    if torn := sorted(store.layout.set_aside.glob("*torn-journal-line")):
        crash = f"An unfinished change, as a crash leaves, is not in the graph: {torn[-1]}"
        yield Finding("journal", NOTE, crash)
    elif not damaged:
        yield Finding("journal", OK, "Every line has its checksum.")


def _index(store: Store) -> Iterator[Finding]:
    def is_sound(graph: Graph) -> bool:
        fresh = Index(None)
        with closing(fresh.db):
            fresh.clear()
            fresh.replay(store.journal.read(Position(), repair=False))
            is_whole = graph.db.execute("PRAGMA quick_check").fetchone()[0] == "ok"
            return is_whole and _checksum(fresh.db) == _checksum(graph.db)

    if store.read(is_sound):
        yield Finding("index", OK, "It agrees with the journal.")
    else:
        store.discard_index()
        yield Finding("index", REPAIRED, "It did not agree with the journal, and was built again.")
    store.read(tables.catch_up)


def _checksum(db: sqlite3.Connection) -> int:
    checksum = 0
    for table in _TABLES:
        for row in db.execute(f"SELECT * FROM {table}"):
            checksum += zlib.crc32(repr(row).encode())
    return checksum


def _graph_file(store: Store) -> Iterator[Finding]:
    path, head = store.layout.graph, store.read(history.head)

    def is_current() -> bool:
        return path.is_file() and graphfile.written_at(path) == (head.id if head else "")

    was_current = is_current()
    look_closer(store)
    publish(store, wait=True)
    if was_current:
        yield Finding("graph", OK, "It is what the journal says.")
    elif is_current():
        yield Finding("graph", REPAIRED, "It was missing, stale or altered, and was written again.")
    else:
        yield Finding("graph", PROBLEM, "It cannot be written. Check its folder's permissions.")


def _sources(store: Store) -> Iterator[Finding]:
    def check(graph: Graph) -> list[Finding]:
        found, sources = (
            [],
            list(filter(None, (graph.node(key) for key, _ in graph.source_paths()))),
        )
        for source in sources:
            verified = [e for e in graph.citing(source.id).values() if e.evidence == VERIFIED]
            if not graph.copies.load(source.hash) and (text := reread(source)):
                graph.copies.save([text])
                found.append(Finding("sources", REPAIRED, f"Copied {source.path} again."))
            if lost := sum(not graph.copies.bears_out(edge) for edge in verified):
                quotes = f"{counted(lost, 'quote')} of {source.label} cannot be checked"
                mend = "Restore sources/ from a backup, or ingest the note with --force."
                found.append(Finding("sources", PROBLEM, f"{quotes}: its copy is damaged. {mend}"))
        whole = f"{counted(len(sources), 'source')}, and every verified quote is in its copy."
        return found or [Finding("sources", OK, whole)]

    findings = store.read(check)
    if any(finding.state == REPAIRED for finding in findings):
        store.discard_index()  # It may have been built without their passages.
    yield from findings


def _inbox(store: Store) -> Iterator[Finding]:
    try:
        yield Finding("inbox", OK, f"{counted(len(store.inbox().waiting()), 'candidate')} waiting.")
    except StoreError as error:
        yield Finding("inbox", PROBLEM, str(error))


def _purge(store: Store) -> Iterator[Finding]:
    never = 365_000
    if store.read(lambda graph: graph.keys(TOMBSTONE) and doomed_by(graph, (), never).sources):
        yield Finding("purge", PROBLEM, "One was cut short. `mykg purge` finishes it.")
    elif due := store.read(lambda graph: overdue(graph) and doomed_by(graph, ()).sources):
        what = f"{counted(len(due), 'source')} forgotten over {GRACE_DAYS} days ago"
        yield Finding("purge", NOTE, f"A purge is due, for {what}. Run `mykg purge`.")
    else:
        yield Finding("purge", OK, "None is due.")


def _conflicts(store: Store) -> Iterator[Finding]:
    if disputes := store.read(forks.disputes):
        what = f"Changed on two devices: {counted(len(disputes), 'claim')}."
        yield Finding("sync", NOTE, f"{what} `mykg sync` shows both wordings, and settles them.")
