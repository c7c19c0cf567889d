"""oh-my-graph's one write: a batch of nodes and edges, taken whole or refused whole."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count

from mygraph.changes.agents.agent import Agent, Written
from mygraph.changes.agents.draft import Draft
from mygraph.compat.formats import oh_my_graph as theirs
from mygraph.compat.topics.topic import TopicView
from mygraph.core.asserted import peer_of
from mygraph.core.change import Amendment
from mygraph.core.errors import InputError
from mygraph.core.printing import counted
from mygraph.core.records import Edge, Json, Node
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import SUPERSEDES, UNREVIEWED


def write(agent: Agent, nodes: Sequence[Json], edges: Sequence[Json]) -> Written[int]:
    """Its result is the last cursor."""
    reason = f"write {counted(len(nodes), 'node')} and {counted(len(edges), 'edge')}"
    return agent.write(reason, lambda draft: _Batch(draft).add(clean([*nodes]), clean([*edges])))


class _Batch:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._topic = draft, TopicView(draft.graph)
        self._asserter, self._time = draft.asserter(theirs.FORMAT), datetime.now(UTC).isoformat()
        self._numbers = count(self._topic.last_cursor + 1)
        self._nodes: dict[str, tuple[Node, Edge]] = {}  # each with its mention, by their id

    def add(self, nodes: list[Json], edges: list[Json]) -> int:
        draft = self._draft
        for data in nodes:
            self._add_node(data)
        links: dict[str, tuple[list[str], Json]] = {}
        for data in edges:
            name = data["edge_id"]
            _require(name.strip(), "an edge has no edge_id")
            _require(data["type"] in theirs.EDGE_TYPES, f"invalid edge type: {data['type']!r}")
            _require(
                name not in links and not self._topic.has_edge(name), f"edge {name} already exists"
            )
            links[name] = [self._end(name, data[end]) for end in theirs.ENDS], data
        now = [link for link in links.values() if draft.proposes_only or not self._retires(*link)]
        edges_now = [self._edge(*link) for link in now]
        mentions = [mention for _, mention in self._nodes.values()]
        claims = tuple(node for node, _ in self._nodes.values())
        is_done = draft.add(Amendment(claims, (*mentions, *edges_now)))
        for link in (
            link for link in links.values() if not draft.proposes_only and self._retires(*link)
        ):
            draft.add(Amendment(edges=(self._edge(*link),)))
        return self._topic.last_cursor + (len(claims) + len(now) if is_done else 0)

    def _add_node(self, data: Json) -> None:
        name, sure = data["node_id"], data.get("confidence", 0)
        _require(name.strip(), "a node has no node_id")
        _require(data["type"] in theirs.NODE_TYPES, f"invalid node type: {data['type']!r}")
        _require(0 <= sure <= 1, f"node {name}: confidence must be between 0 and 1")
        _require(
            name not in self._nodes and not self._topic.id_of(name), f"node {name} already exists"
        )
        node = self._draft.placed(theirs.node_from(data), name)
        self._nodes[name] = (
            node,
            theirs.mention_from(self._asserter, node, self._line("node", data)),
        )

    def _end(self, edge_id: str, name: str) -> str:
        if name not in self._nodes and (held := self._topic.id_of(name)):
            return held
        for node, mention in self._draft.awaiting if name not in self._nodes else ():
            if (peer_of(mention, theirs.FORMAT) or {}).get("data", {}).get("node_id") == name:
                self._nodes[name] = node, mention
        _require(name in self._nodes, f"edge {edge_id}: node {name} not found")
        return self._nodes[name][0].id

    def _retires(self, ends: list[str], data: Json) -> bool:
        """Such an edge is proposed on its own, so that the rest of its batch is stored."""
        target = self._draft.graph.node(ends[1])
        is_decided = target is not None and target.status != UNREVIEWED
        return is_decided and theirs.EDGE_TYPES[data["type"]] == SUPERSEDES

    def _edge(self, ends: list[str], data: Json) -> Edge:
        return theirs.edge_from(self._asserter, ends, self._line("edge", data))

    def _line(self, kind: str, data: Json) -> Json:
        return {"seq": next(self._numbers), "type": kind, "ts": self._time, "data": data}


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise InputError(f"{fault}. Nothing of this batch was stored.")
