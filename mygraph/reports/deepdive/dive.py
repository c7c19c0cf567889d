"""What a deep-dive found, and where that agrees or conflicts with the graph's other notes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mygraph.core.candidates import Candidate, Refusal
from mygraph.core.records import Node
from mygraph.core.vocabulary import STATEMENT_TYPES
from mygraph.extract.backends.choice import Usage
from mygraph.search.entries import Citation, cite
from mygraph.search.stance import TOUCHES, near
from mygraph.sources.document import Document
from mygraph.store.graph import Graph

EVIDENCE, ASSUMPTION, QUESTION, COUNTER = "evidence", "assumption", "question", "counterargument"
# Only the rules find these: a paragraph's opening, a dated sentence, a cause, a request in a chat.
LEAD, MOMENT, CAUSE, REQUEST = "lead", "moment", "cause", "request"

_PER_CLAIM = 3


@dataclass(frozen=True)
class KnownClaim:
    """A claim that the graph has from another note."""

    id: str
    label: str
    quote: Citation


@dataclass(frozen=True)
class Point:
    """Words of the note, and what is made of them."""

    kind: str
    excerpt: str
    start: int
    line: int
    remark: str = ""
    about: str = ""  # the id of the note's claim that it bears on
    held: KnownClaim | None = None
    by_model: bool = False
    warnings: tuple[str, ...] = ()
    subject: str = ""  # of the heading or list item above it


@dataclass(frozen=True)
class Round:
    """What one iteration of a model did to the draft."""

    challenges: list[str]
    withdrawn: int
    added: int


@dataclass(frozen=True)
class Dive:
    """A note's verified claims, and the points made about them."""

    document: Document
    source: Node
    candidates: tuple[Candidate, ...]
    points: tuple[Point, ...]
    refused: tuple[Refusal, ...]
    rounds: tuple[Round, ...] = ()
    usage: Usage | None = None

    @property
    def claims(self) -> list[Candidate]:
        """The statements, in the order of the note."""
        return sorted((c for c in self.candidates if c.type in STATEMENT_TYPES), key=start_of)

    def of_kind(self, kind: str) -> list[Point]:
        return sorted((p for p in self.points if p.kind == kind), key=lambda point: point.start)


def start_of(candidate: Candidate) -> int:
    proof = candidate.edges[0].proof
    return proof.start if proof else 0


def label_of(candidate: Candidate) -> str:
    return candidate.node.label if candidate.node else candidate.id


def held_elsewhere(graph: Graph, node: Node, source: Node) -> KnownClaim | None:
    """None if only this note bears it out: a note does not agree with itself."""
    edges = (
        e for e in graph.mentions(node.id, 50) if not (e.proof and e.proof.hash == source.hash)
    )
    edge = next((edge for edge in edges if edge.source_id != source.id), None)
    return KnownClaim(node.id, node.label, cite(graph, edge)) if edge else None


def compare(graph: Graph, claims: Sequence[Candidate], source: Node) -> Iterator[Point]:
    """Where the graph's claims from other notes agree or conflict with these, going by words."""
    for claim in claims:
        node, edge = claim.node, claim.edges[0]
        if not node or not edge.proof:
            continue
        found = [
            Point(kind, edge.excerpt, edge.proof.start, edge.proof.line, why, claim.id, held)
            for other, kind, why in near(graph, node)
            if (held := held_elsewhere(graph, other, source))
        ]
        yield from sorted(found, key=lambda point: point.kind == TOUCHES)[:_PER_CLAIM]
