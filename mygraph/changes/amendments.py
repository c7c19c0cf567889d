"""Amendments that an agent may only propose: what the owner is shown, and what a yes does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from mygraph.changes.merge import refusal
from mygraph.core.change import EDGE, PROPOSAL, Amendment, Op
from mygraph.core.records import Edge, Json, Node, now, today
from mygraph.core.vocabulary import (
    ACCEPTED,
    MENTIONED_IN,
    RETIRED,
    RETRACTED,
    SUPERSEDED,
    SUPERSEDES,
    UNREVIEWED,
    VERIFIED,
)
from mygraph.store.graph import Graph


@dataclass(frozen=True)
class AgentProposal:
    """An amendment that an agent may not make itself, as the graph stores it."""

    key: str
    agent: str
    time: str
    amendment: Amendment

    def op(self) -> Op:
        fields = {"agent": self.agent, "time": self.time, **self.amendment.to_json()}
        return Op(PROPOSAL, self.key, fields)

    @classmethod
    def from_json(cls, key: str, fields: Json) -> "AgentProposal":
        return cls(key, fields["agent"], fields["time"], Amendment.from_json(fields))


def agent_label(agent: str) -> str:
    """Of the source that an agent's own words cite."""
    return f"agent {agent}"


def proposals(graph: Graph) -> list[AgentProposal]:
    """The oldest first."""
    found = (AgentProposal.from_json(*record) for record in graph.records(PROPOSAL).items())
    return sorted(found, key=lambda proposed: graph.version_of(PROPOSAL, proposed.key))


def effects(graph: Graph, amendment: Amendment, source_id: str = "") -> list[str]:
    """All that accepting it would do now, the weightiest first. The words are ours.

    `source_id` names a source that is about to be stored with it.
    """
    amendment = _as_things_stand(graph, amendment, source_id)
    added = {node.id: node for node in amendment.nodes}
    leaving = filter(None, map(graph.node, _leaving(graph, amendment)))
    lines = [f"Retract the {n.type} “{n.label}”" for n in leaving if n.status != RETRACTED]
    lines += [adding(graph, edge, added) for edge in amendment.edges if edge.type == SUPERSEDES]
    for node_id, wording in amendment.edits.items():
        if held := graph.node(node_id):
            lines += [
                f"Change the {field} of “{held.label}” to “{new}”"
                + (f", from “{old}”" if old and field != "label" else "")
                for field, new in wording.items()
                if (old := getattr(held, field)) != new
            ]
    removed = filter(None, map(graph.edge, amendment.removed_edges))
    lines += [f"Remove {_in_words(graph, edge, {})}" for edge in removed]
    for node in amendment.nodes:
        more = " ".join(filter(None, [node.body, *(f"#{tag}" for tag in node.tags)]))
        lines.append(f"Add the {node.type} “{node.label}”" + (f": {more}" if more else ""))
    for edge in amendment.edges:
        is_told = edge.type == MENTIONED_IN and edge.src in added
        is_told = is_told and _only_names(edge, added[edge.src])
        if not is_told:
            lines.append(adding(graph, edge, added))
    return [*dict.fromkeys(lines)] or ["Nothing: the graph has changed since this was proposed"]


def adding(graph: Graph, edge: Edge, added: Mapping[str, Node]) -> str:
    """What accepting an edge does. `added` are the nodes that come with it."""
    if edge.type != SUPERSEDES:
        return f"Add {_in_words(graph, edge, added)}"
    new, old = _labels(graph, edge, added)
    return f"Replace “{old}” with “{new}”"


def _in_words(graph: Graph, edge: Edge, added: Mapping[str, Node]) -> str:
    src, dst = _labels(graph, edge, added)
    if edge.type == MENTIONED_IN:
        return f"“{edge.excerpt}”, said of “{src}”"
    because = f", because “{edge.excerpt}”" if edge.excerpt.rstrip(".") != src else ""
    return f"the link “{src}” {edge.type} “{dst}”{because}"


def _labels(graph: Graph, edge: Edge, added: Mapping[str, Node]) -> list[str]:
    ends = ((end, added.get(end) or graph.node(end)) for end in (edge.src, edge.dst))
    return [node.label if node else end for end, node in ends]


def _only_names(mention: Edge, node: Node) -> bool:
    return mention.excerpt.rstrip(".") in (node.label, node.body, f"{node.label} ({node.type})")


def approval_ops(graph: Graph, amendment: Amendment) -> Iterator[Op]:
    """What it adds is accepted. What it removes stays as history, as after `mykg retract`."""
    amendment = _as_things_stand(graph, amendment)
    nodes = {n.id: replace(n, status=ACCEPTED, confirmed_at=now()) for n in amendment.nodes}

    def node(node_id: str) -> Node | None:
        return nodes.get(node_id) or graph.node(node_id)

    leaving = _leaving(graph, amendment)
    for key in amendment.removed_edges:
        if (edge := graph.edge(key)) and not (edge.type == MENTIONED_IN and edge.src in leaving):
            yield Op.delete(EDGE, key)
            if edge.evidence == VERIFIED:
                yield refusal(edge, "retract")
    for node_id, wording in amendment.edits.items():
        if held := node(node_id):
            nodes[node_id] = reworded(held, wording)
    for edge in amendment.edges:
        yield Op.put(replace(edge, status=ACCEPTED))
        if edge.type == SUPERSEDES and (dst := node(edge.dst)):
            nodes[dst.id] = retired(dst, SUPERSEDED)
    nodes |= {n.id: retired(n, RETRACTED) for n in map(node, leaving) if n}
    yield from map(Op.put, nodes.values())


def reworded(node: Node, wording: Mapping[str, str]) -> Node:
    """The node with these text fields replaced."""
    return Node.from_json(node.to_json() | {**wording})


def retired(node: Node, status: str, day: str = "") -> Node:
    """The node as superseded or retracted from `day`, by default today."""
    is_so = node.status == status and not day
    return node if is_so else replace(node, status=status, ended_at=day or today(), pinned=False)


def _as_things_stand(graph: Graph, amendment: Amendment, source_id: str = "") -> Amendment:
    """Its notes as they are worded now, less all that rests on something retired or gone."""
    cited = [e for e in amendment.edges if e.source_id == source_id or graph.node(e.source_id)]
    said = {edge.src for edge in cited if edge.type == MENTIONED_IN}
    nodes = [graph.node(node.id) or node for node in amendment.nodes if node.id in said]
    coming = {node.id: node for node in nodes if node.status == UNREVIEWED}

    def stands(node_id: str) -> bool:
        node = coming.get(node_id) or graph.node(node_id)
        return node.status not in RETIRED if node else node_id == source_id

    edges = (edge for edge in cited if stands(edge.src) and stands(edge.dst))
    return replace(amendment, nodes=(*coming.values(),), edges=(*edges,))


def _leaving(graph: Graph, amendment: Amendment) -> list[str]:
    """The claims that it removes, or leaves with no evidence."""
    gone = {*amendment.removed_edges}
    losing = {e.src for e in map(graph.edge, gone) if e and e.type == MENTIONED_IN}
    losing -= {edge.src for edge in amendment.edges if edge.type == MENTIONED_IN}
    bare = (key for key in sorted(losing) if gone >= {edge.key for edge in graph.mentions(key)})
    return [*dict.fromkeys([*amendment.removed_nodes, *bare])]
