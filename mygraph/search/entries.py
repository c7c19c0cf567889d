"""A node with its quotes and links, each with its place in a source."""

from dataclasses import dataclass
from itertools import islice

from mygraph.model.change import Change
from mygraph.model.records import Edge, Node, Proof
from mygraph.model.vocabulary import REMARK, UNREVIEWED, VERIFIED
from mygraph.model.words import content_words
from mygraph.store import history
from mygraph.store.graph import END_OF_TIME, NO_LIMIT, Graph, View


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
    line = None if source.kind == REMARK else proof.line or None  # A remark has no file to look in.
    is_gone = edge.evidence == VERIFIED and (
        proof.hash != source.hash or bool(source.missing_since)
    )
    return Citation(
        *(edge.excerpt, edge.evidence, source.id, source.label, source.path),
        *(line, proof.time[:10] or source.date, proof.speaker, edge.warnings),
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
