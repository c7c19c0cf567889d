"""Ranked answers to a user's words."""

from dataclasses import dataclass

from mygraph.model.vocabulary import SOURCE
from mygraph.search import keyword
from mygraph.search.entries import Entry, cite, entry
from mygraph.search.terms import terms
from mygraph.store.graph import Graph

CLAIM, PASSAGE = HIT_KINDS = ("claim", "passage")
_QUOTES, _LINKS = 3, 5


@dataclass(frozen=True)
class Hit:
    """A claim or a passage of a source. Lines count from 1, in the user's file."""

    kind: str
    id: str
    score: float
    text: str
    path: str
    line: int | None
    end_line: int | None
    quote: str = ""


def query(graph: Graph, text: str, limit: int) -> list[Entry]:
    """Best first: the node so named, all of the words, the text inside a word, some words."""
    phrases = terms(text)
    ids = dict.fromkeys(node.id for node in (graph.node(text), *graph.named(text)) if node)
    if phrases:
        ids |= dict.fromkeys(hit.id for hit in keyword.nodes(graph, " AND ".join(phrases), limit))
    if len(ids) < limit and text.strip():
        ids |= dict.fromkeys(hit.id for hit in keyword.nodes_containing(graph, text, limit))
    if len(ids) < limit and len(phrases) > 1:
        ids |= dict.fromkeys(hit.id for hit in keyword.nodes(graph, " OR ".join(phrases), limit))
    # A note's name matches whatever the note is about; its claims say more.
    nodes = sorted(filter(None, map(graph.node, ids)), key=lambda node: node.type == SOURCE)[:limit]
    return [entry(graph, node, _QUOTES, _LINKS) for node in nodes]


def search(graph: Graph, text: str, limit: int, kind: str | None) -> list[Hit]:
    expression = " OR ".join(terms(text))
    hits: list[Hit] = []
    if expression and kind != PASSAGE:
        hits += _claims(graph, expression, limit)
    if expression and kind != CLAIM:
        hits += _passages(graph, expression, limit)
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _claims(graph: Graph, expression: str, limit: int) -> list[Hit]:
    hits = []
    # Sources share the table, and their names can match too.
    for node_id, score in keyword.nodes(graph, expression, 2 * limit + 10):
        node = graph.node(node_id)
        if node and node.type != SOURCE:
            quote = next((cite(graph, edge) for edge in graph.mentions(node_id, 1)), None)
            path, line, said = (quote.path, quote.line, quote.excerpt) if quote else ("", None, "")
            end_line = line and line + said.count("\n")
            hits.append(Hit(CLAIM, node_id, score, node.label, path, line, end_line, said))
    return hits


def _passages(graph: Graph, expression: str, limit: int) -> list[Hit]:
    hits = []
    for source_id, text_hash, start, end, score in keyword.passages(graph, expression, limit):
        source, copy = graph.node(source_id), graph.copies.load(text_hash)
        if source and copy:
            lines = copy.line_at(start), copy.line_at(end)
            text = copy.text[start:end]
            hits.append(Hit(PASSAGE, f"{source_id}#{start}", score, text, source.path, *lines))
    return hits
