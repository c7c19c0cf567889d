"""Decided candidates, and the notes that they quote, as changes to the graph."""

from collections.abc import Sequence

from mygraph.changes.merge import Merge, Merged
from mygraph.changes.review.refused import HeldBack, refused_parts
from mygraph.core.candidates import Candidate
from mygraph.core.change import NODE, VERDICT, Change
from mygraph.core.errors import StoreError
from mygraph.core.records import Json
from mygraph.core.vocabulary import ACCEPT, REJECT, UNDECIDED
from mygraph.store.disk import UNCHANGED
from mygraph.store.graph import Graph
from mygraph.store.history import continuing
from mygraph.store.inbox import Arrival, InboxRow
from mygraph.store.store import Store


class ReviewMerger:
    """Commits the changes of one review, and adds up what they did. One undo covers them all."""

    def __init__(self, store: Store, reason: str, part_of: str | None) -> None:
        self._store, self._reason, self._part_of = store, reason, part_of
        self.changes: list[str] = []
        self.added: dict[str, Merged] = {}
        self.new_sources = 0
        self.settled: set[str] = set()
        self.events: list[Json] = []
        self.refused: dict[str, HeldBack] = {}  # by a source's id or a candidate's key

    def commit(
        self,
        arrivals: Sequence[Arrival],
        rows: Sequence[InboxRow],
        seen_again: Sequence[Candidate] = (),
    ) -> tuple[Change | None, set[str]]:
        """All that the store does not refuse. Returns the change, and the keys that it settles."""
        try:
            return self._commit(arrivals, rows, seen_again)
        except StoreError:
            accepted = _candidates_with(rows, ACCEPT)
            refused = self._store.read(lambda graph: refused_parts(graph, arrivals, accepted))
            if not refused:
                raise
        # Without its verdict, each is shown again and can be rejected.
        self._store.inbox().reopen([row for row in rows if row.outline.key in refused])
        self.refused |= refused
        arrivals = [arrival for arrival in arrivals if arrival.source.id not in refused]
        done = self._commit(arrivals, self.as_they_stand(rows), seen_again)
        for part in refused.values():
            part.tell()
        return done

    def as_they_stand(self, rows: Sequence[InboxRow]) -> list[InboxRow]:
        return [r.with_verdict(UNDECIDED) if r.outline.key in self.refused else r for r in rows]

    def taken_in(self, arrivals: Sequence[Arrival]) -> list[str]:
        return [each.source.id for each in arrivals if each.source.id not in self.refused]

    def _commit(
        self, arrivals: Sequence[Arrival], rows: Sequence[InboxRow], seen_again: Sequence[Candidate]
    ) -> tuple[Change | None, set[str]]:
        def planned(graph: Graph) -> Merge:
            merge = Merge(graph)
            for arrival in arrivals:
                merge.arrive(arrival)
            merge.accept(_candidates_with(rows, ACCEPT))
            merge.reject(_candidates_with(rows, REJECT))
            merge.see_again(seen_again)
            merge.pass_over(_perhaps_decided(graph, [row for row in rows if not row.verdict]))
            return merge

        merge = self._store.read(planned)
        reason = continuing(self._reason, self._part_of or next(iter(self.changes), None))
        try:
            change = self._store.commit(reason, lambda _: merge.ops())
        except StoreError as error:
            if not self.changes:
                raise
            told = str(error).replace(UNCHANGED, "Only some of the notes were saved.")
            raise StoreError(told) from error.__cause__
        if change:
            self.changes.append(change.id)
        for source_id, more in merge.added.items():
            self.added[source_id] = self.added.get(source_id, Merged()) + more
        self.new_sources += merge.new_sources
        self.settled |= merge.settled
        self.events += merge.events
        return change, merge.settled


def _candidates_with(rows: Sequence[InboxRow], action: str) -> list[Candidate]:
    return [row.read() for row in rows if row.verdict == action]


def _perhaps_decided(graph: Graph, rows: Sequence[InboxRow]) -> list[Candidate]:
    """Only one with a verdict in the graph, or whose ends are there, can have been dealt with."""
    refused = graph.held(VERDICT, (row.outline.key for row in rows))
    ends = graph.held(NODE, {end for row in rows for end in row.outline.ends})
    near = (row for row in rows if row.outline.key in refused or ends.issuperset(row.outline.ends))
    return [row.candidate for row in near]
