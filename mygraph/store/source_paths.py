"""A source's path is that of the device that last read it. The history has this device's own."""

import os
from dataclasses import replace

from mygraph.core.change import NODE
from mygraph.core.records import Node
from mygraph.store import forks
from mygraph.store.graph import Graph
from mygraph.store.history import has_synced, versions_of

_ARRIVED = """SELECT nodes.id FROM nodes CROSS JOIN records ON kind = 'node' AND key = nodes.id
    CROSS JOIN changes USING (seq) WHERE hash != '' AND synced"""


def has_arrived(graph: Graph, source_id: str) -> bool:
    """Whether it was last written on another device."""
    return bool(graph.db.execute(f"{_ARRIVED} AND nodes.id = ?", (source_id,)).fetchone())


def last_read_here(graph: Graph, source_id: str) -> Node | None:
    """The source as this device last wrote it, if it ever did."""
    ours = (version.fields for version in forks.versions(graph, source_id) if not version.synced)
    return next(map(Node.from_json, filter(None, ours)), None)


def at_its_place_here(graph: Graph, source: Node) -> Node:
    """The source with this device's own path, if the graph's is not found here."""
    is_away = has_arrived(graph, source.id) and not os.path.lexists(source.path)
    here = last_read_here(graph, source.id) if is_away else None
    return replace(source, path=here.path, part=here.part, label=here.label) if here else source


def kept_elsewhere(graph: Graph) -> list[Node]:
    """The sources that have another path here than in the graph, with this device's."""
    if not has_synced(graph):
        return []
    sources = filter(None, (graph.node(key) for (key,) in graph.db.execute(_ARRIVED).fetchall()))
    return [here for source in sources if (here := at_its_place_here(graph, source)) != source]


def is_behind(graph: Graph, source: Node, text_hash: str) -> bool:
    """Whether a file here still has a version that another device has read past."""
    if text_hash == source.hash or not has_arrived(graph, source.id):
        return False
    hashes = [version.get("hash") for version in reversed(versions_of(graph, NODE, source.id))]
    return text_hash in hashes[: hashes.index(source.hash)]


def may_be_at_its_path(graph: Graph, source: Node, text_hash: str) -> bool:
    """Of a text that is unlike the source's: two devices may each have a `todo.md` of their own."""
    return was_here(graph, source) or is_behind(graph, source, text_hash)


def was_here(graph: Graph, source: Node) -> bool:
    """A note that only another device has is not deleted, though the two have that folder."""
    if not has_arrived(graph, source.id):
        return True
    here = last_read_here(graph, source.id)
    return bool(here and here.path == source.path and not here.missing_since)
