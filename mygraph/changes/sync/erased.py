"""Which source texts must travel no further."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from mygraph.changes.sync.batch import BatchContents
from mygraph.core.change import EDGE, NODE, PROPOSAL, TOMBSTONE, Op, private_tombstone, tombstone
from mygraph.store import history
from mygraph.store.graph import Graph
from mygraph.store.store import Store


class ErasedTexts:
    """The hashes of those that were purged, or that had words which are now private.

    One of the second kind may be read again once its tags are gone, and then a change cites it.
    """

    def __init__(self, store: Store, batches: Iterable[BatchContents] = ()) -> None:
        self._store, self._batches = store, batches
        self._tombstones = store.read(lambda graph: graph.keys(TOMBSTONE))

    def __contains__(self, version: str) -> bool:
        return tombstone(version) in self._tombstones or (
            private_tombstone(version) in self._tombstones and version not in self._cited
        )

    @cached_property
    def _cited(self) -> set[str]:
        held = self._store.read(history.editions)
        coming = (each for batch in self._batches for each in batch.changes if each.id not in held)
        return self._store.read(_cited_here).union(*(change.sources for change in coming))


def versions_in(ops: Sequence[Op]) -> set[str]:
    """The hashes of the texts that they name or quote."""
    edges = [op.fields for op in ops if op.kind == EDGE]
    edges += (edge for op in ops if op.kind == PROPOSAL for edge in op.fields.get("edges", ()))
    records = [op.fields for op in ops if op.kind == NODE] + [e.get("proof") or {} for e in edges]
    return {record.get("hash", "") for record in records} - {""}


def _cited_here(graph: Graph) -> set[str]:
    return {
        version
        for kind in (NODE, EDGE, PROPOSAL)
        for key, _, fields in history.every_version(graph, kind)
        for version in versions_in([Op(kind, key, fields)])
    }
