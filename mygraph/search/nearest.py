"""The vectors nearest to a query's: by comparing them all, or through an HNSW graph if many."""

import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.search.corpus import Places, Scores
from mygraph.search.vectors import Vectors
from mygraph.store.disk import Lock, remove

# Comparing this many takes about 20 ms and 300 MB.
EXACT_UP_TO = 200_000
_MOST_OUTSIDE = 0.1  # of that, before they too are put into the graph
_FROM_THE_GRAPH = 1000


class Neighbours:
    """The graph's file is named for the last batch in it. Later batches are compared exactly."""

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._start: tuple[int, Path | None] | None = None
        self._graph: Any = None
        self._last = 0
        self._keys: list[Places] = []
        self._blocks: list[Scores] = []

    def refresh(self) -> object:
        """Take in what has been added. Returns a value that changes whenever `keys` does."""
        start = self._vectors.generation(), (file := self._newest())
        if start != self._start:
            self._graph = _restored(file, view=True) if file else None
            self._start, self._last, self._keys, self._blocks = start, _last_in(file), [], []
        for number, keys, vectors in self._vectors.batches(self._last):
            self._last = number
            self._keys.append(keys)
            # Larger blocks multiply faster, and one block would be copied at each addition.
            if self._blocks and len(self._blocks[-1]) < 2048:
                vectors = np.concatenate([self._blocks.pop(), vectors])
            self._blocks.append(vectors)
        return start, self._last

    def keys(self) -> Places:
        """Of those that are compared exactly."""
        return np.concatenate([np.zeros(0, np.int64), *self._keys])

    def exact(self, query: Scores) -> Scores:
        return np.concatenate([np.zeros(0, np.float32), *(block @ query for block in self._blocks)])

    def approximate(self, query: Scores) -> tuple[Places, Scores] | None:
        if self._graph is None:
            return None
        found = self._graph.search(query, _FROM_THE_GRAPH)
        return found.keys.view(np.int64), 1 - found.distances

    def grow(self, lock: Lock, progress: Callable[[int, int], None]) -> None:
        """Build or extend the graph, if the number of vectors calls for that."""
        generation, total = self._vectors.generation(), len(self._vectors.keys())
        try:
            held = len(_restored(old, view=True)) if (old := self._newest()) else 0
        except StoreError:
            self.discard()
            old, held = None, 0
        if total - held <= EXACT_UP_TO * (_MOST_OUTSIDE if old else 1):
            return
        from usearch.index import Index

        graph, last = _restored(old, view=False) if old else None, 0
        for last, keys, vectors in self._vectors.batches(_last_in(old)):  # noqa: B007
            if graph is None:
                graph = Index(ndim=vectors.shape[1], metric="cos", dtype="f16")
            # Two processes may have embedded the same text.
            is_new = ~np.asarray(graph.contains(keys.view(np.uint64)))
            if is_new.any():
                graph.add(keys[is_new].view(np.uint64), vectors[is_new])
            progress(min(len(graph), total - 1), total)
        with lock.held():
            if graph is not None and last and generation == self._vectors.generation():
                self.discard()
                graph.save(
                    draft := self._vectors.path.with_suffix(f".{secrets.token_hex(4)}.draft")
                )
                draft.replace(self._vectors.path.with_suffix(f".{last}.hnsw"))
        progress(total, total)

    def discard(self) -> None:
        self._graph = self._start = None
        for file in (*self._files("hnsw"), *self._files("draft")):
            remove(file)

    def _files(self, suffix: str) -> list[Path]:
        return [*self._vectors.path.parent.glob(f"{self._vectors.path.stem}.*.{suffix}")]

    def _newest(self) -> Path | None:
        return max(self._files("hnsw"), key=_last_in, default=None)


def _last_in(file: Path | None) -> int:
    return int(file.suffixes[-2][1:]) if file else 0


def _restored(file: Path, *, view: bool) -> Any:
    from usearch.index import Index

    # Windows cannot delete a mapped file, so a server that had one would stop a purge.
    view = view and sys.platform != "win32"
    with suppress(ValueError, RuntimeError):
        if (graph := Index.restore(file, view=view)) is not None:
            return graph
    raise StoreError(f"{file}: this file is damaged. Run `{command_line('index --semantic')}`.")
