"""What a name, or a few words, that a user gives stands for."""

import os

from mygraph.core.change import FORGOTTEN
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.places import real_path
from mygraph.core.printing import IN_ID, masked, one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import NODE_TYPES, RETIRED, SOURCE, TASK
from mygraph.search import tables
from mygraph.search.drift.now import is_hidden
from mygraph.search.entries import Entry, entry
from mygraph.search.terms import terms, title_key
from mygraph.store.graph import NO_LIMIT, Graph

_LONGEST_NAME = 300  # that an error repeats

_QUOTES, _LINKS = 3, 5


def path_named(name: str) -> str:
    if not name.strip():  # It would mean the current folder.
        raise UsageError("A name is empty. Give an id, a label or a path.")
    return str(real_path(name))


def resolve(graph: Graph, name: str) -> Node:
    """The node with this id, label, alias or path; else the only one whose id starts so."""
    if not name.strip():
        raise UsageError("A name is empty. Give an id or a label.")
    if node := graph.node(name) or graph.node(graph.survivor(name)):
        return node
    if graph.record(FORGOTTEN, name):
        raise NotFoundError(f"{name} was forgotten. `{command_line('restore')}` brings it back.")
    found = graph.named(name) or graph.sources_at(path_named(name)) or graph.with_id_prefix(name, 6)
    if not found and IN_ID in name:
        alike = graph.with_id_prefix(name.partition(IN_ID)[0], NO_LIMIT)
        found = [node for node in alike if masked(node.id) == name]
    if len(found) == 1:
        return found[0]
    if found:
        ids = ", ".join(node.id for node in found[:5])
        raise NotFoundError(f"{name!r} could mean any of these: {ids}. Give one of these ids.")
    if os.sep in name and " " not in name and ":" not in name:
        raise NotFoundError(
            f"No note was read from {one_line(path_named(name), _LONGEST_NAME)}. "
            f"`{command_line('list sources')}` shows those that were."
        )
    name = name if len(name) <= _LONGEST_NAME else one_line(name[:_LONGEST_NAME]) + "…"
    phrases = terms(name.partition(":")[2] or name)
    near = [key for key in tables.labelled(graph, phrases, 3) if not is_hidden(graph, key)]
    mend = (
        f"Did you mean {' or '.join(near)}?"
        if near
        else f"`{command_line('query WORDS')}` finds a claim's id."
    )
    raise NotFoundError(f"Nothing in the graph is called {name!r}. {mend}")


def resolve_type(graph: Graph, name: str) -> str:
    """The type with this name, which may be a plural."""
    types = {*NODE_TYPES, *graph.counts().node_types}
    word = name.lower().replace("people", "person").replace("entities", "entity")
    for spelling in (name, word, word.removesuffix("s")):
        if spelling in types:
            return spelling
    task = f" A {TASK} is a goal with that tag." if word.startswith(TASK) else ""
    raise UsageError(f"{name!r} is not a type.{task} Use one of: {', '.join(NODE_TYPES)}.")


def sources_called(graph: Graph, name: str) -> list[str]:
    """The ids of the sources with this id, path or title, or in the folder of this name."""
    nodes = [graph.node(name), *graph.sources_in(path_named(name)), *graph.named(name)]
    found = [node.id for node in nodes if node and node.type == SOURCE]
    found = found or tables.notes_named(graph, "title", title_key(name))
    # The end of a path, or a folder's name, wherever the user stands.
    part = f"{os.sep}{os.path.normpath(name)}{os.sep}"
    return found or [key for key, place in graph.source_paths() if part in place + os.sep]


def known_sources(graph: Graph, name: str) -> list[str]:
    """The same, but it is an error if there is none."""
    if found := sources_called(graph, name):
        return found
    raise NotFoundError(
        f"No source is called {name!r}. `{command_line('list sources')}` shows them."
    )


def query(graph: Graph, text: str, limit: int) -> list[Entry]:
    """Best first: the node so named, all of the words, the text inside a word, some words."""
    phrases = terms(text)
    ids = dict.fromkeys(node.id for node in (graph.node(text), *graph.named(text)) if node)
    if phrases:
        ids |= dict.fromkeys(tables.nodes(graph, " AND ".join(phrases), limit))
    if len(ids) < limit and text.strip():
        ids |= dict.fromkeys(tables.nodes_containing(graph, text, limit))
    if len(ids) < limit and len(phrases) > 1:
        ids |= dict.fromkeys(tables.nodes(graph, " OR ".join(phrases), limit))
    # A note's name matches whatever the note is about; its claims say more.
    found = filter(None, (graph.node(key) for key in ids if not is_hidden(graph, key)))
    nodes = sorted(found, key=lambda node: (node.type == SOURCE, node.status in RETIRED))[:limit]
    return [entry(graph, node, _QUOTES, _LINKS) for node in nodes]
