"""The five Graphiti tools that the opencode-graphiti plugin calls. A group is a space."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from mygraph.compat import episodes
from mygraph.compat.episodes import Episode
from mygraph.compat.marks import MARK
from mygraph.core.errors import NotFoundError
from mygraph.core.vocabulary import UNREVIEWED
from mygraph.open_graph import OpenGraph
from mygraph.search import lookup
from mygraph.search.request import Filters
from mygraph.server.hub import Hub
from mygraph.server.toolsets.tools import Tools
from mygraph.store.graph import Graph

_INSTRUCTIONS = """The user's long-term memory, in groups. Search it before you ask the user for
something that they may have told you before, and add what they ask you to remember. What is
marked [unreviewed] is an agent's word, not the user's."""

Groups = Annotated[list[str] | None, Field(max_length=20, description="By default, the server's.")]
Most = Annotated[int, Field(ge=1, le=1000)]


class Acknowledgement(TypedDict):
    message: str


class GraphitiNode(TypedDict):
    uuid: str
    name: str
    summary: str
    created_at: str


class FactData(TypedDict):
    uuid: str
    fact: str
    created_at: str


class EpisodeData(TypedDict):
    uuid: str
    name: str
    content: str
    created_at: str


class Nodes(TypedDict):
    nodes: list[GraphitiNode]


class Facts(TypedDict):
    facts: list[FactData]


class Episodes(TypedDict):
    episodes: list[EpisodeData]


class _Graphiti(Tools):
    is_stateless = True

    def prepare(self) -> None:
        self.hub.root.search.load()


def build(hub: Hub) -> Tools:
    tools = _Graphiti(hub, _INSTRUCTIONS)

    def gather(
        groups: list[str] | None, most: int, find: Callable[[OpenGraph], list[Episode]]
    ) -> list[tuple[str, Episode]]:
        """Each with its uuid, which names its space too. The groups take turns."""
        found = []
        for space in dict.fromkeys(map(hub.space_for, groups or [hub.space])):
            with tools.graph_of(space) as graph:
                shown = graph.store.read(partial(_marked, found=find(graph)))
            found += [(rank, f"{space}/{e.id}", e) for rank, e in enumerate(shown)]
        return [(uuid, each) for _, uuid, each in sorted(found, key=lambda row: row[0])[:most]]

    def newest(graph: OpenGraph, most: int) -> list[Episode]:
        return graph.store.read(lambda graph: episodes.newest(graph, most))

    def matching(graph: OpenGraph, query: str, most: int) -> list[Episode]:
        hits = lookup.search(graph.search, query, most, Filters("claim"))
        return graph.store.read(
            lambda graph: episodes.matching(graph, query, [h.id for h in hits], most)
        )

    @tools.adding
    def add_memory(
        name: str,
        episode_body: str,
        group_id: str | None = None,
        source: str = "text",
        source_description: str | None = None,
    ) -> Acknowledgement:
        """Store a text in a group. It can be found at once, and the user reviews it later."""
        about = {"name": name, "source": source, "source_description": source_description or ""}
        with tools.agent(group_id or None) as agent:
            done = episodes.add(agent, episode_body, about)
        return {"message": done.notice or f"Stored as {done.result}."}

    @tools.reading
    def search_nodes(query: str, group_ids: Groups = None, max_nodes: Most = 10) -> Nodes:
        """Find the memories that bear on a question, the best first."""
        found = gather(group_ids, max_nodes, lambda memory: matching(memory, query, max_nodes))
        return {
            "nodes": [
                {"uuid": uuid, "name": e.name, "summary": e.text, "created_at": e.created_at}
                for uuid, e in found
            ]
        }

    @tools.reading
    def search_memory_facts(query: str, group_ids: Groups = None, max_facts: Most = 10) -> Facts:
        """Find the statements that bear on a question, the best first."""
        found = gather(group_ids, max_facts, lambda memory: matching(memory, query, max_facts))
        return {
            "facts": [{"uuid": u, "fact": e.text, "created_at": e.created_at} for u, e in found]
        }

    @tools.reading
    def get_episodes(group_ids: Groups = None, max_episodes: Most = 10) -> Episodes:
        """List the newest memories as they were written."""
        found = gather(group_ids, 20 * max_episodes, lambda memory: newest(memory, max_episodes))
        found.sort(key=lambda row: row[1].created_at, reverse=True)
        return {
            "episodes": [
                {"uuid": uuid, "name": e.name, "content": e.content, "created_at": e.created_at}
                for uuid, e in found[:max_episodes]
            ]
        }

    @tools.changing
    def delete_episode(uuid: str) -> Acknowledgement:
        """Delete a memory, named by a uuid from any of these tools. The user can undo it."""
        space, _, node_id = uuid.partition("/")
        if space not in hub.spaces():
            raise NotFoundError(f"There is no episode {uuid}. get_episodes lists them.")
        with tools.agent(space) as agent:
            return {"message": episodes.delete(agent, node_id).notice or f"Deleted {uuid}."}

    return tools


def _marked(graph: Graph, found: list[Episode]) -> list[Episode]:
    """The plugin shows a model nothing but the text. A [TYPE: t] stays at its start."""

    def shown(episode: Episode) -> Episode:
        node = graph.node(episode.id)
        if node and node.status != UNREVIEWED:
            return episode
        tag = episode.content.removesuffix(episode.text)
        return replace(episode, content=f"{tag}{MARK}{episode.text}")

    return [*map(shown, found)]
