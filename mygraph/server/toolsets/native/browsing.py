"""The tools that start from a claim or a change, and follow its links."""

from typing import Annotated

from mcp.types import CallToolResult
from pydantic import Field

from mygraph.changes.agents.agent import Agent
from mygraph.changes.agents.pending import require_reviewed
from mygraph.changes.curation.claims import link_type
from mygraph.core.records import Json, filled
from mygraph.core.vocabulary import THREAD_PREFIX
from mygraph.search import lookup
from mygraph.search.chain import Tree
from mygraph.search.entries import Link
from mygraph.search.reading import NoteText
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import (
    Limit,
    Offset,
    Words,
)
from mygraph.server.toolsets.tools import Tools, reply
from mygraph.store import history

_OF_A_NOTE = 12_000  # characters


def add_to(tools: Tools) -> None:
    @tools.reading
    def show(id: str, limit: Limit = 10, offset: Offset = 0) -> CallToolResult:
        """Open a claim with its quotes and links, or the lines of a note, a passage id or
        FILE:LINE."""
        if id.startswith(THREAD_PREFIX):
            with tools.graph() as graph:
                text = str(lookup.thread(graph.search, graph.store, id, limit=limit))
            return reply({"id": id, "text": text}, text)
        with tools.store() as store:
            require_reviewed(Agent(store, "", tools.hub.writes), id)
            if lines := lookup.passage(store, id, most=_OF_A_NOTE):
                return reply(_lines(lines))
            entry = lookup.show(store, id, limit=offset + limit)
            lines = None if offset else lookup.note_text(store, entry.node, most=_OF_A_NOTE)
        node, quotes = entry.node, entry.quotes[offset:]
        return reply(
            rows.claim(node, 20_000)
            | filled(aliases=[*node.aliases], tags=[*node.tags])
            | filled(reasons=[rows.quote(each) for each in entry.reasons[:5]])
            | {
                "quotes": [rows.quote(each, 30_000 // len(quotes)) for each in quotes],
                "quote_count": entry.quote_count,
                "links": [rows.relation(node.id, link) for link in entry.links[offset:]],
                "link_count": entry.link_count,
                "history": [f"{c.time} {c.actor}: {c.reason}" for c in entry.history[-5:]],
            }
            | (_lines(lines) if lines else {})
            | rows.page(offset, limit, max(entry.quote_count, entry.link_count) > offset + limit)
        )

    @tools.reading
    def neighbours(
        id: str,
        depth: Annotated[int, Field(ge=1, le=3)] = 1,
        link_types: Words = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> CallToolResult:
        """The claims linked to one, each link with its quote."""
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
        start: str,
        end: str = "",
        depth: Annotated[int, Field(ge=1, le=10)] = 5,
        limit: Limit = 20,
    ) -> CallToolResult:
        """The shortest way between two claims. With no `end`, the causes and effects of `start`."""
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
        cursor: Annotated[int | None, Field(ge=0, lt=2**53)] = None,
        limit: Limit = 10,
    ) -> CallToolResult:
        """The latest changes. Pass its `cursor` next time for only the new."""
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


def _lines(found: NoteText) -> Json:
    return {"source": found.source, "text": rows.cut(found.text, 2 * _OF_A_NOTE)} | filled(
        line=found.line,
        end_line=found.end_line,
        date=found.date,
        is_gone=found.is_gone,
        show_next=found.next,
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
