"""The tools that read the whole graph. They take a while, so each has a connection of its own."""

from collections.abc import Iterable
from threading import Lock
from typing import TYPE_CHECKING, Annotated

from mcp.types import CallToolResult
from pydantic import Field

from mygraph.core.printing import one_line
from mygraph.core.records import Json, filled
from mygraph.core.vocabulary import ACCEPTED, UNREVIEWED
from mygraph.reports.digest.rows import FIRST_SCREEN, Row, Section
from mygraph.search.entries import place_in
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.tools import SPACE, Tools, reply

if TYPE_CHECKING:
    from mygraph.reports.analytics.rows import NodeRow

Most = Annotated[int, Field(ge=1, le=25)]


def add_to(tools: Tools) -> None:
    # Each holds the whole graph in memory.
    from mygraph.reports.analytics.topics import find_topics
    from mygraph.reports.export.write_pages import run_audit
    from mygraph.reports.probes import run_discover

    one_at_a_time = Lock()

    @tools.reading
    def audit(limit: Most = FIRST_SCREEN) -> CallToolResult:
        """Where things stand: decided, open, recurring. Then central and weak claims."""
        from mygraph.reports.analytics.weak import WeakNode

        with one_at_a_time, tools.hub.apart(SPACE.get()) as graph:
            found, _ = run_audit(graph.store, max_items=limit, max_communities=max(limit, 2))
        weak = [
            {"id": row.id, "label": rows.cut(row.label, 200)}
            if isinstance(row, WeakNode)
            else {"id": f"{row.src} {row.type} {row.dst}", "label": rows.cut(row.excerpt, 200)}
            for row in found.weak
        ]
        return reply(
            filled(lately=found.digest.period)
            | {
                "where_things_stand": _sections(found.digest.sections),
                "summary": [*found.summary],
                "most_important": _named(found.centrality["pagerank"]),
                "bridges": _named(found.centrality["betweenness"]),
                "communities": [{"name": c.name, "size": c.size} for c in found.communities],
                "weak": [
                    named | {"why": row.prompt, "command": row.command}
                    for named, row in zip(weak, found.weak, strict=True)
                ],
                "weak_count": found.stats.weak_claims,
            }
        )

    @tools.reading
    def discover(limit: Most = 5) -> CallToolResult:
        """Loose ends, and guesses: tensions, duplicates, likely links."""
        with one_at_a_time, tools.hub.apart(SPACE.get()) as graph:
            found = run_discover(graph.store, limit=limit)
        likely = [*found.serves_candidates, *found.related_candidates, *found.co_mentions]
        links = {"tensions": found.tensions, "duplicates": found.duplicates, "likely_links": likely}
        data: Json = {
            name: [
                {"src": p.src, "type": p.type, "dst": p.dst, "why": p.rationale}
                | {"src_label": rows.cut(p.src_label, 200), "dst_label": rows.cut(p.dst_label, 200)}
                for p in proposals[:limit]
            ]
            for name, proposals in links.items()
        }
        debt, stale = found.question_debt, _named(found.staleness_radar.stale)
        questions = {"open_questions": _named(debt.open), "open_question_count": debt.open_count}
        loose_ends = {"loose_ends": _sections(found.loose_ends)}
        return reply(loose_ends | questions | {"stale": stale} | data)

    @tools.reading
    def topics(
        limit: Most = 10,
        days: Annotated[int | None, Field(ge=1)] = None,
    ) -> CallToolResult:
        """What the notes are about, and the trend over `days`."""
        with one_at_a_time, tools.hub.apart(SPACE.get()) as graph:
            found = find_topics(graph.store, limit=limit, days=days)
        listed = [
            {"name": topic.name, "size": topic.size, "sources": topic.sources}
            | filled(trend=topic.trend and topic.trend.direction)
            | {"keywords": topic.keywords}
            | {
                "examples": [
                    f"{rows.cut(e.text, 200)} ({place_in(e.source, e.line, e.page)})"
                    for e in topic.examples[:2]
                ]
            }
            for topic in found.topics
        ]
        return reply({"topics": listed, "topic_count": found.topic_count})


def _sections(sections: Iterable[Section]) -> list[Json]:
    return [
        {"title": each.title, "total": each.total, "rows": [*map(_row, each.rows)]}
        for each in sections
        if each.total
    ]


def _row(row: Row) -> Json:
    """As the terminal has it. `show` opens its source, and `thread` its subject."""
    return filled(
        subject=one_line(row.subject, 90),
        text=one_line(row.text, 240),
        owner=one_line(row.owner, 90),
        source=row.place,
        note=one_line(row.note, 200),
        status=row.is_unreviewed and UNREVIEWED,
        sides=[{"text": one_line(side.text, 200), "source": side.place} for side in row.sides],
    )


def _named(found: "Iterable[NodeRow]") -> list[Json]:
    return [
        {"id": row.id, "label": rows.cut(row.label, 200)}
        | filled(status=row.status != ACCEPTED and row.status)
        for row in found
    ]
