"""Whether a quote stands in a text, and means there what it meant where it was found."""

import re
from collections.abc import Callable
from dataclasses import replace

from mygraph.core.candidates import Doubt, Quote
from mygraph.core.proof.locate import LocatedQuote, Locator
from mygraph.core.proof.support import (
    Surroundings,
    cut_off,
    doubt_node,
    doubt_relation,
    is_enough,
    surroundings_of,
)
from mygraph.core.records import Edge, Node
from mygraph.core.vocabulary import HIGH, MEDIUM, MENTIONED_IN, REASON_IN, SOURCE, TASK, VERIFIED
from mygraph.store.graph import Graph

Nodes = Callable[[str], Node | None]
_CHANGES_MEANING = {"negation_cut", "hedged", "assistant_said", "put_away"}
_TICKED = re.compile(r"\[[xX-]\]\s+$|\b(?:DONE|CANCELL?ED) $")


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
        r
        for r in _doubts(edge, ends, surroundings_of(found, note, title))
        if r not in edge.warnings
    ]
    if is_proved and (new := _CHANGES_MEANING.intersection(reasons)):
        # The owner may have reworded the claim since, so its warnings do not tell what is new.
        copy = graph.copies.of(edge)
        if not copy or not edge.proof:
            return None
        before = surroundings_of(LocatedQuote(edge.excerpt, edge.proof), Locator(copy), title)
        if new.difference(_doubts(edge, ends, before)):
            return None
    elif reasons and not is_proved:
        confidence = MEDIUM if edge.confidence == HIGH else edge.confidence
        edge = replace(edge, confidence=confidence, warnings=tuple(dict.fromkeys(reasons)))
    return replace(edge, excerpt=found.excerpt, proof=found.proof, evidence=VERIFIED, kept=False)


def _doubts(edge: Edge, ends: list[Node], setting: Surroundings) -> list[str]:
    if edge.derived:  # Its quote never stated it, so only a "not" tells against it.
        return ["negation_cut"] if cut_off(setting) else []
    if edge.type == REASON_IN:  # It does not state the claim, and may well be a "maybe".
        is_denied = setting.is_struck or cut_off(setting)
        doubts = [Doubt("negation_cut", "")] if is_denied else []
    elif edge.type == MENTIONED_IN:
        doubts = doubt_node(ends[0], setting)
    else:
        doubts = doubt_relation(edge.type, ends, setting)
    is_put_away = edge.evidence == VERIFIED and _is_put_away(ends, setting)
    reasons = [doubt.reason for doubt in doubts]
    return [*reasons, "put_away"] if is_put_away else reasons


def _is_put_away(ends: list[Node], setting: Surroundings) -> bool:
    """Whether the words are commented out, or are an open task that has been ticked off."""
    text, start = setting.note.source.text, setting.found.proof.start
    is_open = any(TASK in end.tags and not end.is_done for end in ends)
    if is_open and _TICKED.search(text[max(0, start - 12) : start]):
        return True
    return setting.note.is_commented_out(start)
