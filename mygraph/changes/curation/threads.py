"""The owner's word on which items are one thread. Nothing else of threads is in the journal."""

from mygraph.changes.curation.plans import Plan
from mygraph.core.change import THREAD, Op
from mygraph.core.errors import UsageError
from mygraph.core.vocabulary import THREAD_PREFIX
from mygraph.search.lookup import item_named
from mygraph.search.threads.history import Histories
from mygraph.search.threads.joining import own_thread
from mygraph.search.threads.timeline import Threads
from mygraph.store.graph import Graph


def join(graph: Graph, name: str, other: str) -> Plan:
    """Make the `other` thread a part of the first. Each is named by its id, or by a place."""
    (kept, placing), (gone, other_placing) = (_thread_named(graph, each) for each in (name, other))
    ops = [*placing, *other_placing, Op(THREAD, gone, {"into": kept})] if kept != gone else []
    return Plan(f"join {gone} to {kept}", f"Joined {gone} to {kept}.", [kept], ops)


def split(graph: Graph, name: str) -> Plan:
    """Take an item out of its thread, into one of its own."""
    if name.startswith(THREAD_PREFIX) or not (item := item_named(graph, name)):
        raise UsageError(f"{name!r} is no item. Name it by its place, as in minutes.md:12.")
    threads, own = Threads(graph), own_thread(item.anchor)
    ops = [Op(THREAD, item.anchor, {"into": own}), Op.delete(THREAD, own)]
    is_alone = len(threads.of(item).items) == 1
    return Plan(f"split off {own}", f"Split it off, as {own}.", [own], [] if is_alone else ops)


def _thread_named(graph: Graph, name: str) -> tuple[str, list[Op]]:
    """With what it takes to give a thread to an item that has none."""
    if name.startswith(THREAD_PREFIX):
        return Histories(graph).timeline_at(name).id, []
    if not (item := item_named(graph, name)):
        raise UsageError(f"{name!r} is no thread. Give its id, or a place such as minutes.md:12.")
    if thread := Threads(graph).id_of(item):
        return thread, []
    return own_thread(item.anchor), [Op(THREAD, item.anchor, {"into": own_thread(item.anchor)})]
