"""A claim is superseded only for as long as another supersedes it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mygraph.core.change import EDGE, NODE, Op
from mygraph.core.commands import command_line
from mygraph.core.printing import one_line
from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import ACCEPTED, ENDINGS, RETRACTED, SUPERSEDED, SUPERSEDES, UNREVIEWED
from mygraph.store.graph import Graph
from mygraph.store.history import VERSIONS, versions_of

_RETIRED_BY = """SELECT DISTINCT dst FROM json_each(?) CROSS JOIN edges ON src = value
    CROSS JOIN nodes ON nodes.id = dst
    WHERE edges.type = 'SUPERSEDES' AND nodes.status = 'superseded' ORDER BY dst"""
_ONCE_LINKED = f"""SELECT DISTINCT json_extract(CAST(body AS TEXT), '$.dst') FROM {VERSIONS}
    WHERE kind = 'edge' AND instr(body, CAST('"type": "SUPERSEDES"' AS BLOB))"""


def reinstated(graph: Graph, ops: Sequence[Op]) -> list[Node]:
    """The claims that `ops` leave with nothing to supersede them, as they were before that."""
    losing = {
        op.key.partition("\t")[0]
        for op in ops
        if op.kind in (NODE, EDGE) and (op.deletes or op.fields.get("status") == RETRACTED)
    }
    older = [key for (key,) in graph.db.execute(_RETIRED_BY, (json.dumps([*losing]),))]
    if not older:
        return []
    before, after = _State(graph, ()), _State(graph, ops)
    return [
        _as_before(graph, node)
        for node in filter(None, map(after.node, older))
        if node.status == SUPERSEDED and before.is_replaced(node) and not after.is_replaced(node)
    ]


def retired_again(graph: Graph, links: Iterable[Edge]) -> list[Node]:
    """The claims that these links, which are being restored, had retired before."""
    found = []
    for link in (link for link in links if link.type == SUPERSEDES):
        versions = map(Node.from_json, versions_of(graph, NODE, link.dst))
        was = next((version for version in versions if version.status == SUPERSEDED), None)
        if was and (node := graph.node(link.dst)) and node.status == ACCEPTED:
            found.append(replace(node, status=SUPERSEDED, ended_at=was.ended_at, pinned=False))
    return found


def told_of_stranded(node: Node) -> str:
    """For the owner, of a claim that is superseded by nothing."""
    return (
        f"“{one_line(node.label, 80)}” is still marked as replaced, though nothing "
        "replaces it now. "
        f"`{command_line('confirm', node.id)}` makes it current, and "
        f"`{command_line('retract', node.id)}` marks it as no longer true."
    )


def told(node: Node) -> str:
    """For the owner, of a claim that is reinstated."""
    state = "current" if node.status == ACCEPTED else node.status
    return f"“{one_line(node.label, 80)}” is {state} again, since nothing supersedes it now."


def superseded_by_nothing(graph: Graph) -> list[Node]:
    """An earlier release could leave one, and so can two devices that did not see each other."""
    rows = graph.db.execute("SELECT id FROM nodes WHERE status = 'superseded'").fetchall()
    now = _State(graph, ())
    bare = [node for (key,) in rows if (node := now.node(key)) and not now.is_replaced(node)]
    linked = {key for (key,) in graph.db.execute(_ONCE_LINKED)} if bare else set()
    return [node for node in bare if node.id in linked]


class _State:
    """The graph once some operations are applied."""

    def __init__(self, graph: Graph, ops: Sequence[Op]) -> None:
        self._graph = graph
        self._nodes = {op.key: op for op in ops if op.kind == NODE}
        self._edges = {op.key: op for op in ops if op.kind == EDGE}
        links = (op for op in self._edges.values() if op.fields.get("type") == SUPERSEDES)
        self._links = [Edge.from_json(op.fields) for op in links]

    def node(self, node_id: str) -> Node | None:
        if op := self._nodes.get(node_id):
            return None if op.deletes else Node.from_json(op.fields)
        return self._graph.node(node_id)

    def is_replaced(self, old: Node) -> bool:
        if old.state in ENDINGS:  # Its own record says so, whatever becomes of the link.
            return True
        held = (e for key, e in self._graph.touching(old.id).items() if key not in self._edges)
        return any(
            (new := self.node(link.src)) and new.status != RETRACTED
            for link in (*held, *self._links)
            if link.type == SUPERSEDES and link.dst == old.id and link.status != UNREVIEWED
        )


def _as_before(graph: Graph, node: Node) -> Node:
    """It may have been unreviewed or retracted, and must not come back as accepted."""
    versions = map(Node.from_json, versions_of(graph, NODE, node.id))
    if was := next((version for version in versions if version.status != SUPERSEDED), None):
        return replace(node, status=was.status, ended_at=was.ended_at, pinned=was.pinned)
    return replace(node, status=ACCEPTED, ended_at="")
