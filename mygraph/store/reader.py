"""Reading: keep an index in step with the journal, and recover when it fails."""

import errno
import json
import logging
import os
import sqlite3
import traceback
from collections.abc import Callable
from contextlib import closing, nullcontext, suppress
from typing import TypeVar

from mygraph.core.change import Change
from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.core.records import now
from mygraph.store import graphfile, history
from mygraph.store.copies import Copies
from mygraph.store.disk import Lock, cause, mend
from mygraph.store.graph import Graph
from mygraph.store.index import Index, discard, is_disk_trouble, is_sound, transaction
from mygraph.store.journal import Journal, JournalLine, Position
from mygraph.store.layout import Layout
from mygraph.store.replay import mask_secrets

log = logging.getLogger(__name__)

T = TypeVar("T")
_SLOW_PREVIEW_BYTES = 5 * 2**20


class Reader:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.journal = Journal(layout.journal, layout.set_aside)
        self.copies = Copies(layout.sources)
        self.lock = Lock(layout.sidecar / "lock")
        self._index: Index | None = None
        self._preview: Index | None = None
        self._previewed: object = None
        self._lent: Graph | None = None
        self._disk_is_usable = True
        self.has_mended_index = False

    def read(self, question: Callable[[Graph], T]) -> T:
        """Ask something of the current graph. `question` may run again on a rebuilt index."""
        if self._lent:
            return question(self._lent)

        def ask() -> T:
            index = self._journal_index() or self._preview_index()
            try:
                with transaction(index.db, "DEFERRED"):
                    mask_secrets(index.db)
                    self._lent = Graph(index, self.copies)
                    answer = question(self._lent)
            finally:
                self._lent = None
            index.verify()  # It may have been damaged or emptied meanwhile.
            return answer

        return self._recovering(ask)

    def read_empty(self, question: Callable[[Graph], T]) -> T:
        """Ask it of an empty graph, which is what an adopted file is added to."""
        index = Index(None)
        with closing(index.db):
            index.clear()
            return question(Graph(index, self.copies))

    def has_changes(self) -> bool:
        return self._recovering(self._journal_index) is not None

    def damaged_lines(self) -> list[int]:
        """Those that the index could not take, and those damaged since it read them."""
        unread = self.read(lambda graph: graph.index.damaged_lines())
        return sorted({*unread, *self.journal.damaged_lines()})

    def has_lost_journal(self) -> bool:
        """An index comes after a journal. But a first write that was torn has left nothing."""
        layout = self.layout
        if self.journal.size() or not layout.index.exists():
            return False
        return layout.graph.exists() or not self.journal.torn_lines()

    def close(self) -> None:
        self._disconnect()

    def discard_index(self) -> None:
        """The next read builds it again. The caller holds the lock."""
        self._disconnect()
        discard(self.layout.index)

    def _disconnect(self) -> None:
        for index in filter(None, (self._index, self._preview)):
            index.close()
        self._index = self._preview = None

    def _recovering(self, work: Callable[[], T]) -> T:
        rebuilt = False
        while True:
            try:
                return work()
            except (sqlite3.DatabaseError, OSError) as error:
                if self._index and self._index.is_replaced():
                    continue  # by a purge, while we waited for the lock
                if isinstance(error, sqlite3.ProgrammingError):
                    raise
                if not self._may_be_the_index(error):
                    raise self._cannot_read(error) from error
                _release_cursors(error)
                self._drop_index(error, rebuild=not (is_disk_trouble(error) or rebuilt))
            except (ValueError, TypeError, LookupError, AttributeError, MemoryError) as error:
                # SQLite hands over what a damaged page holds, and whoever uses that fails.
                index = self._index
                is_garbled = isinstance(error, json.JSONDecodeError | UnicodeDecodeError)
                if rebuilt or not (index and index.path) or (not is_garbled and is_sound(index.db)):
                    raise
                _release_cursors(error)
                self._drop_index("a record cannot be read", rebuild=True)
            rebuilt = True

    def _may_be_the_index(self, error: Exception) -> bool:
        if isinstance(error, OSError) and (
            self._index is None or not os.access(self.journal.path, os.R_OK)
        ):
            return False
        return self._disk_is_usable

    def _cannot_read(self, error: Exception) -> StoreError:
        path = getattr(error, "filename", None) or self.layout.graph
        # Even reading needs room, to set a torn line aside.
        is_full = getattr(error, "errno", None) == errno.ENOSPC
        step = mend(error) if is_full else "Check its permissions"
        return StoreError(f"{path}: the store cannot be read ({cause(error)}). {step}.")

    def _preview_index(self) -> Index:
        """A graph file that has no journal yet, read in memory: nothing is created beside it."""
        path = self.layout.graph
        stat = path.stat() if path.exists() else None
        state = stat and (stat.st_size, stat.st_mtime_ns)
        if self._preview is None or state != self._previewed:
            preview, self._previewed = Index(None), state
            preview.clear()
            if path.exists():
                if path.stat().st_size > _SLOW_PREVIEW_BYTES:
                    log.warning(
                        "%s is slow to open until you run `%s`.",
                        path,
                        command_line("index"),
                    )
                if self.has_lost_journal():
                    log.warning("%s", self.journal.loss())
                is_sealed = path.is_file() and graphfile.written_at(path) is not None
                ops = graphfile.load(path)
                if not is_sealed:
                    ops = [*map(graphfile.unverified, ops)]
                change = Change("0" * 32, 1, 1, now(), graphfile.ADOPTER, f"read {path.name}")
                preview.replay(iter([JournalLine(Position(), change, ops)]), self.copies)
            self._preview = preview
        return self._preview

    def _journal_index(self) -> Index | None:
        """None while the journal holds no change."""
        if not self.journal.size():
            return None
        if self._index and self._index.is_replaced():
            self._disconnect()
        is_new = self._index is None
        if self._index is None:
            self._index = Index(self.layout.index if self._disk_is_usable else None)
        index, position = self._index, self._resume_at(self._index)
        if position is None or position.offset != self.journal.size():
            with self.lock.held() if self._disk_is_usable else nullcontext():
                if index.is_replaced():
                    return self._journal_index()
                if (position := self._resume_at(index)) is None:
                    index.clear()
                entries = self.journal.read(position or Position(), repair=self.lock.is_held)
                index.replay(entries, self.copies)
        for line in index.damaged_lines() if is_new else ():
            log.warning("%s", self.journal.damage(line))
        if history.head(Graph(index, self.copies)) is None:
            return None
        self._preview = None
        return index

    def _resume_at(self, index: Index) -> Position | None:
        """How far the index has read. None if it must start again."""
        position = index.position()
        if position is None or not self.journal.holds(position):
            return None
        is_mended = any(map(self.journal.is_intact_at, index.damaged_lines().values()))
        return None if is_mended else position

    def _drop_index(self, error: Exception | str, *, rebuild: bool) -> None:
        index, path = self._index, self.layout.index
        self._disconnect()
        if rebuild:
            with suppress(OSError), self.lock.held():
                if not (index and index.is_replaced()):  # Else another has seen to it.
                    discard(path)
                    log.warning(
                        "%s was damaged, or changed outside mykg. "
                        "Rebuilding it from the history of changes.",
                        path,
                    )
                self.has_mended_index = True
                return
        why = error if isinstance(error, str) else cause(error)
        log.warning("%s cannot be written (%s). Using a slower index in memory.", path, why)
        self._disk_is_usable = False


def _release_cursors(error: BaseException) -> None:
    """One that the traceback keeps alive holds a lock on the index, for which a rebuild waits."""
    traceback.clear_frames(error.__traceback__)
