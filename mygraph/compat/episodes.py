"""Graphiti's episodes: each is one text, kept whole as the evidence of one claim."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from mygraph.changes.agents.agent import Agent, Written
from mygraph.changes.agents.draft import Draft
from mygraph.changes.agents.notes import OPENING, add_note, claim_for, storable
from mygraph.changes.curation.remarks import claim_in, names_in
from mygraph.core.asserted import peer_of
from mygraph.core.change import Amendment
from mygraph.core.errors import NotFoundError
from mygraph.core.records import Json, Node
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import RETIRED, SOURCE
from mygraph.store import cursors
from mygraph.store.graph import Graph

_FORMAT = "graphiti"
# The plugin asks this for whatever a group knows of the user, and no word of it need match.
_PROFILE_QUERY = "user preferences"
_TYPE = re.compile(r"\[TYPE: *([\w-]{1,40})\] *")


@dataclass(frozen=True)
class Episode:
    """Any claim can be seen as one."""

    id: str
    name: str
    content: str  # as it was written, with its [TYPE: t]
    created_at: str

    @property
    def text(self) -> str:
        return _without_type(self.content)


def add(agent: Agent, body: str, about: Json) -> Written[str]:
    """`about` is what else the call said of it. The result is the claim's id."""
    tag, text = _TYPE.match(body := storable(body)), storable(_without_type(body))[:OPENING]

    def plan(draft: Draft) -> str:
        graph = draft.graph
        kind = "preference" if tag and tag[1] == "preference" else ""
        claim = claim_in(graph, text, kind)
        claim = replace(claim, tags=(*claim.tags, *(tag.groups() if tag else ())))
        node = claim_for(draft, claim, body, lambda held: _content(graph, held.id) == body)
        if not graph.node(node.id):
            links, peer = names_in(graph, text, node), clean(about)
            add_note(draft, node, body, links, link_words=claim.label, form=_FORMAT, about=peer)
        return node.id

    return agent.write(f"add_memory {text}", plan)


def delete(agent: Agent, node_id: str) -> Written[bool]:
    def plan(draft: Draft) -> bool:
        if not episode(draft.graph, node_id):
            raise NotFoundError(f"There is no episode {node_id}. get_episodes lists them.")
        return draft.add(Amendment(removed_nodes=(node_id,)))

    return agent.write(f"delete_episode {node_id}", plan)


def newest(graph: Graph, limit: int) -> list[Episode]:
    found: dict[str, Episode] = {}
    for node_id in cursors.newest_claims(graph):
        if len(found) >= limit:
            break
        if each := episode(graph, node_id):
            found[node_id] = each
    return [*found.values()]


def matching(graph: Graph, query: str, hits: Iterable[str], limit: int) -> list[Episode]:
    """`hits` are the ids that a search found."""
    found = [episode(graph, node_id) for node_id in hits]
    found += newest(graph, limit) if query == _PROFILE_QUERY else []
    return [*dict.fromkeys(filter(None, found))][:limit]


def _content(graph: Graph, node_id: str) -> str:
    return found.content if (found := episode(graph, node_id)) else ""


def episode(graph: Graph, node_id: str) -> Episode | None:
    """A current claim as an episode: in the words that it came in, unless it was reworded."""
    node = graph.node(node_id)
    if not node or node.type == SOURCE or node.status in RETIRED:
        return None
    for edge in graph.mentions(node_id, 20):
        if (about := peer_of(edge, _FORMAT)) is not None and _is_as_written(
            graph, node, edge.excerpt
        ):
            return Episode(node_id, about.get("name") or node.label, edge.excerpt, node.created_at)
    content = ": ".join(filter(None, (node.label, node.body)))
    return Episode(node_id, node.label, content, node.created_at)


def _is_as_written(graph: Graph, node: Node, body: str) -> bool:
    """Once the owner has reworded it, the owner's words are the ones to give."""
    text = _without_type(body)[:OPENING]
    return not node.body and claim_in(graph, text).label == node.label


def _without_type(body: str) -> str:
    return body[tag.end() :] if (tag := _TYPE.match(body)) else body
