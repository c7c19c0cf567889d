"""Makes a context: what each graph offers, and how much of it fits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from mygraph.core.records import now
from mygraph.search.context.budget import ContextDraft, Offer, fill, joined
from mygraph.search.context.cautions import with_cautions
from mygraph.search.context.evidence import claim_of
from mygraph.search.context.forms import (
    BEHIND,
    PINNED,
    Context,
    ContextRequest,
    Section,
)
from mygraph.search.context.items import ItemOffers
from mygraph.search.context.later import LaterStatements
from mygraph.search.context.overview import about, overview
from mygraph.search.context.relevant import relevant, relevant_section
from mygraph.search.resolve import sources_called
from mygraph.search.service import SearchService
from mygraph.search.threads import tables
from mygraph.store.graph import END_OF_TIME, Graph
from mygraph.store.reader import Reader

if TYPE_CHECKING:
    from mygraph.search.threads.ranking import Answer

QUERY_BUDGET, BRIEFING_BUDGET = 2000, 3000


@dataclass(frozen=True)
class Scope:
    """A graph to draw on. It needs a name only where there are two."""

    name: str
    store: Reader
    search_service: SearchService


def brief(scopes: Sequence[Scope], request: ContextRequest) -> Context:
    """What bears on the query, or without one, where things stand."""
    drafts = [_draft(scope, request) for scope in _having_sources(scopes, request.filters.sources)]
    draft = joined(drafts)
    draft = replace(draft, empty=replace(draft.empty, format=request.format))

    def filled(_: Graph | None = None) -> Context:
        later = LaterStatements(stores_of(scopes), request.view, query=request.query)
        return fill(draft, request.budget, later)

    # Filling asks a hundred small questions, which are quicker within one read. But a read
    # within another store's would take that one's damage for its own.
    return scopes[0].store.read(filled) if len(scopes) == 1 else filled()


def stores_of(scopes: Iterable[Scope]) -> dict[str, Reader]:
    """By the name of the scope."""
    return {scope.name: scope.store for scope in scopes}


def draft_of(
    graph: Graph, scope: str, sections: Iterable[Section], offers: list[Offer]
) -> ContextDraft:
    """With every section and offer marked as this scope's."""

    def scoped(offer: Offer) -> Offer:
        section, later = replace(offer.section, scope=scope), tuple(map(scoped, offer.later))
        return replace(offer, section=section, later=later)

    counts, named = graph.counts(), (replace(each, scope=scope) for each in sections)
    return ContextDraft(
        Context(now(), counts.nodes, counts.edges, tuple(named)), [*map(scoped, offers)]
    )


def _having_sources(scopes: Sequence[Scope], names: Sequence[str]) -> Sequence[Scope]:
    """A note that the user names need be in only one of the graphs."""

    def has_all(graph: Graph) -> bool:
        return all(sources_called(graph, name) for name in names)

    return [scope for scope in scopes if not names or scope.store.read(has_all)] or scopes


def _draft(scope: Scope, request: ContextRequest) -> ContextDraft:
    if not request.query:
        return scope.store.read(partial(_build, scope.name, request))
    wanted = min(max(request.budget // 30, 50), 2000)
    build = partial(_build, scope.name, request)
    return scope.search_service.answer(request.query, wanted, request.filters, build)


def _build(
    scope: str, request: ContextRequest, graph: Graph, answer: "Answer | None" = None
) -> ContextDraft:
    view, filters = request.view, request.filters
    items = ItemOffers(graph, filters)
    pinned = [claim_of(graph, node, view, request.query) for node in graph.pinned(view)]
    if answer:
        sections = [relevant_section(answer), BEHIND]
        offers = relevant(graph, request, answer, items, pinned)
    else:
        sections, offers = overview(graph, filters, items, request.limit, request.max_ideas)
    doubt = ""
    if answer and (answer.doubt or not offers):
        doubt = answer.doubt.reason if answer.doubt else "My notes have no answer."
    offers = [*(Offer(claim, PINNED) for claim in pinned), *offers]
    offers = with_cautions(graph, offers, view, look_further=bool(answer))
    draft = draft_of(graph, scope, [PINNED, *sections], offers)
    empty = replace(
        draft.empty,
        as_of=None if view.day == END_OF_TIME else view.day,
        query=request.query,
        about=() if answer else about(graph, items),
        newest=tables.last_day(graph, view.day),
        unreviewed=0 if view.unreviewed else graph.count_unreviewed(),
        doubt=doubt,
    )
    return replace(draft, empty=empty)
