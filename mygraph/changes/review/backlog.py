"""What waits, kept between requests: reading 50,000 candidates again takes seconds."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from mygraph.changes.amendments import agent_label
from mygraph.changes.review.cards import in_review_order
from mygraph.changes.review.rows import (
    CANDIDATE,
    KINDS,
    NOTE,
    PROPOSAL,
    Coming,
    Describer,
    Entry,
    Waiting,
)
from mygraph.changes.review.second_look import Doubted, lost_quotes, unreviewed
from mygraph.core.ids import digest
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow
from mygraph.store.store import Store


def inbox_stamp(store: Store) -> str:
    try:
        status = store.layout.inbox.stat()
    except OSError:
        return ""
    return f"{status.st_ino}.{status.st_size}.{status.st_mtime_ns}"


def _wording(item: InboxRow) -> str:
    """A verdict holds for these very words. A tie, the last field, is part of a verdict."""
    return item.stored.rpartition(b'"tie": ')[0].decode()


@dataclass(frozen=True)
class Snapshot:
    entries: list[Entry]  # in the order of review
    coming: Coming


class Backlog:
    """A file's time can miss a write, so whoever gives a verdict reads those candidates afresh."""

    def __init__(self) -> None:
        self._stamp = ""
        # By key. Those that were decided stay, for an undo to bring back.
        self._items: dict[str, InboxRow] = {}
        self._last: tuple[object, Snapshot] | None = None

    def now(self, store: Store, graph: Graph) -> Snapshot:
        state = _state(store, graph)
        if self._last and self._last[0] == state:
            return self._last[1]
        inbox = store.inbox()
        if state[0] == self._stamp and (keys := inbox.verdicts().keys()) <= self._items.keys():
            items = [item for key, item in self._items.items() if key in keys]
        else:
            items = inbox.waiting()
            self._stamp, self._items = state[0], {item.outline.key: item for item in items}
        coming: Coming = {arrival.source.id: arrival.source for arrival in inbox.arrivals()}
        coming |= {item.outline.id: item for item in items if item.outline.is_node}
        describe = Describer(graph, coming)
        entries = [_entry(describe, group) for group in in_review_order(items)]
        self._last = state, _with_the_doubted(graph, entries, coming)
        return self._last[1]

    def settled(self, store: Store, graph: Graph, before: Snapshot) -> None:
        """The only writes since `before` were verdicts of our own, which reworded nothing."""
        keys, describe = store.inbox().verdicts().keys(), Describer(graph, before.coming)
        if not keys <= self._items.keys():  # A review at the terminal has edited one meanwhile.
            self.forget()
            return
        groups = [(row, what) for row, what in before.entries if not isinstance(what, Doubted)]
        gone = {i.outline.id for _, group in groups for i in group if i.outline.key not in keys}
        entries: list[Entry] = []
        for row, group in groups:
            # A link is described again, since its end may have come in under another label.
            if row.id not in gone and gone.isdisjoint(group[0].outline.ends):
                entries.append((row, group))
            elif left := [item for item in group if item.outline.key in keys]:
                entries.append(_entry(describe, left))
        state = _state(store, graph)
        self._stamp, self._last = (
            state[0],
            (state, _with_the_doubted(graph, entries, before.coming)),
        )

    def forget(self) -> None:
        self._items, self._last = {}, None


def _state(store: Store, graph: Graph) -> tuple[str, int, int]:
    return inbox_stamp(store), graph.version, store.journal.size()


def _entry(describe: Describer, group: Sequence[InboxRow]) -> Entry:
    return describe.candidates(digest(*map(_wording, group)), group), group


def _with_the_doubted(graph: Graph, candidates: list[Entry], coming: Coming) -> Snapshot:
    describe, doubted = Describer(graph, coming), [*unreviewed(graph), *lost_quotes(graph, None)]
    others: list[Entry] = [(describe.doubted(item), item) for item in doubted]
    others.sort(key=lambda entry: _rank(entry[0]))
    at = sum(_rank(row) < KINDS.index(CANDIDATE) for row, _ in others)
    return Snapshot([*others[:at], *candidates, *others[at:]], coming)


def _rank(row: Waiting) -> int:
    """An agent's notes are few and fresh. An import's may be thousands."""
    is_agents = row.kind == NOTE and any(name.startswith(agent_label("")) for name in row.sources)
    return KINDS.index(PROPOSAL if is_agents else row.kind)


_backlogs = WeakKeyDictionary[Store, Backlog]()


def backlog_of(store: Store) -> Backlog:
    return _backlogs.setdefault(store, Backlog())
