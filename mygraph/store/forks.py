"""The versions of a node that devices wrote without knowing of each other."""

import json
from dataclasses import dataclass

from mygraph.core.change import EDGE, NODE, Op, wording
from mygraph.core.records import Edge, Json
from mygraph.store.graph import LEAVES_NODE, Graph
from mygraph.store.history import VERSIONS, last_version


@dataclass(frozen=True)
class NodeVersion:
    """One write of a node, with the changes whose versions it knowingly replaced."""

    change: str
    counter: int
    seq: int
    time: str
    actor: str
    reason: str
    is_undo: bool
    synced: bool
    fields: Json | None  # None for a deletion
    replaces: tuple[str, ...]


def versions(graph: Graph, node_id: str) -> list[NodeVersion]:
    """The winner first."""
    rows = graph.db.execute(
        """SELECT id, counter, seq, time, actor, reason, undoes, synced, body, (
            SELECT json_group_array(id) FROM replaced WHERE key = ?1 AND seq = changes.seq
        ) FROM (SELECT * FROM records UNION ALL SELECT * FROM past) JOIN changes USING (seq)
        WHERE kind = 'node' AND key = ?1 ORDER BY counter DESC, id DESC""",
        (node_id,),
    )
    return [
        NodeVersion(
            change=key,
            counter=counter,
            seq=seq,
            time=time,
            actor=actor,
            reason=reason,
            is_undo=bool(undoes),
            synced=bool(synced),
            fields=body and json.loads(body),
            replaces=tuple(json.loads(ids)),
        )
        for key, counter, seq, time, actor, reason, undoes, synced, body, ids in rows
    ]


def heads(every: list[NodeVersion]) -> list[NodeVersion]:
    """Those that no other replaces."""
    replaced = {change for version in every for change in version.replaces}
    return every[:1] + [version for version in every[1:] if version.change not in replaced]


def is_forked(graph: Graph, node_id: str) -> bool:
    """Whether two devices ever wrote this node in parallel."""
    return bool(graph.db.execute("SELECT 1 FROM forks WHERE key = ?", (node_id,)).fetchone())


def agreeing(graph: Graph, op: Op) -> tuple[str, ...]:
    """What an ordinary write replaces. A rival wording stays open until the owner settles it."""
    latest = heads(versions(graph, op.key))
    seen = wording(latest[0].fields), wording(None if op.deletes else op.fields)
    return tuple(version.change for version in latest if wording(version.fields) in seen)


def disputes(graph: Graph) -> dict[str, list[NodeVersion]]:
    """By claim: the winner, then each other wording that it won over unseen."""
    forked = graph.db.execute("SELECT key FROM forks WHERE key NOT LIKE 'source:%'").fetchall()
    found = {key: rivals(graph, key) for (key,) in forked}
    return {key: each for key, each in found.items() if len(each) > 1}


def rivals(graph: Graph, node_id: str) -> list[NodeVersion]:
    """A loser is none if the winner has had its wording since the two parted."""
    if not (every := versions(graph, node_id)):
        return []
    winner, *losers = heads(every)
    found, winning = {wording(winner.fields): winner}, line_of(winner, every)
    for loser in losers:
        losing = line_of(loser, every)
        parted_at = [version for version in winning if version in losing][:1]
        since = [version for version in winning if version not in losing]
        if wording(loser.fields) not in {wording(version.fields) for version in parted_at + since}:
            found.setdefault(wording(loser.fields), loser)
    return [*found.values()]


def line_of(last: NodeVersion, every: list[NodeVersion]) -> list[NodeVersion]:
    """It, and all that it descends from. A version has a higher counter than those."""
    line, wanted = [], {last.change}
    for version in every:
        if version.change in wanted:
            line.append(version)
            wanted.update(version.replaces)
    return line


def ended_in_parallel(graph: Graph) -> set[str]:
    """The nodes that were written in parallel, and have been removed or retired at some time."""
    rows = graph.db.execute(
        f"""SELECT key FROM forks WHERE EXISTS (
            SELECT 1 FROM {VERSIONS} AS version WHERE kind = 'node' AND version.key = forks.key
            AND (body IS NULL
                OR json_extract(CAST(body AS TEXT), '$.status') IN ('superseded', 'retracted')))"""
    )
    return {key for (key,) in rows}


def counter_of(graph: Graph, kind: str, key: str) -> int:
    """That of the change whose version of this record wins, or 0."""
    query = """SELECT coalesce(max(counter), 0) FROM records JOIN changes USING (seq)
        WHERE kind = ? AND key = ?"""
    return int(graph.db.execute(query, (kind, key)).fetchone()[0])


def wrote(graph: Graph, version: NodeVersion, kind: str, key: str) -> bool:
    """Whether the change that made this version also set or deleted that record."""
    query = f"SELECT 1 FROM {VERSIONS} WHERE kind = ? AND key = ? AND seq = ?"
    return bool(graph.db.execute(query, (kind, key, version.seq)).fetchone())


def edges_of(graph: Graph, version: NodeVersion, node_id: str) -> dict[str, Edge]:
    """The edges leaving a node that this version's change set or deleted, as they last were."""
    query = f"SELECT key FROM {VERSIONS} WHERE kind = 'edge' AND {LEAVES_NODE} AND +seq = ?2"
    keys = [key for (key,) in graph.db.execute(query, (node_id, version.seq))]
    return {key: Edge.from_json(was) for key in keys if (was := last_version(graph, EDGE, key))}


def left_bare(graph: Graph, reason: str) -> list[str]:
    """The claims that a change with this reason wrote last, and that have no quote at all."""
    rows = graph.db.execute(
        """SELECT key FROM changes CROSS JOIN records USING (seq)
        WHERE reason = ? AND kind = 'node' AND body IS NOT NULL AND key NOT LIKE 'source:%'
        AND NOT EXISTS (SELECT 1 FROM edges WHERE src = records.key AND type = 'MENTIONED_IN')""",
        (reason,),
    )
    return [key for (key,) in rows]


def written_for(graph: Graph, reason: str, since: int) -> list[str]:
    """The nodes that changes with this reason have set since a version of the graph."""
    return _set_for(graph, NODE, reason, since)


def touched_for(graph: Graph, reason: str, since: int) -> list[str]:
    """The nodes that such changes have given an edge."""
    return [key.partition("\t")[0] for key in _set_for(graph, EDGE, reason, since)]


def _set_for(graph: Graph, kind: str, reason: str, since: int) -> list[str]:
    rows = graph.db.execute(
        f"""SELECT key FROM {VERSIONS} WHERE +kind = ? AND body IS NOT NULL
        AND seq IN (SELECT seq FROM changes WHERE seq > ? AND reason = ?)""",
        (kind, since, reason),
    )
    return [key for (key,) in rows]


def retired_and_touched(graph: Graph, since: int) -> list[str]:
    """The retired claims whose records or edges have changed since a version of the graph."""
    query = """SELECT id FROM touched CROSS JOIN nodes USING (id)
        WHERE seq > ? AND status IN ('superseded', 'retracted')"""
    return [key for (key,) in graph.db.execute(query, (since,))]


def first_quotings(graph: Graph, node_id: str) -> list[tuple[str, int, int]]:
    """For each quote of a claim, the id, seq and counter of the change that first gave it here."""
    rows = graph.db.execute(
        f"""SELECT id, min(seq), counter FROM {VERSIONS} JOIN changes USING (seq)
        WHERE kind = 'edge' AND {LEAVES_NODE}
        AND key IN (SELECT key FROM edges WHERE src = ?1 AND type = 'MENTIONED_IN') GROUP BY key""",
        (node_id,),
    )
    return rows.fetchall()
