"""Candidates whose words have left their notes on disk since those were read."""

from collections.abc import Callable, Iterable
from functools import cache

from mygraph.core.candidates import DISCOVER, Doubt
from mygraph.core.records import Node
from mygraph.search.drift.now import DELETED, PRIVATE, tracker_of, where_now
from mygraph.store.graph import Graph
from mygraph.store.inbox import InboxRow

QUOTE_GONE = "quote_gone"
# A candidate with this doubt is not shown at all.
NOW_PRIVATE = Doubt(QUOTE_GONE, "its words are now private")


def departed(
    graph: Graph, items: Iterable[InboxRow], source_of: Callable[[str], Node | None]
) -> dict[InboxRow, Doubt]:
    """Each with its warning. Only those of notes that have changed are read in full."""

    @cache
    def on_disk(source_id: str) -> tuple[Node | None, str]:
        """The source, and the stored version that its file still holds, if it does."""
        source = None if source_id == DISCOVER else source_of(source_id)
        if not source:
            return None, ""
        file = tracker_of(graph).file_of(source)[1]
        is_altered = file.changed or file.is_deleted or source.missing_since
        return source, "" if is_altered else source.hash

    found = {}
    for item in items:
        source, version = on_disk(item.outline.source_id)
        if source and version != item.outline.version and (doubt := _doubt(graph, item, source)):
            found[item] = doubt
    return found


def _doubt(graph: Graph, item: InboxRow, source: Node) -> Doubt | None:
    places = (where_now(graph, e, source, item.candidate.node) for e in item.candidate.edges)
    gone = {place.state: place.source for place in places if place.is_gone}
    if PRIVATE in gone:
        return NOW_PRIVATE
    if DELETED in gone:
        return Doubt(QUOTE_GONE, f"{gone[DELETED]} has been deleted since it was read")
    return next((Doubt(QUOTE_GONE, f"{name} no longer says this") for name in gone.values()), None)
