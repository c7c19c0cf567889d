"""What extractors propose, and what validation makes of it."""

from dataclasses import dataclass, field
from typing import Self

from mygraph.core.errors import ModelError
from mygraph.core.ids import digest
from mygraph.core.records import Edge, Json, Node, edge_name
from mygraph.core.vocabulary import REASON_IN

# Stands for the note and the extractor of a derived link, whose quotes come from several notes.
DISCOVER = "discover"


def candidate_key(source_id: str, claim: str) -> str:
    """Names a claim from a note, however it is quoted: a verdict holds for all."""
    return digest(source_id, claim, length=24)


@dataclass(frozen=True)
class Quote:
    """Words said to be in the note. `start` or `line` picks one of several places that fit."""

    text: str
    start: int | None = None
    line: int | None = None


@dataclass(frozen=True)
class ProposedNode:
    node: Node
    quote: Quote
    reason: Quote | None = None  # the words that say why, for a decision


@dataclass(frozen=True)
class ProposedEdge:
    src: str
    dst: str
    type: str
    confidence: str
    quote: Quote

    @property
    def name(self) -> str:
        return edge_name(self.src, self.type, self.dst)


@dataclass(frozen=True)
class Refusal:
    """A proposal that failed validation, with the reason and how to mend it."""

    id: str
    reason: str
    hint: str = ""
    path: str = ""
    edge: tuple[str, str, str] | None = None  # src, type and dst, if it is an edge

    @property
    def is_for_quote(self) -> bool:
        return "excerpt" in self.reason

    @property
    def lacking_ends(self) -> tuple[str, ...]:
        """Both ends of a link that was refused for want of one."""
        return self.edge[::2] if self.edge and self.reason.startswith("orphan") else ()

    @property
    def advice(self) -> str:
        return f"Nearest passage: {self.hint}" if self.hint and self.is_for_quote else self.hint


@dataclass(frozen=True)
class Proposal:
    """Everything proposed from one note. Its edges may call the note `source_name`."""

    nodes: tuple[ProposedNode, ...] = ()
    edges: tuple[ProposedEdge, ...] = ()
    source_name: str = ""
    source_label: str = ""
    source_body: str = ""
    malformed: tuple[Refusal, ...] = ()
    stopped_by: ModelError | None = field(default=None, repr=False)  # if part of it is unread


@dataclass(frozen=True)
class Doubt:
    """A reason why a verified quote may not bear out its claim."""

    reason: str
    detail: str


@dataclass(frozen=True)
class Tie:
    """A link that the owner draws: `src` SUPERSEDES or ANSWERS `dst`, as from `day`."""

    src: str
    type: str
    dst: str
    day: str = ""


@dataclass(frozen=True)
class Candidate:
    """A verified node with its mentions and reasons, or (without `node`) a verified relation."""

    node: Node | None
    edges: tuple[Edge, ...]
    doubts: tuple[Doubt, ...] = ()
    # If the owner edited it: the key of the candidate that it was.
    replaces: str = ""
    tie: Tie | None = None  # that the owner chose in accepting it

    @property
    def id(self) -> str:
        return self.node.id if self.node else self.edges[0].name

    @property
    def type(self) -> str:
        return (self.node or self.edges[0]).type

    @property
    def confidence(self) -> str:
        return (self.node or self.edges[0]).confidence

    @property
    def reasons(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.type == REASON_IN]

    @property
    def quotes(self) -> list[Edge]:
        """Its own evidence."""
        return [edge for edge in self.edges if edge.type != REASON_IN]

    @property
    def is_derived(self) -> bool:
        return self.edges[0].derived

    @property
    def source_id(self) -> str:
        return DISCOVER if self.is_derived else self.edges[0].source_id

    @property
    def ends(self) -> tuple[str, str]:
        return self.edges[0].src, self.edges[0].dst

    @property
    def needs(self) -> tuple[str, ...]:
        """The nodes that must be in the graph before this can be."""
        sources = dict.fromkeys(edge.source_id for edge in self.edges)
        return (*sources, *(() if self.node else self.ends))

    @property
    def key(self) -> str:
        return candidate_key(self.source_id, self.id)

    def to_json(self) -> Json:
        return {
            "node": self.node and self.node.to_json(),
            "edges": [edge.to_json() for edge in self.edges],
            "doubts": [vars(doubt) for doubt in self.doubts],
            "replaces": self.replaces,
            "tie": self.tie and vars(self.tie),
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(
            data["node"] and Node.from_json(data["node"]),
            tuple(map(Edge.from_json, data["edges"])),
            tuple(Doubt(**doubt) for doubt in data["doubts"]),
            data["replaces"],
            Tie(**data["tie"]) if data.get("tie") else None,
        )
