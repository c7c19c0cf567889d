"""Every write to a graph is a change that a Store commits."""

import json
import logging
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Self

from mygraph.core.change import EDGE, NODE, TOMBSTONE, Change, Op
from mygraph.core.commands import command_line
from mygraph.core.decoding import Encoding
from mygraph.core.errors import InputError, StoreError
from mygraph.core.records import Node, now
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import OWNER, VERIFIED
from mygraph.store import admission, bulk, forks, graphfile, history, superseding
from mygraph.store.disk import cannot_write
from mygraph.store.graph import Graph
from mygraph.store.graphfile import GraphFile
from mygraph.store.layout import Layout
from mygraph.store.publish import publish
from mygraph.store.reader import Reader

if TYPE_CHECKING:
    from mygraph.store.inbox import Inbox

log = logging.getLogger(__name__)

Plan = Callable[[Graph], Sequence[Op]]
# A larger graph file is adopted in parts, since whoever reads a change holds all of it in memory.
_ADOPTED_AT_ONCE = 20_000


class Store(Reader):
    def __init__(self, layout: Layout, reread: Callable[[Node], SourceText | None]) -> None:
        """`reread` reads a source's note again, for a graph file that came without its copies."""
        if layout.graph.is_dir():
            raise StoreError(f"{layout.graph}: this is a folder. Name a file, such as graph.json.")
        super().__init__(layout)
        self._reread = reread
        self._wrote = False
        self._actor = OWNER
        self.is_unattended = False
        self.encoding = Encoding()  # for all that read notes into this store
        self.date_order = ""  # likewise, for a date such as 04.03.2026

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def version(self) -> int:
        """Grows with each change."""
        return self.read(lambda graph: graph.version)

    def root(self) -> "Store":
        """The default space. The caller closes it."""
        return Store(self.layout.root, self._reread)

    def other_spaces(self) -> Iterator["Store"]:
        """The caller closes each."""
        root = self.layout.root
        for layout in map(root.space, root.space_names()):
            if layout != self.layout:
                other = Store(layout, self._reread)
                other.encoding, other.date_order = self.encoding, self.date_order
                yield other

    @contextmanager
    def acting_as(self, agent: str) -> Iterator[None]:
        """Changes are then that agent's, and may not touch what the owner has decided."""
        before, self._actor = self._actor, agent
        try:
            yield
        finally:
            self._actor = before

    @contextmanager
    def unattended(self) -> Iterator[None]:
        """Changes are then marked as automatic, and a bare undo passes over them."""
        before, self.is_unattended = self.is_unattended, True
        try:
            yield
        finally:
            self.is_unattended = before

    def commit(
        self,
        reason: str,
        plan: Plan,
        *,
        restoring: bool = False,
        synced: bool = False,
        undoes: Sequence[str] = (),
    ) -> Change | None:
        """Commit what `plan` makes of the current graph. None if that changes nothing.

        `restoring` is for records that the owner already had, as `admission` describes.
        `synced` is for what only follows from another device's change.
        """
        reinstated: list[Node] = []

        def prepare(graph: Graph) -> tuple[Change, list[Op]]:
            planned, actor = plan(graph), self._actor
            reinstated[:] = [] if synced else superseding.reinstated(graph, planned)
            planned = [*planned, *map(Op.put, reinstated)]
            change, ops = _prepare(graph, planned, reason, restoring=restoring)
            if actor != OWNER:
                admission.admit_agent(graph, ops)
            elif self.is_unattended:
                actor = history.AUTOMATIC
            return replace(change, actor=actor, synced=synced, undoes=" ".join(undoes)), ops

        with self.writing():
            change = self._append(*self.read(prepare))
        for node in reinstated:
            log.warning("%s", superseding.told(node))
        return change

    def receive(self, changes: Iterable[tuple[Change, Sequence[Op]]]) -> dict[str, str]:
        """Take in other devices' changes. Returns why each that was refused was, by its id."""
        refused, admitted = dict[str, str](), list[tuple[Change, Sequence[Op]]]()
        with self.writing():
            seq, stones = self.read(lambda graph: (graph.version, graph.keys(TOMBSTONE)))
            for change, ops in changes:
                try:
                    admission.admit_arrival(self.copies, ops, stones)
                except InputError as error:
                    refused[change.id] = str(error)
                    continue
                admitted.append((replace(change, seq=seq + len(admitted) + 1, synced=True), ops))
            if admitted:
                self.journal.extend(admitted)
                self._wrote = True
        return refused

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock on a store that exists and has adopted the graph file, if there was one."""
        layout = self.layout
        try:
            # A file that is no graph must fail before anything is built beside it.
            is_bare = not layout.sidecar.exists() and layout.graph.exists()
            file = GraphFile(layout.graph) if is_bare else None
            layout.create()
            with self.lock.held():
                if not self.has_changes() and layout.graph.exists():
                    self._adopt(file or GraphFile(layout.graph))
                del file
                yield
        except OSError as error:
            raise cannot_write(layout.sidecar, error) from error

    def inbox(self) -> "Inbox":
        from mygraph.store.inbox import Inbox

        return Inbox(self.layout.inbox, self.read(history.undone))

    def settle(self, change: Change | None, sources: Iterable[str], keys: Iterable[str]) -> None:
        """Tell the inbox what a change took from it. The change stands even if this fails."""
        try:
            self.inbox().settle(change.id if change else "", sources, keys)
        except StoreError as error:
            log.warning(
                "%s: the change is saved, but is still listed in the inbox (%s). "
                f"The next `{command_line('review')}` clears it.",
                self.layout.inbox,
                error.__cause__,
            )

    def close(self) -> None:
        """Also brings the graph file up to date."""
        if self._index or self._wrote:
            publish(self, wait=self._wrote)
        self._wrote = False
        self._disconnect()
        self._disk_is_usable = True  # There may be room by the next time.

    def verified(self, ops: Sequence[Op], unread: dict[str, Node]) -> list[Op]:
        """A file's operations, in which a quote stays verified only if it is in its note.

        The sources that they quote are taken out of `unread`, and a copy of each is kept.
        """
        edges = (op.fields for op in ops if op.kind == EDGE)
        cited = {edge["source_id"] for edge in edges if edge["evidence"] == VERIFIED}
        if sources := [unread.pop(key) for key in sorted(cited & unread.keys())]:
            self.copies.save(filter(None, map(self._reread, sources)))
        unfounded = {op.key for op in self.copies.unfounded(ops)}
        return [graphfile.unverified(op) if op.key in unfounded else op for op in ops]

    def _append(self, change: Change, ops: Sequence[Op]) -> Change | None:
        if not ops and not change.undoes:
            return None
        self.journal.append(change, ops)
        self._wrote = True
        return change

    def _adopt(self, file: GraphFile) -> None:
        """Make the graph file the first change, or the first few."""

        def changes(empty: Graph) -> Iterator[tuple[Change, list[Op]]]:
            parts = bulk.batches(file.operations(), _ADOPTED_AT_ONCE)
            for change, part in zip(_adoption(self.layout.graph.name), parts, strict=False):
                ops = self.verified(part, file.sources)
                admission.admit(empty, ops, restoring=True)
                yield change, ops

        self.read_empty(lambda empty: self.journal.begin(changes(empty)))
        self._wrote = True


def _adoption(name: str) -> Iterator[Change]:
    """A change for each part of a file, without end.

    All have counter 1, or a late part would win over the first edits of another device that had
    the same file. So their ids ascend, to keep them in order.
    """
    start, first = secrets.randbits(31), None
    for seq in count(1):
        change_id = f"{start + seq:08x}{secrets.token_hex(12)}"
        reason = history.continuing(f"adopt {name}", first)
        yield Change(change_id, 1, seq, now(), graphfile.ADOPTER, reason)
        first = first or change_id


def _replaced_by(graph: Graph, op: Op, held: bulk.Standing) -> tuple[str, ...]:
    if op.kind == NODE and forks.is_forked(graph, op.key):
        return forks.agreeing(graph, op)
    return (held.change,)


def _prepare(
    graph: Graph, planned: Sequence[Op], reason: str, *, restoring: bool = False
) -> tuple[Change, list[Op]]:
    """The next change, with those of the planned operations that alter something."""
    latest = {(op.kind, op.key): op for op in planned}
    standing, ops = bulk.standing(graph.db, latest), []
    for name, op in latest.items():
        held = standing.get(name)
        before = json.loads(held.body) if held and held.body else None
        if op.replaces:
            ops.append(op)
        elif before != (None if op.deletes else op.fields):
            ops.append(replace(op, replaces=_replaced_by(graph, op, held)) if held else op)
    admission.admit(graph, ops, restoring=restoring)
    last = history.head(graph)
    counter, seq = history.next_counter(graph), last.seq + 1 if last else 1
    return Change(secrets.token_hex(16), counter, seq, now(), OWNER, reason), ops
