"""Nodes and edges, and their JSON form. Fields that we do not know are carried in `extra`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Self

from mygraph.model.ids import digest
from mygraph.model.vocabulary import ACCEPTED, HIGH, UNVERIFIED

Json = dict[str, Any]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def parse_time(text: str) -> datetime | None:
    """A date or time, in UTC unless it says otherwise. An adopted graph may hold any text."""
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _split(known: Mapping[str, object], data: Json) -> Json:
    ours = {k: tuple(v) if isinstance(v, list) else v for k, v in data.items() if k in known}
    return {**ours, "extra": {k: v for k, v in data.items() if k not in known or k == "extra"}}


def _join(record: "Node | Edge", optional: tuple[str, ...]) -> Json:
    ours = {k: v for k, v in vars(record).items() if k != "extra" and (v or k not in optional)}
    return {**record.extra, **{k: list(v) if isinstance(v, tuple) else v for k, v in ours.items()}}


@dataclass(frozen=True)
class Node:
    id: str
    type: str
    label: str
    body: str = ""
    confidence: str = HIGH
    status: str = ACCEPTED
    created_at: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    # Only a source has these: where it is, its newest version, its format and its own date.
    path: str = ""
    hash: str = ""
    kind: str = ""
    date: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(**_split(cls.__dataclass_fields__, data))

    def to_json(self) -> Json:
        return _join(self, optional=("aliases", "tags", "path", "hash", "kind", "date"))


@dataclass(frozen=True)
class Proof:
    """Where a quote stands: code points `start` to `end` of the source version `hash`."""

    hash: str
    start: int
    end: int
    line: int
    speaker: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def to_json(self) -> Json:
        ours = {k: v for k, v in vars(self).items() if k != "extra" and (v or k != "speaker")}
        return {**self.extra, **ours}


@dataclass(frozen=True)
class Edge:
    """A relation or a mention, with one quote. A second quote makes a second edge."""

    src: str
    dst: str
    type: str
    source_id: str = ""
    excerpt: str = ""
    confidence: str = HIGH
    status: str = ACCEPTED
    evidence: str = UNVERIFIED
    proof: Proof | None = None
    warnings: tuple[str, ...] = ()
    created_at: str = ""
    last_seen: str = ""
    # Inferred from the graph: the quote is that of a claim behind it, and does not state the link.
    derived: bool = False
    rationale: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str:
        # Starting with `src` keeps a node's edges together in the graph file. Line wraps are
        # left out, so that refilling a paragraph does not make its quotes new.
        words = " ".join(self.excerpt.split()) + "\0derived" * self.derived
        return f"{self.src}\t{digest(self.dst, self.type, self.source_id, words)}"

    @property
    def name(self) -> str:
        return edge_name(self.src, self.type, self.dst)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        fields = _split(cls.__dataclass_fields__, data)
        if proof := data.get("proof"):
            fields["proof"] = Proof(**_split(Proof.__dataclass_fields__, proof))
        return cls(**fields)

    def to_json(self) -> Json:
        data = _join(self, optional=("proof", "warnings", "derived", "rationale"))
        return {**data, "proof": self.proof.to_json()} if self.proof else data


def edge_name(src: str, edge_type: str, dst: str) -> str:
    return f"{src} {edge_type} {dst}"
