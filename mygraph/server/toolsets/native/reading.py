"""The tools that answer a question from the memory."""

from itertools import islice
from typing import Annotated, Literal, NotRequired

from mcp.types import CallToolResult
from pydantic import Field
from typing_extensions import TypedDict

from mygraph.agents.pending import bearing_on, require_reviewed
from mygraph.curation.claims import link_type
from mygraph.errors import UsageError
from mygraph.model.records import Json
from mygraph.model.text import one_line
from mygraph.model.vocabulary import ACCEPTED, RETIRED
from mygraph.search.chain import Tree
from mygraph.search.entries import Link, place_in
from mygraph.search.hits import Hit
from mygraph.search.lenses import LENSES
from mygraph.search.profiles import PROFILES
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import Claim, Limit, Name, Offset, Paged, Quote, Relation
from mygraph.server.toolsets.tools import Tools, reply

Day = Annotated[str, Field(description="As in 2024, 2024-06 or 2024-06-30.")]
AsOf = Annotated[str, Field(description="A date: what held then, and not what holds now.")]
Words = list[str] | None


class Found(TypedDict):
    kind: Literal["claim", "passage"]
    id: str
    score: float
    text: str
    type: NotRequired[str]
    status: NotRequired[str]
    quote: NotRequired[str]
    source: NotRequired[str]
    path: NotRequired[str]
    line: NotRequired[int]
    date: NotRequired[str]
    speaker: NotRequired[str]
    under: NotRequired[str]
    is_gone: NotRequired[bool]


class Results(Paged):
    results: list[Found]
    caution: NotRequired[str]


class Briefing(TypedDict):
    context: str


class Shown(Paged, Claim):
    aliases: NotRequired[list[str]]
    tags: NotRequired[list[str]]
    quotes: list[Quote]
    quote_count: int
    links: list[Relation]
    link_count: int
    history: list[str]


class Reached(Claim):
    hops: int
    via: NotRequired[Relation]
    more: NotRequired[int]


class Neighbours(Paged, Claim):
    neighbours: list[Reached]


class Way(Claim):
    path: NotRequired[list[Reached]]
    causes: NotRequired[list[Reached]]
    effects: NotRequired[list[Reached]]
    more: NotRequired[int]


class ChangeRow(TypedDict):
    version: int
    change: str
    time: str
    by: str
    what: str
    nodes: int
    edges: int
    claims: list[Claim]
    undone: NotRequired[bool]


class Changes(TypedDict):
    changes: list[ChangeRow]
    cursor: int
    has_more: bool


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
        with tools.memory() as memory:
            text = str(memory.context(query, budget=budget, unreviewed=unreviewed, as_of=as_of))
            waiting = (
                bearing_on(memory.agent("", hub.writes), query) if unreviewed and not as_of else []
            )
        lines = (f'- {c.id}: "{one_line(c.edges[0].excerpt, 300)}" [unreviewed]' for c in waiting)
        text += "\n".join(["", "Proposed by agents, and not yet accepted:", *lines]) * bool(waiting)
        return reply({"context": text}, text)

    def listing(types: list[str], limit: int, offset: int) -> CallToolResult:
        with tools.memory() as memory:
            nodes = [n for kind in types for n in memory.nodes(kind) if n.status not in RETIRED]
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
        with tools.memory() as memory:
            hits = memory.search(
                *(query, offset + limit + 1, kind),
                type=types or (),
                status=statuses or (),
                source=sources or (),
                tag=tags or (),
                since=since,
                until=until,
                as_of=as_of,
                profile=profile,
                weights=weights,
            )
        cautions = [f"The {lens} lens failed: {why}" for lens, why in hits.failures.items()]
        cautions += ["Nothing clearly matches: these are only the nearest."] * hits.is_doubtful
        data = {"results": [*map(_found, hits[offset : offset + limit])]}
        more = rows.page(offset, limit, len(hits) > offset + limit)
        return reply(data | rows.filled(caution=" ".join(cautions)) | more)

    @tools.reading
    def show(
        claim: Name, limit: Limit = 10, offset: Offset = 0
    ) -> Annotated[CallToolResult, Shown]:
        """Get one claim in full: its quotes with their sources, its links and its history. Use it
        to check a claim before you rely on it. A source's links are its claims."""
        with tools.memory() as memory:
            require_reviewed(memory.agent("", hub.writes), claim)
            entry = memory.show(claim, limit=offset + limit)
        node, quotes = entry.node, entry.quotes[offset:]
        return reply(
            rows.claim(node, 20_000)
            | rows.filled(aliases=[*node.aliases], tags=[*node.tags])
            | {
                "quotes": [rows.quote(each, 30_000 // len(quotes)) for each in quotes],
                "quote_count": entry.quote_count,
                "links": [rows.relation(node.id, link) for link in entry.links[offset:]],
                "link_count": entry.link_count,
                "history": [f"{c.time} {c.actor}: {c.reason}" for c in entry.history[-5:]],
            }
            | rows.page(offset, limit, max(entry.quote_count, entry.link_count) > offset + limit)
        )

    @tools.reading
    def neighbours(
        claim: Name,
        depth: Annotated[int, Field(ge=1, le=3)] = 1,
        link_types: Annotated[Words, Field(description="Such as DEPENDS_ON or BLOCKS.")] = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, Neighbours]:
        """List the claims linked to one, either way round and the nearest first, each with the
        link and its quote. Use it to see what surrounds a person, project or decision."""
        kinds = [*map(link_type, link_types or ())]
        with tools.memory() as memory:
            near = memory.neighbours(claim, depth=depth, types=kinds, limit=limit, offset=offset)
        found = [
            rows.claim(each.node, 200) | {"hops": each.hops, "via": _via(each.parent, each.via)}
            for each in near.neighbours
        ]
        more = rows.page(offset, limit, near.has_more)
        return reply(rows.claim(near.node, 200) | {"neighbours": found} | more)

    @tools.reading
    def path(
        start: Name,
        end: Annotated[str, Field(description="Another claim. Leave out for a causal chain.")] = "",
        depth: Annotated[int, Field(ge=1, le=10, description="Of a causal chain.")] = 5,
        limit: Limit = 20,
    ) -> Annotated[CallToolResult, Way]:
        """With `end`: the shortest way between two claims, empty if there is none. Without: the
        causal chain of `start`, what led to it and what it led to. Each link is quoted."""
        with tools.memory() as memory:
            if not end:
                chain = memory.chain(start, depth=depth, limit=limit)
                ways = {"causes": _tree(chain.causes), "effects": _tree(chain.effects)}
                more = sum(tree.more for tree in (chain.causes, chain.effects) if tree)
                return reply(rows.claim(chain.node, 200) | ways | rows.filled(more=more))
            first, steps = memory.show(start, limit=1).node, memory.path(start, end)
        found = [
            rows.claim(step.node, 200)
            | {"hops": hops}
            | rows.filled(via=step.via and _via(steps[hops - 1].node.id, step.via))
            for hops, step in enumerate(steps[: limit + 1])
        ]
        more = len(steps) - len(found)
        return reply(rows.claim(first, 200) | {"path": found} | rows.filled(more=more))

    @tools.reading
    def changes(
        cursor: Annotated[
            int | None, Field(ge=0, lt=2**63, description="The cursor of an earlier call.")
        ] = None,
        limit: Limit = 10,
    ) -> Annotated[CallToolResult, Changes]:
        """List the latest changes to the memory, by the user and by agents, the oldest first. Keep
        the cursor, and give it next time to get only what is new."""
        with tools.memory() as memory:
            found, version = memory.changes(cursor, limit), memory.version
        told = [
            {"version": c.seq, "change": c.id[:8], "time": c.time, "by": c.actor, "what": c.reason}
            | {"nodes": c.nodes, "edges": c.edges, "claims": [rows.claim(n, 100) for n in claims]}
            | rows.filled(undone=c.undone)
            for c, claims in found
        ]
        cursor = found[-1][0].seq if found else version
        return reply(
            {
                "changes": told,
                "cursor": cursor,
                "has_more": len(found) == limit and cursor < version,
            }
        )


def _found(hit: Hit) -> Json:
    return {
        "kind": hit.kind,
        "id": hit.id,
        "score": hit.score,
        "text": rows.cut(hit.text, 1600),
    } | rows.filled(
        type=hit.type,
        status=hit.status != ACCEPTED and hit.status,
        quote=hit.quote.rstrip(".") != hit.text and rows.cut(hit.quote),
        source=place_in(hit.source, hit.line, hit.page),
        path=hit.path,
        line=hit.line,
        date=hit.date,
        speaker=hit.speaker,
        under=" > ".join(hit.headings[-2:]),
        is_gone=hit.is_gone,
    )


def _via(start: str, link: Link) -> Json:
    return {key: value for key, value in rows.relation(start, link).items() if key != "label"}


def _tree(tree: Tree | None) -> list[Json]:
    return [
        rows.claim(step.node, 200)
        | {"hops": step.depth, "via": _via(step.parent, step.via)}
        | rows.filled(more=step.more)
        for step in (tree.steps if tree else ())
    ]
