"""Queries that choose among all the nodes. They return ids, and load no record."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mygraph.core.ids import name_key
from mygraph.core.records import Json
from mygraph.store.graph import END_OF_TIME, HOLDS, Graph

_IS_DRAWN = "type != 'source' AND status != 'retracted'"
_AMONG = "IN (SELECT value FROM json_each(:{}))".format
_QUOTED_FROM = f"""nodes.id IN (SELECT src FROM edges
    WHERE dst {_AMONG("{0}")} AND type = 'MENTIONED_IN' AND shown)"""
_TAGGED = """EXISTS (
    SELECT 1 FROM records, json_each(CAST(body AS TEXT), '$.tags') AS tag
    WHERE kind = 'node' AND records.key = nodes.id AND is_wanted_tag(tag.value))"""


@dataclass(frozen=True)
class Subquery:
    """Selects a column `id`, for a package to join with its own tables. Its values are named."""

    sql: str
    values: Json


@dataclass(frozen=True)
class NodeFilter:
    """Each field that is set narrows the nodes. With no statuses, they must hold on `day`."""

    day: str = END_OF_TIME
    unreviewed: bool = True
    statuses: Sequence[str] = ()
    types: Sequence[str] = ()
    sources: Sequence[str] = ()
    tags: Sequence[str] = ()
    tagged_sources: Sequence[str] = ()  # a claim from one of these counts as having the tags
    since: str = ""
    until: str = ""


def matching(graph: Graph, wanted: NodeFilter) -> Subquery:
    """The nodes that pass a filter."""
    if wanted.tags:
        starts = tuple(f"{tag}/" for tag in wanted.tags)
        graph.db.create_function(
            "is_wanted_tag", 1, lambda tag: f"{name_key(str(tag))}/".startswith(starts)
        )
    tests = (
        (not wanted.statuses, HOLDS.format("nodes")),
        (wanted.statuses, f"status {_AMONG('statuses')} AND since <= :day"),
        (not wanted.unreviewed, "status != 'unreviewed'"),
        (wanted.types, f"type {_AMONG('types')}"),
        (wanted.sources, _QUOTED_FROM.format("sources")),
        (wanted.tags, f"{_QUOTED_FROM.format('tagged_sources')} OR {_TAGGED}"),
        (wanted.since, "max(date, since) >= :since"),
        (wanted.until, "since <= :until"),
    )
    where = " AND ".join(f"({test})" for is_given, test in tests if is_given)
    lists = ("statuses", "types", "sources", "tagged_sources")
    values = vars(wanted) | {name: json.dumps([*getattr(wanted, name)]) for name in lists}
    return Subquery(f"SELECT id FROM nodes WHERE {where}", values)


def statements_since(types: Sequence[str], day: str) -> Subquery:
    """The claims of those types that are not tasks, less those last said before that day."""
    return Subquery(
        f"""SELECT id FROM nodes WHERE +type {_AMONG("types")}
        AND NOT is_task AND (date = '' OR date >= :since)""",
        {"types": json.dumps(types), "since": day},
    )


def by_importance(graph: Graph) -> Iterator[tuple[str, str]]:
    """The id and type of each claim that is not retracted."""
    query = f"SELECT id, type FROM nodes WHERE {_IS_DRAWN} ORDER BY weight DESC, id"
    return graph.db.execute(query)


def last_changed(graph: Graph) -> Iterator[str]:
    """The claims that are not retracted, from the one that changed last."""
    query = f"""SELECT id FROM touched CROSS JOIN nodes USING (id) WHERE {_IS_DRAWN}
        ORDER BY seq DESC"""
    return (key for (key,) in graph.db.execute(query))


def remembered(graph: Graph, limit: int) -> list[str]:
    """What the owner asked to have remembered and has not pinned, the newest first."""
    query = """SELECT id FROM nodes CROSS JOIN records ON kind = 'node' AND key = id
        WHERE bonus AND NOT pinned AND NOT done AND status = 'accepted'
        ORDER BY date DESC, seq DESC LIMIT ?"""
    return [key for (key,) in graph.db.execute(query, (limit,))]


def retired(graph: Graph, types: Sequence[str], day: str) -> list[str]:
    """The claims of those types that were superseded or retracted by that day."""
    query = """SELECT id FROM nodes WHERE status IN ('superseded', 'retracted') AND until <= ?
        AND type IN (SELECT value FROM json_each(?))"""
    return [key for (key,) in graph.db.execute(query, (day, json.dumps(types)))]


def not_quoted_from(graph: Graph, source_ids: Sequence[str]) -> list[str]:
    """The standing claims that have no verified quote in any of those sources."""
    query = """SELECT id FROM nodes WHERE type != 'source'
        AND status NOT IN ('superseded', 'retracted') AND id NOT IN (
            SELECT src FROM edges WHERE type = 'MENTIONED_IN' AND evidence = 'verified'
            AND +dst IN (SELECT value FROM json_each(?))
        ) ORDER BY id"""
    return [key for (key,) in graph.db.execute(query, (json.dumps(source_ids),))]


def with_names(graph: Graph, names: Iterable[str], limit: int) -> list[tuple[str, str]]:
    """Each of these name keys that is a label or an alias, with its node's id."""
    query = "SELECT name, id FROM names WHERE name IN (SELECT value FROM json_each(?)) LIMIT ?"
    return graph.db.execute(query, (json.dumps([*names]), limit)).fetchall()


def source_dates(graph: Graph, source_ids: Iterable[str]) -> list[str]:
    """The dates of those sources that have one."""
    query = "SELECT date FROM nodes WHERE id IN (SELECT value FROM json_each(?)) AND date != ''"
    return [date for (date,) in graph.db.execute(query, (json.dumps([*source_ids]),))]


def standing_by_type(graph: Graph) -> dict[str, int]:
    """How many claims of each type hold today."""
    query = "SELECT type, count(*) FROM nodes WHERE type != 'source' AND NOT done"
    query += f" AND {HOLDS.format('nodes')} GROUP BY type"
    return dict(graph.db.execute(query, {"day": END_OF_TIME}).fetchall())
