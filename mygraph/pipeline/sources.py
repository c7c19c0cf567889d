"""Which source a note is, and how old quotes follow it to a new version."""

import os
from collections.abc import Container, Iterator
from dataclasses import replace
from pathlib import Path

from mygraph.errors import InputError
from mygraph.model.candidates import Quote
from mygraph.model.ids import legacy_source_id, source_id
from mygraph.model.records import Edge, Node
from mygraph.model.source import SourceText
from mygraph.model.vocabulary import ASSERTED, SOURCE, VERIFIED
from mygraph.pipeline.validate import is_enough
from mygraph.proof.locate import Locator
from mygraph.readers.notes import parse_note, read_note
from mygraph.store.graph import Graph


def identify(
    graph: Graph, path: str, label: str, text: str, name: str, taken: Container[str]
) -> Node:
    """The note's source node, as it should now stand.

    `name` is what a candidates file calls it; `taken` holds the ids of this run's other notes.
    """
    version = SourceText(text, ())
    known = (node for node in _possible(graph, path, version, name) if node.id not in taken)
    source = next(known, None) or Node(source_id(path, version.hash), SOURCE, label)
    is_renamed = source.path not in ("", path)
    return replace(
        source, path=path, hash=version.hash, label=label if is_renamed else source.label
    )


def _possible(graph: Graph, path: str, version: SourceText, name: str) -> Iterator[Node]:
    yield from graph.sources_at(path)
    for source in graph.sources_with(version.hash):
        if version.text.strip() and not os.path.exists(source.path):  # noqa: PTH110
            yield source
    # knowledge-worker's sources have only a name, so their quotes decide whether this is the one.
    named = (graph.node(name), graph.node(legacy_source_id(path)), *graph.named(Path(path).name))
    for node in named:
        if node and node.type == SOURCE and not node.hash:
            quotes = [Quote(e.excerpt) for e in graph.citing(node.id).values() if e.excerpt]
            if not quotes or any(map(Locator(version).find, quotes)):
                yield node


def reanchor(graph: Graph, source: Node) -> Iterator[tuple[str, Edge]]:
    """The source's older and unverified quotes that stand in its newest version, with old keys."""
    stale = {
        key: edge
        for key, edge in graph.citing(source.id).items()
        if edge.evidence != ASSERTED
        and not (edge.evidence == VERIFIED and edge.proof and edge.proof.hash == source.hash)
    }
    if stale and (copy := graph.copies.load(source.hash)):
        locator = Locator(copy)
        for key, edge in stale.items():
            start, line = (edge.proof.start, edge.proof.line) if edge.proof else (None, None)
            found = locator.find(Quote(edge.excerpt, start, line))
            ends = list(filter(None, map(graph.node, (edge.src, edge.dst))))
            if found and is_enough(found.excerpt, ends):
                yield (
                    key,
                    replace(edge, excerpt=found.excerpt, proof=found.proof, evidence=VERIFIED),
                )


def reread(source: Node) -> SourceText | None:
    """The source's text from its note, if the note is still that version."""
    try:
        text = read_note(Path(source.path))
    except (InputError, ValueError):
        return None
    return (
        parse_note(source.path, text).source if SourceText(text, ()).hash == source.hash else None
    )
