"""Whether what waits is worth a reminder. It loads little, since `context` asks each time."""

from datetime import date, timedelta

from mygraph.core.records import today
from mygraph.search.threads import tables
from mygraph.store.graph import Graph
from mygraph.store.store import Store

RECENT_DAYS = 92  # before the newest note


def newest_day(graph: Graph) -> date:
    tables.catch_up(graph)
    return date.fromisoformat(tables.last_day(graph, today()) or today())


def is_pressing(store: Store) -> bool:
    """Whether a recent or undated claim waits. Old matters and markup can wait for good."""

    def check(graph: Graph) -> bool:
        since = (newest_day(graph) - timedelta(RECENT_DAYS)).isoformat()
        for source_id, starts in store.inbox().places_of_statements().items():
            items = map(tables.items_by_offset(graph, source_id).at, starts)
            if any(not item or not item.day or item.day >= since for item in items):
                return True
        return False

    return store.read(check)
