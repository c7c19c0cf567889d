"""Claims that seem to reverse one another, in the order in which they were said."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from mygraph.core.change import NODE, THREAD
from mygraph.core.commands import command_line
from mygraph.core.records import Edge, Node
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import TASK
from mygraph.core.words import phrase
from mygraph.search.opposition import opposition
from mygraph.search.stance import conflict, neighbours
from mygraph.search.threads import tables
from mygraph.search.threads.timeline import Threads
from mygraph.sources.document import HEADING
from mygraph.sources.items import Item, is_ticket, split_into_items
from mygraph.sources.outline import outline
from mygraph.store import links
from mygraph.store.graph import NO_LIMIT, Graph

_LASTING = ("decision", "goal", "preference", "finding", "idea")


@dataclass(frozen=True)
class Reversal:
    older: str
    newer: str
    older_label: str
    newer_label: str
    older_date: str
    newer_date: str
    reason: str
    command: str


@dataclass(frozen=True)
class Statement:
    """A claim, the last day on which it was said, and its evidence. It may be undated."""

    node: Node
    day: str
    edge: Edge | None = None


@dataclass(frozen=True)
class _Place:
    """The item that holds a quote."""

    edge: Edge
    version: str
    start: int
    key: str  # its ticket or address, or else the words of its subject


def statement_of(graph: Graph, node: Node) -> Statement:
    return Statement(node, graph.last_dated(node.id), next(iter(graph.mentions(node.id, 1)), None))


def can_reverse(node: Node) -> bool:
    return node.type in _LASTING and TASK not in node.tags


def reversal_between(graph: Graph, first: Statement, second: Statement) -> Reversal | None:
    """On one day, `second` is the newer. An undated one is never the newer of a dated one."""
    old, new = sorted((first, second), key=lambda statement: statement.day)
    if not _may_conflict(old.node, new.node):
        return None
    then, now = _place_of(graph, old.edge), _place_of(graph, new.edge)
    if then and now and (then.version, then.start) == (now.version, now.start):
        return None  # The claims of one item are its argument, and not a change of mind.
    if then and now and _are_on_one_thread(graph, then, now):
        reason = opposition(old.node, new.node, on_one_subject=True)
    elif then and now and is_ticket(then.key) and is_ticket(now.key):
        reason = None
    else:
        reason = conflict(old.node, new.node)
    return _ordered(old, new, reason) if reason else None


def reversal(graph: Graph, one: Node, other: Node) -> Reversal | None:
    """Between two claims in the graph."""
    if not (_may_conflict(one, other) or _may_conflict(other, one)):
        return None

    def recorded(said: Statement) -> tuple[object, ...]:
        start = said.edge.proof.start if said.edge and said.edge.proof else 0
        return said.node.created_at, graph.version_of(NODE, said.node.id), start, said.node.id

    first, second = sorted((statement_of(graph, one), statement_of(graph, other)), key=recorded)
    return reversal_between(graph, first, second)


def reversals_of(graph: Graph, node: Node) -> Iterator[Reversal]:
    """Between a claim in the graph and the others that stand."""
    if can_reverse(node) and graph.holds(node.id):
        yield from filter(None, (reversal(graph, other, node) for other in neighbours(graph, node)))


def stated_reversals(graph: Graph, node: Node, day: str) -> Iterator[Reversal]:
    """A SUPERSEDES link from a note or a model retires nothing, but is worth a warning."""
    for newer_id in dict.fromkeys(links.ends(graph, node.id, "SUPERSEDES", "backward", NO_LIMIT)):
        if (newer := graph.node(newer_id)) and graph.holds(newer_id, day):
            yield _ordered(Statement(node, ""), statement_of(graph, newer), "A link says so.")


def _ordered(old: Statement, new: Statement, reason: str) -> Reversal:
    older, newer = old.node, new.node
    command = command_line("supersede", older.id, newer.id)
    return Reversal(older.id, newer.id, older.label, newer.label, old.day, new.day, reason, command)


def _may_conflict(earlier: Node, later: Node) -> bool:
    """By their words alone, which are far quicker to compare than their items are to find."""
    is_pair = earlier.id != later.id and can_reverse(earlier) and can_reverse(later)
    return is_pair and bool(opposition(earlier, later, on_one_subject=True))


def _place_of(graph: Graph, edge: Edge | None) -> _Place | None:
    """From the stored text, since the index has no items of a note that is still in review."""
    if not (edge and edge.proof and (copy := graph.copies.of(edge))):
        return None
    items = _items_in(copy)
    start, key = items[bisect_right(items, edge.proof.start, key=lambda item: item[0]) - 1]
    return _Place(edge, edge.proof.hash, start, key)


@lru_cache(maxsize=32)
def _items_in(copy: SourceText) -> list[tuple[int, str]]:
    """Where each starts, and its key."""
    items = split_into_items(outline(copy, "", ""))
    return [(-1, ""), *sorted((item.lines[0].start, _key_of(item)) for item in items)]


def _key_of(item: Item) -> str:
    """A note's own title, which may be that of every meeting, is no subject."""
    is_subject = item.head and (item.head.parent or item.head.kind != HEADING)
    return item.key or (phrase(item.topic) if is_subject else "")


def _are_on_one_thread(graph: Graph, one: _Place, other: _Place) -> bool:
    """Whether they have one ticket, address or subject, or the owner has joined their threads."""
    if one.key and one.key == other.key:
        return True
    if not graph.has_any(THREAD):
        return False
    tables.catch_up(graph)
    threads, found = Threads(graph), []
    for edge in (one.edge, other.edge):
        row = tables.row_with(
            graph, edge.source_id, edge.excerpt, edge.proof.line if edge.proof else 0
        )
        found.append("" if row is None else threads.id_of(tables.item_at(graph, row)))
    return found[0] == found[1] != ""
