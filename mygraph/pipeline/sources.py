"""Which source a note is, and how old quotes follow it to a new version."""

import os
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePath

from mygraph.errors import InputError
from mygraph.model.candidates import Quote
from mygraph.model.ids import legacy_source_id, source_id
from mygraph.model.records import Edge, Node
from mygraph.model.source import SourceText
from mygraph.model.vocabulary import ASSERTED, HIGH, MEDIUM, MENTIONED_IN, SOURCE, VERIFIED
from mygraph.proof.locate import Locator
from mygraph.proof.negation import cut_off
from mygraph.proof.setting import Setting, setting_of
from mygraph.proof.support import doubt_node, doubt_relation, is_enough
from mygraph.readers.notes import parse_note, read_note
from mygraph.store.graph import Graph


def identify(graph: Graph, note: Node, text: str, name: str, taken: Container[str]) -> Node:
    """The source node for a note, of which `note` gives the path and label.

    `name` is what a candidates file calls it; `taken` holds the ids of this run's other notes.
    """
    version = SourceText(text, ())
    known = (node for node in _possible(graph, note.path, version, name) if node.id not in taken)
    if (source := next(known, None)) is None:
        # A note that began at this path with this text, as from a template, may have moved on.
        ids = (source_id(note.path, version.hash + "+" * n) for n in count())
        free = note.id or next(i for i in ids if i not in taken and graph.node(i) is None)
        source = replace(note, id=free)
    label = source.label if source.path in ("", note.path) else note.label
    return replace(source, path=note.path, hash=version.hash, label=label)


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
            ends = [n for n in map(graph.node, (edge.src, edge.dst)) if n and n.type != SOURCE]
            if found and ends and (edge.derived or is_enough(found.excerpt, ends)):
                setting = setting_of(found, locator, PurePath(source.path).stem)
                if moved := _moved(edge, ends, setting):
                    yield key, moved


def _moved(edge: Edge, ends: list[Node], setting: Setting) -> Edge | None:
    """None if the words now mean something else, as when a "not" was put before them."""
    if edge.type == MENTIONED_IN:
        doubts = doubt_node(ends[0], setting)
    else:
        doubts = doubt_relation(edge.type, ends, setting)
    reasons = [doubt.reason for doubt in doubts if doubt.reason not in edge.warnings]
    if edge.derived:  # Its quote never stated it, so only a new "not" tells against it.
        reasons = ["negation_cut"] if cut_off(setting) and not edge.warnings else []
    if edge.evidence == VERIFIED:
        if {"negation_cut", "hedged", "assistant_said"} & set(reasons):
            return None
    elif reasons:
        confidence = MEDIUM if edge.confidence == HIGH else edge.confidence
        edge = replace(edge, confidence=confidence, warnings=tuple(dict.fromkeys(reasons)))
    found = setting.found
    return replace(edge, excerpt=found.excerpt, proof=found.proof, evidence=VERIFIED)


def reread(source: Node) -> SourceText | None:
    """The source's text from its note, if the note is still that version."""
    try:
        text = read_note(Path(source.path))
    except (InputError, ValueError):
        return None
    return (
        parse_note(source.path, text).source if SourceText(text, ()).hash == source.hash else None
    )
