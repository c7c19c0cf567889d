"""What waits, kept between requests: reading 5,000 candidates again takes half a second."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from mygraph.curation.waiting_rows import KINDS, NOTE, PROPOSAL, Describer, Subject, Waiting
from mygraph.model.candidates import Candidate
from mygraph.model.ids import digest
from mygraph.model.records import Node
from mygraph.pipeline.amendments import agent_label
from mygraph.pipeline.cards import in_review_order
from mygraph.pipeline.second_look import lost_quotes, unreviewed
from mygraph.store.disk import encode
from mygraph.store.graph import Graph
from mygraph.store.inbox import Item
from mygraph.store.store import Store

Entry = tuple[Waiting, Subject]


def inbox_stamp(store: Store) -> str:
    try:
        status = store.layout.inbox.stat()
    except OSError:
        return ""
    return f"{status.st_ino}.{status.st_size}.{status.st_mtime_ns}"


def _wording(candidate: Candidate) -> str:
    """A verdict holds for these very words. A tie is part of a verdict."""
    return digest(encode(replace(candidate, tie=None).to_json()).decode())


@dataclass(frozen=True)
class Snapshot:
    entries: list[Entry]  # in the order of review
    coming: dict[str, Node]  # the nodes that wait to join the graph


class Backlog:
    """A file's time can miss a write, so whoever gives a verdict reads those candidates afresh."""

    def __init__(self) -> None:
        self._stamp = ""
        # By key. Those that were decided stay, for an undo to bring back.
        self._items: dict[str, Item] = {}
        self._wordings: dict[Item, str] = {}
        self._last: tuple[object, Snapshot] | None = None

    def now(self, store: Store, graph: Graph) -> Snapshot:
        stamp = inbox_stamp(store)
        state = stamp, graph.version, store.journal.size()
        if self._last and self._last[0] == state:
            return self._last[1]
        inbox = store.inbox()
        keys = inbox.verdicts().keys()
        if stamp != self._stamp or not keys <= self._items.keys():
            self._items = {item.candidate.key: item for item in inbox.waiting()}
            self._wordings = {item: _wording(item.candidate) for item in self._items.values()}
            self._stamp = stamp
        items = [item for key, item in self._items.items() if key in keys]
        sources = [arrival.source for arrival in inbox.arrivals()]
        self._last = state, self._snapshot(graph, items, sources)
        return self._last[1]

    def settled(self, store: Store) -> None:
        """The last write to the inbox was our own, and reworded nothing."""
        self._stamp, self._last = inbox_stamp(store), None

    def forget(self) -> None:
        self._items, self._last = {}, None

    def _snapshot(self, graph: Graph, items: list[Item], sources: list[Node]) -> Snapshot:
        coming = {n.id: n for n in (*sources, *(item.candidate.node for item in items)) if n}
        describe = Describer(graph, coming)
        doubted = [*unreviewed(graph), *lost_quotes(graph, None)]
        entries: list[Entry] = [(describe.doubted(item), item) for item in doubted]
        for group in in_review_order(items):
            key = digest(*(self._wordings[item] for item in group))
            candidates = [item.candidate for item in group]
            entries.append((describe.candidates(key, candidates), candidates))
        return Snapshot(sorted(entries, key=lambda entry: _rank(entry[0])), coming)


def _rank(row: Waiting) -> int:
    """An agent's notes are few and fresh. An import's may be thousands."""
    is_agents = row.kind == NOTE and any(name.startswith(agent_label("")) for name in row.sources)
    return KINDS.index(PROPOSAL if is_agents else row.kind)


_backlogs = WeakKeyDictionary[Store, Backlog]()


def backlog_of(store: Store) -> Backlog:
    return _backlogs.setdefault(store, Backlog())
