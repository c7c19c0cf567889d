"""Claims that two devices worded differently, and the change that settles one."""

from collections.abc import Iterator
from dataclasses import dataclass

from mygraph.changes.anchors import Reanchorer
from mygraph.core.change import DELETED, EDGE, FORGOTTEN, MERGED, NODE, VERDICT, Op, wording
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.records import Edge
from mygraph.core.vocabulary import MENTIONED_IN
from mygraph.store import forks
from mygraph.store.forks import NodeVersion
from mygraph.store.graph import Graph
from mygraph.store.history import last_version, standing_ops

REMOVED = "removed"


@dataclass(frozen=True)
class Wording:
    """One device's version of a disputed claim."""

    change: str
    time: str
    actor: str
    synced: bool
    label: str = ""
    body: str = ""
    status: str = REMOVED


@dataclass(frozen=True)
class Conflict:
    space: str
    id: str
    winner: Wording
    others: list[Wording]


def conflicts(graph: Graph, space: str) -> list[Conflict]:
    """The claims of a space that devices worded differently, each with its winning version."""
    return [
        Conflict(space, key, _shown(winner), [*map(_shown, others)])
        for key, (winner, *others) in forks.disputes(graph).items()
    ]


def _shown(version: NodeVersion) -> Wording:
    origin = version.change, version.time, version.actor, version.synced
    return Wording(*origin, *wording(version.fields))


def settle(graph: Graph, node_id: str, *, take_other: bool) -> list[Op]:
    """Keeping the winner ends the conflict. Taking the next leaves any third wording open."""
    rivals = forks.rivals(graph, node_id)
    if len(rivals) < 2:
        raise NotFoundError(
            f"{node_id} has no conflict in this space. "
            f"`{command_line('sync')}` lists those that wait."
        )
    chosen = rivals[take_other]
    left_open = {wording(version.fields) for version in rivals[2:] if take_other}
    heads = forks.heads(forks.versions(graph, node_id))
    ended = [version for version in heads if wording(version.fields) not in left_open]
    ops = [Op(NODE, node_id, chosen.fields or DELETED, tuple(v.change for v in ended))]
    if not chosen.fields and graph.survivor(node_id) != node_id:
        return ops  # The sync that follows moves its new quotes and links to the kept claim.
    if not chosen.fields:
        return ops + [Op.delete(EDGE, key) for key in graph.touching(node_id)]
    if removals := [version for version in ended if not version.fields]:
        ops += [op for removal in removals for op in _brought_back(graph, node_id, removal)]
        is_quoted = any(op.fields.get("type") == MENTIONED_IN for op in ops)
        if not is_quoted and not any(
            _is_evidence(graph, e) for e in graph.touching(node_id).values()
        ):
            raise UsageError(
                f"{node_id} would have no quote. "
                f"Bring its note back with `{command_line('restore')}` first."
            )
    return ops


def _is_evidence(graph: Graph, edge: Edge) -> bool:
    return edge.type == MENTIONED_IN and bool(graph.node(edge.dst))


def _brought_back(graph: Graph, node_id: str, removal: NodeVersion) -> Iterator[Op]:
    """Its quotes and links went with it, and records were made to keep it away."""
    yield from (Op.delete(kind, node_id) for kind in (FORGOTTEN, MERGED))
    updated = Reanchorer(graph, graph.node)
    for op in standing_ops(graph, removal.seq):
        if op.kind == VERDICT and op.fields.get("id") == node_id:
            yield Op.delete(VERDICT, op.key)
        elif op.kind == EDGE and op.deletes and (fields := last_version(graph, EDGE, op.key)):
            edge = Edge.from_json(fields)
            others = {edge.src, edge.dst, edge.source_id} - {node_id, ""}
            if node_id in (edge.src, edge.dst) and all(map(graph.node, others)):
                yield Op.put(updated(edge))
