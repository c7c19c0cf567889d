"""How a source's quotes follow it to a new version."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mygraph.errors import MykgError
from mygraph.model.candidates import Quote
from mygraph.model.records import Edge, Node
from mygraph.model.source import SourceText
from mygraph.model.vocabulary import ASSERTED, HIGH, MEDIUM, MENTIONED_IN, SOURCE, TASK, VERIFIED
from mygraph.proof.fold import fold
from mygraph.proof.locate import Found, Locator
from mygraph.proof.markup import mask_markup
from mygraph.proof.negation import cut_off
from mygraph.proof.setting import Setting, setting_of
from mygraph.proof.support import doubt_node, doubt_relation, is_enough
from mygraph.readers.notes import parse_note
from mygraph.readers.reading import TEXT
from mygraph.store.graph import Graph

Nodes = Callable[[str], Node | None]
_CHANGES_MEANING = {"negation_cut", "hedged", "assistant_said", "put_away"}
_TICKED = re.compile(r"\[[xX-]\]\s+$|\b(?:DONE|CANCELL?ED) $")


def reanchor(graph: Graph, source: Node, version: SourceText | None) -> Iterator[tuple[str, Edge]]:
    """The source's older and unverified quotes that stand in `version`, with their old keys."""
    locator = Locator(version) if version else None
    for key, edge in graph.citing(source.id).items():
        is_current = edge.evidence == VERIFIED and edge.proof and edge.proof.hash == source.hash
        may_move = edge.evidence != ASSERTED and not is_current
        if locator and may_move and (moved := standing(graph, edge, locator, source.title)):
            yield key, moved


class Updater:
    """For quotes that were away while their note changed: in the inbox, forgotten or merged."""

    def __init__(self, graph: Graph, nodes: Nodes) -> None:
        self._graph, self._nodes = graph, nodes
        self._locator = lru_cache(8)(
            lambda text: (copy := graph.copies.load(text)) and Locator(copy)
        )

    def __call__(self, edge: Edge) -> Edge:
        source = self._nodes(edge.source_id)
        if (
            not (source and edge.evidence == VERIFIED and edge.proof)
            or edge.proof.hash == source.hash
        ):
            return edge
        note = self._locator(source.hash)
        return (
            standing(self._graph, edge, note, source.title, self._nodes) if note else None
        ) or edge


def standing(
    graph: Graph, edge: Edge, note: Locator, title: str, nodes: Nodes | None = None
) -> Edge | None:
    """The edge as it stands in `note`. None if its words are gone, or now mean something else."""
    start, line = (edge.proof.start, edge.proof.line) if edge.proof else (None, None)
    found = note.find(Quote(edge.excerpt, start, line))
    ends = [n for n in map(nodes or graph.node, (edge.src, edge.dst)) if n and n.type != SOURCE]
    is_proved = edge.evidence == VERIFIED
    if not (found and ends and (is_proved or edge.derived or is_enough(found.excerpt, ends))):
        return None
    reasons = [
        r for r in _doubts(edge, ends, setting_of(found, note, title)) if r not in edge.warnings
    ]
    if is_proved and (new := _CHANGES_MEANING.intersection(reasons)):
        # The owner may have reworded the claim since, so its warnings do not tell what is new.
        copy = graph.copies.of(edge)
        if not copy or not edge.proof:
            return None
        before = setting_of(Found(edge.excerpt, edge.proof), Locator(copy), title)
        if new.difference(_doubts(edge, ends, before)):
            return None
    elif reasons and not is_proved:
        confidence = MEDIUM if edge.confidence == HIGH else edge.confidence
        edge = replace(edge, confidence=confidence, warnings=tuple(dict.fromkeys(reasons)))
    return replace(edge, excerpt=found.excerpt, proof=found.proof, evidence=VERIFIED, kept=False)


def _doubts(edge: Edge, ends: list[Node], setting: Setting) -> list[str]:
    if edge.derived:  # Its quote never stated it, so only a "not" tells against it.
        return ["negation_cut"] if cut_off(setting) else []
    if edge.type == MENTIONED_IN:
        doubts = doubt_node(ends[0], setting)
    else:
        doubts = doubt_relation(edge.type, ends, setting)
    is_put_away = edge.evidence == VERIFIED and _is_put_away(ends, setting)
    return [doubt.reason for doubt in doubts] + ["put_away"] * is_put_away


def _is_put_away(ends: list[Node], setting: Setting) -> bool:
    """Whether the words are commented out, or are a task that has been ticked off."""
    text, start = setting.note.source.text, setting.found.proof.start
    if any(TASK in end.tags for end in ends) and _TICKED.search(text[max(0, start - 12) : start]):
        return True
    return setting.note.is_commented_out(start)


def same_words(one: Edge, other: Edge) -> bool:
    """From one source, however each is spelt."""
    first, second = (fold(mask_markup(edge.excerpt)).text for edge in (one, other))
    return one.source_id == other.source_id and first == second


def reread(source: Node) -> SourceText | None:
    """The source's text from its file, if that still has this version."""
    from mygraph.readers.folders import file_at
    from mygraph.readers.reading import Reading
    from mygraph.readers.recognise import read_file, read_one

    path = Path(source.path)
    try:
        found = read_file(file_at(path, "", is_named=True))
        for note in found if source.part else [read_one(path, any_text=source.kind == TEXT)]:
            if isinstance(note, Reading) and note.hash == source.hash:
                return parse_note(note.path, note.text, note.kind, note.part).source
    except (MykgError, ValueError):
        pass
    return None
