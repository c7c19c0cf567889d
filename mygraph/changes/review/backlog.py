"""All that waits, as steps of brief cards. It is kept between requests while nothing changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from mygraph.changes.amendments import agent_label
from mygraph.changes.review.cards import NOTE, CardMaker, ReviewCard
from mygraph.changes.review.pending import (
    CandidateGroup,
    Pending,
    gone_from_notes,
    lost_quotes,
    not_remade,
    unreviewed,
)
from mygraph.changes.review.steps import Followers, Step, steps_of
from mygraph.core.ids import digest
from mygraph.core.records import Node
from mygraph.store.graph import Graph
from mygraph.store.inbox import BY_AGENT, InboxRow
from mygraph.store.store import Store
from mygraph.store.tally import MARKUP, Tally, tally_of

# Ends the key of a candidate that has left its note, so that no earlier verdict covers it.
DEPARTED = "-gone"

Listed = tuple[ReviewCard, Pending]


@dataclass(frozen=True)
class ListedStep:
    """A step of candidates, or one thing that is in the graph already."""

    key: str
    entries: Sequence[Listed]
    step: Step | None = None  # Its claims are those of `entries`, unless those were narrowed.

    @property
    def is_markup(self) -> bool:
        return self.key == MARKUP


@dataclass(frozen=True)
class Backlog:
    """What waited at one moment."""

    steps: list[ListedStep]  # in the order of review
    rows: Sequence[InboxRow]
    followers: Followers
    coming: dict[str, Node | InboxRow]  # the sources and claims that are not merged, by id

    @cached_property
    def tally(self) -> Tally:
        return tally_of(row.waiter for row in self.rows)

    def maker(self, graph: Graph) -> CardMaker:
        return CardMaker(graph, self.coming.get)

    def checked(self, graph: Graph, steps: Sequence[ListedStep]) -> list[ListedStep]:
        """With a warning on each candidate that its note has lost, and without the private."""
        maker = self.maker(graph)
        rows = rows_of(pending for step in steps for _, pending in step.entries)
        if not (gone := gone_from_notes(graph, rows, maker.node)):
            return [*steps]

        def warned(entries: Sequence[Listed]) -> Iterable[Listed]:
            for card, pending in entries:
                if not isinstance(pending, CandidateGroup) or gone.keys().isdisjoint(pending.rows):
                    yield card, pending
                elif (group := pending.warned_of(gone)).rows:
                    yield replace(maker.brief(group), key=card.key + DEPARTED), group

        found = (replace(step, entries=[*warned(step.entries)]) for step in steps)
        return [step for step in found if step.entries]


class Cache:
    """A store's backlog: reading 50,000 candidates again takes seconds."""

    def __init__(self) -> None:
        self._stamp = ""
        # By key. Those that were decided stay, for an undo to bring back.
        self._rows: dict[str, InboxRow] = {}
        self._last: tuple[object, Backlog] | None = None

    def now(self, store: Store, graph: Graph) -> Backlog:
        state = inbox_stamp(store), graph.version, store.journal.size()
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
        followers = Followers(rows)
        steps = _listed(graph, CardMaker(graph, coming.get), rows, followers)
        self._last = state, Backlog(steps, rows, followers, coming)
        return self._last[1]

    def after_verdict(self, store: Store) -> None:
        """The last write to the inbox was our own verdict, which rewords nothing."""
        self._stamp = inbox_stamp(store)

    def forget(self) -> None:
        self._rows, self._stamp, self._last = {}, "", None


_caches = WeakKeyDictionary[Store, Cache]()


def cache_of(store: Store) -> Cache:
    return _caches.setdefault(store, Cache())


def inbox_stamp(store: Store) -> str:
    try:
        status = store.layout.inbox.stat()
    except OSError:
        return ""
    return f"{status.st_ino}.{status.st_size}.{status.st_mtime_ns}"


def rows_of(pending: Iterable[Pending]) -> list[InboxRow]:
    return [row for each in pending if isinstance(each, CandidateGroup) for row in each.rows]


def _listed(
    graph: Graph, maker: CardMaker, rows: Sequence[InboxRow], followers: Followers
) -> list[ListedStep]:
    """What agents wrote and what notes have lost is fresh. An import's notes may be thousands."""

    def entry(group: CandidateGroup) -> Listed:
        card = maker.brief(group)
        # A link that an agent hangs on a claim after that was shown is not covered.
        links = [r.wording for r in followers.links_of(card.id) if r.extractor.startswith(BY_AGENT)]
        # The first half outlasts a rewording, so that a page can tell what is new.
        return replace(card, key=f"{digest(card.id, length=8)}.{digest(card.key, *links)}"), group

    def of_step(step: Step) -> ListedStep:
        if step.kind != MARKUP:
            first = step.claims[0].row.outline
            key = digest(first.key, first.label or "", first.body)
            return ListedStep(key, [entry(claim.group) for claim in step.claims], step)
        # A name counts once, however its notes spell it.
        by_id: dict[str, list[InboxRow]] = {}
        for row in step.rows:
            by_id.setdefault(row.outline.id, []).append(row)
        return ListedStep(MARKUP, [entry(CandidateGroup(rows)) for rows in by_id.values()], step)

    in_graph: list[Pending] = [*unreviewed(graph), *not_remade(lost_quotes(graph), rows)]
    fresh: list[ListedStep] = []
    imported: list[ListedStep] = []
    for pending in in_graph:
        card = maker.brief(pending)
        is_agents = any(name.startswith(agent_label("")) for name in card.sources)
        part = imported if card.kind == NOTE and not is_agents else fresh
        part.append(ListedStep(card.key, [(card, pending)]))
    return [*fresh, *map(of_step, steps_of(graph, rows) if rows else ()), *imported]
