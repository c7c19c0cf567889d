"""The questions that front ends ask of a graph, with names and words as the user typed them.

Each imports what answers it, so that a command loads no more than it asks.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from mygraph.core.errors import UsageError
from mygraph.core.records import Node, first_day_of, last_day_of
from mygraph.core.redaction import clean_query
from mygraph.core.vocabulary import THREAD_PREFIX
from mygraph.search.drift.now import is_hidden
from mygraph.search.entries import Entry, entry
from mygraph.search.listing import listing
from mygraph.search.resolve import query, resolve
from mygraph.search.service import SearchService
from mygraph.store.graph import END_OF_TIME, Graph
from mygraph.store.reader import Reader

if TYPE_CHECKING:
    from mygraph.search.chain import Chain
    from mygraph.search.context.briefing import Scope
    from mygraph.search.context.forms import Context
    from mygraph.search.hits import Hits
    from mygraph.search.neighbours import Neighbourhood, PathStep
    from mygraph.search.reading import NoteText
    from mygraph.search.request import Filters, Ranking
    from mygraph.search.threads.history import Thread, ThreadSummary
    from mygraph.search.threads.tables import IndexedItem

Names = str | Sequence[str]


def search(
    service: SearchService,
    words: str,
    limit: int = 10,
    filters: Filters | None = None,
    ranking: Ranking | None = None,
) -> Hits:
    """Claims and passages of sources, best first."""
    from mygraph.search.request import Filters, Ranking

    hits = service.search(clean_query(words), limit, filters or Filters(), ranking or Ranking())
    hits[:] = [hit.with_secrets_masked() for hit in hits]
    return hits


def parse_filters(
    kind: str | None = None,
    *,
    type: Names = (),
    status: Names = (),
    source: Names = (),
    tag: Names = (),
    since: str = "",
    until: str = "",
    as_of: str = "",
) -> Filters:
    """A date may be a year or a month, and a list may be one name."""
    from mygraph.search.request import Filters

    return Filters(
        kind,
        types=_listed(type),
        statuses=_listed(status),
        sources=_listed(source),
        tags=_listed(tag),
        since=since and first_day_of(since),
        until=until and last_day_of(until),
        day=_day(as_of),
    )


def context(
    scopes: Sequence[Scope],
    words: str = "",
    *,
    budget: int | None = None,
    format: str = "markdown",
    unreviewed: bool = False,
    limit: int = 20,
    max_ideas: int | None = None,
    as_of: str = "",
    since: str = "",
    until: str = "",
    source: Names = (),
) -> Context:
    """What bears on `words`, or else where things stand, within `budget` tokens."""
    from mygraph.search.context.briefing import BRIEFING_BUDGET, QUERY_BUDGET, brief
    from mygraph.search.context.forms import ContextRequest

    words = clean_query(words)
    filters = parse_filters(source=source, since=since, until=until, as_of=as_of)
    # With `until`, nothing that was said later may come in, even as a caution.
    day = min(filters.day, filters.until or END_OF_TIME)
    filters = replace(filters, day=day, unreviewed=unreviewed, bare_names=False)
    if budget is None:
        budget = QUERY_BUDGET if words else BRIEFING_BUDGET
    return brief(scopes, ContextRequest(words, filters, budget, format, limit, max_ideas))


def thread(service: SearchService, store: Reader, name: str, *, limit: int = 20) -> Thread:
    """The thread with this id, that of the item at this place, or the one that fits these words."""
    from mygraph.search.request import Filters
    from mygraph.search.threads.history import Histories

    def exactly(graph: Graph) -> Thread | None:
        histories = Histories(graph)
        if name.startswith(THREAD_PREFIX):
            return histories.told(histories.timeline_at(name), limit)
        return histories.of_item(item, limit) if (item := item_named(graph, name)) else None

    if not (name := clean_query(name)):
        raise UsageError("A name is empty. Give some words, or a thread's id.")
    return store.read(exactly) or service.answer(
        name, 100, Filters(), lambda graph, answer: Histories(graph).named_by(answer, limit)
    )


def threads(store: Reader, *, limit: int = 20) -> list[ThreadSummary]:
    """Those that had news lately, the latest first."""
    from mygraph.search.threads.history import Histories

    return store.read(lambda graph: Histories(graph).recent(limit))


def item_named(graph: Graph, name: str) -> IndexedItem | None:
    """The item at a passage's id or at `FILE:LINE`."""
    from mygraph.search import reading
    from mygraph.search.threads import tables

    tables.catch_up(graph)
    location = reading.locate(graph, name)
    return tables.item_at(graph, reading.row_at(graph, location)) if location else None


def passage(store: Reader, name: str, *, most: int | None = None) -> NoteText | None:
    """The lines round a passage's id or `FILE:LINE`. None if the name is neither."""
    from mygraph.search import reading

    def read(graph: Graph) -> NoteText | None:
        location = reading.locate(graph, clean_query(name))
        return reading.around(graph, location, most) if location else None

    return store.read(read)


def note_text(store: Reader, source: Node, *, most: int | None = None) -> NoteText | None:
    """A source from its start, in up to `most` characters."""
    from mygraph.search import reading

    return store.read(lambda graph: reading.whole(graph, source, most)) if source.hash else None


def matching(store: Reader, words: str, *, limit: int = 10) -> list[Entry]:
    """Nodes that match, best first, each with its first few quotes and links."""
    return store.read(lambda graph: query(graph, clean_query(words), limit))


def nodes(
    store: Reader,
    node_type: str,
    *,
    owner: str = "",
    due: str = "",
    state: str = "",
    limit: int | None = None,
) -> list[Node]:
    """The nodes of one type, which may be a plural, or "tasks". `due` is the last day."""

    def shown(graph: Graph) -> list[Node]:
        found = listing(graph, node_type, clean_query(owner), due, state.lower())
        return [*islice((node for node in found if not is_hidden(graph, node.id)), limit)]

    return store.read(shown)


def show(store: Reader, name: str, *, limit: int = 50) -> Entry:
    """The node with this id or label, with up to `limit` quotes and links, and its history."""
    return store.read(lambda graph: entry(graph, _named(graph, name), limit, limit, full=True))


def neighbours(
    store: Reader,
    name: str,
    *,
    depth: int = 1,
    types: Sequence[str] = (),
    limit: int = 30,
    offset: int = 0,
) -> Neighbourhood:
    """The claims within `depth` links of a node, the nearest first. `types` are of links."""
    from mygraph.search.neighbours import around

    return store.read(lambda graph: around(graph, _named(graph, name), depth, types, offset, limit))


def path(store: Reader, start: str, end: str) -> list[PathStep]:
    """The shortest way between two nodes, named by id or label. Empty if there is none."""
    from mygraph.search.neighbours import shortest_path

    return store.read(lambda graph: shortest_path(graph, _named(graph, start), _named(graph, end)))


def causal_chain(
    store: Reader,
    name: str,
    *,
    causes: bool = True,
    effects: bool = True,
    depth: int = 5,
    limit: int = 30,
) -> Chain:
    """What led to a node and what it led to, with up to `limit` steps each way."""
    from mygraph.search.chain import chain

    return store.read(
        lambda graph: chain(graph, _named(graph, name), depth, limit, causes, effects)
    )


def _named(graph: Graph, name: str) -> Node:
    return resolve(graph, clean_query(name))


def _listed(names: Names) -> list[str]:
    return [*filter(None, map(clean_query, [names] if isinstance(names, str) else names))]


def _day(as_of: str) -> str:
    return last_day_of(as_of) if as_of else END_OF_TIME
