"""The tools that answer a question from the memory."""

from itertools import islice
from typing import Annotated, Literal, NotRequired

from mcp.types import CallToolResult
from pydantic import Field
from typing_extensions import TypedDict

from mygraph.changes.agents.agent import Agent
from mygraph.changes.agents.pending import recalled
from mygraph.core.errors import UsageError
from mygraph.core.records import Json, filled
from mygraph.core.vocabulary import ACCEPTED, RETIRED
from mygraph.search import lookup
from mygraph.search.context.budget import tokens
from mygraph.search.entries import place_in
from mygraph.search.hits import Hit
from mygraph.search.lenses import LENSES
from mygraph.search.profiles import PROFILES
from mygraph.search.request import Ranking
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import (
    Limit,
    Offset,
    Paged,
    Words,
)
from mygraph.server.toolsets.tools import Tools, reply

Day = Annotated[str, Field(description="As in 2024, 2024-06 or 2024-06-30.")]
AsOf = Annotated[str, Field(description="A date: what held then, and not what holds now.")]


class Found(TypedDict):
    kind: Literal["claim", "passage"]
    id: str
    score: float
    text: str
    type: NotRequired[str]
    status: NotRequired[str]
    quote: NotRequired[str]
    is_quote_unreviewed: NotRequired[bool]
    source: NotRequired[str]
    path: NotRequired[str]
    line: NotRequired[int]
    date: NotRequired[str]
    speaker: NotRequired[str]
    under: NotRequired[str]
    is_gone: NotRequired[bool]
    cautions: NotRequired[list[str]]


class Results(Paged):
    results: list[Found]
    caution: NotRequired[str]


class Briefing(TypedDict):
    context: str


def add_to(tools: Tools) -> None:
    hub = tools.hub

    @tools.reading
    def context(
        query: Annotated[str, Field(description="The user's question, in their words.")] = "",
        budget: Annotated[int, Field(ge=100, le=10_000, description="In tokens.")] = 2000,
        unreviewed: Annotated[bool, Field(description="Include agents' notes, marked.")] = True,
        as_of: AsOf = "",
    ) -> Annotated[CallToolResult, Briefing]:
        """Start here. Get what the user's memory says that bears on a question, as cited claims
        and passages within a budget. With no query: their goals, decisions and preferences."""
        with tools.graph() as graph:
            room = budget // 3 if unreviewed and not as_of else 0
            waiting = recalled(Agent(graph.store, "", hub.writes), query, room)
            budget -= tokens(waiting)
            known = lookup.context(
                graph.scopes(), query, budget=budget, unreviewed=unreviewed, as_of=as_of
            )
        text = f"{known}{waiting}"
        return reply({"context": text}, text)

    def listing(types: list[str], limit: int, offset: int) -> CallToolResult:
        with tools.store() as store:
            nodes = [
                n for kind in types for n in lookup.nodes(store, kind) if n.status not in RETIRED
            ]
        hits = (
            Hit("claim", n.id, 0, n.label, "", None, None, "", n.status, type=n.type) for n in nodes
        )
        found = [*map(_found, islice(hits, offset, offset + limit))]
        return reply({"results": found} | rows.page(offset, limit, len(nodes) > offset + limit))

    @tools.reading
    def search(
        query: Annotated[str, Field(description="A question, or words. Empty lists the `types`.")],
        kind: Literal["claim", "passage"] | None = None,
        types: Annotated[Words, Field(description="Of claims, such as decision.")] = None,
        statuses: Annotated[Words, Field(description="Such as superseded or unreviewed.")] = None,
        sources: Annotated[Words, Field(description="Notes or folders, by title or path.")] = None,
        tags: Words = None,
        since: Day = "",
        until: Day = "",
        as_of: AsOf = "",
        profile: Annotated[
            str, Field(description=f"{', '.join(PROFILES)}. By default the query decides.")
        ] = "",
        weights: Annotated[
            dict[str, float] | None,
            Field(description=f"By lens, over the profile's: {', '.join(LENSES)}."),
        ] = None,
        limit: Limit = 10,
        offset: Annotated[Offset, Field(le=1000)] = 0,
    ) -> Annotated[CallToolResult, Results]:
        """Find claims, and passages of the user's notes and chats, the best first. Each says where
        it is from. Claims that were superseded or retracted come only by status or as_of."""
        if not query.strip():
            if not types or any((statuses, sources, tags, since, until, as_of)):
                raise UsageError("Give a query; or only `types`, to list the claims of those.")
            return listing(types, limit, offset)
        filters = lookup.parse_filters(
            kind,
            type=types or (),
            status=statuses or (),
            source=sources or (),
            tag=tags or (),
            since=since,
            until=until,
            as_of=as_of,
        )
        ranking = Ranking(profile, weights=weights or {})
        with tools.graph() as graph:
            hits = lookup.search(graph.search, query, offset + limit + 1, filters, ranking)
        cautions = [f"The {lens} lens failed: {why}" for lens, why in hits.failures.items()]
        if hits.is_doubtful:
            cautions.append("Nothing clearly matches: these are only the nearest.")
        data = {"results": [*map(_found, hits[offset : offset + limit])]}
        more = rows.page(offset, limit, len(hits) > offset + limit)
        return reply(data | filled(caution=" ".join(cautions)) | more)


def _found(hit: Hit) -> Json:
    return {
        "kind": hit.kind,
        "id": hit.id,
        "score": hit.score,
        "text": rows.cut(hit.text, 1600),
    } | filled(
        type=hit.type,
        status=hit.status != ACCEPTED and hit.status,
        quote=hit.excerpt.rstrip(".") != hit.text and rows.cut(hit.excerpt),
        is_quote_unreviewed=hit.is_quote_unreviewed,
        source=place_in(hit.source, hit.line, hit.page),
        path=hit.path,
        line=hit.line,
        date=hit.date,
        speaker=hit.speaker,
        under=" > ".join(hit.headings[-2:]),
        is_gone=hit.is_gone,
        cautions=[*hit.warnings],
    )
