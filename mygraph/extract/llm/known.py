"""The claims that a batch may bear on, accepted or waiting, so that a model can use their ids."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import MENTIONED_IN, RETIRED, STATEMENT_TYPES
from mygraph.extract.llm.batches import Batch
from mygraph.search.drift.now import PRIVATE, where_now
from mygraph.search.likeness import most_related, related_to
from mygraph.search.threads import tables
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow
from mygraph.store.store import Store

MAX_KNOWN = 30
_OF_THREADS = 20  # of those, so that there is room for names
_ITEMS_TRIED = 200


class KnownClaims:
    """Reads the inbox once, for all the batches of a run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[str, list[InboxRow]] = {}
        for row in store.inbox().waiting():
            if row.outline.is_node:
                self._waiting.setdefault(row.outline.source_id, []).append(row)
        self._rows = {row.outline.id: row for rows in self._waiting.values() for row in rows}

    def for_batch(
        self, batch: Batch, fresh: Sequence[Node] = (), first: Sequence[Node] = ()
    ) -> list[Node]:
        """The statements of its threads, then what shares its words.

        `fresh` have been found in this run, and `first` are those of them that are on its threads.
        """
        return self._store.read(partial(self._for_batch, batch, fresh, first))

    def _for_batch(
        self, batch: Batch, fresh: Sequence[Node], first: Sequence[Node], graph: Graph
    ) -> list[Node]:
        text = "\n".join(f"{piece.above}\n{piece.text}" for piece in batch.pieces)
        outlines = (row.outline for row in self._rows.values())
        waiting = [Node(it.id, it.type, it.label or "") for it in outlines]
        others = [*related_to(graph, text, MAX_KNOWN), *fresh, *waiting]
        alike = most_related(others, text, 2 * MAX_KNOWN)
        found: dict[str, Node] = {}
        for node in (*islice(chain(first, self._of_threads(graph, batch)), _OF_THREADS), *alike):
            if node.id not in found and (node in fresh or self._may_show(graph, node.id)):
                found[node.id] = graph.node(node.id) or node
        return list(found.values())[:MAX_KNOWN]

    def _of_threads(self, graph: Graph, batch: Batch) -> Iterator[Node]:
        """The latest first."""
        names = [name for piece in batch.pieces for name in piece.names if name.thread]
        if not names:
            return
        tables.catch_up(graph)
        for source_id, lines in tables.places_of_threads(graph, names, _ITEMS_TRIED):
            rows = self._waiting.get(source_id, ())
            claims = [row.candidate.node for row in rows if _is_in(row.candidate.edges[0], lines)]
            claims += (
                graph.node(e.src) for e in graph.citing(source_id).values() if _is_in(e, lines)
            )
            yield from (claim for claim in claims if claim and claim.type in STATEMENT_TYPES)

    def _may_show(self, graph: Graph, claim_id: str) -> bool:
        """Its note may have been edited since, and have made its words private."""
        if node := graph.node(claim_id):
            states = (where_now(graph, edge).state for edge in islice(graph.mentions(claim_id), 5))
            return node.status not in RETIRED and PRIVATE not in states
        candidate = self._rows[claim_id].candidate
        return not any(where_now(graph, e, None, candidate.node).is_gone for e in candidate.quotes)


def _is_in(edge: Edge, lines: Container[int]) -> bool:
    return edge.type == MENTIONED_IN and edge.proof is not None and edge.proof.line in lines
