"""The tools that answer a question from the memory."""

from itertools import islice
from typing import Annotated, Literal

from mcp.types import CallToolResult
from pydantic import Field

from mygraph.changes.agents.agent import Agent
from mygraph.changes.agents.pending import recalled
from mygraph.core.errors import UsageError
from mygraph.core.records import Json, filled
from mygraph.core.vocabulary import ACCEPTED, RETIRED
from mygraph.search import lookup
from mygraph.search.entries import place_in
from mygraph.search.hits import Hit
from mygraph.search.profiles import PROFILES
from mygraph.search.request import Ranking
from mygraph.search.tokens import tokens
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import (
    Limit,
    Offset,
    Words,
)
from mygraph.server.toolsets.tools import Tools, reply


def add_to(tools: Tools) -> None:
    hub = tools.hub

    @tools.reading
    def context(
        query: str = "",
        budget: Annotated[int, Field(ge=100, le=10_000)] = 2000,
        unreviewed: bool = True,
        as_of: str = "",
        since: str = "",
        until: str = "",
        sources: Words = None,
    ) -> CallToolResult:
        """Start here, with the user's question: cited claims and passages, in `budget` tokens. With
        no query, a briefing."""
        with tools.graph() as graph:
            room = budget // 3 if unreviewed and not (as_of or since or until or sources) else 0
            waiting = recalled(Agent(graph.store, "", hub.writes), query, room)
            budget -= tokens(waiting)
            known = lookup.context(
                graph.scopes(),
                query,
                budget=budget,
                unreviewed=unreviewed,
                as_of=as_of,
                since=since,
                until=until,
                source=sources or (),
            )
        text = f"{known}{waiting}"
        return reply({"context": text}, text)

    @tools.reading
    def thread(query: str = "", limit: Limit = 12) -> CallToolResult:
        """One subject's timeline and latest state, by words or id. Empty lists recent threads."""
        with tools.graph() as graph:
            if query.strip():
                text = str(lookup.thread(graph.search, graph.store, query, limit=limit))
            else:
                recent = lookup.threads(graph.store, limit=limit)
                text = "\n".join(f"- {each}" for each in recent) or "There are no threads yet."
        return reply({"thread": text}, text)

    def listing(types: list[str], limit: int, offset: int) -> CallToolResult:
        with tools.store() as store:
            every = (node for kind in types for node in lookup.nodes(store, kind))
            nodes = [node for node in every if node.status not in RETIRED and not node.is_done]
        hits = (
            Hit("claim", n.id, 0, n.label, "", None, None, "", n.status, type=n.type) for n in nodes
        )
        found = [*map(_found, islice(hits, offset, offset + limit))]
        return reply({"results": found} | rows.page(offset, limit, len(nodes) > offset + limit))

    @tools.reading
    def search(
        query: str,
        kind: Literal["claim", "passage"] | None = None,
        types: Words = None,
        statuses: Words = None,
        sources: Words = None,
        tags: Words = None,
        since: str = "",
        until: str = "",
        as_of: str = "",
        profile: Annotated[str, Field(description=", ".join(PROFILES))] = "",
        weights: dict[str, float] | None = None,
        limit: Limit = 10,
        offset: Annotated[Offset, Field(le=1000)] = 0,
    ) -> CallToolResult:
        """Ranked claims and passages of notes. An empty query lists the claims of `types`, such as
        decision."""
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
        source=place_in(hit.source, hit.line, hit.page, hit.moment),
        path=hit.path,
        line=hit.line,
        date=hit.date,
        speaker=hit.speaker,
        under=" > ".join(hit.headings[-2:]),
        is_gone=hit.is_gone,
        cautions=[*hit.warnings],
    )
