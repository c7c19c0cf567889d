"""All that waits for the owner as one list, to be decided in any order."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import attrgetter, itemgetter

from mygraph.changes.review.backlog import Snapshot, backlog_of, inbox_stamp
from mygraph.changes.review.conclude import Outcome, conclude
from mygraph.changes.review.refused import HeldBack
from mygraph.changes.review.rows import (
    CANDIDATE,
    DEPARTED,
    KINDS,
    Describer,
    Entry,
    Subject,
    Waiting,
)
from mygraph.changes.review.second_look import Doubted, commit_verdicts, first_id
from mygraph.changes.review.session import log_verdicts
from mygraph.changes.review.suggestions import own_tie
from mygraph.changes.undo import Undone, undo
from mygraph.core import change
from mygraph.core.candidates import Candidate, Tie
from mygraph.core.errors import ConflictError, NotFoundError, UsageError
from mygraph.core.ids import name_key
from mygraph.store.graph import Graph
from mygraph.store.history import CannotUndoError, continuing
from mygraph.store.inbox import ACCEPT, REJECT, InboxRow
from mygraph.store.store import Store

__all__ = ["Cards", "Decided", "Listing", "Queue", "ReviewFilter", "Waiting"]

_FACETS = ("kind", "type", "source", "confidence")
_MOST_QUOTES = 5


@dataclass(frozen=True)
class ReviewFilter:
    """Each field that is set narrows the list."""

    kind: str = ""
    type: str = ""
    source: str = ""
    confidence: str = ""
    text: str = ""
    keys: Collection[str] | None = None

    def of(self, entries: list[Entry], but_for: str = "") -> list[Entry]:
        for name in _FACETS:
            if name != but_for and (value := getattr(self, name)):
                entries = [entry for entry in entries if value in _values(entry[0], name)]
        if self.keys is not None:
            # An id brings the links that leave its claim too.
            keys = {*self.keys}
            entries = [
                (row, what)
                for row, what in entries
                if row.key in keys or row.id in keys or row.id.partition(" ")[0] in keys
            ]
        if text := name_key(self.text):
            entries = [(r, what) for r, what in entries if text in name_key(f"{r.label} {r.body}")]
        return entries


def _values(row: Waiting, facet: str) -> Sequence[str]:
    return row.sources if facet == "source" else (getattr(row, facet),)


@dataclass(frozen=True)
class Listing:
    version: int  # for `decide`
    items: list[Waiting]
    keys: list[str]  # of all that fit, in order
    unwarned: list[str]  # of those, the ones that may be accepted unseen
    departed: list[str]  # the candidates whose words have left their notes
    kinds: dict[str, str]  # by key, of those that are not candidates
    facets: dict[str, dict[str, int]]  # how many would fit with each value of each filter
    waiting: int  # whether they fit or not


@dataclass(frozen=True)
class Cards:
    version: int
    items: list[Waiting]


@dataclass(frozen=True)
class Decided:
    changes: list[str]  # for `undo`
    decided: int
    left: int  # that have changed or gone since they were shown, or are links that lack an end
    keys: list[str]  # of those that were decided
    held_back: Sequence[HeldBack] = ()  # of those that are left


class Queue:
    def __init__(self, store: Store) -> None:
        self._store, self._backlog = store, backlog_of(store)

    @property
    def stamp(self) -> str:
        """Differs once the list may. It reads no index, so any thread may ask."""
        return f"{self._store.journal.size()}.{inbox_stamp(self._store)}"

    def listing(
        self, wanted: ReviewFilter, offset: int, limit: int, *, in_full: bool = True
    ) -> Listing:
        if wanted.kind not in ("", *KINDS):
            raise UsageError(f"{wanted.kind!r} is not a kind. Use one of: {', '.join(KINDS)}.")

        def listed(graph: Graph) -> Listing:
            now = self._now(graph)
            describe = Describer(graph, now.coming)
            entries = describe.against_the_notes(now.entries)
            found = ReviewFilter(text=wanted.text, keys=wanted.keys).of(entries)
            facets = replace(wanted, text="", keys=None)
            fitting = facets.of(found)
            return Listing(
                graph.version,
                [
                    describe.in_full(row, what, _MOST_QUOTES) if in_full else row
                    for row, what in fitting[offset : offset + limit]
                ],
                [row.key for row, _ in fitting],
                [row.key for row, _ in fitting if not row.needs_a_look],
                [row.key for row, _ in fitting if row.has_departed],
                {row.key: row.kind for row, _ in fitting if row.kind != CANDIDATE},
                {name: _tally(facets.of(found, but_for=name), name) for name in _FACETS},
                len(entries),
            )

        return self._store.read(listed)

    def cards(self, keys: Collection[str]) -> Cards:
        """Those of them that still wait, with every quote, and with hints."""

        def described(graph: Graph) -> Cards:
            describe, entries = Describer(graph, self._now(graph).coming), self._with(graph, keys)
            items = [describe.with_hints(describe.in_full(*entry), entry[1]) for entry in entries]
            return Cards(graph.version, items)

        return self._store.read(described)

    def described(self, item: Doubted) -> Waiting:
        def in_full(graph: Graph) -> Waiting:
            describe = Describer(graph, {})
            return describe.in_full(describe.doubted(item), item)

        return self._store.read(in_full)

    def decide(
        self,
        keys: Collection[str],
        version: int | Mapping[str, int],
        *,
        accept: bool,
        tie: Tie | None = None,
    ) -> Decided:
        """`version` is that of the listing which the owner saw, or of each key's own.

        `tie` is one that a card offered.
        """
        store = self._store
        seen = {key: version if isinstance(version, int) else version[key] for key in keys}
        if not store.layout.sidecar.exists() and not store.layout.graph.exists():
            return Decided([], 0, len(seen), [])
        with store.writing():
            chosen = store.read(lambda graph: self._as_shown(graph, seen, tie))
            doubted = [
                replace(what, keep=accept, version=what.version and min(what.version, seen[key]))
                for key, what in chosen.items()
                if isinstance(what, Doubted)
            ]
            committed, held_back = commit_verdicts(store, doubted)
            changes = [each.id for each in committed]
            if candidates := [item.candidate for item in _items(chosen.values())]:
                reason = continuing("review", first_id(committed))
                outcome = self._conclude(reason, candidates, ACCEPT if accept else REJECT, tie)
                changes += filter(None, [outcome.change])
                held_back += outcome.held_back
            left = {row.key for row, _ in store.read(self._now).entries}
            done = [key for key in chosen if key.removesuffix(DEPARTED) not in left]
        return Decided(changes, len(done), len(seen) - len(done), sorted(done), held_back)

    def undo(self, changes: Sequence[str]) -> Undone:
        """Take back the verdict that made these changes. Raises ConflictError if it must stand."""
        try:
            return undo(self._store, changes[0])
        except (CannotUndoError, NotFoundError) as error:
            raise ConflictError(str(error)) from error

    def _now(self, graph: Graph) -> Snapshot:
        return self._backlog.now(self._store, graph)

    def _with(self, graph: Graph, keys: Collection[str]) -> list[Entry]:
        """Those that have these keys now. Only their own notes are looked at."""
        now = self._now(graph)
        near = ReviewFilter(keys={key.removesuffix(DEPARTED) for key in keys}).of(now.entries)
        return ReviewFilter(keys=keys).of(Describer(graph, now.coming).against_the_notes(near))

    def _as_shown(self, graph: Graph, seen: dict[str, int], tie: Tie | None) -> dict[str, Subject]:
        """Those that still wait, and still are what the owner saw."""

        def chosen() -> dict[str, Subject]:
            return {row.key: what for row, what in self._with(graph, seen) if row.key in seen}

        found = chosen()
        items = _items(found.values())
        stored = self._store.inbox().waiting({item.outline.source_id for item in items})
        fresh = {item.outline.key: item.stored for item in stored}
        if any(fresh.get(item.outline.key) != item.stored for item in items):
            self._backlog.forget()
            found = chosen()
        describe = Describer(graph, self._now(graph).coming)

        def stands(what: Subject, version: int) -> bool:
            if isinstance(what, Doubted):
                key = what.proposal and what.proposal.key
                return not tie and (not key or graph.version_of(change.PROPOSAL, key) <= version)
            return not tie or any(offer.tie == tie for offer in describe.offers(what))

        return {key: what for key, what in found.items() if stands(what, seen[key])}

    def _conclude(
        self, reason: str, chosen: list[Candidate], verdict: str, tie: Tie | None
    ) -> Outcome:
        """The links of a rejected claim go with it, unless another note still proposes it."""
        store, inbox = self._store, self._store.inbox()
        before = store.read(self._now)
        waiting = _items([what for _, what in before.entries])
        # Apart, since undoing the change that took a note in also withdraws its candidates.
        if arriving := {arrival.source.id for arrival in inbox.arrivals()}:
            with store.unattended():
                conclude(store, "review", [], arriving)
        items = [InboxRow.of(replace(c, tie=tie or own_tie(c)), verdict) for c in chosen]
        # This verdict overrules one that a review at the terminal has saved but not merged.
        saved, keys = inbox.verdicts(), [candidate.key for candidate in chosen]
        if overruled := [
            (k, InboxRow.of(c)) for k, c in zip(keys, chosen, strict=True) if saved.get(k)
        ]:
            inbox.save(overruled)
        ids, decided = {candidate.id for candidate in chosen}, {*keys}
        links = [i for i in waiting if not ids.isdisjoint(i.outline.ends) and not i.outline.is_node]
        ends = ids | {end for item in (*links, *items) for end in item.outline.ends}
        near = [item for item in waiting if item.outline.id in ends]
        items += [InboxRow.of(i.candidate) for i in (*near, *links) if i.outline.key not in decided]
        outcome, _ = conclude(store, reason, items, ())
        store.read(lambda graph: self._backlog.settled(store, graph, before))
        log_verdicts(store, chosen, verdict)
        return outcome


def _tally(entries: list[Entry], facet: str) -> dict[str, int]:
    values = map(attrgetter("sources" if facet == "source" else facet), map(itemgetter(0), entries))
    counts = Counter(chain.from_iterable(values) if facet == "source" else values)
    return {value: count for value, count in counts.most_common() if value}


def _items(subjects: Collection[Subject]) -> list[InboxRow]:
    return [item for what in subjects if not isinstance(what, Doubted) for item in what]
