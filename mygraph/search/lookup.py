"""The questions that front ends ask of a graph, with names and words as the user typed them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mygraph.core.records import Node, first_day_of, last_day_of
from mygraph.core.redaction import clean_query
from mygraph.search.around import Neighbourhood, around
from mygraph.search.chain import Chain, chain
from mygraph.search.context.forms import MARKDOWN, Context
from mygraph.search.drift.now import is_hidden
from mygraph.search.entries import Entry, entry
from mygraph.search.hits import Hits
from mygraph.search.path import Step, shortest_path
from mygraph.search.query import query
from mygraph.search.request import Filters, Ranking
from mygraph.search.resolve import resolve, resolve_type
from mygraph.search.service import SearchService
from mygraph.store.graph import END_OF_TIME, NO_LIMIT, Graph, View
from mygraph.store.reader import Reader

if TYPE_CHECKING:
    from mygraph.search.context.briefing import Scope

Names = str | Sequence[str]


def search(
    service: SearchService,
    words: str,
    limit: int = 10,
    filters: Filters | None = None,
    ranking: Ranking | None = None,
) -> Hits:
    """Claims and passages of sources, best first."""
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
    format: str = MARKDOWN,
    unreviewed: bool = False,
    limit: int = 20,
    max_ideas: int | None = None,
    as_of: str = "",
) -> Context:
    """What bears on `words`, or else what matters most, within `budget` tokens."""
    from mygraph.search.context.briefing import brief

    return brief(
        scopes,
        clean_query(words),
        View(_day(as_of), unreviewed),
        budget=budget,
        form=format,
        limit=limit,
        max_ideas=max_ideas,
    )


def matching(store: Reader, words: str, *, limit: int = 10) -> list[Entry]:
    """Nodes that match, best first, each with its first few quotes and links."""
    return store.read(lambda graph: query(graph, clean_query(words), limit))


def nodes(store: Reader, node_type: str, *, limit: int | None = None) -> list[Node]:
    """The nodes of one type, by label. The type may be a plural."""

    def shown(graph: Graph) -> list[Node]:
        found = graph.of_type(resolve_type(graph, node_type), limit or NO_LIMIT)
        return [node for node in found if not is_hidden(graph, node.id)]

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
    return store.read(lambda graph: around(graph, _named(graph, name), depth, types, offset, limit))


def path(store: Reader, start: str, end: str) -> list[Step]:
    """The shortest way between two nodes, named by id or label. Empty if there is none."""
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
    return store.read(
        lambda graph: chain(graph, _named(graph, name), depth, limit, causes, effects)
    )


def _named(graph: Graph, name: str) -> Node:
    return resolve(graph, clean_query(name))


def _listed(names: Names) -> list[str]:
    return [*filter(None, map(clean_query, [names] if isinstance(names, str) else names))]


def _day(as_of: str) -> str:
    return last_day_of(as_of) if as_of else END_OF_TIME
