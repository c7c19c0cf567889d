"""The one door: every read and write of a graph passes through a Store."""

import logging
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TypeVar

from mygraph.errors import StoreError
from mygraph.model.change import Change, Op
from mygraph.model.records import Edge, Node, now
from mygraph.model.source import SourceText
from mygraph.model.vocabulary import OWNER
from mygraph.store import door, graphfile, history
from mygraph.store.copies import Copies
from mygraph.store.disk import cannot_write, locked, read_chunks, replace_file, set_aside
from mygraph.store.graph import Graph
from mygraph.store.inbox import Inbox
from mygraph.store.index import Index, transaction
from mygraph.store.journal import Entry, Journal, Position
from mygraph.store.layout import Layout

log = logging.getLogger(__name__)

T = TypeVar("T")
Plan = Callable[[Graph], Sequence[Op]]
# These say that the disk cannot take the index now, not that the index is damaged.
_DISK_TROUBLE = ("FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "BUSY")


class Store:
    def __init__(self, layout: Layout, reread: Callable[[Node], SourceText | None]) -> None:
        """`reread` reads a source's note again, for a graph file that came without its copies."""
        if layout.graph.is_dir():
            raise StoreError(f"{layout.graph}: this is a folder. Name a file, such as graph.json.")
        self.layout = layout
        self.journal = Journal(layout.journal, layout.set_aside)
        self.copies = Copies(layout.sources)
        self._reread = reread
        self._index: Index | None = None
        self._preview: Index | None = None
        self._lent: Graph | None = None
        self._disk_is_usable = True
        self._has_lock = False
        self._wrote = False

    def read(self, question: Callable[[Graph], T]) -> T:
        """Ask something of the current graph. `question` may run again on a rebuilt index."""
        if self._lent:
            return question(self._lent)
        rebuilt = False
        while True:
            try:
                index = self._current_index()
                with transaction(index.db, "DEFERRED"):
                    self._lent = Graph(index, self.copies)
                    return question(self._lent)
            except sqlite3.ProgrammingError:
                raise
            except (sqlite3.DatabaseError, OSError) as error:
                if not self.journal.size() or not self._disk_is_usable:
                    raise StoreError(
                        f"{self.layout.graph}: cannot be read ({error}). Check its permissions."
                    ) from error
                name = getattr(error, "sqlite_errorname", "")
                is_disk = isinstance(error, OSError) or any(w in name for w in _DISK_TROUBLE)
                self._drop_index(error, rebuild=not (is_disk or rebuilt))
                rebuilt = True
            finally:
                self._lent = None

    def commit(self, reason: str, plan: Plan) -> Change | None:
        """Commit what `plan` makes of the current graph. None if that changes nothing."""
        with self.writing():
            return self._append(reason, plan)

    def undo(self, change_id: str | None) -> history.LogEntry:
        """Take a change back, with a new one. Returns the change that was undone."""
        self.read(lambda graph: history.to_undo(graph, change_id))  # fails without making a store
        with self.writing():
            old = self.read(lambda graph: history.to_undo(graph, change_id))
            reason = f"undo {old.id[:8]} ({old.reason})"
            self._append(reason, lambda g: history.inverse(g, old), restoring=True, undoes=old.id)
            return self.read(lambda graph: history.entry(graph, old, {old.id}))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock on a store that exists and has adopted the graph file, if there was one."""
        try:
            if not self.journal.size():
                self._preview_index()  # a file that is no graph must fail before we build beside it
            self.layout.create()
            with self._lock():
                if not self._has_changes():
                    self._adopt()
                yield
        except OSError as error:
            raise cannot_write(self.layout.sidecar, error) from error

    def inbox(self) -> Inbox:
        return Inbox(self.layout.inbox, self.read(history.undone))

    def export(self) -> Iterator[bytes]:
        """The graph file's bytes, up to date."""
        self.publish(wait=True)
        if self.layout.graph.exists() and (not self.journal.size() or self._is_published()):
            return read_chunks(self.layout.graph)
        return iter(self.read(lambda graph: list(graphfile.render(graph, _head_id(graph)))))

    def publish(self, *, wait: bool) -> None:
        """Write the graph file if it is stale, missing or altered. Failing is only a warning."""
        try:
            if self._has_changes() and not self._is_published():
                with self._lock(wait=wait):
                    self.read(self._write_graph_file)
        except BlockingIOError:
            pass  # Whoever holds the lock will write it.
        except (OSError, StoreError) as error:
            log.warning(
                "%s is out of date and could not be written (%s). The journal holds everything; "
                "the next command will try again.",
                self.layout.graph,
                error,
            )

    def close(self) -> None:
        if self._index or self._wrote:
            self.publish(wait=self._wrote)
        for index in filter(None, (self._index, self._preview)):
            index.db.close()
        self._index, self._preview, self._wrote = None, None, False

    @contextmanager
    def _lock(self, *, wait: bool = True) -> Iterator[None]:
        with ExitStack() as stack:
            if not self._has_lock:
                stack.enter_context(locked(self.layout.sidecar / "lock", wait=wait))
                self._has_lock = True
                stack.callback(setattr, self, "_has_lock", False)
            yield

    def _append(
        self, reason: str, plan: Plan, *, restoring: bool = False, undoes: str = ""
    ) -> Change | None:
        def prepare(graph: Graph) -> tuple[Change, list[Op]]:
            latest = {(op.kind, op.key): op for op in plan(graph)}
            ops = [
                replace(op, replaces=history.writers(graph, *name))
                for name, op in latest.items()
                if graph.record(*name) != (None if op.deletes else op.fields)
            ]
            door.admit(graph, ops, restoring=restoring)
            last = history.head(graph)
            counter, seq = history.next_counter(graph), last.seq + 1 if last else 1
            return Change(secrets.token_hex(16), counter, seq, now(), OWNER, reason, undoes), ops

        change, ops = self.read(prepare)
        if not ops and not undoes:
            return None
        self.journal.append(change, ops)
        self._wrote = True
        return change

    def _adopt(self) -> None:
        """Make the graph file the first change."""
        tried: set[str] = set()

        def has_copy(edge: Edge, source: Node | None) -> bool:
            if source and source.id not in tried:
                tried.add(source.id)
                self.copies.save(filter(None, [self._reread(source)]))
            return self.copies.bears_out(edge)

        path = self.layout.graph
        if path.exists():
            ops = graphfile.load(path, has_copy)
            self._append(f"adopt {path.name}", lambda _: ops, restoring=True)
        self._preview = None

    def _has_changes(self) -> bool:
        return bool(self.journal.size()) and not self.read(lambda graph: graph.is_preview)

    def _current_index(self) -> Index:
        if self.journal.size():
            index = self._journal_index()
            if history.head(Graph(index, self.copies)):
                self._preview = None
                return index
        # Once we hold the lock the file is being adopted, so the graph is what the journal says.
        return self._preview_index(with_file=not self._has_lock)

    def _preview_index(self, *, with_file: bool = True) -> Index:
        """A graph file that has no journal yet, read in memory: nothing is created beside it."""
        if self._preview is None or not with_file:
            self._preview = None
            preview, path = Index(None), self.layout.graph
            preview.clear()
            if with_file and path.exists():
                is_sealed = path.is_file() and graphfile.written_at(path) is not None
                ops = graphfile.load(path, lambda _edge, _source: is_sealed)
                change = Change("0" * 32, 1, 1, now(), OWNER, f"read {path.name}")
                preview.replay(iter([Entry(Position(), change, ops)]))
            self._preview = preview
        return self._preview

    def _journal_index(self) -> Index:
        is_new = self._index is None
        if self._index is None:
            self._index = Index(self.layout.index if self._disk_is_usable else None)
        index, position = self._index, self._resume_at(self._index)
        if position is None or position.offset != self.journal.size():
            with self._lock() if self._disk_is_usable else nullcontext():
                if (position := self._resume_at(index)) is None:
                    index.clear()
                index.replay(self.journal.read(position or Position(), repair=self._has_lock))
        for line in index.damaged_lines() if is_new else ():
            log.warning("%s", self.journal.damage(line))
        return index

    def _resume_at(self, index: Index) -> Position | None:
        """How far the index has read. None if it must start again."""
        position = index.position()
        if position is None or not self.journal.holds(position):
            return None
        is_mended = any(map(self.journal.is_intact_at, index.damaged_lines().values()))
        return None if is_mended else position

    def _drop_index(self, cause: Exception, *, rebuild: bool) -> None:
        if self._index:
            self._index.db.close()
            self._index = None
        path = self.layout.index
        if rebuild:
            with suppress(OSError), self._lock():
                path.unlink(missing_ok=True)
                path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
                log.warning("%s was damaged (%s). Rebuilding it from the journal.", path, cause)
                return
        log.warning("%s cannot be written (%s). Using a slower index in memory.", path, cause)
        self._disk_is_usable = False

    def _signature(self, graph: Graph) -> str:
        """Changes when the graph or its file does. It only decides when to look closer."""
        with suppress(FileNotFoundError):
            stat = self.layout.graph.stat()
            return f"{_head_id(graph)} {stat.st_size} {stat.st_mtime_ns}"
        return "missing"

    def _is_published(self) -> bool:
        return self.read(lambda graph: graph.index.get("published") == self._signature(graph))

    def _write_graph_file(self, graph: Graph) -> None:
        index, path, head = graph.index, self.layout.graph, _head_id(graph)
        try:
            written = graphfile.written_at(path) if path.exists() else ""
            # After damage to the journal, the old file may be the only copy of what was lost.
            is_rebuilt = not index.get("published")
            may_hold_more = is_rebuilt and bool(index.damaged_lines())
            if written != "" and (may_hold_more or not history.has_change(graph, written or "")):
                kept = set_aside(self.layout.set_aside, path.name, read_chunks(path))
                log.warning(
                    "%s was not written from this journal, so it is kept as %s. "
                    "mykg rewrites that file after each change and does not read edits to it.",
                    *(path, kept),
                )
            if written != head or is_rebuilt:
                for draft in self.layout.sidecar.glob("*.tmp"):
                    draft.unlink()  # left by a writer that was killed
                replace_file(path, graphfile.render(graph, head), self.layout.sidecar)
        except OSError as error:
            raise StoreError(error.strerror) from error
        index.db.commit()  # A read that turned into a write would not wait for other writers.
        index.put("published", self._signature(graph))


def _head_id(graph: Graph) -> str:
    last = history.head(graph)
    return last.id if last else ""
