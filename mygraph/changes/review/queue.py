"""Review in any order: all that waits as one list, to filter and to decide by key."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from weakref import WeakKeyDictionary

from mygraph.changes.amendments import agent_label
from mygraph.changes.review.cards import CANDIDATE, KINDS, NOTE, PROPOSAL, CardMaker, ReviewCard
from mygraph.changes.review.pending import (
    CandidateGroup,
    OpenProposal,
    Pending,
    UnreviewedClaim,
    candidate_groups,
    gone_from_notes,
    lost_quotes,
    unreviewed,
)
from mygraph.changes.review.refused import HeldBack
from mygraph.changes.review.verdicts import UNDECIDED, UnderReview, Verdict, apply_verdicts
from mygraph.changes.undo import Undone, undo
from mygraph.core import change
from mygraph.core.candidates import Tie
from mygraph.core.errors import ConflictError, NotFoundError, UsageError
from mygraph.core.ids import name_key
from mygraph.core.records import Node
from mygraph.store.graph import Graph
from mygraph.store.history import CannotUndoError
from mygraph.store.inbox import InboxRow
from mygraph.store.store import Store

_FACETS = ("kind", "type", "source", "confidence")
_MOST_QUOTES = 5
# Ends the key of a candidate that has left its note, so that no earlier verdict covers it.
_GONE = "-gone"

Listed = tuple[ReviewCard, Pending]


@dataclass(frozen=True)
class ReviewFilter:
    """Each field that is set narrows the list."""

    kind: str = ""
    type: str = ""
    source: str = ""
    confidence: str = ""
    text: str = ""
    keys: Collection[str] | None = None

    def of(self, entries: list[Listed], but_for: str = "") -> list[Listed]:
        """The entries that fit, leaving the facet `but_for` aside."""
        for name in _FACETS:
            if name != but_for and (value := getattr(self, name)):
                entries = [entry for entry in entries if value in _values(entry[0], name)]
        if self.keys is not None:
            # An id brings the links that leave its claim too.
            keys = {*self.keys}
            entries = [
                (card, pending)
                for card, pending in entries
                if card.key in keys or card.id in keys or card.id.partition(" ")[0] in keys
            ]
        if text := name_key(self.text):
            entries = [(c, what) for c, what in entries if text in name_key(f"{c.label} {c.body}")]
        return entries


@dataclass(frozen=True)
class Listing:
    """A page of cards, and what a view needs to filter and decide all that fit."""

    version: int  # for `decide`
    items: list[ReviewCard]
    keys: list[str]  # of all that fit, in order
    unwarned: list[str]  # of those, the ones that may be accepted unseen
    departed: list[str]  # the candidates whose words have left their notes
    kinds: dict[str, str]  # by key, of those that are not candidates
    facets: dict[str, dict[str, int]]  # how many would fit with each value of each filter
    waiting: int  # whether they fit or not


@dataclass(frozen=True)
class Cards:
    """Cards in full, with the version to give `decide`."""

    version: int
    items: list[ReviewCard]


@dataclass(frozen=True)
class Decided:
    """What came of one verdict on some keys."""

    changes: list[str]  # for `undo`
    decided: int
    left: int  # that have changed or gone since they were shown, or are links that lack an end
    keys: list[str]  # of those that were decided
    held_back: Sequence[HeldBack] = ()  # of those that are left


class Queue:
    """All that waits in a store. A verdict is merged as soon as it is given."""

    def __init__(self, store: Store) -> None:
        self._store, self._cache = store, _caches.setdefault(store, _Cache())

    @property
    def stamp(self) -> str:
        """Differs once the list may. It reads no index, so any thread may ask."""
        return f"{self._store.journal.size()}.{_inbox_stamp(self._store)}"

    def listing(
        self, wanted: ReviewFilter, offset: int, limit: int, *, in_full: bool = True
    ) -> Listing:
        """One page of the cards that fit, with the keys and counts of them all."""
        if wanted.kind not in ("", *KINDS):
            raise UsageError(f"{wanted.kind!r} is not a kind. Use one of: {', '.join(KINDS)}.")

        def listed(graph: Graph) -> Listing:
            now = self._now(graph)
            maker, entries = now.maker(graph), now.checked(graph, now.entries)
            found = ReviewFilter(text=wanted.text, keys=wanted.keys).of(entries)
            facets = replace(wanted, text="", keys=None)
            fitting = facets.of(found)
            return Listing(
                version=graph.version,
                items=[
                    maker.in_full(card, pending, most_quotes=_MOST_QUOTES) if in_full else card
                    for card, pending in fitting[offset : offset + limit]
                ],
                keys=[card.key for card, _ in fitting],
                unwarned=[card.key for card, _ in fitting if not card.needs_a_look],
                departed=[card.key for card, _ in fitting if card.has_left_its_note],
                kinds={card.key: card.kind for card, _ in fitting if card.kind != CANDIDATE},
                facets={name: _tally(facets.of(found, but_for=name), name) for name in _FACETS},
                waiting=len(entries),
            )

        return self._store.read(listed)

    def cards(self, keys: Collection[str]) -> Cards:
        """Those of them that still wait, with every quote, and with hints."""

        def described(graph: Graph) -> Cards:
            maker, entries = self._now(graph).maker(graph), self._with(graph, keys)
            items = [maker.with_hints(maker.in_full(card, it), it) for card, it in entries]
            return Cards(graph.version, items)

        return self._store.read(described)

    def decide(
        self,
        keys: Collection[str],
        version: int | Mapping[str, int],
        action: str,
        tie: Tie | None = None,
    ) -> Decided:
        """Give one verdict on these cards, as far as they still are what the owner saw.

        `version` is that of the listing, or of each key's own. `tie` is one that a card offered.
        """
        store = self._store
        seen = {key: version if isinstance(version, int) else version[key] for key in keys}
        if not store.layout.sidecar.exists() and not store.layout.graph.exists():
            return Decided([], 0, len(seen), [])
        with store.writing():
            chosen = store.read(lambda graph: self._as_shown(graph, seen, tie))
            before = store.read(self._now)
            verdicts = [Verdict(pending, action, tie) for pending in chosen.values()]
            linked = before.linked_to(_rows_of(chosen.values()))
            applied = apply_verdicts(store, verdicts, UnderReview(linked))
            if chosen and all(isinstance(each, CandidateGroup) for each in chosen.values()):
                store.read(lambda graph: self._cache.drop_decided(store, graph, before))
            left = {card.key for card, _ in store.read(self._now).entries}
        done = sorted(key for key in chosen if key.removesuffix(_GONE) not in left)
        held_back = applied.outcome.held_back
        return Decided(applied.changes, len(done), len(seen) - len(done), done, held_back)

    def undo(self, changes: Sequence[str]) -> Undone:
        """Take back the verdict that made these changes. Raises ConflictError if it must stand."""
        try:
            return undo(self._store, changes[0])
        except (CannotUndoError, NotFoundError) as error:
            raise ConflictError(str(error)) from error

    def _now(self, graph: Graph) -> "_Backlog":
        return self._cache.now(self._store, graph)

    def _with(self, graph: Graph, keys: Collection[str]) -> list[Listed]:
        """Those that have these keys now. Only their own notes are looked at."""
        now = self._now(graph)
        near = ReviewFilter(keys={key.removesuffix(_GONE) for key in keys}).of(now.entries)
        return ReviewFilter(keys=keys).of(now.checked(graph, near))

    def _as_shown(self, graph: Graph, seen: dict[str, int], tie: Tie | None) -> dict[str, Pending]:
        """Those that still wait, and still are what the owner saw, by key."""
        entries = self._with(graph, seen)
        # A file's time can miss a write, so the chosen candidates are read afresh.
        rows = _rows_of(pending for card, pending in entries if card.key in seen)
        stored = self._store.inbox().waiting({row.outline.source_id for row in rows})
        fresh = {row.outline.key: row.stored for row in stored}
        if any(fresh.get(row.outline.key) != row.stored for row in rows):
            self._cache.forget()
            entries = self._with(graph, seen)
        maker = self._now(graph).maker(graph)
        found: dict[str, Pending] = {}
        for card, pending in entries:
            if card.key not in seen:
                continue
            if tie and all(offer.tie != tie for offer in maker.with_hints(card, pending).offers):
                continue
            is_proposal = isinstance(pending, OpenProposal)
            if is_proposal and graph.version_of(change.PROPOSAL, card.key) > seen[card.key]:
                continue
            if isinstance(pending, OpenProposal | UnreviewedClaim):
                pending = replace(pending, version=min(pending.version, seen[card.key]))
            found[card.key] = pending
        return found


@dataclass(frozen=True)
class _Backlog:
    """What waited at one moment."""

    entries: list[Listed]  # in the order of review
    coming: dict[str, Node | InboxRow]  # the sources and claims that are not merged, by id

    def maker(self, graph: Graph) -> CardMaker:
        return CardMaker(graph, self.coming.get)

    def checked(self, graph: Graph, entries: list[Listed]) -> list[Listed]:
        """With a warning on each candidate that its note has lost, and without the private."""
        maker = self.maker(graph)
        gone = gone_from_notes(graph, _rows_of(pending for _, pending in entries), maker.node)
        if not gone:
            return entries
        found: list[Listed] = []
        for card, pending in entries:
            if not isinstance(pending, CandidateGroup) or gone.keys().isdisjoint(pending.rows):
                found.append((card, pending))
            elif (warned := pending.warned_of(gone)).rows:
                found.append((replace(maker.brief(warned), key=card.key + _GONE), warned))
        return found

    def linked_to(self, chosen: Sequence[InboxRow]) -> list[InboxRow]:
        """The links of a rejected claim go with it, unless another note still proposes it."""
        waiting = _rows_of(pending for _, pending in self.entries)
        ids = {row.outline.id for row in chosen}
        links = [r for r in waiting if not ids.isdisjoint(r.outline.ends) and not r.outline.is_node]
        ends = ids | {end for row in (*links, *chosen) for end in row.outline.ends}
        near = [row for row in waiting if row.outline.id in ends]
        return [row.with_verdict(UNDECIDED) for row in (*near, *links)]


class _Cache:
    """A store's backlog, kept between requests: reading 50,000 candidates again takes seconds."""

    def __init__(self) -> None:
        self._stamp = ""
        # By key. Those that were decided stay, for an undo to bring back.
        self._rows: dict[str, InboxRow] = {}
        self._last: tuple[object, _Backlog] | None = None

    def now(self, store: Store, graph: Graph) -> _Backlog:
        state = _state(store, graph)
        if self._last and self._last[0] == state:
            return self._last[1]
        inbox = store.inbox()
        if state[0] == self._stamp and (keys := inbox.verdicts().keys()) <= self._rows.keys():
            rows = [row for key, row in self._rows.items() if key in keys]
        else:
            rows = inbox.waiting()
            self._stamp, self._rows = state[0], {row.outline.key: row for row in rows}
        coming: dict[str, Node | InboxRow] = {a.source.id: a.source for a in inbox.arrivals()}
        coming |= {row.outline.id: row for row in rows if row.outline.is_node}
        maker = CardMaker(graph, coming.get)
        candidates = [(maker.brief(group), group) for group in candidate_groups(rows)]
        self._last = state, _Backlog(_with_the_other_kinds(graph, maker, candidates), coming)
        return self._last[1]

    def drop_decided(self, store: Store, graph: Graph, before: _Backlog) -> None:
        """The only writes since `before` were our verdicts on candidates, which reword nothing."""
        keys, maker = store.inbox().verdicts().keys(), before.maker(graph)
        if not keys <= self._rows.keys():  # A review at the terminal has edited one meanwhile.
            self.forget()
            return
        groups = [(card, it) for card, it in before.entries if isinstance(it, CandidateGroup)]
        gone = {
            r.outline.id for _, group in groups for r in group.rows if r.outline.key not in keys
        }
        candidates = []
        for card, group in groups:
            # A link is described again, since its end may have come in under another label.
            if card.id not in gone and gone.isdisjoint(group.rows[0].outline.ends):
                candidates.append((card, group))
            elif rows := [row for row in group.rows if row.outline.key in keys]:
                left = CandidateGroup(rows)
                candidates.append((maker.brief(left), left))
        state = _state(store, graph)
        self._stamp = state[0]
        self._last = state, replace(before, entries=_with_the_other_kinds(graph, maker, candidates))

    def forget(self) -> None:
        self._rows, self._last = {}, None


_caches = WeakKeyDictionary[Store, _Cache]()


def _state(store: Store, graph: Graph) -> tuple[str, int, int]:
    return _inbox_stamp(store), graph.version, store.journal.size()


def _inbox_stamp(store: Store) -> str:
    try:
        status = store.layout.inbox.stat()
    except OSError:
        return ""
    return f"{status.st_ino}.{status.st_size}.{status.st_mtime_ns}"


def _with_the_other_kinds(
    graph: Graph, maker: CardMaker, candidates: Sequence[Listed]
) -> list[Listed]:
    pending: list[Pending] = [*unreviewed(graph), *lost_quotes(graph)]
    others = sorted(((maker.brief(each), each) for each in pending), key=lambda e: _rank(e[0]))
    at = sum(_rank(card) < KINDS.index(CANDIDATE) for card, _ in others)
    return [*others[:at], *candidates, *others[at:]]


def _rank(card: ReviewCard) -> int:
    """An agent's notes are few and fresh. An import's may be thousands."""
    is_agents = card.kind == NOTE and any(name.startswith(agent_label("")) for name in card.sources)
    return KINDS.index(PROPOSAL if is_agents else card.kind)


def _values(card: ReviewCard, facet: str) -> Sequence[str]:
    return card.sources if facet == "source" else (getattr(card, facet),)


def _tally(entries: list[Listed], facet: str) -> dict[str, int]:
    if facet == "source":
        counts = Counter(chain.from_iterable([card.sources for card, _ in entries]))
    else:
        counts = Counter([getattr(card, facet) for card, _ in entries])
    return {value: count for value, count in counts.most_common() if value}


def _rows_of(pending: Iterable[Pending]) -> list[InboxRow]:
    return [row for each in pending if isinstance(each, CandidateGroup) for row in each.rows]
