"""Claims and their relations as sparse matrices, and the pairs that have most in common.

The matrices are unweighted, with parallel edges collapsed. NetworkX's betweenness would take
minutes at 10,000 nodes.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mygraph.core.records import Edge

if TYPE_CHECKING:
    from networkx import Graph

Scores = NDArray[np.float64]
Numbers = NDArray[np.intp]
# Up to this many nodes NetworkX, the reference, takes a tenth of a second for betweenness.
SMALL = 150
SEED = 0

# A hub, a long source or a common word pairs up only this many of its members. The work is then
# at most this many times the size of the graph, where all pairs would be its square.
CROWD = 64
_SHORTLIST = 20_000
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Network:
    """Node number `n` is `ids[n]`. The ids are sorted, so nothing depends on the order of input."""

    ids: list[str]
    directed: csr_array

    @classmethod
    def of(cls, ids: Iterable[str], edges: Iterable[Edge]) -> Self:
        numbers = {node_id: number for number, node_id in enumerate(sorted(ids))}
        ends = [(numbers[edge.src], numbers[edge.dst]) for edge in edges]
        return cls(list(numbers), incidence(ends, len(numbers), len(numbers)))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {node_id: number for number, node_id in enumerate(self.ids)}

    @cached_property
    def undirected(self) -> csr_array:
        return csr_array((self.directed + self.directed.T).sign())

    @cached_property
    def degree(self) -> Numbers:
        return np.diff(self.undirected.indptr).astype(np.intp)

    def neighbours(self, number: int) -> set[int]:
        starts = self.undirected.indptr
        return set(self.undirected.indices[starts[number] : starts[number + 1]].tolist())

    def only(self, numbers: Numbers) -> "Network":
        return Network([self.ids[n] for n in numbers], self.directed[numbers][:, numbers])

    def to_networkx(self, *, directed: bool = False) -> "Graph[int]":
        import networkx as nx

        graph: Graph[int] = nx.DiGraph() if directed else nx.Graph()
        graph.add_nodes_from(range(len(self)))
        graph.add_edges_from(np.transpose(self.directed.nonzero()).tolist())
        return graph


def incidence(cells: Collection[tuple[int, int]], rows: int, columns: int) -> csr_array:
    """A matrix with a one in each of the cells, however often it is given."""
    row, column = np.array(cells, dtype=np.int32).reshape(-1, 2).T
    return csr_array(csr_array((np.ones(len(row)), (row, column)), shape=(rows, columns)).sign())


@dataclass(frozen=True)
class Shortlist:
    pairs: list[tuple[int, int]]  # the best first
    is_thinned: bool  # by CROWD
    is_full: bool


def likely_pairs(
    features: csr_array,
    apart: csr_array,
    *,
    sides: tuple[Numbers, Numbers] | None = None,
    min_shared: int = 1,
    floor: float = 0,
) -> Shortlist:
    """The pairs of rows with the largest dot products, of those that are over `floor`.

    `features` has a row for each node and a column for each thing that nodes can share. Pairs that
    have a cell in `apart` are left out. With `sides`, a pair has a node of each, in that order.
    """
    everyone = np.arange(features.shape[0])
    firsts, seconds = sides or (everyone, everyone)
    left = _thinned(features[firsts])
    right = csr_array((_thinned(features[seconds]) if sides else left).T)
    best: Scores = np.empty((3, 0))
    for start in range(0, len(firsts), _ROWS_AT_ONCE):
        rows, part = firsts[start : start + _ROWS_AT_ONCE], left[start : start + _ROWS_AT_ONCE]
        products = part @ right
        if min_shared > 1:
            products = products.multiply(part.sign() @ right.sign() >= min_shared)
        found = (products - products.multiply(apart[rows][:, seconds])).tocoo()
        block = np.array([-found.data.round(9), rows[found.row], seconds[found.col]])
        is_wanted = (block[0] < -floor) & ((block[1] < block[2]) | bool(sides))
        if best.shape[1] == _SHORTLIST:
            is_wanted &= block[0] < best[0, -1]
        best = np.hstack([best, block[:, is_wanted]])
        best = best[:, np.lexsort(best[::-1])[:_SHORTLIST]]
    pairs = [(one, other) for one, other in best[1:].T.astype(int).tolist()]
    is_thinned = left.nnz < features[firsts].nnz or right.nnz < features[seconds].nnz
    return Shortlist(pairs, is_thinned, is_full=len(pairs) == _SHORTLIST)


def _thinned(features: csr_array) -> csr_array:
    """Each column keeps CROWD rows: those that have the most to share elsewhere."""
    cells = features.tocoo()
    is_shared = np.bincount(cells.col, minlength=1)[cells.col] > 1
    promise = np.bincount(cells.row, cells.data * is_shared, minlength=1)
    order = np.lexsort((cells.row, -promise[cells.row], cells.col))
    columns = cells.col[order]
    kept = order[np.arange(len(order)) - np.searchsorted(columns, columns) < CROWD]
    return csr_array((cells.data[kept], (cells.row[kept], cells.col[kept])), shape=features.shape)
