"""A node with its quotes and links, each with its place in a source."""

from dataclasses import dataclass

from mygraph.core.change import Change
from mygraph.core.commands import command_line
from mygraph.core.errors import NotFoundError
from mygraph.core.records import Edge, Node, Proof
from mygraph.core.vocabulary import SOURCE, UNREVIEWED
from mygraph.core.words import content_words
from mygraph.search.drift.edits import EDITED, is_edited_away
from mygraph.search.drift.now import PRIVATE, Place, is_hidden, where_now
from mygraph.store import history
from mygraph.store.graph import END_OF_TIME, NO_LIMIT, Graph, View


@dataclass(frozen=True)
class Citation:
    """One quote and its place. `line` is that of the user's file today, if it has one."""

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
    is_gone: bool  # from its note
    status: str
    state: str  # here, moved, gone, deleted, private or unknown
    moment: str  # of a meeting

    @property
    def place(self) -> str:
        return place_in(self.source, self.line, self.page, self.moment)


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
    text: str = ""  # of a source that is shown
    reasons: tuple[Citation, ...] = ()


def place_in(source: str, line: int | None, page: int | None, moment: str = "") -> str:
    if moment:
        return f"{source} at {moment}"
    return f"{source} p. {page}" if page else f"{source}:{line}" if line else source


def cite(graph: Graph, edge: Edge) -> Citation:
    """A quote as it stands today. If it has been made private, it is without its words."""
    source = graph.node(edge.source_id) or Node(edge.source_id, SOURCE, edge.source_id)
    place = where_now(graph, edge, source)
    return citation(edge, source, place, is_edited=is_edited_away(graph, edge))


def citation(edge: Edge, source: Node, place: Place, *, is_edited: bool) -> Citation:
    """For those that have asked `where_now` and `is_edited_away` already."""
    proof = edge.proof or Proof("", 0, 0, 0)
    return Citation(
        excerpt="" if place.state == PRIVATE else edge.excerpt,
        evidence=edge.evidence,
        source_id=place.source_id or source.id,
        source=place.source,
        path=place.path,
        line=place.line,
        date=proof.time[:10] or source.date,
        speaker=proof.speaker,
        warnings=(*edge.warnings, EDITED) if is_edited else edge.warnings,
        time=proof.time,
        page=place.page,
        is_gone=place.is_gone,
        status=edge.status,
        state=place.state,
        moment=place.moment,
    )


def best_quotes(graph: Graph, node_id: str, view: View, asked: str, limit: int) -> list[Citation]:
    """Of those said by the day: first the ones that stand, and have most of the words `asked`."""
    read = NO_LIMIT if view.day != END_OF_TIME else 200 if asked else limit + 5
    edges = [e for e in graph.mentions(node_id, read) if view.unreviewed or e.status != UNREVIEWED]
    if wanted := content_words(asked):
        edges.sort(key=lambda edge: -len(wanted & content_words(edge.excerpt)))
    standing: list[Citation] = []
    gone: list[Citation] = []
    for edge in edges:
        quote = cite(graph, edge)
        if (quote.date or edge.created_at[:10]) <= view.day and quote.state != PRIVATE:
            (gone if quote.is_gone else standing).append(quote)
        if len(standing) == limit:
            break
    return (standing + gone)[:limit] or [cite(graph, edge) for edge in edges[:1]]


def best_quote(graph: Graph, node_id: str, day: str, asked: str = "") -> Citation | None:
    return next(iter(best_quotes(graph, node_id, View(day, unreviewed=True), asked, 1)), None)


def reasons_for(graph: Graph, node_id: str) -> tuple[Citation, ...]:
    """The quotes that say why: first those that still stand."""
    cited = (cite(graph, edge) for edge in graph.reasons(node_id))
    return tuple(sorted((q for q in cited if q.state != PRIVATE), key=lambda q: q.is_gone))


def link_from(graph: Graph, node_id: str, edge: Edge) -> Link:
    other_id = edge.dst if edge.src == node_id else edge.src
    other = graph.node(other_id)
    label = other.label if other else other_id
    return Link(
        edge.type,
        edge.src == node_id,
        other_id,
        label,
        edge.confidence,
        cite(graph, edge),
        edge.derived,
        edge.rationale,
    )


def is_shown(graph: Graph, link: Link) -> bool:
    """Whether neither its words nor the claim at its far end have been made private."""
    return link.quote.state != PRIVATE and not is_hidden(graph, link.id)


def refuse_hidden(graph: Graph, node: Node) -> None:
    """Raises if the claim's words have been made private."""
    if is_hidden(graph, node.id):
        raise NotFoundError(
            "That claim's words are now inside <private> in its note. "
            f"`{command_line('ingest')}` erases it."
        )


def entry(graph: Graph, node: Node, quotes: int, links: int, *, full: bool = False) -> Entry:
    """A `full` entry has the history, and a link for each quote of a relation."""
    refuse_hidden(graph, node)
    quote_count, link_count = graph.degree(node.id)
    cited = [cite(graph, edge) for edge in graph.mentions(node.id, quotes)]
    linked = [
        link_from(graph, node.id, e) for e in graph.relations(node.id, links, distinct=not full)
    ]
    # Words that moved to another note may have been quoted from there as well.
    places: dict[tuple[str, str], Citation] = {}
    for quote in (quote for quote in cited if quote.state != PRIVATE):
        places.setdefault((quote.source_id, quote.excerpt), quote)
    shown = tuple(link for link in linked if is_shown(graph, link))
    return Entry(
        node,
        tuple(sorted(places.values(), key=lambda quote: quote.is_gone)),
        quote_count - len(cited) + len(places),
        shown,
        link_count - len(linked) + len(shown),
        tuple(history.of_node(graph, node.id)) if full else (),
        reasons=reasons_for(graph, node.id),
    )
