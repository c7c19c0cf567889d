"""The versions of a node that devices wrote without knowing of each other."""

import json
from dataclasses import dataclass

from mygraph.model.change import Op, wording
from mygraph.model.records import Json
from mygraph.store.graph import Graph


@dataclass(frozen=True)
class Version:
    change: str
    seq: int
    time: str
    actor: str
    synced: bool
    fields: Json | None  # None for a deletion
    replaces: tuple[str, ...]


def versions(graph: Graph, node_id: str) -> list[Version]:
    """The winner first."""
    rows = graph.db.execute(
        """SELECT id, seq, time, actor, synced, body, (
            SELECT json_group_array(id) FROM replaced WHERE key = ?1 AND seq = changes.seq
        ) FROM (SELECT * FROM records UNION ALL SELECT * FROM past) JOIN changes USING (seq)
        WHERE kind = 'node' AND key = ?1 ORDER BY counter DESC, id DESC""",
        (node_id,),
    )
    return [
        Version(key, seq, time, actor, bool(synced), body and json.loads(body), (*json.loads(ids),))
        for key, seq, time, actor, synced, body, ids in rows
    ]


def heads(every: list[Version]) -> list[Version]:
    """Those that no other replaces."""
    replaced = {change for version in every for change in version.replaces}
    return every[:1] + [version for version in every[1:] if version.change not in replaced]


def is_forked(graph: Graph, node_id: str) -> bool:
    return bool(graph.db.execute("SELECT 1 FROM forks WHERE key = ?", (node_id,)).fetchone())


def agreeing(graph: Graph, op: Op) -> tuple[str, ...]:
    """What an ordinary write replaces. A rival wording stays open until the owner settles it."""
    latest = heads(versions(graph, op.key))
    seen = wording(latest[0].fields), wording(None if op.deletes else op.fields)
    return tuple(version.change for version in latest if wording(version.fields) in seen)


def disputes(graph: Graph) -> dict[str, list[Version]]:
    """By claim: the winner, then each other wording that it won over unseen."""
    forked = graph.db.execute("SELECT key FROM forks WHERE key NOT LIKE 'source:%'").fetchall()
    found = {key: rivals(graph, key) for (key,) in forked}
    return {key: each for key, each in found.items() if len(each) > 1}


def rivals(graph: Graph, node_id: str) -> list[Version]:
    """A loser is none if the winner has had its wording since the two parted."""
    if not (every := versions(graph, node_id)):
        return []
    winner, *losers = heads(every)
    found, winning = {wording(winner.fields): winner}, _line_of(winner, every)
    for loser in losers:
        losing = _line_of(loser, every)
        parted_at = [version for version in winning if version in losing][:1]
        since = [version for version in winning if version not in losing]
        if wording(loser.fields) not in {wording(version.fields) for version in parted_at + since}:
            found.setdefault(wording(loser.fields), loser)
    return [*found.values()]


def _line_of(last: Version, every: list[Version]) -> list[Version]:
    """It, and all that it descends from. A version has a higher counter than those."""
    line, wanted = [], {last.change}
    for version in every:
        if version.change in wanted:
            line.append(version)
            wanted.update(version.replaces)
    return line
