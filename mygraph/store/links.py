"""Queries that follow edges from one node. They return ids and keys, and load no record."""

from collections.abc import Iterator, Sequence
from typing import Literal

from mygraph.store.graph import IS_RELATION, IS_STEP, Graph, View

# To the edges' `dst`, or back to their `src`.
Direction = Literal["forward", "backward"]
DIRECTIONS: tuple[Direction, ...] = ("forward", "backward")
_ENDS = {"forward": ("src", "dst"), "backward": ("dst", "src")}
_IS_STATED_RELATION = f"shown AND NOT derived AND {IS_RELATION}"


def keys_at(graph: Graph, node_id: str) -> list[str]:
    """The keys of the edges that have this node as an end, hidden ones too."""
    rows = graph.db.execute("SELECT key FROM edges WHERE src = ?1 OR dst = ?1", (node_id,))
    return [key for (key,) in rows]


def steps(graph: Graph, node_id: str, direction: Direction) -> Iterator[tuple[str, str, str]]:
    """The far end, key and type of each edge in that direction."""
    near, far = _ENDS[direction]
    query = f"SELECT {far}, key, type FROM edges WHERE {near} = ? AND {IS_STEP}"
    return graph.db.execute(query, (node_id,))


def ends(graph: Graph, node_id: str, edge_type: str, direction: Direction, limit: int) -> list[str]:
    """The far end of each edge of one type."""
    near, far = _ENDS[direction]
    query = f"SELECT {far} FROM edges WHERE {near} = ? AND type = ? AND shown LIMIT ?"
    return [end for (end,) in graph.db.execute(query, (node_id, edge_type, limit))]


def related(graph: Graph, node_id: str, limit: int) -> list[str]:
    """The nodes that a stated relation joins to this one, either way round."""
    rows = graph.db.execute(
        f"""SELECT dst FROM edges WHERE src = ?1 AND {_IS_STATED_RELATION}
        UNION SELECT src FROM edges WHERE dst = ?1 AND {_IS_STATED_RELATION} LIMIT ?2""",
        (node_id, limit),
    )
    return [end for (end,) in rows]


def stated_about(
    graph: Graph, node_id: str, types: Sequence[str], view: View, limit: int
) -> list[tuple[str, str]]:
    """The start and type of each stated edge of those types that leads to this node."""
    marks = ", ".join("?" for _ in types)
    return graph.db.execute(
        f"""SELECT src, type FROM edges WHERE dst = ? AND type IN ({marks}) AND shown
        AND NOT derived AND (status = 'accepted' OR ?) LIMIT ?""",
        (node_id, *types, view.unreviewed, limit),
    ).fetchall()


def causal(graph: Graph, node_id: str, direction: Direction) -> list[tuple[str, str, int, int]]:
    """Each effect, or going backward each cause, the best supported first.

    With it come the key of its least doubtful edge, the number of edges, and that doubt.
    """
    near, far = _ENDS[direction]
    # SQLite takes `key` from the row that min() chose.
    return graph.db.execute(
        f"""SELECT {far}, key, count(*), min(
            8 * derived + 4 * (edges.status != 'accepted') + 2 * (evidence != 'verified')
            + coalesce(version NOT IN ('', substr(source.hash, 1, 12)), 0)
        ) AS doubt
        FROM edges LEFT JOIN nodes source ON source.id = source_id
        WHERE {near} = ? AND edges.type = 'CAUSES' AND shown = 1
        GROUP BY {far} ORDER BY doubt, {far}""",
        (node_id,),
    ).fetchall()


def goals_and_decisions_behind(graph: Graph, node_id: str, view: View, limit: int) -> list[str]:
    """Those that a claim serves, bears on or follows from, the most important first."""
    rows = graph.db.execute(
        """SELECT DISTINCT other.id FROM (
            SELECT dst AS id, status FROM edges WHERE src = :id AND shown AND NOT derived
            AND type IN (
                'SERVES', 'DEPENDS_ON', 'PART_OF', 'ABOUT', 'BLOCKS', 'CAUSES', 'CHALLENGES')
            UNION ALL SELECT src, status FROM edges WHERE dst = :id AND shown AND NOT derived
            AND type IN ('SUPPORTED_BY', 'CAUSES', 'PRODUCES', 'ANSWERS', 'RESOLVES')
        ) AS link JOIN nodes other USING (id)
        WHERE other.type IN ('goal', 'decision') AND (:unreviewed OR link.status = 'accepted')
        ORDER BY other.weight DESC, other.id LIMIT :limit""",
        {"id": node_id, "limit": limit, **vars(view)},
    )
    return [other for (other,) in rows]


def newest_quote(graph: Graph, node_id: str) -> tuple[str, int | None]:
    """Its source's id and its offset. A quote that is still in its note comes before any other."""
    row = graph.db.execute(
        """SELECT dst, json_extract(CAST(body AS TEXT), '$.proof.start')
        FROM edges JOIN nodes source ON source.id = dst
        CROSS JOIN records ON kind = 'edge' AND records.key = edges.key
        WHERE src = ? AND edges.type = 'MENTIONED_IN' AND shown
        ORDER BY version != substr(source.hash, 1, 12), source.date DESC LIMIT 1""",
        (node_id,),
    ).fetchone()
    return row or ("", None)
