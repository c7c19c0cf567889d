"""One write by an agent: done at once where it touches only unreviewed notes, else proposed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, count

from mygraph.changes.amendments import AgentProposal, agent_label, effects, proposals, reworded
from mygraph.core.asserted import PEER, Asserter
from mygraph.core.change import EDGE, NODE, PROPOSAL, Amendment, Op
from mygraph.core.errors import UsageError
from mygraph.core.ids import digest, node_id
from mygraph.core.records import Edge, Node, now
from mygraph.core.vocabulary import AGENT, MENTIONED_IN, RETIRED, SOURCE, SUPERSEDES, UNREVIEWED
from mygraph.store.graph import Graph


class Draft:
    """Collects the amendments of one write, as operations or as proposals."""

    def __init__(self, graph: Graph, agent: str, topic: str, *, proposes_only: bool) -> None:
        """`topic` is what the agent called this space, which its name may not keep."""
        self.graph, self.proposes_only = graph, proposes_only
        self.proposed: list[str] = []  # what waits for the owner, in words
        self._agent = agent
        self._source = Node(
            node_id(SOURCE, label := agent_label(agent)),
            SOURCE,
            label,
            created_at=now(),
            kind=AGENT,
            extra={PEER: {"topic": topic}} if topic else {},
        )
        self._ops: list[Op] = []
        self._nodes: dict[str, Node] = {}  # that this write adds
        self._edges: list[Edge] = []
        self._placed: set[str] = set()

    def asserter(self, form: str = "") -> Asserter:
        return Asserter(self._source, form)

    def add(self, amendment: Amendment) -> bool:
        """False if it could only be proposed."""
        graph = self.graph
        if any(graph.is_purged(edge.key) for edge in amendment.edges):
            raise UsageError("The owner has purged those exact words. Nothing was stored.")
        if not amendment:
            return True
        nodes = (replace(n, status=UNREVIEWED, created_at=now()) for n in amendment.nodes)
        amendment = replace(amendment, nodes=tuple(n for n in nodes if not graph.node(n.id)))
        if self.proposes_only or self._is_protected(amendment):
            whole = self._with_its_ends(amendment)
            if not graph.record(PROPOSAL, whole.key):
                self._ops.append(AgentProposal(whole.key, self._agent, now(), whole).op())
            self.proposed += self._in_words(amendment, whole)
            return False
        self._nodes |= {node.id: node for node in amendment.nodes}
        self._edges += amendment.edges
        self._ops += self._direct(amendment)
        return True

    def ops(self) -> list[Op]:
        if self._ops and not self.graph.node(self._source.id):
            return [*self._ops, Op.put(self._source)]
        return [*self._ops]

    def placed(self, node: Node, name: str, will_do: Callable[[Node], bool] | None = None) -> Node:
        """With an id that nothing has, since ours do not tell Al from AL.

        Or the node that has such an id already, if that `will_do` and is not retired.
        """
        others = (f"{node.id}-{digest(name, str(turn), length=6)}" for turn in count())
        for key in chain([node.id], others):
            held = self.graph.node(self.graph.survivor(key))
            if held and will_do and held.status not in RETIRED and will_do(held):
                return held
            if not held and key not in self._placed and self.graph.survivor(key) == key:
                break
        self._placed.add(key)
        return replace(node, id=key)

    @cached_property
    def awaiting(self) -> list[tuple[Node, Edge]]:
        """Each node that has only been proposed, with each quote, for others to build on."""
        return [
            (node, edge)
            for proposal in (proposals(self.graph) if self.proposes_only else ())
            for nodes in [{node.id: node for node in proposal.amendment.nodes}]
            for edge in proposal.amendment.edges
            if edge.type == MENTIONED_IN and (node := nodes.get(edge.src))
        ]

    def _in_words(self, asked: Amendment, whole: Amendment) -> list[str]:
        """Without the notes that only come along, which the agent knows to be stored."""
        notes = tuple(node for node in whole.nodes if node not in asked.nodes)
        along = Amendment(notes, tuple(edge for edge in whole.edges if edge not in asked.edges))
        known = effects(self.graph, along, self._source.id) if along else []
        return [line for line in effects(self.graph, whole, self._source.id) if line not in known]

    def _is_protected(self, amendment: Amendment) -> bool:
        graph = self.graph
        superseded = (edge.dst for edge in amendment.edges if edge.type == SUPERSEDES)
        nodes = map(graph.node, (*amendment.edits, *amendment.removed_nodes, *superseded))
        keys = (*self._removed_edges(amendment), *(edge.key for edge in amendment.edges))
        return any(node and (node.status != UNREVIEWED or node.pinned) for node in nodes) or any(
            edge and edge.status != UNREVIEWED for edge in map(graph.edge, keys)
        )

    def _removed_edges(self, amendment: Amendment) -> list[str]:
        along = (key for node in amendment.removed_nodes for key in self.graph.touching(node))
        return [*amendment.removed_edges, *along]

    def _direct(self, amendment: Amendment) -> Iterator[Op]:
        yield from (Op.delete(EDGE, key) for key in self._removed_edges(amendment))
        yield from (Op.delete(NODE, key) for key in amendment.removed_nodes)
        for key, wording in amendment.edits.items():
            if node := self.graph.node(key):
                yield Op.put(reworded(node, wording))
        yield from map(Op.put, amendment.nodes)
        yield from map(Op.put, amendment.edges)

    def _with_its_ends(self, amendment: Amendment) -> Amendment:
        """A link is no use to the owner without the unreviewed notes that it joins."""
        graph, nodes, edges = self.graph, [*amendment.nodes], [*amendment.edges]
        ends = dict.fromkeys(end for edge in amendment.edges for end in (edge.src, edge.dst))
        for end in ends.keys() - {node.id for node in nodes}:
            node = self._nodes.get(end) or graph.node(end)
            if node and node.status == UNREVIEWED:
                said = (*graph.mentions(end), *self._edges)
                nodes.append(node)
                edges += (e for e in said if (e.src, e.type) == (end, MENTIONED_IN))
        wanted = {e.key: e for e in edges if e.key not in amendment.removed_edges}
        nodes.sort(key=lambda node: node.id)
        return replace(amendment, nodes=tuple(nodes), edges=tuple(wanted.values()))
