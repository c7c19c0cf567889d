"""What a name that a user gives stands for."""

from mygraph.core.change import FORGOTTEN
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError, UsageError
from mygraph.core.places import real_path
from mygraph.core.printing import IN_ID, masked, one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import NODE_TYPES, TASK
from mygraph.search import tables
from mygraph.search.drift.now import is_hidden
from mygraph.search.terms import terms
from mygraph.store.graph import NO_LIMIT, Graph

_LONGEST_NAME = 300  # that an error repeats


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
        raise NotFoundError(f"{name!r} names several nodes: {ids}. Give one of these ids.")
    name = name if len(name) <= _LONGEST_NAME else one_line(name[:_LONGEST_NAME]) + "…"
    phrases = terms(name.partition(":")[2] or name)
    near = [key for key in tables.labelled(graph, phrases, 3) if not is_hidden(graph, key)]
    mend = f"Did you mean {' or '.join(near)}?" if near else f"Try `{command_line('query')}`."
    raise NotFoundError(f"No node has the id or label {name!r}. {mend}")


def resolve_type(graph: Graph, name: str) -> str:
    """The type with this name, which may be a plural."""
    types = {*NODE_TYPES, *graph.counts().node_types}
    word = name.lower().replace("people", "person").replace("entities", "entity")
    for spelling in (name, word, word.removesuffix("s")):
        if spelling in types:
            return spelling
    task = f" A {TASK} is a goal with that tag." if word.startswith(TASK) else ""
    raise UsageError(f"{name!r} is not a type.{task} Use one of: {', '.join(NODE_TYPES)}.")
