"""Take a change back. Reading a note again never stands in the way: its quotes are followed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from mygraph.changes.anchors import Reanchorer, same_words
from mygraph.changes.merge import key_of
from mygraph.core.change import DELETED, EDGE, NODE, PURGED, SEEN, TOMBSTONE, VERDICT, Change, Op
from mygraph.core.commands import command_line
from mygraph.core.records import Edge, Json, Node
from mygraph.core.vocabulary import SOURCE
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.history import AUTOMATIC, CannotUndoError, LogEntry, Version
from mygraph.store.store import Store
from mygraph.store.tally import tally_of

# What a later reading of its note may alter in an edge.
_ANCHOR = ("proof", "excerpt", "last_seen")


@dataclass(frozen=True)
class Undone(LogEntry):
    """The change that was taken back, and what became of its candidates."""

    candidates: int = 0  # that wait in the inbox again
    to_ingest: tuple[str, ...] = ()  # the notes whose candidates only the next ingest brings back


def undo(store: Store, change_id: str | None = None) -> Undone:
    """Take back a change, with the other parts of its verdict, in one new change."""
    store.read(lambda graph: history.to_undo(graph, change_id))  # fails without making a store
    with store.writing():
        parts = store.read(lambda g: history.parts_of(g, history.to_undo(g, change_id)))
        first, ids = parts[0], [part.id for part in parts]
        has_candidates = store.inbox().has_settled(ids)
        inverse = store.read(lambda graph: _Inverse(graph, parts, has_candidates=has_candidates))
        store.inbox().keep_waiting(ids, inverse.read_again)
        store.inbox().settle_anew(ids[-1], inverse.accepted)
        before = store.inbox().verdicts().keys()
        reason = f"undo {first.id[:8]} ({first.reason})"
        store.commit(reason, lambda _: inverse.ops, restoring=True, undoes=ids)
        back = tally_of(r.waiter for r in store.inbox().waiting() if r.outline.key not in before)
        entries = store.read(lambda graph: [history.entry(graph, part, {*ids}) for part in parts])
    nodes, edges = sum(each.nodes for each in entries), sum(each.edges for each in entries)
    whole = replace(entries[0], nodes=nodes, edges=edges)
    return Undone(**vars(whole), candidates=back.total, to_ingest=inverse.to_ingest)


class _Inverse:
    """The operations that put back what some changes replaced. Raises if later ones forbid it."""

    def __init__(self, graph: Graph, parts: Sequence[Change], *, has_candidates: bool) -> None:
        self.read_again: set[str] = set()  # the sources that these wrote, and that stay
        self._graph, self._first = graph, parts[0]
        self.accepted: set[str] = set()  # the keys of the candidates whose quotes this takes out
        self._seqs, self._undone = {part.seq for part in parts}, history.undone(graph)
        self._later = history.ids_after(graph, self._first)
        self._moves = cache(self._moves_in)
        self._fields: dict[tuple[str, str], Json | None] = {}  # what each record becomes
        self._blocking: list[Change] = []
        if part := next((part for part in parts if part.reason == PURGED), None):
            raise CannotUndoError(
                f"Change {part.id[:8]} cannot be undone, because text in it was erased for "
                "good, by a purge or by being marked private. "
                f"`{command_line('undo CHANGE')}` undoes a different change."
            )
        written = history.written_by(graph, self._seqs)
        # Nodes come first, since an edge's fate depends on whether its source stays.
        passed = [
            change
            for kind, key in sorted(written, key=lambda name: name[0] != NODE)
            for change in self._take_back(kind, key)
        ]
        self._take_along()
        if self._blocking or (passed and not self._fields):
            raise self._refusal(self._blocking or passed)
        is_verdict = any(part.reason.startswith(("review", "ingest")) for part in parts)
        if is_verdict:
            self.accepted |= self._keys_accepted()
        self.to_ingest = self._have_read_again() if is_verdict and not has_candidates else ()
        self.ops = self._operations()
        if graph.has_any(TOMBSTONE):
            self._require_evidence()

    def _take_back(self, kind: str, key: str) -> list[Change]:
        """Returns the later readings of a note that this leaves standing."""
        versions = history.versions(self._graph, kind, key)
        places = [n for n, version in enumerate(versions) if version.change.seq in self._seqs]
        before = versions[places[0] - 1].fields if places[0] else None
        ours, now = versions[places[-1]].fields, versions[-1].fields
        later = [version.change for version in versions[places[-1] + 1 :]]
        is_source = kind == NODE and bool(ours and now and now.get("hash"))
        if (kind == SEEN or is_source) and now != ours:
            self.read_again.update([key] if is_source else [])
            return later
        # Another change may have come between two parts of a review that was open for long.
        between = (versions[n] for n in range(places[0], places[-1]) if n not in places)
        if not (kind == SEEN or is_source):
            self._block(version.change for version in between)
        if kind == EDGE and ours:
            self._take_back_edge(key, before, ours, versions[places[-1] :])
            return []
        if now != ours:
            self._block(later)
        self._fields[kind, key] = before
        return []

    def _take_back_edge(
        self, key: str, before: Json | None, ours: Json, since: list[Version]
    ) -> None:
        if before and _said(before) == _said(ours) and ours["source_id"] in self.read_again:
            return  # It only moved with its note, which stays as it is.
        now_key, last = key, since[-1]
        while not last.fields and (moved := self._moves(last.change.seq).get(now_key)):
            versions = history.versions(self._graph, EDGE, moved)
            now_key, last = moved, versions[-1]
            since = [*since, *(version for version in versions if version.change.id in self._later)]
        if not last.fields or _said(last.fields) != _said(ours):
            self._block(version.change for version in since[1:])
        self._fields.setdefault((EDGE, now_key), None)
        self._fields[EDGE, key] = before

    def _moves_in(self, seq: int) -> dict[str, str]:
        """The new key of each quote that a change found again, in another spelling."""
        removed, added = history.edges_swapped(self._graph, seq)
        by_name: dict[str, list[tuple[str, Edge]]] = {}
        for key, edge in added.items():
            by_name.setdefault(edge.name, []).append((key, edge))
        return {
            old_key: key
            for old_key, old in removed.items()
            for key, edge in by_name.get(old.name, ())
            if same_words(old, edge)
        }

    def _take_along(self) -> None:
        """What a watcher's policy has hung on a claim goes with it. Other edges forbid the undo."""
        leaving = [key for (kind, key), new in self._fields.items() if kind == NODE and not new]
        for node_id in leaving:
            for key, edge in history.hanging_on(self._graph, node_id).items():
                if (EDGE, key) in self._fields:
                    continue
                writers = self._writers(key)
                if node_id.startswith(f"{SOURCE}:"):
                    self._blocking += writers[-1:]
                self._block(writers)
                self._fields[EDGE, key] = None
                self.accepted.add(key_of(edge))

    def _writers(self, key: str) -> list[Change]:
        """The later changes that set an edge, under its earlier keys too; or else its last."""
        setting = [v.change for v in history.versions(self._graph, EDGE, key) if v.fields]
        later = [change for change in setting if change.id in self._later]
        moves = (move for change in later for move in self._moves(change.seq).items())
        for old in {old for old, new in moves if new == key}:
            versions = history.versions(self._graph, EDGE, old)
            later[:0] = [v.change for v in versions if v.fields and v.change.id in self._later]
        return later or setting[-1:]

    def _block(self, changes: Iterable[Change]) -> None:
        """Nobody chose what a watcher did, so that forbids nothing. Nor does what was undone."""
        for change in changes:
            is_cancelling = change.undoes and self._later.issuperset(change.undoes.split())
            if not (change.actor == AUTOMATIC or change.id in self._undone or is_cancelling):
                self._blocking.append(change)

    def _refusal(self, changes: Sequence[Change]) -> CannotUndoError:
        later = sorted({*changes}, key=lambda change: -change.seq)
        standing = [c for c in later if c.id not in self._undone and not c.undoes] or later
        names = ", ".join(f"{c.id[:8]} ({c.reason})" for c in standing[:10])
        return CannotUndoError(
            f"Later changes depend on {self._first.id[:8]}: {names}. "
            "Undo those first, in that order."
        )

    def _keys_accepted(self) -> set[str]:
        moved = {key for seq in self._seqs for key in self._moves(seq).values()}
        keys = {key for (kind, key), new in self._fields.items() if kind == EDGE and not new}
        return {key_of(edge) for edge in map(self._graph.edge, keys - moved) if edge}

    def _sources_decided(self) -> set[str]:
        """Those whose candidates were accepted or rejected, and that stay marked as read."""
        records = (
            self._graph.record(kind, key)
            for (kind, key), new in self._fields.items()
            if kind in (EDGE, VERDICT) and not new
        )
        unread = {key.partition(" ")[0] for kind, key in self._fields if kind == SEEN}
        return {str(record.get("source_id")) for record in records if record} - unread

    def _have_read_again(self) -> tuple[str, ...]:
        """Have the next ingest propose what the inbox cannot give back. Returns those notes."""
        decided, notes = self._sources_decided(), set()
        for key in self._graph.keys(SEEN):
            source_id = key.partition(" ")[0]
            if source_id in decided and (source := self._node(source_id)):
                self._fields[SEEN, key] = None
                notes.add(source.path)
        return tuple(sorted(notes))

    def _node(self, node_id: str) -> Node | None:
        if (NODE, node_id) not in self._fields:
            return self._graph.node(node_id)
        fields = self._fields[NODE, node_id]
        return Node.from_json(fields) if fields else None

    def _operations(self) -> list[Op]:
        """A quote that comes back to a note that was read since is found in its newest version."""
        graph, updated = self._graph, Reanchorer(self._graph, cache(self._node))
        is_newer = cache(lambda source_id: graph.version_of(NODE, source_id) > self._first.seq)
        removals, puts = [], []
        for (kind, key), fields in self._fields.items():
            removals.append(Op(kind, key, DELETED))
            if kind == EDGE and fields and is_newer(fields["source_id"]):
                old = Edge.from_json(fields)
                edge = updated(old)
                puts.append(Op(kind, key if edge.key == old.key else edge.key, edge.to_json()))
            elif fields:
                puts.append(Op(kind, key, fields))
        return [*{(op.kind, op.key): op for op in (*removals, *puts)}.values()]

    def _require_evidence(self) -> None:
        """A purge may have erased the evidence that a claim had before this change."""
        ops = self.ops
        gone = {op.key for op in ops if op.deletes}
        back = {op.fields["src"] for op in ops if op.kind == EDGE and not op.deletes}
        for key in {op.key.partition("\t")[0] for op in ops if op.kind == EDGE} - gone - back:
            if (mentions := self._graph.mentions(key)) and gone >= {edge.key for edge in mentions}:
                raise CannotUndoError(
                    f"Undoing {self._first.id[:8]} would leave {key} with no quote, since a "
                    "purge erased its others. "
                    f"Use `{command_line('forget')}` on the source instead."
                )


def _said(edge: Json) -> Json:
    return {name: value for name, value in edge.items() if name not in _ANCHOR}
