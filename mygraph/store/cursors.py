"""A number for each claim and link, counting from 1 in the order in which they came here.

The numbers follow from the journal, so they outlast the index. An agent that asks for all after the
last one it saw misses nothing, whoever wrote it.
"""

import json
from collections.abc import Collection, Iterator, Sequence

from mygraph.core.change import CURSOR, EDGE, NODE, Op
from mygraph.core.records import Json
from mygraph.core.vocabulary import PROVENANCE_TYPES, RETRACTED, SOURCE
from mygraph.store.graph import Graph

_NAME = "cursors"
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS cursors (n INTEGER PRIMARY KEY, seq INTEGER, kind TEXT, key TEXT)",
    "CREATE INDEX IF NOT EXISTS cursors_key ON cursors (key, n)",
)
_LATE = "SELECT 1 FROM late WHERE (kind, key, seq) = ({0}.kind, {0}.key, {0}.seq)"
# What one change set, with what was there before it.
_SET = f"""SELECT kind, key, body, (
        SELECT body FROM past WHERE kind = version.kind AND key = version.key AND seq < ?1
        AND NOT EXISTS ({_LATE.format("past")}) ORDER BY seq DESC LIMIT 1
    ) FROM (
        SELECT * FROM records WHERE seq = ?1 UNION ALL SELECT * FROM past WHERE seq = ?1
    ) AS version WHERE kind IN ('node', 'edge') AND body IS NOT NULL
    AND NOT EXISTS ({_LATE.format("version")})"""
_UNNUMBERED = 2**53  # beyond what JSON carries exactly


def last(graph: Graph) -> int:
    """The highest number given so far, once new claims and links have theirs."""
    graph.follow(_NAME, _update)
    return _last(graph)


def catch_up(graph: Graph) -> None:
    """For other tables that need the numbers, within their own update."""
    _update(graph, ())
    graph.index.put(_NAME, str(graph.version))


def number_of(graph: Graph, key: str) -> int:
    """Of a node's or an edge's latest coming."""
    return int(graph.db.execute("SELECT max(n) FROM cursors WHERE key = ?", (key,)).fetchone()[0])


def newest_claims(graph: Graph) -> Iterator[str]:
    """Those that stand, less topics and references, from the highest number down."""
    last(graph)
    query = """SELECT key FROM cursors CROSS JOIN nodes ON id = key WHERE kind = 'node'
        AND status NOT IN ('superseded', 'retracted') AND type NOT IN ('topic', 'reference')
        ORDER BY n DESC"""
    return (key for (key,) in graph.db.execute(query))


def marks(graph: Graph, erased: Collection[str]) -> list[Op]:
    """Records that keep the other numbers as they are, once these keys have left the journal."""
    last(graph)
    rows = graph.db.execute(
        """SELECT id, json_group_array(n) FROM cursors JOIN changes USING (seq)
        WHERE key IN (SELECT value FROM json_each(?)) GROUP BY id""",
        (json.dumps([*erased]),),
    )
    return [
        Op(CURSOR, key, {"erased": sorted({*json.loads(numbers), *_erased(graph, key)})})
        for key, numbers in rows.fetchall()
    ]


def _erased(graph: Graph, change_id: str) -> set[int]:
    return {*(graph.record(CURSOR, change_id) or {}).get("erased", ())}


def _last(graph: Graph) -> int:
    return int(graph.index.get("last cursor") or 0)


def _update(graph: Graph, _: Sequence[str]) -> None:
    db, number = graph.db, _last(graph)
    for statement in _SCHEMA:
        db.execute(statement)
    since = graph.followed(_NAME)
    for seq, change_id in db.execute(
        "SELECT seq, id FROM changes WHERE seq > ?", (since,)
    ).fetchall():
        erased = _erased(graph, change_id)
        for theirs, kind, key in sorted(_arrivals(graph, seq), key=_nodes_first):
            number = max(number + 1, theirs % _UNNUMBERED)
            while number in erased:
                number += 1
            db.execute("INSERT INTO cursors VALUES (?, ?, ?, ?)", (number, seq, kind, key))
        number = max([number, *erased])
    graph.index.put("last cursor", str(number))


def _nodes_first(arrival: tuple[int, str, str]) -> tuple[int, bool, str]:
    return arrival[0], arrival[1] != NODE, arrival[2]


def _arrivals(graph: Graph, seq: int) -> Iterator[tuple[int, str, str]]:
    """Each with the number that it was written with, which it keeps if that is still to come."""
    claims, theirs = [], dict[str, int]()
    for kind, key, body, before in graph.db.execute(_SET, (seq,)):
        fields = json.loads(body)
        # What was retracted could not be read, so it comes anew.
        if before and not json.loads(before)["status"] == RETRACTED != fields["status"]:
            continue
        if kind == NODE:
            if fields["type"] != SOURCE:
                claims.append(key)
        elif fields["type"] in PROVENANCE_TYPES:
            theirs[fields["src"]] = min(_given(fields), theirs.get(fields["src"], _UNNUMBERED))
        else:
            yield _given(fields), EDGE, key
    yield from ((theirs.get(key, _UNNUMBERED), NODE, key) for key in claims)


def _given(edge: Json) -> int:
    number = peer.get("seq") if isinstance(peer := edge.get("peer"), dict) else None
    return number if isinstance(number, int) and 0 < number < _UNNUMBERED else _UNNUMBERED
