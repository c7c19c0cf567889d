"""Ranked answers to a user's words."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from mygraph.model.records import Node
from mygraph.model.vocabulary import NAME_TYPES, SOURCE
from mygraph.model.words import content_words, words
from mygraph.search import keyword
from mygraph.search.entries import Entry, cite, entry
from mygraph.search.terms import terms
from mygraph.store.graph import Graph

CLAIM, PASSAGE = HIT_KINDS = ("claim", "passage")
_QUOTES, _LINKS = 3, 5
_ALIKE = 0.6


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


def near_duplicates(graph: Graph, node: Node) -> list[Node]:
    """Other nodes that may say or name the same thing, the likeliest first."""
    # Prefixes, so that Postgres and PostgreSQL find each other.
    prefixes = [f'"{phrase[1:-1][:5]}"*' for phrase in terms(node.label)]
    hits = keyword.nodes(graph, f"label : ({' OR '.join(prefixes)})", 30) if prefixes else []
    others = filter(None, (graph.node(hit.id) for hit in hits if hit.id != node.id))
    scored = [(_likeness(node, other), other) for other in others]
    return [other for score, other in sorted(scored, key=lambda s: -s[0]) if score >= _ALIKE][:3]


def _is_same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= 5 and long.startswith(short))


def _likeness(one: Node, other: Node) -> float:
    if other.type == SOURCE or (one.type in NAME_TYPES) != (other.type in NAME_TYPES):
        return 0.0
    a, b = content_words(one.label), content_words(other.label)
    common = sum(any(_is_same_word(word, match) for match in b) for word in a)
    shared = common / max(len(a) + len(b) - common, 1)
    if one.type not in NAME_TYPES:
        return max(shared, _ALIKE if common == min(len(a), len(b)) >= 3 else 0.0)
    first, second = ("".join(words(node.label)) for node in (one, other))
    spelling = SequenceMatcher(None, first, second).ratio()
    return max(shared, spelling if spelling >= 0.85 else 0.0)
