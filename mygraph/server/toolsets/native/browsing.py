"""The tools that start from a claim or a change, and follow its links."""

from typing import Annotated, NotRequired

from mcp.types import CallToolResult
from pydantic import Field
from typing_extensions import TypedDict

from mygraph.changes.agents.agent import Agent
from mygraph.changes.agents.pending import require_reviewed
from mygraph.changes.curation.claims import link_type
from mygraph.core.records import Json, filled
from mygraph.search import lookup
from mygraph.search.chain import Tree
from mygraph.search.entries import Link
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import (
    Claim,
    Limit,
    Name,
    Offset,
    Paged,
    Quote,
    Relation,
    Words,
)
from mygraph.server.toolsets.tools import Tools, reply
from mygraph.store import history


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
    id: str
    time: str
    actor: str
    reason: str
    nodes: int
    edges: int
    claims: list[Claim]
    undone: NotRequired[bool]


class Changes(TypedDict):
    changes: list[ChangeRow]
    cursor: int
    has_more: bool


def add_to(tools: Tools) -> None:
    @tools.reading
    def show(id: Name, limit: Limit = 10, offset: Offset = 0) -> Annotated[CallToolResult, Shown]:
        """Get one claim in full: its quotes with their sources, its links and its history. Use it
        to check a claim before you rely on it. A source's links are its claims."""
        with tools.store() as store:
            require_reviewed(Agent(store, "", tools.hub.writes), id)
            entry = lookup.show(store, id, limit=offset + limit)
        node, quotes = entry.node, entry.quotes[offset:]
        return reply(
            rows.claim(node, 20_000)
            | filled(aliases=[*node.aliases], tags=[*node.tags])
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
        id: Name,
        depth: Annotated[int, Field(ge=1, le=3)] = 1,
        link_types: Annotated[Words, Field(description="Such as DEPENDS_ON or BLOCKS.")] = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, Neighbours]:
        """List the claims linked to one, either way round and the nearest first, each with the
        link and its quote. Use it to see what surrounds a person, project or decision."""
        kinds = [*map(link_type, link_types or ())]
        with tools.store() as store:
            near = lookup.neighbours(
                store, id, depth=depth, types=kinds, limit=limit, offset=offset
            )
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
        with tools.store() as store:
            if not end:
                chain = lookup.causal_chain(store, start, depth=depth, limit=limit)
                ways = {"causes": _tree(chain.causes), "effects": _tree(chain.effects)}
                more = sum(tree.more for tree in (chain.causes, chain.effects) if tree)
                return reply(rows.claim(chain.node, 200) | ways | filled(more=more))
            first, steps = lookup.show(store, start, limit=1).node, lookup.path(store, start, end)
        found = [
            rows.claim(step.node, 200)
            | {"hops": hops}
            | filled(via=step.via and _via(steps[hops - 1].node.id, step.via))
            for hops, step in enumerate(steps[: limit + 1])
        ]
        more = len(steps) - len(found)
        return reply(rows.claim(first, 200) | {"path": found} | filled(more=more))

    @tools.reading
    def changes(
        cursor: Annotated[
            int | None, Field(ge=0, lt=2**63, description="The cursor of an earlier call.")
        ] = None,
        limit: Limit = 10,
    ) -> Annotated[CallToolResult, Changes]:
        """List the latest changes to the memory, by the user and by agents, the oldest first. Keep
        the cursor, and give it next time to get only what is new."""
        with tools.store() as store:
            found, version = (
                store.read(lambda graph: history.with_claims(graph, cursor, limit)),
                store.version,
            )
        told = [
            {"version": c.seq, "id": c.id[:8], "time": c.time, "actor": c.actor, "reason": c.reason}
            | {"nodes": c.nodes, "edges": c.edges, "claims": [rows.claim(n, 100) for n in claims]}
            | filled(undone=c.undone)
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


def _via(start: str, link: Link) -> Json:
    return {key: value for key, value in rows.relation(start, link).items() if key != "label"}


def _tree(tree: Tree | None) -> list[Json]:
    return [
        rows.claim(step.node, 200)
        | {"hops": step.depth, "via": _via(step.parent, step.via)}
        | filled(more=step.more)
        for step in (tree.steps if tree else ())
    ]
