"""oh-my-graph's eight tools. A topic is a space."""

import json
from collections.abc import Callable
from typing import Annotated, Literal, NotRequired

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, CallToolResult
from pydantic import Field
from typing_extensions import TypedDict

from mygraph.compat.formats.oh_my_graph import EDGE_TYPES, NODE_TYPES, topic_of
from mygraph.compat.topics import writing
from mygraph.compat.topics.topic import TopicView
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.records import Json, parse_time
from mygraph.core.redaction import clean
from mygraph.server.hub import Hub
from mygraph.server.toolsets.tools import Tools, reply
from mygraph.store.graph import Graph

_INSTRUCTIONS = """A graph that several agents share, in topics. On starting, call get_topic, then
read_hub_nodes or read_nodes_since_cursor, and keep the last seq as your cursor. Write what you find
or decide as nodes, and never reuse an id: to correct a node, write another that deprecates it. To
leave word for another agent, write a node of type message; answer one with a replies_to edge.
What has `unreviewed` is an agent's word, which the user has not reviewed."""


def _one_of(words: list[str]) -> object:
    """Listed in the schema, but checked by the write, whose refusal has a code of its own."""
    return Field(json_schema_extra={"enum": [*words]})


Name = Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]{1,64}$", description="The topic's name.")]
Types = Annotated[list[str] | None, Field(description='Node types. ["*"] or [] means all.')]
Limit = Annotated[int, Field(ge=1, le=1000)]
Sort = Literal["ascending", "descending"]
Tag = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=32)]


class NodeData(TypedDict):
    node_id: Annotated[str, Field(description="Any text that no node here has, such as a UUID.")]
    type: Annotated[str, _one_of(NODE_TYPES)]
    summary: Annotated[str, Field(description="One line.")]
    description: NotRequired[str | None]
    confidence: NotRequired[Annotated[float | None, Field(description="From 0 to 1.")]]
    tags: NotRequired[Annotated[list[Tag], Field(max_length=16)]]


class EdgeData(TypedDict):
    edge_id: str
    type: Annotated[str, _one_of([*EDGE_TYPES])]
    from_node_id: str
    to_node_id: str


class _Topics(Tools):
    is_stateless = is_plain_json = True

    def fault(self, error: Exception) -> CallToolResult:
        is_asked_wrongly = isinstance(error, UsageError | NotFoundError)
        raise MCPError(INVALID_PARAMS if is_asked_wrongly else INTERNAL_ERROR, str(error))


def build(hub: Hub) -> Tools:
    tools = _Topics(hub, _INSTRUCTIONS)

    def read(topic: str, question: Callable[[TopicView], object]) -> CallToolResult:
        with tools.agent(topic) as agent:
            return _as_text(agent.read(lambda graph: question(TopicView(graph))))

    @tools.reading
    def list_topics() -> CallToolResult:
        """List the names of the topics."""
        return _as_text(sorted(filter(None, map(topic_in, hub.spaces()))))

    def topic_in(space: str) -> str:
        with hub.store(space) as store:
            name = store.read(lambda graph: topic_of(graph, space))
            is_open = hub.space_for(name) == space and tools.reaches(space, store)
            return name if is_open and store.read(Graph.counts).nodes else ""

    @tools.reading
    def get_topic(topic: Name) -> CallToolResult:
        """Get a topic's last cursor, and how many nodes and edges it has."""
        return read(topic, TopicView.counts)

    @tools.reading
    def read_nodes_since_cursor(
        topic: Name,
        cursor: Annotated[
            int, Field(ge=-1, lt=2**63, description="-1 gives the newest first.")
        ] = 0,
        limit: Limit = 100,
        types: Types = None,
        sort: Sort = "ascending",
    ) -> CallToolResult:
        """List the nodes whose seq is over the cursor. Without types, only findings are listed."""
        newest_first = cursor == -1 or sort == "descending"
        return read(topic, lambda it: it.after(cursor, limit, _types(types), newest_first))

    @tools.reading
    def read_nodes_since_date(
        topic: Name,
        date: Annotated[str, Field(description="RFC 3339, or YYYY-MM-DD in UTC.")],
        limit: Limit = 100,
        types: Types = None,
        sort: Sort = "ascending",
    ) -> CallToolResult:
        """List the nodes written at or after a time. Without types, only findings are listed."""
        if not (time := parse_time(date.upper())):
            raise UsageError(f"invalid date {date!r}: use RFC 3339 or YYYY-MM-DD")
        return read(topic, lambda it: it.since(time, limit, _types(types), sort == "descending"))

    @tools.reading
    def read_hub_nodes(
        topic: Name, limit: Annotated[int, Field(ge=1, le=50)] = 10, types: Types = None
    ) -> CallToolResult:
        """List the nodes that have the most neighbours, of any type: a way into a new topic."""
        return read(topic, lambda it: it.hubs(limit, _types(types or [])))

    @tools.reading
    def read_node(topic: Name, node_id: str) -> CallToolResult:
        """Read one node in full, with its edges, the outgoing ones first."""
        return read(topic, lambda it: it.node(clean(node_id)))

    @tools.reading
    def neighbors(
        topic: Name,
        node_id: str,
        depth: Annotated[int, Field(ge=1, le=3)] = 1,
        direction: Literal["both", "outgoing", "incoming"] = "both",
        edge_types: Annotated[list[str] | None, Field(description="By default, all.")] = None,
        limit: Annotated[int, Field(ge=1, le=200)] = 50,
    ) -> CallToolResult:
        """List the nodes within some hops of one, the nearest first, each with the edge to it."""
        kinds = _types(edge_types or [])
        return read(topic, lambda it: it.neighbours(clean(node_id), depth, direction, kinds, limit))

    @tools.adding
    def write(
        topic: Name, nodes: list[NodeData] | None = None, edges: list[EdgeData] | None = None
    ) -> CallToolResult:
        """Add nodes and edges, all or none, and get the new cursor. An edge's ends are stored nodes
        or in this batch. The first write makes the topic."""
        given = [{k: v for k, v in node.items() if v is not None} for node in nodes or ()]
        with tools.agent(topic) as agent:
            done = writing.write(agent, given, [{**edge} for edge in edges or ()])
        notice: Json = {"proposed": done.proposed, "notice": done.notice} if done.proposed else {}
        return _as_text({"cursor": done.result} | notice)

    return tools


def _types(given: list[str] | None) -> list[str]:
    return ["finding"] if given is None else [] if "*" in given else clean(given)


def _as_text(value: object) -> CallToolResult:
    return reply(None, json.dumps(value, ensure_ascii=False))
