"""Ranked answers to a user's words."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from mygraph.model.vocabulary import RETIRED, SOURCE
from mygraph.search import keyword
from mygraph.search.entries import Entry, best_quote, entry
from mygraph.search.terms import terms
from mygraph.store.graph import Graph

T = TypeVar("T")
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
    status: str = ""  # of a claim, as it is now
    source: str = ""
    date: str = ""
    speaker: str = ""
    page: int | None = None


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
    found = filter(None, map(graph.node, ids))
    nodes = sorted(found, key=lambda node: (node.type == SOURCE, node.status in RETIRED))[:limit]
    return [entry(graph, node, _QUOTES, _LINKS) for node in nodes]


def search(graph: Graph, text: str, limit: int, kind: str | None, day: str) -> list[Hit]:
    """Of claims, those that held on `day`; of passages, those that had been written."""
    expression = " OR ".join(terms(text))
    hits: list[Hit] = []
    if expression and kind != PASSAGE:
        claims = _ranked(lambda n: keyword.nodes(graph, expression, n), 2 * limit + 10)
        hits += islice(filter(None, (_claim(graph, *hit, day, text) for hit in claims)), limit)
    if expression and kind != CLAIM:
        passages = _ranked(lambda n: keyword.passages(graph, expression, n), limit)
        hits += islice(filter(None, (_passage(graph, hit, day) for hit in passages)), limit)
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _ranked(best: Callable[[int], list[T]], size: int) -> Iterator[T]:
    """As many as are drawn, for a caller that passes over some."""
    seen: set[T] = set()
    while found := [hit for hit in best(size) if hit not in seen]:
        yield from found
        seen.update(found)
        size *= 8


def _claim(graph: Graph, node_id: str, score: float, day: str, asked: str) -> Hit | None:
    node = graph.node(node_id)
    # Sources share the table, and their names can match too.
    if not node or node.type == SOURCE or not graph.holds(node_id, day):
        return None
    if not (quote := best_quote(graph, node_id, day, asked)):
        return Hit(CLAIM, node_id, score, node.label, "", None, None, status=node.status)
    lines = quote.line, quote.line and quote.line + quote.excerpt.count("\n")
    return Hit(
        *(CLAIM, node_id, score, node.label, quote.path, *lines, quote.excerpt, node.status),
        *(quote.source, quote.date, quote.speaker, quote.page),
    )


def _passage(graph: Graph, hit: keyword.ScoredPassage, day: str) -> Hit | None:
    source, copy = graph.node(hit.source_id), graph.copies.load(hit.hash)
    if not source or not copy:
        return None
    passage, name = copy.passage_at(hit.start), f"{source.id}#{hit.start}"
    date = passage.time[:10] or source.date
    if (date or source.created_at[:10]) > day:
        return None
    lines, text = (copy.line_at(hit.start), copy.line_at(hit.end)), copy.text[hit.start : hit.end]
    return Hit(
        *(PASSAGE, name, hit.score, text, source.path, *lines, "", ""),
        *(source.label, date, passage.speaker, passage.page or None),
    )
