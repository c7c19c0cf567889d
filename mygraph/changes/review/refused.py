"""Find the parts of a verdict that the store would refuse, so that the rest can go in."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from mygraph.changes.merge import Merge
from mygraph.core.candidates import Candidate
from mygraph.core.change import Op
from mygraph.core.errors import StoreError
from mygraph.core.printing import one_line
from mygraph.store import admission
from mygraph.store.disk import UNCHANGED
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class HeldBack:
    """A candidate, a note or a proposal that goes on waiting, since the store refused it."""

    id: str
    label: str
    cause: str

    def tell(self) -> None:
        """Warn the owner."""
        label = one_line(self.label, 80)
        log.warning("“%s” could not be saved, so it stays in the inbox. %s", label, self.cause)


def why_refused(graph: Graph, planned: Sequence[Op]) -> str:
    """Empty if the store would commit these."""
    latest = {(op.kind, op.key): op for op in planned}
    ops = [
        op
        for name, op in latest.items()
        if graph.record(*name) != (None if op.deletes else op.fields)
    ]
    try:
        admission.admit(graph, ops, restoring=False)
    except StoreError as error:
        return str(error).replace(f" {UNCHANGED}", "")  # The rest does change it.
    return ""


def refused_parts(
    graph: Graph, arrivals: Sequence[Arrival], accepted: Sequence[Candidate]
) -> dict[str, HeldBack]:
    """By source id or candidate key. Each is tried with those that it needs, which have passed."""
    refused: dict[str, HeldBack] = {}
    notes: dict[str, Arrival] = {}
    claims: dict[str, Candidate] = {}

    def trial(arriving: Sequence[Arrival], candidates: Sequence[Candidate]) -> str:
        ends = {end for c in candidates if not c.node for end in c.ends}
        candidates = [*(claims[end] for end in ends if end in claims), *candidates]
        needs = {need for candidate in candidates for need in candidate.needs}
        merge = Merge(graph)
        for arrival in (*arriving, *(notes[need] for need in needs if need in notes)):
            merge.arrive(arrival)
        merge.accept(candidates)
        return why_refused(graph, merge.ops())

    def sift(candidates: list[Candidate]) -> None:
        for c, cause in _bisected(candidates, lambda some: trial((), some)):
            refused[c.key] = HeldBack(c.id, c.node.label if c.node else c.id, cause)

    for arrival, cause in _bisected(arrivals, lambda some: trial(some, ())):
        refused[arrival.source.id] = HeldBack(arrival.source.id, arrival.source.label, cause)
    notes.update({a.source.id: a for a in arrivals if a.source.id not in refused})
    sift([candidate for candidate in accepted if candidate.node])
    claims.update({c.id: c for c in accepted if c.node and c.key not in refused})
    sift([candidate for candidate in accepted if not candidate.node])
    return refused


def _bisected(parts: Sequence[T], why: Callable[[Sequence[T]], str]) -> Iterator[tuple[T, str]]:
    """Those that fail on their own. Halving finds a few among thousands in a few trials."""
    if not parts or not (cause := why(parts)):
        return
    if len(parts) == 1:
        yield parts[0], cause
    else:
        yield from _bisected(parts[: len(parts) // 2], why)
        yield from _bisected(parts[len(parts) // 2 :], why)
