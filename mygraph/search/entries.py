"""A node as a reader wants it: with its quotes, their places, and its neighbours."""

import os
from dataclasses import dataclass
from itertools import islice

from mygraph.errors import NotFoundError, UsageError
from mygraph.model.change import FORGOTTEN, Change
from mygraph.model.records import Edge, Node, Proof
from mygraph.model.text import one_line
from mygraph.model.vocabulary import NODE_TYPES, UNREVIEWED, VERIFIED
from mygraph.model.words import content_words
from mygraph.search import tables
from mygraph.search.terms import terms
from mygraph.store import history
from mygraph.store.graph import END_OF_TIME, NO_LIMIT, Graph, View

_LONGEST_NAME = 300  # that an error repeats


@dataclass(frozen=True)
class Citation:
    """One quote and its place. `line` is None unless the quote was located."""

    excerpt: str
    evidence: str
    source_id: str
    source: str
    path: str
    line: int | None
    date: str
    speaker: str
    warnings: tuple[str, ...]
    time: str  # of a message
    page: int | None
    is_gone: bool  # from its note, when that was last read
    status: str

    @property
    def place(self) -> str:
        return place_in(self.source, self.line, self.page)


@dataclass(frozen=True)
class Link:
    """An edge, seen from one of its ends."""

    type: str
    outgoing: bool
    id: str
    label: str
    confidence: str
    quote: Citation
    derived: bool
    rationale: str


@dataclass(frozen=True)
class Entry:
    """The counts are of all quotes and links; the tuples may hold only the first few."""

    node: Node
    quotes: tuple[Citation, ...]
    quote_count: int
    links: tuple[Link, ...]
    link_count: int
    history: tuple[Change, ...] = ()


def place_in(source: str, line: int | None, page: int | None) -> str:
    return f"{source} p. {page}" if page else f"{source}:{line}" if line else source


def cite(graph: Graph, edge: Edge) -> Citation:
    return citation(edge, graph.node(edge.source_id))


def citation(edge: Edge, source: Node | None) -> Citation:
    source = source or Node(edge.source_id, "source", edge.source_id)
    proof = edge.proof or Proof("", 0, 0, 0)
    is_gone = edge.evidence == VERIFIED and (
        proof.hash != source.hash or bool(source.missing_since)
    )
    return Citation(
        *(edge.excerpt, edge.evidence, source.id, source.label, source.path),
        *(proof.line or None, proof.time[:10] or source.date, proof.speaker, edge.warnings),
        *(proof.time, proof.page or None, is_gone, edge.status),
    )


def best_quotes(graph: Graph, node_id: str, view: View, asked: str, limit: int) -> list[Citation]:
    """Of those that had been said by the day: the ones with most of the words `asked` first."""
    read = NO_LIMIT if view.day != END_OF_TIME else 200 if asked else limit + 5
    edges = [e for e in graph.mentions(node_id, read) if view.unreviewed or e.status != UNREVIEWED]
    if wanted := content_words(asked):
        edges.sort(key=lambda edge: -len(wanted & content_words(edge.excerpt)))
    quotes = ((cite(graph, edge), edge.created_at[:10]) for edge in edges)
    in_time = (quote for quote, recorded in quotes if (quote.date or recorded) <= view.day)
    return [*islice(in_time, limit)] or [cite(graph, edge) for edge in edges[:1]]


def best_quote(graph: Graph, node_id: str, day: str, asked: str = "") -> Citation | None:
    return next(iter(best_quotes(graph, node_id, View(day, unreviewed=True), asked, 1)), None)


def link_from(graph: Graph, node_id: str, edge: Edge) -> Link:
    other_id = edge.dst if edge.src == node_id else edge.src
    other = graph.node(other_id)
    label = other.label if other else other_id
    return Link(
        *(edge.type, edge.src == node_id, other_id, label, edge.confidence),
        *(cite(graph, edge), edge.derived, edge.rationale),
    )


def entry(graph: Graph, node: Node, quotes: int, links: int, *, full: bool = False) -> Entry:
    """A `full` entry has the history, and a link for each quote of a relation."""
    quote_count, link_count = graph.degree(node.id)
    return Entry(
        node,
        tuple(cite(graph, edge) for edge in graph.mentions(node.id, quotes)),
        quote_count,
        tuple(
            link_from(graph, node.id, edge)
            for edge in graph.relations(node.id, links, distinct=not full)
        ),
        link_count,
        tuple(history.of_node(graph, node.id)) if full else (),
    )


def real_path(name: str) -> str:
    if not name.strip():  # It would mean the current folder.
        raise UsageError("A name is empty. Give an id, a label or a path.")
    return os.path.realpath(os.path.expanduser(name))  # noqa: PTH111


def resolve(graph: Graph, name: str) -> Node:
    """The node with this id, label, alias or path; else the only one whose id starts so."""
    if not name.strip():
        raise UsageError("A name is empty. Give an id or a label.")
    if node := graph.node(name) or graph.node(graph.survivor(name)):
        return node
    if graph.record(FORGOTTEN, name):
        raise NotFoundError(f"{name} was forgotten. `mykg restore` brings it back.")
    found = graph.named(name) or graph.sources_at(real_path(name)) or graph.with_id_prefix(name, 6)
    if len(found) == 1:
        return found[0]
    if found:
        ids = ", ".join(node.id for node in found[:5])
        raise NotFoundError(f"{name!r} names several nodes: {ids}. Give one of these ids.")
    name = name if len(name) <= _LONGEST_NAME else one_line(name[:_LONGEST_NAME]) + "…"
    phrases = terms(name.partition(":")[2] or name)
    near = tables.nodes(graph, f"label : ({' OR '.join(phrases)})", 3) if phrases else []
    mend = f"Did you mean {' or '.join(n.id for n in near)}?" if near else "Try `mykg query`."
    raise NotFoundError(f"No node has the id or label {name!r}. {mend}")


def resolve_type(graph: Graph, name: str) -> str:
    """The type with this name, which may be a plural."""
    types = {*NODE_TYPES, *graph.counts().node_types}
    word = name.lower().replace("people", "person").replace("entities", "entity")
    for spelling in (name, word, word.removesuffix("s")):
        if spelling in types:
            return spelling
    raise UsageError(f"{name!r} is not a type. Use one of: {', '.join(NODE_TYPES)}.")
