"""Find the nodes that have most in common, without trying every pair."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from mygraph.analytics.network import Numbers, Scores

# A hub, a long source or a common word pairs up only this many of its members. The work is then
# at most this many times the size of the graph, where all pairs would be its square.
CROWD = 64
_ROWS_AT_ONCE = 4096


def is_crowded(features: csr_array) -> bool:
    return bool(features.nnz and np.bincount(features.indices).max() > CROWD)


def likely_pairs(
    features: csr_array,
    apart: csr_array,
    count: int,
    sides: tuple[Numbers, Numbers] | None = None,
) -> Iterator[tuple[int, int]]:
    """The `count` pairs of rows with the largest dot products, best first.

    `features` has a row for each node and a column for each thing that nodes can share. Pairs that
    have a cell in `apart` are left out. With `sides`, a pair has a node of each, in that order.
    """
    everyone = np.arange(features.shape[0])
    firsts, seconds = sides or (everyone, everyone)
    left = _thinned(features[firsts])
    right = csr_array((_thinned(features[seconds]) if sides else left).T)
    best: Scores = np.empty((3, 0))
    for start in range(0, len(firsts), _ROWS_AT_ONCE):
        rows = firsts[start : start + _ROWS_AT_ONCE]
        products = left[start : start + _ROWS_AT_ONCE] @ right
        found = (products - products.multiply(apart[rows][:, seconds])).tocoo()
        block = np.array([-found.data.round(9), rows[found.row], seconds[found.col]])
        is_wanted = (block[0] < 0) & ((block[1] < block[2]) | bool(sides))
        if best.shape[1] == count:
            is_wanted &= block[0] < best[0, -1]
        best = np.hstack([best, block[:, is_wanted]])
        best = best[:, np.lexsort(best[::-1])[:count]]
    return ((one, other) for one, other in best[1:].T.astype(int).tolist())


def _thinned(features: csr_array) -> csr_array:
    """Each column keeps CROWD rows: those that have the most to share elsewhere."""
    cells = features.tocoo()
    is_shared = np.bincount(cells.col, minlength=1)[cells.col] > 1
    promise = np.bincount(cells.row, cells.data * is_shared, minlength=1)
    order = np.lexsort((cells.row, -promise[cells.row], cells.col))
    columns = cells.col[order]
    kept = order[np.arange(len(order)) - np.searchsorted(columns, columns) < CROWD]
    return csr_array((cells.data[kept], (cells.row[kept], cells.col[kept])), shape=features.shape)
