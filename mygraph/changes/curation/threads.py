"""The owner's word on which items are one thread. Nothing else of threads is in the journal."""

from mygraph.changes.curation.plans import Plan
from mygraph.core.change import THREAD, Op
from mygraph.core.errors import UsageError
from mygraph.core.vocabulary import THREAD_PREFIX
from mygraph.search.lookup import item_named
from mygraph.search.threads.history import Histories
from mygraph.search.threads.joining import own_thread
from mygraph.search.threads.tables import IndexedItem
from mygraph.search.threads.timeline import ALONE, Threads
from mygraph.store.graph import Graph


def join(graph: Graph, name: str, other: str) -> Plan:
    """Make the `other` thread a part of the first. Each is named by its id, or by a place."""
    kept, gone = (_item_of(graph, each) for each in (name, other))
    threads = Threads(graph)
    into, thread_id = threads.name_of(kept), threads.id_of(kept) or own_thread(kept.anchor)
    is_joined = gone in threads.of(kept).items
    ops = [] if is_joined else [Op(THREAD, f"{threads.name_of(gone)} {into}", {"into": into})]
    return Plan("join two threads", f"They are now one thread: {thread_id}.", [thread_id], ops)


def split(graph: Graph, name: str) -> Plan:
    """Take an item out of its thread, into one of its own."""
    if name.startswith(THREAD_PREFIX) or not (item := item_named(graph, name)):
        raise UsageError(
            f"{name!r} is not a place in a note. Give the file and line, as in minutes.md:12."
        )
    joins = (key for key in graph.keys(THREAD) if item.anchor + ALONE in key.split())
    ops = [Op(THREAD, item.anchor, {"into": ""}), *(Op.delete(THREAD, key) for key in joins)]
    threads, own = Threads(graph), own_thread(item.anchor)
    is_alone = len(threads.of(item).items) == 1
    is_alone &= not item.section or item not in threads.timeline(item.section).items
    return Plan("split a thread", f"Split it off, as {own}.", [own], [] if is_alone else ops)


def _item_of(graph: Graph, name: str) -> IndexedItem:
    if name.startswith(THREAD_PREFIX):
        timeline = Histories(graph).timeline_at(name)
        threads = Threads(graph)
        item = next((each for each in timeline.items if threads.id_of(each) == timeline.id), None)
    else:
        item = item_named(graph, name)
    if not item:
        raise UsageError(f"{name!r} cannot be joined. Give a file and line, as in a.md:12.")
    return item
