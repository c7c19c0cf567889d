"""Our own graph file or RDF, and knowledge-worker's. Its deletions are not taken."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mygraph.changes.anchors import same_words
from mygraph.changes.merge import is_refused
from mygraph.compat.formats.imported import Imported, forgotten_ids
from mygraph.core.candidates import Candidate
from mygraph.core.change import EDGE, NODE, Op
from mygraph.core.commands import command_line
from mygraph.core.decoding import encodable, parse_json, read_text
from mygraph.core.errors import InputError, missing_extra
from mygraph.core.printing import has_masks, mask_from_now_on, masked, named_secrets
from mygraph.core.records import Edge, Json, Node
from mygraph.core.redaction import clean, secrets_in
from mygraph.core.vocabulary import MENTIONED_IN, SOURCE
from mygraph.search import tables
from mygraph.sources.chats import objects
from mygraph.store import graphfile
from mygraph.store.copies import Copies
from mygraph.store.graph import Graph
from mygraph.store.history import versions_of, was_removed
from mygraph.store.layout import Layout
from mygraph.store.store import Store

_WORDING = ("label", "body", "type", "confidence", "aliases", "tags")


@dataclass
class _Difference:
    nodes: dict[str, Node] = field(default_factory=dict)
    edges: dict[str, Edge] = field(default_factory=dict)
    edits: dict[str, Node] = field(default_factory=dict)
    barred: int = 0


def read(store: Store, path: Path, take_edits: Callable[[list[str]], bool]) -> Imported:
    """Import a graph file or RDF. `take_edits` decides on claims that it words differently."""
    name, data = _data(path)
    ops = graphfile.operations(data, path)
    del data
    edits = store.read(
        lambda graph: _difference(graph, [op for op in ops if op.kind == NODE]).edits
    )
    is_taken = bool(edits) and take_edits([*edits])
    result = Imported.into(store, name)
    with store.writing():
        new = store.read(lambda graph: _difference(graph, ops))
        taken = [node for key, node in new.edits.items() if is_taken and key in edits]
        edges = _with_copies(store, new, Copies(Layout(path).sources))
        changes = [*map(Op.put, (*new.nodes.values(), *taken)), *edges]
        change = store.commit(f"import {encodable(path.name)}", lambda _: changes, restoring=True)
        store.read(tables.catch_up)
    result.nodes, result.edges, result.barred = len(new.nodes), len(new.edges), new.barred
    result.edited, result.edits_left = len(taken), [] if is_taken else [*edits]
    return replace(result, changes=[change.id] if change else [])


def _data(path: Path) -> tuple[str, Any]:
    """The name of its format, and the content of a graph file."""
    text = read_text(path)
    if text.lstrip().startswith(("{", "[")):
        name, data = "graph", parse_json(text, path)
        if isinstance(data, dict) and "@graph" in data:
            # A context that is an address would have the parser fetch it.
            if len(re.findall('"@(?:context|import)"', text)) != 1 or not isinstance(
                data.get("@context"), dict
            ):
                raise _unsupported(path)
            name, data = "json-ld", _from_rdf(path, text, "json-ld")
    elif re.search(r"^[ \t]*@?prefix\s", text[:10_000], re.IGNORECASE | re.MULTILINE):
        name, data = "turtle", _from_rdf(path, text, "turtle")
    else:
        raise _unsupported(path)
    if not isinstance(data, dict) or not isinstance(data.get("nodes"), dict):
        raise _unsupported(path)
    return name, _fit_to_keep(data, text)


def _fit_to_keep(data: Any, text: str) -> Any:
    """`text` is the file's. Most have nothing to leave out, and are too large to go over twice."""
    secrets = [*named_secrets(text.replace('\\"', '"').replace("\\n", "\n"))]
    if secrets:  # An id may have one in a form that no pattern knows.
        mask_from_now_on(secrets)
        ids = {key: masked(key) for key in data["nodes"]}
        data["nodes"] = {ids[key]: node for key, node in data["nodes"].items()}
        for edge in objects(data.get("edges")):
            edge |= {end: ids[edge[end]] for end in ("src", "dst") if str(edge.get(end)) in ids}
    return clean(data) if secrets or "private" in text.lower() else data


def _from_rdf(path: Path, text: str, syntax: str) -> Any:
    if not find_spec("rdflib"):
        raise missing_extra("Reading RDF", "rdf")
    from mygraph.compat.formats.triples import graph_data

    return graph_data(path, text, syntax)


def _unsupported(path: Path) -> InputError:
    return InputError(
        f"{path}: this format is unsupported. "
        "`import` takes a graph file, Turtle or JSON-LD from mykg or "
        "knowledge-worker, the memory server's JSONL, or oh-my-graph's folder. Notes and chats go "
        f"to `{command_line('ingest')}`."
    )


def _difference(graph: Graph, ops: list[Op]) -> _Difference:
    found, barred = _Difference(), forgotten_ids(graph)
    ops = _without_masked_twins(graph, ops) if has_masks() else ops
    for node in (Node.from_json(op.fields) for op in ops if op.kind == NODE):
        held = graph.node(node.id)
        if not held and any(graph.is_purged(n) for n in (node.id, node.hash)):
            barred.add(node.id)
        elif not held and node.id not in barred and graph.survivor(node.id) == node.id:
            found.nodes[node.id] = node
        elif held and held.type != SOURCE and node.type != SOURCE:
            edited = replace(held, **{name: getattr(node, name) for name in _WORDING})
            found.edits |= (
                {node.id: edited} if edited != held and not _was_ever(graph, node) else {}
            )
    _add_edges(graph, [op for op in ops if op.kind == EDGE], barred, found)
    return found


def _without_masked_twins(graph: Graph, ops: list[Op]) -> list[Op]:
    """An export has this graph's own secrets masked. What has them is no news."""
    twins = set()
    for kind, key in graph.record_names():
        name = _name_of(kind, graph.record(kind, key) or {})
        if masked(name) != name:
            twins.add(masked(name))
    return [op for op in ops if _name_of(op.kind, op.fields) not in twins]


def _name_of(kind: str, fields: Json) -> str:
    names = ("id", "label", "body") if kind == NODE else ("src", "type", "dst", "excerpt")
    return "\n".join(str(fields.get(name, "")) for name in names)


def _was_ever(graph: Graph, node: Node) -> bool:
    """An older copy of the graph has older wording, which is no edit."""
    versions = (Node.from_json(fields) for fields in versions_of(graph, NODE, node.id))
    return any(all(getattr(v, name) == getattr(node, name) for name in _WORDING) for v in versions)


def _add_edges(graph: Graph, ops: list[Op], barred: set[str], found: _Difference) -> None:
    edges = {op.key: Edge.from_json(op.fields) for op in ops}
    # A claim does not come in without the evidence that it had.
    quoted = {e.src for e in edges.values() if e.type == MENTIONED_IN and e.dst not in barred}
    bare = {e.src for e in edges.values() if e.type == MENTIONED_IN} - quoted
    barred = barred | {key for key in bare if found.nodes.pop(key, None)}
    for key, old in edges.items():
        edge = replace(old, src=graph.survivor(old.src), dst=graph.survivor(old.dst))
        key = key if edge == old else edge.key
        if not barred.isdisjoint((edge.src, edge.dst, edge.source_id)):
            found.barred += 1
        elif edge.src in found.nodes or not _is_held(graph, key, edge):
            found.edges |= {key: edge} if edge.src != edge.dst or edge == old else {}


def _is_held(graph: Graph, key: str, edge: Edge) -> bool:
    """Once its note is read, an adopted quote is spelt as the note has it."""

    if graph.edge(key) or is_refused(graph, Candidate(None, (edge,))) or was_removed(graph, key):
        return True
    return any(
        e.name == edge.name and same_words(e, edge) for e in graph.between(edge.src, edge.dst)
    )


def _with_copies(store: Store, new: _Difference, beside: Copies) -> list[Op]:
    """A quote stays verified only if its text is to be had: from the file's store, or its note."""
    versions = {node.hash for node in new.nodes.values()}
    versions |= {edge.proof.hash for edge in new.edges.values() if edge.proof}
    copies = filter(None, map(beside.load, versions))
    store.copies.save(copy for copy in copies if not secrets_in(copy.text))
    ops = [Op(EDGE, key, edge.to_json()) for key, edge in new.edges.items()]
    return store.verified(ops, dict(new.nodes))
